"""Training a model from the start, and updating one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from clausewise.api import models, opinions, parameters
from clausewise.core.errors import InputError
from clausewise.core.messages import argument, argument_name
from clausewise.core.progress import Reporter
from clausewise.core.settings import check_whole
from clausewise.core.values import as_texts
from clausewise.data.dataset import columns_of
from clausewise.model.features import refuse_features
from clausewise.model.predictor import Predictor, check_options
from clausewise.task import Task
from clausewise.task.class_names import ClassList, described
from clausewise.task.examples import Examples, training_examples, unlabelled_among, usable, validation_examples
from clausewise.task.ordered import scales_of
from clausewise.text.phrases import Ignored

if TYPE_CHECKING:
    from clausewise.teacher.base import SavedModel, Teacher
    from clausewise.training.options import Options


@dataclass(frozen=True, kw_only=True)
class TrainingSettings:
    """The arguments of `TextClassifier` that decide what is trained. Its docstring describes them."""

    backbone: Any = "auto"
    augment: Any = "auto"
    class_weight: Any = None
    random_state: Any = 0
    preset: str = "balanced"
    target_accuracy: float | None = None
    epochs: int | None = None
    precision: str = "auto"
    device: str = "auto"
    ignore: str | Sequence[str] | None = None
    ordered: bool | None = None
    sentiment: bool = False

    @classmethod
    def of(cls, estimator: object) -> Self:
        """From the attributes of the same names."""
        return cls(**{field.name: getattr(estimator, field.name) for field in fields(cls)})

    @classmethod
    def saved_with(cls, model: Predictor, name: str | Path) -> Self:
        """Those of a model that was opened by this name."""
        return cls(**parameters.restored(model, name))

    def options(self, distributed: bool) -> "Options":
        """Checked, and in the form that planning takes."""
        from clausewise.augment import resolve_augmenters
        from clausewise.training.options import Options

        shared = ("backbone", "class_weight", "random_state", "preset", "epochs", "precision", "device")
        return Options(
            **{name: getattr(self, name) for name in shared},
            augmenters=resolve_augmenters(self.augment),
            ignored=Ignored.of(self.ignore),
            distributed=distributed,
        )


def train(
    texts: Any,
    labels: Any,
    settings: TrainingSettings,
    reporter: Reporter,
    *,
    validation: tuple[Any, Any] | None = None,
    classes: Any = None,
    rationales: Any = None,
    teacher: "Teacher | None" = None,
    teacher_rows: int | None = None,
    unlabelled: Any = None,
    rating: Any = None,
    sample_weight: Any = None,
    checkpoint: str | Path | None = None,
    resume: bool = False,
    distributed: bool = True,
) -> Predictor:
    """A calibrated model, ready to save. `TextClassifier.fit` describes the arguments."""
    from clausewise.api.teaching import train_with_teacher
    from clausewise.augment.distill import Distill
    from clausewise.teacher.base import SavedModel
    from clausewise.training.checkpoint import reserved
    from clausewise.training.from_examples import examples_help
    from clausewise.training.from_names import fit_from_names
    from clausewise.training.order import ordering
    from clausewise.training.plan import make_plan
    from clausewise.training.train import fit

    check_options(settings.precision, settings.target_accuracy)
    _check_teacher_rows(teacher, teacher_rows)
    columns, saved = columns_of(texts), teacher if isinstance(teacher, SavedModel) else None
    texts, path = as_texts(texts), None if checkpoint is None else Path(checkpoint).expanduser()
    if settings.sentiment:
        given = opinions.rows_of(
            texts,
            labels,
            rating,
            sample_weight,
            unlabelled,
            rationales=rationales,
            teacher=teacher,
            ordered=settings.ordered or None,
        )
        with reserved(path, resume, distributed):
            model = opinions.train_opinions(
                given, classes, validation, settings.options(distributed), reporter, path, resume
            )
        return _finished(model.with_training(text_columns=columns), settings, reporter)
    opinions.refuse_without_sentiment(labels, rating)
    if labels is None and classes is None:
        raise InputError(f"Training needs labels or, failing those, class names. Give {argument('classes')}.")
    named = None if classes is None else described(classes)
    options, (wanted, order) = settings.options(distributed), _order(settings.ordered, named, saved)
    rows = usable(texts, [None] * len(texts) if labels is None else labels, reporter, partly=True, apart=bool(wanted))
    rows = ordering(wanted, order, labels, options, reporter).applied(rows, sample_weight)
    task, examples = training_examples(rows, reporter, sample_weight, rationales, named)
    further = unlabelled_among(texts, rows, sample_weight) + ([] if unlabelled is None else as_texts(unlabelled))
    named = None if task.columns else named  # They only gave a column its order.
    if named and not task.counts(examples.labels).all():
        refuse_features(texts, "Some classes have no labelled row, and their names have no columns")
    # A saved model answers for free, so without a limit it labels mixes of the rows, if every class has some.
    if saved and teacher_rows is None and task.counts(examples.labels).all():
        options = replace(options, classes=named, teacher=Distill(saved, [*map(options.ignored.remove, further)]))
    else:
        options = replace(options, classes=named, unlabelled=further)
    valid = validation_examples(validation, task, examples, reporter)
    with reserved(path, resume, distributed):
        if teacher and not options.teacher:
            model = train_with_teacher(teacher, teacher_rows, task, examples, valid, options, reporter, path, resume)
        elif named and examples_help(named, task, examples, options, reporter):
            model = _from_examples(named, task, examples, options, valid, reporter)
        else:
            plan = make_plan(task, examples, options, reporter, valid)
            model = fit_from_names(plan, reporter) if plan.is_from_names else fit(plan, reporter, path, resume)
    label_column = "".join(columns_of(labels))
    model = model.with_training(text_columns=columns, label_column=label_column, indicator_matrix=bool(rows.columns))
    return _finished(model, settings, reporter)


def update(
    model: Predictor,
    texts: Any,
    labels: Any,
    settings: TrainingSettings,
    reporter: Reporter,
    *,
    validation: tuple[Any, Any] | None = None,
    rationales: Any = None,
    rating: Any = None,
    sample_weight: Any = None,
    epochs: int | None = None,
    checkpoint: str | Path | None = None,
    resume: bool = False,
    distributed: bool = True,
) -> Predictor:
    """A new model that has also learned these rows. `TextClassifier.update` describes the arguments."""
    from clausewise.training.checkpoint import reserved
    from clausewise.training.opinions.update import update_opinions
    from clausewise.training.update import run
    from clausewise.training.update.rows import update_examples

    old = model.with_options(precision=settings.precision, target_accuracy=settings.target_accuracy)
    options = replace(settings, epochs=epochs).options(distributed)
    path = None if checkpoint is None else Path(checkpoint).expanduser()
    if old.sentiment:
        given = opinions.rows_of(texts, labels, rating, sample_weight, None, rationales=rationales)
        with reserved(path, resume, distributed):
            newer = update_opinions(old, given, opinions.validation_rows(validation), options, reporter, path, resume)
        return _finished(newer, settings, reporter)
    opinions.refuse_without_sentiment(labels, rating)
    task, examples = update_examples(old, texts, labels, sample_weight, rationales, settings.ordered, reporter)
    valid = validation_examples(validation, task, examples, reporter)
    with reserved(path, resume, distributed):
        newer = run.update(old, task, examples, valid, options, reporter, path, resume)
    return _finished(newer, replace(settings, target_accuracy=newer.calibration.target_accuracy), reporter)


def with_trees(augment: Any, trees: Mapping[str, str]) -> Any:
    """`augment` with these trees, such as those of a `tree` column, for any TreeMix that names no other source."""
    from clausewise.augment import TreeMix, resolve_augmenters

    augmenters = resolve_augmenters(augment)
    waiting = [
        each.set_params(trees=trees) for each in augmenters if trees and isinstance(each, TreeMix) and not each.trees
    ]
    return augment if not waiting else augmenters[0] if len(augmenters) == 1 else list(augmenters)


def is_main_process() -> bool:
    """Under torchrun only one process reports and saves. The others only compute."""
    from clausewise.training.distributed import launched

    return launched()[0] == 0


def _check_teacher_rows(teacher: "Teacher | None", rows: Any) -> None:
    check_whole(argument_name("teacher_rows"), rows, 1, optional=True)
    if rows and not teacher:
        raise InputError(
            f"{argument_name('teacher_rows')} limits the questions to a teacher. Give {argument('teacher')}."
        )


def _order(wanted: bool | None, named: ClassList | None, teacher: "SavedModel | None") -> tuple[bool | None, list[Any]]:
    """Whether the labels are ordered, and any names in their order. A student follows its teacher."""
    if wanted is False or named or not teacher:
        return wanted, [*(named or ())]
    scales = scales_of(teacher.model.task).values()
    names = next(([each.classes[at] for at in each.points.argsort()] for each in scales if each.is_named), [])
    return wanted if teacher.model.task.columns and not names else bool(wanted or scales), names


def _from_examples(
    classes: ClassList, task: Task, rows: Examples, options: "Options", valid: Examples | None, reporter: Reporter
) -> Predictor:
    """Behind `auto` is the encoder that discovers topics, since only the head is fitted."""
    from clausewise.discovery.encoders import encoder_for
    from clausewise.discovery.examples import nearest_groups
    from clausewise.training.from_examples import fit_from_examples

    refuse_features(rows.texts, "So few rows are labelled that the classes' examples train too, which have no columns")
    if options.backbone == "auto":
        texts = [*options.unlabelled, *rows.texts] or [text for group in classes.examples for text in group.texts]
        options = replace(options, backbone=encoder_for(texts))
    return fit_from_examples(classes, task, rows, valid, options, nearest_groups, reporter)


def _finished(model: Predictor, settings: TrainingSettings, reporter: Reporter) -> Predictor:
    model = model.with_options(precision=settings.precision, target_accuracy=settings.target_accuracy)
    models.warn_of_target(model, reporter)
    return parameters.recorded(model, vars(settings)).with_record(notes=reporter.notes)
