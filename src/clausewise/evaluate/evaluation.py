"""Everything that `evaluate` measures, in one result."""

from typing import Any

from clausewise.classifier import TextClassifier
from clausewise.errors import InputError
from clausewise.evaluate.attention import attention_scores
from clausewise.evaluate.labels import label_scores
from clausewise.models.attention_maps import layer_count
from clausewise.training.examples import some, usable


def evaluate(classifier: TextClassifier, texts: Any, labels: Any, *, attention: bool = False) -> dict[str, Any]:
    """Score the rows that have a text and a label."""
    model, reporter = classifier._model, classifier._reporter()
    texts, labels = usable(texts, labels, reporter)
    if not texts:
        raise InputError("There is no row with a text and a label to evaluate.")
    if attention:
        layer_count(model)
    scores = label_scores(labels, classifier.predict_proba(texts), classifier._labels)
    if scores["unseen_labels"]:
        reporter.warn(
            f"These labels were not in training, so their rows count as errors: {some(scores['unseen_labels'])}. "
            f"The model's labels are {some(classifier._labels)}."
        )
    if cut := model.tokenizer.count_cut(texts):
        reporter.note(f"The model's max_length cuts {cut:,} of {len(texts):,} texts.")
    if attention:
        scores["attention"] = attention_scores(model, texts, reporter)
    return scores
