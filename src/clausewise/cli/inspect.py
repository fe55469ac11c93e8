"""`clausewise inspect`."""

from typing import Annotated

from typer import Argument

from clausewise import data
from clausewise.api import models
from clausewise.cli.options import JsonOption, Reading, reads_data
from clausewise.cli.shared import is_model, print_json
from clausewise.core.result import Sentence
from clausewise.data.table import means_no_labels

_DataOrModel = Annotated[
    str, Argument(metavar="DATA", help="A file or folder of labelled texts, - for standard input, or a model.")
]


@reads_data
def inspect(reading: Reading, source: _DataOrModel, as_json: JsonOption = False) -> None:
    """Show what a data file or a model holds. For a file: its columns, labels, lengths and skipped or repeated rows."""
    from clausewise.report.render import show

    of_a_model = is_model(source)
    classes: list[str] | None = [] if means_no_labels(reading.label) else None
    found = models.describe(source) if of_a_model else data.read(source, **vars(reading), classes=classes).description()
    if as_json:
        print_json(found.to_json())
    else:
        show([Sentence(source, "heading"), *found.parts()] if of_a_model else found.parts())
