"""The terminal view of `predict`. Rows are printed as they arrive."""

from collections.abc import Iterable

from msgspec import UNSET
from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from clausewise.core.wording import abstention, label_names, on_scale, percent
from clausewise.model.prediction import ClausePrediction, Prediction
from clausewise.report.clause_labels import coloured_text, overall_abstention
from clausewise.report.console import console
from clausewise.report.widgets import one_line, show_opinions
from clausewise.task import Task
from clausewise.task.labels import flattened

_HEAD = "Prediction"
_WIDEST_LABEL = 32


def show_predictions(rows: Iterable[Prediction], task: Task) -> None:
    """One line a row, with the text cut to the screen; or the whole text, if its clauses have labels."""
    screen, number = console(), 0
    widest = max(len(_HEAD), *(one_line(label, _WIDEST_LABEL).cell_len for label in task.classes))
    width = widest * min(2, len(task.questions))  # Each question may give a label.
    for number, row in enumerate(rows, start=1):
        if isinstance(row, ClausePrediction):
            _show_clauses(screen, number, row)
        else:
            _show_line(screen, number, row, width)
    if not number:
        screen.print(Text("There are no rows.", "dim"))


def _show_line(screen: Console, number: int, row: Prediction, width: int) -> None:
    if number == 1:
        further = "" if row.expected is UNSET else "  Expected"
        screen.print(Text(f"  Row  {_HEAD:<{width}}  Confidence{further}  Text", "bold"), no_wrap=True)
    if row.confidence is None:
        label, confidence, remark = Text("(none)", "dim"), "", "(blank text)"
    else:
        label, confidence = one_line(label_names(row.prediction), style="bold"), percent(row.confidence)
        sure = f"; sure of {one_line(label_names(row.sure_of)).plain}" if flattened([row.sure_of]) else ""
        remark = f"({abstention(row.abstain_reason)}{sure}) " if row.abstain else ""
    label.pad_right(max(0, width - label.cell_len))  # A longer label is not cut: it is the result.
    expected = "" if row.expected is UNSET else f"{'' if row.expected is None else on_scale(row.expected):>8}  "
    text = one_line(row.text, 2 * screen.width)
    line = Text.assemble((f"{number:>5}  ", "dim"), label, f"  {confidence:>10}  {expected}", (remark, "yellow"), text)
    screen.print(line, no_wrap=True, overflow="ellipsis")
    show_opinions(screen, row.to_json().get("opinions"), 7)


def _show_clauses(screen: Console, number: int, row: ClausePrediction) -> None:
    if number > 1:
        screen.print()
    found = one_line(label_names(row.found), style="bold") if row.spans else Text("(blank text)", "yellow")
    remark = f"  ({abstention(reason)})" if (reason := overall_abstention(row)) else ""
    screen.print(Text.assemble((f"{number}. ", "dim"), found, (remark, "yellow")))
    if row.spans:
        screen.print(Padding.indent(coloured_text(row), 3))
    show_opinions(screen, row.to_json().get("opinions"), 3)
