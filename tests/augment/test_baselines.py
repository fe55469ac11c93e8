"""Mixup, TMix, SSMix and TreeMix on hand-sized cases."""

import shutil
from dataclasses import dataclass, field

import needs
import numpy as np
import pytest
import tiny
import torch

from clausewise import InputError, Mixup, SSMix, TextClassifier, TMix, TreeMix
from clausewise.augment import ssmix, tmix
from clausewise.augment.treemix import treemix
from clausewise.augment.treemix.phrases import read_tree
from clausewise.training.hooks import Batch

PAIR = ["the film was great , we took the bus .", "the plot was dull"]


class Fixed:
    """A generator that draws λ = 0.25, the given layer, and the reverse order."""

    def __init__(self, layer=None):
        self.layer = layer

    def beta(self, *_):
        return 0.25

    def choice(self, layers):
        assert self.layer in layers
        return self.layer

    def permutation(self, count):
        return np.arange(count)[::-1]


@dataclass(frozen=True)
class Watched(Batch):
    """Keeps what reaches the loss."""

    seen: list = field(default_factory=list)

    def loss(self, vectors=None):
        vectors = self.vectors() if vectors is None else vectors
        value = super().loss(vectors)
        self.seen.append((vectors.detach(), self.targets, value.item()))
        return value


def data_for(model, texts=PAIR):
    return tiny.training_data(model.predictor_, texts, np.arange(len(texts)) % 2)


def batch_of(data, rng):
    targets, weights = (values.to(data.network.encoder.device) for values in (torch.eye(2), torch.ones(2, 1)))
    return Watched(data.network, data.examples, [[ids] for ids in data.tokens], targets, weights, None, rng)


def step(method, model, rng=None):
    batch = batch_of(data := data_for(model), rng)
    return method.start(data).loss(batch).item(), batch


def test_mixup_blends_vectors_and_labels_alike(trained):
    _, batch = step(Mixup(), trained("textcnn"), Fixed())
    ((vectors, labels, _),) = batch.seen
    first, second = trained("textcnn").embed(PAIR)
    np.testing.assert_allclose(vectors[0].cpu(), 0.25 * first + 0.75 * second, atol=1e-5)
    assert labels.tolist() == [[0.25, 0.75], [0.75, 0.25]]


def test_tmix_blends_hidden_states_under_both_masks_and_favours_the_host(trained):
    data = data_for(trained("albert"))
    encoder, backbone, (long, short) = data.network.encoder, data.network.backbone, data.tokens
    mixer, batch = TMix().start(data), batch_of(data, Fixed(layer=1))
    mixer.layers = [1]
    mixer.loss(batch)
    ((vectors, labels, _),) = batch.seen
    (host, _), (partner, mask) = encoder.hidden([short], 1), encoder.hidden([long], 1)
    blend = 0.25 * partner
    blend[:, : host.shape[1]] += 0.75 * host
    torch.testing.assert_close(vectors[1], backbone.pool(backbone.run_layers(blend, mask, 1, 2), mask)[0].detach())
    assert labels.tolist() == [[0.75, 0.25], [0.25, 0.75]]


@pytest.mark.parametrize(
    ("depth", "frozen", "layers"), [(12, 0, [7, 9, 12]), (12, 8, [9, 12]), (6, 3, [4, 5, 6]), (1, 0, [1]), (2, 2, [])]
)
def test_tmix_picks_among_the_layers_that_train(depth, frozen, layers):
    assert tmix.mixing_layers(depth, frozen) == layers


def test_ssmix_overwrites_the_least_salient_window_with_the_most_salient():
    host, donor = np.arange(10), np.arange(100, 105)
    mixed, share = ssmix.splice(host, np.array([0, 9, 9, 9, 1, 1, 9, 9, 9, 9]), donor, np.array([9, 0, 6, 6, 0]), 0.2)
    assert (mixed.tolist(), share) == ([0, 1, 2, 3, 102, 103, 6, 7, 8, 9], 0.2)


def test_ssmix_takes_one_token_at_least_and_none_from_a_short_donor():
    mixed, share = ssmix.splice(np.arange(4), np.array([2, 1, 2, 2]), np.array([7]), np.ones(1), 0.1)
    assert (mixed.tolist(), share) == ([0, 7, 2, 3], 0.25)
    mixed, share = ssmix.splice(np.arange(4), np.ones(4), np.array([7]), np.ones(1), 0.5)
    assert (mixed.tolist(), share) == ([0, 1, 2, 3], 0)


def test_ssmix_mixes_both_ways_and_averages_with_the_plain_loss(trained):
    loss, batch = step(SSMix(), trained("bert"))
    _, plain, mixed = batch.seen
    np.testing.assert_allclose(mixed[1].cpu(), [[0.9, 0.1], [0.25, 0.75]])
    assert loss == pytest.approx((plain[2] + mixed[2]) / 2)
    assert [len(values) for values in ssmix.saliency(batch)] == [10, 4]


def test_ssmix_gives_three_eighths_of_the_epochs_to_plain_training(backbone):
    model = TextClassifier(backbone("textcnn"), "ssmix", epochs=8).fit(*tiny.reviews(20))
    assert [bool(record["mixed_rows"]) for record in model.history_] == [False] * 3 + [True] * 5


HOST = "the old dog saw the old dog by a tree"
HOST_TREE = "(S (NP (D the) (A old) (N dog)) (VP (V saw) (NP (D the) (A old) (N dog)) (PP (P by) (NP (D a) (N tree)))))"


def test_treemix_bounds_are_inclusive_and_single_words_never_count():
    tree = read_tree(HOST, HOST_TREE)
    assert treemix.candidates(tree, 0.1, 0.3) == [(0, 3), (4, 7), (7, 10), (8, 10)]
    assert treemix.candidates(tree, 0.1, 0.29) == [(8, 10)]


def test_treemix_splices_by_offsets_and_weighs_by_words():
    donor = read_tree("two cats sleep", "(S (NP (D two) (N cats)) (V sleep))")
    text, share = treemix.splice(HOST, read_tree(HOST, HOST_TREE), (4, 7), "two cats sleep", donor, (0, 2))
    assert (text, share) == ("the old dog saw two cats by a tree", 2 / 9)


def test_treemix_makes_one_fixed_set_and_counts_rows_without_a_tree(trained, tmp_path):
    texts = list(dict.fromkeys(tiny.reviews(12)[0]))
    (tmp_path / "trees").write_text("\n".join(map(tiny.tree, reversed(texts[2:]))))
    mixer = TreeMix(trees=tmp_path / "trees", high=0.5).start(data_for(trained("sanet"), texts))
    first, second, third = (mixer.select(epoch, np.random.default_rng(epoch)) for epoch in range(3))
    assert first.examples.texts == third.examples.texts != second.examples.texts
    assert len(first.examples) == len(texts)
    assert first.skipped == {"unparsed": 2, "no_phrase": 0}
    assert not {text for origin in first.examples.origins for text in origin[:2]} & set(texts[:2])


def test_treemix_with_no_weight_on_its_mixes_is_plain_training(backbone):
    def fit(augment):
        model = TextClassifier(backbone("bert"), augment, epochs=1, precision="fp32").fit(*tiny.reviews(20))
        return model.embed(PAIR)

    plain = fit("none")
    np.testing.assert_allclose(fit(TreeMix(trees=tiny.tree, high=0.5, gamma=0)), plain, atol=1e-5)
    assert not np.allclose(fit(TreeMix(trees=tiny.tree, high=0.5)), plain, atol=1e-3)


@pytest.mark.slow
def test_treemix_parses_an_ordinary_file(backbone, tmp_path, monkeypatch):
    needs.require(shutil.which("link-parser"), "link-grammar")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    texts, labels = tiny.reviews(8)
    model = TextClassifier(backbone("sanet"), "treemix", epochs=1).fit(texts, labels)
    assert any(mix["text"] not in texts for mix in model.mixes_)
    assert any("from link-grammar" in note for note in model.notes_)


def test_treemix_says_how_to_get_its_parser(backbone, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match=r"install.*link-grammar"):
        TextClassifier(backbone("sanet"), "treemix").fit(*tiny.reviews(8))
