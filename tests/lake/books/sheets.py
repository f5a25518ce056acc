"""Write workbooks for the tests."""

import datetime as dt
from pathlib import Path

import xlsxwriter

FORMATS = {dt.date: "dd/mm/yyyy", dt.datetime: "dd/mm/yyyy hh:mm", dt.time: "hh:mm", dt.timedelta: "[h]:mm"}


def book(name, sheets, edit=lambda workbook: None, **options):
    """`sheets` are lists of rows by title. A pair is a number with its format."""
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    with xlsxwriter.Workbook(name, options) as workbook:
        formats = {kind: workbook.add_format({"num_format": code}) for kind, code in FORMATS.items()}
        for title, rows in sheets.items():
            sheet = workbook.add_worksheet(title)
            for row, cells in enumerate(rows):
                for column, cell in enumerate(cells):
                    if isinstance(cell, tuple):
                        sheet.write_number(row, column, cell[0], workbook.add_format({"num_format": cell[1]}))
                    elif cell is not None:
                        sheet.write(row, column, cell, formats.get(type(cell)))
        edit(workbook)
    return Path(name)


def column(cells, header="ordered"):
    return [["id", header], *([number, cell] for number, cell in enumerate(cells, 1))]
