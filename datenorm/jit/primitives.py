"""The types of a kernel's arguments, and the few steps that a processor takes on many bytes at once.

These are the definitions. When a kernel is compiled, `instructions.py` stands in for them.
"""

import functools
from typing import Annotated, Any

import numpy as np

# The caller passes flat, contiguous NumPy arrays. The kernel may only index them and take their length.
Bytes = Annotated[Any, np.uint8]
Int16s = Annotated[Any, np.int16]
Int32s = Annotated[Any, np.int32]
Int64s = Annotated[Any, np.int64]
Buffers = Annotated[Any, list]  # a list of `Bytes`, for `nth`

BLOCK = 32  # bytes that `copy_merged` writes
SPAN = 56  # bytes that `matches` looks at: its bits stay clear of an integer's sign


def nth(buffers: Buffers, number: int) -> Bytes:
    return buffers[number]


def word_at(data: Bytes, start: int) -> int:
    """Eight bytes as a little-endian number, with zeros for those past the end. Compiled, the top bit is a sign."""
    return int.from_bytes(data[start : start + 8], "little")


def put_word(data: Bytes, start: int, word: int) -> None:
    """Write a number as eight little-endian bytes."""
    data[start : start + 8] = (word % 2**64).to_bytes(8, "little")


def copy(target: Bytes, at: int, source: Bytes, start: int, stop: int) -> int:
    """Copy `source[start:stop]` to `target[at:]`, and return where it ends there. What follows may be overwritten."""
    target[at : at + stop - start] = source[start:stop]
    return at + stop - start


@functools.cache
def _merging(low: int, high: int) -> bytes:
    return bytes(low if low <= byte <= high else byte for byte in range(256))


def copy_merged(words: Int64s, at: int, data: Bytes, start: int, stop: int, low: int, high: int) -> None:
    """Copy the first `BLOCK` bytes of `data[start:stop]`, padded with zeros, to `words[at:]`.

    Each byte from `low` to `high` becomes `low`.
    """
    merged = bytes(data[start : min(start + BLOCK, stop)]).translate(_merging(low, high))
    words[at : at + BLOCK // 8].cast("B")[:] = merged.ljust(BLOCK, b"\0")


@functools.cache
def _marking(wanted: tuple[int, ...]) -> bytes:
    return bytes(b"01"[byte in wanted] for byte in range(256))


def matches(data: Bytes, start: int, wanted: tuple[int, int, int, int]) -> int:
    """A bit for each of the `SPAN` bytes from `start` on: whether it is one of those wanted."""
    return int(bytes(data[start : start + SPAN]).translate(_marking(wanted))[::-1], 2)


def lowest_bit(bits: int) -> int:
    """The place of the lowest bit that is set."""
    return (bits & -bits).bit_length() - 1
