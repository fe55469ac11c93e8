import json
import subprocess
import sys

import pytest
import tiny

from clausewise import TextClassifier
from clausewise.api import predict
from clausewise.model.encoder import Encoder


def rows_of(output):
    return [json.loads(line) for line in output.splitlines()]


def test_one_row_out_for_each_row_in_with_its_columns(cli, model_folder, tmp_path):
    praise, blame = tiny.reviews(2)[0]  # Training texts, which are familiar to the model.
    (tmp_path / "d.csv").write_text(f'id,text,prediction\n1,"{praise}",old\n2,,old\n3,"{blame}",old\n')
    code, output, _ = cli("predict", model_folder, tmp_path / "d.csv")
    good, blank, bad = rows_of(output)
    assert (code, good["prediction"], bad["prediction"], good["input_prediction"]) == (0, "good", "bad", "old")
    assert (blank["id"], blank["prediction"], blank["abstain"]) == ("2", None, True)
    expected = TextClassifier.load(model_folder).predict_proba([good["text"]])[0]
    assert good["probabilities"] == pytest.approx({"bad": expected[0], "good": expected[1]}, abs=1e-5)
    assert good["confidence"] == good["probabilities"]["good"]
    assert False in (good["abstain"], bad["abstain"])


def test_texts_can_be_typed(cli, model_folder):
    _, output, _ = cli("predict", model_folder, "--input", "the film was great", "--input", "\x1b[31m awful")
    assert [row["text"] for row in rows_of(output)] == ["the film was great", "\x1b[31m awful"]
    assert "\x1b" not in output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([], "Give either DATA"), (["d.csv", "--input", "a"], "Give either DATA"), (["d.csv", "-o", "d.csv"], "input")],
)
def test_mistakes_exit_2(cli, model_folder, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "d.csv").write_text("text\nthe film was great\n")
    code, _, errors = cli("predict", model_folder, *arguments)
    assert (code, message in errors) == (2, True)


def test_a_mistyped_model_is_not_looked_for_on_the_hub(cli):
    assert cli("predict", "modle", "--input", "a")[::2] == (
        2,
        "Error: There is no model at modle. Give a folder that `clausewise train` wrote, "
        "or a fine-tuned classifier's folder or hub name.\n",
    )


def test_rows_go_through_in_bounded_batches_and_in_order(cli, model_folder, tmp_path, monkeypatch):
    sizes, represent = [], Encoder.represent_tokens
    monkeypatch.setattr(predict, "_CHARACTERS_AT_ONCE", 1000)
    monkeypatch.setattr(Encoder, "represent_tokens", lambda s, ids, _: sizes.append(len(ids)) or represent(s, ids))
    texts = [f"the film number {row:04} was dull" for row in range(500)]
    (tmp_path / "d.txt").write_text("\n".join(texts))
    assert [row["text"] for row in rows_of(cli("predict", model_folder, tmp_path / "d.txt")[1])] == texts
    assert max(sizes) < 40


def test_a_bad_row_late_in_the_file_leaves_no_half_written_output(cli, model_folder, tmp_path):
    (tmp_path / "d.jsonl").write_text('{"text": "the film was great"}\n' * 9000 + '{"text": oops}\n')
    code, _, errors = cli("predict", model_folder, tmp_path / "d.jsonl", "-o", tmp_path / "out.csv")
    assert code == 2
    assert "9001" in errors.replace(",", "")
    assert [path.name for path in tmp_path.iterdir()] == ["d.jsonl"]


@pytest.mark.slow
def test_it_reads_a_pipe_and_stops_quietly_when_its_reader_does(model_folder):
    command = [sys.executable, "-m", "clausewise", "predict", model_folder, "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        child.stdin.write(b"the film was great\n" * 2000)
        child.stdin.close()
        assert json.loads(child.stdout.readline())["prediction"] == "good"
        child.stdout.close()
        errors = child.stderr.read()
    assert b"Traceback" not in errors
    assert b"Error" not in errors
