"""The benchmarks still run on the package, and the docs show their stored results."""

import ast
import gzip
import inspect
import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import tiny
import torch
from transformers import AutoConfig

from benchmarks import (
    atmix,
    atmix_page,
    claims,
    clause_attention,
    clause_labels,
    clauses,
    common,
    discovered_model,
    engines,
    explain_methods,
    few_shot,
    headlines,
    interfaces,
    kernels,
    labeller,
    marks,
    no_labels,
    ordered,
    pages,
    rare_classes,
    screening,
    shares,
    suggest,
    updating,
)
from clausewise import split
from clausewise.discovery import encoders
from clausewise.training.recipe import PRESETS, Preset

ROOT = Path(__file__).parent.parent


def stand_in_rows(seed):
    """Rows with every column that the benchmarks below read."""
    for place, (text, label) in enumerate(zip(*tiny.reviews(48, seed), strict=True)):
        spans = [[clause.start, clause.end] for clause in split([text])[0]]
        yield {
            "text": text,
            "label": "positive" if label == "good" else "negative",
            "clauses": spans,
            "rationales": spans[-1:],
            "genre": ["news", "fiction"][place % 2],
            "opinions": [
                {"opinion": span, "polarity": p} for span, p in zip(spans, ["positive", "negative"], strict=False)
            ],
        }


@pytest.fixture
def store(tmp_path, monkeypatch):
    """A copy of the stored results and the pages, in a project without uncommitted changes at the commit `new`."""
    for folder in ("benchmarks/results", "docs"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "README.md", tmp_path)
    monkeypatch.setattr(common, "ROOT", tmp_path)
    monkeypatch.setattr(common, "RESULTS", tmp_path / "benchmarks/results")
    monkeypatch.setattr(common, "COMMIT", "new")
    monkeypatch.setattr(common, "git", lambda command, *_: "" if command == "status" else "9999999999")
    return tmp_path


@pytest.fixture
def stand_ins(store, monkeypatch, encoder_folder, cli):
    """A few rows stand in for every data set, a tiny encoder for the default one, and this process for all others."""
    for seed, name in enumerate(["train", "dev", "test"]):
        with gzip.open(store / f"{name}.jsonl.gz", "wt", encoding="utf-8") as file:
            file.writelines(json.dumps(row) + "\n" for row in stand_in_rows(seed))
    monkeypatch.setattr(common, "data_path", lambda path: store / re.sub(r"-\d+", "", Path(path).name))
    for name in ("balanced", "fast"):
        monkeypatch.setitem(PRESETS, name, Preset(english=str(encoder_folder("bert"))))
    monkeypatch.setattr(encoders, "ENGLISH", str(encoder_folder("bert")))
    for module in pages.modules():
        monkeypatch.setattr(module, "WORK", store / "work", raising=False)

    def in_this_process(_, *arguments, **__):
        code, output, errors = cli(*arguments)
        assert code == 0, errors
        return common.Usage(output, 1, 1, 1)

    monkeypatch.setattr(common, "timed_module", in_this_process)
    monkeypatch.setattr(common, "prepare_process", lambda: None)
    monkeypatch.setattr(engines, "worker", lambda: ThreadPoolExecutor(1))


def measured_keys(record):
    return set(record) - set(common.provenance())


SMALL_RUNS = {
    ("clause_attention", "TextCNN 0"): lambda: clause_attention.measure("textcnn", 0),
    ("clause_labels", "requests"): clause_labels.requests,
    ("clauses", "own cuts"): lambda: clauses.quality(clauses.CUTTERS["own cuts"], "test"),
    ("discovered_model", "banking77"): lambda: discovered_model.agreement("banking77"),
    ("engines", "AMD EPYC with bfloat16: sst2 trust"): lambda: engines.trust("sst2"),
    ("explain_methods", "sanet sentences clause cam"): lambda: explain_methods.quality(
        "sanet", "sentences", "clause", "cam"
    ),
    ("few_shot", "hwu64 train-5 plain 0"): lambda: few_shot.published("hwu64", "train-5", "plain", 0),
    ("labeller", "ag-news page 10"): lambda: labeller.simulate("ag-news", "page", 0),
    ("marks", "movies marks 0"): lambda: marks.movies("marks", 0),
    ("marks", "tweets unmixed 0"): lambda: marks.tweets(16, "unmixed", 0),
    ("no_labels", "sst2 8 0"): lambda: no_labels.beside_labels("sst2", 4, 0),
    ("no_labels", "sst2 self-training"): lambda: no_labels.self_training_gain("sst2"),
    ("ordered", "sst5:ordered"): ordered.JOBS["sst5:ordered"],
    ("rare_classes", "ag-news textcnn 0"): lambda: rare_classes.measure("ag-news", "textcnn", 0),
    ("screening", "TextCNN"): lambda: screening.measure("textcnn"),
    ("shares", "sst2 3000"): lambda: shares.shares("sst2", 48),
    ("shares", "cost"): shares.cost,
    ("suggest", "sst2 suggested 0"): lambda: suggest.suggested("sst2", 0),
    ("updating", "live 0"): lambda: updating.live(0),
}


@pytest.mark.parametrize(("name", "key"), SMALL_RUNS)
def test_a_benchmark_runs_and_gives_a_record_like_its_stored_one(name, key, stand_ins, monkeypatch):
    monkeypatch.setitem(suggest.CASES, "sst2", (12, 48, ()))
    monkeypatch.setitem(labeller.CASES, "ag-news", (48, 6, range(10, 20), 3))
    monkeypatch.setitem(rare_classes.ROWS, "ag-news", (24, 4))
    monkeypatch.setattr(shares, "DRAWS", 2)
    stored = common.Results(name).runs[key]
    assert measured_keys(common.Results(name).run(key, SMALL_RUNS[name, key])) == measured_keys(stored)


@pytest.mark.parametrize("folder", ["benchmarks", "examples"])
def test_what_is_imported_from_us_exists_and_takes_the_arguments_that_it_is_given(folder):
    """This also covers the code that needs other libraries or too much time to run here."""
    checked = 0
    for file in (ROOT / folder).rglob("*.py"):
        nodes, names = list(ast.walk(ast.parse(file.read_bytes()))), {}
        for line in (ast.unparse(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)):
            if line.split()[1].startswith(("clausewise", "benchmarks")):
                exec(line, names)
        for call in (node for node in nodes if isinstance(node, ast.Call)):
            name = ast.unparse(call.func)
            if re.fullmatch(r"[\w.]+", name) and name.split(".")[0] in names:
                positional = [each for each in call.args if not isinstance(each, ast.Starred)]
                keywords = {each.arg: each for each in call.keywords if each.arg}
                signature = inspect.signature(eval(name, names))
                whole = len(positional) + len(keywords) == len(call.args) + len(call.keywords)
                try:
                    (signature.bind if whole else signature.bind_partial)(*positional, **keywords)
                except TypeError as error:
                    pytest.fail(f"{file.name}:{call.lineno}: {name}: {error}")
                checked += 1
    assert checked


def readme_figures(root):
    """For each sentence: its figures, and the section that it links."""
    block = re.search(r"<!-- figures -->\n- (.*?)<!-- end -->", (root / "README.md").read_text(encoding="utf-8"), re.S)
    for sentence in block[1].split("\n- "):
        ((page, anchor),) = re.findall(r"\]\((.*?)#(.*?)\)", sentence)
        sections = re.split(r"^## ", (root / page).read_text(encoding="utf-8"), flags=re.M)
        (section,) = (text for text in sections if text.split("\n")[0].lower().replace(" ", "-") == anchor)
        yield re.findall(r"\d+\.\d+", sentence), section


def check_readme(root):
    found = list(readme_figures(root))
    assert 1 <= len(found) <= 5
    for figures, section in found:
        rows = [set(re.findall(r"\d+\.\d+", line)) for line in section.splitlines() if line.startswith("|")]
        assert figures
        assert any(set(figures) <= row for row in rows), f"{figures} is no row of {section.splitlines()[0]}"


def test_each_figure_of_the_readme_is_a_row_of_the_section_that_it_links():
    check_readme(ROOT)


def test_one_command_measures_the_headlines_and_writes_the_pages(stand_ins, store):
    def measured_again():
        return ["at commit new," in section for _, section in readme_figures(store)]

    headlines.main(["--workers", "1", "--only", "names"])
    assert measured_again() == [False, False, True, False, False]
    headlines.main(["--workers", "1"])
    assert all(measured_again())
    check_readme(store)


def test_a_run_is_measured_once_for_a_commit_and_leaves_the_others(store):
    old = {"value": 1, "commit": "old"}
    (common.RESULTS / "toy.json").write_text(json.dumps({"first": old, "second": old}))
    assert common.Results("toy").run("first", lambda: {"value": 2})["value"] == 2
    assert common.Results("toy").run("first", lambda: {"value": 3})["value"] == 2
    assert common.Results("toy").runs["second"] == old


def test_uncommitted_code_is_not_measured(store, monkeypatch):
    monkeypatch.setattr(common, "git", lambda *_: " M src/clausewise/__init__.py")
    with pytest.raises(SystemExit, match="Commit your changes"):
        common.Results("toy").run("first", dict)
    assert not (common.RESULTS / "toy.json").exists()


def test_a_table_names_its_latest_commit_and_says_that_there_are_others():
    early = {"commit": "bbb", "committed_at": 1, "cpu": "Intel Xeon", "cores": 2, "bfloat16": False, "gpu": None}
    late = early | {"commit": "aaa", "committed_at": 2, "cpu": "AMD EPYC"}
    line = common.made_by("toy", [early, late, early])
    assert "commit aaa, on 2 cores of an AMD EPYC" in line
    assert "earlier commits and other machines" in line
    assert "bbb" not in line
    assert "stored results" not in common.made_by("toy", [late, late])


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


def test_the_papers_methods_run_from_one_seed_and_give_records_like_the_stored_ones(stand_ins, monkeypatch):
    settings = "textcnn:filters=4,embedding=8,vectors=none"
    tiny_cnn = atmix.BACKBONES["textcnn"]._replace(settings=settings, synnum=0, epochs=2)
    monkeypatch.setitem(atmix.BACKBONES, "textcnn", tiny_cnn)
    monkeypatch.setattr(atmix, "data_path", common.data_path)
    keys, stored = [atmix.key(method, 0) for method in tiny_cnn.methods], atmix.results("textcnn", "sst2").runs
    atmix.run(None, ("textcnn", "sst2", 0))
    found = atmix.results("textcnn", "sst2").runs
    assert [measured_keys(found[key]) for key in keys] == [measured_keys(stored[key]) for key in keys]
    plain, mixed, control, _ = (found[key]["rows"] for key in keys)
    assert plain[0] == plain[1] < mixed[1] == control[1]


def test_figure_5_adds_the_mixes_to_their_own_class():
    run = {"classes": {"negative": 40, "positive": 60}, "rows": [100, 140, 120], "mixed_rows": [0, 40, 20]}
    run["class_ratio"] = [{}, {"negative": 0.75, "positive": 0.25}, {"positive": 1.0}]
    np.testing.assert_allclose(atmix_page.class_ratios(run), [40 / 60, 70 / 70, 40 / 80])
    run["class_ratio"][1] = {"0": 0.75, "1": 0.25}
    with pytest.raises(ValueError, match="not among the classes"):
        atmix_page.class_ratios(run)


def test_a_lead_is_over_the_best_other_method_on_the_seeds_that_both_have_run(store):
    def keep(data, scores):
        found = {atmix.key(name, seed): {"accuracy": x} for name, own in scores.items() for seed, x in enumerate(own)}
        atmix.results("small", data).path.write_text(json.dumps(found))

    keep("sst2", {"ATMIX": [0.9, 0.8, 0.1], "targets correct": [0.5, 0.5], "targets all": [0.89, 0.78]})
    keep("sst5", {"ATMIX": [0.5], "targets correct": [0.5], "targets all": [0.47]})
    row = atmix_page.lead_claim("Claim", "small", atmix.TARGETS)
    assert row == ["Claim", "BERT-tiny", "+1.0", "+2.0 (-0.5 to +4.5)", "unclear", 3]


def test_one_pair_of_runs_has_the_interval_of_its_test_rows(store):
    wrong = {"ATMIX": [*range(90)], "plain": [*range(20, 120)]}
    found = {atmix.key(name, 0): {"test_rows": 1000, "wrong": rows} for name, rows in wrong.items()}
    atmix.results("bert", "sst2").path.write_text(json.dumps(found))
    # It mends 30 rows and breaks 20, so the standard error is about √50 rows.
    assert atmix_page.lead_claim("Claim", "bert", ["plain"])[3:] == ["+1.0 (-0.4 to +2.4)", "unclear", 1]


@pytest.mark.parametrize(
    ("leads", "there", "absent"),
    [
        ([0.02, 0.021, 0.019], "held", "failed"),
        ([0.001, 0, -0.001], "failed", "held"),
        ([0.03, 0, -0.02], "unclear", "unclear"),
        ([0.05], "unclear", "unclear"),
        ([0.02, 0.02001], "unclear", "unclear"),
    ],
)
def test_a_claim_is_unclear_where_the_interval_allows_both_its_lead_and_none(leads, there, absent):
    gain = claims.Gain.over_runs([0.8 + lead for lead in leads], [0.8] * len(leads))
    assert (gain.verdict(0.01), gain.verdict(0.01, absent=True)) == (there, absent)


def test_each_kernel_is_timed_against_a_stock_one_that_computes_the_same(encoder_folder):
    config = AutoConfig.from_pretrained(encoder_folder("bert"))
    cases = list(kernels.cases(config))
    assert {kernel for kernel, *_ in cases} == {"Linear", "Dropout", "attend", "masked_maximum"}
    for kernel, case, (ours, stock) in cases:
        if kernel == "Dropout":
            assert abs((ours() == 0).float().mean() - (stock() == 0).float().mean()) < 0.01
        else:
            torch.testing.assert_close(ours(), stock(), atol=0.05 if "bfloat16" in case else 1e-4, rtol=0)


@pytest.mark.slow
def test_the_meter_counts_what_a_command_reads(trained, tmp_path, monkeypatch):
    texts = tiny.reviews(30)[0]
    monkeypatch.setattr(interfaces, "WORK", tmp_path)
    monkeypatch.setattr(interfaces, "rows_of", lambda _: [{"text": text, "label": text[0]} for text in texts * 2])
    trained("bert").save(tmp_path / "interfaces" / "short-plain")
    run = interfaces.measure("predict", "command", "short", 60)
    assert (run["passes"], run["calls"]) == (1, 1)
    assert 0 < run["inside"] < run["outside"]


@pytest.mark.slow
def test_a_commands_peak_memory_is_its_own_and_not_the_benchmarks(tmp_path):
    (tmp_path / "fill.py").write_text("import sys\nprint(len(b'x' * int(sys.argv[1])))")
    small, large = (common.timed_module("fill", size, folder=tmp_path) for size in (1, 100_000_000))
    assert (small.output, small.peak_gb < 0.05) == ("1\n", True)
    assert large.peak_gb - small.peak_gb == pytest.approx(0.1, abs=0.01)
