"""The vocabulary and the word table that SANet and TextCNN share."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, trainers
from torch import Tensor, nn

from clausewise.backbones.english import english_vectors
from clausewise.backbones.numbers import BUILTIN, WordNumbers
from clausewise.backbones.vectors import read_vectors
from clausewise.core.arrays import Floats
from clausewise.core.progress import Reporter
from clausewise.model.tokens import ChunkTokenizer, encodable

PAD, UNKNOWN = 0, 1

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_LETTERS = rf"[\p{{L}}\p{{M}}\p{{N}}&&[^{_UNSPACED}]]+"
_TOKEN = rf"{_LETTERS}(?:'{_LETTERS})*|\S\p{{M}}*"


class WordTable(nn.Embedding):
    """In training, reads a share of the words as unknown, which also teaches the model that token."""

    def __init__(self, words: int, width: int, word_dropout: float = 0.0, spread: float | None = 1.0) -> None:
        """`spread` is the vectors' standard deviation; None draws them from [0, 1), as SANet's authors do."""
        super().__init__(words, width, padding_idx=PAD, sparse=True)
        self.word_dropout = word_dropout
        self.has_pretrained_vectors = False
        self.first_fixed: int | None = None
        """Training leaves the rows from this one on as they are."""
        self._rescales = spread is not None
        with torch.no_grad():
            if spread is None:
                self.weight[PAD + 1 :].uniform_()
            else:
                self.weight.mul_(spread)

    def forward(self, input: Tensor) -> Tensor:
        if self.training and self.word_dropout:
            dropped = (torch.rand(input.shape, device=input.device) < self.word_dropout) & (input != PAD)
            input = input.masked_fill(dropped, UNKNOWN)
        vectors = super().forward(input)
        if self.training and self.first_fixed:
            return torch.where((input < self.first_fixed)[..., None], vectors, vectors.detach())
        return vectors

    def start_from(self, rows: list[int], vectors: Floats, rescale: bool = False) -> None:
        """At one scale, wherever the vectors come from, so that one learning rate suits all. Not so for the authors."""
        self.has_pretrained_vectors = True
        values = torch.from_numpy(vectors).to(self.weight)
        if self._rescales or rescale:
            values = values * (WordNumbers.pretrained_spread / values.square().mean().sqrt().clamp(min=1e-6))
        with torch.no_grad():
            self.weight[rows] = values

    def start_from_components(self, rows: list[int], components: Floats) -> None:
        """Turned at random, so that no single column holds the first axis, which dropout would then remove whole."""
        turn = np.linalg.qr(torch.randn(self.embedding_dim, self.embedding_dim).numpy())[0]
        self.start_from(rows, components @ turn[: components.shape[1]], rescale=True)


def learn_vocabulary(texts: Sequence[str], least: int, max_length: int | None) -> ChunkTokenizer:
    """One lower-cased token for each word in `least` of the texts; a character or mark of other kinds is a word too."""
    return _tokenizer_of([word for word, rows in count_rows(texts).items() if rows >= least], max_length)


def count_rows(texts: Sequence[str]) -> dict[str, int]:
    """In how many of the texts each word occurs, from the commonest word on. Copies of a text count once."""
    tokenizer = _splitter()
    trainer = trainers.WordLevelTrainer(vocab_size=WordNumbers.most_words, show_progress=False)
    tokenizer.train_from_iterator(map(encodable, texts), trainer)
    numbers = tokenizer.get_vocab()
    reader = _tokenizer_of(words := sorted(numbers, key=numbers.__getitem__), None)
    rows = np.zeros(len(words) + UNKNOWN + 1, dtype=int)
    for ids in {ids.tobytes(): ids for ids in reader.tokenize(texts)}.values():
        rows[ids] += 1  # An index that is repeated adds once.
    return dict(zip(words, rows[UNKNOWN + 1 :].tolist(), strict=True))


def _splitter() -> Tokenizer:
    tokenizer = Tokenizer(models.WordLevel(unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.Sequence(
        [normalizers.NFKC(), normalizers.Replace("’", "'"), normalizers.Lowercase()]
    )
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(_TOKEN), "removed", invert=True)
    return tokenizer


def _tokenizer_of(words: Sequence[str], max_length: int | None) -> ChunkTokenizer:
    tokenizer = _splitter()
    # The two reserved entries are plain words that no text can spell, so "[PAD]" in a user's text stays text.
    numbers = {word: number for number, word in enumerate(["[PAD]", "[UNK]", *words])}
    tokenizer.model = models.WordLevel(numbers, unk_token="[UNK]")
    return ChunkTokenizer(tokenizer, pad_id=PAD, unknown_id=UNKNOWN, max_length=max_length)


def learn_words(
    texts: Sequence[str],
    reporter: Reporter,
    *,
    width: int,
    spread: float | None,
    word_dropout: float,
    vectors: str | Path | None,
    min_count: int | None,
    max_length: int | None,
) -> tuple[ChunkTokenizer, WordTable]:
    """The vocabulary and its table, started from the built-in `vectors`, from a file of them, or at random.

    By default a word of one row only is not learned, since it may be a name or a number, unless the file has it too.
    Every built-in word is kept, learned or not, so neither its presence nor its vector tells of a single row.
    """
    counts = count_rows(texts)
    builtin, components = english_vectors(width) if vectors == BUILTIN else ([], None)
    found = {} if vectors is None or builtin else read_vectors(Path(vectors).expanduser(), counts)
    least, public = (min_count, {}) if min_count else (WordNumbers.least_rows, found)
    learned = [word for word, rows in counts.items() if rows >= least or word in public]
    tokenizer = _tokenizer_of(list(dict.fromkeys([*learned, *builtin])), max_length)
    words = tokenizer.tokenizer.get_vocab()
    unknown = 0 if min_count else sum(word not in words for word in counts)
    share = unknown / max(1, sum(counts.values()))
    word_dropout = max(0.0, word_dropout - share)  # Those words are read as unknown already.
    if share > 1 / 2:
        reporter.warn(
            f"{unknown:,} of the {len(counts):,} words occur in one row only. They are not learned, so that the saved "
            "model gives away no name or number. Add rows, use a pretrained backbone, or keep them with min_count=1."
        )
    found = {word: vector for word, vector in found.items() if word in words}
    width = next(map(len, found.values()), width) if components is None else components.shape[1]
    table = WordTable(len(words), width, word_dropout, spread)
    if components is not None:
        table.start_from_components([words[word] for word in builtin], components)
        table.first_fixed = UNKNOWN + 1 + len(learned)
    elif found:
        table.start_from([words[word] for word in found], np.stack(list(found.values())))
        started = f"{len(found):,} of {len(words) - 2:,} words"
        reporter.note(f"{started} start from pretrained vectors, {width} wide.")
    return replace(tokenizer, first_fixed=table.first_fixed), table
