"""Correcting each clause's topic and sentiment."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from page_steps import expect_message, press, press_as_it_arrives, row_of, view
from playwright.sync_api import expect

from clausewise import TextClassifier, read

TOPICS = ("meal", "hotel", "film")
NEGATIVE, NEUTRAL, POSITIVE = range(3)
TEXTS = [
    f"The {first} was {good}. The {second} was {bad}."
    for first in TOPICS
    for second in TOPICS
    for good, bad in [("great", "awful"), ("superb", "dull"), ("lovely", "dreadful")]
    if first != second
]


@pytest.fixture
def served(serve):
    return serve(TEXTS, classes=TOPICS, sentiment=True)


def give(served, row, *opinions, **further):
    """A topic and a sentiment for each clause."""
    ids, clauses = served.ids(), served.get("row", id=row)["clauses"]
    marks = [[*span, ids[topic], felt] for span, (topic, felt) in zip(clauses, opinions, strict=True)]
    served.label(row, *(topic for topic, _ in opinions), marks=marks, **further)
    return marks


def exported(served, kind="jsonl"):
    return [[tuple(each) for each in row] for row in read(served.exported(kind), sentiment=True).labels]


def schema_of(folder):
    with closing(sqlite3.connect(folder / "project.sqlite")) as file:
        return file.execute("PRAGMA user_version").fetchone()[0]


def test_the_proposals_learn_from_corrections(served):
    """The corrections are the opposite of what the words say, so nothing else could have taught them."""
    for row, text in enumerate(TEXTS):
        words = text.split()
        marks = give(served, row, (words[1], NEGATIVE), (words[5], POSITIVE))
    served.settle()
    assert served.get("proposal", id=row)["proposal"] == marks


@pytest.mark.parametrize("kind", ["jsonl", "csv", "xlsx"])
def test_the_export_is_read_by_train_and_by_a_new_project(served, serve, kind):
    give(served, 0, ("meal", POSITIVE), ("hotel", NEUTRAL))
    served.label(1, "film")
    served.label(2)
    expected = [[("meal", "positive", 0, 19), ("hotel", "neutral", 20, 40)], [("film", None, None, None)], []]
    assert exported(served, kind) == expected
    assert exported(serve(served.exported(kind), classes=None, sentiment=True, folder="second")) == expected


def test_opinions_follow_their_topics_and_can_be_undone(served):
    marks, ids = give(served, 0, ("meal", POSITIVE), ("hotel", NEGATIVE)), served.ids()
    served.post("classes", kind="merge", id=ids["meal"], into=ids["film"])
    served.post("classes", kind="delete", id=ids["hotel"])
    assert exported(served) == [[("film", "positive", 0, 19)]]
    answer = [served.post("undo") for _ in range(3)][-1]
    assert (answer["card"]["classes"], answer["card"]["marks"], answer["state"]["labelled"]) == (None, marks, 0)
    assert "as positive" in answer["told"]["sentence"]


def test_what_would_lose_or_garble_opinions_is_refused(served, serve):
    meal = served.ids()["meal"]
    assert "several topics" in served.post("classes", status=409, kind="multi_label", on=False)["detail"]
    for classes, felt in (([meal], 3), ([], POSITIVE)):
        served.post("label", status=422, row=0, classes=classes, marks=[[0, 19, meal, felt]])
    plain = serve(TEXTS, classes=TOPICS, folder="plain")
    assert "no opinions" in plain.post("label", status=422, row=0, classes=[1], marks=[[0, 19, 1, 0]])["detail"]


def test_agreement_counts_the_opinions_that_were_left_as_proposed(served):
    assert served.get("agreement") is None
    ids = served.ids()
    proposed = [[0, 19, ids["meal"], POSITIVE], [20, 40, ids["hotel"], POSITIVE]]
    give(served, 0, ("meal", POSITIVE), ("hotel", NEGATIVE), proposed=proposed)
    assert served.get("agreement") == {"texts": 1, "share": pytest.approx(1 / 3)}


def test_a_released_project_keeps_its_schema_until_it_gets_sentiment_and_then_its_labels(serve, tmp_path):
    shutil.copytree(Path(__file__).parent.parent / "fixtures/release-2763d1d/project-multi-label", tmp_path / "project")
    before = serve(None, classes=None)
    counts, labels = before.counts(), read(before.exported()).labels
    assert schema_of(before.folder) == 1 and any(labels)
    serve(None, classes=None, sentiment=True)
    after = serve(None, classes=None)
    assert (schema_of(after.folder), after.get("state")["sentiment"], after.counts()) == (2, True, counts)
    assert [[topic for topic, *_ in row] for row in exported(after)] == labels


@pytest.mark.slow
def test_the_full_model_has_sentiment_and_a_project_starts_from_it(served, serve):
    give(served, 0, ("meal", POSITIVE), ("hotel", NEGATIVE))
    served.post("start", kind="summary")
    served.session.jobs.wait()
    state = served.get("state")
    assert state["job"]["state"] == "done", state["job"]
    (row,) = TextClassifier.load(state["model"]).predict_rows(TEXTS[:1])
    second = serve(TEXTS, classes=None, model=state["model"], folder="second")
    second.settle()
    names = {number: name for name, number in second.ids().items()}
    proposed = [(start, names[topic]) for start, _, topic, _ in second.get("proposal", id=0)["proposal"] if topic]
    assert proposed == [(each["start"], each["topic"]) for each in row["opinions"]] != []
    marks = give(second, 0, ("film", NEGATIVE), ("film", NEGATIVE))
    second.settle()
    assert second.get("row", id=0)["marks"] == marks


@pytest.mark.slow
def test_a_late_proposal_does_not_swallow_an_undo(served, visit):
    give(served, 0, ("meal", POSITIVE), ("hotel", NEGATIVE))
    served.settle()
    page, held = visit(served, "history"), []
    page.route("**/api/proposal?*", lambda route: held.append(route.continue_))
    page.route("**/api/row?*", lambda route: route.fulfill(json=served.get("row", id=1) | {"proposal": None}))
    page.goto(f"{served.url}/#label?row=1")
    row_of(page)
    with page.expect_request("**/api/undo"):
        press_as_it_arrives(page, held, "#source", "Proposed", "ArrowLeft")


@pytest.mark.slow
def test_one_key_corrects_a_topic_or_a_sentiment(served, visit):
    served.settle()
    page, ids = visit(served), served.ids()
    expect(page.locator("#source")).to_have_text("Proposed by the model")
    row, current = row_of(page), page.locator("#opinions .current")
    first, second = served.get("row", id=row)["clauses"]
    for key in ("3", "-", "ArrowDown", "1", "+", "."):
        page.keyboard.press(key)
    expect(current.locator(".sentiment")).to_have_text("neutral")
    page.keyboard.press("Control+z")
    expect(current.locator(".sentiment")).to_have_text("positive")
    page.reload()
    expect(page.locator("#opinions li").first).to_contain_text("film")
    assert press(page, "Enter") == row
    saved = served.get("row", id=row)["marks"]
    assert [*first, ids["film"], NEGATIVE] in saved and [*second, ids["meal"], POSITIVE] in saved
    expect_message(page, "status", f"Saved {len(saved)} opinions")
    press(page, "ArrowLeft")
    assert (row_of(page), served.get("state")["labelled"]) == (row, 0)
    expect(page.locator("#opinions li").first).to_contain_text("negative")
    view(page, "Progress")
    expect(page.locator("#accuracy")).to_contain_text("Opinions that needed no correction")


@pytest.mark.slow
def test_a_clause_gets_a_second_topic_or_none_and_its_markup_stays_text(serve, visit):
    served = serve(["The <b>meal</b> was great. The film was dull.", *TEXTS], classes=TOPICS, sentiment=True)
    marks, ids = give(served, 0, ("meal", POSITIVE), ("film", NEGATIVE)), served.ids()
    page = visit(served, "label?row=0")
    expect(page.locator("#opinions .current")).to_contain_text("The <b>meal</b> was great.")
    press(page, ",", "2", "ArrowDown", "Backspace", "Enter")
    assert served.get("row", id=0)["marks"] == [marks[0], [*marks[0][:2], ids["hotel"], POSITIVE]]


@pytest.mark.slow
def test_no_proposal_is_saved_unseen(serve, visit):
    served = serve([" ".join(TEXTS[:8]), *TEXTS], classes=TOPICS, sentiment=True)
    served.settle()
    page = visit(served, "label?row=0", viewport={"width": 1000, "height": 800})
    expect(page.locator("#source")).to_have_text("Proposed by the model")
    row_of(page)
    page.keyboard.press("Enter")
    expect(page.locator("#opinions li").last).to_be_in_viewport()
    assert served.get("state")["labelled"] == 0
    assert press(page, "Enter") == 0 and served.get("state")["labelled"] == 1
