"""Running Link Grammar's `link-parser` program, one sentence at a time, under a deadline.

The program's own timeout counts whole seconds of processor time and is checked only now and then, so a watchdog
stands behind it: a program that is late or has died is killed, and a fresh one takes the next sentence.
A sentence is sent as one line that starts with a space, so it is never read as a command (`!`) or a comment (`%`).
"""

import contextlib
import math
import queue
import subprocess
import threading
import time
from typing import IO

from clausewise.core.errors import InputError

PROGRAM = "link-parser"
INSTALL = "Install it with `sudo apt-get install link-grammar link-grammar-dictionaries-en`"
# One flat tree per sentence, with no spelling guesses and no second try after a timeout. The tighter
# `limit` and `short` halve the time, and the phrases agree with the sentiment treebank's no less often.
SETTINGS = ("-verbosity=0", "-graphics=0", "-constituents=3", "-spell=0", "-panic=0", "-limit=100", "-short=8")

_START_SECONDS = 60.0
_GRACE_SECONDS = 2.0
# A sentence that fails prints nothing, so each is framed by two idle commands that are always acknowledged.
# The program flushes its output only when a parse is over and done with, hence the trivial one that follows.
_FRAME = "!walls=0\n{}!width=16381\n yes\n!echo=0\n"
_OPENING, _CLOSING = b"walls set to", b"width set to"


class NoAnswerError(Exception):
    """The program hung or crashed, which may say more about the machine than about the sentence."""


class LinkParser:
    """One `link-parser` process, started on demand. One thread may call `tree`; any thread may call `close`."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._process: subprocess.Popen[bytes] | None = None
        self._lines: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._closed = False

    def tree(self, sentence: str) -> str | None:
        """The sentence's bracketed tree, or None when the program finds none in time. Raises `NoAnswerError`."""
        if self._process is None:
            self._start()
        # Twice the limit, since a busy machine gives the program only part of a processor.
        answer = self._ask(f" {one_line(sentence)}\n", 2 * self._seconds + _GRACE_SECONDS)
        return next((reply.decode(errors="replace") for reply in answer if reply.startswith(b"(")), None)

    def close(self) -> None:
        """End the program for good."""
        self._closed = True
        self._kill()

    def _start(self) -> None:
        command = [PROGRAM, "en", *SETTINGS, f"-timeout={math.ceil(self._seconds)}"]
        try:
            with self._lock:
                if self._closed:
                    raise NoAnswerError
                self._process = subprocess.Popen(
                    command, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
                )
                self._lines = queue.SimpleQueue()
                threading.Thread(target=_forward, args=(self._process.stdout, self._lines), daemon=True).start()
            self._ask("", _START_SECONDS)
        except (OSError, NoAnswerError) as error:
            raise InputError(f"`{PROGRAM} en` does not start; its dictionary may be missing. {INSTALL}.") from error

    def _ask(self, request: str, seconds: float) -> list[bytes]:
        deadline = time.monotonic() + seconds
        process = self._process
        answer: list[bytes] = []
        with contextlib.suppress(OSError, ValueError, queue.Empty):
            if process is not None and process.stdin is not None:
                process.stdin.write(_FRAME.format(request).encode())
                # Past the deadline the timeout is negative, which is a ValueError.
                while (line := self._lines.get(timeout=deadline - time.monotonic())) is not None:
                    if line.startswith(_CLOSING):
                        return answer
                    answer = [] if line.startswith(_OPENING) else [*answer, line]
        self._kill()
        raise NoAnswerError

    def _kill(self) -> None:
        with self._lock:
            process, self._process = self._process, None
        if process is not None:
            process.kill()
            process.wait()
            if process.stdin is not None:
                process.stdin.close()


def one_line(sentence: str) -> str:
    """The sentence at the same length, with spaces for line breaks and whatever else cannot be printed."""
    return "".join(character if character.isprintable() else " " for character in sentence)


def _forward(output: IO[bytes], lines: "queue.SimpleQueue[bytes | None]") -> None:
    with output:
        for line in output:
            lines.put(line)
    lines.put(None)
