"""Which words are likely to be abbreviations when a full stop follows, in any language with an alphabet."""

import regex

TITLES = frozenset(
    "dr dra prof hr hrn fr sr sra srta sres mme mlle mr mrs ms dott mgr dhr mevr "  # noqa: SIM905
    "bzw vgl inkl ggf evtl sog aprox env cf vs np tzw ул".split()
)
SHORT_FORMS = frozenset(
    "etc usw ecc enz osv itd itp inc co mio mia abs art tel str min max sek sec vol num núm pág pag fig abb tab "  # noqa: SIM905
    "av avda ave ud uds ee uu ej ex apt dpto dept zzgl exkl excl incl bijv ca ing ul godz esim руб тыс коп стр др "
    "jan janv ene feb febr févr fév mär apr abr avr jun jul juil aug ago sep sept okt oct ott nov dez dec déc "
    "dic".split()
)
_NO_VOWEL = regex.compile(r"(?i)[b-df-hj-np-tv-xzбвгджзклмнпрстфхцчшщ]{2,4}|[\p{Lu}\p{Ll}]")


def is_title(word: str) -> bool:
    """Whether it always stands before another word, as "Dr." and "ca." do."""
    return word.lower() in TITLES


def is_abbreviation(word: str) -> bool:
    """Whether it is a known short form, one letter, or a few letters without a vowel."""
    return word.lower() in SHORT_FORMS or has_no_vowel(word)


def has_no_vowel(word: str) -> bool:
    """Whether it is a few letters that cannot be spoken as a word, or only one."""
    return _NO_VOWEL.fullmatch(word) is not None
