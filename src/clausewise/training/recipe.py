"""The default recipe: every number behind an `auto`, as a function of the data's size. `plan` applies it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from clausewise.backbones.settings import BackboneSettings, SANet, TextCNN, Transformer

FEW_ROWS_A_CLASS = 50
"""Below this, the data is few-shot: no row is held out, and the head learns most of it before the first step."""
ROWS_THAT_CAN_BE_SPARED = 5000
FOLDS = 3
ENOUGH_OUT_OF_FOLD = 100
IMBALANCE = 8
"""A class is small when the largest has this many times its rows."""
MIXES_OF_A_RARE_ROW = 4
STUDENT, STUDENT_WORD_DROPOUT = "textcnn", 0.1
"""Distillation's mixes are short and labelled as a whole, so few of their words may be dropped."""

_ROWS_TO_TRAIN_MORE_LAYERS = 2000
_TOKENS_A_RUN = 600_000
"""Beyond this, a further pass over the rows gains too little for its time."""
_FINE_TUNING_RATE, _WIDTH_OF_THAT_RATE = 1.5e-4, 384
_FEW_SHOT_STEPS, _LEAST_STEPS, _STEPS_BY_ROOT_OF_CLASSES = 100, 96, 160
_CONTRASTIVE_PASSES, _ROWS_READ_IN_CONTRAST = 6, 6000
_LARGE_DATA, _STEPS_FROM_SCRATCH = 60_000, 800
_LEAST_GPU_STEPS = 400


@dataclass(frozen=True)
class Preset:
    """The encoders behind `auto`. `length` multiplies the number of training steps."""

    english: str = "intfloat/e5-small-v2"
    multilingual: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    frozen_layers: int | None = None
    length: float = 1.0


PRESETS = {
    "fast": Preset(frozen_layers=9, length=0.5),
    "balanced": Preset(),
    "best": Preset("intfloat/e5-base-v2", "FacebookAI/xlm-roberta-base"),
}


class Size(NamedTuple):
    """How much there is to train on."""

    rows: int
    classes: int
    tokens: int

    @property
    def few_shot(self) -> bool:
        return self.rows < FEW_ROWS_A_CLASS * self.classes


@dataclass(frozen=True)
class Recipe:
    """How the loop trains a backbone."""

    epochs: int
    batch_size: int
    learning_rate: float
    head_rate: float = 1
    """The head's learning rate, as a multiple of `learning_rate`."""
    lookup_rate: float = 1.0
    """The same for a word table learned from scratch."""
    weight_decay: float = 0.01
    pieces: int | None = None
    """The most chunks of one text that a training step reads."""
    parts: int = 1
    """Each epoch reads one of so many parts of the rows. With 2, ATMIX can mix within a single pass."""
    probe: bool = False
    """Whether the head starts as a logistic regression on the untrained backbone."""
    thin_beyond: int | None = None
    contrastive: bool = False
    """Whether the encoder trains by `contrast`, and the head is fitted afterwards."""


def fine_tuning(settings: Transformer, size: Size, width: int, frozen_share: float, length: float) -> Recipe:
    """For a pretrained encoder of this width, with this share of its layers frozen."""
    rows, classes, tokens = size
    batch_size = settings.batch_size or (32 if rows >= max(2000, tokens / 100) else 16 if rows >= 400 else 8)
    if size.few_shot:
        wanted = min(4, max(_FEW_SHOT_STEPS * batch_size / rows, rows / classes / 10, 2))
    else:
        steps = max(_LEAST_STEPS, _STEPS_BY_ROOT_OF_CLASSES * (classes * min(1, rows / 4000)) ** 0.5)
        wanted = min(6, max(steps * batch_size / rows, 2 if rows < 2500 else 1))
    passes = max(round(length * min(wanted, _TOKENS_A_RUN / max(tokens, 1))), 1 if rows >= 1000 else 2)
    # Wide encoders, and those that train from the bottom up, need smaller steps.
    rate = _FINE_TUNING_RATE * min(1, _WIDTH_OF_THAT_RATE / width) ** 1.5 * (0.5 + min(frozen_share, 0.75))
    return Recipe(
        max(2, passes),
        batch_size,
        settings.learning_rate or rate * (batch_size / 32) ** 0.25,
        head_rate=10,
        weight_decay=settings.weight_decay,
        pieces=settings.train_pieces,
        parts=2 if passes == 1 else 1,
        probe=bool(settings.probe),
        thin_beyond=settings.thin_beyond if frozen_share else None,
    )


def in_contrast(recipe: Recipe, settings: Transformer, size: Size, length: float) -> Recipe:
    """A few-shot recipe with the contrastive loss, which goes on learning for more passes and from larger batches."""
    wanted = min(_CONTRASTIVE_PASSES, max(3, _ROWS_READ_IN_CONTRAST / size.rows), _TOKENS_A_RUN / max(size.tokens, 1))
    batch_size = settings.batch_size or (32 if size.rows >= 300 else 16 if size.rows >= 100 else 8)
    rate = settings.learning_rate or recipe.learning_rate * 2 / 3 * (batch_size / recipe.batch_size) ** 0.25
    changes = replace(recipe, epochs=max(2, round(length * wanted)), parts=1, contrastive=True)
    return replace(changes, batch_size=batch_size, learning_rate=rate)


def from_scratch(settings: BackboneSettings, rows: int, length: float) -> Recipe:
    """For any other backbone. Small data gets small batches and more passes."""
    large = rows >= _LARGE_DATA
    usual = 128 if large else 64 if rows >= 10_000 else 32 if rows >= 1000 else 16 if rows >= 200 else 8
    batch_size = settings.batch_size or usual
    epochs = 4 if large else min(20, max(5, round(_STEPS_FROM_SCRATCH * batch_size / rows)))
    rate, lookup_rate = 1e-3, 3.0 if isinstance(settings, TextCNN) else 1.0
    if isinstance(settings, SANet):
        wider = max(1, settings.hidden / 128)
        rate, lookup_rate = (1e-3 if large else 5e-4) / wider, 5 * wider
        if settings.poster and settings.vectors is None:  # Its random word vectors start large, so must move far.
            lookup_rate *= 5
    rate = settings.learning_rate or rate
    return Recipe(round(length * epochs), batch_size, rate, lookup_rate=lookup_rate, weight_decay=settings.weight_decay)


def for_gpu(recipe: Recipe, settings: BackboneSettings, rows: int) -> Recipe:
    """No thinning, and batches up to four times as large while enough steps remain. What the user set stays."""
    if isinstance(settings, Transformer) and settings.thin_beyond == Transformer.thin_beyond:
        recipe = replace(recipe, thin_beyond=None)
    steps = rows * recipe.epochs / (recipe.parts * recipe.batch_size)
    times = next((times for times in (4, 2) if steps >= times * _LEAST_GPU_STEPS), 1)
    return replace(recipe, batch_size=settings.batch_size or times * recipe.batch_size)


def layers_to_freeze(layers: int, rows: int) -> int:
    """Half of them, or a third where there are rows enough to train more."""
    return max(int(layers > 1), layers // (3 if rows >= _ROWS_TO_TRAIN_MORE_LAYERS else 2))


def validation_share(rows: int) -> float:
    """A twentieth, but at least 500 rows or a tenth, and at most 2,000."""
    return min(0.1, max(0.05, 500 / rows), 2000 / rows)
