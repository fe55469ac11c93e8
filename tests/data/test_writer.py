import csv
import datetime
import errno
import gzip
import json
import os
import subprocess
import sys
import tempfile

import numpy as np
import openpyxl
import pyarrow.parquet as pq
import pytest

from clausewise.core.errors import InputError
from clausewise.core.files import replacing, write_text
from clausewise.data import check_output, flat, read, with_results, write_rows
from clausewise.data.output import ROW_FORMATS

SPANS = [{"start": 0, "end": 4, "score": 0.5}]
ROWS = [
    with_results({"text": ""}, {"prediction": None, "probabilities": None, "spans": []}),
    with_results(
        {"text": "Fine"}, {"prediction": "a", "probabilities": {"a": 0.75, "b": 0.25}, "spans": SPANS, "late": True}
    ),
]


def csv_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_csv_has_every_key_and_a_column_per_class(tmp_path):
    assert write_rows(iter(ROWS), tmp_path / "a.csv") == 2
    blank, row = csv_rows(tmp_path / "a.csv")
    assert json.loads(row.pop("spans")) == SPANS
    assert row == {
        "text": "Fine",
        "prediction": "a",
        "probabilities.a": "0.75",
        "probabilities.b": "0.25",
        "late": "true",
    }
    assert set(blank.values()) == {"", "[]"}


def test_parquet_keeps_nesting_and_types(tmp_path):
    write_rows(ROWS, tmp_path / "a.parquet")
    assert pq.read_table(tmp_path / "a.parquet").to_pylist() == [ROWS[0] | {"late": None}, ROWS[1]]
    moment = datetime.datetime(2024, 3, 1, 12, 30)
    rows = [
        {
            "mixed": 1,
            "number": 1,
            "long": 2**60,
            "huge": 2**70,
            "when": moment,
            "bytes": b"\xff",
            "odd": {},
            "keys": {1: 0.5},
        },
        {"mixed": "one", "number": 0.5, "long": 1, "huge": 1, "when": None, "bytes": None, "odd": [1], "keys": None},
    ]
    write_rows(rows, tmp_path / "a.parquet")
    assert pq.read_table(tmp_path / "a.parquet").to_pylist() == [
        rows[0] | {"mixed": "1", "huge": str(2**70), "odd": "{}", "keys": {"1": 0.5}},
        rows[1] | {"huge": "1", "odd": "[1]"},
    ]


@pytest.mark.parametrize("extension", ROW_FORMATS)
def test_what_is_written_reads_back(tmp_path, extension):
    texts = [
        'Two\nlines, "quoted"\tand a tab',
        "CR\r\nand ESC \x1b[31m",
        "<r>tags & more</r>",
        " 你好 🙂 ",
        "_x0041_",
        "007",
    ]
    path = tmp_path / f"A{extension.upper()}"
    write_rows(({"text": text, "label": "a"} for text in texts), path)
    assert read(path).texts == texts
    assert write_rows([], path) == 0
    assert list(tmp_path.iterdir()) == [path]


def test_gzip_is_gzip(tmp_path):
    write_rows(ROWS, tmp_path / "a.json.gz")
    assert json.loads(gzip.decompress((tmp_path / "a.json.gz").read_bytes())) == ROWS


def test_formulas(tmp_path):
    formulas, numbers = ["=1+1", "+call me", "-1+1", "@home", "\t=1", "-inf"], ["-1", "+2.5", "-1e-3"]
    rows = [{"=name": cell, "score": -0.5} for cell in formulas + numbers]
    write_rows(rows, tmp_path / "a.csv")
    expected = ["'" + cell for cell in formulas] + numbers
    assert csv_rows(tmp_path / "a.csv") == [{"'=name": cell, "score": "-0.5"} for cell in expected]
    write_rows(rows, tmp_path / "a.csv", raw=True)
    assert [row["=name"] for row in csv_rows(tmp_path / "a.csv")] == formulas + numbers
    write_rows(rows, tmp_path / "a.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"]
    assert [(cell.value, cell.data_type) for cell in cells] == [(cell, "s") for cell in ["=name", *formulas, *numbers]]


def test_excel_types(tmp_path):
    moment = datetime.datetime(2024, 3, 1, 12, 30)
    write_rows([{"id": 2**60, "n": np.int64(3), "when": moment, "ok": True, "none": float("nan")}], tmp_path / "a.xlsx")
    assert list(openpyxl.load_workbook(tmp_path / "a.xlsx").active.values)[1] == (str(2**60), 3, moment, True, None)


def test_excel_refuses_what_it_would_cut(tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"row 2: 'text' has 32,768 characters.*\.csv"):
        write_rows([{"text": "x" * 32_767}, {"text": "🙂" * 16_384}], tmp_path / "a.xlsx")
    monkeypatch.setattr(flat, "EXCEL_ROWS", 1)
    with pytest.raises(InputError, match="at most 1 rows"):
        write_rows(ROWS, tmp_path / "a.xlsx")
    assert not list(tmp_path.iterdir())


def test_standard_output_is_valid_json_without_control_characters(capsys):
    text = "é \x1b[2J \x9b \x7f \u2028 \u202e \ud83d"
    row = {
        "text": text,
        "nan": float("nan"),
        "day": datetime.date(2024, 3, 1),
        "bytes": b"\xff",
        "p": {np.int64(1): np.float32(0.5)},
    }
    write_rows([row], None)
    line = capsys.readouterr().out.removesuffix("\n")
    assert line.isprintable()
    assert "é" in line
    assert json.loads(line) == {"text": text, "nan": None, "day": "2024-03-01", "bytes": "/w==", "p": {"1": 0.5}}


def test_input_column_named_like_a_result_is_kept():
    row = with_results({"prediction": 1, "input_prediction": 2}, {"prediction": 3})
    assert row == {"input_input_prediction": 1, "input_prediction": 2, "prediction": 3}


@pytest.mark.parametrize("extension", [".jsonl", ".csv", ".xlsx", ".parquet"])
@pytest.mark.parametrize(
    ("failure", "raised"), [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), InputError)]
)
def test_failure_leaves_the_old_file_and_nothing_else(save, tmp_path, extension, failure, raised):
    def rows():
        yield from ROWS
        raise failure

    path = save("old", f"a{extension}")
    for target in [path, tmp_path / "new" / "folder" / path.name]:
        with pytest.raises(raised):
            write_rows(rows(), target)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_a_private_file_stays_private(save):
    path = save("old", "a.txt")
    path.chmod(0o600)
    mode = path.stat().st_mode
    write_text(path, "newer")
    assert (path.read_text(), path.stat().st_mode) == ("newer", mode)


def test_check_output(save, tmp_path):
    source = save("text", "in/data.csv")
    (tmp_path / "link.csv").symlink_to(source)
    os.link(source, tmp_path / "hard.csv")
    (tmp_path / "folder.csv").mkdir()
    refused = {
        "in/../in/data.csv": "also an input",
        "link.csv": "also an input",
        "hard.csv": "also an input",
        "out.docx": "Use one of .jsonl",
        "folder.csv": "not a file",
        "in/data.csv/out.csv": "inside the input",
        "hard.csv/out.csv": "inside the input",
        "x" * 300 + ".csv": "cannot be written",
    }
    for name, cause in refused.items():
        with pytest.raises(InputError, match=cause):
            check_output(tmp_path / name, inputs=["-", None, source])
    with pytest.raises(InputError, match="inside the input"):
        check_output(tmp_path / "in" / "out.csv", inputs=[source.parent])
    with pytest.raises(InputError, match="holds the input"):
        check_output(source.parent, inputs=[source], formats=())
    with pytest.raises(InputError, match="cannot be written"):
        check_output(source / "out.csv")
    check_output(tmp_path / "new" / "report.html", inputs=[source], formats=[".html"])
    assert not (tmp_path / "new").exists()


@pytest.mark.slow
def test_leftovers_of_a_killed_writer_go_and_a_live_writer_is_left_alone(tmp_path):
    code = """if True:
        import os, sys
        from clausewise.core.files import replacing
        with replacing(sys.argv[1]) as temporary:
            temporary.write_text("half")
            os._exit(0)
    """
    subprocess.run([sys.executable, "-c", code, tmp_path / "killed.csv"], check=True)
    assert list(tmp_path.glob(".partial-*killed.csv"))
    with replacing(tmp_path / "live.txt") as temporary:
        temporary.write_text("whole")
        write_rows(ROWS, tmp_path / "other.csv")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["live.txt", "other.csv"]
    assert (tmp_path / "live.txt").read_text() == "whole"


@pytest.mark.parametrize("extension", [".csv", ".xlsx", ".parquet"])
def test_writing_needs_no_temporary_folder(tmp_path, monkeypatch, extension):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    assert write_rows(ROWS, tmp_path / f"a{extension}") == 2


def test_an_old_column_of_probabilities_is_kept(tmp_path):
    write_rows([with_results({"probabilities.a": 1}, {"probabilities": {"a": 0.5}})], tmp_path / "a.csv")
    assert csv_rows(tmp_path / "a.csv") == [{"input_probabilities.a": "1", "probabilities.a": "0.5"}]
