import gzip
import json
from itertools import islice

import needs
import pytest

from clausewise.augment.treemix.phrases import Phrases, read_tree
from clausewise.core.errors import InputError


def leaves(text, tree):
    return [text[start:end] for start, end in read_tree(text, tree).words]


def test_only_subtrees_with_several_children_are_phrases():
    tree = "(ROOT\n  (S (NP (NP (DT The) (NN plot))) (VP (VBZ is) (ADJP (JJ thin))) (. .)))"
    assert read_tree("The plot is thin.", tree) == Phrases(
        words=((0, 3), (4, 8), (9, 11), (12, 16), (16, 17)), phrases=((0, 2), (0, 5), (2, 4))
    )


def test_sentiment_labels_are_not_leaves():
    assert read_tree("2 good 2", "(3 (2 2) (3 (3 good) (2 2)))") == Phrases(((0, 1), (2, 6), (7, 8)), ((0, 3), (1, 3)))


def test_several_trees_are_the_sentences_of_one_text():
    trees = "( (S (VB Go) (. !)))\n( (S (VB Go) (RB now)))"
    assert read_tree("Go!\nGo now", trees) == Phrases(((0, 2), (2, 3), (4, 6), (7, 10)), ((0, 2), (2, 4)))


@pytest.mark.parametrize(
    ("text", "written", "expected"),
    [
        ("(a/b) [*]", r"-LRB- a\/b -RRB- -lsb- \* -RSB-", ["(", "a/b", ")", "[", "*", "]"]),
        ("-LRB- a", "-LRB- a", ["-LRB-", "a"]),
        ('"Don’t" “go”', "`` do n't '' `` go ''", ['"', "Do", "n’t", '"', "“", "go", "”"]),
        ("so—well… ok", "so -- well ... ok", ["so", "—", "well", "…", "ok"]),
        ("2 1/2 stars", "2\xa01\\/2 stars", ["2 1/2", "stars"]),
    ],
)
def test_leaves_are_found_despite_the_tokeniser(text, written, expected):
    assert leaves(text, f"(S {written})") == expected


def test_leaves_that_are_not_in_the_text_are_dropped():
    tree = "(S (NP (-NONE- *)) (VP (VB Visit) (NP (NNP U.S.) (. .))))"
    assert read_tree("Visit U.S.", tree) == Phrases(((0, 5), (6, 10)), ((0, 2),))


def test_depth_is_unlimited():
    depth = 5000
    tree = read_tree("a " * depth, "(X a " * depth + ")" * depth)
    assert tree.phrases == tuple((first, depth) for first in range(depth - 1))


@pytest.mark.parametrize("tree", ["", "()", "good film", "(S good film", "(S good film))", "(S good) film", None])
def test_a_malformed_tree_is_refused(tree):
    with pytest.raises(InputError, match="malformed"):
        read_tree("good film", tree)


@pytest.mark.parametrize("tree", ["(S bad film)", "(S good)", "(S film)", "(S good film indeed)"])
def test_another_texts_tree_is_refused(tree):
    with pytest.raises(InputError, match="not the text's"):
        read_tree("good film", tree)


def test_the_sentiment_treebank_aligns():
    with gzip.open(needs.shared("data/sst-trees/train.txt.gz"), "rt", encoding="utf-8") as file:
        trees = file.readlines()
    with gzip.open(needs.shared("data/sst5/train.jsonl.gz"), "rt", encoding="utf-8") as file:
        for row in map(json.loads, islice(file, 2000)):
            assert leaves(row["text"], trees[row["tree"]]) == row["text"].split(" ")
