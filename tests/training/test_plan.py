"""What `auto` and the presets become, and the devices that make a run shorter."""

import fresh
import numpy as np
import pytest
import tiny
import torch

from clausewise import InputError, TextClassifier, Transformer
from clausewise.augment import resolve_augmenters
from clausewise.backbones.encoder import TorchEncoder
from clausewise.core.progress import Reporter
from clausewise.core.result import as_json
from clausewise.heads.probe import fit_probe
from clausewise.task import Task
from clausewise.task.examples import Examples
from clausewise.training.options import Options, choose_backbone
from clausewise.training.recipe import PRESETS, Size, fine_tuning, for_gpu
from clausewise.training.thinning import thin
from clausewise.training.train import build

ENGLISH = ["The parcel arrived two days late, and the box was open.", "SKU 4471-B", "ok"]


@pytest.mark.parametrize(
    "foreign", ["Das Paket kam zwei Tage zu spät, und der Karton war offen.", "包裹晚到了两天，而且箱子是开着的。"]
)
def test_other_languages_get_the_multilingual_encoder_with_a_note(foreign):
    reporter, preset = Reporter(), PRESETS["balanced"]
    assert choose_backbone(Options(), ENGLISH * 9 + [foreign], reporter).name == preset.english
    assert not reporter.notes
    assert choose_backbone(Options(), [*ENGLISH, foreign], reporter).name == preset.multilingual
    assert preset.multilingual in reporter.notes[0]
    assert choose_backbone(Options(backbone="mine"), [foreign], reporter).name == "mine"


def test_presets_fill_in_only_what_the_user_left_open():
    def settled(preset, **settings):
        return choose_backbone(Options(backbone=Transformer(**settings), preset=preset), ENGLISH, Reporter())

    assert "base" in settled("best").name
    assert (settled("fast").frozen_layers, settled("fast", frozen_layers=2).frozen_layers) == (9, 2)


def test_the_fast_preset_trains_for_less(backbone):
    fast, balanced = (TextClassifier(backbone("sanet"), "none", preset=name) for name in ("fast", "balanced"))
    assert 2 * len(fast.fit(*tiny.reviews(6)).history_) == len(balanced.fit(*tiny.reviews(6)).history_)
    with pytest.raises(InputError, match="fast, balanced, best"):
        fast.set_params(preset="quick").fit(*tiny.reviews(6))


def test_much_data_is_read_once_in_two_halves_with_bounded_mixing(backbone, monkeypatch):
    monkeypatch.setattr("clausewise.training.recipe.FineTuning.tokens_a_run", 1000)
    model = TextClassifier(backbone("bert", batch_size=64), "atmix:max_targets=32")
    model.fit(*tiny.reviews(1200, noise=0.3))
    first, second = model.history_
    assert first["rows"] + second["rows"] - second["mixed_rows"] == model.training_["rows"]
    assert second["targets"] == model.training_["augment"]["max_targets"] == 32
    assert model.training_["best_epoch"] == 2


def test_long_texts_get_one_pass_in_two_epochs_and_short_ones_more():
    short, long = (fine_tuning(Transformer(), Size(5000, 6, tokens), 384, 0.3, 1) for tokens in (70_000, 1_500_000))
    assert short.epochs / short.parts > long.epochs / long.parts == 1
    assert long.epochs >= 2


def test_the_recipe_does_not_depend_on_how_even_two_classes_are(backbone):
    texts, labels = tiny.reviews(3000)
    even, uneven = (
        tiny.plan(texts, each, backbone=backbone("bert"), augmenters=resolve_augmenters("auto")).recipe
        for each in (labels, [row % 3 == 0 for row in range(3000)])
    )
    assert even == uneven


def test_an_epochs_validation_score_is_that_of_all_the_validation_rows(backbone):
    valid = fresh.reviews(50, 1, noise=0.5)
    model = TextClassifier(backbone("bert"), epochs=1, precision="fp32").fit(*tiny.reviews(120), valid)
    assert model.history_[0]["valid_accuracy"] == pytest.approx(model.score(*valid))
    assert model.training_["held_out_rows"] == 50


def test_the_engine_runs_the_frozen_layers_as_torch_does(backbone):
    plan = tiny.plan(*tiny.reviews(20), backbone=backbone("bert"), precision="fp32", device="cpu")
    encoder, texts = build(plan, Reporter()).encoder, tiny.reviews(5)[0]
    assert encoder.engine
    np.testing.assert_allclose(encoder.represent(texts), TorchEncoder(encoder.backbone).represent(texts), atol=1e-5)


def test_a_gpu_gets_larger_batches_and_no_thinning_unless_the_user_set_them():
    def adapted(rows, **settings):
        recipe = fine_tuning(Transformer(**settings), Size(rows, 2, 20 * rows), 384, 0.3, 1)
        on_gpu = for_gpu(recipe, Transformer(**settings), rows)
        return on_gpu.batch_size / recipe.batch_size, on_gpu.thin_beyond

    assert adapted(1000) == (1, None)
    assert adapted(200_000)[0] > 1
    assert adapted(200_000, batch_size=16) == (1, None)
    assert adapted(200_000, thin_beyond=20)[1] == 20


def test_a_plan_is_frozen_and_is_what_the_model_records(backbone):
    plan = tiny.plan(*tiny.reviews(20), backbone=backbone("bert"), epochs=1)
    model = TextClassifier(backbone("bert"), "none", epochs=1).fit(*tiny.reviews(20))
    assert (as_json(plan.describe()) | {"best_epoch": 1}).items() <= model.training_.items()
    with pytest.raises(AttributeError):
        plan.seed = 1


def test_a_watched_run_shows_its_expected_time_and_trains_alike(backbone, capfd):
    rows = tiny.reviews(1200)
    watched, quiet = (TextClassifier(backbone("bert", batch_size=128), epochs=2, verbose=on) for on in (True, False))
    watched.fit(*rows)
    assert "Expected time: " in capfd.readouterr().err
    np.testing.assert_array_equal(watched.embed(rows[0][:5]), quiet.fit(*rows).embed(rows[0][:5]))


def test_thinning_keeps_the_ends_the_order_and_short_chunks():
    states = torch.arange(24.0)[None, :, None].expand(2, 24, 1)
    kept, mask = thin(states, torch.arange(24) < torch.tensor([[20], [3]]), whole=4)
    long, short = (row[real, 0].tolist() for row, real in zip(kept, mask, strict=True))
    assert (len(long), long[0], long[-1], short) == (8, 0, 19, [0, 1, 2])
    assert long == sorted(set(long))
    assert thin(torch.zeros(1, 99, 1), torch.ones(1, 99, dtype=torch.bool), whole=4)[1].sum() == 4 + 95 // 4


def test_thinning_changes_training_and_never_prediction(backbone):
    def fit(beyond):
        return TextClassifier(backbone("bert", thin_beyond=beyond), "none", epochs=1).fit(*tiny.reviews(6))

    model, texts = fit(4), tiny.reviews(5)[0]
    backbone_alone = TorchEncoder(model.predictor_.encoder.backbone)
    with torch.no_grad():
        unthinned = backbone_alone.backbone(*backbone_alone.pad(backbone_alone.tokenizer.tokenize(texts)))
    np.testing.assert_allclose(model.embed(texts), unthinned.cpu(), atol=1e-5)
    assert not np.allclose(model.embed(texts), fit(None).embed(texts))


def test_a_class_name_helps_only_where_it_agrees_with_the_rows():
    rng, labels = np.random.default_rng(0), np.arange(16) % 2
    vectors = rng.normal(size=(16, 50))
    vectors[:, 0] += 3 * labels
    names = np.outer([-1, 1], np.eye(50)[0])

    def aim(names):
        weights, _ = fit_probe(Task.choice([0, 1]), vectors, Examples([""] * 16, labels), 3.0, names)
        return weights[1, 0] / np.linalg.norm(weights[1])

    assert aim(names) > aim(None) + 0.01
    assert aim(-names) == pytest.approx(aim(None), abs=1e-3)
