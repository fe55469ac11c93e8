"""Topics as the subjects of opinions. "Helpful staff" and "rude waiter" are one subject, with no verdict in its name.

A topic is recognised as one of the usual subjects of reviews if its passages are near to that subject's shipped
clauses, or if it has a name of a subject that was so recognised. Any other topic stays as it was found,
unless it is the reviewed thing itself, a verdict on the whole, or a medley that no one phrase names.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from clausewise.core.arrays import Floats, unit
from clausewise.discovery.naming import BETWEEN_PHRASES
from clausewise.discovery.numbers import Recognising
from clausewise.discovery.records import Topic
from clausewise.discovery.words import StopWords, words_of
from clausewise.model.vectors import Vectors
from clausewise.text import foreign_language
from clausewise.training.opinions.subjects import Subject, subjects


def subject_names(topics: Sequence[Topic], texts: Sequence[str], vectors: Vectors) -> list[str | None]:
    """A name for each topic of these texts, one for all those of a subject, and None for a topic that is no subject.

    The shipped names are only for English texts.
    """
    if not topics:
        return []
    known, english, names = subjects(), not foreign_language(texts), dict[int, str]()
    cosines = _cosines([own.examples for own in topics], [[text for text, _ in own.clauses] for own in known], vectors)
    counts, whole = Counter(found := _recognised(topics, cosines, vectors)), _words_for_the_whole(texts)
    renamed: list[str | None] = []
    for topic, number, own in zip(topics, found, cosines, strict=True):
        if number is None:
            says_little = known[own.argmax()].general and own.max() >= Recognising.general
            is_a_subject = not (says_little or BETWEEN_PHRASES in topic.name or whole & _stems(topic.name))
            renamed.append(topic.name if is_a_subject else None)
        else:
            name = _name(topic, known[number], counts[number] == 1) if english else topic.name
            renamed.append(names.setdefault(number, name))
    return renamed if len({name.casefold() for name in renamed if name}) > 1 else [topic.name for topic in topics]


def is_general(name: str) -> bool:
    """Whether a topic's name, such as "overall" or "hotel", stands for the whole of what is reviewed."""
    return any(name.casefold() in subject.names for subject in subjects() if subject.general)


def _words_for_the_whole(texts: Sequence[str]) -> set[str]:
    """The commonest word but for stop words, if it is in so many texts that it names the reviewed thing itself."""
    some = texts[:: 1 + len(texts) // Recognising.texts_to_count]
    stop_words = StopWords(some)
    counts = Counter(stem for text in some for stem in _stems(text, stop_words))
    # A tie names nothing, and would be broken by the order of a set, which differs from run to run.
    least = max(Recognising.share_of_the_whole * len(some), 1 + sorted([0, 0, *counts.values()])[-2])
    return {stem for stem, count in counts.items() if count >= least}


def _stems(text: str, stop_words: StopWords | tuple[()] = ()) -> set[str]:
    return {word.key.removesuffix("s") for word in words_of(text) if word.key not in stop_words}


def _recognised(topics: Sequence[Topic], cosines: Floats, vectors: Vectors) -> list[int | None]:
    """Each topic's place among the subjects. Its name is enough for one that another topic has shown to be there."""
    known, nearest = subjects(), cosines.argmax(1)
    second, first = np.sort(cosines)[:, -2:].T
    leads = first - second >= Recognising.lead
    is_specific = np.array([not (own.general or own.leaning) for own in known])[nearest]
    is_clear = is_specific & ((first >= Recognising.surely) | (leads & (first >= Recognising.near)))
    present = set(nearest[is_clear].tolist())
    owners = [(number, name) for number, own in enumerate(known) for name in own.names]
    by_name = _cosines([[own.name] for own in topics], [[name] for _, name in owners], vectors)
    by_name += [[name.removesuffix("s") in own for _, name in owners] for own in (_stems(each.name) for each in topics)]
    by_name *= [number in present for number, _ in owners]
    twins = [owners[own.argmax()][0] if own.max() >= Recognising.same_name else None for own in by_name]
    return [number if clear else twin for number, clear, twin in zip(nearest.tolist(), is_clear, twins, strict=True)]


def _cosines(groups: list[list[str]], shipped: list[list[str]], vectors: Vectors) -> Floats:
    """Between the centres of both, as seen from the middle of what is shipped."""
    origin = unit(vectors.of([text for own in shipped for text in own], "Reading example clauses")).mean(0)
    ours, theirs = (
        unit(np.array([unit(vectors.of(own)).mean(0) - origin for own in each])) for each in (groups, shipped)
    )
    return ours @ theirs.T


def _name(topic: Topic, subject: Subject, is_alone: bool) -> str:
    """A lone topic keeps the word that people use, such as "breakfast" for food, if the subject goes by that too."""
    own = _stems(topic.name) if is_alone else set()
    return next((name for name in subject.names if name.removesuffix("s") in own), subject.names[0])
