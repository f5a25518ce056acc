"""The time of day, and its offset from UTC."""

import datetime as dt
import functools
from bisect import bisect_left
from zoneinfo import ZoneInfo

import numpy as np

from datenorm.reading.calendars import LAST_DAY, SECOND, years_of
from datenorm.reading.shapes.groups import Group
from datenorm.reading.statuses import Reason
from datenorm.reading.values.cells import NO_OFFSET, Part

_DAY = 86_400
_EITHER = 98  # in place of an hour
_STEP = 6 * _DAY  # no zone has changed its clocks twice in less
_EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)


def _at(zone: ZoneInfo, second: int) -> dt.datetime:
    return (_EPOCH + dt.timedelta(seconds=second)).astimezone(zone)


def _offset_at(zone: ZoneInfo, second: int) -> int:
    return round((_at(zone, second).utcoffset() or dt.timedelta()).total_seconds() / 60)


@functools.lru_cache(maxsize=1 << 16)
def _changes(name: str, year: int) -> list[tuple[int, int]]:
    """Each UTC second of a year from which an offset holds, with that offset in minutes."""
    zone = ZoneInfo(name)
    first, last = (int((dt.datetime(y, 1, 1, tzinfo=dt.UTC) - _EPOCH).total_seconds()) for y in (year, year + 1))
    changes = [(first, _offset_at(zone, first))]
    for start in range(first, last, _STEP):
        stop, before = min(start + _STEP, last - 1), changes[-1][1]
        if _offset_at(zone, stop) != before:
            change = start + bisect_left(range(start, stop), True, key=lambda s: _offset_at(zone, s) != before)
            changes.append((change, _offset_at(zone, change)))
    return changes


def _offsets_in(name: str, days: np.ndarray, seconds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The offset of each wall-clock time if it is taken before a change of the clocks, and if after."""
    present = np.flatnonzero(np.bincount(np.clip(years_of(days), 3, 9997)))
    years = sorted({year + step for year in present.tolist() for step in (-1, 0, 1)})
    instants, offsets = np.array([change for year in years for change in _changes(name, year)]).T
    changed = np.flatnonzero(np.diff(offsets)) + 1
    instants, offsets = instants[changed], np.concatenate([offsets[:1], offsets[changed]])
    wall = days.astype(np.int64) * _DAY + seconds
    earlier, later = np.minimum(offsets[:-1], offsets[1:]) * 60, np.maximum(offsets[:-1], offsets[1:]) * 60
    # Between these two bounds of a change, the wall clock skips or repeats.
    place = np.searchsorted(np.column_stack([instants + earlier, instants + later]).ravel(), wall, side="right")
    return offsets.take(place >> 1), offsets.take((place + 1) >> 1)


def localize(part: Part, name: str, rows: np.ndarray | slice = slice(None)) -> None:
    """Give the times of these rows the offsets of an IANA zone."""
    assert part.nanos is not None
    before, after = _offsets_in(name, part.days[rows], part.nanos[rows] // SECOND)
    if part.offsets is None:
        part.offsets = np.full(len(part.days), NO_OFFSET, np.int16)
    part.offsets[rows] = before
    for reason, hit in ((Reason.CLOCK_GAP, after > before), (Reason.CLOCK_FOLD, after < before)):
        if hit.any():
            where = np.zeros(len(part.days), bool)
            where[rows] = hit
            part.refuse(where, reason)


def _named_offsets(name: str, year: int) -> dict[str, int]:
    """The abbreviations that a zone goes by in winter and in summer."""
    zone = ZoneInfo(name)
    seconds = [int((dt.datetime(year, month, 15, tzinfo=dt.UTC) - _EPOCH).total_seconds()) for month in (1, 7)]
    return {str(_at(zone, second).tzname()): _offset_at(zone, second) for second in seconds}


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


def _read_zone(part: Part, group: Group, timezone: str | None, now: int) -> None:
    if group.layout.zone == "offset":
        hours, minutes = group.slots["offset hours"], group.slots["offset minutes"]
        differs = (group.slots.get("hours again", hours) != hours) | (
            group.slots.get("minutes again", minutes) != minutes
        )
        part.refuse((hours > 14) | (minutes > 59) | differs, Reason.NO_SUCH_TIME)
        part.offsets = (hours.astype(np.int16) * 60 + minutes) * group.by_shape(
            [s.sign for s in group.shapes], np.int16
        )
    elif group.layout.zone == "name":
        part.offsets = np.full(group.size, NO_OFFSET, np.int16)
        stated = _named_offsets(timezone, now) if timezone else {}
        names = sorted({shape.zone for shape in group.shapes})
        ids = np.broadcast_to(group.by_shape([bisect_left(names, s.zone) for s in group.shapes], np.uint16), group.size)
        for name, rows in zip(names, np.split(np.argsort(ids, kind="stable"), np.bincount(ids).cumsum()), strict=False):
            if name[0] == "?":
                part.offsets[rows] = stated.get(name[1:], NO_OFFSET)
            else:
                localize(part, name, rows)
        part.qualify(part.offsets == NO_OFFSET, Reason.OPEN_ZONE)
    elif timezone:
        localize(part, timezone)


def read_clock(part: Part, group: Group, timezone: str | None, now: int) -> None:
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
    _read_zone(part, group, timezone, now)
