"""Dates as people spell them, and the periods that they fall into."""

from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from babel.dates import format_date

from clausewise import InputError
from clausewise.analysis.groups import groups_of_each
from clausewise.core.errors import DataWarning
from clausewise.core.progress import Reporter
from clausewise.data.dates import read_dates

HALF_YEAR = [date(2024, month, day) for month in range(1, 7) for day in (3, 9, 15, 27)]


def groups(cells, column=None, order=None, reporter=None):
    return groups_of_each([(column, cells)], np.ones(len(cells), bool), reporter or Reporter(), order)[0]


@pytest.mark.parametrize(
    "cell",
    [
        *["2024-03-25", "2024-03-25T23:59:00-08:00", "2024-03-25 10:00:00 UTC", "2024/3/25", "2024.03.25", "20240325"],
        *["25/03/2024", "3/25/24", "3/25/2024 5:00 PM", "25-03-2024", "25.03.2024 14:00", "25.3.2024", "25.03.24"],
        *["25 March 2024", "Mar 25th, 2024", "25-Mar-24", "Mon, 25 Mar 2024 10:00:00 EST", "2024年3月25日"],
        *["Mon Mar 25 20:19:24 +0000 2024", "10:30 25/03/2024", " 25. 3. 2024 ", "25MAR2024"],
        *["2024/03/25 1:07:11 午後 GMT+9", "2024/3/25 下午 1:07:11", "2024/03/25(月) 13:07", "2024. 3. 25. 오후 1:07"],
        *["Mon Mar 25 2024 13:07:11 GMT+0900 (Japan Standard Time)", "March 25, 2024 at 5 PM", "20240325T130711Z"],
        *["25. Mär 2024", "25. Mrz 24", "lundi 25 mars 2024 à 13h07", "25 de marzo de 2024", "25 марта 2024 г."],
        *["Mo., 25.03.2024", "25.03.2024 14.00", "25. maaliskuuta 2024 klo 14.30", "2024. március 25.", "25 mrt. 2024"],
        *[date(2024, 3, 25), datetime(2024, 3, 25, 23), pd.Timestamp("2024-03-25 23:00", tz="Asia/Tokyo"), 20240325],
    ],
    ids=str,
)
def test_spellings_of_one_day(cell):
    assert read_dates([cell, None], Reporter()) == [date(2024, 3, 25), None]


@pytest.mark.parametrize("cell", [1711360800, "1711360800123", 1711360800123456, 45376.5, "45376,54666"])
def test_a_number_is_a_date_only_in_a_column_named_so(cell):
    assert read_dates([cell], Reporter(), dated=True) == [date(2024, 3, 25)]
    assert read_dates([cell], Reporter()) is None


@pytest.mark.parametrize(
    "cell",
    [
        *["1.2.10", "2024", "May", "web", "4.5", "Q1 2024", "Office 2019", "10:30", "10.0.0.12", "2024.1", "", "5-10"],
        *["iPhone 12 Pro 2020", "ordered on 25 March 2024", "12.10.24.1", "AB-12-10-24"],
    ],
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


@pytest.mark.parametrize("language", ["de", "nl", "fr", "es", "pt", "it", "pl", "hr", "cs", "ru", "tr", "sv", "hi"])
@pytest.mark.parametrize("pattern", ["d MMM y", "EEE, d MMMM y", "LLLL y"])
def test_months_are_read_in_the_language_of_the_column(language, pattern):
    days = [date(2024, month, 1) for month in range(1, 13)]
    assert read_dates([format_date(day, pattern, language) for day in days], Reporter()) == days


def test_months_that_are_unknown_or_depend_on_the_language_are_refused():
    with pytest.raises(InputError, match="month is not known, such as '3 Hornung 2024' and '9 Hornung 2024'"):
        groups(["3 Jan 2024", "9 Jan 2024", "3 Hornung 2024", "9 Hornung 2024", "3 Apr 2024"])
    with pytest.raises(InputError, match="the month in 'listopada' depends on the language"):
        groups(["3 listopada 2024", "9 listopada 2024"])
    assert groups(["Pro 2019", "Pro 2021", "Set 2020"]).period is None


def test_a_short_year_in_front_is_never_taken_for_the_day():
    cells = [f"{day:%y/%m/%d}" for day in HALF_YEAR]
    with pytest.raises(InputError, match=r"may have the day or the year first.*date_order='dmy' or date_order='ymd'"):
        groups(cells)
    assert read_dates(cells, Reporter(), order="ymd") == HALF_YEAR
    for pattern in ("%d/%m/%y", "%m/%d/%y", "%d.%m.%y"):
        assert read_dates([day.strftime(pattern) for day in HALF_YEAR], Reporter()) == HALF_YEAR


def test_a_given_order_decides_and_must_fit():
    monthly = ["02/01/2024", "03/01/2024", "04/01/2024"]
    assert [*groups(monthly, order="mdy").places] == ["2024-02", "2024-03", "2024-04"]
    assert read_dates(monthly, Reporter(), order="dmy") == [date(2024, 1, day) for day in (2, 3, 4)]
    with pytest.raises(InputError, match="'13/01/2024', which cannot have the month first, as date_order='mdy' says"):
        groups([*monthly, "13/01/2024"], order="mdy")
    with pytest.raises(InputError, match="date_order must be one of dmy, mdy, ymd, not 'dym'"):
        groups(monthly, order="dym")
    with pytest.raises(InputError, match="most values of by are no dates"):
        groups(["web", "app"], order="dmy")


def test_days_and_months_that_a_spreadsheet_swapped_are_swapped_back():
    reporter = Reporter()
    swapped = [date(2024, day.day, day.month) if day.day <= 12 else f"{day:%d/%m/%Y}" for day in HALF_YEAR]
    assert read_dates(swapped, reporter) == HALF_YEAR
    assert "2024-03-01 is read as 2024-01-03" in reporter.notes[-1]
    assert read_dates([day if day.day <= 12 else f"{day:%d/%m/%Y}" for day in HALF_YEAR], reporter) == HALF_YEAR


@pytest.mark.parametrize("column", ["Review Submit Millis Since Epoch", "closed_at", "タイムスタンプ"])
def test_names_that_tell_of_time(column):
    assert [*groups([1711360800123, 1714360800123], column).places] == ["2024-03", "2024-04"]


@pytest.mark.parametrize(("stray", "rows"), [(date(1900, 1, 1), 1), (date(2052, 5, 1), 1), (date(1970, 1, 1), 60)])
def test_dates_far_from_the_others_are_set_aside(stray, rows):
    reporter = Reporter()
    found = groups(HALF_YEAR * 8 + [stray] * rows, reporter=reporter)
    assert {name: len(own) for name, own in found.places.items()} == {f"2024-0{n}": 32 for n in range(1, 7)} | {
        "": rows
    }
    assert f"far from all the others, such as {stray}" in reporter.notes[0]


def test_a_thin_start_and_an_earlier_wave_are_no_strays():
    assert "" not in groups([date(year, 6, 1) for year in range(2012, 2024)] + HALF_YEAR * 20).places
    assert "" not in groups([date(2019, 3, 1)] * 40 + HALF_YEAR * 8).places


def test_a_group_for_each_row_is_pointed_out():
    with pytest.warns(DataWarning, match="nearly every row a group of its own"):
        groups([f"week {number} of the year" for number in range(20)])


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
