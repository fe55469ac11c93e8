"""Whether a lone full stop ends a clause, judged from the word on each side of it.

- After a title or a Latin shorthand (`Dr.`, `e.g.`), never; after `No.`, `p.` and the like, not before a number.
- After an initial or another abbreviation (`J.`, `U.S.`, `etc.`), only before a word that usually opens a sentence.
- With no space after it, only before such a word or a capitalised one: `good.The` is cut, `amazon.com` is not.

The word lists are English, with a few abbreviations from other European languages. No rule looks further than
a dozen characters, so the cost per full stop is constant.
"""

import regex

from clausewise.text.characters import SPACELESS


def _words(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


_NEVER_FINAL = _words(
    "mr mrs ms mx dr prof rev fr sgt capt lt col gov messrs mme mlle sra dra hr vs cf viz e.g i.e z.b d.h bzw vgl"
)
_SOMETIMES_FINAL = _words(
    "etc inc ltd corp co bros jr sr st mt ft ave blvd rd dept univ gen sen rep approx appt esp incl misc al ph.d "
    "oz lb lbs hrs mins tsp tbsp jan feb apr aug sept oct nov dec calif fla usw ca ggf evtl inkl"
)
_BEFORE_NUMBER = _words("no nos nr vol pp ch fig sec art pt ep op ver min max est mar jun jul sep")
_OPENERS = _words(
    "a after also although as at but he her his how however i if in it its my no now our overall she so still that "
    "the their then there these they this those we what when while why yet you"
)
_DOMAIN_ENDINGS = _words("com org net edu gov io co at in it no so my as")

_BEFORE = regex.compile(r"(?r)(?<![\w'’/*\-])(?P<word>(?:\p{L}{1,2}\.){0,4}\p{L}{1,6})(?P<gap> ?)")
_AFTER = regex.compile(r"""(?P<gap>\s{0,3})["'“‘(]?(?P<word>\p{L}{1,12}|\d)(?P<dot> ?\.)?""")
_SPACELESS = regex.compile(SPACELESS, regex.V1)


def ends_clause(text: str, at: int) -> bool:
    """Whether the full stop `text[at]`, which is not inside a number or an address, ends a clause."""
    after = _AFTER.match(text, at + 1)
    following = after["word"] if after else ""
    if _SPACELESS.match(following):
        return True
    before = _BEFORE.match(text, max(0, at - 20), at)
    word = before["word"].lower() if before else ""
    if word in _NEVER_FINAL:
        return False
    if following.isdigit() and word in _BEFORE_NUMBER:
        return False
    glued = text[at + 1 : at + 2].isalnum()
    is_initial = after is not None and len(following) == 1 and after["dot"] is not None
    opens = following.lower() in _OPENERS and not is_initial
    if before and _is_abbreviation(before["word"]):
        # Pre-tokenised text is often lower-cased too, so there a capital cannot be asked for.
        return opens and (following[0].isupper() or bool(before["gap"])) and not (glued and len(following) == 1)
    if glued:
        return (opens or (len(following) > 1 and following.istitle())) and not _is_domain_ending(following)
    return True


def _is_abbreviation(word: str) -> bool:
    is_initial = len(word) == 1 and word != "I" and word.lower() != word.upper()
    is_dotted = "." in word and len(word.rpartition(".")[2]) == 1
    return is_initial or is_dotted or word.lower() in _SOMETIMES_FINAL


def _is_domain_ending(word: str) -> bool:
    return word in _DOMAIN_ENDINGS or word in ("Com", "Org", "Net")
