import csv
import io

import pytest

from clausewise.core.errors import InputError
from clausewise.data import read

COLUMNS = {
    "serial": lambda n, text, label: n,
    "code": lambda n, text, label: f"r{n * 7919:x}z",
    "group": lambda n, text, label: n // 4,
    "prose": lambda n, text, label: text,
    "other prose": lambda n, text, label: f"We wrote back on day {n} of the month",
    "title": lambda n, text, label: f"About order number {n}",
    "class": lambda n, text, label: label,
    "class number": lambda n, text, label: int(label == "good"),
    "other class": lambda n, text, label: "xyz"[n % 3],
    "date": lambda n, text, label: f"Mon Apr 0{n % 2 + 1} 22:19:45 PDT 2009",
    "fraction": lambda n, text, label: n / 13,
    "constant": lambda n, text, label: "same",
    "empty": lambda n, text, label: "",
}


@pytest.fixture
def table(save, reviews):
    def table(header, kinds):
        out = io.StringIO()
        rows = [[COLUMNS[kind](n, *pair) for kind in kinds.split(",")] for n, pair in enumerate(reviews, 1)]
        csv.writer(out).writerows([header.split(",")] * bool(header) + rows)
        return save(out.getvalue())

    return table


@pytest.mark.parametrize(
    ("header", "kinds", "texts", "label"),
    [
        (",id,Review Text,Sentiment", "serial,code,prose,class", ["Review Text"], "Sentiment"),
        ("user_id,blurb,mood", "group,prose,class", ["blurb"], "mood"),
        ("textID,text,selected_text,sentiment", "code,prose,other prose,class", ["text"], "sentiment"),
        ("Class Index,Title,Description", "class number,title,prose", ["Title", "Description"], "Class Index"),
        ("text,label,rating", "prose,class,other class", ["text"], "label"),
        ("text,category_id,category", "prose,class number,class", ["text"], "category"),
        ("message,message_type,split,created_at", "prose,class,other class,date", ["message"], "message_type"),
        ("tweet,sentiment,sentiment_confidence,sentiment_gold", "prose,class,fraction,empty", ["tweet"], "sentiment"),
        ("review,body", "class,prose", ["body"], "review"),
        ("text,language", "prose,other class", ["text"], "language"),
        ("Текст,Метка,Номер", "prose,class,serial", ["Текст"], "Метка"),
        ("a,a,b", "serial,prose,class", ["a_2"], "b"),
        ("", "class number,serial,date,constant,code,prose", ["column_6"], "column_1"),
        ("", "class,title,prose", ["column_2", "column_3"], "column_1"),
    ],
)
def test_choice(table, header, kinds, texts, label):
    dataset = read(table(header, kinds))
    assert (dataset.text_columns, dataset.label_column, len(dataset)) == (texts, label, 12)


@pytest.mark.parametrize(
    ("header", "kinds"),
    [
        ("text,sentiment,topic", "prose,class,other class"),
        ("text,first,second", "prose,class,other class"),
        ("", "prose,class,other class"),
    ],
)
def test_two_possible_labels_name_the_flag_that_then_works(table, header, kinds):
    path = table(header, kinds)
    with pytest.raises(InputError, match=r"could each be the label.*label="):
        read(path)
    assert set(read(path, label=3).labels) == set(read(path, label="3").labels) == set("xyz")


def test_a_less_likely_label_is_noted(table):
    assert (
        "'rating' could be too. Choose with label="
        in read(table("text,label,rating", "prose,class,other class")).notes[0]
    )


@pytest.mark.parametrize(
    ("header", "kinds"),
    [("id,text", "group,prose"), ("", "serial,prose"), ("ref,text", "code,prose"), ("text,score", "prose,fraction")],
)
def test_an_id_or_a_measurement_is_never_the_label(table, header, kinds):
    with pytest.raises(InputError, match="label="):
        read(table(header, kinds))


@pytest.mark.parametrize(
    ("header", "kinds"), [("id,label", "code,class"), ("premise,hypothesis,label", "prose,other prose,class")]
)
def test_no_text_or_two_texts_name_the_flag(table, header, kinds):
    with pytest.raises(InputError, match="text="):
        read(table(header, kinds))


def test_named_columns(table, reviews):
    path = table("Head,Rest,Kind", "title,prose,class")
    assert read(path, text=["head", 2], label="KIND").texts[0] == f"About order number 1\n{reviews[0][0]}"
    for keywords in [{"text": "nothing"}, {"label": 0}, {"label": 4}]:
        with pytest.raises(InputError, match="'Head', 'Rest' and 'Kind'"):
            read(path, **keywords)
    with pytest.raises(InputError, match="both the text and the label"):
        read(path, text=2, label=2)


def labels(save, cells, **keywords):
    return read(save("text\tlabel\n" + "".join(f"Text {n}\t{cell}\n" for n, cell in enumerate(cells))), **keywords)


def test_words_for_nothing_are_ordinary_and_blanks_are_reported(save):
    dataset = read(save("text,label\nNone,NA\nnull,None\n  ,NA\nNo label, \n,\nnan,null\n"))
    assert (dataset.texts, dataset.labels, dataset.rows) == (["None", "null", "nan"], ["NA", "None", "null"], [1, 2, 6])
    assert [(item.row, item.reason) for item in dataset.skipped] == [
        (3, "blank text"),
        (4, "blank label"),
        (5, "empty row"),
    ]


def test_spellings_are_merged_into_the_commonest(save):
    dataset = labels(save, ["SPAM", "Spam", " Spam\xa0", "1.0", "1", "01", "1.10", "1.1"])
    assert dataset.labels == ["Spam", "Spam", "Spam", "1", "1", "01", "1.10", "1.1"]
    assert sum("merged" in note for note in dataset.notes) == 2
    assert any("Only one row" in note and "'01'" in note for note in dataset.notes)


@pytest.mark.parametrize(
    "both", ["a,b", "a; b", "a|b", "a#b", "['a', 'b']", '["a","b"]', "['a' 'b']", '{"choices": ["a", "b"]}']
)
def test_several_labels_in_a_cell(save, both):
    dataset = labels(save, ["a", both, "b"])
    assert (dataset.multi_label, dataset.labels) == (True, [["a"], ["a", "b"], ["b"]])


@pytest.mark.parametrize(
    "cells",
    [["Food, drink", "Toys", "Arts, crafts"], ["C#", "C", "F#"], ["4", "4,5", "4,25", "5"], ["[deleted]", "kept"]],
)
def test_a_mark_inside_a_name_splits_nothing(save, cells):
    assert labels(save, cells).labels == cells


def test_a_mark_inside_names_does_not_hide_the_real_separator(save):
    assert labels(save, ["C", "C#", "F#", "C#;Java", "C;F#", "J#x"]).labels[3:5] == [["C#", "Java"], ["C", "F#"]]


def test_a_stray_list_and_a_blank_among_lists_are_pointed_out(save):
    notes = " ".join(labels(save, [*["a", "b"] * 30, "a;b", ""]).notes)
    assert "Few rows have several labels (61)" in notes
    assert "write [] in it" in notes


def test_a_models_labels_split_a_cell_that_also_holds_an_unknown_one(save):
    assert labels(save, ["a;new", "b, too"], tags=["a", "b"]).labels == [["a", "new"], ["b, too"]]


def test_label_separator_can_be_given_or_turned_off(save):
    assert labels(save, ["a b", "c"], label_separator="space").labels == [["a", "b"], ["c"]]
    assert labels(save, ["a", "a,b", "b"], label_separator="none").labels == ["a", "a,b", "b"]


def test_describe(save):
    dataset = read(save("text,label\nOne two three,a\none  TWO three,b\nFour,a\nFour,a\n,b\n"))
    summary = dataset.describe()
    assert (summary["rows"], summary["labels"], summary["encoding"]) == (4, {"a": 3, "b": 1}, "utf-8")
    assert summary["skipped"] == [{"row": 5, "reason": "blank text"}]
    assert summary["sample"][0] == {"text": "One two three", "label": "a"}
    conflict = {"rows": [1, 2], "labels": ["a", "b"], "text": "One two three"}
    assert summary["duplicates"] == {"texts": 2, "rows": 2, "conflicting": [conflict]}
    assert any("conflicting labels, in rows 1 and 2" in note for note in summary["notes"])
    bins = [{"from": words, "to": words, "rows": rows} for words, rows in [(1, 2), (2, 0), (3, 2)]]
    assert summary["lengths"] == {"min": 1, "median": 1, "p90": 3, "max": 3, "histogram": bins}
