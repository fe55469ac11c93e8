"""Encoders that predict on the engine, and turn to their torch backbone only for what the engine cannot give."""

import copy
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from clausewise.core.arrays import Flags, Floats, Numbers
from clausewise.core.memory import needing_memory
from clausewise.core.progress import Advance, ignore
from clausewise.model.bag import TITLE, Bag
from clausewise.model.batching import even_slices
from clausewise.model.encoder import Encoder
from clausewise.model.engine import runtime
from clausewise.model.engine.graph import int8_product_works
from clausewise.model.engine.packed import Packed
from clausewise.model.engine.ranges import measure_ranges
from clausewise.model.engine.runtime_encoder import BLOCK_TOKENS, RuntimeEncoder
from clausewise.model.engine.small import SANetGraph, TextCNNGraph
from clausewise.model.engine.stack import Stack
from clausewise.model.engine.weights import Weights
from clausewise.model.tokens import ChunkTokenizer, Tokens

Leaving = Callable[[int, Numbers, Floats], tuple[Flags, Floats]]
"""From the number of layers run, the chunks that are left and their mean states, to those that stop and their R."""
_CHARACTERS_OF_A_PART = 400_000
_LONGEST_WINDOW = 1024
"""The engine holds every head's attention matrix, which torch's fused kernel does not."""


class EngineEncoder(RuntimeEncoder):
    """`restore` gives the same encoder in torch. It is called once, when gradients are first wanted."""

    abilities = frozenset(["gradients"])

    def __init__(self, weights: Weights, tokenizer: ChunkTokenizer, restore: Callable[[], Encoder]) -> None:
        super().__init__()
        self.weights, self.tokenizer, self._restore = weights, tokenizer, restore

    def in_torch(self) -> Any:
        return self._kept.get("torch", self._restore)

    def on_cpu_engine(self) -> Encoder:
        return self

    def attention(self, chunks: Sequence[Tokens]) -> list[Floats]:
        return self.in_torch().attention(chunks)

    @property
    def backbone(self) -> Any:
        return self.in_torch().backbone

    @property
    def device(self) -> Any:
        return self.in_torch().device

    def pad(self, chunks: Sequence[Tokens]) -> Any:
        return self.in_torch().pad(chunks)

    def autocast(self) -> AbstractContextManager[Any]:
        return self.in_torch().autocast()

    def _call(self, key: Any, write: Callable[[], runtime.Written], inputs: dict[str, Any]) -> Floats:
        with needing_memory("to read the texts"):
            return self._kept.get((key, self.threads), partial(self._start, write)).run(None, inputs)[0]

    def _start(self, write: Callable[[], runtime.Written]) -> Any:
        session = runtime.start(write(), threads=self.threads, arena=self.bounded)
        self.weights.release()  # The session has its own copy.
        return session


class SmallEncoder(EngineEncoder):
    """SANet or TextCNN."""

    abilities = frozenset(["gradients", "max_pool"])

    def __init__(self, weights: Weights, tokenizer: ChunkTokenizer, restore: Callable[[], Encoder]) -> None:
        super().__init__(weights, tokenizer, restore)
        if len(weights.tensors["words.weight"]) != tokenizer.tokenizer.get_vocab_size():
            raise ValueError("its tokenizer does not fit its weights")
        self._network = SANetGraph(weights) if weights.kind == "sanet" else TextCNNGraph(weights)
        self.title, self.width = self._network.title, self._network.width

    def run(self, chunks: Sequence[Tokens]) -> Floats:
        if max(map(len, chunks)) > self._network.most_tokens:
            return self.in_torch().run(chunks)
        parts = self._network.inputs(*self.tokenizer.pad(chunks))
        return np.maximum.reduce([self._call("network", self._network.graph, part) for part in parts])


class BagEncoder(EngineEncoder):
    """The static backbone. A text costs it less than cutting, comparing and sorting the texts would."""

    title = TITLE
    logits_only = False

    def __init__(self, weights: Weights, tokenizer: ChunkTokenizer, restore: Callable[[], Encoder]) -> None:
        super().__init__(weights, tokenizer, restore)
        self.bag, self.vectors = Bag.among(weights.tensors, "bag."), weights.tensors["vectors"]
        classes = len(self.bag.bias)
        if len(self.vectors) < tokenizer.tokenizer.get_vocab_size() or not self.bag.fits(self.vectors, classes):
            raise ValueError("its tokenizer and its weights do not fit together")
        self.width = classes + self.vectors.shape[1]

    def for_head(self, weight: Floats) -> Encoder:
        if weight[:, len(self.bag.bias) :].any() or len(self.bag.bias) >= self.vectors.shape[1]:
            return self
        other = copy.copy(self)
        other.bag, other.vectors = self._kept.get("narrowed", partial(self.bag.narrowed, self.vectors))
        other.logits_only = True
        return other

    def run(self, chunks: Sequence[Tokens]) -> Floats:
        if not all(map(len, chunks)):  # As in a padded batch, one unknown token stands in for an empty text.
            chunks = [ids if len(ids) else np.array([self.tokenizer.unknown_id], np.int32) for ids in chunks]
        if not self.logits_only:
            return self.bag.represent(chunks, self.vectors)
        vectors = np.zeros((len(chunks), self.width), dtype=np.float32)
        vectors[:, : len(self.bag.bias)] = self.bag.read(chunks, self.vectors)[1]
        return vectors

    def represent(self, texts: Sequence[str], advance: Advance = ignore) -> Floats:
        return self._in_parts(
            lambda some: self.run(self.tokenizer.tokenize(some)), texts, _CHARACTERS_OF_A_PART, advance
        )

    def represent_tokens(self, tokens: Sequence[Tokens], advance: Advance = ignore) -> Floats:
        return self._in_parts(self.run, tokens, _CHARACTERS_OF_A_PART // 4, advance)

    def _in_parts(self, read: Callable[[Any], Floats], texts: Sequence[Any], most: int, advance: Advance) -> Floats:
        """Two threads share enough texts. More would only wait for the interpreter."""
        lengths = np.fromiter(map(len, texts), np.int64, len(texts)) + 1
        threads = min(2, runtime.cores()) if lengths.sum() > most else 1
        parts, vectors = even_slices(lengths, most, threads), np.empty((len(texts), self.width), dtype=np.float32)
        each: Any = self._pool(threads).map if threads > 1 else map
        for rows, found in zip(parts, each(read, [texts[rows] for rows in parts]), strict=True):
            vectors[rows] = found
            advance(len(found))
        return vectors


class StackEncoder(EngineEncoder):
    """The BERT family, layer by layer, so that a chunk can stop on the way."""

    token_budget = BLOCK_TOKENS
    int8 = False

    def __init__(
        self, stack: Stack, weights: Weights, tokenizer: ChunkTokenizer, restore: Callable[[], Encoder]
    ) -> None:
        super().__init__(weights, tokenizer, restore)
        self.stack, self.title, self.width = stack, weights.architecture["title"], stack.width

    def in_8_bits(self, ranges: Mapping[str, Floats] | None = None) -> "StackEncoder":
        """A copy with the same weights. Without `ranges`, each token is scaled by its own largest value."""
        other = self.with_tensors(ranges) if ranges else copy.copy(self)
        other.int8 = True
        return other

    def with_tensors(self, tensors: Mapping[str, Floats]) -> "StackEncoder":
        """An encoder in fp32 with these tensors added or replaced. It shares the others, and no session."""
        weights = replace(self.weights, tensors={**self.weights.tensors, **tensors}, as_saved=False)
        return StackEncoder(Stack(weights, weights.config or {}), weights, self.tokenizer, self._restore)

    def ranges(self, chunks: Sequence[Tokens]) -> dict[str, Floats]:
        """Tensors for `with_tensors` that make 8 bits faster, from a few thousand tokens like those to come."""
        return measure_ranges(self.stack, self._embedded(sorted(chunks, key=len)))

    def rounded(self) -> Encoder:
        return self.in_8_bits() if not self.int8 and int8_product_works() else self

    def run(self, chunks: Sequence[Tokens]) -> Floats:
        return self.climb(chunks)[0]

    def climb(
        self, chunks: Sequence[Tokens], leaving: Leaving | None = None, first_exit: int = 0
    ) -> tuple[Floats, Numbers]:
        """Each chunk's vector, and the number of layers that it ran."""
        stack, vectors = self.stack, np.empty((len(chunks), self.stack.width), dtype=np.float32)
        rows, layers, batch = np.arange(len(chunks)), np.zeros(len(chunks), dtype=np.int64), self._embedded(chunks)
        for done, layer in enumerate(stack.layers):
            if leaving and done >= first_exit:
                leave, estimates = leaving(done, rows, batch.means())
                vectors[rows[leave]] = estimates
                if leave.all():
                    return vectors, layers
                rows, batch = rows[~leave], batch.without(leave)
            self._advance(batch, layer)
            layers[rows] += 1
        pooled = batch.firsts() if stack.takes_first else batch.means()
        vectors[rows] = self._call("finishing", stack.finishing_graph, {"states": pooled})
        return vectors, layers

    def states(self, chunks: Sequence[Tokens], layers: int) -> list[Floats]:
        """Each chunk's output of the lowest layers, shape (tokens, width)."""
        batch = self._embedded(chunks)
        for layer in self.stack.layers[:layers]:
            self._advance(batch, layer)
        return batch.apart()

    def _embedded(self, chunks: Sequence[Tokens]) -> Packed:
        ids, mask = self.tokenizer.pad(chunks)
        states = self._call("embedding", self.stack.embedding_graph, {"states": self.stack.look_up(ids, mask)})
        return Packed(
            states, mask.sum(1), self.stack.heads, BLOCK_TOKENS * (self.threads or runtime.threads_a_product())
        )

    def _advance(self, batch: Packed, layer: str) -> None:
        """Replace the batch's states by the layer's output."""
        write = partial(self.stack.layer_graph, layer, self.int8)
        for tokens, inputs in batch.blocks:
            batch.states[tokens] = self._call((layer, self.int8), write, inputs | {"states": batch.states[tokens]})


def on_engine(weights: Weights | None, tokenizer: ChunkTokenizer, restore: Callable[[], Encoder]) -> Encoder | None:
    """None if only torch can run these weights."""
    if weights is None or any(values.dtype.kind == "f" and values.itemsize != 4 for values in weights.tensors.values()):
        return None
    if weights.config is None:
        return (BagEncoder if weights.kind == "static" else SmallEncoder)(weights, tokenizer, restore)
    stack = Stack.of(weights) if (tokenizer.window or np.inf) <= _LONGEST_WINDOW else None
    return StackEncoder(stack, weights, tokenizer, restore) if stack else None
