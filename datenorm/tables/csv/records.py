"""Find the records and fields in a block of CSV bytes, with no loop over them.

A block starts with a line end that belongs to the block before, so that every field has a mark on each side.
CR and LF each end a record; the empty record inside a CRLF is skipped like any blank line.
"""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from datenorm.tables.buffers import constant, contents, gather
from datenorm.tables.csv.encoding import decode, lead_bytes

LF, CR, SPACE = b"\n\r "
_CACHED = 1 << 19  # bytes that stay in the cache from one comparison to the next
_NONE = np.empty(0, np.intp)


@dataclass(frozen=True)
class Dialect:
    delimiter: str = ","
    quote: str = '"'  # empty when quotes are ordinary characters
    backslash: bool = False  # a quote inside quotes is written \", as Spark and MySQL do
    spaced: bool = False  # a space may stand between a delimiter and an opening quote
    single_column: bool = False  # the delimiter splits nothing, and serves only to append columns
    encoding: str = "utf-8"


def _escaped(data: np.ndarray, places: np.ndarray, escapes: bytes) -> np.ndarray:
    """Which places follow an odd run of the given bytes."""
    table = np.zeros(256, bool)
    table[list(escapes)] = True
    escaped = table[data[places - 1]]
    if escaped.any():
        plain = np.flatnonzero(~table[data])
        after = places[escaped]
        escaped[escaped] = (after - plain[np.searchsorted(plain, after) - 1]) % 2 == 0
    return escaped


def _quotes(data: np.ndarray, dialect: Dialect) -> tuple[np.ndarray, np.ndarray]:
    """Where quotes are, and which of them stand at the start of a field."""
    places = np.flatnonzero(data == ord(dialect.quote))
    if dialect.backslash:
        places = places[~_escaped(data, places, b"\\")]
    # Two quotes in a row change nothing, be they an empty cell, an escaped quote or plain text.
    joined = np.diff(places) == 1
    if joined.any():
        runs = np.flatnonzero(np.append(True, ~joined))
        places = places[runs[np.diff(runs, append=len(places)) & 1 == 1]]
    behind = places - 1
    if dialect.spaced:
        behind -= data[behind] == SPACE
    before = data[behind]
    opening = (before == LF) | (before == CR)
    if not dialect.single_column:
        opening |= before == ord(dialect.delimiter)
        if leads := _leads(dialect):
            opening[opening] = ~((before[opening] > CR) & _escaped(data, behind[opening], leads))
    return places, opening


def _leads(dialect: Dialect) -> bytes:
    return lead_bytes(dialect.encoding) if dialect.delimiter >= "@" else b""


def _switches(places: np.ndarray, opening: np.ndarray) -> np.ndarray:
    """The quotes that open and close fields, alternately. The others are text, as in `5" pipe`."""
    if opening[::2].all():
        return places
    # After a quote in mid-field we are outside quotes, whatever came before. Any other quote changes sides.
    count = np.arange(len(places))
    inside = (count - np.maximum.accumulate(np.where(opening, -1, count))) & 1
    return places[np.diff(inside, prepend=0) != 0]


def _has_quotes(block: bytes, dialect: Dialect) -> bool:
    return bool(dialect.quote) and ord(dialect.quote) in block


def last_record_end(block: bytes, dialect: Dialect) -> int:
    """The place of the last line end outside quotes: 0 when no record is complete."""
    switches = _NONE
    if _has_quotes(block, dialect):
        # A quote in mid-field settles all that follows it, so the last few lines are usually enough to look at.
        data = np.frombuffer(block, np.uint8)
        last = block.rfind(ord(dialect.quote))
        start = max(block.rfind(LF, 0, max(last - 2048, 0)), 0)
        places, opening = _quotes(data[start : last + 1], dialect)
        if start and not opening.all():
            known = opening.argmin() + 1
            switches = _switches(places[known:], opening[known:]) + start
            if (end := _line_end_outside(block, switches)) > places[known - 1] + start:
                return end
        switches = _switches(*_quotes(data, dialect))
    return _line_end_outside(block, switches)


def _line_end_outside(block: bytes, switches: np.ndarray) -> int:
    end = len(block)
    while True:
        feed = max(block.rfind(LF, 0, end), 0)
        end = max(feed, block.rfind(CR, feed, end))
        passed = int(np.searchsorted(switches, end))
        if passed % 2 == 0:
            return end
        end = int(switches[passed - 1])


@dataclass
class Records:
    """The non-blank records of a block. Field `i` of record `r` lies between `marks[first[r] + i]` and the next."""

    data: np.ndarray
    dialect: Dialect
    quoted: bool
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

    def lengths(self, index: int) -> np.ndarray:
        """Of a field, quotes included; -1 in a record too short for it."""
        return self.end_of(index + 1) - self.end_of(index) - 1

    def unquoted(self, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The same bounds without the quotes around them."""
        if not self.quoted:
            return starts, ends
        quote = ord(self.dialect.quote)
        opens = starts + (self.data.take(starts) == SPACE) if self.dialect.spaced else starts
        wrapped = self.data.take(opens) == quote
        if not wrapped.any():
            return starts, ends
        wrapped &= (self.data.take(ends - 1) == quote) & (ends - opens > 1)
        return starts + wrapped * (opens + 1 - starts), ends - wrapped

    def cells(self, starts: np.ndarray, ends: np.ndarray, errors: str = "replace") -> pa.StringArray:
        """The text of the fields with these bounds."""
        cells = gather(self.data, *self.unquoted(starts, ends))
        if self.quoted and (contents(cells)[0] == ord(self.dialect.quote)).any():
            cells = self._unescaped(gather(self.data, starts, ends))
        return decode(cells, self.dialect.encoding, errors)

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
        cells = self.cells(self.marks[fields] + 1, self.marks[fields + 1]).to_pylist()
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
    data = np.frombuffer(block, np.uint8, end + 1)
    wanted = [LF, *[CR] * (CR in block), *[ord(dialect.delimiter)] * (not dialect.single_column)]
    marked = _bits(data, wanted)
    if quoted := _has_quotes(block, dialect):
        marked &= ~_inside(_switches(*_quotes(data, dialect)), len(marked))
    marks = np.flatnonzero(np.unpackbits(marked.view(np.uint8), bitorder="little").view(bool))
    if leads := _leads(dialect):
        marks = marks[~((data[marks] > CR) & _escaped(data, marks, leads))]
    line_ends = np.flatnonzero(data.take(marks) != ord(dialect.delimiter))
    marks = marks.astype(np.int32)
    first, widths = line_ends[:-1], np.diff(line_ends)
    if widths.min(initial=2) == 1:
        filled = np.flatnonzero(np.diff(marks.take(line_ends)) > 1)
        first, widths = first.take(filled), widths.take(filled)
    steps = np.diff(first)
    if len(steps) and (steps == steps[0]).all() and (widths == widths[0]).all():
        regular = range(first[0], first[-1] + 1, steps[0])
        return Records(data, dialect, quoted, marks, regular, np.broadcast_to(widths[0], len(regular)))
    return Records(data, dialect, quoted, marks, first, widths)


def _bits(data: np.ndarray, wanted: list[int]) -> np.ndarray:
    """A bit for each byte, in words of 64: whether it is one of those wanted."""
    bits = np.zeros(-(-len(data) // 64) * 8, np.uint8)
    for start in range(0, len(data), _CACHED):
        part = data[start : start + _CACHED]
        found = part == wanted[0]
        for byte in wanted[1:]:
            found |= part == byte
        packed = np.packbits(found, bitorder="little")
        bits[start // 8 :][: len(packed)] = packed
    return bits.view("<u8")


def _inside(switches: np.ndarray, size: int) -> np.ndarray:
    """The bits between each opening quote and its closing one: a running exclusive-or, a word at a time."""
    words = np.zeros(size, "<u8")
    np.add.at(words, switches >> 6, np.uint64(1) << (switches & 63).astype(np.uint64))
    for shift in (1, 2, 4, 8, 16, 32):
        words ^= words << shift
    words[1:] ^= -np.bitwise_xor.accumulate(words[:-1] >> 63)
    return words
