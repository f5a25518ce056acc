"""What the cells of a sheet become."""

import datetime as dt
import random
import zipfile
from datetime import date
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlwt
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import Table, TableCell, TableRow
from odf.text import P

from datenorm import errors
from datenorm.lake.outputs.cleaned import open_output
from datenorm.report.terminal.summary import summary
from datenorm.tables.excel import workbook
from datenorm.tables.excel.swaps import find_swap
from tests.lake.books.sheets import book, column
from tests.lake.files import DAY_FIRST, clean, got, outcomes, put

OUT = "out/a.xlsx/S.parquet"
FEBRUARY = [date(2021, 2, day) for day in (25, 26, 27, 3)]


def cleaned(rows, **options):
    book("in/a.xlsx", {"S": rows})
    [file] = clean(**options).files
    assert file.outcome == "cleaned", file.error
    return got(file.output)


@pytest.mark.parametrize("from_1904", [False, True])
def test_date_cells_and_text_dates_share_a_column(from_1904):
    cells = [date(2021, 3, 14), "25/02/2021", "03/02/2021", None, "16 Mar 2021", "n/a", date(2021, 3, 4)]
    book("in/a.xlsx", {"S": column(cells)}, date_1904=from_1904)
    [file] = clean().files
    assert got(OUT)["ordered"] == [cells[0], FEBRUARY[0], FEBRUARY[3], None, date(2021, 3, 16), None, cells[-1]]
    assert got(OUT)["ordered_raw"] == [None] * 5 + ["n/a", None]
    assert file.report["input"]["format"]["date_system"] == (1904 if from_1904 else 1900)
    assert pq.read_table(f"{file.sidecars}/attention.parquet").num_rows


@pytest.mark.parametrize(("from_1904", "first"), [(False, 44_269), (True, 42_807)])
def test_bare_serials_count_from_the_workbooks_own_day(from_1904, first):
    book("in/a.xlsx", {"S": column([first + step for step in range(0, 90, 9)], "order_date")}, date_1904=from_1904)
    clean()
    assert got(OUT)["order_date"][0] == date(2021, 3, 14)


def test_other_cells_keep_their_values_and_types():
    columns = {
        "ordered": DAY_FIRST[:2],
        "code": ["007", "010"],
        "count": [1, 2**53],
        "huge": [1e18, 3.0],
        "money": [(19.99, "$#,##0.00"), (5, "$#,##0.00")],
        "paid": [True, False],
        "opens": [dt.time(9, 30), dt.time(0, 0)],
        "took": [dt.timedelta(hours=36), dt.timedelta(minutes=5)],
        "shift": [dt.time(8), (1.0625, "hh:mm")],
        "mixed": [12_345_678_901_234_500, "007"],
        "sparse": [1.5, " "],
    }
    assert cleaned([list(columns), *zip(*columns.values(), strict=True)]) == columns | {
        "ordered": FEBRUARY[:2],
        "ordered_raw": [None, None],
        "money": [19.99, 5.0],
        "shift": [dt.timedelta(hours=8), dt.timedelta(hours=25.5)],
        "mixed": ["12345678901234500", "007"],
        "sparse": [1.5, None],
    }
    assert pq.read_schema(OUT).field("count").type == pa.int64()
    clean(to="csv")
    assert Path("out/a.xlsx/S.csv").read_text().splitlines()[1] == (
        "2021-02-25,007,1,1000000000000000000,19.99,TRUE,09:30:00,36:00:00,8:00:00,12345678901234500,1.5,"
    )
    assert not Path(OUT).exists()


def test_a_column_may_change_far_down():
    rows = [["ordered", "late", "turns", "halves"], *[[DAY_FIRST[0], None, 1, 1]] * 600, [FEBRUARY[1], "x", "007", 0.5]]
    assert [cells[-2:] for cells in cleaned(rows).values()][:4] == [FEBRUARY[:2], [None, "x"], ["1", "007"], [1, 0.5]]


def test_a_time_among_dates_is_no_date_in_1899():
    result = cleaned(column([*FEBRUARY, dt.time(9, 30)]))
    assert (result["ordered"], result["ordered_raw"][-1]) == ([*FEBRUARY, None], "09:30:00")


def test_midnight_is_a_time_among_times():
    cells = [dt.datetime(2021, 3, 14), dt.datetime(2021, 3, 14, 8, 20, 1)]
    assert cleaned(column(cells))["ordered"] == cells


def test_date_cells_that_are_not_cleaned_stay_dates():
    rows = [["a", "b"], *zip(FEBRUARY, DAY_FIRST, strict=True)]
    assert cleaned(rows, columns=["b"]) == {"a": FEBRUARY, "b": FEBRUARY, "b_raw": [None] * 4}


def test_formulas_give_their_values_and_errors_their_text():
    def edit(workbook):
        sheet = workbook.get_worksheet_by_name("S")
        sheet.write_formula("A2", "=1/0", None, "#DIV/0!")
        sheet.write_formula("A3", "=1+1", None, 2)
        sheet.write_formula("B5", "=C1", None, "#VALUE!")
        sheet.merge_range("A6:A7", "both")
        sheet.write_column("B6", DAY_FIRST[:2])

    book("in/a.xlsx", {"S": column(DAY_FIRST)}, edit)
    clean()
    assert got(OUT)["id"] == ["#DIV/0!", "2", "3", "4", "both", None]
    assert got(OUT)["ordered_raw"][3] == "#VALUE!"


@pytest.mark.parametrize("margin", [0, 2])
def test_titles_totals_and_blank_rows_are_no_rows(margin):
    header, body = ["Ordered", "Item", "Amount"], [[day, "tea", 2.5] for day in FEBRUARY]
    rows = [[], ["Sales report"], ["Printed", date(2021, 4, 1)], [], header, *body[:2], [], header, *body[2:]]
    result = cleaned([[None] * margin + row for row in [*rows, [], ["Total", None, 10]]])
    assert (result["Ordered"], result["Amount"], len(result)) == (FEBRUARY, [2.5] * 4, 4)
    assert pq.read_schema(OUT).metadata[b"datenorm.footer"] == b"Total\t\t10"
    described = clean().files[0].report["input"]["format"]
    assert (described["header"], described["set_aside"]) == (5, {"title": 2, "footer": 1, "repeated_headers": 1})


def test_the_header_may_be_stated_or_missing():
    rows = [[], [], ["x", "y"], *column(DAY_FIRST)]
    assert cleaned(rows, header=4)["ordered"] == FEBRUARY
    assert cleaned(column(DAY_FIRST)[1:])["column_2"] == FEBRUARY
    assert cleaned([["id", "ordered"]]) == {"id": [], "ordered": []}


def half_converted(dates, layout):
    return [day.replace(month=day.day, day=day.month) if day.day <= 12 else day.strftime(layout) for day in dates]


@pytest.mark.parametrize("layout", ["%d/%m/%Y", "%m-%d-%y"])
@pytest.mark.parametrize(("first", "step"), [(date(2021, 2, 1), 1), (date(2021, 1, 1), 1), (date(2020, 1, 3), 11)])
def test_a_half_converted_column_is_swapped_back(first, step, layout):
    dates = [first + dt.timedelta(step * number) for number in range(28)]
    assert cleaned(column(half_converted(dates, layout)))["ordered"] == dates
    assert clean().files[0].report["input"]["format"]["half_converted"] == {"ordered": "swapped back"}
    assert "! ordered: Excel had swapped day and month" in summary(clean().files[0].typed_report)


def test_a_cell_that_is_swapped_back_keeps_the_workbooks_value():
    result = cleaned(column(half_converted(days(date(2021, 2, 1), 28), "%d/%m/%Y")))
    assert result["ordered_raw"][:3] == ["2021-01-02", None, "2021-03-02"]
    assert result["ordered_raw"][12:] == [None] * 16


def days(first, count):
    return [first + dt.timedelta(number) for number in range(count)]


def firsts(count):
    return [date(2024, month, 1) for month in range(1, count + 1)]


@pytest.mark.parametrize(
    "cells",
    [
        [date(2021, 3, 2), "25/02/2021"],
        [dt.datetime(2021, 3, 2, 10, 30), "25/02/2021 11:00"],
        [date(2021, 3, 2), "25/01/2021", date(2021, 5, 4), "13/06/2021", date(2021, 4, 4)],
        [*firsts(12), "15/01/2024"],
        [*firsts(6), "15/01/2024", "20/01/2024"],
        [*half_converted(days(date(2024, 2, 3), 26), "%d/%m/%Y"), "05/02/2024 "],
        [*half_converted(days(date(2024, 1, 1), 347), "%d/%m/%Y"), *days(date(2024, 12, 13), 19)],
        [*half_converted(days(date(2024, 1, 1), 60), "%d/%m/%Y"), date(2024, 3, 1)],
        [*days(date(2023, 1, 1), 365), *half_converted(days(date(2024, 1, 1), 60), "%d/%m/%Y")],
    ],
)
def test_date_cells_in_doubt_are_ambiguous_and_keep_their_values(cells):
    book("in/a.xlsx", {"S": column(cells, "paid")})
    run, doubted = clean(), [isinstance(cell, date) and cell.month != cell.day <= 12 for cell in cells]
    result, outcomes = got(OUT), got(f"{run.files[0].sidecars}/cells.parquet")
    assert [each is None for each in result["paid"]] == doubted
    assert result["paid_raw"] == [
        cell.isoformat() if doubt else None for cell, doubt in zip(cells, doubted, strict=True)
    ]
    assert [each == "half_converted" for each in outcomes["reason"]] == doubted
    assert run.exit_code == 3


def test_a_cell_in_doubt_is_settled_by_correcting_the_text_that_explain_shows():
    cleaned(column([date(2021, 3, 2), "25/02/2021"]))
    text = open_output(OUT).cell("ordered", 0)["text"]
    clean(config=put("rules.toml", f'[[rule]]\ncolumn = "ordered"\ncorrections."{text}" = "2021-02-03"\n'))
    assert (got(OUT)["ordered"][0], got(OUT)["ordered_raw"][0]) == (date(2021, 2, 3), "2021-03-02")


def test_date_cells_among_notes_stay_as_they_are():
    notes = ["call back", "see the file", "ask Ann", "no reply", "left"]
    result = cleaned(column([date(2021, 3, 2), "25/02/2021", *notes], "note"))
    assert result["note"] == ["2021-03-02", "25/02/2021", *notes]


@pytest.mark.parametrize(
    "cells",
    [
        [*(date(2021, 3, day) for day in range(1, 13)), *(f"{day}/03/2021" for day in range(13, 32))],
        [*(date(2021, month, 1) for month in range(1, 13)), "15/03/2021", "20/06/2021"],
        [date(2021, 3, 4), date(2021, 5, 20), "25/01/2021", "26/09/2021"],
        [date(2021, 3, 4), date(2021, 5, 2), "25/01/2021", "06/09/2021"],
        [date(2021, 3, 4), "31/02/2021"],
    ],
)
def test_sound_date_cells_are_not_swapped(cells):
    assert find_swap(cells) is None


def test_swapping_is_not_missed_or_invented():
    rng, doubted = random.Random(0), 0
    for _ in range(1000):
        first, span = date(2020, 1, 1) + dt.timedelta(rng.randrange(365)), rng.choice([30, 90, 365, 1000])
        dates = [first + dt.timedelta(rng.randrange(span)) for _ in range(rng.choice([10, 20, 100]))]
        damaged = half_converted(dates, "%d/%m/%Y")
        is_mixed = any(type(a) is date and a != b for a, b in zip(damaged, dates, strict=True))
        assert find_swap(damaged) or not (is_mixed and str in map(type, damaged))
        typed = find_swap([day.strftime("%d/%m/%Y") if rng.random() < 0.3 else day for day in dates])
        billed = find_swap([*firsts(rng.randint(3, 12)), *(f"{rng.randint(13, 31)}/01/2024" for _ in range(4))])
        assert not any(each and each.layout for each in (typed, billed))
        doubted += typed is not None
    assert doubted <= 30


def test_a_half_converted_column_is_caught_though_some_of_its_cells_were_mended():
    rng = random.Random(1)
    for _ in range(300):
        first, span = date(2020, 1, 1) + dt.timedelta(rng.randrange(365)), rng.choice([30, 90, 365])
        dates = [first + dt.timedelta(rng.randrange(span)) for _ in range(100)]
        cells = half_converted(dates, "%d/%m/%Y")
        assert find_swap([day if rng.random() < 0.1 else cell for day, cell in zip(dates, cells, strict=True)])


def test_in_a_1904_workbook_a_spreadsheets_days_count_from_1904():
    book("in/a.xlsx", {"S": column([42_807, date(2021, 3, 15)], "order_date")}, date_1904=True)
    clean(numbers="excel")
    assert got(OUT)["order_date"] == [date(2021, 3, 14), date(2021, 3, 15)]


def test_a_stated_origin_outranks_the_workbooks_own():
    book("in/a.xlsx", {"S": column([19_785, 19_790], "order_date")}, date_1904=True)
    clean(numbers="unix_days")
    assert got(OUT)["order_date"] == [date(2024, 3, 3), date(2024, 3, 8)]


def test_in_a_1904_workbook_a_named_column_of_serials_counts_from_1904_and_amounts_stay():
    rows = [["x", "paid_date"], *([42_807 + step, 41_250.75 + 1.11 * step] for step in range(0, 90, 9))]
    book("in/a.xlsx", {"S": rows}, date_1904=True)
    clean(columns=["x"])
    assert (got(OUT)["x"][0], got(OUT)["x_raw"][0]) == (date(2021, 3, 14), "42807")
    clean()
    assert got(OUT)["paid_date"][0] == 41_250.75


def test_in_xls_a_time_in_a_column_of_notes_stays_as_it_is():
    old = xlwt.Workbook()
    sheet = old.add_sheet("S")
    for row, cell in enumerate(["note", "call back", "no reply", "left", "see the file", 44_269, 0.5]):
        sheet.write(row, 0, cell, xlwt.easyxf(num_format_str="DD/MM/YYYY"))
        sheet.write(row, 1, row or "id")
    old.save("a.xls")
    assert got(clean("a.xls").files[0].output)["note"][-2:] == ["2021-03-14", "12:00:00"]


@pytest.mark.parametrize(("from_1904", "day_0"), [(False, date(1899, 12, 30)), (True, date(1904, 1, 1))])
def test_a_negative_serial_is_a_date_before_the_workbooks_first(from_1904, day_0):
    born, seen = date(1850, 6, 15), dt.datetime(1851, 6, 15, 18)
    old, timed = ((born - day_0).days, "dd/mm/yyyy"), ((seen.date() - day_0).days + 0.75, "dd/mm/yyyy hh:mm")
    rows = [[], [None, "id", "born", "seen", "opens"], [None, -1, old, timed, dt.time(0)]]
    book("in/a.xlsx", {"S": [*rows, [None, -2, date(1950, 6, 15), timed, (-0.25, "hh:mm")]]}, date_1904=from_1904)
    clean()
    result = got(OUT)
    assert (result["id"], result["born"], result["seen"]) == ([-1, -2], [born, date(1950, 6, 15)], [seen] * 2)
    assert result["opens"] == ["00:00:00", "-6:00:00"]


def test_in_xls_a_negative_serial_is_given_no_false_original():
    old = xlwt.Workbook()
    sheet = old.add_sheet("S")
    for row, cell in enumerate(["born", 18_429, 18_430, -18_095]):
        sheet.write(row, 0, cell, xlwt.easyxf(num_format_str="DD/MM/YYYY"))
    old.save("a.xls")
    assert got(clean("a.xls").files[0].output)["born_raw"] == [None, None, "00:00:00, or a date before the first day"]


@pytest.mark.parametrize("from_1904", [False, True])
def test_xls(from_1904):
    old = xlwt.Workbook()
    old.dates_1904, sheet = from_1904, old.add_sheet("S")
    for row, cells in enumerate([[], *column([date(2021, 3, 14), "25/02/2021"])]):
        for place, cell in enumerate(cells, 1):
            sheet.write(row, place, cell, xlwt.easyxf(num_format_str="DD/MM/YY" if type(cell) is date else "General"))
    old.save("a.xls")
    [file] = clean("a.xls").files
    assert got(file.output) == {"id": [1, 2], "ordered": [date(2021, 3, 14), FEBRUARY[0]], "ordered_raw": [None] * 2}
    described = file.report["input"]["format"]
    assert (described["header"], described["date_system"]) == (2, 1904 if from_1904 else 1900)


def test_ods():
    document, table = OpenDocumentSpreadsheet(), Table(name="../a/b")
    for cells in [["code", "ordered"], ["007", date(2021, 3, 14)], ["008", "25/02/2021"]]:
        table.addElement(row := TableRow())
        for cell in cells:
            typed = {"valuetype": "date", "datevalue": str(cell)} if type(cell) is date else {"valuetype": "string"}
            row.addElement(element := TableCell(**typed))
            element.addElement(P(text=str(cell)))
    document.spreadsheet.addElement(table)
    document.save("a.ods")
    clean("a.ods")
    result = got("out/a.ods/%2E.%2Fa%2Fb.parquet")
    assert (result["code"], result["ordered"]) == (["007", "008"], [date(2021, 3, 14), FEBRUARY[0]])


def ods(name, gap, last):
    """A table, then so many empty rows and cells, then one more cell."""
    document = OpenDocumentSpreadsheet()
    for title in ("First", "R&D"):
        document.spreadsheet.addElement(table := Table(name=title))
        for text in ["ordered", *DAY_FIRST]:
            table.addElement(row := TableRow())
            row.addElement(cell := TableCell(valuetype="string"))
            cell.addElement(P(text=text))
    table.addElement(row := TableRow(numberrowsrepeated=gap[0]))
    row.addElement(TableCell(numbercolumnsrepeated=16_384))
    table.addElement(row := TableRow())
    row.addElement(TableCell(numbercolumnsrepeated=gap[1]))
    row.addElement(TableCell(**last))
    document.save(name)


def test_a_far_cell_in_an_ods_file_is_named():
    ods("a.ods", (999_998 - len(DAY_FIRST), 77), {"valuetype": "float", "value": 1})
    assert "the cell BZ1000000 of sheet 'R&D' is so far" in clean("a.ods").files[0].error


@pytest.mark.parametrize(("gap", "last"), [((1_000_000, 16_000), {}), ((500, 30), {"valuetype": "float", "value": 1})])
def test_the_empty_rest_of_an_ods_sheet_and_a_near_cell_do_no_harm(gap, last):
    ods("a.ods", gap, last)
    clean("a.ods")
    assert got("out/a.ods/R&D.parquet")["ordered"][: len(FEBRUARY)] == FEBRUARY


def test_a_long_sheet_has_its_margins_cut_and_its_columns_typed_as_a_whole():
    header, count = ["ordered", "late text", "late number", "late flag"], 2_500
    rows = [[DAY_FIRST[0], number, None, number] for number in range(count)]
    rows[-1][1:] = "x", 1.5, True
    book("in/a.xlsx", {"S": [["Sales"], [], header, *rows[:1_300], header, *rows[1_300:], [], ["Total", 7]]})
    assert clean().files[0].report["input"]["format"]["set_aside"] == {"title": 1, "footer": 1, "repeated_headers": 1}
    result, numbers = got(OUT), [str(number) for number in range(count - 1)]
    assert (result["late text"], result["late flag"]) == ([*numbers, "x"], [*numbers, "TRUE"])
    assert result["late number"] == [None] * (count - 1) + [1.5]


def zipped(name):
    with zipfile.ZipFile(name, "w") as archive:
        archive.writestr("word/document.xml", "<a/>")


def with_cell(address):
    return lambda name: book(name, {"S": column(DAY_FIRST)}, lambda each: each.worksheets()[0].write(address, "x"))


@pytest.mark.parametrize(
    ("make", "fault"),
    [
        (lambda name: put(name, book(name, {"S": column(DAY_FIRST)}).read_bytes()[:-99]), "it is damaged"),
        (lambda name: put(name, b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le")), "it is encrypted"),
        (lambda name: put(name, "id,day\n1,25/02/2021\n"), "no workbook but plain text"),
        (lambda name: put(name, "<html><table></table></html>"), "no workbook but an HTML page"),
        (zipped, "is no workbook"),
        (with_cell("XFD1048576"), "the cell XFD1048576 is so far"),
        (with_cell("BZ1000000"), "the cell BZ1000000 is so far"),
    ],
)
def test_a_bad_workbook_fails_alone_and_is_not_opened_again(make, fault, opened):
    put("in/good.csv", day=DAY_FIRST)
    make("in/a.xlsx")
    for _ in range(2):
        opened.clear()
        bad, good = clean().files
        assert (bad.outcome, good.error) == ("failed", None)
        assert fault in bad.error
        assert bad.error.startswith("in/a.xlsx")
    assert not opened
    book("in/a.xlsx", {"S": column(DAY_FIRST)})
    assert outcomes(clean()) == {"S": "cleaned", "good.csv": "unchanged"}


def test_a_far_cell_that_is_only_formatted_does_no_harm():
    def edit(workbook):
        workbook.worksheets()[0].write_blank("XFD1048576", None, workbook.add_format({"bold": True}))

    book("in/a.xlsx", {"S": column(DAY_FIRST)}, edit)
    clean()
    assert got(OUT)["ordered"] == FEBRUARY


def test_the_unpacked_size_has_a_limit(monkeypatch):
    size = book("in/a.xlsx", {"S": column(DAY_FIRST * 100)}).stat().st_size
    monkeypatch.setattr(workbook, "MAX_UNPACKED_BYTES", size)
    assert "over the limit" in clean().files[0].error


def test_damage_anywhere_gives_one_line():
    rng, whole = random.Random(0), book("whole.xlsx", {"S": column(FEBRUARY)})
    with zipfile.ZipFile(whole) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    Path("in").mkdir()
    for number in range(60):
        hit = rng.choice([name for name in members if name.startswith("xl/") and "theme" not in name])
        at, data = rng.randrange(len(members[hit])), members[hit]
        with zipfile.ZipFile(f"in/{number}.xlsx", "w") as archive:
            for name, content in (members | {hit: data[:at] + rng.randbytes(2) + data[at + 3 :]}).items():
                archive.writestr(name, content)
    failed = [file.error for file in clean().files if file.error]
    assert failed
    assert all("it is damaged" in line and "\n" not in line for line in failed)


def test_a_missing_extra_is_named(monkeypatch):
    book("in/a.xlsx", {"S": column(DAY_FIRST)})
    with monkeypatch.context() as patch:
        patch.setitem(errors.EXTRAS, "excel", ("not_installed",))
        assert "install datenorm[excel]" in clean().files[0].error
    assert outcomes(clean()) == {"S": "cleaned"}


def test_text_above_typed_cells_is_a_sure_header():
    book("in/a.xlsx", {"S": [["shop", "paid"], ["Acme", date(2021, 3, 14)], ["Bolt", date(2021, 3, 15)]]})
    assert "taken as the header" not in clean().files[0].summary()


def test_a_sheet_as_csv_keeps_each_row_whole():
    rows = [["note", "ordered"], ["a\rb", date(2021, 3, 14)], ["c", date(2021, 3, 15)], [None, "soon"]]
    book("in/a.xlsx", {"S": rows})
    written = Path(clean(to="csv", raw="none", max_unresolved=1).files[0].output).read_bytes()
    assert written == b'note,ordered\n"a\rb",2021-03-14\nc,2021-03-15\n"",\n'


@pytest.mark.parametrize("from_1904", [False, True])
@pytest.mark.parametrize("formatted", [1, 10])
def test_an_amount_that_shows_as_a_date_stays_an_amount(from_1904, formatted):
    amounts = [104.37, 20.0, 1.5, 61.0, 2150.99, 7.25, 333.0, 12.0, 99.5, 1000.0]
    cells = [(each, "dd/mm/yyyy") if row < formatted else each for row, each in enumerate(amounts)]
    rows = [["paid", "amount"], *([date(2021, 3, 13 + row), cell] for row, cell in enumerate(cells))]
    book("in/a.xlsx", {"S": rows}, date_1904=from_1904)
    assert got(clean().files[0].output)["amount"] == amounts


def test_a_year_that_is_typed_into_a_date_s_cell_is_no_day_of_1905():
    found = cleaned(column([date(2021, 3, 14), (1995, "dd/mm/yyyy"), date(2021, 3, 15), date(2021, 3, 16)]))
    assert found["ordered"][1] in (None, date(1995, 1, 1))
    assert found["ordered_raw"][1] == "1995"


@pytest.mark.parametrize(
    "days",
    [
        [date(1901, 5, 3), date(1903, 7, 14), date(1905, 6, 17)],
        [date(1905, 6, 17), date(1946, 1, 20), date(1990, 2, 25)],
        [date(1900, 1, 2), date(2021, 1, 20), date(2021, 2, 25)],
    ],
)
def test_days_of_the_first_years_are_dates_where_the_column_bears_them_out(days):
    assert cleaned(column(days, "born"))["born"] == days


@pytest.mark.parametrize("day", [date(2021, 3, 14), date(1950, 6, 20)])
def test_a_date_among_the_numbers_of_a_sheet_of_settings_stays_a_date(day):
    values = [0.05, 12, 250_000, 3, day, 7.5, 40]
    found = cleaned([["name", "value"], *([f"setting {row}", each] for row, each in enumerate(values))])
    assert found["value"][4] == day.isoformat()
