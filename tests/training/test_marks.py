"""Learning from marked evidence."""

import numpy as np
import pytest
import tiny

from clausewise import InputError, TextClassifier
from clausewise.core.progress import Reporter
from clausewise.heads.probe import centred, fit_marked_probe
from clausewise.metrics.paired import paired_accuracy
from clausewise.model.predictor import Head
from clausewise.task import Task
from clausewise.task.examples import Examples, training_examples, usable
from clausewise.task.spans import Mark
from clausewise.training.marks import from_marks
from clausewise.training.options import Options
from clausewise.training.plan import make_plan

TEXTS, LABELS = ["we took the bus, the film was great.", "it rained all day, a dull plot!"], ["good", "bad"]


def added(texts, labels, rationales, **options):
    task, rows = training_examples(usable(texts, labels), Reporter(), rationales=rationales, **options)
    made = from_marks(task, rows, np.random.default_rng(0))
    return dict(zip(made.texts, task.decode(made.labels), strict=True)), made


def confounded(count, seed, *, follows):
    """Texts whose long opening `follows` the label or speaks against it; their labels; and their marks."""
    rng, openings = np.random.default_rng(seed), [", ".join(tiny.ASIDES[:2]), ", ".join(tiny.ASIDES[2:4])]
    words = [rng.choice([tiny.GOOD, tiny.BAD][row % 2]) for row in range(count)]
    marks = [f"the {rng.choice(tiny.THINGS)} was {word}" for word in words]
    texts = [f"{openings[(row + follows) % 2]}, {mark}." for row, mark in enumerate(marks)]
    return texts, LABELS * (count // 2), marks


def test_a_mark_is_a_row_and_takes_its_class_into_other_rows():
    assert added(TEXTS, LABELS, ["the film was great", [(19, 30)]])[0] == {
        "the film was great": "good",
        "a dull plot": "bad",
        "we took the bus, a dull plot.": "bad",
        "it rained all day, the film was great!": "good",
    }


def test_where_a_class_has_no_mark_its_short_texts_are_spliced():
    found, _ = added(TEXTS, LABELS, ["the film was great", None])
    assert found == {"the film was great": "good", "we took the bus, it rained all day, a dull plot.": "bad"}


def test_a_splice_keeps_none_of_its_hosts_marks_and_ragged_edges_are_mended():
    found, _ = added(["great cast, we went, lovely music", "so dull"], LABELS, [[(1, 10), (19, 29)], [(0, 7)]])
    assert found == {"great cast": "good", "lovely": "good", "so dull, we went,  music": "bad"}


def test_a_mark_may_name_another_class_and_takes_its_rows_weight():
    marks = [[(3, 15, "Bad"), (17, 35, "evidence")], None]
    found, made = added(TEXTS, LABELS, marks, sample_weight=[3, 1])
    assert (found["took the bus"], found["the film was great"]) == ("bad", "good")
    assert set(made.weights) == {1.5}


def test_marks_of_a_row_with_several_labels_join_unless_they_name_one():
    texts, labels = ["hot soup, we sat, rude staff", "we came, cheap", "cold tea, slow waiter"], [["food", "service"]]
    found, _ = added(texts, [*labels, ["price"], *labels], [["hot soup", "rude staff"], "cheap", [(0, 8, "food")]])
    assert (found["hot soup rude staff"], found["cheap"], found["cold tea"]) == (labels[0], ["price"], ["food"])
    (splice,) = [text for text in found if text.endswith("slow waiter")]
    assert "service" in found[splice], "nobody marked the waiter, who is still there"


def test_a_long_text_gives_a_passage():
    texts = ["we took the bus. " * 100 + "superb", "dull " + "it rained all day. " * 100]
    found, made = added(texts, LABELS, ["superb", "dull"])
    assert len(found) == 4 and max(map(len, found)) < 220
    assert made.weights == [2, 2, 0.25, 0.25], "a passage may hold evidence that nobody marked"
    assert [label for text, label in found.items() if "bus" in text and "dull" in text] == ["bad"]


@pytest.mark.parametrize("rows", [24, 200])
def test_no_mark_of_a_held_out_row_trains(rows):
    texts = [f"aside a{row}x, reason r{row}x" for row in range(rows)]
    quotes = [text.partition(", ")[2] for text in texts]
    examples = training_examples(usable(texts, LABELS * (rows // 2)), Reporter(), rationales=quotes)
    plan = make_plan(*examples, Options(backbone="textcnn"), Reporter())
    splits = [plan.for_fold(number + 1) for number in range(len(plan.folds))] or [(plan, plan.valid)]
    for part, held in splits:
        private = {word for text in held.texts for word in text.replace(",", "").split()[1::2]}
        assert private and len(part.marks) == 2 * len(part.train)
        assert private.isdisjoint(" ".join(part.marks.texts).replace(",", "").split())


def test_the_head_decides_long_texts_rightly_though_marks_lie_apart_and_classes_are_uneven():
    rng, task = np.random.default_rng(0), Task.choice([0, 1])

    def vectors(labels, signal, apart):
        return np.c_[signal * (2 * labels - 1), np.full(len(labels), apart)] + rng.normal(0, 0.01, (len(labels), 2))

    labels, marked = np.array([0] * 4 + [1] * 12), np.array([0] * 30 + [1] * 100)
    rows, marks = Examples([""] * 16, labels), Examples([""] * 130, marked)
    head = fit_marked_probe(task, vectors(labels, 0.05, 1), rows, np.add(vectors(marked, 1, 0), [0.3, 0]), marks, 2.0)
    assert ((vectors(labels, 0.05, 1) @ head.weight.T + head.bias).argmax(1) == labels).all()


def test_centring_gives_each_class_one_vote_and_spares_an_absent_class():
    head = Head.of(np.array([[-1.0], [1.0], [0.0]]), np.array([5.0, -5.0, -20.0]))
    assert centred(
        Task.choice([*"abc"]), head, np.array([[1.0], [1.0], [1.0], [3.0]]), np.array([0, 0, 0, 1])
    ).bias.tolist() == [2, -2, -20]


def test_a_few_long_texts_with_marks_end_on_both_sides_of_the_threshold(backbone):
    texts, labels, marks = confounded(8, 0, follows=True)
    texts = [f"{'we took the bus. ' * 40}{text}" for text in texts]
    model = TextClassifier(backbone("bert"), "none", epochs=1).fit(texts, labels, rationales=marks).predictor_
    logits = model.logits(model.encoder.represent(texts))
    assert np.diff(logits).mean() == pytest.approx(0, abs=0.1 * np.diff(logits).std())


@pytest.mark.parametrize(("name", "augment"), [("bert", "auto"), ("sanet", "atmix"), ("textcnn", "mixup")])
def test_marks_cure_a_confound(backbone, name, augment):
    (texts, labels, marks), (*test, _) = confounded(32, 0, follows=True), confounded(40, 1, follows=False)
    every_word = {} if name == "bert" else {"min_count": 1}  # Of so few rows, many a deciding word is in one only.
    model = TextClassifier(backbone(name, **every_word), augment, epochs=8)
    assert model.fit(texts, labels, (texts, labels)).score(*test) < 0.5
    valid = confounded(16, 2, follows=False)[:2]
    assert model.fit(texts, labels, valid, rationales=marks[:24] + [None] * 8).score(*test) >= 0.9
    assert (model.training_["marked_rows"], model.training_["teacher_rows"]) == (24, 0)
    assert "marks" not in model.training_["augment"]["kind"]


@pytest.mark.parametrize("seed", range(3))
def test_marks_of_single_words_leave_a_few_short_texts_no_worse_off(backbone, seed):
    (texts, labels), test = tiny.reviews(32, seed), tiny.reviews(200, seed=9)
    words = [next(word for word in tiny.GOOD + tiny.BAD if word in text) for text in texts]
    plain, marked = (
        TextClassifier(backbone("bert"), random_state=seed).fit(texts, labels, (texts, labels), rationales=marks)
        for marks in (None, words)
    )
    assert plain.training_["contrastive"] and marked.training_["contrastive"]
    right, reference = (model.predict(test[0]) == test[1] for model in (marked, plain))
    assert paired_accuracy(right, reference).verdict != "worse"


def test_a_few_long_texts_with_marks_train_by_the_heads_loss_alone(backbone):
    texts, labels, marks = confounded(8, 0, follows=True)
    model = TextClassifier(backbone("bert"), epochs=1)
    model.fit([f"{'we took the bus. ' * 40}{text}" for text in texts], labels, rationales=marks)
    assert not model.training_["contrastive"]


def test_a_multi_label_encoder_trains_with_marks(backbone):
    texts, labels, marks = confounded(8, 0, follows=True)
    tags = [[label, "film"] if row < 3 else [label] for row, label in enumerate(labels)]
    model = TextClassifier(backbone("bert"), epochs=1).fit(texts, tags, rationales=marks)
    assert {"text": marks[0], "label": ["film", "good"]}.items() <= next(
        row for row in model.mixes_ if row["target"] == texts[0]
    ).items()


def test_errors_count_rows_as_the_user_does():
    with pytest.raises(InputError, match="rationales of row 3 quote 'a fine plot', which is not in"):
        added(["", *TEXTS], ["good", *LABELS], ["passed over", None, "a fine plot"])
    with pytest.raises(InputError, match="rationales has 1 entries for 2 texts"):
        added(TEXTS, LABELS, [[Mark((0, 2))]])
