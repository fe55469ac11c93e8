"""A `Predictor` into and out of a saved folder, or out of somebody else's fine-tuned model.

torch is imported only where it is needed, so that most models open without it.
"""

from collections.abc import Collection
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec
from safetensors.numpy import load_file, save_file
from tokenizers import Tokenizer

from clausewise import __version__
from clausewise.backbones import hub
from clausewise.core.errors import InputError
from clausewise.core.memory import needing_memory
from clausewise.core.settings import portable_name
from clausewise.model.abstention import Abstention
from clausewise.model.calibration import Calibration, FastSettings
from clausewise.model.encoder import Encoder
from clausewise.model.engine.encoders import EngineEncoder, StackEncoder
from clausewise.model.features import Features
from clausewise.model.held_out import HeldOut
from clausewise.model.onnx import GRAPH, OnnxEncoder
from clausewise.model.opinions import ROWS as SENTIMENT_ROWS
from clausewise.model.opinions import Sentiment
from clausewise.model.predictor import Head, Predictor
from clausewise.model.record import Record, Training
from clausewise.model.tokens import ChunkTokenizer
from clausewise.model.trained_rows import TrainedRows
from clausewise.persistence import encoders, folder, saved_export
from clausewise.persistence.manifest import (
    FORMAT,
    MANIFEST,
    Arguments,
    Chunking,
    Manifest,
    describe_question,
)
from clausewise.task.labels import check_labels
from clausewise.text import SEGMENTERS
from clausewise.text.phrases import Ignored

TOKENIZER, HEAD, ABSTENTION = "tokenizer.json", "head.safetensors", "abstention.safetensors"
ROWS, ERRORS, FAST = "rows.safetensors", "errors.safetensors", "fast.safetensors"
FEATURES, SENTIMENT = "features.safetensors", "sentiment.safetensors"
_EXPORTS = ("onnx", "sentence-transformers")
_LIBRARIES = ("torch", "transformers", "tokenizers", "safetensors")


def describe(model: Predictor, backbone: dict[str, Any]) -> Manifest:
    """The manifest of a model whose backbone is stored as `backbone` says."""
    task, record, calibration = model.task, model.record, model.calibration
    check_labels(task.classes)
    limits = calibration.abstention.limits(calibration.target_accuracy) if calibration.abstention else ()
    thresholds = [task.questions[place].threshold for place in task.question_of]
    return Manifest(
        format=FORMAT,
        task=task.name,
        questions=[*map(describe_question, task.questions, (task.classes[rows] for rows in task.rows))],
        label_columns=task.columns,
        labels=task.classes,
        settings=record.settings
        | {"target_accuracy": calibration.target_accuracy and float(calibration.target_accuracy)},
        training=record.training.to_json(),
        temperature=calibration.temperature,
        thresholds=thresholds if task.thresholds else None,
        tokens=Chunking(**model.tokenizer.describe()),
        abstention=dict(zip(("least_confidence", "most_distance"), limits, strict=False)),
        versions={"clausewise": __version__, **{name: version(name) for name in _LIBRARIES}},
        history=record.history,
        notes=record.public_notes,
        backbone=backbone,
        most_unknown=model.most_unknown,
        segmenter=model.segmenter,
        ignore=list(model.ignored.phrases),
        features=model.features.columns,
        sentiment=model.sentiment is not None,
        fast=calibration.fast.check if calibration.fast and backbone.get("kind") not in _EXPORTS else None,
        files={},
    )


def save(model: Predictor, path: Path) -> None:
    """Write the folder beside `path` and rename it into place."""
    if isinstance(model.encoder, OnnxEncoder):
        _save_export(model, model.encoder, path)
        return
    if isinstance(model.encoder, EngineEncoder) and (weights := model.encoder.weights).as_saved:
        stored, write = {"kind": weights.kind, **weights.architecture}, weights.write
    else:
        backbone = model.encoder.in_torch().backbone
        stored, write = {"kind": backbone.kind, **backbone.architecture()}, backbone.store
    with folder.writing(path, describe(model, stored)) as fresh:
        write(fresh)
        save_head_and_tokenizer(model, fresh)
        if model.trained_rows:
            save_file(model.trained_rows.arrays(), fresh / ROWS)
        if model.calibration.fast:
            save_file(model.calibration.fast.arrays(), fresh / FAST)


def _save_export(model: Predictor, encoder: OnnxEncoder, path: Path) -> None:
    manifest = describe(model, {"kind": "onnx"})
    manifest.export = model.record.export or msgspec.UNSET
    factor = encoder.temperature / model.calibration.temperature
    with folder.writing(path, manifest) as fresh:
        if (found := folder.find(path)) and "export" not in folder.peek_manifest(found):
            raise InputError(f"{path} holds a trained model, which an export does not replace. Choose another folder.")
        saved_export.write_graph(encoder.graph, factor, fresh / GRAPH)
        save_head_and_tokenizer(model, fresh)


def save_head_and_tokenizer(model: Predictor, fresh: Path) -> None:
    """With what abstaining and counting need, these are the files that an ONNX export keeps as they are."""
    if model.calibration.abstention:
        save_file(model.calibration.abstention.arrays(), fresh / ABSTENTION)
    if model.calibration.errors:
        save_file(model.calibration.errors.arrays(), fresh / ERRORS)
    if model.features:
        save_file({"table": model.features.table}, fresh / FEATURES)
    if model.sentiment:
        save_file(model.sentiment.arrays(), fresh / SENTIMENT)
    (fresh / TOKENIZER).write_text(model.tokenizer.tokenizer.to_str(), encoding="utf-8")
    save_file(model.head._asdict(), fresh / HEAD)


def load(name: str | Path, device: Any = "auto", arguments: Collection[str] = (), *, bars: bool = False) -> Predictor:
    """A saved folder, an ONNX export, or a fine-tuned sequence classifier from a folder or the hub; in fp32.

    `arguments` are those of the caller's constructor, to which a subclass may have added. `bars` shows a download.
    """
    path = Path(name).expanduser()
    model = folder.read(path, lambda found, manifest: _open(found, manifest, device, arguments))
    if model is None:
        with needing_memory(f"to open {name}"):
            return _load_foreign(name, path, device, bars)
    return model


def _open(found: Path, manifest: Manifest, device: Any, arguments: Collection[str]) -> Predictor:
    if unknown := sorted(manifest.settings.keys() - {*Arguments.__struct_fields__, *arguments}):
        raise InputError(
            f"{found / MANIFEST} has the setting {unknown[0]!r}, which is not known here. "
            "Upgrade clausewise or, if the file was edited, correct it."
        )
    if manifest.backbone.get("kind") == "sentence-transformers":
        raise InputError(f"{found} is an export for sentence-transformers. Open it there, or use the trained model.")
    if manifest.segmenter not in SEGMENTERS:
        raise InputError(
            f"{found} cuts clauses with {manifest.segmenter!r}, which is not known here. Upgrade clausewise."
        )
    with folder.reading(found):
        head, task = Head(**load_file(found / HEAD)), manifest.to_task()
        encoder = _encoder(found, manifest, head.weight.shape[1], device)
        if head.weight.shape != (len(task.classes), encoder.width) or head.bias.shape != (len(task.classes),):
            raise ValueError("its labels do not fit its weights")
        abstention = Abstention.from_arrays(load_file(found / ABSTENTION)) if manifest.abstention else None
        rows = TrainedRows(**load_file(found / ROWS)) if ROWS in manifest.files else None
        errors = HeldOut.of(**load_file(found / ERRORS)) if ERRORS in manifest.files else None
        if errors and not errors.fits(task):
            raise ValueError(f"{ERRORS} does not fit its labels")
        features = Features(manifest.features, **load_file(found / FEATURES)) if manifest.features else Features()
        if features and features.table.shape != (features.rows[-1].stop, len(task.classes)):
            raise ValueError(f"{FEATURES} does not fit its features and labels")
        sentiment = Sentiment(**load_file(found / SENTIMENT)) if manifest.sentiment else None
        if sentiment and not (sentiment.fits(*head.weight.shape) and task.name == "multi-label"):
            raise ValueError(f"{SENTIMENT} does not fit its labels and weights")
        fast = None
        if manifest.fast and abstention:
            fast = FastSettings.from_arrays(manifest.fast, load_file(found / FAST), abstention.familiarity)
            if fast.exits and isinstance(encoder, StackEncoder):
                sizes = len(encoder.stack.layers), encoder.width, len(task.classes) + SENTIMENT_ROWS * bool(sentiment)
                if not fast.exits.fits(*sizes, encoder.stack.word_vectors):
                    raise ValueError(f"{FAST} does not fit its labels and weights")
    target_accuracy = manifest.settings.get("target_accuracy") if abstention else None
    training, export = Training.from_json(manifest.training), manifest.export or None
    record = Record(
        settings=manifest.settings, training=training, history=manifest.history, notes=manifest.notes, export=export
    )
    calibration = Calibration(manifest.temperature, abstention, target_accuracy, errors, fast)
    return Predictor(
        encoder, head, task, calibration, record, manifest.segmenter, rows, manifest.most_unknown, features, sentiment
    )


def _encoder(found: Path, manifest: Manifest, width: int, device: Any) -> Encoder:
    words = Tokenizer.from_str((found / TOKENIZER).read_text(encoding="utf-8"))
    tokenizer = ChunkTokenizer(words, **msgspec.structs.asdict(manifest.tokens), ignored=Ignored.of(manifest.ignore))
    # A classifier's configuration may pad with an id that its tokenizer lacks.
    named = {tokenizer.unknown_id, *tokenizer.prefix, *tokenizer.suffix} - {tokenizer.pad_id}
    if any(words.id_to_token(token) is None for token in named):
        raise ValueError(f"{MANIFEST} names a token that the tokenizer lacks")
    architecture = dict(manifest.backbone)
    kind = architecture.pop("kind")
    if kind == "onnx":
        encoder = OnnxEncoder((found / GRAPH).read_bytes(), tokenizer, width, Training.from_json(manifest.training))
        encoder.temperature = manifest.temperature
        return encoder
    return encoders.open_encoder(found, kind, architecture, tokenizer, device)


def _load_foreign(name: str | Path, path: Path, device: Any, bars: bool) -> Predictor:
    cure = "Give a folder that `clausewise train` wrote, or a fine-tuned classifier's folder or hub name."
    if path.is_file():
        raise InputError(f"{name} is a file, not a model. {cure}")
    if path.is_dir() and not (path / "config.json").is_file():
        raise InputError(f"{name} holds no model: it has no {MANIFEST}. {cure}")
    if not path.is_dir() and not _may_be_on_the_hub(Path(str(path).partition("@")[0])):
        raise InputError(f"There is no model at {name}. {cure}")
    local = hub.locate(name, cure, bars=bars)
    from clausewise.backbones.devices import choose_device
    from clausewise.backbones.finetuned import open_classifier  # transformers takes seconds to import.

    model = open_classifier(local, portable_name(name).removeprefix("./"), choose_device(device))
    return model.with_record(settings={"backbone": portable_name(name)})


def _may_be_on_the_hub(path: Path) -> bool:
    """`owner/name`, or one of the long old names without an owner. Anything else is a mistyped folder."""
    if len(path.parts) == 1:
        return path.name.count("-") >= 2
    return len(path.parts) == 2 and not path.parent.is_dir()
