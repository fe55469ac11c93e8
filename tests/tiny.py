"""Tiny real transformers and a small, easily learned data set, made without any download."""

import random

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from clausewise.core.progress import Reporter
from clausewise.task.examples import Examples, training_examples, usable
from clausewise.training.distributed import ProcessGroup
from clausewise.training.hooks import TrainingData
from clausewise.training.network import Network, TrainingEncoder
from clausewise.training.options import Options
from clausewise.training.plan import make_plan

GOOD = ["great", "lovely", "superb", "charming"]
BAD = ["awful", "dull", "dreadful", "clumsy"]
THINGS = ["film", "plot", "cast", "music", "ending", "script", "hotel", "meal"]
ASIDES = ["we went on friday", "it rained all day", "my sister came too", "it was two hours long", "we took the bus"]
WINDOW = 48

_SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
FAMILIES = {
    "bert": {**_SIZES, "max_position_embeddings": WINDOW},
    "albert": {**_SIZES, "max_position_embeddings": WINDOW, "embedding_size": 16},
    "roberta": {**_SIZES, "max_position_embeddings": WINDOW + 1},
    "distilbert": {"dim": 32, "n_layers": 2, "n_heads": 2, "hidden_dim": 64, "max_position_embeddings": WINDOW},
    "electra": {**_SIZES, "max_position_embeddings": WINDOW, "embedding_size": 32},  # Runs whole, not layer by layer.
}


def reviews(count=80, seed=0, noise=0.0, words=4):
    """Texts of three clauses, of which one holds the word that decides the label; `noise` flips labels.

    Each label has so many `words`. With four, each may be too rare to hold a summary's reason together.
    """
    rng = random.Random(seed)
    texts, labels = [], []
    for index in range(count):
        good = index % 2 == 0
        verdicts = (GOOD if good else BAD)[:words]
        clauses = [*rng.sample(ASIDES, 2), f"the {rng.choice(THINGS)} was {rng.choice(verdicts)}"]
        rng.shuffle(clauses)
        texts.append(", ".join(clauses) + ".")
        labels.append("good" if good != (rng.random() < noise) else "bad")
    return texts, labels


def ratings(count=200, seed=0):
    """Texts that praise or blame four things, each with one star more than it has praises."""
    rng, stars = random.Random(seed), [1 + row % 5 for row in range(count)]

    def text(star):
        words = [rng.choice(GOOD if at < star - 1 else BAD) for at in range(4)]
        return ", ".join(f"the {rng.choice(THINGS)} was {word}" for word in rng.sample(words, 4)) + "."

    return [*map(text, stars)], stars


def topics(text):
    """The labels of one of `reviews`' texts in a multi-label task."""
    mood = "good" if any(word in text for word in GOOD) else "bad"
    return [mood, *(word for word in ("bus", "friday") if word in text)]


def save_encoder(folder, family, labels=None):
    """A randomly initialised encoder with its tokenizer; with `labels`, a sequence classifier."""
    words = sorted({*GOOD, *BAD, *THINGS, *" ".join(ASIDES).split(), "the", "was", ",", ".", "##ly", "##s"})
    vocabulary = {word: index for index, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", *words])}
    tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    special = {"pad_token": "[PAD]", "unk_token": "[UNK]", "cls_token": "[CLS]", "sep_token": "[SEP]"}
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special).save_pretrained(folder)
    config = transformers.AutoConfig.for_model(family, vocab_size=len(vocabulary), pad_token_id=0, **FAMILIES[family])
    config.initializer_range = 0.1
    if labels:
        config.id2label = dict(enumerate(labels))
    kind = transformers.AutoModelForSequenceClassification if labels else transformers.AutoModel
    with torch.random.fork_rng():
        torch.manual_seed(0)
        kind.from_config(config).save_pretrained(folder)
    return folder


def tree(text):
    """A bracketed tree of one of `reviews`' texts, with one phrase a clause."""
    phrases = (" ".join(f"(W {word})" for word in clause.split()) for clause in text.split(", "))
    return "(S " + " (P ,) ".join(f"(C {phrase})" for phrase in phrases) + ")"


def network(model):
    """A `Predictor` as the network that trains, with the same weights."""
    encoder = TrainingEncoder(model.encoder.backbone, False, ProcessGroup(model.encoder.device), None)
    result = Network(encoder, torch.nn.Linear(encoder.width, len(model.task.classes)).to(encoder.device), model.task)
    result.set_head(model.head)
    return result


def training_data(model, texts, labels):
    """What an augmenter starts from. `labels` are class numbers."""
    examples = Examples(list(texts), np.array(labels))
    return TrainingData(network(model), examples, model.tokenizer.tokenize(texts), 0, Reporter())


def plan(texts, labels, reporter=None, **options):
    reporter = reporter or Reporter()
    return make_plan(*training_examples(usable(texts, labels), reporter), Options(**options), reporter)
