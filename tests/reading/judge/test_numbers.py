import datetime as dt

import pyarrow as pa
import pytest

from tests.reading.helpers import answers, reasons

DAYS = [dt.date(2021, 1, 5) + dt.timedelta(11 * step) for step in range(30)]


@pytest.mark.parametrize(
    ("text", "numbers", "expected"),
    [
        ("18700", "unix_days", "2021-03-14"),
        ("-1", "unix_days", "1969-12-31"),
        ("22353", "sas", "2021-03-14"),
        ("1931357220", "sas_seconds", "2021-03-14T16:07:00"),
        ("637430820", "apple", "2021-03-14T16:07:00+00:00"),
        ("637430820.25", "apple", "2021-03-14T16:07:00.25+00:00"),
        ("637430820000000000", "apple", "2021-03-14T16:07:00+00:00"),
        ("13260211620000000", "windows", "2021-03-14T16:07:00+00:00"),
        ("132602116200000001", "windows", "2021-03-14T16:07:00.0000001+00:00"),
        ("121073", "jde", "2021-03-14"),
        ("99365", "jde", "1999-12-31"),
        ("121366", "jde", "invalid"),
        ("0", "jde", "empty"),
    ],
)
def test_a_stated_origin(text, numbers, expected):
    assert answers([text], numbers=numbers) == [expected]


@pytest.mark.parametrize("start", [dt.date(1970, 1, 1), dt.date(1960, 1, 1)])
def test_day_counts_of_another_origin_are_not_taken_for_serials(start):
    assert set(reasons([(day - start).days for day in DAYS])) == {"open_number"}


def test_apple_s_seconds_are_not_taken_for_an_epoch():
    assert set(reasons([(day - dt.date(2001, 1, 1)).days * 86_400 + 1234 for day in DAYS])) == {"open_number"}


def test_jd_edwards_dates_are_not_days_of_december():
    assert answers([f"121{day:%j}" for day in DAYS]) == [str(day) for day in DAYS]


def test_seconds_on_both_sides_of_their_tenth_digit_are_judged_together():
    column = [86_400 * day for day in range(7000, 15_000, 400)]
    assert [iso[:10] for iso in answers(column)] == [
        str(dt.date(1970, 1, 1) + dt.timedelta(n // 86_400)) for n in column
    ]


@pytest.mark.parametrize(
    "text",
    ["0000-00-00", "00.00.0000", "00/00/00", "00000000", "0", "0000-00-00 00:00:00", "1/0/1900", "99999999"],
)
def test_zeros_and_nines_are_placeholders(text):
    assert reasons([text, "14 Mar 2021"]) == ["placeholder", "layout"]


@pytest.mark.parametrize("text", ["#VALUE!", "#####", "#REF!", "#DIV/0!", "#WERT!", "#NAME?", "#¡VALOR!"])
def test_a_spreadsheet_s_errors_are_placeholders(text):
    assert reasons([text]) == ["placeholder"]


def test_a_thirteenth_month_in_every_year_swaps_nothing():
    column = [f"{year}-{month:02}-12" for year in range(2000, 2022) for month in (3, 7, 13)]
    assert answers(column)[:3] == ["2000-03-12", "2000-07-12", "invalid"]


def test_a_short_epoch_beside_milliseconds_of_the_seventies_may_be_seconds():
    found = answers(["1700000000", "1700000000000", "150000000000"])
    assert [each[:10] for each in found[:2]] == ["ambiguous", "2023-11-14"]


def test_the_last_second_of_9999_is_no_time_in_milliseconds():
    found = answers(["1615716000", "1615802400", "1615888800000", "253402300799"], numbers="epoch")
    assert found[2:] == ["2021-03-16T10:00:00+00:00", "not_a_date"]


def test_a_rounded_float_is_no_approximate_date():
    assert answers(pa.array([20210403.0], pa.float32()), spans=True) == ["not_a_date"]
