"""A method's faithfulness and agreement with people, beside two baselines.

The baselines rank the same spans at random and by length. Long spans are more often marked, and deleting them
removes more, so a method must beat both to have shown anything.
"""

import zlib
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from clausewise.core.arrays import Floats, ranking
from clausewise.core.errors import InputError
from clausewise.core.messages import counted
from clausewise.core.progress import Advance, Reporter, ignore
from clausewise.core.result import Table
from clausewise.core.wording import span_noun
from clausewise.explain.explanation import ExplainedText
from clausewise.metrics.agreement import Rationale
from clausewise.metrics.faithfulness import faithfulness
from clausewise.model.predictor import Predictor
from clausewise.task.spans import SpanColumn
from clausewise.text import Span

RANDOM_DRAWS = 20
"""For agreement, which costs no pass through the model. Faithfulness uses the first draw."""
_ROWS_AT_ONCE = 32

Scores = dict[str, dict[str, float]]
"""By ranking, then by measure."""

_TITLES = {
    "comprehensiveness": "Comprehensiveness ↑",
    "sufficiency": "Sufficiency ↓",
    "token_f1": "Token F1 ↑",
    "average_precision": "Average precision ↑",
}


class ExplanationScores(Struct):
    """The `scores` are those of the `method` and of the two baselines."""

    method: str
    unit: str
    rows: int
    rows_with_rationales: int
    scores: Scores

    def table(self) -> Table:
        unit = span_noun(self.unit)
        caption = (
            f"Comprehensiveness is the probability lost when the top {unit}s are removed. Sufficiency is the "
            "probability lost when only they are kept. ↑ means that higher is better, and ↓ that lower is."
        )
        if marked := self.rows_with_rationales:
            caption += f" The other measures are agreement with the rationales of {counted(marked, 'row')}."
        return Table(
            ["Measure", *(name if name == self.method else f"{name} {unit}" for name in self.scores)],
            [
                [_TITLES.get(name, f"{name.upper()} ↑"), *(f"{each[name]:z.3f}" for each in self.scores.values())]
                for name in self.scores[self.method]
            ],
            f"Explanations by {self.unit}, on {counted(self.rows, 'text')}",
            caption,
        )


def explanation_scores(
    model: Predictor, explanations: Sequence[ExplainedText], marked: SpanColumn, reporter: Reporter
) -> ExplanationScores:
    """Score one method's explanations, also against the spans that people `marked`. Blank texts are left out."""
    rows = [row for row, explanation in enumerate(explanations) if explanation.spans]
    if not rows:
        raise InputError("There is no text whose explanation could be scored.")
    explanations = [explanations[row] for row in rows]
    method, unit = explanations[0].method, explanations[0].unit
    with reporter.stage("Testing explanations", len(rows)) as advance:
        scores = faithfulness_scores(model, explanations, [method, "random", "longest"], advance)
    count, agreed = agreement_scores(explanations, [marked[row] for row in rows], list(scores))
    if unusable := sum(bool(marked[row]) for row in rows) - count:
        reporter.note(f"The rationales of {counted(unusable, 'row')} touch no scored word, and are left out.")
    scores = {name: values | agreed.get(name, {}) for name, values in scores.items()}
    return ExplanationScores(method, unit, len(rows), count, scores)


def faithfulness_scores(
    model: Predictor, explanations: Sequence[ExplainedText], names: Sequence[str], advance: Advance = ignore
) -> Scores:
    """Mean comprehensiveness and sufficiency. A name is "random", "longest" or, if any other, the explanations' own."""
    totals = np.zeros((len(names), 2))
    for start in range(0, len(explanations), _ROWS_AT_ONCE):
        group = explanations[start : start + _ROWS_AT_ONCE]
        rankings = [
            [[each.spans[index][:2] for index in ranking(_span_scores(each, name)[0])] for name in names]
            for each in group
        ]
        totals += faithfulness(model, [each.text for each in group], rankings).sum(0)
        advance(len(group))
    means = (totals / len(explanations)).tolist()
    return {
        name: {"comprehensiveness": fall, "sufficiency": gap} for name, (fall, gap) in zip(names, means, strict=True)
    }


def agreement_scores(
    explanations: Sequence[ExplainedText], rationales: Sequence[Sequence[Span] | None], names: Sequence[str]
) -> tuple[int, Scores]:
    """The number of rows with usable rationales, and the means over them."""
    rows = [
        (each, marks)
        for each, spans in zip(explanations, rationales, strict=True)
        if spans and (marks := Rationale(each.text, [span[:2] for span in each.spans], spans)).usable
    ]
    if not rows:
        return 0, {}
    share = float(np.mean([marks.words.mean() for _, marks in rows]))
    scores = {}
    for name in names:
        found = [marks.measure(draw, share) for each, marks in rows for draw in _span_scores(each, name)]
        scores[name] = {metric: float(np.mean([values[metric] for values in found])) for metric in found[0]}
    return len(rows), scores


def _span_scores(explanation: ExplainedText, name: str) -> Floats:
    """Shape (draws, spans). The random draws depend on the text alone."""
    if name == "random":
        seed = zlib.crc32(explanation.text.encode(errors="replace"))
        return np.random.default_rng(seed).random((RANDOM_DRAWS, len(explanation.spans)))
    if name == "longest":
        return np.array([[span.end - span.start for span in explanation.spans]], dtype=np.float64)
    return np.array([[explanation.direction * span.score for span in explanation.spans]])
