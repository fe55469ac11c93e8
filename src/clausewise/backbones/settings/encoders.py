"""The settings of the backbones that start from a pretrained encoder: the transformer and the static bag."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from clausewise.backbones import hub
from clausewise.backbones.numbers import USUAL_WINDOW
from clausewise.backbones.sentence_modules import Modules, read_modules, read_text_settings
from clausewise.backbones.settings.base import BackboneSettings
from clausewise.backbones.settings.word_models import WORD_MODELS
from clausewise.core.errors import InputError
from clausewise.core.progress import Reporter
from clausewise.core.settings import portable_name
from clausewise.model.tokens import ChunkTokenizer

if TYPE_CHECKING:
    from clausewise.backbones.base import Backbone
    from clausewise.backbones.transformer import TransformerBackbone

_POOLINGS = ("mean", "cls", "lasttoken")


@dataclass
class _Named:
    name: str | Path = "auto"


@dataclass(kw_only=True)
class Transformer(BackboneSettings, _Named):
    """A pretrained Hugging Face encoder.

    Parameters
    ----------
    name : str or Path, default="auto"
        A hub name, a folder, or "auto", which the preset and the texts' language decide. A hub name may end in "@"
        and a branch, tag or commit.
    pooling : {"mean", "cls", "lasttoken", "auto"}, default="mean"
        The mean over the tokens, the first token or the last. "auto" is a sentence encoder's own pooling and Dense
        layers, and otherwise the mean. A backbone that is given by its name alone has "auto".
    frozen_layers : int, optional
        How many of the lowest layers stay as they are. By default half, a third from 2,000 rows on, or none where
        layers share their weights. The embeddings train only with 0.
    train_pieces : int or None, default=4
        The most chunks of a long text that training reads; None for all. Prediction reads all.
    thin_beyond : int or None, default=48
        In training, the layers above the frozen ones read this many tokens of a chunk and a random quarter of the
        rest. None reads all, as prediction does.
    added_variance : float, default=0.1
        On a CPU, training skips rows with small gradients at random, as far as that adds this share to the variance
        of the gradient. 0 skips none, so that every epoch reads every row.
    probe : bool, default=True
        Start the head as a logistic regression on the encoder's vectors, not at random.
    window : int, optional
        The most tokens that the encoder reads at once; a longer text is read in chunks. By default 512, or the
        `max_seq_length` of a sentence encoder that you name, if that is less.
    max_length : int, optional
        Cut every text after this many tokens, in prediction too. By default no text is cut.
    dropout : float, default=0.0
        Replaces each dropout rate of the encoder's configuration.
    learning_rate : float, optional
        The peak rate. By default it follows from the encoder's width and its frozen layers.
    batch_size : int, optional
        The rows of a step. By default it follows from the data's size.
    weight_decay : float, default=0.01
        AdamW's, on weight matrices.

    Examples
    --------
    >>> from clausewise import TextClassifier, Transformer
    >>> model = TextClassifier(Transformer("FacebookAI/roberta-base", frozen_layers=6))
    >>> model.get_params()["backbone__frozen_layers"]
    6
    """

    key = "transformer"
    paths = ("name",)
    pretrained = True

    pooling: str = "mean"
    frozen_layers: int | None = None
    train_pieces: int | None = 4
    thin_beyond: int | None = 48
    added_variance: float = 0.1
    probe: bool = True
    window: int | None = None

    def validate(self) -> None:
        super().validate()
        self.check_choice("pooling", (*_POOLINGS, "auto"))
        self.check_whole("frozen_layers", 0, optional=True)
        self.check_whole("train_pieces", 1, optional=True)
        self.check_whole("thin_beyond", 4, optional=True)
        self.check_number("added_variance", 0, 1)
        self.check_whole("window", 8, optional=True)
        self.check_choice("probe", (True, False))

    def check_machine(self) -> None:
        if self.name != "auto":
            self._locate()

    def resolve(self, reporter: Reporter, *, preset: bool = False) -> Self:
        """Download the encoder, and settle its pooling and window.

        The pooling stays "auto" only for modules that have no other name. A `preset`'s encoder is known to take the
        mean and to read the usual window, so no more of its files are needed.
        """
        folder, title = self._locate(bars=reporter.watched)
        if preset:
            return replace(self, pooling="mean") if self.pooling == "auto" else self
        pooled = self._with_pooling(folder, title, reporter)
        own = read_text_settings(folder).max_seq_length
        return replace(pooled, window=own) if self.window is None and own and own < USUAL_WINDOW else pooled

    def _with_pooling(self, folder: Path, title: str, reporter: Reporter) -> Self:
        try:
            own = read_modules(self.name, folder, bars=reporter.watched)
        except InputError as error:
            if self.pooling != "auto":
                return self
            reporter.warn(f"{error} The mean of its tokens is used.")
            return replace(self, pooling="mean")
        if self.pooling not in ("auto", "mean"):
            return self
        described = f"{own.modes} pooling" + (" and Dense layers" if own.dense else "")
        if self.pooling == "mean":
            if own != Modules():
                reporter.note(f"{title} has its own {described}, not used here. The backbone's pooling=auto uses that.")
            return self
        if own != Modules():
            reporter.note(f"{title} keeps its own {described}.")
        return self if own.dense or own.modes not in _POOLINGS else replace(self, pooling=own.modes)

    def outline(self) -> "TransformerBackbone":
        """The backbone's shape and tokenizer, without its weights."""
        place = self._locate()
        from clausewise.backbones import transformer  # transformers takes seconds to import.

        return transformer.outline(*place, self.dropout, self.max_length, self.window)

    def create(self, texts: Sequence[str], reporter: Reporter) -> "Backbone":
        from clausewise.backbones import transformer

        folder, title = self._locate()
        modules = read_modules(self.name, folder) if self.pooling == "auto" else Modules(self.pooling)
        return transformer.create(
            folder, title, modules, dropout=self.dropout, max_length=self.max_length, window=self.window
        )

    @classmethod
    def restore(cls, folder: Path, architecture: dict[str, Any], tokenizer: ChunkTokenizer) -> "Backbone":
        from clausewise.backbones import transformer

        return transformer.restore(folder, architecture, tokenizer)

    def _locate(self, bars: bool = False) -> tuple[Path, str]:
        """The local folder, and the name for messages."""
        others = ", ".join(sorted(WORD_MODELS))
        cure = f"As a backbone, give an encoder's hub name or folder, or one that needs no download: {others}."
        return hub.locate(self.name, cure, bars=bars), portable_name(self.name).removeprefix("./")


@dataclass(kw_only=True)
class Static(BackboneSettings, _Named):
    """A logistic regression on a text's tokens, their pairs and their static vectors. It trains in seconds.

    Parameters
    ----------
    name : str or Path, default="auto"
        The encoder whose tokenizer and input embeddings it takes, as for `Transformer`. None of its layers is kept.
    width : int, default=128
        How many principal components of those embeddings make a static vector.
    max_length : int, optional
        Cut every text after this many tokens, in prediction too.
    dropout, learning_rate, batch_size, weight_decay
        These belong to training in epochs, and are refused.

    Examples
    --------
    >>> from clausewise import Static, TextClassifier
    >>> TextClassifier(Static(width=64)).get_params()["backbone__width"]
    64
    """

    key = "static"
    paths = ("name",)
    in_epochs = False

    width: int = 128

    def validate(self) -> None:
        super().validate()
        self.check_whole("width", 1)
        for name in ("dropout", "learning_rate", "batch_size", "weight_decay"):
            if getattr(self, name) != getattr(BackboneSettings, name):
                raise InputError(f"{self.key} is fitted to all rows at once, and has no use for {name}. Leave it out.")

    def check_machine(self) -> None:
        Transformer(self.name).check_machine()

    def create(self, texts: Sequence[str], reporter: Reporter) -> "Backbone":
        from clausewise.backbones.static import StaticBackbone

        source = Transformer(self.name, max_length=self.max_length).resolve(reporter, preset=True)
        return StaticBackbone.of(source.create(texts, reporter), self.width)

    @classmethod
    def restore(cls, folder: Path, architecture: dict[str, Any], tokenizer: ChunkTokenizer) -> "Backbone":
        from clausewise.backbones.static import restore

        return restore(folder, tokenizer)
