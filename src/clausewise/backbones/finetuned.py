"""Somebody else's fine-tuned sequence classifier, seen as a backbone and a head.

Its last linear layer becomes W and that layer's input becomes R, so the probabilities are the model's own.
"""

from collections import Counter
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModelForSequenceClassification

from clausewise.backbones import hub, pretrained
from clausewise.backbones.encoder import for_prediction
from clausewise.backbones.numbers import USUAL_WINDOW
from clausewise.backbones.pooling import Pooling
from clausewise.backbones.transformer import TransformerBackbone
from clausewise.core.errors import InputError
from clausewise.core.messages import argument
from clausewise.model.engine.weights import FOLDER, Stored
from clausewise.model.predictor import Head, Predictor
from clausewise.model.record import Record, Training
from clausewise.model.tokens import ChunkTokenizer
from clausewise.task import Task

MOST_TOKENS_FOR_GRADIENTS = 2048
"""Every layer's output is kept for the backward pass."""


class FinetunedBackbone(TransformerBackbone):
    """The classifier with its last layer taken out, so that its "logits" are R."""

    kind = "finetuned"

    def __init__(self, model: Any, tokenizer: ChunkTokenizer, title: str) -> None:
        super().__init__(model, tokenizer, title, Pooling(0, "mean"))  # Unused: the classifier pools by itself.
        if getattr(model.config, "is_encoder_decoder", False):  # BART counts end tokens, so a text must spell none.
            tokenizer.tokenizer.encode_special_tokens = True
        classes = model.config.num_labels
        layers = [(name, child) for name, child in model.named_modules() if isinstance(child, nn.Linear)]
        if not layers or layers[-1][1].out_features != classes:
            raise InputError(f"{title} does not end in a linear layer with one output a class, so it cannot be used.")
        self._last_name, last = layers[-1]
        self._last_state = last.state_dict()
        self.width = last.in_features
        model.set_submodule(self._last_name, nn.Identity())

    def own_head(self) -> Head:
        """The layer that was taken out. One output becomes two, whose softmax is its sigmoid."""
        weight = self._last_state["weight"]
        bias = self._last_state.get("bias", torch.zeros(len(weight)))
        if len(weight) == 1:
            weight, bias = (torch.cat([torch.zeros_like(values), values]) for values in (weight, bias))
        return Head.of(weight.numpy(), bias.numpy())

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        return self.model(input_ids=ids, attention_mask=mask.long()).logits

    def from_embeddings(self, states: Tensor, mask: Tensor) -> Tensor:
        if getattr(self.model.config, "is_encoder_decoder", False):
            raise InputError(f"{self.title} cannot start from embeddings. Choose a method that needs no gradients.")
        if states.shape[1] > MOST_TOKENS_FOR_GRADIENTS:
            raise InputError(
                f"{self.title} gives gradients for texts of up to {MOST_TOKENS_FOR_GRADIENTS:,} tokens. "
                "Choose another method."
            )
        # A decoder classifies at the last id that is not padding. Without ids it takes the last position, so each
        # length runs by itself, cut where the ids would end.
        lengths = (mask.sum(1) - int(self.tokenizer.suffix[-1:] == [self.tokenizer.pad_id])).clamp(min=1)
        vectors = states.new_zeros(len(states), self.width)
        for length in lengths.unique().tolist():
            rows = lengths == length
            logits = self.model(inputs_embeds=states[rows, :length], attention_mask=mask[rows, :length].long()).logits
            vectors[rows] = logits.to(vectors.dtype)
        return vectors

    def attention(self, ids: Tensor, mask: Tensor) -> list[Tensor]:
        return [] if getattr(self.model.config, "is_encoder_decoder", False) else super().attention(ids, mask)

    def architecture(self) -> dict[str, Any]:
        return {"title": self.title}

    def store(self, folder: Path) -> None:
        last = {f"{self._last_name}.{name}": value for name, value in self._last_state.items()}
        with hub.quiet():
            self.model.save_pretrained(folder / FOLDER, state_dict=self.model.state_dict() | last)


def open_classifier(folder: Path, title: str, device: torch.device) -> Predictor:
    """The classifier in a local folder."""
    config = pretrained.read_config(folder, title)
    if not any(name.endswith("ForSequenceClassification") for name in config.architectures or []):
        raise InputError(
            f"{title} is not a fine-tuned classifier. To make one, train with {argument('backbone', title)}."
        )
    if config.problem_type == "regression":
        raise InputError(f"{title} gives a score, not classes, so it cannot be used.")
    labels, model = _labels(config, title), _read(folder, config, title)
    tokenizer = pretrained.read_tokenizer(folder, model, title, widest=pretrained.LONGEST_WINDOW)
    backbone = FinetunedBackbone(model, tokenizer, title)
    model.config.pad_token_id = backbone.tokenizer.pad_id
    pretrained.check_padding(backbone)
    task = Task.of(labels, multi_label=config.problem_type == "multi_label_classification" and config.num_labels > 1)
    record = Record(training=Training(revision=hub.commit_of(folder) or None))
    return Predictor(for_prediction(backbone.to(device).eval()), backbone.own_head(), task, record=record)


def restore(folder: Stored, architecture: dict[str, Any], tokenizer: ChunkTokenizer) -> FinetunedBackbone:
    """The backbone of a saved model."""
    model = _read(*pretrained.saved_encoder(folder))
    return FinetunedBackbone(model, tokenizer, **architecture)


def _read(folder: Stored, config: Any, title: str) -> Any:
    # None is the fused kernel, which holds no whole attention matrix, wherever the model has it.
    long = pretrained.positions_of(config) >= 2 * USUAL_WINDOW
    return pretrained.read_model(AutoModelForSequenceClassification, folder, config, title, None if long else "eager")


def _labels(config: Any, title: str) -> list[Any]:
    """One distinct label for each output, and two for a single one."""
    numbers = sorted(config.id2label)
    if not numbers or numbers[0] not in (0, 1) or numbers[-1] - numbers[0] != len(numbers) - 1:
        raise InputError(f"In the config.json of {title}, id2label must number the labels 0, 1, 2 and so on.")
    names = [config.id2label[number] for number in numbers]
    if names == [f"LABEL_{index}" for index in range(len(names))]:  # It was trained on the numbers.
        return [*range(max(2, len(names)))]
    if len(names) == 1:
        return [f"not {names[0]}", names[0]]
    counts = Counter(names)
    return [f"{name} ({index})" if counts[name] > 1 else name for index, name in enumerate(names)]
