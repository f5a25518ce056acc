"""Give each two-digit year its century."""

import numpy as np

from datenorm.reading.evidence.headers import leans

OPEN = 0  # in place of a year: two centuries are plausible
_PLACEHOLDERS = [1753, 1899, 1900, 1970, 2099]  # years that systems write for "no date"
_GAP = 10  # years this close together belong to one run
_YY = np.arange(100)


def window(start: int) -> np.ndarray:
    """The full year of each two-digit one, in the hundred years from `start`."""
    return start + (_YY - start) % 100


def real_years(counts: np.ndarray) -> list[int]:
    """The years of a histogram that say when a column's dates lie."""
    return [year for year in (np.flatnonzero(counts[1500:2200]) + 1500).tolist() if year not in _PLACEHOLDERS]


def _near_known_years(known: list[int], otherwise: np.ndarray, now: int) -> np.ndarray:
    """The century that lies nearest to the column's four-digit years. Far from both, they say nothing."""
    first, last = known[0], known[-1]
    candidates = _YY + np.arange(first // 100 - 1, last // 100 + 2)[:, None] * 100
    distance = np.maximum(np.maximum(first - candidates, candidates - last), 0)
    distance[candidates > max(now + 10, last + 15)] = 1000
    nearest, next_nearest = np.sort(distance, axis=0)[:2]
    plain = next_nearest - nearest >= np.where(nearest == 0, 1, 20)
    return np.where(plain, candidates[distance.argmin(axis=0), _YY], np.where(nearest > 2 * _GAP, otherwise, OPEN))


def _by_default(written: np.ndarray, now: int) -> np.ndarray:
    """The window ends ten years from now, unless that would cut a run of years in two."""
    years = window(now - 89)
    present = np.sort(years[written > 0])
    gaps, at_assignment = np.diff(present), present[0] + 100 - present[-1]
    if not len(gaps) or (at_assignment > _GAP and (present[-1] < now or at_assignment >= gaps.max())):
        return years
    if at_assignment > _GAP:
        # Too sparse to be a run, yet the years lie closer together if those from now on are of the other century.
        widest = gaps.argmax()
        both = present[widest + 1] >= 2000 and present[widest] + 100 <= now + 50
        return np.where(both | (years >= now), OPEN, years)
    breaks = np.flatnonzero(gaps > _GAP)
    if len(breaks):
        first, last = present[breaks[-1] + 1], present[breaks[0]] + 100
        past, ahead = first - 100 >= 1900, last <= now + 50
        if past or ahead:
            run = np.arange(first, last + 1)
            years[run % 100] = OPEN if past and ahead else run - 100 * past
            return years
    # The years go right round the century. If they thin out near the present, that is where they end.
    ends = np.flatnonzero((present[:-1] >= now - 20) & (present[:-1] <= now) & (gaps > 3))
    if len(ends):
        return window(int(present[ends[gaps[ends].argmax()]]) - 99)
    return np.where((years > now) | (years < now - 79), OPEN, years) if present[-1] > now else years


def _by_weekdays(years: np.ndarray, written: np.ndarray, fitting: np.ndarray) -> np.ndarray:
    """The window that the most weekdays fit, if that is more than fit `years`."""
    present = np.flatnonzero(written)
    fitting = np.where(np.arange(len(fitting)) < 1900, 0, fitting)
    starts = range(1900, 2001)
    scores = np.array([fitting[window(start)[present]].sum() for start in starts])
    # A window that cuts a run is the less likely: one wrong weekday must not send its year to another century.
    spans = np.array([np.ptp(window(start)[present]) for start in starts])
    best = int(np.argmax(scores - spans / 40))
    usual = years[present]
    if (usual != OPEN).all() and scores[best] - spans[best] / 40 <= fitting[usual].sum() - np.ptp(usual) / 40:
        return years
    return window(starts[best]) if scores[best] else years


def full_years(written: np.ndarray, known: np.ndarray, fitting: np.ndarray, header: str, now: int) -> np.ndarray:
    """For each of the years 00 to 99, the full year or OPEN.

    `written` counts the column's two-digit years, `known` its four-digit ones, `fitting` the years that weekdays fit.
    """
    anchors = real_years(known)
    lean = leans(header)
    years = window(now - 99 if lean == "past" else now - 30) if lean else _by_default(written, now)
    if anchors:
        years = _near_known_years(anchors, years, now)
        if lean == "past":
            years = np.where(years > now, years - 100, years)
        if years[written > 0].all():
            return years
    return _by_weekdays(years, written, fitting) if fitting[1900:].any() else years
