"""New words for a backbone that learned its own vocabulary. Without them, it reads a new class as unknown tokens."""

import copy
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from tokenizers import Tokenizer, models
from torch import Tensor

from clausewise.backbones.base import Backbone
from clausewise.backbones.encoder import TorchEncoder, for_prediction
from clausewise.backbones.numbers import WordNumbers
from clausewise.backbones.word_table import UNKNOWN, WordTable, count_rows
from clausewise.core.progress import Reporter
from clausewise.model import batching
from clausewise.model.engine.encoders import StackEncoder
from clausewise.model.predictor import Predictor
from clausewise.task.examples import Examples
from clausewise.training.update.numbers import NewWords


def own_backbone(model: Predictor) -> Backbone | None:
    """None for a transformer on the engine, which has no words of its own and takes seconds to open in torch."""
    encoder = None if isinstance(model.encoder, StackEncoder) else model.encoder.in_torch()
    return encoder and encoder.backbone


def table_of(backbone: Backbone) -> WordTable | None:
    """The backbone's own word table, if it has one."""
    return next((module for module in backbone.modules() if isinstance(module, WordTable)), None)


def with_words(backbone: Backbone, texts: Sequence[str], min_count: int | None) -> Backbone:
    """A copy with a token for each word in enough of the texts. Each starts as the unknown one, so R is unchanged."""
    grown, old = copy.deepcopy(backbone), backbone.tokenizer
    if (table := table_of(grown)) is None:
        return grown
    words = Tokenizer.from_str(old.tokenizer.to_str())
    vocabulary = words.get_vocab()
    least = min_count or WordNumbers.least_rows
    new = [word for word, rows in count_rows(texts).items() if rows >= least and word not in vocabulary]
    vocabulary |= {word: number for number, word in enumerate(new, len(vocabulary))}
    words.model = models.WordLevel(vocabulary, unk_token=words.id_to_token(UNKNOWN))
    grown.tokenizer, table.num_embeddings = replace(old, tokenizer=words), len(vocabulary)
    table.weight = torch.nn.Parameter(torch.cat([table.weight, table.weight[[UNKNOWN] * len(new)]]).detach())
    return grown


@torch.inference_mode(False)
@torch.enable_grad()
def learn_new_words(
    model: Predictor, own: Examples, marks: Examples, rng: np.random.Generator, reporter: Reporter
) -> Predictor:
    """The model with vectors for the words of these rows that it lacks, if it has a word table.

    Nothing else trains, so a text without those words keeps its R.
    """
    if (old := own_backbone(model)) is None or (known := table_of(old)) is None:
        return model
    run, rows = model.record.training.run, own.followed_by(marks)
    grown = with_words(old, own.texts, run.backbone.get("min_count") if run else None)
    encoder = TorchEncoder(grown.eval().requires_grad_(False))
    table, first, tokens = table_of(encoder.backbone), len(known.weight), encoder.tokenizer.tokenize(rows.texts)
    if table is None or not (useful := [row for row, ids in enumerate(tokens) if (ids >= first).any()]):
        return model

    def tensor(values: object) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=encoder.device)

    weight, bias = (tensor(values / model.calibration.temperature) for values in model.head)
    targets, weights = tensor(rows.targets(model.task)), tensor(rows.weights)[:, None]
    new = table.weight[first:].detach().clone().requires_grad_()
    optimizer = torch.optim.Adam([new], NewWords.rate * known.weight.std().item())

    def look_up(_: object, given: tuple[Tensor, ...], found: Tensor) -> Tensor:
        return torch.where((given[0] >= first)[..., None], new[(given[0] - first).clamp(min=0)], found)

    lengths = [len(tokens[row]) for row in useful]
    epochs = min(NewWords.most_epochs, max(2, NewWords.steps * NewWords.batch_size // len(useful)))
    with table.register_forward_hook(look_up), reporter.stage("Learning new words", epochs) as advance:
        for _ in range(epochs):
            for places in batching.shuffled(lengths, NewWords.batch_size, rng):
                for part in batching.by_length([lengths[place] for place in places]):
                    batch = [useful[places[place]] for place in part]
                    logits = encoder.forward([tokens[row] for row in batch]) @ weight.T + bias
                    (len(batch) * model.task.loss(logits, targets[batch], weights[batch], None)).backward()
                optimizer.step()
                optimizer.zero_grad()
            advance(1)
    table.weight[first:] = new.detach()
    encoder.backbone.requires_grad_(True)
    return replace(model, encoder=for_prediction(encoder.backbone))
