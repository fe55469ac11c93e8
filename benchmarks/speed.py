"""Whole-process times beside transformers' `Trainer` and `pipeline`. Run it alone on the machine.

It measures fp32 and, where the CPU has it, bfloat16.
"""

import argparse
import json
import time

import numpy as np

from benchmarks.common import WORK, Results, as_file, hardware, labelled, publish, table, timed_command, timed_module
from clausewise.data import write_rows
from clausewise.models.presets import Preset

FOLDER, ENCODER = WORK / "speed", Preset().english
TRAIN_ROWS, PREDICTED_ROWS = 2500, 10_000
LAYERS, LAYER_FLOPS = 12, 2 * 12 * 384**2
"""The encoder's matrix products for one token in one layer, attention's own aside."""


def matrix_peak(precision):
    """The best rate of the encoder's largest product, in FLOP/s."""
    import torch

    kind = torch.bfloat16 if precision == "bf16" else torch.float32
    left, right, best = torch.randn(4096, 1536).to(kind), torch.randn(384, 1536).to(kind), np.inf
    for _ in range(20):
        for product in (
            torch.nn.functional.linear,
            lambda a, b: torch.ops.mkldnn._linear_pointwise(a, b, None, "none", [], ""),
        ):
            start = time.perf_counter()
            product(left, right)
            best = min(best, time.perf_counter() - start)
    return {"flops": 2 * 4096 * 1536 * 384 / best}


def texts_to_predict():
    return [text for split in ("train", "test") for text in labelled("sst5", split)[0]][:PREDICTED_ROWS]


def tokens_in(texts):
    from transformers import AutoTokenizer

    return sum(map(len, AutoTokenizer.from_pretrained(ENCODER)(texts)["input_ids"]))


def accuracy(model):
    from clausewise import TextClassifier

    return TextClassifier.load(model).score(*labelled("sst2", "dev"))


def train_ours(precision, augment):
    model, data = FOLDER / f"{augment}-{precision}", as_file("sst2", "train", TRAIN_ROWS)
    usage = timed_command(
        "train", data, "-o", model, "--epochs", 2, "--augment", augment, "--precision", precision, "--json"
    )
    training, tokens = json.loads(usage.output), tokens_in(labelled("sst2", "train", TRAIN_ROWS)[0])
    frozen, share = training["frozen_layers"], training["rows"] / TRAIN_ROWS
    flops = LAYER_FLOPS * tokens * (frozen + 2 * 3 * (LAYERS - frozen) * share)
    return {"seconds": usage.seconds, "accuracy": accuracy(model), "flops": flops}


def train_peer(name, *flags):
    data = as_file("sst2", "train", TRAIN_ROWS)
    usage = timed_module("benchmarks.speed_peers", "train", ENCODER, data, "--output", FOLDER / name, *flags)
    flops = LAYER_FLOPS * tokens_in(labelled("sst2", "train", TRAIN_ROWS)[0]) * 2 * 3 * LAYERS
    return {"seconds": usage.seconds, "accuracy": accuracy(FOLDER / name), "flops": flops}


def predict(module, model, *flags):
    texts = texts_to_predict()
    write_rows(({"text": text} for text in texts), FOLDER / "texts.jsonl")
    usage = timed_module(module, "predict", model, FOLDER / "texts.jsonl", *flags)
    assert len(usage.output.splitlines()) == len(texts)
    return {"seconds": usage.seconds, "flops": LAYER_FLOPS * LAYERS * tokens_in(texts)}


def predict_int8():
    options = "-o", FOLDER / "int8", "--format", "onnx-int8", "--force", "--json"
    check = json.loads(timed_command("export", FOLDER / "none-fp32", as_file("sst2", "dev"), *options).output)
    return {**predict("clausewise", FOLDER / "int8"), "check": check}


def rates():
    """Rows a second after loading."""
    from clausewise import TextClassifier

    texts, found = texts_to_predict(), {}
    small = TextClassifier("sanet", "none", epochs=1).fit(*labelled("sst2", "train"))
    for name, model, rows in (
        ("sanet", small, texts),
        ("encoder", TextClassifier.load(FOLDER / "none-fp32"), texts[:1500]),
    ):
        model.predict(texts[-50:])
        start = time.perf_counter()
        model.predict(rows)
        found[name] = len(rows) / (time.perf_counter() - start)
    return found


def start_up():
    """The median of five."""
    if not (FOLDER / "onnx").exists():
        timed_command("export", FOLDER / "none-fp32", "-o", FOLDER / "onnx")
    commands = {
        "help": ["--help"],
        "inspect": ["inspect", as_file("sst2", "dev")],
        **{name: ["predict", FOLDER / name, "--input", "A lovely film."] for name in ("onnx", "int8")},
    }
    return {name: np.median([timed_command(*line).seconds for _ in range(5)]) for name, line in commands.items()}


def jobs(precision):
    flags = ["--bf16"] * (precision == "bf16")
    both = {
        "peak": lambda: matrix_peak(precision),
        "train": lambda: train_ours(precision, "none"),
        "atmix": lambda: train_ours(precision, "auto"),
        "tuned": lambda: train_peer(f"tuned-{precision}", "--tuned", *flags),
        "predict": lambda: predict("clausewise", FOLDER / f"none-{precision}", "--precision", precision),
        "pipeline": lambda: predict("benchmarks.speed_peers", FOLDER / f"tuned-{precision}", *flags),
    }
    once = {"defaults": lambda: train_peer("defaults"), "int8": predict_int8, "rates": rates, "start": start_up}
    return {f"{name} {precision}": job for name, job in both.items()} | (once if precision == "fp32" else {})


def lines(runs, precision):
    def shown(name, peak):
        run = runs[name]
        share = f", {run['flops'] / run['seconds'] / runs[f'peak {peak}']['flops']:.0%} of peak" if peak else ""
        return f"{run['seconds']:.0f} s{share}" + (f", {run['accuracy']:.1%} accurate" if "accuracy" in run else "")

    def line(work, ours, peer_name, peer, goal):
        ratio = runs[peer]["seconds"] / runs[ours]["seconds"]
        peaks = None if ours == "int8" else precision, "fp32" if peer == "defaults" else precision
        return [work, shown(ours, peaks[0]), peer_name, shown(peer, peaks[1]), *verdict(ratio, goal)]

    train, pipeline, atmix = f"train {precision}", f"pipeline {precision}", f"atmix {precision}"
    slowdown = runs[atmix]["seconds"] / runs[train]["seconds"]
    yield line(f"Training, {precision}", train, "`Trainer`, defaults", "defaults", 2.5)
    yield line("", train, "`Trainer`, tuned", f"tuned {precision}", 1.5)
    met = "met" if slowdown <= 1.5 else "**missed**"
    yield [
        "With ATMIX",
        shown(atmix, None),
        "Ours without",
        "",
        f"**{slowdown:.2f}×** the time",
        f"1.5× at most: {met}",
    ]
    yield line(f"Predicting, {precision}", f"predict {precision}", "`pipeline`", pipeline, 2)
    if precision == "fp32":
        yield line("Predicting, int8", "int8", "`pipeline`", pipeline, 4)
        small, large = runs["rates"]["sanet"], runs["rates"]["encoder"]
        yield [
            "`sanet`, loaded",
            f"{small:,.0f} rows/s",
            "Our encoder",
            f"{large:,.0f} rows/s",
            *verdict(small / large, 30),
        ]


def verdict(ratio, goal):
    return (
        f"**{ratio:.2f}×**" if ratio < 10 else f"**{ratio:.0f}×**",
        f"{goal}×: {'met' if ratio >= goal else '**missed**'}",
    )


def write_page(runs):
    precisions = [name for name in ("fp32", "bf16") if f"pipeline {name}" in runs]
    rows = [row for precision in precisions for row in lines(runs, precision)]
    peaks = " and ".join(f"{runs[f'peak {name}']['flops'] / 1e9:.0f} GFLOP/s in {name}" for name in precisions)
    start, check = runs["start"], runs["int8"]["check"]
    publish(
        "speed.md",
        "speed",
        f"{table(['Work', 'Ours', 'Peer', 'Its result', 'Ratio', 'Goal'], rows)}\n\n"
        f"On {hardware(start)}, whose matrix peak is {peaks}.\n`--help` answers in {start['help']:.2f} s and `inspect` "
        f"on 872 rows in {start['inspect']:.2f} s (goal: 0.5).\nAn ONNX export gives its first prediction in "
        f"{start['onnx']:.2f} s, and in int8 in {start['int8']:.2f} s (goal: 1.5).",
    )
    publish(
        "deploy.md",
        "int8",
        f"On sst2's {check['rows']} dev rows, the [speed test](speed.md)'s model is {check['accuracy']:.1%} accurate "
        f"in int8 and {check['source_accuracy']:.1%} in fp32, and the two agree on {check['agreement']:.1%}.\n"
        f"Batch mates moved a probability by up to {check['batch_drift']:.2f} (`python -m benchmarks.speed`).",
    )


def main():
    import torch

    from clausewise.models.kernels import has_bfloat16

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only these measurements")
    names, results = parser.parse_args().names, Results("speed")
    FOLDER.mkdir(parents=True, exist_ok=True)
    for precision in ["fp32", "bf16"][: 1 + has_bfloat16(torch.device("cpu"))]:
        for name, job in jobs(precision).items():
            if not names or name.split()[0] in names:
                results.run(name, job)
    if not names:
        write_page(results.runs)


if __name__ == "__main__":
    main()
