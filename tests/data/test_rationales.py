"""Marked evidence as people type it, and as annotation tools export it."""

import json

import numpy as np
import pytest

from clausewise import InputError, read
from clausewise.data import write_rows
from clausewise.task.spans import checked_spans

TEXT = "Goodness, it’s good; the soup was cold, and room 404 was  noisy."
BOTH = ["soup was cold", "noisy"]


def quotes(dataset):
    rows = zip(dataset.texts, dataset.spans("rationales"), strict=True)
    return [spans and [text[start:end] for start, end in spans] for text, spans in rows]


@pytest.mark.parametrize(
    ("cell", "marked"),
    [
        ("good", ["good"]),
        (" IT'S GOOD ", ["it’s good"]),
        ("“was noisy”", ["was  noisy"]),
        ("good; the soup", ["good; the soup"]),
        ("the soup was cold.", ["the soup was cold"]),
        (404, ["404"]),
        (TEXT, [TEXT]),
        *((f"noisy{between}soup was cold", BOTH) for between in (" | ", "\r\n", ";", ", ", " ... ", "…")),
        *((cell, BOTH) for cell in ('"soup was cold", "noisy"', json.dumps(BOTH), str(BOTH), "25-38; 58-63")),
        *((cell, BOTH) for cell in ("[[25, 38], [58, 63]]", "[(25, 38), (58, 63)]", "[25, 38]; [58, 63]")),
        ("[25, 38]", BOTH[:1]),
        ('[{"start": 20, "end": 33, "text": "soup was cold"}]', BOTH[:1]),
        (" ", None),
        ("[]", None),
    ],
)
def test_a_cell_as_typed(cell, marked):
    rows = [{"text": TEXT, "label": "bad", " Rationale": cell}, {"text": "Fine", "label": "good"}]
    assert quotes(read(rows)) == [marked, None]


def test_python_containers():
    given = [np.array([[25, 38]]), float("nan"), ("noisy", (25, 38))]
    assert checked_spans("rationales", given, [TEXT] * 3, disjoint=False) == [[(25, 38)], None, [(25, 38), (58, 63)]]


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl", "parquet"])
def test_quotes_are_not_taken_for_the_text_or_the_label(tmp_path, reviews, suffix):
    rows = [{"what": text, "kind": label, "rationales": text[4:], "Rationale 2": text[:2]} for text, label in reviews]
    write_rows(rows, tmp_path / f"a.{suffix}")
    dataset = read(tmp_path / f"a.{suffix}")
    assert (dataset.text_columns, dataset.label_column, dataset.describe()["marked_rows"]) == (["what"], "kind", 12)
    assert quotes(dataset)[0] == ["Th", "parcel was just what I wanted."]


@pytest.mark.parametrize(
    ("cell", "message"),
    [("cold | too salty", "quote 'too salty', which is not"), ("[[3, 99]]", r"include \[3, 99\]"), ("|", "quote")],
)
def test_a_wrong_mark_names_its_row(save, cell, message):
    dataset = read(save(f'text,label,rationales\n,good,\n"{TEXT}",bad,"{cell}"\nFine,good,\n', "a.csv"))
    with pytest.raises(InputError, match=f"a.csv: the rationales of row 2 {message}"):
        dataset.spans("rationales")
    assert "row 2" in dataset.describe()["notes"][-1]


def studio(text, label, start, end, name="Evidence"):
    span = {"from_name": "why", "value": {"start": start, "end": end, "text": text[start:end], "labels": [name]}}
    return {"result": [span, *([{"from_name": "mood", "value": {"choices": [label]}}] if label else [])]}


EXPORTS = {
    "doccano, spans alone": lambda text, label, a, b: {"id": 1, "text": text, "label": [[a, b, label]], "Comments": []},
    "doccano, both": lambda text, label, a, b: {"text": text, "cats": [label], "entities": [[a, b, "why"]]},
    "doccano, objects": lambda text, label, a, b: {
        "text": text,
        "entities": [{"id": 1, "label": label, "start_offset": a, "end_offset": b}],
        "relations": [],
    },
    "Label Studio": lambda text, label, a, b: {"data": {"text": text}, "annotations": [studio(text, label, a, b)]},
    "Label Studio, spans alone": lambda text, label, a, b: {
        "data": {"text": text},
        "annotations": [studio(text, None, a, b, label)],
    },
    "Label Studio, short": lambda text, label, a, b: {
        "text": text,
        "sentiment": label,
        "label": [{"start": a, "end": b, "text": text[a:b], "labels": ["Evidence"]}],
        "annotator": 1,
    },
}


@pytest.mark.parametrize("tool", EXPORTS)
def test_span_exports(tmp_path, reviews, tool):
    rows = [EXPORTS[tool](text, label, len(text) - 7, len(text)) for text, label in reviews]
    for name in ["a.json", *(["a.csv"] if "short" in tool else [])]:
        write_rows(rows, tmp_path / name)
        dataset = read(tmp_path / name)
        assert dataset.labels == [label for _, label in reviews]
        assert quotes(dataset) == [[text[-7:]] for text, _ in reviews]


def test_only_the_annotators_who_chose_the_label_mark_it(save):
    votes = [studio(TEXT, "bad", 25, 38), studio(TEXT, "good", 15, 19), studio(TEXT, "bad", 58, 63)]
    dataset = read(save(json.dumps([{"data": {"text": TEXT}, "annotations": votes}]), "a.json"))
    assert (dataset.labels, quotes(dataset)) == (["bad"], [BOTH])


def test_spans_of_several_names_are_labels_only_when_asked():
    rows = [{"text": TEXT, "label": [[25, 38, "food"], [58, 63, "room"]]}, {"text": "Ok", "label": [[0, 2, "food"]]}]
    with pytest.raises(InputError, match="name this column with label="):
        read(rows)
    dataset = read(rows, label="label")
    assert dataset.labels == [["food", "room"], ["food"]]
    assert [mark.label for mark in dataset.spans("rationales")[0]] == ["food", "room"]


def test_the_spans_that_we_write_are_not_taken_for_marks():
    assert quotes(read([{"text": TEXT, "label": "a", "spans": [{"start": 0, "end": 4, "score": 1.0}]}])) == [None]
