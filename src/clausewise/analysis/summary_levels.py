"""A summary's shares at each level above its classes, and in each of several label columns."""

from dataclasses import replace

import numpy as np

from clausewise.analysis.counting import Quantifier
from clausewise.analysis.known_labels import ReadRows
from clausewise.analysis.summary_parts import ClassShare, LevelShare
from clausewise.core.arrays import Floats, softmax
from clausewise.metrics.shares import Correction
from clausewise.model.held_out import HeldOut
from clausewise.task import Task
from clausewise.task.levels import Level, path_name


def level_shares(
    quantifier: Quantifier, rows: ReadRows, classes: dict[str, ClassShare], themes: dict[str, str]
) -> dict[str, dict[str, LevelShare]]:
    """By level, the largest first. A level that would only repeat all the classes is left out.

    A parent's share is the sum of its classes'. Its interval comes from the errors at its own level, where mistakes
    between siblings do not count. Where a row can have several classes, it counts once for a parent of any of them.
    """
    overlap = all(question.implicit for question in quantifier.task.questions)
    task, found = Task.with_levels([*classes], themes) if overlap else quantifier.task, {}
    for level in task.levels:
        if level.depth == len(task.questions[level.question].levels) and not task.multi_label:
            continue
        labels, counted = [*classes][task.rows[level.question]], _rows_at_level(task, level, rows)
        coarse = None if overlap else _at_level(quantifier, level)
        bounds, own = coarse and coarse.shares(counted), {}
        plain = np.where(rows.known[:, None], counted.truth, counted.predicted).mean(0).tolist()
        for node, path in enumerate(level.nodes):
            under = [labels[at] for at in np.flatnonzero(level.node_of == node)]
            under.sort(key=lambda label: -classes[label].share)
            share, interval = classes[under[0]].share, classes[under[0]].interval
            if under[1:]:
                share = max(share, plain[node]) if overlap else min(1.0, sum(classes[label].share for label in under))
                interval = (
                    [min(share, float(bounds.low[node])), max(share, float(bounds.high[node]))] if bounds else None
                )
            own[path_name(path)] = LevelShare(int(counted.predicted[:, node].sum()), share, interval, under)
        found[level.name] = dict(sorted(own.items(), key=lambda item: -item[1].share))
    return found


def _at_level(quantifier: Quantifier, level: Level) -> Quantifier | None:
    """For a model whose classes are the level's nodes. None if no errors are measured there, or it has one node."""
    task, correction = quantifier.task, quantifier.correction
    if not (correction and quantifier.source) or len(level.nodes) < 2:
        return None

    def coarse(held: HeldOut) -> HeldOut:
        answers = task.answers(held.labels)[:, level.question]
        return HeldOut.of(_logits(task, level, held.logits[answers >= 0]), level.node_of[answers[answers >= 0]])

    nodes, errors = Task.choice(range(len(level.nodes))), coarse(correction.errors)
    out_of_fold = quantifier.source.source == "out-of-fold"
    found = errors and Correction.of(nodes, errors, coarse(correction.usual) or None, out_of_fold=out_of_fold)
    return replace(quantifier, task=nodes, errors=errors, correction=found) if found else None


def _rows_at_level(task: Task, level: Level, rows: ReadRows) -> ReadRows:
    own = task.rows[level.question]
    predicted, truth = (level.summed(each[:, own]) > 0 for each in (rows.predicted, rows.truth))
    return replace(rows, logits=_logits(task, level, rows.logits), predicted=predicted, truth=truth)


def _logits(task: Task, level: Level, logits: Floats) -> Floats:
    return np.log(level.summed(softmax(logits[:, task.rows[level.question]].astype(np.float64))) + 1e-300)
