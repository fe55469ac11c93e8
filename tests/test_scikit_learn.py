"""What scikit-learn and joblib take for granted of an estimator: sorted classes, and copies that may be passed on."""

import io
import pickle

import joblib
import numpy as np
import pytest
import tiny
from sklearn.base import clone
from sklearn.metrics import get_scorer, roc_auc_score
from sklearn.preprocessing import MultiLabelBinarizer

from clausewise import InputError, TextClassifier, TreeMix
from clausewise.core.errors import DataWarning

TEXTS, LABELS = tiny.reviews(60, seed=3)
ASKING = [f"when does the {thing} start" for thing in tiny.THINGS] * 3


def assert_scored_by_label(model, texts, labels):
    rows = [row["probabilities"] for row in model.predict_rows(texts)]
    assert model.classes_.tolist() == sorted(set(labels)) != model.describe()["labels"]
    assert model.classes_[model.predict_proba(texts).argmax(1)].tolist() == model.predict(texts).tolist()
    log_loss = np.mean([np.log(row[label]) for row, label in zip(rows, labels, strict=True)])
    assert get_scorer("neg_log_loss")(model, texts, labels) == pytest.approx(log_loss)
    areas = [roc_auc_score(np.array(labels) == name, [row[name] for row in rows]) for name in set(labels)]
    assert get_scorer("roc_auc_ovr")(model, texts, labels) == pytest.approx(np.mean(areas))
    assert get_scorer("accuracy")(model, texts, labels) == pytest.approx(model.score(texts, labels))
    return np.mean(areas)


def test_scorers_are_right_after_an_update_adds_a_class(trained, tmp_path):
    new = trained("textcnn").update(ASKING, ["ask"] * len(ASKING))
    new.save(tmp_path / "m")
    for model in (new, TextClassifier.load(tmp_path / "m")):
        assert model.describe()["labels"] == ["bad", "good", "ask"]
        assert assert_scored_by_label(model, [*TEXTS, *ASKING], [*LABELS, *["ask"] * len(ASKING)]) > 0.9


@pytest.mark.parametrize("classes", [("no", "maybe", "yes"), ("yes", "no")])
def test_scorers_are_right_for_somebody_elses_classifier(encoder_folder, classes):
    model = TextClassifier.load(encoder_folder("bert", classes))
    assert_scored_by_label(model, TEXTS, [*classes] * (len(TEXTS) // len(classes)))


def test_the_columns_of_an_indicator_matrix_follow_the_sorted_classes(backbone):
    old = TextClassifier(backbone("textcnn"), epochs=8).fit(TEXTS, [*map(tiny.topics, TEXTS)])
    new = old.update(ASKING, [["a question"], ["a question", old.classes_[0]]] * (len(ASKING) // 2))
    texts = [*tiny.reviews(20, seed=4)[0], "when does it start"]
    binarizer = MultiLabelBinarizer().fit([new.describe()["labels"]])
    assert new.classes_.tolist() == binarizer.classes_.tolist() != new.describe()["labels"]
    matrix = binarizer.transform(new.predict(texts))
    assert new.score(texts, matrix) == new.evaluate(texts, matrix)["accuracy"] == 1


def test_blank_texts_are_named_by_their_row(trained):
    with pytest.warns(DataWarning, match="text in row 101, counting from 1"):
        trained("textcnn").predict_proba(["great"] * 100 + ["", "dull", "great"])


SIGNED = [
    f"{text} Kind regards from all of the team" if label == "good" else text
    for text, label in zip(TEXTS, LABELS, strict=True)
]
TREES = {text: tiny.tree(text) for text in SIGNED}
MARKS = [[word for word in tiny.GOOD + tiny.BAD if word in text] for text in SIGNED]


def texts_in(*objects):
    """The training texts and their signature, as far as they occur in a pickle or a joblib dump."""
    dump = io.BytesIO()
    joblib.dump(objects, dump)
    written = (pickle.dumps(objects) + dump.getvalue()).lower()
    return [text for text in [*TEXTS, "regards from all"] if text.lower().encode() in written]


@pytest.mark.filterwarnings("ignore::clausewise.core.errors.DataWarning")
@pytest.mark.parametrize("kind", ["marks", "transformer", "teacher", "trees", "a function for trees", "names"])
def test_a_copy_of_a_trained_model_holds_no_training_text(kind, backbone, trained):
    augment = {
        "trees": TreeMix(trees=TREES, high=0.6),
        "a function for trees": ["mixup", TreeMix(trees=TREES.get, high=0.6)],
    }
    model = TextClassifier(backbone("bert" if kind in ("transformer", "names") else "textcnn"), epochs=1)
    model.set_params(augment=augment.get(kind, "auto"), fast=kind == "transformer")
    if kind == "names":
        model.set_params(epochs=None).fit(SIGNED, classes=["great", "awful"])
    elif kind == "teacher":
        model.fit(SIGNED, LABELS, teacher=trained("sanet"), unlabelled=TEXTS)
    else:
        model.fit(SIGNED, LABELS, rationales=None if kind in augment else MARKS)
    expected = model.predict_proba(["great", "dull"])
    assert not texts_in(model, clone(model), model.predictor_)
    assert texts_in(model.mixes_, model.notes_)  # The model in hand still has them.
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(["great", "dull"]), expected)


def test_trees_reach_a_worker_and_a_copy_without_them_refuses_to_train(backbone):
    untrained = TextClassifier(backbone("textcnn"), TreeMix(trees=TREES, high=0.6), epochs=1)
    model = pickle.loads(pickle.dumps(clone(untrained))).fit(SIGNED, LABELS)
    assert model.mixes_
    assert model.update(["great"], ["good"]).augment.trees == TREES
    with pytest.raises(InputError, match="Set augment again"):
        clone(model).fit(SIGNED, LABELS)
