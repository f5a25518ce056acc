"""The row's other columns as witnesses, and columns that must be left alone."""

import datetime as dt
import random
from pathlib import Path

import pytest

from datenorm.report.terminal.summary import summary
from tests.lake.files import DAY_FIRST, OPEN, clean, got, put

R = random.Random(3)
DAYS = [dt.date(2023, 1, 1) + dt.timedelta(R.randrange(500)) for _ in range(300)]
FORMATS = pytest.mark.parametrize("name", ["t.csv", "t.parquet"])


def cleaned(name, column):
    return [str(value or "") for value in got(f"out/{name}")[column]]


@FORMATS
def test_a_year_column_gives_the_century_row_by_row(name):
    days = [dt.date(year, 9, 24) for year in range(1890, 2021, 4)] * 5
    years = [str(day.year) for day in days]
    put(f"in/{name}", signed=[f"{day:%m/%d/%y}" for day in days] + ["09/24/06"], year=[*years, ""])
    [file] = clean().files
    assert cleaned(name, "signed") == [*map(str, days), ""]
    assert 'from the column "year"' in summary(file.typed_report)


def test_a_year_column_of_something_else_is_no_witness():
    put("in/t.csv", sold=[f"{day:%d/%m/%y}" for day in DAYS], model_year=[R.randrange(1915, 1930) for _ in DAYS])
    clean()
    assert cleaned("t.csv", "sold") == list(map(str, DAYS))


@FORMATS
def test_a_country_column_splits_the_orders(name):
    countries = ["US" if row % 40 == 0 else "GB" for row in range(len(DAYS))]
    cells = [
        day.strftime("%m/%d/%Y" if country == "US" else "%d/%m/%Y")
        for day, country in zip(DAYS, countries, strict=True)
    ]
    put(f"in/{name}", id=list(range(len(DAYS) + 1)), country=[*countries, "CA"], ordered=[*cells, "03/04/2023"])
    [file] = clean().files
    assert cleaned(name, "ordered") == [*map(str, DAYS), ""]
    assert file.report["columns"][0]["decisions"]["order_by"] == "country"


def test_mixed_orders_that_no_column_splits_stay_open():
    cells = [day.strftime("%m/%d/%Y" if row % 40 == 0 else "%d/%m/%Y") for row, day in enumerate(DAYS)]
    put("in/t.csv", id=list(range(len(DAYS))), shop=[R.choice("abc") for _ in DAYS], ordered=cells)
    clean()
    assert all(iso in ("", str(day)) for iso, day in zip(cleaned("t.csv", "ordered"), DAYS, strict=True))


@pytest.mark.parametrize("witness", ["%a", "%A", "%B"])
def test_a_weekday_or_month_column_settles_the_order(witness):
    days = [dt.date(2021, 3, 4), dt.date(2021, 5, 7), dt.date(2021, 7, 2), dt.date(2021, 2, 5), dt.date(2021, 4, 6)]
    put("in/t.csv", d=[f"{day:%m/%d/%Y}" for day in days], x=[day.strftime(witness) for day in days])
    [file] = clean().files
    assert cleaned("t.csv", "d") == list(map(str, days))
    [verdict] = file.report["columns"][0]["decisions"]["verdicts"]
    assert (verdict["rivals"][1]["reason"], verdict["rivals"][1]["source"]) == ("row", "x")


def test_an_end_follows_its_start():
    starts = [
        dt.date(2019 + n % 4, month, day) for n, (month, day) in enumerate([(3, 1), (7, 4), (11, 2), (5, 9), (9, 6)])
    ]
    ends = [start + dt.timedelta(n % 2 + 1) for n, start in enumerate(starts)]
    put("in/t.csv", start=list(map(str, starts)), end=[f"{day:%m/%d/%Y}" for day in ends])
    clean()
    assert cleaned("t.csv", "end") == list(map(str, ends))


def test_a_year_column_tells_the_origin_of_numbers():
    days = [dt.date(year, 6, 7) for year in range(2005, 2011)]
    put("in/t.csv", date=[(day - dt.date(1960, 1, 1)).days for day in days], year=[day.year for day in days])
    clean()
    assert got("out/t.csv")["date"] == list(map(str, days))


def test_proof_elsewhere_outranks_the_file_s_name():
    put("in/bills_2024-01-28.csv", due=["27/02/2024"] * 4, since=DAY_FIRST)
    put("in/bills_2024-02-01.csv", due=["02/03/2024"] * 4, since=DAY_FIRST)
    clean()
    assert set(got("out/bills_2024-02-01.csv")["due"]) == {"2024-03-02"}


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("paid_to_date", ["41250.75", "39010.10", "43888.42"]),
        ("valid_to_date", ["41250.37", "39010.10", "43888.42"]),
        ("amount_on_due_date", ["41250", "41270", "41288"]),
        ("app_version", ["2021.03.14", "2021.04.21", "2022.01.19"]),
        ("start_time", ["10.12.03", "09.05.41", "11.02.17"]),
        ("fiscal_quarter", ["2023-3", "2023-4", "2024-1"]),
        ("sprint", ["03/2024", "04/2024", "05/2024"]),
        ("slot", [f"2019-{week}-{day}" for week in range(1, 53, 3) for day in (1, 5)]),
        ("order_date", ["19785", "19795", "19796"]),
        ("d", OPEN),
    ],
)
@FORMATS
def test_a_column_is_left_as_it_was(name, header, cells):
    put(f"in/{name}", n=["r"] * len(cells), **{header: cells})
    clean()
    assert got(f"out/{name}") == got(f"in/{name}")


def test_numbers_of_no_known_origin_are_asked_about_with_each_answer_s_date():
    put("in/t.csv", n=["r"] * 3, order_date=[19785, 19795, 19796])
    [file] = clean().files
    assert "--numbers unix_days: 2024-03-03" in summary(file.typed_report)
    clean(numbers="unix_days")
    assert Path("out/t.csv").read_text().splitlines()[1] == "r,2024-03-03,19785"


def test_a_file_of_which_nothing_is_read_takes_its_dataset_s_columns():
    put("in/store_1.csv", n=["r"] * 4, d=DAY_FIRST)
    put("in/store_2.csv", n=["r"] * 2, d=OPEN)
    clean()
    assert got("out/store_2.csv") == {"n": ["r", "r"], "d": ["", ""], "d_raw": OPEN}


def test_placeholders_do_not_hide_a_date_column():
    put("in/t.csv", n=["r"] * 9, d=["00.00.0000"] * 7 + ["19.03.2024", "21.03.2024"])
    [file] = clean().files
    assert (got("out/t.csv")["d"][-1], got("out/t.csv")["d_raw"][0], file.unresolved) == ("2024-03-21", "00.00.0000", 0)
