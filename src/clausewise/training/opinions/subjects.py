"""The model-written clauses that ship in `clauses.toml`, and which of their subjects a user's topics are."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from clausewise.core.arrays import Flags, Numbers, unit
from clausewise.model.vectors import Vectors
from clausewise.task.opinions import SENTIMENTS
from clausewise.training.opinions.numbers import Guessing

NO_TOPIC = -1
_ALTERNATIVES = re.compile(r"\s*[/&,+]\s*|\s+(?:and|or)\s+", re.IGNORECASE)


class Subject(NamedTuple):
    """`clauses.toml` describes the fields. Each clause has the number of its sentiment."""

    names: list[str]
    clauses: list[tuple[str, int]]
    general: bool
    leaning: bool


@cache
def subjects() -> list[Subject]:
    """In the order of the file."""

    def items(entry: dict[str, str], key: str) -> list[str]:
        return [item.strip() for item in re.split(r"[|\n]", entry.get(key, "")) if item.strip()]

    entries = tomllib.loads(Path(__file__).with_name("clauses.toml").read_text(encoding="utf-8"))["subjects"]
    return [
        Subject(
            items(entry, "names"),
            [(clause, number) for number, felt in enumerate(SENTIMENTS) for clause in items(entry, felt)],
            entry.get("general", False),
            entry.get("leaning", False),
        )
        for entry in entries
    ]


def topic_of_each(names: Sequence[str], read: Vectors) -> Numbers:
    """For each subject, the number of the topic that it belongs to, or `NO_TOPIC`. A blank name takes none.

    The encoder compares the names, so a plural or a translation counts. A name such as "food and drinks" is a list.
    One such as "wifi signal" counts by its words only if each is a known name, and only after the whole names.
    """
    known = sorted({name for subject in subjects() for name in subject.names})
    origin = (points := read.of(known)).mean(0)
    points = unit(points - origin)

    def readable(phrases: list[str]) -> Flags:
        """All words that the encoder does not know look alike to it."""
        return read.encoder.tokenizer.unknown_shares(read.encoder.tokenizer.tokenize(phrases)) == 0

    points *= readable(known)[:, None]

    def meaning(phrases: list[str]) -> list[set[str]]:
        phrases = [phrase.casefold() for phrase in phrases]
        cosines = readable(phrases)[:, None] * unit(read.of(phrases) - origin) @ points.T
        cosines[np.array(phrases)[:, None] == np.array(known)] = np.inf
        return [{known[row.argmax()]} if row.max() >= Guessing.same_name else set() for row in cosines]

    claims: list[tuple[bool, int, set[str]]] = []
    for number, name in enumerate(names):
        for part in filter(None, map(str.strip, _ALTERNATIVES.split(name))):
            whole, *words = meaning([part, *re.split(r"[\s_\-.]+", part)])
            if whole or all(words):
                claims.append((not whole, number, whole or set().union(*words)))

    def owner(subject: Subject) -> int:
        found = (
            (place, by_words, number)
            for by_words, number, meant in claims
            for place, name in enumerate(subject.names)
            if name in meant and not (by_words and subject.general)
        )
        return min(found, default=(0, False, NO_TOPIC))[-1]

    return np.array([*map(owner, subjects())], dtype=np.int64)
