"""The settings of SANet and TextCNN, which have a vector for each word."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from clausewise.backbones.numbers import BUILTIN, WordNumbers
from clausewise.backbones.settings.base import BackboneSettings
from clausewise.core.errors import InputError
from clausewise.core.progress import Reporter
from clausewise.model.tokens import ChunkTokenizer
from clausewise.text import foreign_language

if TYPE_CHECKING:
    from clausewise.backbones.base import Backbone
    from clausewise.backbones.word_table import WordTable


@dataclass(kw_only=True)
class FromScratch(BackboneSettings):
    """What the backbones that learn their own vocabulary can set."""

    paths = ("vectors",)

    embedding: int = 100
    vectors: str | Path | None = "auto"
    min_count: int | None = None
    word_dropout: float | None = 0.2

    def validate(self) -> None:
        super().validate()
        self.check_whole("embedding", 1)
        self.check_whole("min_count", 1, optional=True)
        self.check_number("word_dropout", 0, 0.9, optional=True)
        if not isinstance(self.vectors, str | Path | None):
            allowed = f"auto, {BUILTIN}, none or the path of a text file"
            raise InputError(f"{self.key}'s vectors must be {allowed}, not {self.vectors!r}.")

    def with_vectors_for(self, texts: Sequence[str], reporter: Reporter) -> Self:
        """Settle `vectors="auto"`: the built-in ones are English."""
        if self.vectors != "auto":
            return self
        if language := foreign_language(texts):
            reporter.note(f"The texts are not all English (language code {language}), so the words start at random.")
        return replace(self, vectors=None if language else BUILTIN)

    def word_dropout_for(self, rows: int) -> float:
        if self.word_dropout is not None:
            return self.word_dropout
        lower = self.vectors == BUILTIN or rows >= WordNumbers.rows_for_lower_dropout
        return WordNumbers.lower_dropout if lower else WordNumbers.dropout

    def _words(
        self, texts: Sequence[str], reporter: Reporter, spread: float | None
    ) -> "tuple[ChunkTokenizer, WordTable]":
        from clausewise.backbones.word_table import learn_words

        settled = self.with_vectors_for(texts, reporter)
        shared = {name: getattr(settled, name) for name in ("vectors", "min_count", "max_length")}
        shared["word_dropout"] = settled.word_dropout_for(len(texts))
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
    vectors : {"auto", "builtin"}, str, Path or None, default="auto"
        What the word vectors start from. "builtin" is the package's own English vectors, at most 200 wide, and None is
        random numbers. "auto" is the former for English texts, without a teacher or `poster`. Anything else is a GloVe
        or word2vec text file, whose width replaces `embedding`.
    min_count : int, optional
        The fewest rows in which a word must occur to be learned and saved. By default 2, so that a model holds no name
        or number from a single row, and 1 for the words in a file of `vectors`.
    word_dropout : float, optional
        The share of words that training reads as unknown. By default 0.2 with the built-in vectors or from 30,000 rows
        on, and otherwise 0.4.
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
    word_dropout: float | None = None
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

    def with_vectors_for(self, texts: Sequence[str], reporter: Reporter) -> Self:
        if self.poster and self.vectors == "auto":  # The authors' initialisation covers the word vectors too.
            return replace(self, vectors=None)
        return super().with_vectors_for(texts, reporter)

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
        The width of a word vector. The built-in vectors have at most 200.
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


_SANETS = {
    "sanet": SANet(),
    "sanet-poster": SANet(poster=True, heads=1, max_distance=0, position_scale=1.0, word_dropout=0.0),
}
WORD_MODELS: dict[str, FromScratch] = {
    **_SANETS,
    **{f"{name}-big": replace(base, blocks=2, hidden=256, embedding=200) for name, base in _SANETS.items()},
    "textcnn": TextCNN(),
}
"""What each name stands for."""
