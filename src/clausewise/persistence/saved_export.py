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
    nodes, makers = model.graph.node, {name: node for node in model.graph.node for name in node.output}
    last, scale = makers[OUTPUTS[1]], f"calibration_{len(nodes)}"
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.array(factor, dtype=np.float32), scale))
    for link in [makers[name] for name in last.input] if last.op_type == "Concat" else [last]:  # One for each question.
        name = f"{scale}_{len(nodes)}"
        logits, link.input[0] = link.input[0], name
        nodes.insert(list(nodes).index(link), onnx.helper.make_node("Mul", [logits, scale], [name], name=name))
    onnx.save(model, path)
