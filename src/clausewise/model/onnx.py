"""An exported encoder on ONNX Runtime. It needs no torch."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from clausewise.core.arrays import Floats
from clausewise.core.errors import InputError
from clausewise.core.memory import needing_memory
from clausewise.model.engine import runtime
from clausewise.model.engine.runtime_encoder import BLOCK_TOKENS, RuntimeEncoder
from clausewise.model.record import Training
from clausewise.model.tokens import ChunkTokenizer, Tokens

GRAPH = "model.onnx"
INPUTS = ("input_ids", "attention_mask")
OFFSETS = "offsets"
"""The further input of a model with features: what a row's columns add to its logits, before the temperature."""
OUTPUTS = ("vectors", "probabilities")
MOST_SANET_TOKENS = 8192
"""SANet reads a text whole, and its graph holds the attention matrix, which at this length takes 256 MB a head."""


class OnnxEncoder(RuntimeEncoder):
    """The graph gives each chunk's vector. Its own probabilities are for programs that run it without clausewise."""

    title = "An ONNX export"
    token_budget = BLOCK_TOKENS
    temperature = 1.0
    """The one that the graph's own probabilities were written with."""

    def __init__(self, graph: bytes, tokenizer: ChunkTokenizer, width: int, training: Training) -> None:
        """`training` is the record of the model that was exported."""
        super().__init__()
        self.tokenizer = tokenizer
        self.width = width
        self.graph = graph
        source = training.run.backbone if training.run else {}
        self._most_tokens = MOST_SANET_TOKENS if source.get("kind") == "sanet" and source.get("attention") else None
        self._session()  # A damaged graph is refused when the model opens.

    def _session(self) -> Any:
        written = runtime.Written(self.graph)
        start = partial(runtime.start, written, threads=self.threads, optimise=True, arena=self.bounded)
        return self._kept.get(self.threads, start)

    def run(self, chunks: Sequence[Tokens]) -> Floats:
        longest = max(map(len, chunks))
        if self._most_tokens and longest > self._most_tokens:
            raise InputError(
                f"A text has {longest:,} tokens, and an exported SANet reads at most {self._most_tokens:,}. "
                "Use the trained model, which reads any length, or split the text."
            )
        session, length = self._session(), max(map(self.tokenizer.length, chunks))
        ids, mask = (np.ascontiguousarray(each[:, :length]) for each in self.tokenizer.pad(chunks))
        given: dict[str, Any] = dict(zip(INPUTS, (ids, mask.astype(np.int64)), strict=True))
        for offsets in session.get_inputs()[len(INPUTS) :]:  # The vectors do not depend on them.
            given[OFFSETS] = np.zeros((len(ids), offsets.shape[1]), dtype=np.float32)
        with needing_memory(f"to read a text of {longest:,} tokens"):
            return session.run(OUTPUTS[:1], given)[0]
