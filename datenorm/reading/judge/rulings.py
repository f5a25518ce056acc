"""What a plan says of the cells of one layout: their order, and the calendar of each year."""

from typing import NamedTuple

from datenorm.reading.calendars import BY_SCRIPT, COUNTED_FROM, YEARS
from datenorm.reading.evidence.counts import Orders
from datenorm.reading.judge.orders import Choice
from datenorm.reading.judge.plan import FOREIGN_YEARS, Plan
from datenorm.reading.shapes.family import ISO, Form
from datenorm.reading.shapes.layouts import FieldAssignment, Layout
from datenorm.reading.statuses import Reason

ANY_YEAR = range(10_000)


class Band(NamedTuple):
    """Years as written, and their calendar or why they are not read. Years in no band are Gregorian."""

    years: range
    meaning: str | Reason


def choose_order(plan: Plan, layout: Layout, orders: Orders, agreeing: Orders) -> Choice:
    """For cells whose fields allow `orders`, and whose weekday fits `agreeing`."""
    if layout.corrected and orders:
        return Choice(orders[:1], Reason.CORRECTION)
    if not orders:
        return Choice(
            (), Reason.STRAY_NUMBER if layout.digits else Reason.NO_DATE if layout.bare else Reason.NO_SUCH_DATE
        )
    choice = plan.choices.get((layout.family, orders), Choice(orders, Reason.OPEN_ORDER))
    # Korean and Chinese put the year first, with dots too.
    if choice.reason is Reason.CONVENTION and layout.script == "cjk" and "YMD" in orders:
        choice = Choice(orders, Reason.OPEN_ORDER)
    if len(choice.orders) > 1 and layout.weekday:
        fitting = tuple(order for order in choice.orders if order in agreeing)
        return Choice(fitting, (Reason.WRONG_WEEKDAY, Reason.WEEKDAY, choice.reason)[min(len(fitting), 2)])
    return choice


def _short_year_bands(plan: Plan, layout: Layout) -> list[Band]:
    stated = plan.options.calendar
    if stated == "japanese":  # the present era, for the years that it has had
        return [Band(range(plan.year + 2 - COUNTED_FROM["reiwa"][0]), "reiwa"), Band(ANY_YEAR, Reason.OPEN_CALENDAR)]
    if stated in ("roc", "buddhist") or (stated in ("persian", "islamic") and not layout.named_month):
        return [Band(ANY_YEAR, stated)]
    if stated:
        return []
    if plan.calendar == "buddhist" or (plan.calendar == "roc" and plan.foreign):
        return [Band(range(40), Reason.OPEN_CALENDAR), Band(ANY_YEAR, plan.calendar)]  # low years may be Gregorian
    if (
        plan.foreign
        or layout.script == "thai"
        or (not layout.named_month and "persian" in (layout.script, plan.calendar))
    ):
        return [Band(ANY_YEAR, Reason.OPEN_CALENDAR)]
    if (
        layout.script == "cjk"
        and layout.family.form is Form.FIXED
        and not (plan.options.locale or plan.options.century_start)
    ):
        return [Band(range(plan.year % 100 + 1, 100), Reason.OPEN_CALENDAR)]  # `98年` and `30年` may be years of an era
    return []


def _long_year_bands(plan: Plan, layout: Layout, has_day: bool) -> list[Band]:
    calendar, years = plan.calendar or "", YEARS.get(plan.calendar or "", range(0))
    if not plan.options.calendar and layout.script in BY_SCRIPT and layout.script != "cjk":
        calendar, years = BY_SCRIPT[layout.script]
    bands = [Band(years, calendar)] if calendar == "buddhist" or not layout.named_month else []
    # ISO text and a month's name are taken at their word, unless the whole column says otherwise.
    iso, (near, far) = layout.family == ISO or not has_day, FOREIGN_YEARS
    if not layout.named_month and layout.script != "cjk" and (plan.foreign or not iso):
        bands.append(Band(near, Reason.OPEN_CALENDAR))
    if plan.foreign or not (iso or layout.named_month):
        bands.append(Band(far, Reason.OPEN_CALENDAR))
    return bands if iso else [*bands, Band(range(2, 1000), Reason.NO_SUCH_DATE)]


def year_bands(plan: Plan, layout: Layout, assignment: FieldAssignment) -> list[Band]:
    """The first band that holds a year says what it is."""
    if layout.calendar:
        meanings = {"open": Reason.OPEN_CALENDAR, "bc": Reason.NO_SUCH_DATE}
        return (
            [] if layout.calendar == "gregorian" else [Band(ANY_YEAR, meanings.get(layout.calendar, layout.calendar))]
        )
    if assignment.year_width == 2:
        return _short_year_bands(plan, layout)
    if assignment.year_width == 3:
        return [Band(ANY_YEAR, "roc" if plan.calendar == "roc" or layout.script == "cjk" else Reason.OPEN_CALENDAR)]
    if plan.options.calendar == "gregorian" or layout.corrected:
        return []
    return _long_year_bands(plan, layout, assignment.day is not None)
