"""Turn the year, month and day that a reading gives into days: with the right century, in the right calendar."""

import numpy as np

from datenorm.reading.calendars import BY_SCRIPT, COUNTED_FROM, YEARS, days_in, gregorian_days, numbered_days, year_in
from datenorm.reading.judge.centuries import OPEN
from datenorm.reading.judge.plan import FOREIGN_YEARS, Plan
from datenorm.reading.shapes.layouts import FIXED, Cut, Layout
from datenorm.reading.statuses import Reason
from datenorm.reading.values.cells import Part

Days = tuple[np.ndarray, np.ndarray]


def _inside(year: np.ndarray, years: range) -> np.ndarray:
    return (year >= years.start) & (year < years.stop)


def _in_calendar(part: Part, calendar: str, cut: Cut, fields: tuple[np.ndarray, ...], now: int) -> Days:
    year, month, day = fields
    if cut.year_width == 2 and calendar in YEARS:
        last = year_in(calendar, now) + 10
        year = last - (last - year.astype(np.int32)) % 100
    if cut.day is None and calendar in ("persian", "islamic"):
        part.refuse(True, Reason.NO_DATE)  # such a month spans two Gregorian ones
    part.assume(True, Reason.CALENDAR)
    return days_in(calendar, year, month, day)


def _short_year(part: Part, layout: Layout, cut: Cut, fields: tuple[np.ndarray, ...], plan: Plan) -> Days:
    year, month, day = fields
    stated = None if layout.calendar else plan.options.calendar
    if stated == "japanese":  # the present era, for the years that it has had
        part.refuse(year > plan.year + 1 - COUNTED_FROM["reiwa"][0], Reason.OPEN_CALENDAR)
        return _in_calendar(part, "reiwa", cut, fields, plan.year)
    if stated in ("roc", "buddhist") or (stated in ("persian", "islamic") and not layout.named_month):
        return _in_calendar(part, stated, cut, fields, plan.year)
    if not stated and not layout.calendar:
        if plan.calendar == "buddhist" or (plan.calendar == "roc" and plan.foreign):
            part.refuse(year < 40, Reason.OPEN_CALENDAR)  # as likely a Gregorian year
            return _in_calendar(part, plan.calendar, cut, fields, plan.year)
        persian = not layout.named_month and "persian" in (layout.script, plan.calendar)
        part.refuse(persian or layout.script == "thai" or plan.foreign, Reason.OPEN_CALENDAR)
        if (
            layout.script == "cjk"
            and layout.family == FIXED
            and not (plan.options.locale or plan.options.century_start)
        ):
            part.refuse(year > plan.year % 100, Reason.OPEN_CALENDAR)  # `98年` and `30年` may be years of an era
    year = plan.full_years.astype(np.uint16).take(year)
    part.refuse(year == OPEN, Reason.OPEN_CENTURY)
    part.assume(True, Reason.CENTURY)
    return gregorian_days(year, month, day)


def _long_year(part: Part, layout: Layout, fields: tuple[np.ndarray, ...], cut: Cut, plan: Plan) -> Days:
    year = fields[0]
    days, exists = gregorian_days(*fields)
    stated = plan.options.calendar
    if layout.calendar or stated == "gregorian" or layout.script == "corrected":
        return days, exists
    if year.min() >= 1500 and year.max() < 2300:
        return days, exists
    calendar, years = plan.calendar or "", YEARS.get(plan.calendar or "", range(0))
    if not stated and layout.script in BY_SCRIPT and layout.script != "cjk":
        calendar, years = BY_SCRIPT[layout.script]
    theirs = _inside(year, years) & (calendar == "buddhist" or not layout.named_month)
    if theirs.any():
        other_days, other_exists = days_in(calendar, *fields)
        days, exists = np.where(theirs, other_days, days), np.where(theirs, other_exists, exists)
        part.refuse(theirs & (cut.day is None and calendar != "buddhist"), Reason.NO_DATE)
        part.assume(theirs, Reason.CALENDAR)
    # ISO text and a month's name are taken at their word, unless the whole column says otherwise.
    iso = layout.family == "Y-" or cut.day is None
    near, far = (_inside(year, band) & ~theirs for band in FOREIGN_YEARS)
    part.refuse(
        near & (not layout.named_month and layout.script != "cjk" and (plan.foreign or not iso)), Reason.OPEN_CALENDAR
    )
    part.refuse(far & (plan.foreign or not (iso or layout.named_month)), Reason.OPEN_CALENDAR)
    return days, exists & (iso | (year >= 1000) | (year == 1))


def days_of(part: Part, layout: Layout, cut: Cut, fields: tuple[np.ndarray, ...], plan: Plan) -> Days:
    """The days since 1970 and whether each date exists. `part` learns what was assumed, or left open."""
    if cut.order in ("YWD", "YD"):
        return numbered_days(cut.order, *fields)
    if layout.calendar in ("open", "bc"):
        part.refuse(True, Reason.OPEN_CALENDAR if layout.calendar == "open" else Reason.NO_SUCH_DATE)
        return gregorian_days(*fields)
    if layout.calendar and layout.calendar != "gregorian":
        return _in_calendar(part, layout.calendar, cut, fields, plan.year)
    if cut.year_width == 2:
        return _short_year(part, layout, cut, fields, plan)
    if cut.year_width == 3 and not layout.calendar:
        part.refuse(plan.calendar != "roc" and layout.script != "cjk", Reason.OPEN_CALENDAR)
        return _in_calendar(part, "roc", cut, fields, plan.year)
    return _long_year(part, layout, fields, cut, plan)
