"""Rules: what the judge decided, in a form that answers for any cell, seen or not. They hold only plain values."""

import datetime as dt
from enum import StrEnum
from typing import Any
from zoneinfo import ZoneInfo

from msgspec import Struct

from datenorm.reading.evidence.countries import is_american
from datenorm.reading.evidence.counts import Orders
from datenorm.reading.periods import Grain

WRITTEN, OPEN_ORIGIN = "written", "open"  # in place of an origin: a date's own digits, and dates of no known origin
OPEN_CALENDAR = "open"
Years = tuple[int, int]  # the first and the last
ALL_YEARS = (1, 9999)
_WHOLE_HOURS = {f"{hours:+03}00": f"Etc/GMT{-hours:+}" for hours in range(-12, 15)}  # Etc/GMT signs are reversed


class ColumnType(StrEnum):
    DATE = "date"
    TIMESTAMP = "timestamp"
    TIMESTAMP_UTC = "timestamp_utc"


class _Rule(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class OrderRule(_Rule, frozen=True):
    """For the cells of one family. A cell that fits several of `orders` is read only if they give one date."""

    orders: Orders = ()
    alone: Orders = ()  # a cell that fits just one order is read if that is among these
    doubt: str = "open_order"  # the reason of the cells that are not read for want of an order


class NumberRule(_Rule, frozen=True):
    """For bare numbers of one length."""

    origin: str
    years: Years = ALL_YEARS  # a number outside them is a stray
    unit: int = 0  # the digits below a second
    timed: bool = False  # some count of days has a fraction, so a whole one is midnight
    half_converted: bool = False  # a spreadsheet may have swapped their days and months


class CalendarRule(_Rule, frozen=True):
    """For years that are written with no era."""

    long_years: str | None = None  # the calendar of those that can be of it
    short_years: str | None = None  # `open` if that is in doubt
    doubted: tuple[str, ...] = ()  # the years that these calendars have today are not read


class ReferenceRules(_Rule, frozen=True):
    """How a `reference_column` is read: as that column is by itself."""

    decided: ColumnRules
    options: dict[str, Any] = {}
    corrections: dict[str, str] = {}


class ColumnRules(_Rule, frozen=True):
    """For one column, beside its stated options."""

    year: int  # the present, as the judge saw it
    type: ColumnType | None = None  # None if the column holds no date
    orders: dict[str, OrderRule] = {}  # by the label of the family
    short_years: tuple[Years, ...] = ()  # the full years that two digits stand for; any other is open
    calendar: CalendarRule = CalendarRule()
    numbers: dict[int, NumberRule] = {}  # by length
    stray_lengths: tuple[int, ...] = ()  # the numbers of these lengths were weighed, and are no dates
    months: dict[str, int] = {}  # the names that the column reads in its own way; 0 if it leaves one open
    periods: dict[str, tuple[Grain, ...]] = {}  # by family: what a year's number is, or all that it may be
    fiscal: bool = False  # its periods are not the calendar's, and are not read
    zone: str | None = None  # the one that its header names. If a zone is stated, this is used in its place
    year_column: str | None = None  # it gives the century, row by row
    order_by: str | None = None  # it splits the rows by their order
    orders_by: dict[str, str] = {}  # the order for each of its values, if it is known; `*` stands for any other value
    time_lengths: tuple[int, ...] = (4, 6)  # of the bare numbers in its `time_column` that are read, as hhmm or hhmmss
    rival_zones: str | None = None  # a column of zones that disagrees with the stated zone
    reference: ReferenceRules | None = None

    @property
    def names_its_zone(self) -> bool:
        """Whether its header leaves no doubt of the zone."""
        return bool(self.zone and (self.zone == "UTC" or "/" in self.zone))

    def order_of(self, mark: str) -> str:
        """For a value of `order_by`; blank if open. `*` speaks for no American row, however its mark is spelled."""
        if mark in self.orders_by:
            return self.orders_by[mark]
        return "" if is_american(mark) else self.orders_by.get("*", "")

    def zone_under(self, stated: str | None) -> str | None:
        """The zone of the times that have none. None if they keep their wall clock."""
        if not (stated and self.zone):
            return stated
        if self.names_its_zone:
            return self.zone
        seasons = [dt.datetime(self.year, month, 1, tzinfo=ZoneInfo(stated)) for month in (1, 7)]
        # `PST` is written all year in California, and in Manila too. Only a stated zone that goes by it settles it.
        if any(each.tzname() == self.zone for each in seasons) or all(f"{each:%z}" == self.zone for each in seasons):
            return stated
        # `GMT+1` may be meant loosely for a stated zone that keeps it for half the year.
        if self.zone in _WHOLE_HOURS and not any(f"{each:%z}" == self.zone for each in seasons):
            return _WHOLE_HOURS[self.zone]
        return None
