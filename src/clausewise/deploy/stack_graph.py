"""The engine's 8-bit layers as one graph for padded rows, in operators that every runtime has."""

from functools import partial

import numpy as np
from onnx import TensorProto

from clausewise.model.engine.graph import PortableGraph
from clausewise.model.engine.stack import Stack

_ONE, _HIDDEN = np.float32(1), np.float32(-1e9)


def add_stack(graph: PortableGraph, stack: Stack, ids: str, mask: str) -> str:
    """From ids and their mask, both (rows, tokens), to R.

    The states are ordered by token and then by row, since ONNX Runtime can then attend without copying them.
    """
    ids, shown = graph.add("Transpose", ids), graph.add("Transpose", graph.add("Cast", mask, to=TensorProto.FLOAT))
    shape, column = graph.add("Shape", ids), graph.add("Unsqueeze", shown, np.array([2]))
    words, positions, shift = stack.tables()
    places = graph.add("Gather", positions + shift, _places(graph, ids, stack.pad_id))
    sums = graph.add("Add", graph.int8_lookup(words, ids), places)
    states = stack.add_embedding(graph, graph.add("Flatten", sums, axis=2))

    spare = np.tile(np.append(np.zeros(stack.head_size, np.float32), _HIDDEN), stack.heads)
    hidden = graph.add("Flatten", graph.add("Mul", graph.add("Sub", _ONE, column), spare), axis=2)
    attend = partial(_attend, split=graph.add("Concat", shape, np.array([stack.heads, -1]), axis=0), hidden=hidden)
    for layer in stack.layers:
        states, *_ = stack.add_layer(graph, states, layer, True, attend, spare=1)

    states = graph.add("Reshape", states, graph.add("Concat", shape, np.array([stack.width]), axis=0))
    if stack.takes_first:
        return stack.add_finish(graph, graph.add("Gather", states, np.array(0)))
    total, count = (
        graph.add("ReduceSum", each, np.array([0]), keepdims=0) for each in (graph.add("Mul", states, column), column)
    )
    return stack.add_finish(graph, graph.add("Div", total, count))


def _places(graph: PortableGraph, ids: str, pad_id: int | None) -> str:
    """Each token's row in the table of positions."""
    if pad_id is None:
        length = graph.add("Gather", graph.add("Shape", ids), np.array(0))
        return graph.add("Unsqueeze", graph.add("Range", np.array(0), length, np.array(1)), np.array([1]))
    real = graph.add("Cast", graph.add("Not", graph.add("Equal", ids, np.array(pad_id))), to=TensorProto.INT64)
    return graph.add("Add", graph.add("Mul", graph.add("CumSum", real, np.array(0)), real), np.array(pad_id))


def _attend(graph: PortableGraph, queries: str, keys: str, values: str, split: str, hidden: str) -> str:
    """`split` is the shape (tokens, rows, heads, features).

    Padding is `hidden` through the keys' spare feature, since a mask on the scores costs the square of the length.
    """

    def by_head(each: str, *order: int) -> str:
        return graph.add("Transpose", graph.add("Reshape", each, split), perm=[1, 2, *order])

    scores = graph.add("MatMul", by_head(queries, 0, 3), by_head(graph.add("Add", keys, hidden), 3, 0))
    mixed = graph.add("MatMul", graph.add("Softmax", scores), by_head(values, 0, 3))
    return graph.add("Flatten", graph.add("Transpose", mixed, perm=[2, 0, 1, 3]), axis=2)
