"""The default recipe: every number behind an `auto`, as a function of the data's size. `plan` applies it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from clausewise.backbones.numbers import BUILTIN
from clausewise.backbones.settings.base import BackboneSettings
from clausewise.backbones.settings.encoders import Transformer
from clausewise.backbones.settings.word_models import FromScratch, SANet, TextCNN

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


class FineTuning:
    """For a pretrained encoder. `benchmarks.accuracy` measures these."""

    rows_to_train_more_layers = 2000
    tokens_a_run = 600_000
    """Beyond this, a further pass over the rows gains too little for its time."""
    rate, width_of_that_rate, batch_of_that_rate = 1.5e-4, 384, 32
    head_rate = 10
    batch_sizes = ((2000, 32), (400, 16), (0, 8))
    """From so many rows on, this batch size. The largest is only for texts of up to `short_text` tokens."""
    short_text = 100
    least_batch_to_skip = 32
    """Smaller batches, which long texts get too, have gradients that are noisy enough with every row."""
    few_shot_steps, most_few_shot_passes, rows_a_class_for_a_pass = 100, 4, 10
    least_steps, steps_by_root_of_classes, rows_for_all_steps, most_passes = 96, 160, 4000, 6
    rows_to_want_one_pass, rows_to_allow_one_pass = 2500, 1000
    least_gpu_steps = 400


class Contrastive:
    """For few-shot data. `benchmarks.few_shot` measures these."""

    least_passes, most_passes, rows_read = 3, 6, 6000
    batch_sizes = ((300, 32), (100, 16), (0, 8))
    share_of_the_rate = 2 / 3


class WordModels:
    """For a backbone that is trained from scratch. `benchmarks.sanet` measures these."""

    large_data = 60_000
    batch_sizes = ((large_data, 128), (10_000, 64), (1000, 32), (200, 16), (0, 8))
    steps, least_epochs, most_epochs, epochs_on_large_data = 800, 5, 20, 4
    rate, sanet_rate_on_small_data, width_of_those_rates = 1e-3, 5e-4, 128
    textcnn_lookup_rate, sanet_lookup_rate = 3.0, 5
    builtin_rate, builtin_lookup_rate = 1.5e-3, 1.5
    """The built-in word vectors mean much already, so more is left for the layers to learn, and less for the table."""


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
    added_variance: float = 0.0
    """The share by which the variance of a step's gradient may grow, so that rows can be skipped."""
    contrastive: bool = False
    """Whether the encoder trains by `contrast`, and the head is fitted afterwards."""


def fine_tuning(settings: Transformer, size: Size, width: int, frozen_share: float, length: float) -> Recipe:
    """For a pretrained encoder of this width, with this share of its layers frozen."""
    (rows, classes, tokens), own = size, FineTuning
    usual = _batch_size(own.batch_sizes[tokens > own.short_text * rows :], rows)
    batch_size = settings.batch_size or usual
    if size.few_shot:
        wanted = max(own.few_shot_steps * batch_size / rows, rows / classes / own.rows_a_class_for_a_pass, 2)
        wanted = min(own.most_few_shot_passes, wanted)
    else:
        steps = own.steps_by_root_of_classes * (classes * min(1, rows / own.rows_for_all_steps)) ** 0.5
        wanted = max(max(own.least_steps, steps) * batch_size / rows, 2 if rows < own.rows_to_want_one_pass else 1)
        wanted = min(own.most_passes, wanted)
    passes = round(length * min(wanted, own.tokens_a_run / max(tokens, 1)))
    passes = max(passes, 1 if rows >= own.rows_to_allow_one_pass else 2)
    # Wide encoders, and those that train from the bottom up, need smaller steps.
    rate = own.rate * min(1, own.width_of_that_rate / width) ** 1.5 * (0.5 + min(frozen_share, 0.75))
    return Recipe(
        max(2, passes),
        batch_size,
        settings.learning_rate or rate * (batch_size / own.batch_of_that_rate) ** 0.25,
        head_rate=own.head_rate,
        weight_decay=settings.weight_decay,
        pieces=settings.train_pieces,
        parts=2 if passes == 1 else 1,
        probe=bool(settings.probe),
        thin_beyond=settings.thin_beyond if frozen_share else None,
        added_variance=0.0 if size.few_shot or batch_size < own.least_batch_to_skip else settings.added_variance,
    )


def in_contrast(recipe: Recipe, settings: Transformer, size: Size, length: float) -> Recipe:
    """A few-shot recipe with the contrastive loss, which goes on learning for more passes and from larger batches."""
    own, affordable = Contrastive, FineTuning.tokens_a_run / max(size.tokens, 1)
    wanted = min(own.most_passes, max(own.least_passes, own.rows_read / size.rows), affordable)
    batch_size = settings.batch_size or _batch_size(own.batch_sizes, size.rows)
    rate = recipe.learning_rate * own.share_of_the_rate * (batch_size / recipe.batch_size) ** 0.25
    changes = replace(recipe, epochs=max(2, round(length * wanted)), parts=1, contrastive=True)
    return replace(changes, batch_size=batch_size, learning_rate=settings.learning_rate or rate)


def from_scratch(settings: BackboneSettings, rows: int, length: float) -> Recipe:
    """For any other backbone. Small data gets small batches and more passes."""
    own, large = WordModels, rows >= WordModels.large_data
    batch_size = settings.batch_size or _batch_size(own.batch_sizes, rows)
    wanted = min(own.most_epochs, max(own.least_epochs, round(own.steps * batch_size / rows)))
    rate, lookup_rate = own.rate, own.textcnn_lookup_rate if isinstance(settings, TextCNN) else 1.0
    if isinstance(settings, SANet):
        rate, lookup_rate = own.rate if large else own.sanet_rate_on_small_data, own.sanet_lookup_rate
        if settings.poster and settings.vectors is None:  # Its random word vectors start large, so must move far.
            lookup_rate *= own.sanet_lookup_rate
    if isinstance(settings, FromScratch) and settings.vectors == BUILTIN:
        rate, lookup_rate = own.builtin_rate, own.builtin_lookup_rate
    if isinstance(settings, SANet):
        wider = max(1, settings.hidden / own.width_of_those_rates)
        rate, lookup_rate = rate / wider, lookup_rate * wider
    epochs, rate = round(length * (own.epochs_on_large_data if large else wanted)), settings.learning_rate or rate
    return Recipe(epochs, batch_size, rate, lookup_rate=lookup_rate, weight_decay=settings.weight_decay)


def at_once(rows: int) -> Recipe:
    """For a backbone that is fitted in one step. Its run counts each fit as an epoch."""
    return Recipe(epochs=0, batch_size=rows, learning_rate=0.0, weight_decay=0.0)


def _batch_size(sizes: tuple[tuple[int, int], ...], rows: int) -> int:
    return next(size for least, size in sizes if rows >= least)


def for_gpu(recipe: Recipe, settings: BackboneSettings, rows: int) -> Recipe:
    """No skipping, no thinning unless the user set it, and batches up to four times as large if steps remain."""
    if isinstance(settings, Transformer) and settings.thin_beyond == Transformer.thin_beyond:
        recipe = replace(recipe, thin_beyond=None)
    steps = rows * recipe.epochs / (recipe.parts * recipe.batch_size)
    times = next((times for times in (4, 2) if steps >= times * FineTuning.least_gpu_steps), 1)
    return replace(recipe, batch_size=settings.batch_size or times * recipe.batch_size, added_variance=0.0)


def layers_to_freeze(layers: int, rows: int) -> int:
    """Half of them, or a third where there are rows enough to train more."""
    return max(int(layers > 1), layers // (3 if rows >= FineTuning.rows_to_train_more_layers else 2))


def validation_share(rows: int) -> float:
    """A twentieth, but at least 500 rows or a tenth, and at most 2,000."""
    return min(0.1, max(0.05, 500 / rows), 2000 / rows)
