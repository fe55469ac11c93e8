"""The records that a summary and its breakdowns are made of."""

from typing import Any

from msgspec import Struct

from clausewise.core.messages import counted
from clausewise.task.levels import split_path

NO_CLASS = "(none of these)"
ELSEWHERE = "Give --json or -o page.html to see them all."
THE_REST = f"These are the largest. {ELSEWHERE}"
_MOST_UNDER_A_PARENT = 4


class ReasonQuote(Struct):
    """A passage, and where it stands. `row` counts from 1."""

    row: int
    start: int
    end: int
    text: str


class ClassShare(Struct):
    """One class among some rows. Only a corrected share has an `interval`."""

    predicted: int
    share: float
    interval: list[float] | None

    def interval_text(self) -> str:
        return "{:.1%} to {:.1%}".format(*self.interval) if self.interval else ""


class LevelShare(ClassShare):
    """A parent, or one value of a label column. `classes` are those under it, the largest first."""

    classes: list[str]

    def largest(self) -> list[tuple[str, Any]]:
        """A few of its classes, each with the last name of its path."""
        return [(label, split_path(label)[-1]) for label in self.classes[:_MOST_UNDER_A_PARENT]]

    def others(self) -> int:
        return len(self.classes[_MOST_UNDER_A_PARENT:])


class Reason(Struct, omit_defaults=True):
    """Passages that say the same thing, and the number of their `rows`. A complaint's `sentiment` is negative."""

    title: str
    words: list[str]
    rows: int
    interval: list[int]
    quotes: list[ReasonQuote]
    sentiment: str | None = None

    def count(self) -> str:
        return f"{self.rows:,}"

    def example(self) -> ReasonQuote:
        """One quote, and rather one that says more than the title."""
        return next((each for each in self.quotes if self.title not in each.text), self.quotes[0])

    def further_words(self) -> str:
        """The words that mark it and that its title lacks."""
        return ", ".join(word for word in self.words if word not in self.title.casefold())


class RatingEffect(Struct):
    """How a topic goes with the rating.

    `effect` is the rating of a text that complains of it less that of one that praises it, other topics held equal.
    `lost` is what the mean rating would gain if every such complaint were praise. The `verdict` is `costs` or `gains`
    if the interval is all on one side of 0, and otherwise `unclear`. A topic that hardly gets praise is held `against`
    "no mention" instead.
    """

    effect: float
    interval: list[float]
    lost: float
    lost_interval: list[float]
    verdict: str
    against: str = "praise"


class ClassSummary(ClassShare, omit_defaults=True):
    """One class among all the rows. Its reasons were found in `sampled` of its rows, and are counted in all.

    `sentiment` counts rows, and one that both praises the topic and complains of it counts under each.
    """

    sampled: int
    reasons: list[Reason]
    sentiment: dict[str, int] | None = None
    rating: RatingEffect | None = None
    mean_rating: float | None = None
    set_aside: int = 0
    """Of the predicted rows, those that fit no class, and so do not count for this one."""

    @property
    def rows(self) -> int:
        """Those that count for it."""
        return self.predicted - self.set_aside

    def rows_text(self) -> str:
        return f"{counted(self.rows, 'row')}{'' if self.sentiment else ' predicted'}"

    def share_of(self, sentiment: str) -> float:
        """Among the rows that mention it."""
        return (self.sentiment or {}).get(sentiment, 0) / max(1, self.rows)

    def reasons_of(self, sentiment: str) -> list[Reason]:
        return [reason for reason in self.reasons if reason.sentiment == sentiment]


class RatingScale(Struct):
    """The `rows` that have a rating, their mean, and the lowest and the highest of their ratings."""

    column: str | None
    rows: int
    mean: float
    lowest: float
    highest: float

    def unit(self) -> str:
        """What a difference of ratings is counted in."""
        return (
            "stars"
            if "star" in (self.column or "").casefold() or (self.lowest >= 0 and self.highest == 5)
            else "points"
        )
