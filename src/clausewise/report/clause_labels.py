"""A label for each clause, in colour: on the terminal and in pages. The label is also written out after its clause."""

from typing import NamedTuple

from rich.text import Text

from clausewise.core.values import Cells
from clausewise.core.wording import abstention, label_names, percent
from clausewise.model.prediction import ClausePrediction
from clausewise.report.console import literal
from clausewise.task.labels import flattened

# Orange, blue, green, violet, yellow and pink, under dark letters. highlights.css has the same order.
_BACKGROUNDS = (215, 117, 151, 183, 229, 218)


class Stretch(NamedTuple):
    """Some of a text. Only a clause with a label has a `colour`, counted from 0."""

    text: str
    label: str = ""
    confidence: str = ""
    colour: int | None = None
    abstains: str = ""


def stretches(row: ClausePrediction) -> list[Stretch]:
    """Put together, they give the text. Where the colours suffice, a class has the same one in every text."""
    classes = list(row.probabilities or ())
    coloured = classes if len(classes) <= len(_BACKGROUNDS) else [*map(str, row.found)]
    answered = [*dict.fromkeys(label_names(span.prediction) for span in row.spans)]
    result, reached = [], 0
    for span in row.spans:
        if (label := span.prediction) is not None:
            if isinstance(label, Cells):  # Each combination of answers is a class to the reader.
                colour = answered.index(label_names(label)) % len(_BACKGROUNDS)
            else:
                colour = coloured.index(str(flattened([label])[0])) % len(_BACKGROUNDS)
            abstains = abstention(span.abstain_reason) if span.abstain else ""
            before = Stretch(row.text[reached : span.start])
            result += [before, Stretch(span.text, label_names(label), percent(span.confidence), colour, abstains)]
            reached = span.end
    return [stretch for stretch in (*result, Stretch(row.text[reached:])) if stretch.text]


def overall_abstention(row: ClausePrediction) -> str | None:
    """Why the labels `found` should not be used. That the model is unsure of a mixed text as a whole is no reason."""
    if row.abstain_reason == "unfamiliar":
        return row.abstain_reason
    reasons = [span.abstain_reason for span in row.spans if span.prediction is not None]
    return reasons[0] if reasons and all(reasons) else None


def coloured_text(row: ClausePrediction) -> Text:
    """For the terminal."""
    return Text().join(map(_coloured, stretches(row)))


def _coloured(stretch: Stretch) -> Text:
    if stretch.colour is None:
        return literal(stretch.text)
    if stretch.abstains:
        remark = f" [{stretch.label} {stretch.confidence}, {stretch.abstains}]"
        return Text.assemble(literal(stretch.text), literal(remark, "yellow"))
    clause = literal(stretch.text, f"color(16) on color({_BACKGROUNDS[stretch.colour]})")
    return Text.assemble(clause, literal(f" [{stretch.label} {stretch.confidence}]", "dim"))
