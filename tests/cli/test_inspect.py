import json
import subprocess
import sys

import pytest

ROWS = """id,review,stars
1,Lovely [b]soup[/b] here,good
2,,bad
3,Cold \x1b[2Jsoup again,bad
4,Cold \x1b[2Jsoup again,good
"""


@pytest.fixture
def table(tmp_path):
    (tmp_path / "rows.csv").write_text(ROWS)
    return tmp_path / "rows.csv"


def test_json_has_the_contract(cli, table):
    code, out, _ = cli("inspect", table, "--json")
    result = json.loads(out)
    assert (code, result["rows"], result["labels"]) == (0, 3, {"good": 2, "bad": 1})
    assert (result["text_columns"], result["label_column"]) == (["review"], "stars")
    assert [item["row"] for item in result["skipped"]] == [2]
    assert result["sample"][0] == {"text": "Lovely [b]soup[/b] here", "label": "good"}


def test_the_view_shows_what_was_found(cli, table):
    code, out, _ = cli("inspect", table)
    words = " ".join(out.split())
    for part in ("Text column review", "Label column stars", "): row 2", "good 2 66.7%", "rows 3, 4", "Words Rows"):
        assert part in words
    assert code == 0 and "[b]soup[/b]" in out and "\x1b" not in out


def test_several_labels_a_row_are_shown(cli, tmp_path):
    rows = [{"text": "Cheap and quick", "label": ["price", "speed"]}, {"text": "Too dear", "label": ["price"]}]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    code, out, _ = cli("inspect", tmp_path / "rows.jsonl")
    assert code == 0 and "multi-label" in out and "price, speed" in out


def test_a_long_list_of_labels_is_cut(cli, tmp_path):
    (tmp_path / "rows.csv").write_text("text,label\n" + "".join(f"text {row},c{row % 40}\n" for row in range(80)))
    assert "30 of 40" in cli("inspect", tmp_path / "rows.csv")[1]


def test_a_missing_column_exits_2(cli, table):
    code, out, err = cli("inspect", table, "--label", "topic")
    assert (code, out) == (2, "") and "topic" in err and "stars" in err


@pytest.mark.slow
def test_nothing_heavy_is_imported(table):
    script = (
        "import sys; from clausewise.cli import run; code = run(['inspect', sys.argv[1]]) + run(['explain', '-h']); "
        "print(code, sorted({'torch', 'sklearn', 'matplotlib', 'jinja2'} & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", script, table], capture_output=True, check=True)
    assert done.stdout.splitlines()[-1] == b"0 []"
