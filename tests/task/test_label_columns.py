"""What several label columns are taken for: one list, separate questions or levels. No model is trained."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from tickets import APART, LEVELS, PATHS, tickets

from clausewise import InputError, read
from clausewise.core.errors import DataWarning
from clausewise.core.progress import Reporter
from clausewise.task import Task
from clausewise.task.class_names import described
from clausewise.task.examples import training_examples, usable

NAMES = sorted(" > ".join(path) for path in PATHS)


def posed(labels, classes=None):
    texts = [f"text {number}" for number in range(len(labels))]
    return training_examples(usable(texts, labels), Reporter(), classes=classes and described(classes))


def asked(labels):
    return [question.levels for question in posed(labels)[0].questions]


def of_pairs(pairs, times=20):
    return pd.DataFrame([pair.split() for pair in pairs] * times, columns=["first", "second"])


@pytest.mark.parametrize(
    ("columns", "questions"),
    [
        (LEVELS, [LEVELS]),
        (LEVELS[::-1], [LEVELS]),
        (APART, [["mood"], ["channel"]]),
        (["category", "mood"], [["category"], ["mood"]]),
        (["mood", "category", "channel", "subcategory"], [["mood"], LEVELS, ["channel"]]),
    ],
)
@pytest.mark.parametrize("rows", [48, 320])
def test_columns_that_nest_are_one_question_and_the_others_stand_apart(columns, questions, rows):
    labels = tickets(rows)[columns]
    task, examples = posed(labels)
    assert [question.levels for question in task.questions] == questions
    assert task.decode(examples.labels) == labels.to_numpy().tolist()


def test_children_that_mostly_repeat_still_nest():
    pairs = ["alarm set", "alarm query", "alarm remove", "diary set", "diary query", "diary remove"]
    task, _ = posed(of_pairs([*pairs, "weather query", "music play", "music query"]))
    assert len(task.classes) == 9
    assert "weather > set" not in task.classes


def test_ratings_that_go_together_do_not_nest():
    pairs = [(0, 1), (0, 2), (0, 3), (1, 3), (1, 4), (1, 5)] * 50
    assert asked(pd.DataFrame(pairs, columns=["recommends", "stars"])) == [["recommends"], ["stars"]]


def test_a_column_that_only_one_class_fills_is_a_question_of_its_own():
    rows = [("bad", "late"), ("bad", "rude"), ("good", None), ("neutral", None)] * 20
    assert asked(pd.DataFrame(rows, columns=["mood", "reason"])) == [["mood"], ["reason"]]


def test_a_few_wrong_parents_are_left_out_with_a_warning():
    labels = tickets()[LEVELS]
    labels.loc[[0, 8, 1], "category"] = "billing"
    with pytest.warns(DataWarning, match=r"mislabelled \(3 in all\): 'billing > close' and 'billing > login'"):
        task, examples = posed(labels)
    assert (task.classes, len(examples)) == (NAMES, 317)


def test_a_blank_child_is_unknown_unless_the_parent_has_no_children():
    labels = pd.concat([tickets()[LEVELS], pd.DataFrame({"category": ["spam"] * 9})], ignore_index=True)
    labels.loc[:39, "subcategory"] = None
    task, _ = posed(labels)
    assert task.classes == [*NAMES, "spam"]
    given = [["spam", None], ["billing", None], [None, "late"], [None, "other"], ["billing", "late"]]
    assert task.decode(task.encode(given)[:4]) == [
        ["spam", None],
        ["billing", None],
        ["delivery", "late"],
        [None, None],
    ]
    assert task.correct(task.encode([["billing", "other"]] * 5), task.encode(given)).tolist() == [0, 1, 0, 1, 0]


def test_two_questions_keep_their_classes_of_one_name_apart():
    task, _ = posed(tickets()[APART])
    assert [name for name in task.classes if "other" in name] == ["mood: other", "channel: other"]
    assert task.numbers(["calm", "channel: other", "other"]).tolist() == [1, 4, -1]


@pytest.mark.parametrize(
    "pairs", [["food price", "price staff", "staff food"], ["food price", "food staff", "price staff", "price wine"]]
)
def test_columns_that_share_their_values_are_one_list_in_a_frame_and_in_a_file(pairs, tmp_path):
    labels = of_pairs(pairs)
    labels.assign(text=[f"some text {row}" for row in labels.index]).to_csv(tmp_path / "a.csv", index=False)
    data = read(tmp_path / "a.csv", label=["first", "second"])
    assert (data.multi_label, data.labels[0]) == (True, ["food", "price"])
    assert posed(labels)[0].name == posed(data.labels)[0].name == "multi-label"


def test_columns_on_one_scale_get_a_note_and_can_be_asked_apart():
    labels = of_pairs(["good good", "good bad", "bad good", "bad bad"])
    table = labels.assign(text=[f"some text {row}" for row in labels.index])
    assert "To ask each apart, give questions=True" in read(table, label=[*labels]).notes[0]
    apart = read(table, label=[*labels], questions=True).labels
    assert asked(apart) == asked(labels.to_dict("records")) == [["first"], ["second"]]


def test_every_kind_of_table_gives_the_same_task(tmp_path):
    rows = tickets()
    rows.loc[3, "category"], rows.loc[5, "subcategory"] = "Billing ", None
    rows.to_csv(tmp_path / "a.csv", index=False, sep=";")
    labels = rows[LEVELS]
    files = [tmp_path / "a.csv", tmp_path / "b.jsonl"]
    tickets(16, 1).to_json(files[1], orient="records", lines=True)
    tables = [labels, pl.DataFrame(labels.to_dict("list")), labels.to_numpy(), labels.to_dict("records")]
    with pytest.warns(DataWarning, match="merged"):
        found = [posed(table) for table in [*tables, read(files, label=LEVELS).labels[:320]]]
    for task, examples in found:
        assert task.classes == NAMES
        np.testing.assert_array_equal(examples.labels, found[0][1].labels)


def test_a_files_description_says_what_its_columns_pose():
    assert "The columns category > subcategory nest" in " ".join(read(tickets(), label=LEVELS).describe()["notes"])


def test_a_bad_cell_or_column_is_refused_by_its_name(tmp_path):
    rows = tickets()
    rows.at[6, "mood"] = ["calm", "angry"]
    with pytest.raises(InputError, match="row 7: the column 'mood' holds several labels"):
        posed(rows[APART])
    rows.assign(mood=rows.mood.map(lambda cell: cell if isinstance(cell, str) else ";".join(cell))).to_csv(
        tmp_path / "a.csv"
    )
    with pytest.raises(InputError, match=r"a\.csv, row 7: the column 'mood' holds several labels"):
        read(tmp_path / "a.csv", text="text", label=APART)
    with pytest.raises(InputError, match=r"label column 'mood'.*every row has the label 'calm'"):
        posed(tickets().assign(mood="calm")[APART])
    with pytest.raises(InputError, match="lacks 'subcategory'"):
        read(tickets().drop(columns="subcategory"), questions=LEVELS)
    with pytest.raises(InputError, match="names the classes of one label column"):
        posed(tickets()[LEVELS], classes=NAMES)


@pytest.mark.parametrize(
    ("classes", "levels"),
    [
        (["a > b", "a > c", "d"], 2),
        (["a>b>c", "a>d", "e>f"], 3),
        ([">50K", "<=50K"], 0),
        (["age > 50", "age > 18"], 0),
        (["a -> b", "a -> c", "d -> e"], 0),
    ],
)
def test_one_column_has_levels_if_its_labels_make_a_tree(classes, levels):
    task = Task.with_levels(classes)
    assert (task.classes, len(task.levels), task.name) == (classes, levels, "single-label")


def test_the_themes_of_topics_are_levels(tmp_path):
    from clausewise.data.class_list import read_classes

    (tmp_path / "topics.csv").write_text("name,description,theme\noak,big,trees\nelm,tall,trees\ncat,soft,pets\n")
    task, _ = posed(["oak", "cat"], read_classes(str(tmp_path / "topics.csv")))
    assert {level.name: level.values for level in task.levels} == {"theme": ["pets", "trees"], "topic": task.classes}
    assert task.extended(["ash"]).questions[0].paths[-1] == ["ash", "ash"]
