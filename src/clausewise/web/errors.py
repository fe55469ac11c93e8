"""Refusals that have an HTTP status of their own."""

from typing import ClassVar

from clausewise.core.errors import InputError


class Refused(InputError):
    """A subclass names its status. Any other `InputError` is answered with the one here."""

    status: ClassVar[int] = 422
