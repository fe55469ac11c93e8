"""ATMIX's search for an epoch's mixes.

After each epoch the misclassified training rows are targets, and the correct ones donors. A target's
highest-attention clause gives way to the lowest-attention clause of a donor with the same label (Eq. 2 to 5),
and DSA keeps the best few candidates for the next epoch only.

Where the paper is silent: a target with one clause is skipped and counted, unless its class has no other, and then the
donor's clause follows it; donors with two or more clauses come first. Our addition is the shortlist: every candidate's
R is estimated from its two parts, and only the most promising are encoded.
"""

from collections import Counter
from typing import NamedTuple, Protocol

import numpy as np

from clausewise.augment import donors, dsa
from clausewise.augment.balance import balanced
from clausewise.augment.donors import Pool
from clausewise.augment.numbers import ClauseMixing
from clausewise.augment.synonyms.wordnet import WordNet
from clausewise.core.arrays import Flags, Floats, Numbers, ranking
from clausewise.explain.attention import attention, represent_spans
from clausewise.explain.run import UNITS
from clausewise.model.predictor import Predictor
from clausewise.task.examples import Origin
from clausewise.text import Span, swap_clause
from clausewise.training.class_weights import small_classes
from clausewise.training.hooks import Augmentation, Selection, TrainingData


class MixSettings(Protocol):
    """The fields of `ATMix`, which describes them."""

    mixnum: int
    synnum: int
    targets: str
    selection: str
    shortlist: int | None
    donors: int
    max_targets: int | None
    unit: str
    max_uses: int | None
    attention: str
    balance: bool


class Candidate(NamedTuple):
    """A new text, the row of its target, and its donor's place in the pool."""

    text: str
    target: int
    donor: int
    score: float | None = None


class Classified(NamedTuple):
    """What the model makes of the training rows. Those that were not read have zeros."""

    read: Flags
    vectors: Floats
    correct: Flags
    confidence: Floats
    """The probability of each row's own label."""


class Weighed(NamedTuple):
    """A row with its clauses weighed."""

    text: str
    highest: Span | None
    """The clause with the highest attention, unless there is no other to keep."""
    lowest: str
    lowest_vector: Floats

    @property
    def rest(self) -> str:
        return f"{self.text[: self.highest[0]]} {self.text[self.highest[1] :]}" if self.highest else self.text


def weigh_clauses(model: Predictor, clauses: Floats, text: Floats, compared: str) -> Floats:
    """Clause attention, from R of the clauses and of their text.

    A maximum over more words is larger in every channel. Centred logits keep only what tells classes apart.
    """
    if compared == "logits":
        clauses, text = (logits - logits.mean(-1, keepdims=True) for logits in map(model.logits, (clauses, text)))
    return attention(clauses, text)


class ClauseMixer(Augmentation):
    """Finds each epoch's mixes with the network as it stands."""

    restart_rate = ClauseMixing.restart_rate

    def __init__(self, data: TrainingData, settings: MixSettings) -> None:
        super().__init__(data)
        self.settings = settings
        self.encoder, self.tokenizer = data.network.encoder, data.network.tokenizer
        self.model = data.network.predictor()
        self._spans: dict[int, list[Span]] = {}

    def select(self, epoch: int, rng: np.random.Generator) -> Selection:
        given, reporter = self.data.examples, self.data.reporter
        self.model = self.data.network.predictor()
        targets, classified = self._classify(rng)
        (drawing,) = rng.spawn(1)  # So that the pools are the same whichever way candidates are then chosen.
        mixes: list[Candidate] = []
        skipped = Counter({"one_clause": 0, "no_donor": 0})
        with reporter.stage("Choosing ATMIX's mixes", len(targets)) as advance:
            for label in np.unique(given.labels[targets]):
                own = [row for row in targets if given.labels[row] == label]
                counts = dict(zip(own, map(len, self._clauses(own)), strict=True))
                mixable = [row for row in own if counts[row] > 1] or [row for row in own if counts[row]]
                skipped["one_clause"] += len(own) - len(mixable)
                advance(len(own) - len(mixable))
                pool = self._pool(label, len(mixable) * self.settings.mixnum, classified, drawing)
                for rows in self._groups(mixable):
                    found = self._mix(rows, pool, classified.vectors, rng)
                    skipped["no_donor"] += len(rows) - len({mix.target for mix in found})
                    mixes += [mix._replace(donor=pool.rows[mix.donor]) for mix in found]
                    advance(len(rows))
        names = self.model.task.decode(given.labels[[mix.donor for mix in mixes]])
        origins = [
            Origin(given.texts[mix.target], given.texts[mix.donor], name, 0.0, mix.score)
            for mix, name in zip(mixes, names, strict=True)
        ]
        examples = given.rewritten([mix.target for mix in mixes], [mix.text for mix in mixes], origins=origins)
        if self.settings.balance and self.settings.targets != "rare":
            examples = balanced(self.model.task, examples, given, self.settings.mixnum)
        return Selection(examples, len(targets), dict(skipped))

    def _classify(self, rng: np.random.Generator) -> tuple[list[int], Classified]:
        """The targets in random order, and what was read to find them.

        With a cap on the targets, rows are read until there are enough targets and donors.
        """
        labels, settings = self.data.examples.labels, self.settings
        order, targets = rng.permutation(len(labels)), []
        if settings.targets == "rare":  # Donors share their target's class, so no other row need be read.
            order = order[small_classes(None, self.model.task, labels)[labels[order]]]
        read, correct = np.zeros((2, len(labels)), dtype=bool)
        vectors, confidence = np.zeros((len(labels), self.encoder.width), dtype=np.float32), np.zeros(len(labels))
        for_donors = ClauseMixing.rows_a_donor * settings.donors * len(self.model.task.classes)
        size, total = (len(labels), len(order)) if settings.max_targets is None else (ClauseMixing.rows_at_once, None)
        with self.data.reporter.stage("Finding ATMIX's targets", total) as advance:
            for start in range(0, len(order), size):
                rows = order[start : start + size]
                vectors[rows] = self.encoder.represent_tokens([self.data.tokens[row] for row in rows], advance)
                probabilities = self.model.probabilities(vectors[rows])
                read[rows], correct[rows] = True, probabilities.argmax(1) == labels[rows]
                confidence[rows] = probabilities[np.arange(len(rows)), labels[rows]]
                wanted = {"misclassified": ~correct, "correct": correct}.get(settings.targets, read)
                targets += rows[wanted[rows]].tolist()
                if len(targets) >= (settings.max_targets or np.inf) and start + size >= for_donors:
                    break
        if settings.targets == "misclassified" and targets:
            targets = self._furthest_off(targets, vectors)
        return targets[: settings.max_targets], Classified(read, vectors, correct, confidence)

    def _furthest_off(self, wrong: list[int], vectors: Floats) -> list[int]:
        """On a scale, the worse half of these mistakes, the worst first. Among unrelated classes all are as bad."""
        (question,) = self.model.task.questions
        misses = question.misses(self.model.probabilities(vectors[wrong]), self.data.examples.labels[wrong])
        return [wrong[place] for place in ranking(misses)[: (misses >= np.median(misses)).sum()]]

    def _clauses(self, rows: list[int]) -> list[list[Span]]:
        """Each row's clauses, as far as the model reads."""
        new = [row for row in rows if row not in self._spans]
        texts = [self.tokenizer.readable(self.data.examples.texts[row]) for row in new]
        self._spans.update(zip(new, UNITS[self.settings.unit](self.model, texts), strict=True))
        return [self._spans[row] for row in rows]

    def _weigh(self, rows: list[int], vectors: Floats) -> list[Weighed]:
        """Of rows that have a clause."""
        texts, spans = [self.data.examples.texts[row] for row in rows], self._clauses(rows)
        weighed, parts = [], represent_spans(self.encoder, texts, spans)
        for text, cuts, clauses, whole in zip(texts, spans, parts, vectors[rows], strict=True):
            scores = weigh_clauses(self.model, clauses, whole, self.settings.attention)
            highest, lowest = cuts[scores.argmax()] if cuts[1:] else None, scores.argmin()
            weighed.append(Weighed(text, highest, text[slice(*cuts[lowest])], clauses[lowest]))
        return weighed

    def _pool(self, label: int, mixes: int, classified: Classified, rng: np.random.Generator) -> Pool:
        size = max(self.settings.donors, ClauseMixing.pool_a_mix * mixes)
        own = np.flatnonzero(classified.read & (self.data.examples.labels == label))
        order = donors.eligible(own, classified.correct, classified.confidence, self.settings.donors, rng)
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
        weighed = self._weigh(rows, classified.vectors)
        clauses = [each.lowest for each in weighed]
        return Pool(
            rows,
            clauses,
            np.array([each.lowest_vector for each in weighed]).reshape(-1, self.encoder.width),
            np.array([*map(len, self.tokenizer.tokenize(clauses))]),
            np.full(len(rows), donors.allowance(self.settings.max_uses, mixes, len(rows)), dtype=np.float64),
        )

    @property
    def _shortlist(self) -> int:
        """How many candidates of a target are written out."""
        settings = self.settings
        if settings.selection == "random":
            return settings.mixnum
        return max(settings.shortlist or settings.donors, settings.mixnum)

    def _groups(self, rows: list[int]) -> list[list[int]]:
        size = max(1, min(ClauseMixing.targets_at_once, ClauseMixing.candidates_at_once // self._shortlist))
        return [rows[start : start + size] for start in range(0, len(rows), size)]

    def _mix(self, rows: list[int], pool: Pool, vectors: Floats, rng: np.random.Generator) -> list[Candidate]:
        """The chosen mixes of some targets of the pool's class.

        Each target holds its first candidates' donors until the exact ranking, so that it is sure of its mixes.
        """
        if not pool.rows:
            return []
        mixnum, lists, weighed = self.settings.mixnum, [], self._weigh(rows, vectors)
        for row, target, rest in zip(rows, weighed, self._rests(weighed), strict=True):
            drawn = pool.draw(self.settings.donors, rng)
            if rest:
                length, vector = rest
                share = (pool.lengths[drawn] / np.maximum(1, pool.lengths[drawn] + length)).astype(np.float32)
                estimates = self.encoder.backbone.join(vector, pool.vectors[drawn], share[:, None])
                drawn = drawn[ranking(self._scores(row, estimates, vectors))]
            lists.append(self._candidates(row, target, drawn, pool, rng))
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

    def _rests(self, weighed: list[Weighed]) -> list[tuple[int, Floats] | None]:
        """If there is a shortlist to choose: the length in tokens, and R, of what each target keeps."""
        if self.settings.selection == "random" or self._shortlist >= self.settings.donors:
            return [None] * len(weighed)
        tokens = self.tokenizer.tokenize([each.rest for each in weighed])
        return list(zip(map(len, tokens), self.encoder.represent_tokens(tokens), strict=True))

    def _candidates(
        self, row: int, target: Weighed, order: Numbers, pool: Pool, rng: np.random.Generator
    ) -> list[Candidate]:
        """The first distinct swaps. Synonyms come now, so that what is scored is what is trained on."""
        seen, candidates = {target.text}, []
        for place in order.tolist():
            mixed = swap_clause(target.text, target.highest, pool.clauses[place])
            if pool.rows[place] == row or mixed in seen:
                continue
            seen.add(mixed)
            if self.settings.synnum:
                mixed = WordNet.load().replace(mixed, self.settings.synnum, rng)
            candidates.append(Candidate(mixed, row, place))
            if len(candidates) == self._shortlist:
                break
        return candidates

    def _scores(self, row: int, candidates: Floats, vectors: Floats) -> Floats:
        towards = dsa.direction(self.model, vectors[row], self.data.examples.labels[row], self.settings.selection)
        return dsa.cosines(candidates, vectors[row], towards)
