"""The terminal views of `audit` and `suggest`."""

from typing import TYPE_CHECKING

from rich.padding import Padding
from rich.text import Text

from clausewise.analysis.suggestions import Suggestions
from clausewise.core.wording import label_names, on_scale, percent
from clausewise.report.console import console
from clausewise.report.render import show
from clausewise.report.widgets import one_line

if TYPE_CHECKING:
    from clausewise.analysis.audit import Audit

_MOST_SHOWN = 20
_CONTEXT = 120


def show_audit(audit: "Audit") -> None:
    """The most suspect rows, each with the clause behind its suggestion underlined."""
    screen, marked = console(), [row for row in audit.rows if row.suspect]
    for row in marked[:_MOST_SHOWN]:
        label, suggested = (one_line(label_names(each), 60, "bold") for each in (row.label, row.suggested))
        place, score = (f"Row {row.row}  ", "dim"), (f"  score {row.score:.2f}", "dim")
        expected = "" if row.expected is None else f" (expected {on_scale(row.expected)})"
        screen.print(Text.assemble(place, "labelled ", label, ", reads as ", suggested, expected, score))
        screen.print(Padding(_excerpt(row.text, row.clause), (0, 0, 1, 3), expand=False))
    shown = f" The first {_MOST_SHOWN} are shown." if len(marked) > _MOST_SHOWN else ""
    screen.print(Text(f"{' '.join(audit.sentences())}{shown} -o FILE writes every row with its score."))


def show_suggestions(suggestions: Suggestions) -> None:
    """The rows to label next, each with the clause behind the guess underlined."""
    screen = console()
    for row in suggestions.rows:
        guess, sure = one_line(label_names(row.guess), 60, "bold"), (f"  {percent(row.confidence or 0)}", "dim")
        screen.print(Text.assemble((f"Row {row.row}  ", "dim"), "perhaps ", guess, sure))
        screen.print(Padding(_excerpt(row.text, row.clause), (0, 0, 1, 3), expand=False))
    show(suggestions.parts())


def _excerpt(text: str, clause: str | None) -> Text:
    if clause is None:  # A label is to go, and no clause speaks for its absence.
        return one_line(text, 2 * _CONTEXT)
    before, _, after = text.partition(clause)
    before = before if len(before) <= _CONTEXT else f"…{before[-_CONTEXT:]}"
    parts = one_line(before), one_line(clause, 400, "underline"), one_line(after, _CONTEXT)
    return Text(" ").join(part for part in parts if part)
