"""Count and renumber small whole numbers."""

from typing import NamedTuple

import numpy as np

from datenorm.jit import Int32s, Int64s, kernel


def compact(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values of small whole numbers, and each one's place among them."""
    counts = np.bincount(keys)
    used = np.flatnonzero(counts)
    counts[used] = np.arange(len(used))
    return used, counts.take(keys)


class Renumbered(NamedTuple):
    codes: np.ndarray  # for each row, from 0 in the order in which its value first occurs
    first_rows: np.ndarray  # for each code
    counts: np.ndarray


@kernel(nanos=150)
def _renumber(size: int, values: Int32s, code_of: Int32s, codes: Int64s, first_rows: Int64s, counts: Int64s) -> int:
    """Returns the number of codes, or -1 if a value has no place in `code_of`, which comes filled with -1."""
    found = 0
    for row in range(size):
        value = values[row]
        if not 0 <= value < len(code_of):
            return -1
        # Written for every row, and kept only for a new value: a branch would often be mispredicted.
        new, first_rows[found] = int(code_of[value] < 0), row
        code_of[value] = codes[row] = code = code_of[value] + new * (found + 1)
        counts[code] += 1
        found += new
    return found


def renumber(values: np.ndarray, limit: int) -> Renumbered:
    """`values` lie from 0 to under `limit`."""
    codes, first_rows, counts = (
        np.empty(len(values), np.int64),
        np.empty(limit + 1, np.int64),
        np.zeros(limit, np.int64),
    )
    found = _renumber(len(values), values, np.full(limit, -1, np.int32), codes, first_rows, counts)
    if found < 0:
        raise IndexError("an index lies outside its dictionary")
    return Renumbered(codes, first_rows[:found], counts[:found])
