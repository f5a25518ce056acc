"""The cells of a chunk that share a layout, with their digits copied out."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from datenorm.reading.calendars import WIDER, gregorian_days, weekday_bits
from datenorm.reading.kernels.masking import BLOCK_BYTES, PAD, Text
from datenorm.reading.shapes.compiled import Shape, Slot
from datenorm.reading.shapes.layouts import FieldAssignment, Layout

Places = np.ndarray | slice
_ALL = slice(None)
_FULL = ("DMY", "MDY", "YMD")
_NUMBERED = {"YWD": (53, 7), "YD": (1, 366)}  # the most that stands in the places of the month and the day


@dataclass(eq=False)
class Group:
    layout: Layout
    shapes: list[Shape]
    size: int
    rows: np.ndarray | slice  # in the chunk
    shape_ids: np.ndarray | None  # None if there is one shape
    weights: np.ndarray | None  # how many cells each stands for, in a dictionary column
    slots: dict[str, np.ndarray]
    _possible: dict[str | None, np.ndarray] = field(default_factory=dict)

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

    def fields(self, assignment: FieldAssignment, places: Places = _ALL) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Year, month and day as written; 1 for those that are not."""
        year = self.slots[assignment.year][places]
        month, day = (self.slots[name][places] if name else np.ones(len(year), np.uint8) for name in assignment[2:4])
        return year, month, day

    def keys(self, places: Places) -> np.ndarray:
        """A number for each of these cells, the same for those with the same date."""
        year, month, day = self.fields(self.layout.assignments[0], places)
        return (year.astype(np.int32) * 100 + month) * 1000 + day

    def signed(self) -> np.ndarray:
        """The whole part of bare numbers."""
        whole = self.slots["whole"]
        whole = np.minimum(whole, 2**63 - 1).view(np.int64) if whole.dtype == np.uint64 else whole.astype(np.int64)
        return whole if all(shape.sign > 0 for shape in self.shapes) else whole * self.signs()

    def signs(self) -> Any:
        return self.by_shape([shape.sign for shape in self.shapes], np.int16)

    def weekdays(self, places: Places = _ALL) -> Any:
        """A bit for each day that the written weekday can be; all of them if none is written."""
        bits = self.by_shape([shape.meanings.weekdays for shape in self.shapes], np.uint8)
        return bits[places] if np.ndim(bits) else bits

    def _in_range(self, assignment: FieldAssignment, calendar: str | None) -> np.ndarray:
        year, month, day = self.fields(assignment)
        last_month, last_day = _NUMBERED.get(assignment.order) or WIDER.get(calendar or "", (12, 31))
        possible = (month - 1 < last_month) & (day - 1 < last_day)  # zero wraps round to a large number
        if assignment.year_width == 3:
            possible &= year < 150
        elif assignment.year_width == 4 and (
            self.layout.is_bare or self.layout.family.is_terse or not assignment.month
        ):
            # Nothing but its size shows that these digits are a year.
            possible &= ((year >= 1300) & (year < 2700)) | ((year == 9999) & bool(assignment.day))
        if "fraction" in self.slots and "second" not in self.slots:
            possible &= self.slots["fraction"] == 0
        return possible

    def possible_in(self, calendar: str | None) -> np.ndarray:
        """For each cell, a bit for each assignment whose month and day are in range."""
        calendar = calendar if calendar in WIDER else None
        if calendar not in self._possible:
            bits = np.zeros(self.size, np.uint8)
            for index, assignment in enumerate(self.layout.assignments):
                bits |= self._in_range(assignment, calendar).view(np.uint8) * np.uint8(1 << index)
            self._possible[calendar] = bits
        return self._possible[calendar]

    @property
    def possible(self) -> np.ndarray:
        return self.possible_in(None)

    def placeholders(self) -> np.ndarray | None:
        """Where a system wrote zeros or nines for want of a date: `0000-00-00`, `1/0/1900`, `99999999`, `0`."""
        if self.layout.corrected or self.possible.all():
            return None
        found = np.zeros(self.size, bool)
        if self.layout.digits:
            found = (self.slots["whole"] == 0) & (self.slots["decimals"] == 0)
        for year, month, day in (self.fields(each) for each in self.layout.assignments if each.order in _FULL):
            found |= (day == 0) & (((month == 0) & (year == 0)) | ((month == 1) & (year == 1900)))
            found |= (day == 99) & (month == 99) & ((year == 99) | (year == 9999))
        found &= self.possible == 0
        return found if found.any() else None

    def fits_weekday(self, days: np.ndarray) -> np.ndarray:
        return weekday_bits(days) & self.weekdays() != 0

    def agreeing(self, full_years: np.ndarray) -> np.ndarray:
        """Like `possible`, for the assignments that the written weekday fits. `full_years` is for two-digit ones."""
        bits = np.zeros(self.size, np.uint8)
        for index, assignment in enumerate(self.layout.assignments):
            year, month, day = self.fields(assignment)
            days, exists = gregorian_days(full_years.take(year) if assignment.year_width == 2 else year, month, day)
            bits |= (exists & self.fits_weekday(days)).view(np.uint8) * np.uint8(1 << index)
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
