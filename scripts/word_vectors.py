"""Rebuild the English word vectors that SANet and TextCNN start from: `python -m scripts.word_vectors`.

Each is the default encoder's vector for a text of that one word, which holds more of its meaning than the encoder's
input embedding does. The words are those that the encoder reads as one token, and those of Debian's `wamerican-small`.
So none comes from any data set.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from clausewise.backbones import english
from clausewise.backbones.word_table import count_rows
from clausewise.training.recipe import Preset

WIDTH = 200
FLAT_RANKS = 300
"""By Zipf's law, a word's share of running text is about 1 / (its rank + this)."""
WHITENING = 0.5
"""Each axis is divided by this power of its standard deviation."""
LIMIT = 2.7
"""In standard deviations. Sixteen even steps up to here round a normal distribution with the least error."""
CONTRACTIONS = [f"{word}'s" for word in ("it", "that", "there", "here", "he", "she", "what", "who", "let")]
"""The dictionary's other words with this ending are possessives, which are left out."""


def ranked_words(tokenizer, dictionary):
    """The encoder's tokens, which it lists by frequency, and then the dictionary's, where they are one word to us."""
    numbers = tokenizer.get_vocab()
    listed = [word.lower() for word in dictionary.read_text(encoding="utf-8").split() if not word.endswith("'s")]
    words = list(dict.fromkeys([*sorted(numbers, key=numbers.get), *listed, *CONTRACTIONS]))
    whole = count_rows(words)
    return [word for word in words if word in whole and word.isascii()]


@torch.no_grad()
def encode(words, tokenizer):
    model, ids = AutoModel.from_pretrained(Preset.english).eval(), tokenizer(words).input_ids
    vectors = torch.empty(len(words), model.config.hidden_size)
    lengths = torch.tensor([len(each) for each in ids])
    for length in lengths.unique():
        for part in (lengths == length).nonzero()[:, 0].split(512):
            vectors[part] = model(torch.tensor([ids[row] for row in part])).last_hidden_state.mean(1)
    return torch.nn.functional.normalize(vectors).double().numpy()


def components(vectors):
    """The leading principal components of running text, so that the many rare names do not choose the axes."""
    weights = 1 / (np.arange(len(vectors)) + FLAT_RANKS)
    centred = vectors - np.average(vectors, 0, weights)
    variances, axes = np.linalg.eigh(np.cov(centred.T, aweights=weights))
    return (centred @ axes / variances ** (WHITENING / 2))[:, ::-1][:, :WIDTH]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dictionary", nargs="?", type=Path, default="/usr/share/dict/american-english-small")
    dictionary, tokenizer = parser.parse_args().dictionary, AutoTokenizer.from_pretrained(Preset.english)
    words = ranked_words(tokenizer, dictionary)
    vectors = components(encode(words, tokenizer))
    steps = vectors.std(0) * 2 * LIMIT / english.LEVELS
    levels = np.floor(vectors / steps + english.LEVELS / 2).clip(0, english.LEVELS - 1).astype(np.uint8)
    np.savez_compressed(
        english.FILE,
        words=np.frombuffer("\n".join(words).encode(), np.uint8),
        levels=levels[:, ::2] * english.LEVELS + levels[:, 1::2],
        steps=steps.astype(np.float32),
    )


if __name__ == "__main__":
    main()
