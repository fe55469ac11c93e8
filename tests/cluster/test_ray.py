"""`predict --ray` writes what plain `predict` does, also when a machine is lost."""

import datetime
import decimal
import gzip
import json
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import fresh
import opinion_rows
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import ray
import tickets
import tiny
import torch

from clausewise import InputError, TextClassifier, stream
from clausewise.api import cluster as on_ray
from clausewise.api.cluster import steps
from clausewise.core.errors import DataWarning
from clausewise.data import write_rows

pytestmark = pytest.mark.slow

TEXTS = tiny.reviews(300, seed=3)[0]


def numbered(count, start=0):
    return [{"id": f"{row:07}", "text": TEXTS[row % len(TEXTS)]} for row in range(start, start + count)]


def files_of(folder):
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def plainly(model, source, output, **options):
    write_rows(model.predict_stream(stream(source), **options), output)
    return output.read_bytes()


@pytest.fixture
def awkward(tmp_path):
    """Files whose cells would not survive a reader that guesses types, and whose `id` has another type in each."""
    (folder := tmp_path / "in").joinpath("day=2").mkdir(parents=True)
    (folder / "a.csv").write_bytes(
        b'id;text;price\r\n007;"the film was great,\nwe took the bus";4,50\r\n0080;;1,0\r\n'
        b"123456789012345678901234567890;the plot was dull;NA\r\n"
    )
    lines = '{"id": 123456789012345678901, "text": "the cast was awful", "cost": 1.10}\n{"id": "x", "text": null}\n'
    (folder / "b.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    typed = {
        "id": pa.array([2**64 - 1, None], pa.uint64()),
        "text": ["the meal was lovely", " "],
        "at": pa.array([1, 2], pa.timestamp("ns", "UTC")),
        "paid": [decimal.Decimal("1.50"), None],
        "prediction": [datetime.date(2024, 1, 2)] * 2,
    }
    pq.write_table(pa.table(typed), folder / "day=2" / "c.parquet")
    write_rows(numbered(2100), folder / "d.tsv")
    (folder / "empty.csv").write_text("id,text\n")
    (folder / "_SUCCESS").touch()
    return folder


def test_a_run_on_this_machine_listens_on_loopback_alone_and_leaves_no_process(guarded, model_folder, cli, tmp_path):
    write_rows(numbered(2100), source := tmp_path / "in.csv")
    command = [sys.executable, "-m", "clausewise", "predict", "--ray", model_folder, source, "-o", tmp_path / "ray.csv"]
    run = psutil.Popen(command, env=os.environ | guarded | {"OMP_NUM_THREADS": "1"}, stderr=subprocess.PIPE, text=True)
    started, listening, commands = set(), set(), set()
    while run.poll() is None:
        with suppress(psutil.NoSuchProcess):
            started.update(run.children(recursive=True))
        for process in (run, *started):
            with suppress(psutil.Error):
                commands.update(word.rpartition("/")[2] for word in process.cmdline()[:3])
                listening |= {each.laddr.ip for each in process.net_connections() if each.status == "LISTEN"}
        time.sleep(0.5)
    assert (run.returncode, run.stderr.read().splitlines()[-1]) == (0, f"Wrote 2,100 rows to {tmp_path / 'ray.csv'}.")
    assert listening and listening <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
    assert "raylet" in commands and "dashboard.py" not in commands
    assert [each for each in psutil.wait_procs(started, timeout=60)[1] if each.status() != "zombie"] == []
    assert cli("predict", model_folder, source, "-o", tmp_path / "plain.csv")[0] == 0
    assert (tmp_path / "ray.csv").read_bytes() == (tmp_path / "plain.csv").read_bytes()


def test_each_file_of_a_folder_is_written_as_plain_predict_writes_it(cluster, model_folder, awkward, cli, tmp_path):
    code, output, errors = cli("predict", model_folder, awkward, "-o", tmp_path / "out", "--ray", cluster.address)
    assert (code, output) == (0, ""), errors
    assert "Wrote 2,107 rows" in errors and "'empty.csv': There is no row" in errors
    names = ["a.csv", "b.jsonl.gz", "d.tsv", "day=2/c.parquet"]
    for name in names:
        assert cli("predict", model_folder, awkward / name, "-o", tmp_path / "plain" / name)[0] == 0
    assert files_of(tmp_path / "out") == files_of(tmp_path / "plain")
    ids = [row.columns["id"] for row in stream(tmp_path / "out", text="text")]
    assert ids[:6] == ["007", "0080", "123456789012345678901234567890", 123456789012345678901, "x", "0000000"]
    assert ids[-2:] == [2**64 - 1, None]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "out", "plain"]


class TestInTheCallersSession:
    """They share the workers' processes. The last one takes a machine away."""

    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def session(cls, cluster):
        ray.init(cluster.address, log_to_driver=False)
        yield
        assert ray.is_initialized()
        ray.shutdown()

    @pytest.fixture
    def model(self, model_folder):
        return TextClassifier.load(model_folder)

    def test_opinions_and_clauses_of_a_model_that_was_never_saved(self, backbone, tmp_path):
        model = TextClassifier(backbone("bert"), "none", sentiment=True, epochs=12).fit(*opinion_rows.reviews(200))
        rows = [{"text": text} for text in [*opinion_rows.reviews(60, seed=2)[0], ""]]
        for name in ("a.jsonl", "b.jsonl"):
            write_rows(rows, tmp_path / "in" / name)
        assert model.predict_on_ray(tmp_path / "in", tmp_path / "out", per_clause=True) == 122
        found = [json.loads(line) for line in (tmp_path / "out" / "b.jsonl").read_text().splitlines()]
        expected = [*model.predict_stream(stream(rows), per_clause=True)]
        assert sum(len(row["opinions"]) for row in found) > 60
        for row, own in zip(found, expected, strict=True):
            assert ([*row], row["found"], len(row["spans"])) == ([*own], own["found"], len(own["spans"]))
            assert opinion_rows.pairs(row["opinions"]) == opinion_rows.pairs(own["opinions"])

    def test_features_and_several_questions_with_their_warnings(self, backbone, tmp_path):
        frame = tickets.tickets(160)
        fitted = TextClassifier(backbone("textcnn"), epochs=4)
        fitted.fit(frame[["text", "category"]], frame[["mood", "subcategory"]], features=["category"])
        fitted.save(tmp_path / "model")
        model, rows = TextClassifier.load(tmp_path / "model"), frame[["text", "category"]].to_dict("records")
        shutil.rmtree(tmp_path / "model")
        write_rows(rows, tmp_path / "in" / "a.csv")
        write_rows([*rows, *(row | {"category": "novel"} for row in rows)], tmp_path / "in" / "b.csv")
        with pytest.warns(DataWarning, match="b.csv.*In 160 of 320 rows, the column 'category'"):
            model.predict_on_ray(tmp_path / "in", tmp_path / "out")
        written = (tmp_path / "out" / "b.csv").read_bytes()
        assert b"answers.mood.prediction" in written
        assert written == plainly(model, tmp_path / "in" / "b.csv", tmp_path / "plain.csv")

    def test_every_worker_gets_the_fast_model_that_the_first_texts_settled(self, trained, tmp_path):
        trained("bert").save(tmp_path / "model")
        texts = [*dict.fromkeys(tiny.reviews(4000, seed=4)[0])][:2100]
        for name, own in {"a": texts, "b": texts[:30], "c": texts[:30]}.items():
            write_rows(({"text": text} for text in own), tmp_path / "in" / f"{name}.jsonl")
        TextClassifier.load(tmp_path / "model", fast=True).predict_on_ray(tmp_path / "in", tmp_path / "out")
        plain, found = TextClassifier.load(tmp_path / "model", fast=True), files_of(tmp_path / "out")
        for name in ("a.jsonl", "b.jsonl", "c.jsonl"):
            assert found[name] == plainly(plain, tmp_path / "in" / name, tmp_path / name)
        exact = plainly(TextClassifier.load(tmp_path / "model"), tmp_path / "in" / "b.jsonl", tmp_path / "exact.jsonl")
        assert found["b.jsonl"] != exact

    def test_a_model_whose_fast_form_was_prepared_in_training(self, backbone, tmp_path):
        valid = fresh.reviews(200, 1, trained=tiny.reviews(900)[0])
        model = TextClassifier(backbone("bert"), "none", epochs=3, fast=True).fit(*tiny.reviews(900), valid)
        assert model.describe()["fast"]["depth"] < 1
        for name in ("a.csv", "b.csv"):
            write_rows(numbered(100), tmp_path / "in" / name)
        model.predict_on_ray(tmp_path / "in", tmp_path / "out", per_clause=True)
        plain = plainly(model, tmp_path / "in" / "b.csv", tmp_path / "plain.csv", per_clause=True)
        assert (tmp_path / "out" / "b.csv").read_bytes() == plain

    def test_a_folder_becomes_one_file_in_its_order(self, model, awkward, tmp_path):
        assert model.predict_on_ray(awkward, tmp_path / "all.parquet") == 2107
        table = pq.read_table(tmp_path / "all.parquet")
        assert table["id"].to_pylist()[:5] == ["007", "0080", "1234567890" * 3, "123456789012345678901", "x"]
        assert table["prediction"].to_pylist() == [row["prediction"] for row in model.predict_stream(stream(awkward))]

    def test_a_bad_row_far_down_is_named_and_nothing_is_left(self, model, tmp_path):
        write_rows(numbered(4200), source := tmp_path / "in.jsonl")
        source.write_text(source.read_text() + '{"id": 1, "text": oops}\n')
        with pytest.raises(InputError, match=r"^\S*in.jsonl, row 4201 \(line 4201\) is not valid JSON[^\n]*$"):
            model.predict_on_ray(source, tmp_path / "out")
        assert [*tmp_path.iterdir()] == [source]

    def test_a_file_that_changes_meanwhile_is_refused(self, model, tmp_path, monkeypatch):
        def predict_and_change(job, *arguments, predict=steps.Job.predict):
            write_rows(numbered(10, start=1), source)
            return predict(job, *arguments)

        write_rows(numbered(10), source := tmp_path / "in.csv")
        monkeypatch.setattr(steps.Job, "predict", predict_and_change)
        with pytest.raises(InputError, match="changed while it was being predicted"):
            model.predict_on_ray(source, tmp_path / "out")

    def test_a_worker_that_does_not_see_the_output_says_so(self, model, tmp_path, monkeypatch):
        def begin_and_hide(model, job, *arguments, begin=on_ray._begin):
            found = begin(model, job, *arguments)
            shutil.rmtree(job.scratch)
            return found

        write_rows(numbered(10), source := tmp_path / "in.csv")
        monkeypatch.setattr(on_ray, "_begin", begin_and_hide)
        with pytest.raises(InputError, match="Every machine of the cluster must see"):
            model.predict_on_ray(source, tmp_path / "out")

    @pytest.mark.parametrize("needs_it", ["the job", "the model"])
    def test_a_worker_that_lacks_a_package_says_so(self, needs_it, model, tmp_path, monkeypatch):
        if needs_it == "the job":
            monkeypatch.setattr(on_ray, "current_spelling", lambda: torch.nn.Bilinear)
        else:
            monkeypatch.setattr(model.predictor_.encoder, "needs", torch.nn.Bilinear, raising=False)
        write_rows(numbered(10), source := tmp_path / "in.csv")
        with pytest.raises(InputError, match=r"torch.*[Ii]nstall"):
            model.predict_on_ray(source, tmp_path / "out")

    def test_no_row_is_lost_or_doubled_when_a_machine_is_killed(self, cluster, model, tmp_path, monkeypatch):
        def kill_one_at_work():
            victim = next(iter(cluster.worker_nodes))
            raylet = psutil.Process(victim.all_processes["raylet"][0].process.pid)
            while not run.done():
                done = len([*tmp_path.glob(".partial-*/*.results")])
                for worker in raylet.children() if done >= 3 else ():
                    with suppress(psutil.Error):
                        if "predict_step" in " ".join(worker.cmdline()):
                            raylet.kill()
                            worker.kill()
                            cluster.remove_node(victim, allow_graceful=False)
                            return done
                time.sleep(0.01)
            return None

        monkeypatch.setattr(on_ray, "_SECONDS_A_TASK", 0)
        rows = numbered(16 * 2048)
        for part in range(2):
            write_rows(rows[part * 8 * 2048 : (part + 1) * 8 * 2048], tmp_path / "in" / f"{part}.jsonl")
        with ThreadPoolExecutor(1) as pool:
            run = pool.submit(model.predict_on_ray, tmp_path / "in", tmp_path / "out")
            assert kill_one_at_work() in range(3, 16)
            assert run.result() == len(rows)
        found = [row.columns for row in stream(tmp_path / "out")]
        assert [{"id": row["id"], "text": row["text"]} for row in found] == rows
        expected = dict(zip(TEXTS, model.predict(TEXTS), strict=True))
        assert all(row["prediction"] == expected[row["text"]] for row in found)
