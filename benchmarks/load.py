"""`serve` on loopback under 32 clients that each send one text at a time. Run it alone.

python -m benchmarks.load                       # Throughput, of the default model of sst2.
python -m benchmarks.load costly MODEL          # The clients' p99 beside one that sends the costliest explanations.
python -m benchmarks.load costly MODEL --try 5  # The same for 5 seconds a phase, printed and not stored.
"""

import argparse
import http.client
import json
import re
import socket
import subprocess
import sys
import tempfile
import threading
import time
from bisect import bisect_left
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np

from benchmarks.common import (
    ROOT,
    Results,
    as_file,
    labelled,
    made_by,
    paragraphs,
    table,
    timed_command,
    trained_model,
)
from benchmarks.pages import write_pages

CLIENTS, REQUESTS = 32, 1024
FLAGS = {"Exact": [], "`--fast`": ["--fast"]}
PHASE_SECONDS, RUN_SECONDS, MOST_REQUESTS = 15, 170, 2000
COSTLY = {"gradients": 2000, "occlusion": 900, "shapley": 3800}
"""Each method, by word, and the characters of a text: the longest indivisible step, the longest chunks, the most."""


@contextmanager
def serving(model, *flags):
    """The port of a server with the default limits."""
    command = [sys.executable, "-m", "clausewise", "serve", model, "--port", "0", *flags]
    with tempfile.NamedTemporaryFile() as log, subprocess.Popen(command, cwd=ROOT, stderr=log) as server:
        try:
            for _ in range(600):
                said = Path(log.name).read_text(encoding="utf-8")
                if (found := re.search(r"http://127\.0\.0\.1:(\d+)", said)) or server.poll() is not None:
                    break
                time.sleep(0.1)
            if not found:
                sys.exit(f"The server did not start. {said}")
            client(int(found[1]), "/explain", ["Warming up, slowly."])
            yield int(found[1])
        finally:
            server.terminate()


def connect(port, seconds=60):
    return closing(http.client.HTTPConnection("127.0.0.1", port, timeout=seconds))


def post(connection, route, body):
    """The request's seconds, status and answer. The status is 0 if no answer came."""
    start = time.perf_counter()
    try:
        connection.request("POST", route, json.dumps(body), {"Content-Type": "application/json"})
        response = connection.getresponse()
        status, answer = response.status, json.loads(response.read())
    except (OSError, http.client.HTTPException, ValueError):
        connection.close()
        status, answer = 0, {}
    return time.perf_counter() - start, status, answer


def client(port, route, texts, until=float("inf")):
    with connect(port) as connection:
        return [post(connection, route, {"texts": [text]}) for text in texts if time.perf_counter() < until]


def throughput(model, flags):
    lines = timed_command("predict", model, as_file("sst2", "test", REQUESTS), *flags).output.splitlines()
    expected = [json.loads(line) for line in lines]
    texts, size = [row["text"] for row in expected], REQUESTS // CLIENTS
    with serving(model, *flags) as port, ThreadPoolExecutor(CLIENTS) as pool:
        start = time.perf_counter()
        parts = list(pool.map(lambda at: client(port, "/predict", texts[at : at + size]), range(0, REQUESTS, size)))
        seconds = time.perf_counter() - start
    waits, statuses, answers = zip(*(request for part in parts for request in part), strict=True)
    pairs = [(answer["results"][0], row) for answer, row in zip(answers, expected, strict=True) if "results" in answer]
    return {
        "throughput": REQUESTS / seconds,
        "p50": np.quantile(waits, 0.5),
        "p99": np.quantile(waits, 0.99),
        "failures": sum(status != 200 for status in statuses),
        "same": sum(served["prediction"] == row["prediction"] for served, row in pairs),
        "difference": f"{max(abs(served['confidence'] - row['confidence']) for served, row in pairs):.1g}",
    }


def cheap_phase(port, texts, seconds):
    """Every fourth client asks for explanations, and the rest for predictions. Each phase sends the same texts."""
    routes, until = ["/predict", "/predict", "/predict", "/explain"] * (CLIENTS // 4), time.perf_counter() + seconds

    def one(number):
        own = [texts[(number + CLIENTS * step) % len(texts)] for step in range(MOST_REQUESTS)]
        return [(routes[number], *request[:2]) for request in client(port, routes[number], own, until)]

    with ThreadPoolExecutor(CLIENTS) as pool:
        done = [request for part in pool.map(one, range(CLIENTS)) for request in part]
    p99 = {route: np.quantile([wait for at, wait, _ in done if at == route], 0.99) for route in sorted({*routes})}
    return {"requests": len(done), "p99": p99, "failures": sum(status != 200 for *_, status in done)}


def costliest(port, method, prose):
    """A request that fills the server's limit, found from its refusals. None if the model lacks the method."""
    size, options = COSTLY[method], {"method": method, "unit": "word"}
    texts = [prose[start : start + size] for start in range(0, len(prose), size)][:255]

    def fitting(texts):
        with connect(port) as connection:  # With all the prose at its end, the request is always refused.
            detail = post(connection, "/explain", options | {"texts": [*texts, prose * 3]})[2]["detail"]
        found = re.search(r"Send the first (\d+)", detail)
        return int(found[1]) if found else 0

    if not fitting(["A word."]):
        return None
    *whole, last = texts[: fitting(texts) + 1]
    lengths = range(0, size, size // 16)
    count = bisect_left(lengths, True, key=lambda length: fitting([*whole, last[:length]]) <= len(whole))
    return options | {"texts": [*whole, last[: lengths[max(0, count - 1)]]]}


def costly_phase(port, texts, seconds, body, deadline):
    """When the others are done, the costly client waits for its answer until `deadline`, or with None it leaves."""
    over, answers = threading.Event(), []

    def send(connection):
        for _ in range(MOST_REQUESTS):
            wait, status, _ = post(connection, "/explain", body)
            if status or deadline or not over.is_set():
                answers.append((wait, status))
            if over.is_set():
                return

    patience = max(1, deadline - time.perf_counter()) if deadline else RUN_SECONDS
    with connect(port, patience) as connection, ThreadPoolExecutor(1) as pool:
        sending = pool.submit(send, connection)
        found = cheap_phase(port, texts, seconds)
        over.set()
        if not deadline:
            with suppress(OSError, AttributeError):  # It has ended by itself.
                connection.sock.shutdown(socket.SHUT_RDWR)
        sending.result()
    answered = [wait for wait, status in answers if status == 200]
    if deadline and time.perf_counter() >= deadline:
        print(f"The run's {RUN_SECONDS} seconds ended before the last answer, which counts as a failure.")
    failures = found["failures"] + len(answers) - len(answered)
    costly = {"texts": len(body["texts"]), "answered": len(answered), "longest": max(answered, default=None)}
    return found | costly | {"failures": failures}


def beside_costly(model, seconds):
    deadline, texts = time.perf_counter() + RUN_SECONDS, labelled("sst2", "test")[0]
    prose = " ".join(texts)
    with serving(model) as port:
        with connect(port) as connection:
            connection.request("GET", "/info")
            info = json.loads(connection.getresponse().read())
        bodies = {method: body for method in COSTLY if (body := costliest(port, method, prose))}
        cheap_phase(port, texts, 2)  # The first batch of each shape compiles a kernel.
        phases = {"none": cheap_phase(port, texts, seconds)}
        for method, body in bodies.items():
            phases[method] = costly_phase(port, texts, seconds, body, deadline if method == [*bodies][-1] else None)
    for phase in phases.values():
        phase["ratio"] = max(p99 / phases["none"]["p99"][route] for route, p99 in phase["p99"].items())
    return {"backbone": info["backbone"], "max_tokens": info["limits"]["max_tokens"], "phases": phases}


def costly_table(run):
    rows = []
    for method, phase in run["phases"].items():
        sent = "None" if method == "none" else f"`{method}`, {phase['texts']} texts"
        waits = (f"{1000 * phase['p99'][route]:.0f} ms" for route in ("/predict", "/explain"))
        answered = f"{phase['answered']}, within {phase['longest']:.0f} s" if phase.get("answered") else ""
        rows.append([sent, f"{phase['requests']:,}", *waits, f"{phase['ratio']:.2f}", phase["failures"], answered])
    header = ["Costly request", "Ordinary requests", "p99 of `/predict`", "p99 of `/explain`", "Ratio", "Failures"]
    return table([*header, "Costly ones answered"], rows)


def sections():
    runs, rows = Results("load").runs, []
    for name, run in runs.items():
        waits = (f"{1000 * run[key]:.0f} ms" for key in ("p50", "p99"))
        same = f"{run['same']:,} of {REQUESTS:,}; confidence within {run['difference']}"
        rows.append([name, f"{run['throughput']:.0f}", *waits, run["failures"], same])
    header = ["Model", "Requests a second", "Median wait", "p99", "Failures", "Answers equal to those of `predict`"]
    yield "benchmarks/speed.md", "load", paragraphs(table(header, rows), made_by("load", runs.values()))
    if runs := Results("load_costly").runs:
        tables = (paragraphs(f"With {name}:", costly_table(run)) for name, run in runs.items())
        yield "benchmarks/speed.md", "load costly", paragraphs(*tables, made_by("load costly MODEL", runs.values()))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    costly = parser.add_subparsers(dest="part").add_parser("costly")
    costly.add_argument("model", type=lambda name: Path(name).resolve(), help="Any saved model folder.")
    costly.add_argument("--try", dest="seconds", type=float, help="Seconds a phase; the result is not stored.")
    arguments = parser.parse_args()
    if arguments.part:
        run = beside_costly(arguments.model, arguments.seconds or PHASE_SECONDS)
        print(costly_table(run))
        if arguments.seconds:
            return
        Results("load_costly").run(run["backbone"], lambda: run)
    else:
        for name, flags in FLAGS.items():
            Results("load").run(name, lambda flags=flags: throughput(trained_model("sst2"), flags))
    write_pages()


if __name__ == "__main__":
    main()
