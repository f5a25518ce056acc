"""Decide whether a year or a month beside one number is a month: `Jan-24` may be a day, and `2010-11` two years."""

import math

import numpy as np

from datenorm.reading.calendars import gregorian_days
from datenorm.reading.judge import priors
from datenorm.reading.judge.case import Case, Values, values_of
from datenorm.reading.judge.centuries import likeliest_window
from datenorm.reading.judge.likelihood import dates_log, months_log, year_logs
from datenorm.reading.judge.odds import Scale, Verdict, Witness
from datenorm.reading.judge.rules import OrderRule
from datenorm.reading.shapes.family import Family, Form
from datenorm.reading.statuses import Reason

MONTHS = ("MY", "YM")
_LEAP_YEAR = 2000
_RANGE_LENGTHS = 10  # about as many lengths are usual for a range of years


def _months_or_days(case: Case, values: Values) -> Scale:
    reading = values.as_first()
    reading = reading.take(reading.fits)
    scale = Scale({"months": 1.0, "days with no year": priors.YEARLESS[next(iter(values.readings))]})
    if not len(reading.year):
        return scale
    days, exist = gregorian_days(np.full(len(reading.year), _LEAP_YEAR), *np.array(reading[1::-1], np.uint16))
    slips = np.count_nonzero(~exist) * math.log(priors.SWAPPING_SLIP)
    scale.hear(Witness(Reason.COLUMN, {"months": 0.0, "days with no year": slips}, values.text(int((~exist).argmax()))))
    if exist.any():
        years = reading.full_years(likeliest_window(case, reading))[exist]
        as_months = months_log(years * 12 + reading.month[exist], False) + year_logs(
            years.max(), case.now, case.header.lean
        )
        as_days = dates_log(days[exist], False, weekdays=False)
        scale.hear(Witness(Reason.REGULARITY, {"months": float(as_months), "days with no year": as_days}))
    return scale


def _months_or_spans(family: Family, values: Values) -> Scale:
    reading, dash = values.as_first(), priors.EN_DASH if family.separator == "–" else 1
    length = (reading.month - reading.year) % 100
    chances = {
        "months": np.where(reading.fits, 1 / 12, priors.OTHER_SLIP),
        "seasons": np.where(length == 1, 1, priors.OTHER_SLIP),
        "ranges of years": np.where(
            (length > 0) & (length < 3 * _RANGE_LENGTHS), 1 / _RANGE_LENGTHS, priors.OTHER_SLIP
        ),
    }
    scale = Scale({"months": 1.0, "seasons": priors.SEASONS * dash, "ranges of years": priors.RANGES * dash})
    cells = {name: values.text(int(each.argmin())) for name, each in chances.items()}
    scale.hear(Witness(Reason.COLUMN, {name: float(np.log(each).sum()) for name, each in chances.items()}, cells))
    return scale


def default_month_rule(family: Family) -> OrderRule:
    if family.form is Form.SHORT_MONTH:
        return OrderRule(doubt=Reason.NO_YEAR.label)
    return OrderRule(doubt=Reason.MONTH_OR_SEASON.label)


def judge_months(case: Case, family: Family) -> tuple[OrderRule, Verdict]:
    values = values_of(case.families[family])
    scale = _months_or_days(case, values) if family.form is Form.SHORT_MONTH else _months_or_spans(family, values)
    verdict = scale.verdict("months", family.label)
    if verdict.winner == "months":
        return OrderRule(MONTHS, MONTHS), verdict
    if family.form is Form.SEASON and verdict.odds["months"] < 1 - priors.CERTAIN:
        return OrderRule(doubt=Reason.SEASON.label), verdict
    return default_month_rule(family), verdict
