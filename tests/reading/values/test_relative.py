import datetime as dt

import pyarrow as pa
import pytest
from babel.dates import format_timedelta
from hypothesis import given
from hypothesis import strategies as st

import datenorm
from tests.reading.helpers import answers, reasons, rows

NOW = dt.datetime(2024, 3, 31, 10, 30)


@pytest.mark.parametrize(
    ("text", "iso"),
    [
        ("3 days ago", "2024-03-28"),
        ("3d ago", "2024-03-28"),
        ("vor 2 Wochen", "2024-03-17"),
        ("in 14 hours", "2024-04-01T00:30:00"),
        ("about an hour ago", "2024-03-31T09:30:00"),
        ("hace tres días", "2024-03-28"),
        ("минуту назад", "2024-03-31T10:29:00"),
        ("قبل يومين", "2024-03-29"),
        ("3分鐘前", "2024-03-31T10:27:00"),
        ("yesterday 14:05", "2024-03-30T14:05:00"),
        ("Today at 2:05 PM", "2024-03-31T14:05:00"),
        ("übermorgen", "2024-04-02"),
        ("Dec 30 22:14:09", "2023-12-30T22:14:09"),
        ("Mar 31", "2024-03-31"),
        ("Apr 1", "2023-04-01"),
        ("3月14日", "2024-03-14"),
        ("03/14 10:22", "2024-03-14T10:22:00"),
    ],
)
def test_it_counts_from_the_reference_and_never_from_the_clock(text, iso):
    assert [(row["iso"], row["status"]) for row in rows([text], reference=NOW)] == [(iso, "ok")]
    assert reasons([text])[0] in ("no_reference", "no_year")


def test_months_and_years_ago_are_partial():
    found = [(row["iso"], row["status"]) for row in rows(["a month ago", "in 2 years"], reference=NOW)]
    assert found == [("2024-02-29", "partial"), ("2026-03-31", "partial")]


@pytest.mark.parametrize(
    "text",
    [
        "3 days",
        "weeks ago",
        "for 3 days",
        "1 hour 30 minutes ago",
        "1.5 hours ago",
        "2 hours ago at 14:05",
        "May",
        "半年前",
        "कल",
    ],
)
def test_these_get_no_value(text):
    assert rows([text], reference=NOW)[0]["iso"] is None


def test_a_yearless_date_is_checked():
    assert answers(["29 February"], reference="2023-06-01") == ["2020-02-29"]
    assert reasons(["Sun Mar 14", "30 February 10:00"], reference=NOW) == ["wrong_weekday", "no_such_date"]


def test_yearless_digits_need_their_order():
    assert reasons(["03/04 10:00"], reference=NOW) == ["open_order"]
    assert answers(["03/04 10:00"], reference=NOW, order="MDY") == ["2024-03-04T10:00:00"]
    assert answers(["03/04 10:00", "25/04/2021 10:00"], reference=NOW)[0] == "2023-04-03T10:00:00"


def test_a_reference_does_not_turn_months_into_days():
    months = ["Oct-23", "Nov-23", "Dec-23", "Jan-24", "Feb-24"]
    assert answers(months, reference=NOW)[-1] == "2024-02"
    assert answers(["Mar 14", "Apr 14"], reference=NOW)[0] in ("ambiguous", "2024-03-14")


def test_hours_need_a_reference_with_a_time():
    assert answers(["5 hours ago", "yesterday"], reference=NOW.date()) == ["not_a_date", "2024-03-30"]


def test_hours_pass_evenly_while_the_clocks_change():
    result = datenorm.normalize(["5 hours ago"], reference="2024-03-31T04:00", timezone="Europe/Berlin")
    assert result.values == [dt.datetime(2024, 3, 30, 21, tzinfo=dt.UTC)]
    assert result.to_arrow()["iso"].to_pylist() == ["2024-03-30T22:00:00+01:00"]


def test_a_reference_for_a_whole_table_leaves_names_and_expiries():
    table = pa.table({"surname": ["Morgen", "Hoy"], "expiry": ["Jan-27", "Mar-29"], "posted": ["today", "3 days ago"]})
    first = datenorm.clean_frame(table, reference=NOW, max_unresolved=1).to_pylist()[0]
    assert (first["surname"], first["posted"]) == ("Morgen", NOW.date())
    assert first["expiry"] in (None, dt.date(2027, 1, 1))


def test_the_stated_zone_says_which_day_it_is():
    assert answers(["today"], reference="2024-03-31T23:00Z", timezone="Asia/Tokyo") == ["2024-04-01"]


def test_a_bad_reference_names_the_remedy():
    with pytest.raises(datenorm.UsageError, match="such as 2021-03-14"):
        datenorm.normalize(["today"], reference="now")


@given(
    st.sampled_from(["en", "de", "fr", "es", "pt", "it", "nl", "pl", "ru", "tr", "ja", "zh", "ko", "hi", "fi", "th"]),
    st.sampled_from(["minute", "hour", "day"]),
    st.integers(-6, 6).filter(bool),
)
def test_cldr_s_phrases_come_back(language, unit, count):
    step = dt.timedelta(**{f"{unit}s": count})
    text = format_timedelta(step, granularity=unit, threshold=1, add_direction=True, locale=language)
    expected = (NOW + step).isoformat()[: 10 if unit == "day" else None]
    assert answers([text], reference=NOW, locale=language) == [expected]
