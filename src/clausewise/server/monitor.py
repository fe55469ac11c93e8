"""The log line and the Prometheus metrics of each request. Neither holds anything that a client wrote."""

import logging
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from http import HTTPMethod
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_CLIENT_LEFT = 499
"""The status that nginx logs for it."""
_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120)

_logger = logging.getLogger("clausewise.server")


@dataclass
class Usage:
    """What one request asked of the model."""

    texts: int = 0
    tokens: int = 0


class Metrics:
    """Those of one server, in a registry of its own."""

    def __init__(self, waiting: Callable[[], int], unlogged: Callable[[], int]) -> None:
        self.registry = CollectorRegistry()
        ours: dict[str, Any] = {"namespace": "clausewise", "registry": self.registry}
        self.requests = Counter("requests", "Requests that have ended.", ["method", "route", "status"], **ours)
        self.seconds = Histogram("request_seconds", "From arrival to answer.", ["route"], buckets=_SECONDS, **ours)
        self.texts = Counter("texts", "Texts answered.", ["route"], **ours)
        self.tokens = Counter("tokens", "The estimated cost of the requests answered.", ["route"], **ours)
        self.open = Gauge("requests_open", "Requests that have arrived and not ended.", **ours)
        Gauge("requests_waiting", "Requests whose work has not begun.", **ours).set_function(waiting)
        Gauge("texts_not_logged", "Texts that the request log has lost.", **ours).set_function(unlogged)
        ProcessCollector(registry=self.registry)


@dataclass(eq=False)
class Monitor:
    """ASGI middleware. A route may fill in the request's `scope["usage"]`."""

    app: ASGIApp
    metrics: Metrics
    routes: Collection[str]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        status, start = _CLIENT_LEFT, time.perf_counter()
        scope["usage"] = Usage()

        async def forward(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            with self.metrics.open.track_inprogress():
                return await self.app(scope, receive, forward)
        except Exception:
            status = 500
            raise
        finally:
            self._report(scope, status, time.perf_counter() - start)

    def _report(self, scope: Scope, status: int, seconds: float) -> None:
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
        route = scope["path"] if scope["path"] in self.routes else "other"
        texts, tokens = scope["usage"].texts, scope["usage"].tokens
        self.metrics.requests.labels(method, route, status).inc()
        self.metrics.seconds.labels(route).observe(seconds)
        if texts and status == 200:
            self.metrics.texts.labels(route).inc(texts)
            self.metrics.tokens.labels(route).inc(tokens)
        client = (scope.get("client") or ["-"])[0]
        _logger.info(
            "%s %s %s %d %.0fms texts=%d tokens=%d", client, method, route, status, 1000 * seconds, texts, tokens
        )
