"""Explaining an opinion model. It reads clause by clause, so its answer for a clause is that clause's score.

The words of a clause are scored by the usual methods, on that clause alone.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from clausewise.core.arrays import Floats
from clausewise.core.progress import Advance
from clausewise.explain.explanation import ExplainedText, ScoredSpan
from clausewise.model.opinions import Clauses
from clausewise.model.predictor import Predictor
from clausewise.task.opinions import SENTIMENTS

METHOD = "opinions"

WithinClauses = Callable[[Predictor, list[str], Any], list[ExplainedText]]
"""Explains some clauses as the texts of a plain model, for one of its classes."""


def explain_opinions(
    model: Predictor,
    texts: Sequence[str],
    labels: Sequence[Any],
    unit: str,
    method: str,
    within: WithinClauses,
    advance: Advance,
) -> list[ExplainedText]:
    """A label is a topic, a sentiment, or None for the likeliest topic of each text."""
    alone = model.of_a_clause()
    asked = [None if label is None else model.task.extended(SENTIMENTS).number(label) for label in labels]
    said = model.read(texts, advance)
    clauses, rows, names = said.clauses, model.rows(texts, said), model.task.extended(SENTIMENTS).classes
    assert clauses
    found = []
    for number in asked:
        classes = model.task.leading(said.probabilities) if number is None else np.full(len(texts), number)
        scores = _scores(clauses, classes[clauses.rows], names)
        spans = [
            [ScoredSpan(*span)]
            for span in zip(clauses.starts.tolist(), clauses.ends.tolist(), scores.tolist(), strict=True)
        ]
        for each in np.unique(classes) if unit != "clause" else ():
            weights = scores if each < len(model.task.classes) else np.ones(len(scores))
            places = np.flatnonzero(classes[clauses.rows] == each).tolist()
            parts = [texts[clauses.rows[at]][clauses.starts[at] : clauses.ends[at]] for at in places]
            for at, part in zip(places, within(alone, parts, names[each]), strict=True):
                start, weight = int(clauses.starts[at]), float(weights[at])
                spans[at] = [
                    ScoredSpan(start + first, start + last, weight * score) for first, last, score in part.spans
                ]
        edges = np.searchsorted(clauses.rows, np.arange(len(texts) + 1))
        found.append(
            [
                ExplainedText(
                    row.text,
                    row.prediction,
                    row.confidence,
                    METHOD if unit == "clause" else method,
                    unit,
                    None if row.confidence is None else names[own],
                    [span for part in spans[first:last] for span in part],
                    row.abstain,
                    row.abstain_reason,
                    opinions=row.to_json()["opinions"],
                )
                for row, own, first, last in zip(rows, classes, edges, edges[1:], strict=False)
            ]
        )
    return [explanation for of_a_text in zip(*found, strict=True) for explanation in of_a_text]


def _scores(clauses: Clauses, classes: Any, names: list[Any]) -> Floats:
    """The probability of a topic; for praise or complaint, its lead over the opposite."""
    felt = clauses.sentiments
    leads = dict(zip(SENTIMENTS, (felt[:, 0] - felt[:, 2], felt[:, 1], felt[:, 2] - felt[:, 0]), strict=True))
    columns = np.column_stack([clauses.topics, *(leads[name] for name in names[clauses.topics.shape[1] :])])
    return np.take_along_axis(columns, classes[:, None], 1)[:, 0]
