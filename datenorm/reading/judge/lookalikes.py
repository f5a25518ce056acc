"""How much some values speak for dates, against the codes, ids and versions that look like them."""

import math

import numpy as np

from datenorm.reading.judge import priors
from datenorm.reading.judge.case import Dates
from datenorm.reading.shapes.layouts import Lookalike

_FIRST_YEAR, _YEARS_AHEAD = 1500, 100  # a look-alike with a year outside these is no sign of dates
_NO_DATE = (1, 9999)  # the years that systems write for "none" and "not yet"
_SHORTEST_MONTH = 28


def plausible(dates: Dates, now: int) -> np.ndarray:
    usual = (dates.years >= _FIRST_YEAR) & (dates.years <= now + _YEARS_AHEAD)
    return usual | dates.foreign | np.isin(dates.years, _NO_DATE)


def _is_grid(days: np.ndarray, months: int) -> bool:
    """Shelves and sections count up from 1 in each "month", and stop well short of its end."""
    distinct = len(set(days.tolist()))
    return months > 2 and 2 < days.max() < min(_SHORTEST_MONTH, distinct + 3) and len(days) > 2 * distinct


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
        if lookalike is Lookalike.TRIPLE and _is_grid(reading.day[valid], months):
            log = 0.0
    # A few strays in a long column are what real columns have.
    strays = int(np.count_nonzero(~valid)) - int(priors.STRAY * len(valid))
    return (log if valid.mean() > priors.AGREEING else 0.0) + max(strays, 0) * math.log(priors.STRAY)
