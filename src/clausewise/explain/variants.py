"""The model's logits for many variants of many texts, in shared batches and in bounded memory.

A long text keeps the chunks into which it was first cut. Leaving a clause out changes its own chunk, so only that
one is encoded again. The head is linear, so a text's logits are the weighted mean of its chunks' logits. Chunks are
therefore handled as *weighted logits*, `(length × logits, length)`, which can be added and subtracted.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from clausewise.core.arrays import Floats
from clausewise.core.progress import Advance, ignore
from clausewise.explain.subject import Ranges, Subject
from clausewise.model.predictor import Predictor
from clausewise.model.tokens import Tokens

Mask = NDArray[np.bool_]
"""Which tokens of a text are kept."""

_TOKENS_AT_ONCE = 2**17
_WORD_TOKENS = 4
_FEW_WORDS = 8
_REMEMBERED_NUMBERS = 2**19


class LogitCache:
    """Serves one call of `explain`. It remembers word-sized chunks, which recur from text to text."""

    def __init__(self, model: Predictor) -> None:
        self.model = model
        self.advance: Advance = ignore
        """A method calls it with the tokens that it has read, as `lengths` counts them."""
        self._classes = len(model.head.bias)
        self._words: dict[bytes, Floats] = {}
        self._texts: dict[bytes, Floats] = {}

    def know(self, subjects: Iterable[Subject]) -> None:
        """Take over the logits of the texts in hand that are one chunk, so as not to read them again."""
        self._remember((each.ids, each.logits) for each in subjects)

    def _remember(self, texts: Iterable[tuple[Tokens, Floats]]) -> None:
        bounds = self.model.tokenizer.bounds
        self._texts = {ids.tobytes(): logits for ids, logits in texts if len(bounds(len(ids))) == 1}

    @cached_property
    def empty(self) -> Floats:
        """The logits of the empty text."""
        return self._texts[b""] if b"" in self._texts else self.model.logits(self.model.encoder.represent([""])[0])

    @cached_property
    def rounded(self) -> "LogitCache":
        """The same in 8 bits or, where the encoder has no such form, this cache."""
        if (encoder := self.model.encoder.rounded()) is self.model.encoder:
            return self
        twin = LogitCache(replace(self.model, encoder=encoder))
        twin.advance = lambda tokens: self.advance(tokens)
        return twin

    def read_again(self, subjects: Sequence[Subject]) -> Floats:
        """The logits of the whole texts, which it then knows, as it does those of the empty text."""
        texts = [*(each.ids for each in subjects), np.zeros(0, np.int32)]
        logits = self.model.logits(self.model.encoder.represent_tokens(texts))
        self._remember(zip(texts, logits, strict=True))
        return logits[:-1]

    def nothing(self, subject: Subject) -> Floats:
        """The logits of a subject with every part gone: those of the empty text, unless it is about a rating.

        A model's rating of the empty text is arbitrary, and would make complaints look like praise. So a rating starts
        from how often the held-out rows have each step.
        """
        if not subject.scale:
            return self.empty
        held, logits = self.model.calibration.errors, self.empty.copy()
        logits[subject.rows] = np.log(self.model.task.counts(held.labels)[subject.rows] + 0.5) if held else 0
        return logits

    def weighted_logits(self, requests: Sequence[Iterable[Tokens]]) -> list[Floats]:
        """Of each chunk of each request, shape (chunks, classes + 1). An empty chunk is zeros."""
        counts = [0] * len(requests)
        done: list[Floats] = []
        waiting: list[Tokens] = []
        size = 0
        for index, chunks in enumerate(requests):
            for chunk in chunks:
                counts[index] += 1
                waiting.append(chunk)
                size += len(chunk) + _WORD_TOKENS
                if size >= _TOKENS_AT_ONCE:
                    done.append(self._read(waiting))
                    waiting, size = [], 0
        return np.split(np.concatenate([*done, self._read(waiting)]), np.cumsum(counts))[:-1]

    def lengths(self, subject: Subject, chunks: Iterable[Tokens]) -> Iterator[int]:
        """The tokens that `weighted_logits` would read for each of a text's chunks, found without the encoder.

        A chunk that needs no reading counts 1, since it must still be made and looked up.
        """
        tokenizer = self.model.tokenizer
        known = {b"", subject.ids.tobytes()} if len(tokenizer.bounds(len(subject.ids))) == 1 else {b""}
        seen, size = set(known), 0
        for chunk in chunks:
            key = chunk.tobytes()
            yield 1 if key in seen else tokenizer.length(chunk)
            seen.add(key)
            size += len(chunk) + _WORD_TOKENS
            if size >= _TOKENS_AT_ONCE:
                seen, size = set(known), 0

    def logits(self, weighted: Floats, subject: Subject) -> Floats:
        """From summed weighted logits (..., classes + 1) to logits. With no token left, those of `nothing`."""
        weights = weighted[..., -1:]
        if weights.all():
            return weighted[..., :-1] / weights
        return np.where(weights > 0, weighted[..., :-1] / np.maximum(weights, 1), self.nothing(subject))

    def _read(self, chunks: Sequence[Tokens]) -> Floats:
        keys = [chunk.tobytes() for chunk in chunks]
        found = {key: self._words.get(key, self._texts.get(key)) for key in keys}
        fresh = {key: chunk for key, chunk in zip(keys, chunks, strict=True) if key and found[key] is None}
        words = {key: chunk for key, chunk in fresh.items() if len(chunk) <= _WORD_TOKENS}
        # In one batch, a sentence's many words would each be padded to the sentence's length.
        lots = [words, {key: fresh[key] for key in fresh if key not in words}] if len(words) > _FEW_WORDS else [fresh]
        for lot in lots:
            found.update(zip(lot, self._encode(list(lot.values())), strict=True))
        self.advance(len(chunks) - len(fresh))
        if len(self._words) * self._classes < _REMEMBERED_NUMBERS:
            self._words.update({key: np.array(found[key]) for key in words})
        found[b""] = np.zeros(self._classes)
        weights = np.array([self.model.tokenizer.length(chunk) if len(chunk) else 0 for chunk in chunks])[:, None]
        return np.hstack([np.array([found[key] for key in keys]).reshape(-1, self._classes) * weights, weights])

    def _encode(self, chunks: list[Tokens]) -> Floats:
        model, tokens = self.model, sum(map(self.model.tokenizer.length, chunks))
        return model.logits(model.encoder.represent_chunks(chunks, lambda share: self.advance(share * tokens)))


class Flips:
    """Variants of one text, each of which differs from a base in one part: that part is added or taken out."""

    def __init__(self, model: Predictor, ids: Tokens, parts: Ranges) -> None:
        self.ids = ids
        self.parts = parts
        self.bounds = model.tokenizer.bounds(len(ids))
        ends = [end for _, end in self.bounds]
        first, last = np.searchsorted(ends, parts[:, 0], "right"), np.searchsorted(ends, parts[:, 1], "left")
        self._touched = np.array(
            [(part, chunk) for part in range(len(parts)) for chunk in range(first[part], last[part] + 1)]
        )

    def mask(self, present: Mask) -> Mask:
        """From the parts that are present to the tokens. Tokens outside all parts are always kept."""
        steps = np.zeros(len(self.ids) + 1, dtype=np.int64)
        steps[self.parts[~present, 0]] += 1
        steps[self.parts[~present, 1]] -= 1
        return np.cumsum(steps[:-1]) == 0

    def base(self, present: Mask) -> list[Tokens]:
        """The chunks of the text with only these parts."""
        kept = self.mask(present)
        return [self.ids[start:end][kept[start:end]] for start, end in self.bounds]

    def chunks(self, present: Mask) -> Iterator[Tokens]:
        """The chunks of the base, and then each chunk that flipping a part changes."""
        yield from self.base(present)
        kept = self.mask(present)
        for part, chunk in self._touched.tolist():
            start, end = self.bounds[chunk]
            first, last = self.parts[part]
            flipped = kept[start:end].copy()
            flipped[max(first - start, 0) : last - start] = not present[part]
            yield self.ids[start:end][flipped]

    def combine(self, weighted: Floats) -> tuple[Floats, Floats]:
        """From the weighted logits of `chunks` to those of the base and of the flips, shape (parts, classes + 1)."""
        base, changed = np.split(weighted, [len(self.bounds)])
        total = base.sum(0)
        flips = np.tile(total, (len(self.parts), 1))
        np.add.at(flips, self._touched[:, 0], changed - base[self._touched[:, 1]])
        return total, flips
