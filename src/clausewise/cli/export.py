"""`clausewise export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from clausewise import data
from clausewise.cli.options import DeviceOption, JsonOption, ModelArgument, Reading, input_paths, reads_data
from clausewise.cli.shared import open_model, print_json


@reads_data
def export(
    reading: Reading,
    model: ModelArgument,
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write.")],
    source: Annotated[
        str | None, Argument(metavar="[DATA]", help="Labelled rows on which to check the export against the model.")
    ] = None,
    format: Annotated[str, Option(metavar="NAME", help="onnx, onnx-int8 or sentence-transformers.")] = "onnx",
    force: Annotated[
        bool, Option("--force", help="Keep an int8 export even if it loses over one point of accuracy.")
    ] = False,
    device: DeviceOption = "auto",
    as_json: JsonOption = False,
) -> None:
    """Write a model for ONNX Runtime or sentence-transformers, and check that it gives the same answers."""
    data.check_output(output, inputs=input_paths(source), formats=[])
    opened = open_model(model, device)
    texts, labels = reading.for_model(opened).read_pair(source) or (None, None)

    from clausewise.api.export import export
    from clausewise.report.render import show

    result = export(opened, output, format, texts=texts, labels=labels, force=force, verbose=True)
    return print_json(result.to_json()) if as_json else show(result.parts())
