"""Which rows are evidence of a change. Copies of a text are often one voice: a row exported twice, or spam."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.special import bdtrc

from clausewise.core.arrays import Flags, Numbers
from clausewise.core.values import text_key

_FEW_COPIES, _CHANCE_OF_A_BURST, _TIMES_AS_COMMON, _SMALL_GROUP = 4, 0.005, 2, 30


def voices(texts: Sequence[str], groups: Numbers) -> tuple[Flags, Flags]:
    """The rows that count, and those that were left out as a burst. `groups` has the number of each row's group.

    A text with few copies counts once, at a copy drawn by lot. One with many, such as "Great app", is what many people
    write, so each copy counts, unless they crowd into one group.
    """
    copies, rng, sizes = defaultdict(list), np.random.default_rng(0), np.bincount(groups)
    for place in rng.permutation(len(texts)).tolist():
        copies[text_key(texts[place])].append(place)
    counts, burst = np.ones(len(texts), bool), np.zeros(len(texts), bool)
    for places in copies.values():
        if len(places) <= _FEW_COPIES:
            counts[places[1:]] = False
        else:
            burst[_burst(np.array(places), groups, sizes)] = True
    return counts & ~burst, burst


def _burst(places: Numbers, groups: Numbers, sizes: Numbers) -> Numbers:
    """The copies by which a text is far commoner in one group than in any other, if that is not chance."""
    counts = np.bincount(groups[places], minlength=len(sizes))
    chances = bdtrc(counts - 1, len(places), sizes / sizes.sum())
    crowded = chances.argmin()
    if chances[crowded] > _CHANCE_OF_A_BURST or len(sizes) == np.count_nonzero(counts) == 2:
        return places[:0]
    usual = np.delete(counts / np.maximum(sizes, _SMALL_GROUP), crowded).max()
    allowed = max(1, round(usual * sizes[crowded]))
    return places[groups[places] == crowded][allowed:] if counts[crowded] > _TIMES_AS_COMMON * allowed else places[:0]
