"""The opinions that a person labelled: for each text, some topics, each perhaps with a sentiment and a place."""

import re
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from clausewise.core.arrays import Flags
from clausewise.core.errors import InputError
from clausewise.core.values import LabelLists, as_labels, is_blank, label_key, native, parsed, trim
from clausewise.core.wording import excerpt
from clausewise.task.choice import Choice
from clausewise.task.task import Task
from clausewise.task.yes_or_no import YesOrNo

SENTIMENTS = ("negative", "neutral", "positive")
NEGATIVE, NEUTRAL, POSITIVE = range(3)

_SPELLINGS = {
    **dict.fromkeys(("negative", "neg", "-", "-1"), "negative"),
    **dict.fromkeys(("neutral", "neu"), "neutral"),
    **dict.fromkeys(("positive", "pos", "+", "+1"), "positive"),
    **dict.fromkeys(("conflict", "mixed"), None),
}
_TOPIC_KEYS, SENTIMENT_KEYS = ("topic", "category", "aspect"), ("sentiment", "polarity")
_TYPED = re.compile(r"(.+?)\s*[:=(]\s*([^:=()]+?)\)?")
_LONGEST_SHOWN = 80


class Opinion(NamedTuple):
    """The `sentiment` is None where it is unknown or mixed, and the offsets where nobody marked the clause."""

    topic: Any
    sentiment: str | None = None
    start: int | None = None
    end: int | None = None


def is_sentiment(word: Any) -> bool:
    """Whether this spells a sentiment."""
    return label_key(word) in _SPELLINGS


def is_opinion(item: Any) -> bool:
    """Whether this item of a row's label is more than a topic's name."""
    if isinstance(item, Mapping):
        return any(label_key(key) in _TOPIC_KEYS for key in item)
    return isinstance(item, list | tuple) and len(item) in (2, 4) and (item[1] is None or is_sentiment(item[1]))


def has_opinions(labels: Any) -> bool:
    """Whether this is one column of labels, in which some row has an opinion."""
    if not (isinstance(labels, list | tuple) or len(getattr(labels, "shape", ())) == 1):
        return False
    return any(any(map(is_opinion, row)) for row in map(native, labels) if isinstance(row, list))


def without_sentiments(labels: Any, texts: Sequence[str]) -> Any:
    """Labels that are opinions as the lists of their topics, and any others as they are."""
    return LabelLists(map(topics_of, as_opinions(as_labels(labels), texts))) if has_opinions(labels) else labels


def topics_of(row: Sequence[Opinion] | None) -> list[Any] | None:
    """The row's multi-label label."""
    return None if row is None else list({label_key(each.topic): each.topic for each in row}.values())


def as_opinions(labels: Sequence[Any], texts: Sequence[str]) -> list[list[Opinion] | None]:
    """Each row's opinions, or None if it is unlabelled. A bare topic is an opinion without a sentiment.

    >>> as_opinions([[{"topic": "food", "sentiment": "Pos"}], [], None], "abc")
    [[Opinion(topic='food', sentiment='positive', start=None, end=None)], [], None]
    """
    if len(texts) != len(labels):
        raise InputError(f"There are {len(texts):,} texts but {len(labels):,} labels. Give one label for each text.")
    return [opinions_in(*pair, f"Row {row}") for row, pair in enumerate(zip(labels, texts, strict=True), 1)]


def opinions_in(cell: Any, text: str | None, where: str) -> list[Opinion] | None:
    """Those of one row: a list, JSON, or as people type them. Offsets are checked against the `text`, if it is given.

    >>> [each[:2] for each in opinions_in("food: positive; wait (Negative)", "", "Row 1")]
    [('food', 'positive'), ('wait', 'negative')]
    """
    cell = parsed(native(cell))
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
        raise InputError(f"{where}: the opinions {excerpt(cell, _LONGEST_SHOWN)!r} are not valid JSON. Mend the cell.")
    if isinstance(cell, str) and any(map(_typed, parts := [*filter(str.strip, re.split(r"[;,|\n]", cell))])):
        cell = [_typed(part) or part for part in parts]
    if isinstance(cell, Mapping) and not is_opinion(cell):
        cell = [*cell.items()]
    if not isinstance(cell, list | tuple) and is_blank(cell):
        return None
    items = cell if isinstance(cell, list | tuple) else [cell]
    return [_opinion(native(item), text, where) for item in items if not is_blank(item)]


def _typed(part: str) -> tuple[str, str] | None:
    found = _TYPED.fullmatch(part.strip())
    return (found[1], found[2]) if found and is_sentiment(found[2]) else None


def _opinion(item: Any, text: str | None, where: str) -> Opinion:
    if isinstance(item, Mapping):
        own = {label_key(key): value for key, value in item.items()}
        named = (next((own[key] for key in keys if key in own), None) for keys in (_TOPIC_KEYS, SENTIMENT_KEYS))
        parts = [*named, own.get("start"), own.get("end")]
    else:
        parts = [*item] if isinstance(item, list | tuple) else [item]
    if not 0 < len(parts) <= len(Opinion._fields) or is_blank(parts[0]) or not isinstance(parts[0], str | int | float):
        shown = excerpt(repr(item), _LONGEST_SHOWN)
        raise InputError(f"{where}: {shown} is no opinion. Give each a 'topic' and a 'sentiment'.")
    topic, sentiment, start, end = Opinion(*parts)
    if not (is_blank(sentiment) or is_sentiment(sentiment)):
        raise InputError(f"{where}: {sentiment!r} is no sentiment. Write positive, neutral or negative.")
    are_whole = isinstance(start, Integral) and isinstance(end, Integral)
    if (
        text is not None
        and (start, end) != (None, None)
        and not (are_whole and 0 <= (start or 0) < (end or 0) <= len(text))
    ):
        raise InputError(
            f"{where}: the opinion of {topic!r} has the offsets {start} to {end}, which are not in its text."
        )
    topic = trim(topic) if isinstance(topic, str) else topic
    return Opinion(topic, None if is_blank(sentiment) else _SPELLINGS[label_key(sentiment)], start, end)


def pairs_of(task: Task, opinions: Sequence[Sequence[Opinion]]) -> tuple[Flags, Flags]:
    """Flags of the shapes (texts, topics, 3) and (texts, topics): the pairs, and the topics without a sentiment."""
    *pairs, vague = (
        task.indicators(task.encode([[each.topic for each in row if each.sentiment == felt] for row in opinions]))
        for felt in (*SENTIMENTS, None)
    )
    return np.stack(pairs, 2), vague


def clause_task(topics: Task) -> Task:
    """The questions that an opinion model answers of a clause: the topics, the sentiment, and whether it leans."""
    return Task([*topics.questions, Choice([*SENTIMENTS]), YesOrNo(["leans"])])
