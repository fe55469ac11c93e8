import asyncio
import json
import logging
from concurrent.futures import ThreadPoolExecutor

import pytest
import tiny
from prometheus_client.parser import text_string_to_metric_families

import clausewise
from clausewise.explain.run import UNITS
from clausewise.server import schemas

LONG = " ".join(tiny.reviews(12)[0])


@pytest.mark.parametrize("route", ["predict", "explain"])
@pytest.mark.slow
def test_it_answers_as_the_command_does(client, cli, model_folder, route):
    texts = ["the film was great, we took the bus.", " ", "dull 你好"]
    expected = cli(route, model_folder, *(part for text in texts for part in ("--input", text)))[1]

    def rounded(number):
        return round(float(number), 4)

    results = client.post(f"/{route}", json={"texts": texts}).json(parse_float=rounded)["results"]
    assert results == [json.loads(line, parse_float=rounded) for line in expected.splitlines()]
    assert f"/{route}" in client.get("/openapi.json").json()["paths"]


@pytest.mark.slow
def test_concurrent_requests_get_their_own_answers(client, trained):
    jobs = [tiny.reviews(1 + seed % 4, seed)[0] for seed in range(48)]
    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(lambda texts: client.post("/predict", json={"texts": texts}).json()["results"], jobs))
    for texts, rows in zip(jobs, answers, strict=True):
        expected = trained("sanet").predict_proba(texts)[:, 1]
        assert [row["probabilities"]["good"] for row in rows] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("route", "body", "status", "words"),
    [
        ("predict", {"texts": ["a"] * 6}, 422, "limit is 5"),
        ("predict", {"text": "a"}, 422, "texts"),
        ("predict", {"texts": [1]}, 422, "texts.0"),
        ("predict", {"texts": ["a" * 5000]}, 413, "5,000 bytes"),
        ("explain", {"texts": ["a"], "method": "magic"}, 422, "shapley"),
        ("explain", {"texts": ["a"], "label": "ugly"}, 422, "no class 'ugly'"),
    ],
)
@pytest.mark.slow
def test_bad_requests_name_the_cause(client, route, body, status, words):
    answer = client.post(
        f"/{route}", content=iter([json.dumps(body).encode()]), headers={"Content-Type": "application/json"}
    )
    assert (answer.status_code, words in answer.json()["detail"]) == (status, True)


@pytest.mark.slow
def test_the_token_guards_all_but_health(client):
    wrong = {"Authorization": "Bearer barley"}
    assert client.post("/predict", json={"texts": ["a"]}, headers=wrong).status_code == 401
    assert client.post("/", data={"text": "great"}).status_code == 401
    assert client.get("/health", headers=wrong).status_code == 200
    assert client.head("/health", headers=wrong).status_code == 200


@pytest.mark.slow
def test_a_taken_port_exits_2(client, cli, model_folder):
    code, _, errors = cli("serve", model_folder, "--port", client.base_url.port)
    assert (code, "another --host or --port" in errors) == (2, True)


@pytest.mark.slow
def test_costly_requests_are_refused_with_what_would_pass(client):
    texts, options = tiny.reviews(5)[0], {"method": "shapley", "unit": "word"}
    answer = client.post("/explain", json={"texts": [*texts[:4], LONG], **options})
    assert answer.status_code == 422
    detail = answer.json()["detail"]
    assert "more than 3,000 tokens" in detail
    assert "--max-tokens" in detail
    count = int(detail.partition("Send the first ")[2].split()[0])
    assert client.post("/explain", json={"texts": texts[:count], **options}).status_code == 200
    assert client.post("/explain", json={"texts": texts[: count + 1], **options}).status_code == 422

    detail = client.post("/explain", json={"texts": [LONG], "method": "gradients", "unit": "word"}).json()["detail"]
    assert detail.endswith('split the text. The method "auto" with the unit "clause" costs far less.')
    assert client.post("/explain", json={"texts": [LONG]}).status_code == 200


@pytest.mark.slow
def test_several_classes_give_a_result_each_and_cost_as_many_times(client):
    def ask(seed):
        return client.post("/explain", json={"texts": tiny.reviews(2, seed)[0], "label": ["good", "bad"]}).json()

    with ThreadPoolExecutor(8) as pool:
        for seed, answer in enumerate(pool.map(ask, range(16))):
            expected = [(text, label) for text in tiny.reviews(2, seed)[0] for label in ("good", "bad")]
            assert [(row["text"], row["explained"]) for row in answer["results"]] == expected
    request = {"texts": ["film " * 60], "method": "gradients"}
    assert client.post("/explain", json=request | {"label": ["good"]}).status_code == 200
    assert client.post("/explain", json=request | {"label": ["good", "bad"]}).status_code == 422


@pytest.mark.slow
def test_one_very_long_text_counts_by_its_square_on_every_route(client):
    text = "a " * 1300
    assert client.post("/predict", json={"texts": [text[:520]] * 5}).status_code == 200
    for answer in (
        client.post("/predict", json={"texts": [text]}),
        client.post("/explain", json={"texts": [text]}),
        client.post("/", data={"text": text, "token": "sesame"}),
    ):
        assert (answer.status_code, "Shorten or split the text" in answer.text) == (422, True)


@pytest.mark.slow
def test_invalid_utf8_is_named(client):
    body = '{"texts": ["café"]}'.encode("latin-1")
    for answer in (
        client.post("/predict", content=body, headers={"Content-Type": "application/json"}),
        client.post("/", content=b"token=sesame&text=caf%E9"),
        client.post("/", content=b"token=sesame&text=caf\xe9"),
    ):
        assert (answer.status_code, "not valid UTF-8" in answer.text) == (400, True)


@pytest.mark.slow
def test_info_says_which_model_answers(client):
    info = client.get("/info").json()
    assert f'model="{info.pop("model")}"' in client.get("/metrics").text
    assert info == {
        "name": "model",
        "labels": ["bad", "good"],
        "task": "single-label",
        "sentiment": False,
        "backbone": "sanet",
        "text_columns": ["text"],
        "features": [],
        "feature_kinds": {},
        "version": clausewise.__version__,
        "limits": {"max_bytes": 5000, "max_texts": 5, "max_queue": 256, "max_tokens": 3000},
    }


def test_info_holds_no_path_of_a_local_encoder(local, trained, encoder_folder):
    async def scenario():
        async with local(trained("bert").predictor_) as client:
            return (await client.get("/info")).json()

    assert asyncio.run(scenario())["backbone"] == f"./{encoder_folder('bert').name}"


@pytest.mark.slow
def test_answers_match_their_schemas(client):
    texts = ["the film was great, we took the bus.", " ", "zzz qqq"]
    answers = [
        (schemas.Info, client.get("/info")),
        (schemas.Refusal, client.post("/predict", json={})),
        (schemas.Predictions, client.post("/predict", json={"texts": texts})),
        (schemas.Predictions, client.post("/predict", json={"texts": texts, "per_clause": True})),
        *((schemas.Explanations, client.post("/explain", json={"texts": texts, "unit": unit})) for unit in UNITS),
    ]
    for schema, answer in answers:  # A key that the schema lacks would be dropped.
        assert (
            schema.model_validate_json(answer.text, strict=True).model_dump(mode="json", exclude_unset=True)
            == answer.json()
        )
    published = client.get("/openapi.json").json()["components"]["schemas"]
    assert {schema.__name__ for schema, _ in answers} <= set(published)
    assert published["ExplainRequest"]["properties"]["unit"]["enum"] == list(UNITS)


def test_the_log_and_the_metrics_count_requests_and_hold_nothing_of_a_client(local, trained, caplog):
    async def scenario():
        async with local(trained("sanet").predictor_, token="sesame") as client:
            assert (await client.get("/metrics")).status_code == (await client.get("/info")).status_code == 401
            client.headers["Authorization"] = "Bearer sesame"
            await client.post("/predict?secret", json={"texts": ["secret film", "secret"]})
            await client.post("/explain", json={"texts": ["secret"], "label": "secret"})
            await client.request("SECRET", "/secret")
            return (await client.get("/metrics")).text

    with caplog.at_level(logging.INFO, "clausewise.server"):
        text = asyncio.run(scenario())
    lines = [record.getMessage().split() for record in caplog.records if record.name == "clausewise.server"]
    assert [line[1:4] for line in lines[2:]] == [
        ["POST", "/predict", "200"],
        ["POST", "/explain", "422"],
        ["other", "other", "404"],
        ["GET", "/metrics", "200"],
    ]
    assert lines[2][5:] == ["texts=2", "tokens=3"]
    assert not any(word in f"{lines} {text}".lower() for word in ("secret", "sesame"))
    samples = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert samples["clausewise_requests_total", "POST", "/predict", "200"] == 1
    assert samples["clausewise_request_seconds_count", "/explain"] == 1
    assert samples["clausewise_texts_total", "/predict"] == 2
    assert samples["clausewise_tokens_total", "/predict"] == 3


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *((host, 200) for host in ("localhost", "LOCALHOST:80", "127.0.0.1:8000", "[::1]:8000", "proxy.test:443")),
        *((host, 400) for host in ("other.test", "localhost.other.test", "127.0.0.1.other.test", "[", "")),
    ],
)
def test_the_host_must_be_this_machine_or_allowed(local, trained, host, status):
    async def scenario():
        async with local(trained("sanet").predictor_, hosts=["Proxy.test"]) as client:
            return await client.get("/info", headers={"Host": host})

    assert asyncio.run(scenario()).status_code == status


@pytest.mark.slow
def test_the_command_checks_the_host_unless_the_token_comes_with_it(client):
    answer = client.get("/", headers={"Host": "proxy.test", "Authorization": ""})
    assert (answer.status_code, "--allow-host" in answer.text) == (400, True)
    assert client.get("/info", headers={"Host": "proxy.test"}).status_code == 200


@pytest.mark.slow
def test_each_clause_gets_a_label_on_request_and_on_the_page(client):
    text = "the film was great but the meal was dreadful"
    (plain,) = client.post("/predict", json={"texts": [text]}).json()["results"]
    (row,) = client.post("/predict", json={"texts": [text], "per_clause": True}).json()["results"]
    assert (row["found"], row["prediction"], "found" in plain) == (["good", "bad"], plain["prediction"], False)
    page = client.post("/", data={"text": text, "unit": "labels", "token": "sesame"}).text
    remark = f", abstains: {reason}" if (reason := row["spans"][1]["abstain_reason"]) else ""
    assert f'data-label="bad{remark}">but the meal was dreadful</mark>' in page
