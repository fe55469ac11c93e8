"""What the page sends."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from clausewise.core.errors import InputError
from clausewise.core.values import label_key, trim
from clausewise.labelling.classes import Classes
from clausewise.labelling.project import Label

Id = Annotated[int, Field(ge=0, lt=2**53)]
_LONGEST_NAME, _LONGEST_DESCRIPTION, _MOST_MARKS = 200, 2000, 1000


class Next(BaseModel):
    """With `review`, suspect labels come first."""

    review: bool = True


class GivenLabel(BaseModel):
    """`seen` is the id of the label that the page showed, and `classes` is None to take a label away."""

    row: Id
    classes: list[Id] | None = None
    marks: list[Annotated[list[Id], Field(min_length=2, max_length=4)]] = Field([], max_length=_MOST_MARKS)
    seen: Id = 0

    def label(self) -> Label:
        ids = None if self.classes is None else tuple(sorted(set(self.classes)))
        return Label(ids, tuple(sorted({*map(tuple, self.marks)})), id=self.seen)


class Answer(GivenLabel, Next):
    """A label for one text, and any opinions that the page `proposed` for it."""

    proposed: list[list[Id]] | None = None


class Accepted(BaseModel):
    """The guesses as they were shown, since the head may have changed since."""

    rows: list[GivenLabel] = Field(min_length=1, max_length=200)


class Undo(BaseModel):
    """An `action`; or else the one that gave a `row` the label that was `seen`; or else the tab's latest."""

    action: Id | None = None
    row: Id | None = None
    seen: Id = 0
    undone: bool = True


class ClassChange(BaseModel):
    """One of `classes.CHANGES`, with the fields that it needs."""

    kind: Literal["add", "edit", "merge", "delete", "multi_label"]
    id: Id = 0
    into: Id = 0
    names: list[str] = Field([], max_length=1000)
    name: str | None = None
    description: str | None = None
    on: bool = True

    def detail(self, classes: Classes) -> dict[str, Any]:
        """As the action is stored."""
        description = _line(self.description or "", "description", _LONGEST_DESCRIPTION)
        if self.kind == "add":
            distinct: dict[str, str] = {}
            for name in map(_name, self.names or [""]):
                distinct.setdefault(label_key(name), name)
            return classes.adding(dict.fromkeys(distinct.values(), description))
        if self.kind == "edit":
            renamed = {} if self.name is None else {"name": _name(self.name)}
            return {"id": self.id} | renamed | ({} if self.description is None else {"description": description})
        return self.model_dump(include={"merge": {"id", "into"}, "delete": {"id"}, "multi_label": {"on"}}[self.kind])


class ChosenTopics(BaseModel):
    """From a topic's place in the offer to the name of its class."""

    names: dict[Id, str] = Field(max_length=1000)

    def checked(self) -> dict[int, str]:
        return {place: _name(name) for place, name in self.names.items()}


class Confirmation(BaseModel):
    """Whether the column that was guessed holds labels."""

    keep: bool


class Export(BaseModel):
    """The file's extension."""

    format: Literal["csv", "xlsx", "jsonl"]


class JobRequest(BaseModel):
    """What to run."""

    kind: Literal["train", "summary"]


def _line(text: str, what: str, longest: int) -> str:
    if len(line := " ".join(trim(text).split())) > longest:
        raise InputError(f"A class's {what} can have {longest:,} characters, and this has {len(line):,}. Shorten it.")
    return line


def _name(text: str) -> str:
    if not (name := _line(text, "name", _LONGEST_NAME)):
        raise InputError("A class needs a name.")
    return name
