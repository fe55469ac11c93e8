"""Sizes far above real use, beyond which a file is refused before it can exhaust the machine."""

from typing import Any

from clausewise.core.errors import InputError

MAX_ROW_CHARS = 32_000_000
MAX_DOCUMENT_CHARS = 256_000_000
MAX_JSON_DEPTH = 100
MAX_COLUMNS = 20_000
MAX_SHEET_CELLS = 100_000_000
MAX_SPARSE_CELLS = 10_000_000  # of a sheet that is more than 95% empty
# A compressed file may unpack to the larger of these two. Prose shrinks about fourfold, a bomb a thousandfold.
UNPACKED_BYTES = 256 * 2**20
UNPACKED_RATIO = 100


def check_columns(count: int, name: str) -> None:
    """Refuse a table that is too wide: most often a file whose line ends were lost."""
    if count > MAX_COLUMNS:
        raise InputError(f"{name} has {count:,} columns; the limit is {MAX_COLUMNS:,}. Put each text on its own row.")


def row_too_long(where: str) -> InputError:
    """The refusal of a line or a JSON value that does not end."""
    return InputError(
        f"{where} is longer than the limit of {MAX_ROW_CHARS:,} characters. Put each text on its own row."
    )


def too_deep(where: str) -> InputError:
    """The refusal of deeply nested JSON."""
    return InputError(f"{where}: the JSON is nested deeper than the limit of {MAX_JSON_DEPTH} levels. Flatten it.")


def check_depth(value: Any, where: str) -> None:
    """Refuse lists and objects that are nested too deeply."""
    level = [value]
    for _ in range(MAX_JSON_DEPTH):
        level = [
            child
            for parent in level
            if isinstance(parent, list | dict)
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, list | dict)
        ]
        if not level:
            return
    raise too_deep(where)


def check_unpacked(unpacked: int, packed: int, name: str, cure: str = "Unpack it yourself if you trust it.") -> None:
    """Refuse a compressed file that grows beyond all reason."""
    if unpacked > max(UNPACKED_BYTES, UNPACKED_RATIO * packed):
        raise InputError(
            f"{name} is over the limit on decompressed size: more than {UNPACKED_BYTES // 2**20} MiB and more than "
            f"{UNPACKED_RATIO} times its own size. {cure}"
        )
