"""Explaining an opinion model. It reads clause by clause, so its answer for a clause is that clause's score.

The words of a clause are scored by the usual methods, on that clause alone.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain, pairwise
from typing import Any

import numpy as np

from clausewise.core.arrays import Floats, Numbers
from clausewise.core.progress import Advance
from clausewise.explain.explanation import ExplainedText, ScoredSpan
from clausewise.model.opinions import Clauses
from clausewise.model.prediction import Prediction
from clausewise.model.predictor import Predictor
from clausewise.task.opinions import SENTIMENTS
from clausewise.text.content import placed_content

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
    task = model.task.extended(SENTIMENTS)
    asked = [None if label is None else task.number(label) for label in labels]
    said = model.read(texts, advance)
    assert said.clauses
    clauses, rows, found = said.clauses, model.rows(texts, said), []
    edges = np.searchsorted(clauses.rows, np.arange(len(texts) + 1)).tolist()
    for number in asked:
        classes = model.task.leading(said.probabilities) if number is None else np.full(len(texts), number)
        if unit == "clause":
            spans = _whole(clauses, classes[clauses.rows], task.classes)
        else:
            spans = _in_parts(model, clauses, classes[clauses.rows], task.classes, within)
        by_text = ([*chain.from_iterable(spans[first:last])] for first, last in pairwise(edges))
        explained = (task.classes[own] for own in classes)
        found.append(
            [*map(partial(_explained, METHOD if unit == "clause" else method, unit), rows, explained, by_text)]
        )
    return [explanation for of_a_text in zip(*found, strict=True) for explanation in of_a_text]


def _explained(method: str, unit: str, row: Prediction, name: Any, spans: list[ScoredSpan]) -> ExplainedText:
    return ExplainedText(
        row.text,
        row.prediction,
        row.confidence,
        method,
        unit,
        None if row.confidence is None else name,
        spans,
        row.abstain,
        row.abstain_reason,
        opinions=row.to_json()["opinions"],
    )


def _whole(clauses: Clauses, classes: Numbers, names: list[Any]) -> list[list[ScoredSpan]]:
    """Each clause as one span, scored for its own one of the `classes`."""
    columns = clauses.starts, clauses.ends, _scores(clauses, classes, names)
    return [[ScoredSpan(*span)] for span in zip(*(column.tolist() for column in columns), strict=True)]


def _in_parts(
    model: Predictor, clauses: Clauses, classes: Numbers, names: list[Any], within: WithinClauses
) -> list[list[ScoredSpan]]:
    """The parts of what the model reads of each clause. Those of a topic count by the clause's probability of it."""
    weights = np.where(classes < len(model.task.classes), _scores(clauses, classes, names), 1).tolist()
    places = np.c_[clauses.rows, clauses.starts, clauses.ends].tolist()
    read = [placed_content(clauses.texts[row][start:end]) for row, start, end in places]
    spans: list[list[ScoredSpan]] = [[] for _ in places]
    for number in np.unique(classes).tolist():
        own = np.flatnonzero(classes == number).tolist()
        for at, part in zip(own, within(model.of_a_clause(), [read[at][0] for at in own], names[number]), strict=True):
            start, sources = places[at][1], read[at][1]
            spans[at] = [
                ScoredSpan(start + sources[first][0], start + sources[last - 1][1], weights[at] * score)
                for first, last, score in part.spans
            ]
    return spans


def _scores(clauses: Clauses, classes: Numbers, names: list[Any]) -> Floats:
    """The probability of a topic; for praise or complaint, its lead over the opposite."""
    felt = clauses.sentiments
    leads = dict(zip(SENTIMENTS, (felt[:, 0] - felt[:, 2], felt[:, 1], felt[:, 2] - felt[:, 0]), strict=True))
    columns = np.column_stack([clauses.topics, *(leads[name] for name in names[clauses.topics.shape[1] :])])
    return np.take_along_axis(columns, classes[:, None], 1)[:, 0]
