"""`predict` on Ray Data. The model goes through the object store, and the rows through a disk that all can see."""

import pickle
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from clausewise.api.cluster import steps
from clausewise.api.cluster.files import Files
from clausewise.api.cluster.session import checked_address, connected
from clausewise.api.cluster.steps import Job, Source, Written
from clausewise.core.errors import InputError
from clausewise.core.extras import require
from clausewise.core.files import StrPath, scratch_beside
from clausewise.core.messages import argument_name, current_spelling
from clausewise.core.progress import Advance, Reporter
from clausewise.data.table_folders import FileNotes
from clausewise.model.predictor import Predictor

_SECONDS_A_TASK, _MOST_BATCHES_A_TASK = 4, 32
"""Ray Data hands out tasks about ten times a second, so a quick model gets several batches in each."""
_CORES_A_READER = 8


def predict_on_ray(
    model: Predictor,
    source: StrPath,
    output: StrPath,
    reporter: Reporter,
    *,
    address: str | None = None,
    per_clause: bool = False,
    raw: bool = False,
    keywords: dict[str, Any],
) -> int:
    """Write what `predict` would for a file or a folder, whole or not at all, and give the number of rows.

    `keywords` are those of `clausewise.stream`.
    """
    require("ray", argument_name("ray"), "ray", "pandas")
    address, model = checked_address(address), _for_a_cpu(model)
    files = Files.of(source, output, keywords, reporter)
    with scratch_beside(files.output) as scratch, connected(address):
        import ray

        job = Job(keywords, scratch, per_clause, raw, current_spelling())
        with reporter.stage("Predicting", None) as advance:
            rest, seconds = _begin(model, job, files.sources, advance)
            shared = ray.put(model)
            for rows in _predicted(rest, job, shared, seconds):
                advance(rows)
        written, targets = [], _dataset(files.targets)
        targets.context.execution_no_progress_timeout_s = -1  # One file may take hours.
        with reporter.stage("Writing", len(files.targets)) as advance:
            for each in _results(_mapped(targets, steps.write_step, job, shared)):
                written.append(each)
                advance(1)
        files.publish(written, scratch)
    _tell(sorted(written, key=lambda each: each.name), reporter)
    return sum(each.rows for each in written)


def _for_a_cpu(model: Predictor) -> Predictor:
    """On the engine if it can be, where a worker needs no torch."""
    if engine := model.encoder.on_cpu_engine():
        return model if engine is model.encoder else replace(model, encoder=engine)
    if getattr(getattr(model.encoder, "device", None), "type", "cpu") != "cpu":
        raise InputError(f"Ray's workers predict on CPUs. Load the model with {argument_name('device')} set to cpu.")
    return model


def _begin(model: Predictor, job: Job, sources: list[Source], advance: Advance) -> tuple[list[Source], float]:
    """Predict here until the model is settled, so that all workers get one that answers alike.

    Gives what is left, and the seconds that one core took for the last batch.
    """
    for place, source in enumerate(sources):
        for batch in job.batches(source):
            start = time.process_time()
            advance(job.predict(model, batch))
            if model.encoder.settled:
                return [source._replace(done=batch.number + 1), *sources[place + 1 :]], time.process_time() - start
    return [], 0


def _predicted(sources: list[Source], job: Job, model: Any, seconds: float) -> Iterator[int]:
    """The number of rows in each batch, as it is done. Readers take no core, since they mostly wait for the others."""
    import ray.data

    if sources:
        readers = ray.data.TaskPoolStrategy(1 + int(ray.cluster_resources().get("CPU", 0)) // _CORES_A_READER)
        batches = _mapped(_dataset(sources), steps.read_step, job, num_cpus=0, compute=readers)
        together = min(_MOST_BATCHES_A_TASK, max(1, round(_SECONDS_A_TASK / max(seconds, 1e-3))))
        yield from _results(_mapped(batches, steps.predict_step, job, model, batch_size=together))


def _dataset(items: list[Any]) -> Any:
    """A block for each item."""
    import ray.data

    dataset = ray.data.from_blocks([steps.packed([item]) for item in items])
    context = dataset.context
    context.enable_progress_bars = context.print_on_execution_start = False
    context.raise_original_map_exception = True
    context.target_max_block_size = 1  # Each item that a step gives goes on at once.
    return dataset


def _mapped(dataset: Any, step: Callable[..., Any], job: Job, model: Any = None, **options: Any) -> Any:
    """On tasks. An actor whose machine is lost would keep its batches while it waited for a free core."""
    pickled = pickle.dumps(partial(job.run, step))

    def run(block: Any, model: Any) -> Iterator[Any]:
        """If Ray did the unpickling, it would try for ever on a machine that lacks clausewise."""
        yield from pickle.loads(pickled)(block, model)

    run.__name__ = step.__name__
    options = {"num_cpus": 1, "batch_size": None} | options
    return dataset.map_batches(run, fn_args=[model], batch_format="pyarrow", **options)


def _results(dataset: Any) -> Iterator[Any]:
    """What the last step gives. A worker's refusal is raised as it would be here."""
    import ray

    try:
        for bundle in dataset.iter_internal_ref_bundles():
            for block in ray.get(bundle.block_refs):
                yield from steps.unpacked(block)
    except ray.exceptions.RayError as error:
        cause = getattr(error, "cause", None)
        if isinstance(cause, InputError | MemoryError | OSError):
            raise InputError(str(cause).partition("\n")[0]) from None  # Ray adds a line of its own.
        if cause and not isinstance(cause, ImportError):
            raise
        first = str(cause or error).strip().partition("\n")[0]
        raise InputError(
            f"The Ray cluster could not finish: {first.rstrip('.')}. Check that its machines are up, have memory to "
            "spare, and have clausewise installed."
        ) from error


def _tell(written: list[Written], reporter: Reporter) -> None:
    said, warned = FileNotes(), FileNotes()
    for each in written:
        for path, kept in each.notes.items():
            said.add(path, kept.said)
            warned.add(path, kept.warned)
    for sentence in said.sentences():
        reporter.status(sentence)
    for sentence in warned.sentences():
        reporter.warn(sentence)
