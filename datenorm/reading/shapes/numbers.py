"""Bare numbers as times: spreadsheet serials and epochs."""

import numpy as np

from datenorm.reading.calendars import DAY, FIRST_DAY, LAST_DAY, SECOND
from datenorm.reading.shapes.groups import Group

# Days, nanoseconds into the day, and whether the time exists.
Time = tuple[np.ndarray, np.ndarray, np.ndarray]


def epoch_unit(digits: int) -> int:
    """The digits below a second that an epoch of this length has: 0, 3, 6 or 9."""
    return max(0, (digits - 8) // 3 * 3)


def _in_range(days: np.ndarray, nanos: np.ndarray, exists: np.ndarray) -> Time:
    exists = exists & (days >= FIRST_DAY) & (days <= LAST_DAY)
    return np.clip(days, FIRST_DAY, LAST_DAY).astype(np.int32), nanos, exists


def _decimals(group: Group) -> np.ndarray:
    return group.slots["decimals"] / 10.0 ** group.widths("decimals")


def epoch_time(group: Group, unit: int) -> Time:
    whole, sign = group.slots["whole"], group.by_shape([shape.sign for shape in group.shapes], np.int64)
    count, per_day = whole.astype(np.int64) * sign, 86_400 * 10**unit
    days = count // per_day
    nanos = (count - days * per_day) * 10 ** (9 - unit)
    if group.slots["decimals"].any():
        nanos += np.rint(_decimals(group) * 10 ** (9 - unit)).astype(np.int64) * sign
        days, nanos = days + nanos // DAY, nanos % DAY
    return _in_range(days, nanos, whole < 2**63)


def serial_time(group: Group, from_1904: bool = False) -> Time:
    count = np.minimum(group.slots["whole"].astype(np.uint64), 10**8).astype(np.int64)
    exists = np.broadcast_to(group.by_shape([shape.sign > 0 for shape in group.shapes], np.bool_), group.size)
    if from_1904:
        days = count - 24_107
    else:  # day 60 is 29 February 1900, which never was
        days, exists = count - 25_569 + (count < 60), exists & (count != 60) & (count > 0)
    nanos = np.zeros(group.size, np.int64)
    if group.slots["decimals"].any():
        # Fewer than nine decimals of a day cannot tell milliseconds apart.
        step = np.where(group.widths("decimals") >= 9, SECOND // 1000, SECOND)
        nanos = np.rint(_decimals(group) * (DAY // step)).astype(np.int64) * step
        days, nanos = days + nanos // DAY, nanos % DAY
    return _in_range(days, nanos, exists)
