"""`predict` and `explain` on a hundred thousand rows and on a million. Run it alone on the machine."""

import argparse
from itertools import cycle, islice

from benchmarks.common import WORK, Results, data_path, labelled, made_by, paragraphs, table, timed_command
from benchmarks.pages import write_pages
from clausewise.data import write_rows
from clausewise.training.recipe import Preset

COMMANDS, SIZES = ("predict", "predict --fast", "explain"), (100_000, 1_000_000)


def small_bert():
    from transformers import AutoTokenizer, BertConfig, BertModel

    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    BertModel(BertConfig(**sizes)).save_pretrained(folder := WORK / "streaming-encoder")
    AutoTokenizer.from_pretrained(Preset().english).save_pretrained(folder)
    return f"{folder}:frozen_layers=0,learning_rate=0.003"


def measure(command, size):
    name, *flags = command.split()
    if not (model := WORK / f"streaming-model{''.join(flags)}").exists():
        backbone = small_bert() if flags else "sanet:hidden=32,embedding=32"
        timed_command("train", data_path("trec6/train.jsonl.gz"), "-o", model, "--backbone", backbone, "--epochs", 2)
    file, texts = WORK / f"streaming-{size}.csv", labelled("trec6", "train")[0]
    if not file.exists():
        write_rows(({"id": row, "text": text} for row, text in enumerate(islice(cycle(texts), size))), file)
    _, seconds, _, memory = timed_command(name, model, file, *flags, keep_output=False)
    return {"seconds": seconds, "peak_gb": memory}


def sections():
    runs, rows = Results("streaming").runs, []
    for command in COMMANDS:
        small, large = (runs[f"{command} {size}"] for size in SIZES)
        cells = [f"{run['seconds']:.0f} s, {run['peak_gb']:.2f} GB" for run in (small, large)]
        rows.append([f"`{command}`", *cells, f"{large['seconds'] / small['seconds']:.1f}×"])
    header = ["Command", *(f"{size:,} rows" for size in SIZES), "Time ratio"]
    yield "benchmarks/speed.md", "streaming", paragraphs(table(header, rows), made_by("streaming", runs.values()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commands", nargs="*", default=COMMANDS)
    for command in parser.parse_args().commands:
        for size in SIZES:
            Results("streaming").run(f"{command} {size}", lambda command=command, size=size: measure(command, size))
    write_pages()


if __name__ == "__main__":
    main()
