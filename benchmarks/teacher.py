"""Students of a simulated teacher, and of the language model that `make teacher` serves.

For the second, start the server with `make teacher TEACHER_FLAGS="--threads 1"`, on Linux. That target's variables are
read here from the environment. An argument keeps the runs whose key holds it.
"""

import os
import sys
import time
from functools import partial
from pathlib import Path
from threading import Event

import numpy as np

from benchmarks.common import ROOT, Results, each, labelled, made_by, paragraphs, table
from benchmarks.pages import write_pages
from clausewise import TextClassifier

SIMULATED, QUESTIONS, RIGHT, SEEDS = ("app-reviews", "trec6", "airline-tweets"), 300, 0.9, 1
TEXTS, TEST_ROWS = 2500, 1000
REAL_QUESTIONS, TEACHERS_TEST_ROWS = 500, 200
MODEL = Path(os.environ.get("TEACHER_MODEL", "SmolLM2-1.7B-Instruct")).name
ADDRESS = f"http://127.0.0.1:{os.environ.get('TEACHER_PORT', 8080)}/v1"
REAL = {
    "yelp-sentences": {"negative": "", "positive": ""},
    "trec6": {
        "abbreviation": "asks for an abbreviation, or what one stands for",
        "description": "asks for a definition, a reason or a manner",
        "entity": "asks for a thing, such as an animal, a food, a product or a work of art",
        "human": "asks for a person or a group",
        "location": "asks for a place",
        "number": "asks for a count, a date or another number",
    },
}


def simulated_teacher(texts, labels, seed):
    """Its mistakes fall on random texts, and on any other class alike."""
    rng, classes = np.random.default_rng([seed, 1]), sorted(set(labels))
    shifts = np.where(rng.random(len(texts)) < RIGHT, 0, rng.integers(1, len(classes), len(texts)))
    said = [classes[(classes.index(label) + shift) % len(classes)] for label, shift in zip(labels, shifts, strict=True)]
    answers = dict(zip(texts, said, strict=True))
    return lambda asked: [answers[text] for text in asked]


def simulated(name, way, seed):
    (texts, labels), test = labelled(name, "train", TEXTS), labelled(name, "test", TEST_ROWS)
    model, ask = TextClassifier(random_state=seed), simulated_teacher(texts, labels, seed)
    fit = partial(model.fit, classes=sorted(set(labels)))
    if way == "rounds":
        fit(texts, None, teacher=ask, teacher_rows=QUESTIONS)
    elif way == "random":
        asked = np.random.default_rng(seed).permutation(np.array(texts, dtype=object))[:QUESTIONS].tolist()
        fit(asked, ask(asked), unlabelled=texts)
    else:
        fit(texts, None)
    return {"accuracy": model.score(*test)}


def server_seconds():
    """The CPU time that the server has taken."""
    process = (Path(os.environ.get("TEACHER_FOLDER", ROOT / ".teacher")) / "pid").read_text().strip()
    return sum(map(int, Path(f"/proc/{process}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")


def real_teacher(name):
    """With the student's prompt and schema, and past the cache. An unusable answer counts as wrong."""
    from clausewise.task import Task
    from clausewise.teacher.address import Address
    from clausewise.teacher.forms import LabelForm
    from clausewise.teacher.service import Service

    (texts, labels), task = labelled(name, "test", TEACHERS_TEST_ROWS), Task.choice([*REAL[name]])
    start = server_seconds()
    answers = dict(Service(Address.of(ADDRESS), MODEL).answers(texts, LabelForm(task, REAL[name]), Event()))
    right = [answers[row].classes == [task.number(label)] for row, label in enumerate(labels)]
    return {"right": as_digits(right), "cpu_ms": 1000 * (server_seconds() - start) / len(texts)}


def real_student(name):
    (texts, _), (tests, labels) = labelled(name, "train", TEXTS), labelled(name, "test", TEST_ROWS)
    asking = {"teacher": ADDRESS, "teacher_model": MODEL, "teacher_rows": REAL_QUESTIONS}
    model = TextClassifier(verbose=True).fit(texts, None, classes=REAL[name], **asking)
    right = model.predict(tests) == np.array(labels)
    start = time.process_time()
    model.predict(shared := tests[:TEACHERS_TEST_ROWS])
    return {
        "cpu_ms": 1000 * (time.process_time() - start) / len(shared),
        "right": as_digits(right[: len(shared)]),
        "accuracy": right.mean(),
        "agreement": model.training_["teacher"]["agreement"]["share"],
        "marked_rows": model.training_["marked_rows"],
    }


def as_digits(flags):
    return "".join(str(int(flag)) for flag in flags)


JOBS = {
    **{
        f"simulated {name} {way} {seed}": partial(simulated, name, way, seed)
        for seed in range(SEEDS)
        for name in SIMULATED
        for way in ("rounds", "random")
    },
    **{f"simulated {name} names": partial(simulated, name, "names", 0) for name in SIMULATED},
    **{
        f"real {MODEL} {name} {who}": partial(measure, name)
        for name in REAL
        for who, measure in {"teacher": real_teacher, "student": real_student}.items()
    },
}


def run(key):
    Results("teacher").run(key, JOBS[key])


def sections():
    runs, page, rows = Results("teacher").runs, "benchmarks/teacher.md", []
    for name in SIMULATED:
        names = 100 * runs[f"simulated {name} names"]["accuracy"]
        random, rounds = (
            100 * np.array([runs[f"simulated {name} {way} {seed}"]["accuracy"] for seed in range(SEEDS)])
            for way in ("random", "rounds")
        )
        scores = (f"{score:.1f}" for score in (names, random.mean(), rounds.mean()))
        rows.append([name, *scores, f"{rounds.mean() - names:+.1f}", f"{np.mean(rounds - random):+.1f}"])
    header = ["Data", "Names alone", "Random questions", "`--teacher`", "Over names", "Over random"]
    own = [found for key, found in runs.items() if key.startswith("simulated")]
    yield page, "simulated", paragraphs(table(header, rows), made_by("teacher", own))

    rows, own = [], []
    for _, model, name, _ in sorted(key.split() for key in runs if key.endswith(" student")):
        own += (pair := [runs[f"real {model} {name} {who}"] for who in ("teacher", "student")])
        teacher, student = (100 * np.array([*map(int, each["right"])]) for each in pair)
        margin = 1.96 * np.std(student - teacher, ddof=1) / np.sqrt(len(student))
        scores = [f"{teacher.mean():.1f}", f"{student.mean():.1f}", f"{np.mean(student - teacher):+.1f} ± {margin:.1f}"]
        slow, fast = (each["cpu_ms"] for each in pair)
        times = [f"{slow:,.0f} ms", f"{fast:.1f} ms", f"{slow / fast:,.0f}"]
        rows.append([model, name, *scores, f"{100 * pair[1]['agreement']:.0f}", *times])
    header = ["Model", "Data", "Teacher", "Student", "Difference", "Agreement"]
    header += ["Teacher's time", "Student's time", "Times as fast"]
    yield page, "real", paragraphs(table(header, rows), made_by("teacher", own))


if __name__ == "__main__":
    each(run, [key for key in JOBS if all(part in key for part in sys.argv[1:])], workers=1)
    write_pages()
