"""Check columns of numbers against their bounds."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from datenorm.jit import Bytes, Int32s, UInt16s, kernel

_BOUND = 5  # numbers in the kernel's table


class Bound(NamedTuple):
    column: int
    lowest: int
    highest: int
    also: int  # one more number that is allowed
    bit: int  # that a cell loses if its number is not


def table_of(bounds: Iterable[Bound]) -> np.ndarray:
    return np.array(list(bounds), np.int32).ravel()


@kernel(nanos=600, vectorised=True)
def _check_bounds(size: int, columns: UInt16s, table: Int32s, bits: Bytes) -> int:
    for entry in range(0, len(table), _BOUND):
        first, lowest, highest, also = size * table[entry], table[entry + 1], table[entry + 2], table[entry + 3]
        others = 255 - table[entry + 4]
        for cell in range(size):
            number = columns[first + cell]
            bits[cell] &= 255 if ((lowest <= number) & (number <= highest)) | (number == also) else others
    return size


def within_bounds(columns: np.ndarray, table: np.ndarray, every_bit: int) -> np.ndarray:
    """For each cell, the bits whose bounds all hold. `columns` has a row of cells for each column."""
    bits = np.empty(columns.shape[1], np.uint8)
    bits.fill(every_bit)
    _check_bounds(len(bits), columns.ravel(), table, bits)
    return bits
