"""`clausewise summarize`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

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
from clausewise.cli.report_output import checked_page, deliver
from clausewise.cli.shared import model_files, open_model
from clausewise.core.errors import InputError
from clausewise.core.messages import listed
from clausewise.core.wording import short_name
from clausewise.data.own_columns import column_among
from clausewise.report.console import tell


@reads_data
def summarize(
    reading: Reading,
    model: ModelArgument,
    source: Annotated[str, Argument(metavar="DATA", help="A file of texts; - for standard input.")],
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Write a page with charts (.html), or the JSON (.json)."),
    ] = None,
    by: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Compare the rows by this one column. Dates are grouped into periods."),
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

    page = checked_page(output, [*input_paths(source, labelled), *model_files(model)])
    if source == labelled == "-":
        raise InputError("DATA and --labelled cannot both be standard input. Give one as a file.")
    if by and len(by) > 1:
        raise InputError(f"--by takes one column, but was given {listed(by)}. Run summarize once for each.")
    opened = open_model(model, device, precision, fast=fast)
    reading = reading.for_model(opened)
    name, texts, column, values = _read(reading, source, by[0] if by else None)
    pair = _labelled(reading, labelled)

    names = (short_name(model), short_name(name))
    summary = api.summarize(
        opened,
        texts,
        by=values,
        labelled=pair,
        by_name=column,
        date_order=date_order,
        report=page,
        verbose=True,
        names=names,
    )
    deliver(TerminalSummary(summary), output, as_json)


def _read(reading: Reading, source: str, by: str | None) -> tuple[str, list[str], str | None, list[Any] | None]:
    """The file's name, its texts, and the name and cells of the column `by`."""
    texts, records = [], []
    with reading.stream(source, None) as stream:
        for row in stream:
            texts.append(row.text)
            if by is not None:
                records.append(row.columns)
    for note in stream.notes:
        tell(note)
    if not texts:
        raise InputError(f"{stream.name} has no rows. It needs a text in each row.")
    column, values = (None, None) if by is None else column_among(records, stream.name, by, "by")
    return stream.name, texts, column, values


def _labelled(reading: Reading, source: str | None) -> tuple[list[str], list[Any]] | None:
    """Read it with DATA's flags. If it is laid out differently, use only the flags that concern labels."""
    try:
        return reading.read_pair(source)
    except InputError:
        plain = replace(reading, text=None, encoding=None, separator=None, header=None, sheet=None)
        if plain == reading or source == "-":
            raise
        return plain.read_pair(source)
