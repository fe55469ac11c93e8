"""Phrases that errors and notes share: the name of an argument, a short list, a count."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

Spelling = Callable[[str, Any], str]
"""From an argument's Python name and a value, or `...` for none, to what the user would type."""

_LONGEST_SHOWN = 40


def _in_python(name: str, value: Any) -> str:
    return f"{name}=" if value is ... else f"{name}={value!r}"


_spelling: ContextVar[Spelling] = ContextVar("spelling", default=_in_python)


def argument(name: str, value: Any = ...) -> str:
    """An argument as the caller spells it: in Python's way, unless the command line is calling.

    >>> argument("encoding"), argument("header", False)
    ('encoding=', 'header=False')
    """
    return _spelling.get()(name, value)


def argument_name(name: str) -> str:
    """An argument's name alone, for a sentence about it.

    >>> argument_name("encoding")
    'encoding'
    """
    return argument(name).rstrip("=")


def current_spelling() -> Spelling:
    """How `argument` spells, for another process to do the same."""
    return _spelling.get()


@contextmanager
def spelled(spelling: Spelling) -> Iterator[None]:
    """Within this block, `argument` uses another spelling."""
    token = _spelling.set(spelling)
    try:
        yield
    finally:
        _spelling.reset(token)


def listed(items: Sequence[Any], total: int | None = None, limit: int = 5) -> str:
    """The first few items. Strings are quoted, which also keeps control characters off the terminal.

    >>> listed(["a", "b", 3]), listed(range(9), limit=2)
    ("'a', 'b' and 3", '0, 1 and 7 more')
    """
    shown = [
        repr(item[:_LONGEST_SHOWN] + "…" if isinstance(item, str) and len(item) > _LONGEST_SHOWN else item)
        for item in items[:limit]
    ]
    if more := (total or len(items)) - len(shown):
        shown.append(f"{more:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def counted(count: int, noun: str) -> str:
    """A number with its noun.

    >>> counted(1, "row"), counted(1200, "row"), counted(2, "class")
    ('1 row', '1,200 rows', '2 classes')
    """
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")
