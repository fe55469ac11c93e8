"""The words between two of the network's cuts, and what the joining rules ask about them."""

from itertools import pairwise
from typing import NamedTuple

from clausewise.text.segmenter import lexicon
from clausewise.text.segmenter.tokens import COMMA, LINE, SPACE


class Piece(NamedTuple):
    """The words from one proposed cut to the next."""

    first: int
    """The number of its first word."""
    words: list[str]
    mark: int
    """Of the gap before it."""
    sentence: float
    """The log-odds that it starts a sentence."""

    def is_empty(self) -> bool:
        """Whether it says nothing alone: "well", "I mean", "but"."""
        return len(self.words) < 5 and (lexicon.EMPTY.issuperset(self.words) or lexicon.FILLERS.issuperset(self.words))

    def is_fragment(self) -> bool:
        """Whether it is too short to stand without what it hangs on: "to eat", "we had", "[17]", ", Sam"."""
        words = self.words
        if len(words) == 1 and self.mark in (SPACE, COMMA):
            return True
        if self.sentence > 0:
            return False
        return "".join(words).isdigit() or (self.mark == SPACE and words[0] not in lexicon.LINKS and len(words) < 3)

    def is_subject(self) -> bool:
        """Whether it is a short noun phrase that opens a sentence, like "The pizza"."""
        words = self.words
        is_short = len(words) < 4 and words[0] in lexicon.DETERMINERS
        return is_short and self.sentence > 0 and lexicon.FINITE.isdisjoint(words)

    def describes(self) -> bool:
        """Whether it may describe a noun that stands just before it."""
        return self.mark == SPACE and self.sentence < 0 and self.words[0] not in lexicon.LINKS

    def is_predicate(self, before: "Piece") -> bool:
        """Whether it opens with a verb whose subject came earlier: "The hotel, which we liked, | was full"."""
        return self.words[0] in lexicon.FINITE and self.sentence < -1

    def is_list_number(self) -> bool:
        return self.mark >= LINE and len(self.words) == 1 and len(self.words[0]) < 3 and self.words[0].isdigit()

    def is_tag(self) -> bool:
        """Whether it only says who spoke: "she said", "said the mayor"."""
        words = self.words
        if words[0] in ("said", "says"):
            return True
        return words[-1] in lexicon.SAYING and 1 < len(words) < 6 and words[0] not in lexicon.LINKS

    def is_subordinate(self) -> bool:
        return self.words[0] in lexicon.DEPENDENT or self.words[0] in lexicon.LINKS

    def is_condition(self) -> bool:
        """Whether it opens as a condition does. "According to" binds a clause in the same way."""
        words = self.words
        start = 0
        while start < len(words) - 1 and words[start] in lexicon.BEFORE_CONDITION:
            start += 1
        opening = " ".join(words[start : start + 3]) + " "
        return words[start] in lexicon.CONDITIONS or opening.startswith(lexicon.CONDITION_PHRASES)

    def leads(self) -> bool:
        """Whether a condition is for the clause after it, as in "fine, but if it rains we stay"."""
        return self.words[0] in lexicon.TURNS or self.words[0] == "because" or self.sentence > 0

    def reports(self, before_complement: bool = False) -> bool:
        """Whether it ends as "he said" or "she told me" do, or, before "that" and its like, as "we told the staff"."""
        words = self.words
        if before_complement:
            return not lexicon.REPORTING.isdisjoint(words[-3:])
        verb = words[-2 if len(words) > 1 and words[-1] in lexicon.AFTER_REPORTING else -1]
        return verb in lexicon.REPORTING and verb not in lexicon.USUALLY_NOUNS

    def denies_noun(self) -> bool:
        """Whether it ends as "no way" or "not a place" do, so that a clause which describes the noun is denied too."""
        words = self.words[-4:]
        return (
            "no" in words[-3:-1]
            or words[-1] in ("nothing", "anything")
            or any(
                word in lexicon.NEGATIONS and following in ("a", "an", "the", "any", "something")
                for word, following in pairwise(words)
            )
        )

    def is_request(self) -> bool:
        """Whether it opens as an order or a question does."""
        words = self.words
        start = 0
        while start < len(words) - 1 and words[start] in lexicon.GREETINGS:
            start += 1
        first, rest = words[start], words[start + 1 : start + 3]
        if first in lexicon.AUXILIARIES:
            return bool(rest) and rest[0] in lexicon.SUBJECTS
        if first == "i":
            return not lexicon.WANTING.isdisjoint(rest) and rest[0] != "like"
        return first in lexicon.COMMANDS or first in lexicon.QUESTIONS


class RevisedPiece(Piece):
    """As learned-3 judges a piece. It keeps a subject with its verb across more relative clauses."""

    __slots__ = ()

    def is_tag(self) -> bool:
        """Also "the waiter told us"."""
        has_hearer = len(self.words) > 2 and self.words[-2] == "told" and self.words[-1] in lexicon.AFTER_REPORTING
        return Piece.is_tag(self._replace(words=self.words[:-1]) if has_hearer else self)

    def describes(self) -> bool:
        return super().describes() or (self.mark == COMMA and self.words[0] in lexicon.RELATIVES)

    def is_predicate(self, before: Piece) -> bool:
        """After a relative clause, any word that opens no other kind of piece is taken for the verb."""
        opener = self.words[0]
        if before.words[0] not in lexicon.RELATIVES or opener in lexicon.FINITE:
            return super().is_predicate(before)
        return (
            self.sentence < -1 and self.mark == before.mark and opener not in lexicon.NO_VERBS and opener[-3:] != "ing"
        )
