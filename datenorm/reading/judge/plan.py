"""Decide: turn a column's evidence into a plan, once."""

import datetime as dt
import functools
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from datenorm.reading.evidence.counts import LAST_YEAR, Evidence, Kind, Orders, votes_of
from datenorm.reading.judge.centuries import OPEN, full_years, real_years, window
from datenorm.reading.judge.months import Witnesses, witnesses_among
from datenorm.reading.judge.numbers import NumberPlan, plan_numbers
from datenorm.reading.judge.orders import Choice, Context, choose_orders, is_numeric, survivors
from datenorm.reading.locales import preference_of
from datenorm.reading.options import Options
from datenorm.reading.shapes.layouts import SEASON, SHORT_MONTH, YEAR
from datenorm.reading.statuses import Reason

ARROW_TYPES = {"date": pa.date32(), "timestamp": pa.timestamp("us"), "timestamp_utc": pa.timestamp("us", "UTC")}
# Years that today's dates have in the Persian and Islamic calendars, and in the Buddhist.
FOREIGN_YEARS = (range(1300, 1470), range(2460, 2620))


def widest(kinds: Iterable[str | None]) -> str | None:
    """The type that holds them all."""
    return max(filter(None, kinds), key=list(ARROW_TYPES).index, default=None)


@dataclass(frozen=True)
class Plan:
    options: Options
    year: int  # the present, as the century window saw it
    kinds: dict[Kind, int]
    choices: dict[tuple[str, Orders], Choice]
    short_years: np.ndarray  # the two-digit years that are written
    full_years: np.ndarray  # for each of the years 00 to 99
    calendar: str | None  # for years without an era: stated, or else suggested by the column or the locale
    foreign: bool  # most years of the column suggest another calendar
    seasons: Reason | None  # why cells such as `2010-11` are not read
    witnesses: Witnesses
    numbers: NumberPlan

    def _is_dated(self, kind: Kind) -> bool:
        if not kind.orders or (kind.digits and not self.numbers.written.get(kind.digits)):
            return False
        if kind.family == SHORT_MONTH:
            return bool(self.choices[kind.family, kind.orders].orders)
        return kind.family != SEASON or self.seasons is not Reason.SEASON

    @functools.cached_property
    def _dated(self) -> dict[Kind, int]:
        """The cells that are written as dates, even if ambiguous or against the stated order."""
        return {kind: count for kind, count in self.kinds.items() if self._is_dated(kind)}

    @property
    def written(self) -> int:
        """The cells that are plainly dates. Plain years are not counted."""
        return sum(count for kind, count in self._dated.items() if not kind.bare and kind.family != YEAR)

    @property
    def bare(self) -> int:
        """The cells that would be read as dates, though ids or versions look the same."""
        bare = (count for kind, count in self._dated.items() if kind.bare and kind.family != YEAR)
        return sum(bare) + self.numbers.cells.total()

    @property
    def column_type(self) -> str | None:
        """The key in ARROW_TYPES of the column's type; None if it holds no date."""
        timed = "timestamp_utc" if self.options.timezone else "timestamp"
        types = {"time": timed, "serial time": timed, "zone": "timestamp_utc", "epoch": "timestamp_utc"}
        return widest(types.get(form, "date") for form in (*(kind.clock for kind in self._dated), *self.numbers.cells))

    @property
    def proven(self) -> dict[str, str]:
        """The order of each all-numeric family whose own cells prove it."""
        families = sorted({kind.family for kind in self._dated if is_numeric(kind.family)})
        left = {family: survivors(votes_of(self.kinds, family), ("DMY", "MDY", "YMD")) or () for family in families}
        return {
            family: orders[0]
            for family, orders in left.items()
            if len(orders) == 1 and (len(family) == 1 or orders != ("YMD",))
        }

    def describe(self) -> dict[str, Any]:
        """The decisions, for reports."""
        orders: Counter[tuple[str, str, Reason]] = Counter()
        for kind, cells in self._dated.items():
            choice = self.choices[kind.family, kind.orders]
            orders[kind.family or "fixed", choice.orders[0] if len(choice.orders) == 1 else "", choice.reason] += cells
        years = sorted(set(self.full_years[self.short_years].tolist()) - {OPEN})
        numbers = ("epoch" if form == "epoch" else "excel" for form in self.numbers.cells)
        return {
            "orders": [
                {"family": family, "order": order or None, "reason": reason.label, "cells": cells}
                for (family, order, reason), cells in sorted(orders.items(), key=lambda item: (-item[1], item[0]))
            ],
            "century_start": int(self.full_years[self.full_years != OPEN].min()) if years else None,
            "two_digit_years": [years[0], years[-1]] if years else None,
            "calendar": self.calendar,
            "numbers": self.options.numbers or next(numbers, None),
        }


def _year_counts(
    evidence: Evidence, choices: dict[tuple[str, Orders], Choice]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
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

    dated = [*real_years(written), *years[(short > 0) & (years != OPEN)].tolist()]
    span = range(min(dated), max(dated) + 1) if dated else range(0)
    foreign = sum(long[band.start : band.stop].sum() for band in (*FOREIGN_YEARS, range(60, 150)))
    shown = [calendar for calendar in evidence.calendars if calendar in ("buddhist", "persian", "islamic", "roc")]
    return Plan(
        options=options,
        year=now,
        kinds=evidence.kinds,
        choices=choices,
        short_years=np.flatnonzero(short),
        full_years=years,
        calendar=options.calendar or (shown[0] if len(shown) == 1 else preference_of(options.locale).calendar),
        foreign=bool(foreign * 2 > long[2:LAST_YEAR].sum()),
        seasons=_seasons(evidence.seasons),
        witnesses=witnesses_among(evidence.words),
        numbers=plan_numbers(evidence, options.numbers, span, context.header, now),
    )
