"""Names for groups of passages: a short phrase of theirs that fits the whole group and no other, and marking words."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from clausewise.core.arrays import Floats, Numbers, ranking, unit
from clausewise.discovery.feelings import Feelings
from clausewise.discovery.numbers import Naming
from clausewise.discovery.words import StopWords, Word, is_spaceless, words_of
from clausewise.model.encoder import Encoder
from clausewise.text.content import content

Phrase = tuple[str, ...]
_CHARACTERS_OF_A_PASSAGE, _PASSAGES_OF_A_GROUP, _LONGEST_FALLBACK = 600, 400, 40
BETWEEN_PHRASES = " / "


class Name(NamedTuple):
    """What a group is called, and the words that it has much more often than the other passages, the clearest first."""

    name: str
    words: list[str]
    share: float
    """Of the group's passages, those that have the name's commonest word."""

    def phrases(self) -> list[str]:
        """Those that the name is made of, without the number that tells it from a namesake.

        >>> Name("Denver / Philly (2)", [], 0.2).phrases()
        ['Denver', 'Philly']
        """
        return re.sub(r" \(\d+\)\Z", "", self.name).split(BETWEEN_PHRASES)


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
        self._words = [words_of(passage[:_CHARACTERS_OF_A_PASSAGE]) for passage in passages]
        self.terms = [list(dict.fromkeys(_terms(words))) for words in self._words]
        self._all_text = "\n".join(passages)
        self._everywhere = Counter(term for terms in self.terms for term in terms)

    def names(self, groups: Sequence[Sequence[int] | Numbers]) -> list[Name]:
        """A different name for each group of places among the passages. An earlier group has the first choice."""
        if not len(groups):
            return []
        counts = [Counter(term for place in group for term in self.terms[place]) for group in groups]
        leads = [self._leads(own, len(group)) for own, group in zip(counts, groups, strict=True)]
        frequent = (term for lead in leads for term in [*lead][: Naming.common_words])
        vague = self._feelings.vague(frequent) if self._feelings else set()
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
            choices.insert(0, _wide_enough(choices, lead))
            choices += [f"{choices[0]} ({copy})" for copy in range(2, len(groups) + 1)]
            name = next(choice for choice in choices if choice.casefold() not in found)
            common = [term for term in [*lead][: Naming.common_words] if term not in vague]
            marking = [*{self._completed(term): 0 for term in common if lead[term] >= self._least_lead(term)}]
            having = max((counts[number][term] for term in _terms(words_of(name)) if term in lead), default=0)
            found[name.casefold()] = Name(name, marking[: Naming.marking_words], having / len(groups[number]))
        return [*found.values()]

    def _leads(self, counts: Counter[str], size: int) -> dict[str, float]:
        """By how much a larger share of the group has each word than of the rest, the largest first."""
        others = max(1, len(self._passages) - size)
        telling = {term: count for term, count in counts.items() if term not in self._stop_words}
        fewest = min(2, max(telling.values(), default=1))
        leads = {
            term: count / size - (self._everywhere[term] - count) / others
            for term, count in telling.items()
            if count >= fewest
        }
        return dict(sorted(leads.items(), key=lambda pair: -pair[1]))

    def _least_lead(self, term: str) -> float:
        return Naming.least_lead_of_a_weak_word if self._stop_words.is_weak(term) else Naming.least_lead

    def _shortlist(
        self, group: Sequence[int] | Numbers, counts: Counter[str], leads: dict[str, float], vague: set[str]
    ) -> dict[str, float]:
        """The likeliest phrases as they are most often written, each with the part of its score that words give."""
        telling = {term: max(0.0, leads[term]) for term in [*leads][: Naming.common_words] if term not in vague}
        # Lists of stop words hold some, such as "bill" and "call", that are the very subject of one group.
        bound = {
            term
            for term, count in counts.items()
            if count >= Naming.bound_to_a_group * max(self._everywhere[term], len(group) / 2) and len(term) > 3
        }
        written: dict[Phrase, Counter[str]] = defaultdict(Counter)
        read = group[:: 1 + len(group) // _PASSAGES_OF_A_GROUP]
        for place in read:
            for phrase, start, end in _phrases(self._words[place], telling):
                if (phrase[-1] in telling or phrase[-1] in bound) and vague.isdisjoint(phrase):
                    written[phrase][self._passages[place][start:end]] += 1
        weights = {
            phrase: sum(telling.get(term, 0) for term in dict.fromkeys(phrase)) * forms.total() ** 0.5
            for phrase, forms in written.items()
            if forms.total() > 1 or len(phrase) == 1
        }
        best = sorted(weights, key=lambda phrase: -weights[phrase])[: Naming.shortlist]
        return {
            self._completed(written[phrase].most_common(1)[0][0]): self._bonus(
                phrase, written[phrase].total() / len(read), telling
            )
            for phrase in reversed(best)
        } or {self._opening(group): 0.0}

    def _bonus(self, phrase: Phrase, share: float, leads: dict[str, float]) -> float:
        weak_ends = sum(leads.get(end, 0) < self._least_lead(end) for end in {phrase[0], phrase[-1]})
        return (
            Naming.weight_of_coverage * min(1, share) ** 0.5
            + Naming.for_a_second_word * (len(phrase) > 1)
            + Naming.for_an_inner_stop_word * sum(term in self._stop_words for term in phrase[1:-1])
            + Naming.for_a_weak_end * weak_ends
        )

    def _completed(self, phrase: str) -> str:
        """In a script without spaces a phrase may stop inside a word, so it takes in what nearly always adjoins it."""
        while is_spaceless(phrase) and len(phrase) < Naming.longest_completion:
            pieces = self._all_text.split(phrase)
            longer = Counter(piece[-1] + phrase for piece in pieces[:-1] if is_spaceless(piece[-1:]))
            longer.update(phrase + piece[0] for piece in pieces[1:] if is_spaceless(piece[:1]))
            best, count = max(longer.items(), key=lambda pair: pair[1], default=(phrase, 0))
            if count < max(Naming.fewest_neighbours, Naming.same_neighbour * (len(pieces) - 1)):
                break
            phrase = best
        return phrase

    def _opening(self, group: Sequence[int] | Numbers) -> str:
        """For a group that has no word to go by: the first words of its most typical passage."""
        place = group[int((self._points[group] @ self._points[group].mean(0)).argmax())]
        words, passage = self._words[place][: Naming.longest_phrase], self._passages[place]
        return content(passage[words[0].start : words[-1].end]) if words else passage[:_LONGEST_FALLBACK]


def _wide_enough(phrases: list[str], leads: dict[str, float]) -> str:
    """The best phrase. If that marks only a small part of a broad group, the next best stand beside it."""
    chosen, stems = [], set[str]()
    for phrase in phrases:
        terms = [term for term in _terms(words_of(phrase)) if term in leads]
        if stems.isdisjoint(own := {term[: Naming.letters_of_a_stem] for term in terms}):
            chosen.append(phrase)
            stems |= own
        if phrase == phrases[0] and any(leads[term] >= Naming.least_lead_of_a_name for term in terms):
            break
    return BETWEEN_PHRASES.join(chosen[: Naming.most_phrases])


def _terms(words: Sequence[Word]) -> list[str]:
    """The words. In a script without spaces, each pair of neighbouring characters stands for a word."""
    terms: list[str] = []
    for word, following in zip(words, [*words[1:], None], strict=False):
        if not is_spaceless(word.key):
            terms.append(word.key)
        elif following and following.joined and is_spaceless(following.key):
            terms.append(word.key + following.key)
    return terms


def _phrases(words: list[Word], openers: Container[str]) -> Iterator[tuple[Phrase, int, int]]:
    """Each short run of words from one of the `openers`, in one script and not parted by punctuation; and its place."""
    for start, first in enumerate(words):
        spaceless = is_spaceless(first.key)
        if not spaceless and first.key not in openers:
            continue
        longest = Naming.longest_spaceless_phrase if spaceless else Naming.longest_phrase
        for end, last in enumerate(words[start : start + longest], start + 1):
            if last is not first and (not last.joined or is_spaceless(last.key) != spaceless):
                break
            if (terms := _terms(words[start:end])) and terms[0] in openers:
                yield tuple(terms), first.start, last.end
