import gzip
import io
import itertools
import json
import sys
import tempfile
import tracemalloc
import zipfile

import openpyxl
import pytest

from clausewise.core.errors import InputError
from clausewise.core.values import MAX_TEXT_CHARS, as_texts
from clausewise.data import json_values, limits, read, stream, write_rows


def texts(source, **keywords):
    with stream(source, **keywords) as rows:
        return [row.text for row in rows]


def pipe(monkeypatch, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))


@pytest.mark.parametrize(
    "lines",
    [
        ["Late, but fine", "", "Cheap, and it shows", "  ", '"Quoted", she said', ""],
        ["Hello, world"],
        ["Hello, good", "Hello, bad", "Thanks, good", "Thanks, bad"] * 5,
        ["review, please", "comment, please"],
        ["It cost 1,000", "It cost 2,500"] * 5,
        ["@ann thanks a lot", "@bob no thanks"] * 5,
        ["Subject: hello", "Subject: again"] * 5,
        ["[urgent] call me", "{sic} as written"],
        ['"A whole quotation"', "plain"],
        ["\tIndented line", "\tAnother one"],
        ["one; two", "three; four"],
        ["很好,推荐", "太差了,不要买"],
        ["42", "great"],
        [],
    ],
)
def test_plain_lines_stay_whole(save, monkeypatch, lines):
    content = "".join(line + "\r\n" for line in lines)
    assert texts(save(content, "new.txt")) == lines
    pipe(monkeypatch, content.encode())
    assert [(row.number, row.columns) for row in stream("-")] == [
        (n, {"text": line}) for n, line in enumerate(lines, 1)
    ]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('id,text\n1,"Late, but fine"\n2,\n,\n\n4,Good\n', ["Late, but fine", "", "", "Good"]),
        ('text\n"Late, but\nfine"\n\nCheap, and it shows\n', ["Late, but\nfine", "", "Cheap, and it shows"]),
        (
            "1,Late but fine\n2,Cheap and it shows\n3,Good\n4,Bad\n",
            ["Late but fine", "Cheap and it shows", "Good", "Bad"],
        ),
        ("a\tLate, but fine\nb\tCheap, it shows\n", ["Late, but fine", "Cheap, it shows"]),
        ('{"text": "Late"}\n{"text": null}\n{"other": 1}\n', ["Late", "", ""]),
        ('["Late", "", "Cheap"]', ["Late", "", "Cheap"]),
        ('{"texts": ["Late", "Cheap"]}', ["Late", "Cheap"]),
        ("id,text\n", []),
    ],
)
def test_tables_need_no_label_and_keep_blank_rows(save, monkeypatch, content, expected):
    assert texts(save(content)) == expected
    pipe(monkeypatch, content.encode())
    assert texts("-") == expected


def test_one_column_csv_without_a_header(save):
    assert texts(save('"Late, but fine"\nCheap, and it shows\nGood\n')) == [
        "Late, but fine",
        "Cheap, and it shows",
        "Good",
    ]


@pytest.mark.parametrize("header", ["text", "Customer Review", "field_1"])
def test_one_column_csv_whose_texts_all_have_a_comma(save, header):
    lines = [f"Order {n} came on time, thanks" for n in range(10)]
    assert texts(save("\n".join([header, *lines]))) == lines


def test_limit_on_columns(save):
    with pytest.raises(InputError, match="20,001 columns"):
        read(save("a," * limits.MAX_COLUMNS + "a"))


def test_separator_none_and_an_absent_label(save):
    path = save("a\tOne thing\nb\tAnother\n", "new.txt")
    assert texts(path, separator="none") == ["a\tOne thing", "b\tAnother"]
    assert texts(save("id,text\n1,Hi\n"), label="label") == ["Hi"]


def test_folder_without_classes(save, tmp_path):
    save("Second", "10.txt")
    save("First", "9.txt")
    assert [row.columns for row in stream(tmp_path)] == [
        {"file": "9.txt", "text": "First"},
        {"file": "10.txt", "text": "Second"},
    ]


def test_pipe_is_not_read_to_its_end(monkeypatch):
    pipe(monkeypatch, b"Some words in a line\n" * 100_000)
    assert len(list(itertools.islice(stream("-"), 3))) == 3
    assert sys.stdin.buffer.tell() < 300_000


def test_pipe_that_stops_being_utf8_names_the_line(monkeypatch):
    pipe(monkeypatch, b"Some words in a line\n" * 5000 + "Отлично\n".encode("cp1251"))
    with pytest.raises(InputError, match=r"line 5001.*encoding="):
        texts("-")


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl.gz", "a.json"])
def test_memory_does_not_grow_with_the_rows(tmp_path, name):
    def peak(count):
        write_rows(({"id": n, "text": f"Text {n} " + "x" * 2000} for n in range(count)), tmp_path / name)
        with stream(tmp_path / name) as rows:
            tracemalloc.start()
            try:
                assert write_rows((row.columns for row in rows), tmp_path / "out.csv") == count
                return tracemalloc.get_traced_memory()[1]
            finally:
                tracemalloc.stop()

    assert peak(4000) < peak(1500) + 2_000_000  # the added rows hold 5 MB


def test_limit_on_one_text(save):
    longest = "x" * MAX_TEXT_CHARS
    assert read(save(f'text,label\n"{longest}",a\n')).texts == [longest]
    path = save(f"text,label\nShort,a\n{longest}x,b\n")
    for call in [lambda: read(path), lambda: texts(path), lambda: as_texts(["Short", longest + "x"])]:
        with pytest.raises(InputError, match=r"row 2.*2,000,000"):
            call()


def test_limit_on_a_line_without_end(save):
    with pytest.raises(InputError, match=r"line 1 is longer"):
        texts(save(gzip.compress(b"x" * (limits.MAX_ROW_CHARS + 1), 1), "a.txt.gz"))


@pytest.mark.parametrize("depth", [limits.MAX_JSON_DEPTH, 100_000])
def test_limit_on_nesting(save, depth):
    def nested(depth):
        return save('{"text": "Hi", "label": "a", "x": ' + "[" * depth + "]" * depth + "}\n", "a.jsonl")

    assert len(read(nested(limits.MAX_JSON_DEPTH - 1))) == 1
    with pytest.raises(InputError, match=r"row 1.*nested deeper"):
        read(nested(depth))


def test_brackets_in_a_text_are_not_nesting(save):
    assert read(save(json.dumps({"text": "[" * 500, "label": "a"}), "a.jsonl")).texts == ["[" * 500]


def test_limit_on_decompressed_size(save, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 2**20)
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 2**21)
    for path in [save(gzip.compress(b"a,b\n" * 2**20), "a.csv.gz"), tmp_path / "a.xlsx"]:
        with pytest.raises(InputError, match="decompressed size"):
            stream(path)


def test_limit_on_the_area_of_a_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD20000"] = "text", "stray"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="stray cells"):
        read(tmp_path / "a.xlsx")


def test_a_temporary_folder_that_fails_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    pipe(monkeypatch, b"text,label\nFine,a\n")
    with pytest.raises(InputError, match=r"temporary folder .*missing.*TMPDIR"):
        read("-")


def test_limit_on_one_json_value(save, monkeypatch):
    monkeypatch.setattr(json_values, "MAX_ROW_CHARS", 100_000)
    monkeypatch.setattr(json_values, "MAX_DOCUMENT_CHARS", 1_000_000)
    row = {"text": "x" * 1000, "label": "a"}
    assert len(read(save(json.dumps({"data": [row] * 900}), "a.json"))) == 900
    assert len(read(save(json.dumps([row] * 1100), "a.json"))) == 1100
    with pytest.raises(InputError, match="over the limit"):
        read(save(json.dumps({"data": [row] * 1100}), "a.json"))
