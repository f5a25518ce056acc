"""Find the delimiters and line ends that stand outside quotes."""

from typing import NamedTuple

import numpy as np

from datenorm.jit import Bytes, Int32s, Int64s, kernel
from datenorm.jit.primitives import lowest_bit

LF, CR, SPACE, _BACKSLASH = b"\n\r \\"
ABSENT = LF  # in place of a delimiter or a quote that the text does not have
_ESCAPE, _LEAD = 1, 2
_FULL = -1
SPAN = 32  # bytes that are searched at once
_NOTED_COLUMNS = 1024


class Syntax(NamedTuple):
    delimiter: int
    quote: int
    spaced: bool  # a space may stand before an opening quote
    backslash: bool  # escapes a quote
    leads: bytes  # each starts a character whose second byte may look like the delimiter


ANY_QUOTE, TWO_QUOTES = 1, 2  # a column holds a quote; one of its fields starts with two


class Fields(NamedTuple):
    marks: np.ndarray  # the places of the delimiters and line ends
    first: np.ndarray  # for each record that is not empty: the mark before it
    widths: np.ndarray  # and its number of fields
    quoted: np.ndarray  # for each column, a bit for each of the above. The last stands for all later ones too
    last_line_end: int  # 0 if there is none


def _is_escaped(data: Bytes, at: int, kinds: Bytes, kind: int) -> bool:
    """Whether an odd run of bytes of this kind comes before a place."""
    start = at
    while start > 0 and kinds[data[start - 1]] & kind:
        start -= 1
    return (at - start) & 1 == 1


def _special(data: Bytes, start: int, delimiter: int, quote: int) -> int:
    """A bit for each byte of a span that may matter. With no branch in it, the loop becomes vector instructions."""
    bits = 0
    for place in range(min(SPAN, len(data) - start)):
        byte = data[start + place]
        bits |= ((byte == delimiter) | (byte == quote) | (byte == LF) | (byte == CR)) << place
    return bits


@kernel(nanos=200, vectorised=True)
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
    first: Int64s,
    widths: Int64s,
    quoted: Bytes,
    found: Int64s,
) -> int:
    """Returns the number of records, or `_FULL`. `found` gets the number of marks and the last line end.

    A quote opens a field only at its start, so the one in `5" pipe` is text. Two in a row close it and open it again.
    """
    count = records = 0
    line_mark = line_end = closed = -2
    for start in range(0, size, SPAN):
        if count + SPAN > len(marks) or records + SPAN > len(first):
            return _FULL
        bits = _special(data, start, delimiter, quote)
        while bits:
            at = start + lowest_bit(bits)
            bits &= bits - 1
            byte = data[at]
            if byte == delimiter and byte != LF:
                marks[count] = at
                count += not (inside != 0 or (escapes & _LEAD != 0 and _is_escaped(data, at, kinds, _LEAD)))
            elif byte == LF or byte == CR:  # noqa: SIM109
                if not inside:
                    if line_mark >= 0 and at > line_end + 1:
                        first[records], widths[records] = line_mark, count - line_mark
                        records += 1
                    marks[count], line_mark, line_end = at, count, at
                    count += 1
            else:
                second = count > 0 and at == marks[count - 1] + 2 and data[at - 1] == quote
                quoted[min(max(count - line_mark - 1, 0), len(quoted) - 1)] |= ANY_QUOTE | TWO_QUOTES * second
                if escapes & _ESCAPE != 0 and _is_escaped(data, at, kinds, _ESCAPE):
                    continue
                if inside:
                    inside, closed = 0, at
                elif at == closed + 1:
                    inside = 1
                elif count:
                    gap = at - marks[count - 1] - 1
                    inside = int(gap == 0 or (gap == 1 and spaced != 0 and data[at - 1] == SPACE))
    found[0], found[1] = count, max(line_end, 0)
    return records


def find_fields(data: np.ndarray, syntax: Syntax, *, inside: bool = False) -> Fields:
    """`data` starts with a line end. `inside` says that it stands inside quotes."""
    kinds, found = np.zeros(256, np.uint8), np.zeros(2, np.int64)
    quoted = np.zeros(_NOTED_COLUMNS, np.uint8)
    kinds[list(syntax.leads)] = _LEAD
    kinds[_BACKSLASH] = _ESCAPE
    escapes = _ESCAPE * syntax.backslash | _LEAD * bool(syntax.leads)
    # Room for the usual file is tried first: memory that the process has not touched before is slow.
    for field_bytes, record_bytes in ((3, 16), (1, 2)):
        marks = np.empty(len(data) // field_bytes + 2 * SPAN, np.int32)
        first, widths = (np.empty(len(data) // record_bytes + 2 * SPAN, np.int64) for _ in range(2))
        records = _find_marks(len(data), data, *syntax[:3], escapes, kinds, inside, marks, first, widths, quoted, found)
        if records != _FULL:
            break
    return Fields(marks[: found[0]], first[:records].copy(), widths[:records].copy(), quoted, int(found[1]))
