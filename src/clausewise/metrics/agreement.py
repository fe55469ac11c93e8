"""Does an explanation rank first what people marked?

ACC@n@m is the ATMIX paper's. People's marks are unranked, so every span that a mark overlaps counts as one of their
top m. Token F1, AUPRC and average precision are ERASER's (DeYoung et al., 2020) and count words: each word takes the
score of the span that holds it.
"""

from collections.abc import Sequence

import numpy as np
from sklearn.metrics import precision_recall_curve

from clausewise.core.arrays import Flags, Floats, Numbers, ranking
from clausewise.text import Span, split_words


class Rationale:
    """What people marked in one text, by span and by word."""

    def __init__(self, text: str, spans: Sequence[Span], rationales: Sequence[Span]) -> None:
        words = split_words(text)
        self.spans = _overlapped(len(text), spans, rationales)
        self.words = _overlapped(len(text), words, rationales)
        starts, ends = np.array(spans, dtype=np.int64).reshape(-1, 2).T
        first, last = np.array(words, dtype=np.int64).reshape(-1, 2).T
        holder = np.searchsorted(ends, first, "right")
        self._holder = np.where(np.append(starts, len(text))[holder] < last, holder, len(spans))
        """Each word's span; one past the last for a word in none."""

    @property
    def usable(self) -> bool:
        """Whether any span and any word is marked."""
        return bool(self.spans.any() and self.words.any())

    def measure(self, scores: Floats, share: float) -> dict[str, float]:
        """The metrics of one score a span. Token F1 selects the top spans that come nearest to `share` of the words."""
        order, by_word = ranking(scores), np.append(scores, scores.min() - 1)[self._holder]
        precision, recall, _ = precision_recall_curve(self.words, by_word)
        gained = -np.diff(recall)
        return {
            "acc@1@1": self._accuracy(order, 1),
            "acc@3@3": self._accuracy(order, 3),
            "token_f1": self._token_f1(order, share),
            "auprc": float((gained * (precision[:-1] + precision[1:]) / 2).sum()),
            "average_precision": float((gained * precision[:-1]).sum()),
        }

    def _accuracy(self, order: Numbers, top: int) -> float:
        return float(self.spans[order[:top]].sum() / min(top, self.spans.sum()))

    def _token_f1(self, order: Numbers, share: float) -> float:
        selected = np.cumsum(np.bincount(self._holder, minlength=len(order))[order])
        hits = np.cumsum(np.bincount(self._holder, self.words, len(order))[order])
        last = np.abs(selected - share * len(self.words)).argmin()
        return float(2 * hits[last] / (selected[last] + self.words.sum()))


def _overlapped(length: int, spans: Sequence[Span], marks: Sequence[Span]) -> Flags:
    marked = np.zeros(length + 1, dtype=np.int64)
    for start, end in marks:
        marked[start + 1 : end + 1] = 1
    before = np.cumsum(marked)
    starts, ends = np.array(spans, dtype=np.int64).reshape(-1, 2).T
    return before[ends] > before[starts]
