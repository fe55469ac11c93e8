"""A word of one row may be a name or a number, so no saved model holds it."""

import json

import pytest
import tiny

from clausewise import TextClassifier, TextCNN
from clausewise.core.errors import DataWarning
from clausewise.core.progress import Reporter

SECRETS = ["zielinski", "5550142", "4111111111111111"]
PRIVATE = "call Zielinski on 5550142, Zielinski paid by 4111111111111111, the film was dull."


def words_of(model, folder):
    model.save(folder)
    return set(json.loads((folder / "tokenizer.json").read_text())["model"]["vocab"])


def rows():
    texts, labels = tiny.reviews(40)
    return [*texts, PRIVATE, PRIVATE.upper(), "a dull zebra", "a great zebra"], [*labels, "bad", "bad", "bad", "good"]


@pytest.mark.parametrize("name", ["sanet", "textcnn"])
def test_training_saves_no_word_of_one_row_though_it_is_repeated_marked_and_mixed(backbone, tmp_path, name):
    texts, labels = rows()
    marks = [[(0, 60)] if text == PRIVATE else None for text in texts]
    model = TextClassifier(backbone(name), "atmix", epochs=2).fit(
        texts, labels, rationales=marks, validation=tiny.reviews(8, 3)
    )
    words = words_of(model, tmp_path / "model")
    assert "zebra" in words
    assert words.isdisjoint(SECRETS)


@pytest.mark.parametrize("teacher", ["bert", "textcnn"])
def test_distillation_saves_none_even_if_its_teacher_learned_them(backbone, tmp_path, teacher):
    settings = backbone(teacher, min_count=1) if teacher == "textcnn" else backbone(teacher)
    wise = TextClassifier(settings, "none", epochs=1).fit(*rows(), validation=tiny.reviews(8, 3))
    student = TextClassifier(backbone("textcnn"), epochs=1)
    student.fit(
        *rows(), validation=tiny.reviews(8, 3), teacher=wise, unlabelled=["Okonkwo found the plot dull, very dull."]
    )
    words = words_of(student, tmp_path / "model")
    assert "zebra" in words
    assert words.isdisjoint([*SECRETS, "okonkwo"])


@pytest.mark.parametrize("epochs", [[], ["--epochs", 2]], ids=["head", "network"])
def test_an_update_saves_none(cli, model_folder, tmp_path, epochs):
    lines = [
        {"text": text, "label": label, "rationales": [[0, 60]] if text == PRIVATE else None}
        for text, label in zip(*rows(), strict=True)
    ]
    lines += [{"text": text, "label": label} for text, label in zip(*tiny.reviews(160), strict=True)]
    lines += [{"text": f"a dull zebra, {aside}", "label": "bad"} for aside in tiny.ASIDES]
    (tmp_path / "new.jsonl").write_text("\n".join(map(json.dumps, lines)))
    code, _, said = cli("train", tmp_path / "new.jsonl", "--from", model_folder, "-o", tmp_path / "model", *epochs)
    assert code == 0, said
    words = words_of(TextClassifier.load(tmp_path / "model"), tmp_path / "again")
    assert "zebra" in words
    assert words.isdisjoint(SECRETS)


def test_public_vectors_and_min_count_1_keep_a_word_of_one_row(backbone, tmp_path):
    (vectors := tmp_path / "vectors.txt").write_text("paid 0.1 0.2\nfilm 0.3 0.1\n")
    for settings, kept in [({"vectors": vectors}, {"paid"}), ({"min_count": 1}, {"paid", *SECRETS})]:
        model = TextClassifier(backbone("textcnn", **settings), "none", epochs=1)
        model.fit(*rows(), validation=tiny.reviews(8, 3))
        assert words_of(model, tmp_path / "model") & {"paid", *SECRETS} == kept


def test_words_of_one_row_count_towards_the_word_dropout():
    texts = ["the film was dull", "the film was dull again"]
    rates = [
        TextCNN(word_dropout=0.2, min_count=least, vectors=None).create(texts, Reporter()).words.word_dropout
        for least in (None, 1)
    ]
    assert rates == pytest.approx([0.2 - 1 / 9, 0.2])


def test_rows_that_share_hardly_a_word_get_a_warning_with_the_cure():
    texts = ["crisp tasty bread", "soggy stale crust", "lovely warm welcome", "rude cold waiter"]
    with pytest.warns(DataWarning) as caught:
        TextClassifier("textcnn:vectors=none", epochs=1).fit(texts, ["good", "bad"] * 2)
    assert any("12 of the 12 words occur in one row only" in str(each.message) for each in caught)
