"""Asking the texts whether their numeric labels have an order, before anything trains."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from clausewise.backbones.devices import choose_device
from clausewise.backbones.encoder import for_prediction
from clausewise.backbones.settings.names import resolve_backbone
from clausewise.core.arrays import Floats, Numbers
from clausewise.core.errors import InputError
from clausewise.core.progress import Reporter
from clausewise.core.values import text_key
from clausewise.model.encoder import Encoder
from clausewise.task.order_evidence import FEWEST_ROWS, shows_order
from clausewise.task.ordering import Ordering, declared_order
from clausewise.task.splits import even_sample
from clausewise.text import split_words
from clausewise.training.loop import own_generator
from clausewise.training.options import Options, resolved_backbone

ROWS_TO_ENCODE, CHARACTERS_TO_ENCODE = 400, 600
ROWS_TO_COUNT = 1500


def ordering(wanted: bool | None, names: Sequence[Any], labels: Any, options: Options, reporter: Reporter) -> Ordering:
    """A pretrained backbone reads a sample of the texts. For any other their words are compared, which takes more.

    `labels` are as the user gave them: an ordered pandas column has said its order already.
    """
    if wanted not in (None, True, False):
        raise InputError(f"ordered must be True, False or None, not {wanted!r}.")
    if wanted is not False and not names and (names := declared_order(labels)):
        wanted = True
    is_pretrained = resolve_backbone(options.backbone).pretrained

    def is_shown(texts: list[str], ranks: Numbers) -> bool:
        texts = [*map(options.ignored.remove, texts)]
        distinct = np.array([*{text_key(text): row for row, text in enumerate(texts)}.values()])
        if (np.bincount(ranks[distinct]) >= FEWEST_ROWS).sum() < 3:
            return False
        count = ROWS_TO_ENCODE if is_pretrained else ROWS_TO_COUNT
        rows = distinct[even_sample(ranks[distinct], count, np.random.default_rng(0))]
        sample = [texts[row] for row in rows]
        return shows_order(by_encoder(sample) if is_pretrained else word_products(sample), ranks[rows])

    def by_encoder(texts: list[str]) -> Floats:
        encoder = untrained_encoder(options, texts, reporter)
        with reporter.stage("Looking for an order in the labels", len(texts)) as advance:
            vectors = encoder.represent([text[:CHARACTERS_TO_ENCODE] for text in texts], advance).astype(np.float64)
        return vectors @ vectors.T

    return Ordering(wanted, names, is_shown, reporter)


def untrained_encoder(options: Options, texts: list[str], reporter: Reporter) -> Encoder:
    """The pretrained backbone that the options choose for these texts, ready to read."""
    device, quiet = choose_device(options.device), reporter.nested()
    quiet.watched = reporter.watched  # A download shows its progress.
    backbone = resolved_backbone(options, texts, quiet)
    with reporter.stage("Preparing the backbone", None), own_generator(device, 0):
        return for_prediction(backbone.create(texts, quiet).to(device).eval())


def word_products(texts: list[str]) -> Floats:
    """The cosines between the texts' TF-IDF vectors."""

    def words(text: str) -> list[str]:
        return [text[start:end].casefold() for start, end in split_words(text)] or [""]

    vectors = TfidfVectorizer(analyzer=words, binary=True).fit_transform(texts)
    return np.asarray((vectors @ vectors.T).toarray())
