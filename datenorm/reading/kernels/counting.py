"""Count and renumber small whole numbers."""

from typing import NamedTuple

import numpy as np

from datenorm.jit import Bytes, Int32s, Int64s, UInt16s, kernel

_PLACES = 1 << 17
_SCRAMBLE = 0x2545F4914F6CDD1D


@kernel(nanos=80)
def _count_values(size: int, values: Int32s, lowest: int, counts: Int64s) -> int:
    for row in range(size):
        counts[values[row] - lowest] += 1
    return size


def count_values(values: np.ndarray) -> tuple[int, np.ndarray]:
    """The lowest of some 32-bit numbers, and a count for each from there to the highest.

    `bincount` would first copy them all to 64 bits.
    """
    values = np.ascontiguousarray(values, np.int32)
    lowest, highest = (int(values.min()), int(values.max())) if len(values) else (0, -1)
    if lowest == highest:
        return lowest, np.array([len(values)])
    counts = np.zeros(highest - lowest + 1, np.int64)
    _count_values(len(values), values, lowest, counts)
    return lowest, counts


@kernel(nanos=60)
def _look_up(size: int, values: Int32s, lowest: int, table: Int32s, found: Int32s) -> int:
    for row in range(size):
        found[row] = table[values[row] - lowest]
    return size


class Compacted(NamedTuple):
    distinct: np.ndarray  # in rising order
    places: np.ndarray  # of each value, among them
    counts: np.ndarray


def compact(keys: np.ndarray) -> Compacted:
    """`np.unique` for small whole numbers."""
    keys = np.ascontiguousarray(keys, np.int32)
    (lowest, counts), places = count_values(keys), np.zeros(len(keys), np.int32)
    if len(used := np.flatnonzero(counts)) > 1:
        table = np.empty(len(counts), np.int32)
        table[used] = np.arange(len(used))
        _look_up(len(keys), keys, lowest, table, places)
    return Compacted(used + lowest, places, counts[used])


@kernel(nanos=500)
def _find_firsts(size: int, keys: Int64s, table: Int32s, firsts: Int32s) -> int:
    """`table` is a hash table of the first places, counted from 1. Its length is a power of two."""
    count = 0
    for place in range(size):
        key = keys[place]
        slot = ((key ^ key >> 32) * _SCRAMBLE >> 32) & len(table) - 1
        while table[slot] and keys[table[slot] - 1] != key:
            slot = (slot + 1) & len(table) - 1
        if not table[slot]:
            table[slot], firsts[count] = place + 1, place
            count += 1
    return count


def first_places(keys: np.ndarray) -> np.ndarray:
    """Where each distinct whole number first occurs, in rising order."""
    table, firsts = np.zeros(4 << len(keys).bit_length(), np.int32), np.empty(len(keys), np.int32)
    return firsts[: _find_firsts(len(keys), np.ascontiguousarray(keys, np.int64), table, firsts)].astype(np.intp)


@kernel(nanos=150)
def _count_pairs(size: int, kinds: Bytes, values: UInt16s, weights: Int64s, bins: int, counts: Int64s) -> int:
    for row in range(size):
        counts[kinds[row] * bins + min(values[row], bins - 1)] += weights[row] if len(weights) else 1
    return size


def count_pairs(kinds: np.ndarray, limit: int, values: np.ndarray, bins: int, weights: np.ndarray | None) -> np.ndarray:
    """A histogram of the values for each kind under `limit`. Its last bin takes all larger values too."""
    counts = np.zeros(limit * bins, np.int64)
    _count_pairs(len(kinds), kinds, values, np.empty(0, np.int64) if weights is None else weights, bins, counts)
    return counts.reshape(limit, bins)


@kernel(nanos=300)
def _drop_repeats(
    size: int, kinds: Bytes, years: UInt16s, months: UInt16s, days: UInt16s, last: Int64s, kept: Int32s
) -> int:
    """`last` is a hash table of the latest date in each slot. A collision only lets a repeat through."""
    count = 0
    for row in range(size):
        year, month, day = int(years[row]), int(months[row]), int(days[row])
        date, place = (
            (kinds[row] + 1) << 48 | year << 32 | month << 16 | day,
            (year << 10 | month << 5 | day) & _PLACES - 1,
        )
        kept[count] = row
        count += int(last[place] != date)
        last[place] = date
    return count


def drop_repeats(kinds: np.ndarray, years: np.ndarray, months: np.ndarray, days: np.ndarray) -> np.ndarray:
    """The places at which a date of a kind first occurs, in rising order, and a few at which it occurs again."""
    kept = np.empty(len(kinds), np.int32)
    return kept[: _drop_repeats(len(kinds), kinds, years, months, days, np.zeros(_PLACES, np.int64), kept)].copy()


class Renumbered(NamedTuple):
    codes: np.ndarray  # for each row, from 0 in the order in which its value first occurs
    first_rows: np.ndarray  # for each code
    counts: np.ndarray


@kernel(nanos=150)
def _renumber(size: int, values: Int32s, code_of: Int32s, codes: Int32s, first_rows: Int64s, counts: Int64s) -> int:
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
        np.empty(len(values), np.int32),
        np.empty(limit + 1, np.int64),
        np.zeros(limit, np.int64),
    )
    found = _renumber(len(values), values, np.full(limit, -1, np.int32), codes, first_rows, counts)
    if found < 0:
        raise IndexError("an index lies outside its dictionary")
    return Renumbered(codes, first_rows[:found], counts[:found])
