"""A queue and its thread. Requests that arrive while it is busy are answered together by its next call."""

import asyncio
import threading
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from dataclasses import dataclass, field, replace
from typing import Any

from clausewise.model.predictor import Predictor
from clausewise.model.tokens import Tokens
from clausewise.server.turns import PausingEncoder, Turns
from clausewise.web.errors import Refused

_COST_AT_ONCE = 4096
_LONGEST_IN_TURN = 1024
"""A chunk cannot be read in parts. A longer one than this is read beside the others' turns, which it would hold up."""

Work = Callable[[Predictor, list[str]], list[Any]]
"""From the model and some texts to their results, in order, with equally many for each text."""


class Overloaded(Refused):
    """The queue is full."""

    status = 503


class _Abandoned(Exception):
    """Nobody waits for this call any more."""


@dataclass(eq=False)
class _Job:
    work: Work
    texts: list[str]
    cost: int
    answer: Future[list[Any]] = field(default_factory=Future)


class Batcher:
    """Makes one call at a time, in `turns` at `price`. A lone request never waits for company."""

    def __init__(self, model: Predictor, turns: Turns, price: float, token_budget: int, most_waiting: int) -> None:
        me = weakref.proxy(self)  # A cycle would keep a swapped model's weights and this thread until a collection.
        encoder = PausingEncoder(model.encoder, token_budget, lambda chunks: me.pause(chunks))
        self._model = replace(model, encoder=encoder)
        self._turns = turns
        self._price = price
        self._most_waiting = most_waiting
        self._waiting: list[_Job] = []
        self._running: list[_Job] = []
        self._draining = False
        self._lock = threading.Lock()
        self._thread = ThreadPoolExecutor(1, "clausewise-server")

    @property
    def waiting(self) -> int:
        return sum(not job.answer.cancelled() for job in self._waiting)

    async def submit(self, work: Work, texts: list[str], cost: int) -> list[Any]:
        """The results for these texts. Only requests with equal `work` share a call. Cancelling stops the work."""
        job = _Job(work, texts, cost)
        with self._lock:
            self._waiting = [each for each in self._waiting if not each.answer.cancelled()]
            if len(self._waiting) >= self._most_waiting:
                raise Overloaded("The server has too many requests waiting. Try again in a moment.")
            self._waiting.append(job)
            if not self._draining:
                self._draining = True
                self._thread.submit(copy_context().run, self._drain)  # The context has the messages' spelling.
        return await asyncio.wrap_future(job.answer)

    def pause(self, chunks: Sequence[Tokens] = ()) -> None:
        """For the running call, before it reads these chunks: give way, and stop if all of its clients have left."""
        self._turns.take(self._price)
        if all(job.answer.cancelled() for job in self._running):
            raise _Abandoned
        if any(len(chunk) > _LONGEST_IN_TURN for chunk in chunks):
            self._turns.leave()

    def _drain(self) -> None:
        while self._has_work():
            self._turns.take(self._price)  # First, so that those who arrive meanwhile join this call.
            if jobs := self._next_jobs():
                self._answer(jobs)
        self._running = []
        self._turns.leave()

    def _has_work(self) -> bool:
        with self._lock:
            self._draining = bool(self._waiting)
            return self._draining

    def _next_jobs(self) -> list[_Job]:
        with self._lock:
            waiting = [job for job in self._waiting if not job.answer.cancelled()]
            jobs, cost = [], 0
            for job in waiting:
                if job.work == waiting[0].work and cost < _COST_AT_ONCE:
                    jobs.append(job)
                    cost += job.cost
            self._waiting = [job for job in waiting if job not in jobs]
        return jobs

    def _answer(self, jobs: list[_Job]) -> None:
        self._running, texts = jobs, [text for job in jobs for text in job.texts]
        try:
            results = jobs[0].work(self._model, texts)
        except _Abandoned:
            return
        except Exception as error:
            if len(jobs) > 1:  # One request's fault must not fail the others in its batch.
                for job in jobs:
                    self._answer([job])
            else:
                with suppress(InvalidStateError):  # Its client has left.
                    jobs[0].answer.set_exception(error)
            return
        each = len(results) // max(1, len(texts))
        for job in jobs:
            with suppress(InvalidStateError):
                job.answer.set_result(results[: each * len(job.texts)])
            del results[: each * len(job.texts)]
