"""Write ISO 8601 text."""

import numpy as np
import pyarrow as pa

from datenorm.jit import Bytes, Int16s, Int32s, Int64s, kernel
from datenorm.jit.primitives import BLOCK, copy

NO_OFFSET = 9999
_ZERO, _DASH, _PLUS, _COLON, _POINT, _T = b"0-+:.T"
_LONGEST = len("2021-03-14T15:09:26.535897932+01:00")
_MARCH_OF_YEAR_0 = -719_468  # in days since 1970
_SECOND = 10**9
_NEW_YEAR = 306  # days after the first of March
_PAIRS = np.frombuffer(b"".join(b"%02d" % (number % 100) for number in range(128)), np.uint8)
# `-03-01` to `-02-29`, and room to read past the last.
_DAYS = "".join(day[4:] for day in np.arange("1999-03", "2000-03", dtype="M8[D]").astype(str).tolist()).encode()
_DAYS += bytes(BLOCK)


def validity(valid: np.ndarray) -> pa.Buffer | None:
    return None if valid.all() else pa.py_buffer(np.packbits(valid, bitorder="little"))


def _year_and_day(days: int) -> tuple[int, int]:
    """The day is counted from March, which puts a leap day last. 400 years have 146,097 days, and 4 have 1,461."""
    quarters = 4 * max(days - _MARCH_OF_YEAR_0, 0) + 3
    century, quarters = quarters // 146_097, quarters % 146_097 | 3
    year, day = quarters // 1461, quarters % 1461 // 4
    return 100 * century + year + int(day >= _NEW_YEAR), day


def _put_pair(out: Bytes, at: int, number: int) -> None:
    pair = 2 * (number & 127)
    out[at], out[at + 1] = _PAIRS[pair], _PAIRS[pair + 1]


def _put_field(out: Bytes, at: int, mark: int, number: int) -> None:
    out[at] = mark
    _put_pair(out, at + 1, number)


def _put_time(out: Bytes, at: int, nanos: int, decimals: int) -> int:
    seconds, fraction = max(nanos, 0) // _SECOND, max(nanos, 0) % _SECOND
    _put_field(out, at, _T, seconds // 3600)
    _put_field(out, at + 3, _COLON, seconds // 60 % 60)
    _put_field(out, at + 6, _COLON, seconds % 60)
    if not (fraction and decimals):
        return at + 9
    out[at + 9] = _POINT
    for place in range(9):
        out[at + 18 - place], fraction = _ZERO + fraction % 10, fraction // 10
    return at + 10 + min(decimals, 9)


@kernel(nanos=2000)
def _write_iso(
    size: int,
    lengths: Bytes,
    days: Int32s,
    nanos: Int64s,
    decimals: Bytes,
    offsets: Int16s,
    texts: Bytes,
    out: Bytes,
    ends: Int32s,
) -> int:
    """A whole date is always written, and the next cell overwrites what this one does not need."""
    end = 0
    for row in range(size):
        at = end
        year, day = _year_and_day(days[row])
        _put_pair(out, at, year // 100)
        _put_pair(out, at + 2, year % 100)
        copy(out, at + 4, texts, 6 * day, 6 * day + 6)
        end = at + min(lengths[row], 10)
        if lengths[row] > 10 and len(nanos):
            end = _put_time(out, end, nanos[row], decimals[row])
            if len(offsets) and offsets[row] != NO_OFFSET:
                _put_field(out, end, _DASH if offsets[row] < 0 else _PLUS, abs(offsets[row]) // 60)
                _put_field(out, end + 3, _COLON, abs(offsets[row]) % 60)
                end += 6
        ends[row + 1] = end
    return end


def iso_text(
    lengths: np.ndarray, days: np.ndarray, nanos: np.ndarray | None, decimals: np.ndarray, offsets: np.ndarray | None
) -> pa.Array:
    """`lengths` is 4, 7, 10 or 19 for a year, a month, a date or a time; 0 gives a null."""
    size = len(days)
    out, ends = np.empty(size * (10 if nanos is None else _LONGEST), np.uint8), np.zeros(size + 1, np.int32)
    nanos = np.empty(0, np.int64) if nanos is None else nanos
    offsets = np.empty(0, np.int16) if offsets is None else offsets
    end = _write_iso(size, lengths, days, nanos, decimals, offsets, np.frombuffer(_DAYS, np.uint8), out, ends)
    buffers = [validity(lengths > 0), pa.py_buffer(ends), pa.py_buffer(out[:end])]
    return pa.Array.from_buffers(pa.string(), size, buffers)
