"""The result of `summarize`: its JSON, and its tables and sentences."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import ClassVar, Literal

from msgspec import Struct

from clausewise.analysis import summary_tables as tables
from clausewise.analysis.breakdown import Breakdown
from clausewise.analysis.shifts import Shift
from clausewise.analysis.summary_parts import ELSEWHERE, ClassSummary, LevelShare, RatingScale, Reason
from clausewise.analysis.summary_rows import SummaryRows
from clausewise.core.messages import counted
from clausewise.core.result import Part, Result, Sentence, Table
from clausewise.discovery.subjects import is_general

_MOST_WITH_REASONS, _MOST_CHANGES = 10, 10
_MOST_FINDINGS, _MOST_IN_HEADLINE = 5, 3
_TYPICAL = 0.15
"""A reason stands for a topic's complaints or praise if it has this share of them."""
_TIE = 0.8
"""A second loss of this share of the first is named beside it."""
ASSOCIATION = (
    "This is an association, not proof of a cause: people who complain of one thing may differ in ways that their "
    "texts do not say."
)


class ErrorSource(Struct):
    """The rows on which the model's errors were measured: `held-out`, `out-of-fold`, `labelled` or `both`."""

    source: str
    rows: int
    simulated_rows: int


class Finding(Struct, frozen=True):
    """A sentence that a summary opens with, and what it is about. `shift` is its change or contrast, in `by`."""

    text: str
    kind: Literal["topics", "cost", "change", "group", "unfamiliar"]
    label: str | None = None
    sentiment: str | None = None
    shift: Shift | None = None
    by: Breakdown | None = None


class Summary(Result, kw_only=True, omit_defaults=True):
    """How many texts are about what, why, what that costs, and what is changing.

    `sentiment` counts the rows with an opinion of each kind, on any topic or none. `topics_from` is `discovered` or
    `names` where no model was given. With `unfamiliar_apart`, the rows that fit no class count for none. Without it,
    they are as few as the classes' own unusual texts would explain, or they are nearly the whole file.
    """

    rows: int
    blank_rows: int
    multi_label: bool
    corrected: bool
    errors: ErrorSource | None
    topics_from: str | None = None
    sentiment: dict[str, int] | None = None
    rating: RatingScale | None = None
    classes: dict[str, ClassSummary]
    levels: dict[str, dict[str, LevelShare]] | None = None
    unfamiliar_rows: int | None
    unfamiliar_apart: bool
    unfamiliar_sampled: int
    unfamiliar: list[Reason]
    by: Breakdown | None = None
    also_by: list[Breakdown] | None = None
    warnings: list[str]
    notes: list[str]
    behind: SummaryRows
    model_name: str = ""
    data_name: str = ""

    not_in_json: ClassVar = ("behind", "model_name", "data_name")

    def parts(self) -> list[Part]:
        """What matters most comes last, so that it stays in view on a terminal."""
        findings = [Sentence(finding.text) for finding in self._findings(_MOST_CHANGES)]
        return [*self._reason_tables(), *self._group_tables(), *self._main_tables(), *findings]

    def reading_order(self) -> list[Part]:
        """The same with what matters most first, for a notebook."""
        findings = [Sentence(finding.text) for finding in self._findings(_MOST_CHANGES)]
        warnings = [Sentence(text, "warning") for text in self.warnings]
        return [*findings, *warnings, *self._main_tables(), *self._reason_tables(), *self._group_tables()]

    def breakdowns(self) -> list[Breakdown]:
        """One for each column of `by`, that of the dates first."""
        return [self.by, *(self.also_by or ())] if self.by else []

    def labels(self) -> list[str]:
        """The classes, the largest first."""
        return sorted(self.classes, key=lambda label: -self.classes[label].share)

    def by_cost(self) -> list[str]:
        """The classes that have an effect on the rating: those whose cost is clear first, and then by what is lost."""
        effects = {label: effect for label, own in self.classes.items() if (effect := own.rating)}
        return sorted(effects, key=lambda label: (effects[label].verdict != "costs", -effects[label].lost))

    def findings(self) -> list[Finding]:
        """What a reader should know first, in at most five sentences.

        The first topic, cost and change of each column come before any second one, and those before what was not found.
        """
        found = [*self._findings(_MOST_IN_HEADLINE)]

        def urgency(place: int) -> tuple[bool, int]:
            own = found[place]
            is_minor = own.label is None and own.shift is None
            if own.kind == "unfamiliar":
                is_minor = bool(self.sentiment) or not self.unfamiliar_apart
            return is_minor, sum((each.kind, each.by) == (own.kind, own.by) for each in found[:place])

        return [found[place] for place in sorted(sorted(range(len(found)), key=urgency)[:_MOST_FINDINGS])]

    def share_table(self) -> Table:
        """A row for each class, the largest first."""
        classes = {label: self.classes[label] for label in self.labels()}
        return tables.share_table(classes, self.rows, self._basis(), corrected=self.corrected)

    def cost_table(self) -> Table | None:
        """What the complaints about each topic cost in ratings, the most first."""
        if not (self.rating and (labels := self.by_cost())):
            return None
        return tables.cost_table({label: self.classes[label] for label in labels}, self.rating, ASSOCIATION)

    def unfamiliar_text(self) -> str:
        return counted(self.unfamiliar_rows or 0, "row")

    def _main_tables(self) -> list[Table]:
        classes = {label: self.classes[label] for label in self.labels()}
        table = (
            tables.topic_table(classes, self._basis(), corrected=self.corrected)
            if self.sentiment
            else self.share_table()
        )
        if self.unfamiliar_apart and (count := self.unfamiliar_rows):
            table = tables.with_unfamiliar(table, count, self.rows)
        levels = [tables.level_table(name, nodes, self.classes) for name, nodes in (self.levels or {}).items()]
        return [*filter(None, [table, *levels, self.cost_table()])]

    def _reason_tables(self) -> list[Part]:
        titles = {label: f"{label}: {self.classes[label].rows_text()}" for label in self.labels()}
        explained = [(title, own) for label, title in titles.items() if (own := self.classes[label].reasons)]
        line_of = self.behind.line_of
        parts: list[Part] = [tables.reason_table(*each, line_of) for each in explained[:_MOST_WITH_REASONS]]
        if len(parts) < len(explained):
            parts.append(Sentence(f"These are the reasons of the {len(parts)} largest classes. {ELSEWHERE}", "aside"))
        if self.unfamiliar:
            title = f"Texts that fit no {'topic' if self.sentiment else 'class'}: {self.unfamiliar_text()}"
            parts.append(tables.reason_table(title, self.unfamiliar, line_of))
        return parts

    def _group_tables(self) -> list[Table]:
        return [by.table(self.labels()) for by in self.breakdowns()]

    def _findings(self, most_changes: int) -> Iterator[Finding]:
        yield from self._on_opinions() if self.sentiment else self._on_classes()
        yield from self._on_costs()
        for by in self.breakdowns():
            shifts: list[Shift] = [*by.all_changes(), *by.contrasts]
            sentences = [change.sentence() for change in by.all_changes()]
            sentences += [contrast.sentence(by.column) for contrast in by.contrasts]
            kind: Literal["change", "group"] = "change" if by.period else "group"
            for text, shift in islice(zip(sentences, shifts, strict=True), most_changes):
                yield Finding(text, kind, shift.label, shift.sentiment, shift, by)
            if not shifts:
                yield from (Finding(text, kind, by=by) for text in by.findings(self.classes, most_changes))
        if count := self.unfamiliar_rows:
            fit = f"name{'s' * (count == 1)} none of the topics" if self.sentiment else "may fit none of the classes"
            yield Finding(f"{counted(count, 'text')} ({count / self.rows:.1%}) {fit}.", "unfamiliar")

    def _on_classes(self) -> Iterator[Finding]:
        own = self.classes[label := self.labels()[0]]
        reason = f", and its most common reason is “{own.reasons[0].title}”" if own.reasons else ""
        interval = own.interval_text() or "uncorrected"
        text = f"The largest class is “{label}”, with {own.share:.1%} of the texts ({interval}){reason}."
        yield Finding(text, "topics", label)
        explained = [(name, each) for name in self.labels()[1:] if (each := self.classes[name]).reasons]
        for name, each in explained[: _MOST_IN_HEADLINE - 1]:
            text = f"The class “{name}” has {each.share:.1%}, and its most common reason is “{each.reasons[0].title}”."
            yield Finding(text, "topics", name)

    def _on_opinions(self) -> Iterator[Finding]:
        for sentiment, opening, absent in (
            ("negative", "People complain most about", "No text complains about any of the topics."),
            ("positive", "The most praise goes to", "No text praises any of the topics."),
        ):
            counts = {label: (self.classes[label].sentiment or {})[sentiment] for label in self.labels()}
            lead, (label, *_) = _specific(sorted(counts, key=lambda name: -counts[name]), counts.__getitem__)
            if not (count := counts[label]):
                yield Finding(absent, "topics", sentiment=sentiment)
                continue
            titles = [own.title for own in self.classes[label].reasons_of(sentiment) if own.rows >= _TYPICAL * count]
            example = f", such as “{titles[0]}”" if titles and titles[0].casefold() != label.casefold() else ""
            text = f"{opening} “{label}”, in {counted(count, 'text')} ({count / self.rows:.1%}){example}."
            yield Finding(_after(lead, text), "topics", label, sentiment)

    def _on_costs(self) -> Iterator[Finding]:
        if not (self.rating and (labels := self.by_cost())):
            return
        effects = {label: own.rating for label, own in self.classes.items() if own.rating}
        if not (labels := [label for label in labels if effects[label].verdict == "costs"]):
            yield Finding("These texts do not show clearly what the complaints about any one topic cost.", "cost")
            return
        lead, (label, *others) = _specific(labels, lambda name: effects[name].lost)
        effect, unit = effects[label], self.rating.unit()
        is_largest = all(own.lost <= effect.lost or is_general(name) for name, own in effects.items())
        most = "cost the most" if is_largest else "have the largest clear cost"
        if others and (second := effects[others[0]].lost) >= _TIE * effect.lost:
            text = (
                f"Complaints about “{label}” and about “{others[0]}” {most}, about {effect.lost:.2f} and {second:.2f} "
                f"{unit} of the mean rating."
            )
        else:
            other = "praise it" if effect.against == "praise" else "do not mention it"
            text = (
                f"Complaints about “{label}” {most}, about {effect.lost:.2f} {unit} of the mean rating: such texts "
                f"are rated {-effect.effect:.1f} {unit} worse than texts that {other}."
            )
        yield Finding(_after(lead, text), "cost", label, "negative")

    def _basis(self) -> str:
        shares = f"These shares of {counted(self.rows, 'row')}"
        noun = "topics" if self.sentiment else "labels"
        several = f" A text may have several {noun}, so the shares need not add up to 100%." if self.multi_label else ""
        if not self.errors:
            return f"{shares} are uncorrected: they count the model's predictions, its mistakes included.{several}"
        kind = "labelled and held-out" if self.errors.source == "both" else self.errors.source
        measured = counted(self.errors.rows, f"{kind} row")
        return (
            f"{shares} are corrected for the model's errors, as measured on {measured}. The predicted count is kept "
            f"unless it is off by more than chance.{several}"
        )


def _specific(ranked: list[str], amount: Callable[[str], float]) -> tuple[str, list[str]]:
    """A topic such as "overall" tells a reader nothing. This gives words that set it aside, and the other topics."""
    specific = [label for label in ranked if amount(label) and not is_general(label)] or ranked
    return ("" if specific[0] == ranked[0] else f"Apart from “{ranked[0]}”, "), specific


def _after(lead: str, sentence: str) -> str:
    return lead + sentence[0].lower() + sentence[1:] if lead else sentence
