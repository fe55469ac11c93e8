"""`clausewise predict`."""

import sys
from collections.abc import Iterator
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
    RowsOption,
    TargetAccuracyOption,
    TextsArgument,
    input_paths,
    reads_data,
)
from clausewise.cli.shared import model_files, open_model, row_batches
from clausewise.core.messages import counted
from clausewise.data.output import ROW_FORMATS
from clausewise.report.console import tell
from clausewise.report.wording import page_subtitle

if TYPE_CHECKING:
    from clausewise.model.predictor import Predictor

_ROWS_FOR_A_TERMINAL = 256
_Results = Iterator[tuple[data.Row, dict[str, Any]]]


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
) -> None:
    """Predict the label of each text: one row out for each row in."""
    page = output if per_clause and output and output.name.lower().endswith(".html") else None
    if output:
        formats = [".html", *ROW_FORMATS] if per_clause else ROW_FORMATS
        data.check_output(output, inputs=[*input_paths(source), *model_files(model)], formats=formats)
    with reading.stream(source, texts, output) as stream:
        opened = open_model(model, device, precision, target_accuracy, fast=fast)
        if output is None and sys.stdout.isatty():
            _show(opened, _predictions(opened, stream, per_clause, _ROWS_FOR_A_TERMINAL), per_clause)
            return
        from clausewise.report.progress import TerminalReporter

        results = TerminalReporter().counting(
            "Predicting", _predictions(opened, stream, per_clause), reading.count(source)
        )
        if page:
            from clausewise.report.pages import write_clause_labels

            count = write_clause_labels(
                _with_texts(results), page, subtitle=page_subtitle(model, source and stream.name)
            )
        else:
            count = data.write_rows(
                (data.with_results(row.columns, result) for row, result in results), output, raw=raw
            )
    if output:
        tell(f"Wrote {counted(count, 'row')} to {output}.")


def _predictions(model: "Predictor", stream: data.RowStream, per_clause: bool, *size: int) -> _Results:
    from clausewise.explain.clause_labels import predict_clauses

    for rows in row_batches(stream, model, *size):
        texts = [row.text for row in rows]
        yield from zip(rows, predict_clauses(model, texts) if per_clause else model.predict_rows(texts), strict=True)


def _with_texts(results: _Results) -> Iterator[dict[str, Any]]:
    return ({"text": row.text, **result} for row, result in results)


def _show(model: "Predictor", results: _Results, per_clause: bool) -> None:
    from clausewise.report.clause_labels import show_clause_labels
    from clausewise.report.terminal import show_predictions

    if per_clause:
        show_clause_labels(_with_texts(results))
    else:
        show_predictions(_with_texts(results), model.task.classes, model.task.multi_label)
