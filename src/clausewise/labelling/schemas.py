"""What the page sends."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, StringConstraints

from clausewise.core.errors import InputError
from clausewise.core.values import trim
from clausewise.labelling.classes import Classes
from clausewise.labelling.project import Label

Id = Annotated[int, Field(ge=0, lt=2**53)]
Name = Annotated[str, StringConstraints(max_length=200)]
Description = Annotated[str, StringConstraints(max_length=2000)]


class Next(BaseModel):
    """With `review`, suspect labels come first."""

    review: bool = True


class GivenLabel(BaseModel):
    """`seen` is the id of the label that the page showed, and `classes` is None to take a label away."""

    row: Id
    classes: list[Id] | None = None
    marks: list[Annotated[list[Id], Field(min_length=2, max_length=3)]] = Field([], max_length=1000)
    seen: Id = 0

    def label(self) -> Label:
        ids = None if self.classes is None else tuple(sorted(set(self.classes)))
        return Label(ids, tuple(sorted(map(tuple, self.marks))), id=self.seen)


class Answer(GivenLabel, Next):
    """A label for one text."""


class Accepted(BaseModel):
    """The guesses as they were shown, since the head may have changed since."""

    rows: list[GivenLabel] = Field(min_length=1, max_length=200)


class Undo(BaseModel):
    """Without an `action`, the tab's latest."""

    action: Id | None = None
    undone: bool = True


class ClassChange(BaseModel):
    """One of `classes.CHANGES`, with the fields that it needs."""

    kind: Literal["add", "edit", "merge", "delete", "multi_label"]
    id: Id = 0
    into: Id = 0
    names: list[Name] = Field([], max_length=1000)
    name: Name | None = None
    description: Description | None = None
    on: bool = True

    def detail(self, classes: Classes) -> dict[str, Any]:
        """As the action is stored."""
        if self.kind == "add":
            return classes.adding(dict.fromkeys(map(_name, self.names or [""]), _line(self.description or "")))
        if self.kind == "edit":
            name = {} if self.name is None else {"name": _name(self.name)}
            return (
                {"id": self.id} | name | ({} if self.description is None else {"description": _line(self.description)})
            )
        return self.model_dump(include={"merge": {"id", "into"}, "delete": {"id"}, "multi_label": {"on"}}[self.kind])


class Export(BaseModel):
    """The file's extension."""

    format: Literal["csv", "xlsx", "jsonl"]


class JobRequest(BaseModel):
    """What to run."""

    kind: Literal["train", "summary"]


def _line(text: str) -> str:
    return " ".join(trim(text).split())


def _name(text: str) -> str:
    if not (name := _line(text)):
        raise InputError("A class needs a name.")
    return name
