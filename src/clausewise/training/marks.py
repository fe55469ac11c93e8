"""Learning from marked evidence (annotator rationales; Zaidan, Eisner and Piatko, 2007).

A mark says two things. Its words decide the class, so it is a row of that class. And the rest of its text does not, so
ATMIX's splice puts other rows' marks in its place, and each such text takes the class of the mark that it got. The same
surroundings then occur with every class, and stop giving one away.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clausewise.task import Task
from clausewise.task.examples import Examples, Origin
from clausewise.task.spans import label_of
from clausewise.text import Span, split_words, swap_clause
from clausewise.training.hooks import Augmenter
from clausewise.training.numbers import Marking

Classes = tuple[int, ...]

_STRAY_OPENING = re.compile(r"\A\s*(?:[,;:.!?]+\s+(?=\S))?")
_AROUND = 40


@dataclass
class Marks(Augmenter):
    """Stands in a plan for the rows that `from_marks` adds. Marks in the data ask for it, whatever `augment` is."""

    key = "marks"


class _Evidence(NamedTuple):
    """A text that speaks for some classes, and the row that it is from."""

    text: str
    classes: Classes
    row: int
    weight: float = 1.0


class _Host(NamedTuple):
    """A row's text with one mark, its `slot`, left in. `unexplained` are its classes that no mark speaks for.

    A splice keeps those, unless the donor's class answers the same question.
    """

    row: int
    text: str
    slot: Span
    unexplained: Classes

    @property
    def is_long(self) -> bool:
        return len(self.text) - (self.slot[1] - self.slot[0]) >= Marking.whole_host


def from_marks(task: Task, rows: Examples, rng: np.random.Generator) -> Examples:
    """The marks of these rows as rows, and then the splices. Only a splice has a donor."""
    if not (marked := [row for row, spans in enumerate(rows.spans) if spans and rows.labelled[row]]):
        return rows.take([])
    own = [tuple(np.flatnonzero(flags).tolist()) for flags in task.indicators(rows.labels)]
    names = list(dict.fromkeys(str(label_of(span)) for row in marked for span in rows.spans[row] or ()))
    numbers = dict(zip(names, task.numbers(names).tolist(), strict=True))
    evidence: list[_Evidence] = []
    hosts: list[_Host] = []
    for row in rng.permutation(marked).tolist():
        text, spans = rows.texts[row], rows.spans[row] or []
        named = [-1 if label_of(span) is None else numbers[str(label_of(span))] for span in spans]
        spans = _whole_words(text, spans)
        evidence += _evidence(task, row, text, spans, named, own[row])
        unexplained = tuple(set(own[row]) - set(named)) if min(named) >= 0 else ()
        if len(hosts) < max(Marking.most_hosts, len(rows) // 4) and (host := _host(text, spans)):
            hosts.append(_Host(row, *host, unexplained))
        if len(evidence) >= max(Marking.most_marks, len(rows)):
            break
    alone = [each for each in evidence if each.text != rows.texts[each.row].strip()]
    splices = list(_splices(hosts, _donors(evidence, rows, own), own, rng))
    made = [*alone, *(splice for splice, _ in splices)]
    labels = task.from_classes([[task.classes[number] for number in each.classes] for each in made])
    origins = [Origin(rows.texts[each.row]) for each in alone] + [
        Origin(rows.texts[splice.row], rows.texts[donor.row], label, 1.0)
        for (splice, donor), label in zip(splices, task.decode(labels[len(alone) :]), strict=True)
    ]
    weights = [each.weight * rows.weights[each.row] for each in made]
    return Examples([each.text for each in made], labels, weights, origins=list(origins))


def are_long(texts: list[str]) -> bool:
    """Whether most are so long that no mark or splice resembles them."""
    return bool(np.median([*map(len, texts)]) > Marking.whole_host)


def _whole_words(text: str, spans: list[Span]) -> list[Span]:
    """Marks made with a mouse have ragged edges. A word that an edge cuts is in if half of it is."""
    found = []
    for start, end in spans:
        touched = _words_at(text, start, end)
        kept = [(first, last) for first, last in touched if 2 * (min(last, end) - max(first, start)) >= last - first]
        if kept := kept or touched:
            start = start if start <= touched[0][0] else kept[0][0]
            end = end if end >= touched[-1][1] else kept[-1][1]
        piece = _STRAY_OPENING.sub("", text[start:end])
        found.append((end - len(piece), end - len(piece) + len(piece.rstrip())))
    return found


def _words_at(text: str, start: int, end: int) -> list[Span]:
    """Those that a span touches. The labelling page asks after every label, so the rest of a long text is not cut."""
    first = text.rfind(" ", 0, max(0, start - _AROUND)) + 1
    last = text.find(" ", end + _AROUND)
    words = split_words(text[first : last if last >= 0 else None])
    return [(first + left, first + right) for left, right in words if first + right > start and first + left < end]


def _evidence(task: Task, row: int, text: str, spans: list[Span], named: list[int], own: Classes) -> list[_Evidence]:
    """A mark speaks for the class that it names, or else for its row's. Which of several is unknown, so those join."""
    classes: dict[Span, set[int]] = {}
    for span, number in zip(spans, named, strict=True):
        if span[0] < span[1]:
            classes.setdefault(span, set()).update([number] if number >= 0 else [])
    found = [(text[slice(*span)], tuple(sorted(numbers))) for span, numbers in classes.items() if numbers]
    unnamed = [text[slice(*span)] for span, numbers in classes.items() if not numbers]
    found += [(quote, own) for quote in ([" ".join(unnamed)] if unnamed and len(own) > 1 else unnamed)]
    found = [each for each in dict.fromkeys(found) if task.allows(each[1])]
    return [_Evidence(*each, row, max(1, Marking.least_weight_a_row / len(found))) for each in found]


def _host(text: str, spans: list[Span]) -> tuple[str, Span] | None:
    """The text without any mark but its first. None if no word is left around that."""
    (start, end), *others = sorted(spans)
    while others and others[0][0] <= end:
        end = max(end, others.pop(0)[1])
    after, done = [], end
    for first, last in others:
        after.append(text[done:first])
        done = max(done, last)
    rest = "".join([*after, text[done:]])
    return (text[:end] + rest, (start, end)) if start < end and any(map(str.isalnum, text[:start] + rest)) else None


def _donors(evidence: list[_Evidence], rows: Examples, own: list[Classes]) -> dict[Classes, list[_Evidence]]:
    """The marks of each class. Where a class has none, its short texts stand in."""
    pools: dict[Classes, list[_Evidence]] = {}
    for each in evidence:
        pools.setdefault(each.classes, []).append(each)
    covered = {number for classes in pools for number in classes}
    for row, text in enumerate(rows.texts):
        if rows.labelled[row] and len(text) <= Marking.whole_host and not covered.issuperset(own[row]):
            pools.setdefault(own[row], []).append(_Evidence(text, own[row], row))
    return pools


def _splices(
    hosts: list[_Host], pools: dict[Classes, list[_Evidence]], own: list[Classes], rng: np.random.Generator
) -> Iterator[tuple[_Evidence, _Evidence]]:
    """Each new text and its donor. A host takes the classes in turn, its own last; the fewer hosts, the more turns."""
    turns = min(Marking.most_splices_a_host, len(own) // (4 * max(1, len(hosts))) | 1)
    kinds = list(pools)
    waiting: dict[Classes, list[int]] = {classes: [] for classes in pools}
    for host in hosts:
        order = [kinds[place] for place in rng.choice(len(kinds), min(len(kinds), turns + 1), replace=False)]
        order.sort(key=lambda classes: classes == own[host.row])
        weight = Marking.passage_weight if host.is_long else 1.0
        for turn in range(turns if order else 0):
            classes = order[turn % len(order)]
            # Dealt like cards, so that no donor comes twice before all have come.
            waiting[classes] = waiting[classes] or rng.permutation(len(pools[classes])).tolist()
            donor = pools[classes][waiting[classes].pop()]
            if donor.row != host.row:
                text = _spliced(host, donor.text, rng)
                yield _Evidence(text, (*host.unexplained, *classes), host.row, weight), donor


def _spliced(host: _Host, mark: str, rng: np.random.Generator) -> str:
    if not host.is_long:
        return swap_clause(host.text, host.slot, mark)
    rest = f"{host.text[: host.slot[0]]} {host.text[host.slot[1] :]}"
    # Half of the passages are a text's opening or its end, where boilerplate stands.
    last = len(rest) - Marking.passage
    first = int(np.clip(rng.integers(-last // 2, last + last // 2), 0, last))
    passage = rest[first : first + Marking.passage]
    passage = passage.split(None, 1)[-1] if first and passage.strip() else passage
    passage = passage.rsplit(None, 1)[0] if first < last and passage.strip() else passage
    return f"{mark} {passage.strip()}" if first == last else f"{passage.strip()} {mark}"
