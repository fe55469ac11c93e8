"""The opinion model of a project, fitted again as its opinions are corrected, and what it proposes for a text."""

from itertools import compress
from typing import Any

import numpy as np

from clausewise.api.opinions import opinion_model
from clausewise.core.progress import Reporter
from clausewise.labelling.cards import SHOWN_CHARACTERS
from clausewise.labelling.classes import Classes
from clausewise.labelling.knowledge import Proposal
from clausewise.labelling.opinions import opinions_of
from clausewise.labelling.project import Project, Snapshot
from clausewise.model.predictor import Predictor
from clausewise.model.vectors import Vectors
from clausewise.task.class_names import ClassList, ExampleGroup

_LABELLED_CHARACTERS, _UNLABELLED_CHARACTERS = 150_000, 20_000
"""Of the newest labelled texts, and of others that show what the file's clauses are like."""


class Proposer:
    """Only the learner's thread uses it."""

    def __init__(self, project: Project, start: Predictor, vectors: Vectors, order: list[int]) -> None:
        self._project, self._start, self._vectors = project, start, vectors
        self._sample = self._up_to(_UNLABELLED_CHARACTERS, order)
        self._model: Predictor | None = None
        self._ids: list[int] = []
        self._basis: Any = None

    def learn(self, now: Snapshot) -> None:
        """Unless neither the classes nor the opinions have changed."""
        newest = sorted(np.flatnonzero(now.labelled).tolist(), key=lambda row: -now.labels[row].id)
        labelled, classes = self._up_to(_LABELLED_CHARACTERS, newest), now.classes
        if (basis := (classes, [now.labels[row] for row in labelled], labelled)) == self._basis:
            return
        names, topics = self._topics(classes)
        opinions = {row: opinions_of(now.labels[row], classes, names.__getitem__) for row in labelled}
        rows = [*dict.fromkeys([*self._sample, *labelled])]
        if topics is self._start and not labelled:
            model = self._start
        else:
            texts, given = [self._project.texts[row] for row in rows], [*map(opinions.get, rows)]
            model, _ = opinion_model(texts, topics, Reporter().nested(), opinions=given, vectors=self._vectors)
        ids = {name: number for number, name in names.items()}
        self._model, self._ids, self._basis = model, [ids[name] for name in model.task.classes], basis

    def propose(self, row: int) -> Proposal | None:
        """A line for each opinion, and one with only a sentiment for each clause that has none."""
        if self._model is None:
            return None
        said = self._model.read_clauses([self._project.texts[row][:SHOWN_CHARACTERS]], self._vectors)
        clauses = zip(
            said.starts.tolist(), said.ends.tolist(), said.named, said.sentiments.argmax(1).tolist(), strict=True
        )
        return [
            (start, end, topic, felt)
            for start, end, named, felt in clauses
            for topic in (compress(self._ids, named) if named.any() else [None])
        ]

    def _topics(self, classes: Classes) -> tuple[dict[int, Any], Predictor | ClassList]:
        """What the model calls each class, and what it starts from: the project's model, while its topics are whole."""
        names, start = {each.id: each.name for each in classes.live}, self._start
        known = {classes.heir(classes.named(name) or 0) or 0: name for name in start.task.classes}
        called = names | known
        if (
            start.sentiment
            and len(known) == len(start.task.classes)
            and len({*called.values()}) == len(called) == len(names)
        ):
            return called, start
        with self._project.lock:
            examples = classes.example_groups(self._project.settings.examples)
        described = {each.name: each.description for each in classes.live}
        return names, ClassList(described, [ExampleGroup(names[number], texts) for number, texts in examples])

    def _up_to(self, characters: int, rows: list[int]) -> list[int]:
        lengths = np.cumsum([len(self._project.texts[row]) for row in rows])
        return rows[: int(np.searchsorted(lengths, characters)) + 1]
