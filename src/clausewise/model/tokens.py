"""Texts to token ids, and token ids to the chunks that a backbone reads at once."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from tokenizers import Regex, Tokenizer, normalizers

from clausewise.core.values import is_blank, without_surrogates
from clausewise.model.batching import padded
from clausewise.text.phrases import Ignored

Tokens = NDArray[np.int32]
"""The ids of a text or of a chunk, without special tokens."""

_TEXTS_AT_ONCE = 512


@dataclass
class ChunkTokenizer:
    """Tokenises a text once, and cuts the ids into equal chunks where they exceed the backbone's window."""

    tokenizer: Tokenizer
    pad_id: int
    unknown_id: int
    prefix: list[int] = field(default_factory=list)
    suffix: list[int] = field(default_factory=list)
    window: int | None = None
    """The most tokens in one chunk, special ones included. None: any length is one chunk."""
    max_length: int | None = None
    """The user's explicit cut, special tokens included."""
    ignored: Ignored = field(default_factory=Ignored)
    """What `tokenizer` removes before anything else, since `ignoring` told it to."""
    skips_unknown: bool = False
    """Whether tokens that the vocabulary lacks are left out. model2vec's much faster tokenizer does so."""
    first_fixed: int | None = None
    """The words from this id on were too rare to be learned, and keep the pretrained vectors that they came with."""

    def __post_init__(self) -> None:
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @property
    def extra(self) -> int:
        """The number of special tokens around each chunk."""
        return len(self.prefix) + len(self.suffix)

    def ignoring(self, ignored: Ignored) -> Self:
        """A copy that ignores these phrases too. Its offsets still point into the text as it was given.

        The removal is the first step of the tokenizer's own normalizer, so it goes wherever `tokenizer.json` goes.
        """
        if (both := Ignored.of([*self.ignored.phrases, *ignored.phrases])) == self.ignored:
            return self
        copy = Tokenizer.from_str(self.tokenizer.to_str())
        copy.encode_special_tokens = self.tokenizer.encode_special_tokens
        own: Any = copy.normalizer
        steps = list(own) if type(copy.normalizer) is normalizers.Sequence else [own] if own else []
        removal = normalizers.Replace(Regex(both.pattern), "")
        copy.normalizer = normalizers.Sequence([removal, *(steps[1:] if self.ignored else steps)])
        return replace(self, tokenizer=copy, ignored=both)

    def tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        whole, limit = self._tokenize_whole(texts), self._limit
        return whole if limit is None else [ids[:limit] for ids in whole]

    def tokenize_with_offsets(self, text: str) -> tuple[Tokens, NDArray[np.int64]]:
        """The ids of one text, and each token's `[start, end)` in code points, shape (tokens, 2)."""
        encoding, kept = self._encoded(text)
        return np.array(encoding.ids, np.int32)[kept], np.array(encoding.offsets, np.int64).reshape(-1, 2)[kept]

    def word_starts(self, text: str) -> list[int]:
        """The index of each token that begins a word, as the tokenizer sees words."""
        encoding, kept = self._encoded(text)
        words = np.array(encoding.word_ids)[kept].tolist()
        return [index for index, word in enumerate(words) if index == 0 or word != words[index - 1]]

    def count_cut(self, texts: Sequence[str]) -> int:
        """How many of the texts lose their end to `max_length`."""
        limit = self._limit
        return 0 if limit is None else sum(len(ids) > limit for ids in self._tokenize_whole(texts))

    def unknown_shares(self, tokens: Sequence[Tokens]) -> NDArray[np.float64]:
        """For each tokenised text, the share of its tokens that the vocabulary lacks or that were never learned."""
        lengths = np.fromiter(map(len, tokens), np.int64, len(tokens))
        ids = np.concatenate([np.zeros(0, np.int32), *tokens])
        unknown = np.r_[0, np.cumsum((ids == self.unknown_id) | (ids >= (self.first_fixed or np.inf)))]
        return np.diff(unknown[np.r_[0, np.cumsum(lengths)]]) / np.maximum(1, lengths)

    def readable(self, text: str) -> str:
        """The part of the text before the `max_length` cut."""
        if self._limit is None:
            return text
        ids, offsets = self.tokenize_with_offsets(text)
        return text if len(ids) < self._limit else text[: offsets[-1, 1]]

    def bounds(self, length: int) -> list[tuple[int, int]]:
        """The token ranges of the fewest equal chunks that fit the window. An empty text is one empty chunk."""
        if self.window is None or length + self.extra <= self.window:
            return [(0, length)]
        count = -(-length // (self.window - self.extra))
        return list(pairwise(length * index // count for index in range(count + 1)))

    def chunks(self, ids: Tokens, most: int | None = None) -> list[Tokens]:
        """The chunks of a text; with `most`, that many at even steps from the first to the last."""
        bounds = self.bounds(len(ids))
        if most is not None and len(bounds) > most:
            bounds = [bounds[round(index)] for index in np.linspace(0, len(bounds) - 1, most)]
        return [ids[start:end] for start, end in bounds]

    def length(self, chunk: Tokens) -> int:
        """A chunk's length with its special tokens, and its weight in the text's vector."""
        return max(1, len(chunk) + self.extra)

    def pad(self, chunks: Sequence[Tokens]) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        """Ids with special tokens and the mask, both (chunks, length). With no token at all, one unknown stands in."""
        lengths = np.array([self.length(chunk) for chunk in chunks])
        length = padded(int(lengths.max()))
        ids = np.full((len(chunks), min(length, self.window or length)), self.pad_id, dtype=np.int64)
        ids[:, 0] = self.unknown_id
        start = len(self.prefix)
        ids[:, :start] = self.prefix
        for row, chunk in zip(ids, chunks, strict=True):
            end = start + len(chunk)
            row[start:end] = chunk
            row[end : end + len(self.suffix)] = self.suffix
        return ids, np.arange(ids.shape[1]) < lengths[:, None]

    def describe(self) -> dict[str, Any]:
        """How it makes chunks, as JSON."""
        return {name: value for name, value in self.__getstate__().items() if name not in ("tokenizer", "ignored")}

    @property
    def _limit(self) -> int | None:
        return None if self.max_length is None else max(1, self.max_length - self.extra)

    def _encoded(self, text: str) -> tuple[Any, NDArray[np.int64]]:
        """One text, and the places of its tokens that are read."""
        encoding = self.tokenizer.encode(encodable(text), add_special_tokens=False)
        skipped = self.unknown_id if self.skips_unknown else -1
        return encoding, np.flatnonzero(np.not_equal(encoding.ids, skipped))[: self._limit]

    @cached_property
    def _skipping(self) -> Any:
        import model2vec_rs

        return model2vec_rs.Tokenizer.from_str(self.tokenizer.to_str())

    def _tokenize_whole(self, texts: Sequence[str]) -> list[Tokens]:
        if self.skips_unknown:
            ids, bounds = self._skipping.tokenize([*map(encodable, texts)])
            return [ids[start:end] for start, end in pairwise(bounds.tolist())]
        result: list[Tokens] = []
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            batch = [encodable(text) for text in texts[start : start + _TEXTS_AT_ONCE]]
            encodings = self.tokenizer.encode_batch_fast(batch, add_special_tokens=False)
            result.extend(np.array(encoding.ids, dtype=np.int32) for encoding in encodings)
        return result


def encodable(text: str) -> str:
    """A blank text is the empty text; half of a surrogate pair, which JSON allows, keeps its place as U+FFFD."""
    return "" if is_blank(text) else without_surrogates(text)
