"""Fitting an opinion model's heads to R: the topics, the sentiment and the context together."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from clausewise.core.arrays import Floats
from clausewise.heads.scaling import middle_and_size
from clausewise.model.opinions import FOLDS, ROWS, Sentiment
from clausewise.model.predictor import Head, Predictor
from clausewise.model.vectors import Vectors
from clausewise.task import Task
from clausewise.task.opinions import NEGATIVE, POSITIVE
from clausewise.training.opinions.numbers import Fitting
from clausewise.training.opinions.targets import ClauseTargets, TextTargets


def untrained(model: Predictor, task: Task) -> Predictor:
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
    model: Predictor, clauses: ClauseTargets, texts: TextTargets, feeling: Floats, read: Vectors
) -> Predictor:
    """The heads that learn these targets, and stay near the model's own.

    The clauses are learned first, so that the loss of the texts starts from a fair guess of which clause says what.
    """
    assert model.sentiment
    single, within = read.of(clauses.clauses), read.of(texts.clauses, "Reading clauses")
    origin, scale = middle_and_size(single)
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

    minimise(of_clauses, [weight, bias])
    if texts:
        minimise(of_all, [weight, bias, mixing])
    added = weight.numpy().T / scale
    model = replace(model, sentiment=replace(model.sentiment, context=(before + free * mixing).numpy()))
    return with_whole_head(model, Head.of(start.weight + added, start.bias + bias.numpy() - added @ origin))


@torch.enable_grad()
def minimise(loss: Callable[[], Tensor], values: list[Tensor]) -> None:
    """Change the values in place."""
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
