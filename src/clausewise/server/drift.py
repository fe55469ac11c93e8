"""The metrics of one model's answers, beside what its held-out rows lead one to expect."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.utils import floatToGoString

from clausewise.api.monitoring import CONFIDENCES, REASONS, Tally, fingerprint, held_out_shares, held_out_tally
from clausewise.model.prediction import Prediction
from clausewise.model.predictor import Predictor


class Drift:
    """A Prometheus collector. Every series exists from the start, since a rate misses the first count of a new one."""

    def __init__(self, model: Predictor) -> None:
        self.fingerprint = fingerprint(model)
        self._task = model.task
        self._classes = [*map(str, model.task.classes)]
        self._seen = Tally.of(model.task, [])
        self._held, self._held_shares = held_out_tally(model), held_out_shares(model)

    def count(self, rows: Sequence[Prediction]) -> None:
        self._seen += Tally.of(self._task, rows)

    def collect(self) -> Iterator[Metric]:
        seen, held, shares = self._seen, self._held, self._held_shares
        counter, gauge = CounterMetricFamily, GaugeMetricFamily
        yield self._by("class", counter, "predictions", "Texts by predicted class.", self._classes, seen.classes)
        yield self._by("reason", counter, "abstentions", "Texts on which it abstained.", REASONS, seen.abstentions)
        yield self._histogram("confidence", "Of the texts that are not blank.", seen)
        if shares is not None:
            yield self._by("class", gauge, "expected_prediction_share", "Of the held-out rows.", self._classes, shares)
        if held:
            shares = held.abstentions / held.rows
            yield self._by("reason", gauge, "expected_abstention_share", "Of the held-out rows.", REASONS, shares)
            yield self._histogram("expected_confidence", "Of the held-out rows.", held)

    def _by(self, label: str, kind: Any, name: str, about: str, keys: Sequence[str], values: Iterable[float]) -> Metric:
        family = kind(f"clausewise_{name}", about, labels=["model", label])
        for key, value in zip(keys, values, strict=True):
            family.add_metric([self.fingerprint, key], float(value))
        return family

    def _histogram(self, name: str, about: str, tally: Tally) -> Metric:
        family = HistogramMetricFamily(f"clausewise_{name}", about, labels=["model"])
        buckets = [*zip(map(floatToGoString, CONFIDENCES), tally.at_most.tolist(), strict=True)]
        family.add_metric([self.fingerprint], buckets, tally.confidence_sum)
        return family
