"""A call that can travel to a process which may never make it."""

import pickle
from collections.abc import Callable
from typing import Any


class Deferred:
    """Unpickling it imports nothing that the call needs. Making the call does.

    >>> from functools import partial
    >>> pickle.loads(pickle.dumps(Deferred(partial(max, 1, 2))))()
    2
    """

    def __init__(self, call: Callable[[], Any] | bytes) -> None:
        self._call = call

    def __call__(self) -> Any:
        return (pickle.loads(self._call) if isinstance(self._call, bytes) else self._call)()

    def __reduce__(self) -> tuple[Any, ...]:
        return Deferred, (self._call if isinstance(self._call, bytes) else pickle.dumps(self._call),)
