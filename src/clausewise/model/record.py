"""How a model came about: its training run, how it did on held-out rows, and what was done to it later."""

from functools import partial
from typing import Any, Literal, Self

import msgspec
from msgspec import Struct

from clausewise.core.arrays import Flags
from clausewise.core.intervals import wilson_interval
from clausewise.core.result import fields_as_json

HeldOutKind = Literal["calibration", "held-out", "partly simulated"] | None


class Run(Struct, frozen=True, kw_only=True):
    """What each `auto` became. docs/reference/json.md describes the fields."""

    preset: str
    backbone: dict[str, Any]
    augment: dict[str, Any]
    """As `Settings.describe` gives them. An extension has settings of its own."""
    epochs: int
    batch_size: int
    learning_rate: float
    head_rate: float
    lookup_rate: float
    weight_decay: float
    pieces: int | None
    parts: int
    probe: bool
    thin_beyond: int | None
    added_variance: float = 0.0
    contrastive: bool
    frozen_layers: int
    precision: str
    class_weight: list[float] | None
    seed: int
    rows: int
    validation_rows: int
    teacher_rows: int
    marked_rows: int
    unlabelled_rows: int
    best_epoch: int


class HeldOutScore(Struct, frozen=True, omit_defaults=True, rename=lambda name: f"held_out_{name}"):
    """The accuracy on rows that the model did not train on."""

    rows: int
    accuracy: float | None
    interval: list[float] | None
    kind: HeldOutKind = None
    """None for the validation rows or the folds of the training run."""
    mean_error: float | None = None
    within_one: float | None = None
    """Of the predictions, if the task is one ordered question."""

    @classmethod
    def of(cls, right: Flags, kind: HeldOutKind = None) -> Self:
        if not len(right):
            return cls(0, None, None)
        return cls(len(right), float(right.mean()), wilson_interval(float(right.mean()), len(right)), kind)


class Answered(Struct, frozen=True):
    """How abstention does on some rows. Each share is None where there is no row to measure it on."""

    coverage: float | None
    coverage_interval: list[float] | None
    covered_accuracy: float | None
    covered_accuracy_interval: list[float] | None
    rejected: float | None
    rejected_interval: list[float] | None


class Recalibration(Answered, frozen=True):
    """What `calibrate` found on the user's rows."""

    rows: int
    out_of_scope: Any
    out_of_scope_rows: int
    target_accuracy: float | None
    reached: bool | None
    temperature: float
    before: Answered
    cross_validated: Answered


class AccuracyChange(Struct, frozen=True):
    """Some held-out rows before and after an update. `falls` has the classes that lose most recall."""

    rows: int
    simulated: bool
    before: float
    after: float
    interval: list[float] | None
    falls: dict[str, float]


class NewClassAccuracy(Struct, frozen=True):
    """The held-out rows of the classes that an update added."""

    rows: int
    after: float
    interval: list[float]


class Update(Struct, frozen=True, kw_only=True):
    """The latest update, which is the model's `number`th."""

    number: int
    trained: Literal["head", "network"]
    rows: int
    old_rows: int | None
    added_classes: list[Any]
    mistakes: int
    corrected: int
    old_classes: AccuracyChange | None
    new_rows: AccuracyChange | None
    new_classes: NewClassAccuracy | None


class ColumnGain(Struct, frozen=True):
    """The accuracy on a run's held-out rows, from their texts alone and with their other columns."""

    rows: int
    text_alone: float
    with_columns: float


class Share(Struct, frozen=True):
    """How often two labellings are the same on so many rows, with its 95% interval."""

    rows: int
    share: float
    interval: list[float]

    @classmethod
    def of(cls, same: Flags) -> Self | None:
        share = float(same.mean()) if len(same) else 0.0
        return cls(len(same), share, wilson_interval(share, len(same))) if len(same) else None


class Teaching(Struct, frozen=True):
    """The questions to a teacher. Its address is not kept."""

    kind: str
    model: str | None
    questions: int
    agreement: Share | None
    """Of the student with the teacher, on a random sample."""
    against_labels: Share | None
    """Of the teacher with people's labels."""


class Training(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A classifier's `training_`. In its JSON, the fields of `run` and `held_out` stand beside the others."""

    run: Run | None = None
    """Somebody else's model has none."""
    held_out: HeldOutScore | None = None
    revision: str | None = None
    named_classes: list[Any] | None = None
    """The classes that were learned from their names alone."""
    text_columns: list[str] = []
    label_column: str = ""
    """The columns that its texts came from, if training knew them."""
    themes: dict[str, str] | None = None
    """The broader group of each of an opinion model's topics, if they were discovered."""
    column_gain: ColumnGain | None = None
    teacher: Teaching | None = None
    indicator_matrix: bool = False
    calibration: Recalibration | None = None
    update: Update | None = None

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        """Raises msgspec's ValidationError for a value of the wrong type."""
        parts = {"run": "epochs" in values, "held_out": "held_out_rows" in values}
        return msgspec.convert(values | {name: values for name, present in parts.items() if present}, cls)

    def to_json(self) -> dict[str, Any]:
        values = fields_as_json(self)
        return values.pop("run", {}) | values.pop("held_out", {}) | values

    @property
    def is_out_of_fold(self) -> bool:
        """Whether its errors were measured on models like it, since it trained on every row itself."""
        measured_later = self.held_out is not None and self.held_out.kind in ("calibration", "held-out")
        return not (self.run and self.run.validation_rows) and not measured_later


class Epoch(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One item of a classifier's `history_`."""

    epoch: int
    rows: int
    steps: int
    loss: float
    valid_loss: float | None = None
    valid_accuracy: float | None = None
    targets: int
    skipped: dict[str, int]
    mixed_rows: int
    top_donors: float | None = None
    class_ratio: dict[str, float]


class Mix(Struct, frozen=True):
    """One item of a classifier's `mixes_`. A text that every epoch reads has no `epoch`."""

    epoch: int | None
    text: str
    label: Any
    target: str | None = None
    donor: str | None = None
    donor_label: Any = None
    donor_share: float | None = None
    score: float | None = None


class ExportCheck(Struct, frozen=True, kw_only=True):
    """How an export's answers compared with those of its source."""

    format: str
    rows: int
    truncated_rows: int
    largest_difference: float
    batch_drift: float
    agreement: float
    accuracy: float | None
    source_accuracy: float | None


class PrivateNote(str):
    """A note that quotes the training texts, and so is not saved."""


class Record(Struct, frozen=True, kw_only=True):
    """All but `mixes` and private notes is saved or pickled."""

    settings: dict[str, Any] = {}
    """The classifier's constructor arguments, as JSON. A subclass may have further ones."""
    training: Training = Training()
    history: list[Epoch] = []
    notes: list[str] = []
    mixes: list[Mix] = []
    export: ExportCheck | None = None

    @property
    def public_notes(self) -> list[str]:
        """Those that quote no training text."""
        return [note for note in self.notes if not isinstance(note, PrivateNote)]

    def __reduce__(self) -> tuple[Any, ...]:
        kept: dict[str, Any] = msgspec.structs.asdict(self) | {"notes": self.public_notes, "mixes": []}
        return partial(type(self), **kept), ()
