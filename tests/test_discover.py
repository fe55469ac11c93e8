"""`discover` as a command and in Python, and a model from its topics. tests/discovery has the method's own tests."""

import copy
import csv
import io
import json
import pickle
import sys
from collections import Counter

import pytest
import subjects
import tiny

import clausewise
from clausewise import InputError, TextClassifier
from clausewise.analysis import discover as operation
from clausewise.data import write_rows
from clausewise.data.class_list import read_classes
from clausewise.discovery.numbers import Sizes

TEXTS, SUBJECTS = subjects.texts_and_subjects()


@pytest.fixture(scope="module")
def encoder(encoder_folder):
    return str(encoder_folder("bert"))


@pytest.fixture(scope="module")
def found(encoder):
    return clausewise.discover(["", *TEXTS], topics=3, backbone=encoder)


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_rows(({"id": f"T{row}", "text": text} for row, text in enumerate(["", *TEXTS])), "texts.csv")
    return "texts.csv"


def names_by_subject(found):
    return dict(zip(subjects.WORDS, (topic["name"] for topic in found["topics"]), strict=True))


def table_of(found, path):
    found.save(path)
    with path.open(encoding="utf-8", newline="") as file:
        return [*csv.DictReader(file)]


def test_each_row_gets_its_subject_and_quotes_count_rows_from_one(found):
    names = names_by_subject(found)
    assert set(found) == {"topics", "assigned"}
    assert found["assigned"] == [[], *([names[subject]] for subject in SUBJECTS)]
    assert [topic["rows"] for topic in found["topics"]] == [40, 30, 20]
    for subject, topic in zip(subjects.WORDS, found["topics"], strict=True):
        assert set(topic) == {"name", "theme", "words", "rows", "quotes"}
        assert set(topic["name"].split()) <= {subject, *subjects.WORDS[subject]}
        assert topic["quotes"]
        for quote in topic["quotes"]:
            assert ["", *TEXTS][quote["row"] - 1][quote["start"] : quote["end"]] == quote["text"]
    assert json.loads(json.dumps(found)) == found


def test_the_command_shows_the_topics_and_writes_every_output(cli, file, encoder, found, tmp_path):
    outputs = [word for name in ("t.xlsx", "t.html", "t.json") for word in ("-o", name)]
    code, out, errors = cli("discover", file, "--topics", 3, "--backbone", encoder, *outputs)
    assert code == 0, errors
    assert all(topic["name"] in out for topic in found["topics"]) and "In 91 rows, found 3 topics" in out
    assert json.loads((tmp_path / "t.json").read_text()) == found
    assert [*read_classes("t.xlsx")] == [*read_classes("t.json")] == [*names_by_subject(found).values()]
    assert "id T90" in (tmp_path / "t.html").read_text(encoding="utf-8")


def test_a_large_file_is_sampled_and_every_row_is_assigned(cli, encoder, monkeypatch, tmp_path):
    monkeypatch.setattr(Sizes, "sampled_rows", 60)
    monkeypatch.setattr(Sizes, "rows_at_once", 32)
    monkeypatch.setattr(operation, "KEPT_ROWS", 70)
    texts, truth = subjects.texts_and_subjects((130, 100, 70))
    lines = "".join(json.dumps({"text": text}) + "\n" for text in texts)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(lines.encode())))
    code, out, errors = cli("discover", "-", "--topics", 3, "--backbone", encoder, "--json", "-o", tmp_path / "t.html")
    assert code == 0, errors
    result = json.loads(out)
    names = names_by_subject(result)
    assert result["assigned"] == [[names[subject]] for subject in truth]
    assert all(texts[quote["row"] - 1] == quote["text"] for topic in result["topics"] for quote in topic["quotes"])
    page = (tmp_path / "t.html").read_text(encoding="utf-8")
    assert "found in a random 60 of the rows" in page and "lists only a random 70" in page


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("texts.csv --topics 0", "--topics must be a whole number"),
        ("texts.csv --topics 80", "--topics must be from 1 to"),
        ("texts.csv --seed -1", "--seed"),
        ("texts.csv --backbone sanet", "pretrained encoder"),
        ("texts.csv -o texts.csv", "is also an input"),
        ("texts.csv -o topics.pdf", "Use one of .csv"),
        ("texts.csv --model absent/folder/here", "absent/folder/here"),
        ("few.csv", "too few texts"),
        ("same.csv", "too alike"),
        ("empty.jsonl", "empty.jsonl"),
    ],
)
def test_a_mistake_is_named(cli, file, encoder, arguments, message):
    for name, texts in {"few.csv": TEXTS[:5], "same.csv": TEXTS[:1] * 50, "empty.jsonl": []}.items():
        write_rows(({"text": text} for text in texts), name)
    code, out, errors = cli("discover", "--backbone", encoder, *arguments.split())
    assert (code, out) == (2, "")
    assert message in errors


@pytest.mark.parametrize(
    ("keywords", "message"),
    [({"texts": "texts.csv"}, "must be a list"), ({"texts": []}, "no texts"), ({"model": TextClassifier()}, "fitted")],
)
def test_a_mistake_in_python_is_named(keywords, message):
    with pytest.raises(InputError, match=message):
        clausewise.discover(**{"texts": TEXTS} | keywords)


def test_beside_a_model_the_rows_that_it_knows_are_counted_apart(encoder, trained):
    texts = [*tiny.reviews(160)[0], *TEXTS]
    result = clausewise.discover(texts, model=trained("bert"), backbone=encoder)
    with_topic = Counter(row >= 160 for row, names in enumerate(result["assigned"]) if names)
    assert with_topic[True] > 45 and with_topic[False] < 16
    assert "that the model's classes miss" in repr(result) and "Known to the model" in result._repr_html_()


def test_a_notebook_shows_texts_as_text(encoder):
    html = clausewise.discover([f"{text} <script>" for text in TEXTS], topics=3, backbone=encoder)._repr_html_()
    assert "<script" not in html and html.count("&lt;script&gt;") == 3


def test_a_model_from_the_unedited_file_gives_the_topics_back(cli, file, encoder, found):
    found.save("topics.csv")
    code, out, errors = cli("train", file, "--classes", "topics.csv", "--backbone", encoder, "-o", "model", "--json")
    assert code == 0, errors
    record = json.loads(out)
    assert (record["rows"], record["held_out_rows"], record["held_out_accuracy"]) == (0, 0, None)
    texts, truth = subjects.texts_and_subjects(seed=1)
    assert TextClassifier.load("model").predict(texts).tolist() == [*map(names_by_subject(found).get, truth)]


@pytest.mark.parametrize("form", ["commas", "semicolons", "workbook"])
def test_a_person_renames_merges_and_deletes_topics_in_a_spreadsheet(form, found, tmp_path):
    hotel, film, bus = table_of(found, tmp_path / "topics.csv")
    rows = [hotel | {"name": "Outings"}, film | {"name": "cinéma"}, bus | {"name": " outings"}, film | {"name": ""}]
    rows.append(dict.fromkeys(hotel, "") | {"name": "music"})
    path = tmp_path / ("edited.xlsx" if form == "workbook" else "edited.csv")
    if form == "semicolons":
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file, delimiter=";").writerows([hotel, *(row.values() for row in rows)])
    else:
        write_rows(rows, path)
    classes = read_classes(str(path))
    assert classes == {
        "Outings": f"{hotel['description']}, {bus['description']}",
        "cinéma": film["description"],
        "music": "",
    }
    groups = [(label, {SUBJECTS[TEXTS.index(text)] for text in texts}, len(texts)) for label, texts in classes.examples]
    assert groups == [("Outings", {"hotel"}, 40), ("Outings", {"bus"}, 20), ("cinéma", {"film"}, 30)]


def test_texts_stay_text_in_a_spreadsheet_and_come_back_whole(encoder, tmp_path):
    texts = [f'={text}, "so"' for text in TEXTS]
    rows = table_of(clausewise.discover(texts, topics=3, backbone=encoder), tmp_path / "topics.csv")
    assert all(row["example 1"].startswith("'=") for row in rows)
    examples = [text for group in read_classes(str(tmp_path / "topics.csv")).examples for text in group.texts]
    assert sorted(examples) == sorted(texts)


def test_topics_that_are_edited_in_python_are_classes(encoder, found):
    edited = pickle.loads(pickle.dumps(copy.deepcopy(found)))
    for topic, name in zip(edited["topics"], ["outing", "cinema", "outing"], strict=True):
        topic["name"] = name
    model = TextClassifier(encoder).fit(TEXTS, None, classes=edited)
    assert model.predict(TEXTS).tolist() == ["cinema" if subject == "film" else "outing" for subject in SUBJECTS]
    assert len(TextClassifier(encoder).fit(TEXTS, None, classes=found["topics"][:2]).classes_) == 2


def test_a_label_overrules_the_examples_and_no_accuracy_rests_on_them(encoder, found):
    names = names_by_subject(found)
    labels = [None] * len(TEXTS)
    for subject, label in {"hotel": "bus", "film": "film", "bus": "bus"}.items():
        labels[SUBJECTS.index(subject)] = names[label]
    model = TextClassifier(encoder).fit(TEXTS, labels, classes=found)
    predicted = model.predict(TEXTS)
    assert all(label in (None, guess) for label, guess in zip(labels, predicted, strict=True))
    assert sum(guess == names[subject] for guess, subject in zip(predicted, SUBJECTS, strict=True)) > 70
    assert (model.training_["rows"], model.training_["held_out_accuracy"]) == (3, None)


def test_with_enough_labels_the_examples_are_not_used(encoder):
    wrong = [{"name": name, "examples": [TEXTS[SUBJECTS.index("bus")]]} for name in subjects.WORDS]
    with_examples, without = (
        TextClassifier(encoder, epochs=1).fit(TEXTS, SUBJECTS, classes=classes)
        for classes in (wrong, [*subjects.WORDS])
    )
    assert any("not used: there are enough labelled rows" in note for note in with_examples.notes_)
    assert (with_examples.predict_proba(TEXTS) == without.predict_proba(TEXTS)).all()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("c.csv", 'class,examples\nstay,"hotel meal\nsister"\nfilm,plot'),
        ("c.json", '[{"name": "stay", "examples": ["hotel meal", "sister"]}, {"name": "film", "examples": ["plot"]}]'),
        ("c.tsv", "Example 1\tName\tExample 2\nhotel meal\tstay\tsister\nplot\tfilm\t"),
    ],
)
def test_any_class_list_may_have_examples(name, content, tmp_path):
    (tmp_path / name).write_text(content)
    classes = read_classes(str(tmp_path / name))
    assert classes == {"stay": "", "film": ""}
    assert classes.examples == [("stay", ["hotel meal", "sister"]), ("film", ["plot"])]


@pytest.mark.parametrize("name", ["c.csv", "c.xlsx"])
def test_no_example_is_lost_where_one_class_has_many_more(name, tmp_path):
    examples = {f"class {number}": ["short", f"a much longer text, number {number}"] for number in range(12)}
    examples["class 0"] += ["third", "fourth"]
    rows = ({"name": own} | {f"example {at}": text for at, text in enumerate(examples[own], 1)} for own in examples)
    write_rows(rows, tmp_path / name)
    assert read_classes(str(tmp_path / name)).examples == [*examples.items()]


def test_a_class_without_examples_is_learned_from_its_name(encoder):
    classes = [
        {"name": name, "examples": [TEXTS[SUBJECTS.index(name)], *subjects.WORDS[name]]} for name in ("hotel", "film")
    ]
    model = TextClassifier(encoder).fit(TEXTS, None, classes=[*classes, {"name": "bus", "description": "friday hours"}])
    assert model.score(TEXTS, SUBJECTS) > 0.9
    with pytest.raises(InputError, match="must be a list of texts"):
        TextClassifier(encoder).fit(TEXTS, None, classes=[*classes, {"name": "bus", "examples": "friday"}])
