"""Dates that count from a reference: `3 days ago`, and `Mar 14`, which takes its year from it."""

import datetime as dt
from typing import Any, NamedTuple

import numpy as np

from datenorm.reading.calendars import DAY, FIRST_DAY, LAST_DAY, SECOND, epoch_day, exact_years, gregorian_days
from datenorm.reading.kernels.iso import NO_OFFSET
from datenorm.reading.periods import add_months
from datenorm.reading.shapes.groups import Group, Places
from datenorm.reading.shapes.phrases import Unit
from datenorm.reading.statuses import Reason
from datenorm.reading.values.part import Part

UNKNOWN = -1  # in place of a reference's time of day
_MOST_YEARS_BACK = 8  # from one 29 February to the next


class References(NamedTuple):
    """The moment that each cell counts from, by the wall clock of its zone. Each field may be one value for all."""

    known: Any
    days: Any
    nanos: Any
    offsets: Any

    @classmethod
    def at(cls, moment: dt.date) -> References:
        days = epoch_day(moment)
        if not isinstance(moment, dt.datetime):
            return cls(True, days, UNKNOWN, NO_OFFSET)
        nanos = ((moment.hour * 60 + moment.minute) * 60 + moment.second) * SECOND
        offset = moment.utcoffset()
        return cls(True, days, nanos, NO_OFFSET if offset is None else offset // dt.timedelta(minutes=1))

    def take(self, rows: Places) -> References:
        return References(*(each[rows] if np.ndim(each) else each for each in self))


def yearless_days(
    part: Part, month: np.ndarray, day: np.ndarray, reference: References
) -> tuple[np.ndarray, np.ndarray]:
    """The latest such dates that are not after the reference's day, and whether there are any."""
    part.refuse(np.logical_not(reference.known), Reason.NO_REFERENCE)
    years = np.broadcast_to(exact_years(np.asarray(reference.days)), len(month))
    days, found = np.zeros(len(month), np.int32), np.zeros(len(month), bool)
    for back in range(_MOST_YEARS_BACK + 1):
        then, exists = gregorian_days(np.maximum(years - back, 0), month, day)
        days = np.where(found, days, then)
        if (found := found | (exists & (then <= reference.days))).all():
            break
    part.assume(True, Reason.REFERENCE)
    return days, found


def read_relative(group: Group, reference: References) -> Part:
    """Count from the reference. A written time, as in `yesterday 14:05`, is left to `read_clock`."""
    part, unit = Part.of(group, Reason.REFERENCE), group.layout.unit
    part.assignments = np.zeros(group.size, np.uint8)
    part.refuse(np.logical_not(reference.known), Reason.NO_REFERENCE)
    steps = group.slots["count"] * group.by_shape([shape.step for shape in group.shapes], np.int64)
    if unit is Unit.SECONDS:
        part.refuse(np.equal(reference.nanos, UNKNOWN), Reason.NO_REFERENCE)
        steps, part.nanos = np.divmod(np.maximum(reference.nanos, 0) + steps * SECOND, DAY)
        part.offsets = np.broadcast_to(reference.offsets, group.size).astype(np.int16)
    start = np.broadcast_to(reference.days, group.size)
    days = add_months(start, steps) if unit is Unit.MONTHS else start + steps
    part.refuse((days < FIRST_DAY) | (days > LAST_DAY), Reason.NO_SUCH_DATE)
    part.days = days.astype(np.int32)
    if unit is Unit.MONTHS:
        part.qualify(True, Reason.ROUNDED)
    return part
