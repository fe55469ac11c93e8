"""Whether texts are English, which decides the default encoder."""

import random
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

_TEXTS, _CHARACTERS = 300, 300
_FOREIGN_SHARE = 0.15
_NO_LANGUAGE = "zxx"


def foreign_language(texts: Sequence[str]) -> str | None:
    """The code of the commonest language besides English, if those make up a real part of the texts.

    A text counts by its length, and only when its language is clear: names and codes are no language.

    >>> foreign_language(["Das Essen war leider kalt, und niemand hat sich entschuldigt."])
    'de'
    >>> foreign_language(["The food was cold, and nobody apologised.", "SKU 4471-B"])
    >>> foreign_language(["The food was cold, and nobody apologised.", "Das Essen war leider ganz kalt."] * 300)
    'de'
    """
    rows = random.Random(0).sample(range(len(texts)), min(_TEXTS, len(texts)))  # A stride could miss alternate rows.
    sample = [texts[row][:_CHARACTERS] for row in rows]
    sizes: Counter[str] = Counter()
    for text in sample:
        language, probability = _identifier().classify(text)
        sizes[language if probability > 0.5 else _NO_LANGUAGE] += len(text.encode(errors="replace"))
    foreign = Counter({language: size for language, size in sizes.items() if language not in ("en", _NO_LANGUAGE)})
    return foreign.most_common(1)[0][0] if foreign.total() > _FOREIGN_SHARE * sizes.total() else None


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
