"""`summarize` in Python: its counts, where its errors come from, its reasons and its groups."""

import json
import random
from collections import Counter
from dataclasses import replace
from itertools import compress
from pathlib import Path

import fresh
import numpy as np
import pandas as pd
import pytest
import tiny

from clausewise import InputError, TextClassifier
from clausewise.analysis.clusters import find_clusters
from clausewise.analysis.counting import stand_apart
from clausewise.analysis.summary_numbers import Sampling
from clausewise.api.summarize import summarize
from clausewise.core.errors import DataWarning
from clausewise.discovery.words import StopWords
from clausewise.model.abstention import Abstention

RELEASED = Path(__file__).parent.parent / "fixtures" / "release-0.1.0"
PLANTED = {"the hotel was awful": 50, "the plot was dull": 25, "the meal was great": 30}


def planted():
    rng = random.Random(0)
    verdicts = rng.sample(list(PLANTED), sum(PLANTED.values()), counts=list(PLANTED.values()))
    return [f"{rng.choice(tiny.ASIDES)}, {verdict}." for verdict in verdicts]


def with_shares(good, bad, seed):
    """Of each class, a fifth of the texts read like the other's."""
    texts, labels = fresh.reviews(3 * max(good, bad), seed, noise=0.2)
    own = {name: [text for text, label in zip(texts, labels, strict=True) if label == name] for name in ("good", "bad")}
    return own["good"][:good] + own["bad"][:bad], ["good"] * good + ["bad"] * bad


@pytest.fixture(scope="module")
def model(trained):
    return trained("textcnn")


def test_labelled_rows_of_other_shares_correct_the_count(model):
    texts, _ = with_shares(100, 900, seed=1)
    summary = model.summarize(texts, labelled=with_shares(600, 400, seed=2))
    good, bad = summary["classes"]["good"], summary["classes"]["bad"]
    assert {"good": good["predicted"], "bad": bad["predicted"]} == Counter(model.predict(texts))
    assert good["predicted"] > 230
    assert good["share"] == pytest.approx(0.1, abs=0.05) == 1 - bad["share"]
    assert good["interval"][0] < 0.1 < good["interval"][1] < good["predicted"] / 1000
    assert (summary["rows"], summary["corrected"], summary["warnings"]) == (1000, True, [])
    assert summary["errors"] == {"source": "labelled", "rows": 1000, "simulated_rows": 0}
    assert json.loads(json.dumps(summary, allow_nan=False)) == summary


def test_few_held_out_rows_are_said_to_be_too_few_and_join_few_labelled_ones(model):
    with pytest.warns(DataWarning, match="16 labelled rows are too few"):
        summary = model.summarize(planted())
    low, high = summary["classes"]["good"]["interval"]
    assert low < 30 / 105 < high and high - low > 0.08
    errors = model.summarize(planted(), labelled=tiny.reviews(10, seed=5))["errors"]
    assert (errors["source"], errors["rows"]) == ("both", 26)


def test_a_few_shot_model_says_that_its_errors_are_out_of_fold(backbone):
    summary = TextClassifier(backbone("textcnn"), epochs=2).fit(*tiny.reviews(24)).summarize(planted())
    assert summary["errors"]["source"] == "out-of-fold"
    assert any("known only from models like it" in note for note in summary["notes"])


@pytest.mark.parametrize("name", ["textcnn", "onnx", "somebody else's"])
def test_a_model_without_measured_errors_gives_counts_marked_as_uncorrected(name, encoder_folder):
    old = TextClassifier.load(encoder_folder("bert", ("bad", "good")) if " " in name else RELEASED / name)
    texts, labels = tiny.reviews(20, seed=4)
    with pytest.warns(DataWarning, match="uncorrected"):
        summary = old.summarize(texts, by=["2024-01", "2024-02"] * 10)
    assert (summary["corrected"], summary["errors"]) == (False, None)
    assert all(
        (each["share"], each["interval"]) == (each["predicted"] / 20, None) for each in summary["classes"].values()
    )
    assert (summary["unfamiliar_rows"] is None) == (" " in name)
    assert old.summarize(texts, labelled=(texts, labels))["corrected"]


def test_reasons_are_the_deciding_clauses_with_their_counts_and_places(model):
    texts = ["", *planted()]
    summary = model.summarize(texts)
    found = {
        label: [(r["title"], r["rows"], r["interval"]) for r in own["reasons"]]
        for label, own in summary["classes"].items()
    }
    assert found == {
        "bad": [("the hotel was awful", 50, [50, 50]), ("the plot was dull", 25, [25, 25])],
        "good": [("the meal was great", 30, [30, 30])],
    }
    assert (summary["rows"], summary["blank_rows"]) == (105, 1)
    reason = summary["classes"]["bad"]["reasons"][1]
    assert reason["words"] == ["plot", "dull"]
    (quote,) = reason["quotes"]  # Copies are quoted once.
    text = texts[quote["row"] - 1]
    assert quote["text"] == text[quote["start"] : quote["end"]] == model.explain([text])[0].evidence


def test_a_large_file_is_sampled_and_yet_every_row_of_a_reason_is_counted(model, monkeypatch):
    monkeypatch.setattr(Sampling, "usual_rows", 400)
    bad = model.summarize(planted() * 20)["classes"]["bad"]
    assert bad["predicted"] == 1500 and bad["sampled"] <= 200
    assert [(reason["rows"], reason["interval"]) for reason in bad["reasons"]] == [(1000, [1000] * 2), (500, [500] * 2)]


def test_rows_that_fit_no_class_are_clustered_whole(trained):
    strange = "hotel hotel hotel hotel hotel hotel"
    with pytest.warns(DataWarning, match="of the texts fit no class"):
        summary = trained("bert").summarize([*tiny.reviews(40, seed=9)[0], *[f" {strange} "] * 20])
    first = summary["unfamiliar"][0]
    assert (first["title"], first["rows"]) == (strange, 20)
    assert first["quotes"][0] == {"row": 41, "start": 1, "end": 1 + len(strange), "text": strange}


def test_many_rows_that_fit_no_class_count_for_none(trained):
    model, (texts, labels) = trained("bert"), tiny.reviews(400, seed=9)
    answered = [*compress(zip(texts, labels, strict=True), ~model.abstains(texts))]
    texts = [text for name in ("good", "bad") for text in [text for text, label in answered if label == name][:100]]
    before = model.summarize(texts, labelled=tiny.reviews(200, seed=5))
    with pytest.warns(DataWarning, match="count for none"):
        after = model.summarize([*texts, *["hotel " * 6] * 100], labelled=tiny.reviews(200, seed=5))
    assert (before["unfamiliar_apart"], after["unfamiliar_apart"]) == (False, True)
    assert sum(own.get("set_aside", 0) for own in after["classes"].values()) == after["unfamiliar_rows"] >= 100
    for label, own in after["classes"].items():
        assert own["share"] == pytest.approx(before["classes"][label]["share"] * 2 / 3, abs=0.04)
        assert own["interval"][0] < 1 / 3 < own["interval"][1]
        assert not any("hotel hotel" in reason["title"] for reason in own["reasons"])


def test_texts_unlike_the_labelled_ones_get_a_warning(model):
    with pytest.warns(DataWarning, match="These texts differ from the rows that measured the errors"):
        model.summarize(tiny.ASIDES * 40, labelled=tiny.reviews(200, seed=5))


def clusters_of(model, passages, sizes):
    """With vectors that put each run of passages of these sizes together."""
    encoder = model.predictor_.encoder
    vectors = np.repeat(np.eye(encoder.width)[: len(sizes)], sizes, 0)
    return find_clusters(passages, vectors, np.zeros(encoder.width), 3, encoder, StopWords(passages))


def test_a_long_clause_gives_its_weightiest_words_as_the_title(model):
    rng = random.Random(0)
    noise = ["".join(rng.choices("abcdefgh", k=5)) for _ in range(5000)]
    passages = [
        " ".join([*rng.sample(noise, 20), "battery drains overnight", *rng.sample(noise, 20)]) for _ in range(6)
    ]
    (cluster,) = clusters_of(model, [*passages, "?!", "something else"], [6, 1, 1])
    assert sorted(cluster.places) == list(range(6))
    assert "battery drains overnight" in cluster.title and len(cluster.title) <= 70
    assert any(cluster.title in passage for passage in passages)


def test_german_reasons_have_no_stop_word_user_name_or_link(model):
    endings = ["ist auch von der Firma", "muss das sein", "war die Woche nicht da", "kommt und kommt nicht"]
    late = [f"@weidenkatzl Die Lieferung {ending} https://example.com/1" for ending in endings]
    (cluster,) = clusters_of(model, [*late, "Das Essen war leider ganz kalt.", "Schönes Wetter"], [4, 1, 1])
    assert cluster.words == ["lieferung"]
    assert cluster.title in [f"Die Lieferung {ending}" for ending in endings]


def test_groups_with_the_same_title_are_one_reason(model):
    (cluster,) = clusters_of(model, ["we took the bus,"] * 6 + ["We took the bus."] * 4, [6, 4])
    assert (cluster.title, sorted(cluster.places)) == ("we took the bus", list(range(10)))


def test_a_group_that_shares_no_word_is_no_reason(model):
    unrelated = ["good item, low price", "the zip broke", "it never came", "wrong colour", "far too small"]
    (cluster,) = clusters_of(model, [*unrelated, "late parcel", "parcel was late", "a late parcel again"], [5, 3])
    assert sorted(cluster.places) == [5, 6, 7]


def test_groups_and_the_trend_of_periods(model):
    good, bad = "the meal was great", "the plot was dull"
    texts = [text for month in range(6) for text in [good] * (10 + 10 * month) + [bad] * (70 - 10 * month)]
    column = pd.Series([f"2024-0{1 + row // 80}-15" for row in range(480)], name="created")
    labelled = tiny.reviews(200, seed=5)
    by = model.summarize(texts, by=column, labelled=labelled)["by"]
    assert (by["column"], by["period"], by["groups"]["2024-02"]["start"]) == ("created", "month", "2024-02-01")
    assert [group["classes"]["good"]["predicted"] for group in by["groups"].values()] == [10, 20, 30, 40, 50, 60]
    assert by["groups"]["2024-06"]["classes"]["good"]["share"] == pytest.approx(0.75, abs=0.02)
    assert by["trend"]["later"] == ["2024-04", "2024-05", "2024-06"]
    rise = {"earlier": pytest.approx(0.25, abs=0.02), "later": pytest.approx(0.625, abs=0.02), "verdict": "rising"}
    assert (by["trend"]["classes"]["good"], by["trend"]["classes"]["bad"]["verdict"]) == (rise, "falling")
    steady = model.summarize(texts, by=["2024-01", "2024-02", "2024-03"] * 160, labelled=labelled)["by"]["trend"]
    assert steady["classes"]["good"]["verdict"] == "within noise"
    by = model.summarize([good, "", bad, bad, good], by=["web", "x", "Web ", None, "app"])["by"]
    assert {name: group["rows"] for name, group in by["groups"].items()} == {"app": 1, "web": 2, "": 1}
    assert (by["period"], by["trend"], by["differences"]) == (None, None, [])


def test_only_a_difference_beyond_chance_is_listed(model):
    counts = {"app": (80, 20), "mail": (52, 48), "web": (18, 82), "fax": (4, 1)}
    texts = [text for a, b in counts.values() for text in ["the meal was great"] * a + ["the plot was dull"] * b]
    by = model.summarize(texts, by=[name for name, pair in counts.items() for _ in range(sum(pair))])["by"]
    found = [(each["group"], each["verdict"]) for each in by["differences"] if each["label"] == "good"]
    assert found == [("web", "lower"), ("app", "higher")]


def test_ignored_text_is_blank_and_in_no_quote(backbone):
    model = TextClassifier(backbone("textcnn"), epochs=4, ignore="Sent from my phone").fit(*tiny.reviews(160))
    summary = model.summarize(["Sent from my phone", *[f"{text} Sent from my phone" for text in planted()]])
    assert summary["blank_rows"] == 1 and summary["classes"]["bad"]["reasons"]
    assert "phone" not in json.dumps(summary)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"texts": [" ", None]}, "no row with a text"),
        ({"by": ["a"]}, "by must hold one value for each of the 2 texts"),
        ({"labelled": "labels.csv"}, r"labelled must be a pair: \(texts, labels\)"),
        (
            {"labelled": fresh.reviews(4, seed=5)},
            "at least 8 rows with the model's labels, better a few hundred, and has 4",
        ),
        ({"labelled": (["a"] * 9, ["spam"] * 9)}, "labels are 'bad' and 'good', and not 'spam'"),
        ({"report": "summary.pdf"}, "html"),
    ],
)
def test_refusals(model, arguments, message):
    with pytest.raises(InputError, match=message):
        model.summarize(**{"texts": ["a", "b"]} | arguments)


def test_labelled_rows_that_the_model_trained_on_measure_nothing(model):
    trained = [row for row in zip(*tiny.reviews(160), strict=True) if model.predictor_.trained_rows.trained_on(row[:1])]
    texts, labels = fresh.reviews(120, seed=5)
    clean = model.summarize(planted(), labelled=(texts, labels))
    mixed = model.summarize(planted(), labelled=tuple(zip(*trained, *zip(texts, labels, strict=True), strict=True)))
    assert (mixed["errors"], mixed["classes"]) == (clean["errors"], clean["classes"])
    assert f"trained on {len(trained)} of the {len(trained) + 120} rows" in mixed["notes"][0]
    with pytest.raises(InputError, match=f"trained on {len(trained)} of the {len(trained)} rows of labelled"):
        model.summarize(planted(), labelled=tuple(zip(*trained, strict=True)))


def test_labelled_rows_with_other_labels_are_left_out(model):
    texts, labels = fresh.reviews(160, seed=5)
    with pytest.warns(DataWarning, match="does not know the labels 'other'"):
        summary = model.summarize(planted(), labelled=(texts, ["other"] * 10 + labels[10:]))
    assert summary["errors"]["rows"] == 150


@pytest.mark.parametrize("given", ["labelled", "labels"])
def test_an_interval_never_contradicts_the_labels_of_the_summarized_rows(model, given):
    texts = list(dict.fromkeys(fresh.reviews(200, seed=6)[0]))[:120]
    labels = ["good"] * 71 + ["bad"] * 29  # Half of them against the model.
    known = {"labelled": (texts[:100], labels), "labels": [*labels, *[None] * 20]}
    summary = summarize(model.predictor_, texts, by=["a"] * 60 + ["b"] * 60, report=None, **{given: known[given]})
    low, high = summary.classes["good"].interval
    assert 71 / 120 <= low < high <= 91 / 120
    assert summary.by.groups["a"].classes["good"].interval == [1, 1]
    assert summary.classes["good"].predicted == list(model.predict(texts)).count("good")


def test_training_rows_count_by_the_labels_that_they_trained_with(backbone):
    texts = list(dict.fromkeys(tiny.reviews(60)[0]))[:40]
    labels = ["good"] * 29 + ["bad"] * 11
    model = TextClassifier(backbone("textcnn"), epochs=1).fit(texts, labels)
    good = model.summarize(texts)["classes"]["good"]
    assert good["predicted"] != 29
    assert (good["share"], good["interval"]) == (29 / 40, [29 / 40, 29 / 40])


@pytest.mark.parametrize(("held_out", "unfamiliar", "apart"), [(20, 110, False), (20, 250, True), (600, 130, True)])
def test_unfamiliar_rows_stand_apart_only_beyond_what_so_many_held_out_rows_allow(model, held_out, unfamiliar, apart):
    """A limit beyond all of 20 held-out rows leaves 11% or more of ordinary texts outside it one time in ten."""
    own = model.predictor_.calibration
    rows = np.full(held_out, 0.99), np.linspace(1, 2, held_out), np.ones(held_out, dtype=bool)
    calibration = replace(own, abstention=Abstention(own.abstention.familiarity, *rows))
    assert stand_apart(replace(model.predictor_, calibration=calibration), np.arange(1000) < unfamiliar) == apart
