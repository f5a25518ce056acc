"""Cut the text of fields out of a block of CSV bytes."""

import numpy as np

from datenorm.jit import Bytes, Int32s, kernel
from datenorm.jit.primitives import BLOCK, SPAN, copy, lowest_bit, places_of, prefetch
from datenorm.tables.kernels.fields import ABSENT, BACKSLASH, SPACE, Syntax

_OUTSIDE = -1
_AHEAD = 24  # rows to prefetch ahead: a column is scattered over a block that is larger than the CPU cache


def bounds_of(marks: Int32s, mark: int, width: int, index: int) -> tuple[int, int]:
    """The start and end of field `index` in the record after `mark`. A missing field is empty, at the record's end."""
    end = marks[mark + min(index + 1, width)]
    return (marks[mark + index] + 1 if index < width else end), end


@kernel(nanos=300)
def _find_bounds(
    size: int, marks: Int32s, first: Int32s, widths: Int32s, index: int, starts: Int32s, ends: Int32s
) -> int:
    for row in range(size):
        starts[row], ends[row] = bounds_of(marks, first[row], widths[row], index)
    return size


def find_bounds(marks: np.ndarray, first: np.ndarray, widths: np.ndarray, index: int) -> tuple[np.ndarray, np.ndarray]:
    """The start and end of a field, quotes included, in each record."""
    starts, ends = np.empty(len(first), np.int32), np.empty(len(first), np.int32)
    _find_bounds(len(first), marks, first, widths, index, starts, ends)
    return starts, ends


def _copy_quoted(out: Bytes, written: int, data: Bytes, at: int, end: int, quote: int, escape: int) -> int:
    """Copy a quoted field's text, unescaped. `at` follows the opening quote. Returns `_OUTSIDE` if it never closes."""
    while at < end:
        special = places_of(data, at, quote) | places_of(data, at, escape) | 1 << SPAN - 1
        stop = min(at + lowest_bit(special), end - 1)
        written, byte = copy(out, written, data, at, stop), data[stop]
        following = data[stop + 1] if stop + 1 < end else ABSENT
        if byte == quote and following != quote:
            return copy(out, written, data, stop + 1, end)
        escapes = byte == quote or (byte == escape and (following == quote or following == escape))  # noqa: SIM109
        out[written] = following if escapes else byte
        written, at = written + 1, stop + 1 + int(escapes)
    return _OUTSIDE


@kernel(nanos=800)
def _cut(
    size: int,
    data: Bytes,
    starts: Int32s,
    ends: Int32s,
    quote: int,
    spaced: int,
    escape: int,
    out: Bytes,
    offsets: Int32s,
) -> int:
    written = 0
    for row in range(size):
        later = starts[min(row + _AHEAD, size - 1)]
        prefetch(data, later)
        prefetch(data, later + BLOCK - 1)  # a copy loads a whole block, which often lies in two cache lines
        start, end, stop = starts[row], ends[row], _OUTSIDE
        if not (0 <= start <= end <= len(data) and written + end - start <= len(out)):
            return _OUTSIDE
        opens = start + int(spaced != 0 and start < end and data[start] == SPACE)
        if opens < end and data[opens] == quote:
            stop = _copy_quoted(out, written, data, opens + 1, end, quote, escape)
        written = offsets[row + 1] = copy(out, written, data, start, end) if stop == _OUTSIDE else stop
    return written


def cut(data: np.ndarray, starts: np.ndarray, ends: np.ndarray, syntax: Syntax) -> tuple[np.ndarray, np.ndarray]:
    """The text of the fields with these bounds, and the offsets of each in it."""
    out, offsets = np.empty((ends - starts).sum(dtype=np.int32) + BLOCK, np.uint8), np.empty(len(starts) + 1, np.int32)
    offsets[0], escape = 0, BACKSLASH if syntax.backslash else syntax.quote
    size = _cut(len(starts), data, starts, ends, syntax.quote, syntax.spaced, escape, out, offsets)
    if size == _OUTSIDE:
        raise IndexError("a field lies outside its bytes")
    return out[:size], offsets
