"""The words and clauses that drive each class across a data set, so that a shortcut stands out.

Counting finds the candidates: in all rows, what goes with a predicted class (by χ²). That shows only correlation, so
the model is then asked. Each candidate is removed from a few of its rows, and the fall in the class's log-odds is its
effect. Log-odds, because a probability near 1 hardly moves when one of two reasons goes. A candidate's pull is its
effect times how much commoner it is in the class than outside it.

A word that always has the same neighbours is tried together with them. Otherwise the words of a signature would
stand in for each other, and none would seem to matter.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from clausewise.core.arrays import Floats
from clausewise.core.progress import Reporter
from clausewise.core.values import in_place_of
from clausewise.metrics.faithfulness import without
from clausewise.model.predictor import Predictor
from clausewise.model.vectors import Vectors
from clausewise.text import Span, split_words

Split = Callable[[str], list[Span]]

_CANDIDATES = {"word": 40, "clause": 12}
_LISTED = {"word": 10, "clause": 5}
_STANDOUTS = 8
_TRIALS = 8
_FEWEST_FOR_A_PHRASE = 4
_MOST_NEIGHBOURS = 20
_ALWAYS_TRIED = 3
_CHARACTERS = 300_000
_LEAST_EFFECT = 0.05
_FILLERS = re.compile(r"[a-z]|an|the|is|are|was|were|be|been|am|of|to|in|on|at|and|it|its|this|that|re|ve|ll")
"""Words, and ends of contractions, that say nothing alone. Removing one moves the model only by breaking the text."""
_OUTER_PUNCTUATION = re.compile(r"^\W+|(?<=\w)\W+$")


@dataclass(frozen=True)
class Driver:
    """A word, phrase or clause: the rows that hold it among those predicted as its class and among the others."""

    text: str
    rows: int
    other_rows: int
    effect: float
    pull: float


@dataclass(frozen=True)
class ClassDrivers:
    """The drivers of class `number`, strongest first, and how many rows are predicted as it."""

    number: int
    rows: int
    words: list[Driver]
    clauses: list[Driver]

    @property
    def pull(self) -> float:
        return max(driver.pull for driver in (*self.words, *self.clauses))


@dataclass
class _Candidate:
    unit: str
    split: Split
    key: str
    number: int
    rows: list[int]
    holders: list[int]
    """The rows of any class that hold it; `rows` are those of this class."""
    phrase: re.Pattern[str] | None = None
    rank: int = 0
    effects: list[float] = field(default_factory=list)


def find_drivers(
    model: Predictor, texts: Sequence[str], logits: Floats, standouts: Sequence[tuple[int, Span]], reporter: Reporter
) -> list[ClassDrivers]:
    """The classes that have drivers, the one with the strongest first.

    `standouts` are clauses that weigh much in their own rows, the strongest first. Few clauses occur twice, so these
    are candidates too.
    """
    predicted = model.task.leading(model.task.link(logits)).tolist()
    sizes = Counter(predicted)
    alone = defaultdict(list)
    for row, (start, end) in standouts:
        alone[predicted[row]].append(_key(texts[row][start:end]))
    named = {"word": set(), "clause": {key for keys in alone.values() for key in keys[:_STANDOUTS]}}
    splitters: dict[str, Split] = {
        "word": split_words,
        "clause": dict(zip(texts, model.split(texts), strict=True)).__getitem__,
    }
    with reporter.stage("Counting words and clauses", len(texts)) as advance:
        holders: dict[str, dict[str, list[int]]] = {unit: defaultdict(list) for unit in splitters}
        for row, text in enumerate(texts):
            for unit, split in splitters.items():
                for key in dict.fromkeys(_key(text[start:end]) for start, end in split(text)):
                    holders[unit][key].append(row)
            advance(1)
    candidates = [
        item
        for unit, split in splitters.items()
        for item in _candidates(unit, split, holders[unit], predicted, named[unit])
    ]
    grown = (_with_neighbours(item, texts) if item.unit == "word" else item for item in reversed(candidates))
    candidates = list({(item.unit, item.number, item.key): item for item in grown}.values())  # The best rank stays.
    _measure(model, texts, logits, candidates, reporter)
    found: dict[int, dict[str, list[Driver]]] = defaultdict(lambda: {unit: [] for unit in splitters})
    for item in candidates:
        excess = _excess(len(item.rows), len(item.holders), sizes[item.number], len(texts))
        if item.effects and excess > 0 and (effect := float(np.mean(item.effects))) >= _LEAST_EFFECT:
            start, end = _places(texts[item.rows[0]], item)[0]
            shown = item.key if item.unit == "word" else _trim(texts[item.rows[0]][start:end])
            driver = Driver(shown, len(item.rows), len(item.holders) - len(item.rows), effect, effect * excess)
            found[item.number][item.unit].append(driver)
    groups = [
        ClassDrivers(number, sizes[number], *(_strongest(drivers, _LISTED[unit]) for unit, drivers in units.items()))
        for number, units in found.items()
    ]
    return sorted(groups, key=lambda group: -group.pull)


def _trim(part: str) -> str:
    return part if part.isalnum() else " ".join((_OUTER_PUNCTUATION.sub("", part) or part).split())


def _key(part: str) -> str:
    return _trim(part).lower()


def _strongest(drivers: list[Driver], most: int) -> list[Driver]:
    return sorted(drivers, key=lambda driver: -driver.pull)[:most]


def _excess(own: int, holders: int, size: int, total: int) -> float:
    """The share of a class's rows that hold something, less the share of the other rows."""
    return own / size - (holders - own) / (total - size) if size < total else 0.0


def _candidates(
    unit: str, split: Split, holders: dict[str, list[int]], predicted: list[int], named: set[str]
) -> list[_Candidate]:
    sizes, total, rng = Counter(predicted), len(predicted), np.random.default_rng(0)
    by_class = defaultdict(list)
    for key, rows in holders.items():
        if (len(rows) == 1 and key not in named) or _FILLERS.fullmatch(key):
            continue
        inside = defaultdict(list)
        for row in rows:
            inside[predicted[row]].append(row)
        for number, own in inside.items():
            size = sizes[number]
            excess = _excess(len(own), len(rows), size, total)
            if excess > 0 and (len(own) > 1 or key in named):
                chi_squared = excess**2 * size * (total - size) * total / (len(rows) * (total - len(rows)))
                by_class[number].append((chi_squared, _Candidate(unit, split, key, number, own, rows)))
    chosen = []
    for items in by_class.values():
        items.sort(key=lambda pair: -pair[0])
        kept = [item for place, (_, item) in enumerate(items) if place < _CANDIDATES[unit] or item.key in named]
        for rank, item in enumerate(kept):
            item.rank, item.rows = rank, rng.permutation(item.rows).tolist()
        chosen += kept
    return chosen


def _with_neighbours(item: _Candidate, texts: Sequence[str]) -> _Candidate:
    """The word, or the longest phrase around it that all the rows to be tried share."""
    if len(item.rows) < _FEWEST_FOR_A_PHRASE:
        return item
    text, *others = (texts[row] for row in item.rows[:_TRIALS])
    words, others = split_words(text), [other.lower() for other in others]
    first = last = place = words.index(_places(text, item)[0])

    def shared(first: int, last: int) -> bool:
        if not (max(0, place - _MOST_NEIGHBOURS) <= first and last < min(len(words), place + _MOST_NEIGHBOURS)):
            return False
        return all(text[words[first][0] : words[last][1]].lower() in other for other in others)

    while shared(first - 1, last):
        first -= 1
    while shared(first, last + 1):
        last += 1
    if first == last:
        return item
    part = text[words[first][0] : words[last][1]]
    phrase = re.compile(re.escape(part), re.IGNORECASE)
    holders = {row for row in item.holders if phrase.search(texts[row])}
    rows = [row for row in item.rows if row in holders]
    return replace(item, key=_key(part), rows=rows, holders=sorted(holders), phrase=phrase)


def _measure(
    model: Predictor, texts: Sequence[str], logits: Floats, candidates: list[_Candidate], reporter: Reporter
) -> None:
    """Fill in the effects. Where the budget ends, the likeliest candidates have had the most trials."""
    queue = [(turn, item, row) for item in candidates for turn, row in enumerate(item.rows[:_TRIALS])]
    queue.sort(key=lambda trial: (trial[0] + 1) * (trial[1].rank + 1))
    trials, spent = [], 0
    for turn, item, row in queue:
        if spent + len(texts[row]) <= _CHARACTERS or (turn == 0 and item.rank < _ALWAYS_TRIED):
            trials.append((item, row))
            spent += len(texts[row])
    if not trials:
        return
    whole, rows = model.at_full_depth(), [row for _, row in trials]
    with reporter.stage("Finding what drives each class", len(trials)) as advance:
        shortened = [in_place_of(texts[row], without(texts[row], _places(texts[row], item))) for item, row in trials]
        ends = whole.logits(*whole.encode(shortened, Vectors(whole.encoder)))
        advance(len(trials))
        starts = logits[rows] if whole is model else whole.read([texts[row] for row in rows]).logits
    for (item, _), start, end in zip(trials, starts, ends, strict=True):
        before, after = model.task.log_odds(np.stack([start, end]), item.number)
        item.effects.append(float(before - after))


def _places(text: str, item: _Candidate) -> list[Span]:
    if item.phrase:
        return [match.span() for match in item.phrase.finditer(text)]
    return [(start, end) for start, end in item.split(text) if _key(text[start:end]) == item.key]
