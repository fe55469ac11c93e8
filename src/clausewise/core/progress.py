"""How long work tells its caller what it is doing. The library prints nothing itself."""

import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from clausewise.core.errors import DataWarning

Advance = Callable[[float], None]

_logger = logging.getLogger("clausewise")


def ignore(amount: float) -> None:
    """An `Advance` for work that nobody is watching."""


class Reporter:
    """Logs messages, keeps notes, raises warnings and shows no progress. `report.progress` has the terminal's."""

    watched = False
    """Whether a person sees each message at once."""

    def __init__(self) -> None:
        self.notes: list[str] = []

    def status(self, message: str) -> None:
        """Passing news, such as an epoch's score."""
        _logger.info(message)

    def note(self, message: str) -> None:
        """A choice that was made for the user. A trained model keeps these."""
        self.notes.append(message)
        self.status(message)

    def warn(self, message: str) -> None:
        """Something that is probably wrong."""
        self.notes.append(message)
        self.show_warning(message)

    def show_warning(self, message: str) -> None:
        warnings.warn(message, DataWarning, stacklevel=4)

    @contextmanager
    def stage(self, description: str, total: float | None) -> Iterator[Advance]:
        """A stretch of work of `total` units; call what it yields with the units just done."""
        yield ignore

    def nested(self) -> "Reporter":
        """For a run within a run: its progress shows here, and its notes stay with it."""
        return _Nested(self)


class _Nested(Reporter):
    def __init__(self, outer: Reporter) -> None:
        super().__init__()
        self._outer = outer

    def status(self, message: str) -> None:
        _logger.debug(message)

    def show_warning(self, message: str) -> None:
        _logger.debug(message)

    def stage(self, description: str, total: float | None) -> AbstractContextManager[Advance]:  # type: ignore[override]
        return self._outer.stage(description, total)
