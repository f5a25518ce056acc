"""Find the records and fields in a block of CSV bytes.

A block starts with a line end that belongs to the block before, so that every field has a mark on each side.
A mark is the offset of a delimiter or a line end outside quotes.
CR and LF each end a record; the empty record inside a CRLF is skipped like any blank line.
"""

import functools
from collections.abc import Callable
from itertools import pairwise

import numpy as np
import pyarrow as pa
from msgspec import Struct
from msgspec.structs import replace

from datenorm.tables.buffers import binary, contents, gather
from datenorm.tables.csv.encoding import decode, lead_bytes
from datenorm.tables.kernels.cutting import cut, find_bounds
from datenorm.tables.kernels.fields import ABSENT, CR, LF, SPACE, Fields, Syntax, find_fields
from datenorm.tables.kernels.filled import choose_filled
from datenorm.tables.kernels.splicing import Append, Keep, Replace, splice

_TAIL = 512  # bytes before the line of the last quote
_SMALL = 1 << 20


class Dialect(Struct, frozen=True):
    delimiter: str = ","
    quote: str = '"'  # empty when quotes are ordinary characters
    backslash: bool = False  # a quote inside quotes is written \", as Spark and MySQL do
    spaced: bool = False  # a space may stand between a delimiter and an opening quote
    single_column: bool = False  # the delimiter splits nothing, and serves only to append columns
    encoding: str = "utf-8"


@functools.cache
def _syntax(dialect: Dialect) -> Syntax:
    delimiter = ABSENT if dialect.single_column else ord(dialect.delimiter)
    leads = lead_bytes(dialect.encoding) if dialect.delimiter >= "@" else b""
    return Syntax(delimiter, ord(dialect.quote) if dialect.quote else ABSENT, dialect.spaced, dialect.backslash, leads)


def last_record_end(block: bytes, dialect: Dialect) -> int:
    """The place of the last line end outside quotes: 0 when no record is complete."""
    if not dialect.quote or (last_quote := block.rfind(ord(dialect.quote))) < 0:
        feed = max(block.rfind(LF), 0)
        return max(feed, block.rfind(CR, feed))
    data, syntax = np.frombuffer(block, np.uint8), _syntax(dialect)
    # The last few lines are usually enough: they give the same answer whether they start inside quotes or not.
    if (start := block.rfind(LF, 0, max(block.rfind(LF, 0, last_quote) - _TAIL, 0))) > 0:
        one, other = (find_fields(data[start:], syntax, inside=inside).last_line_end for inside in (False, True))
        if one == other != 0:
            return start + one
    return find_fields(data, syntax).last_line_end


class Records(Struct):
    """The non-blank records of a block. Field `i` of record `r` lies between `marks[first[r] + i]` and the next."""

    data: np.ndarray
    dialect: Dialect
    # These are as in `Fields`.
    marks: np.ndarray
    first: np.ndarray
    widths: np.ndarray
    holds: int
    heads: np.ndarray

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, rows: slice | np.ndarray) -> Records:
        return Records(self.data, self.dialect, self.marks, self.first[rows], self.widths[rows], self.holds, self.heads)

    def end_of(self, fields: int) -> np.ndarray:
        """For each record, where its first `fields` fields end. With 0, the line end before the record."""
        return self.bounds(fields - 1)[1] if fields else self.marks.take(self.first)

    def bounds(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        """The start and end of a field, quotes included. A missing field is empty, at the record's end."""
        return find_bounds(self.marks, self.first, self.widths, index)

    def _fields(self) -> Fields:
        return Fields(self.marks, self.first, self.widths, self.holds, self.heads, 0)

    def spliced(self, start: int, width: int, replaced: list[Replace], appended: list[Append | Keep]) -> np.ndarray:
        """The bytes from `start` to the end of the last record, with these edits. `width` is the table's."""
        written = replace(self.dialect, single_column=False)  # appending to a single column needs the delimiter
        return splice(
            self.data, start, self._fields(), width, _syntax(written), blank_bytes(written), replaced, appended
        )

    def column(self, index: int, errors: str = "replace") -> pa.StringArray:
        return self._cells(*self.bounds(index), errors)

    def samples(self, width: int, choose: Callable[[int], np.ndarray]) -> list[tuple[pa.Array, int]]:
        """For each of the first `width` columns: a sample of its non-empty cells, and how many are non-empty."""
        counts, columns, marks = choose_filled(self.data, self._fields(), _syntax(self.dialect).quote, width, choose)
        cells, edges = self._cells(self.marks[marks] + 1, self.marks[marks + 1]), columns.searchsorted(range(width + 1))
        cells = cells.cast(pa.large_string())  # the type that samples are stored in: cast once, not per column
        return [
            (cells.slice(start, end - start), n)
            for (start, end), n in zip(pairwise(edges.tolist()), counts, strict=True)
        ]

    def _cells(self, starts: np.ndarray, ends: np.ndarray, errors: str = "replace") -> pa.StringArray:
        """The text of the fields with these bounds."""
        return decode(binary(*cut(self.data, starts, ends, _syntax(self.dialect))), self.dialect.encoding, errors)

    def spans(self) -> tuple[np.ndarray, np.ndarray]:
        """The start and end of each whole record."""
        return self.end_of(0) + 1, self.end_of(len(self.data))

    def without(self, rows: np.ndarray) -> Records:
        return self[np.delete(np.arange(len(self)), rows)] if len(rows) else self

    def without_blanks(self) -> Records:
        """Leave out the lines of only spaces and delimiters."""
        blank = blank_bytes(self.dialect)
        if not (blank & self.heads).any():
            return self
        starts, ends = self.spans()
        rows = np.flatnonzero(blank.take(self.data.take(starts)))
        rows = rows[blank.take(self.data.take(ends[rows] - 1))]
        return self.without(rows[_count_visible(self, starts[rows], ends[rows]) == 0]) if len(rows) else self

    def texts(self, width: int) -> list[list[str]]:
        """The first `width` cells of each record. For looking at a few records, not for reading a file."""
        counts = np.minimum(self.widths, width)
        stops = np.cumsum(counts)
        fields = np.repeat(self.first - stops + counts, counts) + np.arange(counts.sum())
        cells = self._cells(self.marks[fields] + 1, self.marks[fields + 1]).to_pylist()
        return [cells[stop - count : stop] for stop, count in zip(stops.tolist(), counts.tolist(), strict=True)]


@functools.cache
def blank_bytes(dialect: Dialect) -> np.ndarray:
    """For each byte, whether a blank line may hold it. 26 is the mark with which DOS programs end a file."""
    table = np.zeros(256, bool)
    table[[*b" \t\x1a", SPACE if dialect.single_column else ord(dialect.delimiter)]] = True
    return table


def _count_visible(records: Records, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """How many bytes of each span are not blank."""
    data, offsets = contents(gather(records.data, starts, ends))
    blanks = np.flatnonzero(blank_bytes(records.dialect).take(data))
    return np.diff(offsets - np.searchsorted(blanks, offsets))


def split(block: bytes, end: int, dialect: Dialect) -> Records:
    """Split a block up to the record end at `end`."""
    return (_split_small if len(block) < _SMALL else _split)(block, end, dialect)


def _split(block: bytes, end: int, dialect: Dialect) -> Records:
    data = np.frombuffer(block, np.uint8, end + 1)
    marks, first, widths, holds, heads, _ = find_fields(data, _syntax(dialect))
    return Records(data, dialect, marks, first, widths, holds, heads)


# The start of a file is split to find its dialect, then its header, and then its rows if it is the whole file.
_split_small = functools.lru_cache(maxsize=2)(_split)
