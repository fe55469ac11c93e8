"""Classes that the user names, with or without a description, and the words in which an encoder reads them."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from clausewise.core.errors import InputError
from clausewise.core.messages import argument_name, counted, listed
from clausewise.core.values import as_labels, is_blank, label_key, native, trim
from clausewise.task.labels import MOST_CLASSES

Described = dict[Any, str]
"""From each class, in the user's order, to its description or the empty string."""

_BREAKS = re.compile(r"[_\-/.]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


def as_words(classes: Sequence[Any]) -> list[str]:
    """Labels as an encoder would have read them.

    >>> as_words(["card_not_working", "Sci/Tech", "PlayMusic", "ATMSupport", "FAQs", 3])
    ['card not working', 'Sci Tech', 'Play Music', 'ATM Support', 'FAQs', '3']
    """
    return [_BREAKS.sub(" ", str(label)) for label in classes]


def described(classes: Any) -> Described:
    """From a list of names, or a mapping from name to description.

    >>> described([" bug", "request"]), described({0: "praise", 1: None})
    ({'bug': '', 'request': ''}, {0: 'praise', 1: ''})
    """
    name = argument_name("classes")
    if isinstance(classes, str | bytes) or not hasattr(classes, "__iter__"):
        raise InputError(f"{name} must be a list of names, or a mapping from name to description, not {classes!r}.")
    names = as_labels(list(classes) if isinstance(classes, Mapping | set | frozenset) else classes)
    descriptions = [*map(native, classes.values())] if isinstance(classes, Mapping) else [None] * len(names)
    if not all(isinstance(each, str | int | float) and not is_blank(each) for each in names):
        raise InputError(f"{name} has a blank or nested name. Give each class one name.")
    if not all(isinstance(each, str) or is_blank(each) for each in descriptions):
        raise InputError(f"{name} has a description that is not a text. Describe each class in one text, or none.")
    if not 2 <= len(names) <= MOST_CLASSES:
        found = counted(len(names), "class") + (f", {listed(names)}" if len(names) == 1 else "")
        raise InputError(f"{name} names {found}. A classifier needs 2 to {MOST_CLASSES:,}.")
    times = Counter(map(label_key, names))
    if repeated := [each for each in names if times[label_key(each)] > 1]:
        raise InputError(f"{name} has a name more than once: {listed(repeated)}. Case and spacing do not count.")
    pairs = zip(sorted(names, key=str) if isinstance(classes, set | frozenset) else names, descriptions, strict=True)
    return {trim(each) if isinstance(each, str) else each: " ".join((text or "").split()) for each, text in pairs}


def wordings(classes: Sequence[Any], descriptions: Described | None = None) -> list[str]:
    """What the encoder reads for each class. Beside a description, a name without a letter says nothing.

    >>> wordings(["lost_card", 1, "fee"], {"lost_card": "gone or stolen", 1: "praise"})
    ['lost card: gone or stolen', 'praise', 'fee']
    """
    texts = [(descriptions or {}).get(label, "") for label in classes]
    return [
        f"{words}: {text}" if text and has_letters(words) else text or words
        for words, text in zip(as_words(classes), texts, strict=True)
    ]


def has_letters(words: str) -> bool:
    """Whether an encoder can make anything of these words."""
    return any(map(str.isalpha, words))
