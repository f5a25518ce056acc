"""The days of written dates under one assignment of their fields: a day, a period, or both ends of a range."""

import numpy as np

from datenorm.reading.calendars import exact_years, numbered_days
from datenorm.reading.judge.months.names import Month
from datenorm.reading.judge.plan import Plan
from datenorm.reading.periods import GRAINS, IN_A_YEAR, MONTHS_IN, Grain, last_days
from datenorm.reading.shapes.compiled import Shape
from datenorm.reading.shapes.groups import Group
from datenorm.reading.shapes.layouts import NO_YEAR, FieldAssignment
from datenorm.reading.statuses import Reason, Status
from datenorm.reading.values.part import Part
from datenorm.reading.values.relative import yearless_days
from datenorm.reading.values.row import RowContext
from datenorm.reading.values.years import Days, YearMonthDay, days_of

_PARTIAL = {Grain.MONTH: Reason.MONTH_ONLY, Grain.YEAR: Reason.YEAR_ONLY}
_YEARS = range(1000, 2700)  # nothing but its size shows that the digits beside a number are a year


def _meanings(plan: Plan, shapes: tuple[Shape, ...], slot: int, has_day: bool) -> list[Month] | None:
    """Of each shape's name of a month. None if all have their likeliest meaning beyond doubt, as they mostly do."""
    months = [plan.remembered(Plan.month, shape.words["month"], has_day) for shape in shapes]
    return None if months == [Month(shape.slots[slot].value, Reason.LAYOUT) for shape in shapes] else months


def _months(part: Part, group: Group, plan: Plan, assignment: FieldAssignment) -> np.ndarray:
    slot = group.layout.slots.index(str(assignment.month))
    if (months := plan.remembered(_meanings, tuple(group.shapes), slot, assignment.day is not None)) is None:
        return group.slots[str(assignment.month)]
    for reason in sorted({month.reason for month in months} - {Reason.LAYOUT}):
        where = group.by_shape([month.reason is reason for month in months], np.bool_)
        (part.assume if reason.status is Status.OK else part.refuse)(where, reason)
    return np.broadcast_to(group.by_shape([month.number or 1 for month in months], np.uint8), group.size)


def _fields(part: Part, group: Group, plan: Plan, assignment: FieldAssignment) -> YearMonthDay:
    year, month, day = group.fields(assignment)
    return year, _months(part, group, plan, assignment) if group.layout.named_month else month, day


def _period_days(
    part: Part, plan: Plan, assignment: FieldAssignment, fields: YearMonthDay, grain: Grain, row: RowContext
) -> Days:
    year, number, ones = fields
    month = (number - 1) * MONTHS_IN[grain] + 1 if grain in (Grain.QUARTER, Grain.HALF) else ones
    days, exists = days_of(part, assignment, (year, month, ones), plan, row.years)
    if grain is Grain.DECADE:
        part.refuse(year % 10 != 0, Reason.NO_DATE)
        part.refuse((year % 100 == 0) & (year < 2000), Reason.OPEN_DECADE)
        return days, exists
    exists &= (number >= 1) & (number <= IN_A_YEAR[grain])
    if grain is Grain.WEEK:
        years = np.where(exists, exact_years(days), 0)
        days, in_year = numbered_days("YWD", years, number, ones)
        exists &= in_year & (years >= _YEARS.start) & (years < _YEARS.stop)
    return days, exists


def _first_days(
    part: Part,
    group: Group,
    plan: Plan,
    assignment: FieldAssignment,
    fields: YearMonthDay,
    grain: Grain,
    row: RowContext,
) -> np.ndarray:
    if assignment.year == NO_YEAR and row.reference:
        days, exists = yearless_days(part, fields[1], fields[2], row.reference)
    elif grain in (Grain.DAY, Grain.MONTH, Grain.YEAR):
        days, exists = days_of(part, assignment, fields, plan, row.years)
    else:
        days, exists = _period_days(part, plan, assignment, fields, grain, row)
    part.refuse(~exists, Reason.NO_SUCH_DATE)
    if group.layout.weekday:
        part.refuse(~group.fits_weekday(days), Reason.WRONG_WEEKDAY)
    return days


def _end_year(part: Part, first: np.ndarray, short: np.ndarray, digits: np.ndarray) -> np.ndarray:
    """The year that ends `1771-76` or `1799–1`."""
    cycle = 10 ** digits.astype(np.int32)
    length = (short - first.astype(np.int32)) % cycle
    part.refuse((short < first % cycle) & (length > cycle // 2), Reason.BACKWARDS)
    return first + length


def _read_years(part: Part, group: Group, plan: Plan, assignment: FieldAssignment, row: RowContext) -> None:
    """Read a range of years that is written like a month, such as `2010-11`."""
    (year, short, ones), alone = group.fields(assignment), assignment._replace(month=None)
    part.refuse((year < _YEARS.start) | (year >= _YEARS.stop), Reason.NO_DATE)
    years = year, _end_year(part, year, short, group.widths(str(assignment.month)))
    part.days, last = (_first_days(part, group, plan, alone, (each, ones, ones), Grain.YEAR, row) for each in years)
    part.refuse(last == part.days, Reason.BACKWARDS)
    part.grain, part.last = GRAINS.index(Grain.YEAR), (last, Grain.YEAR)


def _read_range(part: Part, group: Group, plan: Plan, first: FieldAssignment, row: RowContext) -> None:
    end = group.last_end()
    second = end.layout.assignments[group.layout.assignments.index(first)]
    (year, month, day), (last_year, last_month, last_day) = (
        _fields(part, group, plan, first),
        _fields(part, end, plan, second),
    )
    if first.year == second.year and first.month != second.month:  # `Oct-Mar 2024` begins in 2023
        turn, cycle = (month > last_month).astype(np.int32), 10**first.year_width
        year, last_year = ((year - turn) % cycle, year) if group.layout.borrows_year else (year, (year + turn) % cycle)
    elif second.year_width < first.year_width:
        last_year = _end_year(part, year, last_year, group.widths(second.year))
        second = second._replace(year_width=first.year_width)
    grain, last_grain = plan.grain(group.layout, first), plan.grain(end.layout, second)
    part.days = _first_days(part, group, plan, first, (year, month, day), grain, row)
    last = _first_days(part, end, plan, second, (last_year, last_month, last_day), last_grain, row)
    part.refuse(last_days(last, last_grain) < part.days, Reason.BACKWARDS)
    part.grain, part.last = GRAINS.index(grain), (last, last_grain)


def read_assignment(part: Part, group: Group, plan: Plan, assignment: FieldAssignment, row: RowContext) -> None:
    layout, grain = group.layout, plan.grain(group.layout, assignment)
    if layout.last or grain is Grain.YEARS:
        read = _read_range if layout.last else _read_years
        read(part, group, plan, assignment, row)
        part.qualify(True, Reason.RANGE)
        return
    part.days = _first_days(part, group, plan, assignment, _fields(part, group, plan, assignment), grain, row)
    part.grain = GRAINS.index(grain)
    if layout.circa or grain is not Grain.DAY:
        part.qualify(True, Reason.APPROXIMATE if layout.circa else _PARTIAL.get(grain, Reason.PERIOD))
