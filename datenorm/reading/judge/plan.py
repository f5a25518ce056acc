"""A plan: a column's options and rules, with the odds behind them. It answers each question that `apply` has."""

import functools
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
from msgspec import Struct, field

from datenorm.model.fields import RELATIVE
from datenorm.model.lexicon import Word
from datenorm.reading.evidence.counts import CellClass, Orders
from datenorm.reading.judge import priors
from datenorm.reading.judge.months.names import Month, month_of
from datenorm.reading.judge.numbers import SELF_EVIDENT, Numbers
from datenorm.reading.judge.odds import Verdict
from datenorm.reading.judge.orders.weighing import default_rule
from datenorm.reading.judge.rules import WRITTEN, ColumnRules, ColumnType, NumberRule, OrderRule
from datenorm.reading.judge.years.calendars import Band, year_bands
from datenorm.reading.judge.years.centuries import OPEN, as_table, window
from datenorm.reading.locales import preference_of
from datenorm.reading.options import Options
from datenorm.reading.origins import ORIGINS
from datenorm.reading.periods import Grain
from datenorm.reading.shapes.family import Family, Form
from datenorm.reading.shapes.layouts import YEARLESS, FieldAssignment, Layout
from datenorm.reading.statuses import Reason, Status

ARROW_TYPES: dict[str, pa.DataType] = {
    ColumnType.DATE: pa.date32(),
    ColumnType.TIMESTAMP: pa.timestamp("us"),
    ColumnType.TIMESTAMP_UTC: pa.timestamp("us", "UTC"),
}
_NEARLY = 0.9999  # what rests on other cells is never shown as certain
_OWN_MONTHS = ("persian", "islamic", "nepali", "hebrew", "ethiopian")
_UNJUDGED = {Form.SHORT_MONTH: OrderRule(doubt=Reason.NO_YEAR.label), Form.YEARLESS: OrderRule(YEARLESS, YEARLESS)}
_KEPT_ANSWERS = 1 << 12


def widest(types: Iterable[str | None]) -> str | None:
    return max(filter(None, types), key=list(ARROW_TYPES).index, default=None)


class Choice(NamedTuple):
    """How some cells are read: in the one order listed. With several they are ambiguous, and with none refused."""

    orders: Orders
    reason: Reason
    probability: float = 1.0


class Plan(Struct, frozen=True, dict=True):
    options: Options
    rules: ColumnRules
    # What follows only explains the rules, and changes no value.
    verdicts: tuple[Verdict, ...] = ()
    classes: Mapping[CellClass, int] = {}
    numbers: Mapping[int, Numbers] = {}
    short_years: np.ndarray = field(default_factory=lambda: np.empty(0, np.intp))  # those that are written
    century_probability: float = 1.0  # of the least certain of them that is read

    @property
    def column_type(self) -> ColumnType | None:
        return self.rules.type

    @functools.cached_property
    def timezone(self) -> str | None:
        """The zone for times that are written without one."""
        return self.rules.zone_under(self.options.timezone)

    @functools.cached_property
    def full_years(self) -> np.ndarray:
        """For each of the years 00 to 99, the full year or OPEN."""
        start = self.options.century_start
        return as_table(self.rules.short_years if start is None else ((start, start + 99),))

    @functools.cached_property
    def likely_years(self) -> np.ndarray:
        """Like `full_years`, with open years placed between 89 years ago and 10 years ahead."""
        return np.where(self.full_years == OPEN, window(self.rules.year - 89), self.full_years)

    @functools.cached_property
    def _answers(self) -> dict[tuple[Any, ...], Any]:
        return {}

    def remembered[Answer](self, question: Callable[..., Answer], *about: Hashable) -> Answer:
        """`question(plan, *about)`, worked out once. Every batch asks the same, which is most of a small one's time."""
        try:
            return self._answers[question, about]
        except KeyError:
            if len(self._answers) > _KEPT_ANSWERS:
                self._answers.clear()
            return self._answers.setdefault((question, about), question(self, *about))

    def number_probability(self, digits: int) -> float:
        verdict = self.numbers[digits].verdict if digits in self.numbers else None
        return verdict.leader.probability if verdict and verdict.winner else 1.0

    def verdict(self, question: str, subject: str) -> Verdict | None:
        return next((each for each in self.verdicts if (each.question, each.subject) == (question, subject)), None)

    def order_rule(self, family: Family) -> OrderRule:
        rule = self.rules.orders.get(family.label)
        return rule or _UNJUDGED.get(family.form) or default_rule(family)

    def grains(self, layout: Layout) -> tuple[Grain, ...]:
        """What the number beside the year is; several if that is open, and none if the layout has no such number."""
        judged = self.rules.periods.get(layout.family.label)
        if layout.family.digits and not judged:
            return ()  # its orders say whether it is a month
        if self.options.period in layout.grains:
            return (Grain(self.options.period),)
        if judged == (Grain.SEASON,) and (Grain.YEARS in layout.grains or layout.family.form is Form.PERIOD):
            return judged
        if judged is None and layout.family.form is Form.NUMBERED and Grain.YEARS in layout.grains:
            return Grain.MONTH, Grain.YEARS
        return tuple(grain for grain in layout.grains if grain in (judged or ())) or layout.grains[:1]

    def grain(self, layout: Layout, assignment: FieldAssignment) -> Grain:
        if assignment.day:
            return Grain.DAY
        read = (grain for grain in self.grains(layout) if grain is not Grain.SEASON)
        return next(read, Grain.MONTH if assignment.month else Grain.YEAR)

    def _stated_order(self, family: Family, orders: Orders) -> Choice | None:
        stated = self.options.order
        if stated in orders and (family.is_numeric or (family.form is Form.NAMED and stated == "YMD")):
            return Choice((stated,), Reason.OPTION)
        if stated and family.form is Form.YEARLESS:
            order = stated.replace("Y", "")
            return Choice((order,), Reason.OPTION) if order in orders else Choice((), Reason.AGAINST_ORDER)
        if stated == "DMY" and family.form is Form.NAMED and stated in orders:
            return Choice((stated,), Reason.OPTION)
        # `20210314` and `202103` do not leave the order open.
        fixed = family.digits and all(each[0] == "Y" or len(each) < 3 for each in orders)
        fixed = fixed and (family.digits != 6 or "YMD" not in orders)
        return Choice((), Reason.AGAINST_ORDER) if stated and family.is_numeric and not fixed else None

    def _explained(self, family: Family, order: str, orders: Orders) -> Choice:
        """For cells that fit several orders and are read in one: the witness against their strongest other order."""
        if family.form is Form.YEAR_FIRST and order == "YMD":
            return Choice((order,), Reason.LAYOUT)
        if (verdict := self.verdict("order", family.label)) is None:
            return Choice((order,), Reason.RULES if family.label in self.rules.orders else Reason.CONVENTION)
        rivals = [rival for rival in verdict.rivals if rival.answer in orders]
        reasons = [rival.reason for rival in rivals if rival.answer != order and rival.reason]
        probability = verdict.odds[order] / (sum(rival.probability for rival in rivals) or 1) or 1.0
        return Choice((order,), Reason[reasons[0].upper()] if reasons else Reason.COLUMN, min(probability, _NEARLY))

    def _by_rule(self, family: Family, orders: Orders) -> Choice:
        rule = self.order_rule(family)
        doubt = Reason[rule.doubt.upper()]
        if family.form is Form.SHORT_MONTH:
            chosen = tuple(each for each in orders if each in rule.orders)
            return Choice(chosen, Reason.LAYOUT if chosen else Reason.NO_SUCH_DATE if rule.orders else doubt)
        if len(orders) == 1 and orders[0] in rule.alone:
            return Choice(orders, Reason.CELL if family.form is Form.NUMERIC else Reason.LAYOUT)
        fitting = tuple(each for each in orders if each in rule.orders) or tuple(set(orders) & set(rule.alone))
        if not fitting:
            return Choice((), Reason.NO_SUCH_DATE if family.form is Form.YEAR_FIRST else Reason.AGAINST_ORDER)
        if len(orders) == 1:  # the column leaves it open whether this cell is a slip
            return Choice((), doubt)
        return (
            self._explained(family, fitting[0], orders) if len(fitting) == 1 else Choice(tuple(sorted(fitting)), doubt)
        )

    def _period(self, layout: Layout, orders: Orders) -> Choice | None:
        """For a number that is no month, or may be none. `orders` has it only if it is at most 12."""
        grains = self.grains(layout)
        if not grains or layout.last or (grains == (Grain.MONTH,) and not layout.family.digits):
            return None
        order = ("YM",) if layout.family.digits else (layout.assignments[0].order,)
        if len(grains) > 1:
            return Choice((), Reason.MONTH_OR_SEASON)
        if grains == (Grain.SEASON,) or (grains == (Grain.YEARS,) and not self.options.spans):
            return Choice((), Reason.SEASON if Grain.SEASON in grains else Reason.SPAN)
        if not orders and layout.grains[0] is not Grain.MONTH:
            return Choice((), Reason.NO_DATE if layout.lookalike or grains == (Grain.DECADE,) else Reason.NO_SUCH_DATE)
        verdict = self.verdict("period", layout.family.label)
        return Choice(order, Reason.LAYOUT, min(verdict.leader.probability, _NEARLY) if verdict else 1.0)

    def _withheld(self, layout: Layout, orders: Orders) -> Reason | None:
        """Why cells that are read in these orders still get no value."""
        coarse = (layout.lookalike or layout.grains) and any(len(each) == 2 and each not in YEARLESS for each in orders)
        if self.rules.fiscal and not self.options.period and (coarse or (layout.last and "Y" in orders)):
            return Reason.SEASON
        if layout.is_span and not self.options.spans:
            return Reason.SPAN
        other_months = layout.calendar or (not layout.named_month and self.options.calendar in _OWN_MONTHS)
        if set(orders) <= set(YEARLESS) and (other_months or not self.options.has_reference):
            return Reason.NO_YEAR
        return None

    def choose(self, layout: Layout, orders: Orders, agreeing: Orders = (), of_row: str | None = None) -> Choice:
        """For cells whose fields allow `orders`, whose weekday fits `agreeing`, and whose `order_by` gives `of_row`."""
        if layout.unit:
            return (
                Choice((RELATIVE,), Reason.REFERENCE) if self.options.has_reference else Choice((), Reason.NO_REFERENCE)
            )
        if layout.corrected and orders:
            return Choice(orders[:1], Reason.CORRECTION)
        choice = self._period(layout, orders) or self._order(layout, orders, agreeing, of_row)
        withheld = self._withheld(layout, choice.orders or orders) if choice.orders or orders else None
        return Choice((), withheld) if withheld else choice

    def _order(self, layout: Layout, orders: Orders, agreeing: Orders, of_row: str | None) -> Choice:
        family = layout.family
        if not orders:
            refusal = (
                Reason.STRAY_NUMBER if layout.digits else Reason.NO_DATE if layout.is_bare else Reason.NO_SUCH_DATE
            )
            return Choice((), refusal)
        if not family.has_order or (family.form in (Form.NAMED, Form.YEARLESS) and len(layout.assignments) == 1):
            return Choice(orders, Reason.LAYOUT)
        choice = self._stated_order(family, orders) or self._by_rule(family, orders)
        if len(choice.orders) > 1 and of_row in choice.orders and "YMD" not in choice.orders:
            split = self.verdict("split", family.label)
            return Choice((str(of_row),), Reason.ROW, priors.CERTAIN if split else 1.0)
        if len(choice.orders) > 1 and layout.weekday:
            fitting = tuple(order for order in choice.orders if order in agreeing)
            # The judge has weighed the weekdays already, unless the family is new or its rows have several orders.
            rule = self.rules.orders.get(family.label)
            mixed = rule is None or (choice.reason is Reason.MIXED_ORDERS and set(choice.orders) <= set(rule.alone))
            if not fitting or (len(fitting) == 1 and mixed):
                return Choice(fitting, Reason.WEEKDAY if fitting else Reason.WRONG_WEEKDAY, 1 - priors.WRONG_WEEKDAY)
        return choice

    def year_bands(self, layout: Layout, assignment: FieldAssignment) -> list[Band]:
        return year_bands(self.rules, self.options, layout, assignment)

    def month(self, word: Word, has_day: bool) -> Month:
        alone = month_of(word, frozenset(), preference_of(self.options.locale).language, has_day)
        if (number := self.rules.months.get(word.key)) is None:
            return alone
        return Month(number, Reason.LANGUAGE if number else Reason.OPEN_WORD)

    def number_rule(self, layout: Layout) -> NumberRule | None:
        """How bare numbers of this layout are read. None if they are not dates."""
        if layout.corrected or self.grains(layout):
            return NumberRule(WRITTEN)
        if (rule := self.rules.numbers.get(layout.digits)) or layout.digits in self.rules.stray_lengths:
            return rule
        if layout.digits in SELF_EVIDENT[:2] and layout.assignments:
            return NumberRule(WRITTEN)
        if stated := self.options.numbers:
            return NumberRule(stated, unit=ORIGINS[stated].unit(layout.digits))
        # A count that grows by a digit keeps its unit.
        near = (self.rules.numbers.get(layout.digits + step) for step in (-1, 1))
        return next((rule for rule in near if rule and rule.origin in ORIGINS), None)

    @functools.cached_property
    def dated(self) -> dict[CellClass, int]:
        """The cells that are written as dates, even if ambiguous or against the stated order."""
        found = {}
        for cell_class, count in self.classes.items():
            layout, orders = cell_class
            rule = self.number_rule(layout) if layout.digits else NumberRule(WRITTEN)
            chosen, reason, _ = self.choose(layout, orders, orders)
            refused = reason.status is Status.NOT_A_DATE or reason is Reason.NO_SUCH_DATE
            if (orders or chosen) and rule and rule.origin == WRITTEN and not refused:
                found[cell_class] = count
        return found

    @functools.cached_property
    def telling(self) -> dict[CellClass, int]:
        """Those of `dated` that make a date column. Plain years and decades do so only among spans."""
        if any(layout.is_span for layout, _ in self.dated):
            return self.dated
        return {each: count for each, count in self.dated.items() if not each.layout.is_year_or_decade}

    @property
    def counted(self) -> dict[int, Numbers]:
        """The numbers that count from an origin, known or not."""
        return {digits: each for digits, each in self.numbers.items() if each.rule and each.rule.origin != WRITTEN}

    @property
    def dates(self) -> int:
        """The cells that are dates if the column is a date column."""
        return sum(self.telling.values()) + sum(each.cells for each in self.counted.values())

    def describe(self) -> dict[str, Any]:
        """The decisions, for reports."""
        orders: Counter[tuple[str, str, Reason]] = Counter()
        for (layout, fitting), cells in self.dated.items():
            choice = self.choose(layout, fitting, fitting)
            if layout.unit or (self.rules.order_by and choice.reason is Reason.MIXED_ORDERS):
                continue
            orders[
                layout.family.label or "fixed", choice.orders[0] if len(choice.orders) == 1 else "", choice.reason
            ] += cells
        years = sorted(set(self.full_years[self.short_years].tolist()) - {OPEN})
        # Saved rules come with no judged numbers, so the cells say which of their origins is in use.
        used = [each.rule for each in self.counted.values()]
        used += [self.number_rule(layout) for layout, _ in self.classes if layout.digits]
        origins = (rule.origin for rule in used if rule and rule.origin in ORIGINS)
        return {
            "orders": [
                {"family": family, "order": order or None, "reason": reason.label, "cells": cells}
                for (family, order, reason), cells in sorted(orders.items(), key=lambda item: (-item[1], item[0]))
            ],
            "century_start": int(self.full_years[self.full_years != OPEN].min()) if years else None,
            "two_digit_years": [years[0], years[-1]] if years else None,
            "calendar": self.rules.calendar.long_years,
            "numbers": next(origins, None),
            "year_column": self.rules.year_column,
            "order_by": self.rules.order_by,
            "verdicts": msgspec.to_builtins([each.rounded() for each in self.verdicts if len(each.rivals) > 1]),
        }
