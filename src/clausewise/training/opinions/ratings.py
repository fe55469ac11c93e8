"""What ratings teach the sentiment. A rating says how much of a text is praise, but not which clauses are opinions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from scipy.special import expit
from torch import Tensor
from torch.nn.functional import binary_cross_entropy

from clausewise.core.arrays import Floats, Numbers
from clausewise.core.messages import argument_name
from clausewise.core.progress import Reporter
from clausewise.heads.scaling import middle_and_size
from clausewise.model.opinions import FOLDS, folds_of
from clausewise.model.predictor import Predictor
from clausewise.model.vectors import Vectors
from clausewise.task.opinions import NEGATIVE, NEUTRAL, POSITIVE
from clausewise.training.opinions.heads import minimise
from clausewise.training.opinions.numbers import Rating


def with_ratings(
    model: Predictor, texts: Sequence[str], ratings: Floats, read: Vectors, reporter: Reporter
) -> Predictor:
    """The model whose sentiment has also learned from these ratings, once from all and once without each fold."""
    assert model.sentiment
    unrated, name = model.sentiment.unrated(), argument_name("rating")
    said = replace(model, sentiment=unrated).read_clauses(texts, read)
    rows, felt = said.rows, np.maximum(said.sentiments, 1e-9)
    odds, sided = np.log(felt[:, POSITIVE] / felt[:, NEGATIVE]) * model.calibration.temperature, 1 - felt[:, NEUTRAL]
    totals = np.bincount(rows, sided, len(texts)) + 1e-9
    praise = np.bincount(rows, sided * expit(odds), len(texts)) / totals
    if len(texts) < Rating.fewest_rows or not (np.ptp(ratings) and np.ptp(praise)):
        reporter.note(f"The sentiment does not learn from {name}: the ratings are too few, or all alike.")
        return model
    if abs(agreement := np.corrcoef(praise, ratings)[0, 1]) < Rating.least_correlation + 2 / len(texts) ** 0.5:
        reporter.note(f"The sentiment does not learn from {name}, which hardly follows what the texts say.")
        return model
    if agreement < 0:
        reporter.note(f"The texts with more praise have a lower {name}, so lower is taken as better.")
    shares = np.abs(ratings - (ratings.min() if agreement > 0 else ratings.max())) / np.ptp(ratings)

    origin, scale = middle_and_size(said.vectors)
    clauses = (said.vectors - origin) / scale, odds, sided / totals[rows]
    kept = (folds_of(texts) != np.arange(1 + FOLDS)[:, None]) * np.minimum(1, totals)
    lifts = np.array([_lift(rows, *clauses, shares, weights) for weights in kept]) / scale
    return replace(model, sentiment=replace(unrated, ratings=np.c_[lifts, -lifts @ origin].astype(np.float32)))


def _lift(rows: Numbers, *arrays: Floats) -> Floats:
    """The weights to add to the odds of praise, so that each text's share of praise foretells its rating.

    How writers rate pure complaint and pure praise is their own habit, so both are fitted too and then left out.
    """
    points, odds, parts, shares, weights = (torch.tensor(each, dtype=torch.float32) for each in arrays)
    lift, ends, places = torch.zeros(points.shape[1]), torch.tensor([-2.0, 2.0]), torch.tensor(rows)

    def loss() -> Tensor:
        praise = torch.zeros(len(shares)).index_add(0, places, parts * (odds + points @ lift).sigmoid())
        foretold = torch.lerp(ends[0].sigmoid(), ends[1].sigmoid(), praise).clamp(1e-6, 1 - 1e-6)
        return binary_cross_entropy(foretold, shares, weights, reduction="sum") + lift.square().sum() / (2 * Rating.c)

    minimise(loss, [lift, ends])
    return lift.numpy()
