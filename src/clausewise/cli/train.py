"""`clausewise train`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from clausewise import data
from clausewise.cli.options import (
    ClassWeightOption,
    DeviceOption,
    EpochsOption,
    JsonOption,
    PrecisionOption,
    RawOption,
    Reading,
    TargetAccuracyOption,
    ValidOption,
    input_paths,
    reads_data,
)
from clausewise.cli.shared import print_json, tags_of, with_given_trees
from clausewise.cli.update import FromOption, open_to_update, refuse_with_from
from clausewise.core.errors import InputError
from clausewise.core.settings import check_share
from clausewise.persistence import folder
from clausewise.persistence.manifest import check_labels
from clausewise.report.console import console, literal, tell
from clausewise.report.wording import from_names, held_out_accuracy, thresholds_line


@reads_data
def train(
    reading: Reading,
    sources: Annotated[list[str], Argument(metavar="DATA...", help="Files or folders of texts; - for standard input.")],
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The folder to save the model in.")],
    origin: FromOption = None,
    classes: Annotated[
        str | None,
        Option(
            metavar="NAMES|FILE",
            help="Names with commas between them, or a file of names and descriptions. DATA then needs no labels.",
        ),
    ] = None,
    backbone: Annotated[
        str,
        Option(
            metavar="NAME",
            help="auto, sanet, sanet-big, sanet-poster, sanet-poster-big, textcnn, or an encoder's hub name or folder. "
            "Settings follow a colon: auto:max_length=128,pooling=cls",
        ),
    ] = "auto",
    augment: Annotated[
        str,
        Option(
            metavar="NAME",
            help="auto, none, atmix, mixup, tmix, ssmix or treemix. Settings follow a colon, and a plus sign "
            "combines methods: atmix:mixnum=3,synnum=2+mixup",
        ),
    ] = "auto",
    preset: Annotated[
        str, Option(metavar="fast|balanced|best", help="Time against accuracy. best takes a base-size encoder.")
    ] = "balanced",
    teacher: Annotated[
        str | None, Option(metavar="MODEL", help="A stronger model that labels clause mixes for sanet or textcnn.")
    ] = None,
    unlabelled: Annotated[
        str | None, Option(metavar="FILE", help="Further texts, for self-training or a teacher.")
    ] = None,
    rationales: Annotated[
        str | None,
        Option(metavar="COLUMN|none", help="The marked evidence, as quotes or offsets. By default, rationales."),
    ] = None,
    ignore: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="Boilerplate to remove, now and in every use of the model. Repeatable."),
    ] = None,
    valid: ValidOption = None,
    epochs: EpochsOption = None,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same model.")] = 0,
    class_weight: ClassWeightOption = None,
    target_accuracy: TargetAccuracyOption = None,
    precision: PrecisionOption = None,
    resume: Annotated[bool, Option("--resume", help="Continue an interrupted run of the same command.")] = False,
    save_mixes: Annotated[
        Path | None, Option(metavar="FILE", help="Write each mixed text with its target, donor and score.")
    ] = None,
    raw: RawOption = False,
    device: DeviceOption = "auto",
    as_json: JsonOption = False,
) -> None:
    """Train a classifier on files of texts: labelled, partly labelled, or with class names alone."""
    check_share("target_accuracy", target_accuracy or None)
    inputs = input_paths(*sources, valid, unlabelled, teacher, origin, classes)
    folder.check_target(output)
    data.check_output(output, inputs=inputs, formats=[])
    if save_mixes:
        data.check_output(save_mixes, inputs=inputs)
    if origin:
        changed = {"backbone": backbone != "auto", "preset": preset != "balanced"}
        refuse_with_from(**changed, teacher=bool(teacher), unlabelled=bool(unlabelled), classes=bool(classes))
    old = open_to_update(origin, device) if origin else None
    tags = tags_of(old.predictor_) if old else None

    from clausewise.data.class_list import read_classes  # NumPy would slow `--help`.
    from clausewise.task.labels import flattened

    named = None if classes is None else read_classes(classes)
    dataset, marks = reading.read_all(
        sources, rationales, tags, updating=bool(old), classes=[*named] if named else None
    )
    validation = reading.read_pair(valid, [*(tags or ()), *flattened(dataset.labels)] if dataset.multi_label else None)
    further = [*dataset.unlabelled, *(reading.read_texts(unlabelled) or ())]
    # Training refuses this too, but cannot name the file.
    if not (old or named or dataset.multi_label) and len(set(dataset.labels)) == 1:
        raise InputError(
            f"Training needs at least two classes, but every row of {dataset.name} has the label "
            f"{dataset.labels[0]!r}. Add rows of another class, or name another column with --label."
        )
    check_labels([*flattened(dataset.labels), *(named or ())])

    from clausewise.classifier import TextClassifier
    from clausewise.training.distributed import launched

    writes = launched()[0] == 0  # Under torchrun, the other processes only compute.
    model = old or TextClassifier(backbone, preset=preset, epochs=epochs, device=device)
    method = with_given_trees(model.augment if augment == "auto" else augment, dataset)
    given = {"class_weight": class_weight, "precision": precision, "ignore": ignore or None}
    model.set_params(augment=method, random_state=seed, verbose=writes)
    model.set_params(**{name: value for name, value in given.items() if value is not None})
    if target_accuracy is not None:
        model.set_params(target_accuracy=target_accuracy or None)
    state = Path(f"{output.resolve()}.checkpoint")
    rows = dataset.texts, dataset.labels, validation
    try:
        if old:
            model = old.update(*rows, rationales=marks, epochs=epochs, checkpoint=state, resume=resume)
        else:
            others: dict[str, Any] = {"classes": named, "teacher": teacher, "unlabelled": further}
            model.fit(*rows, rationales=marks, **others, checkpoint=state, resume=resume)
        if not writes:
            return
        model.save(output)
        if save_mixes:
            _write_mixes(model.mixes_, save_mixes, raw)
    except KeyboardInterrupt:
        again = "Run the same command with --resume to continue." if state.exists() else "No epoch had finished."
        tell(f"Stopped. {again}", "yellow")
        raise
    state.unlink(missing_ok=True)
    record = {"thresholds": model.describe()["thresholds"], "history": model.history_, "notes": model.notes_}
    _show({"model": str(output), **model.training_, **record}, origin, as_json)


def _write_mixes(mixes: list[dict[str, Any]], path: Path, raw: bool) -> None:
    data.write_rows(mixes, path, raw=raw)
    reason = (
        ""
        if mixes
        else " Only a teacher or marked evidence makes new texts, or atmix and treemix where they find rows to mix."
    )
    tell(f"Wrote {len(mixes):,} mixed texts to {path}.{reason}")


def _show(result: dict[str, Any], origin: str | None, as_json: bool) -> None:
    if as_json:
        print_json(result)
        return
    if origin:
        from clausewise.report.terminal_update import show_update

        show_update(result["model"], origin, result["update"])
        return
    line = f"Saved {result['model']}: epoch {result['best_epoch']} of {result['epochs']}"
    if "named_classes" in result:
        line = f"Saved {result['model']}: {from_names(result)}. Its accuracy is unmeasured"
    if result["held_out_rows"]:
        line += f", {held_out_accuracy(result)}"
    if result["thresholds"]:
        line += f".\nThe least probability at which each label is predicted: {thresholds_line(result['thresholds'])}"
    console().print(literal(line + "."), soft_wrap=True)
