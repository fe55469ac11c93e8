"""Updating a model: corrections, new rows and new classes, with and without the old rows."""

import functools
import json
import random
from pathlib import Path

import fresh
import numpy as np
import pytest
import tiny
from tiny import topics

from clausewise import InputError, TextClassifier
from clausewise.core.errors import DataWarning
from clausewise.data import write_rows
from clausewise.model.trained_rows import TrainedRows
from clausewise.task import Task
from clausewise.task.examples import Examples
from clausewise.training.update.outcome import change

RELEASED = Path(__file__).parent.parent / "fixtures" / "release-0.1.0"
OLD, TEST = tiny.reviews(160), fresh.reviews(60, 7)
OTHER = {"good": "bad", "bad": "good"}


def chatter(count, seed=0):
    """Texts of a third class: asides without a verdict."""
    rng = random.Random(seed)
    return [", ".join(rng.sample(tiny.ASIDES, rng.choice([2, 3, 4]))) + "." for _ in range(count)], ["none"] * count


def joined(*pairs):
    return [text for texts, _ in pairs for text in texts], [label for _, labels in pairs for label in labels]


def corrections(count, seed=11):
    texts, labels = tiny.reviews(count, seed)
    return texts, [OTHER[label] for label in labels]


@pytest.fixture(scope="module")
def with_chatter(trained):
    return functools.cache(lambda name: trained(name).update(*chatter(30)))


def test_a_file_of_one_new_class_needs_no_old_rows_and_leaves_the_old_model_alone(trained, with_chatter, family):
    old, new = trained(family), with_chatter(family)
    assert (old.classes_.tolist(), new.classes_.tolist()) == (["bad", "good"], ["bad", "good", "none"])
    assert "update" not in old.training_
    assert new.score(*chatter(40, seed=1)) >= 0.8
    assert new.abstains(joined(TEST, chatter(30, seed=1))[0]).mean() < 0.35
    # The first has no verdict, so a model may rightly take it for the new class.
    assert new.abstains(["hotel hotel hotel hotel hotel hotel", "great awful dull lovely"]).any()
    update = new.training_["update"]
    assert (update["trained"], update["added_classes"], update["old_classes"]["simulated"]) == ("head", ["none"], True)
    assert update["old_classes"]["before"] == pytest.approx(old.training_["held_out_accuracy"])
    fall = old.score(*TEST) - new.score(*TEST)
    if family == "sanet":  # Its tiny R holds nothing but the verdict, so the new class overlaps an old one.
        assert fall <= 0.1 or any("probably fell" in note for note in new.notes_)
    else:
        assert fall <= 0.1


@pytest.mark.parametrize("name", ["bert", "sanet", "textcnn"])
def test_a_corrected_row_comes_out_right_however_sure_the_model_was(trained, name):
    old, (texts, labels) = trained(name), corrections(2)
    before = old.predict_proba(TEST[0])
    new = old.update(texts, labels)
    assert (old.score(texts, labels), new.score(texts, labels)) == (0, 1)
    assert new.predict_proba(texts).max(1).min() > 0.7
    assert [new.training_["update"][key] for key in ("mistakes", "corrected")] == [2, 2]
    np.testing.assert_array_equal(old.predict_proba(TEST[0]), before)


def test_a_correction_counts_among_the_old_rows_whichever_comes_first(trained):
    mended = [OLD[0][0]], [OTHER[OLD[1][0]]]
    new = trained("bert").update(*joined(mended, OLD))
    assert new.score(*mended) == 1
    update = new.training_["update"]
    assert (update["trained"], update["old_rows"], update["old_classes"]["simulated"]) == ("head", 159, False)
    assert update["old_classes"]["rows"] == trained("bert").training_["validation_rows"]
    assert any("two labels" in note for note in new.notes_)


def test_a_class_that_takes_an_old_ones_rows_is_reported_and_measured_fairly(trained):
    old, praise = trained("bert"), tiny.reviews(80, seed=5)[0][::2]
    with pytest.warns(DataWarning, match="old classes probably fell .* most of all 'good'"):
        new = old.update(praise, ["superb"] * len(praise))
    fall = new.training_["update"]["old_classes"]
    assert fall["before"] - fall["after"] == pytest.approx(old.score(*TEST) - new.score(*TEST), abs=0.2)


@pytest.mark.parametrize(("broken", "falls"), [(4, {}), (8, {"good": 0.08})])
def test_a_notable_fall_names_a_class_though_none_loses_a_tenth(broken, falls):
    labels = np.repeat([1, 0], 100)
    after = np.where(np.arange(200) < broken, 0, labels)
    assert change(Task.choice(["bad", "good"]), labels, labels, after).falls == falls


def test_rows_that_cannot_all_be_right_are_quoted_but_not_kept(trained, tmp_path):
    with pytest.warns(DataWarning, match="still disagrees with 1 given row: 'xyzzy"):
        new = trained("bert").update(["xyzzy one", "xyzzy six"], ["good", "bad"])  # Both read as unknown tokens.
    new.save(tmp_path / "m")
    assert not any(b"xyzzy" in file.read_bytes() for file in (tmp_path / "m").rglob("*") if file.is_file())


@pytest.mark.parametrize("name", ["sanet", "textcnn"])
def test_a_word_table_learns_the_words_of_a_new_class_and_old_texts_keep_their_vectors(trained, name, tmp_path):
    asks = [f"{verb} my {noun}" for verb in ("refund", "cancel", "track") for noun in ("order", "parcel", "ticket")]
    spam = [f"{verb} my {noun}" for verb in ("click", "win", "buy") for noun in ("prize", "pills", "coins")]
    trained(name).update(asks + spam, ["ask"] * 9 + ["spam"] * 9).save(tmp_path / "m")
    new = TextClassifier.load(tmp_path / "m")
    assert new.score(asks + spam, ["ask"] * 9 + ["spam"] * 9) == 1
    np.testing.assert_allclose(new.embed(TEST[0]), trained(name).embed(TEST[0]), atol=1e-5)


def test_an_update_is_saved_and_updated_again(with_chatter, tmp_path):
    with_chatter("bert").save(tmp_path / "m")
    loaded, lists = TextClassifier.load(tmp_path / "m"), [f"{a} {b}" for a in tiny.THINGS for b in tiny.THINGS[:4]]
    np.testing.assert_allclose(loaded.doubt(TEST[0]), with_chatter("bert").doubt(TEST[0]), atol=1e-3)
    third = loaded.update(lists[::2], ["list"] * 16)
    assert (third.training_["update"]["number"], third.describe()["labels"][2:]) == (2, ["none", "list"])
    assert min(third.score(*rows) for rows in (TEST, chatter(40, seed=1), (lists[1::2], ["list"] * 16))) >= 0.75


@pytest.mark.parametrize("name", ["bert", "textcnn"])
def test_with_the_old_rows_a_new_class_trains_the_encoder_and_is_checked_on_unseen_rows(trained, name):
    old = trained(name)
    before, new = old.embed(TEST[0]), old.update(*joined(OLD, chatter(90)))
    update = new.training_["update"]
    assert (update["trained"], update["old_classes"]["rows"]) == ("network", old.training_["validation_rows"])
    assert new.score(*joined(TEST, chatter(30, seed=1))) >= 0.9
    assert not np.allclose(new.embed(TEST[0]), before, atol=1e-3)
    np.testing.assert_array_equal(old.embed(TEST[0]), before)


def test_epochs_need_rows_of_every_class_and_rows_that_the_model_knows_measure_nothing(trained):
    with pytest.raises(InputError, match="needs old rows of every class, and there are none of 'bad' and 'good'"):
        trained("sanet").update(*chatter(5), epochs=1)
    new = trained("sanet").update(OLD[0][:6], OLD[1][:6], epochs=2)
    assert new.training_["held_out_accuracy"] is None
    assert (new.training_["update"]["trained"], new.training_["epochs"]) == ("network", 2)


def test_validation_rows_take_the_place_of_simulated_ones(trained):
    texts = [text for text in chatter(20, seed=2)[0] if text not in chatter(30)[0]]
    valid = joined(TEST, later := (texts, ["none"] * len(texts)))
    new = trained("bert").update(*chatter(30), valid)
    update = new.training_["update"]
    assert (update["old_classes"]["rows"], update["old_classes"]["simulated"]) == (60, False)
    assert update["old_classes"]["after"] == new.score(*TEST)
    assert update["new_classes"]["after"] == new.score(*later)


def test_a_multi_label_model_gains_a_label_and_takes_a_correction(backbone):
    texts, tests = tiny.reviews(200)[0], TEST[0]
    old = TextClassifier(backbone("textcnn"), "none", epochs=6).fit(texts, [*map(topics, texts)])
    more = tiny.reviews(80, seed=3)[0]
    new = old.update(more, [topics(text) + (["rain"] if "rain" in text else []) for text in more])
    assert new.describe()["labels"] == [*old.classes_.tolist(), "rain"]
    found = new.predict(tests)
    assert np.mean([("rain" in row) == ("rain" in text) for row, text in zip(found, tests, strict=True)]) > 0.8
    np.testing.assert_allclose(new.predict_proba(tests)[:, :-1].mean(0), old.predict_proba(tests).mean(0), atol=0.1)
    wanted = [label for label in new.describe()["labels"] if label not in found[0]]
    assert new.update(tests[:1], [wanted]).predict(tests[:1])[0] == wanted


@pytest.mark.parametrize("name", ["bert", "sanet", "textcnn", "multi-label"])
def test_a_model_of_the_first_release_is_updated_without_its_rows(name, tmp_path):
    old, (texts, _) = TextClassifier.load(RELEASED / name), corrections(1)
    said = old.predict(texts)[0]
    wanted = [label for label in old.classes_.tolist() if label not in said] if name == "multi-label" else OTHER[said]
    old.update(texts, [wanted]).save(tmp_path / "m")
    new = TextClassifier.load(tmp_path / "m")
    assert new.predict(texts)[0] == wanted
    assert new.training_["update"]["old_rows"] is None
    assert new.update(*chatter(12)).describe()["labels"][-1] == "none"


def test_an_export_is_refused():
    with pytest.raises(InputError, match="export cannot be updated"):
        TextClassifier.load(RELEASED / "onnx").update(*chatter(3))


def test_somebody_elses_classifier_needs_some_old_rows_once(encoder_folder, tmp_path):
    foreign = TextClassifier.load(encoder_folder("bert", ("bad", "good")))
    with pytest.raises(InputError, match="Add at least 3 rows, better 20, of each of its classes: 'bad' and 'good'"):
        foreign.update(*chatter(20))
    lists = [f"hotel hotel {a} {b}" for a in tiny.THINGS for b in tiny.THINGS[:4]]
    foreign.update(*joined(tiny.reviews(24), (lists[::2], ["list"] * 16))).save(tmp_path / "m")
    new = TextClassifier.load(tmp_path / "m")
    assert new.score(lists[1::2], ["list"] * 16) >= 0.8
    assert new.describe()["abstention"]
    mended = TEST[0][:1], [OTHER.get(new.predict(TEST[0][:1])[0], "good")]
    assert new.update(*mended).score(*mended) == 1
    foreign.update(*OLD, epochs=1).save(tmp_path / "m")
    assert TextClassifier.load(tmp_path / "m").training_["update"]["trained"] == "network"


def test_labels_match_the_models_in_spelling_and_type(backbone, trained):
    assert trained("bert").update(TEST[0][:2], [" GOOD", "Bad"]).classes_.tolist() == ["bad", "good"]
    with pytest.warns(DataWarning, match=r"'godo' \(1 row\) becomes a new class, although the model has 'good'"):
        trained("bert").update(TEST[0][:1], ["godo"])
    numbered = TextClassifier(backbone("textcnn"), "none", epochs=2).fit(OLD[0][:12], [1, 0] * 6)
    assert numbered.update(chatter(4)[0], ["2", "2.0", "1", "2"]).classes_.tolist() == [0, 1, 2]
    with pytest.raises(InputError, match="several labels"):
        trained("bert").update(TEST[0][:1], [["good", "bad"]])
    with pytest.raises(InputError, match="no row with a text and a label"):
        trained("bert").update([" "], ["good"])


def test_the_same_seed_gives_the_same_update(trained, with_chatter):
    again = trained("bert").update(*chatter(30))
    np.testing.assert_array_equal(again.predict_proba(TEST[0]), with_chatter("bert").predict_proba(TEST[0]))


def test_the_command_takes_old_and_new_files_and_keeps_the_old_folder(cli, model_folder, tmp_path):
    files = {"old.csv": OLD, "fix.csv": ([OLD[0][0]], [OTHER[OLD[1][0]]]), "class.csv": chatter(12)}
    for name, rows in files.items():
        write_rows(({"text": text, "label": label} for text, label in zip(*rows, strict=True)), tmp_path / name)
    before, flags = (model_folder / "clausewise.json").read_bytes(), ["--from", model_folder, "-o", tmp_path / "m"]
    code, out, error = cli("train", tmp_path / "old.csv", tmp_path / "fix.csv", *flags)
    assert code == 0 and "Now right: 1 of the 1 row" in out and "both rows train" not in error
    update = json.loads(cli("train", tmp_path / "class.csv", *flags, "--json")[1])["update"]
    assert update["added_classes"] == ["none"] and "adding 'none'" in cli("inspect", tmp_path / "m")[1]
    for wrong in (["--backbone", "textcnn"], ["--preset", "best"], ["--ignore", "hotel"], ["-o", model_folder]):
        assert cli("train", tmp_path / "class.csv", *flags, *wrong)[0] == 2
    assert (model_folder / "clausewise.json").read_bytes() == before


def test_ignored_text_stays_ignored_and_more_can_join_it(backbone, tmp_path):
    signed = [f"{text} Sent from home" for text in OLD[0]]
    old = TextClassifier(backbone("textcnn"), "none", epochs=1, ignore=["Sent from home"]).fit(signed, OLD[1])
    new = old.set_params(ignore=None).update(*joined((signed, OLD[1]), corrections(1)))
    assert (new.ignore, new.training_["update"]["old_rows"]) == (["Sent from home"], 160)
    new.set_params(ignore=["meal"]).update(signed, OLD[1]).save(tmp_path / "m")
    third = TextClassifier.load(tmp_path / "m")
    assert (sorted(third.ignore), third.training_["update"]["trained"]) == (["Sent from home", "meal"], "network")
    assert third.training_["rows"] == new.training_["rows"]
    np.testing.assert_allclose(*third.embed(["great meal Sent from home", "great"]), atol=1e-6)
    assert not np.allclose(*new.embed(["great meal", "great"]), atol=1e-3)


@pytest.mark.filterwarnings("ignore:.*gives? .* away", "ignore:The old model may have trained")
@pytest.mark.parametrize(("rows", "trained"), [(None, "network"), (12, "head")])
def test_marks_cure_a_wrong_reason_that_labels_alone_leave(backbone, rows, trained):
    def after(openings):
        verdicts = [f"the {thing} was {word}" for thing in tiny.THINGS for word in (*tiny.GOOD[:2], *tiny.BAD[:2])]
        labels = ["good", "good", "bad", "bad"] * len(tiny.THINGS)
        return [f"{openings[label]}, {text}" for text, label in zip(verdicts, labels, strict=True)], labels, verdicts

    texts, labels, verdicts = after({"good": tiny.ASIDES[0], "bad": tiny.ASIDES[1]})
    swapped = after({"good": tiny.ASIDES[1], "bad": tiny.ASIDES[0]})[:2]
    old = TextClassifier(backbone("textcnn", filters=32), "none", epochs=8).fit(texts, labels)
    given = texts[:rows], labels[:rows]
    plain, marked = (old.update(*given, rationales=marks) for marks in (None, [[each] for each in verdicts[:rows]]))
    assert plain.score(*swapped) < 0.5 and marked.score(*swapped) > 0.8
    assert [each.training_["update"]["trained"] for each in (plain, marked)] == ["head", trained]
    with pytest.raises(InputError, match="ow 1"):
        old.update(texts[:1], labels[:1], rationales=[["absent"]])


def test_checksums_know_each_given_row_and_few_others():
    task, texts = Task.choice([*"ab"]), [f"text {number}" for number in range(6000)]
    first, later = (Examples(part, np.arange(len(part)) % 2) for part in (texts[:50], texts[50:1000]))
    rows = TrainedRows.of(task, first, first.take([])).adding(task, later, later.take([]), np.ones(950, bool))
    assert rows.trained_on(["  TEXT 7", *texts[:1000]]).all() and rows.has(task, later).all()
    assert 0 < rows.trained_on(texts[1000:]).mean() < 0.015
    assert rows.has(task, Examples(later.texts, 1 - later.labels)).mean() < 0.015
    assert rows.counts.sum() == 1000
