"""What discovery finds. A `row` is a place among the texts, from 0, and offsets are into the text as it was given."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clausewise.core.arrays import Floats, Numbers

SAYS_NOTHING, STANDS_ALONE, KNOWN = -1, -2, -3
"""In place of a topic's number: why a passage has none. `KNOWN` is of a class of the given model."""


class Quote(NamedTuple):
    """A passage, `[start, end)` in the text of its row."""

    row: int
    start: int
    end: int
    text: str


class Mention(NamedTuple):
    """A topic of a row, as a place in `Discovery.topics`, and the passage that speaks of it most clearly."""

    topic: int
    start: int
    end: int


class Position(NamedTuple):
    """A passage on the map. Both coordinates are from 0 to 1."""

    x: float
    y: float
    topic: int
    quote: Quote


@dataclass(frozen=True)
class Topic:
    """`rows` counts every row that has it, as its main topic or not."""

    name: str
    theme: str
    words: list[str]
    rows: int
    quotes: list[Quote]
    """The most typical first."""
    examples: list[str]
    """Varied passages that a classifier can learn it from."""


@dataclass(frozen=True)
class Assignments:
    """Each row's topics. Those of row `r` are `mentions[starts[r] : starts[r + 1]]`, the main one first."""

    starts: Numbers
    mentions: Numbers
    """Shape (mentions, 3): topic, start and end."""

    def __len__(self) -> int:
        return len(self.starts) - 1

    def of(self, row: int) -> list[Mention]:
        return [Mention(*each) for each in self.mentions[self.starts[row] : self.starts[row + 1]].tolist()]

    def rows(self, topic: int) -> Numbers:
        """The rows that have this topic, in order."""
        return np.searchsorted(self.starts, np.flatnonzero(self.mentions[:, 0] == topic), "right") - 1

    def main(self) -> Numbers:
        """Each row's main topic, or -1."""
        return np.where(np.diff(self.starts) > 0, np.append(self.mentions[:, 0], -1)[self.starts[:-1]], -1)


@dataclass(frozen=True)
class Sample:
    """Some of the passages that have a topic."""

    quotes: list[Quote]
    topics: Numbers
    points: Floats


@dataclass(frozen=True)
class Discovery:
    """Every row has a topic, or says nothing, or stands alone, or is known to the given model."""

    topics: list[Topic]
    """The largest first, each with a name of its own."""
    assigned: Assignments
    say_nothing: int
    stand_alone: int
    known: int
    fitted_rows: int
    """How many rows the topics were found in. The others were only assigned."""
    sample: Sample
    seed: int

    def map(self) -> list[Position]:
        """The sample laid out by t-SNE, so that like passages are near each other. It takes some seconds."""
        from sklearn.manifold import TSNE

        if not self.sample.quotes:
            return []
        perplexity = min(30, len(self.sample.quotes) / 3)
        places = TSNE(perplexity=perplexity, max_iter=500, random_state=self.seed).fit_transform(self.sample.points)
        places = (places - places.min(0)) / np.maximum(np.ptp(places, axis=0), 1e-9)
        rows = zip(places.tolist(), self.sample.topics.tolist(), self.sample.quotes, strict=True)
        return [Position(x, y, topic, quote) for (x, y), topic, quote in rows]
