"""`evaluate` against another model, in slices, and with out-of-scope rows."""

import json
from pathlib import Path

import fresh
import numpy as np
import pytest
import tiny
from tiny import topics

from clausewise import InputError, TextClassifier, data
from clausewise.analysis.evaluate import Evaluation
from clausewise.analysis.findings import EvaluatedRows
from clausewise.data.provenance import Provenance
from clausewise.metrics.paired import paired_accuracy
from clausewise.model.predictor import Predictions
from clausewise.task import Task
from clausewise.task.choice import Choice

RELEASED = Path(__file__).parent.parent / "fixtures" / "release-0.1.0"
PRAISE = tiny.reviews(160, seed=5)[0][::2]
TEXTS, LABELS = fresh.reviews(60, seed=4, trained=tiny.reviews(160)[0] + PRAISE)
LABELS = ["top" if "superb" in text or "great" in text else label for text, label in zip(TEXTS, LABELS, strict=True)]
MARKUP = "<img src=x onerror=alert(1)>[bold]"


@pytest.fixture(scope="module")
def newer(trained):
    """It calls all praise "top", so it gains that class and loses "good"."""
    return trained("sanet").update(PRAISE, ["top"] * 80).update(PRAISE[:20], ["top"] * 20)


@pytest.fixture(scope="module")
def files(newer, tmp_path_factory):
    folder = tmp_path_factory.mktemp("changes")
    newer.save(folder / "newer")
    rows = (
        {"Ticket ID": f"T{row}", "text": text, "label": label, "Channel": [MARKUP, "mail", "Mail ", ""][row % 4]}
        for row, (text, label) in enumerate(zip(["", *TEXTS], ["bad", *LABELS], strict=True), 1)
    )
    data.write_rows(rows, folder / "test.csv")
    return folder


def test_the_verdict_follows_the_rows_that_differ():
    rows = np.arange(100)
    assert [paired_accuracy(rows < 80 + more, rows < 80).verdict for more in (0, 5, 6, -6)] == [
        "within noise",
        "within noise",
        "better",
        "worse",
    ]
    assert paired_accuracy(rows >= 14, rows < 80).verdict == "within noise"  # 20 fixed and 14 broken.


def test_a_new_class_does_not_hide_the_fall_of_an_old_one(trained, newer):
    older, gold = trained("sanet"), np.array(LABELS)
    scores = newer.evaluate(TEXTS, LABELS, against=older)
    against, right, was_right = scores["against"], newer.predict(TEXTS) == gold, older.predict(TEXTS) == gold
    assert against["accuracy"] == was_right.mean()
    assert against["difference"] == pytest.approx(scores["accuracy"] - against["accuracy"])
    for kind, rows in {"fixed": right & ~was_right, "broken": was_right & ~right}.items():
        assert sorted(row["row"] for row in against[kind]) == (np.flatnonzero(rows) + 1).tolist() != []
        assert sum(each[kind] for each in against["per_class"].values()) == rows.sum()
    shared = against["shared_classes"]
    assert (shared["rows"], shared["verdict"]) == ((gold != "top").sum(), "worse")
    assert against["per_class"]["good"]["difference"] < -0.5 and against["per_class"]["top"]["new"]
    row = against["broken"][0]
    assert (row["label"], row["before"]["prediction"], row["prediction"]) == ("good", "good", "top")
    assert [row["evidence"], row["before"]["evidence"]] == [
        m.explain([row["text"]])[0].evidence for m in (newer, older)
    ]
    assert older.evaluate(TEXTS, LABELS, against=newer)["against"]["difference"] == -against["difference"]


def test_a_model_against_itself_has_not_changed_and_other_tasks_are_refused(trained, encoder_folder):
    tagger = TextClassifier.load(RELEASED / "multi-label")
    against = tagger.evaluate(TEXTS, [*map(topics, TEXTS)], against=RELEASED / "onnx-multi-label")["against"]
    assert [against[key] for key in ("difference", "verdict", "fixed", "broken")] == [0, "within noise", [], []]
    with pytest.raises(InputError, match="cannot be set against a multi-label"):
        trained("sanet").evaluate(TEXTS, LABELS, against=tagger)
    with pytest.raises(InputError, match="share no label"):
        trained("sanet").evaluate(TEXTS, LABELS, against=encoder_folder("bert", ("x", "y")))


def test_slices_stay_with_their_rows(trained):
    model, weeks = trained("sanet"), ["w10", "w2", ["w2", "w10"], None] * 15
    slices = model.evaluate(["", *TEXTS], ["bad", *LABELS], by=["w1", *weeks])["slices"]
    assert [(value, each["rows"]) for value, each in slices.items()] == [("w2", 30), ("w10", 30), ("", 15)]
    assert slices[""]["accuracy"] == model.score(TEXTS[3::4], LABELS[3::4])
    for wrong in ("week", weeks[1:]):
        with pytest.raises(InputError, match="one value for each of the 60 texts"):
            model.evaluate(TEXTS, LABELS, by=wrong)


def test_the_command_keeps_row_numbers_and_ids(cli, files, model_folder):
    command = ["evaluate", files / "newer", files / "test.csv", "--against", model_folder, "--by", "channel"]
    scores = json.loads(cli(*command, "--json")[1])
    row = scores["against"]["broken"][0]
    assert (row["ids"], row["text"]) == ({"Ticket ID": f"T{row['row']}"}, TEXTS[row["row"] - 2])
    assert {value: each["rows"] for value, each in scores["slices"].items()} == {MARKUP: 15, "Mail": 30, "": 15}
    out = cli(*command)[1]
    for part in ("Classes that both know", "top (new)", "Broken:", f"Ticket ID T{row['row']}", "because", "(blank)"):
        assert part in out
    code, _, error = cli(*command[:3], "--by", "chanel")
    assert code == 2 and "has no column 'chanel'. Give --by" in error


@pytest.mark.slow
def test_the_page_shows_both_models_evidence(cli, files, model_folder, browser):
    command = ["evaluate", files / "newer", files / "test.csv", "--against", model_folder, "--by", "4", "--json"]
    broken = json.loads(cli(*command, "-o", files / "page.html")[1])["against"]["broken"]
    page = browser.new_page()
    page.goto((files / "page.html").as_uri())
    assert page.locator("#broken .cw-text").all_text_contents()[:2] == [broken[0]["text"]] * 2
    assert MARKUP in page.inner_text("#slices") and not page.locator("img").count()
    page.select_option("#outcome", "broken")
    assert page.inner_text("#count").startswith(f"{len(broken)} of 60 rows")
    page.fill("#search", f"ID T{broken[0]['row']}")
    assert broken[0]["text"] in page.locator("#list .cw-text").all_text_contents()


@pytest.fixture(scope="module")
def mixed(backbone, tmp_path_factory):
    """Two models in folders of one name, of which the new one abstains more."""
    folder = tmp_path_factory.mktemp("mixed")
    model = TextClassifier(backbone("textcnn"), "none", epochs=3).fit(*tiny.reviews(160, noise=0.3))
    for name, target in (("old", None), ("new", 0.99)):
        model.set_params(target_accuracy=target).save(folder / name / "model")
    data.write_rows(({"text": text, "label": "good"} for text in TEXTS), folder / "test.csv")
    return folder, ["evaluate", folder / "new/model", folder / "test.csv", "--against", folder / "old/model"]


def test_rows_that_only_one_model_answers_are_listed(cli, mixed):
    folder, command = mixed
    now, before = (TextClassifier.load(folder / name / "model").predict_rows(TEXTS) for name in ("new", "old"))
    against, out = json.loads(cli(*command, "--json")[1])["against"], cli(*command)[1]
    expected = [row + 1 for row in range(60) if now[row]["abstain"] and not before[row]["abstain"]]
    assert sorted(row["row"] for row in against["now_abstains"]) == expected != against["now_answers"] == []
    assert f"Now abstains: {len(expected)} rows" in out
    swapped = json.loads(cli("evaluate", command[4], command[2], "--against", command[1], "--json")[1])
    assert sorted(row["row"] for row in swapped["against"]["now_answers"]) == expected
    row = against["now_abstains"][0]
    assert (row["abstain_reason"], row["before"]["abstain_reason"]) == (now[row["row"] - 1]["abstain_reason"], None)
    assert against["coverage"] == np.mean([not row["abstain"] for row in before])
    assert f"(abstains: {row['abstain_reason']})" in out and f"against {Path('old/model')}" in out


def test_the_page_lists_them_with_the_reason_and_tells_the_models_apart(cli, mixed, browser):
    folder, command = mixed
    rows = json.loads(cli(*command, "--json", "-o", folder / "page.html")[1])["against"]["now_abstains"]
    page = browser.new_page()
    page.goto((folder / "page.html").as_uri())
    assert page.inner_text("h1").endswith(str(Path("new/model")))
    assert page.inner_text("#against h2").endswith(str(Path("old/model")))
    assert page.locator("#now_abstains .cw-text").first.text_content() == rows[0]["text"]
    page.select_option("#outcome", label="Now abstains")
    page.select_option("#order", "sure")
    reasons = page.locator("#list .cw-abstains").all_text_contents()
    assert reasons == [f"abstains: {row['abstain_reason']}" for row in rows[:25]]


def said(task, probabilities, abstain):
    probabilities, doubt = np.array(probabilities), np.where(abstain, 1.0, -1.0)
    return Predictions(probabilities, probabilities, *task.decide(probabilities), doubt, doubt > 0)


def label_scores(task, labels, predictions, out_of_scope=None):
    rows = EvaluatedRows.of(task, ["text"] * len(labels), labels, predictions, out_of_scope)
    return Evaluation.of(rows, Provenance()).to_json()


def test_two_choices_are_scored_together():
    task = Task([Choice(["good", "bad"]), Choice(["food", "film"])])
    predictions = said(task, [[0.9, 0.1, 0.8, 0.2]] * 2, [False] * 2)
    rows = EvaluatedRows.of(task, ["text"] * 2, [["good", "food"], ["good", "film"]], predictions)
    scores = Evaluation.of(rows, Provenance())
    assert (scores.accuracy, scores.confusion) == (0.5, [[[2, 0], [0, 0]], [[1, 0], [1, 0]]])
    assert scores.tables()[0].rows[2] == ["food", "50.0%", "100.0%", "66.7%", "1"]


def test_abstaining_is_right_out_of_scope_and_wrong_in_scope():
    task, labels = Task.choice([*"ab"]), ["a", "a", "b", "oos", "oos", "oos"]
    predictions = said(task, [[0.9, 0.1]] * 6, [False, True, False, True, True, False])
    plain, scoped = label_scores(task, labels, predictions), label_scores(task, labels, predictions, "OOS")
    assert (plain["accuracy"], scoped["accuracy"], scoped["covered_accuracy"]) == (2 / 6, 3 / 6, 1 / 3)
    assert (scoped["confusion"], scoped["unseen_labels"]) == ([[1, 0, 1], [1, 0, 0], [1, 0, 2]], [])
    shares = dict.fromkeys(["rejected", "in_scope_accuracy", "in_scope_coverage"], 2 / 3)
    assert scoped["out_of_scope"] == {"label": "oos", "rows": 3, **shares}
    assert scoped["ece"] == pytest.approx(0.9 - 2 / 3)


def test_a_class_of_the_model_or_no_label_at_all_also_rejects():
    task, tags = Task.choice(["a", "other"]), Task.yes_or_no([*"ab"])
    assert label_scores(task, ["other"] * 2, said(task, [[0, 1], [1, 0]], [False, True]), "other")["accuracy"] == 1
    predictions = said(tags, [[0.1, 0.1], [0.1, 0.1], [0.9, 0.1]], [False] * 3)
    assert label_scores(tags, [["oos"], [], ["oos"]], predictions, "oos")["accuracy"] == 2 / 3


def test_out_of_scope_rows_on_the_command_line(cli, model_folder, tmp_path):
    rows = [*zip(*fresh.reviews(12, seed=4), strict=True), *((f"zebra quark {n}", "NONE") for n in range(4))]
    data.write_rows(({"text": text, "label": label} for text, label in rows), tmp_path / "live.csv")
    command = ["evaluate", model_folder, tmp_path / "live.csv"]
    assert "give it as --out-of-scope" in cli(*command)[2]
    code, out, error = cli(*command, "--out-of-scope", "NONE", "--against", model_folder, "-o", tmp_path / "r.html")
    assert code == 0 and "not in training" not in out + error
    assert "Out of scope (4 rows): rejected" in out and "Out of scope (4 rows)" in (tmp_path / "r.html").read_text()
