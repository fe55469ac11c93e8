"""The rows and models that the explanation benchmarks share. Rows that chose a default never score it."""

import gzip
import re
import sys

from benchmarks.common import WORK, data_path, labelled, records
from clausewise.text import split_clauses

REVIEWS = 30
SMALL = "sentence-transformers/all-MiniLM-L6-v2"
SMALL_FOLDER = WORK / "sst2-small"
PINNED = {"learning_rate": 1.5e-4, "batch_size": 32, "dropout": 0.0, "thin_beyond": None, "probe": False}


def scoring_reviews():
    return records("movie-rationales", "dev", REVIEWS)


def choosing_reviews(count):
    return records("movie-rationales", "dev", REVIEWS + count)[REVIEWS:]


def choosing_sentences(count):
    """Training sentences of sst2 with their deciding clause, found by the rule that made sst2-evidence.

    `polarities` holds each clause's label in the treebank, from -2 to 2.
    """
    with gzip.open(data_path("sst-trees/train.txt.gz"), "rt", encoding="utf-8") as file:
        trees = file.read().splitlines()
    rows = []
    for row in records("sst2", "train"):
        clauses = split_clauses(row["text"])
        if len(clauses) < 2:
            continue
        phrases = _phrases(trees[row["tree"]], row["text"])
        polarities = [_polarity(phrases, clause) for clause in clauses]
        support = [value * (1 if row["label"] == "positive" else -1) for value in polarities]
        if max(support) > 0 and support.count(max(support)) == 1:
            deciding = clauses[support.index(max(support))]
            rows.append({**row, "clauses": clauses, "rationales": [deciding], "polarities": polarities})
        if len(rows) == count:
            break
    return rows


def _phrases(tree, text):
    """`(start, end, polarity)` of every node."""
    words = [word.span() for word in re.finditer("[^ ]+", text)]
    phrases, opened, seen = [], [], 0
    for token in re.findall(r"\(\d|\)|[^ ()]+", tree):
        if token[0] == "(":
            opened.append((words[seen][0], int(token[1]) - 2))
        elif token == ")":
            start, polarity = opened.pop()
            phrases.append((start, words[seen - 1][1], polarity))
        else:
            seen += 1
    return phrases


def _polarity(phrases, clause):
    """That of the most polar among the clause's maximal phrases."""
    inside = [phrase for phrase in phrases if clause[0] <= phrase[0] and phrase[1] <= clause[1]]
    reached, maximal = clause[0], [0]
    for start, end, polarity in sorted(inside, key=lambda phrase: (phrase[0], -phrase[1])):
        if start >= reached:
            maximal.append(polarity)
            reached = end
    return max(maximal, key=abs)


def default_model():
    """What `train` gives on sst2 with no flags."""
    from clausewise import TextClassifier

    if not (WORK / "sst2").exists():
        sys.exit("Train the model first: python -m benchmarks.accuracy sst2")
    return TextClassifier.load(WORK / "sst2")


def e5_model():
    """The model on which the methods are compared, with its settings pinned. It is kept in work/."""
    from clausewise import TextClassifier, Transformer

    if not (folder := WORK / "sst2-e5").exists():
        backbone = Transformer("intfloat/e5-small-v2", frozen_layers=6, **PINNED)
        TextClassifier(backbone, "atmix", epochs=2).fit(*labelled("sst2", "train")).save(folder)
    return TextClassifier.load(folder)


def train_small(augment, seed):
    """The small transformer on 2000 rows of sst2, of which a tenth is held out to choose the epoch."""
    from clausewise import TextClassifier, Transformer

    backbone = Transformer(SMALL, frozen_layers=3, **PINNED)
    return TextClassifier(backbone, augment, random_state=seed, epochs=3).fit(*labelled("sst2", "train", 2000))


def small_model():
    """The plainly trained small transformer, kept in work/ after its first use."""
    from clausewise import TextClassifier

    if not SMALL_FOLDER.exists():
        train_small("none", 0).save(SMALL_FOLDER)
    return TextClassifier.load(SMALL_FOLDER)


def column(rows, name):
    return [row.get(name) for row in rows]
