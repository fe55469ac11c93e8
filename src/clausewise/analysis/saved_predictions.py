"""The predictions in a file that `predict` wrote, for a summary that does not predict again."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, NamedTuple, Self

import numpy as np

from clausewise.analysis.summary_numbers import Reusing
from clausewise.core.arrays import Flags, Floats
from clausewise.data.columns import cell
from clausewise.data.table import Record
from clausewise.model.predictor import Predictor
from clausewise.task.opinions import SENTIMENTS

_OWN_COLUMNS = {"prediction", "confidence", "abstain", "abstain_reason"}
"""A server's log of requests has all but `abstain`, and no probabilities to count."""


def holds_predictions(record: Record) -> bool:
    """Whether a row has the columns that `predict` adds."""
    return record.keys() >= _OWN_COLUMNS


class SavedOpinion(NamedTuple):
    """`topic` and `sentiment` are places among the classes and in `SENTIMENTS`."""

    row: int
    start: int
    end: int
    topic: int
    sentiment: int
    confidence: float


@dataclass(frozen=True)
class SavedPredictions:
    """Of the rows that have a text."""

    probabilities: Floats
    unfamiliar: Flags
    opinions: list[SavedOpinion]

    @classmethod
    def of(cls, model: Predictor, records: Sequence[Record], kept: Flags, texts: Sequence[str]) -> Self | None:
        """None unless every row has this model's classes, and the model gives the same answers for a few of them."""
        names, records = [*map(str, model.task.classes)], [*compress(records, kept)]
        try:
            shares = [[_number(cell(record, f"probabilities.{name}")) for name in names] for record in records]
            opinions = _opinions(records, texts, names) if model.sentiment else []
        except (KeyError, TypeError, ValueError):
            return None
        probabilities = np.array(shares)
        some = np.unique(np.linspace(0, len(texts) - 1, Reusing.checked_rows).astype(int))
        again = model.read([texts[row] for row in some]).probabilities
        are_shares = ((probabilities >= 0) & (probabilities <= 1)).all()
        if not (are_shares and np.allclose(again, probabilities[some], rtol=0, atol=Reusing.most_difference)):
            return None
        return cls(probabilities, np.array([row.get("abstain_reason") == "unfamiliar" for row in records]), opinions)


def _number(value: Any) -> float:
    """A CSV file has the decimal comma if its input had."""
    return float(str(value).replace(",", "."))


def _opinions(records: Sequence[Record], texts: Sequence[str], names: list[str]) -> list[SavedOpinion]:
    found, topics = [], {name: place for place, name in enumerate(names)}
    for row, (record, text) in enumerate(zip(records, texts, strict=True)):
        for each in json.loads(own) if isinstance(own := record["opinions"], str) else own:
            start, end = int(each["start"]), int(each["end"])
            if not 0 <= start < end <= len(text):
                raise ValueError("The text has changed.")
            kind = topics[str(each["topic"])], SENTIMENTS.index(each["sentiment"])
            found.append(SavedOpinion(row, start, end, *kind, _number(each["confidence"])))
    return found
