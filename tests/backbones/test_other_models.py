"""Other people's classifiers and sentence encoders must answer as their own libraries make them."""

import io
import json
import shutil

import numpy as np
import pytest
import tiny
import torch
import transformers

from clausewise import InputError, TextClassifier, Transformer
from clausewise.backbones import devices, textcnn
from clausewise.core.errors import DataWarning
from clausewise.core.progress import Reporter
from clausewise.training.train import build

TEXTS = ["the film was great, we took the bus.", "dull", "it rained all day, the cast was superb, my sister came too."]
SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
OTHERS = {
    "gpt2": {"n_embd": 32, "n_layer": 2, "n_head": 2, "n_positions": 1024},
    "qwen3": {**SIZES, "num_key_value_heads": 1, "head_dim": 16, "max_position_embeddings": 32768},
    "modernbert": {**SIZES, "max_position_embeddings": 2048},
    "deberta-v2": {**SIZES, "relative_attention": True, "pos_att_type": ["c2p"], "norm_rel_ebd": "layer_norm"},
    "mpnet": SIZES,
}


@pytest.fixture
def save(tmp_path, monkeypatch):
    """From a family, any labels and any changes to its config.json, to a tiny model's folder."""
    monkeypatch.setattr(tiny, "FAMILIES", tiny.FAMILIES | OTHERS | {"electra": SIZES | {"embedding_size": 16}})

    def make(family, labels=None, **changes):
        file = tiny.save_encoder(tmp_path / family, family, labels) / "config.json"
        file.write_text(json.dumps(json.loads(file.read_text()) | changes))
        return file.parent

    return make


def own_logits(folder, text):
    ids = transformers.AutoTokenizer.from_pretrained(folder)(text, return_tensors="pt")["input_ids"]
    with torch.no_grad():
        return transformers.AutoModelForSequenceClassification.from_pretrained(folder)(ids).logits[0]


def untrained(backbone, reporter=None):
    return build(tiny.plan(*tiny.reviews(4), reporter, backbone=backbone, precision="fp32"), Reporter()).encoder


@pytest.mark.parametrize(("name", "pad"), [("gpt2", 0), ("qwen3", 0), ("gpt2", 3)])
def test_a_decoders_gradients_do_not_depend_on_its_batch(save, name, pad):
    model = TextClassifier.load(save(name, ("no", "yes"), pad_token_id=pad))
    alone, beside = (model.explain(texts, "gradients")[0].spans for texts in (TEXTS[:1], TEXTS))
    np.testing.assert_allclose(alone, beside, atol=1e-4)
    encoder = model.predictor_.encoder
    ids, mask = encoder.pad(encoder.tokenizer.tokenize(TEXTS))
    from_embeddings = encoder.backbone.from_embeddings(encoder.backbone.embed_tokens(ids), mask)
    np.testing.assert_allclose(from_embeddings.detach().cpu(), model.embed(TEXTS), atol=1e-5)


@pytest.mark.parametrize(("name", "window"), [("gpt2", 1024), ("qwen3", 8192), ("modernbert", 2048)])
def test_a_long_context_classifier_gives_its_own_probabilities(save, name, window, tmp_path):
    folder, long = save(name, ("no", "yes")), " ".join(tiny.reviews(40)[0])
    TextClassifier.load(folder).save(tmp_path / "m")
    model = TextClassifier.load(tmp_path / "m")
    assert len(model.predictor_.tokenizer.tokenize([long])[0]) > 512
    assert model.predictor_.tokenizer.window == window
    expected = [own_logits(folder, text).softmax(0) for text in (long, TEXTS[0])]
    np.testing.assert_allclose(model.predict_proba([long, TEXTS[0]]), expected, atol=1e-5)
    assert model.attention("great film").matrix.shape == (2, 2)
    if window > 2048:
        with pytest.raises(InputError, match="up to 1,024 tokens"):
            model.attention(long * 2)
        with pytest.raises(InputError, match="up to 2,048 tokens"):
            model.explain([long * 4], "gradients")


@pytest.mark.parametrize(("label", "classes"), [("toxic", ["not toxic", "toxic"]), ("LABEL_0", [0, 1])])
def test_one_output_is_a_sigmoid(save, label, classes, tmp_path):
    folder = save("bert", (label,))
    TextClassifier.load(folder).save(tmp_path / "m")
    model = TextClassifier.load(tmp_path / "m")
    assert model.classes_.tolist() == classes
    np.testing.assert_allclose(model.predict_proba(TEXTS)[0, 1], own_logits(folder, TEXTS[0]).sigmoid(), atol=1e-6)


@pytest.mark.parametrize(
    ("names", "classes"),
    [({2: "b", 1: "a", 3: "c"}, ["a", "b", "c"]), ({0: "a", 1: "b", 2: "a"}, ["a (0)", "b", "a (2)"])],
)
def test_odd_labels_keep_their_outputs(save, names, classes):
    assert TextClassifier.load(save("bert", ("x", "y", "z"), id2label=names)).describe()["labels"] == classes


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"id2label": {0: "a", 5: "b"}}, "id2label must number"),
        ({"hidden_size": "wide"}, "hidden_size.*str"),
        ({"problem_type": "regression"}, "gives a score"),
        ({"model_type": "unheard-of"}, "unheard-of"),
    ],
)
def test_a_faulty_config_is_named(save, changes, said):
    with pytest.raises(InputError, match=said):
        TextClassifier.load(save("bert", ("a", "b"), **changes))


def test_a_sentencepiece_file_alone_is_a_tokenizer(save):
    from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

    folder, proto = save("deberta-v2"), io.BytesIO()
    for file in folder.glob("tokenizer*"):
        file.unlink()
    special = {"pad_id": 0, "bos_id": 1, "eos_id": 2, "unk_id": 3, "pad_piece": "[PAD]", "unk_piece": "[UNK]"}
    special |= {"bos_piece": "[CLS]", "eos_piece": "[SEP]", "minloglevel": 2}
    SentencePieceTrainer.train(sentence_iterator=iter(tiny.reviews()[0]), model_writer=proto, vocab_size=38, **special)
    (folder / "spm.model").write_bytes(proto.getvalue())
    expected = SentencePieceProcessor(model_proto=proto.getvalue()).encode(TEXTS[0])
    assert untrained(folder).tokenizer.tokenize(TEXTS)[0].tolist() == expected
    (folder / "spm.model").write_bytes(b"cut short")
    with pytest.raises(InputError, match="not a valid SentencePiece file"):
        untrained(folder)


@pytest.mark.parametrize("name", ["deberta-v2", "mpnet", "electra", "modernbert"])
def test_the_backward_pass_stops_at_the_frozen_layers(save, name):
    encoder = untrained(save(name))
    lower, upper, outputs = *encoder.backbone.layers(), []
    lower.register_forward_hook(lambda _, __, output: outputs.append(output[0]))
    assert encoder.forward(encoder.tokenizer.tokenize(TEXTS)).requires_grad
    assert not outputs[0].requires_grad
    assert all(parameter.requires_grad for parameter in upper.parameters())


def sentence_encoder(folder, modes, dense=False):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer import modules

    parts = [modules.Transformer(str(folder)), modules.Pooling(32, modes)]
    if dense:
        parts += [modules.Dense(32 * len(modes), 24), modules.Dense(24, 8, False, torch.nn.Identity())]
    expected = SentenceTransformer(modules=parts, device="cpu").encode(TEXTS)
    target = folder.with_name("sentence")
    SentenceTransformer(modules=[*parts, modules.Normalize()]).save(str(target), create_model_card=False)
    return target, expected


@pytest.mark.parametrize(
    ("name", "modes", "dense"),
    [
        ("bert", ["mean"], False),
        ("bert", ["cls"], False),
        ("bert", ["cls", "max", "mean_sqrt_len_tokens", "weightedmean"], True),
        ("qwen3", ["lasttoken"], False),
    ],
)
def test_a_sentence_encoder_keeps_its_own_modules(save, name, modes, dense, tmp_path):
    folder, expected = sentence_encoder(save(name), modes, dense)
    if name == "qwen3":
        file = folder / "config.json"
        file.write_text(file.read_text().replace("Qwen3Model", "Qwen3ForCausalLM"))
    np.testing.assert_allclose(untrained(folder).represent(TEXTS), expected, atol=1e-5)
    model = TextClassifier(folder, "none", epochs=1).fit(*tiny.reviews(16), validation=tiny.reviews(4))
    assert model.training_["backbone"]["pooling"] == ("auto" if dense else modes[0])
    model.save(tmp_path / "m")
    assert json.loads((tmp_path / "m" / "clausewise.json").read_text())["format"] == 4
    assert np.array_equal(TextClassifier.load(tmp_path / "m").embed(TEXTS), model.embed(TEXTS))
    if dense:
        for target in ("sentence-transformers", "onnx"):
            assert model.export(tmp_path / target, target)["largest_difference"] < 1e-4


def test_a_named_pooling_replaces_the_encoders_own(save):
    plain = save("bert")
    folder, _ = sentence_encoder(plain, ["cls"])
    (folder / "1_Pooling" / "config.json").write_text('{"pooling_mode_cls_token": true}')  # As older releases save it.
    assert tiny.plan(*tiny.reviews(4), backbone=folder).backbone.pooling == "cls"
    expected, reporter = untrained(plain).represent(TEXTS), Reporter()
    np.testing.assert_allclose(untrained(Transformer(folder), reporter).represent(TEXTS), expected, atol=1e-6)
    assert any("has its own cls pooling" in note for note in reporter.notes)
    shutil.rmtree(folder / "1_Pooling")
    with pytest.warns(DataWarning, match="1_Pooling/config.json is missing"):
        np.testing.assert_allclose(untrained(folder).represent(TEXTS), expected, atol=1e-6)


def test_a_causal_models_first_token_is_refused(save):
    with pytest.raises(InputError, match="from left to right"):
        untrained(Transformer(save("qwen3"), pooling="cls"))


def test_the_product_that_avoids_tf32_is_the_convolution():
    convolution, image = torch.nn.Conv2d(6, 5, (1, 4), padding=(0, 3)), torch.randn(2, 6, 1, 9)
    torch.testing.assert_close(textcnn.as_product(convolution, image), convolution(image))


@pytest.mark.parametrize("onednn", [True, False])
def test_arm_has_bfloat16_only_through_onednn(monkeypatch, onednn):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"architecture": "arm64", "bf16": True})
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: onednn)
    assert devices.has_bfloat16(torch.device("cpu")) == onednn


def test_a_sentence_encoders_length_is_its_window_and_its_lower_case_is_kept(encoder_folder, tmp_path):
    folder = shutil.copytree(encoder_folder("bert"), tmp_path / "encoder")
    cased = json.loads((folder / "tokenizer.json").read_text())
    (folder / "tokenizer.json").write_text(json.dumps(cased | {"normalizer": None}))

    def tokenizer(**settings):
        return build(tiny.plan(*tiny.reviews(4), backbone=Transformer(folder, **settings)), Reporter()).tokenizer

    assert tokenizer().tokenize(["FILM"])[0].tolist() == [tokenizer().unknown_id]
    (folder / "sentence_bert_config.json").write_text('{"max_seq_length": 16, "do_lower_case": true}')
    own = tokenizer()
    assert (own.window, own.max_length, tokenizer(window=32).window) == (16, None, 32)
    assert own.tokenize(["FILM"])[0].tolist() == [own.tokenizer.token_to_id("film")]
    preset = Transformer(folder).resolve(Reporter(), preset=True)
    assert preset.create([], Reporter()).tokenizer.window == tiny.WINDOW
