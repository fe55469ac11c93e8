"""The cheap model that any other should beat."""

from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from clausewise.core.arrays import Floats
from clausewise.task import Labels, Task
from clausewise.task.examples import Examples
from clausewise.text import split_words


def tfidf_classifier(class_weight: Any = None) -> Any:
    """TF-IDF of words and word pairs with a linear support vector machine, untrained."""
    vectorizer = TfidfVectorizer(tokenizer=_words, token_pattern=None, ngram_range=(1, 2), sublinear_tf=True)
    return make_pipeline(vectorizer, LinearSVC(class_weight=class_weight, random_state=0))


def tfidf_predictions(task: Task, train: Examples, class_weights: Floats | None, texts: list[str]) -> Labels:
    """Train it, with one machine for each label of a multi-label task, and predict the texts."""
    vectorizer, machine = (step for _, step in tfidf_classifier().steps)
    known, new = vectorizer.fit_transform(train.texts), vectorizer.transform(texts)

    def predict(labels: Labels, weights: Any) -> Labels:
        if (labels == labels[0]).all():
            return np.full(len(texts), labels[0])
        return machine.set_params(class_weight=weights).fit(known, labels).predict(new)

    weights = np.ones(len(task.classes)) if class_weights is None else class_weights
    if not task.multi_label:
        return predict(train.labels, dict(enumerate(weights)))
    return np.stack([predict(column, {True: yes}) for column, yes in zip(train.labels.T, weights, strict=True)], axis=1)


def _words(text: str) -> list[str]:
    return [text[start:end] for start, end in split_words(text)]
