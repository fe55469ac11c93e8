"""`export`: a model in another engine's format."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from clausewise.deploy.result import ExportResult
from clausewise.report.progress import make_reporter
from clausewise.task.ordered import scales_of

if TYPE_CHECKING:
    from clausewise.model.predictor import Predictor


def export(
    model: "Predictor",
    path: str | Path,
    format: str = "onnx",
    *,
    texts: Any = None,
    labels: Any = None,
    force: bool = False,
    verbose: bool = False,
) -> ExportResult:
    """Write the folder, and keep it only if it answers as the model does on `texts`, or else on bundled texts."""
    from clausewise.deploy.export import write_export

    check, loss = write_export(model, Path(path).expanduser(), format, texts, labels, force, make_reporter(verbose))
    needs = model.record.training.text_columns, model.features.names
    return ExportResult(
        str(path),
        check,
        loss,
        texts is None,
        *needs,
        ordered=bool(scales_of(model.task)),
        sentiment=bool(model.sentiment),
    )
