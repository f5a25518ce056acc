"""Turn the year, month and day of a reading into days, in the century and the calendar that the plan gives."""

from typing import Any

import numpy as np

from datenorm.reading.calendars import YEARS, days_in, gregorian_days, numbered_days, year_in
from datenorm.reading.judge.centuries import OPEN
from datenorm.reading.judge.plan import Plan
from datenorm.reading.judge.rulings import year_bands
from datenorm.reading.shapes.layouts import FieldAssignment
from datenorm.reading.statuses import Reason
from datenorm.reading.values.cells import Part

Fields = tuple[np.ndarray, np.ndarray, np.ndarray]
Days = tuple[np.ndarray, np.ndarray]  # since 1970, and whether each date exists


def _in_calendar(calendar: str, assignment: FieldAssignment, fields: Fields, now: int) -> Days:
    year, month, day = fields
    if assignment.year_width == 2 and calendar in YEARS:
        last = year_in(calendar, now) + 10
        year = last - (last - year.astype(np.int32)) % 100
    return days_in(calendar, year, month, day)


def days_of(part: Part, assignment: FieldAssignment, fields: Fields, plan: Plan) -> Days:
    """`part` learns what was assumed, or left open."""
    written, month, day = fields
    if assignment.order in ("YWD", "YD"):
        return numbered_days(assignment.order, *fields)
    year = plan.full_years.astype(np.uint16).take(written) if assignment.year_width == 2 else written
    days, exists = gregorian_days(year, month, day)
    gregorian: Any = np.True_
    lowest, highest = written.min(), written.max()
    for years, meaning in year_bands(plan, part.group.layout, assignment):
        if highest < years.start or lowest >= years.stop:
            continue
        inside = (written >= years.start) & (written < years.stop) & gregorian
        gregorian = gregorian & ~inside
        if isinstance(meaning, Reason):
            part.refuse(inside, meaning)
            continue
        other_days, other_exists = _in_calendar(meaning, assignment, fields, plan.year)
        days, exists = np.where(inside, other_days, days), np.where(inside, other_exists, exists)
        if assignment.day is None and meaning in ("persian", "islamic"):
            part.refuse(inside, Reason.NO_DATE)  # such a month spans two Gregorian ones
        part.assume(inside, Reason.CALENDAR)
    if assignment.year_width == 2:
        part.refuse((year == OPEN) & gregorian, Reason.OPEN_CENTURY)
        part.assume(gregorian, Reason.CENTURY)
    return days, exists
