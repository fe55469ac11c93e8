"""`Examples`: the rows that a model learns from or is scored on, and how a user's columns become them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import chain, compress
from typing import Any, NamedTuple, Self

import numpy as np

from clausewise.core.arrays import Flags, Floats
from clausewise.core.errors import InputError
from clausewise.core.messages import argument_name, listed
from clausewise.core.progress import Reporter
from clausewise.core.values import Cells, LabelLists, as_labels, as_texts, is_blank, is_pair, label_key, text_key
from clausewise.task import Labels, Task
from clausewise.task.class_names import ClassList, Described
from clausewise.task.label_table import column_task, from_table, label_columns, not_stray
from clausewise.task.labels import find_classes, flattened, from_matrix, has_lists, sorted_labels
from clausewise.task.opinions import without_sentiments
from clausewise.task.scales import Scales, between_steps, named_scales, without_unrated
from clausewise.task.spans import checked_spans
from clausewise.text import Span

_ABSENT = {"weights": 1.0, "soft": None, "spans": None, "origins": None, "labelled": True}


class Origin(NamedTuple):
    """The texts that an augmenter made an example from. `donor_share` is the weight of the donor's label."""

    target: str
    donor: str | None = None
    donor_label: Any = None
    donor_share: float | None = None
    score: float | None = None


@dataclass(frozen=True, eq=False)
class Examples:
    """Texts, each with a hard or a soft target or none, a weight, and marked spans.

    All fields run in parallel. Each but the first two may be left out.
    """

    texts: list[str]
    labels: Labels
    """The hard targets, as the task encodes them."""
    weights: list[float] = field(default_factory=list)
    """What each row counts in the loss."""
    soft: list[Floats | None] = field(default_factory=list)
    """A probability for each class, which the loss takes in place of the row's label."""
    spans: list[list[Span] | None] = field(default_factory=list)
    """The evidence that a person marked."""
    origins: list[Origin | None] = field(default_factory=list)
    labelled: list[bool] = field(default_factory=list)
    """False for a row without a target: its label means nothing, and the plain loss leaves it out."""

    def __post_init__(self) -> None:
        for name, absent in _ABSENT.items():
            object.__setattr__(self, name, list(getattr(self, name)) or [absent] * len(self))
        if uneven := [item.name for item in fields(self) if len(getattr(self, item.name)) != len(self)]:
            raise ValueError(f"{listed(uneven)} must have one entry for each of the {len(self):,} texts")

    def __len__(self) -> int:
        return len(self.texts)

    @classmethod
    def of(cls, task: Task, texts: list[str], labels: Sequence[Any], **columns: Any) -> Self:
        """From the user's labels. A rating between two steps of a scale becomes a soft target."""
        encoded = task.encode(labels)
        return cls(texts, encoded, soft=between_steps(task, labels, encoded), **columns)

    @classmethod
    def unlabelled(cls, task: Task, texts: Sequence[str], **columns: Any) -> Self:
        return cls(list(texts), task.encode([None] * len(texts)), labelled=[False] * len(texts), **columns)

    def take(self, rows: Sequence[int], **columns: Any) -> Self:
        """These rows, with any `columns` in place of their own."""
        own = {name: [getattr(self, name)[row] for row in rows] for name in ("texts", *_ABSENT)}
        return replace(self, **{"labels": self.labels[list(rows)], **own, **columns})

    def rewritten(self, rows: Sequence[int], texts: Sequence[str], **columns: Any) -> Self:
        """New texts, each with the target and the weight of the row that it was made from."""
        origins = [Origin(self.texts[row], donor_share=0.0) for row in rows]
        return self.take(rows, **{"texts": list(texts), "spans": [], "origins": origins, **columns})

    def followed_by(self, *others: "Examples") -> Self:
        parts: list[Examples] = [self, *others]
        lists: Any = {name: [*chain(*(getattr(part, name) for part in parts))] for name in ("texts", *_ABSENT)}
        return replace(self, labels=np.concatenate([part.labels for part in parts]), **lists)

    def targets(self, task: Task) -> Floats:
        """The hard and soft targets in one form; shape (rows, classes)."""
        targets = task.targets(self.labels).astype(np.float64)
        for row, soft in enumerate(self.soft):
            if soft is not None:
                targets[row] = soft
        return targets


class UsableRows(NamedTuple):
    """The user's rows that have both a text and a label, and which of the given rows those are."""

    texts: list[str]
    labels: list[Any]
    kept: Flags
    columns: list[Any] | None
    """If the labels came as an indicator matrix, the label of each of its columns."""
    scales: Scales | None = None
    """The ordered questions that the labels pose, once an `Ordering` has looked at them."""


def usable(
    texts: Any,
    labels: Any,
    reporter: Reporter | None = None,
    task: Task | None = None,
    *,
    partly: bool = False,
    apart: bool = False,
) -> UsableRows:
    """Leave out the rows with a blank text or label, and tell `reporter` of them.

    The columns of an indicator matrix stand for the classes of `task`, if there is one already. Where rows may
    be `partly` labelled, a text without a label is nothing to tell of. Label columns that are asked `apart` are
    never one list of labels.
    """
    labels = without_sentiments(labels, texts := as_texts(texts))
    matrix = None if task and task.columns else from_matrix(labels, task.classes if task else None)
    if not matrix and (table := from_table(labels, task, reporter, apart=apart)) is not None:
        labels = table
    are_lists = isinstance(labels, LabelLists) or bool(task and task.columns)
    labels, columns = matrix or (as_labels(labels), None)
    if len(texts) != len(labels):
        raise InputError(f"There are {len(texts):,} texts but {len(labels):,} labels. Give one label for each text.")
    if any(isinstance(label, list | set | dict) for label in flattened(labels)):
        raise InputError("Some labels are nested data. Give each row a label, or a flat list of labels.")
    if not are_lists and all(isinstance(row, list) and len(row) == 1 for row in labels):
        labels = [row[0] for row in labels]  # A table of one column, or a one-hot matrix.
    labels = [None if isinstance(row, Cells) and not flattened([row]) else row for row in labels]
    labels = without_unrated(labels, named_scales(task), None) if task else labels
    kept = np.array([not any(map(is_blank, pair)) for pair in zip(texts, labels, strict=True)], dtype=bool)
    blank = [row + 1 for row in np.flatnonzero(~kept).tolist() if not partly or is_blank(texts[row])]
    if reporter and blank:
        what = "text" if partly else "text or label"
        reporter.warn(f"Rows with a blank {what} are skipped ({len(blank):,} in all): {listed(blank)}.")
    return UsableRows(list(compress(texts, kept)), list(compress(labels, kept)), kept, columns)


def unlabelled_among(texts: Sequence[str], rows: UsableRows, sample_weight: Any) -> list[str]:
    """Of the texts that `rows` were made from, those without a label. A weight of 0 leaves one out."""
    weights = sample_weights(sample_weight, np.ones(len(texts), dtype=bool))
    return [text for text in compress(texts, ~rows.kept & (weights > 0)) if not is_blank(text)]


def sample_weights(given: Any, kept: Flags) -> Floats:
    """The weights of the usable rows, from the user's for all rows."""
    try:
        weights = np.ones(len(kept)) if given is None else np.asarray(given, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError("sample_weight must hold one number for each text.") from None
    if weights.shape != kept.shape:
        raise InputError(
            f"sample_weight has the shape {weights.shape}. Give one number for each of {len(kept):,} texts."
        )
    if not (np.isfinite(weights) & (weights >= 0)).all() or (kept.any() and not weights[kept].any()):
        raise InputError("sample_weight must hold finite numbers of at least 0, and not only zeros.")
    return weights[kept]


def marked_spans(rationales: Any, rows: UsableRows) -> list[list[Span] | None]:
    """The marks of the usable rows, from the user's for all rows. Errors count rows as the user does."""
    texts = iter(rows.texts)
    given = [next(texts) if kept else "" for kept in rows.kept]
    return list(compress(checked_spans("rationales", rationales, given, disjoint=False), rows.kept))


def training_examples(
    rows: UsableRows,
    reporter: Reporter,
    sample_weight: Any = None,
    rationales: Any = None,
    classes: Described | None = None,
    *,
    with_strays: bool = False,
) -> tuple[Task, Examples]:
    """The task that the rows pose, and the rows. Those of weight 0 are left out, and the mean weight becomes 1.

    `classes` that the user named need no rows. A row whose path is probably a mistake stays only `with_strays`.
    """
    weights = sample_weights(sample_weight, rows.kept)
    spans = list(compress(marked_spans(rationales, rows), weights))
    texts, labels, weights = [*compress(rows.texts, weights)], [*compress(rows.labels, weights)], weights[weights > 0]
    scales = rows.scales or {}
    if columns := label_columns(labels):
        if classes and not any(scale.is_named for scale in scales.values()):
            raise InputError(
                f"{argument_name('classes')} names the classes of one label column, and there are {listed(columns)}. "
                "Leave it out, or name each class as a path such as 'billing > refund' and give one column of those."
            )
        task: Task = column_task(labels, reporter, scales, with_strays=with_strays)
        kept = not_stray(task, labels, reporter)
        examples = Examples.of(task, texts, labels, weights=(weights / weights[kept].mean()).tolist(), spans=spans)
        return task, examples.take(np.flatnonzero(kept).tolist())
    if classes or scales:
        task = Task([*scales.values()]) if scales else _named_task(classes or {}, labels, reporter)
        shares = (weights * len(weights) / weights.sum()).tolist()
        return task, Examples.of(task, texts, labels, weights=shares, spans=spans)
    task = Task.yes_or_no(rows.columns) if rows.columns and labels else infer_task(labels, reporter)
    encoded = task.encode(labels)
    if (encoded == encoded[0]).all():
        raise InputError(f"Every row has the same labels, {labels[0]!r}, so there is nothing to learn. Check them.")
    return task, Examples(texts, encoded, (weights / weights.mean()).tolist(), spans=spans)


def infer_task(labels: Sequence[Any], reporter: Reporter) -> Task:
    """The task that training labels pose. It is multi-label if any row's label is a list."""
    if has_lists(labels) and len(only := set(flattened(labels))) == 1:
        raise InputError(
            f"The lists hold one label in all, {only.pop()!r}. Give each row one of two plain labels instead."
        )
    return Task.of(find_classes(flattened(labels), reporter), multi_label=has_lists(labels))


def _named_task(classes: Described, labels: list[Any], reporter: Reporter) -> Task:
    """The named classes and any others that the labels have, sorted as without names."""
    task = Task.of(names := list(classes), multi_label=has_lists(labels))
    if others := list({label_key(label): label for label in reversed(task.unknown(labels))}.values()):
        if not task.knows_any(labels):
            raise InputError(
                f"No label ({listed(others)}) is among {argument_name('classes')} ({listed(names)}). Name the classes "
                "as the labels do, with a description of each if they are codes."
            )
        reporter.warn(f"Labels that are not among {argument_name('classes')} become classes too: {listed(others)}.")
    themes = classes.themes if isinstance(classes, ClassList) else None
    return Task.of(sorted_labels([*names, *others]), multi_label=task.multi_label, themes=themes)


def further_examples(pair: Any, name: str, task: Task, reporter: Reporter) -> tuple[Examples, Task]:
    """The user's pair of texts and labels in the argument `name`, and the task extended by its further labels."""
    if not is_pair(pair):
        raise InputError(f"{name} must be a pair: (texts, labels).")
    texts, labels, *_ = usable(pair[0], pair[1], reporter, task)
    extended = task.extended(labels)
    examples = Examples(texts, extended.encode(labels))
    if not task.knows_any(labels):
        found = listed(task.unknown(labels)) or "there is none"
        raise InputError(f"No {name} label ({found}) occurs in training ({listed(task.classes)}). Check the labels.")
    return examples, extended


def validation_examples(pair: Any, task: Task, train: Examples, reporter: Reporter) -> Examples | None:
    """The user's own validation pair, if any, without the labels that training lacks and the texts that it has."""
    if pair is None:
        return None
    given, extended = further_examples(pair, "validation", task, reporter)
    labels = extended.decode(given.labels)
    if unseen := task.unknown(labels):
        reporter.warn(f"Validation labels that are not in the training data are left out: {listed(unseen)}.")
    if len(np.unique(given.labels, axis=0)) == 1:
        reporter.warn(f"Every validation row has the label {labels[0]!r}, which misleads calibration. Add the others.")
    trained = set(map(text_key, train.texts))
    fresh = np.array([text_key(text) not in trained for text in given.texts])
    if not fresh.all():
        reporter.note(f"Validation texts that are also training texts are left out: {(~fresh).sum():,} are.")
    given = replace(given, labels=task.encode(labels))
    return given.take(np.flatnonzero(task.is_known(given.labels) & fresh).tolist()) or None
