"""The offset of a time from UTC, as tzdata has it for the day."""

import datetime as dt
import functools
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
from msgspec.structs import replace

from datenorm.reading.calendars import SECOND, years_of
from datenorm.reading.kernels.iso import NO_OFFSET
from datenorm.reading.shapes.groups import Group, Places
from datenorm.reading.shapes.zones import ZoneForm, ZoneName
from datenorm.reading.statuses import FIRST_UNREAD, Reason
from datenorm.reading.values.part import Part

_DAY = 86_400
_STEP = 6 * _DAY  # no zone has changed its clocks twice in less
_EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)


class _Clocks(NamedTuple):
    minutes: int  # east of UTC
    abbreviation: str
    summer: bool


class RowZones(NamedTuple):
    """The zone that another column gives each cell."""

    ids: np.ndarray  # places in `names`, from 1; 0 if it gives none
    minutes: np.ndarray  # where it gives an offset, whose name is blank
    names: dict[ZoneName, int]

    @classmethod
    def blank(cls, size: int) -> RowZones:
        return cls(np.zeros(size, np.int32), np.full(size, NO_OFFSET, np.int16), {})

    def id_of(self, name: ZoneName) -> int:
        return self.names.setdefault(name, len(self.names) + 1)

    def take(self, rows: Places) -> RowZones:
        return RowZones(self.ids[rows], self.minutes[rows], self.names)

    @property
    def are_known(self) -> np.ndarray:
        named = np.array([False, *(name != ZoneName() for name in self.names)])
        return named[self.ids] | (self.minutes != NO_OFFSET)

    def by_name(self, otherwise: str | None) -> Iterator[tuple[ZoneName, np.ndarray]]:
        """Each zone and its cells. Those that have none are of the IANA zone `otherwise`."""
        names = [ZoneName(region=otherwise), *self.names]
        parts = np.split(np.argsort(self.ids, kind="stable"), np.bincount(self.ids).cumsum())
        return ((name, rows) for name, rows in zip(names, parts, strict=False) if len(rows))


def _clocks_at(zone: ZoneInfo, second: int) -> _Clocks:
    local = (_EPOCH + dt.timedelta(seconds=second)).astimezone(zone)
    minutes = round((local.utcoffset() or dt.timedelta()).total_seconds() / 60)
    return _Clocks(minutes, str(local.tzname()).upper(), bool(local.dst()))


@functools.lru_cache(maxsize=1 << 16)
def _changes(name: str, year: int) -> list[tuple[int, _Clocks]]:
    """A zone's state at the start of a year and after each transition in it, by UTC second."""
    zone = ZoneInfo(name)
    first, last = (int((dt.datetime(y, 1, 1, tzinfo=dt.UTC) - _EPOCH).total_seconds()) for y in (year, year + 1))
    changes = [(first, _clocks_at(zone, first))]
    for start in range(first, last, _STEP):
        stop, before = min(start + _STEP, last - 1), changes[-1][1]
        if _clocks_at(zone, stop) != before:
            change = start + bisect_left(range(start, stop), True, key=lambda s: _clocks_at(zone, s) != before)
            changes.append((change, _clocks_at(zone, change)))
    return changes


def _changes_around(name: str, days: np.ndarray) -> list[tuple[int, _Clocks]]:
    present = np.flatnonzero(np.bincount(np.clip(years_of(days), 3, 9997)))
    years = sorted({year + step for year in present.tolist() for step in (-1, 0, 1)})
    return [change for year in years for change in _changes(name, year)]


def _wall_seconds(part: Part, rows: Places) -> np.ndarray:
    return part.days[rows].astype(np.int64) * _DAY + (0 if part.nanos is None else part.nanos[rows] // SECOND)


def _offsets(part: Part) -> np.ndarray:
    if part.offsets is None:
        part.offsets = np.full(len(part.days), NO_OFFSET, np.int16)
    return part.offsets


def offsets_at(name: str, days: np.ndarray, nanos: np.ndarray) -> np.ndarray:
    """The offset of a zone at each of these moments of UTC."""
    instants, offsets = np.array([(at, clocks.minutes) for at, clocks in _changes_around(name, days)]).T
    return offsets.take(np.searchsorted(instants[1:], days.astype(np.int64) * _DAY + nanos // SECOND, side="right"))


def move_to_zone(part: Part, name: str) -> None:
    """Show the instants by the clocks of an IANA zone."""
    assert part.nanos is not None and part.offsets is not None
    rows = np.flatnonzero((part.offsets != NO_OFFSET) & (part.reasons < FIRST_UNREAD))
    if len(rows):
        utc = part.nanos[rows] - part.offsets[rows] * np.int64(60 * SECOND)
        part.offsets[rows] = offsets_at(name, part.days[rows], utc)
        steps, part.nanos[rows] = np.divmod(utc + part.offsets[rows] * np.int64(60 * SECOND), _DAY * SECOND)
        part.days[rows] += steps


def local_offsets(part: Part, name: str, rows: Places, summer: bool | None = None) -> tuple[np.ndarray, np.ndarray]:
    return offsets_of_wall(name, part.days[rows], 0 if part.nanos is None else part.nanos[rows], summer)


def offsets_of_wall(
    name: str, days: np.ndarray, nanos: np.ndarray | int, summer: bool | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The offset of each wall-clock time if it is taken before a change of the clocks, and if after.

    If `summer` is given, a time whose daylight saving state differs from it gets NO_OFFSET.
    """
    changes = _changes_around(name, days)
    instants, offsets, summers = np.array([(at, clocks.minutes, clocks.summer) for at, clocks in changes]).T
    earlier, later = np.minimum(offsets[:-1], offsets[1:]) * 60, np.maximum(offsets[:-1], offsets[1:]) * 60
    # Between these two bounds of a change, the wall clock skips or repeats.
    bounds = np.column_stack([instants[1:] + earlier, instants[1:] + later]).ravel()
    place = np.searchsorted(bounds, days.astype(np.int64) * _DAY + nanos // SECOND, side="right")
    offsets = offsets if summer is None else np.where(summers == summer, offsets, NO_OFFSET)
    before, after = offsets.take(place >> 1), offsets.take((place + 1) >> 1)
    return (before, after) if summer is None else (np.minimum(before, after),) * 2


def localize(part: Part, name: str, rows: Places = slice(None), summer: bool | None = None) -> None:
    """Give the times of these rows the offsets of an IANA zone."""
    before, after = local_offsets(part, name, rows, summer)
    _offsets(part)[rows] = before
    for reason, hit in ((Reason.CLOCK_GAP, after > before), (Reason.CLOCK_FOLD, after < before)):
        if hit.any():
            where = np.zeros(len(part.days), bool)
            where[rows] = hit
            part.refuse(where, reason)


def _as_used_by(zone: str, abbreviation: str, part: Part, rows: Places) -> np.ndarray:
    """The offset that a zone last meant by an abbreviation; none if it did not use it within a year."""
    used = [
        (at + c.minutes * 60, c.minutes)
        for at, c in _changes_around(zone, part.days[rows])
        if c.abbreviation == abbreviation
    ]
    wall = _wall_seconds(part, rows)
    if not used:
        return np.full(len(wall), NO_OFFSET)
    starts, offsets = np.array(used).T
    place = np.maximum(np.searchsorted(starts, wall, side="right") - 1, 0)
    return np.where(np.abs(wall - starts[place]) <= 2 * 366 * _DAY, offsets[place], NO_OFFSET)


def _read_name(part: Part, name: ZoneName, rows: Places, timezone: str | None) -> None:
    """The stated zone's own use of an abbreviation comes first, then its history, and the lexicon last."""
    if name.region:
        # A stated zone that keeps the region's time says that a Windows name means the wall clock, all year.
        same = timezone and np.array_equal(local_offsets(part, timezone, rows), local_offsets(part, name.region, rows))
        localize(part, name.region, rows, None if same else name.summer)
        return
    offsets = np.array(NO_OFFSET if name.minutes is None else name.minutes)
    for zone in filter(None, (name.home, timezone)):
        theirs = _as_used_by(zone, name.written, part, rows)
        offsets = np.where(theirs == NO_OFFSET, offsets, theirs)
    _offsets(part)[rows] = offsets


def _written_offsets(part: Part, group: Group) -> np.ndarray:
    slots = group.slots
    hours, minutes = slots["offset hours"], slots["offset minutes"]
    differs = (slots.get("hours again", hours) != hours) | (slots.get("minutes again", minutes) != minutes)
    part.refuse((hours > 14) | (minutes > 59) | differs, Reason.NO_SUCH_TIME)
    return (hours.astype(np.int16) * 60 + minutes) * group.signs()


def read_zone(part: Part, group: Group, timezone: str | None) -> None:
    form = group.layout.zone
    if form is ZoneForm.OFFSET:
        part.offsets = _written_offsets(part, group)
    elif form:
        names = {name: place for place, name in enumerate(dict.fromkeys(shape.zone for shape in group.shapes))}
        ids = np.broadcast_to(group.by_shape([names[shape.zone] for shape in group.shapes], np.uint16), group.size)
        for name, rows in zip(names, np.split(np.argsort(ids, kind="stable"), np.bincount(ids).cumsum()), strict=False):
            _read_name(part, name or ZoneName(), rows, timezone)
        if form is ZoneForm.RELATIVE:
            # Russia counts its zones from Moscow. Other names repeat their own offset, POSIX with the sign reversed.
            named, written = _offsets(part), _written_offsets(part, group)
            from_moscow = group.by_shape([bool(s.zone and s.zone.written == "MSK") for s in group.shapes], np.bool_)
            repeated = np.where(np.abs(named) == np.abs(written), named, NO_OFFSET)
            part.offsets = np.where(from_moscow, named + written, repeated).astype(np.int16)
        part.qualify(part.offsets == NO_OFFSET, Reason.OPEN_ZONE)
    elif timezone:
        localize(part, timezone)


def read_row_zones(part: Part, zones: RowZones, timezone: str | None, wanted: np.ndarray) -> None:
    """Give the wanted cells the offsets of their rows' zones, or of the stated one where a row has none."""
    for name, all_rows in zones.by_name(timezone):
        if not len(rows := all_rows[wanted[all_rows]]):
            continue
        if name == ZoneName():
            _offsets(part)[rows] = zones.minutes[rows]
        else:
            _read_name(part, name, rows, timezone)


def doubt_zones(part: Part, rivals: RowZones, timezone: str | None, wanted: np.ndarray) -> None:
    """Remove the offset from the wanted cells whose row's zone disagrees with the stated zone."""
    theirs = replace(part.copy(), offsets=None)
    read_row_zones(theirs, rivals, timezone, wanted)
    differs = wanted & (_offsets(theirs) != _offsets(part))
    _offsets(part)[differs] = NO_OFFSET
    part.qualify(differs, Reason.OPEN_ZONE)
