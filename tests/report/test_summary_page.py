"""The page of `summarize`, in a browser."""

import re

import planted_summary as planted
import pytest
import tickets
import tiny
from playwright.sync_api import expect

from clausewise import TextClassifier
from clausewise.analysis.summary_parts import LevelShare
from clausewise.api.summarize import summarize
from clausewise.report import pages
from clausewise.report.summary_page import summary_page

pytestmark = pytest.mark.slow

MARKUP = '"></script></select><img src=x onerror=alert(1)>{{ 7 * 7 }}'
PHONE = {"width": 360, "height": 700}
TEXTS = [text for month in range(4) for text in ["the meal was great"] * (10 + 20 * month) + ["the plot was dull"] * 40]
DATES = [
    f"2024-0{month}-15" for count, month in zip((50, 70, 90, 110), (1, 2, 3, 5), strict=True) for _ in range(count)
]


def written(summary, folder, name="reviews.xlsx"):
    (folder / "page.html").write_text(summary_page(summary, name, name), encoding="utf-8")
    return folder / "page.html"


@pytest.fixture
def page(visit, tmp_path):
    return visit(written(planted.summary(), tmp_path))


@pytest.fixture(scope="module")
def plain(trained):
    """Of a model that reads no sentiment."""
    labelled = tiny.reviews(200, 5, noise=0.05)
    return summarize(trained("textcnn").predictor_, TEXTS, by=DATES, labelled=labelled, report=None)


def counts_and_their_rows(page):
    """Each link that shows a count, and the number of rows that it opens."""
    return page.evaluate(
        r"""() => [...document.querySelectorAll('a[href^="#rows?"]')].flatMap((link) => {
            const count = (link.querySelector(".count") ?? link).textContent.match(/^(?:Read )?(\d+)(?: texts?)?$/);
            link.click();
            return count ? [[link.hash, Number(count[1]), parseInt(document.getElementById("count").textContent)]] : [];
        })"""
    )


def listed(page):
    return page.locator("#list .cw-row")


def test_each_opening_sentence_leads_to_its_chart_and_its_rows(page):
    findings = page.locator("#findings li")
    assert findings.locator(".sentence").all_inner_texts() == [each.text for each in planted.summary().findings()]
    assert findings.count() == 5
    for link in findings.locator("a:first-child").all():
        link.click()
        expect(page.locator(":target")).to_be_in_viewport()
    change = findings.filter(has_text="rose")
    change.get_by_role("link", name="See the chart").click()
    assert page.locator(":target h3").inner_text() == change.locator(".sentence").inner_text()
    change.get_by_role("link", name="Read 48 texts").click()
    assert page.locator("#list mark").all_inner_texts() == [planted.COLD] * 48
    assert page.locator("#chosen").inner_text() == "food · Complaints · Mar 2024 to May 2024"


def test_every_count_opens_as_many_rows(page, visit, plain, tmp_path_factory):
    found = counts_and_their_rows(page)
    assert len(found) > 30 and [each for each in found if each[1] != each[2]] == []
    found = counts_and_their_rows(visit(written(plain, tmp_path_factory.mktemp("plain"))))
    assert len(found) > 8 and [each for each in found if each[1] != each[2]] == []


def test_a_parent_opens_the_rows_of_all_its_classes(visit, backbone, tmp_path):
    rows = tickets.tickets()
    model = TextClassifier(backbone("textcnn"), epochs=6).fit(rows.text, rows[tickets.LEVELS])
    page = visit(written(summarize(model.predictor_, tickets.tickets(160, 1).text, report=None), tmp_path))
    assert page.locator("#level-1 tbody th").count() == len(tickets.TREE)
    page.locator("#level-1").get_by_role("link", name="billing").click()
    expect(page.locator("#chosen")).to_have_text("billing")
    assert [each for each in counts_and_their_rows(page) if each[1] != each[2]] == []


def test_every_count_of_the_opinions_that_a_model_found_opens_as_many_rows(trained, visit, tmp_path):
    texts, labels = tiny.reviews(60, 4)
    stars, days = [5 if label == "good" else 1 for label in labels], DATES[::5][:60]
    summarize(trained("textcnn").predictor_, texts, by=days, rating=stars, report=tmp_path / "page.html")
    page = visit(tmp_path / "page.html")
    assert page.locator(".opinions").count() == 1
    found = counts_and_their_rows(page)
    assert len(found) > 12 and [each for each in found if each[1] != each[2]] == []


def test_a_theme_counts_a_text_once_and_comes_after_the_topics(visit, tmp_path):
    summary = planted.summary()
    summary.levels = {"theme": {"dinner": LevelShare(158, 158 / 162, None, ["food", "staff"])}}
    page = visit(written(summary, tmp_path))
    assert page.locator("section").first.get_attribute("id") == "topics"
    page.get_by_text("The same by theme").click()
    complaining = sum(bool({planted.COLD, planted.RUDE} & {*review.clauses}) for review in planted.reviews())
    page.locator(".coarse").get_by_role("link", name=str(complaining), exact=True).click()
    expect(page.locator("#count")).to_have_text(f"{complaining} rows.")
    assert page.locator("#chosen").inner_text() == "dinner · Complaints"


def test_a_quote_opens_its_whole_text_with_its_line_id_and_date(page):
    page.locator("#by-1-1 cite a").click()
    assert listed(page).locator(".cw-head > *").all_inner_texts() == [
        "Row 288, id R143, 2024-05-24",
        "stars: 3",
        "branch: south",
    ]
    assert listed(page).locator(".cw-text").inner_text() == f"{planted.KIND} {planted.COLD}"
    assert listed(page).locator("mark").inner_text() == planted.COLD


def test_the_rows_can_be_narrowed_searched_and_ordered(page):
    page.locator("#topics tbody tr", has_text="staff").locator(".side.negative a").click()
    expect(listed(page)).to_have_count(40)
    assert "2024-05-25" in listed(page).first.inner_text()
    page.get_by_label("Month").last.select_option(label="Jan 2024")
    expect(listed(page)).to_have_count(10)
    page.get_by_label("Order").select_option("lowest")
    assert listed(page).locator("b").all_inner_texts() == ["stars: 2"] + ["stars: 4"] * 9
    page.reload()
    expect(listed(page)).to_have_count(10)
    page.fill("#search", "r36")
    expect(page.locator("#count")).to_have_text("Found in 1 of 10 rows.")


def test_a_sample_is_in_a_random_order_and_names_what_was_found(page):
    page.get_by_role("link", name="random order").click()
    lines = [int(re.findall(r"\d+", head)[0]) for head in listed(page).locator(".cw-head").all_inner_texts()]
    assert len(lines) == 50 and lines not in (sorted(lines), sorted(lines, reverse=True))
    assert page.locator("#list mark", has_text="kind").first.get_attribute("title") == "staff: praise"


def test_the_keyboard_walks_a_chart_opens_a_period_and_comes_back(page):
    page.locator("#by-1-1 .period").first.focus()
    for key in ("ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(listed(page)).to_have_count(24)
    expect(page.locator("#chosen")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator("#by-1-1 .period").nth(2)).to_be_focused()
    page.go_forward()
    expect(listed(page).first).to_be_visible()
    page.get_by_role("button", name="Close").click()
    expect(page.locator("#rows")).to_be_hidden()


def test_a_change_is_drawn_to_scale_on_an_axis_of_time(page):
    chart = page.locator("#by-1-1")
    assert chart.locator(".upward span").all_inner_texts() == ["60%", "30%", "0%"]
    heights = chart.locator(".period").evaluate_all(
        "links => links.map((link) => parseFloat(getComputedStyle(link, '::before').height) / link.clientHeight)"
    )
    assert heights == pytest.approx([1 / 6, 1 / 6, 1, 1], abs=0.01)
    lefts = [period.bounding_box()["x"] for period in chart.locator(".period").all()]
    assert (lefts[3] - lefts[2]) / (lefts[1] - lefts[0]) == pytest.approx(61 / 31, abs=0.02)
    assert chart.locator(".levels small").all_inner_texts() == ["8 of 80 texts", "48 of 80 texts"]
    assert "leave out 2 texts without a usable date" in page.locator("#by-1").inner_text()
    assert page.locator("#by-2-1 tr .share").all_inner_texts() == ["50.0%", "0.0%"]


def test_complaints_and_praise_share_a_scale_and_an_unclear_cost_says_so(page):
    sides = page.locator("#topics td.side").all()
    widths = [side.locator("i").bounding_box()["width"] / int(side.inner_text()) for side in sides]
    assert widths == pytest.approx([widths[0]] * 4, rel=0.02)
    food, staff = page.locator("#cost tbody tr").all_inner_texts()
    assert "0.70" in food and "−2.0 (−2.2 to −1.8)" in food
    assert "may be chance" in staff and "may be chance" not in food
    assert "not proof of a cause" in page.locator("#cost").inner_text()
    assert "has not been measured" in page.locator("#trust").inner_text()


def test_users_text_stays_text_and_many_topics_fold_away_on_a_dark_phone(visit, tmp_path):
    summary = planted.summary([f"{MARKUP}_{number}" for number in range(77)], MARKUP, MARKUP + "x" * 200)
    page = visit(written(summary, tmp_path, MARKUP), PHONE, "dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(18, 21, 26)"
    assert page.locator("#topics tbody tr:visible").count() == 15
    page.get_by_text("Show 62 more topics").click()
    assert page.locator("#topics tbody tr:visible").count() == 77
    page.evaluate("document.querySelectorAll('details').forEach((details) => details.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    page.locator("#reasons .reasons a").first.click()
    assert listed(page).first.locator(".cw-text:not(.lead)").inner_text().startswith(MARKUP)
    assert MARKUP in page.locator("#chosen").inner_text()
    assert page.locator("#rows").evaluate("panel => panel.scrollWidth") == PHONE["width"]
    assert page.locator("img").count() == 0 and page.locator("script").count() == 2


def test_paper_has_every_topic_and_no_controls_or_else_the_open_rows(visit, tmp_path):
    page = visit(written(planted.summary([f"topic {number}" for number in range(30)]), tmp_path))
    page.emulate_media(media="print")
    assert page.locator("#topics tbody tr").last.evaluate("row => row.checkVisibility()")
    assert page.locator(":is(nav, .leads, select):visible").count() == 0
    page.evaluate("location.hash = '#rows?topic=0'")
    expect(listed(page).first).to_be_visible()
    assert not page.locator("#findings").is_visible()
    page.emulate_media(media="screen")


def test_a_very_large_file_lists_a_sample_and_says_so(visit, tmp_path, monkeypatch):
    monkeypatch.setattr(pages, "_MOST_CHARACTERS", 5000)
    page = visit(written(planted.summary(), tmp_path))
    kept = re.search(r"lists only a random (\d+)", page.locator("#trust").inner_text())[1]
    page.get_by_role("link", name="162 texts").click()
    expect(page.locator("#count")).to_have_text(f"{kept} rows in this page's sample.")
    page.keyboard.press("Escape")
    page.locator("#by-1-1 cite a").click()
    expect(listed(page)).to_contain_text("R143")


def test_corrected_shares_and_their_intervals_are_drawn_to_the_scale_of_their_axis(plain, visit, tmp_path):
    page = visit(written(plain, tmp_path))
    top = float(page.locator("#topics .axis span").last.text_content().rstrip("%")) / 100
    assert page.locator("#topics tbody tr").count() == 2
    for row in page.locator("#topics tbody tr").all():
        found = plain.classes[row.locator("th").text_content()]
        track, fill, interval = (row.locator(name).bounding_box() for name in (".track", ".fill", ".range"))
        drawn = [fill["width"], interval["x"] - track["x"], interval["x"] + interval["width"] - track["x"]]
        expected = [found.share, *found.interval]
        assert [top * length / track["width"] for length in drawn] == pytest.approx(expected, abs=0.005)
        assert row.locator("td.share").text_content() == f"{found.share:.1%}"
    page.click(".numbers summary")
    assert page.locator(".numbers tbody th").all_inner_texts() == ["Jan 2024", "Feb 2024", "Mar 2024", "May 2024"]


@pytest.mark.parametrize("by", [None, ["2024-01-05"] * 8, ["a"] * 8, [""] * 8], ids=["none", "day", "group", "blank"])
def test_a_few_texts_with_nothing_to_compare_still_make_a_page(trained, visit, tmp_path, by):
    model, texts = trained("textcnn").predictor_, tiny.reviews(8, 9)[0]
    summarize(model, texts, by=by, rating=[4, 5] * 4, sentiment=False, report=tmp_path / "page.html")
    page = visit(tmp_path / "page.html")
    assert page.locator("#cost, .shift, .overview").count() == 0
    assert page.locator(".by").count() == (by is not None)
    page.get_by_role("link", name="8 texts").first.click()
    expect(listed(page)).to_have_count(8)
