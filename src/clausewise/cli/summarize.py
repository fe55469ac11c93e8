"""`clausewise summarize`."""

import json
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
from clausewise.cli.shared import model_files, open_model, print_json, tags_of
from clausewise.core.errors import InputError
from clausewise.core.files import write_text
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
        str | None, Option(metavar="COLUMN", help="Compare the rows by this column. Dates are grouped into periods.")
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
    if output:
        inputs = [*input_paths(source, labelled), *model_files(model)]
        data.check_output(output, inputs=inputs, formats=[".html", ".json"])
    if source == labelled == "-":
        raise InputError("DATA and --labelled cannot both be standard input. Give one as a file.")
    page = output if output and output.name.lower().endswith(".html") else None
    name, texts, column, values = _read(reading, source, by)
    opened = open_model(model, device, precision, fast=fast)
    pair = _labelled(reading, labelled, tags_of(opened))

    names = (short_name(model), short_name(name))
    summary = api.summarize(
        opened, texts, by=values, labelled=pair, by_name=column, report=page, verbose=True, names=names
    )
    if output and not page:
        write_text(output, json.dumps(summary.to_json(), indent=2) + "\n")
    if as_json:
        print_json(summary.to_json())
    else:
        from clausewise.report.terminal_summary import show_summary

        show_summary(summary)
    if output:
        tell(f"Wrote {output}.")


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


def _labelled(reading: Reading, source: str | None, tags: list[Any] | None) -> tuple[list[str], list[Any]] | None:
    """Read it with DATA's flags. If it is laid out differently, use only the flags that concern labels."""
    try:
        return reading.read_pair(source, tags)
    except InputError:
        plain = replace(reading, text=None, encoding=None, separator=None, header=None, sheet=None)
        if plain == reading or source == "-":
            raise
        return plain.read_pair(source, tags)
