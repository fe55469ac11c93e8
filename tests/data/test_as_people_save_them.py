"""Exports of survey tools, archives and stores, and what a user's file looks like after `predict -o`."""

import csv
import json

import needs
import openpyxl
import pandas as pd
import pytest
import tiny

from clausewise import InputError, TextClassifier, read, stream
from clausewise.data import with_results, write_rows
from clausewise.data.class_list import read_classes

TOPICS = ["billing", "delivery", "quality"]


def reported(name):
    return needs.shared(f"reported/dates-and-exports/{name}")


def predicted(source, target):
    with stream(source) as rows:
        write_rows((with_results(row.columns, {"prediction": "+", "confidence": 0.75}) for row in rows), target)
    return target


def texts_of(source):
    return [row.text for row in stream(source)]


def test_surveymonkey_has_two_header_rows_and_its_tick_boxes_are_no_text(save, reviews):
    box = "I would like somebody from the shop to call me about this order as soon as they can"
    lines = [
        "Respondent ID,Collector ID,Start Date,End Date,How was it?,What next?,,Why?",
        f",,,,Response,Nothing,{box},Open-Ended Response",
        *(f"{90 + at},7,1/2/2024,1/2/2024,{label},,{box},{text}" for at, (text, label) in enumerate(reviews)),
    ]
    dataset = read(path := save("\n".join(lines)))
    assert [*zip(dataset.texts, dataset.labels, strict=True)] == reviews
    assert [*dataset.records[0]][2:] == [
        *("Start Date", "End Date", "How was it?", "What next? - Nothing", f"What next? - {box}", "Why?")
    ]
    assert texts_of(path) == dataset.texts


@pytest.mark.parametrize(("start", "end"), [("window.YTD.tweets.part0 = ", ""), ("\ufeffvar posts =\n", ";\n")])
def test_json_that_a_script_assigns(save, reviews, start, end):
    tweets = [{"tweet": {"id_str": str(at), "full_text": text, "lang": "en"}} for at, (text, _) in enumerate(reviews)]
    assert texts_of(save(start + json.dumps(tweets, indent=2) + end, "tweets.js")) == [text for text, _ in reviews]


@pytest.mark.parametrize("key", ["text", "name", "title"])
def test_a_list_of_labels_with_ids_and_colours(save, key):
    labels = [{"id": at, key: name, "backgroundColor": "#aabbcc"} for at, name in enumerate(TOPICS)]
    assert read_classes(str(save(json.dumps(labels), "labels.json"))) == dict.fromkeys(TOPICS, "")


@pytest.mark.parametrize("reply", ["Developer Reply Text", "owner_response_text", "Antwort Text"])
def test_a_review_is_the_text_and_not_the_reply_beside_it(save, reviews, reply):
    rows = "".join(
        f"{text},Thank you for telling us about order {at} so soon\n" for at, (text, _) in enumerate(reviews)
    )
    assert texts_of(save(f"Review Body,{reply}\n{rows}")) == [text for text, _ in reviews]
    with stream(save(f"Review Body,{reply}\n{rows}"), trained_on=["text"]) as for_a_model:
        assert for_a_model.text_columns == ["Review Body"]
    assert texts_of(save(f"author,{reply}\n{rows}"))[0].startswith("Thank you")


@pytest.mark.parametrize("units", [1, 2])
@pytest.mark.parametrize("after", ["", " Please write back to me soon."])
def test_marks_are_right_whether_an_emoji_counts_once_or_twice(reviews, units, after):
    start = 4 + 3 * units
    rows = [
        {"text": f"Oh 😡😡😡 {text}{after}", "label": label, "rationales": [[start, start + len(text)]]}
        for text, label in reviews
    ]
    dataset = read(rows)
    assert dataset.spans("rationales") == [[(7, 7 + len(text))] for text, _ in reviews]
    assert any("emoji" in note for note in dataset.notes) == (units == 2)


def test_links_and_error_values_survive_in_a_workbook(tmp_path, reviews):
    book = openpyxl.Workbook()
    book.active.append(["Ticket", "Owner", "text"])
    for number, (text, _) in enumerate(reviews):
        book.active.append([number if number % 2 else f"T{number}", ["#N/A", "Ann", "#DIV/0!"][number % 3], text])
        book.active.cell(number + 2, 1).hyperlink = f"https://example.com/?ticket={number}"
    book.save(source := tmp_path / "in.xlsx")

    def cells(path):
        rows = openpyxl.load_workbook(path, data_only=True).active.iter_rows(max_col=3)
        return [(cell.value, cell.data_type, cell.hyperlink and cell.hyperlink.target) for row in rows for cell in row]

    assert cells(predicted(source, tmp_path / "out.xlsx")) == cells(source)
    assert predicted(source, tmp_path / "out.csv").read_text().splitlines()[1].startswith("T0,#N/A,")


@pytest.mark.parametrize(
    ("encoding", "row", "expected"),
    [
        ("utf-8-sig", "1,50;Köln;It broke.", "\ufeffsum;town;text;prediction;confidence\n1,50;Köln;It broke.;'+;0,75"),
        ("cp1252", "2;Köln;It broke.", "\ufeffsum;town;text;prediction;confidence\n2;Köln;It broke.;'+;0,75"),
        ("utf-8", "1.50;Köln;It broke.", "sum;town;text;prediction;confidence\n1.50;Köln;It broke.;'+;0.75"),
    ],
)
def test_a_csv_file_comes_back_as_its_spreadsheet_reads_it(save, tmp_path, encoding, row, expected):
    source = save("sum;town;text\n" + f"{row}\n" * 5, encoding=encoding)
    assert predicted(source, tmp_path / "out.csv").read_text("utf-8").startswith(expected)


def test_the_classes_plus_and_minus_read_back_from_predictions(save, cli, backbone, tmp_path):
    texts, labels = tiny.reviews(60)
    signs = ["+" if label == "good" else "-" for label in labels]
    TextClassifier(backbone("textcnn"), "none", epochs=6).fit(texts, signs).save(model := tmp_path / "model")
    source = save("".join(json.dumps({"text": f"- {text}"}) + "\n" for text in texts), "in.jsonl")
    out = tmp_path / "out.csv"
    assert cli("predict", model, source, "-o", out)[0] == 0
    assert {row["prediction"] for row in csv.DictReader(out.read_text().splitlines())} == {"'+", "'-"}
    dataset = read(out, label="prediction")
    assert dataset.texts == [f"- {text}" for text in texts]
    assert dataset.labels == TextClassifier.load(model).predict(dataset.texts).tolist()


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["1", "5", "-2"], [1, 5, -2]),
        (["1.0", "2.0", "3.0"], [1, 2, 3]),
        (["0.5", "1", "4.25"], [0.5, 1.0, 4.25]),
        (["5E+00", "1E+00"], [5, 1]),
        (["５", "1"], [5, 1]),
        (["1", "NA", "2", "NaN", "#DIV/0!"], [1, 2]),
        (["EU", "NA", "APAC"], ["EU", "NA", "APAC"]),
        (["TRUE", "FALSE"], [True, False]),
        *((codes, codes) for codes in (["01", "2"], ["1.1", "1.10"], ["1", "other"], ["+44", "1"], ["1" * 17, "2"])),
    ],
)
def test_labels_of_a_csv_file_are_numbers_unless_a_spelling_would_be_lost(save, cells, labels):
    found = read(save("text,label\n" + "".join(f"Text number {at},{cell}\n" for at, cell in enumerate(cells)))).labels
    assert [(type(label), label) for label in found] == [(type(label), label) for label in labels]


def test_predictions_equal_the_stars_that_pandas_reads_also_after_an_update(cli, tmp_path):
    texts, labels = tiny.reviews(120)
    pd.DataFrame({"text": texts, "stars": [5 if x == "good" else 1 for x in labels]}).to_csv(data := tmp_path / "a.csv")
    assert cli("train", data, "--backbone", "textcnn", "--epochs", 4, "-o", tmp_path / "model")[0] == 0
    frame = pd.read_csv(data)
    assert (TextClassifier.load(tmp_path / "model").predict(frame.text) == frame.stars).mean() > 0.9
    TextClassifier("textcnn", epochs=4).fit(texts, frame.stars.astype(str)).save(tmp_path / "old")
    pd.DataFrame({"text": [f"so so, number {at}" for at in range(12)], "stars": 3}).to_csv(more := tmp_path / "b.csv")
    assert cli("train", data, more, "--from", tmp_path / "old", "-o", tmp_path / "new")[0] == 0
    assert sorted(TextClassifier.load(tmp_path / "new").classes_) == ["1", "3", "5"]


def test_a_language_models_ways_to_write_a_label_are_one_class():
    cells = [
        "Positive.",
        "Positive.",
        "**positive**",
        '"positive"',
        "positive",
        "`negative`",
        "“Negative.”",
        "negative",
    ]
    dataset = read([{"text": f"Text {at}", "label": cell} for at, cell in enumerate(cells)])
    assert dataset.labels == ["positive"] * 5 + ["negative"] * 3
    assert sum("merged" in note for note in dataset.notes) == 2
    distinct = ["A", "A*", "C", "C#", "*", "**", "***", "etc.", "wait...", "wait"]
    assert read([{"text": f"Text {cell}", "label": cell} for cell in distinct]).labels == distinct


def test_json_lines_inside_a_markdown_fence(save, reviews):
    rows = "".join(json.dumps({"text": text, "label": label}) + "\n" for text, label in reviews)
    assert read(save(f"```jsonl\n{rows}```\n", "rows.jsonl")).texts == [text for text, _ in reviews]


def test_label_none_reads_no_labels_in_any_command(save, cli, model_folder, encoder_folder, tmp_path):
    rows = zip(*tiny.reviews(20), strict=True)
    source = save("text,label\n" + "".join(f'"{text}",{label}\n' for text, label in rows))
    assert json.loads(cli("inspect", source, "--label", "none", "--json")[1])["unlabelled"] == 20
    assert cli("inspect", source, "--label", "none")[0] == 0
    for command in ("predict", "explain", "suggest"):
        code, out, _ = cli(command, model_folder, source, "--label", "none")
        assert (code, bool(out)) == (0, True)
    assert cli("summarize", model_folder, source, "--label", "none")[0] == 0
    names = ["--classes", "good,bad", "--backbone", encoder_folder("bert")]
    code, _, said = cli("train", source, "--label", "none", *names, "-o", tmp_path / "model")
    assert (code, "no labels" in said) == (0, True)
    code, _, said = cli("evaluate", model_folder, source, "--label", "none")
    assert (code, "they are needed here" in said) == (2, True)
    with pytest.raises(InputError, match="name the classes"):
        read(source, label="none")


def test_the_reported_exports_are_read_right():
    assert read(reported("surveymonkey.csv")).label_counts() == dict.fromkeys(TOPICS, 12)
    assert read_classes(str(reported("doccano_label_list.json"))) == dict.fromkeys(TOPICS, "")
    for name, column, count in [("tweets.js", "tweet.full_text", 12), ("play_console.csv", "Review Text", 36)]:
        rows = stream(reported(name))
        assert (rows.text_columns, len([*rows])) == ([column], count)
    assert read(reported("emoji_offsets.jsonl")).spans("rationales")[0] == [(11, 55)]


def test_the_reported_files_keep_their_cells(cli, model_folder, tmp_path):
    assert cli("predict", model_folder, reported("semicolons_bom.csv"), "-o", tmp_path / "out.csv")[0] == 0
    assert (tmp_path / "out.csv").read_text("utf-8").startswith("\ufeffNr;Betrag;Ort;Kommentar;")
    assert cli("predict", model_folder, reported("links_and_errors.xlsx"), "-o", tmp_path / "out.xlsx")[0] == 0
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx", data_only=True).active
    columns = {column[0].value: column[1:] for column in sheet.columns}
    assert sum(bool(cell.hyperlink) for cell in columns["Ticket"]) == 12
    assert sum((cell.value, cell.data_type) == ("#N/A", "e") for cell in columns["Owner"]) == 3
