"""Bare numbers as times: what each kind counts, and from when."""

from typing import Any, NamedTuple

import numpy as np

from datenorm.reading.calendars import DAY, FIRST_DAY, LAST_DAY, SECOND, numbered_days

# Days since 1970, nanoseconds into the day, and whether the time exists.
Time = tuple[np.ndarray, np.ndarray, np.ndarray]


class Origin(NamedTuple):
    meaning: str
    start: int = 0  # the day that is 0, in days since 1970
    units: tuple[int, ...] = ()  # the digits below a second that it may have; none if it counts days
    digits: range = range(5, 6)  # that a date of our times has, in whole seconds or days
    in_utc: bool = False

    def has_length(self, digits: int) -> bool:
        """Whether a date of our times can have so many digits."""
        return any(digits - unit in self.digits for unit in self.units or (0,))

    def unit(self, digits: int) -> int:
        """The unit of a number of this length."""
        fitting = [unit for unit in self.units if digits - unit >= self.digits.start]
        return max(fitting, default=min(self.units, default=0))


ORIGINS = {
    "excel": Origin("spreadsheet days", -25_569),
    "excel1904": Origin("spreadsheet days since 1904", -24_107),
    "epoch": Origin("time since 1970", 0, (0, 3, 6, 9), range(8, 11), in_utc=True),
    "unix_days": Origin("days since 1970"),
    "sas": Origin("days since 1960", -3653),
    "sas_seconds": Origin("seconds since 1960", -3653, (0,), range(9, 11)),
    "apple": Origin("time since 2001", 11_323, (0, 6, 9), range(9, 10), in_utc=True),
    "windows": Origin("time since 1601", -134_774, (6, 7), range(11, 12), in_utc=True),
    "jde": Origin("JD Edwards dates (CYYDDD)", digits=range(5, 7)),
}


def _counted_days(name: str, whole: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    count = np.clip(whole, -(10**8), 10**8)
    if name == "jde":
        year, day = np.clip(count // 1000 + 1900, 1, 9999), count % 1000
        days, exists = numbered_days("YD", year, day, day)
        return days, exists & (count > 0) & (count < 10**6) & (day > 0)
    days = count + ORIGINS[name].start
    if name == "excel":  # its day 60 is 29 February 1900, which never was
        return days + (count < 60), (count != 60) & (count > 0)
    return days, (count >= 0) | (name != "excel1904")


def time_of(name: str, unit: int, whole: np.ndarray, fraction: np.ndarray | None = None, step: Any = SECOND) -> Time:
    """`fraction` has the sign of its number. A fraction of a day is rounded to `step` nanoseconds."""
    origin = ORIGINS[name]
    if origin.units:
        per_day = 86_400 * 10**unit
        days = whole // per_day
        nanos = (whole - days * per_day) * 10 ** (9 - unit)
        days, exists, step, steps = days + origin.start, np.abs(whole) < 2**63 - 1, 1, 10 ** (9 - unit)
    else:
        (days, exists), nanos, steps = _counted_days(name, whole), np.zeros(len(whole), np.int64), DAY // step
    if fraction is not None:
        nanos = nanos + np.rint(fraction * steps).astype(np.int64) * step
        days, nanos = days + nanos // DAY, nanos % DAY
    exists = exists & (days >= FIRST_DAY) & (days <= LAST_DAY)
    return np.clip(days, FIRST_DAY, LAST_DAY).astype(np.int32), nanos, exists
