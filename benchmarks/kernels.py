"""Each hand-written kernel against stock PyTorch, in turns and at the product's shapes. Run it alone on the machine.

A result is kept for each processor, since the kernels that pay differ from one to the next. The speed is the
median of the turns, with its quartiles. A shape is rows × tokens, or tokens × features for `Linear`, and training is a
forward and a backward pass. `Linear` is for processors that are not Intel's, on which MKL leaves AVX-512 unused;
MKL_ENABLE_INSTRUCTIONS=AVX2 imitates one. A processor without bfloat16 emulates it, and so says little about `attend`.
"""

import os
import time
from functools import partial

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from benchmarks.common import Results, made_by, paragraphs, provenance, table
from benchmarks.speed import encoder_config
from clausewise import SANet, TextCNN
from clausewise.backbones import kernels
from clausewise.cli.process import prepare_process
from clausewise.model.batching import TOKEN_BUDGET

SECONDS_A_CASE, FEWEST_TURNS = 1.5, 7
SENTENCES, REVIEWS = (32, 32), (8, 256)
"""Rows and tokens of a batch."""
MKL_LIMIT = os.environ.get("MKL_ENABLE_INSTRUCTIONS")


def linear(inputs, outputs):
    ours, stock, states = kernels.Linear(inputs, outputs), nn.Linear(inputs, outputs), torch.randn(TOKEN_BUDGET, inputs)
    stock.load_state_dict(ours.state_dict())
    return [partial(predicting, layer, states) for layer in (ours, stock)]


def dropout(share, *shape):
    states = torch.randn(shape, requires_grad=True)
    return [partial(training, kind(share), states) for kind in (kernels.Dropout, nn.Dropout)]


def attention(heads, features, rows, length):
    inputs = [torch.randn(rows, heads, length, features, dtype=torch.bfloat16, requires_grad=True) for _ in range(3)]
    mask, scale = real_tokens(rows, length)[:, None, None], features**-0.5
    ours = partial(kernels.attend, mask=mask, scale=scale)
    stock = partial(functional.scaled_dot_product_attention, attn_mask=mask, scale=scale)
    return [partial(training, function, *inputs) for function in (ours, stock)]


def maximum(step, channels, rows, length):
    states, mask = torch.randn(rows, length, channels, requires_grad=True), real_tokens(rows, length)

    def ours(states):
        return kernels.masked_maximum(states, mask)[0]

    def stock(states):
        return states.masked_fill(~mask[..., None], -torch.inf).max(1).values

    return [partial(step, function, states) for function in (ours, stock)]


def real_tokens(rows, length):
    """Batches hold texts of similar length, so there is little padding."""
    return torch.arange(length) < torch.linspace(0.8 * length, length, rows)[:, None]


def predicting(function, *inputs):
    with torch.inference_mode():
        return function(*inputs)


def training(function, *inputs):
    output = function(*inputs)
    torch.autograd.grad(output, inputs, output.detach())
    return output


def cases(config):
    """Each case's kernel, its description, and our and the stock way to compute it."""
    width, inner, heads = config.hidden_size, config.intermediate_size, config.num_attention_heads
    sanet, textcnn = SANet(), TextCNN()
    for inputs, outputs in ((width, width), (width, inner), (inner, width), (sanet.hidden, sanet.hidden)):
        yield "Linear", f"predicting, {TOKEN_BUDGET} × {inputs} to {outputs}", linear(inputs, outputs)
    for batch in (SENTENCES, REVIEWS):
        shape = "{} × {}".format(*batch)
        yield "Dropout", f"training SANet, {shape}", dropout(sanet.dropout, *batch, sanet.hidden)
        # In fp32, and when predicting, `attend` calls the stock kernel.
        yield "attend", f"training the encoder in bfloat16, {shape}", attention(heads, width // heads, *batch)
        for step in (training, predicting):
            for name, channels in (("SANet", sanet.hidden), ("TextCNN", textcnn.filters)):
                yield "masked_maximum", f"{step.__name__} {name}, {shape}", maximum(step, channels, *batch)


def time_in_turns(ours, stock):
    """Both meet the same moments of the machine, and each goes first in every other turn."""
    for function in (ours, stock) * 2:
        function()
    turns, end = [], time.perf_counter() + SECONDS_A_CASE
    while len(turns) < FEWEST_TURNS or time.perf_counter() < end:
        seconds = {}
        for function in (ours, stock) if len(turns) % 2 else (stock, ours):
            start = time.perf_counter()
            function()
            seconds[function] = time.perf_counter() - start
        turns.append((seconds[stock], seconds[stock] / seconds[ours]))
    stock_seconds, ratios = np.transpose(turns)
    return {"stock_ms": 1000 * np.median(stock_seconds), "ratio": np.quantile(ratios, [0.25, 0.5, 0.75]).tolist()}


def measure():
    kernels._ONEDNN = True  # noqa: SLF001 (also where the product would not choose it)
    found = [case for case in cases(encoder_config()) if case[0] == "Linear" or not MKL_LIMIT]
    return {"cases": [{"kernel": kernel, "case": case, **time_in_turns(*pair)} for kernel, case, pair in found]}


def tables():
    """One for each processor with a stored result."""

    def line(case):
        low, median, high = case["ratio"]
        return [
            f"`{case['kernel']}`",
            case["case"],
            f"{case['stock_ms']:.2f} ms",
            f"{median:.2f}× ({low:.2f} to {high:.2f})",
        ]

    parts = []
    for machine, run in Results("kernels").runs.items():
        rows = map(line, sorted(run["cases"], key=lambda case: case["kernel"].lower()))
        parts += [
            table(["Kernel", machine, "PyTorch's time", "Our speed, PyTorch = 1"], rows),
            made_by("kernels", [run]),
        ]
    return paragraphs(*parts)


def main():
    prepare_process()
    Results("kernels").run(provenance()["cpu"] + (f", MKL held to {MKL_LIMIT}" if MKL_LIMIT else ""), measure)
    print(tables())


if __name__ == "__main__":
    main()
