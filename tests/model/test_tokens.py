import numpy as np

from clausewise.backbones.word_table import UNKNOWN, learn_vocabulary
from clausewise.model import batching


def windowed(window, max_length=None):
    tokenizer = learn_vocabulary(["a b c d e f g h"], 1, max_length)
    tokenizer.prefix, tokenizer.suffix, tokenizer.window = [90], [91], window
    return tokenizer


def test_a_long_text_is_cut_into_equal_chunks_that_lose_nothing():
    tokenizer = windowed(6)
    assert tokenizer.bounds(4) == [(0, 4)]
    assert tokenizer.bounds(9) == [(0, 3), (3, 6), (6, 9)]
    assert tokenizer.bounds(0) == [(0, 0)]


def test_a_cap_on_chunks_keeps_both_ends():
    chunks = windowed(4).chunks(np.arange(10, dtype=np.int32), most=3)
    assert [chunk.tolist() for chunk in chunks] == [[0, 1], [4, 5], [8, 9]]


def test_padding_wraps_each_chunk_and_masks_the_rest():
    ids, mask = windowed(6).pad([np.array([5, 6], dtype=np.int32), np.array([], dtype=np.int32)])
    assert ids.tolist() == [[90, 5, 6, 91], [90, 91, 0, 0]]
    assert mask.tolist() == [[True] * 4, [True, True, False, False]]


def test_max_length_counts_special_tokens_and_its_cuts():
    tokenizer = windowed(None, max_length=5)
    assert [len(ids) for ids in tokenizer.tokenize(["a b c d", "a b"])] == [3, 2]
    assert tokenizer.count_cut(["a b c d", "a b c"]) == 1
    assert tokenizer.readable("a b c d") == "a b c"


def test_a_word_is_a_token_and_so_is_a_character_of_a_script_without_spaces():
    text = "Don’t STOP, नमस्ते 很好ok مرحبا"
    tokenizer = learn_vocabulary([text], 1, None)
    ids, offsets = tokenizer.tokenize_with_offsets(text)
    assert [text[start:end] for start, end in offsets] == ["Don’t", "STOP", ",", "नमस्ते", "很", "好", "ok", "مرحبا"]
    assert tokenizer.tokenize(["don't stop unseen"])[0].tolist() == [ids[0], ids[1], UNKNOWN]


def test_rare_words_are_unknown():
    assert learn_vocabulary(["a b b", "a", "A b  b"], 2, None).tokenize(["a b"])[0].tolist() == [2, UNKNOWN]


def test_batches_are_sorted_and_fill_the_budget():
    assert list(batching.by_length([2, 10, 4, 30, 4, 2], budget=20)) == [[3], [1, 2], [4, 0, 5]]
    assert list(batching.by_length([30, 30, 30], budget=20, least=2)) == [[0, 1, 2]]


def test_an_epoch_has_every_row_once_among_rows_of_like_length():
    lengths = [5, 100] * 8
    batches = batching.shuffled(lengths, 4, np.random.default_rng(0))
    assert sorted(row for batch in batches for row in batch) == list(range(16))
    assert all(len({lengths[row] for row in batch}) == 1 for batch in batches)
