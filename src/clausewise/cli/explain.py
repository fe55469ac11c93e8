"""`clausewise explain`."""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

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
    TargetAccuracyOption,
    TextsArgument,
    input_paths,
    reads_data,
)
from clausewise.cli.shared import headed, model_files, open_model, page_subtitle
from clausewise.core.messages import counted
from clausewise.data.output import ROW_FORMATS
from clausewise.report.console import tell

if TYPE_CHECKING:
    from clausewise.api.explain import Explanation

MethodOption = Annotated[
    str,
    Option(
        metavar="NAME", help="How to score: auto, combined, attention, shapley, occlusion, alone, gradients or cam."
    ),
]
UnitOption = Annotated[str, Option(metavar="clause|word|punctuation", help="The parts of a text that get a score.")]

# Explaining is slower than predicting, so smaller batches keep the output and the count moving.
_ROWS_FOR_A_TERMINAL, _ROWS_FOR_A_FILE = 16, 128
_SPREADSHEETS = {"csv", "tsv", "xlsx"}


@reads_data
def explain(
    reading: Reading,
    model: ModelArgument,
    source: TextsArgument = None,
    texts: InputOption = None,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write an .html page, or a .jsonl, .json, .csv, .tsv, .xlsx or .parquet file.",
        ),
    ] = None,
    method: MethodOption = "auto",
    unit: UnitOption = "clause",
    classes: Annotated[
        list[str] | None,
        Option(
            "--class",
            metavar="LABEL",
            help="The class, parent or label column to explain. By default, the predicted class. Repeatable.",
        ),
    ] = None,
    raw: RawOption = False,
    target_accuracy: TargetAccuracyOption = None,
    fast: FastOption = False,
    precision: PrecisionOption = None,
    device: DeviceOption = "auto",
) -> None:
    """Show which clauses or words decided each prediction."""
    if output:
        data.check_output(output, inputs=[*input_paths(source), *model_files(model)], formats=[".html", *ROW_FORMATS])
    opened = open_model(model, device, precision, target_accuracy, fast=fast)
    reading = reading.for_model(opened)
    with reading.stream(source, texts, output) as stream:
        from clausewise.api.explain import explain_stream
        from clausewise.report.progress import TerminalReporter

        reporter = TerminalReporter()
        explained = partial(explain_stream, opened, stream, reporter, method=method, unit=unit, labels=classes)
        if output is None and sys.stdout.isatty():
            from clausewise.report.terminal_explanations import show_explanations

            show_explanations(result for _, result in explained(size=_ROWS_FOR_A_TERMINAL))
            return
        with reporter.stage("Explaining", reading.count(source)) as advance:
            results = explained(size=_ROWS_FOR_A_FILE, advance=advance)
            if output and output.name.lower().endswith(".html"):
                from clausewise.report.pages import write_explanations

                subtitle = page_subtitle(model, source and stream.name)
                count = write_explanations(headed(results, stream), output, subtitle=subtitle)
            else:
                spreadsheet = output is not None and bool(_SPREADSHEETS & {*output.name.lower().split(".")[-2:]})
                rows = (_output_row(row, result, stream.text_columns, spreadsheet) for row, result in results)
                count = data.write_rows(rows, output, raw=raw)
    if output:
        tell(f"Wrote {counted(count, 'row')} to {output}.")


def _output_row(
    row: data.Row, explanation: "Explanation", text_columns: list[str], spreadsheet: bool
) -> dict[str, Any]:
    columns, results = row.columns, explanation.to_cells() if spreadsheet else explanation.to_dict()
    if text_columns == ["text"]:  # The same text: it keeps its place, with no copy as `input_text`.
        columns = columns | {"text": results.pop("text")}
    return data.with_results(columns, results)
