"""The page of explanations, the notebook's fragment and the page of attention, in a browser."""

import numpy as np

from clausewise import Explanation
from clausewise.api.attention import AttentionMap
from clausewise.explain.explanation import ScoredSpan
from clausewise.report.pages import explanations_fragment, write_explanations
from clausewise.report.plots import save_attention

LABEL = "<img src=x onerror=alert(1)>"


def explained(parts, prediction="good", method="shapley", about=None):
    spans, start = [], 0
    for part, score in parts.items():
        spans.append(ScoredSpan(start, start + len(part), score))
        start += len(part) + 1
    return Explanation(" ".join(parts), prediction, 0.9, method, "clause", about or prediction, spans)


ROWS = [
    explained({"😀 <u>Slow</u>,": -1.0, "but </script>\nlovely.": 2.0}),
    Explanation(" ", None, None, "shapley", "clause", None, []),
    explained({"השירות היה איטי,": 1.0, "y" * 300: 0.0}, LABEL, about="good"),
]
HEADED = [*zip("123", ROWS, strict=True)]


def test_the_page_shows_texts_and_labels_as_they_are(tmp_path, visit):
    assert write_explanations(iter(HEADED), tmp_path / "page.html", subtitle=LABEL) == 3
    page = visit(tmp_path / "page.html", viewport={"width": 340, "height": 700})
    assert page.locator(".cw-text").all_text_contents() == [row.text for row in ROWS]
    assert page.locator(".cw-prediction").all_text_contents() == ["good", LABEL]
    assert page.locator(".cw-text mark.against").all_text_contents() == ["😀 <u>Slow</u>,"]
    assert "evidence is about good" in page.locator(".cw-head").last.text_content()
    assert page.locator("img, u").count() == 0
    assert page.locator(".cw-text").last.evaluate("node => getComputedStyle(node).direction") == "rtl"
    assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_the_page_filters_and_searches(tmp_path, visit):
    write_explanations(HEADED, tmp_path / "page.html")
    page = visit(tmp_path / "page.html")
    page.fill("#search", "SLOW")
    assert page.locator(".cw-text:visible").all_text_contents() == [ROWS[0].text]
    assert page.text_content("#count") == "1 of 3 texts"
    page.fill("#search", "")
    page.select_option("#predicted", LABEL)
    assert page.locator(".cw-text:visible").all_text_contents() == [ROWS[2].text]


def test_a_page_without_rows_says_so(tmp_path, visit):
    assert write_explanations([], tmp_path / "page.html") == 0
    assert "There are no rows" in visit(tmp_path / "page.html").text_content("main")


def test_a_fragment_leaves_the_notebook_as_it_is(tmp_path, visit):
    fragment = explanations_fragment(ROWS)
    (tmp_path / "notebook.html").write_text(f'<meta charset="utf-8"><mark id="own">a</mark>{fragment}', "utf-8")
    page = visit(tmp_path / "notebook.html")
    assert page.locator("script, img").count() == 0
    assert page.locator("#own").evaluate("node => getComputedStyle(node).backgroundColor") == "rgb(255, 255, 0)"
    assert page.locator(".cw-text").all_text_contents() == [row.text for row in ROWS]


def test_attention_is_not_shown_as_for_or_against():
    fragment = explanations_fragment([explained({"Slow,": 0.4, "but lovely.": 0.6}, method="attention")])
    assert '<mark class="weight s4" title="0.60">but lovely.</mark>' in fragment
    assert '<mark class="for' not in fragment


def test_the_page_of_attention_has_the_words_on_both_axes(tmp_path, visit):
    words = ["$5", "$\\frac$", "好", "<script>alert(1)</script"]
    save_attention(AttentionMap(words, np.eye(4), 2), tmp_path / "map.html")
    page = visit(tmp_path / "map.html", viewport={"width": 340, "height": 700})
    drawn = page.locator("svg text").all_text_contents()
    assert [drawn.count(word) for word in words] == [2] * 4
    assert page.locator("svg image").first.bounding_box()["width"] > 100
    assert page.locator("script").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 340
