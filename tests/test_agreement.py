"""Every command gives what its Python call gives."""

import json
import logging
import re
import subprocess
import sys
import warnings
from pathlib import Path

import fresh
import httpx
import pytest
import subjects
import tiny
from release import answers
from release.answers import as_json, assert_keeps

import clausewise
from clausewise import TextClassifier
from clausewise.core.values import ColumnLabels
from clausewise.data.dataset import ColumnTexts

CNN = "textcnn:filters=4,embedding=8"
TEXTS, LABELS = fresh.reviews(30, seed=1, noise=0.2, trained=tiny.reviews(240)[0])
# As `read` gives them, so that a model remembers the columns.
TEXTS, LABELS = ColumnTexts(TEXTS, ["text"]), ColumnLabels(LABELS, "label")
TAGS = ColumnLabels(map(tiny.topics, TEXTS), "label")
SHOPS = [*"abc"] * 10
MARKS = [[word for word in tiny.GOOD + tiny.BAD if word in text] for text in TEXTS]
ASKED = ["the meal was lovely but the cast was awful, we took the bus.", "unseen words 你好", ""]
SUBJECTS = subjects.texts_and_subjects()[0]
WITHOUT_A_PYTHON_CALL = {"demo"}
load = TextClassifier.load


@pytest.fixture(scope="module")
def inputs(tmp_path_factory, backbone, encoder_folder):
    """A folder with the files and models that the cases name."""
    folder = tmp_path_factory.mktemp("agreement")
    rows = [
        {"text": text, "label": label, "shop": shop} for text, label, shop in zip(TEXTS, LABELS, SHOPS, strict=True)
    ]
    tables = {
        "rows": rows,
        "tags": [row | {"label": tags} for row, tags in zip(rows, TAGS, strict=True)],
        "marks": [row | {"rationales": marks} for row, marks in zip(rows, MARKS, strict=True)],
        "trees": [row | {"tree": tiny.tree(row["text"])} for row in rows],
        "scope": [*rows, *({"text": text, "label": "other"} for text in tiny.ASIDES)],
        "texts": [{"text": text} for text in TEXTS],
        "subjects": [{"text": text} for text in SUBJECTS],
        "asked": [{"text": text} for text in ASKED],
    }
    for name, table in tables.items():
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in table))
    texts, labels = tiny.reviews(240)
    unseen = tiny.reviews(120, seed=2)
    TextClassifier(backbone("bert"), epochs=4).fit(texts, labels, unseen).save(folder / "single")
    load(folder / "single").set_params(precision="bf16").save(folder / "bf16")
    TextClassifier(backbone("sanet"), epochs=4).fit(texts, [*map(tiny.topics, texts)]).save(folder / "multi")
    TextClassifier(backbone("textcnn", max_length=8), epochs=1).fit(texts, labels).save(folder / "cut")
    (folder / "encoder").symlink_to(encoder_folder("bert"))
    (folder / "exported").symlink_to(answers.FIXTURES / "release-0.1.0" / "onnx")
    return folder


@pytest.fixture(autouse=True)
def among_the_inputs(inputs, tmp_path, monkeypatch):
    for path in inputs.iterdir():
        (tmp_path / path.name).symlink_to(path)
    monkeypatch.chdir(tmp_path)


def trained(model):
    record = {"thresholds": model.describe()["thresholds"], "history": model.history_, "notes": model.notes_}
    return {"model": "out", **model.training_, **record}


def from_files(paths, augment):
    data = clausewise.read(paths)
    return trained(TextClassifier(CNN, augment(data), epochs=1).fit(data.texts, data.labels))


def written_by(folder):
    """`inspect` says which release wrote a folder. A model in memory gives the one that would save it."""
    manifest = json.loads(Path(folder, "clausewise.json").read_text(encoding="utf-8"))
    return {key: manifest[key] for key in ("format", "versions")}


def calibrated(model):
    return {"model": "out", **model.training_["calibration"], "notes": model.notes_}


def predicted(rows):
    return [{"text": text, **row} for text, row in zip(ASKED, rows, strict=True)]


def explained(explanations):
    return [explanation.to_dict() for explanation in explanations]


def attended(found):
    return {"text": ASKED[0], "layer": found.layer, "words": found.words, "matrix": found.matrix.tolist()}


def suggested(rows):
    return [row | {"label": None} for row in rows]


def ask(url):
    with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
        return [
            answers.post(client, "/predict", texts=ASKED)["results"],
            answers.post(client, "/predict", texts=ASKED, per_clause=True)["results"],
            answers.post(client, "/explain", texts=ASKED, unit="word")["results"],
        ]


def served(model):
    rows = predicted(model.predict_rows(ASKED)), predicted(model.predict_clauses(ASKED))
    return [*rows, explained(model.explain(ASKED, unit="word"))]


def look(link):
    url, token = link.split("/#token=")
    headers = {"X-Tab": "t", "Authorization": f"Bearer {token}"}
    with httpx.Client(base_url=f"{url}/api/", headers=headers, timeout=60, trust_env=False) as client:
        return answers.contents(client)


def cases_of(model, file, labels):
    """The commands that open a model, each with its Python call."""
    return {
        f"inspect {model} --json": lambda: load(model).describe(),
        f"predict {model} asked.jsonl": lambda: predicted(load(model).predict_rows(ASKED)),
        f"predict {model} asked.jsonl --per-clause": lambda: predicted(load(model).predict_clauses(ASKED)),
        f"explain {model} asked.jsonl": lambda: explained(load(model).explain(ASKED)),
        f"attention {model} --layer 1 --json --input": lambda: attended(load(model).attention(ASKED[0], 1)),
        f"suggest {model} texts.jsonl -n 4 --seed 1": lambda: suggested(load(model).suggest(TEXTS, 4, random_state=1)),
        f"summarize {model} texts.jsonl --json": lambda: load(model).summarize(TEXTS),
        f"evaluate {model} {file} --json": lambda: load(model).evaluate(TEXTS, labels),
        f"calibrate {model} {file} -o out --json": lambda: calibrated(load(model).calibrate(TEXTS, labels)),
        f"train {file} --from {model} -o out --json": lambda: trained(load(model).update(TEXTS, labels)),
    }


SCOPE = [*TEXTS, *tiny.ASIDES], [*LABELS, *["other"] * len(tiny.ASIDES)]
TRAIN = f"--backbone {CNN} --epochs 1 -o out --json"
CASES = {
    **cases_of("single", "rows.jsonl", LABELS),
    **cases_of("multi", "tags.jsonl", TAGS),
    **cases_of("bf16", "rows.jsonl", LABELS),
    "inspect exported --json": lambda: load("exported").describe() | written_by("exported"),
    "inspect marks.jsonl --json": lambda: clausewise.read("marks.jsonl").describe(),
    "inspect tags.jsonl --json": lambda: clausewise.read("tags.jsonl").describe(),
    f"train tags.jsonl {TRAIN}": lambda: trained(TextClassifier(CNN, epochs=1).fit(TEXTS, TAGS)),
    f"train marks.jsonl {TRAIN}": lambda: trained(TextClassifier(CNN, epochs=1).fit(TEXTS, LABELS, rationales=MARKS)),
    f"train rows.jsonl {TRAIN} --augment mixup --class-weight balanced --seed 3 --ignore friday": lambda: trained(
        TextClassifier(CNN, "mixup", "balanced", 3, epochs=1, ignore="friday").fit(TEXTS, LABELS)
    ),
    "train texts.jsonl --backbone ./encoder --classes great,awful -o out --json": lambda: trained(
        TextClassifier("./encoder").fit(TEXTS, classes=["great", "awful"])
    ),
    "train scope.jsonl --from cut --epochs 1 -o out --json": lambda: trained(load("cut").update(*SCOPE, epochs=1)),
    f"train rows.jsonl scope.jsonl {TRAIN}": lambda: from_files(["rows.jsonl", "scope.jsonl"], lambda _: "auto"),
    f"train trees.jsonl {TRAIN} --augment treemix": lambda: from_files(
        "trees.jsonl", lambda data: clausewise.TreeMix(trees=data.trees())
    ),
    "predict single rows.jsonl": lambda: [*load("single").predict_stream(clausewise.stream("rows.jsonl"))],
    "predict multi texts.jsonl --per-clause": lambda: [*load("multi").predict_stream(iter(TEXTS), per_clause=True)],
    "predict single asked.jsonl --fast": lambda: predicted(load("single", fast=True).predict_rows(ASKED)),
    "predict single asked.jsonl --precision bf16": lambda: predicted(
        load("single").set_params(precision="bf16").predict_rows(ASKED)
    ),
    "predict bf16 asked.jsonl --precision fp32": lambda: predicted(
        load("bf16").set_params(precision="fp32").predict_rows(ASKED)
    ),
    "predict cut asked.jsonl --target-accuracy 0.9": lambda: predicted(
        load("cut").set_params(target_accuracy=0.9).predict_rows(ASKED)
    ),
    "explain single asked.jsonl --method occlusion --unit word --class good --class bad": lambda: explained(
        load("single").explain(ASKED, "occlusion", "word", ["good", "bad"])
    ),
    "summarize single texts.jsonl --labelled rows.jsonl --json": lambda: load("single").summarize(
        TEXTS, labelled=(TEXTS, LABELS)
    ),
    "evaluate single rows.jsonl --by shop --against cut --json": lambda: load("single").evaluate(
        TEXTS, LABELS, by=SHOPS, against="cut"
    ),
    "evaluate single marks.jsonl --explanations --attention --json": lambda: load("single").evaluate(
        TEXTS, LABELS, explanations=True, attention=True, rationales=MARKS
    ),
    "evaluate single scope.jsonl --out-of-scope other --json": lambda: load("single").evaluate(
        *SCOPE, out_of_scope="other"
    ),
    "calibrate single scope.jsonl --out-of-scope other --target-accuracy 0.8 -o out --json": lambda: calibrated(
        load("single").calibrate(*SCOPE, out_of_scope="other", target_accuracy=0.8)
    ),
    "discover subjects.jsonl --backbone ./encoder --json": lambda: clausewise.discover(SUBJECTS, backbone="./encoder"),
    "discover subjects.jsonl --backbone ./encoder --model single --topics 2 --seed 1 --json": lambda: (
        clausewise.discover(SUBJECTS, topics=2, model="single", backbone="./encoder", random_state=1)
    ),
    "audit rows.jsonl --backbone ./encoder --seed 2": lambda: [
        {"shop": SHOPS[row["row"] - 1], **row}
        for row in clausewise.audit(TEXTS, LABELS, backbone="./encoder", random_state=2)
    ],
    f"compare rows.jsonl --backbone {CNN} --augment mixup --seeds 2 --epochs 1 --json": lambda: clausewise.compare(
        TEXTS, LABELS, backbones=CNN, augments="mixup", seeds=2, epochs=1
    ),
    "export cut rows.jsonl -o out --json": lambda: load("cut").export("other", texts=TEXTS, labels=LABELS),
    "serve single": lambda: served(load("single")),
    "serve bf16": lambda: served(load("bf16")),
    "label tags.jsonl -o out --model multi": lambda: answers.with_page(
        answers.contents, "tags.jsonl", "other", model="multi"
    ),
}
SERVERS = {"serve": ask, "label": look}
CUT = {
    "predict cut texts.jsonl": lambda model: model.predict_rows(TEXTS),
    "predict cut rows.jsonl": lambda model: [*model.predict_stream(TEXTS)],
    "predict cut texts.jsonl --per-clause": lambda model: model.predict_clauses(TEXTS),
    "predict cut tags.jsonl": lambda model: model.predict(TEXTS),
    "explain cut texts.jsonl": lambda model: model.explain(TEXTS),
    "summarize cut texts.jsonl": lambda model: model.summarize(TEXTS),
    "evaluate cut rows.jsonl": lambda model: model.evaluate(TEXTS, LABELS),
}


def with_marks(line):
    return pytest.param(line, marks=[pytest.mark.slow] if line.split()[0] in SERVERS else [])


def output_of(line, cli):
    """What the command prints or, if it is a server, what it answers."""
    arguments = line.split() + ASKED[:1] * line.endswith("--input")
    if arguments[0] not in SERVERS:
        code, output, errors = cli(*arguments)
        assert code == 0, errors
        return json.loads(output) if "--json" in arguments else [*map(json.loads, output.splitlines())]
    command = [sys.executable, "-m", "clausewise", *arguments, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            links = (re.search(r"http://127\.0\.0\.1:\d+(/#token=\S+)?", said) for said in server.stderr)
            url = next(filter(None, links))[0]
            return SERVERS[arguments[0]](url)
        finally:
            server.kill()


def comparable(value):
    """Without the times, and without `ids`, which are columns of a file that Python is not given.

    Messages are only counted, since one names a flag where the other names an argument.
    """
    if isinstance(value, dict):
        kept = {key: item for key, item in value.items() if key not in ("seconds", "ids")}
        return {key: len(item) if key in ("notes", "warnings") else comparable(item) for key, item in kept.items()}
    return [*map(comparable, value)] if isinstance(value, list) else value


def test_every_command_has_a_case(cli):
    commands = set(re.findall(r"^  ([a-z]+)  ", cli("--help")[1], re.M))
    assert commands - WITHOUT_A_PYTHON_CALL == {line.split()[0] for line in CASES}


@pytest.mark.parametrize("line", [*map(with_marks, CASES)])
def test_a_command_and_its_python_call_agree(line, cli):
    command, python = comparable(output_of(line, cli)), comparable(as_json(CASES[line]()))
    assert_keeps(command, python, 1e-6)
    assert_keeps(python, command, 1e-6)


@pytest.mark.parametrize("line", [*map(with_marks, CUT)])
def test_both_say_alike_how_many_texts_were_cut(line, cli, caplog):
    code, _, errors = cli(*line.split())
    with warnings.catch_warnings(record=True) as caught, caplog.at_level(logging.INFO, "clausewise"):
        warnings.simplefilter("always")
        CUT[line](load("cut"))
    said = "\n".join([*caplog.messages, *(str(warning.message) for warning in caught)])
    command, python = (re.findall(rf"^(?=.*max_length).*\b({len(TEXTS)})\b", text, re.M) for text in (errors, said))
    assert code == 0
    assert command
    assert python


@pytest.mark.parametrize("line", ["calibrate bf16 rows.jsonl -o out", "train rows.jsonl --from bf16 -o out"])
def test_a_new_model_keeps_the_precision_of_the_old(line, cli):
    assert cli(*line.split())[0] == 0
    assert load("out").precision == "bf16"
