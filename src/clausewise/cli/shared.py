"""Steps that several commands share."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clausewise import data
from clausewise.api import models
from clausewise.report.console import tell

if TYPE_CHECKING:
    from clausewise.model.predictor import Predictor

_ROWS_AT_ONCE = 2048
_CHARACTERS_AT_ONCE = 1_000_000


def open_model(
    name: str, device: str, precision: str | None = None, target_accuracy: float | None = None, fast: bool = False
) -> "Predictor":
    """The model as the flags ask for it, with any warning on standard error."""
    from clausewise.report.progress import TerminalReporter

    reporter = TerminalReporter()
    model = models.open_model(
        name, reporter, device=device, precision=precision, target_accuracy=target_accuracy, fast=fast
    )
    models.warn_of_target(model, reporter)
    return model


def tags_of(model: "Predictor") -> list[Any] | None:
    """The labels of a multi-label model, by which a further file is read."""
    return model.task.classes if model.task.multi_label else None


def model_files(name: str) -> list[Path]:
    """The files of a model's folder that an output could be mistaken for."""
    return list(Path(name).glob("*.json"))


def row_batches(stream: data.RowStream, model: "Predictor", size: int = _ROWS_AT_ONCE) -> Iterator[list[data.Row]]:
    """The rows in lists of bounded size. At the end, the reader's notes and any cut texts are reported."""
    tokenizer = model.tokenizer
    batch: list[data.Row] = []
    characters = cut = 0
    for row in stream:
        batch.append(row)
        characters += len(row.text)
        if len(batch) >= size or characters >= _CHARACTERS_AT_ONCE:
            cut += tokenizer.count_cut([row.text for row in batch])
            yield batch
            batch, characters = [], 0
    if batch:
        cut += tokenizer.count_cut([row.text for row in batch])
        yield batch
    for note in stream.notes:
        tell(note)
    if cut:
        tell(f"The model's max_length cut {cut:,} of the texts after {tokenizer.max_length} tokens.", "yellow")


def with_given_trees(augment: Any, dataset: data.Dataset) -> Any:
    """TreeMix takes its trees from the data, where a `tree` column holds them and no other source is named."""
    from clausewise.augment import TreeMix, resolve_augmenters

    augmenters, trees = resolve_augmenters(augment), dataset.trees()
    waiting = [
        each.set_params(trees=trees) for each in augmenters if trees and isinstance(each, TreeMix) and not each.trees
    ]
    return augment if not waiting else augmenters[0] if len(augmenters) == 1 else list(augmenters)


def print_json(result: dict[str, Any]) -> None:
    """One object on standard output, in ASCII, so that no control character reaches a terminal."""
    sys.stdout.write(json.dumps(result, indent=2, default=str).replace("\x7f", "\\u007f") + "\n")
