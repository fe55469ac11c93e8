"""An exported model on ONNX Runtime. It needs no torch."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from clausewise import extras
from clausewise.models.folder import HEAD
from clausewise.models.model import Floats, Model
from clausewise.models.tokens import PieceTokenizer, Tokens

GRAPH = "model.onnx"
INPUTS = ("input_ids", "attention_mask")
OUTPUTS = ("vectors", "probabilities")


class OnnxModel(Model):
    """The graph gives each piece's vector; pooling the pieces and the head are `Model`'s, as for any other."""

    title = "An ONNX export"

    def __init__(self, folder: Path, tokenizer: PieceTokenizer) -> None:
        extras.require("onnx", "Running an ONNX model", "onnxruntime")
        import onnxruntime

        self.tokenizer = tokenizer
        self._folder = folder.resolve()
        self._head = load_file(folder / HEAD)
        # The fused residual and layer norm is several times slower on a CPU than the two apart.
        self._session = onnxruntime.InferenceSession(
            folder / GRAPH, providers=["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """A session cannot be copied into another process, so joblib and its like open the folder again there."""
        state = {name: value for name, value in vars(self).items() if name != "_session"}
        return OnnxModel, (self._folder, self.tokenizer), state

    @property
    def weights(self) -> Floats:
        return self._head["weight"]

    @property
    def bias(self) -> Floats:
        return self._head["bias"]

    def run(self, pieces: Sequence[Tokens]) -> Floats:
        ids, mask = self.tokenizer.pad(pieces)
        return self._session.run(OUTPUTS[:1], dict(zip(INPUTS, (ids, mask.astype(np.int64)), strict=True)))[0]
