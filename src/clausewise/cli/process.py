"""Settings for a whole process, which only a program may make and a library may not."""

import atexit
import ctypes
import gc
import io
import os
import sys
from typing import Any

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
_COLLECTOR_THRESHOLDS = 2000, 10, 100


class _Lossy(io.FileIO):
    """Drops what cannot be written."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


def discard_output() -> None:
    """After the reader of standard output has left, so that Python's last flush does not fail too."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def prepare_process() -> None:
    """Let any text be printed, let no library's message to a closed pipe end the work, and keep freed memory."""
    if sys.stderr and not sys.stderr.isatty():
        lossy = io.BufferedWriter(_Lossy(sys.stderr.fileno(), "w", closefd=False))
        sys.stderr = io.TextIOWrapper(lossy, sys.stderr.encoding, line_buffering=True)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Python would search all of torch's and transformers' objects for cycles many times on import, and again at exit.
    gc.set_threshold(*_COLLECTOR_THRESHOLDS)
    atexit.register(gc.freeze)
    # glibc returns a step's tensors to the system and faults them in again for the next, which is slow in a VM.
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_MMAP_THRESHOLD, 2**25)
        mallopt(_TRIM_THRESHOLD, 2**29)
