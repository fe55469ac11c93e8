"""`Comparison`: the result of `compare`."""

from msgspec import Struct

from clausewise.analysis.run_log import Trial
from clausewise.core.messages import counted
from clausewise.core.result import Part, Result, Sentence, Table
from clausewise.core.wording import points, points_range

METRICS = {"accuracy": "Accuracy", "macro_f1": "Macro F1"}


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

    def cells(self) -> list[str]:
        if self.mean is None:
            return ["refused", "", "", ""]
        spread = "" if self.spread is None else f" ± {100 * self.spread:.1f}"
        difference = "" if self.difference is None else points(self.difference)
        return [
            f"{100 * self.mean:.1f}{spread}",
            f"{self.seconds:,.1f} s",
            difference,
            points_range(self.interval or []),
        ]


class Comparison(Result):
    """The last of the `results` is TF-IDF's."""

    metric: str
    seeds: int
    train_rows: int
    test_rows: int
    fixed_test: bool
    results: list[MethodScores]

    def parts(self) -> list[Part]:
        names, backbones = self.short_names(), dict.fromkeys(line.backbone for line in self.results[:-1])
        scored = "fixed test rows" if self.fixed_test else "held-out rows"
        table = Table(
            ["Model", METRICS[self.metric], "Time", "Difference", "95% interval"],
            [[names[line.name], *line.cells()] for line in self.results],
            caption=f"{', '.join(backbones)}: {counted(self.seeds, 'seed')}, {self.train_rows:,} training rows, "
            f"{self.test_rows:,} {scored}. ± is the standard deviation over the seeds. Each interval is Student's t "
            "over the seeds' differences. It allows for the luck of the seed, but not for that of your sample of "
            "texts, and one interval in twenty misses the true difference.",
        )
        findings = (_finding(line, names) for line in self.results)
        return [table, *(Sentence(finding) for finding in findings if finding)]

    def short_names(self) -> dict[str, str]:
        """By full name. With one backbone, its name goes without saying."""
        *networks, baseline = self.results
        if len({line.backbone for line in networks}) == 1:
            names = {line.name: "plain" if line.augment == "none" else line.augment for line in networks}
        else:
            names = {line.name: line.backbone if line.augment == "none" else line.name for line in networks}
        return names | {baseline.name: baseline.name}


def _finding(line: MethodScores, names: dict[str, str]) -> str:
    name = names[line.name]
    if line.reference is None or line.difference is None:
        return f"{name} did not run. {line.refused}" if line.refused else ""
    if line.verdict in ("better", "worse"):
        return f"{name} is {line.verdict} than {names[line.reference]}, by {100 * abs(line.difference):.1f} points."
    return f"{name} against {names[line.reference]}: {points(line.difference)} points, {line.verdict}."
