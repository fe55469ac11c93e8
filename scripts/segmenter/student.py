"""A student: the network of `clausewise.text.segmenter.network` in torch, its training, and its export."""

from itertools import product

import numpy as np
import torch
from torch import nn

from clausewise.text.segmenter.network import MAX_ACTIVATION, contexts
from clausewise.text.segmenter.tokens import LINE, SHAPES, SIDES, STOP

DROPOUT = 0.1
ONE = 32
"""The whole number that stands for an activation of 1."""


class Student(nn.Module):
    """A word's vector is a function of pretrained ones, so it is of use for words that training never shows.

    `pretrained` has a row for each word. `own` gives each row of a vector that is free to learn, or 0 for none.
    Word vectors are rounded to multiples of `step`, in the units of `ONE`: a coarse table compresses well.
    """

    def __init__(self, pretrained, own, *, word_width, width, marks, dilations, scores, step):
        super().__init__()
        self.pretrained, self.own_rows, self.dilations, self.step = pretrained, own, dilations, step
        self.project = nn.Sequential(nn.Linear(pretrained.shape[1], 256), nn.ReLU(), nn.Linear(256, word_width))
        self.own = nn.Parameter(torch.zeros(int(own.max()) + 1, word_width))
        # A context is the sum of its parts. The corpus has no line breaks, which are therefore read as full stops.
        self.parts = torch.tensor(
            [
                [STOP if mark == LINE else mark, marks + bracket, marks + SIDES + quote, marks + 2 * SIDES + shape]
                for mark, bracket, quote, shape in product(*map(range, (marks, SIDES, SIDES, SHAPES)))
            ]
        )
        self.part_vectors = nn.Parameter(0.3 * torch.randn(marks + 2 * SIDES + SHAPES, width))
        self.layers = nn.ModuleList(nn.Linear(3 * width, width) for _ in dilations)
        self.head = nn.Linear(width, scores)
        nn.init.constant_(self.head.bias, -2.0)

    @torch.no_grad()
    def start_from(self, network):
        """Give the same scores as a shipped network, which may have fewer layers."""
        self.own.copy_(torch.tensor(network.words / ONE))
        parts = nn.functional.one_hot(self.parts).sum(1).double()
        self.part_vectors.copy_(torch.linalg.pinv(parts) @ torch.tensor(network.contexts / ONE).double())
        for layer in [self.project[-1], *self.layers]:
            layer.weight *= 0.02
            layer.bias.zero_()
        for layer, kernel, scale, bias in zip(self.layers, network.kernels, network.scales, network.biases):  # noqa: B905
            layer.weight.copy_(torch.tensor(kernel * scale).T)
            layer.bias.copy_(torch.tensor(bias / ONE))
        self.head.weight.copy_(torch.tensor(network.head * network.head_scale * ONE).T)
        self.head.bias.copy_(torch.tensor(network.head_bias))

    def words(self, rows):
        own = self.own_rows[rows]
        vectors = self.project(self.pretrained[rows]) + self.own.index_select(0, own) * (own > 0)[:, None]
        vectors = vectors.clamp(-120 / ONE, 120 / ONE)
        return vectors + ((vectors * ONE / self.step).round() * self.step / ONE - vectors).detach()

    def contexts(self):
        return self.part_vectors[self.parts].sum(1)

    @torch.autocast("cpu", torch.bfloat16)
    def forward(self, rows, context_rows, owners):
        """Logits (words, scores), from the rows of the words and of their contexts; `owners` numbers their passages."""
        distinct, places = rows.unique(return_inverse=True)
        width = self.part_vectors.shape[1]
        words = self.words(distinct).index_select(0, places.flatten()).view(len(rows), -1)
        state = nn.functional.pad(words, (0, width - words.shape[1])) + self.contexts().index_select(0, context_rows)
        # Drawing random numbers is slow, so the layers share one mask, shifted.
        kept = ((torch.rand(len(rows) + len(self.layers), width) > DROPOUT) / (1 - DROPOUT)).bfloat16()
        state = state.bfloat16() * kept[len(self.layers) :]
        for depth, (step, layer) in enumerate(zip(self.dilations, self.layers, strict=True)):
            same = (owners[step:] == owners[:-step])[:, None].bfloat16()
            edge = state.new_zeros(step, width)
            window = [torch.cat([edge, state[:-step] * same]), state, torch.cat([state[step:] * same, edge])]
            change = nn.functional.hardtanh(layer(torch.cat(window, 1)), 0, MAX_ACTIVATION / ONE)
            state = torch.addcmul(state, change, kept[depth : depth + len(rows)])
        return self.head(state).float()

    def fit(self, corpus, epochs, rate, checkpoint):
        """Train, going on from the last finished epoch.

        `corpus.epoch(number)` gives lists of examples, and `corpus.read` makes tokens, rows and labels of one.
        """
        optimizer = torch.optim.AdamW(self.parameters(), rate, betas=(0.9, 0.98), weight_decay=0.05, fused=True)
        done = 0
        if checkpoint.exists():
            done, weights, moments = torch.load(checkpoint)
            self.load_state_dict(weights)
            optimizer.load_state_dict(moments)
        for epoch in range(done, epochs):
            torch.manual_seed(epoch)
            batches, losses = corpus.epoch(epoch), []
            for number, batch in enumerate(batches):
                progress = epoch + number / len(batches)
                optimizer.param_groups[0]["lr"] = rate * min(0.02 + 6 * progress, 1, 1.5 * (1 - progress / epochs))
                loss = self._loss(*corpus.read(batch))
                loss.backward()
                nn.utils.clip_grad_norm_(self.layers.parameters(), 0.5)
                optimizer.step()
                optimizer.zero_grad()
                losses.append(loss.item())
            torch.save((epoch + 1, self.state_dict(), optimizer.state_dict()), checkpoint)
            print(f"{checkpoint.stem}: epoch {epoch + 1} of {epochs}, loss {np.mean(losses):.4f}", flush=True)

    def _loss(self, tokens, rows, truth):
        owners = torch.from_numpy(np.arange(len(tokens.firsts) - 1).repeat(np.diff(tokens.firsts)))
        logits = self(rows, torch.from_numpy(contexts(tokens)), owners)
        weight = truth.isfinite() * torch.tensor([1.4, 0.6])[: truth.shape[1]]
        return nn.functional.binary_cross_entropy_with_logits(logits, truth.nan_to_num(), weight)

    @torch.no_grad()
    def quantized(self):
        """The weights as arrays."""
        with torch.autocast("cpu", torch.bfloat16):
            words = torch.cat([self.words(rows) for rows in torch.arange(len(self.pretrained)).split(10_000)])
        kernels, scales = zip(*(_whole(layer.weight) for layer in self.layers), strict=True)
        head, head_scale = _whole(self.head.weight)
        weights = {
            "words": (words * ONE).round().to(torch.int8),
            "contexts": (self.contexts() * ONE).round().to(torch.int16),
            "kernels": torch.stack(kernels),
            "scales": torch.stack(scales),
            "biases": torch.stack([layer.bias * ONE for layer in self.layers]),
            "head": head,
            "head_scale": head_scale / ONE,
            "head_bias": self.head.bias.detach(),
        }
        return {name: weight.numpy() for name, weight in weights.items()}


def _whole(weight):
    """A layer's weights as int8 (inputs, outputs), and the scale of each output. The range keeps all sums exact."""
    scale = weight.abs().amax(1) / 63
    return (weight / scale[:, None]).round().to(torch.int8).T.contiguous(), scale


def batches(examples, size, rng):
    rng.shuffle(examples)
    return [examples[first : first + size] for first in range(0, len(examples) - size, size)]
