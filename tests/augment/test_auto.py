"""`auto` mixes the rare classes of a backbone that learns from scratch, and nothing else."""

from types import SimpleNamespace

import pytest
import tiny

from clausewise import ATMix, TextClassifier
from clausewise.augment import Auto
from clausewise.core.progress import Reporter
from clausewise.task import Task
from clausewise.task.choice import Choice


def uneven(good, bad):
    rows = list(zip(*tiny.reviews(2 * good), strict=True))
    return [list(column) for column in zip(*rows[::2], *rows[1::2][:bad], strict=True)]


@pytest.mark.parametrize(
    ("name", "rows", "options", "mixes"),
    [
        ("textcnn", (80, 10), {}, True),
        ("sanet", (80, 10), {}, True),
        ("textcnn", (80, 11), {}, False),
        ("textcnn", (600, 60), {}, False),
        ("bert", (80, 10), {}, False),
        ("textcnn", (80, 10), {"epochs": 1}, False),
        ("textcnn", (80, 10), {"class_weight": "none"}, False),
    ],
)
def test_where_it_mixes(backbone, name, rows, options, mixes):
    plan = tiny.plan(*uneven(*rows), backbone=backbone(name), augmenters=(Auto(),), **options)
    assert [each.targets for each in plan.augmenters] == ["rare"] * mixes


def test_every_row_of_the_rare_class_is_mixed_and_no_other(backbone):
    model = TextClassifier(backbone("textcnn"), epochs=2).fit(*uneven(80, 10))
    assert model.history_[1]["targets"] == 10
    assert model.history_[1]["class_ratio"] == {"bad": 1}
    assert any("rare classes, from their own clauses" in note for note in model.notes_)


@pytest.mark.parametrize(("targets", "in_folds"), [("rare", True), ("misclassified", False)])
def test_the_folds_that_set_the_lift_mix_the_rare_class_too(backbone, targets, in_folds):
    plan = tiny.plan(*uneven(80, 10), backbone=backbone("textcnn"), augmenters=(ATMix(targets=targets),))
    assert plan.for_fold(1)[0].augmenters == [ATMix(targets=targets)] * in_folds


def test_rare_targets_without_a_rare_class_train_plainly_and_say_so(backbone):
    reporter = Reporter()
    plan = tiny.plan(*uneven(20, 20), reporter, backbone=backbone("textcnn"), augmenters=(ATMix(targets="rare"),))
    assert plan.augmenters == []
    assert "ATMIX has none to mix" in reporter.notes[-1]


@pytest.mark.parametrize(("questions", "chosen"), [(["ab"], "atmix"), (["ab", "cd"], "none")])
def test_small_classes_are_mixed_only_where_a_row_has_one_class(questions, chosen):
    task = Task([Choice([*classes]) for classes in questions])
    plain = dict.fromkeys(["pretrained", "distilling", "weighted"], False)
    situation = SimpleNamespace(task=task, small_classes=[10], epochs=4, reporter=Reporter(), **plain)
    assert Auto().resolve(situation).key == chosen
