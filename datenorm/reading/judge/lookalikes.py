"""How much some values speak for dates, against the codes, ids and versions that look like them."""

import math

import numpy as np

from datenorm.reading.judge import priors
from datenorm.reading.judge.case import Dates
from datenorm.reading.shapes.layouts import Lookalike

_FIRST_YEAR, _YEARS_AHEAD = 1500, 100  # a look-alike with a year outside these is no sign of dates
_NO_END = 9999  # the year that systems write for "not yet"


def dates_log(dates: Dates, lookalike: Lookalike, now: int) -> float:
    """The log of the factor for dates. A look-alike is valid by chance only now and then, and its counters stay low."""
    reading, years = dates.reading, dates.years
    usual = (years >= _FIRST_YEAR) & (years <= now + _YEARS_AHEAD)
    valid = dates.exist & (usual | dates.foreign | (years == _NO_END))
    months = len(set((years * 12 + reading.month)[valid].tolist()))
    log = max(months - 1, 0) * -math.log(priors.LOOKALIKES[lookalike][1])
    if "D" in dates.order:
        late = len({day for day in reading.day[valid].tolist() if day > 12})
        log += late * math.log(priors.LATE_DAY) if months > 1 or lookalike is not Lookalike.DIGITS else 0
        if not late and lookalike in (Lookalike.VERSION, Lookalike.DIGITS, Lookalike.CODE):
            log = min(log, math.log(priors.MOST_FROM_EARLY_DAYS))
    # A few strays in a long column are what real columns have.
    strays = int(np.count_nonzero(~valid)) - int(priors.STRAY * len(valid))
    return (log if valid.mean() > priors.AGREEING else 0.0) + max(strays, 0) * math.log(priors.STRAY)
