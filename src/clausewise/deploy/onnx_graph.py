"""A model as an ONNX graph, in fp32 or with 8-bit weights."""

import copy
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import onnx
import torch
from onnx.numpy_helper import to_array
from torch import Tensor, nn

from clausewise.backbones.encoder import TorchEncoder
from clausewise.core.errors import InputError
from clausewise.core.memory import lacks_memory
from clausewise.model.engine.graph import IR_VERSION, OPSET, Graph
from clausewise.model.onnx import INPUTS, OFFSETS, OUTPUTS
from clausewise.model.predictor import Predictor

_LARGEST_FILE = 2**31 - 2**24


class _Graph(nn.Module):
    """One chunk a row. The probabilities are for programs that run the graph without clausewise."""

    def __init__(self, model: Predictor, encoder: TorchEncoder) -> None:
        super().__init__()
        self.backbone, self.link = encoder.backbone, model.task.link_tensor
        self.temperature = model.calibration.temperature
        self.weight, self.bias = (nn.Parameter(torch.tensor(values, device=encoder.device)) for values in model.head)

    def forward(
        self, input_ids: Tensor, attention_mask: Tensor, offsets: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        vectors = self.backbone(input_ids, attention_mask != 0)
        # One Gemm. OpenVINO misreads a broadcast product with a sum, and `_quantise` leaves a Gemm in fp32.
        logits = torch.addmm(self.bias, vectors, self.weight.T)
        return vectors, self.link((logits if offsets is None else logits + offsets) / self.temperature)


def write_graph(model: Predictor, encoder: TorchEncoder, path: Path, *, int8: bool) -> None:
    """Write one file that takes any number of rows of any length within the window."""
    if sum(value.nbytes for value in encoder.backbone.parameters()) > _LARGEST_FILE:
        raise InputError(f"{encoder.title} is too large for one ONNX file (2 GB). Use the saved model.")
    ids, mask = encoder.pad(encoder.tokenizer.tokenize(["one two three four five six seven", "one", "two"]))
    shape = {0: "rows", 1: "tokens"}
    inputs = dict(zip(INPUTS, [(ids, shape), (mask.long(), shape)], strict=True))
    if model.features:
        inputs[OFFSETS] = torch.zeros(len(ids), len(model.task.classes), device=ids.device), {0: "rows"}
    examples, shapes = zip(*inputs.values(), strict=True)
    with _quiet():
        try:
            program = torch.onnx.export(
                _Graph(model, encoder).eval(),
                examples,
                input_names=[*inputs],
                output_names=OUTPUTS,
                dynamic_shapes=shapes,
                opset_version=OPSET,
                verbose=False,
            )
        except torch.onnx.OnnxExporterError as error:
            if lacks_memory(error):
                raise
            raise InputError(f"PyTorch cannot express {encoder.title} in ONNX. Use the saved model.") from error
        graph = program.model_proto  # type: ignore[union-attr]
        _forget_origins(graph)
    graph.ir_version = IR_VERSION
    if int8:
        _quantise(graph)
    onnx.save(graph, path)


def _forget_origins(model: onnx.ModelProto) -> None:
    """The exporter notes source paths on every node."""
    graph = model.graph
    del graph.value_info[:]
    items: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer]
    for item in items:
        del item.metadata_props[:]


def _quantise(model: onnx.ModelProto) -> None:
    """Put each product with a weight matrix, and each table of embeddings, into 8 bits."""
    body, graph = model.graph, Graph(model)
    matrices = {each.name: each for each in body.initializer if len(each.dims) == 2 and each.data_type == each.FLOAT}
    nodes = [copy.copy(node) for node in body.node]
    del body.node[:]
    for node in nodes:
        along_rows = not any(attribute.i for attribute in node.attribute)
        if node.op_type == "MatMul" and node.input[1] in matrices:
            graph.portable_int8_product(node.input[0], to_array(matrices[node.input[1]]).T)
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
