"""What can be taught before anybody labels a row.

A topic is known by example clauses: its name in a few phrases, the user's examples, and the shipped clauses of a
subject that it names. The user's own clauses that lie nearest to those examples then teach it in their own words.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from clausewise.core.arrays import Floats, Numbers, unit
from clausewise.heads.self_training import from_names
from clausewise.model.opinions import ROWS
from clausewise.model.vectors import Vectors
from clausewise.task import Task
from clausewise.task.class_names import ClassList, has_letters, wordings
from clausewise.task.opinions import NEGATIVE, NEUTRAL, POSITIVE
from clausewise.training.opinions.numbers import Fitting, Guessing
from clausewise.training.opinions.subjects import NO_TOPIC, subjects, topic_of_each
from clausewise.training.opinions.targets import ClauseTargets

_PHRASES = {
    POSITIVE: ("The {} was great.", "I liked the {}", "good {}"),
    NEGATIVE: ("The {} was terrible.", "I did not like the {}", "bad {}"),
}
_UNKNOWN = -1


class Guesses(NamedTuple):
    """`written` has the shipped clauses and the examples, and `found` the user's clauses that resemble them."""

    written: ClauseTargets
    found: ClauseTargets
    feeling: Floats
    """The direction in R from complaint to praise."""
    subjects: dict[int, list[str]]
    """For each topic that names some, the shipped subjects."""


class _Example(NamedTuple):
    """A `group` is a topic's number or, beyond those, a subject of no topic. A topic has a centre for each `part`."""

    clause: str
    group: int
    sentiment: int = _UNKNOWN
    part: int = 0


def guess(task: Task, classes: ClassList, clauses: Sequence[str], read: Vectors) -> Guesses:
    """`clauses` are a sample of the user's."""
    count, shipped = len(task.classes), subjects()
    given = task.indicators(task.encode([[group.label] for group in classes.examples])).argmax(1)
    owners = topic_of_each(["" if at in given else str(name) for at, name in enumerate(task.classes)], read)
    groups = np.where(owners == NO_TOPIC, count + np.arange(len(shipped)), owners).tolist()
    examples = [
        _Example(clause, group, felt)
        for group, own in zip(groups, shipped, strict=True)
        for clause, felt in own.clauses
    ]
    leaning = [own.leaning for own in shipped for _ in own.clauses]
    examples += _phrases(task, classes, given)
    for part, (topic, group) in enumerate(zip(given.tolist(), classes.examples, strict=True)):
        examples += [_Example(text, topic, part=part) for text in group.texts]

    _, in_group, felt, _ = map(np.array, zip(*examples, strict=True))
    vectors = read.of([each.clause for each in examples], "Reading example clauses")
    feeling = unit((vectors[felt == POSITIVE].mean(0) - vectors[felt == NEGATIVE].mean(0))[None])[0]
    # Another subject is no example against a topic whose meaning is unknown: that may be the very subject.
    is_known = np.isin(np.arange(count), owners)
    is_aside = np.r_[np.zeros(count, dtype=bool), [not (own.general or own.leaning) for own in shipped]]
    sizes = np.bincount(in_group, minlength=count + len(shipped))
    written = _taught(
        [each.clause for each in examples], in_group, np.sqrt(Guessing.rows_a_topic / sizes[in_group]), count
    )
    written.weights[is_aside[in_group], :count] *= is_known * Guessing.aside
    tokenizer = read.encoder.tokenizer
    felt[tokenizer.unknown_shares(tokenizer.tokenize(written.clauses)) == 1] = NEUTRAL  # Unknown emoji all look alike.
    written.targets[:, -ROWS:-1] = felt[:, None] == np.arange(ROWS - 1)
    written.targets[: len(leaning), -1] = leaning
    written.weights[:, -ROWS:] = Guessing.weight_of_sentiment
    written.weights[:, -1] *= (felt != _UNKNOWN) * np.where(written.targets[:, -1], Guessing.weight_of_leaning, 1)

    centres: dict[tuple[int, int], list[Floats]] = {}
    for each, vector in zip(examples, vectors - np.outer(vectors @ feeling, feeling), strict=True):
        if not is_aside[each.group]:
            centres.setdefault((each.group, each.part), []).append(vector)
    found = _resembling(centres, [*dict.fromkeys(clauses)], count, read)
    known_by = np.bincount(in_group[: len(leaning)], minlength=count)[:count]
    found.weights[:, :count] *= Guessing.examples_worth_the_texts / (Guessing.examples_worth_the_texts + known_by)
    named = {at: [own.names[0] for own, to in zip(shipped, owners, strict=True) if to == at] for at in range(count)}
    return Guesses(written, found, feeling, {at: names for at, names in named.items() if names})


def _phrases(task: Task, classes: ClassList, with_examples: Numbers) -> list[_Example]:
    """A topic that has examples needs none, and its name may well be a complaint."""
    found = []
    for topic, (name, worded) in enumerate(zip(wordings(task.classes), wordings(task.classes, classes), strict=True)):
        if topic not in with_examples:
            for felt, phrases in _PHRASES.items() if has_letters(name) else ():
                found += [_Example(phrase.format(name), topic, felt) for phrase in phrases]
            found += [_Example(worded, topic)] * (len(_PHRASES[POSITIVE]) if worded != name else not has_letters(name))
    return found


def _resembling(
    centres: dict[tuple[int, int], list[Floats]], clauses: list[str], topics: int, read: Vectors
) -> ClauseTargets:
    """Each clause goes to the group of the nearest centre. Those that lie nearly as near to another are left out."""
    if len(clauses) < len(centres):
        return ClauseTargets.blank([], topics)
    vectors, means = read.of(clauses, "Reading clauses"), np.array([np.mean(own, 0) for own in centres.values()])
    scores = from_names(vectors, means).scores(vectors)
    nearest, (second, first) = scores.argmax(1), np.partition(scores, -2, axis=1)[:, -2:].T
    least = {at: np.quantile((first - second)[nearest == at], 1 - Guessing.surest_share) for at in set(nearest)}
    sure = np.flatnonzero(first - second >= [least[at] for at in nearest])
    groups = np.array([group for group, _ in centres])[nearest[sure]]
    weights = np.full(len(sure), min(1, Guessing.rows_a_topic * topics / len(sure)))
    return _taught([clauses[at] for at in sure], groups, weights, topics)


def _taught(clauses: list[str], groups: Numbers, weights: Floats, topics: int) -> ClauseTargets:
    """Each clause is of its group's topic, and of no other."""
    found, is_own = ClauseTargets.blank(clauses, topics), groups[:, None] == np.arange(topics)
    found.targets[:, :topics] = is_own
    found.weights[:, :topics] = weights[:, None] * np.where(is_own, Fitting.weight_of_a_yes, 1)
    return found
