import bz2
import datetime
import gzip
import io
import json
import lzma
import subprocess
import sys
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from clausewise.core.errors import InputError
from clausewise.data import read, stream

ROWS = [{"text": "Fine by me", "label": 1}, {"text": "Not for me", "label": 0}, {"text": "All good", "label": 1}]
TEXTS = [row["text"] for row in ROWS]


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    "content",
    [
        json_lines(ROWS),
        "\ufeff" + json_lines(ROWS).replace("\n", "\r\n\r\n"),
        json.dumps(ROWS),
        json.dumps(ROWS, indent=2),
        "".join(json.dumps(row, indent=2) for row in ROWS),
        json.dumps({"version": 2, "description": "Three rows", "labels": ["no", "yes"], "data": ROWS}),
        json.dumps([list(row.values()) for row in ROWS]),
        json_lines(list(row.values()) for row in ROWS),
        json.dumps({row["text"]: row["label"] for row in ROWS}),
        json.dumps({"text": TEXTS, "label": [1, 0, 1]}),
        json_lines({"item": {"text": row["text"]}, "label": row["label"]} for row in ROWS),
        json_lines(
            {"id": n, "data": row["text"], "label": [row["label"]], "Comments": []} for n, row in enumerate(ROWS)
        ),
        json_lines({"text": row["text"], "annotations": [{"label": row["label"], "user": 1}]} for row in ROWS),
        *(pd.DataFrame(ROWS).to_json(orient=orient) for orient in ["columns", "index", "split", "table"]),
    ],
)
@pytest.mark.parametrize("name", ["data.json", "data"])
def test_json_layouts(save, content, name):
    dataset = read(save(content, name))
    assert (dataset.texts, dataset.labels, dataset.multi_label) == (TEXTS, [1, 0, 1], False)


def test_json_with_a_list_of_texts_per_class(save):
    dataset = read(save(json.dumps({"greet": ["Hello there", "Hi"], "leave": ["See you", "Bye"]}), "a.json"))
    assert dataset.labels == ["greet", "greet", "leave", "leave"]


def test_json_with_several_parts_names_the_flag(save):
    path = save(json.dumps({"train": ROWS, "test": ROWS[:1]}), "a.json")
    with pytest.raises(InputError, match="sheet="):
        read(path)
    assert len(read(path, sheet="test")) == 1


@pytest.mark.parametrize(
    ("given", "labels"),
    [
        ([1, 1.0, 2.0], [1, 1, 2]),
        ([True, False], [True, False]),
        ([1, "other", "1"], ["1", "other", "1"]),
        ([True, 1, 0], ["True", "1", "0"]),
        ([0.5, 1], [0.5, 1.0]),
        ([["a", "b"], [], "a", None], [["a", "b"], [], ["a"]]),
        ([["a"], [], ["b"]], ["a", "b"]),
        ([{"a": 1, "b": 0}, {"a": 0, "b": 1}, float("nan")], ["a", "b"]),
    ],
)
def test_json_labels_keep_their_type(save, given, labels):
    dataset = read(save(json_lines({"text": f"Text {n}", "label": label} for n, label in enumerate(given)), "a.jsonl"))
    assert repr(dataset.labels) == repr(labels)


def test_texts_and_extra_columns_are_kept_as_given(save):
    row = {"text": "  Two\r\nlines \ud83d", "label": "a", "clauses": [[2, 5]], "tree": 7, "source": "shop"}
    dataset = read(save(json_lines([row]), "a.jsonl"))
    assert (dataset.texts, dataset.records) == (["  Two\r\nlines \ufffd"], [row])


@pytest.mark.parametrize("bad", ['{"text": "cut sh', "{'text': 'single'}", "42"])
def test_bad_json_line_is_named(save, bad):
    with pytest.raises(InputError, match=r"a\.jsonl, row 3001\b"):
        read(save(json_lines(ROWS * 1000) + bad + "\n" + json_lines(ROWS), "a.jsonl"))


def test_json_array_that_is_cut_short(save):
    with pytest.raises(InputError, match="cut short"):
        read(save(json.dumps(ROWS)[:-1], "a.json"))


def task(text, *annotations):
    results = [[{"from_name": "mood", "type": "choices", "value": {"choices": [choice]}}] for choice in annotations]
    cancelled = {"was_cancelled": True, "result": [{"from_name": "mood", "value": {"choices": ["wrong"]}}]}
    return {
        "id": 7,
        "data": {"text": text, "label": "old"},
        "annotations": [cancelled, *({"result": r} for r in results)],
    }


def test_label_studio(save):
    tasks = [task("One", "a"), task("Two", "a", "b", "b"), task("Tie", "a", "b"), task("Not done")]
    dataset = read(save(json.dumps(tasks), "export.json"))
    assert (dataset.texts, dataset.labels, dataset.label_column) == (["One", "Two"], ["a", "b"], "mood")
    assert [item.row for item in dataset.skipped] == [3, 4]


def test_label_studio_short_form(save):
    rows = [
        {
            "id": n,
            "annotator": 1 + n % 2,
            "annotation_id": n,
            "lead_time": n / 3,
            "text": row["text"],
            "mood": "ab"[row["label"]],
        }
        for n, row in enumerate(ROWS)
    ]
    assert read(save(json.dumps(rows), "export.json")).labels == ["b", "a", "b"]


@pytest.mark.parametrize(
    "row",
    [
        {"id": 1, "data": "Ann is here", "label": [[0, 3, "name"]]},
        {"id": 1, "text": "Ann is here", "entities": [{"label": "name", "start_offset": 0, "end_offset": 3}]},
        {
            "data": {"text": "Ann is here"},
            "annotations": [{"result": [{"value": {"start": 0, "end": 3, "labels": ["name"]}}]}],
        },
    ],
)
def test_span_exports_are_refused_with_the_reason(save, row):
    with pytest.raises(InputError, match="spans inside the text"):
        read(save(json_lines([row, row]), "a.jsonl"))


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_compression_is_known_by_content(save, pack):
    packed = pack(json_lines(ROWS).encode())
    assert read(save(packed, "data")).texts == TEXTS
    with pytest.raises(InputError, match="damaged or cut short"):
        read(save(packed[:-12], "data"))


def test_excel(tmp_path):
    day = datetime.date(2024, 3, 1)
    rows = [
        [None, "Reviews"],
        [],
        [None, "Text", "Label", "Day"],
        [None, "Fine by me", 1.0, day],
        [None, 645, "1"],
        [],
        [None, True, 0],
    ]
    path = workbook(tmp_path / "a.xlsx", notes=[["Read me first"]], data=rows, small=[["text", "label"], ["Hi", "x"]])
    dataset = read(path)
    assert (dataset.texts, dataset.labels, dataset.rows) == (["Fine by me", "645", "True"], [1, 1, 0], [1, 2, 4])
    assert dataset.records[0] == {"Text": "Fine by me", "Label": 1, "Day": day}
    assert "sheet=" in dataset.notes[0]
    assert read(path, sheet="Small").texts == read(path, sheet=3).texts == ["Hi"]
    with pytest.raises(InputError, match="'notes', 'data' and 'small'"):
        read(path, sheet="other")


def test_parquet_and_frames(tmp_path):
    table = pa.Table.from_pylist([*ROWS, {"text": None, "label": 1}, {"text": "No label", "label": None}])
    pq.write_table(table, tmp_path / "a.parquet", row_group_size=2)
    frame = table.to_pandas()
    for source in [
        tmp_path / "a.parquet",
        table,
        frame,
        frame.convert_dtypes(),
        frame.set_axis([0, 1], axis=1),
        table.to_pylist(),
    ]:
        dataset = read(source)
        assert (dataset.texts, dataset.labels, len(dataset.skipped)) == (TEXTS, [1, 0, 1], 2)


def test_hugging_face_dataset_is_known_by_its_methods():
    class Rows:
        column_names = ("text", "label")

        def __iter__(self):
            return iter(ROWS)

    assert read(Rows()).labels == [1, 0, 1]
    with pytest.raises(InputError, match="train"):
        read({"train": Rows()})


@pytest.mark.parametrize("kind", ["csv", "gzip", "excel", "parquet"])
def test_standard_input(monkeypatch, tmp_path, kind):
    frame, path = pd.DataFrame(ROWS), tmp_path / "a.xlsx"
    save = {"excel": frame.to_excel, "parquet": frame.to_parquet, "csv": frame.to_csv}
    save.get(kind, lambda path: frame.to_csv(path, compression="gzip"))(path)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    assert read("-").texts == TEXTS
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    assert [row.text for row in stream("-")] == TEXTS


def test_folder_per_class(save, tmp_path):
    save("质量很好，推荐给大家\r\r\n", "set/pos/10.txt", "gbk")
    save("很好", "set/pos/9.txt", "utf-16")
    save("包裹来得很晚，盒子也破了", "set/neg/deep/a", "gbk")
    save("Größe", "set/neg/b.txt")
    for name in ["README.md", "neg/.DS_Store", ".git/config", "neg/empty.txt"]:
        save("", f"set/{name}")
    save(bytes(range(256)), "set/pos/photo.jpg")
    dataset = read(tmp_path / "set")
    assert dataset.texts == ["Größe", "包裹来得很晚，盒子也破了", "很好", "质量很好，推荐给大家\r\r\n"]
    assert (dataset.labels, len(dataset.skipped)) == (["neg", "neg", "pos", "pos"], 1)
    assert all(any(name in note for note in dataset.notes) for name in ["README.md", "photo.jpg"])


@pytest.mark.parametrize(
    ("names", "cure"),
    [
        (["train/a/1.txt", "train/b/1.txt", "test/a/1.txt"], "holds the classes"),
        (["train.csv", "test.csv"], "Give one of them"),
        (["1.txt", "2.txt"], "folder of its own"),
    ],
)
def test_other_folders_are_refused(save, tmp_path, names, cure):
    for name in names:
        save("Some words", name)
    with pytest.raises(InputError, match=cure):
        read(tmp_path)


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (bytes(range(256)) * 9, "a.csv", "not a text"),
        (b"<!DOCTYPE html><html>Sign in</html>", "a.csv", "web page"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "a.csv", "LFS"),
        (b"PK\x03\x04 and nothing more", "a.xlsx", "workbook"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "a.xls", "workbook"),
        (b"PAR1\0 and nothing more", "a.parquet", "Parquet"),
    ],
)
def test_other_files_are_refused(save, content, name, cause):
    with pytest.raises(InputError, match=cause):
        read(save(content, name))


def test_zip_and_missing_files(tmp_path):
    with zipfile.ZipFile(tmp_path / "reviews.zip", "w") as archive:
        archive.writestr("a.csv", "text,label")
    with pytest.raises(InputError, match="Unpack it"):
        read(tmp_path / "reviews.zip")
    with pytest.raises(InputError, match=r"Did you mean 'reviews\.zip'"):
        read(tmp_path / "review.zip")


@pytest.mark.slow
def test_reading_a_plain_file_imports_no_heavy_library(save):
    code = "import sys; from clausewise.data import *; read(sys.argv[1]).describe(); print(*sys.modules)"
    command = [sys.executable, "-c", code, save("text,label\nFine,a\n")]
    modules = set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())
    assert not modules & {"numpy", "pandas", "pyarrow", "sklearn", "torch", "xlsxwriter", "transformers"}
