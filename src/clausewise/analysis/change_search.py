"""The search of `summarize --by`: which series change at some period, or set some group apart."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from clausewise.analysis.distinct import Finding, distinct
from clausewise.analysis.groups import RowGroups
from clausewise.analysis.repeats import voices
from clausewise.analysis.scan import Chance, Scan, Windows
from clausewise.analysis.series import Series
from clausewise.analysis.shifts import Change, Contrast
from clausewise.analysis.summary_numbers import Showing
from clausewise.analysis.summary_parts import ReasonQuote
from clausewise.analysis.summary_rows import NONE, SummaryRows
from clausewise.core.arrays import Flags, softmax
from clausewise.core.messages import counted
from clausewise.core.progress import Reporter
from clausewise.core.values import text_key
from clausewise.core.wording import excerpt

FALSE_ALARMS = 0.04
"""The chance that a file in which nothing changes has any finding, over all its columns."""
_FEWEST_OF_A_SERIES, _USUAL_QUOTE, _LONGEST_SHOWN = 5, 60, 60
_SEEN_IN_COUNTS = 2.0
"""In standard deviations. It is no change if only the model's confidence has moved."""
_EVIDENCE_OF_AN_END = 8.0
"""In squared score. A change is told as over only if that fits so much better than its lasting."""


@dataclass(frozen=True)
class Found:
    """`resembled` are the classes that move only because unfamiliar texts resemble them."""

    changes: list[Change] = field(default_factory=list)
    contrasts: list[Contrast] = field(default_factory=list)
    resembled: set[str] = field(default_factory=set)


def search(series: list[Series], rows: SummaryRows, groups: RowGroups, level: float, reporter: Reporter) -> Found:
    """`level` is this column's part of `FALSE_ALARMS`."""
    if len(names := list(groups.starts or groups.places)) < 2:
        return Found()
    column = _Column(groups, names, rows, reporter)
    windows = (Windows.of_periods if groups.period else Windows.of_groups)(len(names))
    series = [each for each in series if np.count_nonzero(each.values[column.among]) >= _FEWEST_OF_A_SERIES]
    batches = [[each for each in series if (each.measure == "rating") == rated] for rated in (False, True)]
    scans = [(batch, column.scan(batch, windows)) for batch in batches if batch]
    if not scans or not (chance := Chance.of([scan for _, scan in scans], level)):
        return Found()
    found = [each for batch, scan in scans for each in column.findings(batch, scan, chance)]
    told, resembled = distinct([*filter(column.shows_in_counts, found)], column.among, chance)
    records = [column.record(each, chance) for each in told]
    return Found(
        [each for each in records if isinstance(each, Change)],
        [each for each in records if isinstance(each, Contrast)],
        resembled,
    )


class _Column:
    """The rows of one column's groups. Those without a date are in none, and only those `among` are evidence."""

    def __init__(self, groups: RowGroups, names: list[str], summarized: SummaryRows, reporter: Reporter) -> None:
        self._period, self._names, self._rows, texts = groups.period, names, summarized, summarized.texts
        self._places = [np.array(groups.places[name]) for name in names]
        rows, numbers = np.concatenate(self._places), np.repeat(range(len(names)), [*map(len, self._places)])
        self._members = csr_array((np.ones(len(rows)), (rows, numbers)), (len(texts), len(names)))
        self._grouped = self._rows_of(0, len(names))
        rows, first = np.unique(rows, return_index=True)
        counts, burst = voices([texts[row] for row in rows], numbers[first])
        self.among = np.zeros(len(texts), bool)
        self.among[rows[counts]] = True
        if burst.any():
            reporter.note(
                f"{counted(int(burst.sum()), 'row')} only repeat a text within one {groups.period or 'group'}, such as "
                f"{excerpt(texts[rows[burst][0]], _LONGEST_SHOWN)!r}. They are counted, but are no evidence of a "
                f"{'change' if groups.period else 'difference'}."
            )

    def _rows_of(self, first: int, stop: int) -> Flags:
        return self._members[:, first:stop].sum(1) > 0

    def scan(self, series: list[Series], windows: Windows) -> Scan:
        """The series must be known on the same rows."""
        rows = np.flatnonzero(self.among & series[0].known)
        return Scan.of(
            self._members[rows], [each.scaled[rows] for each in series], windows, [each.handicap for each in series]
        )

    def findings(self, series: list[Series], scan: Scan, chance: Chance) -> Iterator[Finding]:
        """Each group in which a series stands out, or its one clearest change."""
        for each, scores in zip(series, scan.scores().T, strict=True):
            passing = [int(np.abs(scores).argmax())] if self._period else range(len(scores))
            for window in (window for window in passing if chance.is_passed_by(scores[window])):
                score = float(scores[window])
                yield (
                    self._change(each, abs(score))
                    if self._period
                    else Finding(each, window, window + 1, self._rows_of(window, window + 1), score, 0)
                )

    def _change(self, series: Series, size: float) -> Finding:
        """The search tries only short spikes. Once a change is certain, one of any length may describe it."""
        windows = Windows.of_periods(len(self._names), len(self._names), _EVIDENCE_OF_AN_END)
        scan = self.scan([series], replace(windows, handicap=0 * windows.handicap))
        scores = replace(scan, handicaps=np.zeros(1)).scores()[:, 0]
        best = (scores**2 - windows.handicap).argmax()
        if windows.stop[best] == len(self._names):
            # Neighbouring dates often fit nearly as well, so the median by likelihood is nearer than the best.
            steps = np.flatnonzero((windows.stop == len(self._names)) & (scores * scores[best] > 0))
            best = steps[np.searchsorted(softmax(scores[steps] ** 2 / 2).cumsum(), 0.5)]
        first, stop, score = int(windows.first[best]), int(windows.stop[best]), float(np.copysign(size, scores[best]))
        return Finding(series, first, stop, self._rows_of(first, stop), score, float(windows.handicap[best]))

    def shows_in_counts(self, finding: Finding) -> bool:
        series = finding.series
        return series.chances is None or finding.score_of(series.rows, self.among) >= _SEEN_IN_COUNTS

    def record(self, finding: Finding, chance: Chance) -> Change | Contrast:
        """Its sizes are of all rows, repeated ones too, so that they can be counted again."""
        series, name = finding.series, self._names[finding.first]
        inside, outside = finding.inside, self._grouped & ~finding.inside
        shared: dict[str, Any] = {key: getattr(series, key) for key in ("measure", "label", "sentiment", "reason")}
        shared |= {
            "values": {name: series.mean(places) for name, places in zip(self._names, self._places, strict=True)},
            "score": abs(float(finding.score)),
            "p_value": min(1.0, chance.p_value(finding.score) * FALSE_ALARMS / chance.level),
            "quotes": self._quotes(finding),
            "passages": self._passages(series),
            "of_opinions": bool((self._rows.mentions.sentiments != NONE).any()),
        }
        value, others = (series.mean(np.flatnonzero(rows)) or 0.0 for rows in (inside, outside))
        if not self._period:
            return Contrast(group=name, value=value, others=others, **shared)
        end = self._names[finding.stop - 1] if finding.stop < len(self._names) else None
        return Change(
            shape="spike" if end else "step",
            start=name,
            end=end,
            before=others,
            after=value,
            period=self._period,
            **shared,
        )

    def _quotes(self, finding: Finding) -> list[ReasonQuote]:
        """From where the series is commoner, and of the reasons that make it so. Of ratings, those that moved most."""
        series, others = finding.series, self._grouped & ~finding.inside
        here, there = (
            (finding.inside, others) if finding.score > 0 or series.measure == "rating" else (others, finding.inside)
        )
        mentions = series.mentions
        kinds = np.unique(np.c_[mentions.topics, mentions.sentiments, mentions.reasons], axis=0, return_inverse=True)[1]
        excess = np.bincount(kinds, (here / here.sum() - there / there.sum())[mentions.rows])[kinds]
        lengths, pull = mentions.ends - mentions.starts, np.sign(finding.score) * series.scaled[mentions.rows]
        order = np.lexsort((np.abs(lengths - _USUAL_QUOTE), -excess * (mentions.reasons != NONE), -pull))
        found: dict[str, ReasonQuote] = {}
        for place in order[here[mentions.rows[order]]]:
            (quote,) = self._rows.quotes(mentions.take([place]))
            if all(quote.row != each.row for each in found.values()):
                found.setdefault(text_key(quote.text), quote)
            if len(found) == Showing.quotes:
                break
        return [*found.values()]

    def _passages(self, series: Series) -> list[ReasonQuote]:
        return self._rows.quotes(series.mentions.take(np.unique(series.mentions.rows, return_index=True)[1]))
