"""SHAP, LIME, Captum and Interpreto on one of our saved models. Each gives `(start, end, score)` for a class."""

import re

import numpy as np
import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer, BertPreTrainedModel
from transformers.modeling_outputs import SequenceClassifierOutput

from benchmarks.engine_peers import stored_head
from benchmarks.explain_data import SMALL
from clausewise.backbones.kernels import speed_up

BATCH = 64
LIME_SAMPLES = 500
"""A tenth of its default, to keep the run short."""


class MeanPooledForSequenceClassification(BertPreTrainedModel):
    """Our saved weights as an ordinary transformers classifier. Interpreto reads the task from this name."""

    _supports_sdpa = True

    def __init__(self, folder):
        head = {name: torch.tensor(values) for name, values in stored_head(folder).items()}
        super().__init__(AutoConfig.from_pretrained(folder / "encoder", num_labels=len(head["bias"])))
        self.bert = AutoModel.from_pretrained(folder / "encoder", add_pooling_layer=False)
        self.classifier = torch.nn.Linear(self.config.hidden_size, self.config.num_labels)
        self.classifier.load_state_dict(head)

    def forward(self, input_ids=None, attention_mask=None, inputs_embeds=None, **_):
        states = self.bert(input_ids, attention_mask=attention_mask, inputs_embeds=inputs_embeds)[0]
        mask = attention_mask[..., None]
        logits = self.classifier((states * mask).sum(1) / mask.sum(1))
        return SequenceClassifierOutput(logits=logits)


class Peers:
    """Each method named after a library builds its explainer, and gives a function of a text and a class."""

    def __init__(self, folder):
        self.tokenizer = AutoTokenizer.from_pretrained(SMALL)
        self.model = MeanPooledForSequenceClassification(folder).eval()
        speed_up(self.model)  # Our faster matrix kernels too, so that the times compare methods.

    def probabilities(self, texts):
        """In batches of similar length, as ours are."""
        texts = [str(text) for text in texts]
        order = np.argsort([len(text) for text in texts])
        result = np.empty((len(texts), self.model.config.num_labels))
        for start in range(0, len(texts), BATCH):
            rows = order[start : start + BATCH]
            inputs = self.tokenizer([texts[row] for row in rows], padding=True, return_tensors="pt")
            with torch.no_grad():
                result[rows] = self.model(**inputs).logits.softmax(-1).numpy()
        return result

    def shap(self):
        import shap

        explainer = shap.Explainer(self.probabilities, self.tokenizer)
        return lambda text, target: self._by_token(text, explainer([text], silent=True).values[0][:, target])

    def lime(self):
        from lime.lime_text import LimeTextExplainer

        explainer = LimeTextExplainer(bow=False, mask_string=self.tokenizer.mask_token, random_state=0)

        def explain(text, target):
            words = [word.span() for word in re.finditer(r"\w+", text)]
            found = explainer.explain_instance(
                text, self.probabilities, labels=[target], num_features=len(words), num_samples=LIME_SAMPLES
            )
            return [(*words[index], weight) for index, weight in found.local_exp[target]]

        return explain

    def captum(self):
        from captum.attr import LayerIntegratedGradients

        def forward(ids):
            return self.model(ids, torch.ones_like(ids)).logits.softmax(-1)

        explainer = LayerIntegratedGradients(forward, self.model.bert.embeddings)

        def explain(text, target):
            ids = self.tokenizer(text, return_tensors="pt")["input_ids"]
            baseline = ids.clone()
            baseline[:, 1:-1] = self.tokenizer.pad_token_id
            return self._by_token(text, explainer.attribute(ids, baseline, target=target)[0].sum(-1).tolist())

        return explain

    def interpreto(self):
        from interpreto import Occlusion

        explainer = Occlusion(self.model, self.tokenizer, batch_size=BATCH)

        def explain(text, target):
            scores = explainer.explain(text, targets=torch.tensor([target]))[0].attributions.flatten().tolist()
            encoding = self.tokenizer(text)
            return [(*encoding.word_to_chars(word), score) for word, score in enumerate(scores)]

        return explain

    def _by_token(self, text, scores):
        offsets = self.tokenizer(text, return_offsets_mapping=True)["offset_mapping"]
        return [(*span, float(score)) for span, score in zip(offsets, scores, strict=True)]


def by_word(words, scored):
    """The sum of the scores that fall in each of our words, so that every explainer ranks the same spans."""
    return [sum(score for first, last, score in scored if first < end and last > start) for start, end in words]
