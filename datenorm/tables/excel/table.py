"""A sheet as a table: its header, rows and footer are found as a CSV file's are."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from datenorm.errors import FileError
from datenorm.tables.arrow import BATCH_ROWS, ArrowBatch, is_readable
from datenorm.tables.csv.cells import CellKinds, Row, count_filled
from datenorm.tables.csv.footer import footer_length, may_end_footer
from datenorm.tables.csv.header import BREADTH, DEPTH, Body, could_be_data, find_header, has_second_header
from datenorm.tables.details import FormatDetails
from datenorm.tables.excel.cells import Gathered, SheetColumn, column_of, text_of
from datenorm.tables.excel.formatting import unformatted
from datenorm.tables.excel.workbook import Numbered, Workbook, is_blank
from datenorm.tables.formats import EXCEL, NoTable
from datenorm.tables.protocol import CsvOptions, Hints, unique_names

PROSE_WORDS = 5  # a single column with no dates is notes if half its cells have at least this many words
NOTE_LINES = 5  # a single column of up to this many lines of three or more words is notes, even with one date
BLOCK_ROWS = 1 << 10  # their cells stay in the processor's cache while they are turned into columns
Cells = list[Any]


@dataclass
class SheetBatch(ArrowBatch):
    first: int  # the number of its first row


def _texts(rows: list[Cells]) -> list[Row]:
    return [[text_of(cell) for cell in row[:BREADTH]] for row in rows]


def _gaps(numbers: list[int]) -> list[bool]:
    """Which rows follow a blank one. All False for a double-spaced sheet, where blank rows mean nothing."""
    gaps = [number > above + 1 for above, number in zip(numbers[:1] + numbers, numbers, strict=False)]
    return [False] * len(gaps) if len(gaps) > 2 and all(gaps[1:]) else gaps


def _lines(rows: list[Cells]) -> str:
    return "\n".join("\t".join(map(text_of, row)).strip("\t") for row in rows)


def _labels_typed_cells(header: Cells, rows: list[Cells]) -> bool:
    """Whether a line is all text, and stands above a column of numbers or date cells."""
    below = ({type(cell) for cell in column if not is_blank(cell)} for column in zip(*rows, strict=True))
    is_text = all(isinstance(cell, str) or cell is None for cell in header)
    return is_text and any(label and kinds and str not in kinds for label, kinds in zip(header, below, strict=False))


def _is_notes(rows: list[Cells], kinds: CellKinds) -> bool:
    if len(rows) > DEPTH or any(sum(not is_blank(cell) for cell in row) > 1 for row in rows):
        return False
    lines = [cell for row in rows for cell in row if not is_blank(cell)]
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
        rows, self._is_hidden = book.grid(title, name)
        top = list(islice(rows, (stated.header or 0) + DEPTH + 1))
        if not top or _is_notes([row for _, row in top], self._kinds):
            raise NoTable(f"{name}: it holds no table")
        header, body, first = self._find_header(top, stated.header)
        gathered, self.rows = [Gathered() for _ in header], 0
        for block in self._own_rows(chain(top[first:], rows), header, body):
            self.rows += len(block)
            for column, cells in zip(gathered, zip(*block, strict=True), strict=False):
                column.add(cells)
        # A column with no name and no value is only a gap, or lies under a wide title.
        kept = [
            (text_of(label), column)
            for label, column in zip(header, gathered, strict=True)
            if not (is_blank(label) and all(map(is_blank, column)))
        ]
        self.names = unique_names(name, (label for label, _ in kept))
        self.columns: dict[str, SheetColumn] = {}
        for path, (_, column) in zip(self.names, kept, strict=True):
            if (plain := column.plain()) is not None:
                self.columns[path] = SheetColumn(plain, plain)
            else:
                mended = unformatted(list(column), from_1904=book.counts_from_1904, is_named=hints.names_a_date(path))
                self.columns[path] = column_of(mended, from_1904=book.counts_from_1904, is_xls=book.is_xls)
        self._system = 1904 if book.counts_from_1904 else 1900
        self.types = {path: column.read.type for path, column in self.columns.items()}
        self.readable = [path for path in self.names if is_readable(self.types[path])]

    def _find_header(self, top: list[Numbered], stated: int | None) -> tuple[Cells, Body, int]:
        """Returns the header (all None if there is none), the rows' `Body`, and the index of the first data row."""
        numbers, rows = [number for number, _ in top], [row for _, row in top]
        if stated and stated not in numbers:
            raise FileError(f"{self.name}: there is no header in row {stated:,}: correct the 'header' setting")
        start = numbers.index(stated) if stated else 0
        head = _texts(rows[start : start + DEPTH])
        body = Body.of(head, self._kinds)
        has_header, self._header_in_doubt = bool(stated), False
        if stated is None and any(map(count_filled, head)):
            start, has_header = find_header(head, _gaps(numbers[:DEPTH]), body)
            is_row_like = not _labels_typed_cells(rows[start], rows[start + 1 :]) and could_be_data(head[start], body)
            self._header_in_doubt = has_header and (is_row_like or has_second_header(head, start, body))
        header = rows[start] if has_header else [None] * len(rows[0])
        self._header_row = has_header and numbers[start]
        self.margins = {"title": _lines(rows[:start])} if start else {}
        self._set_aside = {"title": start, "footer": 0, "repeated_headers": 0}
        return header, body, start + has_header

    def _own_rows(self, rows: Iterator[Numbered], header: Cells, body: Body) -> Iterator[list[Cells]]:
        """In blocks, without repeats of the header. The last rows are held back, as they may be a footer."""

        def own(block: list[Numbered]) -> list[Cells]:
            kept = [row for _, row in block if row != header]
            self._set_aside["repeated_headers"] += len(block) - len(kept)
            return kept

        held, is_whole = list(islice(rows, DEPTH)), True
        while more := list(islice(rows, BLOCK_ROWS)):
            held, is_whole = held + more, False
            yield own(held[:-DEPTH])
            del held[:-DEPTH]
        numbers, tail = [number for number, _ in held], [row for _, row in held]
        if tail and may_end_footer(_texts(tail[-1:])[0]):
            length = footer_length(_texts(tail), _gaps(numbers), body, len(header), whole=is_whole)
            self._set_aside["footer"] = length
            self.margins |= {"footer": _lines(tail[-length:])} if length else {}
        yield own(held[: len(held) - self._set_aside["footer"]])

    def describe(self) -> FormatDetails:
        return FormatDetails(
            self.format.name,
            sheet=self._title,
            hidden=self._is_hidden,
            date_system=self._system,
            header=self._header_row,
            doubtful_header=tuple(self.names[:BREADTH]) if self._header_in_doubt else (),
            half_converted={path: column.swap.outcome for path, column in self.columns.items() if column.swap},
            set_aside=self._set_aside,
        )

    def batches(self, paths: Sequence[str] | None = None) -> Iterator[SheetBatch]:
        for first in range(0, self.rows, BATCH_ROWS):
            end = min(first + BATCH_ROWS, self.rows)
            arrays = {path: column.read[first:end] for path, column in self.columns.items()}
            yield SheetBatch(arrays, end - first, end / self.rows, first)
