"""Rows that a stronger model labels for a small one (distillation; Hinton et al., 2015).

The teacher's labels for the training rows alone teach little, since the student knows those already. So the texts are
taken apart: clauses are swapped between texts of any class, or stand alone, or are cut to a few words. Only a teacher
can label these, and they show the student which words carry a label.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from clausewise.models.model import Floats, Model
from clausewise.reporter import Advance, Reporter, ignore
from clausewise.text import split_clauses, split_words, swap_clause

_SWAPS, _CLAUSES = 0.25, 0.2
"""The shares of the draws. The rest are runs of words."""
_PASSAGE_CLAUSES, _RUN_WORDS = 4, 5


@dataclass(frozen=True)
class Teacher:
    """`columns` gives, for each of the student's classes, its place among the teacher's."""

    model: Model
    columns: list[int]

    def probabilities(self, texts: Sequence[str], advance: Advance = ignore) -> Floats:
        """Of the student's classes."""
        return self.model.from_logits(self.model.logits(self.model.represent(texts, advance))[:, self.columns])


@dataclass(frozen=True)
class Taught:
    """Texts with the teacher's probabilities, shape (texts, classes), and the target and donor that each came from."""

    texts: list[str]
    probabilities: Floats
    sources: list[tuple[str, str | None]]


def teach(
    teacher: Teacher, texts: Sequence[str], unlabelled: Sequence[str], rng: np.random.Generator, reporter: Reporter
) -> Taught:
    """The unlabelled texts, and mixes of all the texts, with the teacher's labels."""
    sources: dict[str, tuple[str, str | None]] = {text: (text, None) for text in unlabelled}
    characters = sum(map(len, texts)) + sum(map(len, unlabelled))
    # Four times the data; more for little data, and a bound on the teacher's time for much.
    room = min(4_000_000, max(4 * characters, min(20 * characters, 1_000_000)))
    for mix, target, donor in _mixes([*texts, *unlabelled], rng):
        room -= 10 if mix in sources else max(10, len(mix))
        if room < 0:
            break
        sources.setdefault(mix, (target, donor))
    with reporter.task("The teacher is labelling", len(sources)) as advance:
        return Taught(list(sources), teacher.probabilities(list(sources), advance), list(sources.values()))


def _mixes(texts: Sequence[str], rng: np.random.Generator) -> Iterator[tuple[str, str, str | None]]:
    """Without end: a new text, its target and its donor. A long text takes part with a few clauses at a time."""
    cuts = [split_clauses(text) or [(0, len(text))] for text in texts]
    places = [(row, place) for row, spans in enumerate(cuts) for place in range(len(spans))]
    while True:
        (row, place), (other, given) = (places[index] for index in rng.integers(len(places), size=2))
        text, (start, end), draw = texts[row], cuts[row][place], rng.random()
        if draw < _SWAPS:
            first = place - place % _PASSAGE_CLAUSES
            passage, clause = cuts[row][first : first + _PASSAGE_CLAUSES], texts[other][slice(*cuts[other][given])]
            host, shift = text[passage[0][0] : passage[-1][1]], passage[0][0]
            mix = swap_clause(host, (start - shift, end - shift), clause) if passage[1:] else f"{host} {clause}"
            yield mix, text, texts[other]
        elif draw < _SWAPS + _CLAUSES or not (words := split_words(text[start:end])):
            yield text[start:end], text, None
        else:
            run = words[rng.integers(len(words)) :][: rng.integers(1, _RUN_WORDS + 1)]
            yield text[start + run[0][0] : start + run[-1][1]], text, None
