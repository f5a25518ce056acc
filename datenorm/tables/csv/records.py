"""Find the records and fields in a block of CSV bytes.

A block starts with a line end that belongs to the block before, so that every field has a mark on each side.
CR and LF each end a record; the empty record inside a CRLF is skipped like any blank line.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from datenorm.tables.buffers import constant, contents, gather, indices
from datenorm.tables.csv.encoding import decode, lead_bytes
from datenorm.tables.kernels.fields import ABSENT, CR, LF, SPACE, Fields, Syntax, find_fields
from datenorm.tables.kernels.filled import choose_filled

_TAIL = 512  # bytes before the last quote
_SMALL = 1 << 20


@dataclass(frozen=True)
class Dialect:
    delimiter: str = ","
    quote: str = '"'  # empty when quotes are ordinary characters
    backslash: bool = False  # a quote inside quotes is written \", as Spark and MySQL do
    spaced: bool = False  # a space may stand between a delimiter and an opening quote
    single_column: bool = False  # the delimiter splits nothing, and serves only to append columns
    encoding: str = "utf-8"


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
    if (start := block.rfind(LF, 0, max(last_quote - _TAIL, 0))) > 0:
        one, other = (find_fields(data[start:], syntax, inside=inside).last_line_end for inside in (False, True))
        if one == other != 0:
            return start + one
    return find_fields(data, syntax).last_line_end


@dataclass
class Records:
    """The non-blank records of a block. Field `i` of record `r` lies between `marks[first[r] + i]` and the next."""

    data: np.ndarray
    dialect: Dialect
    quoted: np.ndarray  # as in `Fields`
    marks: np.ndarray
    first: np.ndarray | range  # a range when all records have one width, which lets slices stand in for look-ups
    widths: np.ndarray

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, rows: slice | np.ndarray) -> "Records":
        first = self.first[rows] if isinstance(rows, slice) else self._firsts()[rows]
        return replace(self, first=first, widths=self.widths[rows])

    def _firsts(self) -> np.ndarray:
        first = self.first
        return np.arange(first.start, first.stop, first.step) if isinstance(first, range) else first

    @property
    def nbytes(self) -> int:
        return self.marks.nbytes + (0 if isinstance(self.first, range) else 2 * self.first.nbytes)

    def end_of(self, fields: int) -> np.ndarray:
        """Where each record's first so many fields end. It may be a view of the marks."""
        if isinstance(first := self.first, range) and first:
            return self.marks[first.start + min(int(self.widths[0]), fields) :: first.step][: len(first)]
        return self.marks.take(self._firsts() + np.minimum(self.widths, fields))

    def bounds(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        """The start and end of a field, quotes included. A record too short for it has it empty, at its end."""
        starts, ends = self.end_of(index) + 1, self.end_of(index + 1).copy()
        return np.minimum(starts, ends, out=starts), ends

    def _has_quotes(self, index: int | None) -> bool:
        return bool(self.quoted.any() if index is None else self.quoted[min(index, len(self.quoted) - 1)])

    def unquoted(self, starts: np.ndarray, ends: np.ndarray, index: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The same bounds without the quotes around them. To name their column saves work."""
        if not self._has_quotes(index):
            return starts, ends
        quote = ord(self.dialect.quote)
        opens = starts + (self.data.take(starts) == SPACE) if self.dialect.spaced else starts
        wrapped = self.data.take(opens) == quote
        if not wrapped.any():
            return starts, ends
        wrapped &= (self.data.take(ends - 1) == quote) & (ends - opens > 1)
        return starts + wrapped * (opens + 1 - starts), ends - wrapped

    def column(self, index: int, errors: str = "replace") -> pa.StringArray:
        return self._cells(*self.bounds(index), index, errors)

    def samples(self, width: int, choose: Callable[[int], np.ndarray]) -> list[tuple[pa.StringArray, int]]:
        """For each of the first so many columns: the chosen ones of its filled cells, and how many are filled."""
        fields = Fields(self.marks, self._firsts(), np.ascontiguousarray(self.widths), self.quoted, 0)
        counts, columns, marks = choose_filled(self.data, fields, _syntax(self.dialect).quote, width, choose)
        cells, edges = self._cells(self.marks[marks] + 1, self.marks[marks + 1]), columns.searchsorted(range(width + 1))
        return [
            (cells.slice(start, end - start), n)
            for (start, end), n in zip(pairwise(edges.tolist()), counts, strict=True)
        ]

    def _cells(
        self, starts: np.ndarray, ends: np.ndarray, index: int | None = None, errors: str = "replace"
    ) -> pa.StringArray:
        """The text of the fields with these bounds."""
        cells = gather(self.data, *self.unquoted(starts, ends, index))
        if self._has_quotes(index) and len(rows := self._holding_escapes(cells)):
            places = np.arange(len(cells))
            places[rows] = len(cells) + np.arange(len(rows))
            unescaped = self._unescaped(gather(self.data, starts[rows], ends[rows]))
            cells = pa.concat_arrays([cells, unescaped]).take(indices(places))
        return decode(cells, self.dialect.encoding, errors)

    def _holding_escapes(self, cells: pa.BinaryArray) -> np.ndarray:
        """The rows that need more than to lose the quotes around them. Only those are worth a regular expression."""
        data, offsets = contents(cells)
        found = data == ord(self.dialect.quote)
        if self.dialect.backslash and found.any():
            found |= data == ord("\\")
        return np.flatnonzero(np.diff(np.flatnonzero(found).searchsorted(offsets)))

    def _unescaped(self, fields: pa.BinaryArray) -> pa.BinaryArray:
        quote, space = self.dialect.quote, " ?" if self.dialect.spaced else ""
        escape = r"\\.|" if self.dialect.backslash else ""
        inside = f"(?:{escape}[^{quote}]|{quote}{quote})*"
        parts = pc.extract_regex(fields, f"(?s)^{space}{quote}(?P<inside>{inside}){quote}(?P<after>.*)$")
        text = pc.replace_substring(parts.field(0), quote * 2, quote)
        if self.dialect.backslash:
            text = pc.replace_substring_regex(text, rf"\\([\\{quote}])", r"\1")
        return pc.if_else(parts.is_valid(), pc.binary_join_element_wise(text, parts.field(1), constant(b"")), fields)

    def spans(self) -> tuple[np.ndarray, np.ndarray]:
        """The start and end of each whole record."""
        return self.end_of(0) + 1, self.end_of(len(self.data))

    def without(self, rows: np.ndarray) -> "Records":
        return self[np.delete(np.arange(len(self)), rows)] if len(rows) else self

    def without_blanks(self) -> "Records":
        """Leave out the lines of only spaces and delimiters."""
        blank = blank_bytes(self.dialect)
        starts, ends = self.spans()
        rows = np.flatnonzero(blank.take(self.data.take(starts)))
        rows = rows[blank.take(self.data.take(ends[rows] - 1))]
        return self.without(rows[count_visible(self, starts[rows], ends[rows]) == 0]) if len(rows) else self

    def texts(self, width: int) -> list[list[str]]:
        """The first so many cells of each record. For looking at a few records, not for reading a file."""
        counts = np.minimum(self.widths, width)
        stops = np.cumsum(counts)
        fields = np.repeat(self._firsts() - stops + counts, counts) + np.arange(counts.sum())
        cells = self._cells(self.marks[fields] + 1, self.marks[fields + 1]).to_pylist()
        return [cells[stop - count : stop] for stop, count in zip(stops.tolist(), counts.tolist(), strict=True)]


def blank_bytes(dialect: Dialect) -> np.ndarray:
    """For each byte, whether a blank line may hold it. 26 is the mark with which DOS programs end a file."""
    table = np.zeros(256, bool)
    table[[*b" \t\x1a", SPACE if dialect.single_column else ord(dialect.delimiter)]] = True
    return table


def count_visible(records: Records, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """How many bytes of each span are not blank."""
    data, offsets = contents(gather(records.data, starts, ends))
    blanks = np.flatnonzero(blank_bytes(records.dialect).take(data))
    return np.diff(offsets - np.searchsorted(blanks, offsets))


def split(block: bytes, end: int, dialect: Dialect) -> Records:
    """Split a block up to the record end at `end`."""
    return (_split_small if len(block) < _SMALL else _split)(block, end, dialect)


def _split(block: bytes, end: int, dialect: Dialect) -> Records:
    data = np.frombuffer(block, np.uint8, end + 1)
    marks, first, widths, quoted, _ = find_fields(data, _syntax(dialect))
    steps = np.diff(first)
    if len(steps) and (steps == steps[0]).all() and (widths == widths[0]).all():
        regular = range(first[0], first[-1] + 1, steps[0])
        return Records(data, dialect, quoted, marks, regular, np.broadcast_to(widths[0], len(regular)))
    return Records(data, dialect, quoted, marks, first, widths)


# The start of a file is split to find its dialect, then its header, and then its rows if it is the whole file.
_split_small = functools.lru_cache(maxsize=2)(_split)
