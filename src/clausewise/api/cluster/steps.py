"""What the workers do: read a file's texts, predict a batch, and write a file's rows with their results.

Ray runs a step again if its worker is lost, so each can run twice. A batch's results are one file, named for the
batch. The writer reads the input again, so the user's columns never pass through Ray's types.
"""

import os
import pickle
import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from clausewise import __version__, data
from clausewise.api.predict import output_rows, predict, row_batches, text_batches
from clausewise.core.errors import InputError
from clausewise.core.messages import Spelling, spelled
from clausewise.core.progress import Reporter
from clausewise.model.prediction import Prediction
from clausewise.model.predictor import Predictor


class Batch(NamedTuple):
    """The texts of some rows. Files, and the batches of each, are numbered from 0."""

    file: int
    number: int
    texts: list[str]


class Source(NamedTuple):
    """One input, and how many of its batches the driver has predicted itself."""

    number: int
    path: Path
    done: int = 0


class Target(NamedTuple):
    """One output, and the inputs whose rows it gets."""

    name: Path
    sources: list[Source]


class Written(NamedTuple):
    """Where a target's file waits, and what there is to say of each of its inputs."""

    name: Path
    path: Path
    rows: int
    notes: dict[Path, "Kept"]


class Kept(Reporter):
    """Keeps its messages for the driver to show."""

    def __init__(self) -> None:
        super().__init__()
        self.said: list[str] = []
        self.warned: list[str] = []

    def status(self, message: str) -> None:
        self.said.append(message)

    def show_warning(self, message: str) -> None:
        self.warned.append(message)


@dataclass(frozen=True)
class Job:
    """What all steps share. `keywords` are those of `clausewise.stream`, and `scratch` lies beside the output."""

    keywords: dict[str, Any]
    scratch: Path
    per_clause: bool
    raw: bool
    spelling: Spelling
    version: str = __version__

    def batches(self, source: Source) -> Iterator[Batch]:
        """The batches of plain `predict`, so that the answers are the same too."""
        with data.stream(source.path, **self.keywords) as stream:
            for number, rows in enumerate(text_batches(stream)):
                if number >= source.done:
                    yield Batch(source.number, number, [row.text for row in rows])

    def predict(self, model: Predictor, batch: Batch) -> int:
        results = predict(model, batch.texts, per_clause=self.per_clause)
        (partial := self.scratch / secrets.token_hex(8)).write_bytes(pickle.dumps(results))
        partial.replace(self._results(batch.file, batch.number))
        return len(results)

    def write(self, model: Predictor, target: Target) -> Written:
        (folder := self.scratch / secrets.token_hex(8)).mkdir()
        notes = {source.path: Kept() for source in target.sources}
        pairs = (pair for source in target.sources for pair in self._answered(model, source, notes[source.path]))
        rows = data.write_rows(output_rows(pairs), path := folder / target.name.name, raw=self.raw)
        return Written(target.name, path, rows, notes)

    def _answered(self, model: Predictor, source: Source, reporter: Reporter) -> Iterator[tuple[data.Row, Prediction]]:
        with data.stream(source.path, **self.keywords) as stream:
            for number, rows in enumerate(row_batches(model, stream, reporter)):
                file = self._results(source.number, number)
                results: Sequence[Prediction] = pickle.loads(file.read_bytes()) if file.exists() else []
                if [result.text for result in results] != [row.text for row in rows]:
                    raise InputError(f"{source.path} changed while it was being predicted. Run this again.")
                yield from zip(rows, results, strict=True)

    def _results(self, file: int, number: int) -> Path:
        return self.scratch / f"{file}-{number}.results"

    def run(self, step: Callable[..., Iterable[Any]], block: Any, model: Any) -> Iterator[Any]:
        """On a worker: a block for each thing that the step gives. `model` is its reference in the object store."""
        with spelled(self.spelling):
            self._check_worker()
            for item in unpacked(block):
                yield from (packed([each]) for each in step(self, item, model))

    def _check_worker(self) -> None:
        """Refuse a machine that would answer otherwise, or write to a disk of its own."""
        if self.version != __version__:
            raise InputError(f"A worker has clausewise {__version__}, not {self.version}. Install the same on all.")
        if not os.access(self.scratch, os.W_OK):
            raise InputError(
                f"A worker cannot write to {self.scratch.parent}. Every machine of the cluster must see the data and "
                "the output's parent folder at the same paths, as on a network drive."
            )


def packed(items: Sequence[Any]) -> Any:
    """Python values as a block of Ray Data."""
    import pyarrow as pa

    return pa.table({"item": pa.array(map(pickle.dumps, items), pa.large_binary())})


def unpacked(block: Any) -> list[Any]:
    """The values in such a block. Ray's own empty ones have no column."""
    return [pickle.loads(row["item"]) for row in block.to_pylist()]


def read_step(job: Job, source: Source, model: Any) -> Iterator[Batch]:
    """The batches that are left of one input."""
    return job.batches(source)


def predict_step(job: Job, batch: Batch, model: Any) -> list[int]:
    """The number of rows whose results were saved."""
    return [job.predict(_fetched(model), batch)]


def write_step(job: Job, target: Target, model: Any) -> list[Written]:
    """What was written of one output."""
    return [job.write(_fetched(model), target)]


@lru_cache(maxsize=1)
def _fetched(reference: Any) -> Predictor:
    """Once for each worker. The workers of one machine share the weights in its object store."""
    import ray

    os.environ.update(OMP_NUM_THREADS="1", TOKENIZERS_PARALLELISM="false")  # Each core has a worker.
    try:
        return ray.get(reference)
    except ray.exceptions.RaySystemError as error:  # Ray would try again for ever.
        raise InputError(f"A worker cannot open the model: {error.client_exc}. Install the same on all.") from None
