"""What calamine does not tell of a zipped workbook: its date system, and whether a sheet is safe to load."""

import posixpath
import re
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


def _start(archive: ZipFile, member: str) -> bytes:
    with archive.open(member) as file:
        return file.read(_BLOCK)


def counts_from_1904(archive: ZipFile) -> bool:
    members = {_BOOK, "content.xml"}.intersection(archive.namelist())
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
    if height * width <= max(MOST_SPARSE_CELLS, SPARSE * filled):
        return None
    return b"".join(lowest if height > filled else rightmost).decode()
