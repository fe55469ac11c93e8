"""How well a model finds the pairs of a topic and a sentiment."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict

from clausewise.core.arrays import Flags
from clausewise.core.result import Bar, Table
from clausewise.task import Task
from clausewise.task.opinions import SENTIMENTS, Opinion, pairs_of


class PairScores(Struct):
    """`support` counts the labelled pairs."""

    precision: float
    recall: float
    f1: float
    support: int

    @classmethod
    def among(cls, said: Flags, truth: Flags) -> "PairScores":
        right, predicted, support = (int(each.sum()) for each in (said & truth, said, truth))
        return PairScores(
            right / max(1, predicted), right / max(1, support), 2 * right / max(1, predicted + support), support
        )

    def cells(self) -> list[str]:
        return [f"{self.precision:.1%}", f"{self.recall:.1%}", f"{self.f1:.1%}", f"{self.support:,}"]


class OpinionScores(PairScores):
    """Over all pairs, and over those of each topic and of each sentiment. A pair counts once in a text."""

    topics: dict[str, PairScores]
    sentiments: dict[str, PairScores]

    @classmethod
    def of(cls, task: Task, said: Flags, opinions: Sequence[Sequence[Opinion]]) -> Self | None:
        """None if no opinion has a sentiment. Where a topic's is unknown or mixed, that topic of that text is left out.

        `said` has the shape (texts, topics, 3). The opinions of a topic that the task lacks count as missed.
        """
        task = task.extended([each.topic for own in opinions for each in own])
        truth, vague = pairs_of(task, opinions)
        said = np.pad(said, ((0, 0), (0, len(task.classes) - said.shape[1]), (0, 0))) & (truth | ~vague[..., None])
        if not truth.any():
            return None
        return cls(
            **asdict(PairScores.among(said, truth)),
            topics={str(topic): PairScores.among(said[:, at], truth[:, at]) for at, topic in enumerate(task.classes)},
            sentiments={felt: PairScores.among(said[..., at], truth[..., at]) for at, felt in enumerate(SENTIMENTS)},
        )

    def table(self) -> Table:
        parts = [("All", self), *self.sentiments.items(), *self.topics.items()]
        rows: list[list[str | Bar]] = [[name, *scores.cells()] for name, scores in parts]
        caption = "An opinion is right if a text has both its topic and its sentiment."
        return Table(["Opinions", "Precision", "Recall", "F1", "Labelled"], rows, "Opinions", caption)
