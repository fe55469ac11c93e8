"""The one place that imports ONNX Runtime, with its telemetry off, and that decides how many threads it gets."""

import ctypes
import functools
import os
import sys
import threading
import weakref
from collections.abc import Callable, Mapping
from contextlib import suppress
from types import ModuleType
from typing import Any, NamedTuple

_MOST_THREADS_A_PRODUCT = 8
"""More gain nothing on matrices of this size, and each layer's session keeps a pool of its own."""


@functools.cache
def onnxruntime() -> ModuleType:
    """The library. Only the variable keeps its uploader from starting, and it is read on import."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # For a program that imported it before us.
    return onnxruntime


def cores() -> int:
    """OMP_NUM_THREADS, or else the physical cores that this process may use, within its container's CPU quota."""
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(asked):
        return int(asked)
    return _usable_cores()


@functools.cache
def _usable_cores() -> int:
    from joblib import cpu_count

    return cpu_count(only_physical_cores=True)


def threads_a_product() -> int:
    """How many threads share one matrix product."""
    return min(cores(), _MOST_THREADS_A_PRODUCT)


class PerProcess:
    """Makes each session or thread pool once, whichever thread asks first. A pickled or forked copy starts empty."""

    def __init__(self) -> None:
        self._made: dict[Any, Any] = {}
        self._lock = threading.Lock()
        _LIVE.add(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return PerProcess, ()

    def get(self, key: Any, make: Callable[[], Any]) -> Any:
        if key not in self._made:
            with self._lock:
                if key not in self._made:
                    self._made[key] = make()
        return self._made[key]

    def abandon(self) -> None:
        """After a fork. Freeing a session would wait for threads that the child lacks, so none is ever freed."""
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._made))
        self._made, self._lock = {}, threading.Lock()


def _abandon_all() -> None:
    for each in _LIVE:
        each.abandon()


_LIVE: weakref.WeakSet[PerProcess] = weakref.WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_abandon_all)


class Written(NamedTuple):
    """A graph, and the constants that it names but does not hold."""

    graph: bytes
    matrices: Mapping[str, Any] = {}


@functools.cache
def _share_an_arena() -> None:
    """Only sessions that ask for it get it."""
    library = onnxruntime()
    memory = library.OrtMemoryInfo("Cpu", library.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, library.OrtMemType.DEFAULT)
    with suppress(RuntimeError):  # The program has registered its own, which serves as well.
        library.create_and_register_allocator(memory, library.OrtArenaCfg({}))


def start(written: Written, *, threads: int | None = None, optimise: bool = False, arena: bool = False) -> Any:
    """A session. Our graphs are written as they should run; an export needs `optimise`.

    The `arena` is faster than glibc and wastes less, but keeps the memory of the largest batch for good.
    """
    library = onnxruntime()
    options = library.SessionOptions()
    options.intra_op_num_threads = threads or threads_a_product()
    options.enable_mem_pattern = False  # It would keep a plan for every shape that it has seen.
    options.enable_cpu_mem_arena = False  # Each layer's session would have its own.
    if arena:
        _share_an_arena()
        options.add_session_config_entry("session.use_env_allocators", "1")
        options.add_session_config_entry("session.use_device_allocator_for_initializers", "1")
    options.add_session_config_entry("session.force_spinning_stop", "1")  # The next layer's session needs the cores.
    matrices = [*map(library.OrtValue.ortvalue_from_numpy, written.matrices.values())]
    if matrices:
        options.add_external_initializers([*written.matrices], matrices)
    if not optimise:
        options.graph_optimization_level = library.GraphOptimizationLevel.ORT_DISABLE_ALL
    # The fused residual and layer norm is several times slower on a CPU than the two apart.
    session = library.InferenceSession(
        written.graph,
        options,
        providers=["CPUExecutionProvider"],
        disabled_optimizers=["SkipLayerNormFusion"],
    )
    # The session has rearranged the matrices, and glibc would keep the holes where its first copies were.
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
    return session
