"""`clausewise predict`."""

import sys
from functools import partial
from typing import Annotated

from typer import Option

from clausewise import data
from clausewise.cli.options import (
    DeviceOption,
    FastOption,
    InputOption,
    ModelArgument,
    PrecisionOption,
    RawOption,
    Reading,
    RowsOption,
    TargetAccuracyOption,
    TextsArgument,
    input_paths,
    reads_data,
)
from clausewise.cli.shared import headed, model_files, open_model, page_subtitle
from clausewise.core.errors import InputError
from clausewise.core.messages import counted
from clausewise.data.output import ROW_FORMATS
from clausewise.report.console import tell

_ROWS_FOR_A_TERMINAL = 256


@reads_data
def predict(
    reading: Reading,
    model: ModelArgument,
    source: TextsArgument = None,
    texts: InputOption = None,
    output: RowsOption = None,
    per_clause: Annotated[
        bool, Option("--per-clause", help="Also label each clause. The output may then be an .html page.")
    ] = False,
    raw: RawOption = False,
    target_accuracy: TargetAccuracyOption = None,
    fast: FastOption = False,
    precision: PrecisionOption = None,
    device: DeviceOption = "auto",
    ray: Annotated[
        str | None,
        Option(
            metavar="[ADDRESS]",
            help="Share the work out on a Ray cluster: the head's HOST:PORT, auto, or by default one on this machine. "
            "The output may then be a new folder, which gets a file for each file of DATA.",
        ),
    ] = None,
) -> None:
    """Predict the label of each text: one row out for each row in."""
    if ray is not None:
        from clausewise.api.cluster import predict_on_ray
        from clausewise.report.progress import TerminalReporter

        if source is None or texts or output is None:
            raise InputError("With --ray, give DATA, which is a file or a folder, and name the output with -o.")
        if device not in ("auto", "cpu"):
            raise InputError("Ray's workers predict on CPUs, so --device cannot apply.")
        if output.is_file():
            data.check_output(output, inputs=model_files(model))
        opened = open_model(model, "cpu", precision, target_accuracy, fast=fast)
        keywords = reading.for_model(opened).stream_keywords()
        count = predict_on_ray(
            opened, source, output, TerminalReporter(), address=ray, per_clause=per_clause, raw=raw, keywords=keywords
        )
        tell(f"Wrote {counted(count, 'row')} to {output}.")
        return
    page = output if per_clause and output and output.name.lower().endswith(".html") else None
    if output:
        formats = [".html", *ROW_FORMATS] if per_clause else ROW_FORMATS
        data.check_output(output, inputs=[*input_paths(source), *model_files(model)], formats=formats)
    opened = open_model(model, device, precision, target_accuracy, fast=fast)
    reading = reading.for_model(opened)
    with reading.stream(source, texts, output) as stream:
        from clausewise.api.predict import output_rows, predict_stream
        from clausewise.report.progress import TerminalReporter

        reporter = TerminalReporter()
        predicted = partial(predict_stream, opened, stream, reporter, per_clause=per_clause)
        if output is None and sys.stdout.isatty():
            from clausewise.report.terminal_predictions import show_predictions

            show_predictions((result for _, result in predicted(size=_ROWS_FOR_A_TERMINAL)), opened.task)
            return
        results = reporter.counting("Predicting", predicted(), reading.count(source))
        if page:
            from clausewise.report.pages import write_clause_labels

            subtitle = page_subtitle(model, source and stream.name)
            count = write_clause_labels(headed(results, stream), page, subtitle=subtitle)
        else:
            count = data.write_rows(output_rows(results), output, raw=raw)
    if output:
        tell(f"Wrote {counted(count, 'row')} to {output}.")
