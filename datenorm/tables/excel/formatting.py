"""Catch numbers that only show as dates: an amount of 104.5 as 13 April 1900, or the year 1995 as a day of 1905."""

import datetime as dt
from collections.abc import Sequence
from typing import Any

from datenorm.tables.excel.cells import as_moment
from datenorm.tables.excel.workbook import DAY_0

_SMALL = 2200  # serials below it show as the calendar's first six years
_MODERN = 25_000  # and those above it as 1968 or later
_YEARS = range(1800, 2100)
_OLD = 10_000  # before 1927. A later date among numbers may be meant, as in a sheet of settings
_PLACEHOLDERS = 2  # the first days stand for "no date"
_FEBRUARY_28, _MARCH_1 = 59, 61  # of 1900. Calamine gives Excel's 29 February, serial 60, as the day before
_FEW = 1 / 4  # date cells for each number


def _serial(cell: dt.date, from_1904: bool) -> float:
    days = (as_moment(cell) - DAY_0[from_1904]) / dt.timedelta(days=1)
    # Calamine keeps milliseconds, which are a day's eighth decimal.
    return round(days - (0 <= days < _MARCH_1 and not from_1904), 7)


def _no_dates(serials: set[float], numbers: int, shown: int, is_named: bool) -> set[float]:
    """Of the serials of a column's `shown` date cells, those that were meant as numbers."""
    if shown < _FEW * numbers and not is_named:
        return {each for each in serials if 0 <= each < _OLD}
    small = {each for each in serials if _PLACEHOLDERS < each < _SMALL}
    others = {each for each in serials - small if not 0 <= each <= _PLACEHOLDERS}
    if others:
        return small if min(others) > _MODERN else set()
    if is_named:  # births of 1900 to 1905 are dates
        return small if all(each in _YEARS for each in small) else set()
    return serials if small else set()


def unformatted(cells: Sequence[Any], *, from_1904: bool, is_named: bool) -> Sequence[Any]:
    """With the number in place of each date cell that is no date. `is_named` says that the header names a date."""
    dates = [cell for cell in cells if isinstance(cell, dt.date)]
    numbers = sum(type(cell) in (int, float) for cell in cells)
    # Most columns of dates need no more than this.
    if not dates or (not numbers and min(date.year for date in dates) > 1910):
        return cells
    serials = {date: _serial(date, from_1904) for date in set(dates)}
    meant = _no_dates(set(serials.values()), numbers, len(dates), is_named)
    meant = {each for each in meant if from_1904 or int(each) != _FEBRUARY_28}
    mended = {date: each for date, each in serials.items() if each in meant}
    return [mended.get(cell, cell) if isinstance(cell, dt.date) else cell for cell in cells]
