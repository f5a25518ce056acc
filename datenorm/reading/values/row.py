"""What a plan's other columns, and its reference, say of each cell."""

from typing import NamedTuple

import numpy as np

from datenorm.reading.kernels.iso import NO_OFFSET
from datenorm.reading.options import Options
from datenorm.reading.shapes.groups import Group
from datenorm.reading.values.clocks import RowTimes
from datenorm.reading.values.relative import UNKNOWN, References
from datenorm.reading.values.zones import RowZones

ROW_ORDERS = ("", "DMY", "MDY", "YMD")


class RowContext(NamedTuple):
    years: np.ndarray | None = None
    orders: np.ndarray | None = None  # places in ROW_ORDERS
    reference: References | None = None
    times: RowTimes | None = None
    zones: RowZones | None = None  # of the times that have none
    rival_zones: RowZones | None = None  # a time on which these and the stated zone disagree gets no offset

    @classmethod
    def stated(cls, options: Options) -> RowContext:
        """With no other column at hand."""
        if moment := options.reference_moment:
            return cls(reference=References.at(moment))
        return cls(reference=References(False, 0, UNKNOWN, NO_OFFSET)) if options.has_reference else NO_CONTEXT

    @property
    def bears_on_times(self) -> bool:
        return bool(self.times or self.zones or self.rival_zones)

    def of(self, group: Group) -> RowContext:
        if self is NO_CONTEXT:
            return self
        years, orders = (None if each is None else each[group.rows] for each in self[:2])
        return RowContext(years, orders, *(each and each.take(group.rows) for each in self[2:]))  # type: ignore[arg-type]


NO_CONTEXT = RowContext()
