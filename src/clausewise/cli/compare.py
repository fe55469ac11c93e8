"""`clausewise compare`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from clausewise import data
from clausewise.api import compare as api
from clausewise.cli.options import (
    ClassWeightOption,
    DataArgument,
    DeviceOption,
    EpochsOption,
    JsonOption,
    PrecisionOption,
    Reading,
    ValidOption,
    input_paths,
    reads_data,
)
from clausewise.cli.report_output import ReportOption, checked_page, deliver
from clausewise.core.settings import split_specs
from clausewise.report.console import tell


@reads_data
def compare(
    reading: Reading,
    source: DataArgument,
    backbone: Annotated[
        list[str] | None, Option(metavar="NAME", help="A backbone, as for train. Repeatable. Default: auto.")
    ] = None,
    augment: Annotated[
        list[str] | None,
        Option(
            metavar="NAME", help="A method to compare with plain training, as for train. Repeatable. Default: atmix."
        ),
    ] = None,
    control: Annotated[
        list[str] | None,
        Option(
            metavar="steps|repeat",
            help="Add a run without mixing. steps trains for as many steps as the method does, and repeat trains on "
            "the misclassified rows again. Repeatable.",
        ),
    ] = None,
    seeds: Annotated[int, Option(metavar="N", help="How many times to train each model.")] = 3,
    test: Annotated[
        str | None, Option(metavar="FILE", help="Rows to score. By default, each seed holds out a fifth of DATA.")
    ] = None,
    valid: ValidOption = None,
    metric: Annotated[str, Option(metavar="accuracy|macro_f1", help="The score to compare.")] = "accuracy",
    epochs: EpochsOption = None,
    class_weight: ClassWeightOption = None,
    precision: PrecisionOption = None,
    runs: Annotated[
        Path, Option(metavar="FILE", help="Keeps each finished run, so that the same command continues after a stop.")
    ] = Path("clausewise-runs.jsonl"),
    output: ReportOption = None,
    device: DeviceOption = "auto",
    as_json: JsonOption = False,
) -> None:
    """Find out which backbone or mixing method helps on your data, and whether that is more than luck."""
    inputs = input_paths(source, test, valid)
    data.check_output(runs, inputs=inputs, formats=[".jsonl"])
    page = checked_page(output, inputs)
    dataset = reading.read(source)
    test_pair, valid_pair = reading.read_pair(test), reading.read_pair(valid)

    from clausewise.api.train import with_trees

    tell(f"Finished runs are kept in {runs}, and not run again.")
    result = api.run_comparison(
        dataset.texts,
        dataset.labels,
        backbones=split_specs(backbone or ["auto"]),
        augments=[with_trees(spec, dataset.trees()) for spec in split_specs(augment or ["atmix"])],
        controls=split_specs(control or []),
        seeds=seeds,
        test=test_pair,
        validation=valid_pair,
        metric=metric,
        epochs=epochs,
        class_weight=class_weight,
        precision=precision or "auto",
        runs=runs,
        report=page,
        verbose=True,
        device=device,
    )
    deliver(result, output, as_json)
