"""Edited paragraphs in many languages, of which much is known without a teacher.

A clause starts after the end of a sentence. It hardly ever starts in the middle of a run of words, except at a joining
word, and those are the words that often follow a comma. Drawn remarks alone would teach a network to cut far too often.
"""

from collections import Counter

import numpy as np

from clausewise.text.segmenter.any_script import JOINED
from clausewise.text.segmenter.tokens import COMMA, GLUED, NEITHER, SPACE, START, STOP
from scripts.segmenter.encoders import vocabulary
from scripts.segmenter.remarks import Remark

AFTER_COMMA = 0.1


def partly_labelled(texts, joining_words):
    """Remarks whose chances are NaN wherever it takes a teacher to tell."""
    texts = [Remark.marked(text).text for text in texts]
    tokens = vocabulary().tokenize(texts)
    counts = Counter(tokens.words)
    after_comma = Counter(tokens.words[word] for word in np.flatnonzero(tokens.marks == COMMA).tolist())
    joining = {word for word, count in after_comma.items() if count > max(3, AFTER_COMMA * counts[word])}
    is_joining = np.fromiter(map((joining | joining_words).__contains__, tokens.words), bool)
    is_inside = np.isin(tokens.marks, (GLUED, SPACE, JOINED)) & (tokens.brackets == NEITHER) & ~is_joining
    chances = np.zeros(len(tokens.text) + 1, np.float32)
    chances[tokens.starts] = np.where(np.isin(tokens.marks, (STOP, START)), 1, np.where(is_inside, 0, np.nan))
    return [Remark(text, chances[at : at + len(text)]) for text, at in zip(texts, tokens.offsets, strict=False)]
