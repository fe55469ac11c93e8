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
    """Train it, with one machine for each question, and predict the texts."""
    vectorizer, machine = (step for _, step in tfidf_classifier().steps)
    known, new = vectorizer.fit_transform(train.texts), vectorizer.transform(texts)

    weights = np.ones(len(task.classes)) if class_weights is None else class_weights
    answers = np.empty((len(texts), len(task.questions)), train.labels.dtype)
    for place, given in enumerate(task.answers(train.labels).T.astype(np.int64)):
        if len(occurring := np.unique(given[(asked := given >= 0)])) < 2:
            answers[:, place] = occurring.max(initial=0)
            continue
        by_answer = [1] * task.questions[place].implicit + weights[task.rows[place]].tolist()
        machine.set_params(class_weight=dict(enumerate(by_answer))).fit(known[asked], given[asked])
        answers[:, place] = machine.predict(new)
    return task.from_answers(answers)


def _words(text: str) -> list[str]:
    return [text[start:end] for start, end in split_words(text)]
