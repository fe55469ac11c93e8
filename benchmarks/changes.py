"""`summarize --by`: how often it finds a rise that was planted in real texts, and how often it finds one in none."""

import argparse
import time
from functools import partial
from unittest.mock import patch

import numpy as np

from benchmarks.common import Results, each, made_by, paragraphs, records, table
from benchmarks.pages import write_pages

PAGE = "benchmarks/changes.md"
ROWS, BEFORE, AFTER, FIRST_MONTH = 3000, 0.02, 0.08, 7
PLANTED = round(ROWS * (BEFORE + AFTER) / 2)
TRIALS, SHUFFLES, ABOUT_IT = 20, 100, 0.25
KNOWN, NEW = ("alarm", "calendar", "email", "iot", "lists", "music", "play", "transport"), ("weather", "cooking")
TRAINING_ROWS = 400


def mixed(rows, is_planted):
    """The planted texts come first. No other text is of their kind."""
    planted, others = ([row["text"] for row in rows if is_planted(row) == wanted] for wanted in (True, False))
    return planted[:PLANTED] + others[: ROWS - PLANTED]


def luggage():
    rows = [row for row in records("airline-tweets", "train") if row["reason"] != "Damaged Luggage"]
    return None, mixed(rows, lambda row: row["reason"] == "Lost Luggage"), {}


def service():
    rows = [row for split in ("train", "test") for row in records("semeval14-restaurants", split)]
    wanted = {"topic": "service", "sentiment": "negative"}
    texts = mixed(rows, lambda row: any(wanted.items() <= opinion.items() for opinion in row["opinions"]))
    return None, texts, {"classes": ["food", "service", "price", "ambience"], "sentiment": True}


def new_requests():
    from clausewise import TextClassifier

    rows = [row | {"label": row["label"].split("_")[0]} for row in records("hwu64", "train")]
    known = [row for row in rows if row["label"] in KNOWN]
    training, rest = known[:TRAINING_ROWS], known[TRAINING_ROWS:] + [row for row in rows if row["label"] in NEW]
    model = TextClassifier(preset="fast").fit(*([row[key] for row in training] for key in ("text", "label")))
    return model, mixed(rest, lambda row: row["label"] in NEW), {}


CASES = {
    "luggage": (luggage, "airline-tweets, with no model", "Complaints of lost luggage"),
    "service": (service, "semeval14-restaurants, from four names", "Complaints about the service"),
    "new": (new_requests, f"hwu64, with a model of {len(KNOWN)} classes", "Requests of two new kinds"),
}


def read(case):
    """What `summarize` knows of the texts when it turns to their dates. Nothing before that depends on the dates."""
    import clausewise

    model, texts, options = CASES[case][0]()
    assert len(texts) == ROWS
    with patch("clausewise.analysis.summarize.compare_groups", return_value=[]) as compared:
        (model or clausewise).summarize(texts, **options)
    return compared.call_args.args[:5]


def changes_under(months, known):
    from clausewise.analysis.group_shares import compare_groups
    from clausewise.analysis.groups import groups_of
    from clausewise.core.progress import Reporter

    groups = groups_of([f"2024-{month:02}-15" for month in months], np.ones(len(months), bool), Reporter())
    return compare_groups(*known, [groups], Reporter())[0].all_changes()


def planted_months(rng):
    """Every month has as many rows, and the planted ones have their exact share of each half of the year."""
    months = np.repeat(np.arange(1, 13), ROWS // 12)
    halves = (np.flatnonzero((months >= FIRST_MONTH) == later) for later in (False, True))
    planted = np.concatenate(
        [rng.choice(half, round(share * len(half)), False) for half, share in zip(halves, (BEFORE, AFTER), strict=True)]
    )
    return np.r_[rng.permutation(months[planted]), rng.permutation(np.delete(months, planted))]


def is_the_rise(change, *, is_new=False):
    """A new kind of text must not be told as an old class."""
    rows = np.array([passage.row for passage in change.passages])
    near = abs(int(change.start[-2:]) - FIRST_MONTH) <= 1
    rises = change.after > change.before and not (is_new and change.label)
    return bool(rises and near and (rows <= PLANTED).mean() >= ABOUT_IT)


def measure(case):
    known, rng = read(case), np.random.default_rng(0)
    found = [changes_under(planted_months(rng), known) for _ in range(TRIALS)]
    hits = [changes[0] for changes in found if changes and is_the_rise(changes[0], is_new=case == "new")]
    return {
        "first": len(hits),
        "exact": sum(int(change.start[-2:]) == FIRST_MONTH for change in hits),
        "further": sum(len(changes) > 1 for changes in found),
        "sizes": np.mean([[change.before, change.after] for change in hits], 0).tolist() if hits else None,
        "alarms": sum(bool(changes_under(rng.permutation(planted_months(rng)), known)) for _ in range(SHUFFLES)),
    }


def seconds():
    """Of the search alone, on random series of which one rises, so that it makes all its deals."""
    from scipy.sparse import csr_array

    from clausewise.analysis.change_search import FALSE_ALARMS
    from clausewise.analysis.scan import Chance, Scan, Windows

    rng, rows, count = np.random.default_rng(0), 40_000, 500
    months = rng.integers(12, size=rows)
    series = [rng.random(rows) < 0.02 + 0.02 * (months > 5) * (number == 0) for number in range(count)]
    start = time.process_time()
    Chance.of([Scan.of(csr_array(np.eye(12)[months]), series, Windows.of_periods(12), [0] * count)], FALSE_ALARMS)
    print(f"{rows:,} rows, {count} series, 12 months: {time.process_time() - start:.1f} s of processor time")


def run(case):
    if case == "time":
        seconds()
    else:
        Results("changes").run(case, partial(measure, case))


def sections():
    runs = Results("changes").runs
    rows = [
        [
            *CASES[case][1:],
            *(f"{found[key]} of {TRIALS}" for key in ("first", "exact", "further")),
            "{:.1%} to {:.1%}".format(*found["sizes"]) if found["sizes"] else "",
            f"{found['alarms']} of {SHUFFLES}",
        ]
        for case, found in runs.items()
    ]
    heads = ["Texts", "What rises", "It is the first change", "In the exact month", "Further changes", "Told as"]
    if runs:
        yield PAGE, "planted", paragraphs(table([*heads, "False alarms"], rows), made_by("changes", runs.values()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=[*CASES], help="Cases, or `time`, which is only printed.")
    each(run, parser.parse_args().parts, 1)
    write_pages()


if __name__ == "__main__":
    main()
