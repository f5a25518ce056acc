"""Decide what a year beside one number is: `2023-03` may be a month, a week or a quarter, and `2010-11` two years."""

import math

import numpy as np

from datenorm.reading.judge import priors
from datenorm.reading.judge.case import Case, Values, values_of
from datenorm.reading.judge.odds import Scale, Verdict, Witness
from datenorm.reading.periods import IN_A_YEAR, Grain
from datenorm.reading.shapes.family import Family, Form
from datenorm.reading.statuses import Reason

Grains = tuple[Grain, ...]
_FIRST_WEEKS = 1950  # weeks were hardly numbered before
_YEARS_AHEAD = 15
_QUARTER_MONTHS = ({3, 6, 9, 12}, {1, 4, 7, 10})  # by which a quarter is often named


def _chances(grain: Grain, year: np.ndarray, number: np.ndarray, one_digit: np.ndarray) -> np.ndarray:
    """Of each value. A run of low numbers is as likely of weeks as of months, so only those out of range tell."""
    if grain in IN_A_YEAR:
        fits = (number >= 1) & (number <= IN_A_YEAR[grain]) & (year >= _FIRST_WEEKS * (grain is Grain.WEEK))
        return np.where(fits, 1 / 12, priors.OTHER_SLIP)
    length = (number - year) % np.where(one_digit, 10, 100)
    ranged = priors.ONE_MORE_YEAR ** (length - 1.0) * (1 - priors.ONE_MORE_YEAR)
    return np.where(length == 1, 1, np.maximum(ranged * (length > 0), priors.OTHER_SLIP))


def _turns(grain: Grain, year: np.ndarray, number: np.ndarray) -> int:
    """How often the numbers reach the last of a year, and begin the next at 1."""
    last, seen = IN_A_YEAR.get(grain, 0) - (grain is Grain.WEEK), set(zip(year.tolist(), number.tolist(), strict=True))
    return sum({(each, last - 1), (each + 1, 1)} <= seen for each, at in seen if at == last)


def _header(case: Case, grains: list[Grain], numbers: set[int], padded: bool) -> Witness:
    if (named := case.header.grain) not in grains:
        return Witness(Reason.HEADER, {})
    logs = {str(grain): 0.0 if grain is named else math.log(priors.AGAINST_PERIOD) for grain in grains}
    if named is Grain.QUARTER and padded and any(numbers <= months for months in _QUARTER_MONTHS):
        logs[Grain.MONTH] = math.log(priors.PERIODS[named])
    return Witness(Reason.HEADER, logs, case.context.header)


def _scale(case: Case, values: Values, family: Family) -> Scale:
    reading = values.readings["YM"] if family.digits else values.as_first()
    layouts = [layout for layout, _ in values.classes]
    one_digit = np.array([Grain.HALF in layout.grains for layout in layouts])[values.class_ids]  # nobody pads a half
    grains = list(dict.fromkeys(grain for layout in layouts for grain in layout.grains))
    usual = max((layout.grains for layout in layouts), key=len)[0]
    prior = {str(grain): 1.0 if grain is usual else priors.PERIODS[grain] for grain in grains}
    if Grain.YEARS in grains and any(layout.is_span for layout, _ in case.evidence.classes):
        prior[Grain.YEARS] = priors.AMONG_SPANS
    scale = Scale(prior)
    chances = {str(grain): _chances(grain, reading.year, reading.month, one_digit) for grain in grains}
    if Grain.HALF in grains:
        chances[Grain.HALF][~one_digit] = priors.OTHER_SLIP
    cells = {name: values.text(int(each.argmin())) for name, each in chances.items()}
    turns = {str(grain): _turns(grain, reading.year, reading.month) * math.log(priors.TURN) for grain in grains}
    scale.hear(
        Witness(Reason.COLUMN, {name: float(np.log(each).sum()) for name, each in chances.items()}, cells),
        Witness(Reason.REGULARITY, turns),
        _header(case, grains, set(reading.month.tolist()), not one_digit.any()),
    )
    return scale


def _may_be_periods(case: Case, values: Values) -> bool:
    """Six digits are more often a day or a month, which are judged as orders."""
    no_days = np.array([all(len(order) < 3 for order in orders) for _, orders in values.classes])[values.class_ids]
    year, named = values.readings["YM"].year, case.header.grain or case.options.period
    recent = (year >= _FIRST_WEEKS) & (year <= case.now + _YEARS_AHEAD)
    return bool(recent.mean() > priors.AGREEING and (named or no_days.mean() > priors.AGREEING))


def judge_period(case: Case, family: Family) -> tuple[Grains, Verdict | None] | None:
    """The grains that still stand."""
    samples = {each: sample for each, sample in case.families[family].items() if each.layout.grains}
    if not samples:
        return None
    values = values_of(samples)
    if family.digits and not _may_be_periods(case, values):
        return None
    if case.options.period and family.digits:
        return (Grain(case.options.period),), None
    if len({grain for each in samples for grain in each.layout.grains}) == 1 or (
        case.options.period and family.form is Form.NUMBERED
    ):
        return None
    verdict = _scale(case, values, family).verdict("period", family.label)
    if family.digits and verdict.leader.answer == Grain.MONTH and not case.header.grain:
        return None
    standing = (Grain(rival.answer) for rival in verdict.rivals if rival.probability > (1 - priors.CERTAIN) / 4)
    return (Grain(verdict.winner),) if verdict.winner else tuple(standing), verdict
