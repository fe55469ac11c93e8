"""The terminal view of `explain`: the highlighted text, then its strongest spans in a list that needs no colour."""

from collections.abc import Iterable
from itertools import chain

from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from clausewise.core.wording import abstention, label_names, percent
from clausewise.explain.explanation import ExplainedText
from clausewise.report.console import console, literal
from clausewise.report.highlights import Highlight, column_runs, runs, scored_runs
from clausewise.report.widgets import bar, one_line, show_opinions

# Dark letters on blue, orange and violet read on light and dark terminals, and with any kind of colour blindness.
_BACKGROUNDS = {"for": (195, 153, 117, 75), "against": (230, 223, 215, 208), "weight": (189, 183, 177, 141)}
_MOST_LISTED = 6
_BAR = 10


def show_explanations(explanations: Iterable[ExplainedText]) -> None:
    """Print each as it arrives."""
    screen, rest = console(), iter(explanations)
    first = next(rest, None)
    if first is None:
        screen.print(Text("There are no rows.", "dim"))
        return
    screen.print(_legend(first))
    for number, explanation in enumerate(chain([first], rest), start=1):
        screen.print()
        screen.print(_head(number, explanation))
        if explanation.spans:
            text = Text.assemble(*(literal(run.text, _style(run)) for run in runs(explanation)))
            screen.print(Padding.indent(text, 3))
            screen.print(Padding.indent(_strongest(explanation), 3))
        show_opinions(screen, explanation.opinions, 3)
        if note := explanation.baseline_note:
            screen.print(Padding.indent(literal(note, "dim"), 3))


def _style(run: Highlight) -> str:
    return f"color(16) on color({_BACKGROUNDS[run.tone][run.shade - 1]})" if run.shade else ""


def _legend(explanation: ExplainedText) -> Text:
    start = f"By {explanation.unit}, method {explanation.method}: "
    if not explanation.signed:
        attention = ("attention", _style(Highlight("", "weight", 3)))
        return Text.assemble(start, attention, " shows what matters, not which way it points.")
    support, against = _style(Highlight("", "for", 3)), _style(Highlight("", "against", 3))
    if explanation.on_scale:
        return Text.assemble(
            start, "how far each moves the rating ", ("+ up", support), " or ", ("- down", against), "."
        )
    return Text.assemble(start, "evidence ", ("+ for", support), " and ", ("- against", against), " the class shown.")


def _head(number: int, explanation: ExplainedText) -> Text:
    head = Text.assemble((f"{number}. ", "dim"))
    if explanation.confidence is None:
        return head.append("(blank text)", "yellow")
    head.append(one_line(label_names(explanation.prediction), style="bold"))
    head.append(f"  {percent(explanation.confidence)}").append(
        f"  ({abstention(explanation.abstain_reason)})" if explanation.abstain else "", "yellow"
    )
    if explanation.signed and not explanation.is_about_the_whole:
        head.append(f"  {explanation.about} ", "dim").append(one_line(explanation.explained, style="bold"))
    return head


def _strongest(explanation: ExplainedText) -> Table:
    """The spans of greatest weight, the best support first. The strongest one against is always among them.

    Any other columns follow.
    """
    scores, spans = [span.score for span in explanation.spans], scored_runs(explanation)
    listed = sorted(range(len(scores)), key=lambda place: -abs(scores[place]))[:_MOST_LISTED]
    lowest = scores.index(min(scores))
    if spans[lowest].tone == "against" and spans[lowest].shade and lowest not in listed:
        listed[-1] = lowest
    columns = list(zip((explanation.features or {}).values(), column_runs(explanation), strict=True))
    most = max(abs(score) for score in [*scores, *(score for score, _ in columns)]) or 1.0
    table = Table.grid(padding=(0, 1))
    table.add_column(justify="right", no_wrap=True)
    table.add_column(width=_BAR, no_wrap=True)
    table.add_column(overflow="fold")

    def add(score: float, run: Highlight, before: str = "") -> None:
        colour, text = f"color({_BACKGROUNDS[run.tone][-1]})", Text.assemble((before, "dim"), one_line(run.text, 120))
        table.add_row(Text(run.score), bar(abs(score) / most, _BAR, colour), text)

    for place in sorted(listed, key=lambda place: -scores[place]):
        add(scores[place], spans[place])
    if len(scores) > len(listed):
        table.add_row("", "", Text(f"and {len(scores) - len(listed):,} weaker", "dim"))
    for score, run in sorted(columns, key=lambda column: -column[0]):
        add(score, run, "column ")
    return table
