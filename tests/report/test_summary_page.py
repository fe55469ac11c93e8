"""The page of `summarize`, in a browser."""

import copy

import msgspec
import pytest
import tiny

from clausewise.analysis.summary import Summary
from clausewise.report.summary_page import summary_page

pytestmark = pytest.mark.slow

MARKUP = '"></svg><img src=x onerror=alert(1)>{{ 7 * 7 }}'
TEXTS = [text for month in range(4) for text in ["the meal was great"] * (10 + 20 * month) + ["the plot was dull"] * 40]
DATES = [
    f"2024-0{month}-15" for count, month in zip((50, 70, 90, 110), (1, 2, 3, 5), strict=True) for _ in range(count)
]


@pytest.fixture(scope="module")
def report(trained, tmp_path_factory):
    path = tmp_path_factory.mktemp("summary") / "summary.html"
    return path, trained("textcnn").summarize(TEXTS, by=DATES, labelled=tiny.reviews(200, 5, noise=0.05), report=path)


def written(summary, folder):
    (folder / "page.html").write_text(summary_page(msgspec.convert(summary, Summary), MARKUP, MARKUP), encoding="utf-8")
    return folder / "page.html"


def test_bars_and_intervals_are_drawn_to_the_scale_of_their_axis(report, visit):
    page, classes = visit(report[0]), report[1]["classes"]
    top = float(page.locator("#shares .axis span").last.text_content().rstrip("%")) / 100
    assert page.locator("#shares tbody tr").count() == 2
    for row in page.locator("#shares tbody tr").all():
        found = classes[row.locator("th").text_content()]
        track, fill, interval = (row.locator(name).bounding_box() for name in (".track", ".fill", ".range"))
        drawn = [fill["width"], interval["x"] - track["x"], interval["x"] + interval["width"] - track["x"]]
        expected = [found["share"], *found["interval"]]
        assert [top * length / track["width"] for length in drawn] == pytest.approx(expected, abs=0.005)
        assert row.locator("td.share").text_content() == f"{found['share']:.1%}"


def test_a_rising_class_is_named_first_and_drawn_on_an_axis_of_time(report, visit):
    page = visit(report[0])
    assert "“good” rose" in page.locator("#findings").inner_text()
    dots = [dot.bounding_box() for dot in page.locator(".timeline.rising .dot").all()]
    assert [dot["y"] for dot in dots] == sorted((dot["y"] for dot in dots), reverse=True)
    assert (dots[3]["x"] - dots[2]["x"]) / (dots[1]["x"] - dots[0]["x"]) == pytest.approx(61 / 31, abs=0.02)
    page.click("#numbers summary")
    assert page.locator("#numbers tbody th").all_inner_texts() == ["2024-01", "2024-02", "2024-03", "2024-05"]


def test_users_text_stays_text_and_many_classes_fold_away_on_a_dark_phone(report, visit, tmp_path):
    summary = copy.deepcopy(report[1])
    found = summary["classes"]["good"]
    quotes = [{"row": 7, "start": 0, "end": 1, "text": MARKUP + "x" * 300}]
    reasons = [found["reasons"][0] | {"title": MARKUP, "words": ["<b>"], "quotes": quotes, "interval": [1, 999]}] * 2
    summary["classes"] = {f"{MARKUP}_{number}": found | {"reasons": reasons} for number in range(30)}
    group = {"rows": 5, "classes": summary["classes"]}
    summary["by"] = {"column": MARKUP, "period": None, "groups": {MARKUP: group, "": group}, "trend": None}
    summary["by"]["differences"] = [{"group": MARKUP, "label": f"{MARKUP}_29", "verdict": "higher"}]
    summary |= {"unfamiliar": reasons, "unfamiliar_rows": 9, "unfamiliar_sampled": 9, "warnings": [MARKUP]}
    page = visit(written(summary, tmp_path), {"width": 360, "height": 700}, "dark")
    assert page.locator("img, script, .words b").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(18, 21, 26)"
    assert page.locator(".comparison").first.locator("tbody th").all_text_contents() == [MARKUP, "(blank)"]
    assert page.locator(".comparison:has(.higher) h3").all_inner_texts() == [f"{MARKUP}_29"]
    assert (
        f"Where {MARKUP} is “{MARKUP}”, the class “{MARKUP}_29” is more common"
        in page.locator("#findings").inner_text()
    )
    assert page.locator("#shares tbody tr:visible").count() == 15
    page.get_by_text("Show 15 more classes").click()
    assert page.locator("#shares tbody tr:visible").count() == 30
    second = page.locator("#unfamiliar details").last
    assert second.locator(".count").text_content() == "about 160" and not second.locator("blockquote").is_visible()
    second.locator("summary").click()
    assert second.locator("blockquote").inner_text() == f"{quotes[0]['text']} row 7"


def test_uncorrected_shares_say_so_and_have_no_interval(report, visit, tmp_path):
    summary = copy.deepcopy(report[1]) | {"corrected": False, "errors": None}
    for holder in (summary, *summary["by"]["groups"].values()):
        for found in holder["classes"].values():
            found["interval"] = None
    page = visit(written(summary, tmp_path))
    assert "(uncorrected)" in page.locator("#findings").inner_text()
    assert "Uncorrected" in page.locator("#shares thead").inner_text()
    assert page.locator(".range").count() == 0
