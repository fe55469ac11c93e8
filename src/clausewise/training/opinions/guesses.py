"""What can be taught before anybody labels a row.

A topic is known by example clauses: its name in a few phrases, the user's examples, and the shipped clauses of a
subject that it names. The user's own clauses that lie nearest to those examples then teach it in their own words.
"""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from clausewise.core.arrays import Flags, Floats, Numbers, unit
from clausewise.heads.self_training import from_names
from clausewise.model.opinions import ROWS
from clausewise.model.predictor import Predictor
from clausewise.model.vectors import Vectors
from clausewise.task import Task
from clausewise.task.class_names import ClassList, has_letters, wordings
from clausewise.task.opinions import NEGATIVE, NEUTRAL, POSITIVE
from clausewise.training.opinions.numbers import Guessing
from clausewise.training.opinions.subjects import NO_TOPIC, subjects, topic_of_each
from clausewise.training.opinions.targets import ClauseTargets

_PHRASES = {
    POSITIVE: ("The {} was great.", "I liked the {}", "good {}"),
    NEGATIVE: ("The {} was terrible.", "I did not like the {}", "bad {}"),
}
_UNKNOWN, _STAGE = -1, "Reading example clauses"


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
    leaning: bool = False
    part: int = 0


def guess(model: Predictor, classes: ClassList, clauses: Sequence[str], read: Vectors) -> Guesses:
    """`clauses` are a sample of the user's."""
    task, shipped, given = model.task, subjects(), _given(model, classes, read)
    count, names = len(task.classes), [*map(str, task.classes)]
    # Many examples say more than a name, which may well be a complaint.
    is_shown = np.bincount([each.group for each in given], minlength=count) >= Guessing.examples_for_a_name
    owners = topic_of_each(["" if shown else name for name, shown in zip(names, is_shown, strict=True)], read)
    groups = np.where(owners == NO_TOPIC, count + np.arange(len(shipped)), owners).tolist()
    examples = [
        *(
            _Example(clause, group, felt, own.leaning)
            for group, own in zip(groups, shipped, strict=True)
            for clause, felt in own.clauses
        ),
        *(each for each in _phrases(task, classes) if not is_shown[each.group]),
        *(each if is_shown[each.group] else each._replace(part=0) for each in given),
    ]
    vectors, felt = read.of([each.clause for each in examples], _STAGE), np.array([each.sentiment for each in examples])
    feeling = unit((vectors[felt == POSITIVE].mean(0) - vectors[felt == NEGATIVE].mean(0))[None])[0]
    is_aside = np.r_[np.zeros(count, dtype=bool), [not (own.general or own.leaning) for own in shipped]]
    written = _written(examples, is_aside, np.isin(np.arange(count), owners), read)

    centres: dict[tuple[int, int], list[Floats]] = {}
    for each, vector in zip(examples, vectors - np.outer(vectors @ feeling, feeling), strict=True):
        if not is_aside[each.group]:
            centres.setdefault((each.group, each.part), []).append(vector)
    found = _resembling(centres, is_shown, [*dict.fromkeys(clauses)], feeling, read)
    known_by = np.bincount(groups, [len(own.clauses) for own in shipped], minlength=count)[:count]
    found.weights[:, :count] *= Guessing.examples_worth_the_texts / (Guessing.examples_worth_the_texts + known_by)
    yes = np.where(is_shown, Guessing.with_examples, Guessing.weight_of_a_yes)
    for targets in (written, found):
        targets.weights[:, :count] *= np.where(targets.targets[:, :count], yes, 1)
    named = {at: [own.names[0] for own, to in zip(shipped, owners, strict=True) if to == at] for at in range(count)}
    return Guesses(written, found, feeling, {at: own for at, own in named.items() if own})


def _given(model: Predictor, classes: ClassList, read: Vectors) -> list[_Example]:
    """The user's examples."""
    general = read.of([clause for own in subjects() if own.general for clause, _ in own.clauses], _STAGE)
    return [
        _Example(clause, model.task.number(group.label), part=part)
        for part, group in enumerate(classes.examples)
        for clause in _telling(model.clauses(group.texts), general, read)
    ]


def _phrases(task: Task, classes: ClassList) -> list[_Example]:
    """Each name in a few phrases, and its description."""
    found = []
    for topic, (name, worded) in enumerate(zip(wordings(task.classes), wordings(task.classes, classes), strict=True)):
        for felt, phrases in _PHRASES.items() if has_letters(name) else ():
            found += [_Example(phrase.format(name), topic, felt) for phrase in phrases]
        found += [_Example(worded, topic)] * (len(_PHRASES[POSITIVE]) if worded != name else not has_letters(name))
    return found


def _written(examples: list[_Example], is_aside: Flags, is_known: Flags, read: Vectors) -> ClauseTargets:
    """A subject that `is_aside` speaks only against a topic whose subject `is_known`: it may be any other's own."""
    clauses, tokenizer = [each.clause for each in examples], read.encoder.tokenizer
    _, groups, felt, leaning, _ = map(np.array, zip(*examples, strict=True))
    written = _taught(clauses, groups, np.sqrt(Guessing.rows_a_topic / np.bincount(groups)[groups]), len(is_known))
    written.weights[is_aside[groups], :-ROWS] *= is_known * Guessing.aside
    felt[tokenizer.unknown_shares(tokenizer.tokenize(clauses)) == 1] = NEUTRAL  # Unknown emoji all look alike.
    written.targets[:, -ROWS:] = np.c_[felt[:, None] == np.arange(ROWS - 1), leaning]
    written.weights[:, -ROWS:] = Guessing.weight_of_sentiment
    written.weights[:, -1] *= (felt != _UNKNOWN) * np.where(leaning, Guessing.weight_of_leaning, 1)
    return written


def _telling(texts: list[list[str]], general: Floats, read: Vectors) -> list[str]:
    """Of each example text, the clause that has most of what they share. The others may be any praise or aside."""
    vectors = read.of([clause for own in texts for clause in own], _STAGE)
    leads = iter(vectors @ (vectors.mean(0) - general.mean(0)) if len(vectors) else ())
    return [own[np.argmax([*islice(leads, len(own))])] for own in texts if own]


def _resembling(
    centres: dict[tuple[int, int], list[Floats]],
    is_shown: Flags,
    clauses: list[str],
    feeling: Floats,
    read: Vectors,
) -> ClauseTargets:
    """Each clause goes to the group of the nearest centre. Those that lie nearly as near to another are left out.

    A topic that `is_shown` by many examples takes no clause that lies much further out than those do.
    """
    topics = len(is_shown)
    if len(clauses) < len(centres):
        return ClauseTargets.blank([], topics)
    vectors, means = read.of(clauses, "Reading clauses"), np.array([np.mean(own, 0) for own in centres.values()])
    scores = from_names(vectors, means).scores(vectors)
    nearest, (second, first) = scores.argmax(1), np.partition(scores, -2, axis=1)[:, -2:].T
    least = {at: np.quantile((first - second)[nearest == at], 1 - Guessing.surest_share) for at in set(nearest)}
    groups = np.array([group for group, _ in centres])[nearest]

    points = vectors - np.outer(vectors @ feeling, feeling)
    origin = points.mean(0)
    directions = unit(means - origin)
    usual = np.array([np.median(unit(own - origin) @ to) for own, to in zip(centres.values(), directions, strict=True)])
    limits = usual * np.minimum(Guessing.least_of_usual * usual, Guessing.most_of_usual)
    far = np.isin(groups, np.flatnonzero(is_shown)) & (
        (unit(points - origin) * directions[nearest]).sum(1) < limits[nearest]
    )
    sure = np.flatnonzero(far | (first - second >= [least[at] for at in nearest]))
    weights = np.full(len(sure), min(1, Guessing.rows_a_topic * topics / len(sure)))
    return _taught([clauses[at] for at in sure], np.where(far, topics, groups)[sure], weights, topics)


def _taught(clauses: list[str], groups: Numbers, weights: Floats, topics: int) -> ClauseTargets:
    """Each clause is of its group's topic, and of no other."""
    found, is_own = ClauseTargets.blank(clauses, topics), groups[:, None] == np.arange(topics)
    found.targets[:, :topics] = is_own
    found.weights[:, :topics] = weights[:, None]
    return found
