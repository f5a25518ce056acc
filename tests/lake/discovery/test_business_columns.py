"""Columns of ordinary business files that invite a wrong date, or a needless refusal."""

import datetime as dt
from pathlib import Path

import pyarrow as pa
import pytest

import datenorm
from datenorm.report.terminal.summary import summary
from tests.lake.files import clean, got, put


def cleaned(options=None, **columns):
    put("in/t.csv", **columns)
    clean(**options or {})
    return {name: [str(value or "") for value in cells] for name, cells in got("out/t.csv").items()}


def written(days, layout):
    return [day.strftime(layout) for day in days]


@pytest.mark.parametrize("layout", ["%Y-%m-%d", "%d-%b-%y"])
@pytest.mark.parametrize("rows", [3, 100])
def test_an_end_is_not_put_long_before_its_start(layout, rows):
    starts = [dt.date(2017, 1, 13) + dt.timedelta(row * 137 % 1500) for row in range(rows)]
    ends = [day + dt.timedelta(50 * 365) for day in starts]
    found = cleaned(lease_start=written(starts, layout), lease_end=written(ends, "%d-%b-%y"))
    for value, day in zip(found["lease_start"] + found["lease_end"], starts + ends, strict=True):
        assert value in ("", str(day), f"{day:%d-%b-%y}")


def test_a_birth_is_not_put_after_the_death():
    births = [dt.date(1912, 1, 13) + dt.timedelta(row * 1373 % 5000) for row in range(60)]
    found = cleaned(
        birth_date=written(births, "%d-%b-%y"), death_date=[str(day + dt.timedelta(25_000)) for day in births]
    )
    assert found["birth_date"] == list(map(str, births))


def test_the_last_day_of_99_may_mean_no_end():
    found = cleaned(valid_from=["15/01/24", "16/03/24", "20/05/23"], valid_to=["31/12/99", "31/03/27", "31/12/99"])
    assert found["valid_to"] == ["", "2027-03-31", ""]


def test_the_last_day_of_99_is_read_among_its_neighbours():
    assert cleaned(valid_to=["31/12/99", "31/03/98"])["valid_to"] == ["1999-12-31", "1998-03-31"]


@pytest.mark.parametrize(("layout", "home", "abroad"), [("%d/%m/%Y", "GB", "US"), ("%m/%d/%Y", "United States", "UK")])
def test_one_country_s_proof_says_nothing_of_another_s_rows(layout, home, abroad):
    days = [dt.date(2023, 4, day) for day in (*range(13, 29), 3)]
    found = cleaned(date=[*written(days, layout), "03/04/2023"], country=[home] * len(days) + [abroad])
    assert found["date"] == [*map(str, days), ""]


def test_countries_that_prove_the_same_order_share_it():
    found = cleaned(date=["25/04/2023", "26/04/2023", "03/04/2023"], country=["GB", "US", "US"])
    assert found["date"][2] == "2023-04-03"


@pytest.mark.parametrize("header", ["民國日期", "roc_date", "shamsi_date", "تاریخ", "hijri_date"])
def test_short_years_under_another_calendar_s_name_stay_open(header):
    assert cleaned(**{header: ["98/03/15", "99/04/20"]})[header] == ["98/03/15", "99/04/20"]


@pytest.mark.parametrize(
    ("header", "cells", "first"),
    [
        ("date (MM/DD/YYYY)", ["03/04/2021", "05/06/2021"], "2021-03-04"),
        ("Date (jj/mm/aaaa)", ["03/04/2021", "05/06/2021"], "2021-04-03"),
        ("date_mmddyyyy", ["03/04/2021", "25/06/2021", "26/06/2021"], "2021-04-03"),
        *((header, [f"{day}.03.24" for day in range(13, 29)], "2024-03-13") for header in ("due", "paid", "data")),
        *((header, ["45000", "45010", "45103"], "2023-03-15") for header in ("BUDAT", "VISITDT", "FEC_ALTA")),
    ],
)
def test_what_a_header_says(header, cells, first):
    assert cleaned(**{header: cells})[header][0] == first


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        *((header, ["44406", "44719", "42140"]) for header in ("birth_zip", "datum_code", "Hauptstadt")),
        *((header, ["1507068058", "1573526752", "1622328104"]) for header in ("created_by", "date_hash")),
        ("order_date", ["677462400000000", "681696000000000", "665798400000000"]),
        ("c", ["02.09.5100", "04.04.4000", "01.03.1200", "02.02.2000"]),
        (
            "c",
            [
                f"{aisle:02}-{rack:02}-{shelf:02}"
                for aisle in range(1, 16)
                for rack in range(1, 5)
                for shelf in (1, 2, 3)
            ],
        ),
        (
            "c",
            [
                "24-8-6",
                "16-12-10",
                "5-11-22",
                "20-9-9",
                "12-10-16",
                "18-7-13",
                "14-6-18",
                "10-8-20",
                "22-5-11",
                "15-9-14",
            ],
        ),
        ("Inventarnummer", [f"{1960 + row * 3}.{row % 12 + 1}.{row * 7 % 28 + 1}" for row in range(15)]),
        ("Rechnungsnummer", [f"{row:02}/2023" for row in range(1, 10)]),
        ("nr_faktury", [f"{row}/03/2023" for row in range(1, 25)]),
        ("hafta", [f"2023-{row:02}" for row in range(1, 5)]),
        ("time", ["10.12.03", "11.10.15", "14.05.22"]),
        ("Datum (MM.TT.JJJJ)", ["03.04.2021", "05.06.2021"]),
    ],
)
def test_a_column_that_is_left_as_it_is(header, cells):
    assert cleaned(**{header: cells}) == {header: cells}


def test_a_city_in_brackets_is_not_dropped_from_a_time():
    cells = ["2023-07-14 10:00 (New York)", "2023-07-14 10:00 (approx)", "2023-07-14 10:00"]
    assert cleaned({"timezone": "Europe/London"}, at=cells)["at"] == ["", *["2023-07-14T10:00:00+01:00"] * 2]


@pytest.mark.parametrize(("zone", "offset"), [("Europe/Berlin", "+02:00"), ("Asia/Tokyo", "")])
def test_its_own_zone_settles_a_windows_name_in_summer(zone, offset):
    found = cleaned({"timezone": zone}, at=["2023-07-14 10:00 W. Europe Standard Time"])
    assert found["at"] == [f"2023-07-14T10:00:00{offset}"]


def test_a_hebrew_year_is_not_offered_as_a_gregorian_one():
    Path("in").mkdir()
    Path("in/t.csv").write_text("date\n15/07/5784\n16/07/5784\n")
    told = summary(clean().files[0].typed_report)
    assert "open calendar" in told
    assert "--calendar" not in told


def test_saved_rules_keep_one_country_s_rows_open():
    table = pa.table({"date": ["25/04/2023", "03/04/2023", "03/04/2023"], "country": ["GB", "FR", "US"]})
    rules = datenorm.Rules.from_toml(str(datenorm.fit(table, max_unresolved=1)))
    assert rules.apply(table)["date"].to_pylist() == [dt.date(2023, 4, 25), dt.date(2023, 4, 3), None]
