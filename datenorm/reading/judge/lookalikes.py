"""How much some values speak for dates, against the codes, ids and versions that look like them."""

import math
from collections import defaultdict
from typing import Any

import numpy as np

from datenorm.reading.judge import likelihood, priors
from datenorm.reading.judge.facts import Dates
from datenorm.reading.judge.odds import log_sum
from datenorm.reading.kernels.counting import first_places
from datenorm.reading.shapes.layouts import Lookalike

_FIRST_YEAR, _YEARS_AHEAD = 1500, 100  # a look-alike with a year outside these is no sign of dates
_YEAR = 366
_WHOLE_RUNS = 3  # a sample may hold only a part of the later ones
_NO_DATE = (1, 9999)  # the years that systems write for "none" and "not yet"


def plausible(dates: Dates, now: int) -> np.ndarray:
    usual = (dates.years >= _FIRST_YEAR) & (dates.years <= now + _YEARS_AHEAD)
    return usual | dates.foreign | np.isin(dates.years, _NO_DATE)


def counts_in_tens(dates: Dates) -> bool:
    """Whether all years end in 0 while the days vary, as in codes like `20/10/70`. Census dates keep one day."""
    reading = dates.reading
    if (reading.year % 10).any():
        return False
    return min(len(set(each.tolist())) for each in (reading.year, reading.month * 100 + reading.day)) > 2


def counts_from_one(dates: Dates) -> bool:
    """Whether the first field runs 1, 2, 3 beside each pair of the others, as an invoice's number does in a month."""
    runs = defaultdict[tuple[int, ...], set[int]](set)
    for first, *others in zip(*(dates.reading["YMD".index(letter)].tolist() for letter in dates.order), strict=True):
        runs[tuple(others)].add(first)
    earliest = list(runs.values())[:_WHOLE_RUNS]
    return max(map(len, earliest)) > 2 and all(max(run) == len(run) for run in earliest)


def _spread_log(width: int, size: int) -> float:
    """The log prior of the range that `size` values of this spread come from, given where it starts.

    Widths of each order of magnitude are as likely, and the range may reach a little past the values at both ends.
    """
    return 2 * math.log1p((width - 1) / size) - math.log(width * priors.WIDTHS)


def _drawn_log(choices: int, size: int) -> float:
    """The log-probability of one sequence of `size` distinct values drawn from `choices`."""
    return math.lgamma(max(choices - size, 0) + 1) - math.lgamma(choices + 1)


def _in_order_log(rows: list[Any]) -> float:
    """The log-likelihood ratio of the rows' order, against a random shuffle."""
    ordered = rows in (sorted(rows), sorted(rows, reverse=True))
    return log_sum([math.log(0.5), math.lgamma(len(rows) + 1) + math.log(0.25)]) if ordered else math.log(0.5)


def _against_counters(dates: Dates, now: int) -> float:
    """The log of the factor for dates against three counters, each with its own range, as versions and shelves have.

    Dates fill their months and lie in recent years. The 4.4.12 to 5.8.19 of a kernel leave most of their span empty.
    """
    days = dates.reading.days(dates.order, dates.years)[0][dates.exist]
    places = first_places(days)
    days, years, size = days[places], dates.years[dates.exist][places], len(places)
    fields = [dates.reading["YMD".index(letter)][dates.exist][places] for letter in dates.order]
    widths, as_written = [int(np.ptp(each)) + 1 for each in fields], _in_order_log(np.transpose(fields).tolist())
    counters = sum(_spread_log(width, size) - math.log(priors.COUNTER_STARTS) for width in widths)
    counters += _drawn_log(math.prod(widths), size) + as_written
    counters += (widths[-1] == 1 < size) * math.log(priors.STILL_LAST_COUNTER)
    span = int(np.ptp(days)) + 1
    evenly = _spread_log(span, size) + _drawn_log(span, size) + max(_in_order_log(days.tolist()), as_written)
    as_dates = log_sum([evenly - math.log(365), likelihood.dates_log(days, as_written > 0)])
    return as_dates + float(likelihood.year_logs(years.max(), now)) - counters


def could_be_sort_codes(dates: Dates, cells: int) -> bool:
    """Whether these may be bank sort codes (`20-11-15`): few distinct values, or repeated ones, over many years."""
    days = np.unique(dates.reading.days(dates.order, dates.years)[0][dates.exist])
    few, span = len(days) < priors.FEW_CODES, int(np.ptp(days)) if len(days) else 0
    if few and dates.order == "YMD":
        return True
    return (few and span > _YEAR) or (cells >= 2 * len(dates.years) and span > _YEAR * len(days))


def dates_log(dates: Dates, lookalike: Lookalike, now: int) -> float:
    """The log of the factor for dates. A look-alike is valid by chance only now and then, and its counters stay low."""
    reading, years = dates.reading, dates.years
    valid = dates.exist & plausible(dates, now)
    months = len(set((years * 12 + reading.month)[valid].tolist()))
    log = max(months - 1, 0) * -math.log(priors.LOOKALIKES[lookalike][1])
    if "D" in dates.order:
        late = len({day for day in reading.day[valid].tolist() if day > 12})
        log += late * math.log(priors.LATE_DAY) if months > 1 or lookalike is not Lookalike.DIGITS else 0
        if not late and lookalike in (Lookalike.VERSION, Lookalike.DIGITS, Lookalike.CODE):
            log = min(log, math.log(priors.MOST_FROM_EARLY_DAYS))
        if lookalike in (Lookalike.TRIPLE, Lookalike.VERSION) and valid.any() and not dates.foreign:
            log = min(log, max(_against_counters(dates._replace(exist=valid), now), 0))
    # A few strays in a long column are what real columns have.
    strays = int(np.count_nonzero(~valid)) - int(priors.STRAY * len(valid))
    return (log if valid.mean() > priors.AGREEING else 0.0) + max(strays, 0) * math.log(priors.STRAY)


# Dates in digits that are not read, by their length: `40124` is `040124` without its zero, and `1707051650` has a time.
_UNREAD_FORMS = {5: ("MDY", "DMY"), 10: ("YMDhm",), 12: ("YMDhms",)}
_RANGES = {"M": (1, 12), "D": (1, 31), "h": (0, 23), "m": (0, 59), "s": (0, 59)}
_RECENT, _SOON = 12, 2  # years before and after the present, in which such dates lie


def _form_log(numbers: np.ndarray, form: str, now: int) -> float:
    log = 0.0
    for place, field in enumerate(form):
        leading = numbers // 100 ** (len(form) - 1 - place)
        values, (lowest, highest) = leading % 100, _RANGES.get(field, (0, 99))
        if field == "Y":
            values = (values - (now - _RECENT)) % 100
            lowest, highest = 0, _RECENT + _SOON
        if values.min() < lowest or values.max() > highest:
            return -math.inf
        # The first field only gives the size. Values that begin alike are valid alike, so they count once.
        log -= bool(place) * len(np.unique(leading)) * math.log((highest - lowest + 1) / 100)
    return log


def unread_form_log(numbers: np.ndarray, now: int) -> float:
    """The log of the factor for a date's digits against a count. A row of `numbers` has a whole part and decimals."""
    whole, decimals = numbers[:, 0], numbers[:, 1]
    forms = () if decimals.any() or whole.min() < 0 else _UNREAD_FORMS.get(len(str(whole.max())), ())
    return max((_form_log(whole, form, now) for form in forms), default=-math.inf)
