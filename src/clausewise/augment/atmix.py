"""ATMIX (Jiang et al., IJCAI 2023): attentive, targeted clause mixing.

After each epoch the misclassified training rows are targets, and the correct ones donors. A target's
highest-attention clause gives way to the lowest-attention clause of a donor with the same label (Eq. 2 to 5),
and DSA keeps the best few candidates for the next epoch only.

Where the paper is silent: a target with one clause is skipped and counted, unless its class has no other; donors with
two or more clauses come first, and their use is capped; the mixing epochs have a learning-rate schedule of their own.
Our additions are `share`, `attention` and the shortlist: every candidate's R is estimated from its two parts, and only
the most promising are encoded.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clausewise.arrays import Flags, Floats, Numbers, ranking
from clausewise.augment import donors, dsa
from clausewise.augment.donors import Pool
from clausewise.augment.synonyms.wordnet import WordNet
from clausewise.errors import InputError
from clausewise.examples import Origin
from clausewise.explain.attention import attention, represent_spans
from clausewise.explain.run import UNITS
from clausewise.messages import argument
from clausewise.text import Span, swap_clauses
from clausewise.training.hooks import Augmentation, Augmenter, Selection, Situation, TrainingData

_CANDIDATES_AT_ONCE = 4096
_ROWS_AT_ONCE = 512


@dataclass(kw_only=True)
class ATMix(Augmenter):
    """Attentive, targeted clause mixing. It needs two epochs, since the first finds the targets.

    Parameters
    ----------
    mixnum : int, default=2
        The mixes kept for each target.
    synnum : int, default=0
        The words of each mix that get a WordNet synonym.
    targets : {"misclassified", "correct", "all"}, default="misclassified"
        Which training rows are mixed.
    selection : {"weights", "ascent", "random"}, default="weights"
        How candidates are ranked: by the paper's Eq. 14, by its Eq. 13, or not at all.
    shortlist : int or None, default=8
        The candidates of each target that are encoded and ranked exactly; None for all of them.
    donors : int, default=200
        The donors that each target draws.
    max_targets : int, optional
        At most this many targets an epoch, drawn at random.
    unit : {"clause", "punctuation"}, default="clause"
        What is swapped: the segmenter's clauses, or the paper's pieces between punctuation marks.

    Examples
    --------
    >>> from clausewise import TextClassifier, ATMix
    >>> texts, labels = ["we ate, it was good", "we ate, it was bad"] * 4, ["yes", "no"] * 4
    >>> model = TextClassifier("sanet", ATMix(mixnum=3), epochs=2).fit(texts, labels)
    >>> model.training_["augment"]["kind"]
    'atmix'
    """

    key = "atmix"
    adds_steps = True

    mixnum: int = 2
    synnum: int = 0
    targets: str = "misclassified"
    selection: str = "weights"
    shortlist: int | None = 8
    donors: int = 200
    max_targets: int | None = None
    unit: str = "clause"
    max_uses: int | None = 1
    share: float = 0.0
    attention: str = "dot"

    def validate(self) -> None:
        self.check_whole("mixnum", 1)
        self.check_whole("synnum", 0)
        self.check_choice("targets", ("misclassified", "correct", "all"))
        self.check_choice("selection", ("weights", "ascent", "random"))
        self.check_whole("shortlist", 1, optional=True)
        self.check_whole("donors", 1)
        self.check_whole("max_targets", 1, optional=True)
        self.check_choice("unit", ("clause", "punctuation"))
        self.check_whole("max_uses", 1, optional=True)
        self.check_number("share", 0, 1)

    def resolve(self, situation: Situation) -> Augmenter:
        if situation.task.multi_label:
            raise InputError(
                f"ATMIX needs one label a row, and these rows have several. Use {argument('augment', 'auto')}, or "
                "mixup, tmix, ssmix or treemix."
            )
        return self

    def plain_epochs(self, total: int) -> int:
        if total < 2:
            raise InputError(
                f"ATMIX needs two epochs: the first finds the rows to mix. Use {argument('epochs', 2)} or more, or "
                f"{argument('augment', 'none')}."
            )
        return 1

    def check_machine(self) -> None:
        if self.synnum:
            WordNet.load()

    def start(self, data: TrainingData) -> Augmentation:
        return ClauseMixer(data, self)


class Mix(NamedTuple):
    """A new text, the row of its target, and its donor's place in the pool."""

    text: str
    target: int
    donor: int
    score: float | None = None


class Reading(NamedTuple):
    """What the model makes of the training rows. Those that were not read have zeros."""

    read: Flags
    vectors: Floats
    correct: Flags
    confidence: Floats
    """The probability of each row's own label."""


class ClauseMixer(Augmentation):
    """Finds each epoch's mixes with the network as it stands."""

    restart_rate = 1.0

    def __init__(self, data: TrainingData, settings: ATMix) -> None:
        super().__init__(data)
        self.settings = settings
        self.encoder, self.tokenizer = data.network.encoder, data.network.tokenizer
        self.model = data.network.predictor()
        self._spans: dict[int, list[Span]] = {}
        self._parts: dict[int, Floats] = {}

    def select(self, epoch: int, rng: np.random.Generator) -> Selection:
        given, reporter = self.data.examples, self.data.reporter
        self.model = self.data.network.predictor()
        targets, reading = self._classify(rng)
        (drawing,) = rng.spawn(1)  # So that the pools are the same whichever way candidates are then chosen.
        mixes: list[Mix] = []
        skipped = Counter({"one_clause": 0, "no_donor": 0})
        with reporter.stage("Choosing ATMIX's mixes", len(targets)) as advance:
            for label in np.unique(given.labels[targets]):
                own = [row for row in targets if given.labels[row] == label]
                mixable = [row for row, spans in zip(own, self._clauses(own), strict=True) if len(spans) > 1] or own
                skipped["one_clause"] += len(own) - len(mixable)
                advance(len(own) - len(mixable))
                pool = self._pool(label, len(mixable) * self.settings.mixnum, reading, drawing)
                for rows in self._groups(mixable):
                    found = self._mix(rows, pool, reading.vectors, rng)
                    skipped["no_donor"] += len(rows) - len({mix.target for mix in found})
                    mixes += [mix._replace(donor=pool.rows[mix.donor]) for mix in found]
                    advance(len(rows))
                self._parts.clear()
        names = self.model.task.decode(given.labels[[mix.donor for mix in mixes]])
        origins = [
            Origin(given.texts[mix.target], given.texts[mix.donor], name, 0.0, mix.score)
            for mix, name in zip(mixes, names, strict=True)
        ]
        examples = given.rewritten([mix.target for mix in mixes], [mix.text for mix in mixes], origins=origins)
        return Selection(examples, len(targets), dict(skipped))

    def _classify(self, rng: np.random.Generator) -> tuple[list[int], Reading]:
        """The targets in random order, and what was read to find them.

        With a cap on the targets, rows are read until there are enough targets and donors.
        """
        labels, settings = self.data.examples.labels, self.settings
        order, targets = rng.permutation(len(labels)), []
        read, correct = np.zeros((2, len(labels)), dtype=bool)
        vectors, confidence = np.zeros((len(labels), self.encoder.width), dtype=np.float32), np.zeros(len(labels))
        for_donors = 2 * settings.donors * len(self.model.task.classes)
        size, total = (len(labels), len(labels)) if settings.max_targets is None else (_ROWS_AT_ONCE, None)
        with self.data.reporter.stage("Finding ATMIX's targets", total) as advance:
            for start in range(0, len(labels), size):
                rows = order[start : start + size]
                vectors[rows] = self.encoder.represent_tokens([self.data.tokens[row] for row in rows], advance)
                probabilities = self.model.probabilities(vectors[rows])
                read[rows], correct[rows] = True, probabilities.argmax(1) == labels[rows]
                confidence[rows] = probabilities[np.arange(len(rows)), labels[rows]]
                wanted = {"misclassified": rows[~correct[rows]], "correct": rows[correct[rows]], "all": rows}
                targets += wanted[settings.targets].tolist()
                if len(targets) >= (settings.max_targets or np.inf) and start + size >= for_donors:
                    break
        return targets[: settings.max_targets], Reading(read, vectors, correct, confidence)

    def _clauses(self, rows: list[int]) -> list[list[Span]]:
        """Each row's clauses, as far as the model reads."""
        new = [row for row in rows if row not in self._spans]
        texts = [self.tokenizer.readable(self.data.examples.texts[row]) for row in new]
        self._spans.update(zip(new, UNITS[self.settings.unit](self.model, texts), strict=True))
        return [self._spans[row] for row in rows]

    def _attended(self, rows: list[int], vectors: Floats) -> Iterator[tuple[list[Span], Floats, Numbers]]:
        """For each row: its clauses, their vectors, and their places from the highest attention to the lowest."""
        new = [row for row in rows if row not in self._parts]
        parts = represent_spans(self.encoder, [self.data.examples.texts[row] for row in new], self._clauses(new))
        self._parts.update(zip(new, parts, strict=True))
        for row in rows:
            spans, clauses = self._spans[row], self._parts[row]
            yield spans, clauses, ranking(attention(clauses, vectors[row])) if spans else np.arange(0)

    def _count(self, clauses: int) -> int:
        """How many of so many clauses a text gives up. It keeps one."""
        return min(max(1, round(self.settings.share * clauses)), max(0, clauses - 1))

    def _pool(self, label: int, mixes: int, reading: Reading, rng: np.random.Generator) -> Pool:
        size = max(self.settings.donors, donors.CHOICE * mixes)
        own = np.flatnonzero(reading.read & (self.data.examples.labels == label))
        order = donors.eligible(own, reading.correct, reading.confidence, self.settings.donors, rng)
        several: list[int] = []
        single: list[int] = []
        for start in range(0, len(order), size):
            for row, spans in zip(block := order[start : start + size], self._clauses(block), strict=True):
                if spans:
                    (several if len(spans) > 1 else single).append(row)
            if len(several) >= size:
                break
        # A donor with one clause gives all that it says, so it only makes up the number that a target draws.
        rows = (several + single[: max(0, self.settings.donors - len(several))])[:size]
        clauses, parts = [], np.empty((len(rows), self.encoder.width), dtype=np.float32)
        for place, (spans, vectors, ranked) in enumerate(self._attended(rows, reading.vectors)):
            lowest = np.sort(ranked[-max(1, self._count(len(spans))) :])
            clauses.append([self.data.examples.texts[rows[place]][slice(*spans[index])] for index in lowest])
            parts[place] = vectors[lowest[0]]
        joined = self.tokenizer.tokenize([" ".join(each) for each in clauses])
        if self.settings.share and self._screens:
            parts = self.encoder.represent_tokens(joined)
        uses = np.full(len(rows), donors.allowance(self.settings.max_uses, mixes, len(rows)), dtype=np.float64)
        return Pool(rows, clauses, parts, np.array([*map(len, joined)]), uses)

    @property
    def _shortlist(self) -> int:
        """How many candidates of a target are written out."""
        settings = self.settings
        if settings.selection == "random":
            return settings.mixnum
        return max(settings.shortlist or settings.donors, settings.mixnum)

    @property
    def _screens(self) -> bool:
        return self.settings.selection != "random" and self._shortlist < self.settings.donors

    def _groups(self, rows: list[int]) -> list[list[int]]:
        size = max(1, _CANDIDATES_AT_ONCE // max(16, self._shortlist))
        return [rows[start : start + size] for start in range(0, len(rows), size)]

    def _mix(self, rows: list[int], pool: Pool, vectors: Floats, rng: np.random.Generator) -> list[Mix]:
        """The chosen mixes of some targets of the pool's class.

        Each target holds its first candidates' donors until the exact ranking, so that it is sure of its mixes.
        """
        mixnum, lists = self.settings.mixnum, []
        leaving = [
            [spans[index] for index in np.sort(ranked[: self._count(len(spans))])]
            for spans, _, ranked in self._attended(rows, vectors)
        ]
        for row, spans, rest in zip(rows, leaving, self._rests(rows, leaving), strict=True):
            drawn = pool.draw(self.settings.donors, rng)
            if rest:
                length, vector = rest
                share = (pool.lengths[drawn] / np.maximum(1, pool.lengths[drawn] + length)).astype(np.float32)
                estimates = self.encoder.backbone.join(vector, pool.vectors[drawn], share[:, None])
                drawn = drawn[ranking(self._scores(row, estimates, vectors))]
            lists.append(self._candidates(row, spans, drawn, pool, rng))
            pool.uses_left[[mix.donor for mix in lists[-1][:mixnum]]] -= 1
        if self.settings.selection == "random":
            return [mix for candidates in lists for mix in candidates]
        exact = self.encoder.represent([mix.text for candidates in lists for mix in candidates])
        chosen = []
        for row, candidates, moved in zip(rows, lists, np.split(exact, np.cumsum([*map(len, lists)])), strict=False):
            pool.uses_left[[mix.donor for mix in candidates[:mixnum]]] += 1
            scores = self._scores(row, moved, vectors)
            best = [index for index in ranking(scores) if pool.uses_left[candidates[index].donor] > 0][:mixnum]
            pool.uses_left[[candidates[index].donor for index in best]] -= 1
            chosen += [candidates[index]._replace(score=float(scores[index])) for index in best]
        return chosen

    def _rests(self, rows: list[int], leaving: list[list[Span]]) -> list[tuple[int, Floats] | None]:
        """For the shortlist: the length in tokens, and R, of what each target keeps."""
        if not self._screens:
            return [None] * len(rows)
        texts = [self.data.examples.texts[row] for row in rows]
        tokens = self.tokenizer.tokenize([swap_clauses(*pair, []) for pair in zip(texts, leaving, strict=True)])
        return list(zip(map(len, tokens), self.encoder.represent_tokens(tokens), strict=True))

    def _candidates(
        self, row: int, leaving: list[Span], order: Numbers, pool: Pool, rng: np.random.Generator
    ) -> list[Mix]:
        """The first distinct swaps. Synonyms come now, so that what is scored is what is trained on."""
        text = self.data.examples.texts[row]
        seen, candidates = {text}, []
        for place in order.tolist():
            mixed = swap_clauses(text, leaving, pool.clauses[place])
            if pool.rows[place] == row or mixed in seen:
                continue
            seen.add(mixed)
            if self.settings.synnum:
                mixed = WordNet.load().replace(mixed, self.settings.synnum, rng)
            candidates.append(Mix(mixed, row, place))
            if len(candidates) == self._shortlist:
                break
        return candidates

    def _scores(self, row: int, candidates: Floats, vectors: Floats) -> Floats:
        towards = dsa.direction(self.model, vectors[row], self.data.examples.labels[row], self.settings.selection)
        return dsa.cosines(candidates, vectors[row], towards)
