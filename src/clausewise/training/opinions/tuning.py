"""Training the encoder on opinions. It is the usual loop, with a loss that reads each text clause by clause."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from clausewise.backbones.encoder import for_prediction
from clausewise.core.progress import Reporter
from clausewise.model.batching import by_length
from clausewise.model.predictor import Predictor
from clausewise.model.tokens import Tokens
from clausewise.task.examples import Examples
from clausewise.task.opinions import Opinion
from clausewise.training.checkpoint import Checkpoint
from clausewise.training.hooks import Augmentation, Augmenter, Batch, Selection, TrainingData
from clausewise.training.network import Network
from clausewise.training.opinions.heads import with_whole_head
from clausewise.training.opinions.mixes import splices
from clausewise.training.opinions.numbers import Tuning
from clausewise.training.opinions.targets import ClauseTargets, TextTargets
from clausewise.training.plan import Plan
from clausewise.training.train import train


@dataclass(frozen=True)
class TuningData:
    """What one run trains on. `model` has the heads to start from, and `mixing` is the user's ATMIX, if any."""

    model: Predictor
    texts: list[str]
    opinions: Mapping[str, list[Opinion]]
    of_texts: TextTargets
    of_clauses: ClauseTargets
    mixing: Any


def tune(
    network: Network, plan: Plan, given: TuningData, reporter: Reporter, checkpoint: Path | None, resume: bool
) -> Predictor:
    """The model with a trained copy of the network's encoder, and the heads that trained with it."""
    network, task = network.clone(), network.task
    network.set_head(given.model.of_a_clause().head)
    rows = Examples.unlabelled(task, [*given.texts, *given.of_clauses.clauses])
    clauses = _chunks(network, [*dict.fromkeys([*given.of_texts.clauses, *given.of_clauses.clauses])], plan)
    if network.encoder.has_frozen_layers:
        with reporter.stage("Running the frozen layers", 1) as advance:
            fresh = [chunk for own in clauses for chunk in own if chunk.tobytes() not in network.encoder.cache]
            network.encoder.cache_frozen(fresh, advance)
    recipe = replace(plan.recipe, probe=False, parts=1, contrastive=False)
    if plan.backbone.pretrained:
        size = plan.backbone.batch_size or max(1, round(Tuning.clauses_a_batch * len(rows) / len(clauses)))
        wanted = min(Tuning.most_epochs, math.ceil(Tuning.least_steps * size / len(rows)))
        affordable = Tuning.tokens_a_run // sum(len(chunk) for own in clauses for chunk in own)
        epochs = plan.options.epochs or max(Tuning.least_epochs, min(wanted, affordable))
        recipe = replace(recipe, epochs=epochs, batch_size=size)
    loss = _OpinionLoss(given, plan)
    plan = replace(plan, train=rows, valid=rows.take([]), augmenters=[loss], proposed=[rows.take([])], recipe=recipe)
    trained = train(network, plan, reporter, Checkpoint(checkpoint, resume, reporter) if checkpoint else None)
    encoder = for_prediction(network.backbone, plan.options.precision == "bf16")
    model = with_whole_head(given.model, trained.head)
    assert model.sentiment
    return replace(model, encoder=encoder, record=trained.record, sentiment=model.sentiment.unrated())


def _chunks(network: Network, clauses: list[str], plan: Plan) -> list[list[Tokens]]:
    return [network.tokenizer.chunks(ids, plan.recipe.pieces) for ids in network.tokenizer.tokenize(clauses)]


class _OpinionLoss(Augmenter):
    """Stands in a plan for the user's augmenter."""

    def __init__(self, given: TuningData, plan: Plan) -> None:
        self._given, self.plan = given, plan

    def describe(self) -> dict[str, Any]:
        described: dict[str, Any] = (self._given.mixing or Augmenter()).describe()
        return described

    def start(self, data: TrainingData) -> Augmentation:
        return _ByClause(data, self._given, self.plan)


class _ByClause(Augmentation):
    """A row of a batch is a labelled text, a mix, or a single clause with answers of its own."""

    def __init__(self, data: TrainingData, given: TuningData, plan: Plan) -> None:
        super().__init__(data)
        assert given.model.sentiment
        self._given, self._plan = given, plan
        self._context = torch.tensor(given.model.sentiment.context, device=plan.group.device)
        self._texts = {text: at for at, text in enumerate(given.texts)}
        self._clauses: dict[str, list[int]] = {}
        for at, clause in enumerate(given.of_clauses.clauses):
            self._clauses.setdefault(clause, []).append(at)

    def identity(self) -> list[Any]:
        return [[[*map(str, own)] for own in map(self._given.opinions.__getitem__, self._given.texts)]]

    def select(self, epoch: int, rng: np.random.Generator) -> Selection | None:
        given, network = self._given, self.data.network
        if not (given.mixing and epoch):
            return None
        now = replace(with_whole_head(given.model, network.predictor().head), encoder=network.encoder)
        found = dict(splices(now, given.texts, given.of_texts, given.mixing.mixnum, given.mixing.targets == "all", rng))
        mixes = Examples.unlabelled(network.task, [*found], origins=[*found.values()])
        return Selection(mixes, targets=len({origin.target for origin in found.values()}))

    def loss(self, batch: Batch) -> Tensor:
        given, rows = self._given, [*zip(batch.examples.texts, batch.examples.origins, strict=True)]
        texts = given.of_texts.take([self._texts[text] for text, mixed in rows if not mixed and text in self._texts])
        single = given.of_clauses.take([at for text, mixed in rows if not mixed for at in self._clauses.get(text, ())])
        if mixes := [(text, mixed) for text, mixed in rows if mixed]:
            opinions = [[*given.opinions[mixed.target], Opinion(*mixed.donor_label)] for _, mixed in mixes]
            texts += TextTargets.of(given.model.task, given.model.clauses([text for text, _ in mixes]), opinions, 1.0)
        network, clauses = batch.network, [*single.clauses, *texts.clauses]
        chunks = _chunks(network, clauses, self._plan)
        groups = [*by_length([sum(map(network.tokenizer.length, own)) for own in chunks], Tuning.tokens_at_once)]
        vectors = torch.cat([replace(batch, texts=[chunks[at] for at in group]).vectors() for group in groups])
        logits = network.logits(vectors[np.argsort(np.concatenate(groups))])
        with torch.autocast(logits.device.type, enabled=False):
            total = single.loss(logits[: len(single)])
            return (total + texts.loss(logits[len(single) :], self._context) if texts else total) / len(rows)
