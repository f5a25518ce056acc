"""Decide what bare numbers are. Those of each length are a date's own digits, a count from some origin, or no dates."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from datenorm.reading.calendars import exact_years
from datenorm.reading.evidence.counts import leading_unit
from datenorm.reading.judge import lookalikes, priors
from datenorm.reading.judge.facts import ColumnFacts, Dates
from datenorm.reading.judge.likelihood import dates_log, weekdays_log, year_logs
from datenorm.reading.judge.odds import Scale, Verdict, Witness, log_sum
from datenorm.reading.judge.rows import origin_witnesses
from datenorm.reading.judge.rules import ALL_YEARS, OPEN_ORIGIN, WRITTEN, NumberRule, Years
from datenorm.reading.origins import ORIGINS, time_of
from datenorm.reading.shapes.layouts import Lookalike
from datenorm.reading.statuses import Reason

NOT_DATES = "not dates"
SELF_EVIDENT = (8, 14, 17)  # few numbers of these lengths are a date's digits by chance
_FIRST_YEAR, _YEARS_AHEAD = 1901, 80  # a count outside these is a stray
_NEAR, _MARGIN = 2, 30  # years: beside the column's other dates, and beside the numbers' own
_AT_1970, _NEAR_1970 = 1971, 1975
_DEVICES = 1993  # no device that keeps such times is older
_ENOUGH_BESIDE_NEVER, _FAR_BINS = 5, 20  # distinct values; steps of the leading digits, or six years of seconds
_CLOCK_DIGIT = 7  # about the values that one digit of a time of day can have


Lengths = tuple[int, ...]  # of numbers that are judged together


class Answer(NamedTuple):
    """What some numbers are under one rival."""

    log: float  # the log-likelihood of the numbers under this rival
    years: Years  # the 1st and the 99th percentile
    cells: dict[int, int]  # that are dates, by length
    days: np.ndarray  # the first distinct ones, in the order of their rows


class Numbers(NamedTuple):
    """The judgement on the numbers of one length."""

    rule: NumberRule | None  # None: they are strays
    cells: int  # that are dates if the column is
    support: float = math.inf  # the log of the factor for dates against none
    verdict: Verdict | None = None

    @property
    def origins(self) -> tuple[str, ...]:
        """Those that are worth offering, if the numbers are dates."""
        rivals = [rival for rival in self.verdict.rivals if rival.answer != NOT_DATES] if self.verdict else []
        least = sum(rival.probability for rival in rivals) * (1 - priors.CERTAIN) / 5
        return tuple(rival.answer for rival in rivals if rival.answer in ORIGINS and rival.probability > least)


def _year_log(facts: ColumnFacts, years: Years, middle: int, near: Years | None) -> float:
    usual = float(np.mean(year_logs(np.array([middle, years[1]]), facts.now, facts.header.lean)))
    if near is None:
        return usual
    elsewhere = math.log(1 - priors.NEAR_OTHER_DATES) + usual
    inside = near[0] - _NEAR <= middle <= near[1] + _NEAR
    return (
        log_sum([elsewhere, math.log(priors.NEAR_OTHER_DATES / (near[1] - near[0] + 2 * _NEAR + 1))])
        if inside
        else elsewhere
    )


def _strays_log(share: float, size: int) -> float:
    return max(share - priors.STRAY, 0) * size * math.log(priors.STRAY)


def _total(facts: ColumnFacts, lengths: Lengths) -> int:
    return sum(int(facts.evidence.magnitudes[digits].sum()) for digits in lengths)


def _without_never(facts: ColumnFacts, digits: int) -> np.ndarray:
    """The histogram of leading digits, less one repeated number far above the rest, as systems write for "never"."""
    counts, values = facts.evidence.magnitudes[digits], facts.evidence.numbers[digits].values[:, 0]
    *others, last = np.flatnonzero(counts).tolist()
    alike = np.count_nonzero(values // leading_unit(digits) + len(counts) // 2 == last)
    if digits < 10 or not others or alike > 1 or counts[last] < 2 or len(values) < _ENOUGH_BESIDE_NEVER:
        return counts
    stands_apart = last - others[-1] > max(others[-1] - others[0], _FAR_BINS)
    return np.where(np.arange(len(counts)) == last, 0, counts) if stands_apart else counts


def _counted(facts: ColumnFacts, name: str, units: Mapping[int, int], near: Years | None) -> Answer | None:
    """`units` holds the unit of each length, the commonest first."""
    years, weights, days, nanos, cells, nevers = [], [], [], [], {}, 0
    # A few numbers among written dates are dates only where those lie, and the others are strays at no cost.
    few = near is not None and _total(facts, tuple(units)) * 2 <= facts.evidence.filled
    earliest, latest = (near[0] - _NEAR, near[1] + _NEAR) if near and few else (_FIRST_YEAR, facts.now + _YEARS_AHEAD)
    for digits, unit in units.items():
        counts, step = _without_never(facts, digits), leading_unit(digits)
        leading, nevers = np.flatnonzero(counts), nevers + _total(facts, (digits,)) - int(counts.sum())
        found, _, exist = time_of(name, unit, (leading - len(counts) // 2) * step + (step > 1))
        years.append(exact_years(found))
        weights.append(counts[leading] * (exist & (years[-1] >= earliest) & (years[-1] <= latest)))
        found, clock, exist = time_of(name, unit, facts.evidence.numbers[digits].values[:, 0])
        days += found[exist].tolist()
        nanos += clock[exist].tolist()
        cells[digits] = round(weights[-1].sum() * exist.mean())
    if not any(cells.values()):
        return None
    first, middle, last = _quantiles(np.concatenate(years), np.concatenate(weights))
    origin, share = ORIGINS[name], sum(cells.values()) / (_total(facts, tuple(units)) - nevers)
    per_year = 365 * (86_400 * 10 ** next(iter(units.values())) if origin.units else 1)
    log = (
        _year_log(facts, (first, last), middle, near) - math.log(per_year) + _strays_log(1 - share - few / 2, len(days))
    )
    distinct = np.array(list(dict.fromkeys(days)), np.int64)
    pattern = weekdays_log(distinct, weekly=False) + bool(origin.units and not any(nanos)) * len(distinct)
    log += min(pattern, math.log(priors.MOST_FROM_PATTERN))
    if name == "jde":  # a counter would pass day 366
        log += (len(set(exact_years(distinct).tolist())) - 1) * -math.log(0.366)
    if name in priors.CLOCKS and not _DEVICES <= first <= last <= facts.now + _NEAR:
        log += math.log(priors.OFF_THE_CLOCK)
    return Answer(log, (first, last), cells, distinct)


def _quantiles(years: np.ndarray, weights: np.ndarray) -> list[int]:
    """The years at the 1st, 50th and 99th percentiles."""
    rising = np.argsort(years)
    return years[rising[np.searchsorted(np.cumsum(weights[rising]) / weights.sum(), [0.01, 0.5, 0.99])]].tolist()


def _written(facts: ColumnFacts, digits: int, dates: Dates, near: Years | None) -> Answer | None:
    if not dates.exist.any():
        return None
    first, middle, last = _quantiles(dates.years, dates.exist)
    # Years of another calendar, and those that stand for "not yet", say nothing against dates.
    if dates.foreign or last == ALL_YEARS[1]:
        (first, last), log = ALL_YEARS, _year_log(facts, (facts.now, facts.now), facts.now, None)
    else:
        log = _year_log(facts, (first, last), middle, near)
    if dates.order == "Y":
        log = max(log, math.log(priors.LONE_YEAR)) if near is None else log + math.log(_MARGIN)
    else:
        log += lookalikes.dates_log(dates, Lookalike.DIGITS if digits in SELF_EVIDENT else Lookalike.CODE, facts.now)
        log -= math.log(365 if "D" in dates.order else 12) + max(digits - 8, 0) * math.log(_CLOCK_DIGIT)
    cells = sum(n for (layout, orders), n in facts.evidence.classes.items() if layout.digits == digits and orders)
    strays = _strays_log(1 - cells / _total(facts, (digits,)), len(facts.evidence.numbers[digits].rows))
    return Answer(
        log + strays, (first, last), {digits: cells}, dates.reading.days(dates.order, dates.years)[0][dates.exist]
    )


def _not_dates_log(facts: ColumnFacts, digits: int) -> float:
    """The density of such numbers among amounts, counts and ids."""
    whole, decimals, widths = facts.evidence.numbers[digits].values.T
    sizes = np.abs(whole).astype(float)
    log = math.log(priors.SAME_LENGTH / math.log(10) / max(sizes.mean(), 1))
    if sizes.max() < 2 * sizes.min():
        log -= math.log(priors.NARROW)
    if digits <= 10:
        cents = digits <= 6 and widths.max() == 2 and (decimals * (widths == 2) % 25).any()
        # Whole hours are round hundreds of seconds, so a long number must be rounder, and no whole hour.
        is_round = not (whole % 100).any() if digits <= 6 else not (whole % 10_000).any() and (whole % 3600).any()
        rounded = len(whole) * bool(is_round and len(whole) > 1)
        log -= (cents + rounded) * math.log(priors.LIKE_MONEY)
    return log


def _by_steps(answers: Mapping[str, Answer]) -> Iterator[Witness]:
    """`121005` is a day of 2021 to JD Edwards. Unlike another origin, that also changes the steps between the dates."""
    if (size := min(len(answers[name].days) for name in (WRITTEN, "jde") if name in answers)) > 1 and "jde" in answers:
        logs = {name: dates_log(answers[name].days[:size], False) for name in (WRITTEN, "jde")}
        yield Witness(
            Reason.REGULARITY, {name: log - max(logs.values()) for name, log in logs.items()} | {NOT_DATES: 0}
        )


def _weigh(
    facts: ColumnFacts, lengths: Lengths, answers: Mapping[str, Answer], among_dates: bool
) -> tuple[Verdict, float]:
    """The verdict if the column is said to hold dates, and the log of the factor for dates."""
    digits, role = lengths[0], facts.header.role
    odds = priors.NOT_DATES["among dates" if among_dates else "stated"]
    odds = min(odds, priors.NOT_DATES[role])
    origins = priors.ORIGINS | (priors.IN_1904_WORKBOOK if facts.context.from_1904 else {})
    prior = {name: origins.get(name) or priors.WRITTEN.get(digits, priors.WRITTEN[0]) for name in answers}
    scale = Scale(prior | {NOT_DATES: odds})
    logs = {name: answer.log for name, answer in answers.items()} | {NOT_DATES: _not_dates_log(facts, digits)}
    if counts := [name for name in answers if name != WRITTEN]:
        # Digits that are a date in a form that is not read must not pass for a count, so they side with `not dates`.
        unread = lookalikes.unread_form_log(facts.evidence.numbers[digits].values, facts.now)
        best = max(logs[name] + math.log(prior[name]) for name in counts)
        logs[NOT_DATES] = log_sum([logs[NOT_DATES], best + math.log(priors.UNREAD_FORM / odds) + unread])
    scale.weigh(Witness(Reason.REGULARITY, logs))
    if WRITTEN in answers:
        scale.weigh(*_by_steps(answers))
    else:
        scale.weigh(*origin_witnesses(facts, digits, list(answers)))
    support = log_sum(scale.logs[name] for name in answers) - scale.logs[NOT_DATES] + math.log(odds)
    return scale.verdict("numbers", f"numbers of {' or '.join(map(str, sorted(lengths)))} digits"), support


def _rule(facts: ColumnFacts, digits: int, name: str, years: Years) -> NumberRule:
    if name not in ORIGINS or ORIGINS[name].units:
        return NumberRule(name, years, ORIGINS[name].unit(digits) if name in ORIGINS else 0)
    lengths = (length for length, count in facts.evidence.with_decimals.items() if count)
    return NumberRule(name, years, timed=any(length == digits or facts.options.numbers for length in lengths))


class _Main(NamedTuple):
    """The column's commonest numbers, once they are judged."""

    rule: NumberRule
    years: Years

    @property
    def reaches_origin(self) -> bool:
        """Near 1970 an epoch is short, and still has the unit of the long ones."""
        return self.rule.origin == "epoch" and self.years[0] <= _NEAR_1970


def _as_stated(facts: ColumnFacts, lengths: Lengths, name: str, years: Years) -> tuple[dict[int, Numbers], Years]:
    answer = _counted(facts, name, {digits: ORIGINS[name].unit(digits) for digits in lengths}, None)
    support = answer.log - _not_dates_log(facts, lengths[0]) if answer else -math.inf
    rules = {digits: _rule(facts, digits, name, years) for digits in lengths}
    judged = {digits: Numbers(rule, _total(facts, (digits,)), support) for digits, rule in rules.items()}
    return judged, answer.years if answer else (facts.now, facts.now)


def _judged(
    facts: ColumnFacts, lengths: Lengths, written: Answer | None, near: Years | None
) -> tuple[dict[int, Numbers], Years]:
    """`near` are the years of the column's other dates."""
    answers = {WRITTEN: written} if written else {}
    # A stated order says that the digits are a date's own.
    for name, origin in ORIGINS.items() if not (written and facts.options.order) else ():
        units = {digits: origin.unit(digits) for digits in lengths}
        if origin.has_length(lengths[0]) and (answer := _counted(facts, name, units, near)):
            answers[name] = answer
    if not answers:
        return {digits: Numbers(None, 0) for digits in lengths}, ALL_YEARS
    verdict, support = _weigh(facts, lengths, answers, near is not None)
    name = next(rival.answer for rival in verdict.rivals if rival.answer != NOT_DATES)
    _, (first, last), cells, _ = answers[name]
    years = first - _MARGIN, last + _MARGIN
    if name == WRITTEN and (lengths[0] in SELF_EVIDENT or (first, last) == ALL_YEARS):
        years = ALL_YEARS
    elif near and _total(facts, lengths) * 2 <= facts.evidence.filled:
        first, last = max(first, near[0] - _MARGIN), min(last, near[1] + _MARGIN)  # one good year vouches for no other
        years = min(near[0] - _NEAR, first), max(near[1] + _NEAR, last)
    doubted = NumberRule(OPEN_ORIGIN) if verdict.odds[NOT_DATES] < 0.5 else None
    rules = {digits: _rule(facts, digits, name, years) if verdict.winner == name else doubted for digits in lengths}
    return {n: Numbers(rule, cells.get(n, 0) * bool(rule), support, verdict) for n, rule in rules.items()}, (
        first,
        last,
    )


def _together(facts: ColumnFacts, written: Mapping[int, Answer]) -> list[Lengths]:
    """Long counts of one unit are judged together, as seconds gained a digit in 2001. The commonest come first."""
    groups: dict[object, list[int]] = {}
    for digits in sorted(facts.evidence.numbers, key=lambda each: (-_total(facts, (each,)), -each)):
        alone = digits in written or not ORIGINS["epoch"].has_length(digits)
        groups.setdefault((digits,) if alone else ORIGINS["epoch"].unit(digits), []).append(digits)
    return sorted(map(tuple, groups.values()), key=lambda lengths: -_total(facts, lengths))


def judge_numbers(facts: ColumnFacts, as_dates: Mapping[int, Dates], near: Years | None) -> dict[int, Numbers]:
    """`as_dates` are the numbers of each length as a date's digits, and `near` the years of the other dates."""
    answers = {digits: _written(facts, digits, dates, near) for digits, dates in as_dates.items()}
    written = {n: each for n, each in answers.items() if each and each.cells[n] * 2 > _total(facts, (n,))}
    found, main, stated = dict[int, Numbers](), None, facts.options.numbers
    for lengths in _together(facts, written):
        digits = lengths[0]
        if digits == 4 and digits in written and any(layout.is_span for layout, _ in facts.evidence.classes):
            found[digits] = Numbers(NumberRule(WRITTEN), written[digits].cells[digits])  # `1860` beside `c. 1920`
            continue
        # Windows counts of 17 digits begin like the 1300s, so they are often valid digits of a date by chance.
        is_written = digits in written and digits in SELF_EVIDENT and (stated, digits) != ("windows", 17)
        if main and main.reaches_origin and digits < min(found) and not is_written:
            # Unless the long ones come right up to 1970, a short one is as likely a recent time in a coarser unit.
            short = main.rule if main.years[0] <= _AT_1970 else NumberRule(OPEN_ORIGIN)
            found |= {each: Numbers(short, _total(facts, (each,))) for each in lengths}
            continue
        if stated and not is_written:
            # `253402300799` among seconds is the last moment of 9999, and no time of 1978 in milliseconds.
            other_unit = main and main.rule.origin == stated and ORIGINS[stated].unit(digits) != main.rule.unit
            allowed = (main.years[0] - _MARGIN, main.years[1] + _MARGIN) if main and other_unit else ALL_YEARS
            judged, years = _as_stated(facts, lengths, stated, allowed)
        else:
            judged, years = _judged(facts, lengths, written.get(digits), near)
        found |= judged
        if (rule := judged[digits].rule) and rule.origin != OPEN_ORIGIN and not main:
            main, near = _Main(rule, years), near or (years if years != ALL_YEARS else None)
    return found
