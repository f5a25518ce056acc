"""A workbook among the other inputs, from run to run."""

import io
from datetime import date
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from datenorm import lake
from datenorm.errors import UsageError
from datenorm.lake.settings.opening import input_place, open_place
from datenorm.lake.storage.parts import file_name
from datenorm.model import load_model
from datenorm.tables import read_cell
from tests.lake.books.sheets import book, column
from tests.lake.files import DAY_FIRST, OPEN, clean, got, outcomes, put, snapshot

ROWS = column(DAY_FIRST)


def test_each_sheet_with_a_table_is_cleaned_and_the_others_are_named(opened):
    def edit(workbook):
        workbook.get_worksheet_by_name("_Old").hide()
        chart = workbook.add_chart({"type": "line"})
        chart.add_series({"values": "=Orders!$A$2:$A$4"})
        workbook.add_chartsheet("Chart").set_chart(chart)

    notes = [["Read me"], ["These figures are not yet audited."]]
    sheets = {"Orders": ROWS, "_Old": ROWS, "Empty": [], "Notes": notes, "Lands": [["land"], ["Peru"]], "a.csv": ROWS}
    book("in/a.xlsm", sheets, edit)
    put("in/~$a.xlsm", b"\x05owner")
    run = clean()
    assert set(snapshot("out")) == {f"a.xlsm/{name}.parquet" for name in ("Orders", "%5FOld", "Lands", "a.csv")}
    assert [each.input for each in run.skipped] == [f"in/a.xlsm/{name}" for name in ("Chart", "Empty", "Notes")]
    opened.clear()
    again = clean()
    assert (set(outcomes(again).values()), again.skipped, opened) == ({"unchanged"}, run.skipped, [])


@pytest.mark.parametrize(
    ("lines", "is_table"),
    [
        (["Figures for the board", "Printed on 2025-10-26"], False),
        (["Date of birth", "14 March 1990"], True),
        (["When it came", "14 March 2021", "15 March 2021"], True),
        ([date(2021, 3, 14)], True),
    ],
)
def test_a_lone_column_is_a_table_or_a_note(lines, is_table):
    book("in/a.xlsx", {"S": [[line] for line in lines]})
    assert bool(clean().files) == is_table


@given(st.text(), st.text())
def test_titles_give_safe_and_different_names(one, other):
    name = file_name(one)
    assert name[0] not in "._"
    assert not set(name) & set('/\\:*?"<>|\0')
    assert (name == file_name(other)) == (one == other) or {one, other} == {"", "\0"}


@pytest.mark.parametrize("given", ["in", "in/a.xlsx", "in/*.xlsx"])
@pytest.mark.parametrize(
    ("sheets", "left"),
    [({"A": ROWS}, ["A"]), ({"A": ROWS, "C": ROWS}, ["A", "C"]), ({"A": ROWS, "B": []}, ["A"]), ({"B": []}, [])],
)
def test_a_sheet_that_is_deleted_renamed_or_emptied_is_retired(given, sheets, left):
    book("in/a.xlsx", {"A": ROWS, "B": ROWS})
    clean(given)
    book("in/a.xlsx", sheets)
    assert "out/a.xlsx/B.parquet" in [each.output for each in clean(given).retired]
    assert sorted(snapshot("out")) == [f"a.xlsx/{name}.parquet" for name in left]
    assert Path("out.datenorm/_retired/a.xlsx/B.parquet").exists()
    assert not clean(given).retired


def test_a_damaged_workbook_keeps_its_outputs_and_a_gone_one_is_mirrored():
    put("in/other.csv", day=DAY_FIRST)
    book("in/a.xlsx", {"A": ROWS})
    clean()
    put("in/a.xlsx", b"PK\x03\x04")
    assert (clean(mirror=True).retired, Path("out/a.xlsx/A.parquet").exists()) == ([], True)
    Path("in/a.xlsx").unlink()
    assert clean().orphans == ["out/a.xlsx/A.parquet"]
    clean(mirror=True)
    assert list(snapshot("out")) == ["other.csv"]


def test_a_renamed_workbook_is_not_there_twice():
    book("in/a.xlsx", {"A": ROWS, "B": column(DAY_FIRST[:2])})
    clean()
    Path("in/a.xlsx").rename("in/b.xlsx")
    clean()
    assert sorted(snapshot("out")) == ["b.xlsx/A.parquet", "b.xlsx/B.parquet"]


def test_sheets_of_a_series_are_a_dataset_and_rules_name_them():
    book("in/sales_2021-02.xlsx", {"EU": ROWS, "US": column(OPEN)})
    book("in/sales_2021-03.xlsx", {"EU": column(OPEN), "Other": column(OPEN)})
    put("datenorm.toml", '[[rule]]\npath = "*.xlsx/US"\norder = "MDY"\n')
    run = clean(quarantine=True)
    assert got("out/sales_2021-03.xlsx/EU.parquet")["ordered"][0] == date(2019, 11, 4)
    assert got("out/sales_2021-02.xlsx/US.parquet")["ordered"][0] == date(2019, 4, 11)
    assert [file.input for file in run.files if file.outcome == "quarantined"] == ["in/sales_2021-03.xlsx/Other"]


def test_a_report_leads_back_to_its_sheet():
    book("in/a.xlsx", {"_A": ROWS})
    given = clean().files[0].typed_report.input
    place = input_place(given, None)
    assert (place.fingerprint(), read_cell(open_place(place), "ordered", 1)) == (given.fingerprint, DAY_FIRST[1])


def test_plan_check_and_stdout():
    model, sink = load_model(), io.BytesIO()
    book("a.xlsx", {"A": ROWS, "Empty": []})
    assert lake.survey("a.xlsx", model=model).files[0].report["columns"][0]["name"] == "ordered"
    assert outcomes(lake.check("a.xlsx", "out", model=model, latest=date(2020, 1, 1))) == {"A": "rejected"}
    lake.stream("a.xlsx", sink, model=model)
    assert pq.read_table(sink)["ordered"][0].as_py() == date(2021, 2, 25)
    book("a.xlsx", {"A": ROWS, "B": ROWS})
    with pytest.raises(UsageError, match="stdout takes one table"):
        lake.stream("a.xlsx", sink, model=model)
