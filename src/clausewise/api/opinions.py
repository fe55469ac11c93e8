"""Training an opinion model: one that says of each clause what it is about, and what it thinks of that."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from clausewise.core.errors import InputError
from clausewise.core.messages import argument, argument_name
from clausewise.core.progress import Reporter
from clausewise.core.values import as_texts, is_pair
from clausewise.model.features import refuse_features
from clausewise.model.predictor import Head, Predictor
from clausewise.model.vectors import Vectors
from clausewise.task.class_names import ClassList, described
from clausewise.task.opinions import has_opinions

if TYPE_CHECKING:
    from clausewise.training.opinions.rows import OpinionRows
    from clausewise.training.options import Options

_TEXTS_TO_IMITATE = 2000


def opinion_model(
    texts: Any,
    topics: Any,
    reporter: Reporter,
    rating: Any = None,
    opinions: Any = None,
    vectors: Vectors | None = None,
    *,
    backbone: Any = "auto",
    device: str = "auto",
) -> tuple[Predictor, Vectors]:
    """A model of which only the heads are fitted, and R of the clauses that it has read.

    `topics` are what `classes` takes, or a model. An opinion model goes on learning from the `opinions`. Any other
    model says which topics the texts have. `vectors` are those of an earlier call, whose encoder then stays.
    """
    from clausewise.training.opinions.fit import fit_opinions
    from clausewise.training.opinions.heads import untrained
    from clausewise.training.opinions.rows import OpinionRows
    from clausewise.training.opinions.setup import Setup, prepared
    from clausewise.training.opinions.update import continued
    from clausewise.training.options import Options

    if isinstance(topics, Predictor) and topics.sentiment:
        read = vectors or Vectors(topics.encoder, reporter)
        setup = continued(topics, OpinionRows.of(texts, opinions, rating), read, 0)
        model, read = fit_opinions(setup, None, 0, reporter, measured=False)
        return model.with_training(themes=topics.record.training.themes), read
    if isinstance(topics, Predictor):
        classes, opinions = (
            ClassList(dict.fromkeys(topics.task.classes, ""), themes=topics.task.themes),
            _imitated(topics, as_texts(texts), reporter),
        )
    else:
        classes = described(topics)
    rows = OpinionRows.of(texts, opinions, rating)
    task = rows.task(classes, reporter)
    if vectors:
        start = untrained(Predictor(vectors.encoder, Head(np.zeros((0, 0)), np.zeros(0)), task), task)
    else:
        start = prepared(task, rows, Options(backbone=backbone, device=device), reporter)[0]
    setup = Setup.of(rows, start, classes, vectors or Vectors(start.encoder, reporter), 0)
    model, read = fit_opinions(setup, None, 0, reporter, measured=False)
    return _with_themes(model, classes), read


def train_opinions(
    rows: "OpinionRows",
    classes: Any,
    validation: Any,
    options: "Options",
    reporter: Reporter,
    checkpoint: Path | None,
    resume: bool,
) -> Predictor:
    """With no `classes` and no labels, the topics are discovered."""
    from clausewise.api.discover import find_classes
    from clausewise.training.opinions.fit import fit_opinions, review
    from clausewise.training.opinions.setup import Setup, prepared

    if classes is None and not rows.topics:
        reporter.note(f"There are no labels and no {argument_name('classes')}, so the topics are discovered.")
        backbone, seed, device = options.backbone, options.random_state, options.device
        classes = find_classes(rows.texts, reporter, of_opinions=True, backbone=backbone, seed=seed, device=device)
    named, valid = ClassList({}) if classes is None else described(classes), validation_rows(validation)
    start, plan, network = prepared(rows.task(named, reporter), rows, options, reporter)
    reporter.status(f"Learning the opinions of {len(start.task.classes):,} topics with {start.encoder.title}.")
    setup = Setup.of(rows, start, named, Vectors(start.encoder, reporter), plan.seed, plan=plan, network=network)
    model, read = fit_opinions(setup, valid, plan.seed, reporter, checkpoint, resume)
    review(setup, model, read, reporter)
    return _with_themes(model, named)


def rows_of(texts: Any, labels: Any, rating: Any, weights: Any, unlabelled: Any, **unused: Any) -> "OpinionRows":
    """The arguments of `fit`. Those that an opinion model has no use for are refused."""
    from clausewise.training.opinions.rows import OpinionRows

    refuse_features(as_texts(texts), "An opinion model reads clauses, which have no columns")
    if given := [argument_name(name) for name, value in unused.items() if value is not None]:
        raise InputError(f"An opinion model has no use for {given[0]}. To mark an opinion's clause, give it offsets.")
    return OpinionRows.of(texts, labels, rating, weights, () if unlabelled is None else unlabelled)


def refuse_without_sentiment(labels: Any, rating: Any) -> None:
    """Refuse what only an opinion model learns from."""
    if rating is not None or has_opinions(labels):
        what = "the labels' opinions" if rating is None else argument_name("rating")
        raise InputError(f"Only an opinion model learns from {what}. Train one with {argument('sentiment', True)}.")


def validation_rows(pair: Any) -> "OpinionRows | None":
    """The user's pair of texts and labels, if any."""
    from clausewise.training.opinions.rows import OpinionRows

    if pair is not None and not is_pair(pair):
        raise InputError("validation must be a pair: (texts, labels).")
    return None if pair is None else OpinionRows.of(*pair)


def _with_themes(model: Predictor, classes: ClassList) -> Predictor:
    return model.with_training(themes={str(name): str(theme) for name, theme in classes.themes.items()} or None)


def _imitated(model: Predictor, texts: list[str], reporter: Reporter) -> list[Any]:
    """What a model without sentiment says of some of the texts, as their labels. An unfamiliar one has no topic."""
    drawn = np.random.default_rng(0).permutation(len(texts))[:_TEXTS_TO_IMITATE].tolist()
    with reporter.stage("Reading texts", len(drawn)) as advance:
        said = model.read([texts[row] for row in drawn], advance)
    found = zip(drawn, model.task.decode(said.predicted), said.abstain_reasons, strict=True)
    labels = {row: [] if reason == "unfamiliar" else model.task.named([label]) for row, label, reason in found}
    return [labels.get(row) for row in range(len(texts))]
