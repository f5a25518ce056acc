"""Turn the year, month and day of a reading into days, in the century and the calendar that the plan gives."""

from typing import Any

import numpy as np

from datenorm.reading.calendars import YEARS, days_in, gregorian_days, numbered_days, year_in
from datenorm.reading.judge.plan import Plan
from datenorm.reading.judge.years.centuries import OPEN
from datenorm.reading.shapes.layouts import FieldAssignment
from datenorm.reading.statuses import Reason
from datenorm.reading.values.part import Part

YearMonthDay = tuple[np.ndarray, np.ndarray, np.ndarray]
_THAI_REFORM = -10_592  # 1 January 1941
Days = tuple[np.ndarray, np.ndarray]  # since 1970, and whether each date exists


def _in_calendar(calendar: str, assignment: FieldAssignment, fields: YearMonthDay, now: int) -> Days:
    year, month, day = fields
    if assignment.year_width == 2 and calendar in YEARS:
        last = year_in(calendar, now) + 10
        year = last - (last - year.astype(np.int32)) % 100
    return days_in(calendar, year, month, day)


def days_of(
    part: Part, assignment: FieldAssignment, fields: YearMonthDay, plan: Plan, row_years: np.ndarray | None
) -> Days:
    """`part` learns what was assumed, or left open. `row_years` are those of the plan's year column."""
    (written, month, day), bands = fields, plan.remembered(Plan.year_bands, part.group.layout, assignment)
    if assignment.order in ("YWD", "YD"):
        for years, _ in bands:  # only Gregorian years number their days so
            part.refuse((written >= years.start) & (written < years.stop), Reason.OPEN_CALENDAR)
        return numbered_days(assignment.order, *fields)
    year = plan.full_years.take(written) if assignment.year_width == 2 else written
    if row_years is not None and assignment.year_width == 2:
        # A year column may count fiscal years, so it may be one off.
        off = (written - row_years + 1) % 100 - 1
        by_row = (row_years > 0) & (off <= 1)
        year = np.where(by_row, row_years + off, year)
        part.assume(by_row, Reason.ROW)
    days, exists = gregorian_days(year, month, day)
    gregorian: Any = np.True_
    lowest, highest = written.item(written.argmin()), written.item(written.argmax())  # `min` takes longer to set up
    for years, meaning in bands:
        if highest < years.start or lowest >= years.stop:
            continue
        inside = (written >= years.start) & (written < years.stop) & gregorian
        gregorian = gregorian & ~inside
        if isinstance(meaning, Reason):
            part.refuse(inside, meaning)
            continue
        other_days, other_exists = _in_calendar(meaning, assignment, fields, plan.rules.year)
        days, exists = np.where(inside, other_days, days), np.where(inside, other_exists, exists)
        if assignment.day is None and meaning in YEARS and meaning != "buddhist":
            part.refuse(inside, Reason.NO_DATE)  # such a month spans two Gregorian ones
        if meaning == "buddhist" and assignment.month:
            # Until 1941 the Thai year began in April, and some have since renumbered its last three months.
            part.refuse(inside & (other_days < _THAI_REFORM) & (month < 4), Reason.OPEN_CALENDAR)
        part.assume(inside, Reason.CALENDAR)
    if assignment.year_width == 2:
        part.refuse((year == OPEN) & gregorian, Reason.OPEN_CENTURY)
        part.assume(gregorian, Reason.CENTURY)
        part.probability = plan.century_probability
    return days, exists
