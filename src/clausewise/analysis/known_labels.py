"""The summarized rows whose label is known. They are counted as they are, and only the others are estimated."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from clausewise.core.arrays import Flags, Floats
from clausewise.core.values import is_blank, text_key
from clausewise.model.predictor import Predictor
from clausewise.task import Labels
from clausewise.task.examples import Examples

_MATCHES_BEYOND_CHANCE = 0.01
"""Of a file's rows. A few match the checksums of training rows in any file."""
_DRAWN_FROM_THE_FILE = 1 / 3


@dataclass(frozen=True)
class ReadRows:
    """What the model said of some rows, and what is known of them. Every field has one entry for each row."""

    logits: Floats
    predicted: Flags
    known: Flags
    truth: Flags
    """The classes of each known row; the other rows have none."""
    aside: Flags
    """The rows that count for no class, because they fit none."""

    def __len__(self) -> int:
        return len(self.logits)

    def take(self, rows: Any) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    def unknown(self) -> Self:
        """The rows whose classes must be estimated."""
        return self.take(~settled) if (settled := self.known | self.aside).any() else self


def known_labels(
    model: Predictor, texts: Sequence[str], predicted: Labels, own: Sequence[Any] | None, labelled: Examples | None
) -> tuple[Flags, Flags]:
    """Which rows have a known label, and its classes: by their `own` label, a `labelled` row, or a training row."""
    task = model.task
    known, labels = np.zeros(len(texts), dtype=bool), predicted.copy()
    if own is not None:
        rows = [row for row, label in enumerate(own) if isinstance(label, list) or not is_blank(label)]
        labels[rows] = task.encode([own[row] for row in rows])
        known[rows] = task.is_known(labels[rows])
    else:
        keys = [text_key(model.ignored.remove(text)) for text in texts]
        for row, label in (_as_trained(model, keys, predicted) | _as_labelled(model, keys, labelled)).items():
            known[row], labels[row] = True, label
    arises = task.answered(task.applied(np.maximum(labels, -1))) if task.ruling_out else True
    known &= np.all(task.answered(labels) >= arises, axis=1)  # A row that leaves a question open is estimated.
    return known, task.indicators(labels) & known[:, None]


def _as_labelled(model: Predictor, keys: list[str], labelled: Examples | None) -> dict[int, Labels]:
    """Labelled rows that were drawn from the file.

    Common phrases match by chance, and their copies may be of other classes. So a text must be as frequent on both
    sides, and such texts must make up a good part of one side.
    """
    if not labelled:
        return {}
    rows, places = _places(keys), _places([text_key(model.ignored.remove(text)) for text in labelled.texts])
    pairs = (zip(rows[key], own, strict=True) for key, own in places.items() if len(rows[key]) == len(own))
    found = {row: labelled.labels[place] for each in pairs for row, place in each}
    return found if len(found) >= _DRAWN_FROM_THE_FILE * min(len(keys), len(labelled)) else {}


def _places(keys: list[str]) -> defaultdict[str, list[int]]:
    places = defaultdict(list)
    for place, key in enumerate(keys):
        places[key].append(place)
    return places


def _as_trained(model: Predictor, keys: list[str], predicted: Labels) -> dict[int, Labels]:
    """The checksums confirm a label but do not give it, so the predicted one is tried, and then each class alone."""
    task, checksums = model.task, model.trained_rows
    if checksums is None:
        return {}
    first = np.array([rows[0] for rows in _places(keys).values()])
    rows = first[checksums.trained_on([keys[row] for row in first])]
    if len(rows) <= _MATCHES_BEYOND_CHANCE * len(first):
        return {}
    alone = (task.from_classes([[label]])[0] for number, label in enumerate(task.classes) if task.allows([number]))
    found: dict[int, Labels] = {}
    for guess in (None, *alone):
        labels = predicted[rows] if guess is None else np.broadcast_to(guess, predicted[rows].shape)
        right = checksums.has(task, Examples([keys[row] for row in rows], labels))
        found |= dict(zip(rows[right].tolist(), labels[right], strict=True))
        rows = rows[~right]
    return found
