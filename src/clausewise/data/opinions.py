"""Where a file keeps its opinions: in an `opinions` column, or a row for each with a topic and a sentiment."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from clausewise.core.values import LabelLists, is_blank, label_key
from clausewise.data.annotations import holds_opinions, names_opinions
from clausewise.data.columns import Chooser, cell
from clausewise.data.dataset import Dataset
from clausewise.data.label_choice import choose_labels, labels_among, labels_if_any
from clausewise.data.profile import is_number
from clausewise.data.table import Record, column_names
from clausewise.task.opinions import SENTIMENT_KEYS, Opinion, is_sentiment, opinions_in, topics_of

_SAMPLE = 200


def topic_columns(
    chooser: Chooser, records: list[Record], texts: list[str], classes: Sequence[Any] | None
) -> list[str]:
    """The label columns of an opinion model, which needs none. Unless named, numbers and sentiments are no topics."""
    if chooser.options.labels:
        return choose_labels(chooser, texts)
    free = [column for column in chooser.columns if column not in texts]
    if found := [column for column in free if names_opinions(column) and holds_opinions(records, column)]:
        return found[:1]
    if classes is not None:
        return labels_among(chooser, classes, texts)
    told = len(chooser.notes)
    found = labels_if_any(chooser, [*texts, *(column for column in free if _holds_no_topics(records, column))])
    if not found:
        del chooser.notes[told:]
    return found


def topics_in(records: list[Record], column: str, texts: list[str], name: str) -> list[Any] | None:
    """Each row's topics, if the column holds opinions."""
    if not holds_opinions(records, column):
        return None
    rows = enumerate(zip(records, texts, strict=True), 1)
    return [topics_of(opinions_in(cell(record, column), text, f"{name}, row {row}")) for row, (record, text) in rows]


def labelled_opinions(dataset: Dataset) -> LabelLists:
    """The opinions of each labelled row. In a file with a row for each opinion, a text has those of all its rows."""
    if dataset.files:
        latest = {
            text: own for file in dataset.files for text, own in zip(file.texts, labelled_opinions(file), strict=True)
        }
        return LabelLists(latest[text] for text in dataset.texts)
    records, first = dataset.records, next(iter(dataset.label_columns), "")
    if holds_opinions(records, first):
        cells = [cell(record, first) for record in records]
    else:
        felt = next(
            (
                name
                for name in column_names(records)
                if label_key(name) in SENTIMENT_KEYS and _holds_sentiments(records, name)
            ),
            "",
        )
        topics = (row if isinstance(row, list) else [row] for row in dataset.labels)
        cells = [
            [[topic, cell(record, felt)] for topic in row if not is_blank(topic)]
            for row, record in zip(topics, records, strict=True)
        ]
    pooled: dict[str, list[Opinion]] = {}
    for own, text, row in zip(cells, dataset.texts, dataset.rows, strict=True):
        pooled.setdefault(text, []).extend(opinions_in(own, text, f"{dataset.name}, row {row}") or ())
    return LabelLists([*dict.fromkeys(pooled[text])] for text in dataset.texts)


def _filled(records: list[Record], column: str) -> list[Any]:
    return [*islice((own for record in records if not is_blank(own := cell(record, column)) and own != []), _SAMPLE)]


def _holds_sentiments(records: list[Record], column: str) -> bool:
    return 2 * sum(map(is_sentiment, cells := _filled(records, column))) > len(cells)


def _holds_no_topics(records: list[Record], column: str) -> bool:
    cells = _filled(records, column)
    return _holds_sentiments(records, column) or (
        all(is_number(str(own)) for own in cells) and len({*map(str, cells)}) > 2
    )
