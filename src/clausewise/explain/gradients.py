"""Integrated gradients (Sundararajan, Taly and Yan, 2017) at the embedding layer's output.

The path leads from a text of as many unknown tokens to the real one, and is integrated at Gauss-Legendre nodes.
What is explained is the target's logit less its rivals', which for two classes is the log-odds. That is linear in R,
so each piece of a long text is integrated by itself.
"""

from collections.abc import Sequence
from typing import cast

import numpy as np
import torch

from clausewise.explain.subject import Subject
from clausewise.explain.variants import Reader
from clausewise.models.batching import by_length
from clausewise.models.model import Floats
from clausewise.models.network import Network
from clausewise.models.tokens import Tokens

STEPS = 16
_TOKEN_BUDGET = 1024  # Half of prediction's, since every layer's output is kept for the backward pass.


def score(reader: Reader, subjects: Sequence[Subject]) -> list[Floats]:
    """One score for each part of each subject."""
    network = cast(Network, reader.model)
    tokenizer = network.tokenizer
    credits = [np.zeros(len(subject.ids)) for subject in subjects]
    jobs = []
    for subject, credit in zip(subjects, credits, strict=True):
        direction = np.einsum("c,cd->d", subject.contrast(), network.weights) / network.temperature
        total = sum(map(tokenizer.weight, tokenizer.pieces(subject.ids)))
        for start, end in tokenizer.bounds(len(subject.ids)):
            piece = subject.ids[start:end]
            jobs.append((piece, direction * tokenizer.weight(piece) / total, credit[start:end]))
    nodes, weights = np.polynomial.legendre.leggauss(STEPS)
    lengths = np.repeat([tokenizer.weight(piece) for piece, _, _ in jobs], STEPS).tolist()
    for batch in by_length(lengths, _TOKEN_BUDGET):
        which, steps = np.divmod(batch, STEPS)
        pieces, directions, sums = zip(*(jobs[index] for index in which), strict=True)
        slopes = _slopes(network, pieces, np.stack(directions), (nodes[steps] + 1) / 2)
        for running, slope, weight in zip(sums, slopes, weights[steps] / 2, strict=True):
            running += weight * slope[: len(running)]
    return [subject.sum_tokens(credit) for subject, credit in zip(subjects, credits, strict=True)]


def _slopes(network: Network, pieces: Sequence[Tokens], directions: Floats, positions: Floats) -> Floats:
    """Each token's share of the slope of `direction·R` at one position along the path; (pieces, length)."""
    backbone, tokenizer = network.backbone, network.tokenizer
    with torch.inference_mode(False), network.precision():
        ids, mask = network.pad(pieces)
        blank, _ = network.pad([np.full_like(piece, tokenizer.unknown_id) for piece in pieces])
        with torch.no_grad():
            start = backbone.embed(blank).float()
            path = backbone.embed(ids).float() - start
        with torch.enable_grad():
            states = (start + path.new_tensor(positions)[:, None, None] * path).requires_grad_()
            vectors = backbone.encode(states, mask).float()
            (gradient,) = torch.autograd.grad(vectors, states, vectors.new_tensor(directions))
    return (gradient * path).sum(-1)[:, len(tokenizer.prefix) :].cpu().numpy()
