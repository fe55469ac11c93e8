"""Steps that several commands share."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clausewise import data
from clausewise.report.console import tell
from clausewise.settings import check_choice, check_share

if TYPE_CHECKING:
    from clausewise.augment.base import Augmenter
    from clausewise.classifier import TextClassifier
    from clausewise.models.model import Model
    from clausewise.saving import Saved

_ROWS_AT_ONCE = 2048
_CHARACTERS_AT_ONCE = 1_000_000


def open_saved(name: str, precision: str | None, target_accuracy: float | None = None) -> "Saved":
    """The model, in fp32 unless another precision is asked for. It needs no scikit-learn, which is slow to import."""
    from clausewise import saving
    from clausewise.models.model import PRECISIONS

    check_choice("precision", precision or "fp32", PRECISIONS)
    check_share("--target-accuracy", target_accuracy or None)
    saved = saving.load(name)
    model = saved.model
    model.in_bfloat16 = precision == "bf16"
    if target_accuracy is not None:  # 0 sets a stored one aside.
        model.target_accuracy = target_accuracy or None
    saved.settings |= {"precision": precision or "fp32", "target_accuracy": model.target_accuracy}
    if shortfall := model.shortfall():
        tell(f"Warning: {shortfall}", "yellow")
    return saved


def open_model(name: str, precision: str | None, target_accuracy: float | None = None) -> "TextClassifier":
    """The same as a classifier."""
    from clausewise.classifier import TextClassifier

    return TextClassifier._from_saved(open_saved(name, precision, target_accuracy))


def tags_of(classifier: "TextClassifier") -> list[Any] | None:
    """The labels of a model that gives several a row, by which a further file is read."""
    return classifier._labels if classifier._model.multi_label else None


def model_files(name: str) -> list[Path]:
    """The files of a model's folder that an output could be mistaken for."""
    return list(Path(name).glob("*.json"))


def chunks(stream: data.RowStream, model: "Model", size: int = _ROWS_AT_ONCE) -> Iterator[list[data.Row]]:
    """The rows in lists of bounded size. At the end, the reader's notes and any cut texts are reported."""
    tokenizer = model.tokenizer
    chunk: list[data.Row] = []
    characters = cut = 0
    for row in stream:
        chunk.append(row)
        characters += len(row.text)
        if len(chunk) >= size or characters >= _CHARACTERS_AT_ONCE:
            cut += tokenizer.count_cut([row.text for row in chunk])
            yield chunk
            chunk, characters = [], 0
    if chunk:
        cut += tokenizer.count_cut([row.text for row in chunk])
        yield chunk
    for note in stream.notes:
        tell(note)
    if cut:
        tell(f"The model's max_length cut {cut:,} of the texts after {tokenizer.max_length} tokens.", "yellow")


def with_given_trees(augment: str, dataset: data.Dataset) -> "str | Augmenter":
    """TreeMix takes its trees from the data, where a `tree` column holds them and no other source is named."""
    from clausewise.augment import TreeMix, resolve_augmenter

    method = resolve_augmenter(augment)
    trees = {
        text: record["tree"]
        for text, record in zip(dataset.texts, dataset.records, strict=True)
        if isinstance(record.get("tree"), str) and record["tree"].lstrip().startswith("(")
    }
    return method.set_params(trees=trees) if isinstance(method, TreeMix) and method.trees is None and trees else augment


def print_json(result: dict[str, Any]) -> None:
    """One object on standard output, in ASCII, so that no control character reaches a terminal."""
    sys.stdout.write(json.dumps(result, indent=2, default=str).replace("\x7f", "\\u007f") + "\n")
