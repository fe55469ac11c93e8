"""The result of `summarize`: its JSON, and its tables and sentences."""

from collections.abc import Iterator

from msgspec import Struct

from clausewise.analysis.breakdown import Breakdown
from clausewise.analysis.summary_parts import ELSEWHERE, THE_REST, ClassShare, ReasonQuote
from clausewise.core.messages import counted
from clausewise.core.result import Bar, Part, Result, Sentence, Table

_MOST_CLASSES, _MOST_WITH_REASONS, _MOST_REASONS, _MOST_CHANGES = 30, 10, 5, 10
_MOST_IN_HEADLINE = 3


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
            ["Class", *heads, ""], rows, caption=self._basis(), align=align, brief=range(_MOST_CLASSES), rest=THE_REST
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
