"""What a summary's search finds: a series that changes at some period, or that sets a group apart."""

from typing import ClassVar, Literal

from msgspec import Struct

from clausewise.analysis.groups import period_in_words
from clausewise.analysis.summary_parts import ReasonQuote

Measure = Literal["class", "unfamiliar", "sentiment", "rating"]
_OPINIONS = {"negative": "complaints", "positive": "praise", "neutral": "neutral remarks"}


class Shift(Struct, kw_only=True):
    """A series, and the evidence that it is not the same everywhere.

    `values` has its share of each group's texts, or their mean rating. `score` is in standard deviations, and
    `p_value` allows for the whole search. `passages` has one for each row that the series counts, in any group.
    """

    measure: Measure
    label: str | None
    sentiment: str | None
    reason: str | None
    values: dict[str, float | None]
    score: float
    p_value: float
    quotes: list[ReasonQuote]
    passages: list[ReasonQuote]
    of_opinions: bool = False
    """Whether the classes are topics that a text mentions."""

    not_in_json: ClassVar[tuple[str, ...]] = ("passages", "of_opinions")

    def is_overall(self) -> bool:
        return self.measure in ("sentiment", "rating")

    def subject(self) -> str:
        """What is counted, to stand inside a sentence."""
        if self.measure == "rating":
            return "the mean rating"
        opinions = _OPINIONS.get(self.sentiment or "")
        if self.measure == "sentiment":
            return f"{opinions} of any kind"
        if self.label is None:
            whole = "texts that name none of the topics" if self.of_opinions else "texts that fit no class"
        elif opinions:
            whole = f"{opinions} about “{self.label}”"
        else:
            whole = f"{'mentions of' if self.of_opinions else 'the class'} “{self.label}”"
        return f"“{self.reason}” ({whole})" if self.reason else whole

    def amount(self, value: float) -> str:
        return f"{value:.2f}" if self.measure == "rating" else f"{value:.1%}"

    def _opening(self) -> str:
        subject = self.subject()
        return subject[0].upper() + subject[1:]

    def _unit(self) -> str:
        return "" if self.measure == "rating" else " of the texts"


class Change(Shift, kw_only=True):
    """A step lasts from the period `start` on. A spike lasts from `start` to `end`, and `before` is of all the rest."""

    shape: Literal["step", "spike"]
    start: str
    end: str | None
    before: float
    after: float
    period: str

    not_in_json: ClassVar = ("passages", "of_opinions", "period")

    def when(self) -> str:
        start, end = (period_in_words(self.period, name) for name in (self.start, self.end or self.start))
        within = f"{'on' if self.period == 'day' else 'in'} {start}"
        if self.shape == "step":
            return f"starting {within}"
        return within if start == end else f"between {start} and {end}"

    def sentence(self) -> str:
        before, after = self.amount(self.before), self.amount(self.after)
        moved = f"{self._opening()} {'rose' if self.after > self.before else 'fell'}"
        if self.shape == "step":
            return f"{moved} from {before} to {after}{self._unit()}, {self.when()}."
        return f"{moved} to {after}{self._unit()} {self.when()}, against {before} before and after."


class Contrast(Shift, kw_only=True):
    """A group whose `value` differs from that of all the `others`."""

    group: str
    value: float
    others: float

    def sentence(self, column: str | None) -> str:
        value, others = self.amount(self.value), self.amount(self.others)
        verb = "is" if self.measure == "rating" else "can be found in"
        return (
            f"Where {column or 'the group'} is “{self.group or '(blank)'}”, {self.subject()} {verb} "
            f"{value}{self._unit()}, against {others} elsewhere."
        )
