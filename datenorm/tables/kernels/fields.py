"""Find the delimiters and line ends that stand outside quotes.

The bytes are taken a span at a time, as masks with a bit for each byte, so that no branch depends on a single byte.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from datenorm.jit import Bytes, Int32s, Int64s, kernel
from datenorm.jit.primitives import SPAN, count_bits, lowest_bit, places_of, prefetch, put_places

LF, CR, SPACE, BACKSLASH = b"\n\r \\"
ABSENT = LF  # in place of a delimiter or a quote that the text does not have
_ESCAPE, _LEAD = 1, 2
_FULL = -1
_WHOLE_SPAN, _LAST = (1 << SPAN) - 1, SPAN - 1
_AHEAD = 2048  # bytes
_LOOK = 1 << 16  # bytes
_ROOM = SPAN + 1  # the most slots that one span can fill in each output array


class Syntax(NamedTuple):
    delimiter: int
    quote: int
    spaced: bool  # a space may stand before an opening quote
    backslash: bool  # escapes a quote
    leads: bytes  # each starts a character whose second byte may look like the delimiter


# The flags of `Fields.holds`: some field starts with `""`; some field beside a delimiter is empty.
TWO_QUOTES, EMPTY_FIELD = 1, 2


class Fields(NamedTuple):
    marks: np.ndarray  # the places of the delimiters and line ends
    first: np.ndarray  # for each record that is not empty: the mark before it
    widths: np.ndarray  # and its number of fields
    holds: int  # flags: TWO_QUOTES, EMPTY_FIELD
    heads: np.ndarray  # for each byte, whether some line starts with it
    last_line_end: int  # 0 if there is none


def _unescaped(bits: int, data: Bytes, start: int, kinds: Bytes, kind: int) -> int:
    """Clear the bits of escaped bytes: those that follow an odd number of bytes of this kind."""
    left = bits
    while left:
        place = lowest_bit(left)
        run = at = start + place
        while run > 0 and kinds[data[run - 1]] & kind:
            run -= 1
        bits ^= ((at - run) & 1) << place
        left &= left - 1
    return bits


def _after(bits: int, earlier: int) -> int:
    """The mask of the bytes just after those in `bits`. `earlier` is the previous span's mask, for the carry."""
    return (bits << 1 | earlier >> _LAST) & _WHOLE_SPAN


def _within(quotes: int, inside: int) -> int:
    """The bytes from each opening quote up to its closing one. `inside` is 1 if the span starts within quotes."""
    bits = quotes ^ quotes << 1
    bits ^= bits << 2
    bits ^= bits << 4
    bits ^= bits << 8
    bits ^= bits << 16
    return (bits ^ bits << 32 ^ -inside) & _WHOLE_SPAN


@kernel(nanos=80)
def _find_marks(
    size: int,
    data: Bytes,
    delimiter: int,
    quote: int,
    spaced: int,
    escapes: int,
    kinds: Bytes,
    inside: int,
    marks: Int32s,
    first: Int32s,
    widths: Int32s,
    heads: Bytes,
    found: Int64s,
) -> int:
    """Returns the number of records, or `_FULL`. `found` gets the number of marks, `holds` and the last line end.

    A quote opens a field only at its start, so the one in `5" pipe` is text. Two in a row close it and open it again.
    """
    count = records = two_quotes = empty = 0
    lines = delimiters = spaces = quotes = openers = 0
    line_mark = line_end = -2
    for start in range(0, size, SPAN):
        if count + _ROOM > len(marks) or records + _ROOM > len(first):
            return _FULL
        prefetch(data, start + _AHEAD)
        last_lines, last_delimiters, last_quotes = lines, delimiters, quotes
        lines = places_of(data, start, LF) | places_of(data, start, CR)
        delimiters = places_of(data, start, delimiter) & ~lines
        quotes = places_of(data, start, quote) & ~(lines | delimiters)
        if escapes & _LEAD:
            delimiters = _unescaped(delimiters, data, start, kinds, _LEAD)
        if escapes & _ESCAPE:
            quotes = _unescaped(quotes, data, start, kinds, _ESCAPE)
        starts = _after(lines | delimiters, last_lines | last_delimiters)
        empty |= starts & delimiters | _after(delimiters, last_delimiters) & lines
        if spaced:
            last_spaces, spaces = spaces, starts & places_of(data, start, SPACE)
            starts |= _after(spaces, last_spaces)
        while True:
            within = _within(quotes, inside)
            strays = quotes & within & ~(starts | _after(quotes, last_quotes))
            if not strays:
                break
            quotes ^= strays & -strays  # treat the first stray quote as text, then pair the rest again
        last_openers, openers = openers, quotes & within & starts
        two_quotes |= quotes & _after(openers, last_openers)
        inside, bits, ends = within >> _LAST, (lines | delimiters) & ~within, lines & ~within
        while ends:
            at, mark = start + lowest_bit(ends), count + count_bits(bits & (ends - 1) & ~ends)
            first[records], widths[records] = line_mark, mark - line_mark
            heads[data[max(line_end + 1, 0)]] = 1
            records += int(line_mark >= 0) & int(at > line_end + 1)
            line_mark, line_end, ends = mark, at, ends & (ends - 1)
        count = put_places(marks, count, bits, start)
    found[0], found[2] = count, max(line_end, 0)
    found[1] = TWO_QUOTES * (two_quotes != 0) | EMPTY_FIELD * (empty != 0)
    return records


# The flags of `rare_bytes`.
NOT_ASCII, HAS_BACKSLASH = 1, 2


@kernel(nanos=80, vectorised=True)
def _find_rare(size: int, data: Bytes) -> int:
    high = backslash = False
    for at in range(size):
        high |= data[at] >= 0x80
        backslash |= data[at] == BACKSLASH
    return NOT_ASCII * high | HAS_BACKSLASH * backslash


def rare_bytes(block: bytes) -> int:
    """Which of the bytes that may change a file's dialect occur. Unlike a search, it lets the other threads work."""
    return _find_rare(len(block), np.frombuffer(block, np.uint8))


def _rooms(data: np.ndarray, delimiter: int) -> Iterator[tuple[int, int]]:
    """Buffer sizes to try, as (marks, records): an estimate from the start of the data, then the worst case."""
    if len(data) > _LOOK:
        start, scale = data[:_LOOK], 1.25 * len(data) / _LOOK
        lines = np.count_nonzero((start == LF) | (start == CR)) + 16
        yield int(scale * (lines + np.count_nonzero(start == delimiter))), int(scale * lines)
    yield len(data), len(data) // 2


def find_fields(data: np.ndarray, syntax: Syntax, *, inside: bool = False) -> Fields:
    """`data` starts with a line end. `inside` is True if that line end is inside a quoted field."""
    kinds, heads, found = np.zeros(256, np.uint8), np.zeros(256, np.uint8), np.zeros(3, np.int64)
    if syntax.leads:
        kinds[list(syntax.leads)] = _LEAD
    kinds[BACKSLASH] = _ESCAPE
    escapes = _ESCAPE * syntax.backslash | _LEAD * bool(syntax.leads)
    for most_marks, most_records in _rooms(data, syntax.delimiter):
        marks = np.empty(most_marks + 2 * _ROOM, np.int32)
        first, widths = (np.empty(most_records + 2 * _ROOM, np.int32) for _ in range(2))
        records = _find_marks(len(data), data, *syntax[:3], escapes, kinds, inside, marks, first, widths, heads, found)
        if records != _FULL:
            break
    count, holds, last_line_end = found.tolist()
    return Fields(marks[:count], first[:records], widths[:records], holds, heads.view(bool), last_line_end)
