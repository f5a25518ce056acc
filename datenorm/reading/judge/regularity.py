"""Whether a column is a regular series under one order and not under the others."""

import math
import re

import numpy as np

from datenorm.reading.calendars import gregorian_days
from datenorm.reading.kernels.masking import distinct

Dates = dict[str, np.ndarray]  # the distinct dates under each order, as yyyymmdd with the year as written
_DATE_IN_PATH = re.compile(r"(?<!\d)((?:19|20)\d\d)(?:\D{1,7}(\d\d?)\D{1,5}(\d\d?)(?!\d)|(\d\d)(\d\d))")


def _series(dates: np.ndarray, now: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Days since 1970 in order, with their month counts and days of the month."""
    year, month, day = dates // 10_000, (dates // 100 % 100).astype(np.uint8), (dates % 100).astype(np.uint8)
    year = np.where(year < 100, now + 10 - (now + 10 - year) % 100, year)
    days, exists = gregorian_days(year, month, day)
    kept = np.flatnonzero(exists)[np.argsort(days[exists])]
    return days[kept], (year * 12 + month - 1)[kept], day[kept]


def _month_edges(days: np.ndarray, day: np.ndarray) -> bool:
    """All are the first of a month, or all the last."""
    ends = (days + 1).astype("M8[D]")
    return bool((day == 1).all() or (ends == ends.astype("M8[M]")).all())


def _regular(dates: np.ndarray, now: int) -> bool | None:
    """None where a series is too short to prove its order, yet regular enough to cast doubt on another."""
    days, months, day = _series(dates, now)
    if len(days) < 6 or days[-1] > (now + 2 - 1970) * 365.25:
        return False
    long_enough = len(days) >= 12 and days[-1] - days[0] > 366
    if _month_edges(days, day):
        return True if long_enough else None
    if (day == day[0]).all():
        return bool(long_enough and len(days) >= 0.9 * (months[-1] - months[0] + 1))
    # A run of days, perhaps without its weekends. Twelve days of one month could be one day of twelve months.
    return bool(len(days) > 12 and len(days) >= 0.65 * (days[-1] - days[0] + 1))


def regular_orders(dates: Dates, now: int) -> dict[str, bool]:
    """The orders under which the column is a series, and whether each is long enough to prove its order."""
    verdicts = {order: _regular(found, now) for order, found in dates.items()}
    return {order: bool(verdict) for order, verdict in verdicts.items() if verdict is not False}


def is_yearly(dates: np.ndarray, now: int) -> bool:
    """One day of each year up to now. With its year and day swapped, it is a run of days."""
    years = _series(dates, now)[1] // 12
    one_day = len(years) > 1 and np.ptp(dates % 10_000) == 0
    return bool(one_day and years[-1] <= now and len(years) >= 0.9 * (np.ptp(years) + 1))


def year_span(years: np.ndarray) -> int:
    """The length of the shortest stretch that holds all the two-digit years of a histogram."""
    present = np.flatnonzero(years)
    return 101 - int(np.diff(present, append=present[0] + 100).max())


def far_tighter(years: np.ndarray, rival: np.ndarray, now: int) -> bool:
    """Whether one field is plainly the year, and the rival field is spread as days of the month are."""
    cells, span, rival_span = int(years.sum()), year_span(years), year_span(rival)
    written, rivals = np.flatnonzero(years), np.flatnonzero(rival)
    if len(rivals) < 4 or len(written) * 2 < span or (written > now % 100).all():
        return False
    # Days of the month fill their range; years since 2000 stop at the present.
    ahead = np.count_nonzero(rivals > now % 100)
    could_be_days = (rivals[-1] / 30) ** min(len(rivals), 30) > 0.01
    tighter = rival_span >= 2 * span or (ahead >= 2 and written[-1] <= now % 100)
    likely = min(cells, len(rivals) * 2) * math.log(rival_span / span) >= 9
    # A series on the 1st or the 15th of each month has one "year" too.
    pay_days = years[[1, 15]].sum() == cells and not ahead and len(rivals) < 12
    return bool(could_be_days and tighter and likely and not pay_days)


def order_near_path(dates: Dates, path: str, now: int) -> str | None:
    """The one order that puts most dates within a week of a date in the file's path."""
    found = [[int(number) for number in match if number] for match in _DATE_IN_PATH.findall(path)]
    named = _series(np.array([year * 10_000 + month * 100 + day for year, month, day in found], np.int64), now)[0]
    if not len(named):
        return None
    near = []
    for order, written in dates.items():
        days = _series(written, now)[0]
        if len(days) and (np.abs(days[:, None] - named).min(axis=1) <= 7).mean() > 0.5:
            near.append(order)
    return near[0] if len(near) == 1 else None


def are_months(dates: np.ndarray) -> bool:
    """Whether `Jan-24, Feb-24` are months: a number passes 31, or they advance by months rather than by days."""
    number, month = dates // 10_000, dates // 100 % 100
    if ((number > 31) | (number == 0)).any():
        return True
    if len(dates) < 3:
        return False
    months = distinct(number * 12 + month)
    step = 3 if (np.diff(months) % 3 == 0).all() else 1
    as_months = len(months) * step / (months[-1] - months[0] + step)
    days, exists = gregorian_days(np.full(len(dates), 2000), month.astype(np.uint8), number.astype(np.uint8))
    as_days = len(distinct(days)) / (np.ptp(days) + 1) if exists.all() else 0.0
    return bool(as_months >= 0.8 and as_months > as_days)
