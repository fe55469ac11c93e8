"""The rows that `predict` and `explain` give, on the command line and from the server."""

from collections.abc import Sequence
from typing import Any

from clausewise.classifier import TextClassifier
from clausewise.data import is_blank
from clausewise.explain.explanation import Explanation


def prediction_rows(classifier: TextClassifier, texts: Sequence[str]) -> list[dict[str, Any]]:
    """`prediction`, `confidence`, `probabilities` and `abstain`. The first three are None for a blank text."""
    labels, names = classifier._labels, [str(label) for label in classifier._labels]
    results = zip(texts, classifier.predict_proba(texts).tolist(), classifier.abstains(texts).tolist(), strict=True)
    rows = []
    for text, shares, abstain in results:
        row: dict[str, Any] = dict.fromkeys(["prediction", "confidence", "probabilities"])
        if not is_blank(text):
            row["confidence"] = max(shares)
            row["prediction"] = labels[shares.index(row["confidence"])]
            row["probabilities"] = dict(zip(names, shares, strict=True))
        rows.append({**row, "abstain": abstain})
    return rows


def explanation_row(explanation: Explanation) -> dict[str, Any]:
    """The explanation's JSON, with `abstain`."""
    return explanation.to_dict() | {"abstain": explanation.confidence is None}
