"""How well and how fast texts are cut into clauses.

With `--dev` it prints the figures on the rows that are for tuning, and stores nothing.
"""

import argparse
import random
import re
import time
from bisect import bisect_right
from functools import partial
from itertools import combinations

from threadpoolctl import threadpool_limits

from benchmarks.common import Results, made_by, paragraphs, records, table
from benchmarks.pages import write_pages
from clausewise.text import SEGMENTERS
from clausewise.text.segmenter import segment
from clausewise.text.segmenter.joining import unit_starts

CUTTERS = {
    "punctuation": SEGMENTERS["punctuation"],
    "own cuts": partial(segment, decide=unit_starts),
    "final cuts": SEGMENTERS["learned-2"],
}
HEADER = ["", "Cuts at punctuation", "The network alone", "clausewise"]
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


def quality(cutter, split):
    english, requests = records("clauses-english", split), records("hwu64", split)
    # Dev alone has too few pairs to tune on, and nothing is trained on these rows.
    reviews = records("restaurant-aspects", split) + (records("restaurant-aspects", "train") if split == "dev" else [])
    return {
        "english": f1(cutter, english),
        "open genres": f1(cutter, [row for row in english if row["genre"] in OPEN_GENRES]),
        "unseen genres": f1(cutter, [row for row in english if row["genre"] not in OPEN_GENRES]),
        "german": f1(cutter, records("clauses-german", split)),
        "spanish": f1(cutter, records("clauses-spanish", split)),
        "opinions": apart(cutter, list(opposite_opinions(reviews, plain=False))),
        "plain opinions": apart(cutter, list(opposite_opinions(reviews, plain=True))),
        "one request": exact(cutter, [(bare(row["text"]), []) for row in requests]),
        "joining word": exact(cutter, list(messages(requests, JOINING_WORDS))),
        "no joining word": exact(cutter, list(messages(requests, [" "]))),
    }


def speed():
    """Words a second of CPU time on one thread, and milliseconds for a call with one sentence; the best of five."""
    sentences = [row["text"] for row in records("clauses-english", "train")]
    reviews = [row["text"] for row in records("yelp-polarity", "train", 1500)]
    found = {}
    with threadpool_limits(1):
        for name, cutter in CUTTERS.items():
            found[name] = {
                kind: sum(len(text.split()) for text in texts) / _seconds(partial(cutter, texts))
                for kind, texts in [("sentences", sentences), ("reviews", reviews)]
            }
            found[name]["call"] = _seconds(lambda cutter=cutter: [cutter([text]) for text in sentences[:1000]])
    return found


def _seconds(work):
    times = []
    for _ in range(5):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def quality_table(runs):
    scores = {
        "english": "F1 in English",
        "open genres": "F1 in the six English genres that it was trained on",
        "unseen genres": "F1 in the other English genres",
        "german": "F1 in German",
        "spanish": "F1 in Spanish",
    }
    pairs = runs[0]["opinions"]["pairs"]
    shares = {
        "opinions": f"Opposite opinions separated ({pairs} pairs)",
        "plain opinions": "The same, without punctuation or capitals",
        "one request": "Single requests left whole",
        "joining word": "Messages cut exactly, with a joining word",
        "no joining word": "Messages cut exactly, without one",
    }
    rows = [[title, *(f"{run[key]['f1']:.3f}" for run in runs)] for key, title in scores.items()]
    rows += [[title, *(f"{run[key]['share']:.0%}" for run in runs)] for key, title in shares.items()]
    return table(HEADER, rows)


def speed_table(run):
    rows = [
        [f"Words a second in {kind}", *(f"{round(run[name][kind], -3):,.0f}" for name in CUTTERS)]
        for kind in ("sentences", "reviews")
    ]
    rows.append(["Milliseconds for a single sentence", *(f"{run[name]['call']:.2f}" for name in CUTTERS)])
    return table(HEADER, rows)


def sections():
    stored = Results("clauses").runs
    runs, timed = [stored[name] for name in CUTTERS], stored["speed"]
    yield "benchmarks/clauses.md", "quality", paragraphs(quality_table(runs), made_by("clauses", runs))
    yield "benchmarks/clauses.md", "speed", paragraphs(speed_table(timed), made_by("clauses", [timed]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dev", action="store_true")
    if parser.parse_args().dev:
        print(quality_table([quality(cutter, "dev") for cutter in CUTTERS.values()]))
        return
    results = Results("clauses")
    for name, cutter in CUTTERS.items():
        results.run(name, partial(quality, cutter, "test"))
    results.run("speed", speed)
    write_pages()


if __name__ == "__main__":
    main()
