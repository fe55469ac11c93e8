"""Telling what is talked about from how it is felt about.

The encoder is shown a few model-written words of each kind. It carries the difference over to other words and,
if it is multilingual, to other languages.
"""

from collections.abc import Iterable, Sequence
from itertools import product

import numpy as np

from clausewise.core.arrays import Floats, unit
from clausewise.discovery.numbers import Vagueness
from clausewise.discovery.words import StopWords, is_spaceless, words_of
from clausewise.model.encoder import Encoder

_FEELINGS = (
    "good great excellent nice lovely amazing wonderful perfect awesome best fine friendly "
    "bad terrible awful horrible poor worst disappointing useless rude annoying"
)
_OTHER_VAGUE = (
    "love loved like liked hate enjoy recommend happy sad sucks cool super beautiful better worse okay ok wow lol "
    "hello hi hey thanks thank bye regards please sorry yes yeah nope really totally absolutely extremely just "
    "pretty far thing stuff experience product app application"
)
_THINGS = "service delivery food software price room"
_OTHER_SUBJECTS = (
    "staff location battery screen account password refund payment card ticket train weather music film book school "
    "doctor car house garden dog football election money email message photo video update order size colour noise "
    "coffee bed water city company job law war science language time friend child phone computer game shirt quality "
    "taste view help cancel install buy send wait open delete change crash search clean slow late broken expensive"
)


class Feelings:
    """Finds the words and passages that name no subject, and takes the feeling out of vectors."""

    def __init__(self, encoder: Encoder, stop_words: StopWords) -> None:
        self._encoder, self._stop_words = encoder, stop_words
        feelings, things = _FEELINGS.split(), _THINGS.split()
        vague, subjects = feelings + _OTHER_VAGUE.split(), things + _OTHER_SUBJECTS.split()
        probes = unit(encoder.represent(vague + subjects))
        self._origin = probes.mean(0)
        self._vague, self._subjects = np.split(unit(probes - self._origin), [len(vague)])
        self._is_vague: dict[str, bool] = {}

        opinions = unit(encoder.represent([f"the {thing} was {felt}" for felt, thing in product(feelings, things)]))
        shifts = opinions.reshape(len(feelings), len(things), -1).mean(1) - unit(
            encoder.represent([f"the {thing}" for thing in things])
        ).mean(0)
        # A narrow encoder has no directions to spare.
        count = min(Vagueness.directions_of_feeling, encoder.width // 32)
        self._directions = np.linalg.svd(shifts, full_matrices=False)[2][:count]

    def removed_from(self, vectors: Floats) -> Floats:
        """Unit vectors in which "rude staff" and "lovely staff" are near each other."""
        vectors = unit(vectors)
        return unit(vectors - vectors @ self._directions.T @ self._directions)

    def vague(self, words: Iterable[str]) -> set[str]:
        """Those of the words that are a feeling, a greeting or the like."""
        asked = list(dict.fromkeys(words))
        if new := [word for word in asked if word not in self._is_vague]:
            points = unit(unit(self._encoder.represent(new)) - self._origin)
            vague, subject = (
                np.sort(points @ probes.T)[:, -Vagueness.nearest_probes :].mean(1)
                for probes in (self._vague, self._subjects)
            )
            flags = (vague > Vagueness.least_cosine) & (vague > subject + Vagueness.least_lead)
            self._is_vague |= zip(new, flags.tolist(), strict=True)
        return {word for word in asked if self._is_vague[word]}

    def say_nothing(self, passages: Sequence[str]) -> list[bool]:
        """Whether each has no word but stop words and vague ones."""
        words = [self._telling_words(passage) for passage in passages]
        vague = self.vague(word for own in words if len(own) <= Vagueness.most_words for word in own)
        return [len(own) <= Vagueness.most_words and vague.issuperset(own) for own in words]

    def _telling_words(self, passage: str) -> list[str]:
        """Characters of a script without spaces mean little alone, so a short run of them is judged as one word."""
        plain = {word for word in passage.lower().split() if word.isalpha() and word not in self._stop_words}
        if len(plain) > Vagueness.most_words:  # The usual case, which needs no closer look.
            return [*plain]
        words = [word.key for word in words_of(passage)]
        telling = [word for word in dict.fromkeys(words) if word not in self._stop_words]
        if 0 < len(telling) <= Vagueness.most_words and all(map(is_spaceless, telling)):
            return ["".join(words)]
        return telling
