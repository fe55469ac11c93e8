"""`python -m benchmarks.metered FOLDER REPORT MODULE ...` runs a module, and meters what it asks of any encoder.

Reading 20,000 long texts takes a core a quarter of an hour. So here a stand-in answers for each encoder, and every
chunk is charged what the real one takes for that length. FOLDER holds `texts.json`, on which the stand-ins are fitted,
and keeps them. With REAL=1 in the environment, the encoder itself answers and is timed.
"""

import hashlib
import json
import os
import runpy
import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np

from clausewise.core.arrays import unit
from clausewise.core.progress import ignore
from clausewise.model.encoder import Encoder

PIECES = {2: 150, 6: 300, 14: 350, 30: 100, 62: 30, 126: 16, 254: 5, 510: 2}
"""From a number of tokens to how many such pieces of the texts fit and price a stand-in."""
RIDGE, SINGLE_CALLS = 0.3, 20
read = Encoder.run_in_batches


def cpu_seconds(work):
    start = time.thread_time()
    return work(), time.thread_time() - start


def mean_embeddings(table, chunks):
    return unit(np.array([table[chunk].sum(0) for chunk in chunks]).reshape(-1, table.shape[1]) + 1e-6)


def fitted(encoder, texts):
    """A linear map from a chunk's mean word embedding to the encoder's vector, and the encoder's prices."""
    tensors, tokens = encoder.on_cpu_engine().weights.tensors, encoder.tokenizer.tokenize(texts)
    (table,) = (values for name, values in tensors.items() if name.endswith("word_embeddings.weight"))
    rng, chunks, vectors, prices = np.random.default_rng(0), [], [], []
    table = table - table[np.concatenate(tokens)].mean(0)
    for size, count in PIECES.items():
        long_enough = [ids for ids in tokens if len(ids) >= size] or [np.resize(np.concatenate(tokens), size)]
        drawn = (long_enough[place] for place in rng.integers(len(long_enough), size=count))
        pieces = [ids[(start := rng.integers(len(ids) - size + 1)) : start + size] for ids in drawn]
        pieces = [encoder.tokenizer.chunks(piece)[0] for piece in pieces]
        found, seconds = cpu_seconds(lambda pieces=pieces: read(encoder, pieces, ignore))
        chunks, vectors, prices = chunks + pieces, [*vectors, *found], [*prices, (len(pieces[0]), seconds / count)]
    singles = cpu_seconds(lambda: [read(encoder, [chunks[-1][:14]], ignore) for _ in range(SINGLE_CALLS)])[1]
    points, middle = mean_embeddings(table, chunks), np.mean(vectors, 0)
    matrix = np.linalg.solve(points.T @ points + RIDGE * np.eye(table.shape[1]), points.T @ (vectors - middle))
    matrix *= np.std(vectors - middle) / np.std(points @ matrix)
    call = singles / SINGLE_CALLS - np.interp(14, *np.transpose(prices))
    return {"table": table, "matrix": matrix.astype(np.float32), "middle": middle, "prices": prices, "call": call}


class Meter:
    """Of one encoder."""

    def __init__(self, encoder, folder, probe):
        file = folder / f"{hashlib.sha256(probe.round(2).tobytes()).hexdigest()[:12]}.npz"
        if not file.exists():
            np.savez(file, **fitted(encoder, json.loads((folder / "texts.json").read_bytes())))
        self.own, self.lengths, self.calls, self.seconds = dict(np.load(file)), Counter(), 0, 0.0
        self.tokenizer, self.exact = encoder.tokenizer, not getattr(encoder, "int8", False)

    def answer(self, encoder, chunks):
        self.lengths.update(map(len, chunks))
        self.calls += bool(chunks)
        if os.environ.get("REAL"):
            vectors, seconds = cpu_seconds(lambda: read(encoder, chunks, ignore))
            self.seconds += seconds
            return vectors
        return mean_embeddings(self.own["table"], chunks) @ self.own["matrix"] + self.own["middle"]

    def report(self):
        sizes, counts = np.array([*self.lengths.items()]).reshape(-1, 2).T
        charged = counts @ np.interp(sizes, *self.own["prices"].T) + self.calls * max(0, self.own["call"])
        tokens = int(counts @ (sizes + self.tokenizer.extra))
        return {
            "tokens": tokens,
            "calls": self.calls,
            "seconds": self.seconds or float(charged),
            "exact": self.exact,
            "prices": self.own["prices"].tolist(),
        }


def main(folder, report, module, *arguments):
    meters, inside = {}, [0.0]

    def answer(encoder, chunks, advance):
        own = id(encoder.tokenizer), encoder.width, encoder.bfloat16, getattr(encoder, "int8", False)
        if own not in meters:
            probe = read(encoder, [np.arange(8, dtype=np.int32)], ignore)  # Starting the engine counts as outside.
            meters[own], seconds = cpu_seconds(lambda: Meter(encoder, Path(folder), probe))
            inside[0] += seconds
        vectors, seconds = cpu_seconds(lambda: meters[own].answer(encoder, chunks))
        inside[0] += seconds
        advance(1 if chunks else 0)
        return vectors

    Encoder.run_in_batches, sys.argv = answer, [module, *arguments]
    try:
        runpy.run_module(module, run_name="__main__", alter_sys=True)
    finally:
        found = {"outside": time.process_time() - inside[0], "encoders": [each.report() for each in meters.values()]}
        Path(report).write_text(json.dumps(found), encoding="ascii")


if __name__ == "__main__":
    main(*sys.argv[1:])
