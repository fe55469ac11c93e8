"""A result's parts on the terminal."""

from collections.abc import Iterable

from rich.cells import cell_len
from rich.table import Table as RichTable
from rich.text import Text

from clausewise.core.result import Bar, Facts, Part, Sentence, Table
from clausewise.report import widgets
from clausewise.report.console import console, literal

_STYLES = {"plain": "", "heading": "bold", "aside": "dim", "warning": "yellow"}


def show(parts: Iterable[Part]) -> None:
    """Print them on standard output."""
    widgets.show(*(piece for part in parts for piece in _pieces(part)))


def _pieces(part: Part) -> list[RichTable | Text]:
    if isinstance(part, Sentence):
        return [literal(part.text, _STYLES[part.tone])]
    if isinstance(part, Facts):
        meanings = (literal(f"  {fact.meaning}" if fact.meaning else "", "dim") for fact in part.items)
        pairs = zip(part.items, meanings, strict=True)
        return [widgets.facts((fact.name, literal(fact.value) + meaning) for fact, meaning in pairs)]
    part = (part.narrow if part.narrow and _width(part) > console().width else part).shortened()
    rows = ([widgets.bar(c.share) if isinstance(c, Bar) else widgets.one_line(c) for c in row] for row in part.rows)
    title = [widgets.one_line(part.title, style="bold")] if part.title else []
    caption = [literal(part.caption, "dim")] if part.caption else []
    return [*title, widgets.table(part.heads, rows, part.sides()), *caption]


def _width(table: Table) -> int:
    columns = zip(table.heads, *table.rows, strict=True)
    return sum(max(cell_len(str(cell)) for cell in column) + 2 for column in columns)
