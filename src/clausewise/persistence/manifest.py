"""`clausewise.json`: what a saved folder says of its model. Top-level keys that a later release adds are ignored."""

import dataclasses
import json
from pathlib import PureWindowsPath
from typing import Annotated, Any, Literal, Self

import msgspec

from clausewise.model.fast_promise import FastCheck
from clausewise.model.features import Feature
from clausewise.model.record import Epoch, ExportCheck, Training
from clausewise.persistence.upgrade import upgrade
from clausewise.task import Question, Task
from clausewise.task.column_task import ColumnTask
from clausewise.task.kinds import KINDS

FORMAT = 4
"""The format that this release writes. `upgrade` opens the earlier ones."""
MANIFEST = "clausewise.json"

_Id = Annotated[int, msgspec.Meta(ge=0)]
_Length = Annotated[int, msgspec.Meta(ge=1)]
_Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
_Digest = Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{64}$")]


class Arguments(msgspec.Struct, kw_only=True):
    """What `settings` holds: the classifier's constructor arguments, but for those of one machine."""

    backbone: Any = None
    augment: Any = None
    class_weight: Any = None
    random_state: int | None = None
    preset: str = "balanced"
    target_accuracy: Annotated[float, msgspec.Meta(gt=0, lt=1)] | None = None
    epochs: int | None = None
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    ordered: bool | None = None
    sentiment: bool = False


class Chunking(msgspec.Struct):
    """The fields of a `ChunkTokenizer` beside the tokenizer itself."""

    pad_id: _Id
    unknown_id: _Id
    prefix: list[_Id]
    suffix: list[_Id]
    window: _Length | None
    max_length: _Length | None
    skips_unknown: bool = False
    first_fixed: _Length | None = None

    def __post_init__(self) -> None:
        if self.window is not None and self.window <= len(self.prefix) + len(self.suffix):
            raise ValueError("the window has no room for a text")


class Manifest(msgspec.Struct, kw_only=True):
    """docs/reference/model-folder.md describes it."""

    format: _Length
    task: str
    labels: list[str | bool | int | float]
    questions: list[dict[str, Any]]
    """Each has its `kind`, its number of `rows` among the labels, and any fields of that kind's own."""
    label_columns: list[str] = []
    """If a row's label is a list of cells: their columns, in order."""
    settings: dict[str, Any]
    training: dict[str, Any]
    temperature: Annotated[float, msgspec.Meta(gt=0, le=1e300)]
    thresholds: list[_Share | None] | None
    tokens: Chunking
    abstention: dict[str, float] | None
    versions: dict[str, str]
    history: list[Epoch]
    notes: list[str]
    backbone: dict[str, Any]
    """Its `kind`, and the architecture from which that kind restores it."""
    most_unknown: _Share | None = None
    segmenter: str
    ignore: list[str]
    """The phrases that the normalizer in `tokenizer.json` removes."""
    features: list[Feature] = []
    """The columns that it reads beside the text. Their table has a file of its own."""
    sentiment: bool = False
    """Whether it is an opinion model."""
    fast: FastCheck | None
    export: ExportCheck | msgspec.UnsetType = msgspec.UNSET
    files: dict[str, _Digest | None]
    """Each file's SHA-256, of a text file with line feeds. Release 0.1.0 gave only the weights one."""

    @classmethod
    def from_json(cls, values: Any) -> Self:
        """Raises ValueError, with the key, for a value of the wrong type or range."""
        try:
            manifest = msgspec.convert(upgrade(values), cls)
            msgspec.convert(manifest.settings, Arguments)
            manifest.to_task(), Training.from_json(manifest.training)
            _check(manifest)
        except (msgspec.ValidationError, ValueError, TypeError, AttributeError) as error:
            raise ValueError(f"{MANIFEST} is not valid ({error})") from error
        return manifest

    def to_task(self) -> Task:
        questions, start = [], 0
        thresholds = self.thresholds or [None] * len(self.labels)
        for entry in map(dict, self.questions):
            if (kind := KINDS.get(name := entry.pop("kind"))) is None:
                raise ValueError(f"`questions` has the kind {name!r}, which a later release may know")
            rows = slice(start, start := start + entry.pop("rows"))
            if len(thresholds) != len(self.labels) or (kind.threshold is not None and None in thresholds[rows]):
                raise ValueError("`thresholds` needs one number for each label")
            questions.append(kind(entry.pop("classes", self.labels[rows]), *thresholds[rows][:1], **entry))
            _check_levels(questions[-1])
        named = sorted(name for question in questions for name in question.levels)
        if self.label_columns and (named != sorted({*self.label_columns}) or not all(q.levels for q in questions)):
            raise ValueError("`questions` do not fit `label_columns`")
        task = (ColumnTask if self.label_columns else Task)(questions, self.label_columns)
        if start != len(self.labels) or task.classes != self.labels or task.name != self.task:
            raise ValueError("`questions` do not fit `task` and `labels`")
        return task

    def to_json(self) -> str:
        return json.dumps(msgspec.to_builtins(self), indent=2, allow_nan=False) + "\n"


def _check(manifest: Manifest) -> None:
    if not manifest.labels or len({(type(label), label) for label in manifest.labels}) < len(manifest.labels):
        raise ValueError("`labels` is empty or has a label twice")
    for question in manifest.questions:
        msgspec.convert(question.get("values", []), list[float])
    if not all(map(str.strip, manifest.ignore)):
        raise ValueError("`ignore` has a blank phrase")
    if not isinstance(manifest.backbone.get("kind"), str):
        raise ValueError("`backbone` has no `kind`")
    for column in manifest.features:
        if (column.kind == "category") == bool(column.knots) or column.knots != sorted(set(column.knots)):
            raise ValueError("in `features`, numbers and dates need rising `knots`, and categories have none")
    for name in manifest.files:
        path = PureWindowsPath(name)  # It knows both kinds of slash, and drives.
        if path.anchor or ".." in path.parts:
            raise ValueError(f"`files` names {name!r}, which is outside the folder")


def _check_levels(question: Question) -> None:
    msgspec.convert([question.levels, question.blank_if], tuple[list[str], dict[str, list[str | bool | int | float]]])
    depths = [*map(len, msgspec.convert(question.routes, list[list[str | bool | int | float]]))]
    if len(depths) != len(question.classes) or not all(0 < each <= max(1, len(question.levels)) for each in depths):
        raise ValueError("a question's `paths` do not fit its `levels` and its rows")


def describe_question(question: Question, labels: list[Any]) -> dict[str, Any]:
    """Its entry in `questions`. The labels and their thresholds stand apart, where other programs read them."""
    own = {each.name: getattr(question, each.name) for each in dataclasses.fields(question)}
    usual = {"classes": labels, "threshold": question.threshold, "levels": [], "paths": [], "blank_if": {}}
    own = {name: value for name, value in own.items() if name not in usual or value != usual[name]}
    return {"kind": question.kind, "rows": len(question.classes), **own}
