"""Few-shot fine-tuning by a supervised contrastive loss (Khosla et al., 2020).

A head fitted on a few rows already tells them apart, so its loss leaves the encoder nothing to learn. Here each row,
with some of its tokens left out, must lie nearer to the other rows of its class than to any others. Those are the
untrained encoder's vectors, computed once, which keeps R near what the encoder knew. The head is fitted afterwards.
"""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from clausewise.heads.probe import worth_of_names
from clausewise.model.tokens import Tokens
from clausewise.training.hooks import Augmentation, Batch, TrainingData
from clausewise.training.numbers import Contrasting, Marking


class Contrast(Augmentation):
    """Names that classify the rows better than chance take part as rows."""

    def __init__(self, data: TrainingData, names: list[str]) -> None:
        super().__init__(data)
        encoder, labels = data.network.encoder, data.examples.labels
        with data.reporter.stage("Reading texts", len(labels)) as advance:
            vectors = encoder.represent_tokens(data.tokens, advance)
        texts, named = data.examples.texts, encoder.represent(names)
        self._names: list[Tokens] = []
        if worth_of_names(named, vectors - vectors.mean(0), labels):
            self._names = encoder.tokenizer.tokenize(names)
            vectors = np.vstack([vectors, *[named] * Contrasting.rows_of_a_name])
            labels = np.r_[labels, np.tile(np.arange(len(names)), Contrasting.rows_of_a_name)]
        self._name_share = 1 - len(texts) / len(labels)
        self._rows = {text: row for row, text in enumerate(texts)}
        self._origin = torch.tensor(vectors.mean(0), device=encoder.device)
        self._keys = normalize(torch.tensor(vectors, device=encoder.device) - self._origin)
        self._labels = labels

    def loss(self, batch: Batch) -> Tensor:
        rng, count, tokenizer = batch.rng, len(batch.texts), batch.network.tokenizer
        named = np.flatnonzero(rng.random(count) < min(self._name_share / (1 - self._name_share), 0.5)).tolist()
        classes = batch.examples.labels[named].tolist()
        texts = [*batch.texts, *(tokenizer.chunks(self._names[number], 1) for number in classes)]
        own = [self._rows[text] for text in batch.examples.texts] + [len(self.data.tokens) + each for each in classes]
        vectors = replace(batch, texts=[[_thinned(chunk, rng) for chunk in text] for text in texts]).vectors()
        with torch.autocast(vectors.device.type, enabled=False):
            places = torch.tensor(own, device=vectors.device)
            itself = places[:, None] == torch.arange(len(self._keys), device=vectors.device)
            likeness = (normalize(vectors - self._origin) @ self._keys.T / Contrasting.temperature).masked_fill(
                itself, -1e4
            )
            (question,) = batch.network.task.questions
            partners = likeness.new_tensor(question.nearness(self._labels[own][:, None], self._labels)) * ~itself
            losses = -(likeness.log_softmax(1) * partners).sum(1) / partners.sum(1).clamp(min=1)
            return (losses * batch.weights[[*range(count), *named], 0]).mean()


class ContrastWithHead(Contrast):
    """For rows with marks, whose splices the head gets wrong, so that its loss has something to teach.

    Alone, that loss lets unseen texts drift across the threshold. The contrastive one holds them in place.
    """

    def loss(self, batch: Batch) -> Tensor:
        return Marking.contrastive_weight * super().loss(batch) + batch.loss()


def _thinned(chunk: Tokens, rng: np.random.Generator) -> Tokens:
    kept = rng.random(len(chunk)) > Contrasting.left_out
    return chunk[kept] if kept.sum() > 1 else chunk
