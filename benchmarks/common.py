"""What every benchmark needs: the public data, a store that survives a stop, and its place in the docs."""

import gzip
import json
import multiprocessing
import os
import platform
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import NamedTuple
from unittest.mock import patch

from clausewise.cli.process import prepare_process
from clausewise.core.files import locked, write_text
from clausewise.data import write_rows

ROOT = Path(__file__).parent.parent
RESULTS = ROOT / "benchmarks" / "results"


def git(*arguments):
    return subprocess.run(["git", *arguments], cwd=ROOT, capture_output=True, text=True).stdout.strip()


COMMIT = git("log", "-1", "--format=%h", "--", "src")
"""The code that is measured: the last commit that changed src/. So committing results or docs repeats no run."""
WORK = ROOT / "benchmarks" / "work" / COMMIT
"""Trained models and other files that are not kept. Each commit has its own folder."""


def data_path(relative):
    """A path in the `data` folder of CLAUSEWISE_DATA."""
    if not os.environ.get("CLAUSEWISE_DATA"):
        sys.exit("Set CLAUSEWISE_DATA to the folder that holds data/ (see docs/benchmarks/README.md).")
    return Path(os.environ["CLAUSEWISE_DATA"]).resolve() / "data" / relative


def records(name, split, rows=None):
    """The first rows of a data set. The files are shuffled, so these are a random sample."""
    with gzip.open(data_path(f"{name}/{split}.jsonl.gz"), "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in islice(lines, rows)]


def labelled(name, split, rows=None):
    """The same as a pair of texts and labels."""
    found = records(name, split, rows)
    return [row["text"] for row in found], [row["label"] for row in found]


def provenance():
    """The code, hardware and libraries behind a result."""
    import torch

    abilities = torch.cpu.get_capabilities()
    return {
        "commit": COMMIT,
        "committed_at": int(git("log", "-1", "--format=%ct", COMMIT)),
        "cpu": abilities.get("cpu_name") or platform.processor(),
        "cores": os.cpu_count(),
        "threads": torch.get_num_threads(),
        "bfloat16": bool(abilities.get("avx512_bf16") or abilities.get("amx_bf16")),
        "gpu": torch.cuda.get_device_name() if torch.cuda.is_available() else None,
        "torch": torch.__version__,
        "transformers": version("transformers"),
    }


def hardware(record):
    """A stored result's machine, in words."""
    bfloat16 = " with bfloat16" if record["bfloat16"] else ""
    return f"{record['cores']} cores of an {record['cpu']}{bfloat16}" + (
        f" and {record['gpu']}" if record["gpu"] else ""
    )


def made_by(command, runs):
    """The line under a table: the latest commit among its runs, that run's machine, and the command."""
    runs = list(runs)
    latest = max(runs, key=lambda run: run["committed_at"])
    differ = {
        "earlier commits": any(run["commit"] != latest["commit"] for run in runs),
        "other machines": any(hardware(run) != hardware(latest) for run in runs),
    }
    others = " and ".join(name for name, found in differ.items() if found)
    note = f" The stored results name the {others} of some runs." if others else ""
    return f"*`python -m benchmarks.{command}` at commit {latest['commit']}, on {hardware(latest)}.{note}*"


class Results:
    """`results/NAME.json`: one record a run, each written as soon as it is finished."""

    def __init__(self, name):
        self.path = RESULTS / f"{name}.json"
        self.runs = self._stored()

    def _stored(self):
        return json.loads(self.path.read_text(encoding="utf-8")) if self.path.exists() else {}

    def run(self, key, measure):
        """The record stored for this commit, or else `measure()`, which then replaces that of any other commit."""
        if self.runs.get(key, {}).get("commit") != COMMIT:
            if git("status", "--porcelain", "--", "src"):
                sys.exit("Commit your changes to src/ first, since a result is stored under its commit.")
            origin = provenance()
            record = {**measure(), **origin}
            with locked(self.path, 60, f"Another process does not let go of {self.path}."):
                self.runs = self._stored() | {key: record}  # Another worker may have added runs meanwhile.
                lines = (f"{json.dumps(name)}: {json.dumps(_rounded(run))}" for name, run in self.runs.items())
                write_text(self.path, "{\n" + ",\n".join(lines) + "\n}\n")
            print(self.path.stem, key, flush=True)
        return self.runs[key]


def _rounded(value):
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_rounded(item) for item in value]
    return round(value, 5) if isinstance(value, float) else value


class Usage(NamedTuple):
    """What a finished process wrote and took."""

    output: str
    seconds: float
    cpu_seconds: float
    peak_gb: float


def timed_command(*arguments, keep_output=True):
    """Run the command line in a process of its own."""
    return timed_module("clausewise", *arguments, keep_output=keep_output)


def timed_module(module, *arguments, keep_output=True, folder=ROOT):
    """Run `python -m module` in a process of its own. A package in `folder` comes before an installed one."""
    command, output = [sys.executable, "-m", module, *map(str, arguments)], PIPE if keep_output else DEVNULL
    with tempfile.NamedTemporaryFile() as report:
        launcher = [sys.executable, "-I", ROOT / "benchmarks" / "usage.py", report.name]
        child = subprocess.run([*launcher, *command], cwd=folder, stdout=output, encoding="utf-8")
        if child.returncode:
            sys.exit(f"{module} {arguments[0]} failed")
        return Usage(child.stdout or "", *map(float, report.read().split()))


def as_file(name, split, rows=None):
    """The first rows of a data set as a file in work/, with no column but text and label."""
    path = WORK / f"{name}-{split}-{rows or 'all'}.jsonl"
    write_rows(({"text": row["text"], "label": row["label"]} for row in records(name, split, rows)), path)
    return path


def model_folder(name, rows=None, backbone="auto"):
    """Where the benchmarks keep the model that is trained on the first rows of a data set."""
    return WORK / "-".join(str(part) for part in (name, rows, backbone) if part not in (None, "auto"))


def trained_model(name, rows=None, backbone="auto"):
    """That folder. `train` fills it now, with no other flag, unless it exists."""
    if not (folder := model_folder(name, rows, backbone)).exists():
        timed_command("train", as_file(name, "train", rows), "-o", folder, "--backbone", backbone)
    return folder


def each(function, jobs, workers):
    """Call `function` on every job. Several workers get one thread each, so their wall times mean little."""
    if workers == 1:
        prepare_process()
        for job in jobs:
            function(job)
        return
    with (
        patch.dict(os.environ, OMP_NUM_THREADS="1", TOKENIZERS_PARALLELISM="false"),
        ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), initializer=prepare_process) as pool,
    ):
        list(pool.map(function, jobs))


def table(header, rows):
    """A Markdown table."""
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in [header, ["---"] * len(header), *rows])


def paragraphs(*parts):
    return "\n\n".join(parts)


def with_section(page, marker, text):
    """A page under docs/, with `text` between its `<!-- marker -->` and `<!-- end -->`."""
    pattern = re.compile(rf"(<!-- {re.escape(marker)} -->\n).*?(<!-- end -->)", re.DOTALL)
    content = (ROOT / "docs" / page).read_text(encoding="utf-8")
    content, found = pattern.subn(lambda match: f"{match[1]}{text}\n{match[2]}", content)
    if found != 1:
        sys.exit(f"docs/{page} must have exactly one <!-- {marker} --> section")
    return content


def publish(page, marker, text):
    write_text((ROOT / "docs" / page).resolve(), with_section(page, marker, text))


def save_figure(figure, name):
    figure.savefig(ROOT / "docs" / "images" / name, dpi=100)
