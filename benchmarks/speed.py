"""Whole-process times beside transformers' `Trainer` and `pipeline`. Run it alone on the machine.

It measures fp32 and, where the CPU has it, bfloat16.
"""

import argparse
import json
import time

import numpy as np

from benchmarks.common import (
    WORK,
    Results,
    as_file,
    labelled,
    made_by,
    paragraphs,
    provenance,
    table,
    timed_command,
    timed_module,
)
from benchmarks.pages import write_pages
from clausewise.data import write_rows
from clausewise.training.recipe import Preset

FOLDER, ENCODER = WORK / "speed", Preset().english
TRAIN_ROWS, EPOCHS, PREDICTED_ROWS = 2500, 2, 10_000


def encoder_config():
    from transformers import AutoConfig

    return AutoConfig.from_pretrained(ENCODER)


def flops(texts, passes):
    """The encoder's matrix products, attention's own aside. `passes` counts a token's ways through a layer."""
    from transformers import AutoTokenizer

    config = encoder_config()
    layers, width, inner = config.num_hidden_layers, config.hidden_size, config.intermediate_size
    tokens = sum(map(len, AutoTokenizer.from_pretrained(ENCODER)(texts)["input_ids"]))
    return 2 * width * (4 * width + 2 * inner) * tokens * passes(layers)


def matrix_peak(precision):
    """The best rate of the encoder's largest product, in FLOP/s."""
    import torch

    kind = torch.bfloat16 if precision == "bf16" else torch.float32
    config = encoder_config()
    width, inner = config.hidden_size, config.intermediate_size
    left, right, best = torch.randn(4096, inner).to(kind), torch.randn(width, inner).to(kind), np.inf
    for _ in range(20):
        for product in (
            torch.nn.functional.linear,
            lambda a, b: torch.ops.mkldnn._linear_pointwise(a, b, None, "none", [], ""),  # noqa: SLF001
        ):
            start = time.perf_counter()
            product(left, right)
            best = min(best, time.perf_counter() - start)
    return {"flops": 2 * left.numel() * width / best}


def texts_to_predict():
    return [text for split in ("train", "test") for text in labelled("sst5", split)[0]][:PREDICTED_ROWS]


def accuracy(model):
    from clausewise import TextClassifier

    return TextClassifier.load(model).score(*labelled("sst2", "dev"))


def train_ours(precision):
    model, data = FOLDER / f"ours-{precision}", as_file("sst2", "train", TRAIN_ROWS)
    usage = timed_command("train", data, "-o", model, "--epochs", EPOCHS, "--precision", precision, "--json")
    training = json.loads(usage.output)
    frozen, share = training["frozen_layers"], training["rows"] / TRAIN_ROWS
    # A frozen layer runs once. A step through any other costs three passes: one forward and two backward.
    work = flops(
        labelled("sst2", "train", TRAIN_ROWS)[0], lambda layers: frozen + EPOCHS * 3 * (layers - frozen) * share
    )
    return {"seconds": usage.seconds, "accuracy": accuracy(model), "flops": work}


def train_peer(name, *flags):
    data, options = as_file("sst2", "train", TRAIN_ROWS), ["--output", FOLDER / name, "--epochs", EPOCHS, *flags]
    usage = timed_module("benchmarks.speed_peers", "train", ENCODER, data, *options)
    work = flops(labelled("sst2", "train", TRAIN_ROWS)[0], lambda layers: EPOCHS * 3 * layers)
    return {"seconds": usage.seconds, "accuracy": accuracy(FOLDER / name), "flops": work}


def predict(module, model, *flags):
    texts = texts_to_predict()
    write_rows(({"text": text} for text in texts), FOLDER / "texts.jsonl")
    usage = timed_module(module, "predict", model, FOLDER / "texts.jsonl", *flags)
    assert len(usage.output.splitlines()) == len(texts)
    return {"seconds": usage.seconds, "flops": flops(texts, lambda layers: layers)}


def predict_int8():
    options = "-o", FOLDER / "int8", "--format", "onnx-int8", "--force", "--json"
    check = json.loads(timed_command("export", FOLDER / "ours-fp32", as_file("sst2", "dev"), *options).output)
    return {**predict("clausewise", FOLDER / "int8"), "check": check}


def rates():
    """Rows a second after loading."""
    from clausewise import TextClassifier

    texts, found = texts_to_predict(), {}
    small = TextClassifier("sanet", "none", epochs=1).fit(*labelled("sst2", "train"))
    for name, model, rows in (
        ("sanet", small, texts),
        ("encoder", TextClassifier.load(FOLDER / "ours-fp32"), texts[:1500]),
    ):
        model.predict(texts[-50:])
        start = time.perf_counter()
        model.predict(rows)
        found[name] = len(rows) / (time.perf_counter() - start)
    return found


def start_up():
    """The median of five."""
    if not (FOLDER / "onnx").exists():
        timed_command("export", FOLDER / "ours-fp32", "-o", FOLDER / "onnx")
    commands = {
        "help": ["--help"],
        "inspect": ["inspect", as_file("sst2", "dev")],
        **{name: ["predict", FOLDER / name, "--input", "A lovely film."] for name in ("onnx", "int8")},
    }
    return {name: np.median([timed_command(*line).seconds for _ in range(5)]) for name, line in commands.items()}


def jobs(precision):
    flags = ["--bf16"] if precision == "bf16" else []
    both = {
        "peak": lambda: matrix_peak(precision),
        "train": lambda: train_ours(precision),
        "tuned": lambda: train_peer(f"tuned-{precision}", "--tuned", *flags),
        "predict": lambda: predict("clausewise", FOLDER / f"ours-{precision}", "--precision", precision),
        "pipeline": lambda: predict("benchmarks.speed_peers", FOLDER / f"tuned-{precision}", *flags),
        "sorted": lambda: predict("benchmarks.speed_peers", FOLDER / f"tuned-{precision}", "--tuned", *flags),
    }
    once = {"defaults": lambda: train_peer("defaults"), "int8": predict_int8, "rates": rates, "start": start_up}
    return {f"{name} {precision}": job for name, job in both.items()} | (once if precision == "fp32" else {})


TRAINING = {
    "train": "clausewise",
    "defaults": "`Trainer`, defaults",
    "tuned": "`Trainer`, tuned",
}
PREDICTING = {
    "predict": "clausewise",
    "int8": "clausewise, int8 export",
    "pipeline": "`pipeline`",
    "sorted": "`pipeline`, texts sorted by length",
}


def timings(runs, titles, reference):
    """A row for each program and precision. `reference` is the peer whose speed counts as 1."""
    precisions = [name for name in ("fp32", "bf16") if f"peak {name}" in runs]
    for precision in precisions:
        for name, title in titles.items():
            once = name in ("defaults", "int8")
            if once and precision != "fp32":
                continue
            shown = [title, "int8" if name == "int8" else precision]
            if not (run := runs.get(name if once else f"{name} {precision}")):
                yield [*shown, "not measured", "", ""]
                continue
            rate = run["flops"] / run["seconds"] / runs[f"peak {precision}"]["flops"]
            share = "" if name == "int8" else f"{rate:.0%}"
            shown += [f"{run['seconds']:.0f} s", f"{runs[reference]['seconds'] / run['seconds']:.1f}×", share]
            yield shown + ([f"{run['accuracy']:.1%}"] if "accuracy" in run else [])


def sections():
    runs = Results("speed").runs
    start, check, rates = runs["start"], runs["int8"]["check"], runs["rates"]
    header = ["Program", "Precision", "Time", "Speed", "Share of peak"]
    peaks = [f"{runs[key]['flops'] / 1e9:.0f} GFLOP/s in {key.split()[1]}" for key in runs if key.startswith("peak")]
    yield (
        "results/speed.md",
        "training",
        paragraphs(
            table([*header, "Accuracy"], timings(runs, TRAINING, "defaults")),
            f"The machine's peak is {' and '.join(peaks)}.",
            made_by("speed", runs.values()),
        ),
    )
    yield (
        "results/speed.md",
        "predicting",
        paragraphs(
            table(header, timings(runs, PREDICTING, "pipeline fp32")),
            f"Once loaded, the default encoder predicts {rates['encoder']:,.0f} rows a second, and `sanet` "
            f"{rates['sanet']:,.0f}.",
            f"On sst2's {check['rows']} dev rows, the int8 export's accuracy differs from its model's by "
            f"{100 * (check['accuracy'] - check['source_accuracy']):+.1f} points, and the two agree on "
            f"{check['agreement']:.1%} of the rows.\nThe other texts in a batch moved a probability by up to "
            f"{check['batch_drift']:.2f}.",
        ),
    )
    titles = {
        "help": "`--help`",
        "inspect": "`inspect` on sst2's dev rows",
        "onnx": "`predict` of one text, ONNX export",
        "int8": "`predict` of one text, int8 export",
    }
    rows = [[title, f"{start[name]:.2f} s"] for name, title in titles.items()]
    yield "results/speed.md", "start", table(["Command", "Time"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only these measurements; `train` makes the model for the others")
    names, results = parser.parse_args().names, Results("speed")
    FOLDER.mkdir(parents=True, exist_ok=True)
    for precision in ["fp32", "bf16"] if provenance()["bfloat16"] else ["fp32"]:
        for name, job in jobs(precision).items():
            if not names or name.split()[0] in names:
                results.run(name, job)
    write_pages()


if __name__ == "__main__":
    main()
