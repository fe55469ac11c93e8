"""The metrics of a model's answers, and what its held-out rows lead one to expect."""

from collections import Counter
from pathlib import Path

import pytest
import tickets
import tiny
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families

from clausewise import TextClassifier
from clausewise.calibration.unseen import unseen_rows
from clausewise.core.progress import Reporter
from clausewise.server.app import create_app
from clausewise.server.limits import Limits

FIXTURES = Path(__file__).parent.parent / "fixtures"


def metrics_after(model, *requests):
    """By a metric's name, its value for each `class`, `reason` or `le`; and the results."""
    found = {}
    with TestClient(create_app(model._model(), Limits(), name="model")) as client:
        results = [row for body in requests for row in client.post("/predict", json=body).json()["results"]]
        client.post("/explain", json={"texts": ["An explanation is not counted."]})
        fingerprint = client.get("/info").json()["model"]
        for family in text_string_to_metric_families(client.get("/metrics").text):
            for name, labels, value, *_ in family.samples:
                if labels.pop("model", None) == fingerprint:
                    found.setdefault(name.removeprefix("clausewise_"), {})[next(iter(labels.values()), None)] = value
    return found, results


def test_the_counts_are_those_of_the_answers(trained):
    texts = [*tiny.reviews(30, 5)[0], " ", "zzz qqq xxx"]
    found, rows = metrics_after(trained("sanet"), {"texts": texts}, {"texts": texts[:3], "per_clause": True})
    confidence = [row["confidence"] for row in rows if row["confidence"]]
    assert found["predictions_total"] == Counter(row["prediction"] for row in rows if row["prediction"])
    assert +Counter(found["abstentions_total"]) == Counter(row["abstain_reason"] for row in rows if row["abstain"])
    assert found["abstentions_total"]["blank"] == 1 <= found["abstentions_total"]["unfamiliar"]
    assert found["confidence_count"][None] == 34
    assert found["confidence_sum"][None] == pytest.approx(sum(confidence))
    assert all(count == sum(c <= float(edge) for c in confidence) for edge, count in found["confidence_bucket"].items())


def test_every_series_exists_before_the_first_request(trained):
    found, _ = metrics_after(trained("sanet"))
    assert found["predictions_total"] == {"bad": 0, "good": 0}
    assert found["abstentions_total"] == {"blank": 0, "unsure": 0, "unfamiliar": 0}


@pytest.mark.parametrize(("name", "target"), [("textcnn", None), ("textcnn", 0.9), ("bert", None)])
@pytest.mark.filterwarnings("ignore")
def test_the_held_out_rows_themselves_give_what_is_expected(trained, name, target):
    texts, labels = unseen_rows(trained(name).predictor_, *tiny.reviews(120, 7, noise=0.1), Reporter())
    model = trained(name).calibrate(texts, labels, target_accuracy=target)
    found, _ = metrics_after(model, {"texts": texts})
    assert found["expected_confidence_count"][None] == len(texts)
    assert found["expected_confidence_bucket"] == found["confidence_bucket"]
    assert 0 < sum(found["abstentions_total"].values()) < len(texts)
    for kind in ("prediction", "abstention"):
        shares = {key: count / len(texts) for key, count in found[f"{kind}s_total"].items()}
        assert found[f"expected_{kind}_share"] == pytest.approx(shares)


@pytest.mark.parametrize(
    ("folder", "limits", "classes"),
    [
        ("format-1/sanet", False, False),
        ("format-1/finetuned", False, False),
        ("release-0.1.0/onnx-multi-label", True, False),
        ("release-2763d1d/calibrated-scope", True, True),
        ("release-2763d1d/from-names", True, False),
        ("release-2763d1d/multi-label", True, True),
        ("release-2763d1d/numbers", True, True),
        ("release-2763d1d/uncalibrated", False, False),
        ("release-2763d1d/updated-new-class", True, True),
    ],
)
def test_a_stored_model_expects_only_what_it_knows(folder, limits, classes):
    found, rows = metrics_after(TextClassifier.load(FIXTURES / folder), {"texts": tiny.reviews(8)[0]})
    assert ("expected_abstention_share" in found, "expected_prediction_share" in found) == (limits, classes)
    said = [row["prediction"] if isinstance(row["prediction"], list) else [row["prediction"]] for row in rows]
    assert +Counter(found["predictions_total"]) == Counter(str(label) for own in said for label in own)


@pytest.mark.filterwarnings("ignore")
def test_fast_expects_what_it_said_itself_of_the_held_out_rows():
    model = TextClassifier.load(FIXTURES / "release-2763d1d/early-exits", fast=True)
    own, exact = model.predictor_.calibration.fast.abstention, model.predictor_.calibration.abstention
    (total,) = metrics_after(model)[0]["expected_confidence_sum"].values()
    assert total == own.confidence.sum() != exact.confidence.sum()


def test_an_opinion_model_counts_each_topic_of_a_text(backbone):
    texts = ["the film was great, the meal was dreadful", "the meal was lovely", "we took the bus"] * 8
    model = TextClassifier(backbone("bert"), sentiment=True).fit(texts, None, classes=["film", "meal"])
    found, rows = metrics_after(model, {"texts": [*texts[:3], ""]})
    assert +Counter(found["predictions_total"]) == Counter(name for row in rows for name in row["prediction"] or ())
    assert (found["confidence_count"][None], found["expected_confidence_count"][None] > 0) == (3, True)


def test_each_label_column_is_counted(backbone):
    rows = tickets.tickets(60).assign(size=["small", "large"] * 30)
    model = TextClassifier(backbone("textcnn"), epochs=1).fit(rows["text"], rows[["category", "size"]])
    found, results = metrics_after(model, {"texts": [*rows["text"][:10]]})
    sizes = {name: count for name, count in found["predictions_total"].items() if name.startswith("size")}
    assert (sum(found["predictions_total"].values()), sum(sizes.values())) == (20, 10)
    assert sizes["size: small"] == sum(row["prediction"][1] == "small" for row in results)
    assert sum(found["expected_prediction_share"].values()) == pytest.approx(2)


def test_a_model_has_one_fingerprint_until_it_answers_otherwise(trained, model_folder):
    def fingerprint(model):
        return create_app(model._model(), Limits(), name="model").state.serving.current.drift.fingerprint

    assert fingerprint(TextClassifier.load(model_folder)) == fingerprint(trained("sanet"))
    stricter = TextClassifier.load(model_folder).set_params(target_accuracy=0.99)
    assert len({*map(fingerprint, [trained("sanet"), trained("textcnn"), stricter])}) == 3
