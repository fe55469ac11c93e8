"""The texts from which a backbone may learn its vocabulary."""

import re
from collections.abc import Sequence

from clausewise.core.values import text_key
from clausewise.task.examples import Examples


def own_rows(train: Examples, made: Sequence[Examples]) -> list[str]:
    """One text for each of the user's rows, so that mixes, marks and copies make no word look common.

    A word that an augmenter brought from elsewhere is added to the row that it was put into. A text that was made
    without naming its origin counts as a row, with those of its words that the user's rows lack.
    """
    parts = {text_key(text): [text] for text in train.texts}
    unnamed = []
    for text, origin in (pair for rows in made for pair in zip(rows.texts, rows.origins, strict=True)):
        if origin is None:
            unnamed.append(text)
            continue
        sources = f"{origin.target} {origin.donor or ''}".lower()
        row = parts.setdefault(text_key(origin.target), [origin.target])
        row += [word for word in _words(text) if word not in sources]
    rows = [" ".join(row) for row in parts.values()]
    known = {word for row in rows for word in _words(row)} if unnamed else set()
    return rows + [" ".join(word for word in _words(text) if word not in known) for text in unnamed]


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())
