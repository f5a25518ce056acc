"""Periods, ranges and relative dates on the command line, and the lines that are offered for them."""

import re
from pathlib import Path

import pytest

PLAIN = ["14 Mar 2021", "15 Mar 2021", "16 Mar 2021"]


def answered(datenorm, line, *flags):
    """Clean t.csv under its plan, with this one offered line chosen."""
    plan = datenorm("plan", "t.csv", *flags).out
    assert f"\n# {line}" in plan
    # The rule of a column that is left alone is commented out too.
    block = next(each for each in plan.split("\n\n") if f"\n# {line}" in each)
    chosen = re.sub(rf"^# (?=\[\[rule|path = |column = |{re.escape(line)})", "", block, flags=re.MULTILINE)
    Path("datenorm.toml").write_text(plan.replace(block, chosen))
    assert datenorm("clean", "t.csv", "--max-unresolved", 0.5).code == 0


@pytest.mark.parametrize(
    ("flags", "text", "iso", "field"),
    [
        ([], "KW 10 2021", "2021-W10", "period"),
        ([], "1930s", "193X", "year"),
        (["--period", "quarter"], "2023-03", "2023-Q3", "year"),
        (["--spans"], "Nov 18-Dec 19, 2015", "2015-11-18/2015-12-19", "last day"),
        (["--spans"], "c. 1920", "1920~", "circa"),
        (["--reference", "2021-03-14T16:00"], "in 5 hours", "2021-03-14T21:00:00", "unit"),
        (["--reference", "2021-03-14"], "Dec 30", "2020-12-30", "month"),
    ],
)
def test_each_kind_is_parsed_explained_and_reported(datenorm, write, flags, text, iso, field):
    assert iso in datenorm("parse", text, *flags).out
    explained = datenorm("explain", text, *flags, "--save", "why.svg").out
    assert f"→ {iso}" in explained
    assert f"{field}  " in explained
    write("t.csv", {"d": [text]})
    assert datenorm("clean", "t.csv", "--column", "d", *flags).code == 0
    assert iso in Path("cleaned.datenorm/t.csv/report.html").read_text()
    assert f"→ {iso}" in datenorm("explain", "cleaned/t.csv", "--column", "d", "--row", 0).out


def test_parse_shows_what_an_option_would_give(datenorm):
    assert "2021-05-03/2021-05-05  with --spans\n" in datenorm("parse", "3-5 May 2021").out


def test_spans_are_offered(datenorm, write, cleaned):
    write("t.csv", {"d": [*PLAIN, "3-5 May 2021"]})
    assert "settle with --spans\n" in datenorm("clean", "t.csv").out
    answered(datenorm, "spans = true")
    assert cleaned("t.csv", "d_last")[-1] == "2021-05-05"


@pytest.mark.parametrize(("period", "iso"), [("month", "2023-03"), ("week", "2023-W03"), ("quarter", "2023-Q3")])
def test_each_period_that_fits_is_offered(datenorm, write, cleaned, period, iso):
    write("t.csv", {"date": ["2023-03", "2023-14", "2023-02"]})
    answered(datenorm, f'period = "{period}"  # 2023-03 is {iso}', "--column", "date")
    assert cleaned("t.csv", "date")[0] == iso


def test_a_correction_may_be_a_period(datenorm, write, cleaned):
    write("t.csv", {"d": [*PLAIN, "early 21", "spring break", "first half"]})
    values = {"early 21": "2021-Q1", "spring break": "2021-W14", "first half": "2021-H1"}
    lines = "".join(f'corrections."{text}" = "{iso}"\n' for text, iso in values.items())
    Path("datenorm.toml").write_text(f'[[rule]]\ncolumn = "d"\n{lines}')
    datenorm("clean", "t.csv")
    assert cleaned("t.csv", "d")[3:] == list(values.values())
    Path("datenorm.toml").write_text('[[rule]]\ncorrections."x" = "2021-W53"\n')
    assert datenorm("clean", "t.csv").code == 2


def test_the_flags_name_other_columns(datenorm, write, cleaned):
    write("t.csv", {"d": ["yesterday"], "t": ["14:05"], "z": ["UTC"], "seen": ["14 Mar 2021"]})
    flags = ["--time-column", "t", "--timezone-column", "z", "--reference-column", "seen"]
    assert datenorm("clean", "t.csv", "--column", "d", *flags).code == 0
    assert cleaned("t.csv", "d") == ["2021-03-13T14:05:00+00:00"]


TIMES = ["2021-07-14 10:00"] * 3
MIXED = ["25/04/2021", "04/25/2021", "03/04/2021"]


@pytest.mark.parametrize(
    ("columns", "line", "iso"),
    [
        ({"d": ["c. 1860", "3-5 May 2021", "1771-1776"]}, "spans = true", "1771/1776"),
        ({"d": ["3 days ago"] * 3, "seen": TIMES}, 'reference_column = "seen"', "2021-07-11"),
        (
            {"d": ["Mar 14", "Jan 31", "Dec 30 22:14"], "seen": TIMES},
            'reference_column = "seen"',
            "2020-12-30T22:14:00",
        ),
        ({"d": [*PLAIN[:2], "yesterday"], "seen": TIMES}, 'reference_column = "seen"', "2021-07-13"),
        ({"d": MIXED, "country": ["GB", "US", "US"]}, 'order_by = "country"', "2021-03-04"),
        ({"d": PLAIN, "Uhrzeit": ["14:05"] * 3}, 'time_column = "Uhrzeit"', "2021-03-16T14:05:00"),
        ({"d": TIMES, "place": ["Asia/Tokyo"] * 3}, 'timezone_column = "place"', "2021-07-14T10:00:00+09:00"),
        ({"d": TIMES, "tz": ["-05:00"] * 3}, 'timezone_column = "tz"', "2021-07-14T10:00:00-05:00"),
    ],
)
def test_an_offered_line_does_what_it_says(datenorm, write, cleaned, columns, line, iso):
    write("t.csv", columns)
    answered(datenorm, line)
    assert cleaned("t.csv", "d")[-1] == iso


def test_the_summary_and_the_page_offer_a_reference(datenorm, write):
    write("t.csv", {"posted": ["3 days ago"] * 3, "seen": TIMES})
    assert "--column seen --column posted --reference-column seen\n" in datenorm("clean", "t.csv").out
    assert "reference_column = " in Path("cleaned.datenorm/t.csv/report.html").read_text()


def test_zones_that_disagree_offer_both_answers(datenorm, write):
    write("t.csv", {"d": TIMES, "tz": ["Asia/Tokyo"] * 3})
    plan = datenorm("plan", "t.csv", "--timezone", "UTC").out
    assert re.findall(r"^# (timezone.*?)  #", plan, re.MULTILINE) == ['timezone_column = "tz"', 'timezone_column = ""']


def test_a_time_is_suggested_for_its_own_date_only(datenorm, write):
    columns = {"order_date": PLAIN, "ship_date": PLAIN, "order_time": ["14:05"] * 3, "duration": ["01:05"] * 3}
    for number in range(8):
        write(f"in/t_{number}.csv", columns)
    for plan in (datenorm("plan", "in").out, datenorm("plan", "in/t_0.csv").out):
        offered = [block for block in plan.split("\n\n") if "time_column" in block]
        assert offered
        assert all('column = "order_date"' in block and "duration" not in block for block in offered)
