import datetime as dt

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import datenorm
from tests.reading.helpers import answers, reasons, rows

SPANS = {
    "3-5 May 2021": "2021-05-03/2021-05-05",
    "Oct 20-Nov 2, 2020": "2020-10-20/2020-11-02",
    "Dec 28-Jan 3, 2021": "2020-12-28/2021-01-03",
    "2020 Dec 28-Jan 3": "2020-12-28/2021-01-03",
    "vom 3. bis 5. Mai 2021": "2021-05-03/2021-05-05",
    "14 мая — 3 июня 2021 г.": "2021-05-14/2021-06-03",
    "2021年3月14日～16日": "2021-03-14/2021-03-16",
    "14-16 มี.ค. 2564": "2021-03-14/2021-03-16",
    "Mon 3 May - Wed 5 May 2021": "2021-05-03/2021-05-05",
    "2019-06-10/12": "2019-06-10/2019-06-12",
    "2018-03/05": "2018-03/2018-05",
    "3.-5.5.2021": "2021-05-03/2021-05-05",
    "05/3-15/2021": "2021-05-03/2021-05-15",
    "13/04/2021 - 01/05/2021": "2021-04-13/2021-05-01",
    "04/05/2021-04/15/2021": "2021-04-05/2021-04-15",
    "1914–18": "1914/1918",
    "1771-76": "1771/1776",
    "1799–1": "1799/1801",
    "BET 1844 AND 1850": "1844/1850",
    "Q4-Q1 2021": "2020-Q4/2021-Q1",
    "1920s-1930s": "192X/193X",
    "c. 1920": "1920~",
    "c. 1420": "1420~",
    "1874?": "1874~",
    "ABT 3 JUN 1851": "1851-06-03~",
    "ca. 1920-25": "1920~/1925",
}


@pytest.mark.parametrize(("text", "iso"), SPANS.items())
def test_a_span_is_read_only_when_asked(text, iso):
    assert [(row["iso"], row["status"]) for row in rows([text], spans=True)] == [(iso, "partial")]
    assert rows([text])[0]["iso"] is None


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("5-3 May 2021", "backwards"),
        ("2023–03", "backwards"),
        ("30-31 Feb 2021", "no_such_date"),
        ("Tue 3 May - Wed 5 May 2021", "wrong_weekday"),
        ("03/04/2021 - 05/04/2021", "open_order"),
        ("02/02/2021 - 03/04/2021", "open_order"),
    ],
)
def test_a_range_is_checked_at_both_ends(text, reason):
    assert reasons([text], spans=True) == [reason]


@pytest.mark.parametrize(
    "text",
    [
        "3 & 5 May 2021",
        "2014 and 2018",
        "Feb 14-Dec 20",
        "1990-",
        "before 1920",
        "5551-2345",
        "2021-03-14 10:00 - 11:00",
    ],
)
def test_these_are_no_spans(text):
    assert answers([text], spans=True) == ["not_a_date"]


def test_a_range_takes_its_order_from_the_column():
    assert answers(["03/04/2021 - 05/04/2021", "25/04/2021"], spans=True)[0] == "2021-04-03/2021-04-05"


def test_a_catalogue_s_column():
    column = ["1903-05", "1771-76", "c. 1920", "1860", "1930s"]
    assert answers(column, spans=True) == ["1903/1905", "1771/1776", "1920~", "1860", "193X"]
    assert [str(row["last"]) for row in rows(column, spans=True)][:3] == ["1905-12-31", "1776-12-31", "1920-12-31"]


def test_lifetimes():
    assert answers(["1771-76", "1801-45", "1850-99"], spans=True) == ["1771/1776", "1801/1845", "1850/1899"]


def test_seasons_stay_unresolved():
    assert set(reasons(["2010-11", "2011-12", "2012-13"], spans=True)) == {"season"}
    assert reasons(["2019/20"], spans=True) == ["season"]


def test_codes_are_not_found_as_spans():
    table = pa.table({"sku": ["2014-2018", "1999-2004"], "c": ["C1860", "C1999"]})
    assert datenorm.clean_frame(table, spans=True) == table


@given(
    st.dates(dt.date(1800, 1, 1), dt.date(2060, 1, 1)),
    st.integers(1, 300),
    st.sampled_from(["{0:%d %b} - {1:%d %b %Y}", "{0:%B %d} to {1:%B %d, %Y}", "{0}/{1}", "{0:%d.%m.%Y}–{1:%d.%m.%Y}"]),
)
def test_both_ends_come_back(first, days, layout):
    last = first + dt.timedelta(days)
    [row] = rows([layout.format(first, last)], spans=True, order="DMY")
    assert (row["iso"], row["last"]) == (f"{first}/{last}", last)
