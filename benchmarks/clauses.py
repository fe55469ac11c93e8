"""How well and how fast texts are cut into clauses.

Name `quality` or `speed` to measure only that. With `--dev` it prints the figures on the rows that are for tuning,
with the cases of the suite that fail among those, and stores nothing.
"""

import argparse
import random
import re
import time
from bisect import bisect_right
from functools import partial
from itertools import combinations

from threadpoolctl import threadpool_limits

from benchmarks.common import ROOT, Results, made_by, paragraphs, records, table
from benchmarks.pages import write_pages
from clausewise.text import SEGMENTERS
from clausewise.text.segmenter.joining import unit_starts
from clausewise.text.segmenter.languages import any_language

CUTTERS = {
    "punctuation": SEGMENTERS["punctuation"],
    "learned-1": SEGMENTERS["learned-1"],
    "own cuts": partial(any_language, decide=unit_starts),
    "final cuts": SEGMENTERS["learned-3"],
}
HEADER = ["", "Cuts at punctuation", "`learned-1`", "`learned-3` without the English rules", "**`learned-3`**"]
TREEBANKS = ["german", "spanish", "chinese"]
SUITES = ["english", "german", "spanish", "french", "chinese"]
TIMED = {
    "English sentences": ("restaurant-aspects", 200),
    "English reviews": ("yelp-polarity", 24),
    "Spanish sentences": ("restaurants-spanish", 200),
    "German tweets": ("germeval2018", 80),
    "Chinese sentences": ("clauses-chinese", 100),
}
OPEN_GENRES = {"academic", "bio", "court", "interview", "news", "voyage"}
JOINING_WORDS = [" and ", " and ", " and then ", " and also ", " then ", " also "]
_LETTER = re.compile(r"[^\W_]")


def cuts(text, spans):
    """Where the first word of each clause but the first starts."""
    return set(sorted(word.start() for start, end in spans if (word := _LETTER.search(text, start, end)))[1:])


def f1(cutter, rows):
    """Of the cuts inside the rows, which are sentences."""
    right = found = wanted = 0
    for row, spans in zip(rows, cutter([row["text"] for row in rows]), strict=True):
        ours, theirs = cuts(row["text"], spans), cuts(row["text"], row["clauses"])
        right, found, wanted = right + len(ours & theirs), found + len(ours), wanted + len(theirs)
    return {"f1": 2 * right / (found + wanted), "precision": right / found, "recall": right / wanted}


def bare(text):
    """In lower case, with nothing but letters, digits and single spaces."""
    return " ".join(re.sub(r"[^\w\s]", "", text.lower()).split())


def opposite_opinions(rows, plain):
    """(text, offset, offset) for each pair of a positive and a negative opinion word in one sentence."""
    for row in rows:
        text = row["text"]
        marked = {(found["opinion"][0], found["polarity"]) for found in row["opinions"] if found["opinion"]}
        for (one, first), (other, second) in combinations(sorted(marked), 2):
            if {first, second} == {"positive", "negative"} and one != other:
                ends = [len(bare(text[:at] + "x")) - 1 if plain else at for at in (one, other)]
                yield bare(text) if plain else text, *ends


def apart(cutter, pairs):
    """The share of the pairs whose two words fall in different clauses."""
    starts = [[start for start, _ in spans] for spans in cutter([text for text, _, _ in pairs])]
    hits = [bisect_right(at, one) != bisect_right(at, other) for at, (_, one, other) in zip(starts, pairs, strict=True)]
    return {"share": sum(hits) / len(hits), "pairs": len(hits)}


def messages(rows, joints):
    """Rows joined in ones, twos and threes, with the places where each later row may be cut off."""
    rng = random.Random(0)
    for number in range(1500):
        first, *others = (bare(row["text"]) for row in rng.sample(rows, 1 + number % 3))
        text, places = first, []
        for other in others:
            joint = rng.choice(joints)
            places.append(range(len(text), len(text) + len(joint) + 1))
            text += joint + other
        yield text, places


def exact(cutter, joined):
    """The share of the messages that are cut between their requests and nowhere else."""
    hits = [
        len(spans) == len(places) + 1 and all(start in at for (start, _), at in zip(spans[1:], places, strict=True))
        for spans, (_, places) in zip(cutter([text for text, _ in joined]), joined, strict=True)
    ]
    return {"share": sum(hits) / len(hits)}


def suite(language, split):
    """Model-written texts with a bar at each cut. Every second one is kept out of tuning."""
    lines = (ROOT / "benchmarks" / "clause_suite" / f"{language}.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")][split == "test" :: 2]


def failures(cutter, cases):
    """The cases that are not cut exactly as marked, with the cuts that they get."""
    texts = [case.replace("|", "") for case in cases]
    found = [[text[start:end] for start, end in spans] for text, spans in zip(texts, cutter(texts), strict=True)]
    pairs = zip(found, cases, strict=True)
    return [" | ".join(clauses) for clauses, case in pairs if clauses != [part.strip() for part in case.split("|")]]


def passed(cutter, cases):
    return {"share": 1 - len(failures(cutter, cases)) / len(cases), "cases": len(cases)}


def quality(cutter, split):
    english, requests = records("clauses-english", split), records("hwu64", split)
    # Dev alone has too few pairs to tune on, and nothing is trained on these rows.
    reviews = records("restaurant-aspects", split) + (records("restaurant-aspects", "train") if split == "dev" else [])
    return {
        "english": f1(cutter, english),
        "open genres": f1(cutter, [row for row in english if row["genre"] in OPEN_GENRES]),
        "unseen genres": f1(cutter, [row for row in english if row["genre"] not in OPEN_GENRES]),
        **{language: f1(cutter, records(f"clauses-{language}", split)) for language in TREEBANKS},
        **{f"{language} suite": passed(cutter, suite(language, split)) for language in SUITES},
        "opinions": apart(cutter, list(opposite_opinions(reviews, plain=False))),
        "plain opinions": apart(cutter, list(opposite_opinions(reviews, plain=True))),
        "one request": exact(cutter, [(bare(row["text"]), []) for row in requests]),
        "joining word": exact(cutter, list(messages(requests, JOINING_WORDS))),
        "no joining word": exact(cutter, list(messages(requests, [" "]))),
    }


def speed():
    """CPU seconds on one thread to cut some texts, and to encode them with the default encoder for their language."""
    import torch

    from clausewise.api.learning import open_encoder
    from clausewise.core.progress import Reporter
    from clausewise.training.recipe import Preset

    torch.set_num_threads(1)
    english, foreign = (open_encoder(name, [], "cpu", Reporter()) for name in (Preset.english, Preset.multilingual))
    found, cut = {}, CUTTERS["final cuts"]
    for title, (name, rows) in TIMED.items():
        texts = [row["text"] for row in records(name, "train", rows)]
        encoder = (english if title.startswith("English") else foreign).encoder
        encoder.represent(texts[:2])
        with threadpool_limits(1):
            found[title] = {
                "characters": sum(map(len, texts)),
                "cut": min(_seconds(cut, texts) for _ in range(4)),
                "encode": _seconds(encoder.represent, texts),
            }
    return found


def _seconds(work, texts):
    start = time.process_time()
    work(texts)
    return time.process_time() - start


def quality_table(runs):
    scores = {
        "english": "F1 in English",
        "open genres": "F1 in the six English genres that it was trained on",
        "unseen genres": "F1 in the other English genres",
        **{language: f"F1 in {language.title()}" for language in TREEBANKS},
    }
    pairs = runs[0]["opinions"]["pairs"]
    shares = {
        **{f"{language} suite": f"Cases of the suite in {language.title()}" for language in SUITES},
        "opinions": f"Opposite opinions separated ({pairs} pairs)",
        "plain opinions": "The same, without punctuation or capitals",
        "one request": "Single requests left whole",
        "joining word": "Messages cut exactly, with a joining word",
        "no joining word": "Messages cut exactly, without one",
    }
    rows = [[title, *(f"{run[key]['f1']:.3f}" for run in runs)] for key, title in scores.items()]
    means = (sum(run[language]["f1"] for language in TREEBANKS) / len(TREEBANKS) for run in runs)
    rows.append(["The mean of those three", *(f"{mean:.3f}" for mean in means)])
    rows += [[title, *(f"{run[key]['share']:.0%}" for run in runs)] for key, title in shares.items()]
    return table(HEADER, rows)


def speed_table(run):
    rows = [
        [title, f"{round(cell['characters'] / cell['cut'], -4):,.0f}", f"{cell['cut'] / cell['encode']:.1%}"]
        for title in TIMED
        for cell in [run[title]]
    ]
    return table(["Texts", "Characters cut in a second", "As a share of the time to encode them"], rows)


def sections():
    stored = Results("clauses").runs
    runs = [stored[name] for name in CUTTERS]
    yield "benchmarks/clauses.md", "quality", paragraphs(quality_table(runs), made_by("clauses", runs))
    if timed := stored.get("speed"):
        yield "benchmarks/clauses.md", "speed", paragraphs(speed_table(timed), made_by("clauses", [timed]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", default=["quality", "speed"])
    parser.add_argument("--dev", action="store_true")
    arguments = parser.parse_args()
    if arguments.dev:
        print(quality_table([quality(cutter, "dev") for cutter in CUTTERS.values()]))
        print(*failures(CUTTERS["final cuts"], [case for name in SUITES for case in suite(name, "dev")]), sep="\n")
        return
    results = Results("clauses")
    for name, cutter in CUTTERS.items() if "quality" in arguments.runs else ():
        results.run(name, partial(quality, cutter, "test"))
    if "speed" in arguments.runs:
        results.run("speed", speed)
    write_pages()


if __name__ == "__main__":
    main()
