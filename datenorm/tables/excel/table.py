"""A sheet as a table: its header, rows and footer are found as a CSV file's are."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from datenorm.errors import FileError
from datenorm.tables.arrow import BATCH_ROWS, ArrowBatch, is_readable
from datenorm.tables.csv.cells import CellKinds, Row, count_filled
from datenorm.tables.csv.footer import footer_length, may_end_footer
from datenorm.tables.csv.header import BREADTH, DEPTH, Body, could_be_data, find_header
from datenorm.tables.excel.cells import Column, column_of, plain_columns, text_of
from datenorm.tables.excel.workbook import Workbook
from datenorm.tables.formats import EXCEL, NoTable
from datenorm.tables.protocol import CsvOptions, Hints, unique_names

PROSE_WORDS = 5  # a lone column in which half the cells have so many is a page of notes
NOTE_LINES = 5  # so are this few lines of several words each, of which one may say when they were written
Cells = list[Any]


@dataclass
class SheetBatch(ArrowBatch):
    first: int  # the number of its first row


def _is_blank(cell: Any) -> bool:
    return cell is None or (type(cell) is str and not cell.strip())


def _texts(rows: list[Cells]) -> list[Row]:
    return [[text_of(cell) for cell in row[:BREADTH]] for row in rows]


def _gaps(numbers: list[int]) -> list[bool]:
    """Which rows follow a blank one. In a double-spaced sheet that sets nothing apart."""
    gaps = [number > above + 1 for above, number in zip(numbers[:1] + numbers, numbers, strict=False)]
    return [False] * len(gaps) if len(gaps) > 2 and all(gaps[1:]) else gaps


def _lines(rows: list[Cells]) -> str:
    return "\n".join("\t".join(map(text_of, row)).strip("\t") for row in rows)


def _is_notes(rows: list[Cells], kinds: CellKinds) -> bool:
    if len(rows) > DEPTH or any(sum(not _is_blank(cell) for cell in row) > 1 for row in rows):
        return False
    lines = [cell for row in rows for cell in row if not _is_blank(cell)]
    if not all(isinstance(line, str) for line in lines):
        return False
    words, dates = [len(line.split()) for line in lines], sum(map(kinds.is_date, lines))
    if len(lines) <= NOTE_LINES and min(words) > 2 and dates < min(2, len(lines)) and not kinds.names_a_date(lines[0]):
        return True
    return not dates and (len(lines) == 1 or 2 * sum(count >= PROSE_WORDS for count in words) >= len(lines))


class SheetTable:
    """The whole sheet is held in memory."""

    format = EXCEL
    has_header = True  # if the sheet has none, its output has: `column_1`

    def __init__(self, book: Workbook, title: str, name: str, stated: CsvOptions, hints: Hints) -> None:
        self.name, self._title, self._kinds = name, title, CellKinds(hints)
        rows, numbers, self._is_hidden = book.grid(title, name)
        kept = [index for index, row in enumerate(rows) if not (_is_blank(row[0]) and all(map(_is_blank, row)))]
        rows, numbers = [rows[index] for index in kept], [numbers[index] for index in kept]
        if not rows or _is_notes(rows, self._kinds):
            raise NoTable(f"{name}: it holds no table")
        header, rows = self._cut_margins(rows, numbers, stated.header)
        # A column with no name and no value is only a gap, or lies under a wide title.
        places = [
            index
            for index, label in enumerate(header)
            if not (_is_blank(label) and all(_is_blank(row[index]) for row in rows))
        ]
        self.rows, self.names = len(rows), unique_names(name, (text_of(header[index]) for index in places))
        self.columns: dict[str, Column] = {}
        plain, from_1904 = plain_columns(rows), book.counts_from_1904
        for path, index in zip(self.names, places, strict=True):
            names_a_date = hints.names_a_date(path)
            if index in plain and not (from_1904 and names_a_date):
                self.columns[path] = Column(plain[index], plain[index])
            else:
                cells = [row[index] for row in rows]
                self.columns[path] = column_of(cells, from_1904=from_1904, names_a_date=names_a_date)
        self._system = 1904 if book.counts_from_1904 else 1900
        self.types = {path: column.read.type for path, column in self.columns.items()}
        self.readable = [path for path in self.names if is_readable(self.types[path])]

    def _cut_margins(self, rows: list[Cells], numbers: list[int], stated: int | None) -> tuple[Cells, list[Cells]]:
        """The header, blank if there is none, and the table's own rows."""
        if stated and stated not in numbers:
            raise FileError(f"{self.name}: there is no header in row {stated:,}: correct the 'header' setting")
        start = numbers.index(stated) if stated else 0
        head = _texts(rows[start : start + DEPTH])
        body = Body.of(head, self._kinds)
        has_header, self._header_in_doubt = bool(stated), False
        if stated is None and any(map(count_filled, head)):
            start, has_header = find_header(head, _gaps(numbers[:DEPTH]), body)
            self._header_in_doubt = has_header and could_be_data(head[start], body)
        header = rows[start] if has_header else [None] * len(rows[0])
        self._header_row = has_header and numbers[start]
        title, first, end = rows[:start], start + has_header, len(rows)
        if first < end and may_end_footer(_texts(rows[-1:])[0], body):
            tail = max(first, end - DEPTH)
            end -= footer_length(_texts(rows[tail:]), _gaps(numbers[tail:]), body, len(header), whole=tail == first)
        own, footer = [row for row in rows[first:end] if row != header], rows[end:]
        self.margins = {key: _lines(lines) for key, lines in (("title", title), ("footer", footer)) if lines}
        self._set_aside = {"title": len(title), "footer": len(footer), "repeated_headers": end - first - len(own)}
        return header, own

    def describe(self) -> dict[str, Any]:
        swaps = {path: str(column.swap) for path, column in self.columns.items() if column.swap}
        return {
            "format": self.format.name,
            "sheet": self._title,
            "hidden": self._is_hidden,
            "date_system": self._system,
            "header": self._header_row,
            **({"doubtful_header": self.names[:BREADTH]} if self._header_in_doubt else {}),
            **({"half_converted": swaps} if swaps else {}),
            "set_aside": self._set_aside,
        }

    def batches(self, paths: Sequence[str] | None = None) -> Iterator[SheetBatch]:
        for first in range(0, self.rows, BATCH_ROWS):
            end = min(first + BATCH_ROWS, self.rows)
            arrays = {path: column.read[first:end] for path, column in self.columns.items()}
            yield SheetBatch(arrays, end - first, end / self.rows, first)
