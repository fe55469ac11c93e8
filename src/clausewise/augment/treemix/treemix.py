"""TreeMix (Zhang, Yang and Yang, NAACL 2022): swap phrases of constituency trees.

A candidate is a subtree with more than one child that holds between `low` and `high` of its text's words. One
candidate of a random donor replaces one of a random host, whatever their labels. With l host words, r removed and
s inserted, the donor's label weighs `s / (l − r + s)`. The mixes are made once, and each step adds γ times the
loss of a batch of them to the loss of a batch of original rows.

We follow the paper where its code departs from it: the bounds are inclusive, and the splice is by offsets.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from clausewise.augment.treemix.link_grammar import LinkGrammar
from clausewise.augment.treemix.phrases import Phrases, read_tree
from clausewise.augment.treemix.tree_files import TreeFile
from clausewise.core.errors import InputError
from clausewise.core.settings import GIVEN
from clausewise.task.examples import Examples, Origin
from clausewise.text import Span
from clausewise.training.hooks import Augmentation, Augmenter, Selection, TrainingData


@dataclass(kw_only=True)
class TreeMix(Augmenter):
    """Swap phrases between texts.

    Parameters
    ----------
    trees : str, Path, mapping or callable, optional
        A file of bracketed trees, one a line, which are matched to the texts by their words; a mapping from a text to
        its bracketed tree, such as `Dataset.trees()`; or a function from a text to its tree or None. By default,
        English is parsed with link-grammar.
    low, high : float, default=0.1, 0.3
        The bounds on a phrase's share of its text's words.
    gamma : float, default=0.5
        The weight of the mixes' loss.
    copies : int, default=2
        The number of mixes, as a multiple of the training set.

    Examples
    --------
    >>> from clausewise import TextClassifier, TreeMix
    >>> trees = {f"it was very {word}": f"(S (N it) (V was) (P (A very) (A {word})))" for word in ("good", "bad")}
    >>> model = TextClassifier("sanet", TreeMix(trees=trees, high=0.5), epochs=1).fit([*trees] * 4, ["yes", "no"] * 4)
    >>> model.mixes_[0]["donor_share"]
    0.5
    """

    key = "treemix"
    paths = ("trees",)

    trees: str | Path | Mapping[str, str] | Callable[[str], str | None] | None = None
    low: float = 0.1
    high: float = 0.3
    gamma: float = 0.5
    copies: int = 2

    def validate(self) -> None:
        self.check_number("low", 0, 1)
        self.check_number("high", self.low, 1)
        self.check_number("gamma", -1, 10)
        self.check_whole("copies", 1)
        if not (isinstance(self.trees, str | Path | Mapping | None) or callable(self.trees)):
            raise InputError(f"treemix's trees must be a file, a mapping or a function, not {self.trees!r}.")

    def check_machine(self) -> None:
        if self.trees == GIVEN:
            raise InputError("A saved model does not keep TreeMix's trees. Set augment again to train it anew.")
        if self.trees is None:
            LinkGrammar.check()

    def start(self, data: TrainingData) -> Augmentation:
        return PhraseMixer(data, self)


def candidates(tree: Phrases, low: float, high: float) -> list[Span]:
    """The ranges of words that may leave or arrive."""
    return [(start, end) for start, end in tree.phrases if low <= (end - start) / len(tree.words) <= high]


def splice(host: str, host_tree: Phrases, out: Span, donor: str, donor_tree: Phrases, into: Span) -> tuple[str, float]:
    """The host with its words `out` replaced by the donor's words `into`, and the weight of the donor's label."""
    phrase = donor[donor_tree.words[into[0]][0] : donor_tree.words[into[1] - 1][1]]
    text = host[: host_tree.words[out[0]][0]] + phrase + host[host_tree.words[out[1] - 1][1] :]
    removed, inserted = out[1] - out[0], into[1] - into[0]
    return text, inserted / (len(host_tree.words) - removed + inserted)


class PhraseMixer(Augmentation):
    """Parses once; each epoch takes the next part of one fixed set of mixes."""

    def __init__(self, data: TrainingData, settings: TreeMix) -> None:
        super().__init__(data)
        self.settings = settings
        source, trees = self._parse()
        self.trees = {row: tree for row, tree in enumerate(trees) if tree is not None}
        found = {row: candidates(tree, settings.low, settings.high) for row, tree in self.trees.items()}
        self.candidates = {row: spans for row, spans in found.items() if spans}
        self.skipped = {"unparsed": len(trees) - len(self.trees), "no_phrase": len(self.trees) - len(self.candidates)}
        summary = (
            f"{self.skipped['unparsed']:,} of {len(trees):,} rows have no tree from {source}, and "
            f"{self.skipped['no_phrase']:,} more have no phrase of "
            f"{settings.low:.0%} to {settings.high:.0%} of their words"
        )
        if len(self.candidates) < 2:
            raise InputError(f"TreeMix has nothing to mix: {summary}. Raise treemix:high=, or choose another method.")
        data.reporter.note(f"TreeMix: {summary}.")

    def identity(self) -> list[Any]:
        return list(self.candidates.items())

    def select(self, epoch: int, rng: np.random.Generator) -> Selection:
        # Drawing each part again from its own seed gives the same fixed set without keeping it.
        rng = np.random.default_rng([self.data.seed, epoch % self.settings.copies])
        rows, texts = list(self.candidates), self.data.examples.texts
        mixes = []
        for _ in texts:
            host, donor = (rows[place] for place in rng.choice(len(rows), 2, replace=False))
            out, into = (self.candidates[row][rng.integers(len(self.candidates[row]))] for row in (host, donor))
            text, share = splice(texts[host], self.trees[host], out, texts[donor], self.trees[donor], into)
            mixes.append((text, host, donor, share))
        return Selection(
            self._examples(*map(list, zip(*mixes, strict=True))), len(texts), self.skipped, self.settings.gamma
        )

    def _examples(self, texts: list[str], hosts: list[int], donors: list[int], shares: list[float]) -> Examples:
        rows, task, share = self.data.examples, self.data.network.task, np.array(shares)[:, None]
        given = rows.take(donors)
        soft = (1 - share) * rows.take(hosts).targets(task) + share * given.targets(task)
        origins = map(Origin, rows.take(hosts).texts, given.texts, task.decode(given.labels), shares)
        return rows.rewritten(hosts, texts, soft=list(soft), origins=list(origins))

    def _parse(self) -> tuple[str, list[Phrases | None]]:
        texts, given = self.data.examples.texts, self.settings.trees
        if given is None:
            with self.data.reporter.stage("Parsing", len(texts)) as advance:
                return "link-grammar", LinkGrammar().parse(texts, advance)
        find: Callable[[str], str | None]
        if isinstance(given, str | Path):
            source, find = Path(given).name, TreeFile(Path(given).expanduser()).get
        else:
            source, find = ("the data", given.get) if isinstance(given, Mapping) else ("the given parser", given)
        return source, [read_tree(text, tree) if (tree := find(text)) else None for text in texts]
