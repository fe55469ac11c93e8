"""The one training loop.

Each random choice derives its seed from the run's seed, the epoch and the step. So a checkpoint holds no generator's
state, and a resumed run makes the same choices as an uninterrupted one.
"""

import hashlib
import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from clausewise.core.errors import InputError
from clausewise.core.result import as_json
from clausewise.model import batching
from clausewise.model.record import Epoch
from clausewise.model.tokens import Tokens
from clausewise.task.examples import Examples
from clausewise.training import diagnostics
from clausewise.training.branching import FirstEpoch
from clausewise.training.checkpoint import Checkpoint, Progress, Tensors
from clausewise.training.contrast import Contrast, ContrastWithHead
from clausewise.training.history import epoch_record
from clausewise.training.hooks import Augmentation, Batch, Selection, TrainingData
from clausewise.training.network_head import final_head
from clausewise.training.numbers import Stepping
from clausewise.training.optimizer import Optimizer
from clausewise.training.plan import Plan
from clausewise.training.scoring import Scores, Standing, standing
from clausewise.training.skipping import Skipping

_DIVIDING, _SELECTING, _ORDERING, _STEPPING = range(4)

Step = list[tuple[list[int], float]]
"""The batches of one step, as row numbers, each with the weight of its loss."""


class Loop:
    """Trains a network, and leaves it with the weights of its best epoch."""

    def __init__(self, data: TrainingData, plan: Plan, checkpoint: Checkpoint | None = None) -> None:
        self.network, self.reporter, self.plan, self.checkpoint = data.network, data.reporter, plan, checkpoint
        self.task, self.recipe, self.group = plan.task, plan.recipe, plan.group
        self._data = data
        self.augmentations = [augmenter.start(data) for augmenter in plan.augmenters]
        self._plain_epochs = [augmenter.plain_epochs(plan.recipe.epochs) for augmenter in plan.augmenters]
        added = [each.label(rows) for each, rows in zip(self.augmentations, plan.proposed, strict=True) if rows]
        self.fixed = plan.train.followed_by(*([] if plan.recipe.contrastive else [plan.partial]), *added)
        self.added = plan.train.take([]).followed_by(*added)
        """The rows that every pass reads."""
        tokens = data.tokens + self._tokenize(self.fixed.texts[len(plan.train) :])
        self.fixed_chunks = self._chunks(tokens)
        contrast, everything = (
            ContrastWithHead if plan.marks else Contrast,
            replace(data, examples=self.fixed, tokens=tokens),
        )
        self._own_loss = [contrast(everything, plan.wordings)] if plan.recipe.contrastive else []
        self.valid, self.valid_tokens = plan.valid, self._tokenize(plan.valid.texts)
        self.optimizer = Optimizer(self.network, plan.recipe)
        self._skipping = Skipping(len(self.fixed), plan.added_variance, self.group) if plan.added_variance else None
        self.progress = Progress()
        self._best: dict[str, Tensor] = {}
        self._first_epoch: FirstEpoch | None = None
        self._class_weights = None if plan.class_weights is None else self._tensor(plan.class_weights)
        restarts = zip(self._plain_epochs, (each.restart_rate for each in self.augmentations), strict=True)
        self._restart = next(((epoch, rate) for epoch, rate in restarts if epoch and rate), None)

    def resume(self) -> bool:
        """Take up the checkpoint, and say whether there was one to take up."""
        if not self.checkpoint and self.group.size == 1:
            return False
        identity = self._identity()
        if state := self.checkpoint and self.checkpoint.open(identity):
            self._take_up(*state)
        self.group.require_same("starting point", [identity, self.progress.epoch, self.progress.step])
        return bool(state)

    def branch(self, first_epoch: FirstEpoch) -> bool:
        """Take up another run's first epoch if it is this one's too, and say so. Otherwise leave this one's there."""
        if not all(self._plain_epochs):
            return False
        identity = self._identity() | {"augment": None, "schedule": self._schedule(0.5)}
        if state := first_epoch.open(identity):
            self._take_up(*state)
        else:
            self._first_epoch = first_epoch
        return bool(state)

    def run(self) -> Progress:
        try:
            while self.progress.epoch < self.recipe.epochs:
                if not self._train_epoch():
                    self._diverged()
                    break
                self._save()
                if self._first_epoch and self.progress.epoch == 1:
                    self._first_epoch.keep(self._state(), self.progress)
        finally:
            self.network.eval()
        self.optimizer.set_weights(self._best)
        return self.progress

    def _train_epoch(self) -> bool:
        """Train the rest of the current epoch and score it. False if the loss diverged."""
        progress, epoch = self.progress, self.progress.epoch
        active = [each for each, first in zip(self.augmentations, self._plain_epochs, strict=True) if epoch >= first]
        selections = progress.selections = self._select(active) if progress.selections is None else progress.selections
        rows = self.fixed.followed_by(*(selection.examples for selection in selections))
        chunks = self.fixed_chunks + self._chunks(self._tokenize(rows.texts[len(self.fixed) :]))
        lengths = [sum(map(self.network.tokenizer.length, text)) for text in chunks]
        steps, losses = self._steps(lengths, selections), [each for each in active if each.has_loss]

        self.network.train()
        with self.reporter.stage(f"Epoch {epoch + 1} of {self.recipe.epochs}", len(steps)) as advance:
            advance(progress.step)
            while progress.step < len(steps):
                progress.loss_sum += self._backward(
                    steps[progress.step], [*losses, *self._own_loss], rows, chunks, lengths
                )
                stepped = self.optimizer.step(*self._schedule(epoch + (progress.step + 0.5) / len(steps)))
                if not (stepped and math.isfinite(progress.loss_sum)):
                    return False
                progress.step += 1
                advance(1)
                if self.checkpoint and self.checkpoint.due:
                    self._save()
        self.network.eval()
        if self._skipping and (epoch + 1) % self.recipe.parts == 0:
            self._skipping.end_pass()
        if self.recipe.contrastive and (self.plan.valid or epoch + 1 == self.recipe.epochs):
            self.network.set_head(final_head(self._data, self.plan))
        return self._end_epoch(selections, bool(losses), sum(len(batch) for step in steps for batch, _ in step))

    def _select(self, active: list[Augmentation]) -> list[Selection]:
        epoch = self.progress.epoch
        if self._restart and epoch == self._restart[0]:
            self.optimizer.set_weights(self._best)
            self.optimizer.set_moments({})
        rng = self._rng(_SELECTING, epoch)
        selections = [selection for each in active if (selection := each.select(epoch, rng))]
        for selection in selections:
            self.progress.mixes += diagnostics.mix_rows(self.task, selection.examples, epoch + 1)
        return selections

    def _steps(self, lengths: list[int], selections: list[Selection]) -> list[Step]:
        """The epoch's steps, over its part of the fixed rows and all that was selected for it."""
        rng, per_pass = self._rng(_ORDERING, self.progress.epoch), self.recipe.parts
        (turn, part), start = divmod(self.progress.epoch, per_pass), len(self.fixed)
        main, paired = sorted(self._rng(_DIVIDING, turn).permutation(start)[part::per_pass].tolist()), []
        for selection in selections:
            rows, start = list(range(start, start + len(selection.examples))), start + len(selection.examples)
            if selection.paired_weight is None:
                main += rows
            elif rows:
                paired.append((rows, selection.paired_weight))
        if self._skipping and turn:
            main = self._skipping.drawn(main, rng)

        def batches(rows: list[int], weight: float) -> list[tuple[list[int], float]]:
            places = batching.shuffled([lengths[row] for row in rows], self.recipe.batch_size, rng)
            return [([rows[place] for place in batch], weight) for batch in places]

        groups = [(main, 1.0), *((np.resize(rows, len(main)).tolist(), weight) for rows, weight in paired)]
        return [list(step) for step in zip(*(batches(*group) for group in groups), strict=True)]

    def _backward(
        self, step: Step, losses: list[Augmentation], rows: Examples, chunks: list[list[Tokens]], lengths: list[int]
    ) -> float:
        """Leave one step's gradients on the parameters, and give its loss."""
        rng = self._rng(_STEPPING + self.group.rank, self.progress.epoch, self.progress.step)
        _seed_torch(self.group.device, int(rng.integers(2**63)))
        total = 0.0
        for chosen, weight in step:
            mine = self.group.share(chosen)
            for places in batching.by_length([lengths[row] for row in mine], Stepping.tokens_at_once, least=2):
                part = [mine[place] for place in places]
                batch = self._batch(rows.take(part), [chunks[row] for row in part], rng)
                share = weight * len(part) / len(chosen)
                if self._skipping:
                    total += self._skipping.backward(batch, part, share)
                else:
                    total += _whole_backward(batch, losses, share)
        if self._skipping:
            self._skipping.end_step()
        return self.group.total_gradients(self.optimizer.parameters.values(), total)

    def _batch(self, rows: Examples, chunks: list[list[Tokens]], rng: np.random.Generator) -> Batch:
        targets, weights = self._tensor(rows.targets(self.task)), self._tensor(np.multiply(rows.weights, rows.labelled))
        return Batch(self.network, rows, chunks, targets, weights[:, None], self._class_weights, rng)

    def _schedule(self, epochs_done: float) -> tuple[float, float]:
        """The share of the schedule that has passed, and the rate's multiple. It goes by epochs, whose steps vary."""
        first, rate = self._restart or (0, 1.0)
        if epochs_done < first:
            return epochs_done / first, 1.0
        return (epochs_done - first) / (self.recipe.epochs - first), rate

    def _end_epoch(self, selections: list[Selection], mixes_in_batches: bool, rows: int) -> bool:
        progress, scores = self.progress, self._validate()
        if scores and not math.isfinite(scores.loss):
            return False
        record = epoch_record(self.plan, progress, rows, scores, selections, mixes_in_batches)
        progress.history.append(record)
        progress.epoch, progress.step, progress.loss_sum, progress.selections = progress.epoch + 1, 0, 0.0, None
        self._keep_unless_worse(record, scores)
        return True

    def _keep_unless_worse(self, epoch: Epoch, scores: Scores | None) -> None:
        """A later epoch has read more and ended at a lower rate, so only clearly worse scores speak against it.

        It is held against the leader, not the epoch that is kept, or a run could slide downhill in small steps.
        """
        progress = self.progress
        place = standing(scores, progress.leading_losses) if scores else None
        if scores and place is Standing.LEADS:
            progress.leading_losses = scores.calibrated.tolist()
        if place is not Standing.CLEARLY_WORSE:
            progress.best_epoch, self._best = epoch.epoch, self.optimizer.weights()
        self.reporter.status(diagnostics.epoch_line(epoch, scores, place))

    def _validate(self) -> Scores | None:
        valid, model = self.valid, self.network.predictor()
        if not valid:
            return None
        with self.reporter.stage("Validating", len(valid)) as advance:
            logits = model.head.scores(model.encoder.represent_tokens(self.valid_tokens, advance))
        return Scores.of(self.task, logits, valid, self.plan.class_weights)

    def _diverged(self) -> None:
        message = (
            f"Training diverged in epoch {self.progress.epoch + 1}: the loss is no longer a finite number. "
            f"Set the backbone's learning_rate below {self.recipe.learning_rate:.2g}."
        )
        if not self._best:
            raise InputError(message)
        self.reporter.warn(f"{message} Epoch {self.progress.best_epoch} is kept.")

    def _save(self) -> None:
        if self.checkpoint and self.group.rank == 0:
            self.checkpoint.write(self._state(), self.progress)

    def _state(self) -> Tensors:
        tensors = {"weights": self.optimizer.weights(), "moments": self.optimizer.moments(), "best": self._best}
        return tensors | {"skipping": self._skipping.state if self._skipping else {}}

    def _take_up(self, tensors: Tensors, progress: Progress) -> None:
        self.optimizer.set_weights(tensors["weights"])
        self.optimizer.set_moments(tensors["moments"])
        self._best, self.progress = tensors["best"], progress
        if self._skipping:
            self._skipping.state = {name: value.clone() for name, value in tensors["skipping"].items()}

    def _identity(self) -> dict[str, Any]:
        """Everything that decides a run's result, so that a checkpoint of another is not resumed."""
        data: list[Any] = [[rows.texts, rows.labels.tolist(), rows.weights] for rows in (self.fixed, self.plan.valid)]
        data += [
            [soft.round(3).tolist() for soft in self.fixed.soft if soft is not None],
            [*map(str, self.task.classes)],
        ]
        data += filter(None, (each.identity() for each in self.augmentations))
        data += [self.plan.wordings] if self.plan.options.classes else []
        start = hashlib.sha256()
        for value in self.optimizer.parameters.values():
            start.update(value.detach().cpu().contiguous().numpy().data)
        digest = hashlib.sha256(json.dumps(data).encode()).hexdigest()
        return {
            "data": digest,
            **as_json(self.plan.describe()),
            "initial weights": start.hexdigest(),
            "processes": self.group.size,
        }

    def _tokenize(self, texts: list[str]) -> list[Tokens]:
        return self.network.tokenizer.tokenize(texts)

    def _chunks(self, tokens: list[Tokens]) -> list[list[Tokens]]:
        return [self.network.tokenizer.chunks(ids, self.recipe.pieces) for ids in tokens]

    def _rng(self, purpose: int, epoch: int, step: int = 0) -> np.random.Generator:
        return np.random.default_rng([self.plan.seed, epoch, step, purpose])

    def _tensor(self, values: Any) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self.group.device)


def _whole_backward(batch: Batch, losses: list[Augmentation], weight: float) -> float:
    """Add the gradients of the batch's loss at this weight, and give that loss."""
    with batch.network.encoder.autocast():
        loss = torch.stack([each.loss(batch) for each in losses]).mean() if losses else batch.loss()
        loss = loss * weight
    loss.backward()
    return loss.item()


@contextmanager
def own_generator(device: torch.device, seed: int) -> Iterator[None]:
    """Seed initial weights and dropout within this block, and give torch's generator back as it was."""
    with torch.random.fork_rng(devices=[] if device.type == "cpu" else [device], device_type=device.type):
        _seed_torch(device, seed)
        yield


def _seed_torch(device: torch.device, seed: int) -> None:
    torch.default_generator.manual_seed(seed)
    if device.type == "cuda":  # torch.manual_seed would also seed the GPUs that are not ours.
        with torch.cuda.device(device):
            torch.cuda.manual_seed(seed)
