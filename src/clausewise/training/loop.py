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
from clausewise.models.model import agree, indicators
from clausewise.models.specs import Recipe
from clausewise.models.tokens import Tokens
from clausewise.training.checkpoint import Checkpoint
from clausewise.training.examples import Examples
from clausewise.training.optimizer import Optimizer
from clausewise.training.team import Team

_TOKENS_AT_ONCE = 4096
"""A step's rows go through the network in parts of this size, which bounds memory on long texts."""
_SELECTING, _ORDERING, _STEPPING = range(3)
_DIVIDING = -1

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
        self._fixed = [self.network.tokenizer.pieces(ids, self.recipe.pieces) for ids in self.lesson.fixed_tokens]
        self._weights = None if self.class_weights is None else self._tensor(self.class_weights)

    def run(self) -> Progress:
        self.network.thin_beyond = self.recipe.thin_beyond
        try:
            while self.progress.epoch < self.recipe.epochs:
                if not self._train_epoch():
                    self._diverged()
                    break
                self._save()
        finally:
            self.network.eval()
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
        rows = self._fixed + mixed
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
        return self._end_epoch(mixer, sum(len(batch) for step in steps for batch, _ in step))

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
        """The epoch's steps, over its part of the fixed rows and all its mixes."""
        (turn, part), count = divmod(self.progress.epoch, self.recipe.parts), len(self._fixed)
        plain = sorted(self._rng(_DIVIDING, turn).permutation(count)[part :: self.recipe.parts].tolist())
        mixed = list(range(count, len(lengths)))

        def batches(rows: list[int]) -> list[list[int]]:
            places = batching.shuffled([lengths[row] for row in rows], self.recipe.batch_size, rng)
            return [[rows[place] for place in batch] for batch in places]

        if companion is None:
            return [[(rows, 1.0)] for rows in batches(plain + mixed)]
        pairs = zip(batches(plain), batches(np.resize(mixed, len(plain)).tolist()), strict=True)
        return [[(first, 1.0), (second, companion)] for first, second in pairs]

    def _soft_labels(self, rows: list[int], mixes: list[Mix]) -> NDArray[np.float64]:
        """Shape (rows, classes). After the original rows come the teacher's, and then the mixes."""
        labels, taught = self.lesson.labels, self.lesson.taught
        result = np.empty((len(rows), len(self.class_names)))
        for place, row in enumerate(rows):
            if taught and len(labels) <= row < len(self._fixed):
                result[place] = taught.probabilities[row - len(labels)]
                continue
            mix = mixes[row - len(self._fixed)] if row >= len(labels) else Mix("", row)
            target, donor = indicators(labels[[mix.target, mix.donor or 0]], result.shape[1])
            result[place] = (1 - mix.donor_share) * target + mix.donor_share * donor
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

    def _end_epoch(self, mixer: Mixer, rows: int) -> bool:
        progress = self.progress
        selection = progress.selections[-1]
        scores = self._validate()
        if not math.isfinite(scores.get("valid_loss", 0)):
            return False
        targets = (
            self.lesson.labels if mixer.mixes_in_batch else self.lesson.labels[[m.target for m in selection.mixes]]
        )
        counts = targets.sum(0) if targets.ndim == 2 else np.bincount(targets, minlength=len(self.class_names))
        by_class = counts / max(1, len(targets))
        record = {
            "epoch": progress.epoch + 1,
            "rows": rows,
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
        if progress.epoch <= self.recipe.parts or is_best(
            progress.history, progress.best_epoch, self.network.multi_label
        ):
            progress.best_epoch, self._best = progress.epoch, self.optimizer.weights()
        self.lesson.reporter.status(_summary(record, self.network.multi_label))
        return True

    def _validate(self) -> dict[str, float]:
        labels = self.validation.labels
        if not len(labels):
            return {}
        with self.lesson.reporter.task("Validating", len(labels)) as advance:
            probabilities = self.network.probabilities(self.network.represent_tokens(self._validation_tokens, advance))
        if labels.ndim == 2:
            weights, chances = None, np.where(labels, probabilities, 1 - probabilities)
        else:
            weights = None if self.class_weights is None else self.class_weights[labels]
            chances = np.take_along_axis(probabilities, labels[:, None], 1)
        return {
            "valid_loss": float(np.average(-np.log(np.maximum(chances, 1e-30)).sum(1), weights=weights)),
            "valid_accuracy": float(np.average(agree(self.network.decide(probabilities)[0], labels), weights=weights)),
        }

    def _diverged(self) -> None:
        message = (
            f"Training diverged in epoch {self.progress.epoch + 1}: the loss is no longer a finite number. "
            f"Set the backbone's learning_rate below {self.recipe.learning_rate:.2g}."
        )
        if not self._best:
            raise InputError(message)
        self.lesson.reporter.warn(f"{message} Epoch {self.progress.best_epoch} is kept.")

    def _save(self) -> None:
        if self.checkpoint and self.team.rank == 0:
            parts = {"weights": self.optimizer.weights(), "moments": self.optimizer.moments(), "best": self._best}
            tensors = {f"{prefix}/{name}": value for prefix, part in parts.items() for name, value in part.items()}
            self.checkpoint.write(tensors, asdict(self.progress))

    def _rng(self, purpose: int, epoch: int, step: int = 0) -> np.random.Generator:
        return np.random.default_rng([self.lesson.seed, epoch, step, 1 + purpose])

    def _tensor(self, values: NDArray[np.float64]) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self.network.device)


def is_best(history: list[dict[str, Any]], best_epoch: int, by_loss: bool = False) -> bool:
    """Whether the latest epoch is to be kept. Accuracy decides, then loss; with `by_loss`, the loss alone.

    The first epoch with mixes displaces every earlier one.
    """
    *earlier, latest = history
    first_mixes = latest["mixed_rows"] and not any(record["mixed_rows"] for record in earlier)
    if not earlier or first_mixes or "valid_loss" not in latest:
        return True
    best = history[best_epoch - 1]
    if by_loss:
        return bool(latest["valid_loss"] < best["valid_loss"])
    return (latest["valid_accuracy"], -latest["valid_loss"]) > (best["valid_accuracy"], -best["valid_loss"])


def seed_torch(rng: np.random.Generator, device: torch.device) -> None:
    """Seed initial weights and dropout. Call it only inside `torch.random.fork_rng`."""
    seed = int(rng.integers(2**63))
    if device.type == "cpu":
        torch.default_generator.manual_seed(seed)
    else:
        torch.manual_seed(seed)


def _summary(record: dict[str, Any], multi_label: bool) -> str:
    parts = [f"loss {record['loss']:.3f}"]
    if "valid_loss" in record and multi_label:  # Accuracy says little until the thresholds are fitted.
        parts.append(f"validation loss {record['valid_loss']:.3f}")
    elif "valid_accuracy" in record:
        parts.append(f"validation accuracy {record['valid_accuracy']:.1%}")
    if record["targets"]:
        skipped = sum(record["skipped"].values())
        parts.append(f"targets {record['targets']:,} ({skipped:,} skipped), mixes {record['mixed_rows']:,}")
    return f"Epoch {record['epoch']}: {', '.join(parts)}."
