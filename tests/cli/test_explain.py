import csv
import json
import sys

import pytest

from clausewise import data

TEXT = "we took the bus, the film was great."


@pytest.fixture
def explain(cli, model_folder):
    """Gives the rows that the command prints."""

    def call(*arguments):
        code, out, err = cli("explain", model_folder, *arguments)
        assert code == 0, err
        return [json.loads(line) for line in out.splitlines()]

    return call


@pytest.fixture
def file(tmp_path):
    def write(*rows, name="rows.jsonl"):
        data.write_rows(rows, tmp_path / name)
        return tmp_path / name

    return write


def test_the_output_is_that_of_python(explain, trained):
    [row], [expected] = explain("--input", TEXT), trained("sanet").explain([TEXT])
    assert row == expected.to_dict() | {"abstain": trained("sanet").abstains([TEXT])[0]}
    top = max(row["spans"], key=lambda span: span["score"])
    assert TEXT[top["start"] : top["end"]] == "the film was great."


def test_columns_are_kept_and_blank_rows_too(explain, file):
    first, blank = explain(file({"id": 7, "text": TEXT, "method": "post"}, {"id": 8, "text": " ", "method": "fax"}))
    assert list(first)[:3] == ["id", "text", "input_method"] and "input_text" not in first
    assert (blank["id"], blank["prediction"], blank["spans"], blank["abstain"]) == (8, None, [], True)


def test_text_is_what_the_offsets_refer_to(explain, file):
    [row] = explain(file({"title": "Friday", "text": TEXT}), "--text", "title", "--text", "text")
    assert row["input_text"] == TEXT and row["text"].startswith("Friday")
    assert row["spans"][-1]["end"] == len(row["text"])


def test_method_unit_and_class(explain):
    options = ["--input", TEXT, "--method", "occlusion", "--unit", "word"]
    [own], [other] = explain(*options), explain(*options, "--class", "bad")
    assert (other["method"], other["unit"], other["prediction"], other["explained"]) == (
        "occlusion",
        "word",
        "good",
        "bad",
    )
    assert len(own["spans"]) == 8
    assert own["spans"][-1]["score"] > 0 > other["spans"][-1]["score"]


@pytest.mark.parametrize("name", ["rows.jsonl", "rows.csv", "rows.parquet"])
def test_given_clauses_are_scored(explain, file, name):
    rows = explain(file({"text": TEXT, "clauses": [[0, 2], [3, 36]]}, {"text": TEXT, "clauses": None}, name=name))
    assert [[span["end"] for span in row["spans"]] for row in rows] == [[2, 36], [16, 36]]


def test_a_text_column_may_be_called_clauses(explain, file):
    assert len(explain(file({"clauses": TEXT}), "--text", "clauses")[0]["spans"]) == 2


@pytest.mark.parametrize("clauses", [[[0, 99]], [[5, 2]], [[0, 9], [4, 12]], [0, 4], "[[0, 4]", [["a", "b"]], 3])
def test_bad_clauses_are_refused_with_file_and_row(cli, model_folder, file, tmp_path, clauses):
    source = file(*[{"text": TEXT}] * 200, {"text": TEXT, "clauses": clauses})
    code, _, err = cli("explain", model_folder, source, "-o", tmp_path / "page.html")
    assert code == 2 and "rows.jsonl: the clauses of row 201" in err
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize(
    ("option", "value", "cure"),
    [
        ("--method", "lime", "shapley"),
        ("--unit", "line", "word"),
        ("--class", "so-so", "'good'"),
        ("-o", "a.pdf", ".html"),
    ],
)
def test_a_wrong_option_names_the_right_ones(cli, model_folder, option, value, cure):
    code, out, err = cli("explain", model_folder, "--input", TEXT, option, value)
    assert (code, out) == (2, "") and cure in err


def test_files_are_written_by_extension(explain, file, tmp_path):
    source = file({"text": "=1+1, great"})
    assert explain(source, "-o", tmp_path / "page.html") == []
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "<mark" in page and "texts from rows.jsonl" in page and str(tmp_path) not in page
    for flags, text in (([], "'=1+1, great"), (["--raw"], "=1+1, great")):
        explain(source, "-o", tmp_path / "out.csv", *flags)
        [row] = csv.DictReader((tmp_path / "out.csv").read_text(encoding="utf-8-sig").splitlines())
        assert row["text"] == text and json.loads(row["spans"])[0]["start"] == 0


def test_the_input_is_never_overwritten(cli, model_folder, file):
    source = file({"text": TEXT})
    assert cli("explain", model_folder, source, "-o", source)[0] == 2
    assert json.loads(source.read_text()) == {"text": TEXT}


def test_rows_are_written_before_the_rest_is_explained(cli, model_folder, file):
    code, out, _ = cli("explain", model_folder, file(*[{"text": TEXT}] * 300, {"text": TEXT, "clauses": 3}))
    assert code == 2 and len(out.splitlines()) == 256


def test_a_terminal_gets_a_view(cli, model_folder, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    code, out, _ = cli("explain", model_folder, "--input", TEXT, "--input", "")
    assert code == 0 and "the film was great." in out and "(blank text)" in out and "spans" not in out
