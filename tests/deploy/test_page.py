import pytest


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
