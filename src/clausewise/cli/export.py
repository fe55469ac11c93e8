"""`clausewise export`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from clausewise import data
from clausewise.cli.options import DeviceOption, JsonOption, ModelArgument, Reading, input_paths, reads_data
from clausewise.cli.shared import open_model, print_json
from clausewise.data.notes import what_was_read
from clausewise.data.reader import read_every_row
from clausewise.report.console import tell


@reads_data
def export(
    reading: Reading,
    model: ModelArgument,
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write.")],
    source: Annotated[
        str | None, Argument(metavar="[DATA]", help="Your texts, with or without labels, on which to check the export.")
    ] = None,
    format: Annotated[str, Option(metavar="NAME", help="onnx, onnx-int8 or sentence-transformers.")] = "onnx",
    force: Annotated[
        bool, Option("--force", help="Keep an int8 export without DATA, or one that loses over a point of accuracy.")
    ] = False,
    device: DeviceOption = "auto",
    as_json: JsonOption = False,
) -> None:
    """Write a model for ONNX Runtime or sentence-transformers, and check that it gives the same answers."""
    data.check_output(output, inputs=input_paths(source), formats=[])
    opened = open_model(model, device)
    texts, labels = (None, None) if source is None else _rows(reading.for_model(opened), source)

    from clausewise.api.export import export
    from clausewise.report.render import show

    result = export(opened, output, format, texts=texts, labels=labels, force=force, verbose=True)
    return print_json(result.to_json()) if as_json else show(result.parts())


def _rows(reading: Reading, source: str) -> tuple[list[str], list[Any] | None]:
    """The labelled rows or, if there are none, all the texts."""
    dataset, _ = read_every_row(source, **vars(reading))
    for sentence in what_was_read(dataset):
        tell(sentence.text, "yellow" if sentence.tone == "warning" else "")
    return (dataset.texts, dataset.labels) if dataset else (dataset.unlabelled, None)
