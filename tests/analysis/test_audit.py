import json

import msgspec
import numpy as np
import pytest
import tiny

from clausewise import InputError, audit
from clausewise.analysis.audit import Audit, assess_vectors
from clausewise.core.errors import DataWarning
from clausewise.data import write_rows
from clausewise.report.terminal_audit import show_audit
from clausewise.task import Task
from clausewise.task.choice import Choice
from clausewise.task.examples import Examples

FLIPPED = [3, 20, 41, 66]
OTHER = {"good": "bad", "bad": "good"}


def with_flips(count):
    texts, labels = tiny.reviews(count)
    return texts, [OTHER[label] if row in FLIPPED else label for row, label in enumerate(labels, start=1)]


def test_flipped_rows_come_first_with_the_clause_that_gives_them_away(backbone):
    found = audit(*with_flips(240), backbone=backbone("textcnn", batch_size=32, word_dropout=0))
    assert sorted(row["row"] for row in found[:4]) == FLIPPED
    assert sorted(row["row"] for row in found) == list(range(1, 241))
    assert [row["score"] for row in found] == sorted((row["score"] for row in found), reverse=True)
    for row in found[:4]:
        assert row["suggested"] == OTHER[row["label"]]
        assert any(word in row["clause"] for word in tiny.GOOD + tiny.BAD)
    assert (found[-1]["suspect"], found[-1]["clause"], found[-1]["suggested"]) == (False, None, found[-1]["label"])


@pytest.mark.download
def test_the_command_gives_the_files_row_numbers_and_keeps_other_columns(cli, tmp_path, capfd):
    texts, labels = with_flips(70)
    texts[0], labels[1] = "", "lone"
    rows = ({"id": f"r{n}", "body": t, "mood": y} for n, (t, y) in enumerate(zip(texts, labels, strict=True), 1))
    write_rows(rows, tmp_path / "a.csv")
    code, output, errors = cli("audit", tmp_path / "a.csv")
    found = [json.loads(line) for line in output.splitlines()]
    assert code == 0, errors
    assert list(found[0]) == ["id", "row", "text", "label", "suggested", "score", "suspect", "clause"]
    assert all(row["id"] == f"r{row['row']}" for row in found)
    assert sorted(row["row"] for row in found[:5]) == [2, *FLIPPED]
    found[0]["text"] = "[red]\x1b[2J, " + found[0]["text"]
    show_audit(msgspec.convert({"rows": found}, Audit))
    shown = capfd.readouterr().out
    assert f"Suspect: {sum(row['suspect'] for row in found)} of 69 rows." in shown
    assert "[red]" in shown
    assert "\x1b[2J" not in shown


def test_a_label_that_occurs_once_is_suspect(backbone):
    texts, labels = tiny.reviews(20)
    found = audit([*texts, "the cast was great", texts[0]], [*labels, "godo", "odd"], backbone=backbone("textcnn"))
    assert [(row["label"], row["suspect"], row["score"]) for row in found[:2]] == [("godo", True, 1), ("odd", True, 1)]


def test_rows_that_cannot_be_judged_are_refused():
    with pytest.raises(InputError, match="two different texts"):
        audit(["a", "b"], ["x", "y"])


@pytest.mark.download
def test_a_rare_label_is_no_sign_of_a_wrong_one():
    rows = list(zip(*tiny.reviews(300), strict=True))
    rare = [row for row in rows if row[1] == "bad"][:15]
    rows = [(text, "good") for text, _ in rare[:3]] + rare[3:] + [row for row in rows if row[1] == "good"]
    assert {row["row"] for row in audit(*zip(*rows, strict=True))[:5]} >= {1, 2, 3}


def test_an_audit_that_only_guesses_says_so(backbone):
    with pytest.warns(DataWarning, match="as guessing would"):
        audit([f"word{row}" for row in range(20)], ["a", "b"] * 10, backbone=backbone("textcnn"))


def test_each_of_two_choices_is_audited():
    task, rng = Task([Choice(["good", "bad"]), Choice(["food", "film", "bus"])]), np.random.default_rng(0)
    truth = np.stack([np.arange(90) % 2, np.arange(90) % 3], axis=1)
    vectors = (task.indicators(truth) + rng.normal(0, 0.05, (90, 5))).astype(np.float32)
    given = truth.copy()
    given[[0, 7], [0, 1]] = [1, 2]
    found = assess_vectors(task, Examples([f"text {row}" for row in range(90)], given), vectors, 90)
    assert sorted(np.argsort(found.own)[:2]) == [0, 7]
    assert (found.suggested == truth).all()
