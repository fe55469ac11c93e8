"""Fitting confidence and abstention again on other rows."""

from typing import Any, Self

from clausewise.calibration.recalibrate import recalibrate
from clausewise.core.messages import counted
from clausewise.core.progress import Reporter
from clausewise.core.result import Part, Result, Sentence, Table, as_json
from clausewise.model.predictor import Predictor, check_options
from clausewise.model.record import Recalibration


def calibrate(
    model: Predictor,
    texts: Any,
    labels: Any,
    reporter: Reporter,
    *,
    out_of_scope: Any = None,
    target_accuracy: float | None = None,
) -> Predictor:
    """The model with its confidence and abstention fitted on these rows. It aims at `target_accuracy`, or at none."""
    check_options("auto", target_accuracy)
    return recalibrate(model, texts, labels, out_of_scope, target_accuracy, reporter).with_record(notes=reporter.notes)


class CalibrationResult(Result):
    """What `calibrate` found. `model` is the folder that the new model was saved in."""

    model: str
    found: Recalibration
    notes: list[str]

    @classmethod
    def of(cls, model: Predictor, folder: str) -> Self:
        assert model.record.training.calibration
        return cls(folder, model.record.training.calibration, model.record.notes)

    def to_json(self) -> dict[str, Any]:
        return {"model": self.model, **as_json(self.found), "notes": self.notes}

    def parts(self) -> list[Part]:
        found = self.found
        outside = f", {found.out_of_scope_rows:,} of them out of scope" if found.out_of_scope_rows else ""
        line = f"Saved {self.model}: calibrated on {counted(found.rows, 'row')}{outside}."
        if found.target_accuracy:
            line += f" They {'reach' if found.reached else 'do not reach'} the target of {found.target_accuracy:.1%}."
        heads = ["", "Answered", "Accuracy on those", *(["Out of scope rejected"] if outside else [])]
        caption = "In brackets are 95% intervals. On new texts, expect the cross-validated figures."
        table = Table(heads, [], caption=caption)
        for stage, scores in {"Before": found.before, "Now": found, "Cross-validated": found.cross_validated}.items():
            shares = [
                _share(scores.coverage, scores.coverage_interval),
                _share(scores.covered_accuracy, scores.covered_accuracy_interval),
                _share(scores.rejected, scores.rejected_interval),
            ]
            table.rows.append([stage, *shares[: len(heads) - 1]])
        return [Sentence(line), table]


def _share(share: float | None, interval: list[float] | None) -> str:
    return f"{share:.1%} ({100 * interval[0]:.0f} to {100 * interval[1]:.0f})" if interval else "n/a"
