"""Scoring the clauses or words of each text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from clausewise.api.predict import row_batches
from clausewise.core.progress import Advance, Reporter, ignore
from clausewise.core.values import as_texts
from clausewise.data import Row, RowStream
from clausewise.data.annotations import spans_in
from clausewise.explain import cost, run
from clausewise.explain.explanation import ExplainedText
from clausewise.model.predictor import Predictor
from clausewise.task.spans import SpanColumn

UNITS = tuple(run.UNITS)


@dataclass(frozen=True)
class Explanation(ExplainedText):
    """One text's prediction, and the score of each of its clauses or words. A notebook shows it highlighted.

    Attributes
    ----------
    text : str
        The text as it was given.
    prediction : label, list of labels or None
        A list from a multi-label model; None for a blank text.
    confidence : float or None
        The probability that the prediction is right.
    method, unit : str
        How the spans were scored and cut.
    explained : label or None
        The class that the scores are about.
    spans : list of (start, end, score)
        In text order, with offsets in code points. A higher score means more support for `explained`.
    abstain : bool
        Whether the prediction should not be used.
    abstain_reason : {"blank", "unsure", "unfamiliar"} or None
        Why not.
    baseline : float or None
        The probability of `explained` that the scores start from: that of an empty text or, for the method
        "gradients", of as many unknown words. None for a blank text, and for the method "attention".
    features : dict or None
        From each of the model's other columns to what it adds to the text, in the same unit. None if it has none.
    on_scale : bool
        Whether the scores say how far each span moves the expected rating, up or down. They do for ordered labels,
        unless a class is named. `baseline` is then an expected rating too.
    expected : float or None
        The text's expected rating, if the scores are about that.
    direction : {1, -1}
        -1 if that rating is in the lower half of the scale, so that a lower score means more support for it.
    opinions : list of dict or None
        From an opinion model, as `predict_rows` gives them.
    evidence : str or None
        The text of the span with the most support.

    Examples
    --------
    >>> from clausewise import TextClassifier
    >>> model = TextClassifier("sanet", epochs=2).fit(["good food", "bad food"] * 4, ["yes", "no"] * 4)
    >>> (explanation,) = model.explain(["The food was good, the wine was bad."])
    >>> [explanation.text[start:end] for start, end, score in explanation.spans]
    ['The food was good,', 'the wine was bad.']
    """

    def _repr_html_(self) -> str:
        return Explanations([self])._repr_html_()


class Explanations(list[Explanation]):
    """A list that a notebook shows as highlighted text."""

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return Explanations(found) if isinstance(index, slice) else found

    def _repr_html_(self) -> str:
        from clausewise.report.pages import explanations_fragment

        return explanations_fragment(self)


def explain(
    model: Predictor,
    texts: Sequence[str],
    *,
    method: str = "auto",
    unit: str = "clause",
    label: Any = None,
    clauses: SpanColumn | None = None,
    advance: Advance = ignore,
    reporter: Reporter | None = None,
) -> Explanations:
    """As `TextClassifier.explain`. With no texts, it only refuses a wrong method, unit or label."""
    found = run.explain(
        model, texts, method=method, unit=unit, label=label, clauses=clauses, advance=advance, reporter=reporter
    )
    return Explanations(Explanation(**vars(each)) for each in found)


def explain_stream(
    model: Predictor,
    stream: RowStream,
    reporter: Reporter,
    *,
    method: str,
    unit: str,
    labels: list[str] | None,
    size: int,
    advance: Advance = ignore,
) -> Iterator[tuple[Row, Explanation]]:
    """Each row with its explanation, once for each of the `labels`. A row's `clauses` column replaces our own cuts."""
    explain(model, [], method=method, unit=unit, label=labels)  # Refuses a wrong option before any row is read.
    for rows in row_batches(model, stream, reporter, size):
        texts, clauses = as_texts([row.text for row in rows]), None
        if unit == "clause":
            clauses = [spans_in(row.columns, "clauses", row.text, stream.name, row.number) for row in rows]
        found = explain(
            model, texts, method=method, unit=unit, label=labels, clauses=clauses, advance=advance, reporter=reporter
        )
        yield from zip((row for row in rows for _ in range(len(labels or ()) or 1)), found, strict=True)


def explain_costs(model: Predictor, text: str, *, method: str = "auto", unit: str = "clause") -> Iterator[int]:
    """Amounts of tokens that add up to what `explain` would read for one text and one class. The model does not run."""
    return cost.of_explaining(model, text, method, unit)
