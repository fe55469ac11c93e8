"""Names, given spans, the alignment of spans with tokens, and the result's shape."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from clausewise.core.errors import InputError
from clausewise.explain.run import check, explain
from clausewise.explain.subject import align


@pytest.mark.parametrize(
    ("method", "unit", "message"),
    [
        ("lime", "clause", "method must be one of auto, combined"),
        ("auto", "token", "unit must be one of clause, word"),
        ("gradients", "word", "exported model"),
        ("cam", "word", "exported model"),
    ],
)
def test_an_impossible_request_is_refused_before_any_work(lexicon, method, unit, message):
    model = lexicon()
    with pytest.raises(InputError, match=message):
        explain(model, ["great"], method=method, unit=unit)
    assert model.encoder.read == []


def test_cam_is_refused_without_a_max_pool(sure):
    with pytest.raises(InputError, match="sanet or textcnn"):
        check(sure("bert").predictor_, "cam", "word")


@pytest.mark.parametrize(
    ("clauses", "message"),
    [
        ([None], "1 entries for 2 texts"),
        ("0-5", "one list of"),
        ([None, "[[0, 5]]"], "row 2 must be a list"),
        ([None, [0, 5]], "row 2 must be .start, end. pairs"),
        ([None, [[0, 5, 7]]], "whole numbers"),
        ([None, [[0, 2.5]]], "whole numbers"),
        ([None, [[False, True]]], "whole numbers"),
        ([None, [[0, float("inf")]]], "whole numbers"),
        ([None, [[0, 12]]], "text of 11 characters"),
        ([None, [[-1, 5]]], "from 0"),
        ([None, [[5, 5]]], "start before end"),
        ([None, [[4, 11], [0, 5]]], r"overlap: \[0, 5\] and \[4, 11\]"),
    ],
)
def test_wrong_clauses_are_refused(lexicon, clauses, message):
    with pytest.raises(InputError, match=message):
        explain(lexicon(), ["good", "great, dull"], clauses=clauses)


@pytest.mark.parametrize(
    "cuts", [[(6, 10), (0, 5)], np.array([[0.0, 5.0], [6.0, 10.0]]), [{"start": 0, "end": 5}, {"start": 6, "end": 10}]]
)
def test_given_clauses_replace_our_cuts(lexicon, cuts):
    found = explain(lexicon(), ["great dull"] * 4, clauses=[cuts, None, float("nan"), []])
    assert found[0].spans == [(0, 5, approx(3)), (6, 10, approx(-2))]
    assert {type(span.start) for span in found[0].spans} == {int}
    assert [len(each.spans) for each in found[1:]] == [1, 1, 0]


def test_spans_inside_one_token_share_an_additive_score(scores):
    halves = [(0, 2), (2, 5)]
    assert scores("great", "alone", clauses=halves) == approx([3, 3])
    assert scores("great", "attention", clauses=halves) == approx([0.5, 0.5])


def test_a_token_across_two_spans_goes_to_the_later():
    parts, owners = align(np.array([[0, 2], [2, 4], [4, 6]]), [(0, 3), (3, 6), (7, 8)])
    assert (parts.tolist(), owners.tolist()) == ([[0, 1], [1, 3]], [0, 1, -1])


def disjoint_spans():
    edges = st.lists(st.integers(0, 20), max_size=16).map(sorted)
    return edges.map(lambda cuts: [pair for pair in zip(cuts[::2], cuts[1::2], strict=False) if pair[0] < pair[1]])


@given(disjoint_spans(), disjoint_spans())
def test_parts_are_ordered_and_hold_a_token_of_each_span(tokens, spans):
    parts, owners = align(np.array(tokens, dtype=np.int64).reshape(-1, 2), spans)
    assert (parts[:, 0] < parts[:, 1]).all()
    assert (parts[1:, 0] >= parts[:-1, 1]).all()
    for (start, end), owner in zip(spans, owners, strict=True):
        touching = {index for index, (first, last) in enumerate(tokens) if first < end and last > start}
        assert touching & set(range(*parts[owner])) if touching else owner == -1


def test_the_json_has_the_documented_keys(lexicon):
    found = explain(lexicon(), ["good"])[0]
    assert found.to_dict() == {
        "text": "good",
        "prediction": "good",
        "confidence": approx(0.7311, abs=1e-4),
        "method": "combined",
        "unit": "clause",
        "explained": "good",
        "spans": [{"start": 0, "end": 4, "score": approx(1), "text": "good"}],
        "evidence": "good",
        "abstain_reason": None,
        "abstain": False,
        "baseline": 0.5,
    }
    assert explain(lexicon(), ["good"], method=found.method) == [found]
    assert not explain(lexicon(), ["good"], method="attention")[0].signed


def test_a_notebook_shows_one_explanation_a_list_and_a_slice(trained):
    found = trained("sanet").explain(["<b>great</b>", "dull"])
    assert "&lt;b&gt;great" in found[0]._repr_html_()
    assert "dull" in found._repr_html_()
    assert "dull" not in found[:1]._repr_html_()


@pytest.mark.slow
def test_only_gradient_methods_import_torch():
    modules = ", ".join(f"clausewise.explain.{name}" for name in ("methods", "combined", "attention", "shapley"))
    code = f"import sys, {modules}; print('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"
