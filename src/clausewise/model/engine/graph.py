"""Writing an ONNX graph, and the 8-bit product that `fast` and the int8 export share."""

import functools
import runpy
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clausewise.arrays import Floats

OPSET, IR_VERSION = 20, 10
FUSED = "com.microsoft"
"""The domain of the operators that only ONNX Runtime has."""
_TYPES = {"float32": 1, "uint8": 2, "int8": 3, "int32": 6, "int64": 7}
_ZERO_POINT = np.uint8(128)
_WEIGHT_STEPS = 63
"""Seven bits, since processors without VNNI add pairs of products in 16 bits, and would overflow on eight."""


@functools.cache
def _messages() -> dict[str, Any]:
    """ONNX's protobuf classes alone: importing the whole package takes a second, as long as the rest of a start."""
    package: Any = find_spec("onnx")
    return runpy.run_path(str(Path(package.origin).with_name("onnx_ml_pb2.py")))


class Graph:
    """Adds nodes to a model, by default a new one. A value is a name, or an array that becomes a constant."""

    def __init__(self, model: Any = None) -> None:
        opsets = [{"domain": "", "version": OPSET}, {"domain": FUSED, "version": 1}]
        self.model = model or _messages()["ModelProto"](ir_version=IR_VERSION, opset_import=opsets)
        self._graph = self.model.graph

    def input(self, name: str, dtype: str = "float32") -> str:
        self._graph.input.add(name=name).type.tensor_type.elem_type = _TYPES[dtype]
        return name

    def constant(self, values: Any) -> str:
        name, values = f"constant_{len(self._graph.initializer)}", np.asarray(values)
        kind = _TYPES[values.dtype.name]
        self._graph.initializer.add(name=name, dims=values.shape, data_type=kind, raw_data=values.tobytes())
        return name

    def add(self, operator: str, *inputs: Any, domain: str = "", **attributes: Any) -> str:
        """A node with one output, whose name this gives. An attribute is a number or a list of whole numbers."""
        name = f"{operator}_at_{len(self._graph.node)}"
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        node = self._graph.node.add(op_type=operator, domain=domain, name=name, input=names, output=[name])
        for key, value in attributes.items():
            field, kind = {int: ("i", "INT"), float: ("f", "FLOAT"), list: ("ints", "INTS")}[type(value)]
            node.attribute.add(name=key, type=kind, **{field: value})
        return name

    def finish(self, output: str) -> bytes:
        self._graph.name = "clausewise"
        self._graph.output.add(name=output).type.tensor_type.elem_type = _TYPES["float32"]
        return self.model.SerializeToString()

    def linear(self, values: str, weight: Floats, bias: Floats | None = None, *, int8: bool = False) -> str:
        """As torch's, so `weight` has the shape (outputs, inputs)."""
        product = self.int8_product(values, weight) if int8 else self.add("MatMul", values, weight.T)
        return product if bias is None else self.add("Add", product, bias)

    def int8_product(self, values: str, weight: Floats, *, portable: bool = False) -> str:
        """Each token is scaled by its own largest value, so no other token or text can change its result.

        A `portable` product uses only standard operators.
        """
        steps, scales = quantised(weight, _WEIGHT_STEPS)
        one, last = np.float32(1), np.array([-1])
        largest = self.add("ReduceMax", self.add("Abs", values), last)
        step = self.add("Add", self.add("Mul", largest, np.float32(1 / 127)), np.float32(1e-30))
        rounded = self.add("QuantizeLinear", self.add("Div", values, step), one, _ZERO_POINT)
        if portable:
            sums = self.add("Cast", self.add("MatMulInteger", rounded, steps.T, _ZERO_POINT), to=_TYPES["float32"])
            product = self.add("Mul", sums, scales)
        else:
            product = self.add("MatMulIntegerToFloat", rounded, steps.T, one, scales, _ZERO_POINT, domain=FUSED)
        return self.add("Mul", product, step)

    def int8_lookup(self, table: Floats, rows: str) -> str:
        """Rows of a table that is kept in 8 bits."""
        steps, scales = quantised(table, 127)
        found = self.add("Cast", self.add("Gather", steps, rows), to=_TYPES["float32"])
        return self.add("Mul", found, self.add("Gather", scales[:, None], rows))


def quantised(matrix: Floats, most: int) -> tuple[NDArray[np.int8], Floats]:
    """Whole numbers from `-most` to `most`, and the scale of each row."""
    scales = np.maximum(np.abs(matrix).max(1), np.float32(1e-30)) / np.float32(most)
    return np.rint(matrix / scales[:, None]).astype(np.int8), scales
