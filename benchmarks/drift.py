"""How soon the shipped alert rules notice new topics, and how often they fire for nothing. It needs promtool."""

import argparse
import re
import subprocess
import tempfile
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np
import yaml

from benchmarks.common import Results, each, made_by, paragraphs, table
from benchmarks.drift_traffic import REPORTED, TUNING, answers
from benchmarks.pages import write_pages
from clausewise.api.monitoring import held_out_tally
from clausewise.server.drift import Drift

RULES = Path(__file__).parent.parent / "monitoring" / "alerts.yml"
RATES = (20, 200)
"""Requests a minute, each of one text."""
UNCHANGED, UNCHANGED_TRIALS = 50_000, 3
BEFORE, AFTER, TRIALS = (3000, 0), 2000, 10
NEW_SHARE, REPLICAS = 0.2, 2


def scraped(model, minutes, restart=None):
    """Each series of the server's own collector, at the start and after each minute's results.

    The replicas share the traffic. One of them is restarted in the minute `restart`.
    """
    replicas, series = [Drift(model) for _ in range(REPLICAS)], defaultdict(list)
    for minute, rows in enumerate([[], *minutes]):
        if minute == restart:
            replicas[0] = Drift(model)
        for number, replica in enumerate(replicas):
            replica.count(rows[number::REPLICAS])
            for family in replica.collect():
                for sample in family.samples:
                    series[sample.name, *sample.labels.items(), ("instance", str(number))].append(sample.value)
    return series


def alert_starts(trials):
    """For each trial's series, the minutes at which an alert began.

    promtool ignores a group's interval, so each group is run alone. It prints what a query gives if nothing was
    expected, and a firing alert has its start as a value.
    """
    starts = [[] for _ in trials]
    last = max(len(values) for series in trials for values in series.values()) - 1
    for group in yaml.safe_load(RULES.read_text(encoding="utf-8"))["groups"]:
        step, read = int(group["interval"].removesuffix("m")), set(re.findall(r"\w+", str(group)))
        inputs = [
            {"series": _selector(name, labels, job), "values": " ".join(map(str, values[::step]))}
            for job, series in enumerate(trials)
            for (name, *labels), values in series.items()
            if name in read
        ]
        query = f'count_over_time(count_values by (job, alertname) ("start", ALERTS_FOR_STATE)[{last + 1}m:{step}m])'
        test = {"interval": group["interval"], "input_series": inputs}
        test["promql_expr_test"] = [{"expr": query, "eval_time": f"{last}m", "exp_samples": []}]
        for job, start in re.findall(r'job="(\d+)", start="(\d+)"', _promtool(group, test)):
            starts[int(job)].append(int(start) // 60)
    return [sorted(own) for own in starts]


def _selector(name, labels, job):
    return name + "{" + ",".join(f'{key}="{value}"' for key, value in [*labels, ("job", job)]) + "}"


def _promtool(group, test):
    with tempfile.TemporaryDirectory() as folder:
        suite = {"rule_files": ["rules.yml"], "evaluation_interval": group["interval"], "tests": [test]}
        for name, content in {"rules.yml": {"groups": [group]}, "test.yml": suite}.items():
            Path(folder, name).write_text(yaml.dump(content, Dumper=yaml.CSafeDumper), encoding="utf-8")
        run = subprocess.run(["promtool", "test", "rules", "test.yml"], cwd=folder, capture_output=True, text=True)
    if run.returncode and "got: " not in run.stderr:
        raise RuntimeError(run.stderr)
    return run.stderr


def traffic(usual, new, rate, before, after, rng):
    """Each minute's results, and the requests since the change at the end of each minute. Arrivals are random."""
    times = rng.random() + np.cumsum(rng.exponential(1 / rate, before + after))
    is_new = (np.arange(len(times)) >= before) & (rng.random(len(times)) < NEW_SHARE)
    pools = [new if flag else usual for flag in is_new]
    rows = [pool[int(draw * len(pool))] for pool, draw in zip(pools, rng.random(len(pools)), strict=True)]
    ends = np.searchsorted(times, np.arange(int(times[-1]) + 2))
    return [rows[start:end] for start, end in pairwise(ends)], ends - before


def delays(model, usual, new, rate, before, rng):
    """In each trial, the requests from the change to the first alert; None if there was none."""
    runs = [traffic(usual, new, rate, before, AFTER, rng) for _ in range(TRIALS)]
    starts = alert_starts([scraped(model, minutes) for minutes, _ in runs])
    return [
        next((int(since[start]) for start in own if start < len(since) and since[start] > 0), None)
        for own, (_, since) in zip(starts, runs, strict=True)
    ]


def false_alerts(model, usual, rate, rng):
    runs = [traffic(usual, [], rate, UNCHANGED, 0, rng)[0] for _ in range(UNCHANGED_TRIALS)]
    return [*map(len, alert_starts([scraped(model, minutes, len(minutes) // 2) for minutes in runs]))]


def measure(case, rate):
    (model, usual, new), rng = answers(case), np.random.default_rng(rate)
    held = held_out_tally(model)
    return {
        "held_out_rows": held.rows,
        "abstains": [held.abstentions.sum() / held.rows, *(np.mean([r.abstain for r in own]) for own in (usual, new))],
        "delays": [delays(model, usual, new, rate, before, rng) for before in BEFORE],
        "false_alerts": false_alerts(model, usual, rate, rng),
    }


def run(job):
    case, rate = job
    Results("drift").run(f"{case.name} {rate}", lambda: measure(case, rate))


def _title(case):
    return f"{case.data}, " + (f"then {case.foreign}" if case.foreign else f"without {case.left_out} classes")


def _delay(found):
    ordered = [np.inf if delay is None else delay for delay in found]
    median, slowest = (
        f"{value:,.0f}" if np.isfinite(value) else f"over {AFTER:,}" for value in (np.median(ordered), max(ordered))
    )
    return median if median.startswith("over") else f"{median} ({slowest})"


def sections():
    runs = {(case, rate): Results("drift").runs[f"{case.name} {rate}"] for case in REPORTED for rate in RATES}
    rows = [
        [_title(case), run["held_out_rows"], *(f"{share:.0%}" for share in run["abstains"])]
        for (case, rate), run in runs.items()
        if rate == RATES[0]
    ]
    header = ["Model", "Held-out rows", "Abstains on those", "On usual texts", "On new texts"]
    yield "benchmarks/drift.md", "models", paragraphs(table(header, rows), made_by("drift", runs.values()))
    rows = [
        [_title(case), rate, *map(_delay, run["delays"]), ", ".join(map(str, run["false_alerts"]))]
        for (case, rate), run in runs.items()
    ]
    header = ["Model", "Requests a minute", f"After {BEFORE[0]:,} usual requests", "From the first request"]
    header += [f"False alerts in {UNCHANGED:,}"]
    yield "benchmarks/drift.md", "alerts", paragraphs(table(header, rows), made_by("drift", runs.values()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="print the figures of the data that chose the thresholds")
    if parser.parse_args().tuning:
        for case in TUNING:
            print(case.name, {rate: measure(case, rate) for rate in RATES})
        return
    each(run, [(case, rate) for case in REPORTED for rate in RATES], 1)
    write_pages()


if __name__ == "__main__":
    main()
