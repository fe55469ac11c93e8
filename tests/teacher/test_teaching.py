"""Training from a function's or a saved model's answers."""

import numpy as np
import pandas as pd
import pytest
import tiny

from clausewise import InputError, TextClassifier
from clausewise.core.errors import DataWarning

TEXTS = [*dict.fromkeys(tiny.reviews(260)[0])]
CLASSES = ["good", "bad"]


def mood(text):
    return tiny.topics(text)[0]


class Asked(list):
    """A teacher that answers each text by a rule, and keeps the batches that it was given."""

    def __init__(self, rule=mood):
        self.rule = rule

    def __call__(self, texts):
        self.append(texts)
        return [*map(self.rule, texts)]

    @property
    def texts(self):
        return [text for batch in self for text in batch]


@pytest.fixture(scope="module")
def taught(backbone):
    teacher = Asked()
    model = TextClassifier(backbone("bert"), epochs=12)
    return model.fit(TEXTS + TEXTS[:20], None, classes=CLASSES, teacher=teacher, teacher_rows=120), teacher


def test_the_budget_is_spent_in_rounds_and_no_text_is_asked_twice(taught):
    model, teacher = taught
    assert [*map(len, teacher)] == [24, 24, 24, 24, 24]
    assert len(set(teacher.texts)) == model.training_["teacher_rows"] == model.training_["teacher"]["questions"] == 120
    assert any(note.startswith("120 texts (96 to teach, 24 drawn at random to measure the") for note in model.notes_)
    fresh = [text for text in TEXTS if text not in teacher.texts]
    assert model.score(fresh, [*map(mood, fresh)]) > 0.9


def test_agreement_is_never_called_accuracy(taught, tmp_path, cli):
    model, _ = taught
    agreement = model.training_["teacher"]["agreement"]
    assert agreement["rows"] == 24
    assert 0.7 < agreement["interval"][0] < agreement["share"]
    assert model.training_["held_out_accuracy"] is None
    assert not any("accura" in note for note in model.notes_)
    model.save(tmp_path / "model")
    assert TextClassifier.load(tmp_path / "model").training_ == model.training_
    shown = " ".join(cli("inspect", tmp_path / "model")[1].split())
    assert "Accuracy not measured" in shown.replace(":", "")
    assert "agrees with the teacher on" in shown
    with pytest.warns(DataWarning, match="no held-out rows by which to aim for an accuracy"):
        TextClassifier.load(tmp_path / "model").set_params(target_accuracy=0.9).predict_rows(TEXTS[:2])


def test_the_rounds_find_a_rare_class_more_often_than_chance(student):
    rare = [f"the {thing} was {word}" for thing in tiny.THINGS for word in ("dull", "clumsy")]
    teacher = Asked(lambda text: "short" if text in rare else "long")
    model = student().fit(TEXTS + rare, None, classes=["long", "short"], teacher=teacher, teacher_rows=60)
    assert sum(text in rare for text in teacher.texts[12:]) > 2 * 48 * len(rare) / len(TEXTS + rare)
    assert model.training_["teacher"]["questions"] == 60


def test_a_larger_budget_asks_the_same_texts_and_more(taught, student):
    teacher = Asked()
    student().fit(TEXTS + TEXTS[:20], None, classes=CLASSES, teacher=teacher, teacher_rows=50)
    assert len(teacher.texts) == 50
    assert set(teacher.texts) < set(taught[1].texts)


def test_peoples_labels_win_and_measure_the_teacher(student):
    labelled = TEXTS[:60]
    teacher = Asked(lambda text: {"good": "bad", "bad": "good"}[mood(text)] if text in labelled else mood(text))
    texts, labels = TEXTS + [text.upper() for text in labelled], [*map(mood, labelled), *[None] * len(TEXTS)]
    with pytest.warns(DataWarning, match="your label for 0 of 20 rows, no more than guessing"):
        model = student(epochs=8).fit(texts, labels, teacher=teacher, teacher_rows=100)
    assert sum(text.lower() in labelled for text in teacher.texts) == 20
    found = model.training_
    assert (found["teacher"]["against_labels"]["rows"], found["teacher"]["against_labels"]["share"]) == (20, 0)
    assert (found["rows"], found["teacher_rows"], found["held_out_rows"]) == (140, 80, 30)
    assert model.score(labelled, labels[:60]) > 0.9


def test_validation_rows_give_the_accuracy_and_the_sample_is_held_out(student):
    valid = TEXTS[:30], [*map(mood, TEXTS[:30])]
    found = student().fit(TEXTS, None, valid, classes=CLASSES, teacher=Asked(), teacher_rows=75).training_
    assert (found["held_out_rows"], found["rows"], found["teacher"]["agreement"]["rows"]) == (30, 48, 12)
    assert (found["teacher"]["against_labels"]["rows"], found["teacher"]["against_labels"]["share"]) == (15, 1)


def test_a_teacher_is_only_measured_where_every_text_has_a_label(student):
    with pytest.warns(DataWarning, match="only measured"):
        found = student().fit(TEXTS, [*map(mood, TEXTS)], teacher=Asked()).training_
    assert (found["teacher_rows"], found["teacher"]["against_labels"]["rows"]) == (0, 100)
    assert found["held_out_rows"] == found["validation_rows"] > 0


def chances(texts):
    return np.array([[0.9, 0.1] if mood(text) == "good" else [0.2, 0.8] for text in texts])


@pytest.mark.parametrize(
    "teacher",
    [
        chances,
        lambda texts: chances(texts).tolist(),
        lambda texts: pd.DataFrame(chances(texts)),
        lambda texts: pd.DataFrame(chances(texts)[:, ::-1], columns=["bad", "good"]),
        lambda texts: [dict(zip(CLASSES, row, strict=True)) for row in chances(texts)],
        lambda texts: pd.Series([f"**{mood(text).title()}**." for text in texts]),
        lambda texts: ({"label": mood(text)} for text in texts),
    ],
)
def test_every_form_of_answer_means_the_same(teacher, student):
    rows = TEXTS[:6], [*map(mood, TEXTS[:6])]
    found = student().fit(*rows, classes=CLASSES, teacher=teacher).training_["teacher"]["against_labels"]
    assert (found["rows"], found["share"]) == (6, 1)


def test_probabilities_are_soft_targets(backbone):
    model = TextClassifier(backbone("textcnn", dropout=0), epochs=30)
    model.fit(TEXTS[:30], None, classes=CLASSES, teacher=chances)
    assert model.history_[-1]["loss"] > 0.35  # The targets' own entropy is 0.41.


def test_a_quote_becomes_a_mark_if_it_is_a_part_of_the_text(student):
    def quoting(text):
        quotes = [f"“{next(part for part in text.split(', ') if 'the' in part).upper()}”", "not there", text]
        return {"label": mood(text), "quote": quotes[TEXTS.index(text) % 3]}

    assert student().fit(TEXTS[:30], None, classes=CLASSES, teacher=Asked(quoting)).training_["marked_rows"] == 10


TAGS = ["good", "bad", "bus", "friday"]


@pytest.mark.parametrize("rule", [tiny.topics, lambda text: [int(tag in tiny.topics(text)) for tag in TAGS]])
def test_several_labels_for_a_text_make_the_task_multi_label(student, rule):
    model = student().fit(TEXTS, None, classes=TAGS, teacher=Asked(rule), teacher_rows=60)
    assert model.describe()["task"] == "multi-label"
    assert model.training_["teacher"]["agreement"]["rows"] == 12


def test_ordered_classes_stay_ordered(student):
    texts, stars = tiny.ratings(80)
    teacher = Asked(dict(zip(texts, stars, strict=True)).get)
    model = student(ordered=True).fit(texts, None, classes=[1, 2, 3, 4, 5], teacher=teacher, teacher_rows=50)
    assert 1 < model.predict_rows(texts[:1])[0]["expected"] < 5


def test_several_label_columns(student):
    def cells(text):
        return {"mood": mood(text), "travel": "bus" if "bus" in text else "other"}

    labels = [*map(cells, TEXTS[:20])]
    model = student().fit(TEXTS[:20], labels, teacher=Asked(cells), teacher_rows=50, unlabelled=TEXTS[20:])
    assert [*model.predict_rows(TEXTS[:1])[0]["answers"]] == ["mood", "travel"]
    assert (model.training_["teacher_rows"], model.training_["teacher"]["against_labels"]["share"]) == (40, 1)


def test_a_saved_model_is_asked_like_any_teacher(student, trained):
    found = student().fit(TEXTS, None, classes=CLASSES, teacher=trained("textcnn"), teacher_rows=40).training_
    assert (found["teacher"]["kind"], found["teacher_rows"], found["backbone"]["kind"]) == ("model", 40, "transformer")


def test_a_class_that_the_teacher_never_gives_keeps_its_place(student):
    with pytest.warns(DataWarning, match="No training row got the label 'hotel'"):
        model = student().fit(TEXTS[:20], None, classes=[*CLASSES, "hotel"], teacher=Asked())
    assert model.classes_.tolist() == ["bad", "good", "hotel"]


def test_ignored_text_is_not_sent(student):
    teacher = Asked()
    signed = [f"{text} Yours, Kim" for text in TEXTS[:20]]
    model = student(ignore="Yours, Kim").fit(signed, [*map(mood, signed[:4]), *[None] * 16], teacher=teacher)
    assert any(note.startswith("Ignored text is removed from 20 rows") for note in model.notes_)
    assert sorted(teacher.texts) == sorted(TEXTS[:20])


def test_a_resumed_run_does_not_ask_a_function_again(student, tmp_path, taught):
    def stopping(texts):
        if len(first) == 2:
            raise KeyboardInterrupt
        return first(texts)

    first, second, third = Asked(), Asked(), Asked()
    given = {"classes": CLASSES, "teacher_rows": 60, "checkpoint": tmp_path / "run"}
    with pytest.raises(KeyboardInterrupt):
        student().fit(TEXTS, None, teacher=stopping, **given)
    student().fit(TEXTS, None, teacher=second, resume=True, **given)
    assert len(first.texts + second.texts) == len({*first.texts, *second.texts}) == 60
    student().fit(TEXTS, None, teacher=third, **given)
    assert third.texts == first.texts + second.texts


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"teacher": lambda texts: ["good"]}, "gave 1 answer for 8 texts"),
        ({"teacher": lambda texts: "good"}, "but it gave a str"),
        ({"teacher": Asked(lambda _: "splendid")}, "10 questions in a row.*It said 'splendid'"),
        ({"teacher": Asked(lambda _: [3.2, -1.0])}, "or a probability for each"),
        ({"teacher": Asked(lambda _: None), "teacher_rows": 5}, "5 left blank"),
        ({"teacher": Asked(lambda _: "good")}, "do not tell any two texts apart"),
        ({"teacher": {"a": "good"}}, "not a dict"),
        ({"teacher": Asked(), "teacher_rows": 0}, "teacher_rows must be a whole number of at least 1"),
        ({"teacher_rows": 5}, "Give teacher="),
        ({"teacher": Asked(), "teacher_model": "small"}, "names a model at an address"),
        ({"teacher": Asked(), "classes": None}, "Give classes="),
    ],
)
def test_mistakes_are_named(student, given, message):
    with pytest.raises(InputError, match=message):
        student().fit(TEXTS[:40], None, **{"classes": CLASSES, **given})


def test_what_a_teacher_cannot_teach_is_refused_before_any_question(student):
    teacher, frame = Asked(), pd.DataFrame({"text": TEXTS[:40], "channel": ["mail", "chat"] * 20})
    with pytest.raises(InputError, match="A teacher reads only a row's text"):
        student().fit(frame, [*map(mood, TEXTS[:40])], features=["channel"], teacher=teacher)
    with pytest.raises(InputError, match="An opinion model has no use for teacher"):
        student(sentiment=True).fit(TEXTS, None, classes=CLASSES, teacher=teacher)
    assert not teacher.texts


def test_an_update_drops_the_agreement_of_the_old_head(taught):
    newer = taught[0].update(TEXTS[:10], [*map(mood, TEXTS[:10])])
    assert (newer.training_["teacher"]["questions"], newer.training_["teacher"]["agreement"]) == (120, None)
