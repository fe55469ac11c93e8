"""Swapping the model when its folder changes. No request can start a swap, or name a folder."""

import logging
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from pathlib import Path
from typing import TYPE_CHECKING

from clausewise.api import models
from clausewise.api.predict import predict
from clausewise.api.records import record_texts, text_columns
from clausewise.core.errors import InputError
from clausewise.core.messages import argument_name, listed
from clausewise.model.predictor import Predictor

if TYPE_CHECKING:
    from clausewise.server.serving import Serving

SECONDS_BETWEEN_LOOKS = 1.0
_logger = logging.getLogger("clausewise.server")


class Watch:
    """A saved model's folder. Make it before the first model is opened, so that no later change is missed."""

    def __init__(self, folder: str | Path, load: Callable[[Path], Predictor]) -> None:
        # A link is followed anew at each look. An absolute path is never taken for a name on the hub.
        self._folder, self._load = Path(folder).expanduser().absolute(), load
        if not models.is_saved(self._folder):
            raise InputError(
                f"{argument_name('watch')} needs the folder of a saved model or an ONNX export, and {folder} is none."
            )
        self._tried = self._seen = models.stamp(self._folder)

    @contextmanager
    def running(self, serving: "Serving") -> Iterator[None]:
        stopped = threading.Event()

        def run() -> None:
            while not stopped.wait(SECONDS_BETWEEN_LOOKS):
                self.look(serving)

        threading.Thread(target=copy_context().run, args=[run], name="clausewise-watch", daemon=True).start()
        try:
            yield
        finally:
            stopped.set()

    def look(self, serving: "Serving") -> None:
        """Swap if the files have changed, and have been at rest since the last look."""
        before, self._seen = self._seen, models.stamp(self._folder)
        if self._seen != before or self._seen == self._tried:
            return
        self._tried, old = self._seen, serving.current
        try:
            model = self._load(self._folder)
            _try_out(model, old.model)
            serving.swap(model)
        except Exception as error:  # Whatever is wrong with the new model, the old one must go on.
            serving.swap_failed = True
            expected = isinstance(error, InputError | MemoryError | OSError)
            _logger.error("The model %s goes on answering. %s", old.drift.fingerprint, error, exc_info=not expected)
        else:
            _logger.info("Swapped the model %s for %s.", old.drift.fingerprint, serving.current.drift.fingerprint)


def _try_out(new: Predictor, old: Predictor) -> None:
    """Refuse a model that cannot answer what the old one's clients send. This also warms it up."""
    record = dict.fromkeys(old.features.names) | dict.fromkeys(text_columns(old), "A trial.")
    try:
        texts = record_texts(new, [record])
    except InputError as error:
        raise InputError(
            f"The new model reads {listed([*text_columns(new), *new.features.names])}, and clients send "
            f"{listed([*record])}. Change the clients, and then restart the server."
        ) from error
    (row,) = predict(new, texts)
    if not all(map(math.isfinite, (row.probabilities or {}).values())):
        raise InputError("The new model's probabilities are not numbers. Train it again.")
