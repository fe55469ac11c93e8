"""The one thread that reads texts, fits the head, and chooses what to label next. Labelling never waits for it."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, TypeVar

from clausewise.core.errors import InputError
from clausewise.labelling.classes import Ids
from clausewise.labelling.knowledge import Knowledge
from clausewise.labelling.project import Project
from clausewise.model.predictor import Predictor

if TYPE_CHECKING:
    from clausewise.labelling.active_learning import ActiveLearning

Result = TypeVar("Result")
_SECONDS_TO_STOP = 10
_logger = logging.getLogger("clausewise")


class Learner:
    """Takes turns between what it is asked, the newest labels, and unread texts."""

    def __init__(self, project: Project, folder: Path, device: str, start: Predictor | None) -> None:
        self._project, self._folder, self._device, self._start = project, folder, device, start
        self.learning: ActiveLearning | None = None
        """None until the encoder is loaded."""
        self.problem: str | None = None
        self._asked: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._stopping = self._sparing = False
        self._thread = threading.Thread(target=copy_context().run, args=[self._run], name="learner", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping = True
        self.wake()
        if self._thread.is_alive():
            self._thread.join(_SECONDS_TO_STOP)

    def wake(self) -> None:
        """After any change to the project."""
        self._asked.put(None)

    def spare(self, sparing: bool) -> None:
        """Leave the processor to a job, or take it back."""
        self._sparing = sparing
        self.wake()

    @property
    def knowledge(self) -> Knowledge | None:
        """None also while the head is of classes that have since changed."""
        known = self.learning and self.learning.knowledge
        now = self._project.classes
        return known if known and known.classes.same_choices(now) else None

    @property
    def suspects(self) -> dict[int, Ids]:
        """From each row whose label is probably wrong to the label that it should have, the most suspect first."""
        return self.learning.suspects if self.learning else {}

    def status(self) -> dict[str, Any]:
        learning, known = self.learning, self.knowledge
        behind = learning is None or learning.version != self._project.version
        return {
            "problem": self.problem,
            "loaded": learning is not None,
            "read": learning.vectors.count if learning else 0,
            "to_read": len(learning.vectors.order) if learning else 0,
            "learning": not self.problem and (behind or bool(self._project.unguessed)),
            "auditing": not self.problem and (learning is None or learning.audit_is_pending),
            "fitted_on": known and known.labels,
        }

    def ask(self, work: Callable[["ActiveLearning"], Result], *, patient: bool = False) -> "Future[Result | None]":
        """Run it in the learner's thread, after the current step.

        Without an encoder, the result is None: at once or, if `patient`, once the encoder has failed to load.
        """
        future: Future[Result | None] = Future()
        if self.learning is None and (self.problem or not patient):
            future.set_result(None)
            return future

        def run() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(work(self.learning) if self.learning else None)
                except Exception as error:
                    future.set_exception(error)

        self._asked.put(run)
        return future

    def _run(self) -> None:
        busy = self._try(self._load)
        while not self._stopping:
            try:
                work = self._asked.get(block=not busy)
            except Empty:
                busy = self.learning is not None and self._try(partial(self.learning.step, self._sparing))
            else:
                busy = True
                if work:
                    work()

    def _load(self) -> bool:
        from clausewise.labelling.active_learning import (
            ActiveLearning,
        )  # It imports torch, which the first page does not wait for.

        self.learning = ActiveLearning(self._project, self._folder, self._device, self._start)
        return True

    def _try(self, step: Callable[[], bool]) -> bool:
        """Labelling goes on without guesses, so a failure is shown in the page."""
        try:
            more = step()
        except Exception as error:
            _logger.error("No guesses: %s", error, exc_info=not isinstance(error, InputError))
            self.problem = str(error) or type(error).__name__
            return False
        self.problem = None
        return more
