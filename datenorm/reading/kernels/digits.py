"""Sort cells into groups, and copy their digits into a column of numbers for each field."""

import struct
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from datenorm.jit import Buffers, Bytes, Int32s, Int64s, UInt16s, UInt64s, kernel
from datenorm.jit.primitives import BLOCK, pick_numbers, word_at
from datenorm.reading.kernels.text import Text, cell_at, evenly_spaced

# Where a field's digits end in its cell, how many they are, and the number to add, as for a month's name.
Field = tuple[int, int, int]
# The kernel's table has a shape's runs of short fields, then its long fields. A run is read at once: it has up to eight
# fields that lie in one block. A long field has its start, its width and the number to add.
_RUN_FIELDS = 8
_START, _COUNT, _PICKS, _RUN = 0, 1, 2, 14
_GROUP, _PLACE, _RUNS, _LONGS, _STOP, _SHAPE = range(6)  # a shape: its group, its place there, its parts of the table
_NEXT_CELL, _NEXT_SHORT, _NEXT_LONG, _STATE = range(4)  # a group: where its next cell goes in each output


def _span(fields: Sequence[Field]) -> range:
    """The bytes that hold the digits of these fields."""
    bounds = [bound for end, width, _ in fields if width for bound in (end - width, end)] or [0]
    return range(min(bounds), max(bounds))


def _run(fields: Sequence[Field]) -> bytes:
    start, padded = _span(fields).start, [*fields, *[(0, 0, 0)] * (_RUN_FIELDS - len(fields))]
    picks = bytes(end - start - back if back <= width else BLOCK for end, width, _ in padded for back in (4, 3, 2, 1))
    return struct.pack("2i32s8H", start, len(fields), picks, *(added for *_, added in padded))


class DigitPlaces(NamedTuple):
    """Those of one shape. A short field has up to four digits, and a long one up to nineteen."""

    shorts: int
    longs: int
    table: bytes

    @classmethod
    def of(cls, short: Sequence[Field], long: Sequence[Field]) -> "DigitPlaces":
        runs: list[list[Field]] = []
        for field in short:
            if not runs or len(runs[-1]) == _RUN_FIELDS or len(_span([*runs[-1], field])) > BLOCK:
                runs.append([])
            runs[-1].append(field)
        longs = (struct.pack("3i", end - width, width, added) for end, width, added in long)
        return cls(len(short), len(long), b"".join([*map(_run, runs), *longs]))


class Copied(NamedTuple):
    """The cells of one group."""

    rows: np.ndarray | None  # None if it has them all
    places: np.ndarray | None  # of each cell's shape among the group's; None if it has one
    short: np.ndarray  # a row of uint16 for each field
    long: np.ndarray  # the same, of uint64


def _eight_digits(data: Bytes, start: int, width: int) -> int:
    """Up to eight digits, all at once: neighbours are joined into pairs, the pairs into fours, and those into one."""
    unused = 4 * (8 - width)  # half the bits to drop: one shift by all 64 would be undefined
    word = (word_at(data, start) << unused << unused) & 0x0F0F0F0F0F0F0F0F
    word = (word * (10 * 2**8 + 1)) >> 8 & 0x00FF00FF00FF00FF
    word = (word * (100 * 2**16 + 1)) >> 16 & 0x0000FFFF0000FFFF
    return (word * (10_000 * 2**32 + 1)) >> 32 & 0xFFFFFFFF


def _number(data: Bytes, start: int, width: int) -> int:
    number = _eight_digits(data, start, min(width, 8))
    for at in range(start + 8, start + width):
        number = number * 10 + (data[at] & 15)
    return number


@kernel(nanos=3500)
def _copy_digits(
    size: int,
    buffers: Buffers,
    places: Int64s,
    viewed: int,
    ids: Int32s,
    shapes: Int64s,
    table: Int32s,
    groups: Int64s,
    rows: Int32s,
    shape_places: Int32s,
    short: UInt16s,
    long: UInt64s,
) -> int:
    """The fields of a cell are written side by side. `rows` and `shape_places` are filled unless they are empty."""
    for row in range(size):
        data, start, _ = cell_at(buffers, places, viewed, row)
        shape = _SHAPE * ids[row]
        group, entry = shapes[shape + _GROUP], shapes[shape + _RUNS]
        cell, at = groups[group + _NEXT_CELL], groups[group + _NEXT_SHORT]
        if len(rows):
            rows[cell] = row
        if len(shape_places):
            shape_places[cell] = shapes[shape + _PLACE]
        while entry < shapes[shape + _LONGS]:
            # All eight numbers are written, and the next run overwrites those that this one has no use for.
            pick_numbers(short, at, data, start + table[entry + _START], table, entry + _PICKS)
            at, entry = at + table[entry + _COUNT], entry + _RUN
        groups[group + _NEXT_CELL], groups[group + _NEXT_SHORT] = cell + 1, at
        while entry < shapes[shape + _STOP]:
            long[groups[group + _NEXT_LONG]] = _number(data, start + table[entry], table[entry + 1]) + table[entry + 2]
            groups[group + _NEXT_LONG] += 1
            entry += 3
    return size


@kernel(nanos=2000)
def _copy_run(size: int, data: Bytes, first: int, step: int, run: Int32s, short: UInt16s) -> int:
    """The same for cells that are evenly spaced and have one shape, of one run."""
    start, count = first + run[_START], run[_COUNT]
    for row in range(size):
        pick_numbers(short, row * count, data, start + row * step, run, _PICKS)
    return size


def copy_digits(
    text: Text, ids: np.ndarray, counts: Sequence[int], places: Sequence[tuple[int, int]], fields: Sequence[DigitPlaces]
) -> list[Copied]:
    """`ids` has each cell's shape. For each shape, the rest have its cells, its group and place there, and its fields.

    Groups are numbered in the order of their first shapes. The shapes of one have the same numbers of fields.
    """
    sizes, firsts, varied, shapes, entry = list[int](), list[DigitPlaces](), set[int](), list[int](), 0
    for count, (group, place), each in zip(counts, places, fields, strict=True):
        if group == len(sizes):
            sizes.append(0)
            firsts.append(each)
        if place:
            varied.add(group)
        sizes[group] += count
        stop = entry + len(each.table) // 4
        shapes += _STATE * group, place, entry, stop - 3 * each.longs, stop
        entry = stop
    groups, cell, at_short, at_long = [], 0, 0, 0
    for size, (shorts, longs, _) in zip(sizes, firsts, strict=True):
        groups.append((cell, at_short, at_long))
        cell, at_short, at_long = cell + size, at_short + size * shorts + _RUN_FIELDS, at_long + size * longs
    rows, shape_places = np.empty(text.size * (len(groups) > 1), np.int32), np.empty(text.size * bool(varied), np.int32)
    short, long = np.empty(at_short, np.uint16), np.empty(at_long, np.uint64)
    table = np.frombuffer(b"".join([each.table for each in fields]), np.int32)
    state = np.fromiter(chain.from_iterable(groups), np.int64)
    if len(fields) == 1 and len(table) == _RUN and (spaced := evenly_spaced(text)):
        _copy_run(text.size, *spaced, table, short)
    else:
        _copy_digits(*text, ids, np.array(shapes), table, state, rows, shape_places, short, long)
    return [
        Copied(
            rows[cell : cell + size] if len(rows) else None,
            shape_places[cell : cell + size] if group in varied else None,
            np.ndarray((size, shorts), np.uint16, short, 2 * at_short).T.copy(),
            np.ndarray((size, longs), np.uint64, long, 8 * at_long).T,
        )
        for group, (size, (shorts, longs, _), (cell, at_short, at_long)) in enumerate(
            zip(sizes, firsts, groups, strict=True)
        )
    ]
