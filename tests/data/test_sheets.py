"""What spreadsheets add to a table: merged cells, stray cells and totals."""

import openpyxl
import pytest

from clausewise.core.errors import InputError
from clausewise.data import read, stream


@pytest.fixture
def book(reviews):
    book = openpyxl.Workbook()
    for row in [("text", "label"), *sorted(reviews, key=lambda pair: pair[1])]:
        book.active.append(row)
    return book


def test_a_merged_label_is_in_each_of_its_rows(book, tmp_path):
    book.active.move_range("A1:B13", rows=2, cols=1)
    book.active["B1"] = "Reviews of the spring"
    for cells in ["B1:C1", "C4:C9", "C10:C14"]:
        book.active.merge_cells(cells)
    book.active["C15"] = None
    book.save(tmp_path / "a.xlsx")
    dataset = read(tmp_path / "a.xlsx")
    assert (dataset.labels, len(dataset.unlabelled)) == (["bad"] * 6 + ["good"] * 5, 1)


def test_a_stray_cell_is_named(book, tmp_path):
    book.active["B50000"] = "x"
    book.create_sheet("notes")["A60000"] = "y"
    book.save(tmp_path / "a.xlsx")
    dataset = read(tmp_path / "a.xlsx")
    assert (len(dataset), dataset.skipped, len(list(stream(tmp_path / "a.xlsx")))) == (12, [], 12)
    assert "B50000" in dataset.notes[0]
    book.active["Z1048576"] = "x"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="Z1048576"):
        read(tmp_path / "a.xlsx")


@pytest.mark.parametrize("footer", ["Total,12", "Total,", ",Total", ",\nGrand Total:,12\nAverage,0.5\n,", "(12 rows)"])
def test_a_total_below_the_table_is_left_out(save, reviews, footer):
    path = save("text,label\n" + "".join(f"{text},{label}\n" for text, label in reviews) + footer)
    dataset = read(path)
    assert (len(dataset), dataset.unlabelled) == (12, [])
    assert any("below the table" in note for note in dataset.notes)
    assert [row.text for row in stream(path) if row.text] == dataset.texts


def test_the_word_total_can_be_a_text_or_a_label(save):
    assert read(save("text,label\nTotal,7\nA fine one,1\nA good one,1\nTotal,1\n")).labels == [7, 1, 1, 1]
    assert len(read(save("label,text\nrefund,Pay me back\ntotal,What do I owe in all\n"))) == 2
