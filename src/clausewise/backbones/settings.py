"""The settings of each backbone, and the table from a name to them. Only creating a backbone imports torch."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from clausewise.backbones import hub
from clausewise.backbones.numbers import USUAL_WINDOW, WordNumbers
from clausewise.backbones.sentence_modules import Modules, read_modules, read_text_settings
from clausewise.core.errors import InputError
from clausewise.core.progress import Reporter
from clausewise.core.settings import Settings, parse_spec, portable_name
from clausewise.model.tokens import ChunkTokenizer

if TYPE_CHECKING:
    from clausewise.backbones.base import Backbone
    from clausewise.backbones.transformer import TransformerBackbone
    from clausewise.backbones.word_table import WordTable

_POOLINGS = ("mean", "cls", "lasttoken")


@dataclass(kw_only=True)
class BackboneSettings(Settings):
    """What all backbones can set. A learning rate or batch size of None is chosen from the data."""

    pretrained: ClassVar[bool] = False
    """Whether the backbone is the same before training, whatever the training texts."""
    in_epochs: ClassVar[bool] = True
    """False for a backbone that is `Solvable`."""

    max_length: int | None = None
    dropout: float = 0.0
    learning_rate: float | None = None
    batch_size: int | None = None
    weight_decay: float = 0.01

    def validate(self) -> None:
        self.check_whole("max_length", 3, optional=True)
        self.check_number("dropout", 0, 0.9)
        self.check_number("learning_rate", 0, 1e6, optional=True, above=True)
        self.check_whole("batch_size", 1, optional=True)
        self.check_number("weight_decay", 0, 1)

    @property
    def has_source(self) -> bool:
        """Whether its vocabulary and first weights come from elsewhere, and not from the training texts."""
        return self.pretrained or not self.in_epochs

    def create(self, texts: Sequence[str], reporter: Reporter) -> "Backbone":
        """An untrained backbone for these texts, one for each row. It may draw from torch's generator."""
        raise NotImplementedError

    @classmethod
    def restore(cls, folder: Path, architecture: dict[str, Any], tokenizer: ChunkTokenizer) -> "Backbone":
        """The backbone of a saved model, from its `architecture()` and the files that its `store` wrote."""
        raise NotImplementedError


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
        others = ", ".join(name for name in sorted({*BACKBONES, *_NAMED}) if name not in (self.key, Static.key))
        cure = f"As a backbone, give an encoder's hub name or folder, or one that needs no download: {others}."
        return hub.locate(self.name, cure, bars=bars), portable_name(self.name).removeprefix("./")


@dataclass(kw_only=True)
class FromScratch(BackboneSettings):
    """What the backbones that learn their own vocabulary can set."""

    paths = ("vectors",)

    embedding: int = 100
    vectors: str | Path | None = None
    min_count: int | None = None
    word_dropout: float | None = 0.2

    def validate(self) -> None:
        super().validate()
        self.check_whole("embedding", 1)
        self.check_whole("min_count", 1, optional=True)
        self.check_number("word_dropout", 0, 0.9, optional=True)
        if not isinstance(self.vectors, str | Path | None):
            raise InputError(f"{self.key}'s vectors must be the path of a text file, not {self.vectors!r}.")

    def _words(
        self, texts: Sequence[str], reporter: Reporter, spread: float | None
    ) -> "tuple[ChunkTokenizer, WordTable]":
        from clausewise.backbones.word_table import learn_words

        shared = {name: getattr(self, name) for name in ("word_dropout", "vectors", "min_count", "max_length")}
        return learn_words(texts, reporter, width=self.embedding, spread=spread, **shared)

    @staticmethod
    def _restore(kind: Any, folder: Path, architecture: dict[str, Any], tokenizer: ChunkTokenizer) -> "Backbone":
        from clausewise.backbones.word_table import WordTable

        words = WordTable(tokenizer.tokenizer.get_vocab_size(), architecture.pop("embedding"))
        return kind(tokenizer, words, **architecture).load_weights(folder)


@dataclass(kw_only=True)
class SANet(FromScratch):
    """The self-attention network of Letarte et al. (2018). The default sizes are its base model's.

    Parameters
    ----------
    blocks, hidden, embedding : int, default=1, 128, 100
        The sizes; the big model has 2, 256 and 200.
    attention : bool, default=True
        False gives the baseline without attention.
    heads : int, default=4
        The attention heads; the poster has 1. They must divide `hidden`, or else their greatest common divisor is used.
    max_distance : int, default=8
        Each head learns a bias for every distance between two words up to this; the poster has none, which is 0.
    poster : bool, default=False
        Use the authors' dropout and initialisation. "sanet-poster" sets this and the poster's other values.
    position_scale : float, default=0.02
        The weight of the sinusoidal positions; the poster's is 1.
    vectors : str or Path, optional
        A GloVe or word2vec text file. Its width replaces `embedding`.
    min_count : int, optional
        The fewest rows in which a word must occur to be learned and saved. By default 2, so that a model holds no name
        or number from a single row, and 1 for the words in `vectors`.
    word_dropout : float or None, default=0.4
        The share of words that training reads as unknown. None, which the backbone "sanet" has, is 0.4, or 0.2 from
        30,000 rows on.
    dropout : float, default=0.1
        The rate on the word vectors and on each block's outputs.
    max_length : int, optional
        Cut every text after this many tokens, in prediction too.
    learning_rate : float, optional
        The peak rate. By default it follows from the sizes and the data.
    batch_size : int, optional
        The rows of a step. By default it follows from the data's size.
    weight_decay : float, default=0.01
        AdamW's, on weight matrices.

    Examples
    --------
    >>> from clausewise import SANet, TextClassifier
    >>> model = TextClassifier(SANet(blocks=2), epochs=2).fit(["good food", "bad food"] * 4, ["yes", "no"] * 4)
    >>> model.attention("good food").matrix.shape
    (2, 2)
    """

    key = "sanet"

    blocks: int = 1
    hidden: int = 128
    attention: bool = True
    heads: int = 4
    max_distance: int = 8
    poster: bool = False
    position_scale: float = 0.02
    word_dropout: float | None = 0.4
    dropout: float = 0.1

    def validate(self) -> None:
        super().validate()
        self.check_whole("blocks", 1)
        self.check_whole("hidden", 1)
        self.check_choice("attention", (True, False))
        self.check_whole("heads", 1)
        self.check_whole("max_distance", 0)
        self.check_choice("poster", (True, False))
        self.check_number("position_scale", 0, 100)

    def create(self, texts: Sequence[str], reporter: Reporter) -> "Backbone":
        from clausewise.backbones.sanet import SANetBackbone

        return SANetBackbone(
            *self._words(texts, reporter, spread=None if self.poster else WordNumbers.sanet_spread),
            blocks=self.blocks,
            hidden=self.hidden,
            attention=bool(self.attention),
            dropout=self.dropout,
            position_scale=self.position_scale,
            heads=math.gcd(self.heads, self.hidden),
            max_distance=self.max_distance,
            poster=bool(self.poster),
        )

    @classmethod
    def restore(cls, folder: Path, architecture: dict[str, Any], tokenizer: ChunkTokenizer) -> "Backbone":
        from clausewise.backbones.sanet import SANetBackbone

        return cls._restore(SANetBackbone, folder, architecture, tokenizer)


@dataclass(kw_only=True)
class TextCNN(FromScratch):
    """Kim's (2014) convolutional network.

    Parameters
    ----------
    filters : int, default=100
        The number of filters of each width (3, 4 and 5 words).
    embedding : int, default=300
        The width of a word vector.
    dropout : float, default=0.5
        The rate on the pooled filters.
    word_dropout : float, default=0.2
        The share of words that training reads as unknown.
    vectors, min_count, max_length, learning_rate, batch_size, weight_decay : optional
        As for `SANet`.

    Examples
    --------
    >>> from clausewise import TextClassifier, TextCNN
    >>> model = TextClassifier(TextCNN(filters=8), epochs=2).fit(["good food", "bad food"] * 4, ["yes", "no"] * 4)
    >>> model.embed(["good food"]).shape
    (1, 24)
    """

    key = "textcnn"

    embedding: int = 300
    filters: int = 100
    dropout: float = 0.5

    def validate(self) -> None:
        super().validate()
        self.check_whole("filters", 1)

    def create(self, texts: Sequence[str], reporter: Reporter) -> "Backbone":
        from clausewise.backbones.textcnn import TextCNNBackbone

        return TextCNNBackbone(
            *self._words(texts, reporter, spread=WordNumbers.textcnn_spread), filters=self.filters, dropout=self.dropout
        )

    @classmethod
    def restore(cls, folder: Path, architecture: dict[str, Any], tokenizer: ChunkTokenizer) -> "Backbone":
        from clausewise.backbones.textcnn import TextCNNBackbone

        return cls._restore(TextCNNBackbone, folder, architecture, tokenizer)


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


BACKBONES: dict[str, type[BackboneSettings]] = {kind.key: kind for kind in (Transformer, SANet, TextCNN, Static)}
_SANET = SANet(word_dropout=None)
_POSTER = SANet(poster=True, heads=1, max_distance=0, position_scale=1.0, word_dropout=0.0)
_NAMED = {"sanet": _SANET, "sanet-poster": _POSTER}
_NAMED |= {f"{name}-big": replace(base, blocks=2, hidden=256, embedding=200) for name, base in _NAMED.items()}


def resolve_backbone(backbone: Any) -> BackboneSettings:
    """The settings that a name, a `name:key=value` string, a folder or a settings object stands for."""
    if isinstance(backbone, BackboneSettings):
        return backbone.from_values(backbone.get_params())
    if isinstance(backbone, Path):
        return Transformer(backbone, pooling="auto")
    if not isinstance(backbone, str):
        raise InputError(
            f"backbone must be a name, a folder, or Transformer, SANet, TextCNN or Static, not {backbone!r}."
        )
    name, values = parse_spec(backbone)
    if named := _NAMED.get(key := name.lower()):
        return named.from_values(named.get_params() | values)
    if key in BACKBONES and key != Transformer.key:
        return BACKBONES[key].from_values(values)
    return Transformer.from_values({"name": name, "pooling": "mean" if name == "auto" else "auto", **values})
