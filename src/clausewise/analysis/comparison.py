"""`Comparison`: the result of `compare`."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec import Struct

from clausewise.analysis.run_log import Trial
from clausewise.core.messages import counted
from clausewise.core.result import Part, Result, Sentence, Table
from clausewise.core.wording import on_scale, points_range, signed_range

METRICS, MEAN_ERROR = ("accuracy", "macro_f1"), "mean_error"
"""Those that a user chooses between, and the one that ordered labels also get."""


class Wording(NamedTuple):
    """How a metric's scores and differences are written. A plot multiplies them by the `factor`."""

    title: str
    unit: str = "points"
    factor: int = 100
    score: Callable[[float], str] = lambda share: f"{100 * share:.1f}"
    changes: Callable[[Sequence[float]], str] = points_range


_WORDINGS = {
    "accuracy": Wording("Accuracy"),
    "macro_f1": Wording("Macro F1"),
    MEAN_ERROR: Wording("Mean error", "in mean error", 1, on_scale, signed_range),
}


class MethodScores(Struct):
    """One backbone with one method: its `scores` by seed and its difference from the `reference`, unless `refused`."""

    name: str
    backbone: str
    augment: str
    refused: str | None = None
    scores: list[float] = []
    mean: float | None = None
    spread: float | None = None
    seconds: float | None = None
    reference: str | None = None
    difference: float | None = None
    interval: list[float] | None = None
    verdict: str | None = None
    runs: list[Trial] = []

    def cells(self, wording: Wording) -> list[str]:
        if self.mean is None:
            return ["refused", "", "", ""]
        spread = "" if self.spread is None else f" ± {wording.score(self.spread)}"
        difference = "" if self.difference is None else wording.changes([self.difference])
        return [
            f"{wording.score(self.mean)}{spread}",
            f"{self.seconds:,.1f} s",
            difference,
            wording.changes(self.interval or []),
        ]


class Comparison(Result, omit_defaults=True):
    """The last of the `results` is TF-IDF's. For labels on a scale, `ordered` is the same by the mean error."""

    metric: str
    seeds: int
    train_rows: int
    test_rows: int
    fixed_test: bool
    results: list[MethodScores]
    ordered: "Comparison | None" = None

    @property
    def wording(self) -> Wording:
        return _WORDINGS[self.metric]

    def parts(self) -> list[Part]:
        """The mean error comes first, and decides what is called better."""
        own = self.ordered or self
        findings = (_finding(line, self.short_names(), own.wording) for line in own.results)
        tables = [each.table() for each in (self.ordered, self) if each]
        return [*tables, *(Sentence(finding) for finding in findings if finding)]

    def table(self) -> Table:
        names, backbones = self.short_names(), dict.fromkeys(line.backbone for line in self.results[:-1])
        scored = "fixed test rows" if self.fixed_test else "held-out rows"
        return Table(
            ["Model", self.wording.title, "Time", "Difference", "95% interval"],
            [[names[line.name], *line.cells(self.wording)] for line in self.results],
            caption=f"{', '.join(backbones)}: {counted(self.seeds, 'seed')}, {self.train_rows:,} training rows, "
            f"{self.test_rows:,} {scored}. ± is the standard deviation over the seeds. Each interval is Student's t "
            "over the seeds' differences. It allows for the luck of the seed, but not for that of your sample of "
            "texts, and one interval in twenty misses the true difference.",
        )

    def short_names(self) -> dict[str, str]:
        """By full name. With one backbone, its name goes without saying."""
        *networks, baseline = self.results
        if len({line.backbone for line in networks}) == 1:
            names = {line.name: "plain" if line.augment == "none" else line.augment for line in networks}
        else:
            names = {line.name: line.backbone if line.augment == "none" else line.name for line in networks}
        return names | {baseline.name: baseline.name}


def _finding(line: MethodScores, names: dict[str, str], wording: Wording) -> str:
    name = names[line.name]
    if line.reference is None or line.difference is None:
        return f"{name} did not run. {line.refused}" if line.refused else ""
    if line.verdict in ("better", "worse"):
        size = f"{wording.score(abs(line.difference))} {wording.unit}"
        return f"{name} is {line.verdict} than {names[line.reference]}, by {size}."
    return (
        f"{name} against {names[line.reference]}: {wording.changes([line.difference])} {wording.unit}, {line.verdict}."
    )
