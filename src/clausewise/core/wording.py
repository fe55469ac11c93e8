"""Numbers and lists in words, alike in results, on the terminal and on the pages."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any


def points(difference: float) -> str:
    """A difference between two shares.

    >>> points(0.0123), points(-0.0001)
    ('+1.2', '+0.0')
    """
    return f"{100 * difference:+z.1f}"


def points_range(interval: Sequence[float]) -> str:
    """An interval of such a difference."""
    return " to ".join(map(points, interval))


def percent(share: float) -> str:
    """A confidence, which is never rounded up to certainty."""
    return f"{min(share, 0.999):.1%}"


def abstention(reason: str | None) -> str:
    """That a model abstains, and why."""
    return f"abstains: {reason}" if reason else "abstains"


def span_noun(unit: str) -> str:
    """What one span of an explanation is called."""
    return "piece" if unit == "punctuation" else unit


def label_names(prediction: Any) -> str:
    """One label, or a row's list of labels."""
    if not isinstance(prediction, list):
        return str(prediction)
    return ", ".join(str(label) for label in prediction if label is not None) or "(no label)"


def some_rows(rows: Sequence[int], most: int = 10) -> str:
    """`row 3`, or `rows 3, 4 and 20 more`."""
    more = f" and {len(rows) - most:,} more" if len(rows) > most else ""
    return f"row{'s' if len(rows) > 1 else ''} {', '.join(map(str, rows[:most]))}{more}"


def short_name(source: str) -> str:
    """Pages get passed on, so they name a file without the folders that lead to it. A hub name stays whole."""
    return Path(source).resolve().name if Path(source).exists() else source


def excerpt(text: str, most: int = 200) -> str:
    """The text on one line, cut after `most` characters."""
    line = " ".join(text.split())
    return line if len(line) <= most else line[: most - 1] + "…"


def signed_range(changes: Sequence[float]) -> str:
    """One change on a scale, or the two ends of its interval.

    >>> signed_range([-0.25, 0.042])
    '-0.25 to +0.042'
    """
    return " to ".join("+" * (change >= 0) + on_scale(change) for change in changes)


def on_scale(rating: float) -> str:
    """An expected rating, or an error in one.

    >>> on_scale(3.8163), on_scale(0.042), on_scale(71.26)
    ('3.82', '0.042', '71.3')
    """
    return f"{rating:z.{3 if 0 < abs(rating) < 0.1 else 2 if abs(rating) < 10 else 1}f}"
