"""All that the judge is given about one column."""

import functools
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from datenorm.reading.calendars import gregorian_days, in_range, numbered_days
from datenorm.reading.evidence.countries import Country
from datenorm.reading.evidence.counts import CellClass, Evidence, Proofs
from datenorm.reading.evidence.headers import Header, read_header
from datenorm.reading.evidence.rows import Rows
from datenorm.reading.evidence.samples import Sample
from datenorm.reading.judge.rules import ColumnRules
from datenorm.reading.kernels.counting import first_places
from datenorm.reading.locales import Preference, preference_of
from datenorm.reading.options import Options
from datenorm.reading.shapes.family import Family


class Context(Struct, frozen=True):
    """What is known of a column from outside its cells."""

    header: str = ""
    path: str = ""
    year: int | None = None  # the present, for the century window
    neighbours: Mapping[str, Proofs] = {}  # by column
    dataset: Mapping[str, dict[str, int]] = {}
    dataset_source: str = ""  # a file that holds some of those proofs
    rows: Rows | None = None
    from_1904: bool = False  # it is in a workbook that counts its days from 1904
    decided: ColumnRules | None = None  # rules that are given, so that nothing is judged


class Written(NamedTuple):
    """Some values as one order reads them."""

    year: np.ndarray
    month: np.ndarray
    day: np.ndarray
    short: np.ndarray  # whether the year has two digits
    fits: np.ndarray  # whether the month and the day are in range

    def take(self, places: np.ndarray) -> Written:
        return Written(*(each[places] for each in self))

    def full_years(self, first: int) -> np.ndarray:
        """With two-digit years in the hundred that start at `first`."""
        return np.where(self.short, first + (self.year - first) % 100, self.year)

    def days(self, order: str, years: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Since 1970, and whether each date exists."""
        fields = years, self.month.astype(np.uint16), self.day.astype(np.uint16)
        days, exists = numbered_days(order, *fields) if order in ("YWD", "YD") else gregorian_days(*fields)
        return days, exists & self.fits


class Dates(NamedTuple):
    """Some values as they are likeliest to be read."""

    reading: Written
    order: str
    years: np.ndarray  # in full
    exist: np.ndarray
    foreign: bool  # the years are those of another calendar


class DistinctValues(Struct):
    """The distinct values of some classes of cells, in the order of their rows."""

    readings: dict[str, Written]
    weekdays: np.ndarray
    classes: list[CellClass]
    class_ids: np.ndarray

    def __len__(self) -> int:
        return len(self.weekdays)

    def as_each(self, orders: list[str]) -> Written:
        """With an order for each class."""
        if len(set(orders)) == 1:
            return self.readings[orders[0]]
        chosen = np.array([list(self.readings).index(order) for order in orders])[self.class_ids]
        return Written(*(np.choose(chosen, fields) for fields in zip(*self.readings.values(), strict=True)))

    def as_first(self) -> Written:
        return self.as_each([layout.assignments[0].order for layout, _ in self.classes])

    def text(self, place: int) -> str:
        """One value as it is written, but for its padding and its time of day."""
        layout = self.classes[self.class_ids[place]].layout
        order = layout.assignments[0].order
        year, month, day = (int(each[place]) for each in self.readings[order][:3])
        fields = {"Y": f"{year:02}", "M": f"{month:02}", "W": f"W{month:02}", "D": f"{day:02}"}
        return (layout.family.separator or "-" * (not layout.family.digits)).join(fields[each] for each in order)


def values_of(
    samples: Mapping[CellClass, Sample], calendar: str | None = None, limit: int | None = None
) -> DistinctValues:
    """`calendar` is the stated one, whose months may be longer or more. `limit` is for each class."""
    classes = sorted(samples, key=lambda each: samples[each].rows[0])
    taken = [samples[each].take(slice(limit)) for each in classes]
    class_ids = np.repeat(np.arange(len(classes)), [len(sample.rows) for sample in taken])
    orders = list(dict.fromkeys(each.order for layout, _ in classes for each in layout.assignments))
    table, keys, start = np.zeros((len(orders), 5, len(class_ids)), np.int32), [], 0
    for (layout, fitting), sample in zip(classes, taken, strict=True):
        here = slice(start, start := start + len(sample.rows))
        keys.append(sample.keys * np.int64(len(orders)) + orders.index(layout.assignments[0].order))
        for place, assignment in enumerate(layout.assignments):
            fields, columns = sample.values[:, 3 * place : 3 * place + 3].T, table[orders.index(assignment.order)]
            columns[:3, here], columns[3, here] = fields, assignment.year_width == 2
            columns[4, here] = in_range(fields[1], fields[2], calendar) if calendar else assignment.order in fitting
    by_row = np.argsort(np.concatenate([sample.rows for sample in taken]))
    kept = by_row[first_places(np.concatenate(keys)[by_row])]
    readings = {
        order: Written(year, month, day, short == 1, fits == 1)
        for order, (year, month, day, short, fits) in zip(orders, table[:, :, kept], strict=True)
    }
    weekdays = np.concatenate([sample.values[:, -1] for sample in taken])
    return DistinctValues(readings, weekdays[kept], classes, class_ids[kept])


class ColumnFacts(Struct, dict=True):
    evidence: Evidence
    options: Options
    context: Context
    now: int

    @functools.cached_property
    def header(self) -> Header:
        return read_header(self.context.header)

    @functools.cached_property
    def preference(self) -> Preference:
        return preference_of(self.options.locale)

    @property
    def countries(self) -> dict[Country, str]:
        """Those that its table seems to be from, and a column that shows each."""
        return self.context.rows.countries if self.context.rows else {}

    @functools.cached_property
    def families(self) -> dict[Family, dict[CellClass, Sample]]:
        """The samples of each family. Corrected cells are left out, as they are no evidence."""
        found: dict[Family, dict[CellClass, Sample]] = {}
        for cell_class, sample in self.evidence.dates.items():
            if not cell_class.layout.corrected:
                found.setdefault(cell_class.layout.family, {})[cell_class] = sample
        return dict(sorted(found.items()))
