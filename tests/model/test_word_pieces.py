"""Many texts at once are tokenised in array operations, and must get the ids that the tokenizer itself gives."""

import string

import numpy as np
import pytest
from tokenizers import AddedToken, Tokenizer, models, normalizers, pre_tokenizers

from clausewise.model import word_pieces
from clausewise.model.tokens import ChunkTokenizer, encodable
from clausewise.text.phrases import Ignored

ODD = [*"éÉßİ中한’—😀\u0301\u200b\u00a0\u2028\0\x0b\x1c\x7f\ud83d", "≠", "##", "a" * 101]


def random_words(rng, count, letters="abcAB1"):
    return ["".join(rng.choice([*letters], size)) for size in rng.geometric(0.2, count)]


def tokenizer_of(rng, prefix="##", **normalising):
    """It lacks some single letters, so that a word can fail in its middle."""
    pieces = [
        *"abA1e中’.,=#",
        *random_words(rng, 3000),
        *(prefix + word for word in ["a", "b", *random_words(rng, 3000)]),
    ]
    vocabulary = {piece: number for number, piece in enumerate(dict.fromkeys(["[PAD]", "[UNK]", "[SEP]", *pieces]))}
    tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]", continuing_subword_prefix=prefix))
    tokenizer.normalizer = normalizers.BertNormalizer(**normalising)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.add_special_tokens(["[SEP]"])
    return tokenizer


def texts_of(rng):
    parts = [*random_words(rng, 900), *" " * 600, *string.punctuation, *"\t\n\r", *ODD]
    return [
        "",
        " ",
        "\u200b",
        *("".join(parts[at] for at in rng.integers(len(parts), size=size)) for size in range(150)),
    ]


def assert_as_the_tokenizer(chunks, texts):
    wanted = [chunks.tokenizer.encode(encodable(text), add_special_tokens=False).ids for text in texts]
    assert [ids.tolist() for ids in chunks.tokenize(texts)] == wanted


@pytest.mark.parametrize(
    "settings",
    [{}, {"lowercase": False}, {"clean_text": False}, {"handle_chinese_chars": False, "strip_accents": False}]
    + [{"prefix": prefix} for prefix in ("", "b")],
    ids=str,
)
def test_the_ids_are_the_tokenizers_own(settings, monkeypatch):
    rng, left = np.random.default_rng(0), []
    chunks, texts, encode = ChunkTokenizer(tokenizer_of(rng, **settings), 0, 1), texts_of(rng), ChunkTokenizer._encode
    monkeypatch.setattr(ChunkTokenizer, "_encode", lambda self, words: left.extend(words) or encode(self, words))
    monkeypatch.setattr(word_pieces, "_CHARACTERS_AT_ONCE", 9000)
    assert_as_the_tokenizer(chunks, texts)
    assert left
    assert not any(" " in word for word in left)


def test_what_looks_across_words_is_left_to_the_tokenizer():
    rng = np.random.default_rng(1)
    tokenizer, texts = tokenizer_of(rng), texts_of(rng)
    chunks = ChunkTokenizer(tokenizer, 0, 1)
    assert_as_the_tokenizer(chunks, [*texts, "a[SEP]b"])
    assert_as_the_tokenizer(chunks.ignoring(Ignored.of("a b")), [*texts, "1 a b 1"])
    tokenizer.add_tokens([AddedToken("a 1", normalized=True)])
    assert_as_the_tokenizer(ChunkTokenizer(tokenizer, 0, 1), [*texts, "A 1"])


def test_one_text_may_be_longer_than_a_batch(monkeypatch):
    rng = np.random.default_rng(2)
    monkeypatch.setattr(word_pieces, "_CHARACTERS_AT_ONCE", 1000)
    assert_as_the_tokenizer(ChunkTokenizer(tokenizer_of(rng), 0, 1), ["", "ab a, " * 3000, " " * 3000, "b"])
