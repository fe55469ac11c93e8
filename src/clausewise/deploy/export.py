"""`export`: write a model in another format, and keep it only if it answers as its source does."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from clausewise.backbones.encoder import TorchEncoder
from clausewise.core import extras
from clausewise.core.arrays import Floats
from clausewise.core.errors import InputError
from clausewise.core.messages import argument, listed
from clausewise.core.progress import Reporter
from clausewise.core.settings import check_choice
from clausewise.core.values import RowText, as_texts
from clausewise.metrics.labels import correct_rows
from clausewise.model.cascade import expected_losses
from clausewise.model.fast import bundled_texts
from clausewise.model.onnx import GRAPH, OnnxEncoder
from clausewise.model.predictor import Predictor
from clausewise.model.record import ExportCheck
from clausewise.model.tokens import encodable
from clausewise.persistence import folder, store
from clausewise.task.examples import usable

FORMATS = ("onnx", "onnx-int8", "sentence-transformers")
FP32_TOLERANCE = 1e-4
INT8_LOSS = 0.01
_ROWS_ALONE = 64

Logits = Callable[[list[str]], Floats]


def write_export(
    model: Predictor, path: Path, format: str, texts: Any, labels: Any, force: bool, reporter: Reporter
) -> tuple[ExportCheck, float]:
    """Write the folder, and give the check's result and the accuracy that the export is expected to lose.

    An export that fails its check leaves nothing behind.
    """
    check_choice("format", format, FORMATS)
    if (encoder := model.encoder.in_torch()) is None:
        raise InputError("This model is an export already. Export the folder that `train` wrote.")
    if encoder.bfloat16:
        raise InputError("An export is checked against fp32. Set the model's precision to 'auto' or 'fp32' first.")
    if model.features and not format.startswith("onnx"):
        raise InputError(
            f"sentence-transformers reads texts alone, and this model also reads {listed(model.features.names)}. "
            f"Use {argument('format', 'onnx')}."
        )
    if model.sentiment and not format.startswith("onnx"):
        raise InputError(
            f"sentence-transformers cannot give opinions, which need clauses. Use {argument('format', 'onnx')}."
        )
    folder.check_target(path)
    _spare_trained_model(path)
    if format == "onnx-int8" and texts is None and not force:
        raise InputError(
            "What 8 bits cost depends on the texts, so this export is checked on yours. Give a few hundred, with or "
            f"without labels. Otherwise use {argument('format', 'onnx')}, or {argument('force', True)} to go unchecked."
        )
    texts, labels = _rows(model, texts, labels, reporter)
    model.offsets(texts)  # Refuses rows that lack a column.
    kind = "onnx" if format.startswith("onnx") else format
    manifest = store.describe(model, {"kind": kind})
    with folder.writing(path, manifest) as fresh:
        _spare_trained_model(path)  # One may have been saved while this waited for the lock.
        with reporter.stage("Exporting", None):
            if kind == "onnx":
                predict = _write_onnx(model, encoder, fresh, texts, int8=format != kind)
                comparable = [True] * len(texts)
            else:
                predict, comparable = _write_modules(model, encoder, fresh, texts, reporter)
        with reporter.stage("Checking the export", None):
            manifest.export, expected_loss = _check(model, format, predict, texts, labels, comparable)
        if format != "onnx-int8":
            _accept_exact(manifest.export)
        elif not force:
            _accept_rounded(manifest.export, expected_loss)
    return manifest.export, expected_loss


def _spare_trained_model(path: Path) -> None:
    if (found := folder.find(path)) and "export" not in folder.peek_manifest(found):
        raise InputError(f"{path} holds a trained model, which an export does not replace. Choose another folder.")


def _rows(model: Predictor, texts: Any, labels: Any, reporter: Reporter) -> tuple[list[str], Any]:
    """The user's rows or, failing those, the demo's texts with a long and an empty one."""
    if texts is None:
        examples = bundled_texts(_ROWS_ALONE)
        blanks = dict.fromkeys(model.features.names)
        return [RowText(text, blanks, "") for text in (*examples, " ".join(examples), "")], None
    texts, labels = (as_texts(texts), None) if labels is None else usable(texts, labels, reporter, model.task)[:2]
    if not texts:
        raise InputError("There are no rows to check the export on.")
    if labels is None:
        return texts, None
    model.task.encode(labels)
    if not model.task.knows_any(labels):
        raise InputError("None of the given rows has a label that the model knows, so they cannot check the export.")
    return texts, labels


def _write_onnx(model: Predictor, encoder: TorchEncoder, fresh: Path, texts: list[str], *, int8: bool) -> Logits:
    extras.require("onnx", "Exporting to ONNX", "onnxscript")
    from clausewise.deploy.onnx_graph import write_graph

    store.save_head_and_tokenizer(model, fresh)
    write_graph(model.of_a_clause() if model.sentiment else model, encoder, fresh / GRAPH, int8=int8, texts=texts)
    exported = OnnxEncoder((fresh / GRAPH).read_bytes(), model.tokenizer, encoder.width, model.record.training)
    return lambda texts: replace(model, encoder=exported).read(texts).logits


def _write_modules(
    model: Predictor, encoder: TorchEncoder, fresh: Path, texts: list[str], reporter: Reporter
) -> tuple[Logits, list[bool]]:
    """Also gives which texts fit the window of sentence-transformers, and so can be compared."""
    extras.require("sentence-transformers", "This format", "sentence_transformers")
    from clausewise.deploy import sentence_encoder

    window, tokenizer = sentence_encoder.window(encoder.backbone), model.tokenizer
    sentence_encoder.write_modules(model, encoder.backbone, fresh)
    reporter.note(f"sentence-transformers cuts every text after {window} tokens; it does not read chunks.")
    predict = sentence_encoder.open_modules(fresh)
    whole = [tokenizer.length(ids) <= window for ids in tokenizer.tokenize(texts)]
    return lambda texts: predict([encodable(text) for text in texts]), whole


def _check(
    model: Predictor,
    format: str,
    predict: Logits,
    texts: list[str],
    labels: Any,
    comparable: list[bool],
) -> tuple[ExportCheck, float]:
    task, logits, exact = model.task, predict(texts), model.read(texts).logits
    theirs, ours = task.link(logits), task.link(exact)
    if not any(comparable):
        raise InputError("Every given text is longer than the export reads, so none can check it. Add shorter ones.")
    alone = np.vstack([task.link(predict([text])) for text in texts[:_ROWS_ALONE]])
    if not np.isfinite(theirs).all():
        raise InputError("The export gives probabilities that are not numbers, so it was not kept.")
    exported, source = task.decide(theirs)[0], task.decide(ours)[0]
    check = ExportCheck(
        format=format,
        rows=len(texts),
        truncated_rows=comparable.count(False),
        largest_difference=float(np.abs(theirs - ours)[comparable].max()),
        batch_drift=float(np.abs(theirs[:_ROWS_ALONE] - alone).max()),
        agreement=float(task.correct(exported, source).mean()),
        accuracy=None if labels is None else float(correct_rows(task, labels, exported).mean()),
        source_accuracy=None if labels is None else float(correct_rows(task, labels, source).mean()),
    )
    return check, float(expected_losses(task, exact, logits).mean())


def _accept_exact(check: ExportCheck) -> None:
    if check.largest_difference > FP32_TOLERANCE:
        raise InputError(
            f"The export's probabilities differ from the model's by {check.largest_difference:.1e}, more than "
            f"{FP32_TOLERANCE:.0e}, so it was not kept. Use the saved model, or another format."
        )


def _accept_rounded(check: ExportCheck, expected_loss: float) -> None:
    """The model's own probabilities tell what the changed answers cost, with no need for labels."""
    if (check.source_accuracy or 0) - (check.accuracy or 0) > INT8_LOSS + 1e-9:
        loss = f"accuracy falls from {check.source_accuracy:.1%} to {check.accuracy:.1%}"
    elif expected_loss > INT8_LOSS:
        loss = f"{1 - check.agreement:.1%} of the answers change, which is expected to cost {100 * expected_loss:.1f}"
        loss += " points of accuracy"
    else:
        return
    raise InputError(
        f"In 8 bits, {loss}, more than one point, so the export was not kept. Use {argument('format', 'onnx')}, or "
        f"{argument('force', True)} to keep it."
    )
