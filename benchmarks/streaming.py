"""`predict` and `explain` on a hundred thousand rows and on a million. Run it alone on the machine."""

from itertools import cycle, islice

from benchmarks.common import WORK, Results, data_path, hardware, labelled, publish, table, timed_command
from clausewise.data import write_rows

SIZES = (100_000, 1_000_000)
MODEL = WORK / "streaming-model"


def measure(command, size):
    if not MODEL.exists():
        backbone = "sanet:hidden=32,embedding=32"
        timed_command("train", data_path("trec6/train.jsonl.gz"), "-o", MODEL, "--backbone", backbone, "--epochs", 2)
    file, texts = WORK / f"streaming-{size}.csv", labelled("trec6", "train")[0]
    if not file.exists():
        write_rows(({"id": row, "text": text} for row, text in enumerate(islice(cycle(texts), size))), file)
    _, seconds, _, memory = timed_command(command, MODEL, file, keep_output=False)
    return {"seconds": seconds, "peak_gb": memory}


def main():
    results, rows = Results("streaming"), []
    for command in ("predict", "explain"):
        small, large = (results.run(f"{command} {size}", lambda c=command, s=size: measure(c, s)) for size in SIZES)
        cells = [f"{run['seconds']:.0f} s, {run['peak_gb']:.2f} GB" for run in (small, large)]
        rows.append([f"`{command}`", *cells, f"{large['seconds'] / small['seconds']:.1f}×"])
    header = ["Command", *(f"{size:,} rows" for size in SIZES), "Time ratio"]
    publish("speed.md", "streaming", f"{table(header, rows)}\n\nOn {hardware(large)}.")


if __name__ == "__main__":
    main()
