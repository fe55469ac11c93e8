"""The part of a summary that `--by` adds: its groups or periods, and what sets them apart."""

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from msgspec import Struct

from clausewise.analysis.shifts import Change, Contrast
from clausewise.analysis.summary_parts import THE_REST, ClassShare
from clausewise.core.messages import counted
from clausewise.core.result import Bar, Table

_MOST_GROUPS = 30


class Group(Struct, kw_only=True, omit_defaults=True):
    """The rows of one value, or of the period that begins on the day `start`.

    `unfamiliar` and `sentiment` count rows, `rating` is their mean, and `row_numbers` count from 1.
    """

    rows: int
    start: str | None = None
    classes: dict[str, ClassShare]
    unfamiliar: int | None = None
    sentiment: dict[str, int] | None = None
    rating: float | None = None
    row_numbers: list[int] = []

    not_in_json: ClassVar = ("row_numbers",)

    def further_cells(self) -> dict[str, str]:
        """What a table shows beside its classes, by the columns' heads."""
        counts = {"Complaints": self.sentiment and self.sentiment["negative"], "No class": self.unfamiliar}
        rating = {} if self.rating is None else {"Mean rating": f"{self.rating:.2f}"}
        return rating | {head: f"{count / self.rows:.1%}" for head, count in counts.items() if isinstance(count, int)}


class Difference(Struct):
    """A class whose share of a group is `higher` or `lower` than its share of all rows, beyond chance."""

    group: str
    label: str
    verdict: str


class ClassTrend(Struct):
    """A share in the earlier and in the later periods: `rising`, `falling` or `within noise`."""

    earlier: float
    later: float
    verdict: str


class Trend(Struct):
    """The names of the earlier periods and of the later ones, and each class's change between them."""

    earlier: list[str]
    later: list[str]
    classes: dict[str, ClassTrend]


class Breakdown(Struct):
    """The shares by the values of a column or, if it holds dates, by period."""

    column: str | None
    period: str | None
    groups: dict[str, Group]
    differences: list[Difference]
    trend: Trend | None
    changes: list[Change] = []
    """Those of a class, of a reason, or of the texts that fit no class."""
    overall_changes: list[Change] = []
    """Those of the whole file's sentiment or mean rating."""
    contrasts: list[Contrast] = []

    def all_changes(self) -> list[Change]:
        """The clearest first."""
        return sorted([*self.changes, *self.overall_changes], key=lambda change: -change.score)

    def name_of(self, group: str) -> str:
        return group or ("(no date)" if self.period else "(blank)")

    def largest(self, most: int) -> list[str]:
        """The groups with the most rows, in their own order."""
        chosen = set(sorted(self.groups, key=lambda name: -self.groups[name].rows)[:most])
        return [name for name in self.groups if name in chosen]

    def table(self, labels: Sequence[str]) -> Table:
        """A row for each group, and a column for each class. Those that concern the whole group come first."""
        further = {name: group.further_cells() for name, group in self.groups.items()}
        more = [*dict.fromkeys(head for cells in further.values() for head in cells)]
        rows: list[list[str | Bar]] = [
            [
                self.name_of(name),
                f"{group.rows:,}",
                *(further[name].get(head, "") for head in more),
                *(f"{group.classes[label].share:.1%}" for label in labels),
            ]
            for name, group in self.groups.items()
        ]
        heads = [self.period or self.column or "Group", "Rows", *more, *labels]
        largest = [*map([*self.groups].index, self.largest(_MOST_GROUPS))]
        return Table(heads, rows, caption=self.undated_text(), brief=largest, rest=THE_REST)

    def undated_text(self) -> str:
        undated = self.groups.get("") if self.period else None
        return f"The search for changes leaves out {counted(undated.rows, 'row')} without a date." if undated else ""

    def findings(self, overall: Mapping[str, ClassShare], most: int) -> Iterator[str]:
        """What to say where the search has found nothing."""
        if self.period:
            yield (
                f"Nothing changes from one {self.period} to another by more than chance."
                if self.trend
                else f"All dates are in one {self.period}, so no change can be seen."
            )
            return
        if not self.differences:
            yield "No group differs from the others by more than chance."
        for each in [each for each in self.differences if each.verdict == "higher"][:most]:
            share, usual = self.groups[each.group].classes[each.label].share, overall[each.label].share
            yield (
                f"Where {self.column or 'the group'} is “{self.name_of(each.group)}”, the class "
                f"“{each.label}” is more common: {share:.1%} of the texts, against {usual:.1%} overall."
            )
