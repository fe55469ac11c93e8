"""The page in Chromium, as a person uses it."""

import re

import pytest
import tiny
from page_steps import button, expect_message, moving_on, press, press_as_it_arrives, row_of, run_job
from playwright.sync_api import expect

from clausewise import TextClassifier, read

pytestmark = pytest.mark.slow


def test_from_a_raw_file_to_labels_without_a_mouse(serve, visit, reviews):
    served = serve([{"text": text, "shop": "Oslo", "id": at} for at, text in enumerate(reviews[0])], classes=None)
    page = visit(served)
    expect(page.get_by_label("New classes")).to_be_focused()
    page.keyboard.type("bad, good\n")
    expect(page.get_by_label("The row's other columns")).to_contain_text("Oslo")
    first, skipped = press(page, "2"), press(page, "ArrowRight")
    expect_message(page, "status", "Skipped")
    assert (served.names(first), served.get("state")["skipped"]) == (["good"], 1)
    for row in (skipped, first):
        press(page, "ArrowLeft")
        assert row_of(page) == row
    assert served.get("state")["labelled"] == 0
    page.keyboard.type("so-so\n")
    expect(button(page, "Add “so-so”")).to_have_attribute("aria-keyshortcuts", "Enter")
    press(page, "Enter")
    assert served.names(first) == ["so-so"]
    expect(page.locator("#labelled")).to_have_text(f"1 of {len(reviews[0])} labelled")
    page.keyboard.press("?")
    page.keyboard.press("1")
    expect(page.get_by_role("dialog")).to_be_visible()
    assert served.get("state")["labelled"] == 1


def test_a_guess_with_its_clause_is_marked_and_taken_by_key(knowing, visit, reviews):
    served = knowing()
    served.settle()
    page = visit(served)
    expect(page.locator("#text .evidence")).to_contain_text(re.compile("|".join([*tiny.GOOD, *tiny.BAD])))
    clause = page.locator("#text .evidence").inner_text()
    guess = page.locator("#guess strong").inner_text().strip("\u2068\u2069")
    row = press(page, "Space", "Enter")
    data = read(served.exported())
    assert (data.labels, [data.texts[0][slice(*span)] for span in data.spans("rationales")[0]]) == ([guess], [clause])
    row = press(page, "ArrowUp", "ArrowUp", "ArrowUp", "ArrowDown", "Space", "1")
    card = served.get("row", id=row)
    assert card["marks"] == [card["clauses"][1]]


def test_a_click_marks_a_clause_and_a_drag_marks_whole_words(serve, visit):
    text = "👍🏽👍🏽 we went on friday, but the film was dreadful."
    served = serve([text, "the plot was dull"])
    page = visit(served, "label?row=0")
    page.locator("#text .clause").first.click()
    expect(page.locator("#text mark")).to_have_text("👍🏽👍🏽 we went on friday,")
    page.locator("#text mark").click()
    expect(page.locator("#text mark")).to_have_count(0)
    box = page.locator("#text .clause").last.evaluate("""clause => {
        const [range, at] = [new Range(), clause.textContent.indexOf("film")];
        range.setStart(clause.firstChild, at + 1);
        range.setEnd(clause.firstChild, at + 7);
        return range.getBoundingClientRect().toJSON();
    }""")
    page.mouse.move(box["left"], box["top"] + 10)
    page.mouse.down()
    page.mouse.move(box["right"], box["top"] + 10, steps=4)
    page.mouse.up()
    with moving_on(page):
        button(page, "bad").click()
    assert [text[slice(*mark)] for mark in served.get("row", id=0)["marks"]] == ["film was"]


def test_one_of_many_classes_is_found_by_typing(serve, visit):
    served = serve(classes=[*(f"kind_{letter}" for letter in "abcdefghijklmn"), "card_not_working", "Café"])
    page = visit(served)
    assert served.names(press(page, *"not wor", "Enter")) == ["card_not_working"]
    assert served.names(press(page, *"cafe", "Enter")) == ["Café"]
    assert served.names(press(page, *"kind", "ArrowDown", "Enter")) == ["kind_b"]


def test_classes_that_are_digits_have_those_keys_and_a_typo_adds_none(serve, visit):
    served = serve(classes=["0", "1", "2"])
    page = visit(served)
    assert served.names(press(page, "1")) == ["1"]
    assert served.names(press(page, *"oops", "Enter", "Escape", "0")) == ["0"]
    assert [*served.counts()] == ["0", "1", "2"]


def test_a_key_during_an_undo_labels_no_other_text_and_the_mark_comes_back(serve, visit):
    served, held = serve(), []
    page = visit(served)
    button(page, "Mark clause").click()
    first = press(page, "1")
    page.route("**/api/undo", lambda route: held.append(route))
    with moving_on(page):
        page.keyboard.press("ArrowLeft")
        while not held:
            page.wait_for_timeout(10)
        page.keyboard.press("2")
        held[0].continue_()
    expect(page.locator("#text mark").first).to_be_visible()
    assert (row_of(page), served.get("state")["labelled"]) == (first, 0)


def test_several_classes_are_switched_on_and_saved(serve, visit):
    served = serve(classes=["a", "b", "c"], multi_label=True)
    served.label(3, "b")
    page = visit(served, "label?row=3")  # A row without a label starts from the guess, if that is ready in time.
    assert served.names(press(page, "1", "2", "3", "2", "2", "Enter")) == ["a", "c"]


def test_a_key_just_after_a_late_guess_switches_its_class_on(serve, visit):
    served, held = serve(classes=["a", "b", "c"], multi_label=True), []
    served.settle()
    card, ids = served.get("row", id=3) | {"hidden": False, "evidence": None}, served.ids()
    page, late = visit(served, "history"), card | {"guess": [ids["a"], ids["b"]]}
    page.route("**/api/row?*", lambda route: held.append(lambda: route.fulfill(json=late)))
    page.route("**/api/row?*", lambda route: route.fulfill(json=card | {"guess": None}), times=1)
    page.goto(f"{served.url}/#label?row=3")
    row_of(page)
    press_as_it_arrives(page, held, "#guess", "Guess", "1")
    expect(page.locator("#guess")).to_be_visible()
    assert served.names(press(page, "Enter")) == ["a"]


def test_the_history_changes_any_label(serve, visit, reviews):
    served = serve()
    served.label(3, "bad")
    served.label(4, "bad")
    page = visit(served, "history")
    page.get_by_role("link", name=reviews[0][3]).click()
    press(page, "2")
    expect(page.get_by_role("listitem")).to_have_count(3)
    page.get_by_role("listitem").filter(has_text=reviews[0][4]).get_by_role("button", name="Undo").click()
    expect(button(page, "Redo")).to_be_visible()
    assert (served.names(3), served.names(4)) == (["good"], None)


def test_guesses_are_found_and_accepted_in_bulk(knowing, visit):
    served = knowing()
    served.settle()
    page = visit(served, "browse")
    page.get_by_label("Words").fill("no such words")
    expect(page.get_by_text("No text matches")).to_be_visible()
    page.get_by_label("Words").fill("the")
    for name, choice in {"Show": "Unlabelled", "Label or guess": "good", "Order": "Surest first"}.items():
        with page.expect_response(re.compile("api/search")):
            page.get_by_label(name, exact=True).select_option(label=choice)
    expect(page.locator('[aria-busy="false"] .tag')).to_have_text([re.compile("good")] * 20)
    page.get_by_role("checkbox").first.uncheck()
    page.get_by_role("link", name="History").click()
    page.go_back()
    button(page, "Accept 19 guesses").dblclick(delay=80)
    expect_message(page, "status", "Accepted 19")
    assert [row["labelled_how"] for row in read(served.exported()).records] == ["in bulk"] * 19
    button(page, "Undo").click()
    expect(page.locator("#labelled")).to_contain_text("0 of")
    page.get_by_role("link", name="Similar").first.click()
    expect(page.locator("#found")).to_contain_text("most similar first")


def test_a_labelled_file_opens_on_a_suspect_label(knowing, visit, reviews):
    rows = [{"text": text, "label": label} for text, label in zip(*reviews, strict=True)]
    rows[7]["label"] = "good" if rows[7]["label"] == "bad" else "bad"
    served = knowing(rows)
    page = visit(served, "browse?show=suspect")
    expect(page.get_by_role("listitem").first).to_contain_text(re.compile(f"Perhaps .{reviews[1][7]}"))
    page.get_by_role("link", name="Label", exact=True).click()
    expect(page.locator("#card")).to_contain_text("Suspect label")
    assert press(page, "Enter") == 7
    assert served.get("row", id=7)["origin"] == "label"


def test_classes_are_added_renamed_described_merged_and_deleted(serve, visit):
    served = serve()
    served.label(0, "good")
    page = visit(served, "classes")
    own = lambda name: page.get_by_role("listitem", name=name)  # noqa: E731
    page.get_by_label("New classes").fill("fine")
    button(page, "Add").click()
    for field, text in {"Description": "neither", "Name": "fair"}.items():
        own("fine").get_by_label(field).fill(text)
        with page.expect_response(re.compile("api/classes")):
            page.keyboard.press("Enter")
    own("good").get_by_label("Merge into").select_option(label="fair")
    button(own("good"), "Merge").click()
    expect(own("fair")).to_contain_text("1 text")
    button(own("fair"), "Delete").click()
    expect_message(page, "status", "set aside 1 label")
    button(page, "Undo").click()
    expect(own("fair").get_by_label("Description")).to_have_value("neither")
    own("bad").get_by_label("Name").fill("FAIR")
    page.keyboard.press("Enter")
    expect_message(page, "alert", "Two classes would be called")
    assert served.counts() == {"bad": 0, "fair": 1}


def test_a_check_shows_no_guess_and_the_progress_shows_what_checks_found(knowing, visit, reviews):
    served = knowing()
    served.answer(3, reviews[1])
    served.post("skip", row=served.post("next")["card"]["id"])
    served.answer(47, reviews[1])
    page = visit(served)
    expect(page.locator("#card")).to_contain_text("Random check")
    expect(page.locator('#guess, .evidence, [aria-pressed="true"]')).to_have_count(0)
    page.get_by_role("link", name="Progress").click()
    found = served.get("accuracy")["accuracy"]
    expect(page.locator("#accuracy")).to_contain_text(f"{found['value']:.0%}")
    expect(page.locator("#accuracy")).to_contain_text("11 random checks")
    expect(page.get_by_role("img", name=re.compile("Accuracy from"))).to_be_visible()
    expect(page.locator("#shares tbody tr").first).to_contain_text(re.compile(rf"bad{served.counts()['bad']}\d\d%"))
    expect(page.locator("#change")).to_contain_text("Cannot tell yet")


def test_leaving_with_labels_a_model_and_a_summary(serve, visit, reviews):
    served = serve(token="sesame")
    for row in range(20):
        served.label(row, reviews[1][row])
    page = visit(served, "results", token=False)
    page.get_by_label("Token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("That is not the token.")
    page.get_by_label("Token").fill("sesame")
    page.keyboard.press("Enter")
    with page.expect_download() as download:
        button(page, "Excel").click()
    assert read(download.value.path()).labels == reviews[1][:20]

    button(page, "Train").click()
    expect(page.locator("#job")).to_contain_text("Read 20 rows")
    button(page, "Cancel").click()
    expect(page.locator("#job")).to_contain_text("Cancelled")
    assert served.get("state")["model"] is None
    run_job(page, served, "Summarize")
    with page.expect_popup() as popup:
        page.get_by_role("link", name="Open the summary").click()
    expect(popup.value.locator("main")).to_contain_text("good")
    assert TextClassifier.load(served.folder / "model").training_["rows"] == 20


def test_a_failed_job_says_why(serve, visit):
    served = serve(classes=["1", "2"])
    page = visit(served, "results")
    run_job(page, served, "Train")
    expect(page.locator("#job")).to_contain_text(re.compile("It failed.*say nothing to an encoder", re.S))


def test_two_tabs_a_changed_file_and_a_lost_server_are_told_of(serve, visit, tmp_path):
    served = serve()
    one, other = visit(served, "label?row=5"), visit(served, "label?row=5")
    row_of(other)
    press(one, "1")
    other.keyboard.press("2")
    expect_message(other, "alert", "another tab")
    expect(other.locator("#card")).to_contain_text("given one by one")
    assert served.names(5) == ["bad"]
    (tmp_path / "texts.csv").write_text("text\nother")
    expect(one.get_by_text("texts.csv has changed")).to_be_visible()
    served.close()
    row_of(other)
    other.keyboard.press("2")
    expect(other.get_by_text("this was not confirmed")).to_be_visible()
    assert row_of(other) == 5


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_texts_stay_texts_and_fit_a_narrow_window(serve, visit, scheme):
    markup = "<img src=x onerror=alert(1)><script>alert(2)</script> ${1} {{2}}"
    texts = [
        markup,
        "الخدمة ممتازة، لكن السعر مرتفع.",
        "服务很好，但是价格太贵了。",
        "x" * 500,
        "the film was dull. " * 3000,
    ]
    served = serve(
        [{"text": text, markup: markup} for text in texts], [markup, "جيد"], reading={"text": "text", "label": "none"}
    )
    page = visit(served, viewport={"width": 340, "height": 700}, color_scheme=scheme)
    for row, text in enumerate(texts):
        served.label(row, markup)
        page.goto(f"{served.url}/#label?row={row}")
        page.locator(f'#card[data-row="{row}"]').wait_for()
        if len(text) > 20_000:
            page.get_by_role("button", name="more characters").click()
        assert page.locator("#text").text_content() == text
        assert page.locator("#text").evaluate("text => text.matches(':dir(rtl)')") == (row == 1)
        assert page.evaluate("document.documentElement.scrollWidth") <= 340
    for view, sign in {"browse": ".opening", "history": "li .grow", "classes": ".class", "progress": "#shares"}.items():
        page.goto(f"{served.url}/#{view}")
        page.locator(sign).first.wait_for()
        assert page.locator("body img, body script").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 340
    brightness = page.evaluate("Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])")
    assert (brightness < 128) == (scheme == "dark")
