"""`fast`: its promise, its settings, and what it says where it cannot keep the promise."""

import json
import pickle
import re
import signal
import warnings
from dataclasses import replace
from pathlib import Path
from unittest.mock import ANY, patch

import fresh
import httpx
import numpy as np
import opinion_rows
import pandas as pd
import pytest
import tiny

from clausewise import InputError, TextClassifier
from clausewise.calibration import fast_budget, fast_check
from clausewise.data import write_rows
from clausewise.model.cascade import Cascade, expected_losses
from clausewise.model.engine import graph
from clausewise.model.engine.encoders import StackEncoder
from clausewise.model.fast import made_fast
from clausewise.model.fast_promise import MOST_LOSS
from clausewise.persistence.manifest import FORMAT
from clausewise.task import Task

FIXTURES = Path(__file__).parent / "fixtures"
TEXTS, LABELS = fresh.reviews(300, 5, trained=tiny.reviews(900)[0])
STRANGE = [" ".join(["bus", "hotel", "sister"][: 1 + count % 3] * count) for count in range(1, 13)]


@pytest.fixture(scope="module")
def folder(backbone, tmp_path_factory):
    model = TextClassifier(backbone("bert"), "none", epochs=3).fit(
        *tiny.reviews(900), fresh.reviews(200, 1, trained=tiny.reviews(900)[0])
    )
    model.save(path := tmp_path_factory.mktemp("fast") / "model")
    return path


def opened(folder, fast=True):
    return TextClassifier.load(folder, device="cpu", fast=fast)


@pytest.fixture
def tokens(monkeypatch):
    """How many tokens each run of a layer took, in 8 bits and in fp32."""
    found, call = {True: [], False: []}, StackEncoder._call

    def counting(self, key, write, inputs):
        if "places" in inputs:
            found[self.int8].append(len(inputs["states"]))
        return call(self, key, write, inputs)

    monkeypatch.setattr(StackEncoder, "_call", counting)
    return found


def test_it_runs_fewer_layers_and_keeps_its_accuracy(folder, tokens):
    exact = opened(folder, False).score(TEXTS, LABELS)
    assert opened(folder).score(TEXTS, LABELS) >= exact - MOST_LOSS > 0.95
    check = opened(folder).describe()["fast"]
    assert sum(tokens[True]) / sum(tokens[False]) == pytest.approx(check["depth"], abs=0.1)
    assert (check["rows"], check["depth"] < 0.7, check["expected_loss"] <= MOST_LOSS) == (200, True, True)


def layers_run(model, texts):
    quick = made_fast(model.predictor_, pytest.fail)[0].encoder
    return quick.answer(quick.tokenizer.tokenize(texts))[1]


def test_the_first_stage_answers_without_the_encoder(folder, monkeypatch):
    model = opened(folder)
    first = layers_run(model, TEXTS) == 0
    assert first.mean() == pytest.approx(model.describe()["fast"]["first_stage"], abs=0.12)
    assert 0.3 < first.mean() < 0.9
    monkeypatch.setattr(StackEncoder, "climb", pytest.fail)
    assert model.score(np.array(TEXTS)[first], np.array(LABELS)[first]) == 1


def test_known_words_in_a_new_order_are_left_to_the_layers(folder):
    shuffled = [" ".join(np.random.default_rng(0).permutation(text.split())) for text in TEXTS]
    assert np.mean(layers_run(opened(folder), shuffled) == 0) < 0.02


def test_a_text_that_is_shorter_than_the_usual_ones_runs_every_layer(folder):
    model = opened(folder).predictor_
    settings, texts = model.calibration.fast, [f"the film was {word}." for word in tiny.GOOD + tiny.BAD] + TEXTS[:20]
    wide = replace(settings.exits, gates=settings.exits.gates + np.float32([0, 99, 0]))
    cascade = Cascade(model, model.encoder.in_8_bits(), wide, 1e9)
    with patch("clausewise.model.abstention.Abstention.doubt_at", lambda _, confidence, *__: (-confidence, None)):
        assert cascade.answer(model.tokenizer.tokenize(texts))[1].tolist() == [2] * 8 + [0] * 20


@pytest.mark.parametrize(("others", "least", "most"), [(STRANGE * 15, 0.65, 0.85), (TEXTS[:150], 0.35, 0.55)])
def test_the_gates_are_wide_only_if_they_are_seen_to_keep_foreign_texts_out(folder, monkeypatch, others, least, most):
    monkeypatch.setattr(fast_check, "bundled_texts", lambda _: others)
    model = opened(folder, False).calibrate(TEXTS, LABELS)
    assert least < model.describe()["fast"]["first_stage"] < most


def test_exits_that_never_saw_a_negation_are_unsure_of_one(folder):
    model = opened(folder).predictor_
    exits, temperature = model.calibration.fast.exits, model.calibration.temperature
    logits = np.array([[-2.0, 2.0]] * 2)
    for layer in range(len(exits.spreads)):
        plain, negated = exits.risks(model.task, layer, logits, temperature, np.array([0.0, 4.0]))
        assert negated > max(10 * plain, model.calibration.fast.check.most_risk)


def test_no_limit_is_affordable_at_which_a_rare_class_loses_its_recall():
    def stops(rows, rare):
        """The last rows have the highest risks, and the very last of them lose."""
        risks, classes = np.linspace(0, 1, rows)[None], np.eye(2, dtype=bool)[np.arange(rows) % 2]
        if rare:
            classes = np.eye(2, dtype=bool)[(np.arange(rows) >= rows - 20).astype(int)]
        return fast_budget._Stops(risks, 0.9 * (np.arange(rows) >= rows - 4)[None], classes)

    even, skewed = (fast_budget._affordable(stops(2000, rare), stops(2000, rare))[0] for rare in (False, True))
    assert skewed < 1 - 4 / 2000 < even


def test_unlabelled_texts_and_mixes_teach_it(backbone, monkeypatch):
    taught, fit = [], fast_check.fit_exits
    monkeypatch.setattr(fast_check, "fit_exits", lambda *given: taught.extend(given[1].texts) or fit(*given))
    (texts, labels), further = tiny.reviews(1500), [f"{word} {word} meal" for word in tiny.GOOD + tiny.BAD] * 30
    further = [f"{text} {tiny.THINGS[at % 8]} {tiny.THINGS[at // 8 % 8]}" for at, text in enumerate(further)][:100]
    TextClassifier(backbone("bert"), "none", epochs=2).fit(texts, labels, unlabelled=further)
    assert {*further} <= {*taught}
    assert len({*taught} - {*texts, *further}) > 20


def test_an_opinion_model_has_the_stages_too(backbone, tmp_path):
    def rows(count, seed):
        """Each clause begins with further words, so that there are many different ones."""
        (texts, labels), rng = opinion_rows.reviews(count, seed), np.random.default_rng(seed)
        others = sorted({*tiny.THINGS} - {*opinion_rows.TOPICS})
        return [re.sub("the", lambda _: "the " + " ".join(rng.choice(others, 2)), text) for text in texts], labels

    model, (texts, truth) = TextClassifier(backbone("bert"), sentiment=True, epochs=3), rows(200, 2)
    model.fit(*rows(500, 0), validation=rows(150, 1)).save(tmp_path / "m")
    exact, fast = (opened(tmp_path / "m", each).predict_rows(texts) for each in (False, True))
    found = [[opinion_rows.pairs(row["opinions"]) for row in each] for each in (exact, fast)]
    assert model.describe()["fast"]["depth"] < 0.9
    assert np.mean(np.equal(*found)) >= 0.99
    assert np.mean(np.equal(found[1], [*map(opinion_rows.pairs, truth)])) > 0.8


def test_several_label_columns_stop_early_too(backbone):
    def rows(count, seed):
        texts, labels = tiny.reviews(count, seed)
        return texts, pd.DataFrame({"mood": labels, "way": ["bus" if "bus" in text else "foot" for text in texts]})

    model, (texts, _) = TextClassifier(backbone("albert"), "none", epochs=4).fit(*rows(1200, 0)), rows(300, 2)
    exact = model.predict(texts).tolist()
    assert np.mean(np.array(model.set_params(fast=True).predict(texts).tolist()) == exact) > 0.99
    assert model.describe()["fast"]["first_stage"] > 0.1


def test_stages_of_another_model_are_refused(folder, tmp_path):
    model = opened(folder, False)
    settings = model.predictor_.calibration.fast
    short = replace(settings.exits, bag=replace(settings.exits.bag, table=settings.exits.bag.table[1:]))
    calibration = replace(model.predictor_.calibration, fast=replace(settings, exits=short))
    model.predictor_ = replace(model.predictor_, calibration=calibration)
    model.save(tmp_path / "m")
    with pytest.raises(InputError, match=r"fast\.safetensors does not fit"):
        opened(tmp_path / "m")


def test_no_other_text_moves_a_probability(folder):
    model, texts = opened(folder), [*TEXTS[:30], *STRANGE, " ".join(TEXTS[:9])]
    alone = np.vstack([model.predict_proba([text]) for text in texts])
    np.testing.assert_allclose(model.predict_proba(texts), alone, atol=1e-6)


def test_confidence_and_abstention_hold(folder):
    exact, fast = opened(folder, False), opened(folder)
    assert np.abs(fast.predict_proba(TEXTS) - exact.predict_proba(TEXTS)).mean() < 0.02
    assert fast.abstains(TEXTS).mean() == pytest.approx(exact.abstains(TEXTS).mean(), abs=0.08)
    assert fast.abstains(STRANGE).mean() >= exact.abstains(STRANGE).mean() > 0.8


def test_explanations_are_of_its_predictions_and_vectors_are_the_last_layers(folder):
    exact, fast = opened(folder, False), opened(folder)
    found, expected = (model.explain(TEXTS[:20]) for model in (fast, exact))
    assert [each.confidence for each in found] == pytest.approx(fast.predict_proba(TEXTS[:20]).max(1), abs=1e-6)
    for ours, theirs in zip(found, expected, strict=True):
        assert np.array(ours.spans)[:, 2].argmax() == np.array(theirs.spans)[:, 2].argmax()
    np.testing.assert_allclose(fast.embed(TEXTS[:20]), exact.embed(TEXTS[:20]), atol=0.1)
    assert fast.explain(TEXTS[:1], "gradients")[0].spans


def test_it_is_an_option_and_not_a_part_of_the_model(folder, tmp_path):
    fast, exact = opened(folder), opened(folder, False).predict_proba(TEXTS)
    quick = fast.predict_proba(TEXTS)
    assert not np.array_equal(quick, exact)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(fast)).predict_proba(TEXTS), quick)
    fast.save(tmp_path / "again")
    np.testing.assert_array_equal(TextClassifier.load(tmp_path / "again", device="cpu").predict_proba(TEXTS), exact)
    np.testing.assert_array_equal(opened(tmp_path / "again").doubt(TEXTS), fast.doubt(TEXTS))
    np.testing.assert_array_equal(fast.set_params(fast=False).predict_proba(TEXTS), exact)
    assert json.loads((tmp_path / "again" / "clausewise.json").read_bytes())["format"] == FORMAT


@pytest.mark.parametrize("command", ["predict", "explain", "evaluate", "summarize"])
def test_the_commands_take_it(cli, folder, command, tmp_path, tokens):
    rows = ({"text": text, "label": label} for text, label in zip(TEXTS[:40], LABELS, strict=False))
    write_rows(rows, tmp_path / "d.csv")
    code, output, errors = cli(command, folder, tmp_path / "d.csv", "--fast", "--device", "cpu")
    assert (code, "good" in output, "--fast" in errors) == (0, True, False)
    assert (bool(tokens[True]), tokens[False]) == (True, [])


def test_the_server_answers_as_predict_does(folder):
    model, found = opened(folder), {}

    def ask(url):
        for route in ("predict", "explain"):
            answer = httpx.post(f"{url}/{route}", json={"texts": TEXTS[:8]}, timeout=60, trust_env=False)
            found[route] = [row["confidence"] for row in answer.json()["results"]]
        signal.raise_signal(signal.SIGINT)

    model.serve(port=0, ready=ask)
    assert found["predict"] == found["explain"] == pytest.approx(model.predict_proba(TEXTS[:8]).max(1), abs=1e-6)


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("format-1/bert", "answers exactly until 200 of your texts"),
        ("format-1/sanet", "too small to gain"),
        ("format-2/dense", "--fast changes nothing"),
        ("release-0.1.0/onnx", "--fast changes nothing"),
    ],
)
def test_a_model_that_cannot_have_all_of_it_says_so(cli, name, said):
    arguments = "predict", FIXTURES / name, "--input", "the film was great", "--device", "cpu"
    (code, output, errors), exact = cli(*arguments, "--fast"), cli(*arguments)[1]
    assert (code, said in " ".join(errors.split()), output == exact) == (0, True, True)


def test_python_gives_the_note_once():
    model = opened(FIXTURES / "format-1" / "sanet")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model.predict(["great"])
        model.predict(["dull"])
    assert ["fast changes nothing" in str(each.message) for each in caught] == [True]


def test_calibrating_gives_a_model_of_format_1_its_exits():
    old = opened(FIXTURES / "format-1" / "bert", False)
    texts, labels = tiny.reviews(500, seed=2)
    new = old.calibrate(texts, labels)
    assert (old.describe()["fast"], new.describe()["fast"]["rows"]) == (None, 250)
    assert new.describe()["fast"]["depth"] < 1
    assert np.mean(new.set_params(fast=True).predict(TEXTS) == old.predict(TEXTS)) >= 0.98


def test_out_of_scope_rows_and_a_target_hold_for_it_too(folder, tmp_path):
    texts, labels = [*TEXTS[:150], *STRANGE], [*LABELS[:150], *["other"] * len(STRANGE)]
    opened(folder).calibrate(texts, labels, out_of_scope="other", target_accuracy=0.95).save(tmp_path / "m")
    model = opened(tmp_path / "m")
    record = made_fast(model.predictor_, pytest.fail)[0].calibration
    assert (record.target_accuracy, int(record.abstention.outside.sum())) == (0.95, len(STRANGE))
    assert model.abstains(STRANGE).all()
    assert model.abstains(TEXTS[150:]).mean() < 0.2


def test_a_changed_head_loses_the_exits(folder):
    newer = opened(folder).update(["where is the bus", "we took the bus"], ["travel", "travel"])
    assert (newer.fast, newer.describe()["fast"]) == (True, None)
    assert newer.predict(["we took the bus"]).tolist() == ["travel"]


def test_exits_that_fail_their_check_are_dropped_and_8_bits_that_fail_are_not_used(folder, monkeypatch):
    model = opened(folder, False)
    settings = model.predictor_.calibration.fast
    reversed_exits = replace(settings.exits, maps=-settings.exits.maps)
    calibration = replace(model.predictor_.calibration, fast=replace(settings, exits=reversed_exits))
    model.predictor_ = replace(model.predictor_, calibration=calibration)
    monkeypatch.setattr(fast_budget, "_affordable", lambda *_: [1e9])
    monkeypatch.setattr("clausewise.model.exits.Exits.answers", lambda *given: np.ones(len(given[-2]), dtype=bool))
    quick, note = made_fast(model.calibrate(TEXTS, LABELS).predictor_, pytest.fail)
    assert (quick.encoder.int8, isinstance(quick.encoder, Cascade), "No early exit" in note) == (True, False, True)

    quantised = graph.quantised
    monkeypatch.setattr(fast_budget, "_affordable", lambda *_: [])
    monkeypatch.setattr(graph, "quantised", lambda matrix, most: quantised(-9 * matrix, most))
    broken = opened(folder, False).calibrate(TEXTS, LABELS).predictor_
    quick, note = made_fast(broken, pytest.fail)
    assert (quick is broken, "more than 0.5" in note) == (True, True)
    unchecked, warned = replace(broken, calibration=replace(broken.calibration, fast=None)), []
    on_trial = made_fast(unchecked, warned.append)[0]
    np.testing.assert_array_equal(on_trial.encoder.represent(TEXTS), unchecked.encoder.represent(TEXTS))
    assert len(warned) == 1 and "of these texts, 8 bits were expected to cost" in warned[0]


def test_a_model_without_a_check_is_exact_until_the_users_texts_show_that_8_bits_are_safe(folder):
    model = opened(folder, False).predictor_
    model = model.with_head(model.head)
    quick, exact = made_fast(model, pytest.fail)[0].encoder, model.encoder
    np.testing.assert_array_equal(quick.represent(TEXTS[:20]), exact.represent(TEXTS[:20]))
    rounded = exact.in_8_bits().represent(TEXTS)
    np.testing.assert_array_equal(quick.represent(TEXTS), rounded)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(quick)).represent(TEXTS[:1]), rounded[:1])


def test_a_runtime_whose_8_bit_product_is_wrong_is_not_used(folder, monkeypatch):
    assert graph.int8_product_works()
    monkeypatch.setattr(graph.Graph, "_step", lambda self, *_, **__: self.constant(np.full(2, 1e-4, np.float32)))
    monkeypatch.setattr("clausewise.model.fast.int8_product_works", graph.int8_product_works.__wrapped__)
    model = opened(folder, False).predictor_
    assert made_fast(model, pytest.fail) == (model, ANY)


def test_several_labels_stop_early_too(backbone):
    def tagged(count, seed):
        texts, labels = tiny.reviews(count, seed)
        return texts, [[label, *["travel"] * ("bus" in text)] for text, label in zip(texts, labels, strict=True)]

    model = TextClassifier(backbone("bert"), "none", epochs=6, device="cpu").fit(*tagged(900, 0), tagged(200, 1))
    exact = model.score(*tagged(300, 2))
    assert model.set_params(fast=True).score(*tagged(300, 2)) >= exact - 0.01 > 0.9
    assert model.describe()["fast"]["depth"] < 1


def test_margins_and_expected_losses():
    single, several = Task.choice(["a", "b", "c"]), Task.yes_or_no(["a", "b"], np.array([0.5, 1 / (1 + np.e)]))
    assert single.margins(np.array([[1.0, 4, 2]])).tolist() == [[3, 2]]
    np.testing.assert_allclose(several.margins(np.array([[-2.0, 0.5]])), [[2, 1.5]])
    exact = np.log([[0.7, 0.2, 0.1]] * 2)
    np.testing.assert_allclose(expected_losses(single, exact, np.array([[9.0, 0, 0], [0, 9, 0]])), [0, 0.5])
