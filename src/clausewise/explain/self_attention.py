"""The self-attention matrices inside a backbone. These are not ATMIX's clause attention, which every model has."""

from collections.abc import Iterator, Sequence

import numpy as np

from clausewise.core.arrays import Floats
from clausewise.core.errors import InputError
from clausewise.core.settings import check_whole
from clausewise.model.batching import by_length
from clausewise.model.predictor import Predictor
from clausewise.model.tokens import Tokens

MOST_TOKENS = 4096
"""A matrix grows with the square of the text; this one takes 64 MB."""


def layer_count(model: Predictor) -> int:
    """The number of layers with self-attention. A backbone without any is refused."""
    count = len(model.encoder.attention(model.tokenizer.tokenize([""])))
    if not count:
        raise InputError(
            f"{model.encoder.title} has no self-attention matrix to show. Use sanet or a transformer for "
            "that; `explain` works with every backbone."
        )
    return count


def choose_layer(model: Predictor, layer: int | None) -> int:
    """The layer that the user named, by default the last."""
    count = layer_count(model)
    check_whole("layer", layer, 1, optional=True)
    if layer is not None and layer > count:
        raise InputError(f"layer is {layer}, but the model has {count} with attention. Choose one from 1 to {count}.")
    return layer or count


def token_matrices(model: Predictor, chunks: Sequence[Tokens]) -> Iterator[tuple[int, list[Floats]]]:
    """For each chunk that is not empty, its index and every layer's (tokens, tokens) matrix, in any order.

    Special tokens are left out, and each row is scaled to sum to 1 again.
    """
    start = len(model.tokenizer.prefix)
    for batch in by_length([model.tokenizer.length(chunk) for chunk in chunks]):
        layers = model.encoder.attention([chunks[index] for index in batch])
        for row, index in enumerate(batch):
            if size := len(chunks[index]):
                inner = [layer[row, start : start + size, start : start + size] for layer in layers]
                yield index, [matrix / np.maximum(matrix.sum(1, keepdims=True), 1e-30) for matrix in inner]


def word_matrix(model: Predictor, text: str, layer: int) -> tuple[list[str], Floats]:
    """One text's words, and their matrix: attention to a word's tokens is summed, and from them averaged."""
    ids, offsets = model.tokenizer.tokenize_with_offsets(text)
    if not 0 < len(ids) <= MOST_TOKENS:
        raise InputError(f"An attention matrix needs a text of 1 to {MOST_TOKENS:,} tokens; this one has {len(ids):,}.")
    bounds = model.tokenizer.bounds(len(ids))
    matrix = np.zeros((len(ids), len(ids)), dtype=np.float32)
    for index, layers in token_matrices(model, [ids[start:end] for start, end in bounds]):
        chunk = slice(*bounds[index])
        matrix[chunk, chunk] = layers[layer - 1]
    starts = model.tokenizer.word_starts(text)
    ends = [*starts[1:], len(ids)]
    merged = np.add.reduceat(np.add.reduceat(matrix, starts, axis=1), starts, axis=0)
    words = [text[offsets[first, 0] : offsets[end - 1, 1]].strip() for first, end in zip(starts, ends, strict=True)]
    return words, merged / np.subtract(ends, starts)[:, None]
