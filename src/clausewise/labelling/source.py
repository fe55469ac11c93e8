"""Taking the user's file into a project, at first and whenever it has changed. The file itself is only read."""

import hashlib
import json
import secrets
from collections import defaultdict, deque
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from clausewise.core.errors import InputError
from clausewise.core.messages import argument, counted, listed
from clausewise.core.values import is_blank, label_key, without_surrogates
from clausewise.data.json_values import dumps
from clausewise.data.opinions import labelled_opinions
from clausewise.data.reader import read_every_row
from clausewise.labelling.levels import as_paths
from clausewise.labelling.project import read_classes
from clausewise.labelling.store import Store
from clausewise.model.trained_rows import TrainedRows
from clausewise.task.class_names import Described, ExampleGroup
from clausewise.task.labels import check_labels, flattened, sorted_labels
from clausewise.task.opinions import SENTIMENTS, Opinion
from clausewise.task.spans import label_of

MOST_ROWS = 200_000
CHECK_EVERY, _MOST_RESERVED = 4, 2000


class FileRow(NamedTuple):
    """A row of the file. `columns` is JSON."""

    text: str
    labels: list[Any] | None
    marks: list[Any]
    """Spans, or opinions."""
    columns: str


class Lookup(NamedTuple):
    """How the file is read, under the names of the project's settings."""

    reading: dict[str, Any]
    reading_classes: list[Any] | None
    reading_tags: bool


@dataclass(frozen=True)
class TextFile:
    """All rows of a file, and how they were read."""

    name: str
    rows: list[FileRow]
    multi_label: bool
    text_columns: list[str]
    label_columns: list[str]
    mark_columns: list[str]
    notes: list[str]
    lookup: Lookup

    @classmethod
    def read(cls, data: Any, lookup: Lookup, *, sentiment: bool = False) -> Self:
        reading, classes, multi_label = lookup
        tags = (classes or []) if multi_label else None
        dataset, rows = read_every_row(data, MOST_ROWS, tags=tags, classes=classes, sentiment=sentiment, **reading)
        notes, mark_columns = list(dataset.notes), dataset.rationale_columns
        try:
            marks = dict(zip(dataset.rows, dataset.spans("rationales"), strict=True))
        except InputError as error:
            marks, mark_columns = {}, []
            notes.append(f"The file's marks are not used. {error}")
        given = zip(dataset.rows, as_paths(dataset.labels, notes), strict=True)
        labels = {row: flattened([label]) for row, label in given if label is not None}
        if sentiment:
            opinions = zip(dataset.rows, labelled_opinions(dataset), strict=True)
            marks, mark_columns = {row: [each for each in own if each.sentiment] for row, own in opinions}, []
        found = [
            FileRow(
                without_surrogates(row.text), labels.get(row.number), marks.get(row.number) or [], dumps(row.columns)
            )
            for row in rows
        ]
        if labels:
            notes.insert(0, f"Read {counted(len(labels), 'label')} from {dataset.label_column!r}.")
            notes[0] += f" To start without them, give {argument('label', 'none')}."
        columns = dataset.text_columns, dataset.label_columns, mark_columns
        return cls(Path(dataset.name).name, found, dataset.multi_label or multi_label, *columns, notes, lookup)

    def labels_are_guessed(self) -> bool:
        """Whether labels were read from a column that neither the user nor its name declares to hold them."""
        declared = self.lookup.reading.get("label") or [*map(label_key, self.label_columns)] in (
            ["label"],
            ["labels"],
            ["opinions"],
        )
        return not declared and any(row.labels is not None for row in self.rows)

    def digest(self) -> str:
        """Of all that the project takes from the file."""
        digest = hashlib.sha256()
        for row in self.rows:
            digest.update(json.dumps(row, default=str).encode())
        return digest.hexdigest()


def stamp(path: Path) -> list[int] | None:
    """What changes when a file is saved again."""
    try:
        status = path.stat()
    except OSError:
        return None
    return [status.st_size, status.st_mtime_ns]


def add_classes(store: Store, described: Described) -> None:
    """Those that the project has never had. Inside `writing`."""
    classes = read_classes(store)
    new = {label_key(name): (name, text) for name, text in reversed(described.items()) if classes.named(name) is None}
    if new:
        check_labels([name for name, _ in new.values()])
        store.act("add", classes.adding(dict(reversed(new.values()))), None)


def add_examples(store: Store, groups: list[ExampleGroup]) -> None:
    """They take the place of any that their classes had. Inside `writing`."""
    classes = read_classes(store)
    if new := [(number, texts) for name, texts in groups if (number := classes.named(name)) is not None]:
        renewed = {number for number, _ in new}
        store.set(examples=[*(group for group in store.settings().examples if group[0] not in renewed), *new])


def add_themes(store: Store, themes: dict[Any, Any]) -> None:
    """By the names of their classes. Inside `writing`."""
    classes = read_classes(store)
    if new := {number: str(theme) for name, theme in themes.items() if (number := classes.named(name)) is not None}:
        store.set(themes=[*(dict(store.settings().themes) | new).items()])


def allow_several(store: Store, wanted: bool) -> None:
    """Make the project multi-label, if that is `wanted`. Inside `writing`."""
    if wanted and not read_classes(store).multi_label:
        store.act("multi_label", {"on": True}, None)


def take_in(store: Store, source: TextFile, trained: TrainedRows | None) -> str | None:
    """Store the file's rows, and say what has changed if the project had some. Inside `writing`.

    Labels stay with their texts, wherever those have moved. The texts that a starting model was `trained`
    on would make poor checks.
    """
    before = store.settings()
    if (digest := source.digest()) == before.digest:
        return None
    old = store.read("SELECT id, text, number, columns FROM rows ORDER BY number IS NULL, id")
    ids = _matched(old, source.rows)
    present = {number for number, text, place, _ in old if place is not None and not is_blank(text)}
    if 2 * len(present.intersection(ids)) < min(len(present), len(source.rows)):
        raise InputError(
            f"The project was made from {before.name}, and most of its texts are not in {source.name}. "
            "Give another folder for a new project, or leave the file out to go on with this one."
        )
    classes = _classes_of(store, source)
    allow_several(store, source.multi_label)

    fresh = [row.text for row, number in zip(source.rows, ids, strict=True) if number >= len(old)]
    draws = np.random.default_rng(int(digest, 16)).random(len(fresh))
    share = before.reserved_share or min(1 / CHECK_EVERY, _MOST_RESERVED / len(fresh))
    reserved = (draws < share) & ~(trained.trained_on(fresh) if trained and fresh else np.zeros(len(fresh), dtype=bool))
    values = zip(range(len(old), len(old) + len(fresh)), fresh, draws.tolist(), reserved.tolist(), strict=True)
    store.write("UPDATE rows SET number = NULL, classes = 'null', marks = '[]'", [()])
    store.write("INSERT INTO rows VALUES (?, NULL, ?, ?, ?, '', '', '')", values)
    store.write(
        "UPDATE rows SET number = ?, classes = ?, marks = ?, columns = ? WHERE id = ?",
        ((at + 1, *_stored(row, classes), row.columns, ids[at]) for at, row in enumerate(source.rows)),
    )
    columns = {name: getattr(source, name) for name in ("name", "text_columns", "label_columns", "mark_columns")}
    store.set(digest=digest, reserved_share=share, **columns)
    if not old:
        store.set(identity=secrets.token_hex(8))
        return None
    if source.label_columns != before.label_columns:
        return f"The file's labels are now {listed(source.label_columns) or 'not read'}. Those of the page are kept."
    return (
        f"{source.name} has changed since the project last read it. New texts: {len(fresh):,}; gone: "
        f"{len(present.difference(ids)):,}. Every label that was given in the page is kept with its text."
    )


def forget_labels(store: Store) -> None:
    """Leave the project as if its file had been read without labels. Inside `writing`."""
    before = store.settings()
    stored = store.read("SELECT text, columns FROM rows WHERE number IS NOT NULL ORDER BY number")
    rows = [FileRow(text, None, [], columns) for text, columns in stored]
    lookup = Lookup((before.reading or {}) | {"label": "none"}, None, bool(before.reading_tags))
    marks = [column for column in before.mark_columns if column not in before.label_columns]
    store.set(**lookup._asdict())
    take_in(store, TextFile(before.name, rows, False, before.text_columns, [], marks, [], lookup), None)
    if read_classes(store).multi_label and not (
        lookup.reading_tags or before.sentiment
    ):  # Only that column made it so.
        store.act("multi_label", {"on": False}, None)


def _classes_of(store: Store, source: TextFile) -> dict[str, int]:
    """The class of each of the file's labels, by `label_key`. It stays the same whatever is renamed."""
    given = sorted_labels([*dict.fromkeys(label for row in source.rows for label in row.labels or ())])
    before, classes = store.settings(), read_classes(store)
    known = before.file_classes
    if before.digest and before.label_columns != source.label_columns:  # They were the wrong column's.
        used = {number for (number,) in store.read("SELECT DISTINCT value FROM labels, json_each(labels.classes)")}
        used |= {*map(classes.heir, used), *map(classes.named, [*given, *(before.reading_classes or ())])}
        for number in set(known.values()) - used:
            store.act("delete", {"id": number}, None)
        known, classes = {}, read_classes(store)
    known = {label_key(each.name): each.id for each in classes.live} | known
    if new := [label for label in given if label_key(label) not in known]:
        check_labels(new)
        store.act("add", detail := classes.adding(dict.fromkeys(new, "")), None)
        known |= {label_key(name): number for number, name, _ in detail["classes"]}
    kept = {*before.file_classes, *map(label_key, given)}
    store.set(file_classes={key: number for key, number in known.items() if key in kept})
    return known


def _matched(old: list[Any], rows: list[FileRow]) -> list[int]:
    """Each row's id: that of an old row with the same text and, if there is one, the same cells; or a new one."""
    ids, unused = [-1] * len(rows), {number for number, *_ in old}
    for with_cells in (True, False):
        waiting: dict[tuple[str, Any], deque[int]] = defaultdict(deque)
        for number, text, _, columns in old:
            if number in unused:
                waiting[text, with_cells and columns].append(number)
        for at, row in enumerate(rows):
            if ids[at] < 0 and (alike := waiting.get((row.text, with_cells and row.columns))):
                ids[at] = alike.popleft()
                unused.remove(ids[at])
    new = iter(range(len(old), len(old) + len(rows)))
    return [next(new) if number < 0 else number for number in ids]


def _stored(row: FileRow, classes: dict[str, int]) -> tuple[str, str]:
    """The row's label and marks as JSON, with ids for names."""
    ids = None if row.labels is None else [classes[label_key(label)] for label in row.labels]
    if row.marks and isinstance(row.marks[0], Opinion):
        placed = ([each.start or 0, each.end or 0, classes.get(label_key(each.topic))] for each in row.marks)
        marks = [[*place, SENTIMENTS.index(each.sentiment)] for place, each in zip(placed, row.marks, strict=True)]
        return json.dumps(ids), json.dumps([mark for mark in marks if mark[2] in (ids or ())])
    named = (None if label_of(mark) is None else classes.get(label_key(label_of(mark))) for mark in row.marks)
    return json.dumps(ids), json.dumps([[*mark, n] if n else mark for mark, n in zip(row.marks, named, strict=True)])
