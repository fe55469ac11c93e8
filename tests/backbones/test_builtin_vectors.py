"""SANet and TextCNN start from the package's English word vectors."""

import numpy as np
import pytest
import tiny

from clausewise import SANet, TextClassifier, TextCNN

SMALL = {"sanet": SANet(hidden=32, embedding=64), "textcnn": TextCNN(filters=12, embedding=64)}
ONE_ROW = "johnson paid by 4111111111111111, and the film was dull."


def fitted(settings, extra=(), **options):
    texts, labels = tiny.reviews(160)
    model = TextClassifier(settings, "none", epochs=6, **options)
    return model.fit([*texts, *extra], [*labels, *["bad"] * len(extra)], validation=tiny.reviews(40, 3))


def table(model):
    encoder = model.predictor_.encoder
    weights = encoder.backbone.words.weight.detach().cpu().numpy()
    return {word: weights[number] for word, number in encoder.tokenizer.tokenizer.get_vocab().items()}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    fitted(SMALL["sanet"], [ONE_ROW]).save(folder := tmp_path_factory.mktemp("builtin") / "model")
    return TextClassifier.load(folder)


@pytest.mark.parametrize("name", SMALL)
def test_words_that_no_row_has_are_understood(name):
    words = ["wonderful", "excellent", "delightful", "beautiful", "horrible", "terrible", "boring", "lousy"]
    said = fitted(SMALL[name]).predict([f"we took the bus, the film was {word}." for word in words])
    assert np.mean(said == np.repeat(["good", "bad"], 4)) >= 7 / 8


def test_a_saved_model_tells_nothing_of_a_word_of_one_row(model):
    own, other = table(model), table(fitted(SMALL["sanet"], ["smith paid by 5550142, and the film was dull."]))
    assert sorted(own) == sorted(other)
    assert "4111111111111111" not in own
    for word in ("johnson", "smith"):
        np.testing.assert_array_equal(own[word], other[word])
    assert not np.array_equal(own["dull"], other["dull"])


def test_a_text_of_words_that_were_never_learned_is_unfamiliar(model):
    tokenizer = model.predictor_.tokenizer
    tokens = tokenizer.tokenize(["the film was dull", "quarterly revenue exceeded forecasts", "the zzqx"])
    assert tokenizer.unknown_shares(tokens).tolist() == [0, 1, 0.5]


@pytest.mark.parametrize("epochs", [[], ["--epochs", 2]], ids=["head", "network"])
def test_an_update_learns_the_words_of_two_rows_and_no_other(cli, model, tmp_path, epochs):
    model.save(tmp_path / "old")
    rows = [*zip(*tiny.reviews(160, 5), strict=True), ("jackson said that the film was dull", "bad")]
    rows += [(f"a zebra and a zzqx, {aside}", "bad") for aside in tiny.ASIDES]
    (tmp_path / "new.tsv").write_text("\n".join(map("\t".join, [("text", "label"), *rows])))
    code, _, said = cli("train", tmp_path / "new.tsv", "--from", tmp_path / "old", "-o", tmp_path / "new", *epochs)
    assert code == 0, said
    old, new = table(model), table(TextClassifier.load(tmp_path / "new"))
    assert new.keys() - old.keys() == {"zzqx"}
    assert not np.array_equal(old["zebra"], new["zebra"])
    for word in ("jackson", "wonderful"):
        np.testing.assert_array_equal(old[word], new[word])


def test_another_language_a_teacher_and_the_poster_do_without_them(model, trained):
    german = ["Das Essen war leider ganz kalt", "Das Essen war heute wirklich sehr gut"]
    foreign = TextClassifier(SMALL["textcnn"], "none", epochs=1)
    foreign.fit([f"{german[row % 2]}, Nummer {row}" for row in range(20)], ["bad", "good"] * 10)
    student = TextClassifier(SMALL["textcnn"], epochs=1).fit(*tiny.reviews(40), teacher=trained("bert"))
    poster = TextClassifier(SANet(poster=True), "none", epochs=1).fit(*tiny.reviews(40))
    assert model.training_["backbone"]["vectors"] == "builtin"
    for each in (foreign, student, poster):
        assert each.training_["backbone"]["vectors"] is None
        assert each.predictor_.tokenizer.first_fixed is None
