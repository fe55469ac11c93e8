import zipfile
from pathlib import Path

import needs
import numpy as np
import pytest

from clausewise.augment.synonyms import wordnet_files
from clausewise.augment.synonyms.wordnet import WordNet
from clausewise.core.errors import InputError

SYNSETS = {
    "noun": [["film", "movie"], ["goose", "silly_billy", "Mother_Goose"], ["can", "tin"], ["nothing", "nil"]],
    "verb": [["hope", "trust"], ["hop", "skip"]],
    "adj": [["plenty", "galore(ip)"], ["dull", "boring"], ["dull", "blunt", "boring"]],
    "adv": [["not", "nowise"]],
}


def database():
    files = {}
    for part, synsets in SYNSETS.items():
        data, offsets = "  1 licence\n", {}
        for members in synsets:
            for member in members:
                offsets.setdefault(member.partition("(")[0].lower(), []).append(f"{len(data):08}")
            data += f"{len(data):08} 00 x {len(members):02x} {' 0 '.join(members)} 0 000 | gloss\n"
        files[f"data.{part}"] = data
        files[f"index.{part}"] = "".join(f"{word} x {len(at)} 0 1 0 {' '.join(at)}  \n" for word, at in offsets.items())
        files[f"{part}.exc"] = "geese goose\n" if part == "noun" else ""
    return files


def write_folder(folder, newline="\n"):
    folder.mkdir(parents=True)
    for name, content in database().items():
        (folder / name).write_text(content, newline=newline)
    return folder


@pytest.fixture
def bare_machine(monkeypatch):
    monkeypatch.delenv("WNSEARCHDIR", raising=False)
    monkeypatch.delenv("NLTK_DATA", raising=False)
    monkeypatch.setattr(wordnet_files, "_SYSTEM_FOLDERS", ())
    monkeypatch.setattr(wordnet_files, "_NLTK_FOLDERS", ())


@pytest.fixture
def wordnet(tmp_path, monkeypatch):
    monkeypatch.setenv("WNSEARCHDIR", str(write_folder(tmp_path / "dict")))
    return WordNet.load()


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("dull", ["boring", "blunt"]),
        ("Films", ["movie"]),
        ("geese", ["silly billy"]),
        ("silly billy", ["goose"]),
        ("hoping", ["trust"]),
        ("plenty", ["galore"]),
        ("unheard", []),
        ("", []),
    ],
)
def test_synonyms(wordnet, word, expected):
    assert wordnet.synonyms(word) == expected


def test_replacing_keeps_capitals_and_everything_else(wordnet):
    assert wordnet.replace("Film,  GEESE...\nhope!", 9, np.random.default_rng(0)) == "Movie,  SILLY BILLY...\ntrust!"


def test_stop_words_and_negations_neither_leave_nor_arrive(wordnet):
    text = "I can not, nothing, nil, nowise"
    assert wordnet.replace(text, 9, np.random.default_rng(0)) == text


def test_count_is_of_distinct_words(wordnet):
    def outcomes(text, count):
        return {wordnet.replace(text, count, np.random.default_rng(seed)) for seed in range(20)}

    assert outcomes("film hope", 0) == {"film hope"}
    assert outcomes("film hope", 1) == {"movie hope", "film trust"}
    assert outcomes("film film", 2) == {"movie film", "film movie"}
    assert outcomes("dull", 1) == {"boring", "blunt"}


def test_it_is_read_once(wordnet):
    assert WordNet.load() is wordnet


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_nltks_folder_is_read(bare_machine, tmp_path, monkeypatch, newline):
    write_folder(tmp_path / "corpora" / "wordnet", newline)
    monkeypatch.setenv("NLTK_DATA", str(tmp_path))
    assert WordNet.load().synonyms("hop") == ["skip"]


def test_nltks_zip_is_read(bare_machine, tmp_path, monkeypatch):
    (tmp_path / "corpora").mkdir()
    with zipfile.ZipFile(tmp_path / "corpora" / "wordnet.zip", "w") as archive:
        for name, content in database().items():
            archive.writestr(f"wordnet/{name}", content)
    monkeypatch.setenv("NLTK_DATA", str(tmp_path))
    assert WordNet.load().synonyms("hop") == ["skip"]


def test_a_missing_wordnet_names_the_cure(bare_machine):
    with pytest.raises(InputError, match="apt-get install wordnet-base"):
        WordNet.load()


def test_an_incomplete_wordnet_names_the_file(tmp_path, monkeypatch):
    (write_folder(tmp_path / "dict") / "data.verb").unlink()
    monkeypatch.setenv("WNSEARCHDIR", str(tmp_path / "dict"))
    with pytest.raises(InputError, match=r"data\.verb"):
        WordNet.load()


def test_debians_wordnet(monkeypatch):
    needs.require(Path("/usr/share/wordnet/index.noun").exists(), "wordnet-base")
    monkeypatch.delenv("WNSEARCHDIR", raising=False)
    monkeypatch.delenv("NLTK_DATA", raising=False)
    assert WordNet.load().synonyms("films")[:2] == ["movie", "picture"]
