"""A model as an ONNX graph, in fp32 or with 8-bit weights."""

import copy
import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import onnx
import torch
from onnx.helper import make_tensor_value_info
from onnx.numpy_helper import to_array
from torch import Tensor, nn

from clausewise.backbones.encoder import TorchEncoder
from clausewise.core.errors import InputError
from clausewise.core.memory import lacks_memory
from clausewise.deploy.stack_graph import add_stack
from clausewise.model.engine.encoders import StackEncoder
from clausewise.model.engine.graph import IR_VERSION, OPSET, PortableGraph
from clausewise.model.fast import ranges_on
from clausewise.model.onnx import INPUTS, OFFSETS, OUTPUTS
from clausewise.model.predictor import Predictor

_LARGEST_FILE = 2**31 - 2**24
_SHAPE = {0: "rows", 1: "tokens"}


class _Head(nn.Module):
    """The probabilities are for programs that run the graph without clausewise."""

    def __init__(self, model: Predictor) -> None:
        super().__init__()
        self.link, self.temperature = model.task.link_tensor, model.calibration.temperature
        self.weight, self.bias = (nn.Parameter(torch.tensor(values)) for values in model.head)

    def forward(self, vectors: Tensor, offsets: Tensor | None = None) -> Tensor:
        # One Gemm. OpenVINO misreads a broadcast product with a sum, and `_quantise` leaves a Gemm in fp32.
        logits = torch.addmm(self.bias, vectors, self.weight.T)
        return self.link((logits if offsets is None else logits + offsets) / self.temperature)


class _Whole(nn.Module):
    """One chunk a row."""

    def __init__(self, model: Predictor, encoder: TorchEncoder) -> None:
        super().__init__()
        self.backbone, self.head = encoder.backbone, _Head(model).to(encoder.device)

    def forward(
        self, input_ids: Tensor, attention_mask: Tensor, offsets: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        vectors = self.backbone(input_ids, attention_mask != 0)
        return vectors, self.head(vectors, offsets)


def write_graph(model: Predictor, encoder: TorchEncoder, path: Path, *, int8: bool, texts: Sequence[str]) -> None:
    """Write one file that takes any number of rows of any length within the window. `texts` set the 8-bit ranges."""
    if sum(value.nbytes for value in encoder.backbone.parameters()) > _LARGEST_FILE:
        raise InputError(f"{encoder.title} is too large for one ONNX file (2 GB). Use the saved model.")
    if int8 and isinstance(engine := encoder.on_cpu_engine(), StackEncoder):
        graph = _from_engine(model, engine.with_tensors(ranges_on(engine, texts)))
    else:
        ids, mask = encoder.pad(encoder.tokenizer.tokenize(["one two three four five six seven", "one", "two"]))
        inputs = dict(zip(INPUTS, [(ids, _SHAPE), (mask.long(), _SHAPE)], strict=True))
        graph = _traced(_Whole(model, encoder), model, inputs, OUTPUTS)
        if int8:
            _quantise(graph)
    onnx.save(graph, path)


def _from_engine(model: Predictor, engine: StackEncoder) -> onnx.ModelProto:
    """Only the head is traced, and the engine's layers take the place of its first input."""
    vectors = {OUTPUTS[0]: (torch.zeros(3, engine.width), {0: "rows"})}
    written = _traced(_Head(model), model, vectors, OUTPUTS[1:])
    body, head = written.graph, onnx.GraphProto()
    head.CopyFrom(body)
    del body.node[:], body.input[:]
    body.input.extend(make_tensor_value_info(name, onnx.TensorProto.INT64, [*_SHAPE.values()]) for name in INPUTS)
    body.input.extend(head.input[1:])
    body.output.insert(0, head.input[0])
    add_stack(PortableGraph(written), engine.stack, *INPUTS)
    body.node[-1].output[0] = OUTPUTS[0]
    body.node.extend(head.node)
    return written


def _traced(module: nn.Module, model: Predictor, inputs: dict[str, Any], outputs: Sequence[str]) -> onnx.ModelProto:
    """Each of `inputs` is an example, and the names of its sizes that may change."""
    if model.features:
        first, _ = next(iter(inputs.values()))
        inputs[OFFSETS] = torch.zeros(len(first), len(model.task.classes), device=first.device), {0: "rows"}
    examples, shapes = zip(*inputs.values(), strict=True)
    with _quiet():
        try:
            program = torch.onnx.export(
                module.eval(),
                examples,
                input_names=[*inputs],
                output_names=outputs,
                dynamic_shapes=shapes,
                opset_version=OPSET,
                verbose=False,
            )
        except torch.onnx.OnnxExporterError as error:
            if lacks_memory(error):
                raise
            raise InputError(f"PyTorch cannot express {model.encoder.title} in ONNX. Use the saved model.") from error
        graph = program.model_proto  # type: ignore[union-attr]
        _forget_origins(graph)
    graph.ir_version = IR_VERSION
    return graph


def _forget_origins(model: onnx.ModelProto) -> None:
    """The exporter notes source paths on every node."""
    graph = model.graph
    del graph.value_info[:]
    items: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer]
    for item in items:
        del item.metadata_props[:]


def _quantise(model: onnx.ModelProto) -> None:
    """Put each product with a weight matrix, and each table of embeddings, into 8 bits."""
    body, graph = model.graph, PortableGraph(model)
    matrices = {each.name: each for each in body.initializer if len(each.dims) == 2 and each.data_type == each.FLOAT}
    nodes = [copy.copy(node) for node in body.node]
    del body.node[:]
    for node in nodes:
        along_rows = not any(attribute.i for attribute in node.attribute)
        if node.op_type == "MatMul" and node.input[1] in matrices:
            graph.linear(node.input[0], to_array(matrices[node.input[1]]).T, int8=True)
        elif node.op_type == "Gather" and node.input[0] in matrices and along_rows:
            graph.int8_lookup(to_array(matrices[node.input[0]]), node.input[1])
        else:
            body.node.append(node)
        body.node[-1].output[0] = node.output[0]
    used = {name for node in body.node for name in node.input}
    for place in reversed(range(len(body.initializer))):
        if body.initializer[place].name in matrices.keys() - used:
            del body.initializer[place]


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporter logs advice that is meant for its own developers."""
    level = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.disable(level)
