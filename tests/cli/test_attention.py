import json
import sys

import numpy as np
import pytest

TEXT = "the film was great"


def test_piped_it_gives_the_matrix(cli, model_folder, trained):
    code, out, _ = cli("attention", model_folder, "--input", TEXT)
    result = json.loads(out)
    assert (code, result["layer"], result["words"]) == (0, 1, TEXT.split())
    assert np.allclose(result["matrix"], trained("sanet").attention(TEXT).matrix)


@pytest.mark.parametrize(("name", "start"), [("a.html", b"<!doctype"), ("a.svg", b"<?xml"), ("a.png", b"\x89PNG")])
def test_the_extension_picks_the_picture(cli, model_folder, tmp_path, name, start):
    code, out, _ = cli("attention", model_folder, "--input", "$5 or $6", "-o", tmp_path / name)
    assert (code, out) == (0, "")
    assert (tmp_path / name).read_bytes().startswith(start)


def test_a_terminal_gets_a_table_unless_json_is_asked_for(cli, model_folder, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "Where each word looks most" in cli("attention", model_folder, "--input", TEXT)[1]
    assert json.loads(cli("attention", model_folder, "--input", TEXT, "--json")[1])["text"] == TEXT


@pytest.mark.parametrize(
    ("flags", "cure"), [([TEXT, "--layer", 2], "from 1 to 1"), ([TEXT, "-o", "a.pdf"], ".svg"), ([" "], "needs a text")]
)
def test_mistakes_exit_2(cli, model_folder, flags, cure):
    code, out, err = cli("attention", model_folder, "--input", *flags)
    assert (code, out) == (2, "") and cure in err
