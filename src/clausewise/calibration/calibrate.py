"""`calibrate`: held-out rows decide the temperature, each label's threshold, and when to abstain."""

from dataclasses import replace
from typing import Literal

import numpy as np
from msgspec import structs
from scipy.optimize import minimize_scalar

from clausewise.calibration.numbers import Calibrating
from clausewise.core.arrays import Flags, Floats
from clausewise.core.progress import Reporter
from clausewise.model.abstention import Abstention, Familiarity, ScopedAbstention, UnmeasuredAbstention
from clausewise.model.calibration import Calibration
from clausewise.model.held_out import HeldOut
from clausewise.model.predictor import Head, Predictor
from clausewise.model.record import HeldOutKind, HeldOutScore
from clausewise.task import Labels, Task
from clausewise.task.ordered import only_scale


def calibrate(
    model: Predictor,
    held: HeldOut,
    familiarity: Familiarity,
    *,
    fit: Literal["thresholds", "temperature", "limits"] = "thresholds",
    kind: HeldOutKind = None,
    errors: HeldOut | Literal["held"] | None = "held",
) -> Predictor:
    """The model with the abstention, measured errors and accuracy that these rows give.

    With `fit="limits"` its probabilities stay. "temperature" fits that too and keeps every prediction, and
    "thresholds" also fits those. Where the rows are partly simulated, they cannot be the model's `errors`, and they
    leave in place any out-of-scope rows of an earlier calibration.
    """
    task, temperature, inside = model.task, model.calibration.temperature, held.take(~held.outside)
    if fit != "limits":
        temperature = fit_temperature(task, inside.logits * temperature, inside.labels)
        factor = model.calibration.temperature / temperature
        task, held, inside = task.rescaled(factor), held.scaled(factor), inside.scaled(factor)
    if fit == "thresholds":
        probabilities, truth = task.link(inside.logits), task.indicators(inside.labels)
        task = task.with_thresholds(lambda own: fit_thresholds(probabilities[:, own], truth[:, own]))
    abstention = abstention_of(task, held, familiarity)
    if kind == "partly simulated" and (earlier := model.calibration.abstention):
        abstention = earlier.with_in_scope(abstention)
    kept = held.as_errors() if errors == "held" else errors
    calibration = Calibration(temperature, abstention, model.calibration.target_accuracy, kept)
    score = HeldOutScore.of(inside.right(task), kind)
    if len(inside) and (scale := only_scale(task)):
        off = scale.points[inside.decide(task)[0]] - scale.points[inside.labels]
        score = structs.replace(
            score, mean_error=float(abs(off).mean()), within_one=float(scale.within_one(off).mean())
        )
    return replace(model, task=task, calibration=calibration).with_training(held_out=score)


def abstention_of(task: Task, held: HeldOut, familiarity: Familiarity) -> Abstention:
    """The limits that these rows give."""
    columns = familiarity, held.decide(task)[1], held.distances, held.right(task)
    if 0 < held.outside.sum() < len(held):
        return ScopedAbstention(*columns, held.outside)
    return Abstention(*columns, by_confidence=_distance_foretells_nothing(held.distances, columns[-1]))


def _distance_foretells_nothing(distances: Floats, right: Flags) -> bool:
    """Whether the furthest rows are as accurate as the others. A few rows cannot tell."""
    far = distances > np.quantile(distances, 1 - Calibrating.far_share)
    return bool(far.sum() >= Calibrating.fewest_far_rows and right[far].mean() >= right[~far].mean())


def uncalibrated(
    model: Predictor, reporter: Reporter, familiarity: Familiarity | None = None, errors: HeldOut | None = None
) -> Predictor:
    """For a model with too few held-out rows. Limits that unlabelled texts set stay, with any new classes' centres."""
    abstention, effect = model.calibration.abstention, "only blank texts abstain"
    if abstention and familiarity:  # Its own centres rest on far more texts than these.
        effect, own = "the limits of abstention stay", abstention.familiarity
        centres = np.vstack([own.centres, familiarity.centres[len(own.centres) :]])
        abstention = replace(abstention, familiarity=replace(own, centres=centres))
    reporter.note(f"Too few rows can be held out to calibrate the confidence, and {effect}.")
    calibration = replace(model.calibration, abstention=abstention, errors=errors)
    return replace(model, calibration=calibration).with_training(held_out=HeldOutScore(0, None, None))


def with_earlier_limits(model: Predictor, old: Predictor, familiarity: Familiarity) -> Predictor:
    """For a model that no row can measure: the temperature and limits of the `old` one, and no claim of accuracy."""
    earlier = old.calibration.abstention
    limits = earlier and UnmeasuredAbstention.of(
        familiarity, earlier.confidence[earlier.in_scope], earlier.distance[earlier.in_scope]
    )
    model = replace(model, calibration=Calibration(old.calibration.temperature, limits))
    return model.with_training(held_out=HeldOutScore(0, None, None))


def without_abstention(model: Predictor) -> Predictor:
    """For a model whose limits rest on other classes than its own."""
    return replace(model, calibration=replace(model.calibration, abstention=None))


def abstaining_by_texts(model: Predictor, vectors: Floats, offsets: Floats | float = 0.0) -> Predictor:
    """For a model from class names: it abstains by how these unlabelled texts vary, and its accuracy is unmeasured.

    Some texts are kept from shaping the classes, so that they lie as far out as later ones will.
    """
    probabilities = model.probabilities(vectors, offsets)
    predicted, confidence = model.task.leading(probabilities), model.task.decide(probabilities)[1]
    held = min(Calibrating.rows_for_limits, max(1, len(vectors) // 4))
    # A class that the other texts lack still needs a centre.
    lacking = np.setdiff1d(np.arange(len(model.task.classes)), predicted[held:])
    nearest = model.logits(vectors, offsets)[:, lacking].argmax(0)
    familiarity = Familiarity.of(np.vstack([vectors[held:], vectors[nearest]]), np.r_[predicted[held:], lacking])
    abstention = UnmeasuredAbstention.of(familiarity, confidence[:held], familiarity.distances(vectors[:held]))
    model = replace(model, calibration=Calibration(abstention=abstention))
    return model.with_training(held_out=HeldOutScore(0, None, None))


def with_small_classes_lifted(model: Predictor, held: HeldOut, small: Flags) -> tuple[Predictor, HeldOut]:
    """A model that predicts the `small` classes nearly as often as they occur, and the rows as it sees them.

    A network that knows its few rows of a class by heart ignores their weight in the loss. Counting predictions
    takes every held-out row, where a score such as F1 would rest on the handful that are of a small class.
    """
    task, lift = model.task, np.zeros(len(small))
    for place in np.unique(task.question_of[small]):
        own, logits = task.question_of == place, held.logits[task.answered(held.labels)[:, place]]
        if wanted := int(Calibrating.least_share_predicted * task.counts(held.labels)[own & small].sum() + 0.5):
            gaps = np.sort(logits[:, own & ~small].max(1) - logits[:, own & small].max(1))
            lift[own & small] = max(0.0, float(gaps[wanted - 1 : wanted + 1].mean()))
    if not lift.any():
        return model, held
    head = Head.of(model.head.weight, model.head.bias + lift * model.calibration.temperature)
    return model.with_head(head), replace(held, logits=held.logits + lift)


def warn_if_weak(model: Predictor, small: Flags, reporter: Reporter) -> None:
    """Warn of a model that does no better than always giving the commonest answer, or that misses small classes."""
    if (held := model.calibration.errors) is None:
        return
    right, cure = held.right(model.task), "It needs more rows, or a pretrained backbone."
    commonest = np.unique(held.labels, axis=0, return_counts=True)[1].max()
    if scale := only_scale(model.task):
        ratings = scale.points[held.labels]
        if np.square(scale.expected(scale.link(held.logits)) - ratings).mean() >= ratings.var() > 0:
            reporter.warn(f"On held-out rows the model is no nearer than always expecting the mean rating. {cure}")
    elif (rare := model.task.indicators(held.labels)[:, small].any(1)).any():  # Accuracy says little here.
        found = f"The model is right on {right[rare].sum():,} of the {rare.sum():,} held-out rows of rare classes."
        if right[rare].mean() < 0.25:
            reporter.warn(f"{found} {cure}")
        else:
            reporter.note(found)
    elif not small.any() and right.sum() <= commonest < len(right):
        reporter.warn(
            f"On held-out rows the model is {right.mean():.0%} accurate, no better than always naming the commonest "
            f"class, so trust it little even where it does not abstain. {cure}"
        )


def fit_temperature(task: Task, logits: Floats, labels: Labels) -> float:
    """The T of least cross-entropy (Guo et al., 2017), with a weak pull towards 1.

    As in Platt's scaling, the targets allow for one unseen mistake, so that a few right answers do not mean certainty.
    """

    def loss(log_temperature: float) -> float:
        scaled = logits / np.exp(log_temperature)
        return task.smoothed_loss(scaled, labels, 1 / (len(labels) + 2)) + log_temperature**2 / 2

    return float(np.exp(minimize_scalar(loss, bounds=(-3, 3), method="bounded").x))


def fit_thresholds(probabilities: Floats, truth: Flags) -> Floats:
    """For each label, the threshold of its best F1, shrunk towards the one threshold of the best micro-F1.

    Few rows cannot tell the labels' thresholds apart, so the fewer, the more they shrink. A rare label has few rows
    even among many, so its truth is blended with the model's own probabilities.
    """
    trust = truth.sum(0) / (truth.sum(0) + Calibrating.rows_of_equal_trust)
    expected = trust * truth + (1 - trust) * probabilities
    own, common = _best_f1(probabilities, expected), _best_f1(probabilities.reshape(-1, 1), expected.reshape(-1, 1))
    share = len(truth) ** 2 / (len(truth) ** 2 + Calibrating.rows_to_tell_labels_apart**2)
    return (common + share * (own - common)).round(2)


def _best_f1(probabilities: Floats, truth: Floats) -> Floats:
    """Each column's threshold; of equally good ones, the nearest to 0.5."""
    scores, thresholds = [], Calibrating.thresholds
    for threshold in thresholds:
        chosen = probabilities >= threshold
        scores.append(2 * (truth * chosen).sum(0) / (truth.sum(0) + chosen.sum(0) + 1e-9))
    best = np.array(scores) >= np.max(scores, axis=0) - 1e-9
    return thresholds[np.where(best, np.abs(thresholds - 0.5)[:, None], np.inf).argmin(0)]
