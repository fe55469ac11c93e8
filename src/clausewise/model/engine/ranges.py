"""Measuring how large a layer's values get, so that 8 bits need not look for each token's largest."""

import numpy as np

from clausewise.core.arrays import Floats
from clausewise.model.engine import runtime
from clausewise.model.engine.packed import Packed
from clausewise.model.engine.stack import RANGES, Stack


def measure_ranges(stack: Stack, batch: Packed) -> dict[str, Floats]:
    """Takes the embedded batch through every layer. Layers that share their weights share their ranges too."""
    found: dict[str, Floats] = {}
    for layer in stack.layers:
        session = runtime.start(stack.measuring_graph(layer))
        for tokens, inputs in batch.blocks:
            batch.states[tokens], *largest = session.run(None, inputs | {"states": batch.states[tokens]})
            for name, sizes in zip(RANGES, largest, strict=True):
                found[layer + name] = np.maximum(found.get(layer + name, sizes), sizes)
    return found
