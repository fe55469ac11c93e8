"""Integrated gradients (Sundararajan, Taly and Yan, 2017) at the embedding layer's output.

The path leads from a text of as many unknown tokens to the real one, and is integrated at Gauss-Legendre nodes.
What is explained is the class's logit less its rivals', which for two classes is the log-odds. That is linear in R,
so each chunk of a long text is integrated by itself.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, cast

import numpy as np

from clausewise.core.arrays import Floats
from clausewise.explain.subject import Subject
from clausewise.explain.variants import LogitCache
from clausewise.model.batching import by_length
from clausewise.model.tokens import Tokens

if TYPE_CHECKING:
    from clausewise.backbones.encoder import TorchEncoder

STEPS = 16


def score(cache: LogitCache, subjects: Sequence[Subject]) -> list[Floats]:
    """One score for each part of each subject."""
    encoder = cast("TorchEncoder", cache.model.encoder)
    tokenizer = encoder.tokenizer
    credits = [np.zeros(len(subject.ids)) for subject in subjects]
    jobs = []
    for subject, credit in zip(subjects, credits, strict=True):
        direction = subject.direction(cache.model)
        total = sum(map(tokenizer.length, tokenizer.chunks(subject.ids)))
        for start, end in tokenizer.bounds(len(subject.ids)):
            chunk = subject.ids[start:end]
            jobs.append((chunk, direction * tokenizer.length(chunk) / total, credit[start:end]))
    nodes, weights = np.polynomial.legendre.leggauss(STEPS)
    lengths = np.repeat([tokenizer.length(chunk) for chunk, _, _ in jobs], STEPS).tolist()
    # Half of prediction's budget, since every layer's output is kept for the backward pass.
    for batch in by_length(lengths, encoder.token_budget // 2):
        which, steps = np.divmod(batch, STEPS)
        chunks, directions, sums = zip(*(jobs[index] for index in which), strict=True)
        slopes = _slopes(encoder, chunks, np.stack(directions), (nodes[steps] + 1) / 2)
        for running, slope, weight in zip(sums, slopes, weights[steps] / 2, strict=True):
            running += weight * slope[: len(running)]
        cache.advance(2 * sum(lengths[place] for place in batch))
    return [subject.sum_tokens(credit) for subject, credit in zip(subjects, credits, strict=True)]


def start_logits(cache: LogitCache, subjects: Sequence[Subject]) -> Floats:
    """The logits where each subject's path starts."""
    model = cache.model
    blanks = [np.full_like(subject.ids, model.tokenizer.unknown_id) for subject in subjects]
    each = sum(map(len, blanks)) / len(blanks)
    return model.logits(model.encoder.represent_tokens(blanks, lambda texts: cache.advance(texts * each)))


def reads(cache: LogitCache, subject: Subject) -> Iterator[int]:
    """Each chunk at each step, forward and backward, and once where the path starts."""
    tokenizer = cache.model.tokenizer
    for chunk in tokenizer.chunks(subject.ids):
        yield from [tokenizer.length(chunk)] * (2 * STEPS + 1)


def _slopes(encoder: "TorchEncoder", chunks: Sequence[Tokens], directions: Floats, positions: Floats) -> Floats:
    """Each token's share of the slope of `direction·R` at one position along the path; (chunks, length)."""
    import torch

    backbone, tokenizer = encoder.backbone, encoder.tokenizer
    with torch.inference_mode(False), encoder.autocast():
        ids, mask = encoder.pad(chunks)
        blank, _ = encoder.pad([np.full_like(chunk, tokenizer.unknown_id) for chunk in chunks])
        with torch.no_grad():
            start = backbone.embed_tokens(blank).float()
            path = backbone.embed_tokens(ids).float() - start
        with torch.enable_grad():
            states = (start + path.new_tensor(positions)[:, None, None] * path).requires_grad_()
            vectors = backbone.from_embeddings(states, mask).float()
            # Given the directions as `grad_outputs`, torch would first import sympy, which stalls a server.
            (gradient,) = torch.autograd.grad((vectors * vectors.new_tensor(directions)).sum(), states)
    return (gradient * path).sum(-1)[:, len(tokenizer.prefix) :].cpu().numpy()
