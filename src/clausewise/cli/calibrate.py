"""`clausewise calibrate`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from clausewise import data
from clausewise.api import models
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
from clausewise.cli.shared import print_result
from clausewise.core.settings import check_share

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
    """Tune a model's confidence, and when it abstains, on labelled texts from real use."""
    from clausewise.api import calibrate as api
    from clausewise.report.progress import TerminalReporter

    check_share("target_accuracy", target_accuracy or None)
    data.check_output(output, inputs=input_paths(source, model), formats=[])
    models.check_target(output)
    reporter = TerminalReporter()
    opened = models.open_model(model, reporter, device=device, precision=precision)
    dataset = reading.for_model(opened).read(source)
    target = opened.calibration.target_accuracy if target_accuracy is None else target_accuracy or None
    tuned = api.calibrate(
        opened, dataset.texts, dataset.labels, reporter, out_of_scope=out_of_scope, target_accuracy=target
    )
    models.save(tuned, output)
    print_result(api.CalibrationResult.of(tuned, str(output)), as_json)
