"""The benchmarks still fit the package, the docs show their stored results, and stale results are known."""

import ast
import json
from pathlib import Path

import numpy as np
import pytest
import torch
from transformers import AutoConfig

from benchmarks import atmix_page, claims, common, kernels, pages, stale

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize("folder", ["benchmarks", "examples"])
def test_every_import_of_ours_exists_also_inside_functions(folder):
    nodes = [node for file in (ROOT / folder).rglob("*.py") for node in ast.walk(ast.parse(file.read_bytes()))]
    imports = [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    ours = [line for line in map(ast.unparse, imports) if line.split()[1].startswith(("clausewise", "benchmarks"))]
    assert ours
    for line in ours:
        exec(line, {})


def test_the_docs_show_the_stored_results(monkeypatch):
    monkeypatch.delenv("CLAUSEWISE_DATA", raising=False)
    outdated = [
        (page, marker)
        for page, marker, text in pages.collect("sections")
        if common.with_section(page, marker, text) != (ROOT / "docs" / page).read_text(encoding="utf-8")
    ]
    assert outdated == [], "Run python -m benchmarks.pages"
    for name, figure in pages.collect("figures"):
        assert (ROOT / "docs" / "images" / name).exists()
        assert all(axes.has_data() for axes in figure.axes)


def test_figure_5_adds_the_mixes_to_their_own_class():
    history = [
        {"rows": 100, "mixed_rows": 0, "class_ratio": {}},
        {"rows": 140, "mixed_rows": 40, "class_ratio": {"negative": 0.75, "positive": 0.25}},
        {"rows": 120, "mixed_rows": 20, "class_ratio": {"positive": 1.0}},
    ]
    result = {"classes": {"negative": 80, "positive": 120}, "history": [history]}
    np.testing.assert_allclose(atmix_page.class_ratios(result), [[40 / 60, 70 / 70, 40 / 80]])
    history[1]["class_ratio"] = {"0": 0.75, "1": 0.25}
    with pytest.raises(ValueError, match="not among the classes"):
        atmix_page.class_ratios(result)


@pytest.mark.parametrize(
    ("leads", "there", "absent"),
    [
        ([0.02, 0.021, 0.019], "held", "failed"),
        ([0.001, 0, -0.001], "failed", "held"),
        ([0.03, 0, -0.02], "untested", "untested"),
        ([0.05], "untested", "untested"),
    ],
)
def test_a_claim_is_untested_where_the_interval_allows_both_its_lead_and_none(leads, there, absent):
    pair = [0.8 + lead for lead in leads], [0.8] * len(leads)
    assert (claims.verdict(*pair, 0.01), claims.verdict(*pair, 0.01, absent=True)) == (there, absent)
    assert claims.verdict(*pair, 0.01, small=True) == there.replace("failed", "untested")


def test_a_result_of_other_code_is_listed_and_kept_until_it_is_measured_again(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(common, "RESULTS", tmp_path)
    old = {"value": 1, "commit": "abc1234", "source": "other"}
    (tmp_path / "toy.json").write_text(json.dumps({"first": old, "second": old}))
    assert common.Results("toy").run("first", lambda: {"value": 2})["value"] == 2
    assert common.Results("toy").run("first", lambda: {"value": 3})["value"] == 2
    assert common.Results("toy").runs["second"] == old
    capsys.readouterr()
    stale.main(["--each"])
    assert capsys.readouterr().out.splitlines()[:2] == ["toy: 1 stale, from abc1234", "    abc1234  second"]


def test_the_digest_follows_the_source_and_not_its_caches(tmp_path):
    (tmp_path / "__pycache__").mkdir()
    (tmp_path / "a.py").write_text("x = 1")
    first = common.source_digest(tmp_path)
    (tmp_path / "__pycache__" / "a.pyc").write_bytes(b"cached")
    assert common.source_digest(tmp_path) == first
    (tmp_path / "a.py").write_text("x = 2")
    assert common.source_digest(tmp_path) != first


def test_each_kernel_is_timed_against_a_stock_one_that_computes_the_same(encoder_folder):
    config = AutoConfig.from_pretrained(encoder_folder("bert"))
    cases = list(kernels.cases(config))
    assert {kernel for kernel, *_ in cases} == {"Linear", "Dropout", "attend", "masked_maximum"}
    for kernel, case, (ours, stock) in cases:
        if kernel == "Dropout":
            assert abs((ours() == 0).float().mean() - (stock() == 0).float().mean()) < 0.01
        else:
            torch.testing.assert_close(ours(), stock(), atol=0.05 if "bfloat16" in case else 1e-4, rtol=0)


def test_a_commands_peak_memory_is_its_own_and_not_the_benchmarks(tmp_path):
    (tmp_path / "fill.py").write_text("import sys\nprint(len(b'x' * int(sys.argv[1])))")
    small, large = (common.timed_module("fill", size, folder=tmp_path) for size in (1, 100_000_000))
    assert (small.output, small.peak_gb < 0.05) == ("1\n", True)
    assert large.peak_gb - small.peak_gb == pytest.approx(0.1, abs=0.01)
