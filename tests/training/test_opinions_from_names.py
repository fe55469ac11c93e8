"""What the default encoder makes of names alone. The texts are model-written, and none is a shipped clause."""

import csv
from pathlib import Path

import numpy as np
import pytest
from opinion_rows import pairs

import clausewise
from clausewise import TextClassifier
from clausewise.api.opinions import opinion_model
from clausewise.core.progress import Reporter
from clausewise.model.opinions import folds_of
from clausewise.training.opinions.subjects import subjects, topic_of_each

pytestmark = pytest.mark.download

with (Path(clausewise.__file__).parent / "demo_data" / "hotel.csv").open(encoding="utf-8") as file:
    ROWS = [*csv.DictReader(file)][:200]
TEXTS, STARS = [row["review"] for row in ROWS], np.array([float(row["stars"] or "nan") for row in ROWS])
NAMES = ["food", "location", "price", "rooms", "service"]

CASES = {
    "Dinner was superb but the receptionist was surly.": {("food", "positive"), ("service", "negative")},
    "The bedroom was shabby, but the area is lovely.": {("rooms", "negative"), ("location", "positive")},
    "The staff were not helpful.": {("service", "negative")},
    "The omelette wasn't tasty at all.": {("food", "negative")},
    "It was not expensive.": {("price", "positive")},
    "The waiters were never unfriendly.": {("service", "positive")},
    "I wish the room had been bigger.": {("rooms", "negative")},
    "The breakfast could have been tastier.": {("food", "negative")},
    "If only the employees were more polite.": {("service", "negative")},
    "The room was big. It smelled.": {("rooms", "positive"), ("rooms", "negative")},
    "We tried the soup. It was inedible.": {("food", "negative")},
    "My uncle drove us there on a Tuesday.": set(),
}


@pytest.fixture(scope="module")
def model():
    return TextClassifier(sentiment=True).fit(TEXTS, classes=NAMES)


@pytest.mark.parametrize("text", CASES)
def test_but_negation_wishes_and_pronouns(model, text):
    assert pairs(model.predict_rows([text])[0]["opinions"]) == CASES[text]


def test_no_case_is_a_shipped_clause():
    shipped = {clause.casefold() for subject in subjects() for clause, _ in subject.clauses}
    assert not {text.casefold().rstrip(".") for text in CASES} & shipped


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["Refund", "Costs"], {"returns": "Refund", "price": "Costs", "billing": None}),
        (["service", "waiting time"], {"staff": "service", "waiting time": "waiting time"}),
        (["food and drinks", "hotel staff"], {"drinks": "food and drinks", "staff": "hotel staff", "overall": None}),
        (["shuttle service", "weather"], {"staff": None, "atmosphere": None}),
    ],
)
def test_a_name_finds_its_subjects(model, names, expected):
    from clausewise.model.vectors import Vectors

    owners = topic_of_each(names, Vectors(model.predictor_.encoder))
    found = {own.names[0]: [*names, None][at] for own, at in zip(subjects(), owners, strict=True) if own.names}
    assert {name: found[name] for name in expected} == expected


def test_out_of_fold_a_text_is_not_judged_by_its_own_rating():
    first, read = opinion_model(TEXTS, NAMES, Reporter(), STARS)
    changed, own = STARS.copy(), np.flatnonzero(folds_of(TEXTS) == 1)[:12]
    changed[own] = 6 - changed[own]
    second, _ = opinion_model(TEXTS, NAMES, Reporter(), changed, vectors=read)

    def moved(**keywords):
        before, after = (each.read_clauses([TEXTS[row] for row in own], read, **keywords) for each in (first, second))
        return np.abs(before.sentiments - after.sentiments).max()

    assert moved() > 0.01
    assert moved(out_of_fold=True) < 1e-6
