"""One suite over every backbone."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tiny
import torch

from clausewise import TextClassifier

TEXTS = [
    "great",
    "",
    "the plot was dull, we took the bus.",
    "words that were never seen 你好 👍🏽 [PAD] \ud83d",
    "it rained all day, the cast was superb. " * 30,
]


def test_it_learns(trained, family):
    assert trained(family).score(*tiny.reviews(60, seed=1)) >= 0.75


def test_the_same_seed_gives_the_same_model_and_leaves_the_process_alone(backbone, family):
    def fit(seed):
        model = TextClassifier(backbone(family, dropout=0.1), "atmix", random_state=seed, epochs=2)
        return model.fit(*tiny.reviews(40, noise=0.2)).predict_proba(TEXTS)

    settings = backbone(family)
    before = torch.get_rng_state()
    first = fit(1)
    assert torch.equal(before, torch.get_rng_state())
    torch.rand(3)
    assert np.array_equal(first, fit(1))
    assert not np.allclose(first, fit(2))
    assert settings == backbone(family)


def test_saving_moving_and_loading_change_nothing(trained, family, tmp_path):
    model = trained(family)
    model.save(tmp_path / "here")
    shutil.move(tmp_path / "here", tmp_path / "there")
    loaded = TextClassifier.load(tmp_path / "there")
    assert np.array_equal(loaded.predict_proba(TEXTS), model.predict_proba(TEXTS))
    assert loaded.explain(TEXTS) == model.explain(TEXTS)
    assert (loaded.history_, loaded.training_) == (model.history_, model.training_)
    assert loaded.classes_.tolist() == ["bad", "good"]


def test_the_folder_holds_no_pickle_path_or_training_text(trained, family, tmp_path, tmp_path_factory):
    trained(family).save(tmp_path / "m")
    files = [file for file in (tmp_path / "m").rglob("*") if file.is_file()]
    assert {file.suffix for file in files} == {".json", ".safetensors"}
    for file in files:
        assert str(tmp_path_factory.getbasetemp()).encode() not in file.read_bytes()
        assert b"my sister came too" not in file.read_bytes()
    manifest = json.loads((tmp_path / "m" / "clausewise.json").read_text())
    assert manifest["format"] == 4
    assert manifest["temperature"] == trained(family).predictor_.calibration.temperature
    assert set(manifest["abstention"]) == {"least_confidence", "most_distance"}
    assert manifest["training"]["augment"]["kind"] == "atmix"


def test_other_texts_in_the_batch_change_nothing(trained, family):
    model = trained(family)
    alone = np.vstack([model.embed([text]) for text in TEXTS])
    np.testing.assert_allclose(model.embed(TEXTS), alone, atol=1e-4)


def test_predict_is_the_argmax_of_the_head_on_r(trained, family):
    model = trained(family)
    probabilities = model.predict_proba(TEXTS)
    assert model.predict(TEXTS).tolist() == model.classes_[probabilities.argmax(1)].tolist()
    head, temperature = model.predictor_.head, model.predictor_.calibration.temperature
    logits = torch.tensor(model.embed(TEXTS) @ head.weight.T + head.bias)
    np.testing.assert_allclose(probabilities, (logits / temperature).softmax(1), atol=1e-5)


def test_training_and_prediction_compute_the_same_vector_for_a_long_text(trained, family):
    model = tiny.network(trained(family).predictor_).encoder
    cut = [model.tokenizer.chunks(ids) for ids in model.tokenizer.tokenize(TEXTS)]
    vectors = model.pool_chunks(model.forward([chunk for text in cut for chunk in text]), cut)
    np.testing.assert_allclose(vectors.detach().cpu(), model.represent(TEXTS), atol=1e-4)


def test_the_end_of_a_long_text_is_read(trained, family):
    start = "we went on friday, it rained all day. " * 300
    good, bad = trained(family).predict_proba([start + "the film was great.", start + "the film was awful."])[:, 1]
    assert good > bad


def test_blank_texts_get_the_empty_texts_prediction_and_abstain(trained, family):
    model = trained(family)
    probabilities = model.predict_proba(["", " \n", None])
    assert np.isfinite(probabilities).all()
    assert (probabilities == probabilities[0]).all()
    assert model.abstains(["", " \n", None]).all()
    assert model.predict_proba([]).shape == (0, 2)


def test_threads_share_one_model(trained, family):
    model = trained(family)
    jobs = [tiny.reviews(10, seed)[0] for seed in range(8)]

    def work(texts):
        return model.predict_proba(texts).tolist(), model.explain(texts[:2])

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, jobs)) == [work(texts) for texts in jobs]


@pytest.mark.parametrize("augment", ["mixup", "ssmix", "treemix", "tmix"])
def test_every_method_trains_it_or_is_refused(backbone, family, augment):
    from clausewise import InputError, TreeMix

    texts, labels = tiny.reviews(24)
    texts[0] = texts[0] * 8  # Several chunks.
    method = TreeMix(trees=tiny.tree, high=0.5) if augment == "treemix" else augment
    model = TextClassifier(backbone(family), method, epochs=2)
    if augment == "tmix" and family in ("textcnn", "electra"):
        with pytest.raises(InputError, match="between hidden layers"):
            model.fit(texts, labels)
        return
    model.fit(texts, labels)
    assert model.history_[model.training_["best_epoch"] - 1]["mixed_rows"] > 0
    plain = TextClassifier(backbone(family), "none", epochs=2).fit(texts, labels)
    assert not np.allclose(model.predict_proba(texts), plain.predict_proba(texts))
