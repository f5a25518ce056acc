import datetime as dt

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import datenorm
from tests.reading.helpers import answers, reasons, rows


@pytest.mark.parametrize(
    ("text", "iso", "first", "last"),
    [
        ("Q1 2021", "2021-Q1", "2021-01-01", "2021-03-31"),
        ("4Q22", "2022-Q4", "2022-10-01", "2022-12-31"),
        ("IV кв. 2021", "2021-Q4", "2021-10-01", "2021-12-31"),
        ("2021年第二季度", "2021-Q2", "2021-04-01", "2021-06-30"),
        ("zweites Quartal 2021", "2021-Q2", "2021-04-01", "2021-06-30"),
        ("ไตรมาส 1 2564", "2021-Q1", "2021-01-01", "2021-03-31"),
        ("2021-S1", "2021-H1", "2021-01-01", "2021-06-30"),
        ("2. Halbjahr 2020", "2020-H2", "2020-07-01", "2020-12-31"),
        ("2021년 하반기", "2021-H2", "2021-07-01", "2021-12-31"),
        ("KW 10 2021", "2021-W10", "2021-03-08", "2021-03-14"),
        ("2020-W01", "2020-W01", "2019-12-30", "2020-01-05"),
        ("semaine 53 2020", "2020-W53", "2020-12-28", "2021-01-03"),
        ("2021-S10", "2021-W10", "2021-03-08", "2021-03-14"),
        ("1930s", "193X", "1930-01-01", "1939-12-31"),
        ("1950er Jahre", "195X", "1950-01-01", "1959-12-31"),
        ("February 2024", "2024-02", "2024-02-01", "2024-02-29"),
        ("UN FEB 2023", "2023-02", "2023-02-01", "2023-02-28"),
        ("UK-UNK-2019", "2019", "2019-01-01", "2019-12-31"),
    ],
)
def test_a_period_is_partial_and_covers_its_days(text, iso, first, last):
    result = datenorm.normalize([text])
    [row] = result.to_arrow().to_pylist()
    assert (row["iso"], row["status"], str(result.values[0]), str(row["last"])) == (iso, "partial", first, last)


@pytest.mark.parametrize(
    "text",
    ["Q5 2021", "2021-W53", "2021-W00", "1935s", "1800s", "10W40", "FY2021", "Q1 FY21", "Spring 2021", "07-UNK-2019"],
)
def test_what_is_no_period_gets_no_value(text):
    assert (rows([text])[0]["iso"], rows([text])[0]["last"]) == (None, None)


@pytest.mark.parametrize(
    "text",
    [
        *("2h30", "12w3", "11 kW 2019", "1920-30s", "2nd half of the 1930s", "Q1 2021 (FY)", "2021-B2", "v.10 2021"),
        *("2º quadrimestre de 2021", "un août 2017", "2021-05-03/P3D", "1920 (before)"),
    ],
)
def test_text_that_is_like_a_period_gets_no_value(text):
    assert rows([text], spans=True)[0]["iso"] is None


@given(st.dates(dt.date(1960, 1, 1), dt.date(2035, 1, 1)), st.sampled_from(["{}-W{:02}", "{}W{:02}", "KW {1} {0}"]))
def test_a_week_is_the_iso_calendar_s(day, layout):
    year, week, weekday = day.isocalendar()
    result = datenorm.normalize([layout.format(year, week)])
    assert result.values == [day - dt.timedelta(weekday - 1)]


class TestAYearAndANumber:
    def test_a_stated_period_settles_it(self):
        assert answers(["2023-03", "202304"], period="quarter") == ["2023-Q3", "2023-Q4"]
        assert answers(["2023-03", "45/2023"], period="week") == ["2023-W03", "2023-W45"]
        assert answers(["2010-11"], period="month") == ["2010-11"]
        assert answers(["2023-05"], period="quarter") == ["invalid"]

    def test_a_stated_period_leaves_words_and_days_alone(self):
        assert answers(["March 2021", "Q2 2021", "2021-03-14"], period="week") == ["2021-03", "2021-Q2", "2021-03-14"]
        assert answers(["210311", "210314"], period="month", order="YMD") == ["2021-03-11", "2021-03-14"]

    def test_numbers_past_twelve_show_weeks(self):
        assert answers([f"2021-{week:02}" for week in range(1, 20)])[:2] == ["2021-W01", "2021-W02"]
        assert answers([f"2021{week}" for week in range(10, 50, 3)])[0] == "2021-W10"

    def test_a_slip_does_not(self):
        assert answers([f"2021-{month:02}" for month in (*range(1, 13), 31)])[-2:] == ["2021-12", "invalid"]
        assert rows(["2021-13"])[0]["iso"] is None

    def test_years_that_end_at_four_show_quarters(self):
        quarters = [f"{year}-{quarter}" for year in (2021, 2022, 2023) for quarter in (1, 2, 3, 4)]
        assert answers(quarters)[-1] == "2023-Q4"
        assert set(answers(quarters[:5])) == {"ambiguous"}
        assert answers(quarters[:4])[-1] == "2021-04"

    def test_a_letter_with_two_meanings_follows_its_column(self):
        assert answers([f"S{week} 2021" for week in range(1, 8)])[0] == "2021-W01"
        assert answers(["KW 3 2021"]) + answers(["III kw. 2021"]) == ["2021-W03", "2021-Q3"]
        assert answers([f"{year}KW0{n}" for year in (2020, 2021, 2022) for n in (1, 2, 3, 4)])[-1] == "2022-Q4"
        assert answers(["T3 2021"]) == ["2021-Q3"]
        assert answers(["T3 2021"], locale="vi") == ["2021-03"]
        assert set(reasons(["T1 2021", "T2 2021", "T3 2021", "T1 2022"])) == {"season"}

    def test_one_column_may_hold_every_grain(self):
        column = ["2021-Q1", "2021-03", "2021-W10", "2021-H1", "2021-03-14"]
        assert answers([*column, "1930s"]) == [*column, "193X"]


def cleaned(header, cells):
    return [str(each) for each in datenorm.clean_frame(pa.table({header: cells}))[header].to_pylist()]


@pytest.mark.parametrize(
    ("header", "cells", "first"),
    [
        ("quarter", ["2023-3", "2023-4", "2024-1"], "2023-07-01"),
        ("quarter", ["202303", "202306", "202309"], "2023-03-01"),
        ("month", [f"{year}-0{month}" for year in (2022, 2023, 2024) for month in (2, 3, 4, 1)], "2022-02-01"),
        ("period", ["3Q22", "4Q22", "1Q23"], "2022-07-01"),
        ("KW", ["03/2024", "04/2024"], "2024-01-15"),
        ("hafta", ["2023-01", "2023-02"], "2023-01-02"),
        ("yearweek", [202101, 202102, 202103], "2021-01-04"),
        ("c", ["Q3 2022", "Q4 2022"], "2022-07-01"),
        ("c", ["2022-W30", "2022-W31"], "2022-07-25"),
    ],
)
def test_periods_are_found(header, cells, first):
    assert cleaned(header, cells)[0] == first


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("decade", ["1930s", "1940s"]),
        ("fiscal_quarter", ["Q1 2021", "Q2 2021"]),
        ("fiscal_month", ["2021-03", "2021-04"]),
        ("term", ["T1 2021", "T2 2021"]),
        ("c", [f"2021-{number:02}" for number in range(1, 40)]),
        ("part", ["W10-2021", "W12-2044", "W33-1987"]),
        ("room", ["H1-2021", "H2-2019"]),
        ("week", ["1", "2", "3"]),
        ("room", ["H1-21", "H2-14", "H1-05", "H2-12"]),
        ("seat", ["3Q16", "1Q17", "2Q18", "4Q19"]),
        ("lot", ["2021W14", "2021W15"]),
        ("episode", ["S1 2015", "S2 2016", "S1 2017", "S2 2018", "S1 2019"]),
        ("model", ["Q3 2023", "Q5 2021", "Q7 2022", "Q2 2020"]),
        ("heure", ["2H30", "1H15", "2H45", "1H20"]),
        ("Geschäftsquartal", ["Q1 2021", "Q2 2021"]),
        ("epiweek", ["2021-01", "2021-02"]),
        ("bimestre", [f"2021-{number}" for number in range(1, 7)]),
        ("comment", ["2021-03-25 (refund)", "2021-03-26 (late)"]),
        ("notes", ["Called the customer on 14 March 2021", "Paid in full on 15 March 2021"]),
    ],
)
def test_these_are_left_alone(header, cells):
    assert cleaned(header, cells) == cells
