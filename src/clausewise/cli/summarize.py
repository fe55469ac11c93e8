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
    PrecisionOption,
    Reading,
    input_paths,
    reads_data,
)
from clausewise.cli.shared import is_model, model_files, open_model, print_result
from clausewise.core.errors import InputError
from clausewise.core.wording import short_name
from clausewise.report.console import tell


@reads_data
def summarize(
    reading: Reading,
    model: Annotated[
        str | None,
        Argument(metavar="[MODEL]", help="A model whose classes to count. Without one, the topics are discovered."),
    ] = None,
    source: Annotated[str | None, Argument(metavar="DATA", help="A file of texts, or - for standard input.")] = None,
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
    classes: Annotated[
        str | None,
        Option(metavar="NAMES|FILE", help="Your own topics: names separated by commas, or a file from discover."),
    ] = None,
    topics: Annotated[
        int | None, Option(metavar="N", help="How many topics to discover. By default, the texts decide.")
    ] = None,
    sentiment: Annotated[
        bool | None,
        Option(
            "--sentiment/--no-sentiment",
            help="Whether to tell praise from complaint. By default it is done, unless MODEL was trained without "
            "sentiment and there is no --rating.",
        ),
    ] = None,
    date_order: Annotated[
        str | None,
        Option(metavar="dmy|mdy|ymd", help="The order of day, month and year, if the dates of --by do not show it."),
    ] = None,
    labelled: Annotated[
        str | None,
        Option(metavar="FILE", help="Labelled rows for measuring the model's errors. By default, its held-out rows."),
    ] = None,
    backbone: Annotated[
        str, Option(metavar="NAME", help="Without MODEL: a pretrained encoder, in place of the defaults.")
    ] = "auto",
    fast: FastOption = False,
    precision: PrecisionOption = None,
    device: DeviceOption = "auto",
    as_json: JsonOption = False,
) -> None:
    """Tell what people praise and complain about, what that costs in stars, and what is changing."""
    from clausewise.data.class_list import read_classes
    from clausewise.report.terminal_summary import TerminalSummary

    if source is None:
        model, source = None, model
    if source is None or (model is None and is_model(source)):
        raise InputError("Give DATA, the file of texts to summarize: clausewise summarize [MODEL] DATA.")
    if output:
        inputs = [*input_paths(source, labelled, classes), *(model_files(model) if model else [])]
        data.check_output(output, inputs=inputs, formats=api.FORMATS)
    if source == labelled == "-":
        raise InputError("DATA and --labelled cannot both be standard input. Give one as a file.")
    if model is None and (fast or precision):
        raise InputError(f"{'--fast' if fast else '--precision'} says how to run a MODEL, and none is given.")
    named = None if classes is None else read_classes(classes)
    opened = None if model is None else open_model(model, device, precision, fast=fast)
    reading = reading.for_model(opened) if opened else reading
    with reading.stream(source, None) as stream:
        summary = api.summarize(
            opened,
            stream,
            by=by,
            rating=rating,
            topics=api.TopicSource(named, topics, backbone, device),
            sentiment=sentiment,
            labelled=_labelled(reading, labelled),
            date_order=date_order,
            report=output,
            verbose=True,
            model_name=short_name(model) if model else "",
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
