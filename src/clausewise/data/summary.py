"""What `inspect` reports: counts, duplicates and lengths."""

import math
import statistics
from collections import Counter, defaultdict
from typing import Any

from clausewise.data.dataset import Dataset
from clausewise.data.values import text_key

_BINS = 10


def describe(dataset: Dataset) -> dict[str, Any]:
    """How a file was read, as plain JSON values."""
    return {
        "rows": len(dataset),
        "labels": {str(label): count for label, count in count_labels(dataset).most_common()},
        "skipped": [{"row": item.row, "reason": item.reason} for item in dataset.skipped],
        "text_columns": dataset.text_columns,
        "label_column": dataset.label_column,
        "encoding": dataset.encoding,
        "format": dataset.format,
        "multi_label": dataset.multi_label,
        "sample": [
            {"text": text, "label": label} for text, label in zip(dataset.texts[:5], dataset.labels, strict=False)
        ],
        "duplicates": find_duplicates(dataset),
        "lengths": _lengths(dataset.texts),
        "notes": dataset.notes,
    }


def count_labels(dataset: Dataset) -> Counter[Any]:
    """How many rows carry each label."""
    return Counter(label for row in dataset.labels for label in row) if dataset.multi_label else Counter(dataset.labels)


def find_duplicates(dataset: Dataset) -> dict[str, Any]:
    """`texts` that occur more than once, `rows` that repeat an earlier one, and the groups whose labels conflict."""
    positions = defaultdict(list)
    for position, text in enumerate(dataset.texts):
        positions[text_key(text)].append(position)
    groups = [group for group in positions.values() if len(group) > 1]
    conflicting = [
        {
            "rows": [dataset.rows[position] for position in group],
            "labels": [dataset.labels[position] for position in group],
            "text": dataset.texts[group[0]],
        }
        for group in groups
        if len({frozenset(dataset.labels[at]) if dataset.multi_label else dataset.labels[at] for at in group}) > 1
    ]
    return {"texts": len(groups), "rows": sum(len(group) - 1 for group in groups), "conflicting": conflicting}


def _lengths(texts: list[str]) -> dict[str, Any]:
    from clausewise.text import split_words

    counts = sorted(len(split_words(text)) for text in texts) or [0]
    low, high = counts[0], counts[-1]
    # The bins span 99% of the texts and the last takes the rest, so that one giant does not flatten the picture.
    width = math.ceil((counts[math.ceil(0.99 * len(counts)) - 1] - low + 1) / _BINS)
    bins = Counter(min((count - low) // width, _BINS - 1) for count in counts[: len(texts)])
    last = max(bins, default=-1)
    return {
        "min": low,
        "median": statistics.median_low(counts),
        "p90": counts[math.ceil(0.9 * len(counts)) - 1],
        "max": high,
        "histogram": [
            {"from": low + at * width, "to": high if at == last else low + (at + 1) * width - 1, "rows": bins[at]}
            for at in range(last + 1)
        ],
    }
