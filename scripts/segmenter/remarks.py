"""Texts in many languages with their final cuts: drawn from model-written phrases, joined and roughened."""

import re
from typing import NamedTuple

import numpy as np
import regex
from babel.dates import get_month_names

from clausewise.text.segmenter.abbreviations import SHORT_FORMS, TITLES
from clausewise.text.segmenter.tokens import masked
from scripts.segmenter.encoders import vocabulary
from scripts.segmenter.grammar import FOLDER, Grammar
from scripts.segmenter.passages import Passage

CUT = "¦"
SHARES = {"german": 6, "spanish": 5, "french": 5, "chinese": 6, "english": 3}
SHARES |= dict.fromkeys(["italian", "portuguese", "dutch", "russian", "japanese"], 2)
"""How often a language is drawn, where that is more than once."""
_SPACELESS = {"chinese": str.maketrans(",.;!", "，。；！"), "japanese": str.maketrans(",.;!", "、。、！"), "thai": {}}
_COMMA = regex.compile(r"(?<!\d)[,，،]")
_MARK = regex.compile(r"[\p{P}--['’\-]]", regex.V1)
_MONTHS = [name for code in ("de", "da", "fi", "cs", "en") for name in get_month_names(locale=code).values()]
_SHORT_FORMS = [*sorted(SHORT_FORMS | TITLES), *"ABCDEFGHJKLMPS", "Std", "Nr", "Mrd", "St"]


class Remark(NamedTuple):
    """A text, and for each character the probability that a clause starts there."""

    text: str
    chances: np.ndarray

    @classmethod
    def marked(cls, text):
        """From a text with a cut before the first word that follows each ¦."""
        parts = [masked(part) for part in text.split(CUT)]
        chances, at = np.zeros(sum(map(len, parts)), np.float32), 0
        for part in parts:
            if word := re.search(r"[^\W_]", part):
                chances[at + word.start()] = 1
            at += len(part)
        return cls("".join(parts), chances)

    @classmethod
    def of(cls, passage, chances):
        """From a passage, and a probability for each of its words."""
        found = np.zeros(len(passage.text), np.float32)
        found[passage.starts] = chances
        return cls(passage.text, found)

    def passage(self):
        """For the teacher, which is told nothing here of units and sentences."""
        tokens = vocabulary().tokenize([self.text])
        labels = [(np.nan, np.nan, chance) for chance in self.chances[tokens.starts].tolist()]
        end = self.text[tokens.starts[-1] + len(tokens.words[-1]) :]
        return Passage(tokens.gaps, tokens.words, labels, end)

    def then(self, other, gap=" "):
        chances = np.concatenate([self.chances, np.zeros(len(gap), np.float32), other.chances])
        return Remark(self.text + gap + other.text, chances)

    def roughened(self, rng):
        """A copy without case, or without some or all of its punctuation."""
        text, style = self.text, rng.random()
        if rng.random() < 0.6 and len(text.lower()) == len(text):
            text = text.lower()
        kept = np.ones(len(text), bool)
        letters = list(text)
        for mark in (_MARK if style < 0.5 else _COMMA).finditer(text) if style < 0.85 else ():
            at = mark.start()
            if text[at + 1 : at + 2].strip() and (text[at].isascii() or style < 0.2):
                letters[at] = " "
            else:
                kept[at] = False
        return Remark("".join(np.array(letters)[kept]), self.chances[kept])


class Remarks:
    """Draws remarks in the languages of languages/."""

    def __init__(self, rng):
        self.rng = rng
        self.grammars = {
            path.stem: Grammar(rng, {}, ("remarks.txt", f"languages/{path.name}"))
            for path in sorted((FOLDER / "languages").iterdir())
        }
        self.languages = [language for language in self.grammars for _ in range(SHARES.get(language, 1))]

    def draw(self, language=None):
        """One to three sentences."""
        rng = self.rng
        language = language or rng.choice(self.languages)
        sentences = [self._sentence(language) for _ in range(rng.choice([1, 1, 1, 2, 3]))]
        text = f". {CUT}".join(sentences) + rng.choice([".", ".", "!", ""])
        if language in _SPACELESS:
            text = text.replace(" ", "").translate(_SPACELESS[language])
            text = text.replace("。。。", "……").replace(".", " ")
        text = re.sub(rf" *{CUT} *", " " + CUT, text) if language not in _SPACELESS else text
        text = re.sub(r" (?=[,.;!،])|(?<=[„«]) | (?=[“»])|(?<=\bl\') ", "", text)
        text = re.sub(r'" (.*?) "', r'"\1"', text)
        return Remark.marked(re.sub(r"[ _]+", " ", text))

    def _sentence(self, language):
        rng, grammar = self.rng, self.grammars[language]
        words = grammar.draw("remark").split(" ")
        if language not in _SPACELESS and rng.random() < 0.2:
            at = rng.randint(1, len(words))
            if words[at - 1] not in (CUT, "_" + CUT) and words[at - 1][-1].isalpha():
                words.insert(at, self._figure(grammar, is_last=at == len(words)))
        text = " ".join(words)
        return re.sub(rf"(?:^\W*|[.!] {CUT} )\w", lambda start: start[0].upper(), text)

    def _figure(self, grammar, is_last):
        """A number, a date or an abbreviation, whose full stop ends no sentence."""
        rng = self.rng
        number, short = str(rng.randint(1, 31)), rng.choice(_SHORT_FORMS)
        if is_last and rng.random() < 0.6:
            return rng.choice([number, f"{number} {rng.choice(sorted(SHORT_FORMS))}"])
        name = rng.choice([rng.choice(_MONTHS), grammar.draw("aspect"), rng.choice(_NAMES)]).title()
        unknown = grammar.draw("aspect")[: rng.randint(3, 5)].strip()
        return rng.choice(
            [
                f"{number}. {name}",
                f"{number}. {name}",
                f"{short}. {name}",
                f"{number},5 {short.title()}. {name}",
                f"{short}. {number}",
                f"{unknown}. {number}",
                f"{unknown}. {name.lower()}",
                f"{number}:30",
                f"({name})",
            ]
        )


_NAMES = "Müller García Dubois Rossi Silva Jansen Nowak Berlin Madrid Dollar Euro Platz Stock Jahrhundert Tag".split()  # noqa: SIM905
