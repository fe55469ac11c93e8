"""What a summary and its breakdowns both have."""

from msgspec import Struct

ELSEWHERE = "Give --json or -o page.html to see them all."
THE_REST = f"These are the largest. {ELSEWHERE}"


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
