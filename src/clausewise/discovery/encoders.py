"""Which encoder finds topics best."""

from collections.abc import Sequence

from clausewise.text import foreign_language

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def encoder_for(texts: Sequence[str]) -> str:
    """The Hugging Face name of the encoder to discover these texts' topics with."""
    return MULTILINGUAL if foreign_language(texts) else ENGLISH
