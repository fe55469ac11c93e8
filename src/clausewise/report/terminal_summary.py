"""A summary on the terminal. Its tables can be wide, so they are fitted to the screen."""

from itertools import accumulate
from typing import Any

from msgspec.structs import replace
from rich.cells import cell_len

from clausewise.analysis.summary import Summary
from clausewise.analysis.summary_parts import ELSEWHERE
from clausewise.core.messages import counted
from clausewise.core.result import Bar, Part, Result, Table
from clausewise.core.wording import excerpt
from clausewise.report.console import console

_LONGEST_HEAD, _LONGEST_NAME, _LONGEST_CELL = 18, 36, 100
_GAP, _FULL_BAR, _ALWAYS_SHOWN = 2, 24, 3


class TerminalSummary(Result):
    """The summary's own JSON and parts, with tables no wider than the screen."""

    summary: Summary

    def to_json(self) -> Any:
        return self.summary.to_json()

    def parts(self) -> list[Part]:
        return [_fitted(part.shortened()) if isinstance(part, Table) else part for part in self.summary.parts()]


def _fitted(table: Table) -> Table:
    """Long cells are cut, bars shrink to the room left, and columns of numbers that do not fit are dropped."""
    heads = [excerpt(head, _LONGEST_HEAD) for head in table.heads]
    rows = [[_cut(name, _LONGEST_NAME), *(_cut(cell, _LONGEST_CELL) for cell in rest)] for name, *rest in table.rows]
    widths = [
        max(cell_len(c) for c in column if isinstance(c, str)) + _GAP for column in zip(heads, *rows, strict=True)
    ]
    room = [console().width - edge for edge in accumulate(widths)]
    droppable = (at for at, side in enumerate(table.sides()) if at >= _ALWAYS_SHOWN and (side == "r" or not heads[at]))
    kept = next((at for at in droppable if room[at] < 0), len(heads))
    caption = table.caption
    if dropped := sum(map(bool, heads[kept:])):
        caption = f"{caption} There is no room for {counted(dropped, 'more column')}. {ELSEWHERE}".strip()
    scale = min(1, room[-1] / _FULL_BAR)
    rows = [[Bar(cell.share * scale) if isinstance(cell, Bar) else cell for cell in row[:kept]] for row in rows]
    return replace(table, heads=heads[:kept], rows=rows, caption=caption, align=table.align[:kept])


def _cut(cell: str | Bar, most: int) -> str | Bar:
    return excerpt(cell, most) if isinstance(cell, str) else cell
