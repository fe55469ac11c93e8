"""The engine's 8-bit layers as one graph for padded rows, in operators that every runtime has."""

from functools import partial

import numpy as np
from onnx import TensorProto

from clausewise.model.engine.graph import PortableGraph
from clausewise.model.engine.stack import Stack

_ONE, _HIDDEN = np.float32(1), np.float32(-1e9)


def add_stack(graph: PortableGraph, stack: Stack, ids: str, mask: str) -> str:
    """From ids and their mask, both (rows, tokens), to R. Between the layers, the rows lie end to end."""
    shape, shown = graph.add("Shape", ids), graph.add("Cast", mask, to=TensorProto.FLOAT)

    def by_row(values: str, *sizes: int) -> str:
        return graph.add("Reshape", values, graph.add("Concat", shape, np.array(sizes), axis=0))

    words, positions, shift = stack.tables()
    places = graph.add("Gather", positions + shift, _places(graph, ids, stack.pad_id))
    states = stack.add_embedding(
        graph, graph.add("Flatten", graph.add("Add", graph.int8_lookup(words, ids), places), axis=2)
    )
    # As a matrix for each row, the mask is added several times faster than as one line.
    hidden = graph.add("Unsqueeze", graph.add("Mul", graph.add("Sub", _ONE, shown), _HIDDEN), np.array([1, 2]))
    hidden = graph.add("Expand", hidden, graph.add("Shape", graph.add("Unsqueeze", ids, np.array([1, 3]))))
    split = graph.add("Concat", shape, np.array([-1, stack.head_size]), axis=0)
    for layer in stack.layers:
        states, *_ = stack.add_layer(graph, states, layer, True, partial(_attend, split=split, hidden=hidden))

    states = by_row(states, stack.width)
    if stack.takes_first:
        return stack.add_finish(graph, graph.add("Gather", states, np.array(0), axis=1))
    sums = graph.add("ReduceSum", graph.add("Mul", states, by_row(shown, 1)), np.array([1]), keepdims=0)
    return stack.add_finish(graph, graph.add("Div", sums, graph.add("ReduceSum", shown, np.array([1]))))


def _places(graph: PortableGraph, ids: str, pad_id: int | None) -> str:
    """Each token's row in the table of positions."""
    if pad_id is None:
        length = graph.add("Gather", graph.add("Shape", ids), np.array(1))
        return graph.add("Range", np.array(0), length, np.array(1))
    real = graph.add("Cast", graph.add("Not", graph.add("Equal", ids, np.array(pad_id))), to=TensorProto.INT64)
    return graph.add("Add", graph.add("Mul", graph.add("CumSum", real, np.array(1)), real), np.array(pad_id))


def _attend(graph: PortableGraph, *projections: str, split: str, hidden: str) -> str:
    """`split` is the shape (rows, tokens, heads, features)."""
    by_head = partial(graph.add, "Transpose", perm=[0, 2, 1, 3])
    queries, keys, values = (graph.add("Reshape", each, split) for each in projections)
    scores = graph.add("MatMul", by_head(queries), graph.add("Transpose", keys, perm=[0, 2, 3, 1]))
    weights = graph.add("Softmax", graph.add("Add", scores, hidden))
    return graph.add("Flatten", by_head(graph.add("MatMul", weights, by_head(values))), axis=2)
