"""The rows of an update, and what each is to the old model: one of its own, a new one, or one of a new class."""

import difflib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, Self

import numpy as np

from clausewise.core.arrays import Flags
from clausewise.core.errors import InputError
from clausewise.core.messages import counted, listed
from clausewise.core.progress import Reporter
from clausewise.core.values import label_key, row_key, text_key
from clausewise.heads.refit import widened
from clausewise.model.predictor import Predictor
from clausewise.model.trained_rows import TrainedRows
from clausewise.task import Labels, Task
from clausewise.task.examples import Examples, marked_spans, sample_weights, usable
from clausewise.task.label_table import not_stray
from clausewise.task.labels import MOST_CLASSES, typed_like
from clausewise.task.ordering import reordered
from clausewise.task.splits import FEWEST_TO_CALIBRATE
from clausewise.training.update.numbers import Choosing


@dataclass(frozen=True)
class UpdateRows:
    """`task` is the old model's, with the new classes. The flags of rows run parallel to `examples`."""

    task: Task
    added: Flags
    """Which of the task's classes are new."""
    examples: Examples
    memory: TrainedRows
    known: Flags
    """The old model was given the row, with this label."""
    trained: Flags
    """The old model trained on the text."""
    relabelled: Flags
    """The row replaces another given one, with the same text and another label."""
    old_rows: int
    """How many the old model trained on, if that is recorded."""

    @classmethod
    def of(cls, model: Predictor, task: Task, examples: Examples, reporter: Reporter) -> Self:
        memory = model.trained_rows or _guessed_memory(model)
        added, counts = task.new_since(model.task), np.zeros(len(task.classes), dtype=np.int64)
        counts[~added] = memory.counts
        memory, novel = replace(memory, counts=counts), task.indicators(examples.labels)[:, added].any(1)
        known = memory.has(task, examples) & ~novel  # A checksum may match by chance.
        kept, relabelled = _latest_labels(examples, known)
        if relabelled.any():
            texts = counted(len({text_key(text) for text in compress(examples.texts, relabelled)}), "text")
            reporter.note(f"Where a text has two labels ({texts}), the newer one counts, or else the later row's.")
        examples = examples.take(np.flatnonzero(kept).tolist())
        trained = memory.trained_on(examples.texts)
        run = model.record.training.run
        return cls(task, added, examples, memory, known[kept], trained, relabelled[kept], run.rows if run else 0)

    @property
    def old_classes(self) -> int:
        return int((~self.added).sum())

    @property
    def new_classes(self) -> list[Any]:
        return list(compress(self.task.classes, self.added))

    @property
    def novel(self) -> Flags:
        """The rows of a new class."""
        return self.has_new_class(self.examples.labels)

    @property
    def fresh(self) -> Flags:
        """The rows of an old class that are new, or have a new label."""
        return ~self.known & ~self.novel

    @property
    def has_old_rows(self) -> bool:
        """Whether nearly all the texts that the old model trained on are given again."""
        return bool(self.trained.sum() >= Choosing.nearly_all * self.old_rows) and not self.lacking(1)

    @property
    def marked(self) -> Flags:
        """The rows with marked evidence."""
        return np.array([*map(bool, self.examples.spans)], dtype=bool)

    @property
    def unseen(self) -> Flags:
        """The rows that the old model surely did not train on."""
        return ~self.trained & (self.novel | self.memory.complete)

    @property
    def chosen(self) -> Flags:
        """The rows of old classes that are so few that the user must mean each one."""
        groups = (~self.novel, self.fresh, self.relabelled)
        return next((rows for rows in groups if rows.sum() <= Choosing.few_rows), self.relabelled)

    def held_out_before(self, old: Predictor) -> Flags:
        """The old model's validation rows, if most of them are given, and no later calibration has replaced them."""
        held, training = self.known & self.unseen, old.record.training
        enough = held.sum() >= max(FEWEST_TO_CALIBRATE, training.run.validation_rows / 2 if training.run else 0)
        return held & (enough and not training.calibration)

    def has_new_class(self, labels: Labels) -> Flags:
        return np.any(self.task.indicators(labels)[:, self.added], axis=1)

    def finds_new_classes(self, predicted: Labels, labels: Labels) -> Flags:
        """Which predictions are right about every new class, whatever they say of old labels."""
        return np.all((self.task.indicators(predicted) == self.task.indicators(labels))[:, self.added], axis=1)

    def lacking(self, least: int) -> list[Any]:
        """The old classes with fewer rows than that."""
        return list(compress(self.task.classes, ~self.added & (self.task.counts(self.examples.labels) < least)))


def update_examples(
    model: Predictor,
    texts: Any,
    labels: Any,
    sample_weight: Any,
    rationales: Any,
    ordered: bool | None,
    reporter: Reporter,
) -> tuple[Task, Examples]:
    """The model's task with any new classes, and the user's rows. Unlike in training, one class is enough."""
    task = reordered(model.task, True, reporter) if ordered else model.task
    rows = usable(texts, labels, reporter, task)
    weights = sample_weights(sample_weight, rows.kept)
    if not rows.texts:
        raise InputError("There is no row with a text and a label to update the model with.")
    model.task.encode(rows.labels)  # Refuses lists of labels for a single-label model.
    weights = weights * not_stray(model.task, rows.labels, reporter)
    task = _extended(task, list(compress(rows.labels, weights)), reporter)
    shares, spans = (weights / weights[weights > 0].mean()).tolist(), marked_spans(rationales, rows)
    examples, task = (
        Examples.of(task, rows.texts, rows.labels, weights=shares, spans=spans),
        reordered(task, ordered, reporter),
    )
    return task, _in_full(model, task, examples.take(np.flatnonzero(weights).tolist()), reporter)


def _in_full(model: Predictor, task: Task, rows: Examples, reporter: Reporter) -> Examples:
    """A row that gives only a parent gets the likeliest path under it, unless the model already puts it there."""
    if not (partial := np.flatnonzero(~task.is_known(rows.labels)).tolist()):
        return rows
    wider, texts = widened(model, task), rows.take(partial).texts
    said, labels = wider.probabilities(model.encoder.represent(texts), wider.offsets(texts)), rows.labels.copy()
    agreeing = set(compress(partial, task.correct(task.decide(said)[0], labels[partial])))
    labels[partial] = task.completed(said, labels[partial])
    if len(agreeing) == len(rows):
        raise InputError("Every row gives only a parent that the model already predicts, so there is nothing to learn.")
    reporter.note(
        f"Of {counted(len(partial), 'row')} without the lowest level, {len(partial) - len(agreeing):,} correct the "
        "model, and get the likeliest class under their parent. The others are left out."
    )
    return replace(rows, labels=labels).take([row for row in range(len(rows)) if row not in agreeing])


def _extended(task: Task, labels: list[Any], reporter: Reporter) -> Task:
    """Of the spellings of a new class, the commonest stands for all, in the type of the old classes."""
    unknown, counts = set(task.unknown(labels)), Counter[str]()
    spellings: dict[str, Any] = {}
    for label, rows in Counter(label for label in task.named(labels) if label in unknown).most_common():
        spellings.setdefault(label_key(label), typed_like(task.classes, label))
        counts[label_key(label)] += rows
    if not (new := [spellings[key] for key in sorted(spellings)]):
        return task
    if (total := len(task.classes) + len(new)) > MOST_CLASSES:
        raise InputError(f"That makes {total:,} classes, and the limit is {MOST_CLASSES:,}. Check the labels.")
    if len(new) > max(10, len(labels) / 2) and max(counts.values()) <= 2:
        reporter.warn(f"Most of the {len(new):,} new classes have one row. Check that the label column holds classes.")
    own = {label_key(label): label for label in task.classes}
    for key in sorted(spellings)[:100]:
        if close := _close(key, own, 0.9 if counts[key] > 2 else 0.75):
            reporter.warn(
                f"{spellings[key]!r} ({counted(counts[key], 'row')}) becomes a new class, although the model has "
                f"{own[close[0]]!r}. If it is that class, correct the label."
            )
    if len(new) > 1 and len(new) == len(task.classes) and not task.knows_any(labels):
        reporter.warn(
            f"None of the labels ({listed(new)}) is one of the model's ({listed(task.classes)}), so all are added to "
            "those. If they are the same classes under other names, rename them."
        )
    return task.extended(new)


def _close(key: str, others: Iterable[str], least: float) -> list[str]:
    """The nearest in spelling, if any is near. A parent or a column that two names share makes them no nearer."""
    start = match[0] if (match := re.match(r".*(?: > |: )", key)) else ""
    ends = [other.removeprefix(start) for other in others if other.startswith(start)]
    return [start + end for end in difflib.get_close_matches(key.removeprefix(start), ends, 1, least)]


def _guessed_memory(model: Predictor) -> TrainedRows:
    """An earlier release kept only the number of rows. Somebody else's model is taken never to have seen the user's."""
    classes, run = len(model.task.classes), model.record.training.run
    each = max(1, round(run.rows / classes)) if run else Choosing.rows_behind_a_foreign_class
    return TrainedRows.none(np.full(classes, each), complete=run is None)


def _latest_labels(examples: Examples, known: Flags) -> tuple[Flags, Flags]:
    """Which rows stay where a text has several labels, and which of those displaced another."""
    by_text = defaultdict(list)
    for row, text in enumerate(examples.texts):
        by_text[row_key(text)].append(row)
    kept, relabelled = np.ones(len(examples), dtype=bool), np.zeros(len(examples), dtype=bool)
    for rows in (rows for rows in by_text.values() if len(rows) > 1 and not known[rows].all()):
        latest = max(rows, key=lambda row: (not known[row], row))
        kept[rows] = [np.array_equal(examples.labels[row], examples.labels[latest]) for row in rows]
        relabelled[latest] = not kept[rows].all()
    return kept, relabelled
