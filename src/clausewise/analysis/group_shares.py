"""The shares in each group or period of `summarize --by`, and which of their differences are more than chance.

All groups share the measured errors, so the doubt about those does not part them.
"""

import numpy as np
from scipy.special import ndtri

from clausewise.analysis.breakdown import Breakdown, ClassTrend, Difference, Group, Trend
from clausewise.analysis.counting import Quantifier
from clausewise.analysis.groups import RowGroups
from clausewise.analysis.known_labels import ReadRows
from clausewise.core.progress import Reporter
from clausewise.metrics.shares import Shares
from clausewise.task import Task


def compare_groups(quantifier: Quantifier, rows: ReadRows, groups: RowGroups, reporter: Reporter) -> Breakdown:
    """The groups are held against the shares of all rows, corrected just as far as they are."""
    quantifier, found, shares = quantifier.for_groups(rows, groups.places.values()), {}, {}
    with reporter.stage("Comparing groups", len(groups.places)) as advance:
        for name, places in groups.places.items():
            shares[name] = quantifier.shares(rows.take(places))
            classes = quantifier.by_class(shares[name], rows.predicted[places])
            start = groups.starts[name].isoformat() if name in groups.starts else None
            found[name] = Group(rows=len(places), start=start, classes=classes)
            advance(1)
    parts = {name: len(places) / len(rows) for name, places in groups.places.items()}
    differences = _differences(quantifier.task, shares, parts, quantifier.shares(rows))
    return Breakdown(groups.column, groups.period, found, differences, _trend(quantifier, rows, groups))


def _beyond_chance(task: Task, comparisons: int) -> float:
    """In standard deviations, at 95% over all classes and comparisons together. Two answers move as one."""
    classes = sum(1 if question.answer_count == 2 else len(question.classes) for question in task.questions)
    return float(-ndtri(0.025 / classes / comparisons))


def _differences(task: Task, shares: dict[str, Shares], parts: dict[str, float], whole: Shares) -> list[Difference]:
    """Where a class is commoner or rarer in a group than overall, the clearest first. `parts` are the groups' sizes."""
    found, limit = [], _beyond_chance(task, 1 if len(shares) == 2 else len(shares))
    for name, own in shares.items():
        # A share near 0 seems surer than it is, so the larger of the two spreads counts.
        chance = np.maximum(own.chance, whole.chance / parts[name] ** 0.5) * (1 - parts[name]) ** 0.5
        leads = (own.share - whole.share) / np.where(chance > 0, chance, np.inf)
        found += [(leads[number], name, number) for number in np.flatnonzero(np.abs(leads) > limit)]
    return [
        Difference(name, str(task.classes[number]), "higher" if lead > 0 else "lower")
        for lead, name, number in sorted(found, key=lambda each: -abs(each[0]))
    ]


def _trend(quantifier: Quantifier, rows: ReadRows, groups: RowGroups) -> Trend | None:
    """The later periods against the earlier ones."""
    if (halves := groups.halves()) is None:
        return None
    sides = [[place for name in half for place in groups.places[name]] for half in halves]
    before, after = (quantifier.shares(rows.take(places)) for places in sides)
    limit = _beyond_chance(quantifier.task, 1) * np.hypot(before.chance, after.chance)
    change = after.share - before.share
    verdicts = np.where(np.abs(change) <= limit, "within noise", np.where(change > 0, "rising", "falling"))
    trends = map(ClassTrend, before.share.tolist(), after.share.tolist(), verdicts.tolist())
    return Trend(*halves, dict(zip(map(str, quantifier.task.classes), trends, strict=True)))
