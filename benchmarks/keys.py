"""From a key to the next text in the labelling page, in Chromium, with 50,000 rows. Run it alone."""

import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.common import Results, labelled, made_by, paragraphs, table
from benchmarks.pages import write_pages
from clausewise.data import write_rows

ROWS, KEYS, PAUSE = 50_000, 300, 0.2
PHASES = {"reading": "While the texts are being read", "read": "After that"}
STOPWATCH = """() => {
    window.times = [];
    addEventListener("keydown", (event) => {
        const before = document.getElementById("card").dataset.row;
        const look = () => {
            if (document.getElementById("card").dataset.row === before) requestAnimationFrame(look);
            else setTimeout(() => times.push(performance.now() - event.timeStamp));
        };
        requestAnimationFrame(look);
    }, true);
}"""
LEARNER = """async () => {
    const headers = { "X-Tab": "watch", Authorization: `Bearer ${localStorage.token}` };
    return (await (await fetch("api/state", { headers })).json()).learner;
}"""


def wait(page, condition):
    while not condition(page.evaluate(LEARNER)):
        time.sleep(0.5)


def press_keys(page, keys):
    """The times, and the share of the pauses at whose end a fit was still under way."""
    page.evaluate("times.length = 0")
    fitting = []
    for count in range(1, KEYS + 1):
        page.keyboard.press(keys[int(page.locator('#card[aria-busy="false"]').get_attribute("data-row"))])
        page.wait_for_function("count => times.length === count", arg=count, polling=20)
        time.sleep(PAUSE)
        fitting.append(page.evaluate(LEARNER)["learning"])
    median, high = np.percentile(page.evaluate("times"), [50, 95])
    return {"median_ms": median, "p95_ms": high, "fitting": float(np.mean(fitting))}


def measure():
    from playwright.sync_api import sync_playwright

    texts, labels = labelled("yelp-sentences", "train", ROWS)
    keys = ["1" if label == "negative" else "2" for label in labels]
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        write_rows(({"text": text} for text in texts), Path(folder) / "texts.csv")
        command = ["clausewise", "label", "texts.csv", "-o", "project", "--classes", "negative,positive", "--port", "0"]
        flags = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags).new_page()
        started = time.perf_counter()
        with subprocess.Popen([sys.executable, "-m", *command], cwd=folder, stderr=subprocess.PIPE, text=True) as child:
            try:
                page.goto(next(found[0] for line in child.stderr if (found := re.search(r"http://\S+", line))))
                page.locator("#card").wait_for()
                found = {"first_text_s": time.perf_counter() - started}
                page.evaluate(STOPWATCH)
                wait(page, lambda learner: learner["fitted_on"] is not None)
                found |= {"first_guess_s": time.perf_counter() - started, "reading": press_keys(page, keys)}
                wait(page, lambda learner: learner["read"] == learner["to_read"])
                found["read"] = press_keys(page, keys)
                peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{child.pid}/status").read_text())
                return found | {"peak_gb": int(peak[1]) * 1024 / 1e9}
            finally:
                child.terminate()


def sections():
    run = Results("keys").runs["50,000 rows"]
    rows = [
        [title, f"{run[phase]['median_ms']:.0f} ms", f"{run[phase]['p95_ms']:.0f} ms", f"{run[phase]['fitting']:.0%}"]
        for phase, title in PHASES.items()
    ]
    start = (
        f"The first text is shown {run['first_text_s']:.0f} s after the command starts, and the model can guess "
        f"after {run['first_guess_s']:.0f} s. The server's memory peaks at {run['peak_gb']:.1f} GB."
    )
    header = [f"{KEYS} keys each", "Median", "95th percentile", "Pressed while the model was learning"]
    yield "benchmarks/labelling.md", "keys", paragraphs(table(header, rows), start, made_by("keys", [run]))


if __name__ == "__main__":
    Results("keys").run("50,000 rows", measure)
    write_pages()
