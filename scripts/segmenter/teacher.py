"""The teacher: a multilingual encoder, fine-tuned on passages, which then labels the words of other passages."""

import random

import numpy as np
import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer

from scripts.segmenter.encoders import TEACHER

LAYERS, RATE, BATCH_TOKENS = 8, 1.2e-4, 448


class Teacher:
    """The lower layers of the encoder, which say of each word whether a unit, a sentence and a clause start there."""

    def __init__(self, source=TEACHER):
        torch.manual_seed(0)
        self.tokenizer = AutoTokenizer.from_pretrained(TEACHER)
        self.model = AutoModelForTokenClassification.from_pretrained(
            source, num_labels=3, num_hidden_layers=LAYERS, attention_probs_dropout_prob=0.0, hidden_dropout_prob=0.0
        )
        self.model.base_model.embeddings.requires_grad_(False)

    def fit(self, epochs, folder, frozen=0):
        """Train on one list of passages for each epoch, and save. A label that is not known is NaN."""
        rng, model = random.Random(0), self.model.float().train()
        model.base_model.encoder.layer[:frozen].requires_grad_(False)
        steps = []
        for passages in epochs:
            batches = [[passages[row] for row in batch] for batch in self._batches(passages, BATCH_TOKENS)]
            steps += rng.sample(batches, len(batches))
        groups = [
            {"params": [weight for weight in model.base_model.parameters() if weight.requires_grad]},
            {"params": model.classifier.parameters(), "lr": 10 * RATE},
        ]
        optimizer = torch.optim.AdamW(groups, RATE, betas=(0.9, 0.98), fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda at: min((at + 1) / 30, 1 - at / len(steps)))
        losses = []
        for step, batch in enumerate(steps, 1):
            truth = torch.tensor([label for passage in batch for label in passage.labels])
            with torch.autocast("cpu", torch.bfloat16):
                logits = self._logits(batch)
            weight = truth.isfinite() * torch.tensor([1.0, 0.3, 1.0])
            loss = torch.nn.functional.binary_cross_entropy_with_logits(logits, truth.nan_to_num(), weight)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
            losses.append(loss.item())
            if step % 50 == 0:
                print(f"teacher: step {step} of {len(steps)}, loss {np.mean(losses[-50:]):.4f}", flush=True)
        model.to(torch.bfloat16).save_pretrained(folder)

    @torch.inference_mode()
    def labelled(self, passages):
        """The passages with the teacher's probabilities for labels."""
        self.model.to(torch.bfloat16).eval()
        found = list(passages)
        for batch in self._batches(passages, 768):
            chances = self._logits([passages[row] for row in batch]).sigmoid()
            for row, part in zip(batch, chances.split([len(passages[row].words) for row in batch]), strict=True):
                found[row] = passages[row]._replace(labels=part.double().round(decimals=3).tolist())
        return found

    def _batches(self, passages, tokens):
        """Row numbers in batches of like length."""
        lengths = [len(ids) for ids in self.tokenizer([passage.text for passage in passages])["input_ids"]]
        batch = []
        for row in sorted(range(len(lengths)), key=lengths.__getitem__):
            if batch and (len(batch) + 1) * lengths[row] > tokens:
                yield batch
                batch = []
            batch.append(row)
        yield batch

    def _logits(self, passages):
        """(words, 3), each from the token in which the word starts."""
        texts = [passage.text for passage in passages]
        inputs = self.tokenizer(texts, padding=True, truncation=True, return_offsets_mapping=True, return_tensors="pt")
        ends = inputs.pop("offset_mapping")[..., 1].cummax(1).values
        logits = self.model(**inputs).logits.float()
        found = []
        for row, passage in enumerate(passages):
            starts = torch.tensor(passage.starts)
            found.append(logits[row, torch.searchsorted(ends[row], starts, right=True).clamp(max=ends.shape[1] - 1)])
        return torch.cat(found)
