"""Columns come back unchanged where the output has the input's format."""

import datetime
import json
import subprocess
import sys
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from clausewise.data import stream, with_results, write_rows


def predict(source, target):
    with stream(source) as rows:
        write_rows((with_results(row.columns | {"text": row.text}, {"prediction": "a"}) for row in rows), target)
    return target


@pytest.fixture
def typed(tmp_path):
    columns = {
        "text": pa.array(["One text", "Another"], pa.large_string()),
        "prediction": pa.array([1, None], pa.int8()),
        "at": pa.array([1_700_000_000_123_456_789, None], pa.timestamp("ns", "Asia/Tokyo")),
        "times": pa.array([[1], [2]], pa.list_(pa.timestamp("ns"))),
        "far": pa.array([2**60, 0], pa.timestamp("us")),
        "price": pa.array([Decimal("1.50"), None], pa.decimal128(9, 2)),
        "took": pa.array([1, 2], pa.duration("ns")),
        "ratio": pa.array([0.1, 2], pa.float32()),
        "counts": pa.array([[("a", 1)], []], pa.map_(pa.string(), pa.int32())),
        "size": pa.DictionaryArray.from_arrays([2, 0], ["s", "m", "l"], ordered=True),
        "nothing": pa.nulls(2, pa.int32()),
    }
    table = pa.concat_tables([pa.table(columns, metadata={"huggingface": "{}"})] * 200)
    pq.write_table(table, tmp_path / "in.parquet", row_group_size=150)
    return tmp_path / "in.parquet"


def test_parquet(typed, tmp_path):
    before, after = pq.read_table(typed), pq.read_table(predict(typed, tmp_path / "out.parquet"))
    assert after.drop_columns("prediction").rename_columns({"input_prediction": "prediction"}).equals(before)
    assert after.schema.metadata == {b"huggingface": b"{}"}


@pytest.mark.parametrize("extension", ["jsonl", "csv", "xlsx"])
def test_parquet_to_other_formats(typed, tmp_path, extension):
    row = next(stream(predict(typed, tmp_path / f"out.{extension}"), text="text")).columns
    assert (row["text"], row["price"]) == ("One text", "1.50")
    assert ".123456789" in row["at"]


@pytest.mark.slow
def test_nanoseconds_are_read_without_pandas(typed, save):
    folder = save("raise ImportError", "pandas.py").parent
    code = "import sys; from clausewise.data import stream; print(next(stream(sys.argv[1])))"
    assert ".123456789" in subprocess.check_output([sys.executable, "-c", code, typed], text=True, cwd=folder)


def test_json_numbers(save, tmp_path):
    line = (
        '{"text": "Fine", "a": 1.10, "b": [12345678901234567.89, {"c": 1e400}], "d": 12345678901234567890123, "e": 0.5'
    )
    source = save(line + "}\n", "in.jsonl")
    assert predict(source, tmp_path / "out.jsonl").read_text() == line + ', "prediction": "a"}\n'
    assert "Fine,1.10," in predict(source, tmp_path / "out.csv").read_text()
    assert pq.read_table(predict(source, tmp_path / "out.parquet"))["a"].to_pylist() == [1.1]


def test_excel(tmp_path):
    cells = {
        "00000": 2494,
        "0.00%": 0.125,
        "0": 4_000_000_000_000_002,
        "dd.mm.yyyy": datetime.datetime(2024, 3, 1),
        "h:mm": datetime.time(9, 30),
        "[h]:mm:ss": datetime.timedelta(hours=30),
        "General": True,
    }
    book = openpyxl.Workbook()
    book.active.append(["Tickets"])
    book.active.append(["text", *"abcdefg"])
    book.active.append(["=Fine by me", *cells.values()])
    book.active["A3"].data_type = "s"
    for cell, number_format in zip(book.active[3][1:], cells, strict=True):
        cell.number_format = number_format
    book.save(tmp_path / "in.xlsx")
    text, *others, _ = openpyxl.load_workbook(predict(tmp_path / "in.xlsx", tmp_path / "out.xlsx")).active[2]
    assert (text.data_type, {cell.number_format: cell.value for cell in others}) == ("s", cells)
    assert json.loads(predict(tmp_path / "in.xlsx", tmp_path / "out.jsonl").read_text())["a"] == 2494
