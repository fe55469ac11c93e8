"""Writing an ONNX graph, and the 8-bit products that `fast` and the int8 export share."""

import functools
import runpy
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clausewise.core.arrays import Floats
from clausewise.model.engine import runtime

OPSET, IR_VERSION = 20, 10
FUSED = "com.microsoft"
"""The domain of the operators that only ONNX Runtime has."""
_TYPES = {"float32": 1, "uint8": 2, "int8": 3, "int32": 6, "int64": 7}
_ATTRIBUTES = {int: ("i", "INT"), float: ("f", "FLOAT"), bytes: ("s", "STRING"), list: ("ints", "INTS")}
_ZERO, _TINY, _LAST = np.uint8(128), np.float32(1e-30), np.array([-1])
_ONE, _FLOAT = np.float32(1), _TYPES["float32"]
_HEADROOM = np.float32(1.1)
"""A value may be this many times the largest that was measured before it is clipped."""
_WEIGHT_STEPS = 63
"""Seven bits, since processors without VNNI add pairs of products in 16 bits, and would overflow on eight."""


@functools.cache
def _messages() -> dict[str, Any]:
    """ONNX's protobuf classes alone: importing the whole package takes a second, as long as the rest of a start."""
    package: Any = find_spec("onnx")
    private = Path(package.origin).with_name("onnx_ml_pb2.py")
    return runpy.run_path(str(private)) if private.is_file() else vars(import_module("onnx"))


class Graph:
    """Adds nodes to a model, by default a new one. A value is a name, or an array that becomes a constant."""

    self_contained = False
    """Otherwise the matrices go to ONNX Runtime beside the graph, which spares three copies of each."""

    def __init__(self, model: Any = None, body: Any = None) -> None:
        """With `body`, the nodes go into that inner graph of the model."""
        opsets = [{"domain": "", "version": OPSET}, {"domain": FUSED, "version": 1}]
        self.model = model or _messages()["ModelProto"](ir_version=IR_VERSION, opset_import=opsets)
        self._graph, self._scope = (self.model.graph, "") if body is None else (body, f"{body.name}/")
        self._matrices: dict[str, NDArray[Any]] = {}
        self._rounded: dict[str, Any] = {}  # Queries, keys and values share their input.

    def input(self, name: str, dtype: str = "float32") -> str:
        self._graph.input.add(name=name).type.tensor_type.elem_type = _TYPES[dtype]
        return name

    def constant(self, values: Any) -> str:
        name, values = f"{self._scope}constant_{len(self._graph.initializer)}", np.asarray(values)
        tensor = self._graph.initializer.add(name=name, dims=values.shape, data_type=_TYPES[values.dtype.name])
        if values.ndim == 2 and not self.self_contained:
            tensor.data_location, self._matrices[name] = tensor.EXTERNAL, np.ascontiguousarray(values)
            tensor.external_data.add(key="location", value=name)
        else:
            tensor.raw_data = values.tobytes()
        return name

    def add(self, operator: str, *inputs: Any, domain: str = "", **attributes: Any) -> str:
        """A node with one output, whose name this gives. An attribute is a number, bytes or a list of integers."""
        name = f"{self._scope}{operator}_at_{len(self._graph.node)}"
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        node = self._graph.node.add(op_type=operator, domain=domain, name=name, input=names, output=[name])
        for key, value in attributes.items():
            field, kind = _ATTRIBUTES[type(value)]
            node.attribute.add(name=key, type=kind, **{field: value})
        return name

    def for_each(self, name: str, write: Callable[["Graph", str], str]) -> str:
        """Takes a list of index arrays as the input `name`, and joins the rows that `write`'s nodes make of each."""
        self._graph.input.add(name=name).type.sequence_type.elem_type.tensor_type.elem_type = _TYPES["int64"]
        results = self.add("SequenceMap", name)
        inner = self._graph.node[-1].attribute.add(name="body", type="GRAPH", g={"name": results}).g
        body = Graph(self.model, inner)
        body.output(write(body, body.input(f"{results}/item", "int64")))
        return self.add("ConcatFromSequence", results, axis=0)

    def output(self, name: str) -> None:
        self._graph.output.add(name=name).type.tensor_type.elem_type = _FLOAT

    def finish(self, *outputs: str) -> runtime.Written:
        self._graph.name = "clausewise"
        for name in outputs:
            self.output(name)
        return runtime.Written(self.model.SerializeToString(), self._matrices)

    def linear(
        self,
        values: str,
        weight: Floats,
        bias: Floats | None = None,
        *,
        int8: bool = False,
        least: float | None = None,
        steps: Floats | None = None,
    ) -> str:
        """As torch's, so `weight` has the shape (outputs, inputs). No other token or text can change a row's result.

        In 8 bits, the values are rounded to `steps`, one for each column or one for all, which is faster. Without them,
        each row is scaled by its own largest value, and knowing the `least` that one can be spares a pass over them.
        """
        if int8 and steps is not None:
            return self._scaled_by_column(values, weight, bias, steps)
        product = self._scaled_by_row(values, weight, least) if int8 else self.add("MatMul", values, weight.T)
        return product if bias is None else self.add("Add", product, bias)

    def _scaled_by_column(self, values: str, weight: Floats, bias: Floats | None, steps: Floats) -> str:
        if values not in self._rounded:
            scaled, step = (self.add("Mul", values, 1 / steps), _ONE) if steps.ndim else (values, steps)
            self._rounded[values] = self.add("QuantizeLinear", scaled, step, _ZERO)
        return self._product(self._rounded[values], weight * steps, bias)

    def _scaled_by_row(self, values: str, weight: Floats, least: float | None) -> str:
        if values not in self._rounded:
            step = self._step(values, least, keepdims=0)
            zeros = self.add("Expand", _ZERO, self.add("Shape", step))
            rounded = self.add("QuantizeLinear", values, step, zeros, axis=0)
            self._rounded[values] = rounded, self.add("Unsqueeze", step, _LAST)
        rounded, column = self._rounded[values]
        return self._product(rounded, weight, None, column)

    def _step(self, values: str, least: float | None, keepdims: int) -> str:
        sizes, floor = (self.add("Abs", values), _TINY) if least is None else (values, np.float32(-least))
        largest = self.add("ReduceMax", sizes, _LAST, keepdims=keepdims)
        return self.add("Mul", self.add("Max", largest, floor), np.float32(1 / 127))

    def _product(self, rounded: str, weight: Floats, bias: Floats | None, step: Any = _ONE) -> str:
        steps, scales = quantised(weight, _WEIGHT_STEPS)
        further = () if bias is None else ("", bias)
        return self.add("MatMulIntegerToFloat", rounded, steps.T, step, scales, _ZERO, *further, domain=FUSED)


class PortableGraph(Graph):
    """The same products in operators that every runtime has. ONNX Runtime joins them again when it opens the graph."""

    self_contained = True

    def _scaled_by_row(self, values: str, weight: Floats, least: float | None) -> str:
        """For values of any rank."""
        if values not in self._rounded:
            step = self._step(values, least, keepdims=1)
            scaled = self.add("Mul", values, self.add("Reciprocal", step))
            self._rounded[values] = self.add("QuantizeLinear", scaled, _ONE, _ZERO), step
        rounded, column = self._rounded[values]
        return self.add("Mul", self._product(rounded, weight, None), column)

    def _product(self, rounded: str, weight: Floats, bias: Floats | None, step: Any = _ONE) -> str:
        steps, scales = quantised(weight, _WEIGHT_STEPS)
        sums = self.add("Cast", self.add("MatMulInteger", rounded, steps.T, _ZERO), to=_FLOAT)
        # ONNX Runtime looks for a product of two scales, and would fold two plain constants into one.
        product = self.add("Mul", sums, self.add("Mul", self.add("DequantizeLinear", np.int8(1), step), scales))
        return product if bias is None else self.add("Add", product, bias)

    def int8_lookup(self, table: Floats, rows: str) -> str:
        """Rows of a table that is kept in 8 bits."""
        steps, scales = quantised(table, 127)
        found = self.add("Cast", self.add("Gather", steps, rows), to=_FLOAT)
        return self.add("Mul", found, self.add("Gather", scales[:, None], rows))


@functools.cache
def int8_product_works() -> bool:
    """`linear` gives a scale for each row, which ONNX Runtime's kernel takes but its schema does not promise."""
    graph, weight, values = Graph(), np.eye(2, dtype=np.float32), np.array([[1, -1], [100, 50]], np.float32)
    written = graph.finish(graph.linear(graph.input("values"), weight, int8=True))
    try:
        return np.allclose(runtime.start(written, threads=1).run(None, {"values": values})[0], values, rtol=0.02)
    except Exception:  # ONNX Runtime's errors have no common class.
        return False


def column_steps(ranges: Floats) -> Floats:
    """From each column's largest size. A few are far larger, and the weights share that burden, as in SmoothQuant."""
    widest = max(ranges.max(), np.float32(1e-6))
    return np.sqrt(np.maximum(ranges, widest / 1000) * widest) * _HEADROOM / np.float32(127)


def quantised(matrix: Floats, most: int) -> tuple[NDArray[np.int8], Floats]:
    """Whole numbers from `-most` to `most`, and the scale of each row."""
    scales = np.maximum(np.abs(matrix).max(1), _TINY) / np.float32(most)
    return np.rint(matrix / scales[:, None]).astype(np.int8), scales
