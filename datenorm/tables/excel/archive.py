"""What calamine does not tell of a zipped workbook: its date system, negative serials, and what is safe to load."""

import posixpath
import re
from collections.abc import Iterator
from html import unescape
from itertools import chain
from xml.etree import ElementTree
from zipfile import ZipFile

# Calamine holds a sheet as one rectangle, at 32 bytes a cell, filled or not.
MOST_SPARSE_CELLS = 1 << 24
SPARSE = 20  # cells of the rectangle for each that holds a value
_BOOK, _LINKS = "xl/workbook.xml", "xl/_rels/workbook.xml.rels"
_BLOCK = 1 << 20
_FROM_1904 = re.compile(rb"""date1904=["'](?:1|true)|null-date table:date-value=["']1904""")
_DIMENSION = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')
_FILLED = re.compile(rb'\br="([A-Z]{1,3})(\d{1,9})"[^<>]{0,200}(?<!/)>\s{0,99}<(?!/)')
_NEGATIVE = re.compile(
    rb'\br="([A-Z]{1,3})(\d{1,9})"[^<>]*(?<!/)>(?:\s*<(?:\w+:)?f\b[^<>]*>(?:[^<>]*</[^<>]*f>)?)?'
    rb"\s*<(?:\w+:)?v>(-\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)<"
)
_ODS, _ODS_ROW, _ODS_VALUE = "content.xml", b"<table:table-row", b"office:value"
_ODS_SHEET = re.compile(rb"""<table:table\s(?:[^<>]*?table:name=(["'])(.*?)\1)?""")
_ODS_ROWS = re.compile(rb"""[^<>]*?table:number-rows-repeated=["'](\d{1,18})""")
_ODS_COLUMNS = re.compile(rb"""table:number-columns-repeated=["'](\d{1,18})""")


def _start(archive: ZipFile, member: str) -> bytes:
    with archive.open(member) as file:
        return file.read(_BLOCK)


def counts_from_1904(archive: ZipFile) -> bool:
    members = {_BOOK, _ODS}.intersection(archive.namelist())
    return any(_FROM_1904.search(_start(archive, member)) for member in members)


def sheet_members(archive: ZipFile) -> dict[str, str]:
    """Where each sheet of an .xlsx file is, by title. Other files give none."""
    if not {_BOOK, _LINKS} <= set(archive.namelist()):
        return {}
    book, links = (ElementTree.fromstring(archive.read(member)) for member in (_BOOK, _LINKS))
    targets = {link.get("Id"): posixpath.join("xl", link.get("Target", "")).lstrip("/") for link in links}
    return {
        sheet.get("name", ""): targets.get(next((value for key, value in sheet.items() if key.endswith("}id")), ""), "")
        for sheet in book.iterfind("{*}sheets/{*}sheet")
    }


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _column_letters(number: int) -> str:
    return _column_letters((number - 1) // 26) + chr(ord("A") + (number - 1) % 26) if number else ""


def _is_sparse(height: int, width: int, filled: int) -> bool:
    return height * width > max(MOST_SPARSE_CELLS, SPARSE * filled)


def far_cell(archive: ZipFile, member: str) -> str | None:
    """The cell that makes a sheet of an .xlsx file huge and nearly empty, if it has one."""
    if member not in archive.namelist():
        return None
    stated = _DIMENSION.search(_start(archive, member), 0, 1 << 12)
    if not stated or _column_number(stated[1]) * int(stated[2]) <= max(
        MOST_SPARSE_CELLS, archive.getinfo(member).file_size // SPARSE
    ):
        return None
    # The stated size counts cells that are only formatted, which calamine leaves out.
    filled, lowest, rightmost = 0, (b"A", b"1"), (b"A", b"1")
    with archive.open(member) as file:
        rest = b""
        while block := file.read(_BLOCK):
            cells, rest = _FILLED.findall(rest + block), block[-400:]
            filled += len(cells)
            lowest = max([lowest, *cells], key=lambda cell: int(cell[1]))
            rightmost = max([rightmost, *cells], key=lambda cell: (len(cell[0]), cell[0]))
    height, width = int(lowest[1]), _column_number(rightmost[0])
    if not _is_sparse(height, width, filled):
        return None
    return b"".join(lowest if height > filled else rightmost).decode()


def negative_numbers(archive: ZipFile, member: str) -> Iterator[tuple[int, int, float]]:
    """The row, column and value of each negative number in an .xlsx sheet. Rows and columns count from 1."""
    with archive.open(member) as file:
        rest = b""
        while block := file.read(max(_BLOCK, len(rest))):
            rows, _, rest = (rest + block).rpartition(b"row>")
            for letters, row, value in _NEGATIVE.findall(rows) if b"v>-" in rows else ():
                yield int(row), _column_number(letters), float(value)


def _ods_rows(archive: ZipFile) -> Iterator[bytes]:
    """The content, cut where each row starts."""
    with archive.open(_ODS) as file:
        rest = b""
        while block := file.read(max(_BLOCK, len(rest))):
            *rows, rest = (rest + block).split(_ODS_ROW)
            yield from rows
        yield rest


def _ods_width(row: bytes) -> int:
    """A row's number of columns, up to its last cell with a value."""
    cells = row[: row.find(b">", row.rfind(_ODS_VALUE))]
    written = cells.count(b"<table:table-cell") + cells.count(b"<table:covered-table-cell")
    return written + sum(int(repeats) - 1 for repeats in _ODS_COLUMNS.findall(cells))


def far_ods_cell(archive: ZipFile) -> tuple[str, str] | None:
    """`far_cell` for an .ods file: the sheet's title and the cell. ODS has repeat counts instead of addresses."""
    if _ODS not in archive.namelist():
        return None
    title, height, filled, lowest, rightmost = b"", 0, 0, (0, 0), (0, 0)
    # The last mark closes the last sheet.
    for row in chain(_ods_rows(archive), [b"<table:table "]):
        # A group of rows begins with the same letters.
        if not row.startswith((b"-group", b"s")):
            height += int(repeats[1]) if (repeats := _ODS_ROWS.match(row)) else 1
        if _ODS_VALUE in (cells := row.partition(b"</table:table-row>")[0]):
            filled += cells.count(b"office:value-type")
            lowest = height, _ods_width(cells)
            rightmost = max(rightmost, lowest, key=lambda cell: cell[1])
        for sheet in _ODS_SHEET.finditer(row):
            if _is_sparse(lowest[0], rightmost[1], filled):
                number, column = lowest if lowest[0] > filled else rightmost
                return unescape(title.decode(errors="replace")), f"{_column_letters(column)}{number}"
            title, height, filled, lowest, rightmost = sheet[2] or b"", 0, 0, (0, 0), (0, 0)
    return None
