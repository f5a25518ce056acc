"""Decide: turn a column's evidence into a plan, once."""

import datetime as dt
import functools
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from datenorm.reading.evidence.counts import LAST_YEAR, CellClass, Evidence, Orders, votes_of
from datenorm.reading.judge.centuries import OPEN, full_years, real_years, window
from datenorm.reading.judge.months import Witnesses, witnesses_among
from datenorm.reading.judge.numbers import NumberPlan, plan_numbers
from datenorm.reading.judge.orders import Choice, Context, choose_orders, survivors
from datenorm.reading.locales import preference_of
from datenorm.reading.options import Options
from datenorm.reading.shapes.family import Family, Form
from datenorm.reading.statuses import Reason

ARROW_TYPES = {"date": pa.date32(), "timestamp": pa.timestamp("us"), "timestamp_utc": pa.timestamp("us", "UTC")}
# Years that today's dates have in the Persian and Islamic calendars, and in the Buddhist.
FOREIGN_YEARS = (range(1300, 1470), range(2460, 2620))


def widest(types: Iterable[str | None]) -> str | None:
    """The type that holds them all."""
    return max(filter(None, types), key=list(ARROW_TYPES).index, default=None)


@dataclass(frozen=True)
class Plan:
    options: Options
    year: int  # the present, as the century window saw it
    classes: dict[CellClass, int]
    choices: dict[tuple[Family, Orders], Choice]
    short_years: np.ndarray  # the two-digit years that are written
    full_years: np.ndarray  # for each of the years 00 to 99
    calendar: str | None  # for years without an era: stated, or else suggested by the column or the locale
    foreign: bool  # most years of the column suggest another calendar
    seasons: Reason | None  # why cells such as `2010-11` are not read
    witnesses: Witnesses
    numbers: NumberPlan

    def _is_dated(self, cell_class: CellClass) -> bool:
        if not cell_class.orders or (cell_class.digits and not self.numbers.written.get(cell_class.digits)):
            return False
        if cell_class.family.form is Form.SHORT_MONTH:
            return bool(self.choices[cell_class.family, cell_class.orders].orders)
        return cell_class.family.form is not Form.SEASON or self.seasons is not Reason.SEASON

    @functools.cached_property
    def _dated(self) -> dict[CellClass, int]:
        """The cells that are written as dates, even if ambiguous or against the stated order."""
        return {cell_class: count for cell_class, count in self.classes.items() if self._is_dated(cell_class)}

    @property
    def written(self) -> int:
        """The cells that are plainly dates. Plain years are not counted."""
        return sum(
            count
            for cell_class, count in self._dated.items()
            if not cell_class.bare and cell_class.family.form is not Form.YEAR
        )

    @property
    def bare(self) -> int:
        """The cells that would be read as dates, though ids or versions look the same."""
        bare = (
            count
            for cell_class, count in self._dated.items()
            if cell_class.bare and cell_class.family.form is not Form.YEAR
        )
        return sum(bare) + self.numbers.cells.total()

    @property
    def column_type(self) -> str | None:
        """The key in ARROW_TYPES of the column's type; None if it holds no date."""
        timed = "timestamp_utc" if self.options.timezone else "timestamp"
        types = {"time": timed, "serial time": timed, "zone": "timestamp_utc", "epoch": "timestamp_utc"}
        return widest(
            types.get(form, "date") for form in (*(cell_class.clock for cell_class in self._dated), *self.numbers.cells)
        )

    @property
    def proven(self) -> dict[str, str]:
        """The order of each all-numeric family whose own cells prove it."""
        families = sorted({cell_class.family for cell_class in self._dated if cell_class.family.is_numeric})
        left = {family: survivors(votes_of(self.classes, family), ("DMY", "MDY", "YMD")) or () for family in families}
        return {
            family.label: orders[0]
            for family, orders in left.items()
            if len(orders) == 1 and (family.form is Form.NUMERIC or orders != ("YMD",))
        }

    def describe(self) -> dict[str, Any]:
        """The decisions, for reports."""
        orders: Counter[tuple[str, str, Reason]] = Counter()
        for cell_class, cells in self._dated.items():
            choice = self.choices[cell_class.family, cell_class.orders]
            orders[
                cell_class.family.label or "fixed", choice.orders[0] if len(choice.orders) == 1 else "", choice.reason
            ] += cells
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
    evidence: Evidence, choices: dict[tuple[Family, Orders], Choice]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Histograms of the two-digit years, of the longer ones, and of the longer ones outside bare numbers."""
    short, long, written = np.zeros(100, np.int64), np.zeros(LAST_YEAR + 1, np.int64), np.zeros(LAST_YEAR + 1, np.int64)
    for (cell_class, leading, width), years in evidence.years.items():
        orders = choices[cell_class.family, cell_class.orders].orders
        # In six digits, YM and MY have a long year where the other orders have a short one.
        fits = cell_class.family.digits != 6 or all((len(order) == 2) == (width == 4) for order in orders)
        if orders and fits and all((order[0] == "Y") == leading for order in orders):
            (short if width == 2 else long)[:] += years
            if width > 2 and not cell_class.digits:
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
        classes=evidence.classes,
        choices=choices,
        short_years=np.flatnonzero(short),
        full_years=years,
        calendar=options.calendar or (shown[0] if len(shown) == 1 else preference_of(options.locale).calendar),
        foreign=bool(foreign * 2 > long[2:LAST_YEAR].sum()),
        seasons=_seasons(evidence.seasons),
        witnesses=witnesses_among(evidence.words),
        numbers=plan_numbers(evidence, options.numbers, span, context.header, now),
    )
