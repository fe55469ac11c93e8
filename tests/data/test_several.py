import pytest

from clausewise import InputError, read


@pytest.fixture
def files(tmp_path):
    (tmp_path / "a.csv").write_text("text,label\nIt broke,bad\nLovely soup,good\n,good\nFine,good\nLate,bad\n")
    (tmp_path / "b.csv").write_text("review,label,why\nIt broke,Good,\nCold soup again,bad,Cold soup\n")
    return [tmp_path / "a.csv", str(tmp_path / "b.csv")]


def test_a_list_of_files_is_joined_with_one_spelling_for_each_class(files):
    data = read(files, text=1, label="label")
    assert data.texts == ["It broke", "Lovely soup", "Fine", "Late", "It broke", "Cold soup again"]
    assert data.labels == ["bad", "good", "good", "bad", "good", "bad"]
    assert (data.rows, [each.row for each in data.skipped]) == ([1, 2, 4, 5, 1, 2], [3])
    assert [file.text_columns for file in data.files] == [["text"], ["review"]]
    assert data.describe()["labels"] == {"bad": 3, "good": 3}


def test_a_changed_label_gets_a_note_unless_a_model_is_updated(files):
    assert "gives 1 text of an earlier file another label" in " ".join(read(files, text=1, label="label").notes)
    assert "another label" not in " ".join(read(files, text=1, label="label", updating=True).notes)


def test_marks_come_from_the_named_column_of_any_file(files):
    assert read(files, text=1, label="label", rationales="WHY").spans("rationales") == [*[None] * 5, [(0, 9)]]
    with pytest.raises(InputError, match="no column 'reason'"):
        read(files, text=1, label="label", rationales="reason")


def test_a_list_of_one_file_is_that_file(files):
    assert read(files[:1]) == read(files[0])


def test_a_repeated_or_missing_file_is_refused_by_name(files):
    with pytest.raises(InputError, match=r"one file twice: a\.csv"):
        read([files[0], str(files[0])])
    with pytest.raises(InputError, match=r"c\.csv does not exist"):
        read([files[0], files[0].with_name("c.csv")])
