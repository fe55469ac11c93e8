import functools
import json
import logging
import pickle
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import pandas as pd
import pytest
import tiny

from clausewise import InputError, TextClassifier
from clausewise.api.calibrate import calibrate
from clausewise.api.export import export as export_model
from clausewise.core.arrays import softmax
from clausewise.core.progress import Reporter
from clausewise.data import write_rows
from clausewise.deploy import export, onnx_graph
from clausewise.model.engine.runtime import onnxruntime
from clausewise.model.predictor import Head, Predictor
from clausewise.persistence import store
from clausewise.task import Task
from clausewise.task.choice import Choice

TEXTS = ["great", "", "the plot was dull, we took the bus.", "it rained all day, the cast was superb. " * 30]
ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def exported(trained, tmp_path_factory):
    @functools.cache
    def make(name, format):
        folder = tmp_path_factory.mktemp("export") / "model-int8"
        texts, labels = tiny.reviews(200, seed=4)
        return folder, trained(name).export(folder, format, texts=texts, labels=labels, force=True)

    return make


def test_onnx_answers_as_the_source_does(trained, exported, family):
    source, model = trained(family), TextClassifier.load(exported(family, "onnx")[0])
    np.testing.assert_allclose(model.predict_proba(TEXTS), source.predict_proba(TEXTS), atol=1e-4)
    np.testing.assert_allclose(model.predict_proba(TEXTS[:1]), source.predict_proba(TEXTS[:1]), atol=1e-4)
    ours, theirs = (each.explain(TEXTS[2:3], "shapley")[0].spans for each in (source, model))
    np.testing.assert_allclose(ours, theirs, atol=1e-4)


def graph_probabilities(folder, model, texts):
    """As a program gets them that runs the graph without clausewise."""
    ids, mask = model.tokenizer.pad(model.tokenizer.tokenize(texts))
    session = onnxruntime().InferenceSession(folder / "model.onnx")
    return session.run(["probabilities"], {"input_ids": ids, "attention_mask": mask.astype(np.int64)})[0]


def test_two_questions_are_exported_with_a_softmax_each_also_after_calibrating(trained, tmp_path):
    one = trained("textcnn").predictor_
    further = np.random.default_rng(0).normal(size=(3, one.encoder.width))
    head = Head.of(np.vstack([one.head.weight, further]), np.r_[one.head.bias, 0, 0, 0])
    task = Task([Choice(["bad", "good"]), Choice(["bus", "friday", "other"])])
    source = Predictor(one.encoder, head, task, replace(one.calibration, errors=None, abstention=None), one.record)
    texts, moods = tiny.reviews(60, seed=4, noise=0.2)
    labels = [[mood, [*tiny.topics(text), "other"][1]] for text, mood in zip(texts, moods, strict=True)]
    vectors = source.encoder.represent(texts)

    check = export_model(source, tmp_path / "first", texts=texts, labels=labels).check
    assert (check.agreement, check.accuracy) == (1, check.source_accuracy)
    first = graph_probabilities(tmp_path / "first", source, texts)
    np.testing.assert_allclose(first, source.probabilities(vectors), atol=1e-4)
    np.testing.assert_allclose([first[:, :2].sum(1), first[:, 2:].sum(1)], 1, atol=1e-5)

    calibrated = calibrate(store.load(tmp_path / "first"), texts, labels, Reporter())
    store.save(calibrated, tmp_path / "second")
    second = graph_probabilities(tmp_path / "second", source, texts)
    np.testing.assert_allclose(second, store.load(tmp_path / "second").probabilities(vectors), atol=1e-4)
    assert all(np.abs(second - first)[:, rows].max() > 0.01 for rows in task.rows)


def test_onnx_keeps_the_errors_by_which_shares_are_corrected(trained, exported):
    source, model = trained("textcnn"), TextClassifier.load(exported("textcnn", "onnx")[0])
    ours, theirs = (each.summarize(tiny.reviews(25, seed=2)[0])["classes"]["good"] for each in (source, model))
    assert [theirs["share"], *theirs["interval"]] == pytest.approx([ours["share"], *ours["interval"]], abs=1e-4)


@pytest.mark.parametrize("name", ["bert", "sanet", "textcnn"])
def test_int8_reports_its_agreement_and_holds_no_path(exported, name):
    folder, result = exported(name, "onnx-int8")
    assert result["largest_difference"] > 0
    assert result["agreement"] >= 0.9
    assert result["accuracy"] == TextClassifier.load(folder).score(*tiny.reviews(200, seed=4))
    assert str(ROOT).encode() not in (folder / "model.onnx").read_bytes()


@pytest.mark.parametrize("name", tiny.FAMILIES)
def test_int8_has_standard_operators_and_follows_each_family_however_it_is_padded(encoder_folder, name, tmp_path):
    """Somebody else's classifier reads the first token. The exports above take the mean."""
    model = TextClassifier.load(encoder_folder(name, ("a", "b", "c")), device="cpu")
    model.export(tmp_path / "out", "onnx-int8", force=True)
    onnx.checker.check_model(tmp_path / "out" / "model.onnx", full_check=True)
    assert {node.domain for node in onnx.load(tmp_path / "out" / "model.onnx").graph.node} == {""}
    texts, source = [*TEXTS[:3], "the [PAD] was dull"], model.predictor_
    exact, rounded = model.embed(texts), TextClassifier.load(tmp_path / "out").embed(texts)
    assert np.abs(rounded - exact).max() < 0.03 * np.abs(exact).max()
    alone = np.vstack([graph_probabilities(tmp_path / "out", source, [text]) for text in texts])
    np.testing.assert_allclose(graph_probabilities(tmp_path / "out", source, texts), alone, atol=1e-6)


def test_an_export_that_fails_its_check_is_not_kept(trained, exported, tmp_path, monkeypatch):
    graph = (exported("sanet", "onnx")[0] / "model.onnx").read_bytes()
    monkeypatch.setattr(onnx_graph, "write_graph", lambda _, __, path, **___: path.write_bytes(graph))
    run = export.OnnxEncoder.run
    monkeypatch.setattr(export.OnnxEncoder, "run", lambda self, chunks: 0 * run(self, chunks))
    texts, labels = tiny.reviews(20)
    with pytest.raises(InputError, match="more than 1e-04"):
        trained("sanet").export(tmp_path / "out")
    with pytest.raises(InputError, match="more than one point"):
        trained("sanet").export(tmp_path / "out", "onnx-int8", texts=texts, labels=labels)
    with pytest.raises(InputError, match=r"50\.0% of the answers change"):
        trained("sanet").export(tmp_path / "out", "onnx-int8", texts=texts)
    with pytest.raises(InputError, match="checked on yours"):
        trained("sanet").export(tmp_path / "out", "onnx-int8")
    assert list(tmp_path.iterdir()) == []
    assert (
        trained("sanet").export(tmp_path / "out", "onnx-int8", texts=texts, labels=labels, force=True)["accuracy"]
        == 0.5
    )


@pytest.mark.slow
def test_the_commands_run_an_export_without_torch(exported, tmp_path):
    write_rows(({"text": t, "label": y} for t, y in zip(*tiny.reviews(10), strict=True)), tmp_path / "d.csv")
    code = """
import sys
from clausewise.cli import run
import clausewise.server
for extra in (["predict"], ["explain"], ["evaluate", "--explanations", "-o", "report.html"]):
    assert run([extra[0], sys.argv[1], "d.csv", *extra[1:]]) == 0
assert run(["evaluate", sys.argv[1], "d.csv", "--attention"]) == 2
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code, exported("bert", "onnx")[0]], cwd=tmp_path, check=True)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["bert", "sanet"])
def test_the_documented_lines_need_no_clausewise(exported, name):
    folder, _ = exported(name, "onnx-int8")
    page = (ROOT / "docs" / "reference" / "exports.md").read_text(encoding="utf-8")
    (code,) = (block for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL) if "onnxruntime" in block)
    code += "import sys; assert 'clausewise' not in sys.modules"
    output = subprocess.run([sys.executable, "-c", code], cwd=folder.parent, check=True, capture_output=True, text=True)
    model, (label, confidence) = TextClassifier.load(folder), output.stdout.split()
    assert label == model.predict(["The film was great."])[0]
    assert float(confidence) == pytest.approx(model.predict_proba(["The film was great."]).max(), abs=0.02)
    code = code.replace('"The film was great."', '"The film was great. " * 2000')
    output = subprocess.run(
        [sys.executable, "-c", code], cwd=folder.parent, check=False, capture_output=True, text=True
    )
    assert "ValueError: The text has" in output.stderr


def test_the_command_checks_int8_on_texts_without_labels(cli, model_folder, tmp_path):
    (tmp_path / "texts.txt").write_text("\n".join(tiny.reviews(30, seed=4)[0]))
    code, out, said = cli(
        "export", model_folder, tmp_path / "texts.txt", "-o", tmp_path / "out", "--format", "onnx-int8"
    )
    assert code == 0, said
    assert "On 30 rows" in out
    assert "expected to cost 0.0 points" in " ".join(out.split())


@pytest.mark.parametrize("name", ["bert", "distilbert"])
def test_sentence_transformers_loads_its_export(cli, trained, name, tmp_path):
    from scipy.special import softmax
    from sentence_transformers import SentenceTransformer

    trained(name).save(tmp_path / "m")
    code, output, errors = cli("export", tmp_path / "m", "-o", tmp_path / "st", "--format", export.FORMATS[2], "--json")
    assert (code, json.loads(output)["truncated_rows"]) == (0, 1)
    assert "cuts every text after 48 tokens" in errors
    logits = SentenceTransformer(str(tmp_path / "st"), device="cpu").encode(TEXTS[:3])
    np.testing.assert_allclose(softmax(logits, 1), trained(name).predict_proba(TEXTS[:3]), atol=1e-4)


def test_impossible_exports_are_refused(trained, exported, model_folder, tmp_path):
    with pytest.raises(InputError, match="this is SANet"):
        trained("sanet").export(tmp_path / "out", "sentence-transformers")
    with pytest.raises(InputError, match="holds a trained model"):
        trained("sanet").export(model_folder)
    with pytest.raises(InputError, match="an export already"):
        TextClassifier.load(exported("sanet", "onnx")[0]).export(tmp_path / "out")


def test_a_class_named_export_does_not_unprotect_a_model(backbone, tmp_path):
    texts, labels = tiny.reviews(20)
    model = TextClassifier(backbone("sanet"), "mixup", epochs=1).fit(
        texts, [y.replace("good", "export") for y in labels]
    )
    model.save(tmp_path / "m")
    with pytest.raises(InputError, match="holds a trained model"):
        model.export(tmp_path / "m")


def test_joblib_can_copy_an_export(exported):
    model = TextClassifier.load(exported("sanet", "onnx")[0])
    assert np.array_equal(pickle.loads(pickle.dumps(model)).embed(TEXTS), model.embed(TEXTS))


def test_an_exported_sanet_refuses_a_text_whose_attention_would_not_fit(exported):
    model = TextClassifier.load(exported("sanet", "onnx")[0])
    with pytest.raises(InputError, match=r"38,000 tokens.*at most 8,192"):
        model.predict(["great", "dull " * 38_000])
    assert TextClassifier.load(exported("textcnn", "onnx")[0]).predict(["dull " * 38_000]).tolist() == ["bad"]


def test_an_export_has_the_documented_opset_and_leaves_logging_alone(trained, tmp_path, monkeypatch):
    import onnx

    monkeypatch.setattr(logging.root, "handlers", [])
    trained("textcnn").export(tmp_path / "out", "onnx-int8", force=True)
    assert logging.root.handlers == []
    assert {each.domain: each.version for each in onnx.load(tmp_path / "out" / "model.onnx").opset_import}[""] == 20


@pytest.mark.parametrize("name", ["bert", "sanet", "textcnn"])
def test_the_int8_graph_is_standard_and_no_other_text_moves_it(exported, name):
    import onnx

    folder, result = exported(name, "onnx-int8")
    model = onnx.load(folder / "model.onnx")
    onnx.checker.check_model(model, full_check=True)
    assert ([(each.domain, each.version) for each in model.opset_import], model.ir_version) == ([("", 20)], 10)
    assert any(each.data_type == each.INT8 for each in model.graph.initializer)
    assert result["batch_drift"] < 1e-5


def test_the_head_is_one_gemm_since_openvino_misreads_a_product_with_a_sum(exported):
    import onnx

    nodes = onnx.load(exported("bert", "onnx-int8")[0] / "model.onnx").graph.node
    assert [node.op_type for node in nodes if "vectors" in node.input] == ["Gemm"]


def test_int8_takes_the_offsets_of_features_and_a_new_temperature(backbone, tmp_path):
    texts, labels = tiny.reviews(160, seed=4, noise=0.2)
    frame = pd.DataFrame({"text": texts, "channel": [label if row % 4 else "web" for row, label in enumerate(labels)]})
    model = TextClassifier(backbone("bert"), "none", epochs=2).fit(frame, labels, features=["channel"])
    model.export(tmp_path / "first", "onnx-int8", texts=frame, force=True)
    first = store.load(tmp_path / "first")
    store.save(replace(first, calibration=replace(first.calibration, temperature=3.0)), tmp_path / "second")
    ids, mask = first.tokenizer.pad(first.tokenizer.tokenize(texts[:3]))
    offsets = np.array([[0, 0], [2, 0], [0, 1]], dtype=np.float32)
    inputs = {"input_ids": ids, "attention_mask": mask.astype(np.int64), "offsets": offsets}
    vectors, found = onnxruntime().InferenceSession(tmp_path / "second" / "model.onnx").run(None, inputs)
    np.testing.assert_allclose(
        found, softmax((vectors @ first.head.weight.T + first.head.bias + offsets) / 3), atol=1e-5
    )
