"""`Setup`: all that an opinion model's training needs, so that it can run on any part of the labelled rows."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from msgspec import structs

from clausewise.backbones.encoder import for_prediction
from clausewise.backbones.settings.names import resolve_backbone
from clausewise.core.errors import InputError
from clausewise.core.messages import argument, listed
from clausewise.core.progress import Reporter
from clausewise.model.predictor import Predictor
from clausewise.model.record import HeldOutScore, Training
from clausewise.model.vectors import Vectors
from clausewise.task import Task
from clausewise.task.class_names import ClassList
from clausewise.task.examples import Examples
from clausewise.task.opinions import clause_task
from clausewise.text.content import contents
from clausewise.training.hooks import Augmenter
from clausewise.training.network import Network
from clausewise.training.opinions.guesses import Guesses, guess
from clausewise.training.opinions.heads import fit_heads, untrained
from clausewise.training.opinions.numbers import Fitting, Guessing, Measuring, Rating, Tuning
from clausewise.training.opinions.ratings import with_ratings
from clausewise.training.opinions.rows import OpinionRows
from clausewise.training.opinions.targets import ClauseTargets, TextTargets, marked_clauses
from clausewise.training.opinions.tuning import TuningData, tune
from clausewise.training.options import Options
from clausewise.training.plan import Plan, make_plan
from clausewise.training.train import build


@dataclass(frozen=True, eq=False)
class Setup:
    """`start` is the model before it, and `read` has R under that model's encoder."""

    rows: OpinionRows
    start: Predictor
    read: Vectors
    guesses: Guesses
    sample: list[str]
    """Some of the texts, in random order."""
    plan: Plan | None = None
    network: Network | None = None
    """What can train the encoder too."""
    weight: float = 1.0
    """Of a labelled row."""

    @classmethod
    def of(
        cls, rows: OpinionRows, start: Predictor, classes: ClassList, read: Vectors, seed: int, **fields: Any
    ) -> Self:
        drawn = np.random.default_rng(seed).permutation(len(rows.texts))[: Guessing.most_texts]
        texts = [rows.texts[row] for row in drawn]
        cut = _up_to(Guessing.most_clauses, start.clauses(texts))
        guesses = guess(start, classes, [clause for own in cut for clause in own], read)
        return cls(rows, start, read, guesses, texts[: len(cut)], **fields)

    def trains_encoder(self, labelled: Examples) -> bool:
        """Whether these rows are enough for that, or the user asked for it."""
        if not (self.plan and labelled):
            return False
        asked = self.plan.options.epochs or _mixing(self.plan.options) or not self.plan.backbone.pretrained
        return bool(asked) or len(labelled) >= Tuning.fewest_rows

    def learn(
        self, labelled: Examples, whole: bool, reporter: Reporter, checkpoint: Path | None = None, resume: bool = False
    ) -> Predictor:
        """The uncalibrated model that has learned these rows, if `whole` with its encoder too."""
        start, cuts = self.start, self.start.split(labelled.texts)
        kept = [row for row, spans in enumerate(cuts) if spans]
        labelled, cuts = labelled.take(kept), [cuts[row] for row in kept]
        texts, opinions = labelled.texts, [self.rows.opinions[text] for text in labelled.texts]
        cut = [*map(contents, texts, cuts)]
        of_texts = TextTargets.of(start.task, cut, opinions, self.weight * np.array(labelled.weights))
        marked = marked_clauses(start.task, texts, cuts, opinions)
        written, found = (self._faded(each, of_texts) for each in (self.guesses.written, self.guesses.found))
        order = np.random.default_rng(0).permutation(len(cut)).tolist()
        most = Tuning.clauses_to_start if whole else Fitting.most_clauses
        some = of_texts.take(order[: len(_up_to(most, [cut[at] for at in order]))])
        model = fit_heads(start, written + found + marked, some, self.guesses.feeling, self.read)
        if whole and self.plan and self.network:
            pretrained, drawn = self.plan.backbone.pretrained, np.random.default_rng(0).permutation(len(written))
            single = written.take(drawn[: Tuning.shipped_clauses if pretrained else None].tolist()) + marked
            taught = TuningData(model, texts, self.rows.opinions, of_texts, single, _mixing(self.plan.options))
            return tune(self.network, self.plan, taught, reporter, checkpoint, resume)
        return model

    def usual_texts(self) -> list[str]:
        """Enough of the sample to tell what is familiar."""
        texts = self.sample[: Measuring.usual_texts]
        return texts[: len(_up_to(Measuring.usual_clauses, self.start.split(texts)))]

    def with_ratings(self, model: Predictor, read: Vectors, reporter: Reporter) -> Predictor:
        """The sample comes first, since its clauses are read already."""
        rated = [text for text in dict.fromkeys([*self.sample, *self.rows.ratings]) if text in self.rows.ratings]
        if not rated:
            return model
        texts = rated[: len(_up_to(Rating.most_clauses, model.split(rated[: Rating.most_clauses])))]
        return with_ratings(model, texts, np.array([self.rows.ratings[text] for text in texts]), read, reporter)

    def _faded(self, guessed: ClauseTargets, known: TextTargets) -> ClauseTargets:
        """The more rows have a topic or a sentiment, the less the guesses at it count."""
        few, with_sentiment = Guessing.rows_worth_the_guesses, (known.pairs == 1).any((1, 2)).sum()
        topics = np.where(known.topics.any(0), few / (few + len(known)), 1.0)
        return guessed.faded(topics, (few / (few + with_sentiment)) ** 0.5)


def prepared(task: Task, rows: OpinionRows, options: Options, reporter: Reporter) -> tuple[Predictor, Plan, Network]:
    """The untrained model, and what can train its encoder."""
    if others := [each.key for each in options.augmenters if each.key not in ("auto", "none", "atmix")]:
        raise InputError(
            f"An opinion model cannot train with {others[0]}. Use {argument('augment', 'atmix')}, or auto."
        )
    if not (backbone := resolve_backbone(options.backbone)).in_epochs:
        raise InputError(
            f"An opinion model trains its encoder clause by clause, which {backbone.key} cannot do. "
            f"Choose another {argument('backbone')}."
        )
    if options.class_weight is not None:
        raise InputError(f"An opinion model sets a threshold for each topic. Leave out {argument('class_weight')}.")
    labelled, asked = rows.examples(task), clause_task(task)
    spread = [] if len(labelled) >= Tuning.fewest_rows else rows.texts[:: 1 + len(rows.texts) // Guessing.texts_to_plan]
    texts = Examples.unlabelled(task, [*dict.fromkeys([*labelled.texts, *spread])])
    plain = replace(options, augmenters=(Augmenter(),), class_weight="none")
    plan = make_plan(task, texts, plain, reporter, texts.take([]))
    if not plan.backbone.pretrained and (lacking := np.flatnonzero(task.counts(labelled.labels) == 0)).size:
        raise InputError(
            f"No row is labelled {listed([task.classes[number] for number in lacking])}, and only a pretrained "
            f"encoder learns from a name. Leave out {argument('backbone')}, or label rows of every topic."
        )
    seen = Examples.unlabelled(asked, plan.train.texts)
    plan = replace(plan, task=asked, options=options, train=seen, partial=seen.take([]))
    network = build(plan, reporter)
    encoder = for_prediction(network.backbone, options.precision == "bf16")
    run = structs.replace(plan.describe(), epochs=0, rows=len(labelled), frozen_layers=0)
    training = Training(run=run, held_out=HeldOutScore(0, None, None), revision=network.backbone.revision or None)
    model = replace(network.predictor(), encoder=encoder).with_record(training=training)
    return untrained(model, task), plan, network


def _mixing(options: Options) -> Augmenter | None:
    return next((each for each in options.augmenters if each.key == "atmix"), None)


def _up_to(most: int, texts: list[list[Any]]) -> list[list[Any]]:
    """The first texts, as far as it takes to have so many clauses."""
    return texts[: int(np.searchsorted(np.cumsum([*map(len, texts)]), most)) + 1]
