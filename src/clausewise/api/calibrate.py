"""Fitting confidence and abstention again on other rows."""

from typing import TYPE_CHECKING, Any

from clausewise.report.progress import make_reporter

if TYPE_CHECKING:
    from clausewise.model.predictor import Predictor


def calibrate(
    model: "Predictor", texts: Any, labels: Any, out_of_scope: Any, target_accuracy: float | None, *, verbose: bool
) -> "Predictor":
    """The model with its confidence and abstention fitted on these rows, and the notes of that."""
    from clausewise.calibration.recalibrate import recalibrate

    reporter = make_reporter(verbose)
    return recalibrate(model, texts, labels, out_of_scope, target_accuracy, reporter).with_record(notes=reporter.notes)
