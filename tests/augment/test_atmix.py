"""ATMIX on a model small enough to work out by hand: R is the mean of two-dimensional word vectors."""

import math
from collections import Counter
from types import SimpleNamespace

import needs
import numpy as np
import pytest
import tiny
import torch

from clausewise import ATMix, InputError, TextClassifier
from clausewise.augment import dsa
from clausewise.augment.clause_mixer import Candidate
from clausewise.augment.synonyms.wordnet import WordNet
from clausewise.backbones.base import Backbone
from clausewise.backbones.encoder import TorchEncoder
from clausewise.backbones.word_table import learn_vocabulary
from clausewise.explain.attention import attention
from clausewise.model.predictor import Head, Predictor
from clausewise.task import Task

# The first coordinate speaks for class 1 and against class 0; the second is about neither.
WORDS = {"superb": (8, 0), "awful": (-6, 0), "nice": (2, 0), "okay": (1, 1), "long": (0, 1), "poor": (-1, 0)}
ROWS = [
    ("nice, awful!", 1),  # Misclassified, because of its second clause.
    ("superb, nice.", 1),
    ("okay; superb.", 1),
    ("long, superb.", 1),
    ("awful, poor.", 0),
    ("awful", 1),  # Misclassified, with one clause.
]


class Bag(Backbone):
    """Punctuation has no vector."""

    def __init__(self):
        super().__init__()
        self.width, self.tokenizer = 2, learn_vocabulary([" ".join(WORDS)], 1, None)
        self.table = torch.nn.Parameter(torch.zeros(len(WORDS) + 2, 2), requires_grad=False)
        for word, vector in WORDS.items():
            self.table[self.tokenizer.tokenizer.token_to_id(word)] = torch.tensor(vector, dtype=torch.float32)

    def embed_tokens(self, ids):
        return self.table[ids]

    def from_embeddings(self, states, mask):
        return states.sum(1) / states.any(-1).sum(1, keepdim=True).clamp(min=1)

    def architecture(self):
        return {}


def bag(weight=((-1, 0), (1, 0))):
    return Predictor(
        TorchEncoder(Bag()), Head.of(np.array(weight), np.zeros(len(weight))), Task.choice([*range(len(weight))])
    )


def select(rows=ROWS, model=None, **settings):
    """The selection, with each mix's text, the rows of its target and donor, and its score."""
    texts, labels = zip(*rows, strict=True)
    found = (
        ATMix(unit="punctuation", **settings)
        .start(tiny.training_data(model or bag(), texts, labels))
        .select(1, np.random.default_rng(0))
    )
    made = zip(found.examples.texts, found.examples.origins, strict=True)
    mixes = [
        Candidate(text, texts.index(origin.target), texts.index(origin.donor), origin.score) for text, origin in made
    ]
    return SimpleNamespace(mixes=mixes, targets=found.targets, skipped=found.skipped)


def test_the_attention_formula():
    scores = attention(np.array([[1.0, 0, 0, 0], [0, 1, 0, 0]]), np.array([2 * math.log(3), 0, 0, 0]))
    assert scores == pytest.approx([0.75, 0.25])


def test_the_top_clause_leaves_the_donors_lowest_arrives_and_dsa_ranks_by_cosine():
    selection = select(mixnum=5, shortlist=None)
    assert [(mix.text, mix.target, mix.donor) for mix in selection.mixes] == [
        ("nice, nice!", 0, 1),
        ("nice, okay!", 0, 2),
        ("nice, long!", 0, 3),
    ]
    # R moves from (-2, 0) to (2, 0), (1.5, 0.5) and (1, 0.5); W's row is (1, 0).
    expected = [1, 3.5 / math.hypot(3.5, 0.5), 3 / math.hypot(3, 0.5)]
    assert [mix.score for mix in selection.mixes] == pytest.approx(expected)
    assert (selection.targets, selection.skipped) == (2, {"one_clause": 1, "no_donor": 0})


def test_ascent_prefers_the_hardest_candidate():
    assert [mix.text for mix in select(mixnum=1, selection="ascent").mixes] == ["nice, long!"]


def test_the_ascent_direction_is_the_loss_gradient():
    model = bag([[0.5, 1], [-1, 0.2], [0.1, -2]])
    vector = torch.tensor([0.3, -1.2], requires_grad=True)
    torch.nn.functional.cross_entropy(torch.tensor(model.head.weight) @ vector, torch.tensor(2)).backward()
    towards = dsa.direction(model, vector.detach().numpy(), 2, "ascent")
    assert dsa.cosines(vector.grad.numpy()[None], np.zeros(2), towards) == pytest.approx([1])


def test_random_selection_scores_nothing():
    assert [mix.score for mix in select(selection="random").mixes] == [None, None]


def test_a_shortlist_of_one_finds_the_exact_best_and_encodes_only_that():
    assert select(mixnum=1, shortlist=1).mixes == select(mixnum=1, shortlist=None).mixes


def test_screening_keeps_most_of_the_exact_gain_on_a_real_backbone(trained, family):
    texts, labels = tiny.reviews(120, seed=3, noise=0.15)
    rows, model = list(zip(texts, [int(label == "good") for label in labels], strict=True)), trained(family).predictor_
    exact, screened = (
        [m.score for m in select(rows, model, shortlist=size, max_uses=None).mixes] for size in (None, 8)
    )
    assert len(exact) == len(screened) > 10
    assert (np.array(screened) <= np.array(exact) + 1e-3).all()
    assert np.mean(screened) > np.mean(exact) - 0.05


@pytest.mark.parametrize(("targets", "expected"), [("correct", {1, 2, 3}), ("all", {0, 1, 2, 3})])
def test_other_targets(targets, expected):
    selection = select(targets=targets)
    assert {mix.target for mix in selection.mixes} == expected
    assert selection.skipped["no_donor"] == 1  # Row 4 is the only donor of its class, and not its own.


def test_donors_with_several_clauses_come_first_and_limits_hold():
    assert {mix.donor for mix in select([*ROWS[:2], *[("superb", 1)] * 9], donors=1).mixes} == {1}
    assert select(targets="all", max_targets=3).targets == 3


def weights_by_class(rows, **settings):
    data = tiny.training_data(bag(), *zip(*rows, strict=True))
    found = ATMix(unit="punctuation", **settings).start(data).select(1, np.random.default_rng(0)).examples
    return np.bincount(found.labels).tolist(), np.bincount(found.labels, found.weights).tolist()


def test_the_mixes_of_a_target_count_as_one_row_and_keep_the_classes_shares():
    donors = [(f"superb, {word}.", 1) for word in ("nice", "okay", "long")]
    donors += [(f"awful, {word}.", 0) for word in ("poor", "okay", "long", "nice", "awful")]
    rows = [*donors, ("poor, superb!", 0), *((f"{word}, awful!", 1) for word in ("nice", "okay", "long"))]
    assert weights_by_class(rows) == ([2, 6], pytest.approx([2, 2]))  # Four targets, and six rows of each class.
    assert weights_by_class(rows, balance=False) == ([2, 6], [2, 6])


def test_the_mixes_of_a_rare_class_count_in_full():
    rows = [*((f"superb, {word}.", 1) for word in ("nice", "okay", "long")), *[("awful, poor.", 0)] * 24]
    (_, mixes), (_, weight) = weights_by_class(rows, targets="rare")
    assert weight == mixes > 0


@pytest.mark.parametrize(("max_uses", "low", "high"), [(1, 0, 1 / 3), (None, 0.6, 1)])
def test_the_cap_keeps_dsa_from_choosing_the_same_few_donors(max_uses, low, high):
    targets = [(f"nice{'!' * count}, awful", 1) for count in range(30)]
    strong = [(f"superb, superb{' nice' * count}", 1) for count in range(1, 6)]
    weak = [(f"superb, okay{' long' * count}", 1) for count in range(150)]
    mixes = select(targets + strong + weak, max_uses=max_uses).mixes
    assert len(mixes) == 60
    assert low <= sum(count for _, count in Counter(mix.donor for mix in mixes).most_common(10)) / 60 <= high


def test_a_class_that_is_never_predicted_takes_the_rows_nearest_to_correct_as_donors():
    rows = [("awful, long", 1), ("awful, poor okay", 1), ("poor, long", 1), ("poor, long long", 1)]
    mixes = select(rows, mixnum=1, max_uses=None).mixes
    assert {mix.target for mix in mixes} >= {0, 1}
    assert {mix.donor for mix in mixes} <= {2, 3}


def test_a_class_with_only_one_clause_targets_has_the_donors_clause_added():
    selection = select([("poor.", 1), ("superb, nice.", 1)])
    assert ([mix.text for mix in selection.mixes], selection.skipped["one_clause"]) == (["poor. nice."], 0)


@pytest.mark.parametrize(("compared", "expected"), [("vectors", "nice, poor"), ("logits", "long, nice")])
def test_attention_by_logits_ignores_what_tells_no_class_apart(compared, expected):
    rows = [("long, poor", 1), ("superb, nice", 1)]
    model = bag()
    model.encoder.backbone.table[model.tokenizer.tokenize(["long"])[0]] *= 5
    assert [mix.text for mix in select(rows, model, attention=compared).mixes] == [expected]


def test_a_class_without_donors_is_skipped():
    selection = select([ROWS[0], ROWS[4]])
    assert (selection.mixes, selection.skipped["no_donor"]) == ([], 1)


def test_synonyms_change_the_text_that_is_scored():
    try:
        WordNet.load()
    except InputError:
        needs.require(False, "wordnet-base")
    mixes = select(synnum=2).mixes
    assert not {mix.text for mix in mixes} & {mix.text for mix in select(mixnum=5).mixes}
    moves = bag().encoder.represent([mix.text for mix in mixes]) - [-2, 0]
    assert [mix.score for mix in mixes] == pytest.approx([x / max(math.hypot(x, y), 1e-12) for x, y in moves])


def test_each_epoch_trains_on_its_own_mixes_alone_and_donors_share_the_label(backbone):
    texts, labels = tiny.reviews(80, noise=0.25)
    settings = backbone("textcnn", learning_rate=0.02, dropout=0, batch_size=4)
    model = TextClassifier(settings, "atmix", epochs=4).fit(texts, labels)
    counts = [sum(mix["epoch"] == epoch for mix in model.mixes_) for epoch in (1, 2, 3, 4)]
    assert counts[0] == 0 < min(counts[1:])
    assert [record["mixed_rows"] for record in model.history_] == counts
    assert [record["rows"] - model.training_["rows"] for record in model.history_] == counts
    assert all(mix["donor_label"] == mix["label"] and mix["target"] in texts for mix in model.mixes_)
    good = sum(mix["label"] == "good" for mix in model.mixes_ if mix["epoch"] == 4)
    assert model.history_[3]["class_ratio"].get("good", 0) == pytest.approx(good / counts[3])
