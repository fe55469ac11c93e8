import json
import re

import pytest
import tiny

from clausewise import data

TEXTS, LABELS = tiny.reviews(120, seed=3, words=2)
DATES = [f"{13 + row % 10}/0{1 + (label == 'bad' and row > 20)}/2024" for row, label in enumerate(LABELS)]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The first row of live.csv is blank."""
    monkeypatch.chdir(tmp_path)
    rows = zip(["", *TEXTS], ["", *DATES], ["web", *["web", "[red]app\x1b[2J", "web"] * 40], strict=True)
    data.write_rows(
        (dict(zip(["body", "Created", "channel"], row, strict=True)) for row in rows), tmp_path / "live.csv"
    )
    known = zip(*tiny.reviews(100, seed=4), strict=True)
    data.write_rows(({"text": text, "mood": label} for text, label in known), tmp_path / "known.jsonl")
    return tmp_path


def test_json_is_the_same_printed_written_and_from_python(cli, model_folder, trained, folder):
    flags = "--text", "body", "--label", "mood", "--labelled", "known.jsonl", "--by", "created"
    code, out, errors = cli("summarize", model_folder, "live.csv", *flags, "--json", "-o", "summary.json")
    summary = json.loads(out)
    assert code == 0 and "Left out: 1 row with a blank text." in errors
    assert summary == json.loads((folder / "summary.json").read_text())
    ours = trained("sanet").summarize(["", *TEXTS], by=["", *DATES], labelled=tiny.reviews(100, seed=4))
    assert (summary["classes"], summary["by"]) == (ours["classes"], ours["by"] | {"column": "Created"})


def test_the_terminal_shows_shares_reasons_and_what_changes(cli, model_folder, trained, folder, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    code, out, errors = cli("summarize", model_folder, "live.csv", "--by", "2")
    lines = [line.split() for line in out.splitlines()]
    summary = trained("sanet").summarize(["", *TEXTS])
    bad, (low, high) = summary["classes"]["bad"], summary["classes"]["bad"]["interval"]
    assert code == 0 and "Warning: 16 labelled rows are too few" in errors and "--labelled" in errors
    assert ["bad", f"{bad['share']:.1%}", f"{low:.1%}", "to", f"{high:.1%}"] in [line[:5] for line in lines]
    assert f"{bad['reasons'][0]['rows']}  {bad['reasons'][0]['title']}" in out
    assert re.findall("The class “(.*)” (rose|fell)", out) == [("bad", "rose")]


def test_a_group_is_never_a_command_to_the_terminal(cli, model_folder, folder):
    out = cli("summarize", model_folder, "live.csv", "--by", "channel")[1]
    assert "[red]app\ufffd[2J" in out and "\x1b" not in out
    assert "No group differs from the others by more than chance." in out


def test_a_narrow_terminal_drops_whole_columns_and_says_so(cli, model_folder, trained, folder, monkeypatch):
    monkeypatch.setenv("COLUMNS", "45")
    out = " ".join(cli("summarize", model_folder, "live.csv")[1].split())
    bad = trained("sanet").summarize(TEXTS)["classes"]["bad"]
    assert "bad {:.1%} {:.1%} to {:.1%}".format(bad["share"], *bad["interval"]) in out
    assert "Predicted" not in out and "There is no room for 1 more column." in out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--by", "month"], "live.csv has no column 'month'. Give --by a name or a number from 1"),
        (["--by", "Created", "--date-order", "mdy"], "cannot have the month first, as --date-order mdy says"),
        (["--date-order", "dmy"], "--date-order needs --by"),
        (["--labelled", "absent.csv"], "absent.csv does not exist"),
        (["-o", "summary.csv"], ".html"),
        (["--labelled", "known.jsonl", "-o", "known.jsonl"], "known.jsonl"),
    ],
)
def test_mistakes(cli, model_folder, folder, flags, message):
    code, out, errors = cli("summarize", model_folder, "live.csv", *flags)
    assert (code, out) == (2, "") and message in errors
