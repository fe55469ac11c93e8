"""`clausewise calibrate`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from clausewise import data
from clausewise.api import calibrate as api
from clausewise.cli.options import (
    DataArgument,
    DeviceOption,
    JsonOption,
    ModelArgument,
    PrecisionOption,
    Reading,
    TargetAccuracyOption,
    input_paths,
    reads_data,
)
from clausewise.cli.shared import print_json, tags_of
from clausewise.core import result as results
from clausewise.persistence import folder

OutOfScopeOption = Annotated[
    str | None, Option(metavar="LABEL", help="The label of the rows that fit no class, which the model should reject.")
]


@reads_data
def calibrate(
    reading: Reading,
    model: ModelArgument,
    source: DataArgument,
    output: Annotated[Path, Option("--output", "-o", metavar="NEW", help="The folder to save the new model in.")],
    out_of_scope: OutOfScopeOption = None,
    target_accuracy: TargetAccuracyOption = None,
    precision: PrecisionOption = None,
    device: DeviceOption = "auto",
    as_json: JsonOption = False,
) -> None:
    """Fit a model's confidence and abstention on labelled texts like those that it meets in use."""
    from clausewise.model.predictor import check_options
    from clausewise.persistence import store
    from clausewise.report.terminal_update import show_calibration

    check_options(precision or "fp32", target_accuracy or None)
    data.check_output(output, inputs=input_paths(source, model), formats=[])
    folder.check_target(output)
    opened = store.load(model, device, bars=True)
    stored = opened.calibration.target_accuracy
    opened = opened.with_options(precision=precision or "fp32", target_accuracy=stored)
    dataset = reading.read(source, tags_of(opened))
    target = stored if target_accuracy is None else target_accuracy or None
    tuned = api.calibrate(opened, dataset.texts, dataset.labels, out_of_scope, target, verbose=True)
    store.save(tuned, output)
    result = {"model": str(output), **results.as_json(tuned.record.training.calibration)}
    if as_json:
        print_json(result | {"notes": tuned.record.notes})
    else:
        show_calibration(result)
