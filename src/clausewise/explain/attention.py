"""Clause attention (ATMIX, Eq. 1): `softmax(R(clause)·R(text) / √d)` over a text's clauses.

Each clause is encoded on its own. The paper writes log-softmax but describes values in [0, 1]; we take the
softmax, which ranks alike. The scores have no sign: they say what the text's vector resembles, not which class.
"""

from collections.abc import Sequence

import numpy as np

from clausewise.core.arrays import Floats, softmax
from clausewise.explain import alone
from clausewise.explain.subject import Subject
from clausewise.explain.variants import LogitCache
from clausewise.model.encoder import Encoder
from clausewise.text import Span


def attention(clauses: Floats, text: Floats) -> Floats:
    """From R of each clause, shape (clauses, width), and R of their text, shape (width,)."""
    return softmax((clauses.astype(np.float64) * text).sum(-1) / np.sqrt(len(text)))


def represent_spans(encoder: Encoder, texts: Sequence[str], spans: Sequence[Sequence[Span]]) -> list[Floats]:
    """R of every span of every text, each encoded alone; one array of shape (spans, width) a text."""
    parts = [text[start:end] for text, cuts in zip(texts, spans, strict=True) for start, end in cuts]
    return np.split(encoder.represent(parts), np.cumsum([len(cuts) for cuts in spans]))[:-1]


def score(cache: LogitCache, subjects: Sequence[Subject]) -> list[Floats]:
    """One weight for each part of each subject."""
    tokens = [subject.ids[start:end] for subject in subjects for start, end in subject.parts]
    each_part = sum(map(len, tokens)) / len(tokens)
    found = cache.model.encoder.represent_tokens(tokens, lambda parts: cache.advance(parts * each_part))
    vectors = np.split(found, np.cumsum([len(each.parts) for each in subjects]))
    return [attention(parts, subject.vector) for subject, parts in zip(subjects, vectors[:-1], strict=True)]


def reads(cache: LogitCache, subject: Subject) -> list[int]:
    """Each different part."""
    distinct = {chunk.tobytes(): chunk for chunk in alone.chunks(cache, subject)}
    return [*map(cache.model.tokenizer.length, distinct.values())]
