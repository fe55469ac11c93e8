"""In Chromium: no slip of a hand, a tab or a restart saves a label that was not meant, or drops one."""

import json
import re

import pytest
from page_steps import button, expect_message, moving_on, press, row_of, run_job, view
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

AGAIN_AT_ONCE = """key => {
    const before = document.getElementById("card");
    new MutationObserver((_, observer) => {
        const card = document.getElementById("card");
        if (card === before) return;
        observer.disconnect();
        card.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    }).observe(document.body, { childList: true, subtree: true });
}"""


def steps_of(served):
    return [(each["kind"], each["undone"]) for each in reversed(served.get("history")["actions"])]


def test_the_page_asks_whether_a_column_holds_labels(serve, visit, reviews):
    rows = [{"id": at, "review": text, "app": ["mail", "maps"][at % 2]} for at, text in enumerate(reviews[0])]
    served = serve(rows, classes=None)
    served.settle()
    page = visit(served)
    expect(page.get_by_role("heading", name="Does the column “app” hold your labels?")).to_be_visible()
    expect(page.locator("#labelled")).to_have_count(0)
    button(page, "No, I will name my own").click()
    expect(page.get_by_label("New classes")).to_be_focused()
    page.keyboard.type("bad; good, GOOD\n")
    expect_message(page, "status", "Added 2 classes")
    expect(page.get_by_label("The row's other columns")).to_contain_text("app")
    assert served.names(press(page, "1")) == ["bad"]
    assert served.counts() == {"bad": 1, "good": 0}


def test_a_tab_of_one_project_labels_nothing_in_the_next(serve, visit, reviews):
    first = serve(token="sesame")
    page = visit(first)
    row_of(page)
    page.route("**/api/state*", lambda route: route.abort())  # The key comes before the page has noticed.
    second = serve(reviews[0][::-1], token="sesame", name="other.csv", folder="other", port=first.port)
    page.keyboard.press("2")
    page.unroute("**/api/state*")
    page.get_by_role("link", name="Open the other project").click()
    expect(page.get_by_role("heading", name="other.csv")).to_be_visible()
    assert steps_of(second) == []


def test_the_link_opens_the_page_and_leaves_no_token_in_the_address(serve, visit):
    served = serve()
    page, asked = visit(served, token=False), []
    page.context.on("request", lambda request: asked.append(request.url))
    expect(page.get_by_text("This project needs its token")).to_be_visible()
    for _ in range(2):  # In a tab that is open, also after a restart.
        page.goto(served.link)
        press(page, "1")
        assert page.url == f"{served.url}/"
        other = page.context.new_page()
        other.goto(served.link)
        assert (row_of(other) >= 0, other.url) == (True, f"{served.url}/")
        other.close()
        assert not any(served.token in url for url in asked)
        served = serve(port=served.port)
        expect(page.get_by_text("This project needs its token")).to_be_visible()
    assert served.get("state")["labelled"] == 2


def test_a_key_keeps_its_meaning_when_classes_come_and_go(serve, visit):
    served = serve(classes=["0", "1"])
    served.post("classes", kind="add", names=["unclear", *"abcdefghijklmnopqrstuvw"])
    served.post("classes", kind="delete", id=served.ids()["a"])
    served.settle()
    page = visit(served)
    assert [served.names(press(page, *keys)) for keys in ("1", "0", "2", "34")] == [["1"], ["0"], ["unclear"], ["b"]]
    page.get_by_role("button", name=re.compile(r"\d+ more")).click()
    with moving_on(page) as row:
        button(page, "w").click()
    assert served.names(row) == ["w"]


@pytest.mark.parametrize(("key", "step"), [("1", "label"), ("ArrowRight", "skip")])
def test_a_key_that_is_pressed_twice_does_one_thing(serve, visit, key, step):
    served = serve()
    page = visit(served)
    press(page, "2")
    for each, steps in [(key, [(step, False)]), ("ArrowLeft", [(step, True)])]:
        row_of(page)
        page.evaluate(AGAIN_AT_ONCE, each)
        press(page, each)
        row_of(page)
        assert steps_of(served) == [("label", False), *steps]


def test_a_double_click_does_one_thing(serve, visit):
    served = serve(classes=["a", "b", "c", "d"])
    page = visit(served)
    with moving_on(page):
        button(page, "a").click()
    row_of(page)
    button(page, "a").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    view(page, "Classes")
    button(page, "Delete").first.click()
    expect(page.locator(".class")).to_have_count(3)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    button(page, "Undo").click()
    expect_message(page, "status", "Undone")
    assert steps_of(served) == [("label", False), ("delete", True)]


def test_one_tab_cannot_undo_the_classes_of_anothers_labels(serve, visit):
    served = serve(classes=None)
    page = visit(served)
    page.get_by_label("New classes").fill("bad, good")
    page.keyboard.press("Enter")
    row_of(page)
    for row in range(12):
        served.label(row, "good")
    page.keyboard.press("ArrowLeft")
    expect_message(page, "alert", "12 labels would be lost")
    assert served.counts() == {"bad": 0, "good": 12}


@pytest.mark.parametrize("key", ["ArrowLeft", "Control+z"])
def test_undo_on_a_text_from_the_history_undoes_that_texts_label(serve, visit, reviews, key):
    served = serve()
    page = visit(served)
    first, second = press(page, "1"), press(page, "2")
    view(page, "History")
    page.get_by_role("link", name=reviews[0][first]).click()
    assert row_of(page) == first
    page.keyboard.press(key)
    expect_message(page, "status", "Undone")
    assert (served.names(first), served.names(second), row_of(page)) == (None, ["good"], first)


def test_the_history_says_which_labels_are_replaced_and_stays_on_its_page(serve, visit, reviews):
    served = serve()
    first = served.label(0, "bad", marks=[[0, 6]])["action"]
    served.post("undo")
    served.label(0, "good")
    assert "replaced" in served.post("undo", action=first, undone=False, status=409)["detail"]
    for row in range(1, 31):
        served.label(row, "bad")
    page = visit(served, "history")
    button(page, "Next").click()
    older = page.get_by_role("listitem").last
    expect(older).to_contain_text(re.compile("replaced by a newer label.*Row 1", re.S))
    expect(older.locator("mark")).to_have_text(reviews[0][0][:6])
    expect(older.get_by_role("button")).to_have_count(0)
    page.get_by_role("link", name=reviews[0][0]).first.click()
    press(page, "1")
    expect(page.get_by_text("31–33 of 33")).to_be_visible()


def test_a_mark_waits_for_its_label(serve, visit):
    served = serve()
    page = visit(served)
    row = row_of(page)
    page.keyboard.press("Space")
    words = page.locator("#text mark").all_text_contents()
    view(page, "Progress")
    view(page, "Label")
    expect(page.locator("#text mark")).not_to_have_count(0)
    press(page, "ArrowRight")
    expect_message(page, "status", "Your mark waits")
    page.goto(f"{served.url}/#label?row={row}")
    page.reload()
    press(page, "1")
    card = served.get("row", id=row)
    assert [card["text"][slice(*mark)] for mark in card["marks"]] == ["".join(words)]


def test_a_removed_label_is_not_replaced_by_a_copys(serve, visit):
    served = serve(["the film was great", "the plot was dull", "the film was great", "The film was great"])
    served.label(0, "good")
    served.label(1, "bad")
    page = visit(served, "label?row=2")
    expect(page.locator("#labelled")).to_have_text("4 of 4 labelled")
    expect(page.locator("#card")).to_contain_text("from a row with the same text")
    with moving_on(page):
        button(page, "Remove label").click()
    expect(page.locator("#labelled")).to_have_text("3 of 4 labelled")
    rows = map(json.loads, served.exported().read_text().splitlines())
    assert [row["label"] for row in rows] == ["good", "bad", None, "good"]


def test_a_held_enter_makes_no_class(serve, visit):
    served = serve()
    page = visit(served)
    row_of(page)
    page.keyboard.type("godo")
    page.keyboard.down("Enter")
    expect(button(page, "Add “godo”")).to_have_attribute("aria-keyshortcuts", "Enter")
    page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    press(page, "Escape", "2")
    assert steps_of(served) == [("label", False)]


def test_the_list_of_keys_gives_the_keys_back(serve, visit):
    page = visit(serve())
    row_of(page)
    button(page, "Keys").click()
    page.keyboard.press("Escape")
    expect(page.locator("#card")).to_be_focused()
    page.keyboard.press("Space")
    expect(page.locator("#text mark").first).to_be_visible()
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_browse_applies_what_its_box_shows_and_starts_each_page_at_the_top(serve, visit):
    page = visit(serve(), "browse?words=the", viewport={"width": 900, "height": 500})
    button(page, "Next").click()
    expect(page.get_by_text("21–40 of")).to_be_attached()
    expect(page.get_by_role("listitem").first).to_be_in_viewport()
    view(page, "Browse")
    expect(page.get_by_label("Words")).to_have_value("")


def test_a_duplicated_tab_gets_its_own_text_and_a_reloaded_one_keeps_its_own(serve, visit):
    page = visit(serve())
    row = row_of(page)
    with page.expect_popup() as popup:
        page.evaluate("void open(location.href)")  # This copies the tab's storage, as duplicating does.
    assert row_of(popup.value) != row
    page.reload()
    assert row_of(page) == row


def test_the_page_goes_on_when_its_server_is_back(serve, visit):
    served = serve(token="sesame")
    page = visit(served)
    row = row_of(page)
    served.close()
    page.keyboard.press("1")
    expect(page.get_by_text("this was not confirmed")).to_be_visible()
    served = serve(token="sesame", port=served.port)
    expect(page.get_by_text("does not answer")).to_have_count(0)
    assert (press(page, "1"), served.names(row)) == (row, ["bad"])


def test_a_long_name_is_refused_in_words(serve, visit):
    page = visit(serve(), "classes")
    page.get_by_label("New classes").fill("x" * 201)
    page.keyboard.press("Enter")
    expect_message(page, "alert", "A class's name can have 200 characters, and this has 201.")


def test_an_excel_file_with_its_labels_confirmed(serve, visit, reviews):
    rows = [{"Review": text, "Mood": label} for text, label in zip(*reviews, strict=True)][:12]
    served = serve([*rows, {"Review": "=1+1 was dull", "Mood": None}], classes=None, name="reviews.xlsx")
    page = visit(served)
    button(page, "Yes, these are my classes").click()
    expect(page.locator("#text")).to_have_text("=1+1 was dull")
    assert served.names(press(page, "1")) == ["bad"]
    view(page, "Results")
    expect(page.get_by_text("Your file's own labels stay in “Mood”")).to_be_visible()


def summary_of(page, served, name):
    run_job(page, served, name)
    assert (job := served.get("state")["job"])["state"] == "done", job
    with page.expect_popup() as popup:
        page.get_by_role("link", name="Open the summary").click()
    expect(popup.value.get_by_role("heading", level=1)).to_have_text("Summary of texts.csv")
    return popup.value


def test_the_summary_counts_the_labels_and_follows_the_classes(knowing, visit, reviews):
    texts, labels = reviews[0][:120], ["good"] * 120
    labels[::7] = ["bad"] * len(labels[::7])
    served = knowing(texts)
    cards = served.answer(84, labels)
    least = sum(labels[card["id"]] == "good" for card in cards) / 1.2
    page = visit(served, "results")
    said = summary_of(page, served, "Summarize").locator("body").inner_text()
    assert float(re.search(r"“good”, with [\d.]+% of the texts \(([\d.]+)% to", said)[1]) >= round(least, 1)
    assert f"that {served.get('accuracy')['checks']} random checks show" in said
    assert not re.search("labelled=|--labelled|as labelled|the model model", said)

    served.post("classes", kind="edit", id=served.ids()["good"], name="fine")
    expect(page.get_by_text("have changed since the summary was made")).to_be_visible()
    again = summary_of(page, served, "Summarize again")
    again.locator("#topics").get_by_role("link", name="fine").click()
    expect(again.get_by_role("dialog", name="fine")).to_be_visible()
    again.keyboard.press("Escape")
    expect(again.get_by_role("dialog")).to_be_hidden()
    expect(page.get_by_text("have changed since")).to_have_count(0)
