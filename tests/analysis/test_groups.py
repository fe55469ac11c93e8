"""Dates as people spell them, and the periods that they fall into."""

from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from clausewise import InputError
from clausewise.analysis.dates import read_dates
from clausewise.analysis.groups import groups_of
from clausewise.core.errors import DataWarning
from clausewise.core.progress import Reporter


def groups(cells):
    return groups_of(cells, np.ones(len(cells), bool), Reporter())


@pytest.mark.parametrize(
    "cell",
    [
        *["2024-03-25", "2024-03-25T23:59:00-08:00", "2024-03-25 10:00:00 UTC", "2024/3/25", "2024.03.25", "20240325"],
        *["25/03/2024", "3/25/24", "3/25/2024 5:00 PM", "25-03-2024", "25.03.2024 14:00", "25.3.2024", "25.03.24"],
        *["25 March 2024", "Mar 25th, 2024", "25-Mar-24", "Mon, 25 Mar 2024 10:00:00 EST", "2024年3月25日"],
        *["Mon Mar 25 20:19:24 +0000 2024", "10:30 25/03/2024", " 25. 3. 2024 ", "25MAR2024"],
        *[date(2024, 3, 25), datetime(2024, 3, 25, 23), pd.Timestamp("2024-03-25 23:00", tz="Asia/Tokyo"), 20240325],
    ],
    ids=str,
)
def test_spellings_of_one_day(cell):
    assert read_dates([cell, None], Reporter()) == [date(2024, 3, 25), None]


@pytest.mark.parametrize("cell", [1711360800, "1711360800123", 45376.5])
def test_a_number_is_a_date_only_in_a_column_named_so(cell):
    assert read_dates([cell], Reporter(), dated=True) == [date(2024, 3, 25)]
    assert read_dates([cell], Reporter()) is None


@pytest.mark.parametrize(
    "cell",
    ["1.2.10", "2024", "May", "web", "4.5", "Q1 2024", "Office 2019", "10:30", "10.0.0.12", "2024.1", "", "5-10"],
)
def test_other_values_are_no_dates(cell):
    assert read_dates([cell], Reporter(), dated=True) is None


def test_the_whole_column_decides_whether_the_day_comes_first():
    reporter = Reporter()
    assert read_dates(["03/04/2024", "13/04/2024", "2024/03/04"], reporter)[::2] == [date(2024, 4, 3), date(2024, 3, 4)]
    assert reporter.notes == ["Dates such as '03/04/2024' are read with the day first."]
    assert read_dates(["03/04/2024", "04/13/2024"], reporter)[0] == date(2024, 3, 4)
    assert read_dates(["03.04.2024"], reporter) == [date(2024, 4, 3)]
    with pytest.raises(InputError, match="ambiguous: '03/04/2024' may have the day or the month first"):
        read_dates(["01/01/2024", "03/04/2024"], reporter)
    with pytest.raises(InputError, match=r"day first \('13/04/2024'\) and the month first \('04/13/2024'\)"):
        read_dates(["13/04/2024", "04/13/2024"], reporter)


def test_cells_that_are_no_date_join_the_blank_ones():
    cells = ["25/03/2024", "99/99/9999", "26/04/2024", "", "01/05/2024", "27/04/2024", "n/a"]
    with pytest.warns(DataWarning, match="no date that can be read in 2 rows, such as '99/99/9999'"):
        assert groups(cells).places == {"2024-03": [0], "2024-04": [2, 5], "2024-05": [4], "": [1, 3, 6]}


def test_dates_in_another_language_are_refused_with_the_cause():
    with pytest.raises(InputError, match=r"cannot be read as dates, such as '1 mars 2024'"):
        groups([f"{day} mars 2024" for day in range(1, 31)] + [f"{day} avril 2024" for day in range(1, 31)])


@pytest.mark.parametrize(
    ("days", "rows", "period", "first", "count"),
    [
        (1, 100, "month", "2024-01", 1),
        (10, 1000, "day", "2024-01-01", 10),
        (91, 1000, "week", "2024-01-01", 13),
        (91, 100, "month", "2024-01", 3),
        (366, 1000, "month", "2024-01", 12),
        (731, 1000, "quarter", "2024-Q1", 8),
        (3650, 1000, "year", "2024", 10),
    ],
)
def test_the_period_follows_the_span_and_the_rows(days, rows, period, first, count):
    found = groups([date(2024, 1, 1) + timedelta(days=row * days // rows) for row in range(rows)])
    assert (found.period, next(iter(found.places)), len(found.places)) == (period, first, count)


@pytest.mark.parametrize("names", [["2024-01", "2024-02"], ["2023-12", "2024-01"], ["2024-03", "2024-04", "2024-05"]])
@pytest.mark.parametrize("rows", [5, 100])
def test_months_stay_months(names, rows):
    assert list(groups(names * rows).places) == names


def test_the_halves_hold_about_as_many_rows():
    found = groups(["March 2024"] * 100 + ["January 2024"] * 40 + ["February 2024"] * 50)
    assert found.halves() == (["2024-01", "2024-02"], ["2024-03"])
    assert groups(["a", "b"]).halves() is None
