"""`fit_head`: the one way from vectors to a head, whatever is known of them: labels, marks, class names or nothing."""

from typing import NamedTuple

import numpy as np

from clausewise.core.arrays import Floats
from clausewise.heads.probe import Encoded, fit_marked_probe, fit_probe, probe_settings, with_typical_texts
from clausewise.heads.self_training import Known, from_names, self_train, why_not_self_train
from clausewise.heads.unmatched import kept_small
from clausewise.model.predictor import Head
from clausewise.task import Task


class FittedHead(NamedTuple):
    """The `probe` is the head before self-training, which is less sure of texts that no label has come near."""

    head: Head
    probe: Head


def fit_head(
    task: Task,
    rows: Encoded,
    *,
    names: Floats | None = None,
    marks: Encoded | None = None,
    unlabelled: Floats | None = None,
    start: Head | None = None,
) -> FittedHead:
    """A probe on the labelled rows, their `marks` and R of the class `names`, self-trained on R of `unlabelled` texts.

    A class without a row is learned from its name and those texts, and stays small if few of them match it. A head to
    `start` from takes the probe's place.
    """
    labels, rowless = rows.rows.labels, np.flatnonzero(task.counts(rows.rows.labels) == 0)
    lacking = len(rowless) > 0
    texts = rows.vectors[:0] if unlabelled is None else unlabelled
    helps = len(texts) >= len(task.classes) and not why_not_self_train(task, len(texts), rows.rows, lacking)
    guess = from_names(np.vstack([texts, rows.vectors]), names) if helps and names is not None else None
    known = Known(rows.vectors, labels, np.array(rows.rows.weights))

    def self_trained(first: Head, known: Known | None = None, guess: Head | None = None) -> Head:
        head = self_train(first, texts, known, guess)
        return kept_small(head, texts, names, rowless) if lacking and names is not None else head

    if guess and lacking:
        named = self_trained(guess)
        if not rows.rows:
            return FittedHead(named, named)
        rows = with_typical_texts(task, rows, texts, named.scores(texts))
    probe = start or _probe(task, rows, marks, names)
    if not helps or (lacking and not guess):
        return FittedHead(probe, probe)
    return FittedHead(self_trained(probe, known, guess), probe)


def _probe(task: Task, rows: Encoded, marks: Encoded | None, names: Floats | None) -> Head:
    _, c = probe_settings(len(task.classes))
    if marks and marks.rows:
        return fit_marked_probe(task, rows.vectors, rows.rows, marks.vectors, marks.rows, c, names)
    return fit_probe(task, rows.vectors, rows.rows, c, names)
