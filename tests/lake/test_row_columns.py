"""What another column of the row says: the time of day, the zone, the order and the reference."""

import datetime as dt
import json
import random
from pathlib import Path
from zoneinfo import ZoneInfo

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

import datenorm
from datenorm import Rules, UsageError
from datenorm.sklearn import DateNormalizer
from tests.lake.files import clean, got, outcomes, put

DAY, SUMMER = "14 Jan 2021", "14 Jul 2021"
BERLIN = "Europe/Berlin"


def answers(columns, **options):
    """Each value of `d`, or else its reason. Saved rules give the same for the whole table and for each row alone."""
    table = pa.table(columns)
    fitted = datenorm.fit(table, ["d"], max_unresolved=1, **options)
    rules = Rules.from_toml(str(fitted))
    assert rules == fitted
    whole = rules.read(table, "d").to_arrow().to_pylist()
    assert [rules.read(table[at : at + 1], "d").to_arrow().to_pylist()[0] for at in range(len(table))] == whole
    cleaned = datenorm.clean_frame(table, ["d"], max_unresolved=1, **options)
    assert cleaned == rules.apply(table)
    return [each["iso"] or each["reason"] for each in whole]


def timed(times, day=DAY, **options):
    found = answers({"d": [day] * len(times), "t": times}, time_column="t", **options)
    return [each.partition("T")[2] or ("no_time" if each[0].isdigit() else None) for each in found]


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        (["14:05", "2:05 PM", " 9:30:15.25", "12:00 am"], ["14:05:00", "14:05:00", "09:30:15.25", "00:00:00"]),
        (["1405", "930", "0005", "5"], ["14:05:00", "09:30:00", "00:05:00", None]),
        ([140500, 93000, 930, 5, 1405], ["14:05:00", "09:30:00", None, None, None]),
        (["140500", "093000", "1405"], ["14:05:00", "09:30:00", "14:05:00"]),
        ([1405.0, None], ["14:05:00", "no_time"]),
        ([50700, 36099, 45871, 61284], [None] * 4),  # seconds since midnight
        (["14.30", "0.5", "09:00-10:00", "25:00", "soon"], [None] * 5),
        (["", "n/a", "14:05"], ["no_time", "no_time", "14:05:00"]),
        (["1899-12-30 14:05:00", "2020-05-05 14:05:00"], ["14:05:00", None]),
        ([dt.time(14, 5), dt.time(1, 2, 3, 450_000), None], ["14:05:00", "01:02:03.450", "no_time"]),
        ([dt.timedelta(hours=14), dt.timedelta(hours=30), None], ["14:00:00", None, "no_time"]),
        (["14:05Z", "14:05+01:00", "2:05 PM EST"], ["14:05:00+00:00", "14:05:00+01:00", "14:05:00-05:00"]),
    ],
)
def test_times(times, expected):
    assert timed(times) == expected


def test_a_time_that_is_not_taken_says_why():
    table = pa.table({"d": [DAY] * 3, "t": ["", "14.30", "25:00"]})
    read = datenorm.fit(table, time_column="t", max_unresolved=1).read(table).to_arrow()
    assert read["reason"].to_pylist() == ["no_time", "open_time", "no_such_time"]


def test_the_end_of_a_day_is_the_next_midnight():
    assert answers({"d": [DAY], "t": ["24:00"]}, time_column="t") == ["2021-01-15T00:00:00"]


def test_a_cell_keeps_its_own_time_unless_that_is_a_bare_midnight():
    cells = ["2021-01-14 09:00:00", "2021-01-14 00:00:00", "Jan 2021"]
    found = answers({"d": cells, "t": ["14:05"] * 3}, time_column="t")
    assert found == ["2021-01-14T09:00:00", "2021-01-14T14:05:00", "2021-01"]
    assert timed(["14:05"], "2021-01-14T00:00:00Z") == [None]


def test_a_blank_time_is_no_exact_midnight():
    table = pa.table({"d": [DAY, DAY], "t": ["14:05", ""], "z": ["Asia/Tokyo"] * 2})
    rules = datenorm.fit(table, time_column="t", timezone_column="z")
    assert rules.read(table).to_arrow()["status"].to_pylist() == ["ok", "partial"]
    cleaned = rules.apply(table)
    assert [each.isoformat() for each in cleaned["d"].to_pylist()] == [
        "2021-01-14T05:05:00+00:00",
        "2021-01-13T15:00:00+00:00",
    ]
    assert cleaned["d_raw"][1].as_py() == DAY


@pytest.mark.parametrize(
    ("zone", "offset"),
    [
        (BERLIN, "+02:00"),
        (" america/new_york", "-04:00"),
        ("Etc/GMT+5", "-05:00"),
        ("UTC", "+00:00"),
        ("+05:30", "+05:30"),
        ("-0800", "-08:00"),
        ("-5", "-05:00"),
        ("UTC+2", "+02:00"),
        ("CEST", "+02:00"),
        ("JST", "+09:00"),
        ("Pacific Standard Time", "-07:00"),
        ("W. Europe Standard Time", "+02:00"),
        *(
            (each, None)
            for each in ("IST", "Mars/Olympus", "local", "-300", "2", "PM", "(UTC+01:00) Amsterdam, Berlin")
        ),
    ],
)
@pytest.mark.parametrize("stated", [None, "Africa/Lagos"])
def test_zones(zone, offset, stated):
    found = answers({"d": [f"{SUMMER} 10:00"], "z": [zone]}, timezone_column="z", timezone=stated)
    assert found == [f"2021-07-14T10:00:00{offset}" if offset else "mixed_zones"]


def test_the_nearest_zone_counts():
    columns = {
        "d": [f"{SUMMER} 10:00 +03:00", SUMMER, SUMMER, SUMMER],
        "t": ["", "10:00 UTC", "10:00", "10:00"],
        "z": ["Asia/Tokyo"] * 3 + [""],
    }
    found = answers(columns, time_column="t", timezone_column="z", timezone=BERLIN)
    assert [each[-6:] for each in found] == ["+03:00", "+00:00", "+09:00", "+02:00"]


def test_gaps_and_folds():
    columns = {"d": ["28 Mar 2021", "31 Oct 2021", "28 Mar 2021"], "t": ["02:30"] * 3, "z": [BERLIN, BERLIN, "UTC"]}
    expected = ["clock_gap", "clock_fold", "2021-03-28T02:30:00+00:00"]
    assert answers(columns, time_column="t", timezone_column="z") == expected
    assert answers(columns, time_column="t", timezone=BERLIN, timezone_column="")[:2] == expected[:2]


def test_joined_times_are_those_of_zoneinfo():
    rng, zones = random.Random(1), [BERLIN, "America/Sao_Paulo", "Australia/Lord_Howe", "Asia/Kathmandu"]
    moments = [
        dt.datetime.fromtimestamp(rng.randrange(10**9, 2 * 10**9), ZoneInfo(rng.choice(zones))) for _ in range(500)
    ]
    put(
        "in/t.csv",
        **{name: [format(each, form) for each in moments] for name, form in (("d", "%d %b %Y"), ("t", "%I:%M:%S %p"))},
        z=[str(each.tzinfo) for each in moments],
    )
    clean(time_column="t", timezone_column="z")
    assert got("out/t.csv")["d"] == [each.isoformat() for each in moments]


def test_a_column_of_zones_that_disagrees_gives_no_false_instant():
    columns = {"d": [f"{SUMMER} 10:00"] * 4, "place": [BERLIN, "Europe/Paris", "Asia/Tokyo", ""]}
    there = "2021-07-14T10:00:00+02:00"
    assert answers(columns, timezone=BERLIN) == [there, there, "mixed_zones", there]
    assert answers(columns, timezone=BERLIN, timezone_column="") == [there] * 4
    put("in/t.csv", at=columns["d"], at_utc=columns["d"], tz=["CEST", "+02:00", "EDT", ""])
    clean(timezone=BERLIN)
    assert got("out/t.csv")["at"] == [there, there, there[:-6], there]
    assert set(got("out/t.csv")["at_utc"]) == {"2021-07-14T10:00:00+00:00"}


def test_a_time_column_stays_as_it_is_and_a_second_run_changes_nothing():
    times = ["140512", "120311", "110228", "101130", "090101"]
    put("in/t.csv", order_date=[DAY] * 5, ship_date=[SUMMER] * 5, order_time=times)
    clean(time_column="order_time")
    written = got("out/t.csv")
    assert (written["order_date"][0], written["ship_date"][0]) == ("2021-01-14T14:05:12", "2021-07-14")
    assert written["order_time"] == times
    clean("out", "again", time_column="order_time")
    assert got("again/t.csv") == written


@pytest.mark.parametrize("ordered", [[DAY], [""], [dt.date(2021, 1, 14)]])
def test_a_time_for_the_whole_file_is_refused_if_it_may_be_anothers(ordered):
    put("in/t.parquet", ordered_on=ordered, shipped=[SUMMER], time=["14:05"])
    (file,) = clean(time_column="time").files
    assert "may belong to 'ordered_on' or 'shipped'" in file.error


def test_naming_one_column_says_whose_time_it_is():
    table = pa.table({"ordered": [DAY], "loaded": [dt.datetime(2021, 2, 1)], "time": ["14:05"]})
    cleaned = datenorm.clean_frame(table, ["ordered"], time_column="time")
    assert cleaned["ordered"].to_pylist() == [dt.datetime(2021, 1, 14, 14, 5)]


def test_a_rule_says_whose_time_it_is():
    put("in/t.csv", ordered=[DAY], shipped=[SUMMER], time=["14:05"])
    put("rules.toml", '[[rule]]\ncolumn = "ordered"\ntime_column = "time"\n')
    clean(config="rules.toml", to="parquet")
    written = got("out/t.parquet")
    assert written["ordered"] + written["shipped"] == [dt.datetime(2021, 1, 14, 14, 5), dt.date(2021, 7, 14)]


def test_a_typed_date_does_not_lose_its_time_in_silence():
    with pytest.raises(UsageError, match="'d' is typed already"):
        datenorm.clean_frame(pa.table({"d": [dt.date(2021, 1, 14)], "t": ["14:05"]}), time_column="t")


def test_times_in_a_workbook_and_beside_a_list():
    book = openpyxl.Workbook()
    for row in [("day", "time"), (dt.date(2021, 1, 14), dt.time(14, 5)), (SUMMER, dt.time(9, 0))]:
        book.active.append(row)
    book.save("t.xlsx")
    clean("t.xlsx", to="csv", time_column="time")
    assert got(next(Path("out").rglob("*.csv")))["day"] == ["2021-01-14T14:05:00", "2021-07-14T09:00:00"]
    put("t.jsonl", json.dumps({"tz": BERLIN, "stops": [{"on": DAY, "at": "14:05"}, {"on": SUMMER, "at": "9:00"}]}))
    clean("t.jsonl", time_column="stops[].at", timezone_column="tz")
    stops = json.loads(Path("out/t.jsonl").read_text())["stops"]
    assert [each["on"] for each in stops] == ["2021-01-14T14:05:00+01:00", "2021-07-14T09:00:00+02:00"]


@pytest.mark.parametrize("option", ["reference_column", "order_by", "time_column", "timezone_column"])
def test_a_missing_column_is_one_error(option):
    put("in/t.csv", d=[DAY], x=["1"])
    (file,) = clean(**{option: "gone"}).files
    assert f"{option} is 'gone', and there is no such column beside 'd': use one of 'd', 'x'" in file.error
    with pytest.raises(UsageError, match="'gone'"):
        datenorm.fit(pa.table({"d": [DAY]}), **{option: "gone"})


def test_each_value_has_the_order_that_its_own_cells_prove():
    rows = [
        ("GB", "25/04/2021"),
        ("GB", "03/04/2021"),
        ("US", "04/25/2021"),
        ("US", "03/04/2021"),
        ("FR", "03/04/2021"),
    ]
    rows += [("CA", "25/04/2021"), ("CA", "04/25/2021"), ("CA", "03/04/2021"), ("", "25/04/2021"), ("", "03/04/2021")]
    by, cells = map(list, zip(*rows, strict=True))
    proven, left = "2021-04-25", "mixed_orders"
    expected = [proven, "2021-04-03", proven, "2021-03-04", left, proven, proven, left, proven, left]
    assert answers({"d": cells, "by": by}, order_by="by") == expected


def test_one_values_proof_is_not_lent_to_another():
    columns = {"d": ["25.04.2021", "26.04.2021", "03.04.2021", "03.04.2021"], "by": [1, 1, 1, 2]}
    assert answers(columns, order_by="by")[2:] == ["2021-04-03", "mixed_orders"]


POSTED = ["3 days ago", "5 hours ago", "Dec 30 22:14:09"]
MOMENT = dt.datetime(2021, 3, 14, 23, 30)


@pytest.mark.parametrize("reference", [MOMENT, "14/03/2021 23:30", "March 14, 2021 11:30 PM"])
def test_a_reference_is_typed_or_text(reference):
    found = answers({"d": POSTED, "seen": [reference] * 3}, reference_column="seen")
    assert found == ["2021-03-11", "2021-03-14T18:30:00", "2020-12-30T22:14:09"]


@pytest.mark.parametrize("reference", [MOMENT.replace(tzinfo=dt.UTC), 1615764600, "2021-03-14T18:30:00-05:00"])
def test_the_stated_zone_gives_a_references_wall_clock(reference):
    found = answers({"d": POSTED, "seen_at": [reference] * 3}, reference_column="seen_at", timezone=BERLIN)
    assert found == ["2021-03-12", "2021-03-14T19:30:00+01:00", "2020-12-30T22:14:09+01:00"]


def test_a_rows_zone_gives_it_too():
    columns = {"d": ["yesterday"] * 2, "seen": ["2021-03-14T23:30:00Z"] * 2, "z": ["Asia/Tokyo", "-05:00"]}
    assert answers(columns, reference_column="seen", timezone_column="z") == ["2021-03-14", "2021-03-13"]


def test_a_row_with_no_usable_reference_falls_back_or_stays_unresolved():
    columns = {"d": ["yesterday", "yesterday", "Mar 14", "5 hours ago"], "seen": [DAY, "", "Jan 2021", DAY]}
    assert answers(columns, reference_column="seen") == ["2021-01-13", *["no_reference"] * 3]
    found = answers(columns, reference_column="seen", reference=dt.date(2020, 6, 1))
    assert found == ["2021-01-13", "2020-05-31", "2020-03-14", "no_reference"]


def test_a_reference_is_read_by_its_own_rules():
    table = pa.table({"posted": ["yesterday"], "seen": ["03/04/2021"], "t": ["14:05"]})
    put("rules.toml", 'reference_column = "seen"\n[[rule]]\ncolumn = "seen"\norder = "MDY"\ntime_column = "t"\n')
    rules = Rules.from_toml(str(datenorm.fit(table, config="rules.toml")))
    later = rules.apply(
        pa.table({"posted": ["2 hours ago", "yesterday"], "seen": ["05/06/2021"] * 2, "t": ["01:00"] * 2})
    )
    assert later["posted"].to_pylist() == [dt.date(2021, 5, 5)] * 2
    assert later["seen"].to_pylist() == [dt.datetime(2021, 5, 6, 1)] * 2


def test_a_stream_keeps_its_typed_references():
    table = pa.table({"posted": POSTED, "seen": [MOMENT] * 3})
    assert datenorm.fit(table.to_reader(1), reference_column="seen") == datenorm.fit(table, reference_column="seen")


def test_each_option_counts_in_the_digest():
    put("in/t.csv", d=[DAY], other=[""])
    clean()
    stated = {"period": "week", "spans": True, "reference": "2021-03-14"}
    for key, value in (
        stated | dict.fromkeys(["reference_column", "order_by", "time_column", "timezone_column"], "other")
    ).items():
        assert outcomes(clean(**{key: value})) == {"t.csv": "cleaned"}
        assert outcomes(clean(**{key: value})) == {"t.csv": "unchanged"}


@pytest.mark.parametrize(
    "reference", ["2021-03-14", "2021-03-14T16:00:00", "2021-03-14T16:00:00+01:00", '"2021-03-14"']
)
def test_a_reference_in_toml(reference):
    put("in/t.csv", posted=["3 days ago"])
    put("datenorm.toml", f"reference = {reference}\n")
    clean()
    assert got("out/t.csv")["posted"] == ["2021-03-11"]


def test_scikit_learn_takes_the_options():
    frame = pd.DataFrame({"d": ["3-5 May 2021", DAY], "t": ["", "14:05"]})
    transformer = DateNormalizer(spans=True, time_column="t").fit(frame)
    assert list(transformer.get_feature_names_out()) == ["d", "t", "d_last"]
    cleaned = transformer.transform(frame)
    assert list(cleaned["d"]) == [pd.Timestamp("2021-05-03"), pd.Timestamp("2021-01-14 14:05")]
    assert cleaned["d_last"][0] == pd.Timestamp("2021-05-05")


def with_times(time_header, times, **options):
    table = pa.table({"date": ["2024-03-14"] * len(times), time_header: times})
    return datenorm.clean_frame(table, time_column=time_header, **options)["date"].to_pylist()


def test_odata_s_time_of_day_is_not_pacific_time():
    assert with_times("time", ["PT14H05M00S", "PT9H30M15S"]) == [
        dt.datetime(2024, 3, 14, 14, 5),
        dt.datetime(2024, 3, 14, 9, 30, 15),
    ]
    assert datenorm.normalize(["2024-03-14 PT14H05M00S"]).values == [None]


def test_the_zone_in_a_time_column_s_header_outranks_the_stated_one():
    [moment] = with_times("time_utc", ["09:00"], timezone="America/New_York")
    assert moment == dt.datetime(2024, 3, 14, 9, tzinfo=dt.UTC)
