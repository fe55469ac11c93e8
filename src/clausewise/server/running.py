"""The two calls that `TextClassifier.serve` still makes in place of `server.serve.serve`."""

from contextlib import nullcontext
from typing import Any

from clausewise.server.serve import serve


def listen(host: str, port: int) -> Any:
    """The address for `run`."""
    return nullcontext((host, port))


def run(model: Any, address: Any, limits: Any, reporter: Any, *, hosts: Any, **options: Any) -> None:
    """See `serve`."""
    serve(lambda: model, address[0], address[1], limits, reporter, allow_host=hosts, **options)
