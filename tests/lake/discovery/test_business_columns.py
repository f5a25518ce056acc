"""Columns of ordinary business files that invite a wrong date, or a needless refusal."""

import datetime as dt
from pathlib import Path

import pyarrow as pa
import pytest

import datenorm
from datenorm.errors import UsageError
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
        *(
            (header, ["13/10/2022", "19/02/2023"], "2022-10-13")
            for header in ("Data no sistema", "data_ref", "No Later Than")
        ),
        ("account_opened", [f"{day}.03.24" for day in range(13, 29)], "2024-03-13"),
        ("日付", ["21.03.14", "21.03.15", "21.03.18"], "2021-03-14"),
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
        *((header, [f"{row}/03/2023" for row in range(1, 25)]) for header in ("nr_faktury", "Invoice #", "order_id")),
        ("N° facture", [f"{row:02}/2023" for row in range(1, 10)]),
        ("valued_at", ["45558", "41498", "43647"]),
        *((name, ["14/01/2024", "15/01/2024", "16/01/2024", "45000"]) for name in ("fields[].value", "extra.*")),
        ("attribute_value", ["14/01/2024", "15/01/2024", "Leeds"]),
        ("spent_on", ["41250", "38990", "45200", "43100"]),
        ("payment_terms", ["2/10/30", "1/10/30", "2/15/45", "1/15/30"]),
        ("日付", ["06.04.01", "06.04.15", "06.05.20"]),
        ("生年月日", ["57.9.22", "48.9.27", "42.11.26"]),
        ("Date (E.C.)", ["24/2/2014"]),
        ("review_date", ["31/12/99"] * 3),
        ("fiscal_week", [f"2023-{row:02}" for row in range(1, 5)]),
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


@pytest.mark.parametrize(
    "beside",
    [
        {"termination_date": ["1900-01-01", "1900-01-01", "2023-05-14"]},
        {"death_date": ["1899-12-30", "1899-12-30", "1899-12-30"]},
        {"parent_death_date": ["1950-03-14", "1951-03-14", "1952-03-14"]},
    ],
)
def test_placeholders_and_other_people_s_dates_are_no_witness(beside):
    assert cleaned(dob=["03/25/81", "01/16/84", "07/19/90"], **beside)["dob"][0] == "1981-03-25"


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ({"dob": ["1996-01-23", "1993-05-26"]}, {"retirement_date": ["23-Jan-61", "26-May-58"]}),
        (
            {"start_date": ["26/03/2022", "17/05/2015", "19/06/2018"]},
            {"end_date": ["25/03/21", "16/05/14", "18/06/17"]},
        ),
    ],
)
def test_a_far_end_is_not_read_a_century_early(start, end):
    [(name, cells)] = end.items()
    assert cleaned(**start, **end)[name] == cells


@pytest.mark.parametrize("placeholder", ["12/31/99", "12/30/99", "01/01/00", "01/01/01", "01/01/70"])
def test_a_placeholder_with_a_short_year_is_not_a_date_of_that_year(placeholder):
    found = cleaned(ship_date=[placeholder, "01/15/03", "06/20/24", placeholder, "03/18/25"])
    assert found["ship_date"] == ["", "2003-01-15", "2024-06-20", "", "2025-03-18"]


def test_a_series_of_new_year_s_days_is_read():
    assert cleaned(census=["1 Jan 90", "1 Jan 00", "1 Jan 10"])["census"][1] == "2000-01-01"


@pytest.mark.parametrize("beside", [{"ชื่อ": ["a", "b"]}, {"到職日": ["110/03/15", "111/04/20"]}, {"元号": ["昭和"] * 2}])
def test_another_calendar_in_the_table_leaves_short_years_open(beside):
    cells = ["14/03/67", "28/05/67"]
    assert cleaned(date=cells, **beside)["date"] == cells


def test_a_header_that_says_utc_outranks_a_stated_zone():
    found = cleaned({"timezone": "Europe/London"}, created_utc=["2023-07-14 10:00"], seen=["2023-07-14 10:00"])
    assert (found["created_utc"], found["seen"]) == (["2023-07-14T10:00:00+00:00"], ["2023-07-14T10:00:00+01:00"])


def test_a_day_under_a_header_that_says_utc_begins_in_utc():
    table = pa.table({"created_utc": ["2023-07-14 10:00", "2023-07-15"]})
    found = datenorm.clean_frame(table, timezone="Europe/London")["created_utc"]
    assert found[1].as_py() == dt.datetime(2023, 7, 15, tzinfo=dt.UTC)


@pytest.mark.parametrize(
    ("header", "stated", "offset"),
    [
        *((header, "Europe/London", "") for header in ("Time (PST)", "created_at_est", "Time (IST)", "utc_to_cet")),
        *((header, "Europe/London", "-04:00") for header in ("Time (NYC)", "time_new_york", "at (America/Toronto)")),
        *(
            (header, "Europe/London", "+01:00")
            for header in ("est_arrival", "date et heure", "wake_time", "Time (BST)")
        ),
        *((header, "America/New_York", "-04:00") for header in ("created_at_est", "(UTC-05:00) Eastern Time")),
        ("Time (PST)", "America/Los_Angeles", "-07:00"),
        ("Time (PST)", "Asia/Manila", "+08:00"),
        ("tokyo_time", "Europe/London", "+09:00"),
        ("Time (UTC+2)", "Europe/London", "+02:00"),
        ("Time (GMT+1)", "Europe/Berlin", ""),
        ("Time (GMT+5:30)", "Europe/London", ""),
        ("Time (GMT+5:30)", "Asia/Kolkata", "+05:30"),
    ],
)
def test_a_stated_zone_gives_no_false_instant_under_a_header_that_names_another(header, stated, offset):
    assert cleaned({"timezone": stated}, **{header: ["2023-07-14 10:00"]})[header] == [f"2023-07-14T10:00:00{offset}"]


def test_saved_rules_keep_the_wall_clock_of_a_header_s_zone():
    table = pa.table({"Time (PST)": ["2023-07-14 10:00"]})
    rules = datenorm.Rules.from_toml('timezone = "Europe/London"\n' + str(datenorm.fit(table)))
    assert rules.apply(table)["Time (PST)"].to_pylist() == [dt.datetime(2023, 7, 14, 10)]


@pytest.mark.parametrize("header", ["sold_at", "priced_at", "appraised_at", "capped_at", "closed_at"])
@pytest.mark.parametrize("cells", [["45558", "41498", "43647"], ["1550000000", "1625000000", "1480000000"]])
def test_a_price_after_at_is_no_date(header, cells):
    assert cleaned(**{header: cells}) == {header: cells}


def test_a_moment_after_at_is_read():
    found = cleaned(created_at=["45000", "45010"], sold_at=["1615723201", "1615823207"])
    assert (found["created_at"][0], found["sold_at"][0]) == ("2023-03-15", "2021-03-14T12:00:01+00:00")


@pytest.mark.parametrize(
    "cells",
    [
        ["20-11-15", "30-12-18", "40-05-30", "60-01-21", "16-04-22"],
        ["09-01-26", "09-01-27", "09-01-28", "09-01-29", "09-02-22"],
        [f"{bank}-{row % 12 + 1:02}-{row * 5 % 28 + 1:02}" for row, bank in enumerate([20, 30, 40, 60, 77] * 4)] * 3,
        ["13.2.10", "14.1.12", "15.6.11", "16.3.10", "17.4.11", "14.7.13"],
        ["4.4.12", "4.9.18", "5.4.17", "5.10.21", "6.1.15", "5.8.19", "6.2.16"],
        ["13.05.22", "16.11.09", "14.02.47"],
    ],
)
def test_codes_that_are_all_valid_dates_are_left_alone(cells):
    assert cleaned(c=cells) == {"c": cells}


@pytest.mark.parametrize("layout", ["%d-%m-%y", "%y-%m-%d", "%d.%m.%y"])
def test_dates_that_look_like_codes_need_no_header(layout):
    days = [dt.date(2023, 1, 9) + dt.timedelta(row * 37 % 400) for row in range(40)]
    assert cleaned(c=written(days, layout))["c"] == list(map(str, days))


FAR = [f"{2050 + row}-{row % 12 + 1:02}-{row * 5 % 28 + 1:02}" for row in range(16)]


@pytest.mark.parametrize("header", ["dob", "joined", "issue_date", "c"])
def test_early_nepali_years_do_not_pass_as_gregorian(header):
    cells = [each.replace("-", "/") for each in FAR]
    assert cleaned(**{header: cells}) == {header: cells}


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("maturity", FAR[:10]),
        ("lease_end", FAR[:10]),
        ("target", ["2050-01-01"]),
        ("payment_date", [f"{year}-03-01" for year in range(2025, 2065)]),
    ],
)
def test_ends_and_schedules_may_lie_far_ahead(header, cells):
    assert cleaned(**{header: [each.replace("-", "/") for each in cells]})[header] == cells


@pytest.mark.parametrize("layout", ["%d/%m/%Y", "%d-%m-%Y"])
@pytest.mark.parametrize(("home", "abroad"), [("GBP", "USD"), ("£", "$"), ("en-GB", "en-US"), ("Acme UK", "Acme US")])
def test_any_mark_of_a_country_keeps_its_rows_apart(layout, home, abroad):
    days = [dt.date(2023, 4, day) for day in (*range(13, 29), 3)]
    found = cleaned(date=written([*days, days[-1]], layout), c=[home] * len(days) + [abroad])
    assert found["date"] == [*map(str, days), ""]


@pytest.mark.parametrize(("home", "abroad"), [("£{:,.2f}", "${:,.2f}"), ("{:.2f}\u00a0€", "(USD {:.0f})")])
def test_the_currency_of_an_amount_keeps_its_rows_apart(home, abroad):
    days = [dt.date(2023, 1, 1) + dt.timedelta(step) for step in range(399)]
    amounts = [*(home.format(11.5 * step) for step in range(len(days))), abroad.format(1200)]
    table = pa.table({"date": [*written(days, "%d/%m/%Y"), "03/04/2023"], "amount": amounts})
    assert cleaned(**table.to_pydict())["date"] == [*map(str, days), ""]
    assert datenorm.fit(table).apply(table)["date"].to_pylist() == [*days, None]


def test_a_stray_byte_among_the_marks_of_countries_fails_nothing():
    marks = pa.array([b"GBP", b"GBP", b"\xa3", b"USD"]).view(pa.string())
    table = pa.table({"date": ["25/04/2023", "03/04/2023", "26/04/2023", "03/04/2023"], "c": marks})
    assert datenorm.clean_frame(table)["date"].is_valid().to_pylist() == [True, True, True, False]


@pytest.mark.parametrize(
    ("mark", "years_ago", "layout", "is_read"),
    [("ETB", 8, "%d/%m/%Y", False), ("Birr 40", 9, "%Y-%m-%d", False), ("ETB", 1, "%d/%m/%Y", True),
     ("ETB", 8, "%d %b %Y", True), ("KES", 8, "%d/%m/%Y", True), ("NPR", 2, "%Y-%m-%d", True)],
)  # fmt: skip
def test_a_tables_currency_may_put_its_calendar_in_doubt(mark, years_ago, layout, is_read):
    days = [dt.date(dt.date.today().year - years_ago, 4, day) for day in (3, 14, 25)]
    found = cleaned(date=written(days, layout), c=[mark] * 3)["date"]
    assert found == (list(map(str, days)) if is_read else written(days, layout))


@pytest.mark.parametrize(
    ("header", "mark", "expected"),
    [("date", "USA", "03.04.2021"), ("date", "$5.00", "03.04.2021"), ("date", "x", "2021-04-03"),
     ("Datum", "USD", "2021-04-03")],
)  # fmt: skip
def test_dots_in_an_american_table_are_not_taken_for_day_first(header, mark, expected):
    assert cleaned(**{header: ["03.04.2021"], "c": [mark]})[header] == [expected]


def test_a_frame_with_no_raw_keeps_a_column_of_which_nothing_is_read():
    table = pa.table({"paid": ["01/02/2020", "03/04/2021"]})
    with pytest.warns(datenorm.UnresolvedWarning, match="left as it is.*State order"):
        assert datenorm.clean_frame(table, raw="none") == table


def test_a_column_that_borrows_its_order_keeps_the_countries_apart():
    found = cleaned(ordered=["25/04/2023", "26/04/2023", ""], billed=["03/04/2021"] * 3, c=["GBP", "GBP", "USD"])
    assert found["billed"] == ["2021-04-03", "2021-04-03", ""]


@pytest.mark.parametrize(("proof", "expected"), [("03/04/2023", None), ("25/04/2023", dt.date(2023, 4, 3))])
def test_a_country_that_shows_late_in_the_file_is_heard(proof, expected):
    early = pa.table({"date": [f"{day:02}/04/2023" for day in range(1, 29)] * 5000, "c": ["GBP"] * 140_000})
    late = pa.table({"date": [proof, "03/04/2023"], "c": ["USD"] * 2})
    found = datenorm.clean_frame(pa.concat_tables([early, late]))["date"]
    assert (found[2].as_py(), found[-1].as_py()) == (dt.date(2023, 4, 3), expected)


def test_a_table_that_lacks_a_column_of_saved_rules_is_refused():
    datenorm.fit(pa.table({"ordered": ["25/04/2023"]})).save("rules.toml")
    with pytest.raises(UsageError, match="no column 'ordered'"):
        datenorm.clean_frame(pa.table({"order_date": ["25/04/2023"]}), config="rules.toml")


@pytest.mark.parametrize(
    ("strays", "last"), [(["04/07/2023", "04/11/2023"], ""), (["04/07/2023", "05/11/2023"], "2023-11-05")]
)
def test_strays_that_join_the_others_when_swapped_are_not_read(strays, last):
    found = cleaned(date=["25/04/2023", "26/04/2023", "13/04/2023", *strays])["date"]
    assert (found[0], found[-1]) == ("2023-04-25", last)


@pytest.mark.parametrize(
    "cells", [["01.02.2010", "01.03.2020", "01.04.2030", "02.01.2000"], ["10/10/80", "20/10/70", "25/5/70", "30/10/60"]]
)
def test_codes_that_count_in_tens_are_left_alone(cells):
    assert cleaned(c=cells) == {"c": cells}
