"""BERT's tokenizer in array operations, for many texts at once. It gives the same ids, several times faster.

That tokenizer cuts at every ASCII space and punctuation mark, and none of its steps looks across such a cut. So a
word of up to 16 ASCII letters and digits is looked up here, and any other word is left to the tokenizer itself.
"""

import string
from collections.abc import Callable
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from clausewise.core.arrays import Numbers
from clausewise.model.batching import even_slices

Ids = NDArray[np.int32]
Tokenizing = Callable[[list[str]], list[Ids]]
Halves = NDArray[np.uint64]
"""Eight bytes of each of some pieces."""

_FEWEST_CHARACTERS, _MOST_BYTES_A_CHARACTER = 10_000, 1.1
"""With fewer characters, or more that are not ASCII, the tokenizer itself is faster."""
_CHARACTERS_AT_ONCE = 400_000
_LONGEST = 16
_SPACES, _PLAIN = " \t\n\r", string.ascii_letters + string.digits + string.punctuation
_OTHER, _OTHERS = 0x80, np.uint64(0x8080808080808080)
"""What stands for any other byte. In a key, the same bit of the first byte says that the piece continues a word."""
_SPACE, _LETTER, _MARK = range(3)
_KINDS = bytes(
    _SPACE if each in _SPACES else _MARK if each in string.punctuation else _LETTER for each in map(chr, range(256))
)
_LOW_MASKS = np.array([256 ** min(length, 8) - 1 for length in range(_LONGEST + 1)], np.uint64)
_HIGH_MASKS = np.array([256 ** max(length - 8, 0) - 1 for length in range(_LONGEST + 1)], np.uint64)
_MIXERS = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)
_SLOT_BITS, _ABSENT = 20, -1


class WordPieces:
    """Threads may share it. It reads the vocabulary when it is first given enough text."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer

    def tokenize(self, texts: list[str], otherwise: Tokenizing) -> list[Ids]:
        """`otherwise` is the tokenizer itself."""
        lengths = np.fromiter(map(len, texts), np.int64, len(texts))
        if lengths.sum() < _FEWEST_CHARACTERS or not self._vocabulary:
            return otherwise(texts)
        found: list[Ids] = []
        for rows in even_slices(lengths, _CHARACTERS_AT_ONCE):
            found += self._vocabulary.tokenize(texts[rows], lengths[rows], otherwise)
        return found

    @cached_property
    def _vocabulary(self) -> "_Vocabulary | None":
        """None for a tokenizer of any other kind."""
        tokenizer: Any = self.tokenizer
        is_berts = (
            type(tokenizer.normalizer) is normalizers.BertNormalizer
            and type(tokenizer.pre_tokenizer) is pre_tokenizers.BertPreTokenizer
            and type(tokenizer.model) is models.WordPiece
            and tokenizer.model.max_input_chars_per_word >= _LONGEST
            and not any(token.normalized for token in tokenizer.get_added_tokens_decoder().values())
        )
        return _Vocabulary(tokenizer) if is_berts else None


class _Vocabulary:
    """A hash table of the pieces. The few whose slots collide are found by bisection, and each find is compared."""

    def __init__(self, tokenizer: Any) -> None:
        self._added = [token.content for token in tokenizer.get_added_tokens_decoder().values()]
        spelled = str.lower if tokenizer.normalizer.lowercase else str
        self._spelling = bytes(ord(spelled(each)) if each in _PLAIN else _OTHER for each in map(chr, range(256)))
        prefix, vocabulary = tokenizer.model.continuing_subword_prefix, tokenizer.get_vocab(with_added_tokens=False)
        pieces = [(piece, 0, number) for piece, number in vocabulary.items()]
        pieces += [(piece[len(prefix) :], _OTHER, number) for piece, _, number in pieces if piece.startswith(prefix)]
        pieces = [
            each for each in pieces if 0 < len(each[0]) <= _LONGEST and each[0].isascii() and each[0].isprintable()
        ]
        names, flags, numbers = zip(("", 0, _ABSENT), *pieces, strict=True)
        low, high = np.array(names, f"S{_LONGEST}").view("<u8").reshape(-1, 2).T
        low = low | np.array(flags, np.uint64)
        order = np.argsort(hashes := _hashes(low, high), kind="stable")  # The empty piece stays first.
        self._low, self._high, self._hashes = low[order], high[order], hashes[order]
        self._ids = np.array(numbers, np.int32)[order]
        slots, self._places = _slots(self._hashes), np.zeros(2**_SLOT_BITS, np.int32)
        self._places[slots] = np.where(np.bincount(slots)[slots] > 1, _ABSENT, np.arange(len(slots)))
        self._crowded = np.flatnonzero(self._places[slots] == _ABSENT)
        self._crowded_hashes = self._hashes[self._crowded]

    def tokenize(self, texts: list[str], lengths: Numbers, otherwise: Tokenizing) -> list[Ids]:
        """A token such as [SEP] is found before words are cut, so texts that spell one go to the tokenizer."""
        data = (text := " ".join(["", *texts, " " * _LONGEST])).encode()
        has_added = any(token[0] in text and token in text for token in self._added)
        if has_added or len(data) > _MOST_BYTES_A_CHARACTER * len(text):
            return otherwise(texts)
        if len(data) > len(text):
            lengths = np.fromiter(map(len, map(str.encode, texts)), np.int64, len(texts))
        starts, ends = _words(data)
        ids, edges = self._ids_of(data, starts, ends, otherwise)
        bounds = edges[np.searchsorted(starts, np.r_[0, np.cumsum(lengths + 1)])]
        return [ids[start:end] for start, end in pairwise(bounds.tolist())]

    def _ids_of(self, data: bytes, starts: Numbers, ends: Numbers, otherwise: Tokenizing) -> tuple[Ids, Numbers]:
        """The words' ids end to end, and where each word's begin and the last one's end."""
        eights = np.ndarray(len(data) - 7, "<u8", data.translate(self._spelling), strides=(1,))
        lengths = np.minimum(ends - starts, _LONGEST)
        low, high = eights[starts] & _LOW_MASKS.take(lengths), eights[8:][starts] & _HIGH_MASKS.take(lengths)
        firsts, counts = self._find(low, high), np.ones(len(starts), np.int64)
        is_left = ((low | high) & _OTHERS != 0) | (ends - starts > _LONGEST)
        words, rounds = np.flatnonzero((firsts == _ABSENT) & ~is_left), list[tuple[Numbers, Ids]]()
        places = starts[words]
        while len(words):
            found, taken = self._longest(eights[places], eights[places + 8], ends[words] - places, bool(rounds))
            rounds.append((words, found))
            counts[words], places = len(rounds), places + taken
            is_left[words[taken == 0]] = True
            goes_on = (taken > 0) & (places < ends[words])
            words, places = words[goes_on], places[goes_on]

        left = np.flatnonzero(is_left)
        spelled = [
            data[start:end].decode() for start, end in zip(starts[left].tolist(), ends[left].tolist(), strict=True)
        ]
        distinct = [*dict.fromkeys(spelled)]
        theirs = [*map(dict(zip(distinct, otherwise(distinct), strict=True)).__getitem__, spelled)]
        counts[left] = [*map(len, theirs)]
        ids, edges = np.repeat(firsts, counts), np.r_[0, np.cumsum(counts)]
        for number, (words, found) in enumerate(rounds):
            kept = ~is_left[words]
            ids[edges[words[kept]] + number] = found[kept]
        ids[np.repeat(edges[left], counts[left]) + _counting(counts[left])] = np.concatenate([firsts[:0], *theirs])
        return ids, edges

    def _longest(self, low: Halves, high: Halves, lengths: Numbers, continues: bool) -> tuple[Ids, Numbers]:
        """The id and the length of the longest piece that begins each of these rests of words; 0 long if none does."""
        tried = _counting(lengths) + 1
        low = np.repeat(low | np.uint64(_OTHER * continues), lengths) & _LOW_MASKS.take(tried)
        found = self._find(low, np.repeat(high, lengths) & _HIGH_MASKS.take(tried))
        firsts = np.cumsum(lengths) - lengths
        taken = np.maximum.reduceat(tried * (found != _ABSENT), firsts)
        return found[firsts + taken - 1], taken

    def _find(self, low: Halves, high: Halves) -> Ids:
        hashes = _hashes(low, high)
        places = self._places.take(_slots(hashes)).astype(np.int64)
        unsure = np.flatnonzero(places == _ABSENT)
        places[unsure] = self._crowded.take(np.searchsorted(self._crowded_hashes, hashes[unsure]), mode="clip")
        places *= (self._low.take(places) == low) & (self._high.take(places) == high)
        return self._ids.take(places)


def _words(data: bytes) -> tuple[Numbers, Numbers]:
    """Where each run of letters, and each mark, starts and ends. The data begins and ends with a space."""
    kinds = np.frombuffer(data.translate(_KINDS), np.uint8)
    shown, apart = kinds != _SPACE, kinds[:-1] & kinds[1:] != _LETTER
    return np.flatnonzero(apart & shown[1:]) + 1, np.flatnonzero(apart & shown[:-1]) + 1


def _counting(counts: Numbers) -> Numbers:
    """The numbers below each count, end to end."""
    return np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)


def _hashes(low: Halves, high: Halves) -> Halves:
    return (low + (high * _MIXERS[1] ^ high >> np.uint64(32))) * _MIXERS[0]


def _slots(hashes: Halves) -> Numbers:
    return (hashes >> np.uint64(64 - _SLOT_BITS)).view(np.int64)
