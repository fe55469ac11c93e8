"""The word vocabulary of the backbones that start from scratch."""

from collections.abc import Sequence

from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, trainers

from clausewise.models.tokens import PieceTokenizer, encodable

PAD, UNKNOWN = 0, 1
MOST_WORDS = 100_000

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_LETTERS = rf"[\p{{L}}\p{{M}}\p{{N}}&&[^{_UNSPACED}]]+"
_TOKEN = rf"{_LETTERS}(?:'{_LETTERS})*|\S\p{{M}}*"


def learn(texts: Sequence[str], least: int, max_length: int | None) -> PieceTokenizer:
    """One lower-cased token for each word seen `least` times; a character or mark of other kinds is its own token."""
    tokenizer = Tokenizer(models.WordLevel(unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.Sequence(
        [normalizers.NFKC(), normalizers.Replace("’", "'"), normalizers.Lowercase()]
    )
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(_TOKEN), "removed", invert=True)
    trainer = trainers.WordLevelTrainer(vocab_size=MOST_WORDS, min_frequency=least, show_progress=False)
    tokenizer.train_from_iterator(map(encodable, texts), trainer)
    # The two reserved entries are plain words that no text can spell, so "[PAD]" in a user's text stays text.
    words = {word: index + 2 for word, index in tokenizer.get_vocab().items()}
    tokenizer.model = models.WordLevel({"[PAD]": PAD, "[UNK]": UNKNOWN, **words}, unk_token="[UNK]")
    return PieceTokenizer(tokenizer, pad_id=PAD, unknown_id=UNKNOWN, max_length=max_length)
