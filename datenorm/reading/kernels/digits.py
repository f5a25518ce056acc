"""Sort cells into groups, and copy their digits into a column of numbers for each field."""

from collections.abc import Sequence
from itertools import accumulate, chain, pairwise
from operator import add
from typing import NamedTuple

import numpy as np

from datenorm.jit import Buffers, Bytes, Int32s, Int64s, kernel
from datenorm.jit.primitives import put_word, word_at
from datenorm.reading.kernels.text import Text, cell_at, evenly_spaced

# Where a field's digits end in its cell, how many they are, and the number to add, as for a month's name.
Field = tuple[int, int, int]
# The kernel's table has these for each field, then where its column starts in the output, and the bytes of a number.
_END, _WIDTH, _ADDED, _COLUMN, _ITEM_SIZE, _ENTRY = range(6)
_SPARE = 8  # bytes after each column, for the last number's word


class Copied(NamedTuple):
    rows: np.ndarray | None  # of the group's cells; None if it has them all
    columns: list[np.ndarray]  # for each field, of the narrowest unsigned type


def _eight_digits(data: Bytes, start: int, stop: int) -> int:
    """Up to eight digits, all at once: neighbours are joined into pairs, the pairs into fours, and those into one."""
    unused = 4 * (8 - (stop - start))  # half the bits to drop: one shift by all 64 would be undefined
    word = (word_at(data, start) << unused << unused) & 0x0F0F0F0F0F0F0F0F
    word = (word * (10 * 2**8 + 1)) >> 8 & 0x00FF00FF00FF00FF
    word = (word * (100 * 2**16 + 1)) >> 16 & 0x0000FFFF0000FFFF
    return (word * (10_000 * 2**32 + 1)) >> 32 & 0xFFFFFFFF


def _number(data: Bytes, start: int, stop: int) -> int:
    if stop - start <= 8:
        return _eight_digits(data, start, stop)
    number = _eight_digits(data, start, start + 8)
    for at in range(start + 8, stop):
        number = number * 10 + (data[at] & 15)
    return number


@kernel(nanos=3500)
def _copy_digits(
    size: int,
    buffers: Buffers,
    places: Int64s,
    viewed: int,
    ids: Int32s,
    group_of: Int32s,
    first_entries: Int64s,
    table: Int64s,
    counts: Int64s,
    out: Bytes,
) -> int:
    """Each number is written as eight bytes, of which the next one overwrites those that its column has no use for."""
    for row in range(size):
        data, start, _ = cell_at(buffers, places, viewed, row)
        shape = ids[row]
        cell = counts[group_of[shape]]
        counts[group_of[shape]] = cell + 1
        entry, stop = first_entries[shape], first_entries[shape + 1]
        while entry < stop:
            end = start + table[entry + _END]
            number = _number(data, end - table[entry + _WIDTH], end) + table[entry + _ADDED]
            put_word(out, table[entry + _COLUMN] + cell * table[entry + _ITEM_SIZE], number)
            entry += _ENTRY
    return size


def _pair(data: Bytes, start: int) -> int:
    return 10 * (data[start] & 15) + (data[start + 1] & 15)


@kernel(nanos=700)
def _copy_field(size: int, data: Bytes, end: int, step: int, width: int, added: int, item_size: int, out: Bytes) -> int:
    """The same for one field of cells that have one shape and are evenly spaced."""
    for row in range(size):
        if width == 2:
            number = _pair(data, end - 2)
        elif width == 4:
            number = 100 * _pair(data, end - 4) + _pair(data, end - 2)
        else:
            number = _number(data, end - width, end)
        put_word(out, row * item_size, number + added)
        end += step
    return size


@kernel(nanos=200)
def _sort_rows(size: int, ids: Int32s, group_of: Int32s, ends: Int64s, rows: Int64s) -> int:
    """A counting sort. `ends` comes as zeros, and gets where each group ends in `rows`."""
    for row in range(size):
        ends[group_of[ids[row]]] += 1
    total = 0
    for group in range(len(ends)):
        ends[group], total = total, total + ends[group]
    for row in range(size):
        group = group_of[ids[row]]
        rows[ends[group]] = row
        ends[group] += 1
    return total


def _rows_of_groups(ids: np.ndarray, group_of: np.ndarray, groups: int) -> Sequence[np.ndarray | None]:
    if groups == 1:
        return [None]
    ends, rows = np.zeros(groups, np.int64), np.empty(len(ids), np.int64)
    _sort_rows(len(ids), ids, group_of, ends, rows)
    return [rows[start:end] for start, end in pairwise([0, *ends.tolist()])]


def _item_size(field_of_each_shape: Sequence[Field]) -> int:
    _, widths, added = zip(*field_of_each_shape, strict=True)
    digits = max(*widths, len(str(max(added))))
    return 1 if digits <= 2 else 2 if digits <= 4 else 4 if digits <= 9 else 8


def copy_digits(text: Text, ids: np.ndarray, groups: list[int], fields: Sequence[Sequence[Field]]) -> list[Copied]:
    """`ids` has the shape of each cell; `groups` and `fields` have those of each shape.

    Groups are numbered from 0, and the shapes of one have the same number of fields.
    """
    members: list[list[Sequence[Field]]] = [[] for _ in range(max(groups) + 1)]
    for group, each in zip(groups, fields, strict=True):
        members[group].append(each)
    group_of = np.array(groups, np.int32)
    all_rows = _rows_of_groups(ids, group_of, len(members))
    sizes = [text.size if rows is None else len(rows) for rows in all_rows]
    # For each group and field: where its column starts in the output, and the bytes of a number.
    columns, filled = list[list[tuple[int, int]]](), 0
    for size, alike in zip(sizes, members, strict=True):
        columns.append([])
        for item_size in map(_item_size, zip(*alike, strict=True)):
            columns[-1].append((filled, item_size))
            filled += -(-size * item_size // 8) * 8 + _SPARE
    entries = chain.from_iterable(map(add, each, columns[group]) for group, each in zip(groups, fields, strict=True))
    out = np.empty(filled, np.uint8)
    if len(fields) == 1 and (spaced := evenly_spaced(text)):
        data, first, step = spaced
        for end, width, added, start, item_size in entries:
            _copy_field(text.size, data, first + end, step, width, added, item_size, out[start:])
    elif filled:
        table = np.fromiter(chain.from_iterable(entries), np.int64)
        first_entries = np.array([0, *accumulate(_ENTRY * len(each) for each in fields)], np.int64)
        _copy_digits(*text, ids, group_of, first_entries, table, np.zeros(len(members), np.int64), out)
    return [
        Copied(rows, [np.ndarray(size, f"u{item_size}", out, start) for start, item_size in each])
        for rows, size, each in zip(all_rows, sizes, columns, strict=True)
    ]
