"""`summarize --rating`: its effects against known ones, and the time of the whole job.

`python -m benchmarks.effects time` measures the time, and should run alone.
"""

import sys
from functools import partial
from time import process_time

import numpy as np

from benchmarks.common import WORK, Results, each, made_by, paragraphs, records, table
from benchmarks.pages import write_pages
from clausewise.core.progress import Reporter
from clausewise.task.opinions import NEGATIVE, POSITIVE, SENTIMENTS

PAGE = "benchmarks/effects.md"
SETS = ["hotel-reviews", "semeval14-restaurants", "restaurants-french"]
TAUGHT = "hotel-reviews, taught by the ratings"
DRAWS, TAUGHT_DRAWS, SMALL_FILE = 60, 15, 150
MOST_FOR_PRAISE, MOST_FOR_A_COMPLAINT, NOISE, SIZEABLE = 0.6, 1.4, 0.6, 0.5
METHODS = {"people": "People's opinions", "answers": "The model's answers", "summarize": "`summarize`"}
TIMED = "threads-reviews"


def known_pairs(rows, topics):
    pairs = np.zeros((len(rows), len(topics), len(SENTIMENTS)), dtype=bool)
    for own, row in zip(pairs, rows, strict=True):
        for opinion in row["opinions"]:
            if opinion["sentiment"] in SENTIMENTS:
                own[topics.index(opinion["topic"]), SENTIMENTS.index(opinion["sentiment"])] = True
    return pairs


def one_file(read, truth, topics, rng):
    """For each method and topic: the true effect, the true loss, and what the method says.

    `read` goes from the ratings to the model's probabilities and its answers.
    """
    from clausewise.analysis.rating_effects import rating_effects

    has_effect = np.arange(len(topics)) != rng.integers(len(topics))
    gain, drop = (rng.uniform(0, most, len(topics)) * has_effect for most in (MOST_FOR_PRAISE, MOST_FOR_A_COMPLAINT))
    ratings = np.round(truth[:, :, POSITIVE] @ gain - truth[:, :, NEGATIVE] @ drop + rng.normal(0, NOISE, len(truth)))
    chances, said = read(ratings)
    inputs = {"people": (truth, truth), "answers": (said, said), "summarize": (chances, said)}
    for method, (chances, pairs) in inputs.items():
        found = rating_effects(chances.astype(np.float32), pairs, ratings, topics, Reporter())
        effects = -drop - gain * [own.against == "praise" for own in found]
        yield method, (effects, -effects * truth[:, :, NEGATIVE].mean(0), found)


def scored(files):
    effects, losses, found = ([item for file in files for item in file[part]] for part in range(3))
    effects, losses, said = np.array(effects), np.array(losses), np.array([own.effect for own in found])
    (low, high), (least, most) = (
        np.array([getattr(own, key) for own in found]).T for key in ("interval", "lost_interval")
    )
    verdicts = np.array([own.verdict for own in found])
    return {
        "slope": float(said @ effects / (effects @ effects)),
        "error": float(np.abs(said - effects).mean()),
        "covered": float(((low <= effects) & (effects <= high)).mean()),
        "width": float((high - low).mean()),
        "loss_covered": float(((least <= losses) & (losses <= most)).mean()),
        "found": float((verdicts[effects < -SIZEABLE] == "costs").mean()),
        "false_alarms": float((verdicts[effects == 0] != "unclear").mean()),
        "first_is_right": float(np.mean([np.argmax([own.lost for own in f[2]]) == f[1].argmax() for f in files])),
    }


def coverage(part):
    from clausewise.api.opinions import opinion_model
    from clausewise.training.opinions.ratings import with_ratings

    rows, rng = records(part.partition(",")[0], "test"), np.random.default_rng(0)
    texts, names = [row["text"] for row in rows], sorted({each["topic"] for row in rows for each in row["opinions"]})
    model, vectors = opinion_model(texts, names, Reporter())
    topics, said = model.task.classes, model.read_clauses(texts, vectors)
    truth, chances = known_pairs(rows, topics), said.chances()

    def read(places, ratings):
        if part != TAUGHT:
            return chances[places], said.pairs[places]
        own = [texts[place] for place in places]
        taught = with_ratings(model, own, ratings, vectors, Reporter()).read_clauses(own, vectors, out_of_fold=True)
        return taught.chances(), taught.pairs

    def measured(count):
        drawn = (rng.permutation(len(rows))[:count] for _ in range(TAUGHT_DRAWS if part == TAUGHT else DRAWS))
        files = [dict(one_file(partial(read, places), truth[places], topics, rng)) for places in drawn]
        return {"rows": count} | {method: scored([file[method] for file in files]) for method in METHODS}

    return {"files": [*map(measured, [len(rows)] if part == TAUGHT else [SMALL_FILE, len(rows)])]}


def timing():
    """In processor time, after the libraries are loaded. Both sides open the encoder."""
    import clausewise
    from clausewise.api.learning import open_encoder

    rows = records(TIMED, "test")
    texts, stars, dates = ([row[key] for row in rows] for key in ("text", "label", "date"))
    open_encoder("auto", texts, "cpu", Reporter())
    start = process_time()
    open_encoder("auto", texts, "cpu", Reporter()).encoder.represent(texts)
    middle = process_time()
    clausewise.summarize(texts, by=dates, rating=stars, report=WORK / "report.html")
    return {"rows": len(rows), "encoding": middle - start, "job": process_time() - middle}


def run(part):
    Results("effects").run(part, timing if part == "time" else lambda: coverage(part))


def sections():
    runs = Results("effects").runs
    sets = {name: runs[name] for name in [*SETS, TAUGHT] if name in runs}
    heads = ["File", "Regressed on", "Size", "Error", "Holds (width)", "Loss holds", "Found", "False", "First"]
    rows = [
        [f"{name}, {own['rows']:,} rows", title, *cells(own[method])]
        for name, run in sets.items()
        for own in run["files"]
        for method, title in METHODS.items()
    ]
    if sets:
        yield PAGE, "effects", paragraphs(table(heads, rows), made_by("effects", sets.values()))
    if spent := runs.get("time"):
        text = (
            f"The job takes {spent['job']:.0f} seconds of processor time for {spent['rows']:,} rows. That is "
            f"{spent['job'] / spent['encoding']:.1f} times as long as encoding their texts once."
        )
        yield PAGE, "time", paragraphs(text, made_by("effects time", [spent]))


def cells(found):
    shares = (f"{found[key]:.0%}" for key in ("loss_covered", "found", "false_alarms", "first_is_right"))
    return [f"{found['slope']:.2f}", f"{found['error']:.2f}", f"{found['covered']:.0%} ({found['width']:.1f})", *shares]


if __name__ == "__main__":
    each(run, sys.argv[1:] or [*SETS, TAUGHT], 1)
    write_pages()
