"""Ratings, several questions, levels and features, alone and together, through all that can be done with a model.

Each case trains one tiny transformer, with marks, through the command. The tests share it.
"""

import asyncio
import functools
import json
import pickle
import random
import re
from itertools import compress
from typing import NamedTuple

import httpx
import numpy as np
import pandas as pd
import polars as pl
import pytest
import tiny
from sklearn.base import clone

from clausewise import InputError, TextClassifier, read
from clausewise.cli import run
from clausewise.server.app import create_app
from clausewise.server.limits import Limits

STARS = {"dreadful": 1, "dull": 2, "charming": 3, "lovely": 4, "superb": 5}
PATHS = {
    "film": ("screen", "film"),
    "cast": ("screen", "cast"),
    "script": ("screen", "other"),
    "hotel": ("trip", "hotel"),
    "meal": ("trip", "meal"),
    "music": ("trip", "other"),
}
FEATURES = ["shelf", "price", "day"]
ROWS = 400


class Case(NamedTuple):
    labels: list[str]
    features: list[str]

    @property
    def flags(self):
        named = [*(("--label", name) for name in self.labels), *(("--feature", name) for name in self.features)]
        return [word for pair in named for word in pair] + ["--ordered"] * ("stars" in self.labels)

    def labels_of(self, rows):
        return rows[self.labels if len(self.labels) > 1 else self.labels[0]]

    def rows(self, count, seed):
        """With features, every fourth text says nothing, and only `shelf` and `price` tell its labels."""
        rng, rows = random.Random(seed), []
        for number in range(count):
            thing, word = rng.choice([*PATHS]), rng.choice([*STARS])
            silent, evidence = bool(self.features) and number % 4 == 3, f"the {thing} was {word}"
            clauses = rng.sample([*rng.sample(tiny.ASIDES, 3), *([] if silent else [evidence])], 3 if silent else 4)
            text = ", ".join(clauses) + "." * (seed == 0)  # So no other file has a training text.
            row = {"id": f"T{seed}-{number}", "text": text}
            row |= {"stars": STARS[word], "kind": PATHS[thing][0], "topic": PATHS[thing][1]}
            row |= {"mood": "good" if STARS[word] > 2 else "bad", "path": " > ".join(PATHS[thing])}
            row |= {"shelf": thing if silent else None, "price": 9.5 * STARS[word] if silent else None}
            row |= {"day": f"2024-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"}
            rows.append(row | {"rationales": evidence if number % 4 == 0 else None})
        return pd.DataFrame(rows).set_index("id", drop=False).rename_axis(None)

    def assert_right(self, predictions, rows, least=0.9):
        """Each column is mostly right, and no prediction is a path that does not exist."""
        found = pd.DataFrame(np.array([*predictions], dtype=object).reshape(len(rows), -1), rows.index, self.labels)
        assert (found == rows[self.labels]).mean().min() >= least
        if "topic" in self.labels:
            assert set(zip(found.kind, found.topic, strict=True)) <= set(PATHS.values())


CASES = {
    "ordered": Case(["stars"], []),
    "questions": Case(["mood", "kind"], []),
    "levels": Case(["kind", "topic"], []),
    "levels in one column": Case(["path"], []),
    "features": Case(["kind"], FEATURES),
    "ordered with features": Case(["stars"], FEATURES),
    "all together": Case(["kind", "topic", "stars"], FEATURES),
}


@pytest.fixture(scope="module")
def folders(tmp_path_factory, encoder_folder):
    @functools.cache
    def trained_in(name):
        folder, case = tmp_path_factory.mktemp("grid"), CASES[name]
        for file, count, seed in [("train", ROWS, 0), ("valid", 200, 1), ("live", 120, 2), ("new", 60, 3)]:
            case.rows(count, seed).to_csv(folder / f"{file}.csv", index=False)
        backbone = f"{encoder_folder('bert')}:learning_rate=0.005"
        words = ["train", folder / "train.csv", "--valid", folder / "valid.csv", "-o", folder / "model", *case.flags]
        assert run([*map(str, words), "--backbone", backbone, "--epochs", "10"]) == 0
        return folder

    return trained_in


@pytest.fixture(params=CASES)
def case(request, folders, monkeypatch):
    """In the case's folder, which has its `model` and its files."""
    monkeypatch.chdir(folders(request.param))
    return CASES[request.param]


@pytest.fixture
def new(case):
    return case.rows(60, 3)


@pytest.fixture
def model(case):
    return TextClassifier.load("model")


@pytest.fixture
def lines(cli):
    """The JSON lines of a command that succeeds."""

    def call(*words):
        code, output, errors = cli(*words)
        assert code == 0, errors
        return json.loads(output) if "--json" in words else [json.loads(line) for line in output.splitlines()]

    return call


def numbers(rows):
    """Every probability, confidence and expected rating of some predictions."""
    table = pd.json_normalize([*rows])
    return table.filter(regex=r"(^|\.)(confidence$|probabilities\.|expected$)").sort_index(axis=1).to_numpy(float)


def assert_alike(found, expected, within=1e-5):
    assert [row["prediction"] for row in found] == [row["prediction"] for row in expected]
    np.testing.assert_allclose(numbers(found), numbers(expected), atol=within)


def post(model, route, body):
    async def ask():
        app = create_app(model.predictor_, Limits(), name="model", token=None, hosts=None)
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://127.0.0.1") as client:
            return await (client.post(route, json=body) if body else client.get(route))

    return asyncio.run(ask())


def as_records(rows):
    return json.loads(rows[["id", "text", *FEATURES]].to_json(orient="records"))


def test_the_command_and_python_give_the_same_right_answers(case, model, new, lines):
    found = lines("predict", "model", "new.csv")
    case.assert_right([row["prediction"] for row in found], new)
    case.assert_right(model.predict(new), new)
    assert_alike(model.predict_rows(new), found)
    assert_alike([*model.predict_stream(new)], found)
    assert_alike(model.predict_clauses(new), found)
    if len(case.labels) > 1:
        assert all([row["answers"][name]["prediction"] for name in case.labels] == row["prediction"] for row in found)
    if "stars" in case.labels:
        expected = [(row["answers"]["stars"] if len(case.labels) > 1 else row)["expected"] for row in found]
        assert np.abs(expected - new.stars).mean() < 0.5


def test_predict_frame_has_the_columns_of_a_csv_file(case, model, new, cli, tmp_path):
    assert cli("predict", "model", "new.csv", "-o", tmp_path / "out.csv")[0] == 0
    written, frame = pd.read_csv(tmp_path / "out.csv").drop(columns=new.columns), model.predict_frame(new)
    assert (list(frame), list(frame.index)) == (list(written), list(new.index))
    np.testing.assert_allclose(frame.select_dtypes(float), written[[*frame.select_dtypes(float)]], atol=1e-5)
    assert list(model.predict_frame(new[:0])) == list(frame)
    np.testing.assert_allclose(frame[model.get_feature_names_out()], model.transform(new))


def test_polars_and_parquet_hold_the_same_answers(case, model, new, cli, tmp_path):
    assert cli("predict", "model", "new.csv", "-o", tmp_path / "out.parquet")[0] == 0
    assert len(pl.read_parquet(tmp_path / "out.parquet")) == len(new)
    found, expected = model.predict_frame(pl.read_csv("new.csv")), model.predict_frame(new)
    assert found.columns == list(expected)
    assert np.array(found["prediction"].to_list(), dtype=str).tolist() == model.predict(new).astype(str).tolist()


def test_a_copy_gives_the_same_answers(model, new, tmp_path):
    model.save(tmp_path / "again")
    for copy in (TextClassifier.load(tmp_path / "again"), pickle.loads(pickle.dumps(model))):
        assert (copy.predict_rows(new), copy.describe()) == (model.predict_rows(new), model.describe())


def test_marks_train_and_explanations_find_what_decided(case, model, new, lines):
    assert model.training_["marked_rows"] == ROWS // 4
    found = lines("explain", "model", "new.csv")
    assert [row["prediction"] for row in found] == [row["prediction"] for row in model.predict_rows(new)]
    silent = new.shelf.notna().to_numpy()
    spans = [row["spans"] for row in compress(found, ~silent)]
    if case.labels == ["stars"]:  # A score is in stars, so it rises with the rating that its clause gives.
        scores = [span["score"] for own in spans for span in own if span["text"].startswith("the ")]
        assert np.corrcoef(scores, new.stars[~silent])[0, 1] > 0.8
    else:
        assert np.mean([max(own, key=lambda span: span["score"])["text"].startswith("the ") for own in spans]) >= 0.9
    if case.features:
        scores = pd.DataFrame([row["features"] for row in found]).abs()
        assert list(scores) == FEATURES
        assert scores[["shelf", "price"]].max(axis=1)[silent].median() > 5 * scores.day.median()


def test_evaluate_scores_every_column(case, model, new, lines, tmp_path):
    scores = lines("evaluate", "model", "new.csv", "--json", "-o", tmp_path / "report.html")
    predicted = pd.DataFrame(model.predict(new), new.index, case.labels)
    assert scores == json.loads(json.dumps(model.evaluate(new, case.labels_of(new))))
    for name in case.labels:
        own = scores["questions"][name] if len(case.labels) > 1 else scores
        rows = new[name] == predicted[name]
        assert own["accuracy"] == pytest.approx(rows.mean())
        assert ("ordered" in own) == (name == "stars")
        if name == "stars":
            assert own["ordered"]["within_one"] >= 0.95
    assert model.score(new, case.labels_of(new)) == pytest.approx((predicted == new[case.labels]).all(axis=1).mean())


@pytest.mark.parametrize("flags", [[], ["--epochs", "2"]], ids=["as it decides", "with the encoder"])
def test_an_update_keeps_the_columns_and_the_answers(case, model, new, lines, flags, tmp_path):
    done = lines("train", "live.csv", "--from", "model", "-o", tmp_path / "newer", "--json", *flags)
    assert not flags or done["update"]["trained"] == "network"
    found = lines("predict", tmp_path / "newer", "new.csv")
    case.assert_right([row["prediction"] for row in found], new, least=0.85)
    assert list(TextClassifier.load(tmp_path / "newer").predict_frame(new)) == list(model.predict_frame(new))


def test_an_update_learns_a_new_class(case, model, new):
    last, rows = case.labels[-1], case.rows(30, 4).assign(shelf=None, price=None)
    label = {"stars": 6, "path": "trip > ending"}.get(last, "ending")
    rows = rows.assign(kind="trip").assign(
        **{last: label, "text": [f"ending ending, {each}" for each in tiny.ASIDES] * 6}
    )
    newer = model.update(rows, case.labels_of(rows))
    assert (newer.predict(rows).reshape(len(rows), -1)[:, -1] == label).mean() >= 0.8
    case.assert_right(newer.predict(new), new, least=0.75)


def test_calibration_changes_the_confidence_and_no_answer(case, model, new, lines, tmp_path):
    lines("calibrate", "model", "live.csv", "-o", tmp_path / "tuned", "--target-accuracy", "0.99", "--json")
    tuned, live = TextClassifier.load(tmp_path / "tuned"), case.rows(120, 2)
    assert (tuned.predict(new) == model.predict(new)).mean() >= 0.95  # A rating is the middle of its probabilities.
    assert not np.allclose(tuned.predict_proba(new), model.predict_proba(new), atol=1e-9, rtol=0)
    in_python = model.calibrate(live, case.labels_of(live), target_accuracy=0.99)
    assert_alike(in_python.predict_rows(new), tuned.predict_rows(new))


def test_fast_gives_nearly_the_same_answers(case, model, new, lines):
    found = lines("predict", "model", "new.csv", "--fast", "--device", "cpu")
    case.assert_right([row["prediction"] for row in found], new)
    assert 0 < np.abs(numbers(found) - numbers(model.predict_rows(new))).mean() < 0.05


@pytest.mark.slow
def test_an_export_gives_the_same_answers(model, new, lines, tmp_path):
    assert lines("export", "model", "new.csv", "-o", tmp_path / "onnx", "--json")["agreement"] == 1
    assert_alike(lines("predict", tmp_path / "onnx", "new.csv"), model.predict_rows(new), within=1e-3)


def test_the_server_answers_records_as_predict_does(case, model, new):
    found = post(model, "/predict", {"records": as_records(new)}).json()["results"]
    assert_alike(found, model.predict_rows(new))
    assert [row["id"] for row in found] == new.id.tolist()
    explained = post(model, "/explain", {"records": as_records(new[:4])}).json()["results"]
    assert [row["prediction"] for row in explained] == [row["prediction"] for row in found[:4]]
    info = post(model, "/info", None).text
    assert all(f'"{name}"' in info for name in ["text", *case.features, *(case.labels if case.labels[1:] else ())])


def test_the_other_commands_take_the_model(case, model, new, lines):
    summary = lines("summarize", "model", "new.csv", "--json")
    assert summary["rows"] == len(new)
    for name in case.labels[-1:]:
        counted = {str(key).split(": ")[-1].split(" > ")[-1] for key in summary["classes"]}
        assert counted >= {str(label).split(" > ")[-1] for label in new[name]}
    suggested = lines("suggest", "model", "new.csv", "-n", "3", "--label", "none")
    assert [row["guess"] for row in suggested] == [
        model.predict_rows(new)[row["row"] - 1]["prediction"] for row in suggested
    ]


def test_a_frame_trains_as_its_file_does_and_cross_fits(backbone, folders):
    case = CASES["all together"]
    rows = case.rows(ROWS, 0)
    model = TextClassifier(backbone("textcnn"), ordered=True, epochs=8, folds=2).set_output(transform="pandas")
    found = model.fit_transform(rows[["text", *FEATURES]], case.labels_of(rows), features=FEATURES)
    assert (found.filter(regex=r"\b[1-5]$").to_numpy().argmax(1) + 1 == rows.stars).mean() > 0.8
    data = read(folders("all together") / "train.csv", label=case.labels, features=FEATURES)
    from_file = TextClassifier(backbone("textcnn"), ordered=True, epochs=8).fit(data.texts, data.labels)
    assert from_file.predict_rows(rows[:20]) == model.predict_rows(rows[:20])


def test_a_teacher_teaches_no_column_where_it_does_not_arise(backbone):
    rows = CASES["questions"].rows(120, 0)
    labels = pd.DataFrame({"mood": rows.mood, "why": rows.kind.where(rows.mood == "bad")})
    teacher = TextClassifier(backbone("textcnn"), epochs=8).fit(rows.text, labels)
    student = clone(teacher).set_params(epochs=1).fit(rows.text, labels, teacher=teacher)
    taught = {(mood, why is not None) for mood, why in (mix["label"] for mix in student.mixes_)}
    assert taught == {("bad", True), ("good", False)}


FAULTS = {
    "no text column": (lambda rows: rows.drop(columns="text"), ["text"]),
    "no feature column": (lambda rows: rows.drop(columns="price"), ["price"]),
    "no number": (lambda rows: rows.assign(price=[1, "dear", *rows.price[2:]]), ["price", "dear", "2"]),
    "no date": (lambda rows: rows.assign(day=["2024-01-01", "soon", *rows.day[2:]]), ["day", "soon", "2"]),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_missing_column_or_a_bad_cell_is_named_everywhere(fault, folders, cli, tmp_path):
    case, folder = CASES["all together"], folders("all together")
    spoil, words = FAULTS[fault]
    rows, model = spoil(case.rows(60, 3)), TextClassifier.load(folder / "model")
    rows.to_csv(file := tmp_path / "bad.csv", index=False)
    messages = []
    for command, *flags in (["predict"], ["explain"], ["evaluate"], ["summarize"], ["calibrate", "-o", tmp_path / "m"]):
        code, _, errors = cli(command, folder / "model", file, *flags)
        assert code == 2, command
        messages.append(errors.rpartition("Error")[2])
    for method in (model.predict, model.predict_frame, model.transform, model.explain):
        with pytest.raises(InputError) as raised:
            method(rows)
        messages.append(str(raised.value))
    answer = post(model, "/predict", {"records": json.loads(rows.to_json(orient="records"))})
    assert answer.is_client_error
    for message in [*messages, answer.text]:
        assert all(word in message for word in words), message


@pytest.mark.parametrize("flag", ["--label", "--feature"])
def test_training_names_a_column_that_the_file_lacks(flag, folders, cli, tmp_path):
    file = folders("all together") / "train.csv"
    code, _, errors = cli("train", file, "-o", tmp_path / "m", *CASES["all together"].flags, flag, "colour")
    assert (code, "no column 'colour'" in " ".join(errors.split())) == (2, True)


@pytest.mark.parametrize("name", ["ordered", "all together"])
@pytest.mark.parametrize("cell", ["great", 44])
def test_training_names_a_rating_that_is_off_the_scale(name, cell, cli, tmp_path):
    rows = CASES[name].rows(60, 0)
    rows.assign(stars=[1, cell, *rows.stars[2:]]).to_csv(tmp_path / "bad.csv", index=False)
    code, _, errors = cli("train", tmp_path / "bad.csv", "-o", tmp_path / "m", *CASES[name].flags)
    assert code == 2
    assert re.search(rf"{cell}.*row 2\b", " ".join(errors.split()))
