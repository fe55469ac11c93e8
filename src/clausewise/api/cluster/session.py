"""Joining a Ray cluster, or starting one on this machine that contacts nothing and listens on loopback alone."""

import logging
import os
import re
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

from clausewise.core.errors import InputError
from clausewise.core.messages import argument, argument_name
from clausewise.model.engine.runtime import cores

LOCAL = "local"
_HOST_AND_PORT = re.compile(r"\[?([^/]+?)\]?:(\d{1,5})")
_SECONDS_TO_ANSWER = 10
_QUIET: dict[str, Any] = {"log_to_driver": False, "configure_logging": False}


def checked_address(address: str | None) -> str:
    """By default that of RAY_ADDRESS, which `ray job submit` sets, or else this machine."""
    address = address or os.environ.get("RAY_ADDRESS") or LOCAL
    if address not in (LOCAL, "auto") and not _HOST_AND_PORT.fullmatch(address):
        raise InputError(
            f"{address!r} is no address for {argument_name('ray')}. Give the head's HOST:PORT, auto or local, and run "
            "this on one of the cluster's machines: Ray Data does not work through Ray Client (ray://) or over HTTP."
        )
    return address


@contextmanager
def connected(address: str) -> Iterator[None]:
    """A session that the caller has started is used as it is, and stays open."""
    import ray.data

    with ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, RAY_USAGE_STATS_ENABLED="0"))
        for logger in map(logging.getLogger, ("ray", "ray.data")):  # Their errors reach the caller as exceptions.
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        if not ray.is_initialized():
            stack.enter_context(on_loopback() if address == LOCAL else _without_route_probe())
            stack.callback(ray.shutdown)
            _start() if address == LOCAL else _join(address)
        yield


def _without_route_probe() -> Any:
    """Ray would find this machine's address by the route to 8.8.8.8. A driver takes its node's address anyway."""
    return patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False)


@contextmanager
def on_loopback() -> Iterator[None]:
    """Nodes that start within this block bind to loopback, and report nothing.

    Ray has no setting that stops its API server, which asks the cloud providers' metadata addresses where it runs
    even if usage reports and the dashboard are off. The two monitors only cost time.
    """
    # On any system, the second makes 127.0.0.1 the node's address.
    variables = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    with ExitStack() as stack:
        stack.enter_context(_without_route_probe())
        stack.enter_context(patch.dict(os.environ, variables))
        for process in ("api_server", "monitor", "log_monitor"):
            stack.enter_context(patch(f"ray._private.node.Node.start_{process}"))
        yield


def _start() -> None:
    """Ray would ask Google's metadata address about any TPU that it found."""
    import ray

    count = cores()
    with patch.dict(os.environ, OMP_NUM_THREADS="1"):
        ray.init(LOCAL, num_cpus=count, num_gpus=0, resources={"TPU": 0}, include_dashboard=False, **_QUIET)


def _join(address: str) -> None:
    import ray

    try:
        if found := _HOST_AND_PORT.fullmatch(address):  # Ray itself would go on trying for minutes.
            socket.create_connection((found[1], int(found[2])), _SECONDS_TO_ANSWER).close()
        ray.init(address, **_QUIET)
    except (OSError, OverflowError, RuntimeError, ray.exceptions.RayError) as error:
        raise InputError(
            f"The Ray cluster at {address} cannot be joined: {str(error.__cause__ or error).rstrip('.')}. Run this on "
            f"one of its machines, or give {argument('ray', LOCAL)} to use this one alone."
        ) from None
