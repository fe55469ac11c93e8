import json
from types import SimpleNamespace

import numpy as np
import pytest
import tiny

from clausewise import InputError, TextClassifier
from clausewise.augment.distill import Distill
from clausewise.cli.options import Reading
from clausewise.core.errors import DataWarning
from clausewise.data import write_rows
from clausewise.model.predictor import Head
from clausewise.task import Task
from clausewise.task.choice import Choice
from clausewise.teacher.base import SavedModel


def test_the_student_learns_words_that_only_the_unlabelled_texts_hold(backbone, trained):
    texts, labels = tiny.reviews(200, seed=2)
    late = [any(word in text for word in ("superb", "dreadful")) for text in texts]
    rows = [row for row in range(200) if not late[row]][:30]
    given = [texts[row] for row in rows], [labels[row] for row in rows]
    test = [text for text, new in zip(texts, late, strict=True) if new], np.array(labels)[late]
    student = TextClassifier(backbone("textcnn", batch_size=64), epochs=4)
    plain = student.fit(*given).score(*test)
    student.fit(*given, teacher=trained("textcnn"), unlabelled=[*tiny.reviews(60, seed=3)[0], ""])
    assert plain < 0.8 < 0.9 < student.score(*test)
    assert student.training_["teacher_rows"] == len(student.mixes_) > 300


def test_mixes_carry_the_teachers_label_and_no_validation_text(backbone, trained):
    teacher, valid = trained("textcnn"), (["a zebra was great, we left.", "a yak was dull, we left."], ["good", "bad"])
    student = TextClassifier(backbone("sanet"), epochs=1)
    mixes = student.fit(*tiny.reviews(12), valid, teacher=teacher, unlabelled=valid[0]).mixes_
    assert [mix["label"] for mix in mixes] == teacher.predict([mix["text"] for mix in mixes]).tolist()
    assert any(mix["donor"] and mix["text"] not in mix["target"] for mix in mixes)
    assert not any("zebra" in mix["text"] for mix in mixes)


def test_the_command_takes_a_folder_and_a_file_of_plain_lines(cli, model_folder, tmp_path):
    write_rows(({"body": t, "mood": y.upper()} for t, y in zip(*tiny.reviews(12), strict=True)), tmp_path / "a.csv")
    (tmp_path / "more.txt").write_text("the soup was great\nthe soup was dull\n")
    options = "--teacher", model_folder, "--unlabelled", tmp_path / "more.txt", "--text", "body", "--epochs", 1
    code, output, errors = cli("train", tmp_path / "a.csv", "-o", tmp_path / "m", *options, "--json")
    assert code == 0, errors
    assert json.loads(output)["backbone"]["kind"] == "textcnn"
    assert '"soup"' in (tmp_path / "m" / "tokenizer.json").read_text()
    assert cli("train", tmp_path / "a.csv", "-o", model_folder, *options)[0] == 2


def test_a_teacher_of_other_labels_is_refused(backbone, trained):
    student, texts = TextClassifier(backbone("sanet")), tiny.reviews(6)[0]
    with pytest.raises(InputError, match="does not know the labels 'ugly'"):
        student.fit(texts, ["good", "ugly"] * 3, teacher=trained("textcnn"))
    with pytest.raises(InputError, match="teacher is single-label, and the data is multi-label"):
        student.fit(texts, [["good"], ["good", "bad"]] * 3, teacher=trained("textcnn"))


def test_a_teacher_that_contradicts_the_labels_is_reported_and_few_rows_still_calibrate(backbone, trained):
    texts, labels = tiny.reviews(20)
    opposite = [{"good": "bad", "bad": "good"}[label] for label in labels]
    with pytest.warns(DataWarning, match="Check that its labels mean"):
        student = TextClassifier(backbone("sanet"), epochs=1).fit(texts, opposite, teacher=trained("textcnn"))
    assert student.training_["held_out_rows"] >= 8


def test_the_flags_that_describe_data_do_not_spoil_the_unlabelled_file(tmp_path):
    (tmp_path / "more.txt").write_text("für dich, und mich\nschön, oder nicht\nganz gut so\n", encoding="utf-8")
    found = Reading(encoding="cp1252", separator=",", header=True, text=["1"]).read_texts(
        str(tmp_path / "more.txt"), []
    )
    assert found == ["für dich, und mich", "schön, oder nicht", "ganz gut so"]


def test_the_student_learns_words_that_only_the_teacher_knows(backbone, trained):
    rows = [row for row in zip(*tiny.reviews(200, seed=2), strict=True) if "superb" not in row[0]][:40]
    student = TextClassifier(backbone("textcnn"), epochs=1).fit(*zip(*rows, strict=True), teacher=trained("textcnn"))
    assert 1 <= sum("superb" in mix["text"].split() for mix in student.mixes_) <= 2
    assert "superb" in student.predictor_.tokenizer.tokenizer.get_vocab()


@pytest.mark.parametrize("width", [4, 64])
def test_the_students_words_start_where_the_teacher_has_them(backbone, trained, width):
    still = backbone("sanet", embedding=width, learning_rate=1e-9)
    student = TextClassifier(still, epochs=1).fit(*tiny.reviews(40), teacher=trained("textcnn")).predictor_
    known, table = student.tokenizer.tokenizer.get_vocab(), student.encoder.backbone.words.weight.detach().cpu().numpy()
    great, superb, dull = (table[known[word]] for word in ("great", "superb", "dull"))
    assert great @ superb > 0 > great @ dull


@pytest.mark.parametrize(
    ("asked", "accepted"),
    [
        (["ab", "cd"], True),
        (["dc", "ab"], True),
        (["ce"], True),
        (["ac", "bd"], False),
        (["abcd"], False),
        (["cd", "ef"], False),
    ],
)
def test_a_teacher_must_group_the_classes_into_the_students_questions(trained, asked, accepted):
    def task(questions):
        return Task([Choice([*classes]) for classes in questions])

    model = trained("textcnn").predictor_
    head = Head.of(np.zeros((6, model.encoder.width)), np.zeros(6))
    settings = Distill(SavedModel(model.with_head(head, task(["ab", "cdef"]))))
    situation = SimpleNamespace(task=task(asked), reporter=None)
    if accepted:
        assert settings.resolve(situation) is settings
    else:
        with pytest.raises(InputError, match="do not ask the same question"):
            settings.resolve(situation)
