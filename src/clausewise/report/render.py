"""A result's parts on the terminal."""

from collections.abc import Iterable

from rich import box
from rich.cells import cell_len
from rich.table import Table as RichTable
from rich.text import Text

from clausewise.core.result import Bar, Facts, Part, Sentence, Table
from clausewise.report.console import console, literal
from clausewise.report.widgets import bar, one_line

_STYLES = {"plain": "", "heading": "bold", "aside": "dim", "warning": "yellow"}


def show(parts: Iterable[Part]) -> None:
    """Print them on standard output."""
    screen = console()
    for place, piece in enumerate(piece for part in parts for piece in _pieces(part)):
        if place:
            screen.print()
        screen.print(piece, soft_wrap=isinstance(piece, Text) and not screen.is_terminal)  # A log keeps lines whole.


def _pieces(part: Part) -> list[RichTable | Text]:
    if isinstance(part, Sentence):
        return [literal(part.text, _STYLES[part.tone])]
    if isinstance(part, Facts):
        return [_facts(part)]
    part = (part.narrow if part.narrow and _width(part) > console().width else part).shortened()
    title = [one_line(part.title, style="bold")] if part.title else []
    caption = [literal(part.caption, "dim")] if part.caption else []
    return [*title, _table(part), *caption]


def _facts(facts: Facts) -> RichTable:
    """Where every value has a meaning, the values are aligned on the right."""
    width = max(len(fact.value) for fact in facts.items) if facts.items and all(f.meaning for f in facts.items) else 0
    grid = RichTable.grid(padding=(0, 2))
    grid.add_column(style="bold", no_wrap=True)
    grid.add_column(overflow="fold")
    for fact in facts.items:
        meaning = literal(fact.meaning and f"  {fact.meaning}", "dim")
        grid.add_row(literal(fact.name), literal(fact.value.rjust(width)) + meaning)
    return grid


def _table(table: Table) -> RichTable:
    """Columns of numbers never wrap."""
    grid = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, header_style="bold")
    for head, side in zip(table.heads, table.sides(), strict=True):
        grid.add_column(literal(head), justify="right" if side == "r" else "left", no_wrap=side == "r", overflow="fold")
    for row in table.rows:
        grid.add_row(*(bar(cell.share) if isinstance(cell, Bar) else one_line(cell) for cell in row))
    return grid


def _width(table: Table) -> int:
    columns = zip(table.heads, *table.rows, strict=True)
    return sum(max(cell_len(str(cell)) for cell in column) + 2 for column in columns)
