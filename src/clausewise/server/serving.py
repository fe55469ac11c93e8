"""Which model answers. A request keeps the one that it began with, so a swap drops none."""

from collections.abc import Iterator

from prometheus_client.core import GaugeMetricFamily, Metric

from clausewise.api.models import describe
from clausewise.model.predictor import Predictor
from clausewise.server.drift import Drift
from clausewise.server.limits import Limits
from clausewise.server.scheduler import Scheduler


class Served:
    """One model, with its queues and its counts."""

    def __init__(self, model: Predictor, limits: Limits) -> None:
        self.model = model
        self.about = describe(model)
        self.scheduler = Scheduler(model, limits)
        self.drift = Drift(model)


class Serving:
    """Also a Prometheus collector, of the current model's metrics."""

    def __init__(self, model: Predictor, limits: Limits) -> None:
        self._limits = limits
        self.current = Served(model, limits)
        self.swap_failed = False

    def swap(self, model: Predictor) -> None:
        self.current, self.swap_failed = Served(model, self._limits), False

    def collect(self) -> Iterator[Metric]:
        about = "1 if the watched folder holds no model that can replace the one that answers."
        yield GaugeMetricFamily("clausewise_swap_failed", about, int(self.swap_failed))
        yield from self.current.drift.collect()
