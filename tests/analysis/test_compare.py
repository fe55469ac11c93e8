import json
import time

import fresh
import numpy as np
import pytest
import tiny

from clausewise import ATMix, InputError, TreeMix, compare
from clausewise.analysis import trials
from clausewise.core.errors import DataWarning
from clausewise.data import write_rows
from clausewise.metrics.paired import paired_difference
from clausewise.training.loop import Loop

DATA = tiny.reviews(60, noise=0.25)
CNN = "textcnn:filters=8,embedding=8,dropout=0,learning_rate=0.02,batch_size=2"


def test_the_paired_interval_by_hand():
    result = paired_difference([0.81, 0.72, 0.93], [0.8, 0.7, 0.9])
    margin = 4.3027 * 0.01 / 3**0.5
    assert result["interval"] == pytest.approx([0.02 - margin, 0.02 + margin], abs=1e-6)
    assert result["verdict"] == "within noise"
    assert paired_difference([0.9, 0.81, 0.9], [0.8, 0.7, 0.8])["verdict"] == "better"
    assert paired_difference([0.8, 0.7, 0.8], [0.9, 0.81, 0.9])["verdict"] == "worse"
    assert paired_difference([0.9], [0.1])["interval"] is None
    assert paired_difference([0.75, 0.5], [0.5, 0.25])["interval"] is None


@pytest.fixture
def fits(monkeypatch):
    """The texts and seed of every training run."""
    seen, train = [], trials.train

    def watched(network, plan, reporter, **shared):
        seen.append((plan.train.texts, plan.seed))
        return train(network, plan, reporter, **shared)

    monkeypatch.setattr(trials, "train", watched)
    return seen


def test_methods_share_seeds_and_splits_and_an_impossible_one_is_passed_over(fits):
    result = compare(
        *tiny.reviews(200, noise=0.2),
        backbones=CNN,
        augments=["tmix", ATMix(mixnum=1)],
        controls=["steps", "repeat"],
        seeds=2,
        epochs=2,
    )
    lines = {line["name"].removeprefix(f"{CNN} + "): line for line in result["results"]}
    assert list(lines) == ["none", "tmix", "atmix:mixnum=1", "steps of atmix:mixnum=1", "repeat errors", "TF-IDF"]
    assert "TextCNN does not offer" in lines["tmix"]["refused"]
    splits = [{tuple(texts) for texts, seed in fits if seed == wanted} for wanted in (0, 1)]
    assert len(splits[0]) == len(splits[1]) == 1
    assert splits[0] != splits[1]
    mixing, control, repeat = (lines[name]["runs"][1]["history"] for name in list(lines)[2:5])
    assert [epoch["steps"] for epoch in control] == [epoch["steps"] for epoch in mixing]
    assert control[1]["rows"] == mixing[1]["rows"] > control[0]["rows"]
    assert repeat[1]["mixed_rows"] == 2 * mixing[1]["targets"]
    assert lines["TF-IDF"]["difference"] == pytest.approx(lines["TF-IDF"]["mean"] - lines["none"]["mean"])


@pytest.mark.parametrize("family", ["textcnn", "bert"])
def test_methods_branch_from_one_first_epoch_and_end_as_they_would_alone(family, backbone, monkeypatch):
    epochs, train_epoch = [], Loop._train_epoch
    monkeypatch.setattr(Loop, "_train_epoch", lambda loop: epochs.append(loop.progress.epoch) or train_epoch(loop))
    options = {"backbones": backbone(family), "seeds": 2, "epochs": 3, "controls": "steps", "device": "cpu"}

    def outcomes():
        epochs.clear()
        lines = compare(*tiny.reviews(120, noise=0.3), augments=["atmix", "mixup", "atmix:mixnum=1"], **options)
        return [(run["accuracy"], run["history"]) for line in lines["results"][:-1] for run in line["runs"]]

    branched = outcomes()
    assert (epochs.count(0), epochs.count(1)) == (2 * 3, 2 * 6)  # Plain training and Mixup have their own.
    monkeypatch.setattr(Loop, "branch", lambda *_: False)
    assert outcomes() == branched
    assert epochs.count(0) == 2 * 6


def test_a_branch_is_charged_the_time_of_its_first_epoch(monkeypatch):
    now, train_epoch = [0], Loop._train_epoch
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    monkeypatch.setattr(Loop, "_train_epoch", lambda loop: now.append(now.pop() + 10) or train_epoch(loop))
    result = compare(*DATA, backbones=CNN, augments=["atmix", "atmix:mixnum=1"], seeds=1, epochs=2)
    assert ([line["seconds"] for line in result["results"]], now) == ([20, 20, 20, 0], [50])


def test_a_stopped_comparison_continues_and_other_data_starts_afresh(tmp_path, fits):
    options = {"backbones": CNN, "augments": "mixup", "seeds": 2, "epochs": 1, "runs": tmp_path / "runs.jsonl"}
    whole = compare(*DATA, **options)
    lines = options["runs"].read_text().splitlines()
    options["runs"].write_text("\n".join(lines[:3]) + "\n" + lines[3][:40])
    fits.clear()
    resumed = compare(*DATA, **options)
    assert [seed for _, seed in fits] == [1, 1]
    assert [line["scores"] for line in resumed["results"]] == [line["scores"] for line in whole["results"]]
    assert compare(*DATA, **options) == resumed
    compare(*tiny.reviews(60, seed=5), **options)
    assert len(fits) == 6


def test_a_foreign_file_is_not_taken_for_the_runs(tmp_path):
    (tmp_path / "data.jsonl").write_text('{"text": "mine"}\n')
    with pytest.raises(InputError, match="not a file of runs"):
        compare(*DATA, backbones=CNN, runs=tmp_path / "data.jsonl")


def test_the_command_scores_a_fixed_test_set_and_draws_a_page(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, (texts, labels) in {"train.csv": DATA, "test.csv": fresh.reviews(14, seed=9, trained=DATA[0])}.items():
        write_rows(({"text": t, "label": y} for t, y in zip(texts, labels, strict=True)), tmp_path / name)
    command = ["compare", "train.csv", "--test", "test.csv", "--backbone", f"{CNN},sanet:hidden=8", "--epochs", "1"]
    command += ["--augment", "mixup,tmix", "--seeds", "2"]
    code, output, _ = cli(*command, "--json", "-o", "report.html")
    result = json.loads(output)
    assert (code, result["train_rows"], result["test_rows"], len(result["results"])) == (0, 60, 14, 7)
    assert result["results"][3]["reference"] == f"{CNN} + none"
    page = (tmp_path / "report.html").read_text()
    assert "<svg" in page
    assert "TextCNN does not offer" in page
    code, output, _ = cli(*command)
    assert code == 0
    assert "TF-IDF" in output


def test_two_parsers_are_never_taken_for_one():
    methods = [TreeMix(trees=lambda text: tiny.tree(text), high=0.5), TreeMix(trees=lambda text: None, high=0.5)]
    weights = {np.str_("good"): np.float32(2)}
    result = compare(*DATA, backbones=CNN, augments=methods, seeds=1, epochs=1, class_weight=weights)
    assert [bool(line["refused"]) for line in result["results"]] == [False, False, True, False]


def test_runs_of_other_code_are_not_reused(tmp_path, fits, monkeypatch):
    options = {"backbones": CNN, "augments": [], "seeds": 1, "epochs": 1, "runs": tmp_path / "runs.jsonl"}
    for runs, source in enumerate(["first = 1", "first = 1", "second = 2"]):
        (tmp_path / "package" / "analysis").mkdir(parents=True, exist_ok=True)
        (tmp_path / "package" / "analysis" / "trials.py").write_text(source)
        monkeypatch.setattr(trials, "__file__", str(tmp_path / "package" / "analysis" / "trials.py"))
        monkeypatch.setattr(trials, "_code", trials._code.__wrapped__ if runs == 0 else trials._code)
        compare(*DATA, **options)
        assert len(fits) == [1, 1, 2][runs]


def test_test_rows_that_are_also_training_rows_are_not_scored():
    options = {"backbones": CNN, "augments": "none", "seeds": 1, "epochs": 1}
    texts, labels = fresh.reviews(10, seed=9, trained=DATA[0])
    shared = compare(*DATA, test=([*map(str.upper, DATA[0][:8]), *texts], [*DATA[1][:8], *labels]), **options)
    alone = compare(*DATA, test=(texts, labels), **options)
    assert shared["test_rows"] == 10
    assert [line["scores"] for line in shared["results"]] == [line["scores"] for line in alone["results"]]
    with pytest.warns(DataWarning, match="hold 60 of the 60 test texts"):
        same = compare(*DATA, test=DATA, **options)
    assert (same["fixed_test"], same["train_rows"] + same["test_rows"]) == (False, 60)
