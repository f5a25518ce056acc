"""Sort cells into groups, and copy their digits into a column of numbers for each field."""

import functools
import struct
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from datenorm.jit import Buffers, Bytes, Int32s, Int64s, UInt16s, kernel
from datenorm.jit.primitives import BLOCK, pick_numbers
from datenorm.reading.kernels.text import Text, cell_at, evenly_spaced

# Where a field's digits end in its cell, how many they are, and the number to add, as for a month's name.
Field = tuple[int, int, int]
# The kernel's table has each shape's runs. A run is read at once: up to eight short fields that lie in one block.
_RUN_FIELDS = 8
_START, _COUNT, _PICKS, _RUN = 0, 1, 2, 14
_GROUP, _PLACE, _RUNS, _STOP, _SHAPE = range(5)  # a shape: its group, its place there, its part of the table
_NEXT_CELL, _NEXT_SHORT, _STATE = range(3)  # a group: where its next cell goes in each output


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

    short: tuple[Field, ...]
    long: tuple[Field, ...]
    table: bytes  # of the short fields

    @classmethod
    def of(cls, short: Sequence[Field], long: Sequence[Field]) -> DigitPlaces:
        runs: list[list[Field]] = []
        for field in short:
            if not runs or len(runs[-1]) == _RUN_FIELDS or len(_span([*runs[-1], field])) > BLOCK:
                runs.append([])
            runs[-1].append(field)
        return cls(tuple(short), tuple(long), b"".join(map(_run, runs)))


class Copied(NamedTuple):
    """The cells of one group."""

    rows: np.ndarray | None  # None if it has them all
    places: np.ndarray | None  # of each cell's shape among the group's; None if it has one
    short: np.ndarray  # a row of uint16 for each field
    long: list[np.ndarray]  # unsigned numbers, for each field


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
        while entry < shapes[shape + _STOP]:
            # All eight numbers are written, and the next run overwrites those that this one has no use for.
            pick_numbers(short, at, data, start + table[entry + _START], table, entry + _PICKS)
            at, entry = at + table[entry + _COUNT], entry + _RUN
        groups[group + _NEXT_CELL], groups[group + _NEXT_SHORT] = cell + 1, at
    return size


@kernel(nanos=2000)
def _copy_run(size: int, data: Bytes, first: int, step: int, run: Int32s, short: UInt16s) -> int:
    """The same for cells that are evenly spaced and have one shape, of one run."""
    start, count = first + run[_START], run[_COUNT]
    for row in range(size):
        pick_numbers(short, row * count, data, start + row * step, run, _PICKS)
    return size


@functools.lru_cache(maxsize=1 << 12)
def _with_limbs(places: DigitPlaces, limbs: tuple[int, ...]) -> DigitPlaces:
    """With each long field cut into so many short ones, its limbs, the highest first."""
    cut = [
        (end - 4 * limb, min(max(width - 4 * limb, 0), 4), 0 if limb else added)
        for (end, width, added), count in zip(places.long, limbs, strict=True)
        for limb in reversed(range(count))
    ]
    return DigitPlaces.of([*places.short, *cut], ())


def _limbs_of(alike: Sequence[DigitPlaces]) -> tuple[int, ...]:
    """How many limbs each long field needs in these shapes. One that none of them writes needs none."""
    by_field = zip(*(each.long for each in alike), strict=True)
    return tuple(max(-(-width // 4) or int(added > 0) for _, width, added in each) for each in by_field)


def _joined(limbs: np.ndarray, counts: tuple[int, ...]) -> Iterator[np.ndarray]:
    """The long fields, from a row for each limb of each."""
    rows = iter(limbs)
    for count in counts:
        numbers = next(rows).astype(np.uint32 if count <= 2 else np.uint64) if count else np.zeros(limbs.shape[1], "u1")
        for _ in range(count - 1):
            numbers *= 10_000
            numbers += next(rows)
        yield numbers


class _GroupFields(NamedTuple):
    shorts: int  # how many short fields its shapes have
    limbs: tuple[int, ...]  # for each long one
    width: int  # the numbers that are read of each cell
    has_several_shapes: bool


class DigitTable(NamedTuple):
    """Where the digits of some groups of shapes are, as the kernel takes it."""

    runs: np.ndarray
    shapes: np.ndarray  # a row for each, group after group
    groups: list[_GroupFields]

    @classmethod
    def of(cls, members: Sequence[Sequence[DigitPlaces]]) -> DigitTable:
        """The shapes of a group have the same numbers of fields."""
        runs, shapes, groups, entry = list[bytes](), list[int](), list[_GroupFields](), 0
        for group, alike in enumerate(members):
            shorts, limbs = len(alike[0].short), _limbs_of(alike) if alike[0].long else ()
            groups.append(_GroupFields(shorts, limbs, shorts + sum(limbs), len(alike) > 1))
            for place, each in enumerate(alike):
                runs.append((_with_limbs(each, limbs) if limbs else each).table)
                shapes += _STATE * group, place, entry, (entry := entry + len(runs[-1]) // 4)
        return cls(np.frombuffer(b"".join(runs), np.int32), np.array(shapes).reshape(-1, _SHAPE), groups)


def copy_digits(
    text: Text, ids: np.ndarray, counts: Sequence[int], in_table: Sequence[int], table: DigitTable
) -> dict[int, Copied]:
    """The cells of each group, in the order in which the groups first occur.

    `ids` has each cell's shape. For each of those, `counts` has its cells and `in_table` its row of `table.shapes`.
    """
    shapes = table.shapes.take(in_table, axis=0)
    owners = shapes[:, _GROUP] // _STATE
    sizes, starts, cell, at = np.bincount(owners, counts).astype(int).tolist(), [], 0, 0
    for size, fields in zip(sizes, table.groups, strict=True):
        starts.append((cell, at))
        cell, at = cell + size, at + size * fields.width + _RUN_FIELDS
    rows = np.empty(text.size * (len(sizes) > 1), np.int32)
    places, numbers = np.empty(text.size * (len(table.shapes) > len(sizes)), np.int32), np.empty(at, np.uint16)
    if len(shapes) == 1 and len(table.runs) == _RUN and (spaced := evenly_spaced(text)):
        _copy_run(text.size, *spaced, table.runs, numbers)
    elif len(table.runs) or len(shapes) > 1:
        state = np.fromiter(chain.from_iterable(starts), np.int64)
        _copy_digits(*text, ids, shapes.ravel(), table.runs, state, rows, places, numbers)
    copied = {}
    for group in dict.fromkeys(owners.tolist()):
        (shorts, limbs, width, has_several_shapes), (cell, at), size = table.groups[group], starts[group], sizes[group]
        by_field, own = np.ndarray((size, width), np.uint16, numbers, 2 * at).T, slice(cell, cell + size)
        copied[group] = Copied(
            rows[own] if len(rows) else None,
            places[own] if has_several_shapes else None,
            by_field[:shorts].copy(),
            list(_joined(by_field[shorts:], limbs)) if limbs else [],
        )
    return copied
