"""`clausewise explain`."""

import sys
from collections.abc import Iterator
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
from clausewise.cli.shared import model_files, open_model, row_batches
from clausewise.core.messages import counted
from clausewise.core.values import as_texts
from clausewise.data.annotations import spans_in
from clausewise.data.output import ROW_FORMATS
from clausewise.report.console import tell
from clausewise.report.wording import page_subtitle

if TYPE_CHECKING:
    from clausewise.explain.explanation import ExplainedText
    from clausewise.model.predictor import Predictor

MethodOption = Annotated[
    str, Option(metavar="NAME", help="auto, combined, attention, shapley, occlusion, alone, gradients or cam.")
]
UnitOption = Annotated[str, Option(metavar="clause|word|punctuation", help="What gets a score.")]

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
            help="An .html page, or a .jsonl, .json, .csv, .tsv, .xlsx or .parquet file.",
        ),
    ] = None,
    method: MethodOption = "auto",
    unit: UnitOption = "clause",
    classes: Annotated[
        list[str] | None,
        Option("--class", metavar="LABEL", help="The class to explain. By default, the predicted one. Repeatable."),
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
    with reading.stream(source, texts, output) as stream:
        opened = open_model(model, device, precision, target_accuracy, fast=fast)
        options: dict[str, Any] = {"method": method, "unit": unit, "label": classes}
        if output is None and sys.stdout.isatty():
            from clausewise.report.terminal_explanations import show_explanations

            show_explanations(result for _, result in _explanations(opened, stream, options, _ROWS_FOR_A_TERMINAL))
            return
        from clausewise.report.progress import TerminalReporter

        total = reading.count(source)
        results = TerminalReporter().counting(
            "Explaining",
            _explanations(opened, stream, options, _ROWS_FOR_A_FILE),
            total and total * len(classes or [None]),
        )
        if output and output.name.lower().endswith(".html"):
            from clausewise.report.pages import write_explanations

            count = write_explanations(
                (result for _, result in results), output, subtitle=page_subtitle(model, source and stream.name)
            )
        else:
            spreadsheet = output is not None and bool(_SPREADSHEETS & {*output.name.lower().split(".")[-2:]})
            rows = (_output_row(row, result, stream.text_columns, spreadsheet) for row, result in results)
            count = data.write_rows(rows, output, raw=raw)
    if output:
        tell(f"Wrote {counted(count, 'row')} to {output}.")


def _explanations(
    model: "Predictor", stream: data.RowStream, options: dict[str, Any], size: int
) -> Iterator[tuple[data.Row, "ExplainedText"]]:
    from clausewise.explain.run import explain

    explain(model, [], **options)  # Refuses a wrong option before any row is read.
    for rows in row_batches(stream, model, size):
        clauses = None
        if options["unit"] == "clause":
            clauses = [spans_in(row.columns, "clauses", row.text, stream.name, row.number) for row in rows]
        found = explain(model, as_texts([row.text for row in rows]), clauses=clauses, **options)
        yield from zip((row for row in rows for _ in options["label"] or [None]), found, strict=True)


def _output_row(
    row: data.Row, explanation: "ExplainedText", text_columns: list[str], spreadsheet: bool
) -> dict[str, Any]:
    columns, results = row.columns, explanation.to_cells() if spreadsheet else explanation.to_dict()
    if text_columns == ["text"]:  # The same text: it keeps its place, with no copy as `input_text`.
        columns = columns | {"text": results.pop("text")}
    return data.with_results(columns, results)
