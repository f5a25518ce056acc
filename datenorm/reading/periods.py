"""Periods: how much time a value covers, which days those are, and how ISO 8601 writes it."""

import datetime as dt
from enum import StrEnum

import numpy as np

from datenorm.reading.calendars import EPOCH


class Grain(StrEnum):
    DAY = "day"
    WEEK = "week"
    MONTH = "month"
    QUARTER = "quarter"
    HALF = "half"
    YEAR = "year"
    DECADE = "decade"
    YEARS = "years"  # what else `2010-11` may be: a range of them
    SEASON = "season"  # or a year that does not begin in January


GRAINS = list(Grain)
MONTHS_IN = {Grain.MONTH: 1, Grain.QUARTER: 3, Grain.HALF: 6, Grain.YEAR: 12, Grain.DECADE: 120}
IN_A_YEAR = {Grain.WEEK: 53, Grain.MONTH: 12, Grain.QUARTER: 4, Grain.HALF: 2}


def add_months(days: np.ndarray, months: np.ndarray | int) -> np.ndarray:
    """The same day of another month, or that month's last day if it is shorter."""
    month = days.astype("M8[D]").astype("M8[M]").astype(np.int64)
    into, first, following = (
        each.astype("M8[M]").astype("M8[D]").astype(np.int64) for each in (month, month + months, month + months + 1)
    )
    return np.minimum(first + (days - into), following - 1)


def last_days(first: np.ndarray, grain: Grain) -> np.ndarray:
    if grain in MONTHS_IN:
        return add_months(first, MONTHS_IN[grain]) - 1
    return first + 6 if grain is Grain.WEEK else first


def period_text(first: int, grain: Grain) -> str:
    """Of the period that begins on a day: `2021-W10`, `2021-Q1`, `193X`."""
    date = EPOCH + dt.timedelta(first)
    text = date.isoformat()
    if grain is Grain.WEEK:
        return "{:04}-W{:02}".format(*date.isocalendar())
    if grain in (Grain.QUARTER, Grain.HALF):
        return f"{text[:4]}-{grain[0].upper()}{(date.month - 1) // MONTHS_IN[grain] + 1}"
    return {Grain.DECADE: text[:3] + "X", Grain.YEAR: text[:4], Grain.MONTH: text[:7]}.get(grain, text)
