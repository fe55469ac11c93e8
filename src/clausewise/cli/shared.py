"""Steps that several commands share."""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from clausewise.api import models
from clausewise.core.result import Result
from clausewise.core.wording import short_name
from clausewise.data import Row, RowStream
from clausewise.data.own_columns import identifiers_among

if TYPE_CHECKING:
    from clausewise.model.predictor import Predictor

Found = TypeVar("Found")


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


def is_model(source: str) -> bool:
    """A saved folder, a transformers folder, or an `owner/name` that is no path and has no file's extension."""
    path = Path(source).expanduser()
    if models.is_saved(path) or ((path / "config.json").is_file() and any(path.glob("*.safetensors"))):
        return True
    return bool(re.fullmatch(r"[\w-]+/[\w-]+(\.\d[\w-]*)*(@\S+)?", source)) and not path.parent.exists()


def model_files(name: str) -> list[Path]:
    """The files of a model's folder that an output could be mistaken for."""
    return list(Path(name).glob("*.json"))


def page_subtitle(model: str, source: str | None) -> str:
    """Which model read which file."""
    return f"Model {short_name(model)}" + (f", texts from {short_name(source)}" if source else "")


def headed(results: Iterable[tuple[Row, Found]], stream: RowStream) -> Iterator[tuple[str, Found]]:
    """Each result under its row's number, id and date, by which the reader of a page finds the row again."""
    for row, result in results:
        (ids,) = identifiers_among([row.columns], stream.text_columns)
        yield " · ".join([str(row.number), *(f"{name} {value}" for name, value in ids.items())]), result


def print_result(result: Result, as_json: bool) -> None:
    """On standard output, for a program or for a person."""
    from clausewise.report.render import show

    if as_json:
        print_json(result.to_json())
    else:
        show(result.parts())


def print_json(result: dict[str, Any]) -> None:
    """One object on standard output, in ASCII, so that no control character reaches a terminal."""
    sys.stdout.write(json.dumps(result, indent=2, default=str).replace("\x7f", "\\u007f") + "\n")
