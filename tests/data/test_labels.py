"""Unlabelled rows, and the layouts of multi-label data."""

import json

import pytest

from clausewise.core.errors import InputError
from clausewise.data import read


def rows(labels):
    return [{"text": f"Text {n}", "label": label} for n, label in enumerate(labels)]


def table(header, cells):
    return header + "\n" + "".join(f"This is text number {n},{cell}\n" for n, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("labels", "kept"),
    [
        (["a", "-1", None, "b", " "], ["a", "b"]),
        ([0, 1, 2, -1], [0, 1, 2]),
        ([1.0, 5.0, -1.0], [1.0, 5.0]),
        ([["a", "b"], [-1]], [["a", "b"]]),
        ([-1, 1], [-1, 1]),
        ([-1, 0, 1], [-1, 0, 1]),
        ([-2, -1, 0, 1, 2], [-2, -1, 0, 1, 2]),
    ],
)
def test_minus_one_is_unlabelled_unless_it_is_on_a_scale(labels, kept):
    dataset = read(rows(labels))
    assert dataset.labels == kept
    assert (
        len(dataset.unlabelled) == len(dataset.skipped) == dataset.describe()["unlabelled"] == len(labels) - len(kept)
    )


def test_the_mark_can_be_named_or_turned_off():
    assert read(rows([-1, 0, 1]), missing_label="-1").unlabelled == ["Text 0"]
    assert read(rows([-1, 0, 1, 2]), missing_label="none").labels == [-1, 0, 1, 2]
    assert read(rows(["a", "?", "b"]), missing_label="?").labels == ["a", "b"]
    with pytest.raises(InputError, match=r"all 2 texts are unlabelled.*missing_label='none'"):
        read(rows([-1, -1]))


def test_an_empty_list_among_multi_label_rows_means_that_none_applies():
    labels = [["a", "b"], [], ["a"], [], [], [], [], ["b"], []]
    dataset = read(rows(labels))
    assert dataset.labels == labels
    assert "missing_label='[]'" in dataset.notes[0]
    assert len(read(rows(labels), missing_label="[]").unlabelled) == 6


def test_empty_lists_from_where_the_labelling_stopped():
    labels = [["a", "b"], ["a"], *[[]] * 5]
    assert (len(read(rows(labels))), len(read(rows(labels)).unlabelled)) == (2, 5)
    assert read(rows(labels), missing_label="none").labels == labels
    assert read(rows([["a"], []]), missing_label="none").labels == [["a"], []]


@pytest.mark.parametrize(
    "spell",
    [
        list,
        json.dumps,
        lambda vector: [bool(flag) for flag in vector],
        lambda vector: str([float(flag) for flag in vector]),
        lambda vector: "[" + " ".join(f"{flag}." for flag in vector) + "]",
        lambda vector: str(tuple(vector)),
        lambda vector: ",".join(map(str, vector)),
    ],
)
def test_multi_hot_vectors(spell):
    dataset = read(rows([*map(spell, [[0, 1, 1], [1, 0, 0], [0, 0, 0]]), None]))
    assert (dataset.labels, dataset.unlabelled) == ([[1, 2], [0], []], ["Text 3"])


def test_one_hot_vectors_and_what_are_no_vectors():
    assert read(rows([[0, 1], [1, 0]])).labels == [1, 0]
    assert read(rows([[0, 1], [1], [0]])).labels == [[0, 1], [1], [0]]
    assert read(rows(["1,0", "0,0"])).labels == ["1", "0"]


@pytest.mark.parametrize(("yes", "no"), [("1", "0"), ("1.0", "0.0"), ("TRUE", "FALSE"), ("yes", "no"), ("x", "")])
def test_a_column_for_each_label(save, yes, no):
    cells = [",".join(yes if flag == "1" else no for flag in row) for row in ["110", "001", "000", "010"]]
    path = save(table("text,food,location,price", cells))
    assert read(path).labels == [["food", "location"], ["price"], [], ["location"]]
    assert read(path, label=["food", "location"]).labels == [["food", "location"], [], [], ["location"]]


def test_label_columns_with_unlabelled_rows_or_one_label_each(save):
    dataset = read(
        save(table("comment_text,toxic,severe_toxic,threat,insult", ["1,0,0,1", "-1,-1,-1,-1", "0,0,0,0", ",,,"]))
    )
    assert (dataset.labels, len(dataset.unlabelled)) == ([["toxic", "insult"], []], 2)
    assert read(save(table("text,food,price", ["1,0", "0,1"]))).labels == ["food", "price"]


@pytest.mark.parametrize("name", ["label", "sentiment", "spam"])
def test_flags_beside_a_named_label_are_no_labels(save, name):
    dataset = read(save(table(f"text,{name},verified,shared", ["1,0,1", "0,1,1", "1,1,0", "0,0,0"])))
    assert dataset.labels == [1, 0, 1, 0]


@pytest.mark.parametrize(
    "header", ["Labels,Labels,Labels", "Labels,Labels.1,Labels.2", "Component,Component,Component"]
)
def test_a_repeated_label_column(save, header):
    path = save(table(f"Summary,{header}", ["a,b,c", "b,,", ",,", "a,c,", "a,,", "b,c,"]))
    for dataset in [read(path), read(path, label=2)]:
        assert (dataset.labels[:3], len(dataset.unlabelled)) == ([["a", "b", "c"], ["b"], ["a", "c"]], 1)


@pytest.mark.parametrize(
    "stamp",
    [
        "0{n}/Mar/24 3:1{n} PM",
        "March {n}, 2024 at 9:00",
        "Fri, 0{n} Mar 2024 10:00:00 GMT",
        "2024-03-0{n}T10:00:00.5+01:00",
        "3/{n}/24 4:05 pm",
        "{n}. März 2024",
        "10:0{n}",
    ],
)
def test_a_time_is_never_the_label(stamp):
    with pytest.raises(InputError, match="label="):
        read([{"text": f"Text {n}", "Category set on": stamp.format(n=n), "x": stamp.format(n=n)} for n in (1, 2, 3)])


def test_spaces_after_the_separator_are_worth_no_note():
    dataset = read(rows(["food; service", "service; food", "food ", "service"]))
    assert dataset.labels == [["food", "service"], ["service", "food"], ["food"], ["service"]]
    assert not any("merged" in note for note in dataset.notes)
