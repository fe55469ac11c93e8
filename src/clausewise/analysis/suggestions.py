"""The result of `suggest`."""

from typing import Any

import msgspec

from clausewise.core.result import Part, Result, Sentence, as_json


class Suggestion(msgspec.Struct):
    """A row to label, with the model's guess and the clause that decided it. `row` counts from 1."""

    row: int
    text: str
    guess: Any
    confidence: float | None
    clause: str | None


class Suggestions(Result):
    """The most useful row comes first. `report` draws the rows, with their clauses underlined."""

    rows: list[Suggestion]

    def to_json(self) -> Any:
        return as_json(self.rows)

    def parts(self) -> list[Part]:
        return [Sentence("To label these rows, write them with -o FILE, fill in the labels and give FILE to train.")]
