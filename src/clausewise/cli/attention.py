"""`clausewise attention`."""

import sys
import warnings
from pathlib import Path
from typing import Annotated

from typer import Option

from clausewise import data
from clausewise.cli.options import DeviceOption, JsonOption, ModelArgument
from clausewise.cli.shared import open_model, print_json
from clausewise.report.console import tell


def attention(
    model: ModelArgument,
    text: Annotated[str, Option("--input", metavar="TEXT", help="The text to look at.")],
    layer: Annotated[int | None, Option(metavar="N", help="The layer, counted from 1. By default, the last.")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Draw a heat map in this .html, .svg or .png file.")
    ] = None,
    device: DeviceOption = "auto",
    as_json: JsonOption = False,
) -> None:
    """Draw the self-attention between the words of one text."""
    if output:
        data.check_output(output, formats=[".html", ".svg", ".png"])
    from clausewise.api import attention as api
    from clausewise.report.render import show

    found = api.attention(open_model(model, device), text, layer)
    if output:
        with warnings.catch_warnings(record=True) as caught:
            found.save(output)
        for warning in caught:
            tell(f"Warning: {warning.message}", "yellow")
        tell(f"Wrote {output}.")
    if as_json or not (output or sys.stdout.isatty()):
        print_json({"text": text, **found.to_json()})
    elif not output:
        show(found.parts())
