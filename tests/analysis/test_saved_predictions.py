"""`summarize` takes the predictions that a file holds, if they are the model's own."""

import json

import opinion_rows
import pytest
import tickets
import tiny

from clausewise import TextClassifier, stream
from clausewise.analysis.summary_numbers import Sampling
from clausewise.data import write_rows
from clausewise.model.encoder import Encoder

TEXTS = tiny.reviews(300, seed=5)[0]
USED, UNUSED = "hold this model's predictions", "predictions in these rows are not used"


def rows_of(texts):
    return [{"id": row, "shop": "ab"[row % 2], "text": text} for row, text in enumerate([*texts, ""])]


def predicted(model, rows, path):
    write_rows(model.predict_stream(stream(rows)), path)
    return path


def said(summary, words):
    return any(words in note for note in summary["notes"])


def assert_same_classes(found, expected):
    assert (found["rows"], found["blank_rows"]) == (expected["rows"], expected["blank_rows"])
    for name, own in expected["classes"].items():
        other = found["classes"][name]
        assert (other["predicted"], other.get("sentiment")) == (own["predicted"], own.get("sentiment"))
        assert other["share"] == pytest.approx(own["share"], abs=1e-4)
        assert other["interval"] == pytest.approx(own["interval"], abs=1e-4)


@pytest.fixture(scope="module")
def model(model_folder):
    return TextClassifier.load(model_folder)


@pytest.fixture(scope="module")
def opinions(backbone):
    return TextClassifier(backbone("bert"), "none", sentiment=True, epochs=12).fit(*opinion_rows.reviews(200))


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl", "out.parquet", "out.xlsx"])
def test_the_summary_is_that_of_the_texts(model, name, tmp_path):
    found = model.summarize(stream(predicted(model, rows_of(TEXTS), tmp_path / name)), by="shop")
    assert said(found, USED)
    assert_same_classes(found, expected := model.summarize(stream(rows_of(TEXTS)), by="shop"))
    assert found["unfamiliar_rows"] == expected["unfamiliar_rows"]


def test_the_command_reads_a_folder_with_decimal_commas(model_folder, cli, tmp_path):
    for part in range(2):
        lines = "".join(f"{text};1,5\n" for text in TEXTS[part::2])
        (source := tmp_path / f"{part}.csv").write_text("text;price\n" + lines)
        assert cli("predict", model_folder, source, "-o", tmp_path / "out" / source.name)[0] == 0
    assert ";0," in (tmp_path / "out" / "0.csv").read_text()
    code, output, _ = cli("summarize", model_folder, tmp_path / "out", "--json")
    assert (code, json.loads(output)["rows"], said(json.loads(output), USED)) == (0, 300, True)


@pytest.mark.parametrize("kind", ["plain", "opinions"])
def test_only_a_sample_is_encoded_and_the_other_rows_join_reasons_by_words(
    kind, model, opinions, tmp_path, monkeypatch
):
    def counting(self, chunks, *arguments, represent=Encoder.represent_chunks):
        encoded.append(len(chunks))
        return represent(self, chunks, *arguments)

    own = model if kind == "plain" else opinions
    texts, _ = tiny.reviews(3000, 6, words=2) if kind == "plain" else opinion_rows.reviews(3000, 6)
    path, encoded = predicted(own, rows_of(texts), tmp_path / "out.jsonl"), []
    monkeypatch.setattr(Sampling, "usual_rows", 150)
    monkeypatch.setattr(Sampling, "fewest_rows", 150)
    monkeypatch.setattr(Encoder, "represent_chunks", counting)
    classes = own.summarize(stream(path))["classes"].values()
    assert sum(encoded) < len(texts) / 1.5
    assert sum(reason["rows"] for each in classes for reason in each["reasons"]) > 3 * 150
    assert sum(each["sampled"] for each in classes) <= 150


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_opinions_keep_their_counts_and_so_do_texts_without_any(opinions, name, tmp_path):
    rows = rows_of([*opinion_rows.reviews(200, seed=7)[0], *tiny.ASIDES])
    path = predicted(opinions, rows, tmp_path / name)
    found = opinions.summarize(stream(path), by="shop", report=tmp_path / "report.html")
    assert said(found, USED)
    assert_same_classes(found, expected := opinions.summarize(stream(rows), by="shop"))
    assert found["unfamiliar_rows"] == expected["unfamiliar_rows"] > 0
    assert found["sentiment"] == expected["sentiment"]


def test_the_effects_on_a_rating_are_those_of_the_texts(opinions, tmp_path):
    texts, labels = opinion_rows.reviews(100, seed=7)
    stars = [4 - 2 * (("hotel", "negative") in opinion_rows.pairs(own)) for own in labels]
    rows = [{"text": text, "stars": star} for text, star in zip(texts, stars, strict=True)]
    found = opinions.summarize(stream(predicted(opinions, rows, tmp_path / "out.jsonl")), rating="stars")
    assert said(found, UNUSED)
    assert found["classes"] == opinions.summarize(stream(rows), rating="stars")["classes"]


@pytest.mark.parametrize("labels", ["tags", "columns"])
def test_several_labels_and_several_questions(backbone, labels, tmp_path):
    frame = tickets.tickets(160)
    texts, given = (TEXTS, [*map(tiny.topics, TEXTS)]) if labels == "tags" else (frame.text, frame[tickets.APART])
    own = TextClassifier(backbone("textcnn"), epochs=4).fit(texts, given)
    rows = rows_of(tiny.reviews(80, 8)[0] if labels == "tags" else tickets.tickets(80, 1).text)
    found = own.summarize(stream(predicted(own, rows, tmp_path / "out.csv")))
    assert said(found, USED)
    assert_same_classes(found, own.summarize(stream(rows)))


def test_fast_predictions_are_known_by_the_fast_model(trained, tmp_path):
    trained("bert").save(tmp_path / "model")
    rows = rows_of(tiny.reviews(2100, seed=4)[0])
    path = predicted(TextClassifier.load(tmp_path / "model", fast=True), rows, tmp_path / "out.jsonl")
    assert said(TextClassifier.load(tmp_path / "model", fast=True).summarize(stream(path)), USED)


@pytest.mark.parametrize("change", ["another model", "a row without", "other texts"])
def test_other_predictions_are_not_taken(model, trained, change, tmp_path):
    rows = [*(trained("textcnn") if change == "another model" else model).predict_stream(stream(rows_of(TEXTS)))]
    if change == "a row without":
        rows.insert(7, {"id": -1, "text": "the film was awful."})
    if change == "other texts":
        rows = [row | {"text": text} for row, text in zip(rows, TEXTS[1:], strict=False)]
    found = model.summarize(stream(rows))
    assert said(found, UNUSED)
    assert_same_classes(found, model.summarize([row["text"] for row in rows]))
