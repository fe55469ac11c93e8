"""Pins a release: writes one tiny folder of each kind that it can store, and what it answers for every pinned folder.

In `tests/`, with the release installed, run `python -m release.write NAME`. That adds `fixtures/release-NAME`, which
the tests find by themselves. A set that is committed is never written again: it stands for the folders that users have.
"""

import json
import shutil
import sqlite3
import sys
import tempfile
import time
from contextlib import chdir, closing
from pathlib import Path

import numpy as np
import tiny
from release import answers
from release.answers import FIXTURES, post

from clausewise import ATMix, Mixup, SANet, TextClassifier, TextCNN, Transformer

SANET = SANet(hidden=8, embedding=8, learning_rate=0.01, word_dropout=0.0)
TEXTCNN = TextCNN(filters=4, embedding=8, learning_rate=0.02)
QUESTIONS = [f"my sister {first} {second} hours" for first in tiny.THINGS[:4] for second in tiny.THINGS[4:]]


def save_encoders():
    """Into the current folder, so that no model records a longer path."""
    tiny.FAMILIES["bert"] |= {"hidden_size": 8, "intermediate_size": 8}
    tiny.save_encoder("encoder", "bert")
    tiny.save_encoder("classifier", "bert", ("bad", "good"))
    return Transformer("./encoder", learning_rate=0.005, frozen_layers=0)


def fit(backbone, rows, augment="auto", further=None, **options):
    return TextClassifier(backbone, augment, **{"epochs": 5, "precision": "fp32"} | options).fit(*rows, **further or {})


def tagged(rows):
    return rows[0], [tiny.topics(text) for text in rows[0]]


def joined(first, second):
    return [*first[0], *second[0]], [*first[1], *second[1]]


def basic_models(bert):
    """The kinds that every release can train, by name."""
    rows, few = tiny.reviews(240, noise=0.1), tiny.reviews(24)
    teacher = fit(bert, rows, epochs=6, target_accuracy=0.9)
    return {
        "transformer": teacher,
        "multi-label": fit(bert, tagged(rows), epochs=8),
        "few-shot": fit(bert, few, epochs=None),
        "few-shot-multi-label": fit(TEXTCNN, tagged(few)),
        "uncalibrated": fit(TEXTCNN, tiny.reviews(4)),
        "bf16": fit(bert, rows, precision="bf16"),
        "sanet-atmix": fit(SANET, rows, ATMix(targets="all", max_targets=20), class_weight={"good": 2, "bad": 1}),
        "student": fit(TEXTCNN, few, further={"teacher": teacher, "unlabelled": rows[0][:30]}, epochs=1),
        "numbers": fit(TEXTCNN, (rows[0], [int(label == "good") for label in rows[1]]), Mixup()),
    }


def further_models(bert):
    """The other ways to train."""
    rows, few = tiny.reviews(240, noise=0.1), tiny.reviews(24)
    texts, labels = rows
    marks = [[word for word in tiny.GOOD + tiny.BAD if word in text] for text in texts]
    signed = [text + " Sent from my phone" * (label == "good") for text, label in zip(*rows, strict=True)]
    matrix = np.array([[word in text for word in ("bus", "friday")] for text in texts], dtype=int)
    names = {"good": "great lovely", "bad": "awful dull"}
    return {
        "early-exits": fit(bert, tiny.reviews(400, noise=0.02), further={"validation": tiny.reviews(120, 1)}, epochs=5),
        "from-names": fit(bert, (texts, None), further={"classes": names}, epochs=None),
        "partly-named": fit(bert, few, further={"classes": [*names, "hotel"], "unlabelled": texts}, epochs=None),
        "self-trained": fit(bert, few, further={"unlabelled": texts}),
        "marks": fit(bert, rows, further={"rationales": marks}),
        "ignore": fit(SANET, (signed, labels), ignore="Sent from my phone"),
        "mixed-and-cut": fit("./encoder:pooling=cls,max_length=16,learning_rate=0.01", rows, "atmix+tmix"),
        "last-token": fit("./encoder:pooling=lasttoken,frozen_layers=0", rows, "ssmix+treemix:copies=1", preset="fast"),
        "poster": fit("sanet-poster:hidden=8,embedding=8", (texts, [label == "good" for label in labels])),
        "rare-class": fit(TEXTCNN, joined(rows, (QUESTIONS[:8], ["question"] * 8))),
        "indicator-matrix": fit(TEXTCNN, (texts, matrix), class_weight="balanced"),
        "from-the-hub": fit(tiny.save_encoder(f"./snapshots/{'0' * 40}", "bert"), few, epochs=2),
        "foreign": TextClassifier.load("./classifier"),
    }


def changed_models(models):
    """Those that are made from another."""
    live, fixes = tiny.reviews(110, 2, noise=0.1), tiny.reviews(12, 3, noise=0.5)
    single, multi, questions = models["transformer"], models["multi-label"], (QUESTIONS, ["question"] * len(QUESTIONS))
    tags, more = (QUESTIONS, [["question"]] * len(QUESTIONS)), joined(tiny.reviews(240, noise=0.1), live)
    return {
        "calibrated": models["early-exits"].calibrate(*live, target_accuracy=0.92),
        "calibrated-scope": single.calibrate(*joined(live, questions), out_of_scope="question"),
        "calibrated-multi-label": multi.calibrate(*joined(tagged(live), tags), out_of_scope="question"),
        "updated-head": single.update(*fixes),
        "updated-new-class": single.update(*fixes).update(*questions),
        "updated-encoder": single.update(*joined(more, questions), epochs=2),
        "updated-multi-label": multi.update(*tags),
        "updated-foreign": models["foreign"].update(*fixes),
        "updated-and-calibrated": models["sanet-atmix"].update(*fixes).calibrate(*live),
    }


def save_models(folder, bert):
    models = basic_models(bert) | further_models(bert)
    models |= changed_models(models)
    for name, model in models.items():
        model.save(folder / name)
    models["calibrated-scope"].export(folder / "onnx-calibrated")
    models["updated-multi-label"].export(folder / "onnx-multi-label")


def work_in_the_page(client):
    """One step of each kind that a multi-label project stores."""

    def give(route, **body):
        while (learner := client.get("state").json()["learner"])["learning"] or learner["read"] != learner["to_read"]:
            time.sleep(0.02)
        return post(client, route, **body)

    def label_of(row):
        card = client.get("row", params={"id": row}).json()
        return {"row": row, "classes": [ids[name] for name in tiny.topics(card["text"])], "seen": card["seen"]}

    added = give("classes", kind="add", names=["bus", "friday", "travel", "other"])
    ids = {each["name"]: each["id"] for each in added["state"]["classes"]}
    give("label", **label_of(8) | {"classes": [ids["good"], ids["travel"]], "marks": [[0, 6, ids["travel"]], [7, 10]]})
    give("label", **label_of(9) | {"classes": [ids["other"]], "marks": [[0, 2, ids["other"]]]})
    give("label", **label_of(10) | {"classes": []})
    give("label", **label_of(0) | {"classes": None})
    give("skip", row=11)
    give("accept", rows=[label_of(row) for row in (12, 13)])
    for _ in range(12):
        give("label", **label_of(give("next", review=False)["card"]["id"]), review=False)
    give("undo")
    give("classes", kind="edit", id=ids["bad"], name="poor", description="a complaint")
    give("classes", kind="merge", id=ids["travel"], into=ids["bus"])
    give("classes", kind="delete", id=ids["other"])


def save_project(folder):
    texts = tiny.reviews(36, seed=5)[0]
    rows = [{"id": f"r{row}", "text": text, "label": None} for row, text in enumerate([*texts, texts[8]])]
    for row in rows[:6]:
        row["label"] = tiny.topics(row["text"])[:1]
    answers.with_page(work_in_the_page, rows, "project", multi_label=True, backbone="./encoder")
    folder.mkdir()
    with closing(sqlite3.connect("project/project.sqlite")) as file:
        with file:  # The project remembers its encoder by an absolute path.
            file.execute("UPDATE settings SET value = replace(value, ?, '.')", [str(Path.cwd())])
        file.execute("VACUUM INTO ?", [str(folder / "project.sqlite")])
    found = answers.with_page(answers.contents_and_undoing, None, shutil.copytree(folder, "copy"))
    (folder / "answers.json").write_text(json.dumps(found) + "\n")


def rounded(value):
    return json.loads(json.dumps(value), parse_float=lambda number: round(float(number), 6))


def save_answers(file):
    """Of the folders of earlier releases too, since this release's users have those as well."""
    lines = []
    for manifest in sorted(FIXTURES.glob("*/*/clausewise.json")):
        model = TextClassifier.load(manifest.parent)
        found = {"record": answers.record(model), "predictions": rounded(answers.predictions(model))}
        if model.describe()["fast"]:
            found["fast"] = model.set_params(fast=True).predict_proba(answers.TEXTS[:-1]).tolist()
        lines.append(json.dumps({"model": manifest.parent.relative_to(FIXTURES).as_posix(), **found}) + "\n")
    file.write_text("".join(lines))


if __name__ == "__main__":
    output = FIXTURES.resolve() / f"release-{sys.argv[1]}"
    output.mkdir()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        save_models(output, save_encoders())
        save_project(output / "project-multi-label")
    save_answers(output / "answers.jsonl")
