"""Which legacy code page some bytes are in.

Each usual page is scored by how much its reading looks like a language that is written in it. charset-normalizer
decides only where none fits: alone, it mistakes short files and mostly English ones, and gives up at one bad byte.
"""

import re
from collections import Counter
from collections.abc import Iterable

_SAMPLE_BYTES = 6000
_WORD = re.compile(rb'[^\s,;"]+')
_PUNCTUATION = set("\xa0‘’‚“”„–—…•€£°«»¿¡©®™´§×½№،؟؛")
_WESTERN = ("àâçéèêëîïôùûœ", "äöüßé", "áéíóúñü", "áàâãçéêíóôõú", "àèéìòù", "åäöé", "æøåé")
_LATIN = {
    "cp1252": _WESTERN,
    "cp1250": ("ąćęłńóśźż", "áčďéěíňóřšťúůýž", "áäčďéíľňóôšťúýž", "áéíóöőúüű", "ăâîşţ", "čćđšž"),
    "cp1254": ("çğıİöşüâ",),
    "cp1257": ("ąčęėįšųūž", "āčēģīķļņšūž"),
    "iso8859-2": ("ąćęłńóśźż", "áčďéěíňóřšťúůýž", "čćđšž"),
    "mac-roman": _WESTERN,
    "cp850": _WESTERN,
}
# The commonest letters of each script, and the range of all its letters.
_CYRILLIC = ("оеаинтсрвлкмдпуі", "\u0400", "\u04ff")
_SCRIPTS = {
    "cp1251": _CYRILLIC,
    "koi8-r": _CYRILLIC,
    "cp866": _CYRILLIC,
    "cp1253": ("αοιετσνηυρπκμλςάίόέή", "\u0386", "\u03ce"),
    "cp1255": ("יוהלארמתבשנם", "\u05d0", "\u05ea"),
    "cp1256": ("اليمونرتبةعده", "\u0621", "\u06d2"),
    "cp874": ("านรอกเงมย่้วดทีลัสบ", "\u0e01", "\u0e4d"),
}
# The commonest characters of each language, and the part of a national standard that holds the usual ones.
_HAN = "的一是不了在有人我他中大上到也很好就都和要你太可以用得差真多没沒这這个個们們来來说說还還时時服务務品"
_KANA = "".join(map(chr, range(0x3041, 0x30FD)))
_HANGUL = "이다는에을가하고지의로요서한도기은사어리니나있그아를수정습좋너무해게시만없"
_IDEOGRAPHIC = {
    "gb18030": (_HAN, "gb2312", b"\xb0\xa1", b"\xd7\xf9"),
    "cp950": (_HAN, "big5", b"\xa4\x40", b"\xc6\x7e"),
    "cp932": (_KANA, "shift_jis", b"\x88\x9f", b"\x98\x72"),
    "euc-jp": (_KANA, "euc_jp", b"\xb0\xa1", b"\xcf\xd3"),
    "cp949": (_HANGUL, "euc_kr", b"\xb0\xa1", b"\xc8\xfe"),
}


def guess_code_page(chunks: Iterable[bytes]) -> str:
    """The likeliest encoding of bytes that are not UTF-8."""
    sample = _foreign_words(chunks)
    scores = {page: _score(sample.decode(page, "replace"), page) for page in (*_LATIN, *_IDEOGRAPHIC, *_SCRIPTS)}
    # Windows-1252 is by far the commonest, so another page needs more evidence than a word or two can give.
    high_bytes = max(1, sum(byte > 127 for byte in sample))
    scores["cp1252"] += 0.03 + 0.5 / high_bytes
    best = max(scores, key=scores.__getitem__)
    if scores[best] >= 0.6 or high_bytes < 0.3 * len(sample):
        return best if scores[best] >= 0.75 or best not in _LATIN else "cp1252"
    from charset_normalizer import from_bytes

    match = from_bytes(sample).best()
    return match.encoding if match and not match.encoding.startswith("utf") else best


def _foreign_words(chunks: Iterable[bytes]) -> bytes:
    """Distinct words with a byte beyond ASCII. Only these tell pages apart."""
    words: dict[bytes, None] = {}
    size = 0
    for chunk in chunks:
        for word in () if chunk.isascii() else _WORD.findall(chunk):
            if not word.isascii() and word not in words:
                words[word] = None
                size += len(word)
                if size >= _SAMPLE_BYTES:
                    return b" ".join(words)[: 2 * _SAMPLE_BYTES]
    return b" ".join(words)


def _score(text: str, page: str) -> float:
    """From 0 to 1: the mean plausibility of the characters beyond ASCII."""
    counts = Counter(char for char in text if not char.isascii())
    total = counts.total() or 1
    if page in _IDEOGRAPHIC:
        return sum(count * _ideograph(char, page) for char, count in counts.items()) / total
    marks = sum(count for char, count in counts.items() if char in _PUNCTUATION)
    # In any language, a capital seldom follows a small letter, and a currency sign seldom splits a word.
    odd = sum(
        (before.islower() and char.isupper() and not (before + char).isascii())
        or (char in _PUNCTUATION and char not in "’´–—…\xa0" and before.isalpha() and after.isalpha())
        for before, char, after in zip(text, text[1:], text[2:] + " ", strict=False)
    )
    if page in _LATIN:
        odd += sum(len(run) for run in re.findall(r"[^\x00-\x7f]{4,}|(?<!\S)[^\x00-\x7f]{2,3}(?!\S)", text))
        letters = max(
            sum(count * _latin(char, alphabet, page) for char, count in counts.items()) for alphabet in _LATIN[page]
        )
    else:
        common, first, last = _SCRIPTS[page]
        odd += len(re.findall(f"[A-Za-z][{first}-{last}]|[{first}-{last}](?=[A-Za-z])", text))
        odd += len(re.findall(r"[ךםןףץς]\w", text))  # final forms inside a word
        letters = sum(
            count * (1 if char in common else 0.55) for char, count in counts.items() if first <= char <= last
        )
    return (marks + letters - odd) / total


def _latin(char: str, alphabet: str, page: str) -> float:
    if char in alphabet or char.lower() in alphabet:
        return 1 if char.islower() else 0.9
    # English texts borrow words from all Western languages at once.
    return 0.8 if page == "cp1252" and any(char.lower() in other for other in _WESTERN) else 0


def _ideograph(char: str, page: str) -> float:
    common, standard, first, last = _IDEOGRAPHIC[page]
    if char in common or char in "，。、！？：；（）「」“”…～":
        return 1
    return 0.82 if first <= char.encode(standard, "ignore") <= last else 0
