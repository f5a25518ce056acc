"""The types of a kernel's arguments, and the steps that are one instruction of a processor, such as loading a word.

When a kernel is compiled, `instructions.py` stands in for them.
"""

from typing import Annotated, Any

import numpy as np

# The caller passes flat, contiguous NumPy arrays. The kernel may only index them and take their length.
Bytes = Annotated[Any, np.uint8]
Int16s = Annotated[Any, np.int16]
Int32s = Annotated[Any, np.int32]
Int64s = Annotated[Any, np.int64]
Buffers = Annotated[Any, list]  # a list of `Bytes`, for `nth`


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


def lowest_bit(bits: int) -> int:
    """The place of the lowest bit that is set."""
    return (bits & -bits).bit_length() - 1
