"""Opening, saving and describing a model. The commands, the estimator and the pages all open one in this way."""

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from clausewise.core.progress import Reporter

if TYPE_CHECKING:
    from clausewise.api.description import ModelDescription
    from clausewise.model.predictor import Predictor


def open_model(
    name: str | Path,
    reporter: Reporter,
    *,
    device: str = "auto",
    precision: str | None = None,
    target_accuracy: float | None = None,
    fast: bool = False,
    arguments: Collection[str] = (),
) -> "Predictor":
    """A saved folder, an ONNX export, or a fine-tuned classifier's folder or hub name.

    It has the precision and the target that it was saved with, unless others are given. A `target_accuracy` of 0 sets
    the saved one aside. `arguments` are further settings that the folder may hold, such as those of a subclass.
    """
    from clausewise.model.predictor import check_options
    from clausewise.persistence import store

    check_options(precision or "auto", target_accuracy or None)
    model = store.load(name, device, arguments, bars=reporter.watched)
    model = model.with_options(
        precision=precision or model.record.settings.get("precision", "auto"),
        target_accuracy=model.calibration.target_accuracy if target_accuracy is None else target_accuracy or None,
    )
    return make_fast(model, reporter) if fast else model


def make_fast(model: "Predictor", reporter: Reporter) -> "Predictor":
    """The model as a cascade in 8 bits, with a warning if it cannot have all of that."""
    from clausewise.model.fast import made_fast

    model, note = made_fast(model, reporter.show_warning)
    if note:
        reporter.warn(note)
    return model


def warn_of_target(model: "Predictor", reporter: Reporter) -> None:
    """Warn if the model's target accuracy is out of reach, or makes it abstain less than it would without one."""
    if shortfall := model.calibration.shortfall():
        reporter.warn(shortfall)


def is_saved(path: str | Path) -> bool:
    """Whether this is a folder that `save` or an export wrote."""
    from clausewise.persistence import folder

    return folder.find(Path(path).expanduser()) is not None


def stamp(path: Path) -> object:
    """A value that changes whenever a file of the model saved there does. None if the folder cannot be read."""
    from clausewise.persistence import folder

    try:
        return folder.stamp(path)
    except OSError:
        return None


def check_target(path: Path) -> None:
    """Refuse, before any work is done, a folder that `save` would refuse."""
    from clausewise.persistence import folder

    folder.check_target(path)


def save(model: "Predictor", path: str | Path) -> None:
    """Write the model's folder. An earlier model there is replaced; any other folder is refused."""
    from clausewise.persistence import store

    store.save(model, Path(path).expanduser())


def describe(model: "Predictor | str | Path") -> "ModelDescription":
    """What a model is. A saved folder is checked against its digests, but its weights are not opened."""
    from clausewise.api.description import ModelDescription
    from clausewise.persistence import summary

    if isinstance(model, str | Path):
        return ModelDescription.of(summary.manifest_at(model))
    return ModelDescription.of(summary.manifest_of(model))
