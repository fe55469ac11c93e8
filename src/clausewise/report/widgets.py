"""The parts that the terminal views share, so that they look alike."""

from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.table import Table
from rich.text import Text

from clausewise.core.wording import excerpt
from clausewise.report.console import console, literal, printable

_EIGHTHS = " ▏▎▍▌▋▊▉"


def one_line(value: Any, most: int = 200, style: str = "") -> Text:
    """The value on one line, cut after `most` characters."""
    return Text(excerpt(printable(value), most), style)


def bar(share: float, width: int = 24, style: str = "color(75)") -> Text:
    """A bar of `share` of the width. Anything above zero shows."""
    whole, part = divmod(max(round(share * width * 8), int(share > 0)), 8)
    if console().options.ascii_only:
        return Text("#" * (whole + bool(part)), style)
    return Text("█" * whole + _EIGHTHS[part].strip(), style)


def table(heads: Sequence[str], rows: Iterable[Sequence[Any]], align: str) -> Table:
    """A plain table. `align` has `l` or `r` for each column; columns on the right are numbers and never wrap."""
    result = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, header_style="bold")
    for head, side in zip(heads, align, strict=True):
        result.add_column(
            literal(head), justify="right" if side == "r" else "left", no_wrap=side == "r", overflow="fold"
        )
    for row in rows:
        result.add_row(*(cell if isinstance(cell, Text) else literal(cell) for cell in row))
    return result


def facts(rows: Iterable[Sequence[Any]]) -> Table:
    """Names with their values beside them, without a head."""
    result = Table.grid(padding=(0, 2))
    result.add_column(style="bold", no_wrap=True)
    result.add_column(overflow="fold")
    for row in rows:
        result.add_row(*(cell if isinstance(cell, Text) else literal(cell) for cell in row))
    return result


def show(*parts: Table | Text) -> None:
    """Print the parts of a view on standard output, with an empty line between them."""
    screen = console()
    for place, part in enumerate(parts):
        if place:
            screen.print()
        screen.print(part)
