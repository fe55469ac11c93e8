"""Classes that the user names, perhaps with a description and example texts, and how an encoder reads the names."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from clausewise.core.errors import InputError
from clausewise.core.messages import argument_name, counted, listed
from clausewise.core.values import as_labels, is_blank, label_key, native, trim
from clausewise.task.labels import MOST_CLASSES

Described = dict[Any, str]
"""From each class, in the user's order, to its description or the empty string."""

_BREAKS = re.compile(r"[_\-/.]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


class ExampleGroup(NamedTuple):
    """Example texts of a class that are like each other. A class that was merged from several has a group for each."""

    label: Any
    texts: list[str]


class ClassList(dict[Any, str]):
    """`Described` classes with any `examples`. Those are guesses: no accuracy rests on them, and labels win."""

    def __init__(self, descriptions: Described, examples: Iterable[ExampleGroup] = (), themes: Any = ()) -> None:
        super().__init__(descriptions)
        self.examples = [*examples]
        self.themes: dict[Any, Any] = dict(themes)
        """The broader group of each class that has one."""


class ClassEntry(NamedTuple):
    """One row of a file of classes."""

    name: Any
    description: Any
    examples: list[str]
    theme: Any = None


class TopicItem(dict[str, Any]):
    """A discovered topic as its JSON has it, which carries its example texts wherever the user puts it."""

    def __init__(self, keys: Mapping[str, Any], examples: list[str]) -> None:
        super().__init__(keys)
        self.examples = examples


def as_words(classes: Sequence[Any]) -> list[str]:
    """Labels as an encoder would have read them.

    >>> as_words(["card_not_working", "Sci/Tech", "PlayMusic", "ATMSupport", "FAQs", 3])
    ['card not working', 'Sci Tech', 'Play Music', 'ATM Support', 'FAQs', '3']
    """
    return [_BREAKS.sub(" ", str(label)) for label in classes]


def described(classes: Any) -> ClassList:
    """From a list of names, a mapping from name to description, a list of records, or what `discover` returns.

    >>> described([" bug", "request"]), described({0: "praise", 1: None})
    ({'bug': '', 'request': ''}, {0: 'praise', 1: ''})
    >>> described([{"name": "bug", "examples": ["It crashed."]}, {"name": "idea"}]).examples
    [ExampleGroup(label='bug', texts=['It crashed.'])]
    """
    if isinstance(classes, ClassList):
        return classes
    if is_discovered(classes):
        classes = classes["topics"]
    if isinstance(classes, list | tuple) and classes and all(isinstance(each, Mapping) for each in classes):
        return merged(map(entry_of, classes))
    return ClassList(_checked(classes))


def is_discovered(classes: Any) -> bool:
    """Whether this is the result of `discover`, or its JSON."""
    return isinstance(classes, Mapping) and all(isinstance(classes.get(key), list) for key in ("topics", "assigned"))


def merged(entries: Iterable[ClassEntry]) -> ClassList:
    """Entries that have examples become one class if they have one name, and are left out if they have none.

    >>> classes = merged([ClassEntry("fee", "", ["a"]), ClassEntry("Fee", "", ["b"]), ClassEntry("card", "", [])])
    >>> [*classes], [*map(tuple, classes.examples)]
    (['fee', 'card'], [('fee', ['a']), ('fee', ['b'])])
    """
    groups: dict[str | int, list[ClassEntry]] = {}
    for place, entry in enumerate(entries):
        if not (entry.examples and is_blank(entry.name)):
            groups.setdefault(label_key(entry.name) if entry.examples else place, []).append(entry)
    names = _checked([own[0].name for own in groups.values()])
    descriptions, examples, themes = {}, [], {}
    for name, own in zip(names, groups.values(), strict=True):
        texts = [each.description for each in own if not is_blank(each.description)]
        descriptions[name] = texts[0] if len(texts) == 1 else ", ".join(dict.fromkeys(map(str, texts)))
        examples += [ExampleGroup(name, each.examples) for each in own if each.examples]
        if given := [each.theme for each in own if not is_blank(each.theme)]:
            themes[name] = trim(str(given[0]))
    return ClassList(_checked(descriptions), examples, themes)


def entry_of(record: Mapping[str, Any]) -> ClassEntry:
    """A discovered topic is described by its words. One that went through JSON has only its quotes as examples."""
    quotes = [quote.get("text") for quote in record.get("quotes") or () if isinstance(quote, Mapping)]
    examples = native(record.get("examples", record.examples if isinstance(record, TopicItem) else quotes)) or []
    if "name" not in record or not (isinstance(examples, list) and all(isinstance(text, str) for text in examples)):
        raise InputError(
            f"Each record in {argument_name('classes')} needs a 'name', and its 'examples' must be a list of texts."
        )
    description = record.get("description", ", ".join(map(str, record.get("words") or ())))
    return ClassEntry(
        record["name"], description, [text for text in examples if not is_blank(text)], record.get("theme")
    )


def _checked(classes: Any) -> Described:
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
