"""The search for changes and contrasts, on rows whose mentions are planted, and through `summarize`."""

import numpy as np
import pandas as pd
import pytest

from clausewise.analysis.change_search import FALSE_ALARMS, search
from clausewise.analysis.groups import groups_of
from clausewise.analysis.reasons import TopicReasons
from clausewise.analysis.series import all_series
from clausewise.analysis.summary_parts import Reason
from clausewise.analysis.summary_rows import NONE, Mentions, SummaryRows
from clausewise.core.progress import Reporter

TOPICS = ["food", "service", "price", "room", "view"]
REASONS = ["slow", "rude", "absent"]
NEGATIVE, POSITIVE = 0, 2


class File:
    """A year of rows with one mention each, in which nothing changes until something is planted."""

    def __init__(self, seed=0, rows=3000):
        self.rng = rng = np.random.default_rng(seed)
        self.months, self.topics = rng.integers(1, 13, rows), rng.integers(5, size=rows)
        self.sentiments = rng.choice(3, rows, p=[0.15, 0.1, 0.75])
        self.reasons = np.where(self.sentiments == NEGATIVE, rng.integers(NONE, 3, rows), NONE)
        self.texts, self.likest = [f"text {row}" for row in range(rows)], self.topics.copy()
        self.ratings = rng.choice([1, 3, 4, 5, 5, np.nan], rows)
        self.reporter, self.chances = Reporter(), None

    def plant(self, where, share, topic=None, sentiment=NEGATIVE, reason=None):
        rows = np.flatnonzero(where & (self.rng.random(len(where)) < share))
        self.topics[rows], self.sentiments[rows] = self.topics[rows] if topic is None else topic, sentiment
        any_reason = self.rng.integers(NONE, 3, len(rows)) if sentiment == NEGATIVE else NONE
        self.reasons[rows] = any_reason if reason is None else reason
        return rows

    def search(self, by=None):
        count = len(self.texts)
        places, ends = np.arange(count), np.array([*map(len, self.texts)])
        mentions = Mentions(places, 0 * places, ends, self.topics, self.sentiments, self.reasons)
        rows = SummaryRows(
            self.texts, places + 1, places + 1, [], [], None, self.ratings, self.topics == NONE, mentions
        )
        reasons = [Reason(title, [], 0, [0, 0], [], "negative") for title in REASONS]
        why = {topic: TopicReasons(0, reasons) for topic in range(NONE, 5)}
        series = [*all_series(rows, TOPICS, why, np.eye(5, dtype=bool)[self.likest], self.chances)]
        cells = [f"2024-{month:02}-15" if month else "" for month in self.months] if by is None else by
        return search(series, rows, groups_of(cells, np.ones(count, bool), Reporter()), FALSE_ALARMS, self.reporter)

    def told(self):
        return [(each.label, each.sentiment, each.reason, each.start, each.end) for each in self.search().changes]


def test_a_rise_of_complaints_is_told_once_with_its_date_size_and_quotes():
    file = File()
    file.plant(file.months >= 10, 0.2, topic=1)
    (change,) = file.search().changes
    counted = (file.topics == 1) & (file.sentiments == NEGATIVE)
    assert (change.label, change.sentiment, change.reason) == ("service", "negative", None)
    assert (change.shape, change.start, change.end) == ("step", "2024-10", None)
    assert (change.before, change.after) == (counted[file.months < 10].mean(), counted[file.months >= 10].mean())
    assert change.values["2024-03"] == counted[file.months == 3].mean() and change.p_value <= FALSE_ALARMS
    assert [counted[quote.row - 1] and file.months[quote.row - 1] >= 10 for quote in change.quotes] == [True] * 3
    assert [each.row - 1 for each in change.passages] == np.flatnonzero(counted).tolist()
    assert change.sentence() == (
        f"Complaints about “service” rose from {change.before:.1%} to {change.after:.1%} of the texts, "
        "starting in October 2024."
    )


@pytest.mark.parametrize(("first", "last"), [(5, 5), (4, 6), (3, 8)])
def test_a_spike_of_one_reason_is_told_as_that_reason(first, last):
    file = File()
    file.plant((first <= file.months) & (file.months <= last), 0.15, topic=3, reason=1)
    assert file.told() == [("room", "negative", "rude", f"2024-0{first}", f"2024-0{last}")]


def test_a_reason_that_ends_while_its_topic_rises_is_news_of_its_own():
    file = File()
    file.plant(file.months < 7, 0.04, topic=1, reason=0)
    file.plant(file.months >= 7, 0.25, topic=1)
    file.reasons[(file.months >= 7) & (file.reasons == 0) & (file.topics == 1)] = NONE
    rise, fall = sorted(file.search().changes, key=lambda change: change.reason or "")
    assert (rise.label, rise.reason, fall.reason, fall.after) == ("service", None, "slow", 0)
    assert all(file.months[quote.row - 1] < 7 for quote in fall.quotes)


def test_two_events_are_two_changes_and_the_clearer_is_first():
    file = File()
    file.plant(file.months == 3, 0.15, topic=0)
    file.plant(file.months >= 8, 0.25, topic=2)
    assert file.told() == [("price", "negative", None, "2024-08", None), ("food", "negative", None, *["2024-03"] * 2)]


def test_a_topic_that_grows_with_every_sentiment_is_told_as_its_mentions():
    file = File()
    file.topics[(file.months >= 7) & (file.rng.random(3000) < 0.3)] = 4
    assert file.search().changes[0].sentence().startswith("Mentions of “view” rose from")


def test_praise_that_turns_into_complaints_is_one_change():
    file = File()
    file.plant((file.months >= 7) & (file.topics == 0), 0.7)
    assert file.told() == [("food", "negative", None, "2024-07", None)]


def test_a_change_of_mood_is_told_for_the_file_and_its_clearest_topic():
    file = File()
    file.plant(file.months >= 7, 0.5)
    overall, topic = file.search().changes
    assert (overall.measure, overall.sentiment, overall.is_overall()) == ("sentiment", "negative", True)
    assert (topic.measure, topic.sentiment, topic.start) == ("class", "negative", "2024-07")


def test_the_mean_rating_is_followed_on_the_rows_that_have_one():
    file = File()
    file.ratings[(file.months >= 9) & (file.rng.random(3000) < 0.2)] = 1
    (change,) = file.search().changes
    assert change.after == pytest.approx(np.nanmean(file.ratings[file.months >= 9]))
    assert (
        change.sentence()
        == f"The mean rating fell from {change.before:.2f} to {change.after:.2f}, starting in September 2024."
    )
    assert [file.ratings[quote.row - 1] for quote in change.quotes] == [1, 1, 1]


def test_new_texts_that_slip_into_an_old_class_are_no_rise_of_it():
    file = File()
    new = file.plant(file.months >= 11, 0.5, topic=2, sentiment=POSITIVE)
    file.likest[new], file.topics[new[::2]] = 2, NONE
    found = file.search()
    assert [(each.measure, each.label, each.start) for each in found.changes] == [("unfamiliar", None, "2024-11")]
    assert found.resembled == {"price"}


def test_a_model_that_only_grows_surer_makes_no_change():
    file = File()
    file.chances = np.eye(5)[file.topics][:, :, None] * np.eye(3)[file.sentiments][:, None]
    file.chances[file.months < 7] *= 0.6
    assert file.told() == []


def test_steady_files_seldom_have_a_change():
    assert sum(bool(File(seed, rows=600).told()) for seed in range(60)) <= 4


def test_copies_of_a_text_in_one_period_are_no_change():
    file = File()
    for row in file.plant(file.months == 5, 0.4, topic=4, reason=0):
        file.texts[row] = "Buy followers now"
    assert file.told() == [] and "such as 'Buy followers now'" in file.reporter.notes[0]


@pytest.mark.parametrize("copies", [2, 4, 10])
def test_rows_that_were_exported_several_times_are_no_more_evidence(copies):
    alarms = 0
    for seed in range(8):
        file = File(seed, rows=300)
        for name in ("months", "topics", "sentiments", "reasons", "likest", "ratings"):
            setattr(file, name, np.tile(getattr(file, name), copies))
        file.texts *= copies
        alarms += bool(file.told())
    assert alarms <= 1


def test_ratings_that_are_all_alike_or_all_undated_make_no_change():
    file = File(rows=300)
    file.ratings[:] = 5
    assert file.told() == []
    file.ratings[20:], file.ratings[:10], file.months[:20] = np.nan, 1, 0
    assert file.told() == []


def test_a_tiny_period_and_undated_rows_make_no_change():
    file = File()
    file.months[np.flatnonzero(file.months == 12)[4:]] = 0
    file.plant(file.months == 12, 1, topic=0, reason=0)
    file.plant(file.months == 0, 1, topic=1, reason=0)
    assert file.told() == []


@pytest.mark.parametrize("shops", ["ab", "abcdef"])
def test_groups_are_compared_on_opinions_and_ratings(shops):
    file = File()
    shop = file.rng.choice([*shops], 3000)
    file.ratings[file.plant(shop == "b", 0.25, topic=1)] = 1
    complaints, rating = sorted(file.search(shop).contrasts, key=lambda each: each.measure)
    assert (complaints.group, complaints.label, complaints.sentiment) == ("b", "service", "negative")
    assert rating.value == pytest.approx(np.nanmean(file.ratings[shop == rating.group]))
    assert (rating.value < rating.others) == (rating.group == "b")


def test_dates_and_groups_together(trained):
    good, bad = "the meal was great", "the plot was dull"
    texts = [text for share in (20, 20, 20, 60, 60, 60) for text in [bad] * share + [good] * (80 - share)]
    shops = ["north" if (text == bad) == bool(row % 4) else "south" for row, text in enumerate(texts)]
    frame = pd.DataFrame({"shop": shops, "day": [f"02/0{1 + row // 80}/2024" for row in range(480)]})
    summary = trained("textcnn").summarize(texts, by=frame, date_order="dmy")
    (change,), (by_shop,) = summary["by"]["changes"], summary["also_by"]
    expected = {"label": "bad", "sentiment": None, "reason": None, "start": "2024-04", "before": 0.25, "after": 0.75}
    assert change | expected == change and change["quotes"][0]["text"] == bad
    assert (summary["by"]["column"], by_shop["column"], by_shop["changes"]) == ("day", "shop", [])
    assert len(by_shop["contrasts"]) == 1 and "passages" not in change
