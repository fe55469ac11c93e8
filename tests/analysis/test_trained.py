"""No score of `evaluate` rests on rows that the model trained on."""

import json

import fresh
import pytest
import tiny

from clausewise import TextClassifier, data
from clausewise.core.errors import DataWarning

OWN, OTHERS = tiny.reviews(60, noise=0.2), tiny.reviews(30, seed=7, noise=0.2)
VALID = fresh.reviews(20, seed=8, trained=OWN[0] + OTHERS[0])
NEW = fresh.reviews(24, seed=1, noise=0.2, trained=OWN[0] + OTHERS[0])
BOTH = OWN[0] + NEW[0], OWN[1] + NEW[1]


@pytest.fixture(scope="module")
def models(backbone):
    """Each trained on every one of its rows."""
    return [TextClassifier(backbone("sanet"), "none", epochs=4).fit(*rows, validation=VALID) for rows in (OWN, OTHERS)]


def command(model, texts, labels, folder):
    model.save(folder / "model")
    data.write_rows(({"text": t, "label": y} for t, y in zip(texts, labels, strict=True)), folder / "rows.csv")
    return ["evaluate", folder / "model", folder / "rows.csv", "-o", folder / "report.html"]


def test_every_figure_is_that_of_the_other_rows_alone(models):
    model, weeks, marks = models[0], ["a", "b", "c"] * 8, [[(0, 2)]] * 24
    options = {"attention": True, "explanations": True}
    scores = model.evaluate(*BOTH, by=["old"] * 60 + weeks, rationales=[None] * 60 + marks, **options)
    apart = scores.pop("trained_rows")
    assert scores == model.evaluate(*NEW, by=weeks, rationales=marks, **options)
    assert (apart["rows"], apart["accuracy"]) == (60, model.score(*OWN))


def test_a_comparison_leaves_out_what_either_model_trained_on_and_keeps_row_numbers(models):
    texts, labels = OTHERS[0] + BOTH[0], OTHERS[1] + BOTH[1]
    scores = models[0].evaluate(texts, labels, against=models[1])
    assert (scores["rows"], scores["trained_rows"]["rows"]) == (24, 90)
    assert [scores["accuracy"], scores["against"]["accuracy"]] == [model.score(*NEW) for model in models]
    changed = scores["against"]["fixed"] + scores["against"]["broken"]
    assert changed and all(row["row"] > 90 and texts[row["row"] - 1] == row["text"] for row in changed)


def test_the_terminal_and_the_page_say_how_many(cli, models, tmp_path):
    out, page = cli(*command(models[0], *BOTH, tmp_path))[1], (tmp_path / "report.html").read_text(encoding="utf-8")
    told = "The model trained on 60 of the 84 rows, so everything below is about the other 24."
    assert told in out and told in page and '"rows":[[61,' in page


@pytest.mark.parametrize("rows", [60, 63])
def test_a_training_file_gives_the_keys_and_no_score(cli, models, tmp_path, rows):
    evaluate = command(models[0], BOTH[0][:rows], BOTH[1][:rows], tmp_path)
    code, out, err = cli(*evaluate, "--json", "--attention")
    scores, usual = json.loads(out), models[0].evaluate(*BOTH, attention=True)
    assert (code, scores.keys(), scores["per_class"].keys()) == (0, usual.keys(), usual["per_class"].keys())
    assert (scores["rows"], scores["accuracy"], scores["trained_rows"]) == (0, None, usual["trained_rows"])
    assert f"trained on 60 of the {rows} rows" in err
    out = cli(*evaluate)[1]
    assert "There is no score" in out and "%" not in out
    assert "There is no score" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_python_warns_of_a_training_file_but_scores_a_small_test_set(models):
    with pytest.warns(DataWarning, match="leaves none to score"):
        assert models[0].evaluate(*OWN)["accuracy"] is None
    assert models[0].evaluate(BOTH[0][59:63], BOTH[1][59:63])["rows"] == 3
