"""The one training loop.

Every random choice is seeded by the run's seed and its place (epoch, step), so no generator's state has to be
saved, and a resumed run makes the same choices as an uninterrupted one.
"""

import math
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from clausewise.augment.base import Batch, Mix, Mixer, Selection
from clausewise.errors import InputError
from clausewise.models import batching
from clausewise.models.specs import Recipe
from clausewise.models.tokens import Tokens
from clausewise.training.checkpoint import Checkpoint
from clausewise.training.examples import Examples
from clausewise.training.optimizer import Optimizer
from clausewise.training.team import Team

_TOKENS_AT_ONCE = 4096
"""A step's rows go through the network in parts of this size, which bounds memory on long texts."""
_SELECTING, _ORDERING, _STEPPING = range(3)

Step = list[tuple[list[int], float]]
"""The batches of one step, as row numbers, each with the weight of its loss."""


@dataclass
class Progress:
    """Where a run stands. With the weights and the optimizer's moments, this is all that a checkpoint holds."""

    epoch: int = 0
    step: int = 0
    loss_sum: float = 0.0
    selections: list[Selection] = field(default_factory=list)
    history: list[dict[str, Any]] = field(default_factory=list)
    best_epoch: int = 0
    """Counted from 1; 0 before any epoch has ended."""


@dataclass
class Loop:
    """Trains `mixer.lesson.network` and leaves it with the weights of its best epoch."""

    team: Team
    mixer: Mixer
    recipe: Recipe
    plain_epochs: int
    validation: Examples
    class_names: list[str]
    class_weights: NDArray[np.float64] | None = None
    checkpoint: Checkpoint | None = None

    def __post_init__(self) -> None:
        self.lesson = self.mixer.lesson
        self.network = self.lesson.network
        self.optimizer = Optimizer(self.network, self.recipe)
        self.progress = Progress()
        self._best: dict[str, Tensor] = {}
        self._validation_tokens = self.network.tokenizer.encode(self.validation.texts)
        self._originals = [self.network.tokenizer.pieces(ids, self.recipe.pieces) for ids in self.lesson.tokens]
        self._weights = None if self.class_weights is None else self._tensor(self.class_weights)

    def run(self) -> Progress:
        self._remember_frozen_layers()
        self.network.workers = self.team
        try:
            while self.progress.epoch < self.recipe.epochs:
                if not self._train_epoch():
                    self._diverged()
                    break
                self._save()
        finally:
            self.network.eval()
            self.network.forget()
            del self.network.workers
        self.optimizer.set_weights(self._best)
        return self.progress

    def resume(self, checkpoint: Checkpoint) -> None:
        tensors, progress = checkpoint.read()

        def part(prefix: str) -> dict[str, Tensor]:
            return {name.removeprefix(prefix): value for name, value in tensors.items() if name.startswith(prefix)}

        self.optimizer.set_weights(part("weights/"))
        self.optimizer.set_moments(part("moments/"))
        self._best = {name: value.clone() for name, value in part("best/").items()}
        selections = [
            Selection(**{**selection, "mixes": [Mix(**mix) for mix in selection["mixes"]]})
            for selection in progress.pop("selections")
        ]
        self.progress = Progress(**progress, selections=selections)

    def _train_epoch(self) -> bool:
        """Train the rest of the current epoch and score it. False if the loss diverged."""
        progress, epoch = self.progress, self.progress.epoch
        mixer = self.mixer if epoch >= self.plain_epochs else Mixer(self.lesson)
        if len(progress.selections) == epoch:
            if self._restarts and epoch == self.plain_epochs:
                self.optimizer.set_weights(self._best)
                self.optimizer.set_moments({})
            progress.selections.append(mixer.select(epoch, self._rng(_SELECTING, epoch)))
        mixes = progress.selections[epoch].mixes
        tokenizer = self.network.tokenizer
        mixed = [tokenizer.pieces(ids, self.recipe.pieces) for ids in tokenizer.encode([mix.text for mix in mixes])]
        rows = self._originals + mixed
        lengths = [sum(map(tokenizer.weight, pieces)) for pieces in rows]
        steps = self._plan(lengths, mixer.companion_weight, self._rng(_ORDERING, epoch))

        self.network.train()
        with self.lesson.reporter.task(f"Epoch {epoch + 1} of {self.recipe.epochs}", len(steps)) as advance:
            advance(progress.step)
            while progress.step < len(steps):
                progress.loss_sum += self._backward(mixer, steps[progress.step], rows, lengths)
                stepped = self.optimizer.step(*self._schedule(epoch + (progress.step + 0.5) / len(steps)))
                if not (stepped and math.isfinite(progress.loss_sum)):
                    return False
                progress.step += 1
                advance(1)
                if self.checkpoint and self.checkpoint.due:
                    self._save()
        self.network.eval()
        return self._end_epoch(mixer)

    def _backward(self, mixer: Mixer, step: Step, rows: list[list[Tokens]], lengths: list[int]) -> float:
        """Leave one step's gradients on the parameters, and give its loss."""
        rng = self._rng(_STEPPING + self.team.rank, self.progress.epoch, self.progress.step)
        seed_torch(rng, self.network.device)
        total = 0.0
        for chosen, weight in step:
            mine = self.team.share(chosen)
            for places in batching.by_length([lengths[row] for row in mine], _TOKENS_AT_ONCE, least=2):
                part = [mine[place] for place in places]
                labels = self._tensor(self._soft_labels(part, self.progress.selections[-1].mixes))
                batch = Batch(self.network, [rows[row] for row in part], labels, self._weights, rng)
                with self.network.precision():
                    loss = mixer.loss(batch) * (weight * len(part) / len(chosen))
                loss.backward()
                total += loss.item()
        return self.team.total_gradients(self.optimizer.parameters.values(), total)

    def _plan(self, lengths: list[int], companion: float | None, rng: np.random.Generator) -> list[Step]:
        size, count = self.recipe.batch_size, len(self._originals)
        if companion is None:
            return [[(rows, 1.0)] for rows in batching.shuffled(lengths, size, rng)]
        pairs = zip(*(batching.shuffled(part, size, rng) for part in (lengths[:count], lengths[count:])), strict=True)
        return [[(plain, 1.0), ([count + row for row in mixed], companion)] for plain, mixed in pairs]

    def _soft_labels(self, rows: list[int], mixes: list[Mix]) -> NDArray[np.float64]:
        """Shape (rows, classes). Row numbers past the original rows stand for the mixes."""
        labels = self.lesson.labels
        result = np.zeros((len(rows), len(self.class_names)))
        for shares, row in zip(result, rows, strict=True):
            mix = mixes[row - len(labels)] if row >= len(labels) else Mix("", row)
            shares[labels[mix.target]] = 1 - mix.donor_share
            if mix.donor is not None:
                shares[labels[mix.donor]] += mix.donor_share
        return result

    @property
    def _restarts(self) -> bool:
        return self.mixer.restart_rate is not None and self.plain_epochs > 0

    def _schedule(self, epochs_done: float) -> tuple[float, float]:
        """The share of the schedule that has passed, and the rate's multiple. It goes by epochs, whose steps vary."""
        if not self._restarts:
            return epochs_done / self.recipe.epochs, 1.0
        if epochs_done < self.plain_epochs:
            return epochs_done / self.plain_epochs, 1.0
        elapsed = (epochs_done - self.plain_epochs) / (self.recipe.epochs - self.plain_epochs)
        return elapsed, self.mixer.restart_rate or 1.0

    def _end_epoch(self, mixer: Mixer) -> bool:
        progress = self.progress
        selection = progress.selections[-1]
        scores = self._validate()
        if not math.isfinite(scores.get("valid_loss", 0)):
            return False
        targets = (
            self.lesson.labels if mixer.mixes_in_batch else self.lesson.labels[[m.target for m in selection.mixes]]
        )
        by_class = np.bincount(targets, minlength=len(self.class_names)) / max(1, len(targets))
        record = {
            "epoch": progress.epoch + 1,
            "rows": len(self._originals) + len(selection.mixes),
            "steps": progress.step,
            "loss": progress.loss_sum / progress.step,
            **scores,
            "targets": selection.targets,
            "skipped": selection.skipped,
            "mixed_rows": len(targets),
            "class_ratio": {
                name: float(share) for name, share in zip(self.class_names, by_class, strict=True) if share
            },
        }
        progress.history.append(record)
        progress.epoch, progress.step, progress.loss_sum = progress.epoch + 1, 0, 0.0
        if is_best(progress.history, progress.best_epoch):
            progress.best_epoch, self._best = progress.epoch, self.optimizer.weights()
        self.lesson.reporter.status(_summary(record))
        return True

    def _validate(self) -> dict[str, float]:
        labels = self.validation.labels
        if not len(labels):
            return {}
        with self.lesson.reporter.task("Validating", len(labels)) as advance:
            probabilities = self.network.probabilities(self.network.represent_tokens(self._validation_tokens, advance))
        weights = None if self.class_weights is None else self.class_weights[labels]
        losses = -np.log(np.maximum(probabilities[np.arange(len(labels)), labels], 1e-30))
        return {
            "valid_loss": float(np.average(losses, weights=weights)),
            "valid_accuracy": float(np.average(probabilities.argmax(1) == labels, weights=weights)),
        }

    def _diverged(self) -> None:
        message = (
            f"Training diverged in epoch {self.progress.epoch + 1}: the loss is no longer a finite number. "
            f"Set the backbone's learning_rate below {self.recipe.learning_rate:.2g}."
        )
        if not self._best:
            raise InputError(message)
        self.lesson.reporter.warn(f"{message} Epoch {self.progress.best_epoch} is kept.")

    def _remember_frozen_layers(self) -> None:
        if self.network.has_frozen_layers and self.recipe.epochs > 1:
            tokenizer = self.network.tokenizer
            pieces = [piece for text in self._originals for piece in text]
            pieces += [piece for ids in self._validation_tokens for piece in tokenizer.pieces(ids)]
            with self.lesson.reporter.task("Running the frozen layers", sum(map(tokenizer.weight, pieces))) as advance:
                self.network.remember(pieces, advance)

    def _save(self) -> None:
        if self.checkpoint and self.team.rank == 0:
            parts = {"weights": self.optimizer.weights(), "moments": self.optimizer.moments(), "best": self._best}
            tensors = {f"{prefix}/{name}": value for prefix, part in parts.items() for name, value in part.items()}
            self.checkpoint.write(tensors, asdict(self.progress))

    def _rng(self, purpose: int, epoch: int, step: int = 0) -> np.random.Generator:
        return np.random.default_rng([self.lesson.seed, epoch, step, 1 + purpose])

    def _tensor(self, values: NDArray[np.float64]) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self.network.device)


def is_best(history: list[dict[str, Any]], best_epoch: int) -> bool:
    """Whether the latest epoch is to be kept. Accuracy decides, then loss.

    The first epoch with mixes displaces every earlier one.
    """
    *earlier, latest = history
    first_mixes = latest["mixed_rows"] and not any(record["mixed_rows"] for record in earlier)
    if not earlier or first_mixes or "valid_loss" not in latest:
        return True
    best = history[best_epoch - 1]
    return (latest["valid_accuracy"], -latest["valid_loss"]) > (best["valid_accuracy"], -best["valid_loss"])


def seed_torch(rng: np.random.Generator, device: torch.device) -> None:
    """Seed initial weights and dropout. Call it only inside `torch.random.fork_rng`."""
    seed = int(rng.integers(2**63))
    if device.type == "cpu":
        torch.default_generator.manual_seed(seed)
    else:
        torch.manual_seed(seed)


def _summary(record: dict[str, Any]) -> str:
    parts = [f"loss {record['loss']:.3f}"]
    if "valid_accuracy" in record:
        parts.append(f"validation accuracy {record['valid_accuracy']:.1%}")
    if record["targets"]:
        skipped = sum(record["skipped"].values())
        parts.append(f"{record['mixed_rows']:,} mixes from {record['targets']:,} targets ({skipped:,} skipped)")
    return f"Epoch {record['epoch']}: {', '.join(parts)}."
