"""Decide about two fields: whether `Jan-24` is a month or a day with no year, and the order of `03/04 10:00`."""

import math

import numpy as np

from datenorm.reading.calendars import gregorian_days
from datenorm.reading.evidence.headers import Lean
from datenorm.reading.judge import priors
from datenorm.reading.judge.facts import ColumnFacts, DistinctValues, values_of
from datenorm.reading.judge.likelihood import dates_log, months_log, year_logs
from datenorm.reading.judge.odds import Scale, Verdict, Witness
from datenorm.reading.judge.rules import OrderRule
from datenorm.reading.judge.years.centuries import likeliest_window
from datenorm.reading.shapes.family import Family, Form
from datenorm.reading.shapes.layouts import LEAP_YEAR, YEARLESS
from datenorm.reading.statuses import Reason

MONTHS = ("MY", "YM")
_AS_MONTHS, _AS_DAYS = "months", "days with no year"


def _months_or_days(facts: ColumnFacts, values: DistinctValues) -> Scale:
    reading = values.as_first()
    reading = reading.take(reading.fits)
    scale = Scale({_AS_MONTHS: 1.0, _AS_DAYS: priors.YEARLESS[next(iter(values.readings))]})
    if not len(reading.year):
        return scale
    days, exist = gregorian_days(np.full(len(reading.year), LEAP_YEAR), *np.array(reading[1::-1], np.uint16))
    slips = np.count_nonzero(~exist) * math.log(priors.SWAPPING_SLIP)
    scale.weigh(Witness(Reason.COLUMN, {_AS_MONTHS: 0.0, _AS_DAYS: slips}, values.text(int((~exist).argmax()))))
    if exist.any():
        years = reading.full_years(likeliest_window(facts, reading))[exist]
        as_months = months_log(years * 12 + reading.month[exist], False)
        as_months += year_logs(years.max(), facts.now, facts.header.lean)
        as_days = dates_log(days[exist], False, weekdays=False)
        scale.weigh(Witness(Reason.REGULARITY, {_AS_MONTHS: float(as_months), _AS_DAYS: as_days}))
    if Family(Form.YEARLESS) in facts.families:
        scale.weigh(Witness(Reason.OTHER_LAYOUT, {_AS_MONTHS: math.log(priors.BESIDE_YEARLESS), _AS_DAYS: 0.0}))
    elif facts.options.has_reference and not facts.header.month and facts.header.lean is not Lean.FUTURE:
        # A reference is often stated for a whole file, so it says less of several months that share their number.
        sharing = len(set(zip(*reading[:2], strict=True))) / len(set(reading.year.tolist()))
        scale.weigh(Witness(Reason.OPTION, {_AS_MONTHS: math.log(priors.BESIDE_YEARLESS) / sharing**2, _AS_DAYS: 0.0}))
    return scale


def judge_months(facts: ColumnFacts, family: Family) -> tuple[OrderRule, Verdict]:
    verdict = _months_or_days(facts, values_of(facts.families[family])).verdict("months", family.label)
    orders = {_AS_MONTHS: MONTHS, _AS_DAYS: YEARLESS}.get(verdict.winner or "", ())
    doubt = Reason.MONTH_OR_DAY if facts.options.has_reference else Reason.NO_YEAR
    return OrderRule(orders, orders, doubt.label), verdict


def judge_yearless(facts: ColumnFacts, family: Family) -> tuple[OrderRule, Verdict]:
    """The cells of this family and the whole dates with the same separator are each other's proof."""
    usual = priors.ORDERS.get(family.separator, priors.ORDERS["numeric"])
    scale = Scale({"DM": usual["DMY"], "MD": usual["MDY"] + usual["YMD"] * (family.separator != ".")})
    if (preferred := facts.preference.order) is not None:
        against = "MD" if preferred == "DMY" else "DM"
        scale.weigh(
            Witness(Reason.LOCALE, {each: math.log(priors.AGAINST_LOCALE) * (each == against) for each in YEARLESS})
        )
    votes, whole = facts.evidence.votes(family), facts.evidence.votes(Family(Form.NUMERIC, family.separator))
    against_each = {each: votes[each[::-1],] + whole[each[::-1] + "Y",] for each in YEARLESS}
    scale.weigh(Witness(Reason.COLUMN, {each: n * math.log(priors.SWAPPING_SLIP) for each, n in against_each.items()}))
    verdict = scale.verdict("order", family.label)
    if all(against_each.values()):
        return OrderRule(YEARLESS, YEARLESS, Reason.MIXED_ORDERS.label), verdict
    return OrderRule((verdict.winner,) if verdict.winner else YEARLESS, YEARLESS), verdict
