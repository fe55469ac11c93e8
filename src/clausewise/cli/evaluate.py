"""`clausewise evaluate`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

from clausewise import data
from clausewise.api import evaluate as api
from clausewise.cli.calibrate import OutOfScopeOption
from clausewise.cli.explain import MethodOption, UnitOption
from clausewise.cli.options import (
    DataArgument,
    DeviceOption,
    FastOption,
    JsonOption,
    ModelArgument,
    PrecisionOption,
    Reading,
    TargetAccuracyOption,
    input_paths,
    reads_data,
)
from clausewise.cli.shared import model_files, open_model, print_json, tags_of
from clausewise.core.files import write_text
from clausewise.data.own_columns import column_of, identifiers
from clausewise.report.console import tell
from clausewise.report.wording import short_name


@reads_data
def evaluate(
    reading: Reading,
    model: ModelArgument,
    source: DataArgument,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="The report as .html, or the scores as .json.")
    ] = None,
    against: Annotated[
        str | None, Option(metavar="MODEL", help="An older model. Shows what changed, and the rows fixed and broken.")
    ] = None,
    by: Annotated[
        str | None, Option(metavar="COLUMN", help="Score the rows of each value of this column apart.")
    ] = None,
    out_of_scope: OutOfScopeOption = None,
    explanations: Annotated[
        bool,
        Option("--explanations", help="Measure the explanations, also against a rationales column if there is one."),
    ] = False,
    method: MethodOption = "auto",
    unit: UnitOption = "clause",
    attention: Annotated[bool, Option("--attention", help="Measure the backbone's self-attention.")] = False,
    target_accuracy: TargetAccuracyOption = None,
    fast: FastOption = False,
    precision: PrecisionOption = None,
    device: DeviceOption = "auto",
    as_json: JsonOption = False,
) -> None:
    """Score a model on labelled texts, set it against an older one, and write a report on its mistakes."""
    if output:
        inputs = [*input_paths(source), *model_files(model), *(model_files(against) if against else ())]
        data.check_output(output, inputs=inputs, formats=[".html", ".json"])
    page = output if output and output.name.lower().endswith(".html") else None
    opened = open_model(model, device, precision, target_accuracy, fast=fast)
    older = open_model(against, device, precision, target_accuracy) if against else None
    dataset = reading.read(source, tags_of(opened))
    column, values = (None, None) if by is None else column_of(dataset, by, "by")
    rationales = dataset.spans("rationales") if explanations else None
    clauses = dataset.spans("clauses") if (explanations or page or older) and unit == "clause" else None

    from clausewise.analysis.findings import Source

    asked: dict = {"attention": attention, "explanations": explanations, "method": method, "unit": unit, "by": values}
    asked |= {"rationales": rationales, "clauses": clauses, "against": older, "out_of_scope": out_of_scope}
    ids, older_name = identifiers(dataset), short_name(against) if against else ""
    names = Source(short_name(model), short_name(dataset.name), dataset.rows, ids, older_name, column or "")
    scores = api.evaluate(opened, dataset.texts, dataset.labels, report=page, verbose=True, source=names, **asked)
    if output and not page:
        write_text(output, json.dumps(scores, indent=2, default=str) + "\n")
    if as_json:
        print_json(scores)
    else:
        from clausewise.report.terminal_scores import show_scores

        show_scores(scores, names.against, names.by)
    if output:
        tell(f"Wrote {output}.")
