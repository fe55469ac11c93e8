"""The shares in each group or period of `summarize --by`, and which of their differences are more than chance.

All groups share the measured errors, so the doubt about those does not part them.
"""

from typing import Any

import numpy as np
from scipy.special import ndtri

from clausewise.analysis.counting import Census
from clausewise.analysis.groups import Groups
from clausewise.core.arrays import Flags, Floats
from clausewise.core.progress import Reporter
from clausewise.metrics.shares import Shares
from clausewise.task import Task


def compare_groups(
    census: Census, logits: Floats, predicted: Flags, groups: Groups, whole: Shares, reporter: Reporter
) -> dict[str, Any]:
    """The JSON of `by`. `whole` are the shares among all the rows."""
    census, found, shares = census.of_parts(whole.share), {}, {}
    with reporter.stage("Comparing groups", len(groups.places)) as advance:
        for name, places in groups.places.items():
            shares[name] = census.shares(logits[places], predicted[places])
            start = {"start": groups.starts[name].isoformat()} if name in groups.starts else {}
            found[name] = {"rows": len(places), **start, "classes": census.as_json(shares[name], predicted[places])}
            advance(1)
    parts = {name: len(places) / len(logits) for name, places in groups.places.items()}
    return {
        "period": groups.period,
        "groups": found,
        "differences": _differences(census.task, shares, parts, whole),
        "trend": _trend(census, logits, predicted, groups),
    }


def _beyond_chance(task: Task, comparisons: int) -> float:
    """In standard deviations, at 95% over all classes and comparisons together. Two classes move as one."""
    classes = 1 if len(task.classes) == 2 and not task.multi_label else len(task.classes)
    return float(-ndtri(0.025 / classes / comparisons))


def _differences(task: Task, shares: dict[str, Shares], parts: dict[str, float], whole: Shares) -> list[dict[str, Any]]:
    """Where a class is commoner or rarer in a group than overall, the clearest first. `parts` are the groups' sizes."""
    found, limit = [], _beyond_chance(task, 1 if len(shares) == 2 else len(shares))
    for name, own in shares.items():
        # A share near 0 seems surer than it is, so the larger of the two spreads counts.
        chance = np.maximum(own.chance, whole.chance / parts[name] ** 0.5) * (1 - parts[name]) ** 0.5
        leads = (own.share - whole.share) / np.where(chance > 0, chance, np.inf)
        found += [(leads[number], name, number) for number in np.flatnonzero(np.abs(leads) > limit)]
    return [
        {"group": name, "label": str(task.classes[number]), "verdict": "higher" if lead > 0 else "lower"}
        for lead, name, number in sorted(found, key=lambda each: -abs(each[0]))
    ]


def _trend(census: Census, logits: Floats, predicted: Flags, groups: Groups) -> dict[str, Any] | None:
    """The later periods against the earlier ones."""
    if (halves := groups.halves()) is None:
        return None
    sides = [[place for name in half for place in groups.places[name]] for half in halves]
    before, after = (census.shares(logits[places], predicted[places]) for places in sides)
    change, limit = after.share - before.share, _beyond_chance(census.task, 1) * np.hypot(before.chance, after.chance)
    verdicts = np.where(np.abs(change) <= limit, "within noise", np.where(change > 0, "rising", "falling"))
    columns = zip(census.task.classes, before.share.tolist(), after.share.tolist(), verdicts.tolist(), strict=True)
    classes = {str(label): {"earlier": a, "later": b, "verdict": verdict} for label, a, b, verdict in columns}
    return {"earlier": halves[0], "later": halves[1], "classes": classes}
