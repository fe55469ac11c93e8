"""The SANet poster's two measures of a self-attention matrix, each beside its value under uniform attention."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from clausewise.core.arrays import Floats
from clausewise.core.errors import InputError
from clausewise.core.messages import counted
from clausewise.core.progress import Reporter
from clausewise.core.result import Table
from clausewise.explain.self_attention import MOST_TOKENS, layer_count, token_matrices
from clausewise.model.predictor import Predictor

BANDWIDTHS = (1, 2, 3, 4, 5)


class AttentionShape(Struct):
    """The two measures. Diagonality is given for each bandwidth."""

    gini: float
    diagonality: dict[str, float]


class AttentionScores(AttentionShape):
    """The means over all layers, those of uniform attention, and those of each layer."""

    uniform: AttentionShape
    layers: list[AttentionShape]
    rows: int

    def table(self) -> Table:
        layers = self.layers if len(self.layers) > 1 else []
        named = [(f"Layer {number}", layer) for number, layer in enumerate(layers, start=1)]
        named += [("All layers" if layers else "Model", self), ("Uniform", self.uniform)]
        return Table(
            ["Attention", "Gini", *(f"Within {bandwidth}" for bandwidth in self.diagonality)],
            [[name, *(f"{value:.3f}" for value in (item.gini, *item.diagonality.values()))] for name, item in named],
            f"Self-attention, on {counted(self.rows, 'text')}",
            "Gini is 0 when attention is spread evenly and nears 1 when it is concentrated. “Within 2” is the share of "
            "attention that goes at most 2 tokens away (diagonality). Uniform is what even attention gives on texts of "
            "these lengths.",
        )


def gini(matrix: Floats) -> float:
    """Inequality over all n² entries: 0 for uniform attention, 1 − 1/n for the identity."""
    entries = np.sort(matrix, axis=None).astype(np.float64)
    size = len(entries)
    return float(((2 * np.arange(1, size + 1) - size - 1) * entries).sum() / max(size * entries.sum(), 1e-30))


def diagonality(matrix: Floats, bandwidth: int) -> float:
    """The share of attention that falls at most `bandwidth` positions from the diagonal."""
    return float(sum(matrix.trace(offset) for offset in range(-bandwidth, bandwidth + 1)) / max(matrix.sum(), 1e-30))


def uniform_diagonality(length: int, bandwidth: int) -> float:
    """Diagonality when every token attends equally to all; it falls quickly with the text's length."""
    bandwidth = min(bandwidth, length - 1)
    return (length * (2 * bandwidth + 1) - bandwidth * (bandwidth + 1)) / length**2


def attention_scores(model: Predictor, texts: Sequence[str], reporter: Reporter) -> AttentionScores:
    """Means over the texts for each layer, and over the layers. A long text's chunks share its weight."""
    tokens = model.tokenizer.tokenize(texts)
    cut = [model.tokenizer.chunks(ids) for ids in tokens if len(ids)]
    cut = [text for text in cut if len(text[0]) <= MOST_TOKENS]
    if not cut:
        raise InputError(f"Attention is measured on texts of 1 to {MOST_TOKENS:,} tokens, and there is none.")
    chunks = [chunk for text in cut for chunk in text]
    shares = [1 / len(text) / len(cut) for text in cut for _ in text]
    sums, uniform = np.zeros((layer_count(model), 1 + len(BANDWIDTHS))), np.zeros(1 + len(BANDWIDTHS))
    with reporter.stage("Measuring attention", len(chunks)) as advance:
        for index, layers in token_matrices(model, chunks):
            values = [[gini(matrix), *(diagonality(matrix, b) for b in BANDWIDTHS)] for matrix in layers]
            sums += shares[index] * np.array(values)
            uniform[1:] += shares[index] * np.array([uniform_diagonality(len(chunks[index]), b) for b in BANDWIDTHS])
            advance(1)
    overall, layer_shapes = _shape(sums.mean(0)), [*map(_shape, sums)]
    return AttentionScores(overall.gini, overall.diagonality, _shape(uniform), layer_shapes, len(cut))


def _shape(values: Floats) -> AttentionShape:
    return AttentionShape(float(values[0]), dict(zip(map(str, BANDWIDTHS), values[1:].tolist(), strict=True)))
