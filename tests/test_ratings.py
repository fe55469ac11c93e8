"""Ratings as people save them."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import clausewise
from clausewise.core.errors import InputError
from clausewise.core.ratings import as_ratings

SPELLINGS = {
    4: [4, 4.0, "4", " 4 ", "4.0", "４", "4 stars", "4 Stars", "4-star", "4*", "4★", "★ 4", "Four stars", "4 Sterne"],
    3: ["3/5", "3 / 5", "3.0 out of 5 stars", "Rated 3 out of 5", "3,0 von 5 Sternen", "3 - Neutral", "3 (fair)"],
    2: ["★★", "★★☆☆☆", "⭐️⭐️", "★ ★", "**", np.int8(2), "2星"],
    3.5: [3.5, "3.5", "3,5", "3,5/5", "3½", "★★★½", Decimal("3.5")],
    -1: [-1, "-1", "\u22121"],
    0: [0, "0", "☆☆☆☆☆"],
}


@pytest.mark.parametrize("value", SPELLINGS)
def test_every_spelling_gives_the_number(value):
    assert as_ratings(SPELLINGS[value], "stars").tolist() == [value] * len(SPELLINGS[value])


def test_a_row_without_a_rating_is_nan():
    assert np.isnan(as_ratings([None, "", " ", "n/a", "N/A", "NULL", "-", np.nan, pd.NA, "Not rated"], "stars")).all()


@pytest.mark.parametrize(
    "column",
    [
        (4, None, 2),
        np.array([4, np.nan, 2]),
        np.array([[4], [np.nan], [2]]),
        pd.Series([4, None, 2], dtype="Int64", index=[7, 3, 5]),
        pd.Series(["4 stars", None, "2 stars"], dtype="category"),
        pa.array([4, None, 2]),
        pa.table({"stars": ["4", None, "2"]}),
    ],
)
def test_any_column(column):
    np.testing.assert_array_equal(as_ratings(column, "stars"), [4, np.nan, 2])


@pytest.mark.parametrize("cell", ["great", "4-5", "2024-05-04", "6/5", "4/5/2024", "1,234.5", True, float("inf"), [4]])
def test_a_bad_cell_is_named(cell):
    with pytest.raises(InputError, match=r"Column 'stars', row 3: .* is not a rating") as error:
        as_ratings([4, None, cell], "stars")
    assert str(cell) in str(error.value)


def test_two_scales_are_refused():
    with pytest.raises(InputError, match="row 1: '8/10' is out of 10, and other rows are out of 5"):
        as_ratings(["8/10", "4/5", "3/5"], "stars")


def written(tmp_path, header, cells, separator=","):
    path = tmp_path / "reviews.csv"
    lines = [f"the visit number {row} was as it was{separator}{cell}" for row, cell in enumerate(cells)]
    path.write_text("\n".join([header, *lines]), encoding="utf-8")
    return clausewise.read(path)


DECIMALS = [number / 10 for number in range(10, 51)]


@pytest.mark.parametrize("name", ["rating", "Stars", "average_score"])
def test_a_column_of_decimals_is_found_as_the_label(tmp_path, name):
    dataset = written(tmp_path, f"review,{name}", DECIMALS)
    assert dataset.label_column == name
    assert as_ratings(dataset.labels, name).tolist() == DECIMALS


def test_a_column_of_classes_comes_before_one_of_decimals(tmp_path):
    cells = [f"{score},{'ab'[row % 2]}" for row, score in enumerate(DECIMALS)]
    assert written(tmp_path, "review,score,kind", cells).label_column == "kind"


@pytest.mark.parametrize("words", ["", " von 5 Sternen"])
def test_decimal_commas_do_not_part_labels(tmp_path, words):
    dataset = written(tmp_path, "text;rating", [f"{each}{words}".replace(".", ",") for each in DECIMALS * 3], ";")
    assert as_ratings(dataset.labels, "rating").tolist() == DECIMALS * 3


def test_lists_of_class_numbers_are_still_parted(tmp_path):
    dataset = written(tmp_path, "text;labels", ["1,2", "1", "2,3", "3", "1,4", "2", "3,4"] * 3, ";")
    assert dataset.labels[:2] == [[1, 2], [1]]
