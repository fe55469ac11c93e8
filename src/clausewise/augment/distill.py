"""Rows that a stronger model labels for a small one (distillation; Hinton et al., 2015).

The teacher's labels for the training rows alone teach little, since the student knows those already. So the texts are
taken apart: clauses are swapped between texts of any class, or stand alone, or are cut to a few words. Only a teacher
can label these, and they show the student which words carry a label. Random draws seldom hit a rare word, so every word
is also set into a few runs of other words, and so are the teacher's own words, which the data may lack altogether.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from tokenizers.models import WordLevel

from clausewise.augment.numbers import Distillation
from clausewise.backbones.base import Backbone
from clausewise.backbones.numbers import WordNumbers
from clausewise.backbones.word_table import UNKNOWN, WordTable, count_rows
from clausewise.core.progress import Reporter
from clausewise.core.values import is_blank, text_key
from clausewise.task import Task
from clausewise.task.examples import Examples, Origin
from clausewise.teacher.base import SavedModel
from clausewise.text import DEFAULT_SEGMENTER, SEGMENTERS, split_words, swap_clause
from clausewise.training.diagnostics import spread_over
from clausewise.training.hooks import Augmentation, Augmenter, Situation, TrainingData


@dataclass(eq=False)
class Distill(Augmenter):
    """A `teacher` labels mixes of the training texts, and the `unlabelled` texts with their mixes."""

    key = "distill"

    teacher: SavedModel
    unlabelled: Sequence[str] = ()

    def resolve(self, situation: Situation) -> Augmenter:
        """Refuse a teacher that answers another question."""
        self.teacher.check(situation.task, situation.reporter)
        return self

    def propose(
        self, situation: Situation, train: Examples, valid: Examples, rng: np.random.Generator, *, new_words: bool
    ) -> Examples:
        self._check_agreement(situation.task, train, situation.reporter)
        known = set(map(text_key, train.texts + valid.texts))
        unlabelled = [text for text in self.unlabelled if not is_blank(text) and text_key(text) not in known]
        origins, texts = {text: Origin(text) for text in unlabelled}, [*train.texts, *unlabelled]
        room = _room(sum(map(len, texts)))
        for mix, target, donor in _mixes(texts, rng):
            room -= max(Distillation.least_characters, 0 if mix in origins else len(mix))
            if room < 0:
                break
            origins.setdefault(mix, Origin(target, donor))
        for mix, target in _insertions(texts, self._words(count_rows(texts)), rng) if new_words else ():
            origins.setdefault(mix, Origin(target))
        return Examples.unlabelled(situation.task, list(origins), origins=list(origins.values()))

    def initialise(self, backbone: Backbone, reporter: Reporter) -> None:
        """Start each word from the teacher's R of that word alone, so that words of like meaning start alike."""
        table = next((module for module in backbone.modules() if isinstance(module, WordTable)), None)
        if table is None or table.has_pretrained_vectors:
            return
        known = backbone.tokenizer.tokenizer.get_vocab()
        words = sorted(known, key=known.__getitem__)[UNKNOWN + 1 :]
        with reporter.stage("The teacher is reading the words", len(words)) as advance:
            vectors = self.teacher.model.encoder.represent(words, advance)
        vectors, width = vectors - vectors.mean(0), table.embedding_dim
        axes = np.linalg.eigh(vectors.T @ vectors)[1][:, -width:]
        table.start_from_components([known[word] for word in words], vectors @ axes)

    def start(self, data: TrainingData) -> Augmentation:
        return _Labeller(data, self)

    def _check_agreement(self, task: Task, train: Examples, reporter: Reporter) -> None:
        """Before its long work, say whether the teacher agrees with the labels: a name may mean something else."""
        sample = train.take(spread_over(train))
        truth = task.indicators(sample.labels)
        if not (labelled := truth.any(1)).any():
            return
        best = self.teacher.probabilities(task, sample.texts).argmax(1)
        agreement = truth[np.arange(len(best)), best][labelled].mean()
        said = f"The teacher agrees with the labels of {agreement:.0%} of {labelled.sum():,} training rows"
        if agreement > truth[labelled].mean():
            reporter.note(f"{said}.")
        else:
            reporter.warn(f"{said}, no more than guessing would. Check that its labels mean what these do.")

    def _words(self, counts: dict[str, int]) -> list[str]:
        """Those to teach, given the rows of each of the texts' words: these, and the teacher's in the same letters.

        A word of one row, such as a name, would look common once it was put into others. So it is left out, unless a
        pretrained teacher has it too, which shows that it is public.
        """
        own = [word for word in counts if word.isalpha()]
        known = [*filter(set("".join(own)).issuperset, self._teachers_words())]
        public = set() if isinstance(self.teacher.model.tokenizer.tokenizer.model, WordLevel) else set(known)
        rare = {word for word in own if counts[word] < WordNumbers.least_rows} - public
        return [word for word in dict.fromkeys([*own, *known]) if word not in rare][: Distillation.most_words]

    def _teachers_words(self) -> list[str]:
        """Those of three letters or more that the teacher reads as one token, in its order: mostly by frequency."""
        tokenizer = self.teacher.model.tokenizer.tokenizer
        if tokenizer.get_vocab_size() > Distillation.multilingual_vocabulary:
            return []
        spelled = tokenizer.decode_batch([[number] for number in range(tokenizer.get_vocab_size())])
        words = [word for word in map(str.strip, spelled) if word.isalpha() and len(word) > 2]
        tokens = self.teacher.model.tokenizer.tokenize([f" {word}" for word in words])
        return [word.lower() for word, ids in zip(words, tokens, strict=True) if len(ids) == 1]


class _Labeller(Augmentation):
    def __init__(self, data: TrainingData, settings: Distill) -> None:
        super().__init__(data)
        self.settings = settings

    def label(self, proposed: Examples) -> Examples:
        task = self.data.network.task
        with self.data.reporter.stage("The teacher is labelling", len(proposed)) as advance:
            soft = self.settings.teacher.probabilities(task, proposed.texts, advance)
        labels, confidence = task.decide(soft)
        # Where a question does not arise, the teacher never learned it, and its guess would teach a rare class.
        labels = task.applied(labels)
        soft = soft * task.answered(labels)[:, task.question_of]
        origins = zip(proposed.origins, confidence.tolist(), strict=True)
        scored = [origin and origin._replace(score=score) for origin, score in origins]
        return Examples(proposed.texts, labels, soft=list(soft), origins=scored)


def _room(characters: int) -> int:
    """The characters of all mixes, for data of this size."""
    little = min(Distillation.times_little_data * characters, Distillation.enough_characters)
    return min(Distillation.most_characters, max(Distillation.times_the_data * characters, little))


def _insertions(texts: Sequence[str], wanted: list[str], rng: np.random.Generator) -> Iterator[tuple[str, str]]:
    """Each word within random runs of words, and the runs' texts."""
    split = [[text[start:end] for start, end in split_words(text)] for text in texts]
    for word in wanted:
        for row in rng.integers(len(texts), size=Distillation.runs_a_word):
            size = int(rng.integers(2, Distillation.words_a_run + 1))
            run = split[row][rng.integers(max(1, len(split[row]) - size + 1)) :][:size]
            run.insert(rng.integers(len(run) + 1), word)
            yield " ".join(run), texts[row]


def _mixes(texts: Sequence[str], rng: np.random.Generator) -> Iterator[tuple[str, str, str | None]]:
    """Without end: a new text, its target and its donor. A long text takes part with a few clauses at a time."""
    clauses = SEGMENTERS[DEFAULT_SEGMENTER](texts)
    cuts = [spans or [(0, len(text))] for text, spans in zip(texts, clauses, strict=True)]
    places = [(row, place) for row, spans in enumerate(cuts) for place in range(len(spans))]
    while True:
        (row, place), (other, given) = (places[index] for index in rng.integers(len(places), size=2))
        text, (start, end), draw = texts[row], cuts[row][place], rng.random()
        if draw < Distillation.swaps:
            first = place - place % Distillation.clauses_a_passage
            passage, clause = (
                cuts[row][first : first + Distillation.clauses_a_passage],
                texts[other][slice(*cuts[other][given])],
            )
            host, shift = text[passage[0][0] : passage[-1][1]], passage[0][0]
            mix = swap_clause(host, (start - shift, end - shift) if passage[1:] else None, clause)
            yield mix, text, texts[other]
        elif draw < Distillation.swaps + Distillation.clauses or not (words := split_words(text[start:end])):
            yield text[start:end], text, None
        else:
            run = words[rng.integers(len(words)) :][: rng.integers(1, Distillation.words_a_run + 1)]
            yield text[start + run[0][0] : start + run[-1][1]], text, None
