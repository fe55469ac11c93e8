"""Finding topics, with an encoder whose subjects are known."""

import random

import numpy as np
import pytest

from clausewise.core.errors import InputError
from clausewise.core.progress import Reporter
from clausewise.discovery.clustering import themes_of
from clausewise.discovery.numbers import Sizes
from clausewise.discovery.topics import find_topics, fit_topics
from clausewise.model.abstention import Abstention, Familiarity
from clausewise.model.calibration import Calibration
from clausewise.model.predictor import Head, Predictor
from clausewise.task import Task
from clausewise.text import SEGMENTERS

THREE_SUBJECTS = [0] * 40 + [1] * 30 + [2] * 20


@pytest.fixture(autouse=True)
def english(monkeypatch):
    """Spares each test the loading of the language detector."""
    monkeypatch.setattr("clausewise.discovery.words.foreign_language", lambda texts: None)


def test_it_finds_the_subjects_and_names_them(requests, vectors):
    found = find_topics(requests, vectors)
    assert found.assigned.main().tolist() == THREE_SUBJECTS
    assert [topic.rows for topic in found.topics] == [40, 30, 20]
    for number, (topic, subject) in enumerate(zip(found.topics, ["parcel", "invoice", "router"], strict=True)):
        assert subject in topic.name
        assert topic.words[0] == subject
        assert not {"the", "and", "of", "my"} & set(topic.words)
        assert all(requests[row][start:end] == text and subject in text for row, start, end, text in topic.quotes)
        assert sorted(topic.examples) == sorted(requests[row] for row in found.assigned.rows(number))


@pytest.mark.parametrize("count", [1, 2, 7, 30])
def test_a_given_count_is_kept_and_each_topic_has_its_own_name(requests, vectors, count):
    found = find_topics(requests, vectors, count=count)
    assert len({topic.name.casefold() for topic in found.topics}) == len(found.topics) == count
    assert all(topic.rows for topic in found.topics)
    assert len({topic.theme for topic in found.topics}) == min(count, 3)


def test_the_same_texts_and_seed_give_the_same_topics(requests, vectors):
    first, second = (find_topics(requests, vectors, count=8, seed=3) for _ in range(2))
    assert first.topics == second.topics
    assert np.array_equal(first.assigned.mentions, second.assigned.mentions)


def test_texts_that_say_nothing_or_stand_alone_are_counted_and_get_no_topic(requests, vectors):
    empty = ["good", "Great app!", "", "  ", "👍👍", "hello, thanks", "@someone https://example.com", "12345"]
    found = find_topics([*requests, *empty, "volcanoes erupt basalt"], vectors)
    assert (found.say_nothing, found.stand_alone, len(found.topics)) == (len(empty), 1, 3)
    assert found.assigned.main().tolist() == THREE_SUBJECTS + [-1] * 9
    assert found.assigned.of(len(requests)) == []


def test_repeats_make_no_topic_but_count_towards_one(requests, vectors):
    notices = [f"Autoresponder ticket {number} opened" for number in range(200)]
    found = find_topics(requests + notices + [requests[-1]] * 50, vectors)
    assert [topic.rows for topic in found.topics] == [70, 40, 30]
    assert found.stand_alone == len(notices)


def test_boilerplate_is_not_read(requests, vectors):
    signed = [f"{text}. Typed hastily using mobile keyboard." if row % 2 else text for row, text in enumerate(requests)]
    found = find_topics(signed, vectors)
    assert found.assigned.main().tolist() == THREE_SUBJECTS
    assert not any("mobile" in text for topic in found.topics for text in [*topic.examples, *topic.words])


def test_the_feeling_makes_no_topic(about, vectors):
    felt = ["rude, awful and terrible:", "lovely, great and amazing:", ""]
    texts = [f"{felt[row % 3]} {text}" for row, text in enumerate(about("waiter", 60) + about("invoice", 45))]
    found = find_topics(texts, vectors)
    assert found.assigned.main().tolist() == [0] * 60 + [1] * 45
    assert not {"rude", "lovely", "great"} & {
        word for topic in found.topics for word in topic.words + topic.name.split()
    }


def test_a_long_text_has_the_topics_of_its_clauses_with_the_main_one_first(about, vectors):
    subjects, rng = ["parcel", "invoice", "router", "waiter"], random.Random(1)
    sentences = {subject: about(subject, 60) for subject in subjects}
    plans = [rng.sample(subjects, 3) for _ in range(40)]
    texts = [
        ". ".join(rng.choice(sentences[each]) for each in (other, main, third, main)) for main, other, third in plans
    ]
    found = find_topics(texts, vectors, SEGMENTERS["punctuation"])
    named = [topic.words[0] for topic in found.topics]
    for row, plan in enumerate(plans):
        mentions = found.assigned.of(row)
        assert named[mentions[0].topic] == plan[0]
        assert sorted(named[mention.topic] for mention in mentions) == sorted(plan)
        assert all(texts[row][start:end].rstrip(".") in sentences[named[topic]] for topic, start, end in mentions)


def test_a_large_file_is_fitted_on_a_sample_and_keeps_no_other_vectors(requests, vectors, monkeypatch):
    monkeypatch.setattr(Sizes, "sampled_rows", 60)
    monkeypatch.setattr(Sizes, "rows_at_once", 7)
    found = find_topics(requests, vectors)
    assert found.assigned.main().tolist() == THREE_SUBJECTS
    assert found.fitted_rows == vectors.has(requests).sum() == 60


def test_a_stream_is_assigned_by_a_sample_of_it(requests, vectors):
    fitted = fit_topics(requests[::2], vectors, rows=range(0, 90, 2))
    found = fitted.assign(iter([requests[:50], [], requests[50:]]), None, Reporter())
    assert found.assigned.main().tolist() == THREE_SUBJECTS
    assert all(requests[quote.row] == quote.text for topic in found.topics for quote in topic.quotes)


def model_of(encoder, about):
    """It knows parcels and invoices."""
    labels = np.repeat([0, 1], 100)
    vectors = encoder.represent(about("parcel", 100) + about("invoice", 100))
    familiarity = Familiarity.of(vectors[::2], labels[::2])
    abstention = Abstention(familiarity, np.ones(100), familiarity.distances(vectors[1::2]), np.ones(100, bool))
    head = Head.of(np.array([vectors[labels == label].mean(0) for label in (0, 1)]), np.zeros(2))
    encoder.at_full_depth = lambda: encoder
    return Predictor(encoder, head, Task.choice(["parcel", "invoice"]), Calibration(abstention=abstention))


def test_with_a_model_only_what_its_classes_miss_is_a_topic(requests, about, vectors):
    model = model_of(vectors.encoder, about)
    found = find_topics(requests + about("waiter", 15), vectors, model=model)
    assert [(topic.words[0], topic.rows) for topic in found.topics] == [("router", 20), ("waiter", 15)]
    assert found.known == 70

    covered = find_topics(requests[:70], vectors, model=model)
    assert (covered.topics, covered.known, covered.map()) == ([], 70, [])


def test_a_long_text_among_short_ones_keeps_its_clauses_and_is_led_by_the_whole(requests, vectors):
    passing = ["my router modem", "my router signal", "my router cable"]
    text = ". ".join([" ".join(requests[:4]), *passing])
    found = find_topics([*requests, text], vectors, SEGMENTERS["punctuation"])
    assert [found.topics[mention.topic].words[0] for mention in found.assigned.of(90)] == ["parcel", "router"]


def test_a_group_that_the_model_answers_with_a_near_class_is_missed(vectors):
    rng, encoder = random.Random(0), vectors.encoder
    kinds = {
        f"kind{first}{second}": [f"{first}{second}word{letter}" for letter in "abcdefghijkl"]
        for first in "abcde"
        for second in "abcdef"
    }
    encoder.kinds |= {word: kind for kind, words in kinds.items() for word in words}
    encoder.at_full_depth = lambda: encoder

    def texts_of(kind, count):
        return [" ".join(rng.sample(kinds[kind], 4)) for _ in range(count)]

    _, *known = kinds
    labels = np.repeat(range(len(known)), 6)
    seen = encoder.represent([text for kind in known for text in texts_of(kind, 6)])
    centres = np.array([seen[labels == label].mean(0) for label in range(len(known))])
    never = Abstention(Familiarity.of(seen, labels), np.full(100, 1e-6), np.full(100, 1e6), np.ones(100, bool))
    head = Head.of(centres / 400, np.zeros(len(known)))
    model = Predictor(encoder, head, Task.choice(known), Calibration(abstention=never))
    stream = [text for kind in kinds for text in texts_of(kind, 25)]
    assert not model.predict(encoder.represent(stream)).abstain.any()

    found = find_topics(stream, vectors, model=model)
    assert {row for row, topic in enumerate(found.assigned.main()) if topic >= 0} >= set(range(25))
    assert found.known > 0.8 * len(stream)


def test_the_map_keeps_a_topic_together(requests, vectors):
    positions = find_topics(requests, vectors).map()
    places, topics = np.array([position[:2] for position in positions]), np.array([each.topic for each in positions])
    assert (places.min(), places.max()) == (0, 1)
    assert [THREE_SUBJECTS[position.quote.row] for position in positions] == topics.tolist()
    distances = np.linalg.norm(places[:, None] - places, axis=2) + np.eye(len(places))
    assert np.array_equal(topics[distances.argmin(1)], topics)


def test_there_are_at_most_a_dozen_themes():
    assert len(set(themes_of(np.eye(40, dtype=np.float32), np.arange(1, 41)))) == 12


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ([], "too few texts"),
        (["my parcel is late", "the invoice is wrong"], "too few texts.* 2 in 2 rows"),
        ([f"My parcel {number} is late" for number in range(100)], "too alike.* 1 in 100 rows"),
        (["good", "👍", ""] * 20, "too empty.* 0 in 60 rows"),
    ],
)
def test_too_few_or_too_alike_texts_are_refused(texts, message, vectors):
    with pytest.raises(InputError, match=message):
        find_topics(texts, vectors)


@pytest.mark.parametrize("count", [0, -1, 31])
def test_a_count_that_the_texts_cannot_fill_is_refused(requests, vectors, count):
    with pytest.raises(InputError, match="must be from 1 to 30"):
        find_topics(requests, vectors, count=count)
