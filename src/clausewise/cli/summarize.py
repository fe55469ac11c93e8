"""`clausewise summarize`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from clausewise import data
from clausewise.api import summarize as api
from clausewise.cli.options import (
    DeviceOption,
    FastOption,
    JsonOption,
    ModelArgument,
    PrecisionOption,
    Reading,
    input_paths,
    reads_data,
)
from clausewise.cli.shared import model_files, open_model, print_result
from clausewise.core.errors import InputError
from clausewise.core.wording import short_name
from clausewise.report.console import tell


@reads_data
def summarize(
    reading: Reading,
    model: ModelArgument,
    source: Annotated[str, Argument(metavar="DATA", help="A file of texts; - for standard input.")],
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write a page with charts (.html), a workbook (.xlsx) or the JSON (.json).",
        ),
    ] = None,
    by: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Compare the rows by this column. Dates are grouped into periods. Repeatable."),
    ] = None,
    rating: Annotated[
        str | None, Option(metavar="COLUMN", help="The column of stars or scores, to tell what each complaint costs.")
    ] = None,
    date_order: Annotated[
        str | None,
        Option(metavar="dmy|mdy|ymd", help="The order of day, month and year, if the dates of --by do not show it."),
    ] = None,
    labelled: Annotated[
        str | None,
        Option(metavar="FILE", help="Labelled rows for measuring the model's errors. By default, its held-out rows."),
    ] = None,
    fast: FastOption = False,
    precision: PrecisionOption = None,
    device: DeviceOption = "auto",
    as_json: JsonOption = False,
) -> None:
    """Count the texts of each class, corrected for the model's errors, and show their most common reasons."""
    from clausewise.report.terminal_summary import TerminalSummary

    if output:
        data.check_output(output, inputs=[*input_paths(source, labelled), *model_files(model)], formats=api.FORMATS)
    if source == labelled == "-":
        raise InputError("DATA and --labelled cannot both be standard input. Give one as a file.")
    opened = open_model(model, device, precision, fast=fast)
    reading = reading.for_model(opened)
    with reading.stream(source, None) as stream:
        summary = api.summarize(
            opened,
            stream,
            by=by,
            rating=rating,
            labelled=_labelled(reading, labelled),
            date_order=date_order,
            report=output,
            verbose=True,
            model_name=short_name(model),
        )
    for note in stream.notes:
        tell(note)
    print_result(TerminalSummary(summary), as_json)
    if output:
        tell(f"Wrote {output}.")


def _labelled(reading: Reading, source: str | None) -> tuple[list[str], list[Any]] | None:
    """Read it with DATA's flags. If it is laid out differently, use only the flags that concern labels."""
    try:
        return reading.read_pair(source)
    except InputError:
        plain = replace(reading, text=None, encoding=None, separator=None, header=None, sheet=None)
        if plain == reading or source == "-":
            raise
        return plain.read_pair(source)
