"""New models cut with the learned segmenter, older ones keep their cuts, and each clause can get a label."""

import json
import re
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tiny
from scipy.special import expit

import clausewise
from clausewise import ATMix, InputError, TextClassifier, audit
from clausewise.api import models
from clausewise.core.result import as_json
from clausewise.explain.clause_labels import label_clauses
from clausewise.model.abstention import Abstention, Familiarity
from clausewise.model.calibration import Calibration
from clausewise.model.predictor import Head, Predictor
from clausewise.report.pages import write_clause_labels
from clausewise.report.terminal_predictions import show_predictions
from clausewise.task import Task

BOTH = "the film was great but the meal was dreadful"
CLAUSES = ["the film was great", "but the meal was dreadful"]
RELEASED = Path(__file__).parent.parent / "fixtures" / "format-1" / "sanet"


def cuts(model, text, unit="clause"):
    return [text[start:end] for start, end, _ in model.explain([text], unit=unit)[0].spans]


def unpunctuated(count, noise=0.0):
    texts, labels = tiny.reviews(count, noise=noise)
    return [text.replace(", ", " but ", 1).replace(", ", " and ").rstrip(".") for text in texts], labels


def test_a_new_model_names_its_segmenter_and_offers_the_papers_pieces(trained, model_folder):
    assert json.loads((model_folder / "clausewise.json").read_text())["segmenter"] == "learned-3"
    for model in (trained("bert"), TextClassifier.load(model_folder)):
        assert cuts(model, BOTH) == CLAUSES == [clause.text for clause in clausewise.split([BOTH])[0]]
        assert cuts(model, f"{BOTH} in Paris, France", "punctuation") == [f"{BOTH} in Paris,", "France"]


def test_a_released_model_keeps_its_cuts_when_saved_again(tmp_path):
    TextClassifier.load(RELEASED).save(tmp_path / "m")
    for model in map(TextClassifier.load, (RELEASED, tmp_path / "m")):
        assert cuts(model, BOTH) == [span["text"] for span in model.predict_clauses([BOTH])[0]["spans"]] == [BOTH]


def test_an_unknown_segmenter_is_refused_by_name(model_folder, tmp_path):
    manifest = Path(shutil.copytree(model_folder, tmp_path / "m")) / "clausewise.json"
    manifest.write_text(manifest.read_text().replace("learned-3", "learned-99"))
    with pytest.raises(InputError, match=r"learned-99.*Upgrade"):
        TextClassifier.load(tmp_path / "m")


def test_atmix_swaps_clauses_without_punctuation_unless_it_takes_the_papers_pieces(backbone):
    def mixes(unit):
        return (
            TextClassifier(backbone("sanet"), ATMix(targets="all", unit=unit), epochs=2).fit(*unpunctuated(24)).mixes_
        )

    def keeps_its_target(mix):
        return mix["text"].startswith(mix["target"])

    assert sum(not keeps_its_target(mix) for mix in mixes("clause")) > 10
    assert {*map(keeps_its_target, mixes("punctuation"))} == {True}  # One piece, so the donor's can only follow it.


def test_the_teacher_and_audit_use_the_same_clauses(backbone, trained):
    texts, labels = unpunctuated(40)
    clauses = {clause.text for text in clausewise.split(texts) for clause in text} - set(texts)
    student = TextClassifier(backbone("sanet", batch_size=128), epochs=1).fit(texts, labels, teacher=trained("textcnn"))
    assert {clause for clause in clauses if len(clause.split()) > 5} & {mix["text"] for mix in student.mixes_}
    found = audit(texts, ["bad", *labels[1:]], backbone=backbone("textcnn", batch_size=32))
    assert next(row for row in found if row["row"] == 1)["clause"] in clauses


def test_each_clause_gets_its_own_label_and_one_that_says_nothing_none(lexicon):
    text = "the film was great but the plot was dull. We took the bus home. It was good."
    row, blank = as_json(label_clauses(lexicon(segmenter="learned-1"), [text, " "]))
    assert [(span["prediction"], span["confidence"]) for span in row["spans"]] == [
        ("good", pytest.approx(expit(3))),
        ("bad", pytest.approx(expit(2))),
        (None, 0.5),
        ("good", pytest.approx(expit(1))),
    ]
    assert [span["text"] for span in row["spans"]] == [text[span["start"] : span["end"]] for span in row["spans"]]
    assert (row["found"], row["prediction"]) == (["good", "bad"], "good")
    assert (blank["spans"], blank["found"], blank["abstain_reason"]) == ([], [], "blank")


def test_a_multi_label_model_gives_each_clause_a_list(lexicon):
    head = Head.of(np.array([[-1], [1], [1]]), np.array([-0.5, -0.5, -2]))
    model = Predictor(lexicon().encoder, head, Task.yes_or_no(["bad", "good", "best"]))
    (row,) = as_json(label_clauses(model, ["The film was great. The plot was dull. We took the bus home."]))
    assert [span["prediction"] for span in row["spans"]] == [["good", "best"], ["bad"], None]
    assert row["found"] == ["good", "best", "bad"]


def test_the_command_writes_what_python_gives(cli, model_folder, tmp_path):
    row = json.loads(cli("predict", model_folder, "--input", BOTH, "--per-clause")[1])
    assert row == {"text": BOTH, **TextClassifier.load(model_folder).predict_clauses([BOTH])[0]}
    assert row["found"] == ["good", "bad"]
    assert cli("predict", model_folder, "--input", BOTH, "--per-clause", "-o", tmp_path / "a.csv")[0] == 0
    assert "found" in (tmp_path / "a.csv").read_text(encoding="utf-8-sig").splitlines()[0]
    assert cli("predict", model_folder, "--input", BOTH, "-o", tmp_path / "a.html")[0] == 2


def test_the_terminal_writes_each_label_out(cli, model_folder, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("NO_COLOR", "1")
    output = cli("predict", model_folder, "--input", f"{BOTH} \x1b[2J", "--input", "", "--per-clause")[1]
    assert output.index("great") < output.index("[good") < output.index("dreadful") < output.index("[bad")
    assert "(blank text)" in output
    assert "\x1b[2J" not in output


def test_the_page_colours_the_clauses_and_filters_by_any_label(cli, model_folder, browser, tmp_path):
    model = TextClassifier.load(model_folder).predictor_
    models.save(replace(model, calibration=Calibration(model.calibration.temperature)), tmp_path / "never-abstains")
    texts = [BOTH, "the film was great <script>alert(1)</script>", ""]
    inputs = [argument for text in texts for argument in ("--input", text)]
    assert cli("predict", tmp_path / "never-abstains", *inputs, "--per-clause", "-o", tmp_path / "a.html")[0] == 0
    page = browser.new_page()
    page.goto((tmp_path / "a.html").as_uri())
    assert page.locator(".cw-text").all_text_contents() == texts
    marks = page.locator(".cw-row").first.locator("mark")
    assert marks.all_text_contents() == CLAUSES
    assert len(set(marks.evaluate_all("marks => marks.map(mark => getComputedStyle(mark).backgroundColor)"))) == 2
    page.select_option("#predicted", "bad")
    assert page.inner_text("#count") == "1 of 3 texts"


@pytest.fixture
def wary(lexicon):
    """It is unsure below a confidence of 0.9, and a text is unfamiliar if its words' values add up to over 4."""
    model, familiarity = lexicon(), Familiarity(np.ones((1, 1)), np.zeros((1, 1)))
    abstention = Abstention(familiarity, np.full(20, 0.99), np.full(20, 4.0), np.ones(20, dtype=bool))
    return replace(model, calibration=Calibration(abstention=abstention))


@pytest.mark.parametrize(
    ("text", "reasons", "overall"),
    [
        ("great. good.", [None, "unsure"], None),
        ("good.", ["unsure"], "unsure"),
        ("great great. great great.", ["unfamiliar", "unfamiliar"], "unfamiliar"),
        ("great great. dull dull.", [None, None], None),  # Far only as a clause, and unsure only as a whole.
    ],
)
def test_a_clause_abstains_and_every_view_says_why(wary, text, reasons, overall, capsys, tmp_path):
    (row,) = label_clauses(wary, [text])
    assert [(span["abstain"], span["abstain_reason"]) for span in row.to_json()["spans"]] == [
        (bool(reason), reason) for reason in reasons
    ]
    show_predictions([row], wary.task)
    write_clause_labels([("1", row)], tmp_path / "a.html")
    for shown in (" ".join(capsys.readouterr().out.split()), (tmp_path / "a.html").read_text(encoding="utf-8")):
        assert re.findall(r"abstains: (\w+)", shown) == [*filter(None, [overall, *reasons])]
