import datetime as dt

import pyarrow as pa
import pytest

import datenorm
from tests.reading.helpers import answers, reasons


@pytest.mark.parametrize(
    ("text", "timezone", "offset"),
    [
        ("2021-07-14 10:00 PST", "Asia/Manila", "+08:00"),
        ("2021-07-14 10:00 PST", None, "-08:00"),
        ("2021-07-14 10:00 PST", "Europe/Berlin", "-08:00"),
        ("2021-07-14 10:00 CDT", "America/Havana", "-04:00"),
        ("2021-07-14 10:00 CST", "Asia/Shanghai", "+08:00"),
        ("2012-07-14 10:00 MSK", None, "+04:00"),
        ("2015-07-14 10:00 MSK", None, "+03:00"),
        ("1958-01-14 10:00 KST", None, "+08:30"),
        ("2024-07-14 10:00 MSK+2", None, "+05:00"),
        ("2024-07-14 10:00 MSK-1", None, "+02:00"),
        ("2024-07-14 10:00 JST-9", None, "+09:00"),
        ("2024-01-14 10:00 CET+1", None, "+01:00"),
        ("2024-07-14 10:00 CST-8", None, ""),
        ("2024-07-14 10:00 EST+2", None, ""),
        ("2024-07-14 10:00 UTC+5", None, "+05:00"),
        ("2024-07-14 10:00 PT", None, "-07:00"),
        ("2024-01-14 10:00 ET", None, "-05:00"),
        ("2024-07-14 10:00 SA Pacific Standard Time", None, "-05:00"),
        ("2024-07-14 10:00 SA Eastern Standard Time", None, "-03:00"),
        ("2024-01-14 10:00 W. Europe Standard Time", None, "+01:00"),
        ("2024-01-14 10:00 Pacific Standard Time", None, "-08:00"),
        ("2024-07-14 10:00 Pacific Daylight Time", None, "-07:00"),
        # Windows writes this all year round, and people only in winter.
        ("2024-07-14 10:00 Pacific Standard Time", None, ""),
    ],
)
def test_offsets(text, timezone, offset):
    assert answers([text], timezone=timezone) == [f"{text[:10]}T10:00:00{offset}"]


def test_an_abbreviation_tells_the_two_passes_of_an_hour_apart():
    column = ["2021-11-07 01:30 CDT", "2021-11-07 01:30 CST"]
    assert [iso[-6:] for iso in answers(column, timezone="America/Chicago")] == ["-05:00", "-06:00"]


@pytest.mark.parametrize("odd", ["2021-03-14 10:00 IST", "2021-03-14 10:00"])
def test_a_time_with_no_offset_is_no_instant_among_zoned_times(odd):
    column = ["2021-03-14T10:00+01:00", "2021-03-14T10:00Z", odd]
    assert datenorm.normalize(column).values[2] is None
    assert (answers(column)[2], reasons(column)[2]) == ("2021-03-14T10:00:00", "text_only")
    cleaned = datenorm.clean_frame(pa.table({"at": column}))
    assert cleaned.to_pylist()[2] == {"at": None, "at_raw": odd}


def test_the_type_follows_most_of_the_cells():
    cleaned = datenorm.clean_frame(pa.table({"at": ["2021-03-14 10:00", "2021-03-14 11:00", "2021-03-14T10:00Z"]}))
    assert cleaned["at"].to_pylist() == [dt.datetime(2021, 3, 14, 10), dt.datetime(2021, 3, 14, 11), None]


def test_a_day_among_zoned_times_begins_at_the_stated_zone_s_midnight():
    values = datenorm.normalize(["2021-03-14", "2021-03-14 10:00"], timezone="Asia/Tokyo").values
    assert values[0] == dt.datetime(2021, 3, 13, 15, tzinfo=dt.UTC)
