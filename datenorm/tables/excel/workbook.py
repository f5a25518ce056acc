"""Open a workbook, or say in one line why not, and read the cells of one sheet."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from datenorm.errors import DatenormError, FileError, require_extra
from datenorm.tables.content import START_BYTES, as_text, other_kind
from datenorm.tables.excel.archive import counts_from_1904, far_cell, sheet_members
from datenorm.tables.protocol import Opener

MAX_UNPACKED_BYTES = 2 << 30  # a full sheet of 1,048,576 rows and 40 columns takes less
_ZIP, _COMPOUND = b"PK", b"\xd0\xcf\x11\xe0"
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
_DATE_MODE = re.compile(rb"\x22\x00\x02\x00([\x00\x01])\x00")  # the record of an .xls file that names its system
_FAR = "so far from the rest that the sheet would not fit in memory: delete it"


class Grid(NamedTuple):
    """The rows of a sheet that hold a value. An empty cell is None."""

    rows: list[list[Any]]
    numbers: list[int]  # of those rows, counted from 1 as the sheet shows them
    is_hidden: bool


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (DatenormError, KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException as error:  # a panic in calamine is no `Exception`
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

    def _open(self) -> Any:
        """It reads the text of all sheets at once."""
        from python_calamine import CalamineWorkbook

        return CalamineWorkbook.from_filelike(io.BytesIO(self._content))

    def titles(self) -> list[str]:
        with _refusing_damage(self._name):
            return list(self._members) or self._open().sheet_names

    def grid(self, title: str, name: str) -> Grid:
        """A chart sheet has no rows. A formula gives the value that was saved with it."""
        from python_calamine import SheetTypeEnum, SheetVisibleEnum

        rows, numbers = [], []
        with _refusing_damage(name):
            if self._archive and (cell := far_cell(self._archive, self._members.get(title, ""))):
                raise FileError(f"{name}: the cell {cell} is {_FAR}")
            with self._open() as book:
                about = {each.name: each for each in book.sheets_metadata}[title]
                has_cells = about.typ == SheetTypeEnum.WorkSheet
                sheet = book.get_sheet_by_name(title, load_merged_cells=False) if has_cells else None
            if sheet and sheet.start:
                blank = [None] * sheet.width
                for number, row in enumerate(sheet.iter_rows(preserve_errors=True, empty_as_none=True), 1):
                    if row != blank:
                        rows.append(row)
                        numbers.append(number)
        return Grid(rows, numbers, about.visible != SheetVisibleEnum.Visible)
