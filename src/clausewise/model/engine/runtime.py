"""The one place that imports ONNX Runtime, with its telemetry off."""

import functools
import os
from types import ModuleType
from typing import Any


@functools.cache
def onnxruntime() -> ModuleType:
    """The library. Only the variable keeps its uploader from starting, and it is read on import."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # For a program that imported it before us.
    return onnxruntime


def cores() -> int:
    """As many as PyTorch would use: OMP_NUM_THREADS, or else all that this process may run on."""
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(asked):
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def start(graph: bytes, *, threads: int | None = None, optimise: bool = False) -> Any:
    """A session, by default on all cores. Our graphs are written as they should run; an export needs `optimise`."""
    library = onnxruntime()
    options = library.SessionOptions()
    options.intra_op_num_threads = threads or cores()
    options.enable_mem_pattern = False  # It would keep a plan for every shape that it has seen.
    options.enable_cpu_mem_arena = False  # Each layer's session would keep its largest batch's memory.
    options.add_session_config_entry("session.force_spinning_stop", "1")  # The next layer's session needs the cores.
    if not optimise:
        options.graph_optimization_level = library.GraphOptimizationLevel.ORT_DISABLE_ALL
    # The fused residual and layer norm is several times slower on a CPU than the two apart.
    return library.InferenceSession(
        graph, options, providers=["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
    )
