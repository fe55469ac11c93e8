"""How long a run will take, from timing a few rows on this machine."""

import time
from collections.abc import Callable

import torch

from clausewise.model.batching import by_length
from clausewise.model.tokens import Tokens
from clausewise.training.network import Network
from clausewise.training.plan import Plan

_TOKENS_TO_TIME = 800
_TOKENS_WORTH_TIMING = 30_000
_ROWS_TO_ONE_KEPT = 2
"""About so many, where rows are skipped: in the backward pass, and in each pass over the rows after the first."""
_OVERHEAD = 1.25
"""Validation, the optimiser and calibration, beside the steps' own work."""


def expected_seconds(network: Network, texts: list[list[Tokens]], plan: Plan, runs: float) -> float | None:
    """For so many runs of the plan; None where they are too short to be worth timing. It changes no weight."""
    encoder, tokenizer, recipe = network.encoder, network.tokenizer, plan.recipe
    chunks = [chunk for text in texts for chunk in text]
    lengths = [tokenizer.length(chunk) for chunk in chunks]
    total = sum(lengths)
    if total * recipe.epochs * runs < _TOKENS_WORTH_TIMING:
        return None
    batches = list(by_length(lengths, _TOKENS_TO_TIME))
    rows = batches[len(batches) // 2]
    batch, tokens = [chunks[row] for row in rows], sum(lengths[row] for row in rows)
    frozen = _seconds(lambda: encoder.cache_frozen(batch)) if encoder.has_frozen_layers else 0.0
    stride, passes = _ROWS_TO_ONE_KEPT if plan.added_variance else 1, recipe.epochs / recipe.parts
    network.train()

    def step() -> None:
        with encoder.autocast():
            loss = network.logits(encoder.forward(batch))[::stride].sum()
        loss.backward()
        if encoder.device.type == "cuda":
            torch.cuda.synchronize(encoder.device)

    training = _seconds(step)
    network.eval().zero_grad()
    encoder.cache.clear()
    return _OVERHEAD * total / tokens * (frozen + training * runs * (1 + (passes - 1) / stride))


def in_words(seconds: float) -> str:
    """Rounded as roughly as it is known.

    >>> in_words(20), in_words(200), in_words(1400), in_words(9000)
    ('under a minute', 'about 3 minutes', 'about 25 minutes', 'about 2.5 hours')
    """
    minutes = seconds / 60
    if minutes < 1.5:
        return "under a minute" if minutes < 0.75 else "about a minute"
    if minutes > 100:
        return f"about {round(minutes / 30) / 2:g} hours"
    return f"about {round(minutes) if minutes < 15 else 5 * round(minutes / 5)} minutes"


def _seconds(work: Callable[[], None]) -> float:
    """Of the second call, since the first compiles kernels."""
    work()
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
