"""The ways in which people write down their classes."""

import pytest

from clausewise import InputError
from clausewise.data import write_rows
from clausewise.data.class_list import read_classes

DESCRIBED = {"bug": "it crashes, or hangs", "rating": "a grade: good or bad"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("c.txt", "bug: it crashes, or hangs\n\nrating: a grade: good or bad\n"),
        ("c.txt", "My classes:\r\nbug - it crashes, or hangs\r\nrating\ta grade: good or bad"),
        ("c.md", "# Classes\n- bug: it crashes, or hangs\n- rating: a grade: good or bad"),
        ("c.yaml", '---\nbug: it crashes, or hangs\nrating: "a grade: good or bad"'),
        ("c.csv", 'bug,"it crashes, or hangs"\nrating,a grade: good or bad'),
        ("c.csv", '\ufeffName,Description\nbug,"it crashes, or hangs"\n,\nrating,a grade: good or bad'),
        ("C.CSV", "Our classes;;\nid;DESCRIPTION;Label\n1;it crashes, or hangs;bug\n2;a grade: good or bad;rating"),
        ("c.csv", '```csv\nname, description\nbug,"it crashes, or\xa0hangs"\nrating, a grade: good or bad\n```'),
        ("c.tsv", "class\tmeaning\nbug\tit crashes, or hangs\nrating\ta grade: good or bad"),
        ("c.json", '{"bug": "it crashes, or hangs", "rating": "a grade: good or bad"}'),
        ("c.json", '{"classes": {"bug": "it crashes, or hangs", "rating": "a grade: good or bad"}}'),
        (
            "c.jsonl",
            '{"label": "bug", "description": "it crashes, or hangs"}\n'
            '{"label": "rating", "description": "a grade: good or bad"}',
        ),
    ],
)
def test_names_with_descriptions(tmp_path, name, content):
    (tmp_path / name).write_text(content, encoding="utf-8")
    assert read_classes(str(tmp_path / name)) == DESCRIBED


def test_a_workbook(tmp_path):
    write_rows([{"class": name, "description": text} for name, text in DESCRIBED.items()], tmp_path / "c.xlsx")
    assert read_classes(str(tmp_path / "c.xlsx")) == DESCRIBED


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("c.txt", "rating\nlost card\n"),
        ("c", "rating, lost card"),
        ("c.csv", "Category\nrating\nlost card"),
        ("c.csv", "rating,lost card\n"),
        ("c.json", '["rating", "lost card"]'),
    ],
)
def test_names_alone(tmp_path, name, content):
    (tmp_path / name).write_text(content, encoding="utf-16")
    assert read_classes(str(tmp_path / name)) == {"rating": "", "lost card": ""}


def test_names_typed_in_place():
    assert [*read_classes("World, Sci/Tech;x ,Node.js")] == ["World", "Sci/Tech;x", "Node.js"]
    assert [*read_classes("a;b")] == ["a", "b"]
    assert len(read_classes(",".join(f"class {number}" for number in range(900)))) == 900


@pytest.mark.parametrize(
    ("value", "message"), [("clases.csv", "does not exist"), ("bug", "names 1 class"), ("", "names 0 classes")]
)
def test_mistakes_are_named(value, message):
    with pytest.raises(InputError, match=message):
        read_classes(value)


def test_a_header_alone_names_no_class(tmp_path):
    (tmp_path / "c.csv").write_text("name,description\n")
    with pytest.raises(InputError, match="names 0 classes"):
        read_classes(str(tmp_path / "c.csv"))


def test_a_name_that_a_file_has_twice_is_refused(tmp_path):
    (tmp_path / "c.txt").write_text("bug: one\nidea: two\nbug: three")
    with pytest.raises(InputError, match=r"c\.txt: .* more than once"):
        read_classes(str(tmp_path / "c.txt"))
