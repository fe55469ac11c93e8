"""Abstaining when the model is unsure or the text unfamiliar.

Unfamiliarity is the Mahalanobis distance in R to the nearest class (Lee et al., 2018). Both signs are scaled by how
they vary on held-out rows, and each has a limit. A text's *doubt* is above 0, so that the model abstains, when either
sign is beyond its limit. Where the held-out rows include out-of-scope ones, the two signs' sum has a limit as well.
"""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from clausewise.core.arrays import Flags, Floats, Numbers, products
from clausewise.task import Task

USUAL_SHARE = 0.09
"""The share of held-out rows that abstain, unless an accuracy is asked for."""
SURE_ENOUGH = 0.9
"""A confidence from here on is never called unsure by default, however sure the held-out rows were."""

_SHARE_BEYOND_NEARLY_ALL = 0.02
"""Where distance foretells no mistakes, its limit only keeps out texts that lie beyond all but this share."""
_SHRINKAGE = 0.1
_WEIGHT_OF_DISTANCE = 0.5
_LEAST_SCALE = 0.05
_ROUNDING = 3e-5
"""A limit lies on a held-out row. Copies of that text must be answered however an export or a batch rounds them."""


@dataclass(frozen=True)
class Familiarity:
    """The training rows as one Gaussian a class, with a shared covariance."""

    whitening: Floats
    """Shape (width, width)."""
    centres: Floats
    """Whitened; shape (classes, width)."""

    @classmethod
    def of(cls, vectors: Floats, groups: NDArray[np.int64]) -> Self:
        """From R of some training rows and their classes. The fewer rows, the nearer to a sphere is the covariance."""
        vectors = vectors.astype(np.float64)
        rows, width = vectors.shape
        names, places = np.unique(groups, return_inverse=True)
        centres = np.stack([vectors[groups == name].mean(0) for name in names])
        residuals = vectors - centres[places]
        covariance = residuals.T @ residuals / max(1, rows - len(names))
        variance = max(np.trace(covariance) / width, 1e-3 * vectors.var(0).mean(), 1e-8)
        shrinkage = max(_SHRINKAGE, width / (width + 4 * rows))
        values, axes = np.linalg.eigh((1 - shrinkage) * covariance + shrinkage * variance * np.eye(width))
        whitening = (axes / np.sqrt(values * width)).T
        return cls(whitening.astype(np.float32, order="C"), (centres @ whitening.T).astype(np.float32))

    def is_by_class(self, task: Task) -> bool:
        """Whether each class has the centre of its own number. Those of a multi-label model stand for no one label."""
        return not task.multi_label and len(self.centres) == len(task.classes)

    def distances(self, vectors: Floats) -> Floats:
        """To the nearest centre, as the root mean square over the dimensions; shape (rows,)."""
        return self._locate(vectors)[1]

    def nearest(self, vectors: Floats) -> Numbers:
        """The number of each vector's nearest centre."""
        return self._locate(vectors)[0]

    def _locate(self, vectors: Floats) -> tuple[Numbers, Floats]:
        origin = self.centres.mean(0)  # Differences of large numbers would lose their digits.
        points, centres = products(vectors, self.whitening) - origin, self.centres - origin
        nearest = (np.square(centres).sum(1) - 2 * np.einsum("nd,cd->nc", points, centres)).argmin(1)
        return nearest, np.sqrt(np.square(points - centres[nearest]).sum(1, dtype=np.float64) + 1e-12)


@dataclass
class Abstention:
    """Keeps the held-out rows' figures, so that another accuracy can be asked for without training again."""

    measured: ClassVar[bool] = True

    familiarity: Familiarity
    confidence: Floats
    distance: Floats
    right: NDArray[np.bool_]
    by_confidence: bool = field(default=False, kw_only=True)
    """Whether distant held-out rows were no less accurate, so that the share that abstains goes to the unsure ones."""
    _limits: dict[float | None, tuple[float, float]] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        signs = _signs(self.confidence, self.distance)[self.in_scope]
        self._middle = np.median(signs, axis=0)
        self._scales = np.maximum(np.quantile(signs, 0.9, axis=0) - self._middle, _LEAST_SCALE)

    @property
    def in_scope(self) -> Flags:
        """The held-out rows that are of some class."""
        return np.ones(len(self.right), dtype=bool)

    def doubt(self, confidence: Floats, vectors: Floats, target_accuracy: float | None) -> tuple[Floats, Flags]:
        """Each text's doubt, and whether it is unfamiliar."""
        return self.doubt_at(confidence, self.familiarity.distances(vectors), target_accuracy)

    def doubt_at(self, confidence: Floats, distance: Floats, target_accuracy: float | None) -> tuple[Floats, Flags]:
        """Doubt is the uncertainty plus half the distance, which tells unseen classes apart better than either."""
        unsure, far = self._beyond_limits(confidence, distance, target_accuracy)
        both = unsure + _WEIGHT_OF_DISTANCE * far
        return np.where((unsure > 0) | (far > 0), np.logaddexp(0, both), both), far > 0

    def answered(self, target_accuracy: float | None) -> Flags:
        """The held-out rows that the model answers."""
        return self.doubt_at(self.confidence, self.distance, target_accuracy)[0] <= 0

    def limits(self, target_accuracy: float | None) -> tuple[float, float]:
        """The least confidence and the greatest distance at which the model answers."""
        if target_accuracy not in self._limits:
            least, most = self._usual_limits()
            if target_accuracy is not None:
                least = self._least_confidence(target_accuracy, most) or self._beyond_reach(target_accuracy)
            self._limits[target_accuracy] = float(least), most
        return self._limits[target_accuracy]

    def reaches(self, target_accuracy: float) -> bool:
        """Whether some limit gave that accuracy on the held-out rows."""
        return self._least_confidence(target_accuracy, self._usual_limits()[1]) is not None

    def best_accuracy(self) -> float:
        """The highest target that it `reaches`."""
        return float(self._accuracies(self._usual_limits()[1])[1].max(initial=0))

    def with_in_scope(self, other: "Abstention") -> "Abstention":
        """`other`, with any out-of-scope rows that this one has."""
        return other

    def arrays(self) -> dict[str, NDArray[Any]]:
        rows = {"confidence": self.confidence, "distance": self.distance, "right": self.right}
        return vars(self.familiarity) | rows | ({"by_confidence": np.ones(1, dtype=bool)} if self.by_confidence else {})

    @staticmethod
    def from_arrays(arrays: dict[str, NDArray[Any]]) -> "Abstention":
        rows = Familiarity(arrays["whitening"], arrays["centres"]), arrays["confidence"], arrays["distance"]
        if "outside" in arrays:
            return ScopedAbstention(*rows, arrays["right"], arrays["outside"])
        return (UnmeasuredAbstention if "unmeasured" in arrays else Abstention)(
            *rows, arrays["right"], by_confidence="by_confidence" in arrays
        )

    def _beyond_limits(self, confidence: Floats, distance: Floats, target_accuracy: float | None) -> Floats:
        limits = _signs(*map(np.array, self.limits(target_accuracy))) + _ROUNDING
        return ((_signs(confidence, distance) - limits) / self._scales).T

    def _usual_limits(self) -> tuple[float, float]:
        signs = _signs(self.confidence, self.distance)[self.in_scope]
        scaled = (signs - self._middle) / self._scales
        limits = np.full(2, _limit(scaled.max(-1), USUAL_SHARE))
        if self.by_confidence:
            limits[1] = max(limits[1], _limit(scaled[:, 1], _SHARE_BEYOND_NEARLY_ALL))
            limits[0] = _limit(np.where(scaled[:, 1] > limits[1], np.inf, scaled[:, 0]), USUAL_SHARE)
        unsure, far = self._middle + limits * self._scales
        return min(SURE_ENOUGH, float(1 / (1 + np.exp(unsure)))), float(np.exp(far))

    def _beyond_reach(self, target_accuracy: float) -> float:
        return max(target_accuracy, self._sureness().max())

    def _sureness(self) -> Floats:
        """What the limit on confidence applies to, for each held-out row."""
        return self.confidence

    def _ranked(self, most_distance: float) -> Numbers:
        """The held-out rows within that distance, the surest first."""
        order = np.argsort(-self._sureness(), kind="stable")
        return order[self.distance[order] <= most_distance]

    def _accuracies(self, most_distance: float) -> tuple[Floats, Floats]:
        """Each possible limit, and the accuracy of the held-out rows above it with one more mistake for safety."""
        order = self._ranked(most_distance)
        limits, accuracies = self._sureness()[order], np.cumsum(self.right[order]) / np.arange(2, len(order) + 2)
        possible = np.diff(limits, append=-1) < 0  # No limit parts equal rows.
        return limits[possible], accuracies[possible]

    def _least_confidence(self, target_accuracy: float, most_distance: float) -> float | None:
        """The lowest limit above which the held-out rows are that accurate."""
        limits, accuracies = self._accuracies(most_distance)
        if not (enough := accuracies >= target_accuracy).any():
            return None
        return 1e-9 if enough[-1] else float(limits[np.flatnonzero(enough)[-1]]) - 1e-9


@dataclass
class ScopedAbstention(Abstention):
    """Fitted on rows of which some are out of scope. Those are often confident, so distance counts against confidence.

    The least confidence is that of a text at the usual distance. A text further out needs more, and a nearer one less.
    """

    outside: Flags

    @property
    def in_scope(self) -> Flags:
        return ~self.outside

    def doubt_at(self, confidence: Floats, distance: Floats, target_accuracy: float | None) -> tuple[Floats, Flags]:
        unsure, far = self._beyond_limits(confidence, distance, target_accuracy)
        both = unsure + self._remoteness(distance)
        return np.where(far > 0, np.logaddexp(0, both), both), (far > 0) | ((both > 0) & (unsure <= 0))

    def with_in_scope(self, other: Abstention) -> Abstention:
        names = ("confidence", "distance", "right")
        confidence, distance, right = (np.r_[vars(other)[name], vars(self)[name][self.outside]] for name in names)
        outside = np.arange(len(right)) >= len(other.right)
        return ScopedAbstention(other.familiarity, confidence, distance, right, outside)

    def arrays(self) -> dict[str, NDArray[Any]]:
        return super().arrays() | {"outside": self.outside}

    def _remoteness(self, distance: Floats) -> Floats:
        return _WEIGHT_OF_DISTANCE * (np.log(distance) - self._middle[1]) / self._scales[1]

    def _sureness(self) -> Floats:
        unsure = _signs(self.confidence, self.distance)[:, 0] + self._scales[0] * self._remoteness(self.distance)
        return np.exp(-np.logaddexp(0, unsure))

    def _usual_limits(self) -> tuple[float, float]:
        """The stricter of the usual limit and that at which most rows are rightly answered or rightly rejected."""
        least, most = super()._usual_limits()
        order = self._ranked(most)
        gains = np.cumsum(np.where(self.right[order], 1, -1 * self.outside[order]))
        last = len(gains) - 1 - int(gains[::-1].argmax())
        return max(least, float(self._sureness()[order[last : last + 2]].mean()) - 1e-9), most


@dataclass
class UnmeasuredAbstention(Abstention):
    """Fitted on unlabelled texts. No row is known to be right, so it cannot aim for an accuracy."""

    @classmethod
    def of(cls, familiarity: Familiarity, confidence: Floats, distance: Floats) -> Self:
        return cls(familiarity, confidence, distance, np.zeros(len(confidence), dtype=bool))

    measured: ClassVar[bool] = False

    def limits(self, target_accuracy: float | None) -> tuple[float, float]:
        return super().limits(None)

    def arrays(self) -> dict[str, NDArray[Any]]:
        return super().arrays() | {"unmeasured": np.ones(1, dtype=bool)}


def _limit(scaled: Floats, share: float) -> float:
    """As in conformal prediction, a new row exceeds it with a chance of at most `share`. It is never below 1."""
    rank = min(len(scaled), int(np.ceil((len(scaled) + 1) * (1 - share))))
    return max(np.sort(scaled)[rank - 1], 1.0) + 1e-6


def _signs(confidence: Floats, distance: Floats) -> Floats:
    """The log-odds of a mistake and the log of the distance; shape (..., 2)."""
    confidence = np.clip(confidence, 1e-12, 1 - 1e-12)
    return np.stack([np.log((1 - confidence) / confidence), np.log(distance)], axis=-1)
