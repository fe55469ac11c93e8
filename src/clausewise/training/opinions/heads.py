"""Fitting an opinion model's heads to R: the topics, the sentiment and the context together, and then the ratings."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import torch
from scipy.special import expit
from torch import Tensor
from torch.nn.functional import binary_cross_entropy

from clausewise.core.arrays import Floats
from clausewise.core.messages import argument_name
from clausewise.core.progress import Reporter
from clausewise.model.opinions import FOLDS, ROWS, Sentiment, folds_of
from clausewise.model.predictor import Head, Predictor
from clausewise.model.vectors import Vectors
from clausewise.task import Task
from clausewise.task.opinions import NEGATIVE, NEUTRAL, POSITIVE
from clausewise.training.opinions.lessons import ClauseLessons, TextLessons
from clausewise.training.opinions.numbers import Fitting, Rating


def untaught(model: Predictor, task: Task) -> Predictor:
    """The model with this task. Rows for further topics, and a sentiment that it lacks, start from nothing."""
    count, width = len(task.classes), model.encoder.width
    context = np.zeros((count + ROWS - 1,) * 2, dtype=np.float32)
    if (sentiment := model.sentiment) is None:
        context[[count + NEGATIVE, count + POSITIVE], [count + NEGATIVE, count + POSITIVE]] = Fitting.shared_sentiment
        zeros = [np.zeros(shape, np.float32) for shape in ((count, width), count, (ROWS, width), ROWS)]
        sentiment = Sentiment(zeros[2], zeros[3], context, np.zeros((1 + FOLDS, width + 1), np.float32))
        return replace(model.with_head(Head(*zeros[:2]), task), sentiment=sentiment)
    further, kept = count - len(model.head.bias), np.r_[: len(model.head.bias), count : len(context)]
    context[np.ix_(kept, kept)] = sentiment.context
    head = Head(np.pad(model.head.weight, ((0, further), (0, 0))), np.pad(model.head.bias, (0, further)))
    return replace(model.with_head(head, task), sentiment=replace(sentiment, context=context))


def with_whole_head(model: Predictor, head: Head) -> Predictor:
    """The model with these rows for the topics and then for the sentiment."""
    assert model.sentiment
    sentiment = replace(model.sentiment, weight=head.weight[-ROWS:], bias=head.bias[-ROWS:])
    return replace(model.with_head(Head.of(head.weight[:-ROWS], head.bias[:-ROWS])), sentiment=sentiment)


def fit_heads(
    model: Predictor, clauses: ClauseLessons, texts: TextLessons, feeling: Floats, read: Vectors
) -> Predictor:
    """The heads that learn these lessons, and stay near the model's own.

    The clauses are learned first, so that the loss of the texts starts from a fair guess of which clause says what.
    """
    assert model.sentiment
    single, within = read.of(clauses.clauses), read.of(texts.clauses, "Reading clauses")
    origin, scale = _middle_and_size(single)
    start, (count, width) = (
        replace(model, sentiment=model.sentiment.unrated()).of_a_clause().head,
        model.head.weight.shape,
    )
    points, bases = (
        [torch.tensor(change(each), dtype=torch.float32) for each in (single, within)]
        for change in (lambda vectors: (vectors - origin) / scale, model.of_a_clause().head.scores)
    )
    weight, bias, mixing = (
        torch.zeros(shape) for shape in ((width, count + ROWS), count + ROWS, (count + ROWS - 1,) * 2)
    )
    # Topics inform the other topics, and sentiments the sentiments.
    free = Fitting.context_scale * torch.block_diag(1 - torch.eye(count), torch.eye(ROWS - 1))
    before, along = torch.tensor(model.sentiment.context), torch.tensor(feeling, dtype=torch.float32)

    def of_clauses() -> Tensor:
        penalty = weight.square().sum() + Fitting.feeling_penalty * (along @ weight[:, :count]).square().sum()
        return clauses.loss(bases[0] + points[0] @ weight + bias) + penalty / (2 * Fitting.c)

    def of_all() -> Tensor:
        own = texts.loss(bases[1] + points[1] @ weight + bias, before + free * mixing)
        return of_clauses() + own + Fitting.context_penalty * mixing.square().sum()

    _minimise(of_clauses, [weight, bias])
    if texts:
        _minimise(of_all, [weight, bias, mixing])
    added = weight.numpy().T / scale
    model = replace(model, sentiment=replace(model.sentiment, context=(before + free * mixing).numpy()))
    return with_whole_head(model, Head.of(start.weight + added, start.bias + bias.numpy() - added @ origin))


def with_ratings(
    model: Predictor, texts: Sequence[str], ratings: Floats, read: Vectors, reporter: Reporter
) -> Predictor:
    """The model whose sentiment has also learned from these texts' ratings, once from all and once without each fold.

    A rating says what share of a text's opinions are praise. It does not say which clauses are opinions.
    """
    assert model.sentiment
    unrated = model.sentiment.unrated()
    said = replace(model, sentiment=unrated).read_clauses(texts, read)
    rows, felt = said.rows, np.maximum(said.sentiments, 1e-9)
    odds, sided = np.log(felt[:, POSITIVE] / felt[:, NEGATIVE]) * model.calibration.temperature, 1 - felt[:, NEUTRAL]
    totals = np.bincount(rows, sided, len(texts)) + 1e-9
    praise = np.bincount(rows, sided * expit(odds), len(texts)) / totals
    if len(texts) < Rating.fewest_rows or not (np.ptp(ratings) and np.ptp(praise)):
        reporter.note(
            f"The sentiment does not learn from {argument_name('rating')}: the ratings are too few, or all alike."
        )
        return model
    if abs(agreement := np.corrcoef(praise, ratings)[0, 1]) < Rating.least_correlation + 2 / len(texts) ** 0.5:
        reporter.note(
            f"The sentiment does not learn from {argument_name('rating')}, which hardly follows what the texts say."
        )
        return model
    if agreement < 0:
        reporter.note(
            f"The texts with more praise have a lower {argument_name('rating')}, so lower is taken as better."
        )
    shares = (
        (ratings - ratings.min()) / np.ptp(ratings) if agreement > 0 else (ratings.max() - ratings) / np.ptp(ratings)
    )

    origin, scale = _middle_and_size(said.vectors)
    kept = (folds_of(texts)[:, None] != np.arange(1 + FOLDS)) * np.minimum(1, totals)[:, None]
    points, start, parts, wanted, counts = (
        torch.tensor(each, dtype=torch.float32)
        for each in ((said.vectors - origin) / scale, odds[:, None], (sided / totals[rows])[:, None], shares, kept)
    )
    places, lifts = torch.tensor(rows), []
    for own in counts.T:
        # The level of the ratings says how generous the writers are, so it is fitted and then left out.
        weight, level = torch.zeros(points.shape[1], 1), torch.zeros(1)

        def loss(weight: Tensor = weight, level: Tensor = level, own: Tensor = own) -> Tensor:
            found = torch.zeros(len(texts), 1).index_add(0, places, parts * (start + points @ weight + level).sigmoid())
            fit = binary_cross_entropy(found[:, 0].clamp(1e-6, 1 - 1e-6), wanted, own, reduction="sum")
            return fit + weight.square().sum() / (2 * Rating.c)

        _minimise(loss, [weight, level])
        lifts.append(weight.numpy()[:, 0] / scale)
    return replace(model, sentiment=replace(unrated, ratings=np.c_[lifts, -np.dot(lifts, origin)].astype(np.float32)))


def _middle_and_size(vectors: Floats) -> tuple[Floats, float]:
    return vectors.mean(0), max(float(np.sqrt(vectors.var(0).sum())), 1e-6)


@torch.enable_grad()
def _minimise(loss: Callable[[], Tensor], values: list[Tensor]) -> None:
    search = torch.optim.LBFGS(
        [each.requires_grad_() for each in values],
        max_iter=Fitting.iterations,
        history_size=10,
        line_search_fn="strong_wolfe",
    )

    def step() -> Tensor:
        search.zero_grad()
        (found := loss()).backward()
        return found

    search.step(step)
    for each in values:
        each.requires_grad_(False)
