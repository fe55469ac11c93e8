"""Training passages: labelled texts, joined to each other and roughened as people really type."""

from itertools import accumulate
from typing import NamedTuple

from clausewise.text.segmenter.tokens import WORD, masked
from scripts.segmenter.sources import annotated_documents

INSIDE, UNIT, SENTENCE = (0.0, 0.0), (1.0, 0.0), (1.0, 1.0)


class Passage(NamedTuple):
    """Words, the gap before each, and for each the probabilities that a unit and that a sentence start there."""

    gaps: list[str]
    words: list[str]
    labels: list[tuple[float, float]]
    end: str = ""

    @property
    def text(self):
        return "".join(map(str.__add__, self.gaps, self.words)) + self.end

    @property
    def starts(self):
        """Where each word starts in the text."""
        return list(accumulate(len(part) for pair in zip(self.gaps, self.words, strict=True) for part in pair))[::2]


def passage(text, labels=None):
    """A text with `labels` by the offset of a word; any other word is inside a unit."""
    text = masked(text)
    parts = WORD.split(text)
    found = [(labels or {}).get(word.start(), INSIDE) for word in WORD.finditer(text)]
    return Passage(parts[:-1:2], parts[1::2], [SENTENCE, *found[1:]][: len(found)], parts[-1])


def joined(first, second, joint=None, label=SENTENCE):
    """Two passages as one. A `joint` takes the place of the first one's last mark, and its words open the second."""
    if joint is None:
        gaps = [first.end + " " + second.gaps[0], *second.gaps[1:]]
        return Passage(first.gaps + gaps, first.words + second.words, first.labels + second.labels, second.end)
    parts = WORD.split(joint)
    opener = second.words[0] if "." in joint or second.words[0] == "I" else second.words[0].lower()
    return Passage(
        first.gaps + parts[::2] + second.gaps[1:],
        [*first.words, *parts[1::2], opener, *second.words[1:]],
        [*first.labels, label, *[INSIDE] * (len(parts) // 2), *second.labels[1:]],
        second.end,
    )


def roughened(source, rng):
    """A copy without case, without some or all punctuation, or with its marks set apart as by a tokeniser."""
    gaps, words, labels, end = source
    style = rng.random()
    if rng.random() < 0.75:
        words = [word.lower() for word in words]
    elif rng.random() < 0.15:
        words = [word.upper() for word in words]
    if style < 0.6:
        gaps, end = [gap if gap in "'’" or (gap == "-" and style < 0.3) else " " for gap in gaps], ""
    elif style < 0.75:
        gaps = [gap if gap in "'’-" or rng.random() < 0.5 else " " for gap in gaps]
    elif style < 0.85:
        gaps = [" - " if gap == "-" else gap.replace(". ", ", ") for gap in gaps]
    if rng.random() < 0.3:
        return _respelled(Passage(gaps, words, labels, end), apart=rng.random() < 0.3)
    return Passage(gaps, words, labels, end)


def _respelled(source, apart):
    """With "dont" for "don't", or else "do n't"."""
    gaps, words, labels = [], [], []
    for gap, word, label in zip(*source[:3], strict=True):
        if words and gap in ("'", "’") and not apart:
            words[-1] += word
            continue
        if words and gap in ("'", "’") and word == "t" and len(words[-1]) > 2:
            words[-1:], gaps[len(gaps) :], labels[len(labels) :] = [words[-1][:-1], "n"], [" "], [INSIDE]
        gaps.append(gap)
        words.append(word)
        labels.append(label)
    return Passage(gaps, words, labels, source.end)


def annotated(row):
    text = masked(row["text"])
    starts = [WORD.search(text, start, end) for start, end in row["clauses"]]
    return passage(row["text"], {word.start(): UNIT for word in starts if word})


def documents():
    """The annotated sentences, as one list a document."""
    return [[found for row in rows if (found := annotated(row)).words] for rows in annotated_documents()]


def in_turn(documents, rng):
    """One pass over documents, in passages of one to three sentences."""
    for sentences in documents:
        while sentences:
            size = rng.choice([1, 1, 2, 3])
            (found, *rest), sentences = sentences[:size], sentences[size:]
            for sentence in rest:
                found = joined(found, sentence)
            yield found
