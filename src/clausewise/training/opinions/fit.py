"""From the user's rows to a finished opinion model: trained, rated, calibrated, and described to the user."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from msgspec import structs

from clausewise.calibration.calibrate import abstaining_by_texts, calibrate
from clausewise.calibration.fast_check import with_fast_settings
from clausewise.core.messages import argument_name, counted, listed
from clausewise.core.progress import Reporter
from clausewise.core.wording import excerpt
from clausewise.heads.numbers import NameChecks
from clausewise.model.abstention import Familiarity
from clausewise.model.held_out import HeldOut
from clausewise.model.opinions import Clauses
from clausewise.model.predictor import Predictor
from clausewise.model.record import PrivateNote
from clausewise.model.trained_rows import TrainedRows
from clausewise.model.vectors import Vectors
from clausewise.task import splits
from clausewise.task.examples import Examples
from clausewise.task.opinion_scores import OpinionScores
from clausewise.task.opinions import Opinion
from clausewise.training import recipe
from clausewise.training.opinions.numbers import Measuring
from clausewise.training.opinions.rows import OpinionRows
from clausewise.training.opinions.setup import Setup
from clausewise.training.train import within_quota


@torch.inference_mode(False)
@within_quota()
def fit_opinions(
    setup: Setup,
    validation: OpinionRows | None,
    seed: int,
    reporter: Reporter,
    checkpoint: Path | None = None,
    resume: bool = False,
    *,
    measured: bool = True,
) -> tuple[Predictor, Vectors]:
    """The model, and R of the clauses that it has read. Unless it is to be `measured`, every row trains, once."""
    task, rng, truth = setup.start.task, np.random.default_rng([seed, 1]), dict(setup.rows.opinions)
    train = setup.rows.examples(task)
    whole, valid, folds = setup.trains_encoder(train), train.take([]), list[splits.Fold]()
    if validation:
        given = validation.examples(task)
        valid = given.take([at for at, text in enumerate(given.texts) if text not in truth])
        truth = validation.opinions | truth
    elif measured and len(train) >= Measuring.rows_to_spare_some:
        train, valid = map(train.take, splits.hold_out(task, train, rng, recipe.validation_share(len(train))))
    elif measured and len(train) >= Measuring.fewest_rows:
        folds = splits.first_folds(splits.folds(task, train, recipe.FOLDS, rng, every_row=True), Measuring.enough_rows)

    model = setup.learn(train, whole, reporter, checkpoint, resume)
    read = Vectors(model.encoder, reporter) if whole else setup.read
    model = setup.with_ratings(model, read, reporter)
    spared, texts = set(valid.texts), setup.usual_texts()
    usual = model.read_clauses([text for text in texts if text not in spared] or texts, read)
    held = [(model, read, valid)] * (len(valid) >= splits.FEWEST_TO_CALIBRATE)
    for number, (kept, out) in enumerate(folds, 1):
        with reporter.stage(f"Measuring, fold {number} of {len(folds)}", None):
            twin = setup.learn(train.take(kept), whole, reporter.nested())
            held.append((twin, Vectors(twin.encoder) if whole else read, train.take(out)))
    if held:
        model = _calibrated(model, usual, held, truth, reporter)
        model = with_fast_settings(model, valid, reporter, texts=train.texts)
    else:
        model = abstaining_by_texts(model, *model.text_vectors(usual))
    memory = TrainedRows.of(task, train, valid)
    named = [task.classes[number] for number in np.flatnonzero(memory.counts == 0)]
    if run := model.record.training.run:
        model = model.with_training(
            run=structs.replace(
                run, rows=len(train), validation_rows=len(valid), unlabelled_rows=len(set(setup.sample) - truth.keys())
            )
        )
    model = replace(model, trained_rows=memory).with_training(named_classes=named or None)
    return model, read


def review(setup: Setup, model: Predictor, read: Vectors, reporter: Reporter) -> None:
    """Show what became of each topic that has no labelled row, and say what is unmeasured."""
    said, topics = model.read_clauses(setup.sample[: Measuring.usual_texts], read), model.task.classes
    shares, named = said.pairs.any(2).mean(0), [*map(topics.index, model.record.training.named_classes or ())]
    for number in named[: Measuring.most_shown]:
        surest = [at for at in np.argsort(-said.logits[:, number])[: NameChecks.shown] if said.named[at, number]]
        clauses = (said.texts[said.rows[at]][said.starts[at] : said.ends[at]] for at in surest)
        quotes = "".join(f"\n  {excerpt(clause, NameChecks.longest)!r}" for clause in clauses)
        line = f"{topics[number]!r} is in {shares[number]:.1%} of the texts."
        if subjects := setup.guesses.subjects.get(number):
            line += f" It started from built-in examples about {listed(subjects)}."
        reporter.note(PrivateNote(f"{line} The clearest clauses:{quotes}") if quotes else line)
    if rare := [topics[number] for number in named if shares[number] < Measuring.rare]:
        reporter.warn(
            f"Hardly any text seems to be about {listed(rare, limit=10)}. If you expect such a topic to be common, "
            "describe it or label a few of its rows."
        )
    if not model.calibration.errors:
        reporter.note(
            "The accuracy is unmeasured, and the confidence is only a guess. To measure it, label the opinions of a "
            "random sample, and evaluate the model on that."
        )
    if setup.plan and not setup.rows.opinions and (given := setup.plan.options).epochs:
        reporter.warn(f"No row is labelled, so there is no use for {argument_name('epochs')} ({given.epochs}).")


def _calibrated(
    model: Predictor,
    usual: Clauses,
    held: list[tuple[Predictor, Vectors, Examples]],
    truth: dict[str, list[Opinion]],
    reporter: Reporter,
) -> Predictor:
    """`held` has rows, each with a model that did not train on them and that model's R."""

    def familiarity_of(said: Clauses) -> Familiarity:
        return Familiarity.of(said.text_vectors(), said.text_logits().argmax(1))

    familiarity, parts = familiarity_of(usual), []
    for twin, read, rows in held:
        # The rows must not shape the classes that they are measured against.
        own = set(rows.texts)
        others = [text for text in usual.texts if text not in own]
        vectors, offsets = twin.encode(rows.texts, read)
        parts.append(
            twin.held_out(vectors, rows.labels, familiarity_of(twin.read_clauses(others or rows.texts, read)), offsets)
        )
    model = calibrate(model, HeldOut.join(parts), familiarity)

    finished = (replace(twin, task=model.task, calibration=model.calibration) for twin, _, _ in held)
    said = np.concatenate(
        [twin.read_clauses(rows.texts, read).pairs for twin, (_, read, rows) in zip(finished, held, strict=True)]
    )
    texts = [text for _, _, rows in held for text in rows.texts]
    if scores := OpinionScores.of(model.task, said, [truth[text] for text in texts]):
        reporter.note(
            f"On {counted(len(texts), 'held-out row')}, the pairs of topic and sentiment have an F1 of {scores.f1:.1%}."
        )
    return model
