"""The user's settings for training, and the backbone that they stand for."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from clausewise.backbones.devices import choose_device
from clausewise.backbones.settings.base import BackboneSettings
from clausewise.backbones.settings.encoders import Static, Transformer
from clausewise.backbones.settings.names import resolve_backbone
from clausewise.backbones.settings.word_models import FromScratch
from clausewise.core.messages import argument
from clausewise.core.progress import Reporter
from clausewise.core.settings import check_choice, check_whole
from clausewise.model.features import Features
from clausewise.model.predictor import PRECISIONS
from clausewise.task.class_names import Described
from clausewise.text import foreign_language
from clausewise.text.phrases import Ignored
from clausewise.training import recipe as recipes
from clausewise.training.hooks import Augmenter
from clausewise.training.recipe import PRESETS


@dataclass(frozen=True, kw_only=True)
class Options:
    """The user's settings, as `TextClassifier` and its `fit` take them."""

    backbone: Any = "auto"
    augmenters: tuple[Augmenter, ...] = ()
    teacher: Augmenter | None = None
    class_weight: Any = None
    random_state: Any = 0
    preset: str = "balanced"
    epochs: int | None = None
    precision: str = "auto"
    device: Any = "auto"
    distributed: bool = False
    ignored: Ignored = field(default_factory=Ignored)
    classes: Described | None = None
    """If the user named them."""
    unlabelled: Sequence[str] = ()
    """Texts for self-training. Those for a teacher are its own."""
    earlier: Features = field(default_factory=Features)
    """The features of the model that is being updated."""

    def __post_init__(self) -> None:
        check_whole("epochs", self.epochs, 1, optional=True)
        check_choice("preset", self.preset, PRESETS)
        check_choice("precision", self.precision, PRECISIONS)
        choose_device(self.device)
        resolve_backbone(self.backbone)


def choose_backbone(options: Options, texts: list[str], reporter: Reporter) -> BackboneSettings:
    """Behind `auto` is a small student for a teacher, and otherwise the preset's encoder for the texts' language."""
    student = options.teacher is not None and options.backbone == "auto"
    if student:
        reporter.note(f"The teacher's student is {recipes.STUDENT}. {argument('backbone')} names another.")
    settings, preset = resolve_backbone(recipes.STUDENT if student else options.backbone), PRESETS[options.preset]
    if isinstance(settings, FromScratch):
        return _as_student(settings) if options.teacher else settings.with_vectors_for(texts, reporter)
    if not (isinstance(settings, Transformer | Static) and settings.name == "auto"):
        return settings
    if language := foreign_language(texts):
        reporter.note(
            f"The texts are not all English (language code {language}), so the encoder is {preset.multilingual}."
        )
    if isinstance(settings, Transformer) and settings.frozen_layers is None:
        settings = replace(settings, frozen_layers=preset.frozen_layers)
    return replace(settings, name=preset.multilingual if language else preset.english)


def _as_student(settings: FromScratch) -> FromScratch:
    """What the user left to us, as suits distillation. The teacher gives the word vectors."""
    if settings.word_dropout in (None, type(settings).word_dropout):
        settings = replace(settings, word_dropout=recipes.STUDENT_WORD_DROPOUT)
    return replace(settings, vectors=None) if settings.vectors == "auto" else settings


def resolved_backbone(options: Options, texts: list[str], reporter: Reporter) -> BackboneSettings:
    """The chosen backbone, downloaded and ready to be created."""
    backbone, preset = choose_backbone(options, texts, reporter), PRESETS[options.preset]
    if isinstance(backbone, Transformer):
        return backbone.resolve(reporter, preset=backbone.name in (preset.english, preset.multilingual))
    return backbone
