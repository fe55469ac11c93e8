"""Prediction beside OpenVINO, ONNX Runtime, CTranslate2 and `pipeline`, on the same models. Run it alone.

Needs `pip install -r benchmarks/requirements.txt`. Each engine is measured in a process of its own.
"""

import argparse
import functools
import json
import multiprocessing
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import engine_peers
from benchmarks.common import (
    WORK,
    Results,
    labelled,
    made_by,
    paragraphs,
    provenance,
    table,
    timed_module,
    trained_model,
)
from benchmarks.engine_peers import ENGINES, TUNINGS, converted
from benchmarks.pages import write_pages
from clausewise.cli.process import prepare_process


class Case(NamedTuple):
    """How many rows train the model, how many test rows are timed, and on how many its answers are scored."""

    train_rows: int | None
    test_rows: int
    scored_rows: int


CASES = {
    "sst2": Case(None, 1821, 1821),
    "ag-news": Case(4000, 1200, 4000),
    "banking77": Case(None, 3080, 3080),
    "imdb": Case(2500, 250, 1200),
}
FOREIGN, FOREIGN_ROWS = ("banking77", "hwu64", "sst2", "yahoo-questions", "app-reviews"), 200
TITLES = {
    "fast": "**clausewise `--fast`**",
    "exact": "**clausewise**, fp32",
    "export": "clausewise's int8 export",
    "openvino fp32": "OpenVINO, fp32",
    "openvino bf16": "OpenVINO, bfloat16",
    "openvino int8": "OpenVINO, static int8",
    "onnxruntime fp32": "ONNX Runtime, fp32",
    "onnxruntime int8": "ONNX Runtime, dynamic int8",
    "ctranslate2": "CTranslate2, int8",
    "pipeline": "`pipeline`, fp32",
}
PEERS = [name for name in TITLES if name.split()[0] in ("openvino", "onnxruntime", "ctranslate2")]
BESIDE_PIPELINE = ("fast", "exact", "pipeline")
TOKENS_TO_TUNE_ON, TOKENS_ALONE = 4000, 2500
ON_SST2_ALONE = ("openvino fp32", "onnxruntime fp32", "pipeline")
MOST_PASSES, ENOUGH_SECONDS = 5, 10


def rows_of(name, split, count):
    """The first rows that fit the window, which is all that the peers read, and the tokens of each."""
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(model_of(name) / "tokenizer.json"))
    texts, labels = labelled(name, split, 2 * count)
    rows = zip(texts, labels, map(len, tokenizer.encode_batch_fast(texts)), strict=True)
    return map(list, zip(*[row for row in rows if row[2] <= 512][:count], strict=True))


def model_of(name):
    return trained_model(name, CASES[name].train_rows)


def first_tokens(texts, lengths, tokens):
    return texts[: np.searchsorted(np.cumsum(lengths), tokens) + 1]


def seconds_of(predict, texts):
    start = time.perf_counter()
    found = predict(texts)
    return time.perf_counter() - start, found


def tuned(name, engine):
    """The fastest tuning for many texts, found on training rows."""
    texts, _, lengths = rows_of(name, "train", 400)
    texts, times = first_tokens(texts, lengths, TOKENS_TO_TUNE_ON), []
    for tuning in TUNINGS:
        predict = ENGINES[engine](model_of(name), tuning)
        predict(texts)  # OpenVINO compiles a kernel for each new shape.
        times.append(seconds_of(predict, texts)[0])
    return int(np.argmin(times))


@functools.cache
def opened(name, engine, tuning):
    """The engine, warmed up, and its rows."""
    texts, labels, lengths = rows_of(name, "test", CASES[name].test_rows)
    predict = ENGINES[engine](model_of(name), TUNINGS[tuning])
    predict(first_tokens(texts, lengths, TOKENS_TO_TUNE_ON))
    return predict, texts, labels, lengths


def one_pass(*contestant):
    return seconds_of(*opened(*contestant)[:2])


def other_measures(name, engine, tuning, probabilities):
    """Memory is the process's peak once it has read all the rows. One text alone gets all the cores."""
    model, (predict, texts, labels, lengths) = model_of(name), opened(name, engine, tuning)
    status = dict(line.split(":") for line in Path("/proc/self/status").read_text(encoding="utf-8").splitlines())
    single = predict if TUNINGS[tuning].streams == 1 else ENGINES[engine](model, TUNINGS[0])
    alone = first_tokens(texts, lengths, TOKENS_ALONE)
    single(alone[:1])
    times, found = zip(*(seconds_of(single, [text]) for text in alone), strict=True)
    classes = json.loads((model / "clausewise.json").read_bytes())["labels"]
    return {
        "rows": len(texts),
        "tokens": sum(lengths),
        "latency": np.mean(times),
        "peak_gb": int(status["VmHWM"].split()[0]) * 1024 / 1e9,
        "accuracy": np.mean(np.array(classes)[probabilities.argmax(1)] == labels),
        "drift": f"{np.abs(probabilities[: len(alone)] - np.vstack(found)).max():.0e}",
        "tuning": TUNINGS[tuning] if engine in PEERS else None,
    }


def worker():
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), initializer=prepare_process)


def convert(name):
    """Write the peers' own forms of the model, unless they exist."""
    if not converted(model := model_of(name), "int8.xml").exists():
        texts, _, lengths = rows_of(name, "train", engine_peers.CALIBRATION_TEXTS)
        (file := WORK / f"{name}.json").write_text(json.dumps(first_tokens(texts, lengths, 12_000)), "utf-8")
        timed_module("benchmarks.engine_peers", model, file)


@functools.cache
def race(name, engines):
    """Each engine's record. They take turns, so that a slow minute slows all alike."""
    tunings = dict.fromkeys(engines, 0)
    for engine in (each for each in engines if each in PEERS):
        with worker() as process:
            tunings[engine] = process.submit(tuned, name, engine).result()
    with ExitStack() as stack:
        processes, times = {each: stack.enter_context(worker()) for each in engines}, {each: [] for each in engines}

        def ask(engine, function, *more):
            return processes[engine].submit(function, name, engine, tunings[engine], *more).result()

        found = {}
        for engine in engines * MOST_PASSES:
            if sum(times[engine]) < ENOUGH_SECONDS:
                seconds, found[engine] = ask(engine, one_pass)
                times[engine].append(seconds)
        speeds = {engine: {"seconds": np.median(passes), "passes": passes} for engine, passes in times.items()}
        return {engine: speeds[engine] | ask(engine, other_measures, found[engine]) for engine in engines}


def run_beside_pipeline():
    """A short race that needs no library beyond clausewise's own."""
    Results("pipeline").run("sst2", lambda: race("sst2", BESIDE_PIPELINE))


def versions():
    return {"versions": {name: version(name) for name in ("openvino", "nncf", "onnxruntime", "ctranslate2")}}


def trust(name):
    """Accuracy, confidence and abstention with `fast` and without."""
    from clausewise import TextClassifier

    (texts, labels), found = labelled(name, "test", CASES[name].scored_rows), {}
    for fast in (False, True):
        model = TextClassifier.load(model_of(name), fast=fast)
        scores = model.evaluate(texts, labels)
        others = (labelled(other, "train", FOREIGN_ROWS)[0] for other in FOREIGN if other != name)
        own = {key: scores[key] for key in ("rows", "accuracy", "ece", "coverage", "covered_accuracy")}
        found["fast" if fast else "exact"] = own | {"foreign": [model.abstains(each).mean() for each in others]}
    return found | {"check": model.describe()["fast"]}


def engine_table(runs, names):
    """The speed on each data set, and the other measures on the first."""

    def heading(name):
        run = runs[f"{name} exact"]
        return f"{name}: {run['rows']:,} texts of {run['tokens'] / run['rows']:.0f} tokens"

    def rate(run):
        return f"{run['rows'] / run['seconds']:,.1f} ({run['accuracy']:.1%})" if run else ""

    def line(engine):
        own = [runs.get(f"{name} {engine}") for name in names]
        latency, memory, drift = (own[0][key] for key in ("latency", "peak_gb", "drift"))
        others = f"{1000 * latency:.0f} ms", f"{memory:.2f} GB", drift.replace("0e+00", "0")
        return [TITLES[engine], *map(rate, own), *others]

    rows = [line(engine) for engine in TITLES if f"{names[0]} {engine}" in runs]
    rows.append(["**`--fast` over the fastest peer**", *(f"**{lead(runs, name):.1f}×**" for name in names), "", "", ""])
    return table(["Engine", *map(heading, names), "One text", "Memory", "Drift"], rows)


def lead(runs, name):
    """How many times as fast as the fastest peer `fast` is."""
    return (
        min(runs[key]["seconds"] for peer in PEERS if (key := f"{name} {peer}") in runs)
        / runs[f"{name} fast"]["seconds"]
    )


def trust_line(name, run):
    def both(key, style):
        return " → ".join(format(np.mean(run[path][key]), style) for path in ("exact", "fast"))

    check, gaps = run["check"], np.subtract(run["fast"]["foreign"], run["exact"]["foreign"])
    return [
        f"{name}, {run['exact']['rows']:,} rows",
        f"{check['first_stage']:.0%}",
        f"{check['depth']:.0%}",
        f"{100 * check['expected_loss']:.2f}",
        both("accuracy", ".1%"),
        both("ece", ".3f"),
        both("coverage", ".0%"),
        both("covered_accuracy", ".1%"),
        f"{both('foreign', '.0%')} ({100 * gaps.min():+.1f})",
    ]


def processor(record):
    """The name under which a result is kept, since each instruction set gives other ratios."""
    return record["cpu"] + (" with bfloat16" if record["bfloat16"] else "")


def by_processor():
    found = defaultdict(dict)
    for key, run in Results("engines").runs.items():
        found[processor(run)][key.partition(": ")[2]] = run
    return dict(sorted(found.items()))


def pipeline_section():
    stored = Results("pipeline").runs["sst2"]
    rows = [
        [
            TITLES[engine],
            f"{run['rows'] / run['seconds']:,.0f}",
            f"{stored['pipeline']['seconds'] / run['seconds']:.1f}×",
            f"{run['accuracy']:.1%}",
        ]
        for engine, run in ((engine, stored[engine]) for engine in BESIDE_PIPELINE)
    ]
    header = ["Program", "Sentences a second", "`pipeline` = 1", "Accuracy"]
    return paragraphs(table(header, rows), made_by("headlines --only speed", [stored]))


def sections():
    speeds, trusts = [], []
    header = ["First stage", "Layers run", "Expected loss", "Accuracy", "Calibration error", "Answered"]
    header += ["Accuracy on those", "Foreign refused"]
    for title, runs in by_processor().items():
        trusted = {name: run for name in CASES if (run := runs.get(f"{name} trust"))}
        used = ", ".join(f"{name} {number}" for name, number in runs["versions"]["versions"].items())
        speeds += [f"On an {title}, with {used}:", engine_table(runs, [*trusted]), made_by("engines", runs.values())]
        rows = [trust_line(name, run) for name, run in trusted.items()]
        trusts += [table(["Data", *header], rows), made_by("engines", trusted.values())]
    yield "benchmarks/speed.md", "pipeline", pipeline_section()
    yield "benchmarks/speed.md", "engines", paragraphs(*speeds)
    yield "benchmarks/speed.md", "fast trust", paragraphs(*trusts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(CASES), help="the data sets")
    parser.add_argument("--untimed", action="store_true", help="only do what needs no quiet machine")
    options = parser.parse_args()
    prepare_process()
    results, here = Results("engines"), processor(provenance())
    results.run(f"{here}: versions", versions)
    for name in options.names:
        convert(name)
        results.run(f"{here}: {name} trust", lambda name=name: trust(name))
    if options.untimed:
        return
    able = [each for each in TITLES if "bf16" not in each or provenance()["bfloat16"]]
    for name in options.names:
        engines = tuple(each for each in able if name == "sst2" or each not in ON_SST2_ALONE)
        for engine in engines:
            results.run(f"{here}: {name} {engine}", lambda own=(name, engines), engine=engine: race(*own)[engine])
    write_pages()


if __name__ == "__main__":
    main()
