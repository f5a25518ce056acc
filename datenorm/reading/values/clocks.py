"""The time of day."""

from typing import NamedTuple

import numpy as np

from datenorm.reading.calendars import LAST_DAY, SECOND
from datenorm.reading.shapes.groups import Group, Places
from datenorm.reading.statuses import Reason
from datenorm.reading.values.part import Part
from datenorm.reading.values.zones import RowZones, read_zone

_DAY = 86_400
_EITHER = 98  # in place of an hour


class RowTimes(NamedTuple):
    """The time of day that another column gives each cell."""

    reasons: np.ndarray  # LAYOUT for those that are read
    nanos: np.ndarray
    decimals: np.ndarray
    zones: RowZones  # those that are written with the times

    @property
    def are_read(self) -> np.ndarray:
        return self.reasons == int(Reason.LAYOUT)

    def take(self, rows: Places) -> RowTimes:
        return RowTimes(self.reasons[rows], self.nanos[rows], self.decimals[rows], self.zones.take(rows))


def _hours(part: Part, group: Group) -> np.ndarray:
    hour = group.slots["hour"]
    if all(shape.meanings.periods[0] < 0 for shape in group.shapes):
        return hour
    found = []
    for sense in (0, 1)[: 1 + any(shape.meanings.periods[0] != shape.meanings.periods[1] for shape in group.shapes)]:
        starts = group.by_shape([shape.meanings.periods[sense] + 1 for shape in group.shapes], np.int16)
        found.append(_HOURS.take(starts * 100 + hour))
    part.refuse((found[0] != found[-1]) | (found[0] == _EITHER), Reason.OPEN_WORD)
    return found[0]


def _hour_table() -> np.ndarray:
    """For no day period and for each one's first hour: what each written hour means, or 99 for nothing."""
    written, start = np.arange(100), np.arange(24)[:, None]
    within = (start + (written - start) % 12) % 24
    table = np.where((written <= 12) | (within == written), within, 99)
    # AM and PM have sharp edges. "At night" has none: 7 o'clock may be either end of it.
    table[(start % 12 != 0) & (written <= 12) & ((written - start + 1) % 12 < 2)] = _EITHER
    return np.vstack([written, table]).astype(np.uint8).ravel()


_HOURS = _hour_table()


def read_clock(part: Part, group: Group, timezone: str | None) -> None:
    hour, slots = _hours(part, group), group.slots
    seconds, impossible = hour.astype(np.int32), hour > 24
    for name in ("minute", "second"):
        seconds *= 60
        if name in slots:
            seconds += slots[name]
            impossible |= slots[name] > 59
    part.nanos = seconds.astype(np.int64)
    part.nanos *= SECOND
    if "fraction" in slots:
        part.decimals = group.widths("fraction")
        part.nanos += slots["fraction"].astype(np.uint32, copy=False) * 10 ** (9 - part.decimals.astype(np.uint32))
    if hour.max() == 24 or impossible.any():  # 24:00 is the end of its day
        midnight = (part.nanos == _DAY * SECOND) & (part.days < LAST_DAY) & ~impossible
        impossible |= (hour == 24) & ~midnight
        part.days = part.days + midnight
        part.nanos[midnight | impossible] = 0
        part.refuse(impossible, Reason.NO_SUCH_TIME)
    read_zone(part, group, timezone)
