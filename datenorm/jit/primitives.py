"""The types of a kernel's arguments, and the steps that are one instruction of a processor, such as loading a word.

When a kernel is compiled, `instructions.py` stands in for them.
"""

import functools
import struct
from array import array
from operator import add
from typing import Annotated, Any

import numpy as np

# The caller passes flat, contiguous NumPy arrays. The kernel may only index them and take their length.
Bytes = Annotated[Any, np.uint8]
Int16s = Annotated[Any, np.int16]
Int32s = Annotated[Any, np.int32]
Int64s = Annotated[Any, np.int64]
UInt16s = Annotated[Any, np.uint16]
Buffers = Annotated[Any, list]  # a `BufferList`, for `nth`

BLOCK = 32  # bytes that a processor works on at once
SPAN = 63  # bytes that one mask stands for. With a bit less than a word, no mask is negative
_MASKED = bytes.maketrans(b"123456789", b"000000000")
_EIGHT_NUMBERS = struct.Struct("4s" * 8).unpack


def nth(buffers: Buffers, number: int) -> Bytes:
    return buffers[number]


def word_at(data: Bytes, start: int) -> int:
    """Eight bytes as a little-endian number, with zeros for those past the end. Compiled, the top bit is a sign."""
    return int.from_bytes(data[start : start + 8], "little")


def mask_digits(target: Bytes, at: int, source: Bytes, start: int, stop: int) -> None:
    """Fill a block of `target` from `source[start:stop]`, with each digit as `0`, and with zero bytes past `stop`."""
    target[at : at + BLOCK] = bytes(source[start : min(stop, start + BLOCK)]).translate(_MASKED).ljust(BLOCK, b"\0")


def pick_numbers(target: UInt16s, at: int, source: Bytes, start: int, table: Int32s, entry: int) -> None:
    """Read eight numbers of four digits each out of the block at `source[start]`, into `target[at : at + 8]`.

    From `table[entry]` on lie a byte for each digit, with its place in the block or `BLOCK` for a 0, and then eight
    uint16 to add to the numbers.
    """
    digits = bytes(table[entry : entry + 8]).translate(bytes(source[start : start + BLOCK]).ljust(256, b"0"))
    added = array("H", bytes(table[entry + 8 : entry + 12]))
    target[at : at + 8] = array("H", map(add, map(int, _EIGHT_NUMBERS(digits)), added, strict=True))


def copy(target: Bytes, at: int, source: Bytes, start: int, stop: int) -> int:
    """Copy `source[start:stop]` to `target[at:]`, and return where it ends there. What follows may be overwritten."""
    target[at : at + stop - start] = source[start:stop]
    return at + stop - start


def lowest_bit(bits: int) -> int:
    """The place of the lowest bit that is set."""
    return (bits & -bits).bit_length() - 1


def count_bits(bits: int) -> int:
    return bits.bit_count()


@functools.cache
def _marking(byte: int) -> bytes:
    return b"0" * byte + b"1" + b"0" * (255 - byte)


def places_of(data: Bytes, start: int, byte: int) -> int:
    """A mask of the span at `data[start]`, with a bit for each place that holds this byte."""
    return int(bytes(data[start : start + SPAN]).translate(_marking(byte))[::-1], 2)


def put_places(target: Int32s, at: int, bits: int, start: int) -> int:
    """Write `start` plus the place of each bit from `target[at]` on, and return where they end.

    There must be room for `SPAN + 1`, as what follows them may be overwritten.
    """
    while bits:
        target[at], at, bits = start + (bits & -bits).bit_length() - 1, at + 1, bits & (bits - 1)
    return at


def prefetch(data: Bytes, at: int) -> None:
    """Say that this place will soon be read. It may lie outside the bytes."""
