"""The page of `discover` in a browser."""

import pytest
import subjects

import clausewise

MARKUP = "<img src=x onerror=alert(1)></script>"
TEXTS, SUBJECTS = subjects.texts_and_subjects((70, 30, 20))
HOTEL, FILM = (" ".join([TEXTS[SUBJECTS.index(subject)]] * 2) + "." for subject in ("hotel", "film"))
BOTH = f"😀 {HOTEL}\n{FILM}"


@pytest.fixture(scope="module")
def saved(encoder_folder, tmp_path_factory):
    """The page's path, and the names of its topics."""
    rows = [{"id": f"T{row}", "text": text} for row, text in enumerate([BOTH, "", f"{TEXTS[0]} {MARKUP}", *TEXTS], 1)]
    rows[1]["id"] = MARKUP
    found = clausewise.discover(clausewise.stream(rows, text="text"), topics=3, backbone=encoder_folder("bert"))
    found.save(path := tmp_path_factory.mktemp("topics") / "topics.html")
    return path, found


def numbers(page):
    return [
        int(head.split()[1].rstrip(",")) for head in page.locator("#list .cw-head > :first-child").all_inner_texts()
    ]


def test_a_click_lists_every_row_of_a_topic(visit, saved):
    path, found = saved
    page, topic = visit(path), found["topics"][0]
    page.locator("#topics li a", has_text=topic["name"]).click()
    page.get_by_role("heading", name=topic["name"], exact=True, level=2).wait_for()
    assert numbers(page)[: len(topic["quotes"])] == [quote["row"] for quote in topic["quotes"]]
    page.click("#more")
    assert sorted(numbers(page)) == [row for row, names in enumerate(found["assigned"], 1) if topic["name"] in names]
    assert not page.is_visible("#more")
    page.go_back()
    page.get_by_role("heading", name="All rows", level=2).wait_for()


def test_a_row_shows_its_id_its_whole_text_and_the_clause_of_the_topic(visit, saved):
    path, found = saved
    page = visit(path)
    first = page.locator("#list li").first
    assert first.locator(".cw-head").inner_text().startswith("Row 1, id T1")
    assert first.locator(".cw-text").text_content() == BOTH
    first.get_by_role("link", name=found["topics"][1]["name"]).click()
    page.wait_for_selector('#topics [aria-current][href="#topic-2"]')
    page.fill("#search", "😀")
    assert numbers(page) == [1]
    assert page.locator("#list mark").all_text_contents() == [FILM]


def test_a_clause_far_down_a_text_is_also_shown_above_it(visit, encoder_folder, tmp_path):
    long = f"{HOTEL}\n" * 4 + FILM
    clausewise.discover([long, *TEXTS], topics=3, backbone=encoder_folder("bert")).save(tmp_path / "long.html")
    page = visit(tmp_path / "long.html")
    page.click('#topics a[href="#topic-2"]')
    page.wait_for_selector(".lead")
    assert page.locator("#list li:has(.lead) .cw-text").all_text_contents() == [FILM, long]


def test_texts_and_ids_stay_text_and_rows_without_a_topic_are_listed(visit, saved):
    path, found = saved
    page = visit(path)
    page.fill("#search", "ONERROR")
    assert numbers(page) == [2, 3]
    assert all(MARKUP in text for text in page.locator("#list li").all_text_contents())
    page.click('a[href="#none"]')
    page.get_by_role("heading", name="No topic", level=2).wait_for()
    assert numbers(page) == [row for row, names in enumerate(found["assigned"], 1) if not names]


def test_the_map_leads_to_a_topic(visit, saved):
    path, found = saved
    page = visit(path)
    page.locator("#names a", has_text=found["topics"][2]["name"]).click()
    page.wait_for_selector('#topics [aria-current][href="#topic-3"]')
    assert page.locator("#map circle:not(.faint)").count() == 20
    page.locator("#map circle.faint").first.dispatch_event("click")
    page.wait_for_selector('#topics [aria-current]:not([href="#topic-3"])')


def test_it_works_by_keyboard_on_a_phone(visit, saved):
    page = visit(saved[0], {"width": 360, "height": 640}, "dark")
    page.keyboard.press("Tab")
    chosen = page.evaluate("document.activeElement.hash")
    page.keyboard.press("Enter")
    page.wait_for_selector("#chosen:focus")
    assert 0 <= page.locator("#list li").first.bounding_box()["y"] < 640
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    assert page.evaluate("document.activeElement.hash") == chosen
