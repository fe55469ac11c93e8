"""What the learner hands to the page after each fit."""

from dataclasses import dataclass, field

from clausewise.core.arrays import Floats
from clausewise.labelling.classes import Classes, Ids
from clausewise.labelling.row_vectors import RowVectors
from clausewise.model.predictor import Predictor
from clausewise.text import Span

Proposal = list[tuple[int, int, int | None, int]]
"""The opinions of a text: each one's start and end, its topic's id if it has one, and its sentiment."""


@dataclass(frozen=True)
class Knowledge:
    """A head, and what was worked out with it. It is replaced whole, so any thread may read it."""

    classes: Classes
    model: Predictor
    vectors: RowVectors
    labels: int
    """How many it was fitted on."""
    suggested: list[int] = field(default_factory=list)
    evidence: dict[tuple[int, Ids], Span | None] = field(default_factory=dict)
    """Of the rows that come next, by row and guess."""
    proposals: dict[int, Proposal | None] = field(default_factory=dict)
    """In a project with sentiment, of the rows that come next."""

    def probabilities(self, row: int) -> Floats:
        return self.model.probabilities(self.vectors[[row]])[0]

    def guess(self, row: int) -> Ids | None:
        """None if the row has not been read yet."""
        if not self.vectors.known[row]:
            return None
        (ids,) = self.classes.decode(self.model.task.decide(self.probabilities(row)[None])[0])
        return ids
