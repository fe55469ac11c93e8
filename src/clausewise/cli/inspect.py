"""`clausewise inspect`."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument

from clausewise import data
from clausewise.api import models
from clausewise.cli.options import JsonOption, Reading, reads_data
from clausewise.cli.shared import print_json
from clausewise.core.result import Sentence
from clausewise.data.table import means_no_labels

_DataOrModel = Annotated[
    str, Argument(metavar="DATA", help="A file or folder of labelled texts, - for standard input, or a model.")
]


@reads_data
def inspect(reading: Reading, source: _DataOrModel, as_json: JsonOption = False) -> None:
    """Show what a data file or a model holds. For a file: its columns, labels, lengths and skipped or repeated rows."""
    from clausewise.report.render import show

    is_model = _is_model(source)
    classes: list[str] | None = [] if means_no_labels(reading.label) else None
    found = models.describe(source) if is_model else data.read(source, **vars(reading), classes=classes).description()
    if as_json:
        print_json(found.to_json())
    else:
        show([Sentence(source, "heading"), *found.parts()] if is_model else found.parts())


def _is_model(source: str) -> bool:
    """A saved folder, a transformers folder, or an `owner/name` that is no path and has no file's extension."""
    path = Path(source).expanduser()
    if models.is_saved(path) or ((path / "config.json").is_file() and any(path.glob("*.safetensors"))):
        return True
    return bool(re.fullmatch(r"[\w-]+/[\w-]+(\.\d[\w-]*)*(@\S+)?", source)) and not path.parent.exists()
