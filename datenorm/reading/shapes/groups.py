"""The cells of a chunk that share a layout, with their digits copied out."""

import functools
from collections.abc import Sequence
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from datenorm.reading.calendars import WIDER, gregorian_days, weekday_bits
from datenorm.reading.kernels.bounds import Bound, table_of, within_bounds
from datenorm.reading.kernels.counting import count_values, drop_repeats
from datenorm.reading.kernels.digits import DigitTable, copy_digits
from datenorm.reading.kernels.masking import Shapes
from datenorm.reading.periods import IN_A_YEAR, Grain
from datenorm.reading.shapes.compiled import Shape, short_and_long
from datenorm.reading.shapes.layouts import FieldAssignment, Layout

Places = np.ndarray | slice
_ALL = slice(None)
_FEW_SHAPES = 500
_FULL = ("DMY", "MDY", "YMD")
_NUMBERED = {"YWD": (53, 7), "YD": (1, 366)}  # the most that stands in the places of the month and the day


def _allowed(
    layout: Layout, assignment: FieldAssignment, calendar: str | None
) -> dict[str | None, tuple[int, int, int]]:
    """For each slot: its lowest and highest number, and one more."""
    order, year, month, day, year_width = assignment
    last_month, last_day = _NUMBERED.get(order) or WIDER.get(calendar or "", (12, 31))
    if layout.grains and layout.grains[0] is not Grain.MONTH:
        last_month = max(IN_A_YEAR.get(grain, 1) for grain in layout.grains)
    allowed: dict[str | None, tuple[int, int, int]] = {month: (1, last_month, 1), day: (1, last_day, 1)}
    if year_width == 3:
        allowed[year] = 0, 149, 0
    elif year_width == 4 and (layout.is_bare or layout.family.is_terse or layout.grains or not month):
        # Nothing but its size shows that these digits are a year.
        allowed[year] = 1000 if layout.is_span else 1300, 2699, 9999 if day else 1300
    return allowed


@functools.lru_cache(maxsize=1 << 12)
def _bounds(layout: Layout, calendar: str | None) -> np.ndarray:
    """What each assignment's fields may hold."""
    bounds, columns = [], short_and_long(layout.slots)[0]
    for index, assignment in enumerate(layout.assignments):
        allowed = _allowed(layout, assignment, calendar)
        if last := layout.last:  # its year may be cut short, and so be anything
            end = last.assignments[index]
            allowed = (
                _allowed(last._replace(circa=True), end._replace(year_width=end.year_width // 4 * 4), calendar)
                | allowed
            )
        bounds += [Bound(columns.index(slot), *each, 1 << index) for slot, each in allowed.items() if slot]
    return table_of(bounds)


class Group(Struct, eq=False, dict=True):
    layout: Layout
    shapes: list[Shape]
    size: int
    rows: np.ndarray | slice  # in the chunk
    shape_ids: np.ndarray | None  # None if there is one shape
    weights: np.ndarray | None  # how many cells each stands for, in a dictionary column
    slots: dict[str, np.ndarray]
    short_slots: np.ndarray  # the same memory as those of `slots` that are short, with a row for each
    _possible: dict[str | None, np.ndarray] = {}

    def take(self, places: np.ndarray) -> Group:
        """Some of its cells."""
        return Group(
            self.layout,
            self.shapes,
            len(places),
            places if isinstance(self.rows, slice) else self.rows[places],
            None if self.shape_ids is None else self.shape_ids[places],
            None if self.weights is None else self.weights[places],
            {name: values[places] for name, values in self.slots.items()},
            self.short_slots.take(places, axis=1),
        )

    def arrays(self) -> list[Any]:
        """Whatever it holds for each cell."""
        cached = [*self._possible.values(), self.__dict__.get("without_repeats")]
        return [self.rows, self.shape_ids, self.weights, *self.slots.values(), *cached]

    def last_end(self) -> Group:
        """The same cells of a range, as its last end."""
        assert self.layout.last
        return replace(self, layout=self.layout.last, shapes=[shape.last or shape for shape in self.shapes])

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
        if self.weights is not None:
            return np.bincount(values, self.weights, bins).astype(np.int64)
        (lowest, counts), every = count_values(values), np.zeros(bins, np.int64)
        every[lowest : lowest + len(counts)] = counts
        return every

    def fields(self, assignment: FieldAssignment, places: Places = _ALL) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Year, month and day as written; 1 for those that are not."""
        slots, (_, year, month, day, _) = self.slots, assignment
        years = slots[year][places]
        ones: Any = None if month and day else np.ones(len(years), np.uint16)
        return years, slots[month][places] if month else ones, slots[day][places] if day else ones

    def keys(self, places: Places) -> np.ndarray:
        """A number for each of these cells, the same for those with the same date."""
        year, month, day = self.fields(self.layout.assignments[0], places)
        return (year.astype(np.int32) * 100 + month) * 1000 + day

    @functools.cached_property
    def without_repeats(self) -> np.ndarray:
        """The places of the cells, less most of those that repeat an earlier one's date."""
        return drop_repeats(self.possible, *self.fields(self.layout.assignments[0]))

    @property
    def has_negatives(self) -> bool:
        return any(shape.sign < 0 for shape in self.shapes)

    def signed(self, places: Places = _ALL) -> np.ndarray:
        """The whole part of bare numbers."""
        whole = self.slots["whole"][places]
        whole = np.minimum(whole, 2**63 - 1).view(np.int64) if whole.dtype == np.uint64 else whole.astype(np.int64)
        return whole * np.broadcast_to(self.signs(), self.size)[places] if self.has_negatives else whole

    def signs(self) -> Any:
        return self.by_shape([shape.sign for shape in self.shapes], np.int16)

    def weekdays(self, places: Places = _ALL) -> Any:
        """A bit for each day that the written weekday can be; all of them if none is written."""
        bits = self.by_shape([shape.meanings.weekdays for shape in self.shapes], np.uint8)
        return bits[places] if np.ndim(bits) else bits

    def possible_in(self, calendar: str | None) -> np.ndarray:
        """For each cell, a bit for each assignment whose month and day are in range."""
        calendar = calendar if calendar in WIDER else None
        if calendar not in self._possible:
            every_bit = (1 << len(self.layout.assignments)) - 1
            bits = within_bounds(self.short_slots, _bounds(self.layout, calendar), every_bit)
            if "fraction" in self.slots and "second" not in self.slots:
                bits *= self.slots["fraction"] == 0
            self._possible[calendar] = bits
        return self._possible[calendar]

    @property
    def possible(self) -> np.ndarray:
        return self.possible_in(None)

    def placeholders(self) -> np.ndarray | None:
        """Where a system wrote zeros or nines for want of a date: `0000-00-00`, `1/0/1900`, `99999999`, `0`."""
        if self.layout.digits and np.count_nonzero(self.slots["whole"]) == self.size and not self.layout.assignments:
            return None
        if self.layout.corrected or np.count_nonzero(self.possible) == self.size:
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


class _Grouping(NamedTuple):
    """Some shapes, sorted into their layouts."""

    members: list[list[Shape]]
    rows: dict[Shape, int]  # of each in the table
    table: DigitTable


def _grouping(shapes: frozenset[Shape]) -> _Grouping:
    by_layout: dict[Layout, list[Shape]] = {}
    for shape in sorted(shapes, key=attrgetter("text")):
        by_layout.setdefault(shape.layout, []).append(shape)
    members = list(by_layout.values())
    rows = {shape: row for row, shape in enumerate(chain.from_iterable(members))}
    return _Grouping(members, rows, DigitTable.of([[shape.fields for shape in alike] for alike in members]))


# The batches of a column mostly have the same shapes, and to sort those is a quarter of a small batch's work.
_kept_grouping = functools.lru_cache(maxsize=64)(_grouping)


def groups_of(found: Shapes, shapes: list[Shape], weights: np.ndarray | None) -> list[Group]:
    """`shapes` has one for each key that was found. Keys that are refused share theirs."""
    members, in_table, table = (_kept_grouping if len(shapes) <= _FEW_SHAPES else _grouping)(frozenset(shapes))
    copied, groups = copy_digits(found.text, found.ids, found.counts, [in_table[each] for each in shapes], table), []
    for number, (rows, shape_ids, short, long) in copied.items():
        layout = (alike := members[number])[0].layout
        where, (short_names, long_names) = _ALL if rows is None else rows, short_and_long(layout.slots)
        slots = {name: short[place] for place, name in enumerate(short_names)}
        slots.update(zip(long_names, long, strict=True))
        weighed = None if weights is None else weights[where]
        groups.append(Group(layout, alike, short.shape[1], where, shape_ids, weighed, slots, short))
    return groups
