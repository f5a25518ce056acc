"""Bare numbers that count from an origin."""

import numpy as np

from datenorm.reading.calendars import SECOND, months_and_days, years_of
from datenorm.reading.judge.plan import Plan
from datenorm.reading.judge.rules import ALL_YEARS, NumberRule
from datenorm.reading.origins import ORIGINS, time_of
from datenorm.reading.shapes.groups import Group
from datenorm.reading.statuses import Reason
from datenorm.reading.values.part import Part
from datenorm.reading.values.zones import localize


def split_by_fraction(group: Group, plan: Plan) -> list[Group]:
    """Where the rules expect whole days, a number with a fraction must not turn its neighbours into midnights."""
    rule = plan.remembered(Plan.number_rule, group.layout) if group.layout.digits else None
    if not rule or rule.timed or rule.origin not in ORIGINS or ORIGINS[rule.origin].units:
        return [group]
    if np.count_nonzero(decimals := group.slots["decimals"]) in (0, group.size):
        return [group]
    return [group.take(np.flatnonzero(decimals == 0)), group.take(np.flatnonzero(decimals))]


def refuse_strays(part: Part, rule: NumberRule) -> None:
    if rule.years != ALL_YEARS:
        years = years_of(part.days)
        part.refuse((years < rule.years[0]) | (years > rule.years[1]), Reason.STRAY_NUMBER)


def read_count(group: Group, rule: NumberRule, timezone: str | None) -> Part:
    origin, widths, fraction = ORIGINS[rule.origin], group.widths("decimals"), None
    part = Part.of(group, Reason.EPOCH if origin.units else Reason.SERIAL)
    if group.slots["decimals"].any():
        fraction = group.slots["decimals"] / 10.0**widths * group.signs()
    # Fewer than nine decimals of a day cannot tell milliseconds apart.
    step = np.where(widths >= 9, SECOND // 1000, SECOND)
    part.days, nanos, exists = time_of(rule.origin, rule.unit, group.signed(), fraction, step)
    part.refuse(~exists, Reason.NO_SUCH_DATE if rule.years == ALL_YEARS else Reason.STRAY_NUMBER)
    refuse_strays(part, rule)
    if rule.half_converted:
        month, day = months_and_days(part.days)
        part.refuse((day <= 12) & (day != month), Reason.HALF_CONVERTED)
    if origin.units or rule.timed or fraction is not None:
        part.nanos, part.decimals = nanos, np.minimum(widths + rule.unit, 9) if origin.units else np.uint8(3)
        if origin.in_utc:
            part.offsets = np.zeros(group.size, np.int16)
        elif timezone:
            localize(part, timezone)
    return part
