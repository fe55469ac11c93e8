"""`clausewise serve`."""

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from logging.handlers import QueueHandler, QueueListener
from pathlib import Path
from queue import SimpleQueue
from typing import Annotated

from typer import Option

from clausewise.cli.options import (
    AllowHostOption,
    DeviceOption,
    FastOption,
    HostOption,
    ModelArgument,
    PortOption,
    PrecisionOption,
    TargetAccuracyOption,
)
from clausewise.cli.shared import open_model
from clausewise.core.settings import portable_name
from clausewise.report.progress import TerminalReporter
from clausewise.server.limits import Limits

_SECONDS_TO_EXIT = 5


def serve(
    model: ModelArgument,
    host: HostOption = "127.0.0.1",
    port: PortOption = 8000,
    allow_host: AllowHostOption = None,
    max_bytes: Annotated[int, Option(metavar="N", min=1, help="The most bytes in one request.")] = Limits.max_bytes,
    max_texts: Annotated[int, Option(metavar="N", min=1, help="The most texts in one request.")] = Limits.max_texts,
    max_tokens: Annotated[
        int, Option(metavar="N", min=1, help="Refuse a request that would make the model read more tokens than this.")
    ] = Limits.max_tokens,
    max_queue: Annotated[
        int, Option(metavar="N", min=1, help="Refuse a request when this many of a similar size are already waiting.")
    ] = Limits.max_queue,
    watch: Annotated[
        bool, Option("--watch", help="When the folder MODEL changes, swap in its new model without dropping a request.")
    ] = False,
    log_requests: Annotated[
        Path | None, Option(metavar="FILE", help="Append each text and its prediction to this .jsonl file.")
    ] = None,
    target_accuracy: TargetAccuracyOption = None,
    fast: FastOption = False,
    precision: PrecisionOption = None,
    device: DeviceOption = "auto",
) -> None:
    """Answer POST /predict and /explain over HTTP. Set CLAUSEWISE_TOKEN to choose a bearer token."""
    from clausewise.server.serve import serve as run_server
    from clausewise.server.watch import Watch

    limits, name = Limits(max_bytes, max_texts, max_queue, max_tokens), portable_name(model).removeprefix("./")
    load = partial(open_model, device=device, precision=precision, target_accuracy=target_accuracy, fast=fast)
    with _logging():
        run_server(
            partial(load, model),
            host,
            port,
            limits,
            TerminalReporter(),
            name=name,
            allow_host=allow_host or (),
            watch=Watch(model, lambda folder: load(str(folder))) if watch else None,
            log_requests=log_requests,
        )
        # Neither a long batch, which cannot be interrupted, nor a log that nobody reads may keep the process alive.
        deadline = threading.Timer(_SECONDS_TO_EXIT, os._exit, [0])
        deadline.daemon = True
        deadline.start()


@contextmanager
def _logging() -> Iterator[None]:
    """To standard error, from a thread of its own, so that a full pipe holds up no request."""
    lines: SimpleQueue[logging.LogRecord] = SimpleQueue()
    handler, writer = QueueHandler(lines), QueueListener(lines, logging.StreamHandler())
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%dT%H:%M:%S%z"))
    logging.getLogger().addHandler(handler)
    logging.getLogger("clausewise.server").setLevel(logging.INFO)
    writer.start()
    try:
        yield
    finally:
        logging.getLogger().removeHandler(handler)
        writer.stop()
