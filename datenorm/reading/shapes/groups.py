"""The cells of a chunk that share a layout, with their digits copied out."""

import functools
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from datenorm.reading.calendars import gregorian_days, weekday_bits
from datenorm.reading.kernels.masking import BLOCK_BYTES, PAD, Text
from datenorm.reading.shapes.compiled import Shape, Slot
from datenorm.reading.shapes.layouts import FieldAssignment, Layout


@dataclass(eq=False)
class Group:
    layout: Layout
    shapes: list[Shape]
    size: int
    rows: np.ndarray | slice  # in the chunk
    shape_ids: np.ndarray | None  # None if there is one shape
    weights: np.ndarray | None  # how many cells each stands for, in a dictionary column
    slots: dict[str, np.ndarray]

    def by_shape(self, values: Sequence[Any], dtype: type = np.int32) -> Any:
        """One value a shape, spread over the cells; a scalar if they are all the same."""
        if self.shape_ids is None or values.count(values[0]) == len(values):
            return dtype(values[0])
        return np.array(values, dtype).take(self.shape_ids)

    def widths(self, slot: str) -> Any:
        place = self.layout.slots.index(slot)
        return self.by_shape([shape.slots[place].width for shape in self.shapes], np.uint8)

    def count(self, where: np.ndarray | None = None) -> int:
        if self.weights is not None:
            return int(self.weights.sum(where=True if where is None else where))
        return self.size if where is None else int(np.count_nonzero(where))

    def histogram(self, values: np.ndarray, bins: int) -> np.ndarray:
        return np.bincount(values, self.weights, bins).astype(np.int64, copy=False)

    def fields(self, assignment: FieldAssignment) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Year, month and day as written; 1 for those that are not."""
        year, month, day = (self.slots[name] if name else np.ones(self.size, np.uint8) for name in assignment[1:4])
        return year, month, day

    def _in_range(self, assignment: FieldAssignment) -> np.ndarray:
        year, month, day = self.fields(assignment)
        last_month, last_day = {"YWD": (53, 7), "YD": (1, 366)}.get(assignment.order, (12, 31))
        possible = (month - 1 < last_month) & (day - 1 < last_day)  # zero wraps round to a large number
        if assignment.year_width == 3:
            possible &= year < 150
        elif assignment.year_width == 4 and (self.layout.bare or self.layout.family.is_terse or not assignment.month):
            # Nothing but its size shows that these digits are a year.
            possible &= ((year >= 1300) & (year < 2700)) | ((year == 9999) & bool(assignment.day))
        if "fraction" in self.slots and "second" not in self.slots:
            possible &= self.slots["fraction"] == 0
        return possible

    @functools.cached_property
    def possible(self) -> np.ndarray:
        """For each cell, a bit for each assignment whose month and day are in range."""
        bits = np.zeros(self.size, np.uint8)
        for index, assignment in enumerate(self.layout.assignments):
            bits |= self._in_range(assignment).view(np.uint8) * np.uint8(1 << index)
        return bits

    def fits_weekday(self, days: np.ndarray) -> np.ndarray:
        return weekday_bits(days) & self.by_shape([shape.meanings.weekdays for shape in self.shapes], np.uint8) != 0

    def weekday_years(self, assignment: FieldAssignment) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each full year that an assignment could mean, and where the written weekday fits it."""
        written, month, day = self.fields(assignment)
        for century in (1900, 2000) if assignment.year_width == 2 else (0,):
            year = written.astype(np.uint16) + century
            days, exists = gregorian_days(year, month, day)
            yield year, exists & self.fits_weekday(days)

    @functools.cached_property
    def agreeing(self) -> np.ndarray:
        """Like `possible`, for the assignments that the written weekday fits."""
        bits = np.zeros(self.size, np.uint8)
        for index, assignment in enumerate(self.layout.assignments):
            for _, fitting in self.weekday_years(assignment):
                bits |= fitting.view(np.uint8) * np.uint8(1 << index)
        return bits

    def orders(self, bits: int) -> tuple[str, ...]:
        return tuple(assignment.order for index, assignment in enumerate(self.layout.assignments) if bits >> index & 1)


def _word_size(digits: int) -> int:
    return 2 if digits <= 2 else 4 if digits <= 4 else -(-digits // 8) * 8


def _number(group: Group, slots: Sequence[Slot], data: np.ndarray, end: int, step: int) -> np.ndarray:
    """One slot's number in each cell. The first ends at byte `end` of `data`, and each next one `step` further.

    Two, four or eight digits are loaded as one word, and neighbours are merged by one multiplication each round.
    """
    _, widths, values = zip(*slots, strict=True)
    longest = max(*widths, len(str(max(values))))
    dtype = np.uint8 if longest <= 2 else np.uint16 if longest <= 4 else np.uint32 if longest <= 9 else np.uint64
    size = min(_word_size(max(widths)), 8)
    number = group.by_shape(values, dtype)
    for done in range(0, max(widths), size):
        word = np.ndarray(group.size, f"<u{size}", data, end - done - size, (step,)).copy()
        wanted = {width: (b"\x0f" * min(width - done, size)).rjust(size, b"\0") for width in set(widths)}
        masks = {width: int.from_bytes(mask, "little") for width, mask in wanted.items()}
        word &= group.by_shape([masks[width] for width in widths], word.dtype.type)
        for merged in (1, 2, 4)[: size.bit_length() - 1]:
            if merged > 1:
                word &= 0x00FF00FF00FF00FF >> 64 - 8 * size if merged == 2 else 0x0000FFFF0000FFFF
            word *= (10**merged << 8 * merged) + 1
            word >>= 8 * merged
        digits = word.astype(dtype, copy=False)
        number = number + digits * 10**done if done else number + digits if any(values) else digits
    return number if np.ndim(number) else np.full(group.size, number)


class _SlotRun(NamedTuple):
    """Slots that keep their distance from each other in every shape of a group, and so are fetched together."""

    group: Group
    slots: dict[str, tuple[Slot, ...]]
    first: int  # in the group's first shape
    starts: np.ndarray
    fetched: np.ndarray


def _slots_of(group: Group) -> dict[str, tuple[Slot, ...]]:
    return dict(zip(group.layout.slots, zip(*(shape.slots for shape in group.shapes), strict=True), strict=True))


def _slot_runs(group: Group, starts: np.ndarray) -> Iterator[_SlotRun]:
    alike: dict[tuple[int, ...], dict[str, tuple[Slot, ...]]] = {}
    for name, slots in _slots_of(group).items():
        if any(slot.width for slot in slots):
            alike.setdefault(tuple(slot.end - slots[0].end for slot in slots), {})[name] = slots
        else:
            group.slots[name] = _number(group, slots, starts, 0, 0)
    for shifts, members in alike.items():
        first = min(slots[0].end - _word_size(max(slot.width for slot in slots)) for slots in members.values())
        length = max(slots[0].end for slots in members.values()) - first
        at = starts + group.by_shape([PAD + first + shift for shift in shifts], np.intp)
        yield _SlotRun(group, members, first, at, np.empty(group.size, f"V{length}"))


def _copy_digits(slot_runs: list[_SlotRun], data: np.ndarray) -> None:
    """The groups take turns over each part of the text, so that it is brought into the cache once."""
    parts = len(data) // BLOCK_BYTES + 1 if 1 < len(slot_runs) < 50 else 1
    for part in range(parts):
        for *_, starts, fetched in slot_runs:
            rows = slice(len(starts) * part // parts, len(starts) * (part + 1) // parts)
            windows = np.ndarray(len(data) - fetched.itemsize + 1, fetched.dtype, data, strides=(1,))
            fetched[rows] = windows[starts[rows]]
    for group, members, first, _, fetched in slot_runs:
        for name, slots in members.items():
            group.slots[name] = _number(group, slots, fetched, slots[0].end - first, fetched.itemsize)


def _rows_of_each(layout_ids: list[int], ids: np.ndarray) -> list[np.ndarray]:
    """The rows of each layout, given the layout of each shape and the shape of each cell."""
    small = np.min_scalar_type(max(layout_ids))
    of_cells = np.array(layout_ids, small).take(ids)
    ordered = np.argsort(of_cells, kind="stable")  # a radix sort, on numbers this small
    firsts = [bisect_left(ordered, layout, key=of_cells.item) for layout in range(1, max(layout_ids) + 1)]
    return np.split(ordered, firsts)


def groups_of(text: Text, shapes: list[Shape], ids: np.ndarray | None, weights: np.ndarray | None) -> list[Group]:
    members: dict[Layout, dict[Shape, int]] = {}
    places = [(alike := members.setdefault(shape.layout, {})).setdefault(shape, len(alike)) for shape in shapes]
    numbers = {layout: number for number, layout in enumerate(members)}
    all_rows: Sequence[np.ndarray | slice] = [slice(None)]
    if ids is not None and len(members) > 1:
        all_rows = _rows_of_each([numbers[shape.layout] for shape in shapes], ids)
    place_of, starts = np.array(places, np.min_scalar_type(max(places))), text.offsets[:-1]
    groups, slot_runs = list[Group](), list[_SlotRun]()
    for (layout, alike), rows in zip(members.items(), all_rows, strict=True):
        size = len(starts if isinstance(rows, slice) else rows)
        shape_ids = place_of.take(_at(ids, rows)) if ids is not None and len(alike) > 1 else None
        groups.append(Group(layout, list(alike), size, rows, shape_ids, None if weights is None else weights[rows], {}))
        if ids is None:  # one shape: each field stands at a fixed stride
            for name, slots in _slots_of(groups[0]).items():
                groups[0].slots[name] = _number(groups[0], slots, text.data, PAD + slots[0].end, int(text.offsets[1]))
        elif layout.slots:
            slot_runs += _slot_runs(groups[-1], _at(starts, rows))
    _copy_digits(slot_runs, text.data)
    return groups


def _at(values: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
    return values if isinstance(rows, slice) else values.take(rows, mode="clip")  # quicker than indexing
