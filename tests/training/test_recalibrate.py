"""`calibrate` on rows like those in use, some of them out of scope."""

import copy
import json
import random
from pathlib import Path

import fresh
import numpy as np
import pytest
import tiny
from tiny import topics

from clausewise import InputError, TextClassifier, data
from clausewise.core.errors import DataWarning
from clausewise.model.abstention import Abstention, Familiarity, ScopedAbstention
from clausewise.model.calibration import Calibration

RELEASED = Path(__file__).parent.parent / "fixtures" / "release-0.1.0"


def traffic(count, seed):
    """Reviews with some wrong labels, and a third as many texts that have no verdict."""
    rng, (texts, labels) = random.Random(seed), fresh.reviews(count, seed, noise=0.04)
    asides = [", ".join([*rng.sample(tiny.ASIDES, 2), f"the {rng.choice(tiny.THINGS)}"]) for _ in range(count // 3)]
    return texts + asides, labels + ["other"] * len(asides)


LIVE, LATER = traffic(150, 1), traffic(150, 2)


def test_a_target_holds_on_later_traffic_and_predictions_stay(trained, tmp_path):
    old = trained("bert")
    old.calibrate(*LIVE, out_of_scope="Other", target_accuracy=0.9).save(tmp_path / "m")
    tuned = TextClassifier.load(tmp_path / "m")
    assert (old.target_accuracy, tuned.target_accuracy) == (None, 0.9)
    assert tuned.predict(LATER[0]).tolist() == old.predict(LATER[0]).tolist()
    later, own = (tuned.evaluate(*rows, out_of_scope="other") for rows in (LATER, LIVE))
    assert later["covered_accuracy"] > 0.85 and later["coverage"] > 0.4
    result = tuned.training_["calibration"]
    assert (result["reached"], result["out_of_scope_rows"]) == (True, 50)
    assert [result[key] for key in ("coverage", "covered_accuracy")] == [own["coverage"], own["covered_accuracy"]]
    assert result["rejected"] == own["out_of_scope"]["rejected"]
    low, high = result["cross_validated"]["covered_accuracy_interval"]
    assert low < result["cross_validated"]["covered_accuracy"] < high and high > 0.9
    assert tuned.describe()["format"] == 4
    assert tuned.update(LATER[0][:2], ["good", "bad"]).abstains(LATER[0][150:]).mean() > 0.5


def test_a_target_out_of_reach_or_too_lax_is_told(trained):
    with pytest.warns(DataWarning, match=r"shows an accuracy of 99.9%.* Ask for 9\d% or less"):
        strict = trained("bert").calibrate(*LIVE, out_of_scope="other", target_accuracy=0.999)
    assert strict.training_["calibration"]["reached"] is False
    assert strict.abstains(LATER[0]).mean() > 0.95
    with pytest.warns(DataWarning, match="now abstains less than it did"):
        strict.calibrate(*LIVE, out_of_scope="other", target_accuracy=0.6)


def test_a_target_that_lowers_the_usual_limit_is_told():
    rng = np.random.default_rng(0)
    confidence, familiarity = rng.uniform(0.5, 1, 500), Familiarity(np.eye(2), np.zeros((1, 2)))
    abstention = Abstention(familiarity, confidence, rng.uniform(1, 1.2, 500), rng.random(500) < confidence)
    assert "abstains less" in Calibration(1, abstention, 0.6).shortfall()
    assert Calibration(1, abstention, 0.85).shortfall() is None


@pytest.mark.parametrize("use", ["abstains", "predict_rows", "predict_clauses", "explain"])
def test_a_target_that_is_set_after_training_is_told_where_it_counts(trained, use):
    lax = copy.copy(trained("bert")).set_params(target_accuracy=0.5)
    with pytest.warns(DataWarning, match="abstains less than it does without one"):
        getattr(lax, use)(LATER[0][:1])


def test_confident_out_of_scope_rows_are_told_by_their_distance():
    rng, outside = np.random.default_rng(0), np.arange(600) < 200
    distance = np.exp(rng.normal(0.15 * outside, 0.1))
    familiarity, confidence = Familiarity(np.eye(2), np.zeros((1, 2))), rng.uniform(0.95, 0.96, 600)
    assert not Abstention(familiarity, confidence, distance, ~outside).reaches(0.9)
    scoped = ScopedAbstention(familiarity, confidence, distance, ~outside, outside)
    assert scoped.answered(0.9).mean() > 0.1
    assert (~outside)[scoped.answered(0.9)].mean() >= 0.9


def test_mistakes_in_the_rows_are_named(trained):
    model = trained("bert")
    with pytest.raises(InputError, match=r"No row has the label of out_of_scope='othr'. .* are 'other'"):
        model.calibrate(*LIVE, out_of_scope="othr")
    with pytest.raises(InputError, match="at least 8 rows with the model's labels, and there are 3"):
        model.calibrate(LIVE[0][147:], LIVE[1][147:], out_of_scope="other")
    with pytest.raises(InputError, match="between 0 and 1"):
        model.calibrate(*LIVE, target_accuracy=90)
    with pytest.warns(DataWarning, match="does not know the labels 'other'"):
        model.calibrate(*LIVE)


def test_a_multi_label_model_keeps_its_decisions():
    old = TextClassifier.load(RELEASED / "multi-label")
    labels = [[label] if label == "other" else topics(text) for text, label in zip(*LIVE, strict=True)]
    tuned = old.calibrate(LIVE[0], labels, out_of_scope="other")
    assert tuned.describe()["temperature"] != old.describe()["temperature"]
    assert tuned.predict(LATER[0]).tolist() == old.predict(LATER[0]).tolist()


def test_somebody_elses_classifier_learns_to_abstain_and_can_then_be_updated(cli, encoder_folder, tmp_path):
    folder, texts, strange = encoder_folder("bert", ("bad", "good")), LIVE[0][:150], ["hotel hotel hotel hotel"]
    foreign = TextClassifier.load(folder)
    data.write_rows(({"text": t, "label": y} for t, y in zip(texts, LIVE[1], strict=False)), tmp_path / "live.csv")
    code, out, _ = cli("calibrate", folder, tmp_path / "live.csv", "-o", tmp_path / "m")
    assert code == 0 and all(part in out for part in ("Answered", "Before", "Cross-validated", "95% intervals"))
    tuned = TextClassifier.load(tmp_path / "m")
    assert (foreign.abstains(strange)[0], tuned.abstains(strange)[0]) == (False, True)
    assert tuned.abstains(LATER[0][:150]).mean() < 0.2
    assert tuned.update(strange, ["spam"]).predict(strange)[0] == "spam"
    assert cli("calibrate", tmp_path / "m", tmp_path / "live.csv", "-o", tmp_path / "m")[0] == 2


@pytest.mark.parametrize("name", ["onnx", "onnx-int8"])
def test_an_export_stays_an_export_and_its_graph_gives_the_new_probabilities(cli, name, tmp_path):
    import onnxruntime

    data.write_rows(({"text": t, "label": y} for t, y in zip(*LIVE, strict=True)), tmp_path / "live.jsonl")
    flags = ["-o", tmp_path / "m", "--out-of-scope", "other", "--target-accuracy", 0.75, "--json"]
    code, out, _ = cli("calibrate", RELEASED / name, tmp_path / "live.jsonl", *flags)
    old, tuned = TextClassifier.load(RELEASED / name), TextClassifier.load(tmp_path / "m")
    assert (code, json.loads(out)["temperature"]) == (0, tuned.describe()["temperature"])
    assert json.loads((tmp_path / "m" / "clausewise.json").read_text())["export"]["format"] == name
    tokenizer, texts = tuned.predictor_.tokenizer, LATER[0][:1]
    ids, mask = tokenizer.pad(tokenizer.tokenize(texts))
    session = onnxruntime.InferenceSession(tmp_path / "m" / "model.onnx")
    (own,) = session.run(["probabilities"], {"input_ids": ids, "attention_mask": mask.astype(np.int64)})
    np.testing.assert_allclose(own, tuned.predict_proba(texts), atol=1e-5)
    assert not np.allclose(own, old.predict_proba(texts), atol=1e-4)
