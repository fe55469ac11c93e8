"""Fitting the head of a network to its encoder as it stands."""

from dataclasses import replace
from functools import partial

import numpy as np

from clausewise.heads.fit import fit_head
from clausewise.heads.probe import Encoded, centred, probe_settings
from clausewise.model.predictor import Head
from clausewise.task.splits import even_sample
from clausewise.training.hooks import TrainingData
from clausewise.training.marks import are_long
from clausewise.training.plan import Plan
from clausewise.training.validation import is_few_shot

_PROBING = 1


def probed_head(data: TrainingData, plan: Plan) -> Head:
    """A probe on a sample of the rows and of what their marks add."""
    encoder, task = data.network.encoder, data.network.task
    count, _ = probe_settings(len(task.classes))
    rng = np.random.default_rng([data.seed, _PROBING])
    rows = even_sample(task.strata(data.examples.labels), count, rng)
    marks = plan.marks.take(even_sample(task.strata(plan.marks.labels), 2 * count, rng))
    with data.reporter.stage("Fitting the head", len(rows) + len(marks)) as advance:
        vectors = encoder.represent_tokens([data.tokens[row] for row in rows], advance)
        labelled, added = (
            Encoded(data.examples.take(rows), vectors),
            Encoded(marks, encoder.represent(marks.texts, advance)),
        )
        return fit_head(task, labelled, names=encoder.represent(plan.wordings), marks=added).head


def final_head(data: TrainingData, plan: Plan) -> Head:
    """A probe on every row and on what their marks add, for a run with the contrastive loss."""
    encoder, task, rows = data.network.encoder, data.network.task, data.examples
    if plan.class_weights is not None:
        weights = rows.weights * task.row_weights(plan.class_weights, rows.labels)
        rows = replace(rows, weights=(weights / weights.mean()).tolist())
    with data.reporter.stage("Fitting the head", len(rows)) as advance:
        vectors = encoder.represent_tokens(data.tokens, advance)
    marks = Encoded(plan.marks, encoder.represent(plan.marks.texts))
    fit = partial(fit_head, task, names=encoder.represent(plan.wordings), marks=marks)
    head = fit(labelled := Encoded(rows, vectors)).head
    if not plan.partial:
        return head
    further = encoder.represent(plan.partial.texts)  # Each takes the likeliest path under its parent.
    return fit(labelled.followed_by(further, task.completed(task.link(head.scores(further)), plan.partial.labels))).head


def centred_on_texts(data: TrainingData) -> Head:
    """Where marks outweigh a few long texts, training ranks such texts well but lets their threshold drift."""
    model, rows = data.network.predictor(), data.examples
    if not (is_few_shot(model.task, rows) and are_long(rows.texts)):
        return model.head
    count, _ = probe_settings(len(model.task.classes))
    sample = even_sample(model.task.strata(rows.labels), count, np.random.default_rng([data.seed, _PROBING]))
    with data.reporter.stage("Fitting the head", len(sample)) as advance:
        vectors = model.encoder.represent_tokens([data.tokens[row] for row in sample], advance)
    return centred(model.task, model.head, vectors, rows.labels[sample])
