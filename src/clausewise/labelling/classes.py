"""A project's classes, replayed from the changes that were made to them.

A label holds the ids of its classes and is never rewritten. A merged class points to another, and a deleted one to
none. So undoing any change gives every label back.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import compress
from typing import Any, NamedTuple, Self

from clausewise.core.errors import InputError
from clausewise.core.values import label_key
from clausewise.task import Labels, Task
from clausewise.task.class_names import ExampleGroup
from clausewise.task.labels import MOST_CLASSES
from clausewise.web.errors import Refused

Ids = tuple[int, ...]
CHANGES = ("add", "edit", "merge", "delete", "multi_label")
_KEYS = "1234567890"


class Conflict(Refused):
    """What was asked for rests on a state of the project that has since changed."""

    status = 409


class Action(NamedTuple):
    """One thing that was done. `detail` says what, for the kinds in `CHANGES`."""

    id: int
    kind: str
    detail: dict[str, Any]
    undone: bool = False
    tab: str | None = None
    """None for what the command did."""
    time: str = ""


@dataclass(frozen=True)
class Class:
    """`first_name` is how a starting model may still call it."""

    id: int
    name: Any
    first_name: Any
    description: str = ""
    merged_into: int | None = None
    deleted: bool = False


@dataclass(frozen=True)
class Classes:
    """Every class that the project has had, by id."""

    all: dict[int, Class] = field(default_factory=dict)
    multi_label: bool = False
    keys: dict[str, int] = field(default_factory=dict)
    """The class that each digit was given to. It keeps that meaning whatever happens to the classes."""

    @classmethod
    def replay(cls, actions: Iterable[Action]) -> Self:
        """Refuses changes that do not go together, as an undo can leave them."""
        found: dict[int, Class] = {}
        keys: dict[str, int] = {}
        multi_label = False
        for _, kind, detail, undone, tab, _ in actions:
            if kind == "add":
                for number, name, description in detail["classes"]:
                    found[number] = Class(number, name, name, description, deleted=undone)
                keys |= _new_keys(keys, detail["classes"])
            elif undone:
                continue
            elif kind == "multi_label":
                multi_label = detail["on"]
            else:
                found[detail["id"]] = _changed(found, kind, detail)
                if tab is None:  # The class came from a column that held no labels.
                    keys = {key: number for key, number in keys.items() if number != detail["id"]}
        classes = cls(found, multi_label, keys)
        times = Counter(label_key(each.name) for each in classes.live)
        if twice := [each.name for each in classes.live if times[label_key(each.name)] > 1]:
            raise InputError(f"Two classes would be called “{twice[0]}”. Choose another name, or merge them.")
        if len(classes.live) > MOST_CLASSES:
            raise InputError(f"A project has at most {MOST_CLASSES:,} classes. Merge or delete some.")
        return classes

    @cached_property
    def live(self) -> list[Class]:
        """Those that can be given, in the order in which they were added."""
        return [each for each in self.all.values() if not each.deleted and each.merged_into is None]

    @cached_property
    def task(self) -> Task:
        """Its classes are the ids of the live ones."""
        return Task.of([each.id for each in self.live], multi_label=self.multi_label)

    def decode(self, labels: Labels) -> list[Ids]:
        """From the task's labels."""
        return [tuple(compress(self.task.classes, flags)) for flags in self.task.indicators(labels).tolist()]

    @cached_property
    def written(self) -> Callable[[Ids], Any]:
        """From a resolved label to its name or its list of names, as a file has it."""
        task, names = self.task, [each.name for each in self.live]
        return cache(lambda ids: task.decode(task.from_classes([ids]), names)[0])

    @cached_property
    def _allows(self) -> Callable[[Ids], bool]:
        task, places = self.task, {each.id: place for place, each in enumerate(self.live)}
        return cache(lambda ids: task.allows([places[number] for number in ids]))

    @cached_property
    def heirs(self) -> dict[int, int]:
        """From each class to the one that stands for it now. A deleted class has none."""
        ends = {number: _last_merged_into(self.all, number) for number in self.all}
        return {number: end for number, end in ends.items() if not self.all[end].deleted}

    def example_groups(self, stored: list[tuple[int, list[str]]]) -> list[ExampleGroup]:
        """Each under the id of the live class that it now belongs to, if there is one."""
        return [ExampleGroup(self.heirs[number], texts) for number, texts in stored if number in self.heirs]

    def live_keys(self) -> dict[str, int]:
        """At most one for each live class: its own, or else that of a class that was merged into it."""
        own_first = sorted(self.keys.items(), key=lambda item: item[1] != self.heir(item[1]))
        first = {self.heirs[number]: key for key, number in reversed(own_first) if number in self.heirs}
        return {key: number for number, key in first.items()}

    def same_choices(self, other: "Classes") -> bool:
        """Whether the same labels can be given, whatever they are called."""
        return self is other or (self.multi_label, self.heirs) == (other.multi_label, other.heirs)

    def heir(self, number: int) -> int | None:
        return self.heirs.get(number)

    def resolve(self, ids: Sequence[int] | None) -> Ids | None:
        """What a stored label means now. None if it leaves its text unlabelled."""
        if ids is None:
            return None
        now = tuple(sorted({self.heirs[number] for number in ids if number in self.heirs}))
        return now if (now or not ids) and self._allows(now) else None

    def named(self, name: Any) -> int | None:
        """The class that the command line or a model means by this name, whatever has become of it."""
        return self._by_name.get(label_key(name))

    @cached_property
    def _by_name(self) -> dict[str, int]:
        first = {label_key(each.first_name): each.id for each in reversed(self.all.values())}
        return {label_key(each.name): each.id for each in (*self.all.values(), *self.live)} | first

    def check(self, ids: Iterable[int]) -> None:
        """Refuse classes that cannot be given."""
        if any(self.heir(number) != number for number in ids):
            raise Conflict("That class has been merged or deleted, perhaps in another tab. Choose again.")

    def adding(self, described: dict[Any, str]) -> dict[str, Any]:
        """The detail of the action that adds these names, with their descriptions."""
        return {"classes": [[number, *pair] for number, pair in enumerate(described.items(), len(self.all) + 1)]}


def _new_keys(taken: dict[str, int], added: list[list[Any]]) -> dict[str, int]:
    """A class that is named by a digit has that key or none. The others get the free ones in order."""
    digits = {str(name): number for number, name, _ in added if str(name) in [*_KEYS]}
    free = [key for key in _KEYS if key not in taken and key not in digits]
    others = [number for number, name, _ in added if str(name) not in digits]
    return {key: number for key, number in digits.items() if key not in taken} | dict(zip(free, others, strict=False))


def _changed(found: dict[int, Class], kind: str, detail: dict[str, Any]) -> Class:
    old = found[detail["id"]]
    if kind == "edit":
        return replace(old, **{key: detail[key] for key in ("name", "description") if key in detail})
    if kind == "delete":
        return replace(old, deleted=True)
    if old.merged_into is not None or _last_merged_into(found, detail["into"]) == old.id:
        raise InputError(f"“{old.name}” is part of that or another merge already. Undo that one first.")
    return replace(old, merged_into=detail["into"])


def _last_merged_into(found: dict[int, Class], number: int) -> int:
    while (into := found[number].merged_into) is not None:
        number = into
    return number
