"""Keeping clients that send no request from using up the server's open files."""

import asyncio
import errno
import logging
import os
import socket
import sys
import time
from typing import Any

from uvicorn.protocols.http.h11_impl import H11Protocol

HEADER_SECONDS = 10
_FILES_KEPT_FREE, _PAUSE_SECONDS, _SECONDS_BETWEEN_WARNINGS = 64, 0.005, 60
_logger = logging.getLogger("clausewise")


class Connection(H11Protocol):
    """It is closed unless a request's headers are complete in time. `Guard` watches the body."""

    _deadline: asyncio.TimerHandle

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._deadline = self.loop.call_later(HEADER_SECONDS, self._drop_if_idle)

    def on_response_complete(self) -> None:
        self._deadline.cancel()
        self._deadline = self.loop.call_later(HEADER_SECONDS, self._drop_if_idle)
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._deadline.cancel()
        super().connection_lost(exc)

    def _drop_if_idle(self) -> None:
        if self.cycle is None or self.cycle.response_complete:
            self.transport.close()


class Listener(socket.socket):
    """Leaves clients in the system's queue while open files are short, so that requests under way still have some.

    Left to itself, asyncio would log a traceback for each of thousands of attempts a second.
    """

    def __init__(self, listening: socket.socket) -> None:
        super().__init__(fileno=listening.detach())
        self._accepted: list[socket.socket] = []
        self._quiet_until = 0.0

    def accept(self) -> tuple[socket.socket, Any]:
        self._accepted = [each for each in self._accepted if each.fileno() >= 0]
        if len(self._accepted) < _most_connections():
            try:
                connection, address = super().accept()
            except OSError as error:
                if error.errno not in (errno.EMFILE, errno.ENFILE):
                    raise
            else:
                self._accepted.append(connection)
                return connection, address
        if time.monotonic() >= self._quiet_until:
            self._quiet_until = time.monotonic() + _SECONDS_BETWEEN_WARNINGS
            _logger.warning("Open files are running out, so new clients have to wait. `ulimit -n` allows more.")
        time.sleep(_PAUSE_SECONDS)  # The event loop asks again at once.
        raise BlockingIOError


def _most_connections() -> int:
    files = -1 if sys.platform == "win32" else os.sysconf("SC_OPEN_MAX")
    return sys.maxsize if files < 0 else max(files // 2, files - _FILES_KEPT_FREE)
