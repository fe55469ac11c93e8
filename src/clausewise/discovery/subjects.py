"""Topics as the subjects of opinions. "Helpful staff" and "rude waiter" are one subject, with no verdict in its name.

A topic is recognised as one of the usual subjects of reviews if its passages are near to that subject's shipped
clauses, or if it has a name of a subject that was so recognised. Any other topic stays as it was found.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from clausewise.core.arrays import Floats, unit
from clausewise.discovery.numbers import Recognising
from clausewise.discovery.records import Topic
from clausewise.discovery.words import words_of
from clausewise.model.vectors import Vectors
from clausewise.training.opinions.subjects import Subject, subjects


def subject_names(topics: Sequence[Topic], vectors: Vectors, *, english: bool) -> list[str]:
    """A name for each topic, and one name for all those of a subject. The shipped names are only for English texts."""
    if not topics:
        return []
    known, found = subjects(), _recognised(topics, vectors)
    counts, names = Counter(found), dict[int, str]()
    for topic, number in zip(topics, found, strict=True):
        if number is not None and number not in names:
            names[number] = _name(topic, known[number], counts[number] == 1) if english else topic.name
    renamed = [topic.name if number is None else names[number] for topic, number in zip(topics, found, strict=True)]
    return renamed if len({name.casefold() for name in renamed}) > 1 else [topic.name for topic in topics]


def _recognised(topics: Sequence[Topic], vectors: Vectors) -> list[int | None]:
    """Each topic's place among the subjects, if it is clearly nearest to one that is about something."""
    known = subjects()
    cosines = _cosines([own.examples for own in topics], [[text for text, _ in own.clauses] for own in known], vectors)
    second, first = np.sort(cosines)[:, -2:].T
    is_clear = (first >= Recognising.surely) | ((first >= Recognising.near) & (first - second >= Recognising.lead))
    found = [
        number if clear and not (known[number].general or known[number].leaning) else None
        for number, clear in zip(cosines.argmax(1).tolist(), is_clear, strict=True)
    ]
    owners = [(number, name) for number, own in enumerate(known) for name in own.names]
    by_name = _cosines([[own.name] for own in topics], [[name] for _, name in owners], vectors)
    by_name += [[name in {word.key for word in words_of(own.name)} for _, name in owners] for own in topics]
    by_name *= [number in found for number, _ in owners]
    twins = [owners[own.argmax()][0] if own.max() >= Recognising.same_name else None for own in by_name]
    return [twin if number is None else number for number, twin in zip(found, twins, strict=True)]


def _cosines(groups: list[list[str]], shipped: list[list[str]], vectors: Vectors) -> Floats:
    """Between the centres of both, as seen from the middle of what is shipped."""
    origin = unit(vectors.of([text for own in shipped for text in own], "Reading example clauses")).mean(0)
    ours, theirs = (
        unit(np.array([unit(vectors.of(own)).mean(0) - origin for own in each])) for each in (groups, shipped)
    )
    return ours @ theirs.T


def _name(topic: Topic, subject: Subject, is_alone: bool) -> str:
    """A lone topic keeps the word that people use, such as "breakfast" for food, if the subject goes by that too."""
    own = {word.key.removesuffix("s") for word in words_of(topic.name)} if is_alone else set()
    return next((name for name in subject.names if name.removesuffix("s") in own), subject.names[0])
