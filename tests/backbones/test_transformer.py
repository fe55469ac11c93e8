"""Our way through an encoder must give what the transformers library gives."""

import pickle

import numpy as np
import pytest
import tiny
import torch
import transformers

from clausewise import InputError, TextClassifier, Transformer
from clausewise.core.progress import Reporter, ignore
from clausewise.training.train import build

TEXTS = ["the film was great, we took the bus.", "dull"]
each_family = pytest.mark.parametrize("name", tiny.FAMILIES)


def encoder(folder, **settings):
    return build(
        tiny.plan(*tiny.reviews(4), backbone=Transformer(folder, **settings), precision="fp32"), Reporter()
    ).encoder


def stock(auto_class, folder, text):
    inputs = transformers.AutoTokenizer.from_pretrained(folder)(text, return_tensors="pt")
    model = auto_class.from_pretrained(folder, attn_implementation="eager")
    with torch.no_grad():
        return model(inputs["input_ids"], output_attentions=True)


@each_family
def test_pooling_and_attention_match_the_library(encoder_folder, name):
    folder = encoder_folder(name)
    expected = stock(transformers.AutoModel, folder, TEXTS[0])
    states, model = expected.last_hidden_state[0], encoder(folder)
    np.testing.assert_allclose(model.represent(TEXTS)[0], states.mean(0), atol=1e-5)
    np.testing.assert_allclose(encoder(folder, pooling="cls").represent(TEXTS)[0], states[0], atol=1e-5)
    ours = model.backbone.attention(*model.pad(model.tokenizer.tokenize(TEXTS)))[1][0, : len(states), : len(states)]
    np.testing.assert_allclose(ours.detach(), expected.attentions[1][0].mean(0), atol=1e-5)


@each_family
def test_the_window_is_as_wide_as_the_position_table_allows(encoder_folder, name):
    model = encoder(encoder_folder(name))
    assert model.tokenizer.window == tiny.WINDOW
    halves = ["great " * (tiny.WINDOW - 2), "dull " * (tiny.WINDOW - 2)]
    np.testing.assert_allclose(model.represent(["".join(halves)])[0], model.represent(halves).mean(0), atol=1e-5)


@each_family
def test_only_the_upper_layers_train(encoder_folder, trained, name):
    start, end = encoder(encoder_folder(name)).backbone, trained(name).predictor_.encoder.backbone.cpu()

    def changed(part):
        pairs = zip(part(start).parameters(), part(end).parameters(), strict=True)
        return any(not torch.equal(*pair) for pair in pairs)

    assert not changed(lambda backbone: backbone.model.embeddings)
    assert changed(lambda backbone: backbone.layers()[0]) == (name == "albert")
    assert changed(lambda backbone: backbone.layers()[1])
    assert trained(name).training_["frozen_layers"] == (0 if name == "albert" else 1)


def test_impossible_freezing_is_refused(encoder_folder):
    with pytest.raises(InputError, match="share their weights"):
        encoder(encoder_folder("albert"), frozen_layers=1)
    with pytest.raises(InputError, match="has 2 layers"):
        encoder(encoder_folder("bert"), frozen_layers=3)


@pytest.mark.parametrize("room", [2**30, 1])
def test_reusing_the_frozen_layers_changes_nothing(encoder_folder, monkeypatch, room):
    monkeypatch.setattr("clausewise.training.network.CACHE_BYTES", room)
    model, texts = encoder(encoder_folder("bert")), tiny.reviews(300)[0]
    expected = model.represent(texts)
    model.cache_frozen(model.tokenizer.tokenize(texts[::2] + texts[1:100:2]), ignore)
    assert (len(model.cache) > 150) == (room > 1)
    np.testing.assert_allclose(model.represent(texts), expected, atol=1e-5)


def test_cuts_are_reported(backbone):
    texts, labels = tiny.reviews(8)
    model = TextClassifier(backbone("bert", max_length=8), "none", epochs=1).fit(texts, labels)
    assert "max_length cuts 8 of 8 training texts after 8 tokens." in model.notes_
    assert np.array_equal(*model.embed(["the film was great , we took", "the film was great , we went"]))
    model = TextClassifier(backbone("bert", train_pieces=2), "none", epochs=1).fit([t * 9 for t in texts], labels)
    assert any("training reads 2 evenly spaced chunks" in note for note in model.notes_)


@each_family
def test_a_fine_tuned_classifier_gives_its_own_probabilities(encoder_folder, name, tmp_path):
    folder = encoder_folder(name, ("no", "maybe", "yes"))
    expected = [stock(transformers.AutoModelForSequenceClassification, folder, text).logits[0] for text in TEXTS]
    model = TextClassifier.load(folder)
    assert model.describe()["labels"] == ["no", "maybe", "yes"]
    np.testing.assert_allclose(model.predict_proba(TEXTS), torch.stack(expected).softmax(1)[:, [1, 0, 2]], atol=1e-5)
    model.save(tmp_path / "m")
    assert np.array_equal(TextClassifier.load(tmp_path / "m").predict_proba(TEXTS), model.predict_proba(TEXTS))


def test_a_bare_encoder_is_no_model_and_pickled_weights_are_not_read(encoder_folder, tmp_path):
    with pytest.raises(InputError, match="not a fine-tuned classifier"):
        TextClassifier.load(encoder_folder("bert"))
    (tmp_path / "config.json").write_text("{}")
    (tmp_path / "pytorch_model.bin").write_bytes(b"")
    with pytest.raises(InputError, match="no safetensors weights"):
        encoder(tmp_path)


def test_unnamed_labels_are_the_numbers(encoder_folder):
    assert TextClassifier.load(encoder_folder("bert", ("LABEL_0", "LABEL_1"))).classes_.tolist() == [0, 1]


def test_an_encoder_that_reads_its_padding_is_refused(tmp_path, monkeypatch):
    monkeypatch.setitem(tiny.FAMILIES, "convbert", tiny.FAMILIES["electra"])
    with pytest.raises(InputError, match="Padding changes the results"):
        encoder(tiny.save_encoder(tmp_path, "convbert"))


@pytest.mark.parametrize("name", ["bert", "electra"])
def test_joblib_can_copy_a_model_that_has_shown_its_attention(trained, name):
    trained(name).attention("great")
    assert np.array_equal(pickle.loads(pickle.dumps(trained(name))).embed(TEXTS), trained(name).embed(TEXTS))


def test_freezing_feeds_its_probe_on_the_parameters_device(encoder_folder):
    backbone = Transformer(encoder_folder("electra")).create([], Reporter()).to("meta")
    seen = []

    def stop(_, given):
        seen.append(given[0].device.type)
        raise StopIteration  # The meta device holds no values, which the rest of the pass asks for.

    backbone.model.get_input_embeddings().register_forward_pre_hook(stop)
    with pytest.raises(StopIteration):
        backbone.freeze(0)
    assert seen == ["meta"]
