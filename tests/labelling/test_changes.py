"""Labels and classes change, and every change can be undone."""

import pytest


@pytest.fixture
def page(serve):
    page = serve(classes=["a", "b", "c"])
    for row, name in enumerate("aabc"):
        page.label(row, name)
    return page


def test_undo_goes_back_through_a_tabs_own_labels(page):
    page.label(0, "c", marks=[[0, 5]])
    page.label(1, "b", tab="second")
    assert page.post("undo")["card"]["marks"] == []
    assert (page.names(0), page.names(1)) == (["a"], ["b"])
    assert page.post("undo")["card"]["id"] == 3
    assert page.counts() == {"a": 1, "b": 2, "c": 0}
    assert "nothing to undo" in page.post("undo", tab="third", status=422)["detail"]


def test_a_skip_keeps_a_label_and_a_label_can_be_taken_away(page):
    page.post("skip", row=0)
    page.label(1, classes=None)
    assert (page.names(0), page.names(1)) == (["a"], None)


@pytest.mark.parametrize(
    ("change", "counts"),
    [
        ({"kind": "merge", "id": 1, "into": 2}, {"b": 3, "c": 1}),
        ({"kind": "delete", "id": 1}, {"b": 1, "c": 1}),
        ({"kind": "edit", "id": 1, "name": " new  name "}, {"new name": 2, "b": 1, "c": 1}),
        ({"kind": "add", "names": ["d"]}, {"a": 2, "b": 1, "c": 1, "d": 0}),
    ],
)
def test_a_change_of_classes_loses_no_label_even_after_a_restart(page, serve, change, counts):
    action = page.post("classes", **change)["action"]
    assert page.counts() == counts
    page = serve(classes=["a", "b", "c"])
    assert page.counts() == counts
    page.post("undo", action=action)
    assert page.counts() == {"a": 2, "b": 1, "c": 1}
    page.post("undo", action=action, undone=False)
    assert page.counts() == counts


def test_changes_are_undone_in_any_order(page):
    first = page.post("classes", kind="merge", id=1, into=2)["action"]
    page.post("classes", kind="merge", id=2, into=3)
    page.label(4, "c")
    assert page.counts() == {"c": 5}
    page.post("undo", action=first)
    assert page.counts() == {"a": 2, "c": 3}
    page.post("classes", kind="merge", id=3, into=1)
    assert "merge" in page.post("undo", action=first, undone=False, status=422)["detail"]
    assert page.counts() == {"a": 5}


def test_two_classes_never_share_a_name(page):
    deleted = page.post("classes", kind="delete", id=1)["action"]
    page.post("classes", kind="add", names=["A"])
    for path, body in [("undo", {"action": deleted}), ("classes", {"kind": "edit", "id": 2, "name": "C "})]:
        assert "Two classes would be called" in page.post(path, status=422, **body)["detail"]
    assert page.counts() == {"b": 1, "c": 1, "A": 0}


def test_one_class_a_text_sets_several_aside_without_losing_them(page):
    page.post("classes", kind="multi_label", on=True)
    page.label(0, "a", "b")
    page.label(1)
    page.post("classes", kind="multi_label", on=False)
    assert (page.names(0), page.names(1), page.names(2)) == (None, None, ["b"])
    page.post("undo")
    assert (page.names(0), page.names(1)) == (["a", "b"], [])


def test_a_stale_tab_overwrites_nothing(page):
    assert "another tab" in page.post("label", row=0, classes=[2], seen=0, status=409)["detail"]
    page.post("classes", kind="delete", id=3)
    assert "merged or deleted" in page.post("label", row=9, classes=[3], status=409)["detail"]
    free = [row["id"] for row in page.get("search", show="unlabelled")["rows"] if not row["hidden"]][-1]
    page.post("accept", rows=[{"row": free, "classes": [1]}, {"row": 0, "classes": [2]}], status=409)
    assert page.counts() == {"a": 2, "b": 1}


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("label", {"row": 10**6, "classes": [1]}),
        ("label", {"row": 10**30, "classes": [1]}),
        ("label", {"row": 9, "classes": [1], "marks": [[3, 9000]]}),
        ("label", {"row": 9, "classes": "a"}),
        ("classes", {"kind": "add", "names": ["\u200b "]}),
        ("classes", {"kind": "merge", "id": 1, "into": 1}),
        ("undo", {"action": 1}),
        ("export", {"format": "../x"}),
    ],
)
def test_nonsense_is_refused(page, path, body):
    assert page.post(path, status=422, **body)["detail"]
    assert page.counts() == {"a": 2, "b": 1, "c": 1}


def test_keys_keep_their_meaning_through_every_change_and_a_restart(page, serve):
    page.post("classes", kind="delete", id=1)
    page.post("classes", kind="add", names=["d", "2", "4"])
    page.post("classes", kind="edit", id=3, name="7")
    ids = page.ids()
    keys = {"2": ids["b"], "3": ids["7"], "4": ids["4"], "5": ids["d"]}
    assert page.get("state")["keys"] == serve(classes=None).get("state")["keys"] == keys


def test_an_undo_that_would_cost_labels_and_a_redo_that_would_do_nothing_are_refused(page):
    several = page.post("classes", kind="multi_label", on=True)["action"]
    page.label(0, "a", "b", tab="second")
    assert "1 label would be lost" in page.post("undo", action=several, status=409)["detail"]
    first = page.post("classes", kind="edit", id=1, name="x")["action"]
    page.post("undo")
    page.post("classes", kind="edit", id=1, name="y")
    assert "change nothing" in page.post("undo", action=first, undone=False, status=409)["detail"]
    assert page.names(0) == ["y", "b"]


def test_the_undo_of_one_text_touches_no_other(page):
    free = [row["id"] for row in page.get("search", show="unlabelled")["rows"] if not row["hidden"]]
    page.post("accept", rows=[{"row": row, "classes": [3]} for row in free[:2]])
    for row, words in {free[0]: "accepted with others", free[2]: "nothing to undo"}.items():
        assert words in page.post("undo", row=row, seen=page.get("row", id=row)["seen"], status=422)["detail"]
    page.post("undo", row=1, seen=page.get("row", id=0)["seen"], status=409)
    assert page.counts() == {"a": 2, "b": 1, "c": 3}
