"""The cells of an Arrow array as the kernels read them, in place."""

import functools
import unicodedata
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from datenorm.jit import BufferList, Buffers, Bytes, Int64s, kernel
from datenorm.jit.primitives import nth

ZERO = ord("0")
# The script of a cell's digits hints at its calendar, so it is kept as the cell's tag.
# So is the fact that a correction replaced it.
CORRECTED = "corrected"
TAGS = ("", "arabic", "persian", "thai", CORRECTED)
_TAG_OF_ZERO = {0x660: 1, 0x6F0: 2, 0xE50: 3}
# The first UTF-8 byte of each block that holds digits, and how many code points a table needs to reach it.
_LEADS = {0xD9: 1 << 11, 0xDB: 1 << 11, 0xDF: 1 << 11, 0xF0: 1 << 17} | dict.fromkeys(b"\xe0\xe1\xea\xef", 1 << 16)
_NO_DIGIT = 255
_INLINE = 12  # bytes that a string view holds itself


class Text(NamedTuple):
    """The first arguments of a kernel that reads cells."""

    size: int
    buffers: BufferList
    places: np.ndarray  # Arrow's offsets, or its views as two numbers each
    viewed: bool


def text_of(array: pa.Array) -> Text:
    """`array` holds strings. Only string views may be null, and are then read as blank."""
    _, index, *data = array.buffers()
    size, buffers = len(array), [b"" if buffer is None else buffer for buffer in data]
    if not pa.types.is_string_view(array.type):
        offsets = np.frombuffer(
            index, np.int64 if array.type == pa.large_string() else np.int32, array.offset + size + 1
        )
        return Text(size, BufferList(buffers), offsets[array.offset :].astype(np.int64, copy=False), False)
    views = np.frombuffer(index, np.int64, 2 * size, 16 * array.offset)
    if array.null_count:  # the view of a null may hold anything
        valid = np.unpackbits(np.frombuffer(array.buffers()[0], np.uint8), count=array.offset + size, bitorder="little")
        views = views * valid[array.offset :].repeat(2)
    return Text(size, BufferList([views, *buffers]), views, True)


def evenly_spaced(text: Text) -> tuple[np.ndarray, int, int] | None:
    """If all cells are as long as the first: their bytes, where the first starts, and the step to the next.

    None for long string views, which may lie anywhere.
    """
    if not text.viewed:
        return text.buffers[0][text.places[0] : text.places[-1]], 0, int(text.places[1] - text.places[0])
    return (text.buffers[0], 4, 16) if text.places[0] & 0xFFFFFFFF <= _INLINE else None


def cell_at(buffers: Buffers, places: Int64s, viewed: int, row: int) -> tuple[Bytes, int, int]:
    """The buffer that holds a cell, and the cell's start and stop in it."""
    if not viewed:
        return nth(buffers, 0), places[row], places[row + 1]
    length, elsewhere = places[2 * row] & 0xFFFFFFFF, places[2 * row + 1]
    # Multiplying by 0 or 1 chooses without a branch, which a column of mixed lengths would mispredict.
    long = int(length > _INLINE)
    start = long * (elsewhere >> 32) + (1 - long) * (16 * row + 4)
    return nth(buffers, long * ((elsewhere & 0xFFFFFFFF) + 1)), start, start + length


@functools.cache
def _digits(code_points: int) -> np.ndarray:
    """For each code point: its value as a digit, plus 16 times its tag."""
    table = np.array([unicodedata.decimal(chr(code), _NO_DIGIT) for code in range(code_points)], np.uint8)
    for zero, tag in _TAG_OF_ZERO.items():
        table[zero : zero + 10] += 16 * tag
    return table


@kernel(nanos=150)
def _count_bytes(size: int, buffers: Buffers, places: Int64s, viewed: int) -> int:
    total = 0
    for row in range(size):
        _, start, stop = cell_at(buffers, places, viewed, row)
        total += stop - start
    return total


@kernel(nanos=4000)
def _write_ascii_digits(
    size: int, buffers: Buffers, places: Int64s, viewed: int, digits: Bytes, out: Bytes, offsets: Int64s, tags: Bytes
) -> int:
    """Copy the cells, with each digit of another script as its ASCII one. Returns how many there were."""
    written = found = 0
    for row in range(size):
        data, at, stop = cell_at(buffers, places, viewed, row)
        while at < stop:
            byte, step = int(data[at]), 1
            length = 2 + (byte >= 0xE0) + (byte >= 0xF0)
            if 0xC0 <= byte < 0xF8 and at + length <= stop:
                code, whole = byte & (0xFF >> (length + 1)), True
                for later in range(at + 1, at + length):
                    code, whole = code << 6 | data[later] & 0x3F, whole and data[later] & 0xC0 == 0x80
                if whole and 0x7F < code < len(digits) and digits[code] != _NO_DIGIT:
                    byte, step, found = ZERO + (digits[code] & 15), length, found + 1
                    tags[row] = tags[row] or digits[code] >> 4
            out[written] = byte
            written, at = written + 1, at + step
        offsets[row + 1] = written
    return found


def with_ascii_digits(text: Text, shapes: bytes) -> tuple[Text, np.ndarray] | None:
    """The cells with all digits in ASCII, and each one's tag. None if they were so. `shapes` holds their shapes."""
    code_points = max([reach for lead, reach in _LEADS.items() if lead in shapes], default=0)
    if not code_points:
        return None
    out, offsets = np.empty(_count_bytes(*text), np.uint8), np.zeros(text.size + 1, np.int64)
    tags = np.zeros(text.size, np.uint8)
    found = _write_ascii_digits(*text, _digits(code_points), out, offsets, tags)
    return (Text(text.size, BufferList([out]), offsets, False), tags) if found else None
