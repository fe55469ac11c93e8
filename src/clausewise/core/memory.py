"""Recognising a lack of memory, which each library reports as an error of its own kind."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from clausewise.core.messages import argument

_SIGNS = re.compile(
    r"out of memory|not enough memory|(can't|cannot|failed to) allocate memory|bad[_ ]alloc|_ALLOC_FAILED"
    r"|failed to map segment from shared object",
    re.IGNORECASE,
)


def lacks_memory(error: BaseException) -> bool:
    """Whether the error, or its cause, says that memory ran out."""
    if isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError":
        return True
    # A ValueError may quote a user's text.
    said = not isinstance(error, ValueError) and _SIGNS.search(str(error))
    return bool(said) or (error.__cause__ is not None and lacks_memory(error.__cause__))


class NotEnoughMemoryError(MemoryError):
    """Its message names the work that memory did not suffice for, and the cure."""


@contextmanager
def needing_memory(purpose: str) -> Iterator[None]:
    """Turn any library's lack of memory into a `MemoryError` with a clear message. `purpose` is like "to open X"."""
    try:
        yield
    except NotEnoughMemoryError:
        raise
    except Exception as error:
        if not lacks_memory(error):
            raise
        if re.search(r"CUDA|CUBLAS|CUDNN", str(error)):
            cure = f"Free the GPU, or give another or {argument('device', 'cpu')}."
            raise NotEnoughMemoryError(f"There is not enough GPU memory {purpose}. {cure}") from error
        cure = "Close other programs, or use a smaller model or shorter texts."
        raise NotEnoughMemoryError(f"There is not enough memory {purpose}. {cure}") from error
