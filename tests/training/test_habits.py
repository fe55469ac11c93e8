"""What users of scikit-learn expect of `fit`: sample weights, logging, a device, and a process left as it was."""

import logging
import os
from dataclasses import replace

import numpy as np
import pytest
import tiny
import torch
from sklearn.model_selection import GridSearchCV

from clausewise import InputError, TextClassifier
from clausewise.data import write_rows
from clausewise.task import Task
from clausewise.task.examples import Examples

SAME = ["same text"] * 40


@pytest.mark.parametrize("name", ["bert", "textcnn"])
@pytest.mark.parametrize("labels", [["a", "b"] * 20, [["a"], ["a", "b"]] * 20])
def test_sample_weights_move_an_undecidable_text(backbone, name, labels):
    def share(weights):
        model = TextClassifier(backbone(name), "none", epochs=8).fit(SAME, labels, sample_weight=weights * 20)
        return model.predict_proba(SAME[:1])[0, 1]

    assert share([9, 1]) < 0.4 < 0.6 < share([1, 9])


def test_equal_weights_change_nothing_and_a_row_of_weight_0_is_left_out(backbone):
    texts, labels = tiny.reviews(20)
    model = TextClassifier(backbone("sanet"), "mixup", epochs=2)
    expected = model.fit(texts, labels).predict_proba(texts)
    model.fit([*texts, " ", "zebra"], [*labels, "good", "other"], sample_weight=[3] * 21 + [0])
    assert np.array_equal(model.predict_proba(texts), expected)


@pytest.mark.parametrize("weights", [[1], [1, -1], [0, 0], [1, np.nan], ["a", "b"]])
def test_wrong_sample_weights_are_refused(weights):
    with pytest.raises(InputError, match="sample_weight"):
        TextClassifier("sanet").fit(["a", "b"], ["x", "y"], sample_weight=weights)


@pytest.mark.parametrize("task", [Task.choice(["a", "b"]), Task.yes_or_no(["a", "b"])])
def test_examples_carry_a_hard_or_soft_target_or_none(task):
    hard = Examples(["one", "two"], task.encode(["a", "b"]), spans=[[(0, 1)], None])
    rows = hard.followed_by(hard.take([0], soft=[np.array([0.3, 0.7])]), Examples.unlabelled(task, ["four"]))
    assert rows.targets(task).tolist() == [[1, 0], [0, 1], [0.3, 0.7], [0, 0]]
    assert (rows.labelled, rows.take([2]).spans) == ([True, True, True, False], [[(0, 1)]])
    assert hard.rewritten([0], ["other"]).spans == [None]
    with pytest.raises(ValueError, match="weights"):
        Examples(["one"], task.encode(["a"]), weights=[1, 2])


def test_messages_go_to_the_logger_and_nothing_is_printed(backbone, caplog, capfd):
    with caplog.at_level(logging.INFO, "clausewise"):
        TextClassifier(backbone("sanet"), epochs=2).fit(*tiny.reviews(8))
    assert any(message.startswith("Epoch 2") for message in caplog.messages)
    assert capfd.readouterr() == ("", "")


def test_a_message_names_the_argument_as_the_caller_spells_it(cli, tmp_path):
    with pytest.raises(InputError, match="Use epochs=2 or more, or augment='none'"):
        TextClassifier("sanet", "atmix", epochs=1).fit(*tiny.reviews(8))
    write_rows(({"text": t, "label": y} for t, y in zip(*tiny.reviews(8), strict=True)), tmp_path / "a.csv")
    options = "--backbone", "sanet", "--augment", "atmix", "--epochs", 1
    assert (
        "Use --epochs 2 or more, or --augment none"
        in cli("train", tmp_path / "a.csv", "-o", tmp_path / "m", *options)[2]
    )


def test_the_device_is_checked_and_not_saved(backbone, cli, tmp_path):
    TextClassifier(backbone("sanet"), epochs=1, device="cpu").fit(*tiny.reviews(8)).save(tmp_path / "m")
    assert TextClassifier.load(tmp_path / "m").device == "auto"
    with pytest.raises(InputError, match="device='gpu' is not known"):
        TextClassifier("sanet", device="gpu").fit(*tiny.reviews(8))
    code, _, errors = cli("predict", tmp_path / "m", "--input", "a", "--device", "cuda:99")
    assert (code, "--device cuda:99 cannot be used" in errors) == (2, True)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_a_model_trained_on_a_gpu_answers_alike_on_the_cpu(backbone, family, tmp_path):
    model = TextClassifier(backbone(family), epochs=2, device="cuda").fit(*tiny.reviews(40))
    model.save(tmp_path / "m")
    texts = tiny.reviews(10, seed=1)[0]
    on_cpu = TextClassifier.load(tmp_path / "m", device="cpu")
    np.testing.assert_allclose(on_cpu.predict_proba(texts), model.predict_proba(texts), atol=1e-3)


@pytest.mark.parametrize("variables", [{"LOCAL_RANK": "0"}, {"WORLD_SIZE": "4"}, {"OMPI_COMM_WORLD_SIZE": "4"}])
def test_stray_launcher_variables_change_nothing(backbone, monkeypatch, variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    model = TextClassifier(backbone("sanet"), epochs=1)
    model.fit(*tiny.reviews(8))  # torch names its cache folder in the environment on its first import of an optimizer.
    before = dict(os.environ)
    model.fit(*tiny.reviews(8))
    assert (dict(os.environ), torch.distributed.is_initialized()) == (before, False)
    assert not {"RANK", "MASTER_PORT"} & set(os.environ)


def test_one_process_of_a_launched_job_can_train_alone(backbone, monkeypatch):
    launcher = {"RANK": "1", "LOCAL_RANK": "1", "WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": "1"}
    for name, value in launcher.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(torch.distributed, "init_process_group", lambda *_, **__: pytest.fail("it joined the group"))
    assert TextClassifier(backbone("sanet"), epochs=1).fit(*tiny.reviews(8), distributed=False).history_


@pytest.mark.parametrize("context", [torch.no_grad, torch.inference_mode])
def test_fit_works_in_any_gradient_mode(backbone, context):
    model = TextClassifier(backbone("bert"), epochs=2)
    expected = model.fit(*tiny.reviews(12)).predict_proba(["great"])
    with context():
        assert np.array_equal(model.fit(*tiny.reviews(12)).predict_proba(["great"]), expected)


def test_changing_an_option_leaves_the_predictor_as_it_was(trained, monkeypatch):
    model = trained("sanet").predictor_
    model = replace(model, encoder=model.encoder.in_torch())
    monkeypatch.setattr(type(model.encoder), "on_cpu_engine", lambda _: None)  # The engine has no bfloat16.
    other = model.with_options(precision="bf16", target_accuracy=0.99)
    assert (other.encoder.bfloat16, other.calibration.target_accuracy) == (True, 0.99)
    assert (model.encoder.bfloat16, model.calibration.target_accuracy) == (False, None)
    assert other.encoder.backbone is model.encoder.backbone


def test_fit_takes_x_and_y(backbone):
    texts, labels = tiny.reviews(8)
    assert TextClassifier(backbone("sanet"), epochs=1).fit(X=texts, y=labels).classes_.tolist() == ["bad", "good"]


def test_a_grid_reaches_the_settings_of_a_name():
    grid = {"augment__mixnum": [1, 3], "backbone__hidden": [8]}
    search = GridSearchCV(TextClassifier("sanet:embedding=4", "atmix", epochs=2), grid, cv=2, error_score="raise")
    training = search.fit(*tiny.reviews(12)).best_estimator_.training_
    assert training["augment"]["mixnum"] == search.best_params_["augment__mixnum"]
    assert (training["backbone"]["hidden"], training["backbone"]["embedding"]) == (8, 4)


def test_continuous_targets_are_refused_and_half_stars_are_not(backbone):
    model, texts = TextClassifier(backbone("sanet"), epochs=1), tiny.reviews(30)[0]
    with pytest.raises(InputError, match="continuous"):
        model.fit(texts, np.random.default_rng(0).random(30))
    assert len(model.fit(texts, np.arange(30) % 10 / 2).classes_) == 10


def test_a_missing_text_is_predicted_with_a_warning(trained):
    with pytest.warns(UserWarning, match=r"Blank or missing text in row 2,"):
        assert len(trained("sanet").predict(["great", np.nan])) == 2
