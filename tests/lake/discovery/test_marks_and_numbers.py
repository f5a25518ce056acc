"""Marks of a country or a calendar, and numbers that are not what they seem."""

import datetime as dt
import random
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import datenorm
from datenorm.report.terminal.summary import summary
from tests.lake.files import clean, got, put

pytestmark = pytest.mark.filterwarnings("ignore::datenorm.UnresolvedWarning")
BRITISH = [f"{13 + step % 15}/{1 + step % 12:02}/2023" for step in range(400)]
NOW = dt.date.today().year


def read(texts, **options):
    return [(row["iso"], row["reason"]) for row in datenorm.normalize(texts, **options).to_arrow().to_pylist()]


def framed(**columns):
    return datenorm.clean_frame(pa.table(columns)).to_pydict()


@pytest.mark.parametrize(
    "text",
    ["21/04/2015 E.C.", "21/04/2015 (E.C.)", "21/04/2015 ዓ.ም", "21/04/2015 ዓ/ም", "መስከረም 5 2015", "2035-04-15 B.S."],
)
def test_a_date_that_is_marked_ethiopian_or_nepali_never_passes_as_gregorian(text):
    assert read([text]) == [(None, "open_calendar")]


def test_such_a_mark_yields_to_what_is_stated():
    assert read(["21/04/2015 E.C."], calendar="ethiopian")[0][0] == "2022-12-30"
    assert read(["21/04/2015 E.C."], calendar="gregorian")[0][0] == "2015-04-21"
    assert read(["መስከረም 5 2015"], calendar="ethiopian")[0][0] is None
    assert read(["መስከረም 5 2015"], locale="ti")[0][0] == "2015-09-05"
    assert read(["5 ኦገስት 2015 ዓ/ም", "5 de maio de 2015 E.C."]) == [("2015-08-05", "layout"), ("2015-05-05", "layout")]


@pytest.mark.parametrize("home", ["£{}.00", "{}.00 kr", "{},50 zł", "Rp {}.000", "${}.00 AUD", "R$ {}"])
@pytest.mark.parametrize("abroad", ["$12.50 USD", "$12.50/mo", "$1.2M", "US$5", "$468.66 CR"])
def test_dollars_in_any_spelling_keep_their_row_apart(home, abroad):
    amounts = [*(home.format(100 + step) for step in range(len(BRITISH))), home.format(1), abroad]
    assert framed(date=[*BRITISH, "03/04/2023", "03/04/2023"], amount=amounts)["date"][-2:] == [
        dt.date(2023, 4, 3),
        None,
    ]


def test_rules_keep_american_rows_apart_in_spellings_that_the_fit_did_not_see():
    rules = datenorm.fit(pa.table({"date": [*BRITISH[:4], "03/04/2023"], "c": ["GB"] * 4 + ["US"]}))
    later = rules.apply(pa.table({"date": ["03/04/2023"] * 4, "c": ["FR", "USA", "us", "US$1.00"]}))
    assert later["date"].to_pylist() == [dt.date(2023, 4, 3), None, None, None]


@pytest.mark.parametrize(
    ("header", "dates"),
    [
        ("Amount (NPR)", ["15/04/81", "21/05/81"]),
        ("amount_birr", [f"21/04/{NOW - 8}"]),
        ("Amount (USD)", ["03.04.2023"]),
    ],
)
def test_a_currency_in_a_header_marks_the_table(header, dates):
    assert not any(framed(date=dates, **{header: [1] * len(dates)})["date"])
    assert all(framed(date=dates, amount=[1] * len(dates))["date"])


@pytest.mark.parametrize("layout", ["%m%d%y", "%y%m%d%H%M"])
@pytest.mark.parametrize("rows", [5, 200])
def test_the_digits_of_dates_are_not_taken_for_a_count(layout, rows):
    rng, first = random.Random(rows), dt.datetime(NOW - (3 if layout[1] == "m" else 10), 4, 1)
    moments = [first + dt.timedelta(minutes=rng.randrange(30 * 24 * 60)) for _ in range(rows)]
    numbers = [int(each.strftime(layout)) for each in moments]
    assert framed(invoice_date=numbers)["invoice_date"] == numbers


def test_serials_and_epochs_are_still_read():
    rng = random.Random(0)
    for _ in range(150):
        first = dt.datetime(NOW - 6, 1, 1) + dt.timedelta(rng.randrange(1800))
        span = rng.choice([3600, 86_400 * 10, 86_400 * 300])
        moments = [first + dt.timedelta(seconds=rng.randrange(span)) for _ in range(30)]
        epochs = [int(each.replace(tzinfo=dt.UTC).timestamp()) for each in moments]
        found = framed(created=epochs, order_date=[(each - dt.datetime(1899, 12, 30)).days for each in moments])
        assert found["created"] == [each.replace(tzinfo=dt.UTC) for each in moments]
        assert found["order_date"] == [each.date() for each in moments]


@pytest.mark.parametrize("never", [9_999_999_999, 4_102_444_800, 2_147_483_647])
def test_a_number_for_never_does_not_hide_a_column_of_epochs(never):
    first = int(dt.datetime(NOW - 3, 1, 1, tzinfo=dt.UTC).timestamp())
    found = framed(expires_at=[first + step * 98_765 for step in range(200)] + [never] * 20)
    assert found["expires_at"][0] == dt.datetime(NOW - 3, 1, 1, tzinfo=dt.UTC)
    assert found["expires_at_raw"][-1] == str(never)


def test_one_year_among_dates_does_not_vouch_for_any_number():
    found = framed(paid_date=[*(f"2021-03-{day}" for day in range(10, 30)), "1500", "2021"])
    assert found["paid_date"][-2:] == [None, dt.date(2021, 1, 1)]


@pytest.mark.parametrize("options", [{}, {"numbers": "excel"}])
def test_the_serials_of_a_half_converted_column_are_ambiguous(options):
    days = [dt.date(2021, 1, 1) + dt.timedelta(step) for step in range(90)]
    cells = [
        f"{day:%d/%m/%Y}" if day.day > 12 else str((dt.date(day.year, day.day, day.month) - dt.date(1899, 12, 30)).days)
        for day in days
    ]
    for day, (iso, reason) in zip(days, read(cells, **options), strict=True):
        assert reason == "half_converted" if day.month != day.day <= 12 else iso == str(day)


def test_whole_decimals_are_read_as_integers_are():
    whole, money = (pa.array([Decimal(20240314), Decimal(20240415)], pa.decimal128(38, scale)) for scale in (0, 2))
    pq.write_table(table := pa.table({"order_date": whole, "paid_date": money}), "t.parquet")
    clean("t.parquet")
    for found in (got("out/t.parquet"), datenorm.clean_frame(table).to_pydict()):
        assert found["order_date"] == [dt.date(2024, 3, 14), dt.date(2024, 4, 15)]
        assert (found["order_date_raw"], found["paid_date"]) == (["20240314", "20240415"], money.to_pylist())


@pytest.mark.parametrize("title", ["", "Sensor 4, hall B\n", "Boiler room export\n"])
def test_a_reading_of_three_digits_is_not_taken_for_milliseconds(title):
    clean(put("in/t.csv", title + "".join(f"2021-03-14 10:{minute}:00,4{minute}\n" for minute in range(15, 25))))
    assert "2021-03-14T10:15:00,415," in Path("out/t.csv").read_text()


ROWS = "".join(f"{row},Acme,{13 + row % 15}/03/2021,{row}.50\n" for row in range(100))


def test_a_line_of_types_is_not_the_header():
    [file] = clean(put("in/t.csv", "id,name,paid,amount\nint,string,date,float\n" + ROWS)).files
    assert [column["name"] for column in file.report["columns"]] == ["paid"]


def test_the_summary_doubts_a_header_that_has_another_below_it():
    [file] = clean(put("in/t.csv", "Order,Customer,Payment,Value\nid,name,paid,amount\n" + ROWS)).files
    assert "--header LINE" in summary(file.typed_report)


@pytest.mark.parametrize(
    ("header", "cells", "beside"),
    [
        ("date", ["03/02/67", "14/02/67", "25/02/67"], {"currency": "THB"}),
        ("date", ["03/02/67", "14/02/67", "25/02/67"], {"Amount (baht)": "12"}),
        ("date", ["03/02/67", "14/02/67", "25/02/67"], {"what": "ค่าเช่า"}),
        ("born", ["53/10/20", "68/08/12", "75/07/19"], {"country": "Taiwan"}),
        ("date", ["06.04.01", "06.04.15", "06.05.27"], {"what": "お振込"}),
        ("支払日", ["06.04.01", "06.04.15", "06.05.27"], {}),
        ("日付", ["6/4/13", "6/4/15", "6/5/27"], {}),
    ],
)
def test_two_digit_years_may_be_of_the_calendar_of_the_table_s_country(header, cells, beside):
    cleaned = framed(**{header: cells}, **{name: [cell] * 3 for name, cell in beside.items()})
    assert not any(isinstance(each, dt.date) for each in cleaned[header])


@pytest.mark.parametrize("currency", ["THB", "TWD", "JPY"])
def test_recent_gregorian_years_are_read_in_such_a_table(currency):
    cleaned = framed(date=["13/02/24", "14/02/24", "16/02/24", "25/02/24", "28/02/24"], currency=[currency] * 5)
    assert cleaned["date"][0] == dt.date(2024, 2, 13)


@pytest.mark.parametrize(
    ("home", "away"), [("GB01", "US01"), ("Mills UK Ltd", "Mills US Inc"), ("ebay.de", "ebay.com"), ("AU", "PH")]
)
def test_companies_shops_and_the_philippines_keep_month_first_rows_apart(home, away):
    cleaned = framed(who=[home] * 3 + [away], ordered=["25/03/2024", "18/04/2024", "02/05/2024", "04/03/2024"])
    assert cleaned["ordered"][2:] == [dt.date(2024, 5, 2), None]


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y"])
@pytest.mark.parametrize("years", [2, 3, 6])
def test_the_same_days_of_each_year_are_not_taken_for_a_monthly_series(form, years):
    for month in (2, 10, 12):
        days = [dt.date(2019 + year, month, day) for year in range(years) for day in range(1, 8)]
        values = datenorm.normalize([f"{day:{form}}" for day in days]).values
        assert all(value in (None, day) for value, day in zip(values, days, strict=True))


def test_rows_with_a_leading_year_among_day_first_ones_get_no_wrong_year():
    rng = random.Random(3)
    for _ in range(30):
        days = [dt.date(2024, 1, 1) + dt.timedelta(rng.randrange(366)) for _ in range(40)]
        share = rng.randint(8, 32)
        texts = [f"{day:{'%y/%m/%d' if row < share else '%d/%m/%y'}}" for row, day in enumerate(days)]
        assert all(value in (None, day) for value, day in zip(datenorm.normalize(texts).values, days, strict=True))


def test_a_series_on_the_day_that_is_also_a_year_is_read():
    days = [dt.date(year, month, 24) for year in range(2018, 2026) for month in range(1, 13)]
    assert datenorm.normalize([f"{day:%d/%m/%y}" for day in days]).values == days


@pytest.mark.parametrize("header", ["Saldo a la fecha", "Pagado a la fecha", "Solde à date", "Остаток на дату"])
def test_a_running_total_is_no_serial_in_any_language(header):
    amounts = ["42094", "44871", "43310", "45126", "41987"]
    assert framed(**{header: amounts}) == {header: amounts}


def test_invoice_numbers_that_begin_again_each_month_stay():
    numbers = [f"{n}/{month:02}/{year}" for year in (2023, 2024) for month in range(1, 13) for n in range(1, 16)]
    assert framed(Faktura=numbers) == {"Faktura": numbers}
    assert framed(Invoice=["14/03/2024", "18/03/2024", "29/03/2024"])["Invoice"][0] == dt.date(2024, 3, 14)


@pytest.mark.parametrize("form", ["2023/{:02}", "2023-{:02}", "2023{:02}"])
@pytest.mark.parametrize("last", [13, 16])
def test_a_ledger_s_periods_are_not_taken_for_weeks(form, last):
    texts = [form.format(number) for number in range(1, last + 1)]
    assert dt.date(2023, 3, 20) not in framed(period=texts)["period"]
    assert framed(calweek=texts)["calweek"][11] == dt.date(2023, 3, 20)


def test_a_padded_semester_is_no_month():
    terms = ["2021-01", "2021-02", "2022-01", "2022-02"]
    assert framed(Semestre=terms) == {"Semestre": terms}
