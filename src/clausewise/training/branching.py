"""Runs that differ only from their second epoch on branch from one saved first epoch."""

import copy
import time
from typing import Any

from clausewise.training.checkpoint import Progress, Tensors


class FirstEpoch:
    """Holds the latest first epoch in which no augmenter took part. A branch ends as a run of its own would."""

    def __init__(self) -> None:
        self.seconds_spared = 0.0
        """What the branches so far would have spent on their own first epochs."""
        self._identity: dict[str, Any] = {}
        self._state: tuple[Tensors, Progress] | None = None
        self._started = self._seconds = 0.0

    def open(self, identity: dict[str, Any]) -> tuple[Tensors, Progress] | None:
        """The state after the first epoch that `identity` describes. If there is none, `keep` is to follow."""
        if self._state and identity == self._identity:
            self.seconds_spared += self._seconds
            tensors, progress = self._state
            return tensors, copy.deepcopy(progress)
        self._identity, self._state, self._started = identity, None, time.perf_counter()
        return None

    def keep(self, tensors: Tensors, progress: Progress) -> None:
        self._state, self._seconds = copy.deepcopy((tensors, progress)), time.perf_counter() - self._started
