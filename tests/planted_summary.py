"""A summary of reviews whose opinions are known, so that a page can be held against them."""

from datetime import date
from typing import NamedTuple

import numpy as np

from clausewise.analysis.breakdown import Breakdown, Group
from clausewise.analysis.shifts import Change, Contrast
from clausewise.analysis.summary import Summary
from clausewise.analysis.summary_input import Column
from clausewise.analysis.summary_parts import ClassSummary, RatingEffect, RatingScale, Reason
from clausewise.analysis.summary_rows import NONE, Mentions, SummaryRows
from clausewise.task.opinions import SENTIMENTS

MONTHS = ["2024-01", "2024-02", "2024-03", "2024-05"]
CLAUSES = {
    "The soup 🍲 was cold.": (0, "negative"),
    "We loved the bread.": (0, "positive"),
    "The waiter was rude.": (1, "negative"),
    "The staff were kind.": (1, "positive"),
    "Fine.": (NONE, "neutral"),
}
COLD, BREAD, RUDE, KIND, FINE = CLAUSES


class Review(NamedTuple):
    clauses: list[str]
    day: date | None
    stars: float
    branch: str


def reviews():
    """The soup turns cold in March, and the waiter is rude in the north. Two reviews have no date, and one no stars."""
    found = []
    for month in MONTHS:
        for number in range(40):
            cold, rude = number < (24 if month >= "2024-03" else 4), number % 4 == 0
            clauses = [FINE] if number == 39 else [RUDE if rude else KIND, COLD if cold else BREAD]
            day = date.fromisoformat(f"{month}-{1 + number % 28:02}")
            found.append(Review(clauses, day, 5 - 2 * cold - rude, "south" if number % 2 else "north"))
    return [*found, Review([COLD], None, 1, "south"), Review([BREAD], None, np.nan, "south")]


def summary(topics=("food", "staff"), branch="branch", before=""):
    """Each text begins with `before`. Every second row of the file was blank."""
    given = reviews()
    texts = [before + " ".join(review.clauses) for review in given]
    mentions = [
        (row, start := text.index(clause), start + len(clause), topic, SENTIMENTS.index(sentiment), number % 2)
        for row, text in enumerate(texts)
        for number, (clause, (topic, sentiment)) in enumerate(CLAUSES.items())
        if clause in text
    ]
    numbers = 2 * np.arange(len(given)) + 1
    rows = SummaryRows(
        texts=texts,
        numbers=numbers,
        lines=numbers + 1,
        ids=[Column("id", [f"{before}R{number}" for number in range(len(given))])],
        by=[],
        dates=[review.day for review in given],
        ratings=np.array([review.stars for review in given]),
        unfamiliar=np.array([review.clauses == [FINE] for review in given]),
        mentions=Mentions(*np.array(mentions).T),
    )
    by = _breakdown(rows, "date", "month", [str(review.day or "")[:7] for review in given])
    shift = _shift(rows, 0, topics[0], MONTHS)
    by.changes = [Change(shape="step", start="2024-03", end=None, period="month", before=0.1, after=0.6, **shift)]
    also = _breakdown(rows, branch, None, [before + review.branch for review in given])
    also.contrasts = [Contrast(group=f"{before}north", value=0.5, others=0, **_shift(rows, 1, topics[1], also.groups))]
    return Summary(
        rows=len(given),
        blank_rows=len(given),
        multi_label=True,
        corrected=False,
        errors=None,
        topics_from="discovered",
        sentiment={name: rows.mentions.where(sentiment=place).count_rows() for place, name in enumerate(SENTIMENTS)},
        rating=RatingScale("stars", len(given) - 1, float(np.nanmean(rows.ratings)), 1, 5),
        classes={name: _topic(rows, topic, before) for topic, name in enumerate(topics)},
        unfamiliar_rows=len(MONTHS),
        unfamiliar_apart=True,
        unfamiliar_sampled=len(MONTHS),
        unfamiliar=_reasons(rows, NONE, before),
        by=by,
        also_by=[also],
        warnings=[before] if before else [],
        notes=[],
        behind=rows,
    )


def _reasons(rows, topic, before):
    found = []
    for clause, (own, sentiment) in CLAUSES.items():
        if own == topic:
            quotes = rows.quotes(rows.mentions.where(topic, SENTIMENTS.index(sentiment)))
            found.append(Reason(before + clause, [], len(quotes), [len(quotes)] * 2, quotes[:3], sentiment))
    return found


def _topic(rows, topic, before):
    count = rows.mentions.where(topic).count_rows()
    counts = {name: rows.mentions.where(topic, place).count_rows() for place, name in enumerate(SENTIMENTS)}
    effects = [
        RatingEffect(-2, [-2.2, -1.8], 0.7, [0.6, 0.8], "costs"),
        RatingEffect(-1, [-2.5, 0.5], 0.25, [-0.1, 0.6], "unclear"),
    ]
    effect = effects[topic] if count else None
    return ClassSummary(count, count / len(rows), None, count, _reasons(rows, topic, before), counts, effect)


def _breakdown(rows, column, period, cells):
    groups = {}
    for name in sorted(set(cells), key=lambda name: (not name, name)):
        own, start = rows.numbers[np.array(cells) == name].tolist(), f"{name}-01" if period and name else None
        groups[name] = Group(rows=len(own), start=start, classes={}, row_numbers=own)
    return Breakdown(column, period, groups, [], None)


def _shift(rows, topic, label, groups):
    passages = rows.quotes(rows.mentions.where(topic, SENTIMENTS.index("negative")))
    about = {"measure": "class", "label": label, "sentiment": "negative", "reason": None}
    return about | {
        "values": dict.fromkeys(groups),
        "score": 6,
        "p_value": 0,
        "quotes": passages[-2:-1],
        "passages": passages,
    }
