"""Names for groups of passages: a short phrase of theirs that fits the whole group and no other, and marking words."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from clausewise.core.arrays import Floats, Numbers, ranking, unit
from clausewise.discovery.feelings import Feelings
from clausewise.discovery.numbers import Naming
from clausewise.discovery.words import StopWords, Word, is_spaceless, words_of
from clausewise.model.encoder import Encoder

Phrase = tuple[str, ...]
_WORDS_OF_A_PASSAGE, _COMMON_WORDS, _LONGEST_FALLBACK = 80, 40, 40


class Name(NamedTuple):
    """What a group is called, and the words that it has much more often than the other passages, the clearest first."""

    name: str
    words: list[str]


class Namer:
    """Names groups of these passages, whose R under `encoder` are `vectors`.

    With `feelings`, a name says what is talked about ("staff"). Without, it may hold the feeling too ("rude staff").
    """

    def __init__(
        self,
        passages: Sequence[str],
        vectors: Floats,
        encoder: Encoder,
        stop_words: StopWords,
        feelings: Feelings | None = None,
    ) -> None:
        self._passages, self._encoder, self._stop_words, self._feelings = passages, encoder, stop_words, feelings
        self._origin = unit(vectors).mean(0)
        self._points = unit(unit(vectors) - self._origin)
        self._words = [words_of(passage)[:_WORDS_OF_A_PASSAGE] for passage in passages]
        self._terms = [list(dict.fromkeys(_terms(words))) for words in self._words]
        self._everywhere = Counter(term for terms in self._terms for term in terms)

    def names(self, groups: Sequence[Sequence[int] | Numbers]) -> list[Name]:
        """A different name for each group of places among the passages. An earlier group has the first choice."""
        if not len(groups):
            return []
        counts = [Counter(term for place in group for term in self._terms[place]) for group in groups]
        leads = [self._leads(own, len(group)) for own, group in zip(counts, groups, strict=True)]
        common = (term for lead in leads for term in [*lead][:_COMMON_WORDS])
        vague = self._feelings.vague(common) if self._feelings else set()
        shortlists = [self._shortlist(*each, vague) for each in zip(groups, counts, leads, strict=True)]
        phrases = [phrase for shortlist in shortlists for phrase in shortlist]
        centres = unit(np.array([self._points[group].mean(0) for group in groups]))
        cosines = unit(unit(self._encoder.represent(phrases)) - self._origin) @ centres.T
        fits = np.split(cosines, np.cumsum([*map(len, shortlists)])[:-1])

        found: dict[str, Name] = {}
        for number, (shortlist, fit, lead) in enumerate(zip(shortlists, fits, leads, strict=True)):
            rivals = np.delete(fit, number, 1).max(1, initial=0)
            scores = fit[:, number] - Naming.weight_of_rivals * rivals + np.array([*shortlist.values()])
            choices = [[*shortlist][place] for place in ranking(scores)]
            choices += [f"{choices[0]} ({copy})" for copy in range(2, len(groups) + 1)]
            name = next(choice for choice in choices if choice.casefold() not in found)
            marking = [term for term in lead if lead[term] >= Naming.least_lead_of_a_word and term not in vague]
            found[name.casefold()] = Name(name, marking[: Naming.marking_words])
        return [*found.values()]

    def _leads(self, counts: Counter[str], size: int) -> dict[str, float]:
        """By how much a larger share of the group has each word than of the rest, the largest first."""
        others, fewest = max(1, len(self._passages) - size), min(2, max(counts.values(), default=1))
        leads = {
            term: count / size - (self._everywhere[term] - count) / others
            for term, count in counts.items()
            if count >= fewest and not self._is_stop(term)
        }
        return dict(sorted(leads.items(), key=lambda pair: -pair[1]))

    def _is_stop(self, term: str) -> bool:
        return term in self._stop_words or (is_spaceless(term) and any(each in self._stop_words for each in term))

    def _shortlist(
        self, group: Sequence[int] | Numbers, counts: Counter[str], leads: dict[str, float], vague: set[str]
    ) -> dict[str, float]:
        """The likeliest phrases as they are most often written, each with the part of its score that words give."""
        telling = {term: max(0.0, leads[term]) for term in [*leads][:_COMMON_WORDS] if term not in vague}
        # Lists of stop words hold some, such as "bill" and "call", that are the very subject of one group.
        bound = {
            term
            for term, count in counts.items()
            if count >= Naming.bound_to_a_group * max(self._everywhere[term], len(group) / 2) and len(term) > 3
        }
        written: dict[Phrase, Counter[str]] = defaultdict(Counter)
        for place in group:
            for words in _phrases(self._words[place]):
                terms = _terms(words)
                if (terms[0] in telling and (terms[-1] in telling or terms[-1] in bound)) and vague.isdisjoint(terms):
                    written[tuple(terms)][self._passages[place][words[0].start : words[-1].end]] += 1
        weights = {
            phrase: sum(telling.get(term, 0) for term in set(phrase)) * forms.total() ** 0.5
            for phrase, forms in written.items()
            if forms.total() > 1 or len(phrase) == 1
        }
        best = sorted(weights, key=lambda phrase: -weights[phrase])[: Naming.shortlist]
        return {
            written[phrase].most_common(1)[0][0]: Naming.second_word * (len(phrase) > 1)
            + Naming.weight_of_coverage * (written[phrase].total() / len(group)) ** 0.5
            for phrase in best
        } or {self._opening(group): 0.0}

    def _opening(self, group: Sequence[int] | Numbers) -> str:
        """For a group whose passages share no word: the first words of its most typical one."""
        place = group[int((self._points[group] @ self._points[group].mean(0)).argmax())]
        words = [word for word in self._words[place] if word.key not in self._stop_words] or self._words[place]
        kept = [word.key for word in words[: Naming.longest_phrase]]
        return ("" if all(map(is_spaceless, kept)) else " ").join(kept) or self._passages[place][:_LONGEST_FALLBACK]


def _terms(words: Sequence[Word]) -> list[str]:
    """The words. In a script without spaces, each pair of neighbouring characters stands for a word."""
    terms = []
    for word, following in zip(words, [*words[1:], None], strict=False):
        if not is_spaceless(word.key):
            terms.append(word.key)
        elif following and following.joined and is_spaceless(following.key):
            terms.append(word.key + following.key)
    return terms


def _phrases(words: list[Word]) -> Iterator[list[Word]]:
    """Every short run of words in one script that no punctuation parts."""
    for start, first in enumerate(words):
        spaceless = is_spaceless(first.key)
        if not spaceless:
            yield [first]
        longest = Naming.longest_spaceless_phrase if spaceless else Naming.longest_phrase
        for end in range(start + 1, min(len(words), start + longest)):
            if not words[end].joined or is_spaceless(words[end].key) != spaceless:
                break
            yield words[start : end + 1]
