"""A file of bracketed trees, one a line, looked up by the words of a text."""

import gzip
import re
import zlib
from contextlib import suppress
from pathlib import Path

from clausewise.augment.treemix.phrases import read_tree
from clausewise.core.errors import InputError

_LEAF = re.compile(r"\([^\s()]+\s+([^()]+)\)")
_NOT_A_WORD = re.compile(r"-[LR][RSC]B-|[\W_]")


class TreeFile:
    """Matches on letters and digits alone, since parsers respace a text and rewrite its quotes and brackets."""

    def __init__(self, path: Path) -> None:
        try:
            raw = path.read_bytes()
            lines = (gzip.decompress(raw) if raw.startswith(b"\x1f\x8b") else raw).decode("utf-8-sig").split("\n")
        except (OSError, EOFError, UnicodeError, zlib.error) as error:
            reason = getattr(error, "strerror", None) or error
            raise InputError(f"The trees in {path} cannot be read: {reason}. Give a UTF-8 text file.") from error
        self._trees: dict[str, list[str]] = {}
        for number, line in enumerate(lines, start=1):
            if line.strip() and (not line.lstrip().startswith("(") or line.count("(") != line.count(")")):
                raise InputError(f"{path}, line {number}: not a bracketed tree. Put one whole tree on each line.")
            self._trees.setdefault(_NOT_A_WORD.sub("", " ".join(_LEAF.findall(line))), []).append(line)

    def get(self, text: str) -> str | None:
        """The text's tree, if the file has one."""
        for tree in self._trees.get(_NOT_A_WORD.sub("", text), []):
            with suppress(InputError):  # That of a text with the same letters and other punctuation.
                read_tree(text, tree)
                return tree
        return None
