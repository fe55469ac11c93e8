"""`clausewise evaluate`."""

from itertools import count
from pathlib import Path
from typing import Annotated

from typer import Option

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
from clausewise.cli.report_output import ReportOption, checked_page, deliver
from clausewise.cli.shared import model_files, open_model
from clausewise.core.wording import short_name
from clausewise.data.own_columns import column_of, identifiers
from clausewise.data.provenance import Provenance


@reads_data
def evaluate(
    reading: Reading,
    model: ModelArgument,
    source: DataArgument,
    output: ReportOption = None,
    against: Annotated[
        str | None, Option(metavar="MODEL", help="An older model to compare with. Shows the rows that changed.")
    ] = None,
    by: Annotated[
        str | None, Option(metavar="COLUMN", help="Also give the scores for each value of this column.")
    ] = None,
    out_of_scope: OutOfScopeOption = None,
    explanations: Annotated[
        bool,
        Option(
            "--explanations",
            help="Measure how faithful the explanations are, and how well they match a rationales column.",
        ),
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
    """Score a model on labelled texts, compare it with an older one, or write a report on its mistakes."""
    page = checked_page(output, [*input_paths(source), *model_files(model), *(model_files(against) if against else ())])
    opened = open_model(model, device, precision, target_accuracy, fast=fast)
    older = open_model(against, device, precision, target_accuracy) if against else None
    dataset = (
        reading.for_model(opened)
        .with_features([*opened.features.names, *(older.features.names if older else ())])
        .read(source)
    )
    column, values = ("", None) if by is None else column_of(dataset, by, "by")
    name, older_name = _names(model, against) if against else (short_name(model), "")
    names = Provenance(name, short_name(dataset.name), dataset.rows, identifiers(dataset), older_name, column)
    result = api.evaluate(
        opened,
        dataset.texts,
        dataset.labels,
        attention=attention,
        explanations=explanations,
        method=method,
        unit=unit,
        rationales=dataset.spans("rationales") if explanations else None,
        clauses=dataset.spans("clauses") if (explanations or page or older) and unit == "clause" else None,
        against=older,
        out_of_scope=out_of_scope,
        by=values,
        report=page,
        verbose=True,
        source=names,
    )
    deliver(result, output, as_json)


def _names(*models: str) -> list[str]:
    """Their short names or, where those are alike, the shortest ends of their paths that differ."""
    names, paths = [*map(short_name, models)], [Path(model).resolve().parts for model in models]
    if names[0] != names[1] or paths[0] == paths[1]:
        return names
    depth = next(depth for depth in count(1) if paths[0][-depth:] != paths[1][-depth:])
    return [str(Path(*path[-depth:])) for path in paths]
