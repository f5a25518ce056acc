"""Open a workbook, or say in one line why not, and read the cells of one sheet."""

import datetime as dt
import io
import re
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from datenorm.errors import DatenormError, FileError, require_extra
from datenorm.tables.content import START_BYTES, as_text, other_kind
from datenorm.tables.excel.archive import counts_from_1904, far_cell, far_ods_cell, negative_numbers, sheet_members
from datenorm.tables.protocol import Opener

MAX_UNPACKED_BYTES = 2 << 30  # a full sheet of 1,048,576 rows and 40 columns takes less
_ZIP, _COMPOUND = b"PK", b"\xd0\xcf\x11\xe0"
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
_DATE_MODE = re.compile(rb"\x22\x00\x02\x00([\x00\x01])\x00")  # the record of an .xls file that names its system
DAY_0 = {False: dt.datetime(1899, 12, 30), True: dt.datetime(1904, 1, 1)}  # by whether a workbook counts from 1904
_LONGEST_CLOCK = 31  # days
_FAR = "so far from the rest that the sheet would not fit in memory: delete it"


Numbered = tuple[int, list[Any]]  # a row's number as the sheet shows it, and its cells


class Grid(NamedTuple):
    """The rows of a sheet that hold a value, to be read once. An empty cell is None."""

    rows: Iterator[Numbered]
    is_hidden: bool


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except DatenormError, KeyboardInterrupt, SystemExit, GeneratorExit, MemoryError:
        raise
    except BaseException as error:  # a Rust panic in calamine is not an `Exception`
        cause = " ".join(str(error).split())[:100]
        if "password" in cause.lower():
            raise FileError(f"{name}: it is encrypted: save a copy with no password") from None
        if "limit exceeded" in cause:
            raise FileError(f"{name}: a cell is {_FAR} (Ctrl+End finds it)") from None
        raise FileError(f"{name}: it is damaged, or is no workbook ({cause}): save or copy it again") from None


def _check_size(name: str, size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        limit = f"the limit of {MAX_UNPACKED_BYTES >> 30} GiB"
        raise FileError(f"{name}: it unpacks to {size / 2**30:.1f} GiB, which is over {limit}: export it as CSV")


def _content(opener: Opener, name: str) -> bytes:
    with opener() as file:
        start = file.read(START_BYTES)
        if not start:
            raise FileError(f"{name}: it has 0 bytes: export or copy it again")
        if not start.startswith((_ZIP, _COMPOUND)):
            kind = other_kind(start, as_text(start)) or "plain text, such as CSV"
            raise FileError(f"{name}: it is no workbook but {kind}: give it the right suffix, or save it as .xlsx")
        _check_size(name, file.seek(0, io.SEEK_END))
        file.seek(0)
        content = file.read()
    if content.startswith(_COMPOUND) and _ENCRYPTED in content:
        raise FileError(f"{name}: it is encrypted: save a copy with no password")
    return content


def is_blank(cell: Any) -> bool:
    return cell is None or (type(cell) is str and not cell.strip())


def _before_day_0(serial: float, from_1904: bool) -> dt.date | dt.timedelta | str:
    """Convert a negative serial to a date. A small one with a fraction is a negative duration instead."""
    with suppress(OverflowError):
        span = dt.timedelta(milliseconds=round(serial * 86_400_000))
        if serial % 1 and -serial < _LONGEST_CLOCK:
            return span
        moment = DAY_0[from_1904] + span
        return moment if serial % 1 else moment.date()
    return repr(serial)


def _rows(sheet: Any, name: str) -> Iterator[Numbered]:
    with _refusing_damage(name):
        empty = [None] * sheet.width
        for number, row in enumerate(sheet.iter_rows(preserve_errors=True, empty_as_none=True), 1):
            if row != empty and not all(map(is_blank, row)):
                yield number, row


class Workbook:
    def __init__(self, opener: Opener, name: str) -> None:
        require_extra("excel", name)
        self._name, self._content = name, _content(opener, name)
        with _refusing_damage(name):
            self._archive = zipfile.ZipFile(io.BytesIO(self._content)) if self._content.startswith(_ZIP) else None
            if self._archive:
                _check_size(name, sum(member.file_size for member in self._archive.infolist()))
                self.counts_from_1904, self._members = counts_from_1904(self._archive), sheet_members(self._archive)
            else:
                mode = _DATE_MODE.search(self._content)
                self.counts_from_1904, self._members = bool(mode and mode[1] == b"\x01"), {}

    @property
    def is_xls(self) -> bool:
        return self._archive is None

    def _open(self) -> Any:
        """Open it in calamine, which loads every sheet's strings at once, and for an .ods file every cell."""
        from python_calamine import CalamineWorkbook

        if self._archive and (far := far_ods_cell(self._archive)):
            raise FileError(f"{self._name}: the cell {far[1]} of sheet {far[0]!r} is {_FAR}")
        return CalamineWorkbook.from_filelike(io.BytesIO(self._content))

    def titles(self) -> list[str]:
        with _refusing_damage(self._name):
            return list(self._members) or self._open().sheet_names

    def grid(self, title: str, name: str) -> Grid:
        """A chart sheet has no rows. A formula gives the value that was saved with it."""
        from python_calamine import SheetTypeEnum, SheetVisibleEnum

        with _refusing_damage(name):
            if self._archive and (cell := far_cell(self._archive, self._members.get(title, ""))):
                raise FileError(f"{name}: the cell {cell} is {_FAR}")
            with self._open() as book:
                about = {each.name: each for each in book.sheets_metadata}[title]
                has_cells = about.typ == SheetTypeEnum.WorkSheet
                sheet = book.get_sheet_by_name(title, load_merged_cells=False) if has_cells else None
        rows = _rows(sheet, name) if sheet and sheet.start else iter(())
        if sheet and sheet.start and title in self._members:
            rows = self._with_negative_serials(rows, self._members[title], sheet.start[1], name)
        return Grid(rows, about.visible != SheetVisibleEnum.Visible)

    def _with_negative_serials(self, rows: Iterator[Numbered], member: str, left: int, name: str) -> Iterator[Numbered]:
        """Restore negative serials, which calamine gives as times of day. Only a sheet with times is searched."""
        assert self._archive  # it has members
        negatives, found = negative_numbers(self._archive, member), (0, 0, 0.0)
        with _refusing_damage(name):
            for number, row in rows:
                while found[0] <= number and dt.time in map(type, row):
                    at, serial = found[1] - left - 1, found[2]
                    if found[0] == number and 0 <= at < len(row) and type(row[at]) is dt.time and serial < 0:
                        row[at] = _before_day_0(serial, self.counts_from_1904)
                    found = next(negatives, (sys.maxsize, 0, 0.0))
                yield number, row
