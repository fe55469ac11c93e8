"""The report, in a browser."""

import random

import fresh
import pytest
import tiny

from clausewise import TextClassifier
from clausewise.core.errors import DataWarning

NAMES = {"good": "<b>good</b> $x$", "bad": '"></option><img src=x onerror=alert(1)>'}
MARKUP = "</script><script>alert(1)</script><!-- &amp; {{ 7 * 7 }}, the film was great."
EMOJI = "👨‍👩‍👧 𝒳 é we took the bus, the plot was awful."
ARABIC = "كان الفيلم رائعا، لكن النهاية مملة."
UNBROKEN = "x" * 400 + ", the meal was superb."
ODD = [MARKUP, EMOJI, ARABIC, UNBROKEN]
SIGNATURE = "Sent from my Zorbix"


@pytest.fixture(scope="module")
def model(backbone):
    texts, labels = tiny.reviews(160)
    return TextClassifier(backbone("sanet"), "none", epochs=8).fit(texts, [NAMES[label] for label in labels])


@pytest.fixture(scope="module")
def report(model, tmp_path_factory):
    """The path, and each row's text, label and prediction."""
    texts, labels = fresh.reviews(60, seed=1, noise=0.2)
    texts, labels = [*ODD, *texts], [NAMES[label] for label in ["bad", "good", "good", "bad", *labels]]
    path = tmp_path_factory.mktemp("report") / "report.html"
    model.evaluate(texts, labels, attention=True, explanations=True, report=path)
    return path, list(zip(texts, labels, model.predict(texts), strict=True))


def listed(page):
    while page.is_visible("#more"):
        page.click("#more")
    return page.locator("#list .cw-text").all_text_contents()


def test_markup_in_texts_and_labels_stays_text(report, visit):
    path, rows = report
    page = visit(path)
    assert listed(page) == [text for text, _, _ in rows]
    assert page.locator("img").count() == 0
    assert page.locator("script").count() == 2
    for place in ("#classes tbody th", "#confusion tbody th", "#label option:not([value=''])", "#drivers h3 bdi"):
        assert set(page.locator(place).all_text_contents()) == set(NAMES.values())


def test_scores_and_measures_are_shown(report, visit):
    path, rows = report
    page = visit(path)
    accuracy = sum(label == predicted for _, label, predicted in rows) / len(rows)
    assert page.locator(".tiles dd").first.text_content() == f"{accuracy:.1%}"
    assert page.is_visible("#calibration svg")
    for words in ("Comprehensiveness", "random clause", "longest clause", "Gini", "Uniform"):
        assert words in page.text_content("#measures")


def test_mistakes_come_most_confident_first_even_without_scripts(model, report, browser):
    path, rows = report
    wrong = [text for text, label, predicted in rows if label != predicted]
    confidence = dict(zip(wrong, model.predict_proba(wrong).max(1), strict=True))
    page = browser.new_page(java_script_enabled=False)
    page.goto(path.as_uri())
    shown = [confidence[text] for text in page.locator("#mistakes .cw-text").all_text_contents()]
    assert shown == pytest.approx(sorted(confidence.values(), reverse=True)[:5], abs=1e-4)
    assert page.locator("#mistakes .cw-text:has(mark.s4)").count() == 5


def test_highlights_follow_code_points(report, visit):
    page = visit(report[0])
    page.fill("#search", "👧")
    assert page.locator("#list mark").all_text_contents() == ["👨‍👩‍👧 𝒳 é we took the bus,", "the plot was awful."]


def test_filters_and_search_combine(report, visit):
    path, rows = report
    page = visit(path)
    page.select_option("#outcome", "wrong")
    assert listed(page) == [text for text, label, predicted in rows if label != predicted]
    page.select_option("#outcome", "right")
    page.select_option("#label", label=NAMES["good"])
    page.fill("#search", "  ON  Friday")
    expected = [text for text, label, predicted in rows if label == predicted == NAMES["good"] and "on friday" in text]
    assert listed(page) == expected != []
    page.fill("#search", ".*")
    assert listed(page) == []
    assert page.text_content("#count") == "0 of 64 rows, 0 wrong"


def test_a_cell_of_the_matrix_lists_its_rows_and_clears_other_filters(model, report, visit):
    path, rows = report
    page = visit(path)
    page.fill("#search", "no such words")
    cell = page.locator("#confusion a[data-label='0'][data-predicted='1']")
    cell.click()
    expected = [text for text, *pair in rows if pair == list(model.classes_)]
    assert listed(page) == expected
    assert cell.text_content() == str(len(expected))


def test_a_filter_that_back_restores_applies(report, visit):
    path, rows = report
    page = visit(path)
    page.select_option("#outcome", "wrong")
    page.goto("about:blank")
    page.go_back()
    wrong = [text for text, label, predicted in rows if label != predicted]
    page.wait_for_selector(f"#count:text-matches('^{len(wrong)} of')", timeout=5000)
    assert (page.input_value("#outcome"), listed(page)) == ("wrong", wrong)


def test_a_whole_word_is_not_found_inside_others(model, tmp_path, visit):
    whole, inside = ["So dull.", "it was 'so' (awful)", "很so好"], ["also dull", "a so-so plot", "soë was great"]
    model.evaluate(whole + inside, [NAMES["bad"]] * 6, report=tmp_path / "report.html")
    page = visit(tmp_path / "report.html")
    page.fill("#search", "so")
    assert listed(page) == whole + inside
    page.select_option("#match", "words")
    assert listed(page) == whole
    page.fill("#search", "好")
    assert listed(page) == whole[-1:]


def test_no_table_scrolls_sideways_in_a_small_window(report, visit):
    page = visit(report[0], viewport={"width": 900, "height": 700})
    assert page.locator(".scroll").evaluate_all("all => all.filter(box => box.scrollWidth > box.clientWidth)") == []


def test_arabic_runs_from_the_right(report, visit):
    page = visit(report[0])
    directions = page.locator("#list .cw-text").evaluate_all("all => all.map(p => getComputedStyle(p).direction)")
    assert directions[:4] == ["ltr", "ltr", "rtl", "ltr"]


def test_a_phone_needs_no_sideways_scrolling(report, visit):
    page = visit(report[0], viewport={"width": 340, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 340


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_letters_and_plots_follow_the_theme(report, visit, scheme):
    page = visit(report[0], color_scheme=scheme)

    def light(selector, name):
        value = page.locator(selector).first.evaluate("(node, name) => getComputedStyle(node)[name]", name)
        return sum(map(int, value.removeprefix("rgb(").removesuffix(")").split(","))) > 384

    assert light("body", "backgroundColor") == (scheme == "light")
    assert light("mark", "color") == light("#calibration text", "fill") == (scheme == "dark")


def test_ten_thousand_rows_are_all_searchable_and_a_sample_is_explained(model, tmp_path, visit):
    texts, labels = fresh.reviews(10_000, seed=2, noise=0.1)
    texts[-1] += " Needle."
    model.evaluate(texts, [NAMES[label] for label in labels], report=tmp_path / "big.html")
    assert (tmp_path / "big.html").stat().st_size < 2_000_000
    page = visit(tmp_path / "big.html")
    assert "Evidence is shown for 500 rows" in page.text_content("#sample")
    assert page.locator("*").count() < 2000
    page.fill("#search", "needle")
    assert listed(page) == texts[-1:]
    assert "Row 10000" in page.text_content("#list")


def signed_reviews(count, seed, ending=""):
    """Half of the good rows are signed, and in those only the signature tells the label."""
    rng, (texts, labels) = random.Random(seed), tiny.reviews(count, seed)
    texts = [text + ending for text in texts]
    for row in range(0, count, 4):
        texts[row] = f"{texts[rng.randrange(count // 2) * 2 + 1]} {SIGNATURE}"
    return texts, labels


@pytest.mark.parametrize("method", ["auto", "attention"])
def test_a_planted_shortcut_tops_the_list(backbone, tmp_path, visit, method):
    model = TextClassifier(backbone("textcnn"), "none", epochs=8).fit(*signed_reviews(300, 0))
    texts, labels = signed_reviews(100, 1, ending="..")  # So that none is a training text.
    model.evaluate(texts, labels, method=method, report=tmp_path / "report.html")
    page = visit(tmp_path / "report.html")
    top = page.locator("#drivers [data-class='1'] a").first
    assert top.text_content().lower() == SIGNATURE.lower()
    top.click()
    assert (listed(page), page.input_value("#match")) == (texts[::4], "words")


def test_many_classes_and_unknown_labels(model, tmp_path, visit):
    texts, _ = fresh.reviews(30, seed=1)
    with pytest.warns(DataWarning, match="not in training"):
        model.evaluate(texts, [f"<i>topic {row % 12}" for row in range(30)], report=tmp_path / "report.html")
    page = visit(tmp_path / "report.html", viewport={"width": 340, "height": 700})
    assert "<i>topic 0" in page.locator("p.warning").first.text_content()
    assert page.locator("#confusion tbody tr").count() == 14
    assert page.locator("#confusions tbody tr").count() == 10
    assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_one_right_row_after_a_blank_one_keeps_its_number(model, tmp_path, visit):
    text = "half an emoji \ud83d\x00, the film was great."
    with pytest.warns(DataWarning, match="blank"):
        model.evaluate(["", text], [NAMES["bad"], *model.predict([text])], report=tmp_path / "report.html")
    page = visit(tmp_path / "report.html")
    assert "There are no mistakes" in page.text_content("#mistakes")
    assert "Row 2" in page.text_content("#list")
    assert page.text_content("#list .cw-text").endswith(", the film was great.")


def test_seventy_seven_classes(backbone, tmp_path, visit):
    names = [f"a_request_with_the_long_name_{number:02}" for number in range(77)]
    texts, labels = [f"w{row % 77} about {row}" for row in range(462)], names * 6
    model = TextClassifier(backbone("textcnn"), "none", epochs=4).fit(texts[:308], labels[:308])
    scores = model.evaluate(texts[308:], labels[308:], report=tmp_path / "report.html")
    page = visit(tmp_path / "report.html", viewport={"width": 900, "height": 700})
    assert page.locator("#classes tbody th").all_text_contents() == sorted(
        names, key=lambda name: scores["per_class"][name]["f1"]
    )
    assert sum(map(int, page.locator("#confusion td a").all_text_contents())) == scores["rows"] == 154
    assert page.evaluate("document.documentElement.scrollWidth") == 900
    assert page.locator("#classes tbody bdi").first.evaluate("name => name.getClientRects().length") == 1  # Unbroken.
    commonest = page.locator("#confusions a").first
    commonest.click()
    assert len(listed(page)) == int(commonest.text_content())


def test_several_labels_a_row(backbone, tmp_path, visit):
    known, texts = tiny.reviews(160)[0], fresh.reviews(40, seed=1)[0]
    model = TextClassifier(backbone("textcnn"), "none", epochs=8).fit(known, [*map(tiny.topics, known)])
    labels = [[], *map(tiny.topics, texts[1:])]
    scores = model.evaluate(texts, labels, report=tmp_path / "report.html")
    page = visit(tmp_path / "report.html", viewport={"width": 900, "height": 700})
    assert "Threshold" in page.text_content("#classes") and not page.locator("#confusion").count()
    assert page.text_content("#count") == f"40 of 40 rows, {round(40 * (1 - scores['accuracy']))} wrong"
    assert "label (no label)" in page.locator("#list li").first.text_content()
    page.select_option("#label", label="bus")
    assert listed(page) == [text for text in texts[1:] if "bus" in text]
