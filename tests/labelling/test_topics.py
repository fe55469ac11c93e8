"""The page offers discovered topics as classes, and guesses by their example texts."""

import time

import pytest
import subjects

from clausewise import TextClassifier

TEXTS, SUBJECTS = subjects.texts_and_subjects()
BY_EXAMPLES = [
    {"name": name, "examples": [text for text, own in zip(TEXTS, SUBJECTS, strict=True) if own == subject][:10]}
    for name, subject in {"1": "hotel", "2": "film", "3": "bus"}.items()
]


def offer(served):
    served.post("find_topics")
    while (found := served.get("topics"))["searching"]:
        time.sleep(0.05)
    return found


def guesses(served):
    """From each subject to the names of the classes that its texts are guessed to have."""
    served.settle()
    names, knowledge = {number: name for name, number in served.ids().items()}, served.session.learner.knowledge
    found = {subject: set() for subject in subjects.WORDS}
    for row, subject in enumerate(SUBJECTS):
        found[subject].update(map(names.get, knowledge.guess(row)))
    return found


def test_chosen_topics_become_classes_in_one_step(serve):
    served = serve(TEXTS, classes=None)
    served.post("use_topics", status=409, names={0: "a", 1: "b"})
    topics = offer(served)["topics"]
    of_topics = [SUBJECTS[TEXTS.index(topic["quote"])] for topic in topics]
    assert set(of_topics) == set(subjects.WORDS)
    assert "two topics" in served.post("use_topics", status=422, names={0: "same", 1: "Same"})["detail"]
    codes = {"hotel": "1", "film": "2", "bus": "1"}
    served.post("use_topics", names=dict(enumerate(map(codes.get, of_topics))))
    assert guesses(served) == {subject: {code} for subject, code in codes.items()}
    served.post("undo")
    assert served.ids() == {}


def test_too_few_texts_get_a_message(serve):
    assert "too few texts" in offer(serve(TEXTS[:5], classes=None))["problem"]


def test_examples_outlast_a_restart_and_follow_a_merge(serve):
    serve(TEXTS, classes=BY_EXAMPLES)
    served = serve(None, classes=None)
    assert guesses(served) == {"hotel": {"1"}, "film": {"2"}, "bus": {"3"}}
    assert served.get("state")["labelled"] == 0
    served.post("classes", kind="merge", id=served.ids()["3"], into=served.ids()["2"])
    assert guesses(served) == {"hotel": {"1"}, "film": {"2"}, "bus": {"2"}}


@pytest.mark.slow
def test_the_full_model_learns_from_the_examples(serve):
    served = serve(TEXTS, classes=BY_EXAMPLES)
    served.post("start", kind="train")
    state = served.until(lambda state: state["job"]["state"] != "running")
    assert state["job"]["state"] == "done", state["job"]
    names = {"hotel": "1", "film": "2", "bus": "3"}
    assert TextClassifier.load(state["model"]).predict(TEXTS).tolist() == [*map(names.get, SUBJECTS)]


def test_a_person_finds_renames_and_uses_topics(serve, visit):
    served = serve(TEXTS, classes=None)
    page = visit(served)
    page.get_by_role("button", name="Find topics").click()
    page.locator("[name=name-0]").fill("<b>stay</b>")
    offered = served.get("topics")["topics"]
    page.get_by_role("checkbox", name=f"Use {offered[-1]['name']}", exact=True).uncheck()
    page.get_by_role("button", name=f"Use {len(offered) - 1} topics").click()
    page.locator(".choice", has_text="<b>stay</b>").wait_for()
    assert [*served.ids()] == ["<b>stay</b>", *(topic["name"] for topic in offered[1:-1])]
