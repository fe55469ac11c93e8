"""Records in a request: a model's text columns and features, and the sender's ids."""

import pytest
import tiny
from fastapi.testclient import TestClient

from clausewise import TextClassifier
from clausewise.server.app import create_app
from clausewise.server.limits import Limits

RECORD = {"subject": "the plot", "body": "we took the bus, it rained all day", "channel": "chat", "price": 1.5}


@pytest.fixture(scope="module")
def router(backbone):
    texts, _ = tiny.reviews(200)
    rows = [
        {"subject": text.split(",")[0], "body": text, "channel": ["chat", "phone"][at % 3 > 0], "price": at % 7}
        for at, text in enumerate(texts)
    ]
    labels = ["urgent" if (row["channel"] == "phone") != (at % 9 == 0) else "later" for at, row in enumerate(rows)]
    return TextClassifier(backbone("textcnn"), epochs=2).fit(rows, labels, features=["channel", "price"])


@pytest.fixture(scope="module")
def client(router):
    with TestClient(create_app(router.predictor_, Limits(), name="router")) as client:
        yield client


def test_info_lists_the_columns(client):
    info = client.get("/info").json()
    assert (info["text_columns"], info["features"]) == (["subject", "body"], ["channel", "price"])
    assert info["feature_kinds"] == {"channel": "category", "price": "number"}


def test_records_are_answered_as_in_python_and_keep_their_ids(client, router):
    records = [RECORD | {"id": 7, "note": "x"}, RECORD | {"channel": "Phone", "price": None, "ticket_id": "T-2"}]
    first, second = results = client.post("/predict", json={"records": records}).json()["results"]
    assert (first["id"], second["ticket_id"], first["text"]) == (7, "T-2", f"the plot\n{RECORD['body']}")
    assert "note" not in first and first["probabilities"]["urgent"] < second["probabilities"]["urgent"]
    assert [row["probabilities"]["urgent"] for row in results] == pytest.approx(router.predict_proba(records)[:, 1])

    records[1]["id"] = 8
    results = client.post("/explain", json={"records": records, "label": ["later", "urgent"]}).json()["results"]
    assert [row["id"] for row in results] == [7, 7, 8, 8]
    assert results[3]["features"] == pytest.approx(router.explain(records, label="urgent")[1].features)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"texts": ["a"]}, "reads 'channel' and 'price' beside the text"),
        ({"records": [RECORD, {"body": "a", "channel": "chat", "price": 1}]}, "record 2 lacks 'subject'"),
        ({"records": [{"subject": "", "body": "a", "chanel": "chat", "price": 1}]}, "record 1 lacks 'channel'"),
        ({"records": [RECORD | {"price": "dear"}]}, "records, row 1, column 'price': 'dear' is not a number"),
        ({"records": [RECORD | {"price": 10**400}]}, "column 'price'"),
        ({"records": [RECORD | {"channel": {"a": 1}}]}, "column 'channel'"),
        ({"records": [RECORD | {"body": ["a"]}]}, "the text is a list"),
        ({"records": ["a"]}, "records.0"),
        ({"records": [RECORD], "texts": ["a"]}, "either texts or records"),
        ({}, "either texts or records"),
    ],
)
def test_a_bad_record_is_named(client, body, words):
    answer = client.post("/predict", json=body)
    assert answer.status_code == 422 and words in answer.json()["detail"]


def test_a_model_of_bare_texts_takes_records_with_a_text(trained):
    with TestClient(create_app(trained("sanet").predictor_, Limits(), name="plain")) as client:
        assert client.get("/info").json()["text_columns"] == ["text"]
        (result,) = client.post("/predict", json={"records": [{"id": "a", "text": "lovely"}]}).json()["results"]
        assert result == {"id": "a", **client.post("/predict", json={"texts": ["lovely"]}).json()["results"][0]}


def test_the_page_asks_for_each_feature(client):
    page = client.post("/", data={"text": "we took the bus", "cell-0": "<i>chat", "cell-1": "2,5"}).text
    assert 'value="&lt;i&gt;chat"' in page and "price: 2.5" in page
    assert "is not a number" in client.post("/", data={"text": "a", "cell-1": "dear"}).text
