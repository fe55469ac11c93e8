"""`clausewise train`."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from clausewise import data
from clausewise.api import models
from clausewise.cli.options import (
    ClassWeightOption,
    DeviceOption,
    EpochsOption,
    FeatureOption,
    JsonOption,
    OrderedOption,
    PrecisionOption,
    RawOption,
    Reading,
    TargetAccuracyOption,
    TeacherModelOption,
    ValidOption,
    input_paths,
    reads_data,
)
from clausewise.cli.shared import print_result
from clausewise.cli.training_files import TrainingFiles
from clausewise.core.errors import InputError
from clausewise.core.result import fields_as_json
from clausewise.core.settings import check_share
from clausewise.report.console import tell

if TYPE_CHECKING:
    from clausewise.core.progress import Reporter
    from clausewise.model.predictor import Predictor
    from clausewise.model.record import Mix


@reads_data
def train(
    reading: Reading,
    sources: Annotated[
        list[str], Argument(metavar="DATA...", help="Files or folders of texts, or - for standard input.")
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The folder to save the model in.")],
    origin: Annotated[
        str | None,
        Option("--from", metavar="MODEL", help="Start from this model, and add corrections, new rows or new classes."),
    ] = None,
    classes: Annotated[
        str | None,
        Option(
            metavar="NAMES|FILE",
            help="Class names separated by commas, or a file of names and descriptions. DATA then needs no labels.",
        ),
    ] = None,
    ordered: OrderedOption = None,
    sentiment: Annotated[
        bool,
        Option(
            "--sentiment",
            help="Train an opinion model, which gives each clause its topics and its sentiment. It learns from an "
            "opinions column, from topics, from --classes, or from the texts alone.",
        ),
    ] = False,
    rating: Annotated[
        str | None, Option(metavar="COLUMN", help="A column of stars or scores, from which the sentiment learns.")
    ] = None,
    backbone: Annotated[
        str,
        Option(
            metavar="NAME",
            help="The network that reads the texts: auto, sanet, sanet-big, sanet-poster, sanet-poster-big, textcnn, "
            "static, or an encoder's hub name or folder. Settings follow a colon: auto:max_length=128,pooling=cls",
        ),
    ] = "auto",
    augment: Annotated[
        str,
        Option(
            metavar="NAME",
            help="How to make extra training examples: auto, none, atmix, mixup, tmix, ssmix or treemix. Settings "
            "follow a colon, and a plus sign combines methods: atmix:mixnum=3,synnum=2+mixup",
        ),
    ] = "auto",
    preset: Annotated[
        str, Option(metavar="fast|balanced|best", help="Trade time for accuracy. best uses a larger encoder.")
    ] = "balanced",
    teacher: Annotated[
        str | None,
        Option(
            metavar="URL|MODEL",
            help="An OpenAI-compatible address whose language model labels texts, or a more accurate saved model for "
            "sanet or textcnn to learn from (distillation).",
        ),
    ] = None,
    teacher_model: TeacherModelOption = None,
    teacher_rows: Annotated[
        int | None, Option(metavar="N", help="The most texts to ask the teacher about. By default, 500.")
    ] = None,
    unlabelled: Annotated[
        str | None, Option(metavar="FILE", help="A file of texts without labels to learn from as well.")
    ] = None,
    rationales: Annotated[
        str | None,
        Option(
            metavar="COLUMN|none",
            help="The column that marks the evidence for each label, as quotes or offsets. By default, the column "
            "named rationales.",
        ),
    ] = None,
    ignore: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="A phrase, such as a signature, that the model must never read. Repeatable."),
    ] = None,
    features: FeatureOption = None,
    valid: ValidOption = None,
    epochs: EpochsOption = None,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same model.")] = 0,
    class_weight: ClassWeightOption = None,
    target_accuracy: TargetAccuracyOption = None,
    precision: PrecisionOption = None,
    resume: Annotated[bool, Option("--resume", help="Continue an interrupted run of the same command.")] = False,
    save_mixes: Annotated[
        Path | None, Option(metavar="FILE", help="Write the texts that augmentation made, each with its two sources.")
    ] = None,
    raw: RawOption = False,
    device: DeviceOption = "auto",
    as_json: JsonOption = False,
) -> None:
    """Train a model on labelled texts, or from class names alone."""
    check_share("target_accuracy", target_accuracy or None)
    inputs = input_paths(*sources, valid, unlabelled, teacher, origin, classes)
    models.check_target(output)
    data.check_output(output, inputs=inputs, formats=[])
    if save_mixes:
        data.check_output(save_mixes, inputs=inputs)
    from_nothing = {"backbone": backbone != "auto", "preset": preset != "balanced"}
    taught = {"teacher": teacher, "teacher-model": teacher_model, "teacher-rows": teacher_rows}
    for flag, is_given in (from_nothing | taught | {"unlabelled": unlabelled, "classes": classes}).items():
        if origin and is_given:
            raise InputError(f"--from keeps the old model's encoder, so --{flag} cannot apply. Leave one of them out.")

    from clausewise.api import train as api
    from clausewise.api.teachers import open_teacher
    from clausewise.api.train_result import TrainingResult
    from clausewise.data.class_list import read_classes
    from clausewise.report.progress import TerminalReporter, make_reporter

    old, settings = None, api.TrainingSettings(backbone=backbone, preset=preset, epochs=epochs)
    if origin:
        old = models.open_model(origin, TerminalReporter(), device=device)
        settings = api.TrainingSettings.saved_with(old, origin)
    elif ordered:
        reading = replace(reading, questions=True)
    sentiment = bool(sentiment or rating or settings.sentiment)
    named = None if classes is None else read_classes(classes)
    rows = TrainingFiles(sources, valid, unlabelled, rationales, features, rating).read(reading, old, named, sentiment)
    settings = replace(
        settings,
        augment=api.with_trees(settings.augment if augment == "auto" else augment, rows.trees),
        class_weight=settings.class_weight if class_weight is None else class_weight,
        random_state=seed,
        target_accuracy=settings.target_accuracy if target_accuracy is None else target_accuracy or None,
        precision=settings.precision if precision is None else precision,
        device=device,
        ignore=ignore or settings.ignore,
        ordered=settings.ordered if ordered is None else ordered,
        sentiment=sentiment,
    )
    reporter, state = make_reporter(api.is_main_process()), Path(f"{output.resolve()}.checkpoint")
    if old:
        run = partial(api.update, old, epochs=epochs)
    else:
        open_model = partial(_saved_teacher, reporter=reporter, device=device)
        opened = open_teacher(teacher or None, teacher_model, reporter, open_model)
        run = partial(api.train, classes=named, teacher=opened, teacher_rows=teacher_rows, unlabelled=rows.unlabelled)
    try:
        model = run(rows.texts, rows.labels, settings, reporter, **rows.given, checkpoint=state, resume=resume)
        if not api.is_main_process():
            return
        models.save(model, output)
        if save_mixes:
            _write_mixes(model.record.mixes, save_mixes, raw)
    except KeyboardInterrupt:
        again = "Run the same command with --resume to continue." if state.exists() else "No epoch had finished."
        tell(f"Stopped. {again}", "yellow")
        raise
    state.unlink(missing_ok=True)
    print_result(TrainingResult.of(model, str(output), origin), as_json)


def _saved_teacher(name: str, reporter: "Reporter", device: str) -> "Predictor":
    try:
        return models.open_model(name, reporter, device=device)
    except InputError as error:
        hint = " For a language model, give its address in --teacher and its name in --teacher-model."
        raise InputError(f"{error}{'' if Path(name).exists() else hint}") from None


def _write_mixes(mixes: "list[Mix]", path: Path, raw: bool) -> None:
    data.write_rows(map(fields_as_json, mixes), path, raw=raw)
    why_none = " Only a teacher or marked evidence makes new texts, or atmix and treemix where they find rows to mix."
    tell(f"Wrote {len(mixes):,} mixed texts to {path}.{'' if mixes else why_none}")
