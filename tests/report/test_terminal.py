import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clausewise import Explanation
from clausewise.explain.explanation import ScoredSpan
from clausewise.model.prediction import Prediction
from clausewise.report.highlights import runs, scored_runs
from clausewise.report.terminal_explanations import show_explanations
from clausewise.report.terminal_predictions import show_predictions
from clausewise.task import Task
from clausewise.text import split_words

COMMANDS = "[red]a[/red] :smile: \x1b[2J\x1b]0;title\x07\x9b\u202e"


def by_word(text, scores, method="shapley", prediction="good"):
    spans = [ScoredSpan(*span, score) for span, score in zip(split_words(text), scores, strict=False)]
    return Explanation(text, prediction, 0.99999, method, "word", prediction, spans)


@pytest.fixture
def colour(monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm-256color")


@given(st.text(), st.lists(st.floats(-50, 50)), st.sampled_from(["shapley", "attention"]))
def test_runs_give_back_the_text_in_known_shades(text, scores, method):
    found = runs(by_word(text, scores if method == "shapley" else map(abs, scores), method))
    assert "".join(run.text for run in found) == text
    assert all(0 <= run.shade <= 4 for run in found)


def test_shades_are_relative_to_the_strongest_span():
    found = scored_runs(by_word("a b c", [2.0, -1.0, -0.001]))
    assert [run[1:] for run in found] == [("for", 4, "+2.00"), ("against", 2, "-1.00"), ("against", 0, "+0.00")]
    assert [run.shade for run in scored_runs(by_word("a b", [0.49, 0.51], "attention"))] == [0, 4]
    assert [run.shade for run in scored_runs(by_word("a", [1.0], "attention"))] == [4]


def test_without_colour_the_list_tells_for_from_against(capsys):
    show_explanations([by_word("a b c d e f g h", [9, 8, 7, 6, 5, 4, 3, -1])])
    out = capsys.readouterr().out
    assert re.findall(r"([+-]\d)\.00 \W+(\w)", out)[::5] == [("+9", "a"), ("-1", "h")]
    assert "good  99.9%" in out and "and 2 weaker" in out


def test_for_and_against_get_different_colours(capsys, colour):
    show_explanations([by_word("lovely slow", [1, -1])])
    # Rich keeps a style's code from its first use, so an earlier test decides whether this is 256 colours or 16.
    first, second = re.search(r"\[([\d;]+)mlovely\S* \S([\d;\[]+)mslow", capsys.readouterr().out).groups()
    assert first != second.lstrip("[")


def test_texts_and_labels_cannot_command_the_terminal(capsys, colour):
    show_explanations([by_word(COMMANDS, [1], prediction=COMMANDS)])
    show_predictions([Prediction(COMMANDS, COMMANDS, 0.5, {COMMANDS: 0.5}, False)], Task.choice([COMMANDS]))
    out = re.sub(r"\x1b\[[\d;]*m", "", capsys.readouterr().out)
    assert out.count("[red]a[/red] :smile:") == 4
    assert not re.search("[\x1b\x07\x9b\u202e]", out)


def test_predictions_take_one_line_each_and_blanks_are_kept(capsys):
    said = "long\n" * 99, 0, 0.75, {"0": 0.75}
    show_predictions([Prediction(*said, False, None), Prediction(""), Prediction(*said, True, None)], Task.choice([0]))
    _, first, second, third = capsys.readouterr().out.splitlines()
    assert first.split()[:4] == ["1", "0", "75.0%", "long"]
    assert "(blank text)" in second and "(abstains)" in third
