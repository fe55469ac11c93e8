"""Training with class names, and with texts that have no label."""

import json

import numpy as np
import pytest
import tiny

from clausewise import InputError, TextClassifier, read
from clausewise.core.errors import DataWarning
from clausewise.core.progress import Reporter
from clausewise.task.examples import Examples
from clausewise.training.unlabelled import improved_head

pytestmark = pytest.mark.filterwarnings("ignore::clausewise.core.errors.DataWarning")

CLASSES = {"good": " ".join(tiny.GOOD), "bad": " ".join(tiny.BAD)}


def verdicts(count, seed=0):
    """Texts that even an untrained encoder tells apart, since they are mostly words of their class."""
    rng, labels = np.random.default_rng(seed), ["good", "bad"] * (count // 2)
    words = {"good": tiny.GOOD, "bad": tiny.BAD}
    return [" ".join([*rng.choice(words[label], 5), rng.choice(tiny.THINGS)]) for label in labels], labels


@pytest.fixture(scope="module")
def named(backbone):
    return TextClassifier(backbone("bert")).fit(verdicts(200)[0], None, classes=CLASSES)


def test_names_alone_give_a_model_that_says_that_it_is_unmeasured(named):
    assert named.classes_.tolist() == ["bad", "good"]
    assert named.score(*verdicts(100, seed=1)) >= 0.95
    assert (named.training_["held_out_accuracy"], named.training_["named_classes"]) == (None, ["bad", "good"])
    assert any("unmeasured" in note for note in named.notes_)
    typical = next(note for note in named.notes_ if note.startswith("'good' gets"))
    assert typical.count("\n") == 3
    assert not set(tiny.BAD) & set(typical.replace("'", " ").split())


def test_it_explains_abstains_and_exports_and_stores_no_text(named, tmp_path):
    texts = verdicts(100, seed=1)[0]
    assert named.explain(["we took the bus, superb lovely great"], label="good")[0].evidence == "superb lovely great"
    assert named.abstains(texts).mean() < 0.25
    assert named.predict_rows(["we went on friday"])[0]["abstain_reason"] == "unfamiliar"
    named.save(tmp_path / "model")
    named.export(tmp_path / "export")
    for name in ("model", "export"):
        loaded = TextClassifier.load(tmp_path / name)
        assert loaded.predict_proba(texts) == pytest.approx(named.predict_proba(texts), abs=1e-4)
        assert (loaded.abstains(texts) == named.abstains(texts)).all()
        assert not any("typical:" in note for note in loaded.notes_)


def test_it_cannot_aim_for_an_accuracy_until_it_is_calibrated(named, tmp_path):
    texts, labels = verdicts(60, seed=1)
    named.save(tmp_path / "model")
    aiming = TextClassifier.load(tmp_path / "model").set_params(target_accuracy=0.9)
    with pytest.warns(DataWarning, match="no held-out rows by which to aim"):
        assert (aiming.abstains(texts) == named.abstains(texts)).all()
    tuned = aiming.calibrate(texts, labels)
    assert tuned.training_["calibration"]["reached"]


@pytest.mark.parametrize(("rows", "accuracy"), [(1, None), (40, pytest.approx(0.9, abs=0.1))])
def test_it_can_be_updated_and_is_measured_once_there_are_rows_enough(named, rows, accuracy):
    texts, labels = verdicts(40, seed=2)
    newer = named.update([*texts[:rows], "we took the bus"], [*labels[:rows], "bad"])
    assert newer.predict(["we took the bus"]).tolist() == ["bad"]
    assert newer.score(*verdicts(100, seed=1)) >= 0.95
    assert newer.abstains(verdicts(100, seed=1)[0]).mean() < 0.3
    assert newer.training_["held_out_accuracy"] == accuracy


def test_labelled_rows_of_some_classes_join_the_names_of_the_others(backbone):
    (texts, _), asides = verdicts(120), [f"{one} {other}" for one in tiny.ASIDES for other in tiny.ASIDES]
    labels = [None] * (len(texts) + len(asides) - 4) + ["7"] * 4
    marks = [None] * (len(labels) - 1) + [["took the bus"]]
    model = TextClassifier(backbone("bert")).fit(texts + asides, labels, classes=CLASSES | {"7": ""}, rationales=marks)
    assert model.predict([asides[0], *texts[:2]]).tolist() == ["7", "good", "bad"]
    assert model.training_["named_classes"] == ["bad", "good"]


@pytest.mark.parametrize(
    ("more", "warning"),
    [
        ({"fine": " ".join(tiny.GOOD)}, "'fine' and 'good' are alike"),
        ({"friday": ""}, "Hardly any text seems to match 'friday'"),
    ],
)
def test_names_that_do_not_work_get_a_warning(backbone, named, more, warning):
    with pytest.warns(DataWarning, match=warning):
        TextClassifier(backbone("bert")).fit(verdicts(200)[0], classes=CLASSES | more)
    assert not any("alike" in note or "Hardly" in note for note in named.notes_)


@pytest.mark.parametrize(
    ("settings", "given", "message"),
    [
        ({}, {}, "Training needs labels or"),
        ({}, {"classes": "good,bad"}, "must be a list of names"),
        ({}, {"classes": ["good"]}, "names 1 class"),
        ({}, {"classes": ["good", " Good"]}, "more than once"),
        ({}, {"classes": [0, 1]}, "say nothing to an encoder"),
        ({}, {"classes": [*"abcdefghijk"]}, "10 different unlabelled texts for 11 classes"),
        ({}, {"classes": CLASSES, "labels": [1, 0] * 5}, "No label .* is among classes"),
        ({}, {"classes": CLASSES, "labels": [["good"], []] * 5}, "multi-label classes are not learned"),
        ({"backbone": "textcnn"}, {"classes": CLASSES}, "only a pretrained encoder"),
        ({"augment": "atmix"}, {"classes": CLASSES}, "atmix needs rows of every class"),
    ],
)
def test_what_cannot_work_is_refused(backbone, settings, given, message):
    with pytest.raises(InputError, match=message):
        TextClassifier(**{"backbone": backbone("bert")} | settings).fit(verdicts(10)[0], **given)


def test_unlabelled_texts_help_a_few_labelled_rows_however_they_are_given(backbone):
    (texts, _), few = verdicts(200), (["great film", "great film ending", "awful plot", "awful plot cast"], [*"ggbb"])
    tests, truth = verdicts(200, seed=1)

    def fit(*rows, **more):
        return TextClassifier(backbone("bert", learning_rate=1e-5)).fit(*rows, **more)

    alone, apart, within = fit(*few), fit(*few, unlabelled=texts), fit(few[0] + texts, few[1] + [None] * len(texts))
    assert apart.score(tests, [label[0] for label in truth]) > alone.score(tests, [label[0] for label in truth]) + 0.1
    assert (apart.predict_proba(tests) == within.predict_proba(tests)).all()
    assert apart.training_["unlabelled_rows"] == len(set(texts))


def test_self_training_that_the_validation_rows_speak_against_is_dropped(backbone):
    few, texts = (["great film", "dull film", "great plot", "dull plot"], [0, 0, 1, 1]), verdicts(200)[0]
    model, reporter = TextClassifier(backbone("bert")).fit(*few), Reporter()
    train, agreeing = Examples(few[0], np.array(few[1])), Examples(texts, model.predict(texts))
    kept = improved_head(model.predictor_, texts, train, agreeing, None, reporter)
    assert kept is model.predictor_.head
    assert "more mistakes on the validation rows" in reporter.notes[0]
    assert improved_head(model.predictor_, texts, train, agreeing.take([]), None, reporter) is not kept


def test_a_backbone_that_cannot_self_train_says_so_and_trains_as_before(backbone):
    rows = tiny.reviews(12)
    with pytest.warns(DataWarning, match="40 unlabelled texts are skipped: self-training needs a pretrained"):
        model = TextClassifier(backbone("textcnn"), epochs=1).fit(*rows, unlabelled=verdicts(40)[0])
    plain = TextClassifier(backbone("textcnn"), epochs=1).fit(*rows)
    assert (model.predict_proba(rows[0]) == plain.predict_proba(rows[0])).all()


def test_few_shot_training_is_contrastive_unless_a_method_is_named(backbone):
    (texts, labels), test = tiny.reviews(60), tiny.reviews(200, seed=1)
    model = TextClassifier(backbone("bert"), epochs=12).fit(texts, labels)
    assert model.training_["contrastive"]
    assert model.history_[-1]["loss"] < model.history_[0]["loss"]
    assert model.history_[-1]["mixed_rows"] == 0
    frozen = TextClassifier(backbone("bert", frozen_layers=2)).fit(texts, labels)
    assert not frozen.training_["contrastive"]
    assert model.score(*test) > frozen.score(*test)
    assert not TextClassifier(backbone("bert"), "none", epochs=1).fit(texts, labels).training_["contrastive"]


def test_with_classes_only_a_column_that_holds_them_is_read_as_labels():
    rows = [{"text": text, "rating": 1 + row % 2, "mine": ""} for row, text in enumerate(verdicts(20)[0])]
    assert (len(found := read(rows, classes=CLASSES)), len(found.unlabelled)) == (0, 20)
    rows[3]["mine"] = "Bad"
    assert ((found := read(rows, classes=CLASSES)).labels, found.rows, len(found.unlabelled)) == (["Bad"], [4], 19)
    assert len(read(rows, classes=CLASSES, label="rating")) == 20


def test_the_command_trains_from_a_file_of_texts_and_one_of_classes(cli, encoder_folder, tmp_path):
    (tmp_path / "texts.txt").write_text("\n".join(verdicts(100)[0]))
    (tmp_path / "classes.txt").write_text("\n".join(f"{name}: {text}" for name, text in CLASSES.items()))
    arguments = "train", tmp_path / "texts.txt", "-o", tmp_path / "model", "--backbone", encoder_folder("bert")
    code, _, error = cli(*arguments)
    assert code == 2
    assert "name the classes with --classes" in error
    code, output, error = cli(*arguments, "--classes", tmp_path / "classes.txt")
    assert code == 0
    assert "2 class names and 100 unlabelled texts.\nIts accuracy is unmeasured." in output
    assert "'bad' gets 50.0% of the texts. The most typical:" in error
    assert json.loads(cli("predict", tmp_path / "model", "--input", "dull clumsy awful")[1])["prediction"] == "bad"
    assert "not measured" in cli("inspect", tmp_path / "model")[1]
