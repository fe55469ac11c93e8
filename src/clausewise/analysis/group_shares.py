"""The shares in each group or period of `summarize --by`, and which of their differences are more than chance.

All groups share the measured errors, so the doubt about those does not part them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date

import numpy as np
from scipy.special import ndtri

from clausewise.analysis.breakdown import Breakdown, ClassTrend, Difference, Group, Trend
from clausewise.analysis.change_search import FALSE_ALARMS, Found, search
from clausewise.analysis.counting import Quantifier
from clausewise.analysis.groups import RowGroups
from clausewise.analysis.known_labels import ReadRows
from clausewise.analysis.reasons import TopicReasons
from clausewise.analysis.series import all_series
from clausewise.analysis.summary_parts import ClassShare
from clausewise.analysis.summary_rows import NONE, SummaryRows
from clausewise.core.arrays import Floats
from clausewise.core.progress import Reporter
from clausewise.metrics.shares import Shares
from clausewise.task import Task


def compare_groups(
    quantifier: Quantifier,
    rows: ReadRows,
    behind: SummaryRows,
    why: Mapping[int, TopicReasons],
    chances: Floats | None,
    columns: Sequence[RowGroups],
    reporter: Reporter,
) -> list[Breakdown]:
    """One for each column. `why` has the reasons of each topic, and `chances` are those of each row's opinions."""
    if not columns:
        return []
    task, breakdowns = quantifier.task, []
    likest = task.indicators(task.decide(task.link(rows.logits))[0])
    series = [*all_series(behind, [*map(str, task.classes)], why, likest, chances)]
    for groups in columns:
        with reporter.stage("Looking for changes" if groups.period else "Looking for differences", None):
            found = search(series, behind, groups, FALSE_ALARMS / len(columns), reporter)
        # Unfamiliar texts that are few in the whole file may still be many in one group.
        gather = any(each.measure == "unfamiliar" for each in (*found.changes, *found.contrasts))
        aside = rows.aside | (behind.unfamiliar & ~rows.known & gather)
        own = replace(rows, aside=aside, predicted=rows.predicted & ~aside[:, None])
        breakdowns.append(_breakdown(quantifier, own, behind, groups, found, reporter))
    return breakdowns


def _breakdown(
    quantifier: Quantifier, rows: ReadRows, behind: SummaryRows, groups: RowGroups, found: Found, reporter: Reporter
) -> Breakdown:
    """The groups are held against the shares of all rows, corrected just as far as they are."""
    quantifier, described, shares = quantifier.for_groups(rows, groups.places.values()), {}, {}
    with reporter.stage("Comparing groups", len(groups.places)) as advance:
        for name, places in groups.places.items():
            shares[name] = quantifier.shares(rows.take(places))
            classes = quantifier.by_class(shares[name], rows.predicted[places])
            described[name] = _group(behind, places, groups.starts.get(name), classes)
            advance(1)
    parts = {name: len(places) / len(rows) for name, places in groups.places.items()}
    differences = _differences(quantifier.task, shares, parts, quantifier.shares(rows))
    return Breakdown(
        groups.column,
        groups.period,
        described,
        [each for each in differences if each.label not in found.resembled],
        _trend(quantifier, rows, groups, found.resembled),
        changes=[each for each in found.changes if not each.is_overall()],
        overall_changes=[each for each in found.changes if each.is_overall()],
        contrasts=found.contrasts,
    )


def _group(rows: SummaryRows, places: list[int], start: date | None, classes: dict[str, ClassShare]) -> Group:
    group = Group(rows=len(places), start=start.isoformat() if start else None, classes=classes)
    group.row_numbers = rows.numbers[places].tolist()
    if rows.unfamiliar.any():
        group.unfamiliar = int(rows.unfamiliar[places].sum())
    if (rows.mentions.sentiments != NONE).any():
        own = rows.mentions.take(np.isin(rows.mentions.rows, places))
        group.sentiment = own.count_sentiments()
    group.rating = rows.mean_rating(places)
    return group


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


def _trend(quantifier: Quantifier, rows: ReadRows, groups: RowGroups, resembled: set[str]) -> Trend | None:
    """The later periods against the earlier ones. A class that new kinds of text have `resembled` has not moved."""
    if (halves := groups.halves()) is None:
        return None
    sides = [[place for name in half for place in groups.places[name]] for half in halves]
    before, after = (quantifier.shares(rows.take(places)) for places in sides)
    limit = _beyond_chance(quantifier.task, 1) * np.hypot(before.chance, after.chance)
    change = after.share - before.share
    unclear = (np.abs(change) <= limit) | [str(label) in resembled for label in quantifier.task.classes]
    verdicts = np.where(unclear, "within noise", np.where(change > 0, "rising", "falling"))
    trends = map(ClassTrend, before.share.tolist(), after.share.tolist(), verdicts.tolist())
    return Trend(*halves, dict(zip(map(str, quantifier.task.classes), trends, strict=True)))
