import datetime as dt

import pytest

from tests.reading.helpers import answers, reasons


@pytest.mark.parametrize(
    "column",
    [
        ["2079/04/15", "2080/01/12"],
        ["2081-03-14"],
        ["15/04/2079", "32/03/2080"],
        ["5784/03/14"],
        ["14 กุมภาพันธ์ พ.ศ. 2480"],
        ["明治5年12月2日"],
    ],
)
def test_another_calendar_does_not_pass_as_gregorian(column):
    assert reasons(column)[0] == "open_calendar"


def test_a_year_of_ethiopian_days_does_not_pass_as_gregorian():
    column = [f"2015/{month:02}/{day:02}" for month in range(1, 14) for day in range(1, 6 if month == 13 else 31)]
    assert not any(answer[0].isdigit() for answer in answers(column))
    first = dt.date(2022, 9, 11)
    assert answers(column, calendar="ethiopian") == [str(first + dt.timedelta(day)) for day in range(365)]


def test_impossible_days_do_not_make_a_column_foreign():
    assert answers(["2019-02-29", "2019-02-30", "2019-04-31", "2019-03-01"]) == [*["invalid"] * 3, "2019-03-01"]


def test_far_maturities_stay_gregorian_where_their_days_show_it():
    assert answers(["2079-12-31", "2080-10-31"]) == ["2079-12-31", "2080-10-31"]


@pytest.mark.parametrize(
    ("text", "calendar", "expected"),
    [
        ("2079/04/15", "nepali", "2022-07-31"),
        ("2079/03/32", "nepali", "2022-07-16"),
        ("2079/08/31", "nepali", "invalid"),
        ("2015/13/06", "ethiopian", "2023-09-11"),
        ("2016/13/06", "ethiopian", "invalid"),
        ("5784/03/14", "hebrew", "ambiguous"),
        ("2079/04/15", "gregorian", "2079-04-15"),
    ],
)
def test_a_stated_calendar(text, calendar, expected):
    assert answers([text], calendar=calendar) == [expected]


def test_projections_are_not_taken_for_nepali():
    for column in (["2040-01-01", "2045-01-01", "2050-01-01"], ["2040-Q1", "2045-Q2", "2050-Q3"]):
        assert answers(column) == column
    assert set(answers(["2079-04-01", "2079-05-01", "2079-06-01"])) == {"ambiguous"}


def test_the_reforms_leave_later_dates_alone():
    assert answers(["14 เมษายน พ.ศ. 2480", "14 กุมภาพันธ์ พ.ศ. 2484", "明治6年1月1日"]) == [
        "1937-04-14",
        "1941-02-14",
        "1873-01-01",
    ]


def test_one_thai_date_does_not_move_the_others():
    column = [f"{day} Mar 95" for day in range(1, 29)] + ["14 มีนาคม 2564"]
    assert answers(column)[-2:] == ["1995-03-28", "2021-03-14"]


def test_a_thai_column_s_short_years_are_buddhist():
    assert answers(["14 มีนาคม 2564", "15 มีนาคม 2564", "16 มี.ค. 64"])[2] == "2021-03-16"


@pytest.mark.parametrize(
    ("text", "calendar"),
    [("1340-05-10", "islamic"), ("1970-05-10", "nepali"), ("2564-073", "buddhist"), ("01/15 10:00", "persian")],
)
def test_what_a_stated_calendar_cannot_convert_is_not_taken_for_gregorian(text, calendar):
    assert answers([text], calendar=calendar, reference="2021-06-01")[0] in ("ambiguous", "not_a_date")
