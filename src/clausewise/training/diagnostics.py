"""What a run tells its user: the plan before the first step, each epoch, and what went wrong after the last."""

import numpy as np

from clausewise.core.arrays import Floats
from clausewise.core.errors import InputError
from clausewise.core.messages import argument, counted
from clausewise.core.progress import Reporter
from clausewise.data.shortcuts import find_shortcuts
from clausewise.model.predictor import Predictor
from clausewise.model.record import Epoch, Mix, PrivateNote
from clausewise.model.tokens import Tokens
from clausewise.task import Labels, Task
from clausewise.task.examples import Examples
from clausewise.training.estimate import expected_seconds, in_words
from clausewise.training.hooks import TrainingData
from clausewise.training.plan import Plan
from clausewise.training.scoring import Scores, Standing

_ROWS_TO_TRY = 200
_LONG_WAIT = 600
_VERDICTS = {
    Standing.LEADS: "The best so far.",
    Standing.WITHIN_NOISE: "As good as the best, as far as these rows can tell, so it is kept.",
    Standing.CLEARLY_WORSE: "Clearly worse than the best, so it is not kept.",
}


def warn_of_shortcuts(plan: Plan, reporter: Reporter) -> None:
    """Quote any boilerplate that gives a class away."""
    rows = plan.train.followed_by(plan.valid)
    known = np.flatnonzero(np.logical_and(rows.labelled, plan.task.is_known(rows.labels))).tolist()
    for shortcut in find_shortcuts(
        [rows.texts[row] for row in known], plan.task.decode(rows.labels[known], plan.task.classes)
    ):
        reporter.warn(PrivateNote(shortcut.warning()))


def announce(data: TrainingData, plan: Plan, chunks: list[list[Tokens]]) -> None:
    """The plan, what it leaves out for speed, and the time that it should take. `chunks` are those of a pass."""
    described, recipe, reporter, tokenizer = plan.describe(), plan.recipe, data.reporter, data.network.tokenizer
    rows = rows_in_words(plan, len(chunks) - len(plan.train))
    length = counted(recipe.epochs, "epoch") + (" of half the rows each" if recipe.parts > 1 else "")
    method = "a contrastive loss" if recipe.contrastive else f"the augmenter {described.augment['kind']}"
    place = "CPU" if plan.group.device.type == "cpu" else "GPU"
    how = f" with {method}" if recipe.contrastive or described.augment["kind"] != "none" else ""
    reporter.status(
        f"Training {data.network.backbone.title}{how} on {rows}: "
        f"{length}, batches of {recipe.batch_size}, on the {place} in {described.precision}."
    )
    tell_of_rows(data, plan)
    most = recipe.pieces
    if most and (long := sum(len(tokenizer.bounds(len(ids))) > most for ids in data.tokens)):
        reporter.note(
            f"For speed, training reads {most} evenly spaced chunks of up to {tokenizer.window} tokens from "
            f"the {long:,} texts that have more (the backbone's train_pieces). Prediction reads every chunk."
        )
    thins = recipe.thin_beyond and data.network.encoder.has_frozen_layers
    if thins and np.mean([len(ids) for ids in data.tokens]) > (recipe.thin_beyond or 0):
        reporter.note(
            f"For speed, the layers that train read a sample of the tokens of any text over {recipe.thin_beyond} "
            "(the backbone's thin_beyond). Prediction reads every token."
        )
    runs = 1 + sum(len(kept) for kept, _ in plan.folds) / len(plan.train)
    if reporter.watched and (seconds := expected_seconds(data.network, chunks, plan, runs)):
        has_faster = plan.options.preset != "fast" and plan.options.backbone == "auto" and plan.backbone.pretrained
        hint = f" {argument('preset', 'fast')} takes less." if seconds > _LONG_WAIT and has_faster else ""
        reporter.status(f"Expected time: {in_words(seconds)}.{hint}")


def rows_in_words(plan: Plan, added: int) -> str:
    """Those that train, those that validate, and the `added` ones."""
    rows = f"{len(plan.train):,} rows" + (f" ({len(plan.valid):,} more for validation)" if plan.valid else "")
    return f"{rows} and {added:,} added ones" if added else rows


def tell_of_rows(data: TrainingData, plan: Plan) -> None:
    """What the marks add, and what `max_length` cuts."""
    reporter, tokenizer = data.reporter, data.network.tokenizer
    if plan.marks:
        splices = sum(bool(origin and origin.donor) for origin in plan.marks.origins)
        reporter.note(
            f"The evidence marked in {counted(plan.describe().marked_rows, 'training row')} adds "
            f"{counted(len(plan.marks) - splices, 'mark')} as rows, and {counted(splices, 'splice')} into other rows."
        )
    if cut := tokenizer.count_cut(plan.train.texts):
        reporter.note(
            f"max_length cuts {cut:,} of {len(plan.train):,} training texts after {tokenizer.max_length} tokens."
        )


def epoch_line(epoch: Epoch, scores: Scores | None, standing: Standing | None) -> str:
    """One epoch in words, with the figure that decides. It gives no accuracy, since calibration may change that."""
    parts = [f"training loss {epoch.loss:.3f}"]
    if scores:
        parts.append(f"calibrated validation loss {scores.calibrated_loss:.3f}")
    if epoch.targets:
        used = epoch.targets - sum(epoch.skipped.values())
        parts.append(f"{counted(epoch.mixed_rows, 'extra example')} made from {counted(used, 'row')}")
    verdict = f" {_VERDICTS[standing]}" if standing and epoch.epoch > 1 else ""
    return f"Epoch {epoch.epoch}: {', '.join(parts)}.{verdict}"


def mix_rows(task: Task, mixes: Examples, epoch: int | None) -> list[Mix]:
    """The rows of `mixes_`."""
    labels = iter(task.decode(mixes.labels[np.array(mixes.labelled, dtype=bool)]))
    return [
        Mix(epoch, text, next(labels) if labelled else None, *(origin or ()))
        for text, labelled, origin in zip(mixes.texts, mixes.labelled, mixes.origins, strict=True)
    ]


def check_finite(model: Predictor, tokens: list[Tokens]) -> None:
    """Refuse a network whose last step ruined it."""
    if not np.isfinite(model.logits(model.encoder.represent_tokens(tokens[:16]))).all():
        raise InputError("Training diverged: the model's scores are not finite numbers. Lower learning_rate.")


def review(model: Predictor, plan: Plan, reporter: Reporter) -> None:
    """Say so, in plain words, when the run went wrong or did less than was asked."""
    task, train, run, history = model.task, plan.train, model.record.training.run, model.record.history
    assert run
    if (kind := run.augment["kind"]) != "none" and not run.teacher_rows and not any(e.mixed_rows for e in history):
        reporter.note(f"{kind} found no row to mix, so this is a plainly trained model.")
    rows = spread_over(train) + np.unique(train.labels, return_index=True, axis=0)[1][:_ROWS_TO_TRY].tolist()
    few = train.take(rows[::8])
    vectors = model.encoder.represent(few.texts)
    # The loss that a run minimises may be contrastive or weighted, and then that of guessing is no measure for it.
    if (loss := Scores.of(task, model.head.scores(vectors), few, plan.class_weights).loss) > 3 * task.chance_loss:
        reporter.warn(f"Training diverged: its loss of {loss:.3g} is worse than guessing. Lower learning_rate.")
    if len(answers := _answers(model, vectors, few.texts)) == 1:  # A sound model shows a second answer among the few.
        texts = train.take(rows).texts
        answers = _answers(model, model.encoder.represent(texts), texts)
    if len(answers) > 1:
        return
    reporter.warn(
        f"The model gives one answer, {task.decode(answers)[0]!r}, for every training text tried. More rows, more "
        "epochs, another "
        f"{argument('class_weight')} or a lower learning_rate may help."
    )


def _answers(model: Predictor, vectors: Floats, texts: list[str]) -> Labels:
    return np.unique(model.task.decide(model.probabilities(vectors, model.offsets(texts)))[0], axis=0)


def spread_over(rows: Examples) -> list[int]:
    """A few rows at even steps, for a quick look."""
    return np.linspace(0, len(rows) - 1, min(_ROWS_TO_TRY, len(rows))).astype(int).tolist()
