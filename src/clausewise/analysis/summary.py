"""The result of `summarize`: its JSON, and its tables and sentences."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from clausewise.core.messages import counted
from clausewise.core.result import Bar, Part, Result, Sentence, Table

_MOST_CLASSES, _MOST_WITH_REASONS, _MOST_REASONS, _MOST_GROUPS, _MOST_CHANGES = 30, 10, 5, 30, 10
_MOST_IN_HEADLINE = 3
ELSEWHERE = "Give --json or -o page.html to see them all."
_THE_REST = f"These are the largest. {ELSEWHERE}"


class ReasonQuote(Struct):
    """A passage, and where it stands. `row` counts from 1."""

    row: int
    start: int
    end: int
    text: str


class Reason(Struct):
    """Passages that say the same thing. `rows` is an estimate if its `interval` has a width."""

    title: str
    words: list[str]
    rows: int
    interval: list[int]
    quotes: list[ReasonQuote]

    def count(self) -> str:
        return f"{self.rows:,}" if self.interval[0] == self.interval[1] else f"about {self.rows:,}"

    def further_words(self) -> str:
        """The words that mark it and that its title lacks."""
        return ", ".join(word for word in self.words if word not in self.title.casefold())


class ClassShare(Struct):
    """One class among some rows. Only a corrected share has an `interval`."""

    predicted: int
    share: float
    interval: list[float] | None

    def interval_text(self) -> str:
        return "{:.1%} to {:.1%}".format(*self.interval) if self.interval else ""


class ClassSummary(ClassShare):
    """One class among all the rows. `sampled` of its predicted rows were read for reasons."""

    sampled: int
    reasons: list[Reason]

    def rows_text(self) -> str:
        return _sample(f"{counted(self.predicted, 'row')} predicted", self.predicted, self.sampled)


class ErrorSource(Struct):
    """The rows on which the model's errors were measured: `held-out`, `out-of-fold`, `labelled` or `both`."""

    source: str
    rows: int
    simulated_rows: int


class Group(Struct, kw_only=True, omit_defaults=True):
    """The rows of one value, or of the period that begins on the day `start`."""

    rows: int
    start: str | None = None
    classes: dict[str, ClassShare]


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

    def name_of(self, group: str) -> str:
        return group or ("(no date)" if self.period else "(blank)")

    def largest(self, most: int) -> list[str]:
        """The groups with the most rows, in their own order."""
        chosen = set(sorted(self.groups, key=lambda name: -self.groups[name].rows)[:most])
        return [name for name in self.groups if name in chosen]

    def changing(self) -> dict[str, ClassTrend]:
        """The classes that rise or fall beyond chance, the largest change first."""
        found = [item for item in self.trend.classes.items() if item[1].verdict != "within noise"] if self.trend else []
        return dict(sorted(found, key=lambda item: -abs(item[1].later - item[1].earlier)))

    def halves_text(self) -> str:
        """Which periods the trend compares."""
        if not self.trend:
            return ""
        halves = self.trend.earlier, self.trend.later
        earlier, later = (" to ".join(dict.fromkeys([half[0], half[-1]])) for half in halves)
        undated = f" That leaves out {counted(own.rows, 'row')} without a date." if (own := self.groups.get("")) else ""
        return f"The earlier {self.period}s ({earlier}) are compared with the later ones ({later}).{undated}"

    def table(self, labels: Sequence[str]) -> Table:
        """A row for each group, and a column for each class."""
        rows: list[list[str | Bar]] = [
            [self.name_of(name), f"{group.rows:,}", *(f"{group.classes[label].share:.1%}" for label in labels)]
            for name, group in self.groups.items()
        ]
        heads = [self.period or self.column or "Group", "Rows", *labels]
        largest = [*map([*self.groups].index, self.largest(_MOST_GROUPS))]
        return Table(heads, rows, caption=self.halves_text(), brief=largest, rest=_THE_REST)

    def findings(self, overall: dict[str, ClassSummary], most: int) -> Iterator[str]:
        """What changes over time or, if nothing does, where a class is commoner than overall."""
        periods = f"{self.period}s"
        if changing := self.changing():
            for label, own in [*changing.items()][:most]:
                yield (
                    f"The class “{label}” is {own.verdict}, from {own.earlier:.1%} of the texts in the earlier "
                    f"{periods} to {own.later:.1%} in the later ones."
                )
            return
        if self.trend:
            yield f"No share changes by more than chance from the earlier {periods} to the later ones."
        elif not self.differences:
            yield "No group differs from the others by more than chance."
        for each in [each for each in self.differences if each.verdict == "higher"][:most]:
            share, usual = self.groups[each.group].classes[each.label].share, overall[each.label].share
            yield (
                f"Where {self.period or self.column or 'the group'} is “{self.name_of(each.group)}”, the class "
                f"“{each.label}” is more common: {share:.1%} of the texts, against {usual:.1%} overall."
            )


class Summary(Result, kw_only=True, omit_defaults=True):
    """How many texts are about what, why, and what is changing."""

    rows: int
    blank_rows: int
    multi_label: bool
    corrected: bool
    errors: ErrorSource | None
    classes: dict[str, ClassSummary]
    unfamiliar_rows: int | None
    unfamiliar_sampled: int
    unfamiliar: list[Reason]
    by: Breakdown | None = None
    warnings: list[str]
    notes: list[str]

    def parts(self) -> list[Part]:
        """The shares come last, so that they stay in view on a terminal."""
        labels = self.labels()
        explained = [(label, own) for label in labels if (own := self.classes[label]).reasons]
        parts: list[Part] = [
            _reason_table(f"{label}: {own.rows_text()}", own.reasons) for label, own in explained[:_MOST_WITH_REASONS]
        ]
        if len(parts) < len(explained):
            parts.append(Sentence(f"These are the reasons of the {len(parts)} largest classes. {ELSEWHERE}", "aside"))
        if self.unfamiliar:
            parts.append(_reason_table(f"Texts that fit no class: {self.unfamiliar_text()}", self.unfamiliar))
        if self.by:
            parts.append(self.by.table(labels))
        return [*parts, *map(Sentence, self.findings(_MOST_CHANGES)), self.share_table()]

    def labels(self) -> list[str]:
        """The classes, the largest first."""
        return sorted(self.classes, key=lambda label: -self.classes[label].share)

    def findings(self, most: int) -> Iterator[str]:
        """What a reader should know first, with at `most` so many changes or differences."""
        own = self.classes[label := self.labels()[0]]
        reason = f" Its most common reason is “{own.reasons[0].title}”." if own.reasons else ""
        interval = own.interval_text() or "uncorrected"
        yield f"The largest class is “{label}”, with {own.share:.1%} of the texts ({interval}).{reason}"
        explained = [(name, each) for name in self.labels()[1:] if (each := self.classes[name]).reasons]
        for name, each in explained[: _MOST_IN_HEADLINE - 1]:
            yield f"The class “{name}” has {each.share:.1%}, and its most common reason is “{each.reasons[0].title}”."
        if self.by:
            yield from self.by.findings(self.classes, most)
        if count := self.unfamiliar_rows:
            yield f"{counted(count, 'text')} ({count / self.rows:.1%}) may fit none of the classes."

    def share_table(self) -> Table:
        """The last column draws each share against the largest."""
        largest = max(1e-9, *(own.share for own in self.classes.values()))
        heads = ["Share", "95% interval", "Rows", "Predicted"] if self.corrected else ["Uncorrected share", "Rows"]
        rows: list[list[str | Bar]] = []
        for label in self.labels():
            own = self.classes[label]
            corrected = [own.interval_text(), f"{own.share * self.rows:,.0f}"] if self.corrected else []
            rows.append([label, f"{own.share:.1%}", *corrected, f"{own.predicted:,}", Bar(own.share / largest)])
        align = "l" + "r" * len(heads) + "l"
        return Table(
            ["Class", *heads, ""], rows, caption=self._basis(), align=align, brief=range(_MOST_CLASSES), rest=_THE_REST
        )

    def unfamiliar_text(self) -> str:
        return _sample(counted(rows := self.unfamiliar_rows or 0, "row"), rows, self.unfamiliar_sampled)

    def _basis(self) -> str:
        shares = f"These shares of {counted(self.rows, 'row')}"
        several = " A text may have several labels, so the shares need not add up to 100%." if self.multi_label else ""
        if not self.errors:
            return f"{shares} are uncorrected: they count the model's predictions, its mistakes included.{several}"
        kind = "labelled and held-out" if self.errors.source == "both" else self.errors.source
        measured = counted(self.errors.rows, f"{kind} row")
        return (
            f"{shares} are corrected for the model's errors, as measured on {measured}. The predicted count is kept "
            f"unless it is off by more than chance.{several}"
        )


def _sample(text: str, rows: int, sampled: int) -> str:
    return text + (f"; the reasons come from a sample of {sampled:,}" if sampled < rows else "")


def _reason_table(title: str, reasons: list[Reason]) -> Table:
    """Each reason has one quote, and rather one that says more than its title."""
    rows: list[list[str | Bar]] = []
    for reason in reasons[:_MOST_REASONS]:
        quote = next((each for each in reason.quotes if reason.title not in each.text), reason.quotes[0])
        words = f" ({more})" if (more := reason.further_words()) else ""
        rows.append([reason.count(), reason.title + words, f"row {quote.row}: {quote.text}"])
    return Table(["Rows", "Reason", "Example"], rows, title, align="rll")
