"""Decide: turn a column's evidence into a plan, once."""

import datetime as dt
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from datenorm.reading.centuries import OPEN, PLACEHOLDERS, full_years, window
from datenorm.reading.evidence import LAST_YEAR, Evidence, Kind, Orders
from datenorm.reading.layouts import SEASON, SHORT_MONTH, YEAR
from datenorm.reading.locales import preference_of
from datenorm.reading.number_plan import NumberPlan, plan_numbers
from datenorm.reading.options import Options
from datenorm.reading.orders import Choice, Context, choose_orders, is_numeric, survivors
from datenorm.reading.statuses import Reason
from datenorm.reading.words import Witnesses, witnesses_among

ARROW_TYPES = {"date": pa.date32(), "timestamp": pa.timestamp("us"), "timestamp_utc": pa.timestamp("us", "UTC")}
# Years that today's dates have in the Persian and Islamic calendars, and in the Buddhist.
FOREIGN_YEARS = (range(1300, 1470), range(2460, 2620))


def widest(kinds: Iterable[str | None]) -> str | None:
    """The type that holds them all."""
    return max(filter(None, kinds), key=list(ARROW_TYPES).index, default=None)


@dataclass
class Plan:
    options: Options
    year: int  # the present, as the century window saw it
    choices: dict[tuple[str, Orders], Choice]
    full_years: np.ndarray
    calendar: str | None  # for years without an era: stated, or else suggested by the column or the locale
    foreign: bool  # most years of the column suggest another calendar
    seasons: Reason | None  # why cells such as `2010-11` are not read
    witnesses: Witnesses
    numbers: NumberPlan
    kind: str | None = None
    written: int = 0
    bare: int = 0
    proven: dict[str, str] | None = None
    _votes: dict[tuple[str, Orders], int] | None = None
    _short_years: np.ndarray | None = None

    def describe(self) -> dict[str, Any]:
        """The decisions, for reports."""
        orders: Counter[tuple[str, str, Reason]] = Counter()
        for key, cells in (self._votes or {}).items():
            choice = self.choices[key]
            orders[key[0] or "fixed", choice.orders[0] if len(choice.orders) == 1 else "", choice.reason] += cells
        years = self.full_years[np.flatnonzero(self._short_years)] if self._short_years is not None else np.zeros(0)
        years = years[years != OPEN]
        return {
            "orders": [
                {"family": family, "order": order or None, "reason": reason.label, "cells": cells}
                for (family, order, reason), cells in sorted(orders.items(), key=lambda item: (-item[1], item[0]))
            ],
            "century_start": int(self.full_years[self.full_years != OPEN].min()) if len(years) else None,
            "two_digit_years": [int(years.min()), int(years.max())] if len(years) else None,
            "calendar": self.calendar,
            "numbers": self.options.numbers or next(("epoch" if f == "epoch" else "excel" for f in self.numbers.cells), None),
        }


def _year_counts(evidence: Evidence, choices: dict[tuple[str, Orders], Choice]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Histograms of the two-digit years, of the longer ones, and of the longer ones outside bare numbers."""
    short, long, written = np.zeros(100, np.int64), np.zeros(LAST_YEAR + 1, np.int64), np.zeros(LAST_YEAR + 1, np.int64)
    for (kind, leading, width), years in evidence.years.items():
        orders = choices[kind.family, kind.orders].orders
        # In six digits, YM and MY have a long year where the other orders have a short one.
        fits = kind.family != "6 digits" or all((len(order) == 2) == (width == 4) for order in orders)
        if orders and fits and all((order[0] == "Y") == leading for order in orders):
            (short if width == 2 else long)[:] += years
            if width > 2 and not kind.digits:
                written += years
    return short, long, written


def _seasons(counts: dict[str, int]) -> Reason | None:
    if counts.get("month") and not counts.get("season"):
        return None
    lone = counts.get("month") or (not counts.get("season") and counts.get("either", 0) < 3)
    return Reason.MONTH_OR_SEASON if lone else Reason.SEASON


def _is_read(kind: Kind, plan: Plan) -> bool:
    """Whether these cells are dates, even if ambiguous or against the stated order."""
    if not kind.orders or (kind.digits and not plan.numbers.written.get(kind.digits)):
        return False
    if kind.family == SHORT_MONTH:
        return bool(plan.choices[kind.family, kind.orders].orders)
    return kind.family != SEASON or plan.seasons is not Reason.SEASON


def _sum_up(plan: Plan, evidence: Evidence) -> None:
    read = {kind: count for kind, count in evidence.kinds.items() if _is_read(kind, plan)}
    numbers = plan.numbers.cells
    plan.written = sum(count for kind, count in read.items() if not kind.bare and kind.family != YEAR)
    plan.bare = sum(count for kind, count in read.items() if kind.bare and kind.family != YEAR) + numbers.total()
    timed = "timestamp_utc" if plan.options.timezone else "timestamp"
    types = {"": "date", "time": timed, "zone": "timestamp_utc", "serial": "date", "serial time": timed, "epoch": "timestamp_utc"}
    plan.kind = widest(types[form] for form in (*(kind.clock for kind in read), *numbers))
    plan._votes = Counter()
    for kind, count in read.items():
        plan._votes[kind.family, kind.orders] += count
    plan.proven = {}
    for family in sorted({kind.family for kind in read if is_numeric(kind.family)}):
        votes = evidence.votes(family)
        left = survivors(votes, ("DMY", "MDY", "YMD"))
        if left and len(left) == 1 and (len(family) == 1 or left != ("YMD",)):
            plan.proven[family] = left[0]


def decide(evidence: Evidence, options: Options, context: Context | None = None) -> Plan:
    context = context or Context()
    now = context.year or dt.datetime.now(dt.UTC).year
    choices = choose_orders(evidence, options, context, now)
    short, long, written = _year_counts(evidence, choices)

    if options.century_start is not None:
        years = window(options.century_start)
    else:
        fitting = np.zeros(LAST_YEAR + 1, np.int64)
        for (family, order), counts in evidence.weekday_years.items():
            if any(f == family and choice.orders == (order,) for (f, _), choice in choices.items()):
                fitting += counts
        years = full_years(short, written, fitting, context.header, now) if short.any() else window(now - 89)

    dated = np.union1d(np.flatnonzero(written[1500:2200]) + 1500, years[(short > 0) & (years != OPEN)])
    if len(real := np.setdiff1d(dated, PLACEHOLDERS)):
        dated = real
    span = range(int(dated[0]), int(dated[-1]) + 1) if len(dated) else range(0)
    foreign = sum(long[band.start : band.stop].sum() for band in (*FOREIGN_YEARS, range(60, 150)))
    shown = [calendar for calendar in evidence.calendars if calendar in ("buddhist", "persian", "islamic", "roc")]
    plan = Plan(
        options=options,
        year=now,
        choices=choices,
        full_years=years,
        calendar=options.calendar or (shown[0] if len(shown) == 1 else preference_of(options.locale).calendar),
        foreign=bool(foreign * 2 > long[2:LAST_YEAR].sum()),
        seasons=_seasons(evidence.seasons),
        witnesses=witnesses_among(evidence.words),
        numbers=plan_numbers(evidence, options.numbers, span, context.header, now),
        _short_years=short,
    )
    _sum_up(plan, evidence)
    return plan
