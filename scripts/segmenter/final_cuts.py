"""From English discourse units to the final cuts, which the multilingual networks learn."""

import numpy as np

from clausewise.text.segmenter import lexicon
from clausewise.text.segmenter.english import WordScores
from clausewise.text.segmenter.joining import clause_starts
from clausewise.text.segmenter.tokens import COMMA, SPACE, tokenize
from scripts.segmenter.remarks import Remark


def final_cuts(passages):
    """Remarks from passages whose labels are units and sentences.

    The English rules take cuts back. So does this, where neither a mark nor a joining word stands at the cut: other
    languages set such clauses off with commas, and would lose their subjects there.
    """
    tokens = tokenize([passage.text for passage in passages])
    chances = np.array([label[:2] for passage in passages for label in passage.labels]).clip(0.01, 0.99)
    cuts = np.zeros(len(chances), np.float32)
    cuts[clause_starts(tokens, WordScores(*np.log(chances / (1 - chances)).T))] = 1
    for word in np.flatnonzero(cuts).tolist():
        opener, mark = tokens.words[word], tokens.marks[word]
        is_bare = mark == SPACE and not tokens.brackets[word] and chances[word, 1] < 0.5
        if is_bare and opener not in lexicon.LINKS | {"although", "by", "without"}:
            cuts[word] = np.nan if opener in ("to", "in") else 0
        elif mark == COMMA and opener in lexicon.DEPENDENT:
            cuts[word] = np.nan
    return [Remark.of(*pair) for pair in zip(passages, np.split(cuts, tokens.firsts[1:-1]), strict=True)]
