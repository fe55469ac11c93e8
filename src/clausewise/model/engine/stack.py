"""The BERT family as one graph a layer. The tokens of a batch lie end to end, so no product is spent on padding."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from clausewise.core.arrays import Floats
from clausewise.model.engine.graph import FUSED, Graph, column_steps
from clausewise.model.engine.runtime import Written
from clausewise.model.engine.weights import Weights


class _Names(NamedTuple):
    """Where a family keeps the parts of a layer."""

    layer: str
    attention: tuple[str, str, str, str]
    """Query, key, value and output."""
    feed_forward: tuple[str, str]
    norms: tuple[str, str]


_BERT = _Names(
    "encoder.layer.{layer}.",
    ("attention.self.query", "attention.self.key", "attention.self.value", "attention.output.dense"),
    ("intermediate.dense", "output.dense"),
    ("attention.output.LayerNorm", "output.LayerNorm"),
)
_ROBERTAS = ("roberta", "xlm-roberta", "camembert")
_FAMILIES = {
    **dict.fromkeys(("bert", "electra", *_ROBERTAS), _BERT),
    "distilbert": _Names(
        "transformer.layer.{layer}.",
        ("attention.q_lin", "attention.k_lin", "attention.v_lin", "attention.out_lin"),
        ("ffn.lin1", "ffn.lin2"),
        ("sa_layer_norm", "output_layer_norm"),
    ),
    "albert": _Names(
        "encoder.albert_layer_groups.{group}.albert_layers.0.",
        ("attention.query", "attention.key", "attention.value", "attention.dense"),
        ("ffn", "ffn_output"),
        ("attention.LayerNorm", "full_layer_layer_norm"),
    ),
}
_CLASSIFIERS = {
    "bert": ("pooler.dense", "Tanh"),
    "albert": ("pooler", "Tanh"),
    "distilbert": ("pre_classifier", "Relu"),
    "electra": ("classifier.dense", "Gelu"),
    **dict.fromkeys(_ROBERTAS, ("classifier.dense", "Tanh")),
}
"""What a fine-tuned classifier applies to its first token, before its last layer."""
_PROJECTIONS = ("embeddings_project", "encoder.embedding_hidden_mapping_in")
GELUS = {"gelu": "none", "gelu_new": "tanh"}
"""The activations that we run ourselves, each with GELU's approximation as torch and ONNX name it."""
_LEAST_GELU = -0.171
RANGES = ("ranges.states", "ranges.values", "ranges.attended")
"""Tensors that a layer may have, from `measure_ranges`. A mix of the values lies within their range, however long or
short the text. The feed-forward units have none, since a few tokens make them far larger than the rest do."""


class Stack:
    """An encoder's weights by the part that they play. `of` makes one."""

    def __init__(self, weights: Weights, config: dict[str, Any]) -> None:
        """Raises KeyError for a family, a setting or a parameter's name that is not known here."""
        self._family = config["model_type"]
        self._names, prefix = _FAMILIES[self._family], "roberta." if self._family in _ROBERTAS else f"{self._family}."
        self._tensors = {
            name.removeprefix(prefix).replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias"): values
            for name, values in weights.tensors.items()
        }
        self._approximation = GELUS[config.get("hidden_act") or config["activation"]].encode()
        self._epsilon = float(config.get("layer_norm_eps", 1e-12))
        self.pad_id = config["pad_token_id"] if self._family in _ROBERTAS else None
        """RoBERTa counts positions from after its padding id, and passes over that token."""
        self._classifier = _CLASSIFIERS[self._family] if weights.kind == "finetuned" else None
        self.takes_first = bool(self._classifier) or {"cls": True, "mean": False}[weights.architecture["pooling"]]
        """Whether R comes from the first token, and not from the mean."""
        depth, groups = config.get("num_hidden_layers") or config["n_layers"], config.get("num_hidden_groups", 1)
        self.layers = [self._names.layer.format(layer=at, group=at * groups // depth) for at in range(depth)]
        """Each layer's name. Those that share their weights have one."""
        parts = (*self._names.attention, *self._names.feed_forward, *self._names.norms)
        sizes = [len(self._pair(layer + part)[1]) for layer in self.layers for part in parts]
        self.width = sizes[-1]
        self.heads = config.get("num_attention_heads") or config["n_heads"]
        self.head_size = self.width // self.heads

    @classmethod
    def of(cls, weights: Weights) -> Self | None:
        """None for an encoder that these graphs would not compute exactly."""
        config = weights.config or {}
        unusual = config.get("position_embedding_type", "absolute") != "absolute" or config.get("is_decoder")
        if unusual or config.get("inner_group_num", 1) != 1 or "dense" in weights.architecture:
            return None
        try:
            return cls(weights, config)
        except KeyError:
            return None

    def look_up(self, ids: NDArray[np.int64], mask: NDArray[np.bool_]) -> Floats:
        """From padded ids to the sum of each real token's embeddings, shape (tokens, features)."""
        places = np.nonzero(mask)[1]
        if self.pad_id is not None:
            places = (np.cumsum(ids != self.pad_id, 1) * (ids != self.pad_id) + self.pad_id)[mask]
        words, positions, shift = self.tables()
        return words[ids[mask]] + shift + positions[places]

    def tables(self) -> tuple[Floats, Floats, Floats]:
        """The embeddings of words and of positions, and that of the first token type, which every token has."""
        words, positions = (self._tensors[f"embeddings.{name}_embeddings.weight"] for name in ("word", "position"))
        return words, positions, self._tensors.get("embeddings.token_type_embeddings.weight", 0 * positions[:1])[0]

    @property
    def word_vectors(self) -> Floats:
        """The static vector of every token."""
        return self._tensors["embeddings.word_embeddings.weight"]

    def embedding_graph(self) -> Written:
        """From `look_up` to the first layer's input."""
        graph = Graph()
        return graph.finish(self.add_embedding(graph, graph.input("states")))

    def layer_graph(self, layer: str, int8: bool) -> Written:
        """From `states`, shape (tokens, width), and the inputs of `Packed.blocks`, to the next states."""
        graph = Graph()
        return graph.finish(self.add_layer(graph, graph.input("states"), layer, int8, self._attend)[0])

    def measuring_graph(self, layer: str) -> Written:
        """As `layer_graph` in fp32. Its further outputs are the largest size in each column of `RANGES`."""
        graph = Graph()
        states, *watched = self.add_layer(graph, graph.input("states"), layer, False, self._attend)
        largest = (graph.add("ReduceMax", graph.add("Abs", each), np.array([0]), keepdims=0) for each in watched)
        return graph.finish(states, *largest)

    def finishing_graph(self) -> Written:
        """From the pooled `states` to R."""
        graph = Graph()
        return graph.finish(self.add_finish(graph, graph.input("states")))

    def add_embedding(self, graph: Graph, sums: str) -> str:
        states = self._norm(graph, sums, "embeddings.LayerNorm")
        for name in _PROJECTIONS:
            if f"{name}.weight" in self._tensors:
                states = graph.linear(states, *self._pair(name))
        return states

    def add_layer(
        self, graph: Graph, states: str, layer: str, int8: bool, attend: Callable[..., str], spare: int = 0
    ) -> tuple[str, ...]:
        """The next states, and then the values that `RANGES` describe.

        A bias of the keys would change no attention, and that of the values is added with the output's. Each
        head gets so many `spare` features, which are 1 in the queries and 0 in the keys.
        """
        names, scale = self._names, np.float32(self.head_size**-0.5)
        ranges = (self._tensors.get(layer + name) if int8 else None for name in RANGES)
        of_states, of_values, of_attended = (None if each is None else column_steps(each) for each in ranges)
        query, (key, _), (value, shift), (output, bias) = (self._pair(layer + name) for name in names.attention)
        bias = bias + np.einsum("oi,i->o", output, shift)
        if of_values is not None:  # Attention mixes each column apart, so the values can come out in their steps.
            value, output, of_values = value / of_values[:, None], output * of_values, np.ones((), np.float32)
        project = partial(graph.linear, states, int8=int8, steps=of_states)
        queries = project(self._widened(scale * query[0], spare), self._widened(scale * query[1], spare, 1))
        keys, values = project(self._widened(key, spare)), project(value)
        added = graph.linear(attend(graph, queries, keys, values), output, bias, int8=int8, steps=of_values)
        attended = self._norm(graph, graph.add("Add", states, added), layer + names.norms[0])

        widening, narrowing = (self._pair(layer + name) for name in names.feed_forward)
        inner = graph.linear(attended, *widening, int8=int8, steps=of_attended)
        inner = graph.add("Gelu", inner, approximate=self._approximation)
        added = graph.linear(inner, *narrowing, int8=int8, least=_LEAST_GELU)
        return self._norm(graph, graph.add("Add", attended, added), layer + names.norms[1]), states, values, attended

    def add_finish(self, graph: Graph, pooled: str) -> str:
        if self._classifier is None:
            return graph.add("Identity", pooled)
        name, activation = self._classifier
        return graph.add(activation, graph.linear(pooled, *self._pair(name)))

    def _attend(self, graph: Graph, *projections: str) -> str:
        """From each token's query, key and value to its mix of the values."""
        split = [graph.add("Reshape", each, np.array([-1, self.head_size])) for each in projections]

        def mix(body: Graph, places: str) -> str:
            queries, keys, values = (body.add("Gather", each, places) for each in split)
            weights = body.add("Softmax", body.add("FusedMatMul", queries, keys, domain=FUSED, transB=1))
            return body.add("Flatten", body.add("MatMul", weights, values), axis=2)

        mixed = graph.add("Gather", graph.for_each("places", mix), graph.input("back", "int64"))
        return graph.add("Flatten", mixed)

    def _widened(self, rows: Floats, spare: int, fill: float = 0) -> Floats:
        return np.insert(rows, np.repeat(np.arange(1, self.heads + 1) * self.head_size, spare), fill, axis=0)

    def _pair(self, name: str) -> tuple[Floats, Floats]:
        return self._tensors[f"{name}.weight"], self._tensors[f"{name}.bias"]

    def _norm(self, graph: Graph, states: str, name: str) -> str:
        return graph.add("LayerNormalization", states, *self._pair(name), epsilon=self._epsilon)
