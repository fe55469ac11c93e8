"""The page takes nested columns as paths, and shows each class under its parent."""

import pytest
from page_steps import moving_on, row_of
from playwright.sync_api import expect
from tickets import APART, LEVELS, PATHS, tickets

from clausewise import InputError, TextClassifier, read

NAMES = {" > ".join(path) for path in PATHS}
TOPICS = [{"name": name, "theme": theme} for name, theme in {"oak": "trees", "elm": "trees", "cat": "pets"}.items()]


def partly_labelled():
    rows = tickets(120)
    rows.loc[80:, "subcategory"] = None
    rows.loc[100:, "category"] = None
    return rows.to_dict("records")


def test_nested_columns_become_paths_and_a_lone_parent_is_left_to_label(serve):
    served = serve(partly_labelled(), classes=None, reading={"label": LEVELS})
    state = served.get("state")
    assert (served.counts(), state["multi_label"]) == (dict.fromkeys(NAMES, 10), False)
    assert {*map(tuple, state["paths"].values())} == PATHS
    served.label(80, "billing > refund")
    exported = read(served.exported("csv"))
    assert (set(exported.labels), exported.labels[80], len(exported)) == (NAMES, "billing > refund", 81)


def test_columns_that_do_not_nest_are_refused_unless_they_are_one_list(serve):
    rows = tickets(120).to_dict("records")
    with pytest.raises(InputError, match="one question at a time, and the columns 'mood' and 'channel' do not nest"):
        serve(rows, classes=None, reading={"label": APART})
    assert serve(rows, classes=None, reading={"label": APART}, multi_label=True).get("state")["multi_label"]


def test_a_project_that_took_nested_columns_for_one_list_keeps_its_labels(serve):
    rows = tickets(120).to_dict("records")
    served = serve(rows, classes=None, reading={"label": LEVELS}, multi_label=True)
    with (store := served.session.project.store).writing():
        store.set(reading_tags=False)  # As release 2763d1d left it.
    before = served.counts()
    assert serve(rows, classes=None).counts() == before


def test_themes_outlast_a_restart_and_a_new_name(serve):
    serve(classes=TOPICS)
    served = serve(None, classes=None)
    served.post("classes", kind="edit", id=served.ids()["oak"], name="birch")
    assert [*served.get("state")["paths"].values()] == [["trees", "birch"], ["trees", "elm"], ["pets", "cat"]]


@pytest.mark.slow
def test_a_model_with_levels_starts_a_project_and_is_updated_by_it(serve, backbone, tmp_path):
    rows = tickets()
    TextClassifier(backbone("textcnn"), epochs=6).fit(rows.text, rows[LEVELS]).save(tmp_path / "start")
    new = tickets(40, 1)
    served = serve([*new.text], classes=None, model=str(tmp_path / "start"))
    for row in range(16):
        served.label(row, " > ".join(new.loc[row, LEVELS]))
    served.post("start", kind="train")
    state = served.until(lambda state: state["job"]["state"] != "running")
    assert state["job"]["state"] == "done", state["job"]
    assert TextClassifier.load(state["model"]).score(new.text, new[LEVELS]) > 0.9


def test_a_person_picks_a_class_under_its_parent(serve, visit):
    served = serve(partly_labelled(), classes=None, reading={"label": LEVELS})
    served.settle()
    page = visit(served)
    row = row_of(page)
    with moving_on(page):
        page.get_by_role("group", name="delivery").get_by_role("button", name="other").click()
    assert served.names(row) == ["delivery > other"]
    page.get_by_role("link", name="Progress").click()
    expect(page.locator("#shares .parent th")).to_have_text(["account", "billing", "delivery"])
    expect(page.locator("#shares .child")).to_have_count(len(PATHS))
