"""Ordered labels: finding the order, the expected rating, and what each operation makes of it."""

import asyncio
import json
import re
import shutil

import httpx
import needs
import numpy as np
import pandas as pd
import pytest
import tiny
from scipy.stats import ttest_rel
from sklearn.metrics import cohen_kappa_score

import clausewise
from benchmarks.ordered import RATED, rated
from clausewise import ATMix, TextClassifier
from clausewise.core.errors import DataWarning, InputError
from clausewise.core.progress import Reporter
from clausewise.data import write_rows
from clausewise.server.app import create_app
from clausewise.server.limits import Limits
from clausewise.task.examples import usable
from clausewise.training.options import Options
from clausewise.training.order import ordering

NAMES = ["worst", "poor", "fair", "fine", "best"]


def decimals(stars):
    return [round(min(5, max(1, star + (row * 7 % 9 - 4.5) / 9)), 1) for row, star in enumerate(stars)]


def as_file(path, texts, **columns):
    write_rows(pd.DataFrame({"text": texts, **columns}).to_dict("records"), path)
    return path


@pytest.fixture(scope="module")
def small(backbone):
    """Trains a tiny BERT."""

    def fit(texts, labels, *, epochs=2, ordered=None, augment="none", **arguments):
        return TextClassifier(backbone("bert"), augment, epochs=epochs, ordered=ordered).fit(texts, labels, **arguments)

    return fit


@pytest.fixture(scope="module")
def stars(small):
    return small(*tiny.ratings(400), epochs=8)


@pytest.fixture(scope="module")
def saved(stars, tmp_path_factory):
    stars.save(folder := tmp_path_factory.mktemp("ordered") / "model")
    return folder


def is_ordered(model):
    return model.describe()["scale"] is not None


def test_an_order_that_the_texts_show_is_found_and_noted(stars):
    assert stars.describe()["scale"] == [1, 2, 3, 4, 5]
    assert any("order shows in the texts" in note and "ordered=False" in note for note in stars.notes_)
    assert stars.training_["held_out_mean_error"] < 0.5 < stars.training_["held_out_within_one"]


@pytest.mark.parametrize("name", ["bert", "textcnn"])
def test_class_numbers_without_an_order_stay_plain(backbone, name):
    texts, labels = tiny.ratings(300)
    model = TextClassifier(backbone(name), "none", epochs=1)
    assert is_ordered(model.fit(texts, labels))
    assert not is_ordered(model.fit(texts, [[2, 4, 0, 3, 1][star - 1] for star in labels]))
    topics = [f"{text} the {tiny.THINGS[row % 5]}" for row, text in enumerate(tiny.reviews(300)[0])]
    assert not is_ordered(model.fit(topics, labels))
    assert "expected" not in model.predict_rows(texts[:1])[0]
    with pytest.raises(InputError, match="not ordered"):
        model.predict_expected(texts)


def test_the_order_can_be_turned_off_and_a_code_for_no_answer_keeps_it_off(small):
    texts, labels = tiny.ratings(200)
    assert not is_ordered(small(texts, labels, ordered=False))
    assert not is_ordered(small(texts, [99 if star == 5 else star for star in labels]))


@pytest.mark.parametrize("slip", ["great", 44])
def test_a_slip_among_ratings_is_named_with_its_row(small, slip):
    texts, labels = tiny.ratings(200)
    labels[6] = slip
    with pytest.raises(InputError, match=rf"no place for {slip!r} \(row 7\)"):
        small(texts, labels, ordered=True)
    with pytest.raises(InputError, match=rf"no place for {slip!r} \(column 'stars', row 7\)"):
        small(texts, pd.DataFrame({"other": tiny.ratings(200)[1][::-1], "stars": labels}), ordered=True)
    with pytest.warns(DataWarning, match=rf"order shows in the texts, but a scale has no place for {slip!r}"):
        assert not is_ordered(small(texts, labels))


def test_a_model_that_knows_nothing_of_the_scale_gets_a_warning(small):
    texts, labels = tiny.ratings(100)
    with pytest.warns(DataWarning, match="no nearer than always expecting the mean"):
        small(texts, labels, ordered=True, validation=(tiny.ratings(30, 1)[0], [6 - star for star in labels[:30]]))


def test_a_folder_with_a_broken_scale_is_refused(saved, tmp_path):
    path = shutil.copytree(saved, tmp_path / "model") / "clausewise.json"
    manifest = json.loads(path.read_text(encoding="utf-8"))
    for values in ([1, 2, 3], [1, 2, 2, 4, 5], [1, 2, None, 4, 5]):
        manifest["questions"][0]["values"] = values
        path.write_text(json.dumps(manifest), encoding="utf-8")
        with pytest.raises(InputError, match="not valid"):
            TextClassifier.load(path.parent)


@pytest.mark.download
@pytest.mark.parametrize("name", ["sst5", "yelp-full", "ag-news", "trec6", "dbpedia14", "banking77"])
def test_the_order_is_found_in_real_ratings_and_in_no_other_real_labels(name):
    needs.shared(f"data/{name}")
    texts, labels = rated(name, "train", 400)
    rows = usable(texts, np.unique(labels, return_inverse=True)[1])
    assert bool(ordering(None, [], None, Options(), Reporter()).applied(rows).scales) == (name in RATED)


def test_expected_is_the_mean_under_the_probabilities_and_survives_saving(stars, saved):
    texts, labels = tiny.ratings(60, 1)
    expected = stars.predict_expected(texts)
    assert expected == pytest.approx(stars.predict_proba(texts) @ stars.classes_)
    assert np.abs(expected - labels).mean() < 0.6
    *rows, blank = TextClassifier.load(saved).predict_rows([*texts, " "])
    assert [row["expected"] for row in rows] == pytest.approx(expected, abs=1e-5)
    assert blank["expected"] is None
    assert stars.predict_frame(pd.DataFrame({"text": texts}))["expected"].tolist() == pytest.approx(expected)
    (row,) = stars.predict_clauses(["the film was great, the plot was awful."])
    assert row["spans"][0]["expected"] > row["spans"][1]["expected"]


def test_names_take_their_order_from_classes_or_from_an_ordered_category(small):
    texts, labels = tiny.ratings(150)
    names = [NAMES[star - 1] for star in labels]
    model = small(texts, names, ordered=True, classes=NAMES)
    values = [1 + NAMES.index(name) for name in model.classes_]
    assert model.predict_expected(texts) == pytest.approx(model.predict_proba(texts) @ values)
    assert small(texts, pd.Series(pd.Categorical(names, NAMES, ordered=True))).describe()["labels"] == NAMES
    assert not is_ordered(small(texts, names, classes=NAMES))


@pytest.mark.parametrize(
    ("labels", "classes", "message"),
    [
        (["low", "high"], None, "no place for 'low' and 'high'.*classes"),
        (["low", "high", "middling"], ["low", "high"], r"no place for 'middling' \(rows 3, 6"),
        ([["a", "b"], ["a"]], None, "one label a row"),
        (["4/5", "3/5", "8/10"], None, "one scale"),
    ],
)
def test_what_has_no_order_is_refused(small, labels, classes, message):
    with pytest.raises(InputError, match=message):
        small(tiny.ratings(12)[0], (labels * 6)[:12], ordered=True, classes=classes)


def test_ratings_as_people_save_them_give_the_model_of_the_clean_ones(small):
    texts, labels = tiny.ratings(100)
    ways = ["{} stars", "{} stars", "{}/5", "{},0", "{}.0 out of 5 stars", "{} stars", "{} Stars"]
    saved = [ways[row % 7].format(star) for row, star in enumerate(labels)]
    with pytest.warns(DataWarning, match="no rating count as blank"):
        model = TextClassifier("textcnn:embedding=8", epochs=2).fit([*texts, "the bus"], [*saved, "n/a"])
    clean = TextClassifier("textcnn:embedding=8", epochs=2, ordered=True).fit(texts, labels)
    assert model.classes_.tolist() == [f"{star} stars" for star in range(1, 6)]
    assert model.predict_expected(texts) == pytest.approx(clean.predict_expected(texts))


def test_decimals_train_from_a_file_and_are_scored_unrounded(cli, encoder_folder, tmp_path):
    (texts, labels), (new, truth) = tiny.ratings(300), tiny.ratings(40, 1)
    train, test = (
        as_file(tmp_path / "a.csv", texts, rating=decimals(labels)),
        as_file(tmp_path / "b.csv", new, rating=decimals(truth)),
    )
    backbone = f"{encoder_folder('bert')}:learning_rate=0.003"
    code, _, told = cli("train", train, "-o", tmp_path / "model", "--backbone", backbone, "--epochs", 6)
    assert code == 0
    assert "steps of 1" in " ".join(told.split())
    scores = json.loads(cli("evaluate", tmp_path / "model", test, "--json")[1])
    expected = TextClassifier.load(tmp_path / "model").predict_expected(new)
    assert scores["unseen_labels"] == []
    assert scores["ordered"]["rmse"] == pytest.approx(np.sqrt(np.mean((expected - decimals(truth)) ** 2)), abs=1e-5)
    assert scores["ordered"]["rmse"] < 0.8


def test_a_rating_between_two_steps_is_learned_as_it_is(small):
    texts = [f"the {thing} was {word}" for thing in tiny.THINGS for word in ("great", "dull", "awful")] * 8
    spread = [f"we went on friday {row}" for row in range(12)], [1 + row / 3 for row in range(12)]
    model = TextClassifier("textcnn:embedding=16", epochs=30, ordered=True)
    model.fit(texts + spread[0], [4.6, 3.3, 1.4] * 64 + spread[1], validation=(["the bus was great"], [4.6]))
    assert model.classes_.tolist() == [1, 2, 3, 4, 5]
    assert model.predict_expected(texts[:3]) == pytest.approx([4.6, 3.3, 1.4], abs=0.15)


def test_evaluate_leads_with_the_ordered_scores_and_lists_the_furthest_off(stars, saved, cli, tmp_path):
    texts, labels = tiny.ratings(60, 2)
    labels[10], labels[24] = 5, 2
    predicted, expected = stars.predict(texts), stars.predict_expected(texts)
    scores = stars.evaluate(texts, labels)["ordered"]
    assert scores["mean_error"] == pytest.approx(np.abs(predicted - labels).mean())
    assert scores["within_one"] == pytest.approx((np.abs(predicted - labels) <= 1).mean())
    assert scores["rmse"] == pytest.approx(np.sqrt(np.square(expected - labels).mean()))
    assert scores["kappa"] == pytest.approx(cohen_kappa_score(labels, predicted, weights="quadratic"))
    assert [(each["row"], each["label"]) for each in scores["furthest"][:2]] == [(11, 5), (25, 2)]

    code, _, _ = cli("evaluate", saved, as_file(tmp_path / "test.csv", texts, stars=labels), "-o", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    shown = cli("evaluate", saved, tmp_path / "test.csv")[1]
    assert code == 0
    assert shown.index("Mean error") < shown.index("Furthest off") < shown.index("Precision")
    assert page.index("Mean error") < page.index("Within one") < page.index("Kappa") < page.index("Macro F1")
    assert page.index("furthest off</h2>") < page.index("Row 11<") < page.index("Row 25<")


def test_slices_and_changes_lead_with_the_mean_error(stars, saved, small, cli, tmp_path):
    texts, labels = tiny.ratings(60, 2)
    shops = ["north", "south"] * 29 + ["south", "west"]
    (weak := small(*tiny.ratings(40), epochs=1, ordered=True)).save(tmp_path / "weak")
    now, before = (np.abs(model.predict(texts) - labels) for model in (stars, weak))
    scores = stars.evaluate(texts, labels, by=shops, against=weak)
    change, north = scores["against"]["ordered"], scores["slices"]["north"]
    assert (change["mean_error"], change["difference"]) == pytest.approx((before.mean(), (now - before).mean()))
    assert change["verdict"] == "better"
    assert change["interval"] == pytest.approx(list(ttest_rel(now, before).confidence_interval()))
    assert north["ordered"]["mean_error"] == pytest.approx(now[:58:2].mean())
    assert north["against"]["ordered"]["difference"] == pytest.approx((now - before)[:58:2].mean())
    assert scores["slices"]["west"]["ordered"]["interval"] is None

    rows = as_file(tmp_path / "test.csv", texts, stars=labels, shop=shops)
    shown = cli("evaluate", saved, rows, "--by", "shop", "--against", tmp_path / "weak")[1]
    assert re.search(r"shop +Rows +Mean error", shown)
    assert shown.index("Mean error against") < shown.index("Accuracy against")
    assert "The mean error changed by -" in shown


def test_compare_judges_ordered_labels_by_the_mean_error(backbone, tmp_path):
    (texts, labels), test = tiny.ratings(150), tiny.ratings(60, 2)
    found = clausewise.compare(
        texts,
        decimals(labels),
        backbones=backbone("textcnn"),
        augments="none",
        seeds=2,
        epochs=1,
        test=test,
        report=tmp_path / "page.html",
    )
    network, baseline = found["ordered"]["results"]
    assert (found["metric"], found["ordered"]["metric"]) == ("accuracy", "mean_error")
    assert network["scores"] == [run["mean_error"] for run in network["runs"]]
    assert baseline["mean"] < 0.5 < network["mean"]
    assert baseline["difference"] < 0 and baseline["verdict"] != "worse"
    assert "in mean error" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_labels_off_the_scale_are_scored_apart(stars):
    texts, labels = tiny.ratings(30, 3)
    with pytest.warns(DataWarning):
        scores = stars.evaluate(
            [*texts, "the bus", "it rained", "my sister", "friday"], [*labels, "spam", "n/a", 7.2, 44]
        )
    assert (scores["rows"], scores["unseen_labels"]) == (33, [7, "spam", 44])
    assert scores["ordered"]["furthest"][0]["label"] == 7.2


def test_audit_ranks_by_the_distance_from_the_expected_rating(backbone):
    texts, labels = tiny.ratings(200)
    labels[0], labels[4], labels[2] = 5, 2, 4
    rows = clausewise.audit(
        texts, [NAMES[star - 1] for star in labels], ordered=True, classes=NAMES, backbone=backbone("bert")
    )
    assert [(row["row"], row["suspect"]) for row in rows[:2]] == [(1, True), (5, True)]
    assert [row["score"] for row in rows] == pytest.approx(
        [abs(row["expected"] - labels[row["row"] - 1]) / 4 for row in rows]
    )
    assert not next(row for row in rows if row["row"] == 3)["suspect"]


@pytest.mark.parametrize("method", ["combined", "alone", "occlusion", "shapley", "gradients"])
def test_a_clause_moves_the_rating_up_or_down_whatever_is_predicted(stars, method):
    good, bad = "the film was great,", "the plot was awful,"
    texts = [f"{good} {good} {bad} the meal was lovely.", f"{bad} {bad} {good} the meal was dull."]
    high, low = stars.explain(texts, method=method)
    assert (high.expected, low.expected) == pytest.approx(stars.predict_expected(texts), abs=1e-5)
    assert high.spans[0].score > high.spans[2].score
    assert low.spans[0].score < low.spans[2].score
    assert low.evidence != good
    if method in ("combined", "shapley"):
        assert sum(span.score for span in low.spans) == pytest.approx(low.expected - low.baseline, abs=1e-4)


def test_the_scores_of_a_long_text_add_up_from_the_mean_rating(stars):
    (found,) = stars.explain([" ".join(["the film was great,", "the plot was awful,", "the meal was dull,"] * 8)])
    scores = [span.score for span in found.spans]
    assert found.baseline == pytest.approx(3, abs=0.05)
    assert sum(scores) == pytest.approx(found.expected - found.baseline, abs=1e-4)
    assert 0.5 > scores[0] > 0 > scores[1] > -0.5


def test_a_score_is_the_change_of_the_expected_rating_unless_a_class_is_named(stars):
    text = "the film was great, the plot was awful."
    (found,), (of_class,) = (
        stars.explain([text], method="occlusion"),
        stars.explain([text], method="occlusion", label=1),
    )
    whole, without = stars.predict_expected([text, "the film was great,"])
    assert found.spans[1].score == pytest.approx(whole - without, abs=1e-4)
    assert found.spans[1].score < 0 < of_class.spans[1].score
    assert "expected" in found.to_dict()
    assert "expected" not in of_class.to_dict()
    assert "moves the rating" in found._repr_html_()


def test_atmix_mixes_the_rows_that_are_furthest_off(small):
    texts, labels = tiny.ratings(300)
    flipped = {texts[row] for row in range(0, 40, 5)}
    labels[0:40:5] = [5] * 8
    model = small(texts, labels, ordered=True, augment=ATMix(max_targets=4), epochs=4, validation=tiny.ratings(20, 5))
    assert {mix["target"] for mix in model.mixes_ if mix["epoch"] == 4} <= flipped
    assert model.history_[-1]["targets"] == 4


def test_an_update_keeps_the_scale_and_may_lengthen_it(stars):
    texts, labels = tiny.ratings(40, 4)
    assert stars.update(texts, decimals(labels)).describe()["scale"] == [1, 2, 3, 4, 5]
    worse = [f"{aside}, {other}" for aside in tiny.ASIDES for other in tiny.ASIDES]
    longer = stars.update(worse, [0] * 25)
    assert longer.describe()["scale"] == [1, 2, 3, 4, 5, 0]
    assert longer.predict_expected(worse[:1])[0] < 1
    with pytest.warns(DataWarning, match="no longer ordered"):
        assert not is_ordered(stars.update(worse, ["spam"] * 25))


def test_an_update_can_add_or_drop_the_order(small, saved, cli, tmp_path):
    data = as_file(tmp_path / "new.csv", tiny.ratings(20, 6)[0], stars=tiny.ratings(20, 6)[1])
    assert cli("train", data, "--from", saved, "--no-ordered", "-o", tmp_path / "plain")[0] == 0
    as_file(data, tiny.ratings(20, 6)[0], stars=["n/a", *(f"{star} stars" for star in tiny.ratings(20, 6)[1][1:])])
    assert cli("train", data, "--from", tmp_path / "plain", "--ordered", "-o", tmp_path / "again")[0] == 0
    assert [is_ordered(TextClassifier.load(tmp_path / name)) for name in ("plain", "again")] == [False, True]


def test_a_student_follows_its_teacher(stars):
    texts, labels = tiny.ratings(30, 7)
    student = TextClassifier("textcnn:embedding=8", epochs=1).fit(texts, labels, teacher=stars)
    assert student.describe()["scale"] == [1, 2, 3, 4, 5]


def test_a_scale_is_one_of_several_questions(small):
    texts, labels = tiny.ratings(200)
    first = [text.split()[1] for text in texts]
    frame = pd.DataFrame(
        {"thing": first, "stars": [None, "n/a", *decimals(labels)[2:]], "mood": [NAMES[star - 1] for star in labels]}
    )
    with pytest.warns(DataWarning, match="no rating"):
        model = small(texts, frame, ordered=True, classes=NAMES, epochs=6)
    new, truth = tiny.ratings(30, 8)
    answers = model.predict_rows(new)[4]["answers"]
    assert "expected" not in answers["thing"]
    assert model.predict_expected(new)[4] == pytest.approx([answers[name]["expected"] for name in ("stars", "mood")])
    scores = model.evaluate(new, pd.DataFrame({"thing": "film", "stars": truth, "mood": None}))["questions"]
    assert scores["stars"]["ordered"]["rmse"] == pytest.approx(
        np.sqrt(np.mean((model.predict_expected(new)[:, 0] - truth) ** 2))
    )
    assert "ordered" not in scores["thing"]
    assert model.explain(new[4:5], label="stars")[0].expected == pytest.approx(answers["stars"]["expected"], abs=1e-5)


def test_rating_columns_that_share_their_values_are_asked_apart(small):
    texts, labels = tiny.ratings(60)
    model = small(texts, pd.DataFrame({"food": labels, "staff": labels[::-1]}), ordered=True)
    assert model.predict_expected(texts).shape == (60, 2)


def test_the_server_gives_the_expected_rating(stars):
    texts = tiny.ratings(3, 9)[0]

    async def ask():
        transport = httpx.ASGITransport(create_app(stars.predictor_, Limits(), name="stars", token=None, hosts=None))
        async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1") as client:
            answers = [await client.post(path, json={"texts": texts}) for path in ("/predict", "/explain")]
            return [answer.json()["results"] for answer in answers], (await client.get("/info")).json()

    answers, info = asyncio.run(ask())
    for results in answers:
        assert [each["expected"] for each in results] == pytest.approx(stars.predict_expected(texts), abs=1e-5)
    assert info["scale"] == [1, 2, 3, 4, 5]


def test_marks_calibration_abstention_and_the_fast_path_keep_the_scale(small):
    texts, labels = tiny.ratings(300)
    marks = [[text.split(", ")[0]] if star in (1, 5) else None for text, star in zip(texts, labels, strict=True)]
    new, truth = tiny.ratings(100, 10)
    model = small(texts, labels, ordered=True, rationales=marks, epochs=6).calibrate(new, decimals(truth))
    exact = model.predict_expected(new)
    assert model.training_["marked_rows"] > 0
    assert np.abs(exact - truth).mean() < 0.7
    assert 0 < model.abstains(new).mean() < 0.5
    assert np.abs(model.set_params(fast=True).predict_expected(new) - exact).mean() < 0.1


@pytest.mark.slow
def test_an_export_gives_the_expected_rating_and_says_how(stars, saved, cli, tmp_path):
    code, shown, told = cli("export", saved, "-o", tmp_path / "onnx")
    texts = tiny.ratings(5, 9)[0]
    exported = TextClassifier.load(tmp_path / "onnx")
    values = json.loads((tmp_path / "onnx" / "clausewise.json").read_text(encoding="utf-8"))["questions"][0]["values"]
    assert code == 0
    assert "`values`" in shown + told
    assert exported.predict_expected(texts) == pytest.approx(stars.predict_expected(texts), abs=1e-3)
    assert exported.predict_proba(texts) @ values == pytest.approx(stars.predict_expected(texts), abs=1e-3)
