"""Decide what a year beside one number is: `2023-03` may be a month, a week or a quarter, and `2010-11` two years."""

import math

import numpy as np

from datenorm.reading.judge import priors
from datenorm.reading.judge.facts import ColumnFacts, DistinctValues, Written, values_of
from datenorm.reading.judge.odds import LOST, Scale, Verdict, Witness, log_sum
from datenorm.reading.periods import IN_A_YEAR, Grain
from datenorm.reading.shapes.family import Family, Form
from datenorm.reading.statuses import Reason

Grains = tuple[Grain, ...]
_FIRST_WEEKS = 1950  # weeks were hardly numbered before
_YEARS_AHEAD = 15
_LAST = IN_A_YEAR | {Grain.WEEK: 52}
_LEDGER_PERIODS = 16
_TERMS = 3  # in a school year, which are written `T1` as quarters are
_QUARTER_MONTHS = ({3, 6, 9, 12}, {1, 4, 7, 10})  # by which a quarter is often named


def _years_and_numbers(values: DistinctValues, family: Family) -> Written:
    """Each number stands in the month's place."""
    return values.readings["YM"] if family.digits else values.as_first()


def _have_one_digit(values: DistinctValues) -> np.ndarray:
    """Whether each value's number has one digit. Only such layouts list HALF among their grains."""
    return np.array([Grain.HALF in layout.grains for layout, _ in values.classes])[values.class_ids]


def _length(year: np.ndarray, number: np.ndarray, one_digit: np.ndarray) -> np.ndarray:
    """How many years each value lasts, if its number is the end of a year."""
    return (number - year) % np.where(one_digit, 10, 100)


def _chances(grain: Grain, year: np.ndarray, number: np.ndarray, one_digit: np.ndarray) -> np.ndarray:
    """The chance of each value under a grain, or 0 if it does not fit.

    Low numbers are as likely of months as of quarters, and of weeks in a year that has just begun.
    """
    if grain is Grain.YEARS:
        length = _length(year, number, one_digit)
        ranged = priors.ONE_MORE_YEAR ** (length - 1.0) * (1 - priors.ONE_MORE_YEAR)
        same_century = number > year % 100
        return np.where(ranged > priors.OTHER_SLIP, ranged * (length > 0), priors.OTHER_SLIP * same_century)
    fits = (number >= 1) & (number <= IN_A_YEAR[grain])
    if grain is not Grain.WEEK:
        return fits * (one_digit | (grain is not Grain.HALF)) / 12
    latest = year == year.max()
    return fits * (year >= _FIRST_WEEKS) / np.where(latest, max(12, number[latest].max()), 52)


def _log(chances: np.ndarray) -> float:
    """A value that does not fit is a slip."""
    return float(np.log(np.where(chances, chances, priors.OTHER_SLIP)).sum())


def _turns(last: int, year: np.ndarray, number: np.ndarray) -> int:
    """How often a year's numbers run up to `last` and no further, and the next year's begin at 1."""
    seen = set(zip(year.tolist(), number.tolist(), strict=True))
    return sum(
        {(each, last - 1), (each + 1, 1)} <= seen and (each, last + 1) not in seen for each, at in seen if at == last
    )


def _header(facts: ColumnFacts, grains: list[Grain], numbers: set[int], padded: bool) -> Witness:
    if (named := Grain.MONTH if facts.header.month else facts.header.grain) not in grains:
        return Witness(Reason.HEADER, {})
    logs = {str(grain): 0.0 if grain is named else math.log(priors.AGAINST_PERIOD) for grain in grains}
    if named is Grain.QUARTER and padded and any(numbers <= months for months in _QUARTER_MONTHS):
        logs[Grain.MONTH] = math.log(priors.PERIODS[named])
    return Witness(Reason.HEADER, logs, facts.context.header)


def _scale(facts: ColumnFacts, values: DistinctValues, family: Family) -> Scale:
    reading = _years_and_numbers(values, family)
    layouts = [layout for layout, _ in values.classes]
    one_digit = _have_one_digit(values)
    grains = list(dict.fromkeys(grain for layout in layouts for grain in layout.grains))
    usual = max((layout.grains for layout in layouts), key=len)[0]
    prior = {str(grain): 1.0 if grain is usual else priors.PERIODS[grain] for grain in grains}
    if Grain.YEARS in grains and any(layout.is_span for layout, _ in facts.evidence.classes):
        prior[Grain.YEARS] = priors.AMONG_SPANS
    scale = Scale(prior)
    chances = {str(grain): _chances(grain, reading.year, reading.month, one_digit) for grain in grains}
    cells = {name: values.text(int(each.argmin())) for name, each in chances.items()}
    turns = {
        str(grain): _turns(_LAST.get(grain, 0), reading.year, reading.month) * math.log(priors.TURN) for grain in grains
    }
    logs = {name: _log(each) for name, each in chances.items()}
    if Grain.YEARS in grains:
        seasons = _log(_length(reading.year, reading.month, one_digit) == 1)
        logs[Grain.YEARS] = log_sum([logs[Grain.YEARS], seasons + math.log(priors.SEASONS)])
    scale.weigh(
        Witness(Reason.COLUMN, logs, cells),
        Witness(Reason.REGULARITY, turns),
        _header(facts, grains, set(reading.month.tolist()), not one_digit.any()),
    )
    if facts.options.spans and Grain.YEARS in grains and np.mean(chances[Grain.YEARS] > 0) > priors.AGREEING:
        # Where ranges are expected, numbers that fit nothing else are no slips.
        scale.weigh(
            Witness(Reason.OPTION, {name: LOST * bool(np.mean(each > 0) < 0.5) for name, each in chances.items()})
        )
    return scale


def _may_be_periods(facts: ColumnFacts, values: DistinctValues) -> bool:
    """Six digits are more often a day or a month, which are judged as orders."""
    no_days = np.array([all(len(order) < 3 for order in orders) for _, orders in values.classes])[values.class_ids]
    year, named = values.readings["YM"].year, facts.header.grain or facts.options.period
    recent = (year >= _FIRST_WEEKS) & (year <= facts.now + _YEARS_AHEAD)
    return bool(recent.mean() > priors.AGREEING and (named or no_days.mean() > priors.AGREEING))


def _are_seasons(family: Family, values: DistinctValues, winner: str | None) -> bool:
    """Whether these are school terms, or pairs of years that have a slash or that all end in the next year."""
    reading = values.as_first()
    if winner == Grain.QUARTER and family.form is Form.PERIOD:
        return reading.month.max() == _TERMS and _turns(_TERMS, reading.year, reading.month) > 0
    following = _length(reading.year, reading.month, _have_one_digit(values)) == 1
    return winner == Grain.YEARS and (
        family.separator == "/" or (len(values) > 2 and following.mean() > priors.AGREEING)
    )


def _may_be_ledger_periods(facts: ColumnFacts, family: Family, values: DistinctValues) -> bool:
    """Books close in 13 periods a year, or in 12 and up to 4 for adjustments. So few prove no weeks."""
    numbers = _years_and_numbers(values, family).month
    return family.form is not Form.PERIOD and facts.header.grain is not Grain.WEEK and numbers.max() <= _LEDGER_PERIODS


def has_foreign_periods(facts: ColumnFacts) -> bool:
    """Whether the header says that the numbers beside the years are no periods that are read."""
    layouts, grain = [layout for layout, _ in facts.evidence.classes], facts.header.grain
    # `2021-02` under `semester` is a school's term, and the 001 of `2024001` under `week` no day of the year.
    terms = grain is Grain.HALF and any(Grain.WEEK in each.grains and grain not in each.grains for each in layouts)
    return facts.header.fiscal or terms or bool(grain and 7 in facts.evidence.numbers)


def judge_period(facts: ColumnFacts, family: Family) -> tuple[Grains, Verdict | None] | None:
    """The grains that a family's numbers may still be, and the verdict. None if it needs no rule on periods."""
    samples = {each: sample for each, sample in facts.families[family].items() if each.layout.grains}
    if not samples or family.form not in (Form.NUMBERED, Form.PERIOD, Form.COMPACT):
        return None
    values = values_of(samples)
    if family.digits and not _may_be_periods(facts, values):
        return None
    if facts.options.period and family.digits:
        return (Grain(facts.options.period),), None
    if len({grain for each in samples for grain in each.layout.grains}) == 1 or (
        facts.options.period and family.form is Form.NUMBERED
    ):
        return None
    verdict = _scale(facts, values, family).verdict("period", family.label)
    if family.digits and verdict.leader.answer == Grain.MONTH and not facts.header.grain:
        return None
    if _are_seasons(family, values, verdict.winner):
        return (Grain.SEASON,), verdict
    if verdict.winner == Grain.WEEK and _may_be_ledger_periods(facts, family, values):
        return (Grain.MONTH, Grain.WEEK), None
    standing = (Grain(rival.answer) for rival in verdict.rivals if rival.probability > (1 - priors.CERTAIN) / 4)
    return (Grain(verdict.winner),) if verdict.winner else tuple(standing), verdict
