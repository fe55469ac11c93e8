"""`discover` with a teacher that names the topics."""

import json

import pytest
import subjects

from clausewise import InputError, discover
from clausewise.core.errors import DataWarning
from clausewise.data import write_rows
from clausewise.data.class_list import read_classes

TEXTS = subjects.texts_and_subjects()[0]


@pytest.fixture(scope="module")
def find(encoder_folder):
    return lambda **given: discover(TEXTS, topics=3, backbone=encoder_folder("bert"), **given)


@pytest.fixture(scope="module")
def plain(find):
    return find()


def title(question):
    return f"About {question.split()[1].strip(',')}"


def test_only_the_names_change(serve, cli, find, plain, encoder_folder, tmp_path):
    server = serve(lambda request: {"name": title(request.text)})
    write_rows(({"text": text} for text in TEXTS), tmp_path / "texts.csv")
    flags = ["--topics", 3, "--backbone", encoder_folder("bert"), "--teacher", server.url, "--teacher-model", "small"]
    outputs = ["-o", tmp_path / "topics.csv", "-o", tmp_path / "topics.html", "--json"]
    code, out, err = cli("discover", tmp_path / "texts.csv", *flags, *outputs)
    assert code == 0
    assert f"The words of 3 topics and 18 passages will be sent to small at {server.url}" in " ".join(err.split())
    found, names = json.loads(out), {topic["name"]: f"About {topic['words'][0]}" for topic in plain["topics"]}
    assert [topic["name"] for topic in found["topics"]] == [*names.values()] == [*read_classes(str(outputs[1]))]
    assert found["assigned"] == [[names[name] for name in row] for row in plain["assigned"]]
    assert all(topic["theme"].startswith("About ") for topic in found["topics"])
    assert all(name in outputs[3].read_text(encoding="utf-8") for name in names.values())
    asked = len(server.requests)
    assert find(teacher=server.url, teacher_model="small") == found == find(teacher=lambda texts: map(title, texts))
    assert len(server.requests) == asked


def test_a_name_that_is_taken_or_is_no_name_cannot_merge_topics(find, plain):
    old = [topic["name"] for topic in plain["topics"]]
    with pytest.warns(DataWarning, match="1 not in the form"):
        found = find(teacher=lambda texts: ["Fees > all", "fees all", "\x1b[2J" + "long " * 20][: len(texts)])
    assert [topic["name"] for topic in found["topics"]] == ["Fees all", f"fees all ({old[1]})", old[2]]


def test_a_saved_model_cannot_name_topics(find, model_folder):
    with pytest.raises(InputError, match="named by a language model"):
        find(teacher=model_folder)
