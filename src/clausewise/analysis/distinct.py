"""Telling each finding once.

One event moves many series: a reason, its topic's complaints, the topic, all complaints and, since shares add up, every
other class. So a finding must still stand among the rows that the earlier ones leave.
"""

from dataclasses import dataclass

import numpy as np

from clausewise.analysis.scan import Chance, score_among
from clausewise.analysis.series import Series
from clausewise.core.arrays import Flags, Floats

_ALIKE, _CLEAR = 0.5, 3.0
"""A correlation of two windows, and a score that needs no search behind it."""
_LEAD_OF_A_RISE = 1.1
"""Where one share rises as another falls, the rise is told."""
_SPILL, _MOST, _NEARLY_ALL, _MANY_TOPICS = 0.25, 0.6, 0.9, 3


@dataclass(frozen=True, eq=False)
class Finding:
    """A series that stands out in the groups from `first` up to `stop`, whose rows are `inside`."""

    series: Series
    first: int
    stop: int
    inside: Flags
    score: float
    handicap: float
    """Off a squared score, for the freedom with which the window was chosen."""

    def agreement(self, other: "Finding", among: Flags) -> float:
        """1 if both move the same way in the same rows, and -1 if one rises where the other falls."""
        return float(np.sign(self.score * other.score) * np.corrcoef(self.inside[among], other.inside[among])[0, 1])

    def score_of(self, values: Floats | Flags, among: Flags) -> float:
        """In this window, and above 0 in this direction."""
        return float(np.sign(self.score)) * score_among(values, self.inside, among)

    def excess(self, values: Floats | Flags, among: Flags) -> float:
        return float(values[among & self.inside].mean() - values[among & ~self.inside].mean())


def distinct(found: list[Finding], among: Flags, chance: Chance) -> tuple[list[Finding], set[str]]:
    """The findings to tell, the clearest first, and the classes that only seem to move with the unfamiliar texts.

    `among` are the rows that were searched.
    """
    teller = _Teller(among, chance)
    for each in sorted(_at_their_level(found, among), key=_turn):
        teller.consider(each)
    return sorted(teller.told, key=lambda each: -abs(each.score)), teller.resembled


def _turn(finding: Finding) -> tuple[int, float]:
    """New kinds of text come first, since they spill into the classes. What holds for the whole file comes last."""
    stage = {"unfamiliar": 0 if finding.score > 0 else 1, "class": 1}.get(finding.series.measure, 2)
    return stage, -abs(finding.score) * (_LEAD_OF_A_RISE if finding.score > 0 else 1)


def _at_their_level(found: list[Finding], among: Flags) -> list[Finding]:
    """Of a series and a part of it that move alike: the part if it explains the change, or else the whole."""
    pairs = [
        (whole, part)
        for whole in found
        for part in found
        if whole.series.measure != "sentiment"
        and whole.series.holds(part.series)
        and whole.agreement(part, among) > _ALIKE
    ]
    explained = {whole for whole, part in pairs if _explains(part, whole, among)}
    covered = {part for whole, part in pairs if whole not in explained}
    return [each for each in found if each not in explained | covered]


def _explains(part: Finding, whole: Finding, among: Flags) -> bool:
    """A reason that nearly all of its class gives is only another name for that class.

    The model mistakes some complaints for other remarks, so a sentiment need only be about as clear as its topic.
    """
    rows, values = part.series.rows, whole.series.values
    if part.series.reason and rows.sum() >= _NEARLY_ALL * whole.series.rows.sum():
        return False
    is_most = whole.excess(rows, among) / whole.excess(values, among) >= _MOST
    is_as_clear = not part.series.reason and part.score / whole.score >= _NEARLY_ALL
    return (is_most or is_as_clear) and whole.score_of(values, among & ~rows) < _CLEAR


class _Teller:
    """Takes the findings in turn. `_passed` are those that were told, or that are another side of a told one."""

    def __init__(self, among: Flags, chance: Chance) -> None:
        self._among, self._chance = among, chance
        self.told: list[Finding] = []
        self.resembled: set[str] = set()
        self._passed: list[Finding] = []

    def consider(self, finding: Finding) -> None:
        if any(self._is_spill(finding, each) for each in self.told):
            self.resembled.add(str(finding.series.label))
        elif any(self._is_mirror(finding, each) for each in self.told):
            pass
        elif len(parts := self._topics_within(finding)) >= _MANY_TOPICS:
            self.told = [*(each for each in self.told if each not in parts[1:]), finding]
        elif self._still_stands(finding):
            self.told.append(finding)
        else:
            return
        self._passed.append(finding)

    def _is_spill(self, finding: Finding, told: Finding) -> bool:
        """Not every new kind of text is recognised as unfamiliar. The others land in the class that all resemble."""
        nearest = told.series.nearest.get(finding.series.label)
        if nearest is None or finding.agreement(told, self._among) <= _ALIKE:
            return False
        share = finding.excess(nearest, self._among) / finding.excess(finding.series.values, self._among)
        return share >= _SPILL and finding.score_of(nearest, self._among) >= _CLEAR

    def _is_mirror(self, finding: Finding, told: Finding) -> bool:
        """Less praise of a topic as its complaints rise, or the other of two groups."""
        own, other = finding.series, told.series
        if own is other:
            return not (self._among & ~finding.inside & ~told.inside).any()
        differ = own.sentiment and other.sentiment and own.sentiment != other.sentiment
        return bool(differ) and own.label == other.label and finding.agreement(told, self._among) < -_ALIKE

    def _topics_within(self, finding: Finding) -> list[Finding]:
        """If many topics turn sour together, that is one change of mood, and the clearest topic is its example."""
        parts = (
            each for each in self.told if finding.series.measure == "sentiment" and finding.series.holds(each.series)
        )
        return [each for each in parts if finding.agreement(each, self._among) > _ALIKE]

    def _still_stands(self, finding: Finding) -> bool:
        left = self._rows_left(finding)
        if (left == self._among & finding.series.known).all():
            return True
        score = max(0, finding.score_of(finding.series.scaled, left))
        return self._chance.is_passed_by(max(0, score**2 - finding.handicap - finding.series.handicap) ** 0.5)

    def _rows_left(self, finding: Finding) -> Flags:
        """A part that goes its own way keeps the rows of its whole. The mean rating is news whatever moved it."""
        series, left = finding.series, self._among & finding.series.known
        for each in self._passed:
            if each.series is series:
                left &= ~each.inside
            elif "rating" in (series.measure, each.series.measure):
                continue
            elif not each.series.holds(series) or finding.agreement(each, self._among) > _ALIKE:
                left &= ~each.series.rows
        return left
