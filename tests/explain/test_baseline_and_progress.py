"""What is shown beside the scores: where they start from, and how far a long text has come."""

import json
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
import tiny
from scipy.special import expit

from clausewise.api.explain import explain
from clausewise.core.progress import Reporter
from clausewise.data import write_rows
from clausewise.model.predictor import Head
from clausewise.report import progress
from clausewise.report.pages import write_explanations
from clausewise.report.terminal_explanations import show_explanations


@pytest.fixture
def hopeful(lexicon):
    """It calls an empty text good, with log-odds of 3."""
    return replace(lexicon(), head=Head.of(np.array([[0], [1]]), np.array([0, 3])))


@pytest.mark.parametrize("method", ["combined", "alone", "occlusion", "shapley"])
def test_an_only_clause_against_its_prediction_is_shown_with_the_baseline(hopeful, method, capsys, tmp_path):
    found = explain(hopeful, ["dull", "great", ""], method=method)
    assert (found[0].prediction, found[0].spans[0].score < 0) == ("good", True)
    assert [each.to_dict()["baseline"] for each in found] == [*[pytest.approx(expit(3))] * 2, None]
    show_explanations(found)
    write_explanations([*zip("123", found, strict=True)], tmp_path / "a.html")
    for shown in (capsys.readouterr().out, found._repr_html_(), (tmp_path / "a.html").read_text(encoding="utf-8")):
        assert shown.count("Baseline") == shown.count("an empty text already gets 95.3% for good") == 1


def test_evidence_for_a_class_that_still_loses_is_shown_with_the_baseline(hopeful):
    assert "an empty text gets only 4.7% for bad" in explain(hopeful, ["dull"], label="bad")[0].baseline_note
    assert explain(hopeful, ["dull"], method="attention")[0].baseline is None


def test_gradients_start_from_unknown_words(trained):
    model = trained("textcnn")
    (found,) = model.explain(["the film was great"], "gradients", label="good")
    assert found.baseline == pytest.approx(model.predict_proba(["zzz zzz zzz zzz"])[0, 1], abs=1e-5)


class Watcher(Reporter):
    watched = True

    def __init__(self):
        super().__init__()
        self.stages = []

    @contextmanager
    def stage(self, description, total):
        self.stages.append((total, steps := []))
        yield steps.append


@pytest.mark.parametrize("method", ["combined", "shapley", "occlusion", "gradients"])
def test_progress_within_a_long_text_adds_up_to_its_total(trained, method):
    text, watcher = " ".join(tiny.reviews(500 if method == "combined" else 180)[0]), Watcher()
    explain(trained("bert").predictor_, [text, "great"], method=method, reporter=watcher)
    assert len(watcher.stages) == 2  # The short text has none.
    for total, steps in watcher.stages:
        assert sum(steps) == pytest.approx(total, rel=0.02)
    assert max(steps) < 0.9 * total


def test_redirected_output_tells_of_a_huge_text(cli, trained, tmp_path, monkeypatch):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LINES", 0)
    trained("bert").save(tmp_path / "m")
    _, output, errors = cli("explain", tmp_path / "m", "--input", "the film was great. " * 5000)
    assert len(json.loads(output)["spans"]) == 5000
    assert errors.startswith("Explaining a text of 100,000 characters, which takes a while.")
    assert "Explaining a text of 100,000 characters: 100%, 0:00:00 left" in errors


@pytest.mark.parametrize("command", [["explain", "--class", "good", "--class", "bad"], ["predict", "--per-clause"]])
def test_the_page_has_each_rows_number_id_and_date(cli, model_folder, browser, tmp_path, command):
    ids = ["T-17", "<i>T-170</i>"]
    write_rows(({"ticket_id": id, "date": "2024-05-01", "text": "it was great"} for id in ids), tmp_path / "a.csv")
    assert cli(*command, model_folder, tmp_path / "a.csv", "-o", tmp_path / "a.html")[0] == 0
    page = browser.new_page()
    page.goto((tmp_path / "a.html").as_uri())
    heads = [f"{number} · ticket_id {id} · date 2024-05-01" for number, id in enumerate(ids, 1)]
    assert sorted(set(page.locator(".cw-ids").all_text_contents())) == heads
    page.fill("#search", "t-17")
    assert set(page.locator(".cw-ids:visible").all_text_contents()) == {heads[0]}
