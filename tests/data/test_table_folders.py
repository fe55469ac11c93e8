"""A folder of tables is streamed as one."""

import json

import pytest

from clausewise import InputError, stream
from clausewise.data import write_rows


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "part-1.csv").write_text("id,body\n")
    (tmp_path / "part-2.csv").write_text("id;body;note\n01;It came late and broken.;a\n02;;b\n")
    write_rows([{"id": 3, "Body": "It works as it should.", "note": "c"}], tmp_path / "part-10.parquet")
    write_rows([{"id": "left over", "body": "An attempt."}], tmp_path / "_temporary" / "part-3.csv")
    (tmp_path / "README.md").write_text("Exported on Monday.")
    return tmp_path


def test_each_file_is_read_by_its_own_content_in_natural_order(folder):
    with stream(folder) as rows:
        assert [(row.number, row.columns["id"], row.text) for row in rows] == [
            (1, "01", "It came late and broken."),
            (2, "02", ""),
            (3, 3, "It works as it should."),
        ]
    assert rows.text_columns == ["body"]
    assert "README.md" in rows.notes[0] and "'part-10.parquet': The texts are in the column Body." in rows.notes


def test_every_file_follows_the_models_columns(folder):
    with stream(folder) as rows:
        rows.follow(["note"], ["id"])
        assert [(row.text, row.text.cells) for row in rows] == [
            ("a", {"id": "01"}),
            ("b", {"id": "02"}),
            ("c", {"id": 3}),
        ]


def test_a_file_without_the_column_is_named(folder):
    write_rows([{"id": 4, "other": "Something else."}], folder / "part-11.jsonl")
    with pytest.raises(InputError, match=r"part-11\.jsonl"):
        [*stream(folder, text="body")]


def test_predict_takes_such_a_folder(folder, cli, model_folder):
    code, output, _ = cli("predict", model_folder, folder)
    assert (code, [json.loads(line)["id"] for line in output.splitlines()]) == (0, ["01", "02", 3])
