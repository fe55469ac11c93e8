"""`Plan`: all that the user's `auto` settings become for some rows. Planning trains nothing."""

import math
from dataclasses import asdict, dataclass, field, replace
from typing import Self

import numpy as np

from clausewise.backbones.base import Layered
from clausewise.backbones.devices import choose_device, has_bfloat16
from clausewise.backbones.settings.base import BackboneSettings
from clausewise.backbones.settings.encoders import Transformer
from clausewise.backbones.settings.names import resolve_backbone
from clausewise.core.arrays import Flags, Floats
from clausewise.core.errors import InputError
from clausewise.core.messages import argument, argument_name, listed
from clausewise.core.progress import Reporter
from clausewise.core.seed import choose_seed
from clausewise.heads.columns import features_of
from clausewise.heads.self_training import why_not_self_train
from clausewise.model.features import Features
from clausewise.model.record import Run
from clausewise.task import Task, splits
from clausewise.task.class_names import wordings
from clausewise.task.examples import Examples
from clausewise.training import ignoring, unlabelled
from clausewise.training import recipe as recipes
from clausewise.training.class_weights import choose_weights, small_classes
from clausewise.training.distributed import ProcessGroup
from clausewise.training.hooks import Augmenter, Situation, describe_all
from clausewise.training.marks import Marks, are_long, from_marks
from clausewise.training.numbers import Marking
from clausewise.training.options import Options, resolved_backbone
from clausewise.training.recipe import PRESETS, Preset, Recipe, Size
from clausewise.training.validation import choose_validation

_SPLICING, _SAMPLING = 100, 101


@dataclass(frozen=True, kw_only=True, eq=False)
class Plan:
    """Everything that decides a run's result."""

    options: Options
    task: Task
    train: Examples
    valid: Examples
    partial: Examples
    """Rows that give a parent and leave its child blank. They are never held out, and no augmenter sees them."""
    folds: list[splits.Fold]
    """Of `train`, to calibrate on where no row can be spared for `valid`."""
    backbone: BackboneSettings
    frozen_layers: int | None
    """None if the embeddings train too."""
    augmenters: list[Augmenter]
    proposed: list[Examples]
    """What each augmenter adds to every epoch."""
    recipe: Recipe
    class_weights: Floats | None
    small_classes: Flags
    group: ProcessGroup
    bfloat16: bool
    seed: int
    weights_seed: int
    """Of the initial weights."""
    unlabelled: list[str] = field(default_factory=list)
    """The texts that self-training reads, in random order."""
    features: Features = field(default_factory=Features)
    """The columns whose cells the texts carry, before this run has taught them anything."""

    @property
    def wordings(self) -> list[str]:
        """Each class as the encoder reads it."""
        return wordings(self.task.classes, self.options.classes)

    @property
    def is_from_names(self) -> bool:
        """Whether some class that the user named has no row, so that only a head can be fitted."""
        return _is_from_names(self.task, self.train, self.options)

    @property
    def given_for_epochs(self) -> list[str]:
        """The names of the user's arguments that have no use unless the encoder trains in epochs."""
        given = {"epochs": self.options.epochs, "class_weight": self.options.class_weight}
        return [argument_name(name) for name, value in (given | {"validation": len(self.valid)}).items() if value]

    @property
    def marks(self) -> Examples:
        """The rows that the marks in `train` add."""
        return self.proposed[-1] if Marks() in self.augmenters[-1:] else self.train.take([])

    @property
    def added_variance(self) -> float:
        """The recipe's. An augmenter says itself which rows count, and how much, so with one no row is skipped."""
        return 0.0 if self.augmenters else self.recipe.added_variance

    def with_marks(self) -> Self:
        """This plan learning from the marks in `train`, and from no others: those of a held-out row would leak it."""
        kept = len(self.augmenters) - bool(self.marks)
        augmenters, proposed = self.augmenters[:kept], self.proposed[:kept]
        if added := from_marks(self.task, self.train, np.random.default_rng([self.seed, _SPLICING])):
            augmenters, proposed = [*augmenters, Marks()], [*proposed, added]
        return replace(self, augmenters=augmenters, proposed=proposed)

    def for_fold(self, number: int) -> tuple[Self, Examples]:
        """Training without the rows of one fold, counted from 1, and without most augmenters; and those rows."""
        kept, held = self.folds[number - 1]
        seed = int(np.random.default_rng([self.seed, number]).integers(2**63))
        augmenters = [each for each in self.augmenters if each.shifts_classes]
        plan = replace(self, augmenters=augmenters, proposed=[self.train.take([]) for _ in augmenters])
        plan = replace(plan, train=self.train.take(kept), folds=[], weights_seed=seed)
        plan = replace(plan, unlabelled=self.unlabelled[: unlabelled.enough_for(self.task)])
        return plan.with_marks(), self.train.take(held)

    def describe(self) -> Run:
        """The record of a run of this plan, before its best epoch is known."""
        asked = [each for each in self.augmenters if each is not self.options.teacher and each != Marks()]
        return Run(
            preset=self.options.preset,
            backbone=self.backbone.describe(),
            augment=describe_all(asked),
            **asdict(replace(self.recipe, added_variance=self.added_variance)),
            frozen_layers=self.frozen_layers or 0,
            precision="bf16" if self.bfloat16 else "fp32",
            class_weight=None if self.class_weights is None else self.class_weights.tolist(),
            seed=self.seed,
            rows=len(self.train),
            validation_rows=len(self.valid),
            teacher_rows=sum(map(len, self.proposed)) - len(self.marks),
            marked_rows=sum(map(bool, self.train.spans)),
            unlabelled_rows=len(self.unlabelled),
            best_epoch=0,
        )


def make_plan(
    task: Task,
    examples: Examples,
    options: Options,
    reporter: Reporter,
    validation: Examples | None = None,
    *,
    with_folds: bool = True,
) -> Plan:
    """Settle every choice. Without `validation`, some rows are held out or, `with_folds`, dealt into folds."""
    seed = choose_seed(options.random_state)
    rng, preset = np.random.default_rng(seed), PRESETS[options.preset]
    examples = ignoring.for_training(options.ignored, task, examples, reporter)
    validation = validation and ignoring.without(options.ignored, validation)
    whole = task.is_known(examples.labels)
    examples, partial = (examples.take(np.flatnonzero(side).tolist()) for side in (whole, ~whole))
    from_names = _is_from_names(task, examples, options)
    if from_names:
        _check_for_names(task, examples, options)
        train, valid, folds = examples, validation or examples.take([]), list[splits.Fold]()
    elif validation is None:
        # A teacher's mixes are made from the training rows, so each fold would need the teacher again.
        distilling = options.teacher is not None
        train, valid, folds = choose_validation(task, examples, rng, reporter, with_folds, hold_out_few=distilling)
    else:
        train, valid, folds = examples, validation, []
    features = features_of(task, train.followed_by(valid), options.earlier, reporter)
    situation = _situation(task, train, options, reporter)
    augmenters = _resolve_augmenters(options, situation)
    weighing = "none" if from_names else options.class_weight
    small = small_classes(weighing, task, train.labels)
    class_weights = choose_weights(weighing, task, train.labels, small, reporter)
    further = _unlabelled(task, train.followed_by(valid), options, seed, reporter, from_names)
    backbone = resolved_backbone(options, [*examples.texts, *further], reporter)
    offers = (each.propose(situation, train, valid, rng, new_words=not backbone.has_source) for each in augmenters)
    proposed = [offer or train.take([]) for offer in offers]
    texts = [text for rows in (train, partial, *proposed) for text in rows.texts]

    if isinstance(backbone, Transformer):
        with reporter.stage("Preparing the backbone", None):
            is_plain = [each.key for each in options.augmenters] == ["auto"] and not augmenters
            # No mark resembles a long text, so the contrastive loss could not draw the two together.
            is_plain = is_plain and not (any(train.spans) and are_long(train.texts))
            frozen, recipe = _fine_tuning(backbone, task, texts or further[:1] or [""], preset, is_plain)
    elif backbone.in_epochs:
        frozen, recipe = None, recipes.from_scratch(backbone, len(texts), preset.length)
    else:
        frozen, recipe = None, recipes.at_once(len(texts))
    if options.epochs and backbone.in_epochs:
        recipe = replace(recipe, epochs=int(options.epochs), parts=1)
    device = choose_device(options.device)
    if device.type == "cuda":
        recipe = recipes.for_gpu(recipe, backbone, len(texts))
    bfloat16 = options.precision == "bf16" or (options.precision == "auto" and has_bfloat16(device))
    plan = Plan(
        options=options,
        task=task,
        train=train,
        valid=valid,
        partial=partial,
        folds=folds,
        backbone=backbone,
        frozen_layers=frozen,
        augmenters=augmenters,
        proposed=proposed,
        recipe=recipe,
        class_weights=class_weights,
        small_classes=small,
        group=ProcessGroup.join(device) if options.distributed else ProcessGroup(device),
        bfloat16=bfloat16 and backbone.in_epochs,
        seed=seed,
        weights_seed=int(rng.integers(2**63)),
        unlabelled=further,
        features=features,
    ).with_marks()
    if backbone.pretrained and not options.epochs and len(plan.marks) >= len(train) > 0:
        # Each pass now reads the evidence several times over, so fewer passes do.
        enough = math.ceil(Marking.steps_with_marks * recipe.batch_size / (len(texts) + len(plan.marks)))
        return replace(plan, recipe=replace(recipe, epochs=min(recipe.epochs, max(2, recipe.epochs // 2, enough))))
    return plan


def _is_from_names(task: Task, rows: Examples, options: Options) -> bool:
    return bool(options.classes) and not task.counts(rows.labels).all()


def _check_for_names(task: Task, rows: Examples, options: Options) -> None:
    """Refuse what cannot work while a class has no row."""
    lacking = listed([task.classes[number] for number in np.flatnonzero(task.counts(rows.labels) == 0)])
    if why_not_self_train(task, 0, rows, from_names=True):
        raise InputError(f"No row is labelled {lacking}, and multi-label classes are not learned from their names.")
    if not resolve_backbone(options.backbone).pretrained:
        raise InputError(
            f"No row is labelled {lacking}, and only a pretrained encoder learns from a name. "
            f"Leave out {argument('backbone')}, give a {argument_name('teacher')}, or label rows of every class."
        )
    if asked := [each.key for each in options.augmenters if each.key not in ("auto", "none")]:
        raise InputError(f"No row is labelled {lacking}, and {asked[0]} needs rows of every class. Leave it out.")


def _unlabelled(
    task: Task, labelled: Examples, options: Options, seed: int, reporter: Reporter, from_names: bool
) -> list[str]:
    texts, pretrained = (
        [*map(options.ignored.remove, options.unlabelled)],
        resolve_backbone(options.backbone).pretrained,
    )
    if from_names or (texts and unlabelled.are_of_use(task, len(texts), labelled, pretrained, reporter)):
        return unlabelled.choose(task, texts, labelled, np.random.default_rng([seed, _SAMPLING]), reporter)
    return []


def _situation(task: Task, train: Examples, options: Options, reporter: Reporter) -> Situation:
    return Situation(
        task=task,
        epochs=options.epochs,
        distilling=options.teacher is not None,
        pretrained=resolve_backbone(options.backbone).has_source,
        small_classes=task.counts(train.labels)[small_classes(None, task, train.labels)].tolist(),
        weighted=options.class_weight is not None,
        reporter=reporter,
    )


def _resolve_augmenters(options: Options, situation: Situation) -> list[Augmenter]:
    resolved = [each.resolve(situation) for each in (*options.augmenters, options.teacher) if each]
    for augmenter in resolved:
        if options.epochs:
            augmenter.plain_epochs(options.epochs)
        augmenter.check_machine()
    return [augmenter for augmenter in resolved if augmenter != Augmenter()]


def _fine_tuning(
    settings: Transformer, task: Task, texts: list[str], preset: Preset, is_plain: bool
) -> tuple[int | None, Recipe]:
    """The layers to freeze, and the recipe. It `is_plain` if the method is left to us, and only marks add rows."""
    outline, frozen = settings.outline(), settings.frozen_layers
    layers = outline.layers()
    shared = len(set(layers)) < len(layers)
    if shared and frozen:
        raise InputError(f"The layers of {outline.title} share their weights, so none can be frozen. Leave it out.")
    if frozen is not None and frozen > len(layers):
        raise InputError(f"frozen_layers is {frozen}, but {outline.title} has {len(layers)} layers that can freeze.")
    if frozen is None:
        frozen = 0 if shared else recipes.layers_to_freeze(len(layers), len(texts))
    size = Size(len(texts), len(task.classes), sum(map(len, outline.tokenizer.tokenize(texts))))
    recipe = recipes.fine_tuning(settings, size, outline.width, frozen / max(1, len(layers)), preset.length)
    if not (isinstance(outline, Layered) and outline.packs):
        recipe = replace(recipe, added_variance=0.0)
    if any(question.implicit for question in task.questions):
        # With many rows, the probe's even sample would misstate how rare each label is.
        recipe = replace(recipe, probe=recipe.probe and size.few_shot)
    elif not task.multi_label and is_plain and size.few_shot and recipe.probe and frozen < len(layers):
        recipe = recipes.in_contrast(recipe, settings, size, preset.length)
    return None if settings.frozen_layers == 0 else int(frozen), recipe
