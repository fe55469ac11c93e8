"""SANet and TextCNN as graphs. They compute what `backbones.sanet` and `backbones.textcnn` do in prediction."""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clausewise.core.arrays import Flags, Floats
from clausewise.model.engine.graph import FUSED, Graph
from clausewise.model.engine.runtime import Written
from clausewise.model.engine.weights import Weights

WIDTHS = (3, 4, 5)
"""TextCNN's windows."""
BIAS_RATE = 10.0
"""SANet stores its biases this many times smaller, so that Adam's steps can move them by several units in a run."""


class SANetGraph:
    """Attention is held whole, so a longer text than `most_tokens` is left to torch, which reads it in parts."""

    most_tokens = 1024

    def __init__(self, weights: Weights) -> None:
        self._tensors, self._sizes = weights.tensors, weights.architecture
        self.width = len(self._tensors["classifier.0.bias"])
        self.title = "SANet" if self._sizes["attention"] else "SANet without attention"
        self._distance = self._sizes["max_distance"] if self._sizes["attention"] else 0

    def inputs(self, ids: NDArray[np.int64], mask: Flags) -> Iterator[dict[str, NDArray[Any]]]:
        words, places = self._tensors["words.weight"][ids], np.arange(ids.shape[1])
        column = np.arange(words.shape[2])
        angles = (places[:, None] + 1) / 10000 ** ((column - column % 2) / len(column))
        words += self._sizes["position_scale"] * np.where(column % 2, np.cos(angles), np.sin(angles)).astype(np.float32)
        found = {"words": words, "hidden": _hiding(mask)}
        if self._distance:
            found["distances"] = (places - places[:, None]).clip(-self._distance, self._distance) + self._distance
        yield found

    def graph(self) -> Written:
        graph = Graph()
        states, hidden = graph.linear(graph.input("words"), *self._pair("projection")), graph.input("hidden")
        if self._distance:
            graph.input("distances", "int64")
        for block in (f"blocks.{number}" for number in range(self._sizes["blocks"])):
            if self._sizes["attention"]:
                states = graph.add("Add", states, self._attention(graph, states, f"{block}.attention"))
            if f"{block}.attention_norm.weight" in self._tensors:
                states = graph.add("LayerNormalization", states, *self._pair(f"{block}.attention_norm"))
            inner = graph.add("Relu", graph.linear(states, *self._pair(f"{block}.feed_forward.0")))
            states = graph.add("Add", states, graph.linear(inner, *self._pair(f"{block}.feed_forward.2")))
            states = graph.add("LayerNormalization", states, *self._pair(f"{block}.norm"))
        shown = graph.add("Add", states, graph.add("Unsqueeze", hidden, np.array([2])))
        pooled = graph.add("ReduceMax", shown, np.array([1]), keepdims=0)
        return graph.finish(graph.add("Relu", graph.linear(pooled, *self._pair("classifier.0"))))

    def _attention(self, graph: Graph, states: str, name: str) -> str:
        heads = self._sizes["heads"]

        def split(values: str) -> str:
            return graph.add("Transpose", graph.add("Reshape", values, np.array([0, 0, heads, -1])), perm=[0, 2, 1, 3])

        query, value = (graph.linear(states, self._tensors[f"{name}.{part}.weight"]) for part in ("query_key", "value"))
        scale = (self.width / heads) ** -0.5 if self._sizes["poster"] else 1.0
        scores = graph.add("FusedMatMul", split(query), split(states), domain=FUSED, transB=1, alpha=scale)
        if self._distance:
            biases = np.float32(BIAS_RATE) * self._tensors[f"{name}.distances"]
            scores = graph.add("Add", scores, graph.add("Gather", biases, "distances", axis=1))
        weights = graph.add("Softmax", graph.add("Add", scores, graph.add("Unsqueeze", "hidden", np.array([1, 2]))))
        mixed = graph.add("Transpose", graph.add("MatMul", weights, split(value)), perm=[0, 2, 1, 3])
        return graph.add("Reshape", mixed, np.array([0, 0, -1]))

    def _pair(self, name: str) -> tuple[Floats, Floats]:
        return self._tensors[f"{name}.weight"], self._tensors[f"{name}.bias"]


class TextCNNGraph:
    """Each convolution is one product over the words of its windows.

    A long text is given in parts, each with some of the windows, and R is the maximum of the parts' results.
    """

    most_tokens, title = sys.maxsize, "TextCNN"
    _WINDOWS_AT_ONCE = 4096

    def __init__(self, weights: Weights) -> None:
        self._tensors = weights.tensors
        self.width = sum(len(self._tensors[f"convolutions.{number}.bias"]) for number in range(len(WIDTHS)))

    def inputs(self, ids: NDArray[np.int64], mask: Flags) -> Iterator[dict[str, NDArray[Any]]]:
        margin, lengths = max(WIDTHS) - 1, mask.sum(1, keepdims=True)
        edges = (0, 0), (margin, margin)
        ids, mask = np.pad(ids, edges), np.pad(mask, edges)
        for start in range(0, ids.shape[1] - margin, self._WINDOWS_AT_ONCE):
            part = slice(start, start + self._WINDOWS_AT_ONCE + margin)
            found: dict[str, NDArray[Any]] = {"words": self._tensors["words.weight"][ids[:, part]]}
            found["words"] *= mask[:, part, None]
            for size in WIDTHS:
                left = ids.shape[1] - 2 * margin + size - 1 - start  # A narrower window leaves the text sooner.
                ends = np.arange(max(1, min(left, self._WINDOWS_AT_ONCE)))
                found[f"windows_{size}"] = ends[:, None] + np.arange(1 - size, 1) + margin
                found[f"hidden_{size}"] = _hiding(start + ends < lengths + size - 1)[..., None]
            yield found

    def graph(self) -> Written:
        graph, maxima = Graph(), []
        words = graph.input("words")
        for number, size in enumerate(WIDTHS):
            filters, bias = (self._tensors[f"convolutions.{number}.{part}"] for part in ("weight", "bias"))
            windows = graph.add("Gather", words, graph.input(f"windows_{size}", "int64"), axis=1)
            weight = filters[:, :, 0].transpose(0, 2, 1).reshape(len(bias), -1)
            maps = graph.linear(graph.add("Reshape", windows, np.array([0, 0, -1])), weight)
            shown = graph.add("Add", maps, graph.input(f"hidden_{size}"))
            maxima.append(graph.add("Add", graph.add("ReduceMax", shown, np.array([1]), keepdims=0), bias))
        return graph.finish(graph.add("Relu", graph.add("Concat", *maxima, axis=1)))


def _hiding(mask: Flags) -> Floats:
    """What to add so that padding wins no maximum and gets no attention."""
    return np.where(mask, np.float32(0), np.float32(-np.inf))
