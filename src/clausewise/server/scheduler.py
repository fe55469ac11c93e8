"""Estimates what a request costs, refuses it past the limit, and queues it with others of like cost."""

import asyncio
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from clausewise.core.errors import InputError
from clausewise.core.messages import argument_name
from clausewise.core.values import as_texts
from clausewise.model.batching import TOKEN_BUDGET
from clausewise.model.predictor import Predictor
from clausewise.server.batcher import Batcher
from clausewise.server.limits import Limits
from clausewise.server.monitor import Usage
from clausewise.server.turns import Turns
from clausewise.server.work import Explain, Predict

_COSTS = (512, 4096, 32768)
"""The costliest request of each queue but the last. Each queue pays more for its turns than the one before."""
_SHORT_TURN = 256
"""The token budget of all queues but the first, and so about the most that they make a cheap request wait for."""
_FEW_TEXTS, _FEW_CHARACTERS = 16, 4096
"""So little is estimated on the event loop, where it need not wait for a turn."""
_COUNTING_SECONDS = 0.05
"""The length of a turn for larger estimates."""


class Scheduler:
    """The one way from a route to the model."""

    def __init__(self, model: Predictor, limits: Limits) -> None:
        self._model = model
        self._limits = limits
        batcher = partial(Batcher, model, Turns(), most_waiting=limits.max_queue)
        self._queues = [
            batcher(price=1 + rank, token_budget=_SHORT_TURN if rank else TOKEN_BUDGET)
            for rank in range(len(_COSTS) + 1)
        ]
        self._estimates = batcher(price=1, token_budget=_SHORT_TURN)

    @property
    def waiting(self) -> int:
        """The number of requests whose work has not begun."""
        return sum(queue.waiting for queue in (*self._queues, self._estimates))

    async def answer(self, work: Predict | Explain, texts: list[str], usage: Usage) -> list[Any]:
        """The results, in order. `usage` is filled in for the log."""
        usage.texts, most = len(texts), self._limits.max_texts
        if len(texts) > most:
            raise InputError(f"The request has {len(texts):,} texts, and the limit is {most:,}. Send fewer.")
        texts = as_texts(texts)
        if features := self._model.features:  # Now, since another request's cells must not decide how these are read.
            texts = await asyncio.to_thread(features.cleaned, texts)
        usage.tokens = cost = await self._estimate(work, texts)
        return await self._queues[sum(cost > edge for edge in _COSTS)].submit(work, texts, cost)

    async def _estimate(self, work: Predict | Explain, texts: list[str]) -> int:
        if len(texts) <= _FEW_TEXTS and sum(map(len, texts)) <= _FEW_CHARACTERS:
            cost, fitting = self._count(work, texts, min(_COSTS[1], self._limits.max_tokens), lambda: None)
            if fitting == len(texts):
                return cost
        # No two of these functions are equal, so each has a call to itself. One blank text stands for its one result.
        (cost,) = await self._estimates.submit(lambda *_: [self._permitted(work, texts)], [""], 0)
        return cost

    def _count(
        self, work: Predict | Explain, texts: list[str], most: int, pause: Callable[[], None]
    ) -> tuple[int, int]:
        """The cost of the first texts that stay within `most` together, and their number."""
        total, paused = 0, time.perf_counter()
        for number, text in enumerate(texts):
            cost = 0
            for amount in work.costs(self._model, text):
                cost += amount
                if total + cost > most:
                    return total, number
                if time.perf_counter() - paused > _COUNTING_SECONDS:
                    pause()
                    paused = time.perf_counter()
            total += cost
        return total, len(texts)

    def _permitted(self, work: Predict | Explain, texts: list[str]) -> int:
        most = self._limits.max_tokens
        cost, fitting = self._count(work, texts, most, self._estimates.pause)
        if fitting == len(texts):
            return cost
        cure = "Shorten or split the text" if len(texts) == 1 else "Shorten or split the first text"
        if fitting:
            cure = f"Send the first {fitting} of the texts now, and the rest in further requests"
        raise InputError(
            f"This would make the model read more than {most:,} tokens, the limit that the server's "
            f"{argument_name('max_tokens')} sets for one request. {cure}. {work.advice()}".rstrip()
        )
