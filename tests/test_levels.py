"""Models of several label columns, through Python and the commands."""

import functools
import json

import numpy as np
import pandas as pd
import pytest
from tickets import APART, LEVELS, MOODS, PATHS, TREE, tickets
from tiny import THINGS

from clausewise import InputError, TextClassifier, audit, summarize

pytestmark = pytest.mark.filterwarnings("ignore::clausewise.core.errors.DataWarning")

MIXED = ["mood", *LEVELS]
KINDS = pytest.mark.parametrize("columns", [LEVELS, APART, MIXED], ids=["levels", "apart", "mixed"])
TEST = tickets(160, 1)


def with_blanks(rows, columns):
    rows = rows.copy()
    rows.loc[::5, columns[-1]] = None
    rows.loc[2::10, columns[0]] = None
    return rows


@pytest.fixture(scope="module")
def folder(backbone, tmp_path_factory):
    """From some label columns to a saved model of them. Its rows have blanks, and some do not say their child."""

    @functools.cache
    def train(*columns):
        rows, path = with_blanks(tickets(900, vague=0.12), columns), tmp_path_factory.mktemp("levels") / "model"
        TextClassifier(backbone("textcnn", filters=24), epochs=4).fit(rows.text, rows[[*columns]]).save(path)
        return path

    return lambda columns: train(*columns)


@pytest.fixture
def model(folder):
    return lambda columns: TextClassifier.load(folder(columns))


@KINDS
def test_a_prediction_is_a_list_in_the_columns_order_and_each_answer_agrees(model, columns):
    own = model(columns)
    assert own.predict(TEST.text).shape == (160, len(columns))
    assert own.score(TEST.text, TEST[columns]) > 0.95
    *rows, blank = own.predict_rows([*TEST.text[:8], ""])
    for row, predicted in zip(rows, own.predict(TEST.text[:8]), strict=True):
        assert [*row["answers"]] == columns
        assert row["prediction"] == [each["prediction"] for each in row["answers"].values()] == [*predicted]
        assert row["abstain"] == any(each["abstain"] for each in row["answers"].values())
        assert row["confidence"] == pytest.approx(min(each["confidence"] for each in row["answers"].values()))
        assert [sum(each["probabilities"].values()) for each in row["answers"].values()] == pytest.approx(
            [1] * len(columns)
        )
    assert blank["sure_of"] == [None] * len(columns)


def test_every_prediction_is_a_path_even_for_texts_that_mix_two(model):
    mixed = [f"about my payment, {words}." for children in TREE.values() for words in children.values()]
    assert {*map(tuple, model(LEVELS).predict([*mixed, "zebra", *TEST.text]))} <= PATHS


def test_a_model_that_is_unsure_of_the_child_answers_the_parent(model):
    own, vague = model(LEVELS), tickets(80, 2, vague=1.0)
    rows = own.predict_rows(vague.text)
    unsure = [(row["sure_of"], parent) for row, parent in zip(rows, vague.category, strict=True) if row["abstain"]]
    assert len(unsure) > 20
    assert np.mean([sure == [parent, None] for sure, parent in unsure]) > 0.9
    scores = own.evaluate(vague.text, vague[LEVELS])
    assert scores["any_level"]["coverage"] == np.mean([row["sure_of"][0] is not None for row in rows])
    assert scores["any_level"]["coverage"] > scores["coverage"] + 0.25
    assert own.predict_rows(["zebra giraffe"])[0]["sure_of"] == [None, None]


def test_with_a_target_the_deepest_answers_reach_it_on_more_rows_than_the_leaves(model):
    rows, test = tickets(600, 6, vague=0.5), tickets(600, 7, vague=0.5)
    scores = model(LEVELS).calibrate(rows.text, rows[LEVELS], target_accuracy=0.95).evaluate(test.text, test[LEVELS])
    assert scores["any_level"]["covered_accuracy"] > 0.93
    assert scores["any_level"]["coverage"] > max(0.9, scores["coverage"] + 0.25)


def test_each_column_is_scored_on_the_rows_that_fill_it(model):
    rows = TEST.copy()
    rows.loc[:19, "subcategory"], rows.loc[20:29, "subcategory"], rows.loc[30:69, "mood"] = None, "new", None
    scores, predicted = model(MIXED).evaluate(rows.text, rows[MIXED]), model(MIXED).predict(rows.text)
    right = pd.DataFrame(predicted == rows[MIXED].to_numpy(), columns=MIXED)
    right["subcategory"] &= right["category"]
    for name, own in scores["questions"].items():
        assert (own["rows"], own["accuracy"]) == (
            rows[name].count(),
            pytest.approx(right[name][rows[name].notna()].mean()),
        )
    assert scores["accuracy"] == pytest.approx((right | rows[MIXED].isna()).all(axis=1).mean())


@pytest.mark.parametrize("name", ["textcnn", "bert"])
def test_rows_that_give_only_a_parent_teach_it(backbone, name):
    rows = tickets(240)
    more = pd.DataFrame(
        {
            "text": [f"the {word} {n}" for n in range(20) for word in ("meal was awful", "film was dull")],
            "category": ["billing", "account"] * 20,
        }
    )
    rows = pd.concat([rows, more], ignore_index=True)
    own = TextClassifier(backbone(name), epochs=6).fit(rows.text, rows[LEVELS])
    assert own.predict(more.text[:2])[:, 0].tolist() == ["billing", "account"]
    assert len(own.classes_) == len(PATHS)


def test_a_column_that_only_some_rows_can_fill_abstains_and_is_not_counted_for_the_others(backbone, tmp_path):
    rows, test = (each.assign(category=each.category.where(each.mood == "angry")) for each in (tickets(900), TEST))
    TextClassifier(backbone("textcnn"), epochs=5).fit(rows.text, rows[["mood", "category"]]).save(tmp_path / "model")
    own = TextClassifier.load(tmp_path / "model")
    for row in own.predict_rows([*test.text, "no hurry at all, sent by mail."]):
        if row["prediction"][0] != "angry":
            assert (row["sure_of"][1], row["confidence"]) == (None, row["answers"]["mood"]["confidence"])
    assert own.evaluate(test.text, test[["mood", "category"]])["questions"]["category"]["accuracy"] > 0.95
    shares = {name: each["share"] for name, each in own.summarize(test.text)["levels"]["category"].items()}
    assert shares == pytest.approx((test.category.value_counts() / len(test)).to_dict(), abs=0.03)


def test_suggest_adds_the_models_columns_and_passes_over_rows_that_fill_them(folder, cli, tmp_path):
    TEST[["text", "category"]].assign(category=TEST.category.where(TEST.index < 100)).to_csv(
        tmp_path / "a.csv", index=False
    )
    assert cli("suggest", folder(LEVELS), tmp_path / "a.csv", "-o", tmp_path / "b.csv")[0] == 0
    chosen = pd.read_csv(tmp_path / "b.csv")
    assert (chosen[LEVELS].isna().all(axis=None), chosen.row.min() > 100, "label" in chosen) == (True, True, False)
    chosen.assign(**{name: TEST[name][chosen.row - 1].to_numpy() for name in LEVELS}).to_csv(
        tmp_path / "b.csv", index=False
    )
    assert cli("train", tmp_path / "b.csv", "--from", folder(LEVELS), "-o", tmp_path / "newer")[0] == 0


def test_one_column_of_paths_predicts_as_before_and_has_levels(backbone):
    rows, paths = tickets(), (TEST.category + " > " + TEST.subcategory).tolist()
    own = TextClassifier(backbone("textcnn"), epochs=6).fit(rows.text, rows.category + " > " + rows.subcategory)
    assert own.predict(TEST.text).tolist() == paths
    (row,) = own.predict_rows(TEST.text[:1])
    assert (row["prediction"], set(row["probabilities"])) == (paths[0], set(paths))
    assert [each["prediction"] for each in row["answers"].values()] == paths[0].split(" > ")
    assert [*own.evaluate(TEST.text, paths)["questions"]] == ["level 1", "level 2"]


@KINDS
@pytest.mark.parametrize("epochs", [None, 6])
def test_an_update_adds_a_class_to_any_column_and_keeps_the_others(model, columns, epochs):
    new = tickets(40, 3).assign(category="account", subcategory="zebra", mood="zebra")
    new["text"] = [f"about my profile, zebra zebra, zebra stripes, {text.split(', ', 3)[-1]}" for text in new.text]
    rows = with_blanks(pd.concat([tickets(320, 4), new], ignore_index=True), columns)
    old = model(columns)
    newer = old.update(rows.text, rows[columns], epochs=epochs)
    added = set(newer.classes_) - set(old.classes_)
    assert {name.split()[-1] for name in added} == {"zebra"}
    assert newer.score(new.text, new[columns]) > 0.9
    assert newer.score(TEST.text, TEST[columns]) > 0.9


def test_an_update_with_a_parent_alone_corrects_it(model):
    text = "about my parcel, money back, anyway, sent by mail."
    other = next(name for name in ("billing", "delivery") if name != model(LEVELS).predict([text])[0, 0])
    assert model(LEVELS).update([text], [[other, None]]).predict([text])[0, 0] == other


@KINDS
def test_marks_train_with_any_columns(backbone, columns):
    rows = with_blanks(tickets(), columns)
    marks = [[(0, text.index(", ticket"))] if at % 2 else None for at, text in enumerate(rows.text)]
    own = TextClassifier(backbone("textcnn"), epochs=5).fit(rows.text, rows[columns], rationales=marks)
    assert own.training_["marked_rows"] > 100
    assert own.score(TEST.text, TEST[columns]) > 0.9


def test_the_report_opens_with_each_column_and_explains_the_one_that_is_wrong(model, tmp_path):
    rows = TEST.copy()
    rows.loc[0, "channel"] = {"mail": "other", "other": "mail"}[TEST.channel[0]]
    model(APART).evaluate(rows.text, rows[APART], report=tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.index("Each label column") < page.index("Exactly right")
    assert f"<bdi>channel: {TEST.channel[0]}</bdi>" in page.partition('id="mistakes"')[2].partition('id="drivers"')[0]


def test_a_column_a_parent_and_a_class_can_each_be_explained(model):
    text = "about my parcel, a crushed box, no hurry at all, sent by mail."
    asked = [None, "category", "delivery", "subcategory", "damaged", "billing"]
    for method in ("occlusion", "shapley", "gradients"):
        found = model(MIXED).explain([text], method, label=asked)
        assert [each.explained.split(": ")[-1] for each in found] == [
            *("calm", "delivery", "delivery", "delivery > damaged", "delivery > damaged", "billing")
        ]
        assert found[0].evidence == f"{MOODS['calm']},"
        assert "a crushed box" in found[3].evidence
        assert [each.is_predicted for each in found] == [True] * 5 + [False]


def test_the_shapley_values_of_a_parent_add_up_to_its_probability(model):
    text = "about my parcel, anyway, sent by mail."
    (found,), (row,) = model(LEVELS).explain([text], "shapley", label="category"), model(LEVELS).predict_rows([text])
    total = found.baseline + sum(span.score for span in found.spans)
    assert total == pytest.approx(row["answers"]["category"]["confidence"], abs=1e-4)


def test_audit_finds_a_wrong_parent_and_a_wrong_answer_among_blanks(backbone):
    rows = with_blanks(tickets(240), MIXED)
    rows.loc[1, "category"], rows.loc[3, "mood"] = "delivery", next(each for each in MOODS if each != rows.mood[3])
    found = audit(rows.text, rows[MIXED], backbone=backbone("textcnn"))
    assert {each["row"] for each in found[:2]} == {2, 4}
    assert [each["suggested"] for each in sorted(found[:2], key=lambda each: each["row"])] == (
        tickets(240).loc[[1, 3], MIXED].to_numpy().tolist()
    )


@KINDS
def test_a_summary_counts_each_parent_and_each_column(model, columns):
    rows = tickets(240, 5, vague=0.12)
    summary = model(columns).summarize(rows.text)
    assert [*summary["levels"]] == (["category"] if columns == LEVELS else columns)
    for name, true in rows[columns[0]].value_counts(normalize=True).items():
        own = summary["levels"][columns[0]][name]
        assert own["share"] == pytest.approx(sum(summary["classes"][label]["share"] for label in own["classes"]))
        assert own["interval"][0] <= true <= own["interval"][1] < own["interval"][0] + 0.2


def test_a_summary_of_opinions_counts_a_text_once_for_a_theme(backbone):
    texts = [f"the {one} was great, the {other} was awful." for one in THINGS for other in THINGS if one != other]
    topics = [{"name": name, "theme": "trip" if name in ("hotel", "meal") else "cinema"} for name in THINGS]
    summary = summarize(texts, classes=topics, backbone=backbone("bert"))
    assert set(summary["levels"]["theme"]) == {"trip", "cinema"}
    for own in summary["levels"]["theme"].values():
        counts = [summary["classes"][label]["predicted"] for label in own["classes"]]
        assert max(counts) <= own["predicted"] <= min(sum(counts), len(texts))
    assert summary["levels"]["theme"]["cinema"]["predicted"] > 0


def test_a_model_with_levels_is_summarized_with_a_rating(backbone):
    rows = tickets(160)
    own = TextClassifier(backbone("bert"), epochs=2).fit(rows.text, rows[LEVELS])
    summary = own.summarize(rows.text, rating=rows.mood.map({"angry": 1, "other": 3, "calm": 5}))
    assert (set(summary["classes"]), set(summary["levels"]["level 1"])) == (set(own.classes_), set(TREE))


def test_out_of_scope_rows_name_it_in_the_first_column(model):
    rows = pd.concat([TEST, pd.DataFrame({"text": [f"zebra {n}" for n in range(20)], "mood": "none"})])
    tuned = model(APART).calibrate(rows.text, rows[APART], out_of_scope="none")
    assert tuned.evaluate(rows.text, rows[APART], out_of_scope="none")["out_of_scope"]["rejected"] > 0.9
    with pytest.raises(InputError, match="has 'none' in the first and leaves the others blank"):
        tuned.evaluate(rows.text, rows[APART].fillna("none"), out_of_scope="none")


def test_labels_of_another_shape_are_refused(model):
    with pytest.raises(InputError, match="label columns are 'category' and 'subcategory', and a row has 3 labels"):
        model(LEVELS).score(["a"], [["a", "b", "c"]])
    assert model(LEVELS).score(TEST.text, TEST[LEVELS[::-1]]) == model(LEVELS).score(TEST.text, TEST[LEVELS])


@KINDS
def test_the_commands_read_the_models_own_columns(folder, columns, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with_blanks(TEST, columns).to_csv("test.csv", index=False)
    own = folder(columns)
    for command in (
        ["calibrate", own, "test.csv", "-o", "tuned"],
        ["train", "test.csv", "--from", own, "-o", "newer"],
        ["evaluate", "newer", "test.csv", "--against", own, "--by", "channel", "-o", "report.html"],
        ["evaluate", "tuned", "test.csv", "--against", own, "--explanations", "-o", "report.html"],
        ["predict", "tuned", "test.csv", "--per-clause", "-o", "clauses.html"],
        ["predict", "tuned", "test.csv", "-o", "out.csv"],
        ["predict", "tuned", "test.csv", "-o", "out.parquet"],
        ["explain", own, "test.csv", "-o", "why.html"],
        ["suggest", own, "test.csv", "--label", "none", "-n", "3"],
        ["summarize", own, "test.csv", "--labelled", "test.csv", "--by", "channel", "-o", "summary.html"],
        ["inspect", own],
    ):
        code, _, errors = cli(*command)
        assert code == 0, (command, errors)
    assert (pd.read_csv("out.csv")[f"answers.{columns[0]}.prediction"] == TEST[columns[0]]).mean() > 0.95
    scores = json.loads(cli("evaluate", own, "test.csv", "--json")[1])
    rows = pd.read_csv("test.csv")
    assert scores == TextClassifier.load(own).evaluate(rows.text, rows[columns])
    rows.drop(columns=columns[-1]).to_csv("less.csv", index=False)
    code, _, errors = cli("evaluate", own, "less.csv")
    assert (code, f"lacks '{columns[-1]}'" in " ".join(errors.split())) == (2, True)
    scores = json.loads(cli("evaluate", own, "less.csv", "--label", columns[0], "--json")[1])
    assert [scores["questions"][name]["rows"] for name in (columns[0], columns[-1])] == [144, 0]


def test_the_command_trains_and_compares_with_a_validation_file(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with_blanks(tickets(), MIXED).to_csv("train.csv", index=False)
    with_blanks(TEST, MIXED).to_csv("valid.csv", index=False)
    flags = [*(word for name in MIXED for word in ("--label", name)), "--backbone", "textcnn:filters=12,embedding=16"]
    code, _, errors = cli("train", "train.csv", "--valid", "valid.csv", "-o", "model", "--epochs", "2", *flags)
    assert (code, "category > subcategory nest" in " ".join(errors.split())) == (0, True)
    assert json.loads(cli("inspect", "model", "--json")[1])["questions"] == [["mood"], LEVELS]
    for command in (
        ["compare", "train.csv", "--seeds", "1", "--epochs", "1"],
        ["train", "train.csv", "-o", "small", "--teacher", "model", "--epochs", "1"],
    ):
        code, _, errors = cli(*command, *flags)
        assert code == 0, errors


@KINDS
def test_the_server_gives_the_same_answers(model, columns):
    from fastapi.testclient import TestClient

    from clausewise.server.app import create_app
    from clausewise.server.limits import Limits

    own = model(columns)
    with TestClient(
        create_app(own.predictor_, Limits(), name="model", token=None, hosts=()), base_url="http://127.0.0.1"
    ) as client:
        served = client.post("/predict", json={"texts": [*TEST.text[:3], ""]}).json()["results"]
        assert client.get("/info").json()["label_columns"] == columns
        assert "sure_of" in client.get("/openapi.json").text
    rows = own.predict_rows([*TEST.text[:3], ""])
    assert [(row["prediction"], row["sure_of"]) for row in served] == [
        (row["prediction"], row["sure_of"]) for row in rows
    ]


@pytest.mark.slow
@pytest.mark.parametrize("columns", [LEVELS, MIXED], ids=["levels", "mixed"])
def test_an_export_and_the_fast_path_give_the_same_answers(backbone, columns, tmp_path):
    rows = with_blanks(tickets(900), columns)
    own = TextClassifier(backbone("bert"), epochs=2).fit(rows.text, rows[columns])
    own.export(tmp_path / "onnx", texts=TEST.text, labels=TEST[columns])
    own.save(tmp_path / "model")
    exact = own.predict_rows(TEST.text)
    exported = TextClassifier.load(tmp_path / "onnx").predict_rows(TEST.text)
    assert [row["sure_of"] for row in exported] == [row["sure_of"] for row in exact]
    fast = TextClassifier.load(tmp_path / "model", fast=True).predict_rows(TEST.text)
    assert np.mean([one["prediction"] == other["prediction"] for one, other in zip(fast, exact, strict=True)]) > 0.9
