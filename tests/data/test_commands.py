"""What the commands tell of a file."""

import json

from clausewise.data import flat

PARTLY = "text,label\nA fine one,a\nA poor one,b\nNot seen yet,-1\nNor this one,\n,a\n"


def test_inspect_counts_unlabelled_rows_apart(cli, save):
    lines = [" ".join(line.split()) for line in cli("inspect", save(PARTLY))[1].splitlines()]
    assert {"Unlabelled 2: rows 3, 4", "Skipped 1 (blank text): row 5"} <= set(lines)
    assert json.loads(cli("inspect", save(PARTLY), "--json", "--missing-label", "none")[1])["unlabelled"] == 1


def test_notes_wrap_between_words_on_a_terminal(cli, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "40")
    errors = cli("inspect", "-", "--separator", "")[2]
    assert "--separator cannot be ''. Give\n" in errors.replace("\x1b[0m", "")


def test_too_many_rows_for_excel_are_refused_before_any_is_predicted(cli, model_folder, save, monkeypatch, tmp_path):
    monkeypatch.setattr(flat, "EXCEL_ROWS", 4)
    monkeypatch.delattr("clausewise.api.predict.predict_stream")
    code, _, errors = cli("predict", model_folder, save(PARTLY), "-o", tmp_path / "out.xlsx")
    assert (code, "at most 4 rows" in errors) == (2, True)
