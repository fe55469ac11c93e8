"""Any table, written in any supported form by other code than ours, reads back the same."""

import csv
import gzip
import io
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from clausewise.core.errors import InputError
from clausewise.core.values import is_blank
from clausewise.data import read, stream, write_rows
from clausewise.data.output import ROW_FORMATS

seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)

AWKWARD = [
    *",;|\t\"'\\\n\r @#=",
    "\r\n",
    '""',
    ", ",
    "None",
    "NA",
    "1.0",
    "é",
    "好",
    "🙂",
    "\x85",
    "\u2028",
    "text",
    "good",
]
pieces = st.sampled_from(AWKWARD) | st.text(st.characters(exclude_categories=["Cs", "Cc", "Cn"]), max_size=6)
texts = st.lists(pieces, min_size=1, max_size=8).map("".join).filter(lambda text: not is_blank(text))
labels = st.sampled_from(["good", "bad", "None", "NA", "0", "1", "so so", "négatif", "好"])
tables = st.lists(st.fixed_dictionaries({"text": texts, "label": labels}), min_size=1, max_size=12)
orders = st.sampled_from([["text", "label"], ["label", "text"], ["id", "text", "label"], ["label", "id", "text"]])
encodings = st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tables")


def assert_reads_back(path, rows):
    dataset = read(path, missing_label="none")  # Beside 0 and 1 alone, "NA" is a missing number.
    assert dataset.texts == [row["text"] for row in rows]
    labels = [row["label"] for row in rows]
    as_numbers = dataset.format in ("csv", "tsv", "delimited") and all(map(str.isdecimal, labels))
    assert dataset.labels == ([*map(int, labels)] if as_numbers else labels)
    assert [row.text for row in stream(path)] == dataset.texts


@seeded
@given(
    tables,
    orders,
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    encodings,
    st.booleans(),
)
def test_delimited(folder, rows, order, separator, quoting, end, encoding, packed):
    content = ""
    for cells in [order, *([row.get(name, n) for name in order] for n, row in enumerate(rows))]:
        line = io.StringIO()
        csv.writer(line, delimiter=separator, quoting=quoting).writerow(cells)
        content += line.getvalue().removesuffix("\r\n") + end
    (folder / "a.csv").write_bytes((gzip.compress if packed else bytes)(content.encode(encoding)))
    assert_reads_back(folder / "a.csv", rows)


@seeded
@given(tables, st.sampled_from(["lines", "array", "indented"]), st.booleans(), encodings)
def test_json(folder, rows, layout, escaped, encoding):
    if layout == "lines":
        content = "\n".join(json.dumps(row, ensure_ascii=escaped) for row in rows)
    else:
        content = json.dumps(rows, ensure_ascii=escaped, indent=2 if layout == "indented" else None)
    (folder / "a").write_bytes(content.encode(encoding))
    assert_reads_back(folder / "a", rows)


@seeded
@given(tables, st.sampled_from(ROW_FORMATS))
def test_our_own_raw_output(folder, rows, extension):
    write_rows(rows, folder / f"a{extension}", raw=True)
    assert_reads_back(folder / f"a{extension}", rows)


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["text", "label", "data", "annotations", "result", "value", "columns", "a", ""]),
            inner,
            max_size=3,
        )
    ),
    max_leaves=10,
)
rubbish = (
    st.binary(max_size=60)
    | st.lists(pieces, max_size=30).map("".join).map(str.encode)
    | json_values.map(json.dumps).map(str.encode)
)


@settings(seeded, max_examples=150)
@given(rubbish, st.sampled_from(["a.csv", "a.txt", "a.json"]))
def test_anything_is_read_or_refused_by_name(folder, content, name):
    (folder / name).write_bytes(content)
    for call in [lambda path: json.dumps(read(path).describe()), lambda path: list(stream(path))]:
        try:
            call(folder / name)
        except InputError as error:
            assert name in str(error)
