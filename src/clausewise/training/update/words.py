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
    """A copy in which each word in enough of the texts can be learned.

    R is unchanged, since a new word starts as the unknown one, and a word that was fixed keeps its vector.
    """
    grown, old = copy.deepcopy(backbone), backbone.tokenizer
    if (table := table_of(grown)) is None:
        return grown
    words = Tokenizer.from_str(old.tokenizer.to_str())
    numbers, first, least = words.get_vocab(), _learned(backbone), min_count or WordNumbers.least_rows
    new = [word for word, rows in count_rows(texts).items() if rows >= least and numbers.get(word, first) >= first]
    earlier = sorted(numbers, key=numbers.__getitem__)
    ordered = list(dict.fromkeys([*earlier[:first], *new, *earlier[first:]]))
    words.model = models.WordLevel({word: place for place, word in enumerate(ordered)}, unk_token=earlier[UNKNOWN])
    table.first_fixed, table.num_embeddings = old.first_fixed and first + len(new), len(ordered)
    grown.tokenizer = replace(old, tokenizer=words, first_fixed=table.first_fixed)
    table.weight = torch.nn.Parameter(table.weight[[numbers.get(word, UNKNOWN) for word in ordered]].detach())
    return grown


def _learned(backbone: Backbone) -> int:
    """How many words come before the fixed ones."""
    return backbone.tokenizer.first_fixed or backbone.tokenizer.tokenizer.get_vocab_size()


@torch.inference_mode(False)
@torch.enable_grad()
def learn_new_words(
    model: Predictor, own: Examples, marks: Examples, rng: np.random.Generator, reporter: Reporter
) -> Predictor:
    """The model with vectors for the words of these rows that it never learned, if it has a word table.

    Nothing else trains, so a text without those words keeps its R.
    """
    if (old := own_backbone(model)) is None or (known := table_of(old)) is None:
        return model
    run, rows = model.record.training.run, own.followed_by(marks)
    grown = with_words(old, own.texts, run.backbone.get("min_count") if run else None)
    encoder = TorchEncoder(grown.eval().requires_grad_(False))
    table, tokens = table_of(encoder.backbone), encoder.tokenizer.tokenize(rows.texts)
    first, end = _learned(old), _learned(grown)
    useful = [row for row, ids in enumerate(tokens) if ((first <= ids) & (ids < end)).any()]
    if table is None or not useful:
        return model

    def tensor(values: object) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=encoder.device)

    weight, bias = (tensor(values / model.calibration.temperature) for values in model.head)
    targets, weights = tensor(rows.targets(model.task)), tensor(rows.weights)[:, None]
    new = table.weight[first:end].detach().clone().requires_grad_()
    optimizer = torch.optim.Adam([new], NewWords.rate * known.weight.std().item())

    def look_up(_: object, given: tuple[Tensor, ...], found: Tensor) -> Tensor:
        nearest = given[0].clamp(first, end - 1)
        return torch.where((given[0] == nearest)[..., None], new[nearest - first], found)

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
    table.weight[first:end] = new.detach()
    encoder.backbone.requires_grad_(True)
    return replace(model, encoder=for_prediction(encoder.backbone))
