"""A summary of opinions, with a model and without, through the command and in Python."""

import datetime
import json
import pickle
import random
import re
from collections import Counter
from pathlib import Path

import numpy as np
import openpyxl
import opinion_rows
import pandas as pd
import pytest
import subjects
import tiny

import clausewise
from clausewise import InputError, TextClassifier
from clausewise.api.discover import find_classes
from clausewise.core.progress import Reporter
from clausewise.data import write_rows
from clausewise.model.vectors import Vectors

COSTS = {"hotel": 2.0, "meal": 1.0, "music": 0.0}
TEXTS, OPINIONS = opinion_rows.reviews(300, seed=7)
NOISE = random.Random(0)
STARS = [
    round(4.5 - sum(COSTS[each["topic"]] for each in own if each["sentiment"] == "negative") + NOISE.gauss(0, 0.3), 1)
    for own in OPINIONS
]
DATES = [datetime.date(2024, 1 + row % 6, 1 + row % 28) for row in range(300)]
FRAME = pd.DataFrame(
    {
        "ticket": [f"T-{row}" for row in range(300)],
        "date": DATES,
        "shop": ["a", "b"] * 150,
        "stars": STARS,
        "review": TEXTS,
    }
)


@pytest.fixture(scope="module")
def model(backbone):
    return TextClassifier(backbone("bert"), "none", sentiment=True, epochs=12).fit(*opinion_rows.reviews(200))


@pytest.fixture(scope="module")
def summary(model):
    return model.summarize(FRAME, by=["shop", "date"], rating="stars")


@pytest.fixture
def encoder(encoder_folder):
    return str(encoder_folder("bert"))


def sheet(path, name):
    heads, *rows = openpyxl.load_workbook(path)[name].values
    return [dict(zip(heads, row, strict=True)) for row in rows]


def test_each_topic_counts_the_texts_that_predict_gives_such_an_opinion(model, summary):
    said = Counter(pair for row in model.predict_rows(TEXTS) for pair in opinion_rows.pairs(row["opinions"]))
    found = {
        (topic, name): rows for topic, own in summary["classes"].items() for name, rows in own["sentiment"].items()
    }
    assert +Counter(found) == said
    assert json.loads(json.dumps(summary, allow_nan=False)) == summary == pickle.loads(pickle.dumps(summary))
    assert (summary["by"]["column"], summary["also_by"][0]["column"]) == ("date", "shop")


def test_reasons_are_complaints_or_praise_of_their_topic(summary):
    reasons = summary["classes"]["meal"]["reasons"]
    assert {reason["sentiment"] for reason in reasons} == {"negative", "positive"}
    for reason in reasons:
        words = tiny.BAD if reason["sentiment"] == "negative" else tiny.GOOD
        assert reason["title"] in [f"the meal was {word}" for word in words]
        assert all(TEXTS[each["row"] - 1][each["start"] : each["end"]] == each["text"] for each in reason["quotes"])


def test_planted_costs_are_found_and_ranked(summary):
    for topic, cost in COSTS.items():
        found = summary["classes"][topic]["rating"]
        complaints = np.mean([(topic, "negative") in opinion_rows.pairs(own) for own in OPINIONS])
        assert (found["effect"], found["lost"]) == pytest.approx((-cost, cost * complaints), abs=0.25)
        assert found["interval"][0] < -cost < found["interval"][1]
        assert found["verdict"] == ("costs" if cost else "unclear")
    assert summary["rating"]["mean"] == pytest.approx(np.mean(STARS))
    shown = summary._repr_html_()
    assert shown.index("Apart from “hotel”, complaints about “meal” cost the most") < shown.index(
        "This is an association"
    )


def test_the_command_gives_the_same_from_a_file_as_people_save_it(cli, model, summary, tmp_path):
    model.save(tmp_path / "model")
    saved = FRAME.assign(stars=[f"{stars} stars".replace(".", ",") for stars in STARS])
    saved.to_csv(tmp_path / "reviews.csv", sep=";", index=False)
    arguments = tmp_path / "model", tmp_path / "reviews.csv", "--rating", "Stars", "--by", "shop", "--by", "date"
    code, output, _ = cli("summarize", *arguments, "--json")
    assert code == 0
    for topic, own in json.loads(output)["classes"].items():
        assert own["sentiment"] == summary["classes"][topic]["sentiment"]
        assert own["rating"]["effect"] == pytest.approx(summary["classes"][topic]["rating"]["effect"], abs=0.01)
    costs = cli("summarize", *arguments)[1].split("What complaints cost")[1]
    assert costs.index("hotel") < costs.index("meal") < costs.index("music") < costs.index("association")


def test_the_workbook_has_a_row_for_each_opinion_that_adds_up_to_its_tables(model, summary, tmp_path):
    summary.save(tmp_path / "report.xlsx")
    rows, topics = sheet(tmp_path / "report.xlsx", "Opinions"), sheet(tmp_path / "report.xlsx", "Topics")
    first = model.predict_rows(TEXTS[:1])[0]["opinions"][0]
    assert rows[0] | {"reason": None} == {
        "row": 1,
        "ticket": "T-0",
        "date": datetime.datetime(2024, 1, 1),
        "month": "2024-01",
        "shop": "a",
        "stars": STARS[0],
        "topic": first["topic"],
        "sentiment": first["sentiment"],
        "reason": None,
        "clause": first["text"],
        "text": TEXTS[0],
        "count": 1,
    }
    assert [own["topic"] for own in topics[:3]] == [*COSTS]
    for own in topics[:3]:
        complaints = [row for row in rows if (row["topic"], row["sentiment"]) == (own["topic"], "negative")]
        found = summary["classes"][own["topic"]]
        assert sum(row["count"] for row in complaints) == own["negative"] == found["sentiment"]["negative"]
        assert own["effect"] == pytest.approx(found["rating"]["effect"])
    for own in sheet(tmp_path / "report.xlsx", "Reasons"):
        assert len({row["row"] for row in rows if row["reason"] == own["reason"]}) == own["texts"]


def test_the_workbook_keeps_text_as_text_and_numbers_rows_as_the_file_does(cli, model_folder, tmp_path):
    texts = ["=1+1", "<r>the meal was great</r>", "https://example.com/1", "007", "the plot was dull 😀" * 3000]
    lines = ["Our export", "", "id,text,count", *(f'0{row},"{text}",=A1' for row, text in enumerate(texts)), ""]
    lines.insert(5, "")
    (tmp_path / "rows.csv").write_text("\n".join(lines), encoding="utf-8")
    flags = "--text", "text", "--by", "count", "-o", tmp_path / "report.xlsx"
    assert cli("summarize", model_folder, tmp_path / "rows.csv", *flags)[0] == 0
    rows = {row["row"]: row for row in sheet(tmp_path / "report.xlsx", "Rows")}
    assert [*rows] == [4, 5, 7, 8, 9]
    assert [(row["id"], row["input_count"]) for row in rows.values()] == [(f"0{row}", "=A1") for row in range(5)]
    assert [row["text"] for row in rows.values()][:4] == texts[:4]
    assert texts[4].startswith(rows[9]["text"].removesuffix("…")) and len(rows[9]["text"]) > 30_000
    book = openpyxl.load_workbook(tmp_path / "report.xlsx")
    assert not [cell for own in book for row in own for cell in row if cell.data_type == "f" or cell.hyperlink]


def test_rows_beyond_a_sheets_limit_go_on_in_another(summary, tmp_path, monkeypatch):
    summary.save(tmp_path / "whole.xlsx")
    monkeypatch.setattr("clausewise.report.summary_workbook.EXCEL_ROWS", 300)
    summary.save(tmp_path / "parted.xlsx")
    parts = [row for name in ("Opinions", "Opinions 2") for row in sheet(tmp_path / "parted.xlsx", name)]
    assert parts == sheet(tmp_path / "whole.xlsx", "Opinions")


def test_a_file_that_is_read_in_batches_gives_the_same(model, summary, monkeypatch):
    monkeypatch.setattr("clausewise.analysis.summary_numbers.Sampling.opinions_at_once", 70)
    again = model.summarize(TEXTS, by={"shop": FRAME["shop"], "date": DATES}, rating=STARS)
    for topic, own in again["classes"].items():
        assert (own["sentiment"], own["reasons"]) == tuple(map(summary["classes"][topic].get, ("sentiment", "reasons")))


def test_without_sentiment_a_rating_gives_only_means(model):
    hotel = model.summarize(TEXTS, rating=STARS, sentiment=False)["classes"]["hotel"]
    assert "sentiment" not in hotel and "rating" not in hotel
    mentions = ["hotel" in labels for labels in model.predict(TEXTS)]
    assert hotel["mean_rating"] == pytest.approx(np.mean(STARS, where=mentions))


def test_with_no_model_the_topics_are_discovered(cli, encoder, tmp_path):
    texts = subjects.texts_and_subjects()[0]
    write_rows(({"text": text} for text in texts), tmp_path / "texts.csv")
    code, output, _ = cli("summarize", tmp_path / "texts.csv", "--topics", 3, "--backbone", encoder, "--json")
    found = clausewise.summarize(texts, topics=3, backbone=encoder)
    assert (code, json.loads(output)) == (0, found)
    counted = clausewise.summarize(texts, topics=3, backbone=encoder, sentiment=False)
    assert {*counted["classes"]} == {
        own["name"] for own in clausewise.discover(texts, topics=3, backbone=encoder)["topics"]
    }
    assert (found["topics_from"], found["corrected"]) == ("discovered", False)
    assert "unmeasured" in found["warnings"][0]
    assert all("sentiment" in own for own in found["classes"].values())


def test_only_the_largest_discovered_topics_are_kept(encoder, monkeypatch):
    texts, reporter = subjects.texts_and_subjects()[0], Reporter()
    every = find_classes(texts, reporter, of_opinions=True, backbone=encoder)
    monkeypatch.setattr("clausewise.discovery.numbers.Sizes.most_subjects", 2)
    kept = find_classes(texts, reporter, of_opinions=True, backbone=encoder)
    assert {*kept} < {*every} and len(kept) == 2
    assert "the 2 largest are kept" in reporter.notes[-1]


@pytest.mark.download
def test_discovered_topics_are_named_by_their_subject_and_twins_are_one():
    reviews = clausewise.stream(Path(clausewise.__file__).parent / "demo_data" / "hotel.csv")
    names = {*find_classes([row.text for row in reviews], Reporter(), of_opinions=True)}
    assert {"staff", "cleanliness", "breakfast", "price", "noise"} <= names
    assert not [name for name in names if re.search(r"helpful|dirty|clean\b|overpriced", name)]


def test_each_distinct_clause_is_encoded_once(encoder, monkeypatch):
    read, of = Counter(), Vectors.of

    def counting(self, texts, *arguments, **keywords):
        read.update({text for text, known in zip(texts, self.has(texts), strict=True) if not known})
        return of(self, texts, *arguments, **keywords)

    monkeypatch.setattr(Vectors, "of", counting)
    clausewise.summarize(TEXTS, classes=[*COSTS], rating=STARS, backbone=encoder)
    assert read["the meal was great."] == max(read.values()) == 1


def test_a_rating_does_not_explain_itself(model):
    """What all the ratings together taught is made to call everything praise, and no fold has learned that."""
    learned = model.predictor_.sentiment
    by_heart = learned.ratings.copy()
    by_heart[0, -1] = 100
    biased = pickle.loads(pickle.dumps(model))
    object.__setattr__(biased.predictor_.sentiment, "ratings", by_heart)
    assert biased.summarize(TEXTS)["sentiment"]["negative"] == 0
    assert biased.summarize(TEXTS, rating=STARS)["sentiment"] == model.summarize(TEXTS)["sentiment"]


def test_a_plain_model_gains_sentiment_for_a_rating(backbone):
    texts, labels = opinion_rows.reviews(200)
    plain = TextClassifier(backbone("bert"), "none", epochs=4).fit(texts, [[o["topic"] for o in own] for own in labels])
    found = plain.summarize(TEXTS, rating=STARS)
    assert all({"sentiment", "rating"} <= {*own} for own in found["classes"].values())
    assert not any("are known" in note for note in found["notes"])
    assert "sentiment" not in plain.summarize(TEXTS)


def test_blank_ratings_and_texts_are_left_out_of_the_effects(model, summary):
    found = model.summarize(["", *TEXTS, TEXTS[0]], rating=[1, *STARS, "n/a"])
    assert (found["rows"], found["rating"]["rows"]) == (301, 300)
    assert found["classes"]["meal"]["rating"]["effect"] == pytest.approx(
        summary["classes"]["meal"]["rating"]["effect"], abs=0.01
    )


@pytest.mark.parametrize("texts", [TEXTS[:1], TEXTS[:3], ["?!", "..."]])
@pytest.mark.filterwarnings("ignore:Every rating is")
def test_a_tiny_file_gives_every_output(encoder, texts, tmp_path):
    found = clausewise.summarize(
        texts, classes=[*COSTS], rating=STARS[: len(texts)], by=DATES[: len(texts)], backbone=encoder
    )
    assert {own["rating"]["verdict"] for own in found["classes"].values()} == {"unclear"}
    for name in ("report.html", "report.xlsx", "report.json"):
        found.save(tmp_path / name)
    assert json.loads((tmp_path / "report.json").read_text(), parse_constant=pytest.fail) == found
    assert "do not show clearly" in found._repr_html_()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"rating": [None, ""]}, "No row has both a text and a rating"),
        ({"rating": [4, "good"]}, "row 2: 'good' is not a rating"),
        ({"rating": [4]}, "rating must hold one value for each of the 2 texts"),
        ({"classes": ["a", "b"], "topics": 2}, "Leave one out"),
        ({}, "too few texts.*Name some topics with classes"),
        ({"report": "report.csv"}, r"\.html, \.xlsx, \.json"),
    ],
)
def test_refusals(encoder, arguments, message):
    with pytest.raises(InputError, match=message):
        clausewise.summarize(TEXTS[:2], backbone=encoder, **arguments)


def test_mistakes_on_the_command_line(cli, model_folder, tmp_path):
    write_rows([{"text": "the meal was great"}], texts := tmp_path / "texts.csv")
    for arguments, message in [
        ([], "Give DATA"),
        ([model_folder], "Give DATA"),
        ([model_folder, texts, "--classes", "a,b"], "--classes cannot apply"),
        ([texts, "--fast"], "--fast says how to run a MODEL"),
        ([texts, "--rating", "stars"], "has no column 'stars'"),
    ]:
        code, output, errors = cli("summarize", *arguments)
        assert (code, output) == (2, "") and message in errors
