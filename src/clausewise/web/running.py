"""Listening, running and stopping."""

import ipaddress
import os
import secrets
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import copy_context
from typing import Any

from clausewise.core.errors import InputError
from clausewise.core.messages import argument

TOKEN_VARIABLE = "CLAUSEWISE_TOKEN"


def listen(host: str, port: int) -> socket.socket:
    """A socket for `run_app`. It is a step of its own so that a taken port is found before a model is loaded."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError, TypeError) as error:
        cause = getattr(error, "strerror", None) or str(error).rstrip(".")
        raise InputError(
            f"Cannot listen on {host}:{port}: {cause}. Choose another {argument('host')} or {argument('port')}."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Connections inherit it; without, answers lag.
    return listener


def is_local(address: str) -> bool:
    """Whether only this machine can reach it."""
    return ipaddress.ip_address(address).is_loopback


def choose_token(given: str | None) -> str | None:
    """The one that is given, or else the environment's."""
    return (given or os.environ.get(TOKEN_VARIABLE, "")).strip() or None


def new_token() -> str:
    """For a server that needs one and was given none."""
    return secrets.token_urlsafe(24)


def run_app(app: Any, listener: socket.socket, ready: Callable[[str], object], grace_seconds: int) -> None:
    """Run any ASGI app until SIGINT or SIGTERM."""
    import uvicorn

    from clausewise.web.connections import Connection, Listener

    address, port = listener.getsockname()[:2]
    # uvicorn's own access log would show the query string, and its forwarded addresses are a client's own words.
    quiet: dict[str, Any] = {"log_config": None, "access_log": False, "proxy_headers": False}
    config = uvicorn.Config(app, loop="asyncio", http=Connection, timeout_graceful_shutdown=grace_seconds, **quiet)
    server = uvicorn.Server(config)
    url = f"http://{f'[{address}]' if ':' in address else address}:{port}"
    # In a thread, since the caller's may have an event loop already, as a notebook's has.
    with (
        Listener(listener) as accepting,
        _on_signals(server.handle_exit),
        ThreadPoolExecutor(1, "clausewise-server") as thread,
    ):
        sockets: list[socket.socket] = [accepting]
        serving = thread.submit(copy_context().run, server.run, sockets)
        try:
            ready(url)
            while not serving.done():
                wait([serving], 0.2)  # A wait without an end would miss a signal that another thread receives.
            serving.result()
        finally:
            server.should_exit = True


@contextmanager
def _on_signals(handler: Callable[..., None]) -> Iterator[None]:
    """Borrow SIGINT and SIGTERM, as only the main thread can."""
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier or signal.SIG_DFL)
