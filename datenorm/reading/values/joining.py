"""Join dates with the times and the zones that other columns of their rows hold."""

import numpy as np

from datenorm.reading.calendars import DAY, LAST_DAY
from datenorm.reading.kernels.iso import NO_OFFSET
from datenorm.reading.shapes.groups import Group
from datenorm.reading.statuses import FIRST_UNREAD, Reason
from datenorm.reading.values.clocks import RowTimes
from datenorm.reading.values.part import Part
from datenorm.reading.values.row import RowContext
from datenorm.reading.values.zones import RowZones, doubt_zones, read_row_zones


def split_by_time(group: Group, times: RowTimes | None) -> list[Group]:
    """The cells of a part all have a time or all have none, so the dates whose time is blank go apart."""
    if times is None or np.count_nonzero(blank := times.reasons[group.rows] == int(Reason.NO_TIME)) in (0, group.size):
        return [group]
    return [group.take(np.flatnonzero(blank)), group.take(np.flatnonzero(~blank))]


def _add_times(part: Part, times: RowTimes) -> np.ndarray:
    """Returns the cells that took their row's time.

    A cell's own time stands, except for the midnight that a database writes after each date.
    """
    wanted = np.ones(part.group.size, bool) if part.nanos is None else part.nanos == 0
    if part.offsets is not None:  # an instant: nothing shows whether the row's time is of the same zone, or day
        part.refuse(wanted & times.are_read & (times.nanos != 0), Reason.OPEN_TIME)
        return np.zeros_like(wanted)
    for reason in (Reason.NO_SUCH_TIME, Reason.OPEN_TIME, Reason.NO_TIME):
        part.refuse(wanted & (times.reasons == int(reason)), reason)
    if part.nanos is None and (times.reasons == int(Reason.NO_TIME)).all():
        return np.zeros_like(wanted)
    taken = wanted & times.are_read
    steps, nanos = np.divmod(times.nanos * taken, DAY)
    part.refuse(part.days + steps > LAST_DAY, Reason.NO_SUCH_TIME)
    part.days = (part.days + steps).astype(np.int32)
    part.nanos = nanos if part.nanos is None else part.nanos + nanos
    part.decimals = np.where(taken, times.decimals, part.decimals).astype(np.uint8)
    return taken


def join_row(part: Part, row: RowContext, timezone: str | None) -> None:
    """For a part that was read with no stated zone. The zone is the cell's, its time's, its row's, or the stated."""
    size, layout = part.group.size, part.group.layout
    if part.reasons.min() >= FIRST_UNREAD:
        return
    has_zone, own = part.offsets is not None, np.zeros(size, bool)
    if row.times and (part.last or layout.circa or np.any(part.grain)):
        part.qualify(part.reasons < int(Reason.MONTH_ONLY), Reason.NO_TIME)
    elif row.times:
        own = _add_times(part, row.times) & (row.times.zones.ids != 0)
    if has_zone:
        return
    read, zones = part.reasons < FIRST_UNREAD, row.zones or RowZones.blank(size)
    if part.nanos is None:
        if row.zones:  # a day begins at midnight where it was written, even if the clocks skip that
            start = part.copy()
            read_row_zones(start, zones, timezone, read)
            part.offsets = start.offsets
        return
    if row.times and own.any():
        read_row_zones(part, row.times.zones, timezone, own & read)
    if row.zones or timezone:
        read_row_zones(part, zones, timezone, read & ~own)
    if row.rival_zones:
        doubt_zones(part, row.rival_zones, timezone, read & ~own)
    if part.offsets is not None:
        part.qualify((part.offsets == NO_OFFSET) & (own | bool(row.zones)), Reason.OPEN_ZONE)
