import pytest
from playwright.sync_api import expect


@pytest.mark.slow
def test_a_person_types_a_text_and_sees_its_evidence(browser, client):
    page, text, requests = browser.new_page(), "the film was great, <img src=x onerror=alert(1)> 👍🏽", []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(str(client.base_url))
    page.get_by_label("Try a text").fill(text)
    page.get_by_label("Token").fill("sesame")
    page.get_by_role("button", name="Classify").click()
    assert (
        page.locator(".cw-prediction").inner_text()
        == client.post("/predict", json={"texts": [text]}).json()["results"][0]["prediction"]
    )
    assert page.locator(".cw-text").inner_text() == page.get_by_label("Try a text").input_value() == text
    assert page.locator(".cw-text mark").all_inner_texts() == ["the film was great,", text.partition(", ")[2]]
    assert page.locator("img").count() == 0
    assert {url.rstrip("/") for url in requests} == {str(client.base_url).rstrip("/")}


@pytest.fixture
def page(browser, client):
    page = browser.new_page()
    page.goto(str(client.base_url))
    page.get_by_label("Token").fill("sesame")
    yield page
    page.close()


def classify(page, text):
    page.get_by_label("Try a text").fill(text)
    page.get_by_role("button", name="Classify").click()


def assert_shows(page, text):
    expect(page.locator(".cw-text")).to_have_text(text)
    expect(page.get_by_label("Try a text")).to_have_value(text)


def test_back_and_forward_show_the_earlier_answers(page):
    for text in ("the film was great", "the plot was dull"):
        classify(page, text)
        assert_shows(page, text)
    page.go_back()
    assert_shows(page, "the film was great")
    page.go_forward()
    page.goto(f"{page.url}health")
    page.go_back()
    assert_shows(page, "the plot was dull")
    page.reload()
    assert_shows(page, "the plot was dull")


def test_a_refusal_is_a_sentence_and_the_text_stays(page):
    classify(page, text := "so very long " * 100_000)
    expect(page.get_by_role("alert")).to_contain_text("the server accepts 5,000. Shorten or split it.")
    assert page.get_by_label("Try a text").input_value() == text
    page.get_by_label("Token").fill("barley")
    classify(page, "great")
    expect(page.get_by_role("alert")).to_have_text("That is not the server's token.")


def test_labels_for_clauses_say_when_the_model_abstains(page, client):
    page.get_by_label("Show").select_option("labels")
    classify(page, text := "Das Essen war gut. Der Kellner war unhöflich.")
    (row,) = client.post("/predict", json={"texts": [text]}).json()["results"]
    assert row["abstain_reason"] == "unfamiliar"
    expect(page.locator(".cw-abstains")).to_have_text("abstains: unfamiliar")
