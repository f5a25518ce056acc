"""The cells of a chunk that share a layout, with their digits copied out."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from datenorm.reading.calendars import gregorian_days, weekday_bits
from datenorm.reading.layouts import Cut, Layout, Shape
from datenorm.reading.shapes import PAD, ZERO, Text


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

    def fields(self, cut: Cut) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Year, month and day as written; 1 for those that are not."""
        year, month, day = (self.slots[name] if name else np.ones(self.size, np.uint8) for name in cut[1:4])
        return year, month, day

    def _in_range(self, cut: Cut) -> np.ndarray:
        year, month, day = self.fields(cut)
        last_month, last_day = {"YWD": (53, 7), "YD": (1, 366)}.get(cut.order, (12, 31))
        possible = (month - 1 < last_month) & (day - 1 < last_day)  # zero wraps round to a large number
        if cut.year_width == 3:
            possible &= year < 150
        elif cut.year_width == 4 and (self.layout.bare or self.layout.family.endswith("digits") or not cut.month):
            # Nothing but its size shows that these digits are a year.
            possible &= ((year >= 1300) & (year < 2700)) | ((year == 9999) & bool(cut.day))
        if "fraction" in self.slots and "second" not in self.slots:
            possible &= self.slots["fraction"] == 0
        return possible

    @functools.cached_property
    def possible(self) -> np.ndarray:
        """For each cell, a bit for each cut whose month and day are in range."""
        bits = np.zeros(self.size, np.uint8)
        for index, cut in enumerate(self.layout.cuts):
            bits |= self._in_range(cut).view(np.uint8) * np.uint8(1 << index)
        return bits

    def fits_weekday(self, days: np.ndarray) -> np.ndarray:
        return weekday_bits(days) & self.by_shape([shape.weekdays for shape in self.shapes], np.uint8) != 0

    def weekday_years(self, cut: Cut) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each full year that a cut could mean, and where the written weekday fits it."""
        written, month, day = self.fields(cut)
        for century in (1900, 2000) if cut.year_width == 2 else (0,):
            year = written.astype(np.uint16) + century
            days, exists = gregorian_days(year, month, day)
            yield year, exists & self.fits_weekday(days)

    @functools.cached_property
    def agreeing(self) -> np.ndarray:
        """Like `possible`, for the cuts that the written weekday fits."""
        bits = np.zeros(self.size, np.uint8)
        for index, cut in enumerate(self.layout.cuts):
            for _, fitting in self.weekday_years(cut):
                bits |= fitting.view(np.uint8) * np.uint8(1 << index)
        return bits

    def orders(self, bits: int) -> tuple[str, ...]:
        return tuple(cut.order for index, cut in enumerate(self.layout.cuts) if bits >> index & 1)


def _copy_digits(group: Group, place: int, data: np.ndarray, starts: np.ndarray | int) -> np.ndarray:
    """One slot's number in each cell. `starts` is where each cell starts, or the width that they all have."""
    ends, widths, values = zip(*(shape.slots[place] for shape in group.shapes), strict=True)
    widest, narrowest = max(widths), min(widths)
    digits = max(widest, len(str(max(values))))
    dtype = np.uint8 if digits <= 2 else np.uint16 if digits <= 4 else np.uint32 if digits <= 9 else np.uint64
    number = np.zeros(group.size, dtype)
    if widest:
        end, width = group.by_shape(ends, np.intp), group.by_shape(widths, np.uint8)
        at, first = (starts, PAD + int(end)) if np.ndim(end) == 0 else (starts + end, PAD)
        for back in range(widest, 0, -1):
            shifted = data[first - back :]
            digit = (shifted[::at][: group.size] if isinstance(at, int) else shifted.take(at, mode="wrap")) - ZERO
            if back > narrowest:
                digit *= (width >= back).view(np.uint8)
            number *= 10
            number += digit
    if any(values):
        number += group.by_shape(values, dtype)
    return number


def groups_of(text: Text, shapes: list[Shape], ids: np.ndarray | None, weights: np.ndarray | None) -> list[Group]:
    cells = len(text.offsets) - 1
    members: dict[Layout, dict[Shape, int]] = {}
    places = [members.setdefault(s.layout, {}).setdefault(s, len(members[s.layout])) for s in shapes]
    all_rows: list[np.ndarray | slice] = [slice(None)]
    if ids is not None and len(members) > 1:
        numbers = {layout: number for number, layout in enumerate(members)}
        layout_ids = np.array([numbers[s.layout] for s in shapes], np.min_scalar_type(len(members))).take(ids)
        ordered = np.argsort(layout_ids, kind="stable")  # a radix sort, on numbers this small
        all_rows = list(np.split(ordered, np.bincount(layout_ids).cumsum()[:-1]))
    place_of = np.array(places, np.intp)
    groups = []
    for (layout, alike), rows in zip(members.items(), all_rows, strict=True):
        size = cells if isinstance(rows, slice) else len(rows)
        shape_ids = place_of.take(ids[rows]) if ids is not None and len(alike) > 1 else None
        group = Group(layout, list(alike), size, rows, shape_ids, None if weights is None else weights[rows], {})
        if layout.slots:
            starts = int(text.offsets[1]) if ids is None else text.offsets[:-1][rows].astype(np.intp)
            group.slots = {name: _copy_digits(group, i, text.data, starts) for i, name in enumerate(layout.slots)}
        groups.append(group)
    return groups
