"""Decide: turn a column's evidence into a plan, once. Orders come first, then the calendar, centuries and numbers."""

import dataclasses
import datetime as dt
from collections import Counter
from collections.abc import Callable

import numpy as np
from msgspec.structs import replace

from datenorm.reading.calendars import months_and_days
from datenorm.reading.evidence.counts import LAST_YEAR, CellClass, Evidence
from datenorm.reading.evidence.samples import KEPT
from datenorm.reading.judge import priors
from datenorm.reading.judge.facts import ColumnFacts, Context, Dates, DistinctValues, Written, values_of
from datenorm.reading.judge.months.names import month_of, witnesses_among
from datenorm.reading.judge.months.periods import has_foreign_periods, judge_period
from datenorm.reading.judge.months.yearless import judge_months, judge_yearless
from datenorm.reading.judge.numbers import judge_numbers
from datenorm.reading.judge.odds import Verdict
from datenorm.reading.judge.orders.proof import SWAPPED, Votes, proving
from datenorm.reading.judge.orders.weighing import half_converted, judge_order
from datenorm.reading.judge.plan import Plan
from datenorm.reading.judge.rows import RowSplit, proven_by_value, splitting_column, unproven_country, year_column
from datenorm.reading.judge.rules import WRITTEN, ColumnRules, ColumnType, NumberRule, OrderRule
from datenorm.reading.judge.saved_rules import split_rule, with_row_type
from datenorm.reading.judge.years.calendars import PRESENT, judge_calendar
from datenorm.reading.judge.years.centuries import (
    OPEN,
    SHORT_PLACEHOLDERS,
    YearCounts,
    as_ranges,
    judge_centuries,
    likeliest_window,
    placeholder_years,
)
from datenorm.reading.options import Options
from datenorm.reading.origins import ORIGINS, time_of
from datenorm.reading.shapes.family import DOTS, Family, Form
from datenorm.reading.shapes.layouts import NO_YEAR
from datenorm.reading.shapes.phrases import Unit
from datenorm.reading.shapes.zones import ZoneForm
from datenorm.reading.statuses import Reason

_JUDGES: dict[Form, Callable[[ColumnFacts, Family], tuple[OrderRule, Verdict | None]]] = {
    Form.SHORT_MONTH: judge_months,
    Form.YEARLESS: judge_yearless,
}


def _with(plan: Plan, verdict: Verdict | None = None, **rules: object) -> Plan:
    verdicts = (*plan.verdicts, verdict) if verdict else plan.verdicts
    return replace(plan, rules=replace(plan.rules, **rules), verdicts=verdicts)


def _is_used_both_ways(family: Family, votes: Votes) -> bool:
    """Whether Americans write this family too, and some of its cells could be theirs."""
    return family.form is Form.NUMERIC and family != DOTS and any(set(SWAPPED) <= set(each) for each in votes)


def _with_period(facts: ColumnFacts, plan: Plan, family: Family) -> Plan:
    if not (judged := judge_period(facts, family)):
        return plan
    grains, verdict = judged
    return _with(plan, verdict, periods=plan.rules.periods | {family.label: grains})


def _has_open_order(facts: ColumnFacts, plan: Plan, family: Family) -> bool:
    is_stated = facts.options.order and family.form is Form.NUMERIC
    return family.has_order and not (family.label in plan.rules.periods or family == Family(Form.YEARLESS) or is_stated)


def _row_split(facts: ColumnFacts, family: Family, rule: OrderRule) -> RowSplit | None:
    """The column that tells day-first rows from month-first ones, if the family may have both."""
    if not (family.is_numeric and set(rule.orders) <= set(SWAPPED)):
        return None
    votes = facts.evidence.votes(family)
    if all(proving(votes, *pair) for pair in SWAPPED.items()) and (split := splitting_column(facts, family)):
        return split
    return unproven_country(facts, family, rule.orders) if _is_used_both_ways(family, votes) else None


def _with_order(facts: ColumnFacts, plan: Plan, family: Family) -> Plan:
    rule, verdict = _JUDGES.get(family.form, judge_order)(facts, family)
    may_differ_by_row = family.is_numeric or family.form is Form.YEARLESS
    if facts.options.order_by and may_differ_by_row and (by_row := split_rule(rule)):
        rule, verdict = by_row, None
    plan = _with(plan, verdict)
    if not plan.rules.order_by and (split := _row_split(facts, family, rule)):
        rule = OrderRule(tuple(SWAPPED), tuple(SWAPPED), Reason.MIXED_ORDERS.label)
        plan = _with(plan, split.verdict, order_by=split.column, orders_by=split.orders)
    return _with(plan, orders=plan.rules.orders | {family.label: rule})


def _with_periods_and_orders(facts: ColumnFacts, plan: Plan) -> Plan:
    if by_column := facts.options.order_by:
        plan = _with(plan, order_by=by_column, orders_by=proven_by_value(facts, by_column))
    for family in facts.families:
        plan = _with_period(facts, plan, family)
        if _has_open_order(facts, plan, family):
            plan = _with_order(facts, plan, family)
    return _with(plan, fiscal=has_foreign_periods(facts))


def likeliest_order(plan: Plan, family: Family) -> str | None:
    """None for a family whose layouts have one order each."""
    if family.label in plan.rules.periods and family.digits:
        return "YM"
    if not family.has_order:
        return None
    if plan.options.order and family.is_numeric and family.digits < 8:
        return plan.options.order
    return next(iter(plan.order_rule(family).orders), None)


def _read(plan: Plan, values: DistinctValues) -> tuple[Written, str]:
    """Each value in the likeliest order that its class allows, and the order of the commonest class."""
    orders = []
    for layout, fitting in values.classes:
        chosen, usual = plan.choose(layout, fitting, fitting).orders, likeliest_order(plan, layout.family)
        own = [assignment.order for assignment in layout.assignments]
        # A class that the column's order does not fit is still read in it, to count as a stray.
        keeps = len(chosen) == 1 and (layout.family.digits != 6 or usual not in own) and not layout.family.separator
        orders.append(chosen[0] if keeps else usual if usual in own else (*chosen, *own)[0])
    commonest = max(range(len(orders)), key=lambda at: plan.classes[values.classes[at]])
    return values.as_each(orders), orders[commonest]


def dates_of(facts: ColumnFacts, plan: Plan, classes: list[CellClass]) -> Dates | None:
    """The first distinct values of these classes, as they are likeliest to be read."""
    if not (samples := {each: facts.evidence.dates[each] for each in classes if each in facts.evidence.dates}):
        return None
    reading, order = _read(plan, values_of(samples, limit=KEPT))
    years = reading.full_years(likeliest_window(facts, reading))
    calendars = filter(None, (plan.rules.calendar.long_years, *plan.rules.calendar.doubted, "buddhist", "persian"))
    foreign = any(
        np.isin(reading.year[~reading.short], PRESENT.get(name, ())).sum() * 2 > len(years) for name in calendars
    )
    return Dates(reading, order, years, reading.fits if foreign else reading.days(order, years)[1], foreign)


def _with_calendar(facts: ColumnFacts, plan: Plan, years: YearCounts) -> Plan:
    # Values that fit no order count too: they may be what another calendar explains.
    samples = {
        each: sample
        for each, sample in facts.evidence.dates.items()
        if not (each.layout.calendar or each.layout.corrected or NO_YEAR in each.layout.slots)
        if (each.orders or not each.layout.is_bare)
        if each.layout.digits in (0, 7, 8) and any(assignment.year_width > 2 for assignment in each.layout.assignments)
    }
    dates = _read(plan, values_of(samples, limit=KEPT))[0] if samples and not facts.options.calendar else None
    rule, verdict = judge_calendar(facts, dates and dates.take(~dates.short), np.flatnonzero(years.short))
    return _with(plan, verdict, calendar=rule)


def _year_counts(facts: ColumnFacts, plan: Plan, lengths: set[int]) -> YearCounts:
    """Of the bare numbers of these lengths. Length 0 stands for all other cells."""
    short, long = np.zeros(100, np.int64), np.zeros(LAST_YEAR + 1, np.int64)
    for ((layout, fitting), slot), years in facts.evidence.years.items():
        if layout.digits in lengths and slot != NO_YEAR and layout.calendar in (None, "gregorian"):
            orders = plan.choose(layout, fitting, fitting).orders
            if {assignment.year for assignment in layout.assignments if assignment.order in orders} == {slot}:
                (short if len(years) == 100 else long)[:] += years
    return YearCounts(short, long)


def _with_centuries(facts: ColumnFacts, plan: Plan, counts: YearCounts) -> Plan:
    short = counts.short.copy()
    dates = dates_of(facts, plan, list(plan.dated)) if short[list(SHORT_PLACEHOLDERS)].any() else None
    doubted = placeholder_years(facts, short, dates.reading) if dates else []
    short[doubted] = 0
    written, dated = np.flatnonzero(short), []
    whole = {each: sample for each, sample in facts.evidence.dates.items() if NO_YEAR not in each.layout.slots}
    if named := {each: sample for each, sample in whole.items() if each.layout.weekday and each.orders}:
        values = values_of(named, limit=KEPT)
        dated.append((_read(plan, values)[0], values.weekdays))
    orders = {
        family: likeliest_order(plan, family) or next(iter(classes)).layout.assignments[0].order
        for family, classes in facts.families.items()
    }
    years, chances, verdict = judge_centuries(facts, written, counts.anchors, dated, orders)
    # The doubts about the order and about the century add up.
    of_order = min(
        (each.leader.probability for each in plan.verdicts if each.question == "order" and each.winner), default=1
    )
    read, column = chances * of_order >= priors.CERTAIN, None
    read[doubted] = False
    if (len(written) or doubted) and facts.options.century_start is None and (found := year_column(facts, orders)):
        column, theirs = found
        # If the column contradicts the window, nothing is known of a row that lacks its year.
        read &= (years[theirs % 100] == theirs).all()
    plan = _with(plan, None if column else verdict, short_years=as_ranges(years[read]), year_column=column)
    least = float(chances[written][read[written]].min(initial=1))
    return replace(plan, short_years=written, century_probability=least)


def _doubting_swaps(facts: ColumnFacts, digits: int, rule: NumberRule) -> NumberRule:
    if rule.origin not in ("excel", "excel1904"):
        return rule
    days, _, exist = time_of(rule.origin, 0, facts.evidence.numbers[digits].values[:, 0])
    return replace(rule, half_converted=half_converted(facts, months_and_days(days[exist])[1]) > 1 - priors.CERTAIN)


def _with_numbers(facts: ColumnFacts, plan: Plan, counts: YearCounts) -> Plan:
    years = [*counts.anchors.tolist(), *set(plan.full_years[counts.short > 0].tolist()) - {OPEN}]
    classes = {
        digits: [each for each in facts.evidence.classes if each.layout.digits == digits]
        for digits in facts.evidence.numbers
    }
    written = {digits: dates for digits, each in classes.items() if (dates := dates_of(facts, plan, each))}
    numbers = judge_numbers(facts, written, (min(years), max(years)) if years else None)
    numbers = {digits: each for digits, each in numbers.items() if f"{digits} digits" not in plan.rules.periods}
    rules = {digits: _doubting_swaps(facts, digits, each.rule) for digits, each in numbers.items() if each.rule}
    verdicts = dict.fromkeys(each.verdict for each in numbers.values() if each.verdict)
    # The order of numbers that turned out to be no written dates is no part of the plan.
    kept = {each.layout.family.label for each in plan.classes if not each.layout.digits}
    kept |= {
        each.layout.family.label for digits, rule in rules.items() if rule.origin == WRITTEN for each in classes[digits]
    }
    return replace(
        plan,
        rules=replace(
            plan.rules,
            numbers=rules,
            stray_lengths=tuple(sorted(numbers.keys() - rules.keys())),
            orders={label: each for label, each in plan.rules.orders.items() if label in kept},
        ),
        verdicts=(*(each for each in plan.verdicts if each.question != "order" or each.subject in kept), *verdicts),
        numbers=numbers,
    )


def _month_names(facts: ColumnFacts) -> dict[str, int]:
    """The names that the column's other words give another meaning than they have alone."""
    words, language, found = facts.evidence.words, facts.preference.language, {}
    witnesses = witnesses_among((key, word.senses[name]) for (name, key), word in words.items())
    for (name, key), word in sorted(words.items(), key=lambda item: item[0]):
        for has_day in (False, True) if name == "month" else ():
            month = month_of(word, witnesses, language, has_day)
            if month.number != month_of(word, frozenset(), language, has_day).number:
                found[key] = month.number
    return found


def column_type(plan: Plan) -> ColumnType | None:
    """Times with a zone and times without cannot share a type, so it follows most of them."""
    cells, placed = (
        Counter[ColumnType](),
        bool(plan.timezone or (plan.options.timezone_column and not plan.rules.names_its_zone)),
    )

    def timed(zoned: bool) -> ColumnType:
        return ColumnType.TIMESTAMP_UTC if zoned or placed else ColumnType.TIMESTAMP

    for (layout, _), count in plan.dated.items():
        if layout.unit is Unit.SECONDS:
            moment, kept = plan.options.reference_moment, plan.rules.reference
            zoned = kept.decided.type is ColumnType.TIMESTAMP_UTC if kept else getattr(moment, "tzinfo", None)
            cells[timed(bool(zoned))] += count
        else:
            cells[timed(layout.zone not in (None, ZoneForm.OPEN)) if layout.clock else ColumnType.DATE] += count
    for numbers in plan.counted.values():
        if numbers.rule and (origin := ORIGINS.get(numbers.rule.origin)):
            cells[timed(origin.in_utc) if origin.units or numbers.rule.timed else ColumnType.DATE] += numbers.cells
    times = (ColumnType.TIMESTAMP_UTC, ColumnType.TIMESTAMP)
    return (
        max(times, key=cells.__getitem__) if any(cells[each] for each in times) else ColumnType.DATE if cells else None
    )


def facts_of(evidence: Evidence, options: Options, context: Context | None = None) -> ColumnFacts:
    context = context or Context()
    return ColumnFacts(evidence, options, context, context.year or dt.datetime.now(dt.UTC).year)


def decide(evidence: Evidence, options: Options, context: Context | None = None) -> Plan:
    if context and context.from_1904 and options.numbers == "excel":  # a spreadsheet's days are its workbook's
        options = dataclasses.replace(options, numbers="excel1904")
    facts = facts_of(evidence, options, context)
    if given := facts.context.decided:
        plan = Plan(options, given, classes=evidence.classes)
        return replace(plan, short_years=np.flatnonzero(_year_counts(facts, plan, {0}).short))
    rules = ColumnRules(facts.now, months=_month_names(facts), zone=facts.header.zone)
    plan = _with_periods_and_orders(facts, Plan(options, rules, classes=evidence.classes))
    years = _year_counts(facts, plan, {0})
    plan = _with_centuries(facts, _with_calendar(facts, plan, years), years)
    if evidence.numbers:
        plan = _with_numbers(facts, plan, years)
        if written := {digits for digits, rule in plan.rules.numbers.items() if rule.origin == WRITTEN}:
            others = tuple(each for each in plan.verdicts if each.question != "century")
            years += _year_counts(facts, plan, written)
            plan = _with_centuries(facts, replace(plan, verdicts=others), years)
    return replace(plan, rules=with_row_type(replace(plan.rules, type=column_type(plan)), options))
