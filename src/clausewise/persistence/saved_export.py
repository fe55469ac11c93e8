"""Saving an ONNX export again, as `calibrate` must."""

from pathlib import Path

import numpy as np

from clausewise.model.onnx import OUTPUTS


def write_graph(graph: bytes, factor: float, path: Path) -> None:
    """Write the graph with its logits multiplied by `factor`, for the programs that read its own probabilities."""
    if factor == 1:
        path.write_bytes(graph)
        return
    import onnx

    model = onnx.load_from_string(graph)
    nodes = model.graph.node
    place, link = next((place, node) for place, node in enumerate(nodes) if OUTPUTS[1] in node.output)
    name = f"calibration_{len(nodes)}"
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.array(factor, dtype=np.float32), f"{name}_factor"))
    logits, link.input[0] = link.input[0], name
    nodes.insert(place, onnx.helper.make_node("Mul", [logits, f"{name}_factor"], [name], name=name))
    onnx.save(model, path)
