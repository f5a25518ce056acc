"""How much some dates look like a real column. Each function gives the log of a probability."""

import math
from collections.abc import Sequence

import numpy as np

from datenorm.reading.calendars import exact_years, months_and_days
from datenorm.reading.evidence.headers import Lean
from datenorm.reading.judge import priors
from datenorm.reading.judge.odds import log_beta, log_sum

_LAST_EARLY_DAY = 12
_REPEATS = 1.5  # dates for each day of the year that they fall on
_STARTS_IN_LEAP_YEAR = np.arange("2000-01", "2001-01", dtype="M8[M]").astype("M8[D]").astype(np.int64)
_OTHER_MONTH_STEPS = 11  # bins that double, up to 170 years


def _decayed(terms: Sequence[tuple[float, float]], years: np.ndarray) -> np.ndarray:
    return sum((weight * decay**years for weight, decay in terms), np.zeros(np.shape(years)))


def year_logs(years: np.ndarray | float, now: int, lean: Lean | None = None) -> np.ndarray:
    """The log-probability that a column's latest date lies in each of these years."""
    distance = np.abs(now - np.asarray(years, float))
    past = _decayed(priors.BIRTH_YEARS if lean is Lean.PAST else priors.PAST_YEARS, distance)
    future = _decayed(priors.EXPIRY_YEARS if lean is Lean.FUTURE else priors.FUTURE_YEARS, distance)
    if lean is Lean.PAST:
        future = future * priors.BIRTH_AHEAD
    elif lean is Lean.FUTURE:
        past = past * priors.EXPIRY_DECAY ** np.minimum(distance, 100)
    return np.log(np.where(np.asarray(years) > now, future, past))


def short_year_logs(years: np.ndarray | float, now: int, lean: Lean | None) -> np.ndarray:
    """A log penalty for writing an old year with two digits. It is 0 for recent years."""
    old = priors.OLD_BIRTH_AGE if lean is Lean.PAST else priors.OLD_AGE
    return -np.maximum(now - np.asarray(years) - old, 0) / priors.AGEING


def _recurring(symbols: np.ndarray, chances: Sequence[float], weight: float) -> float:
    """The log-probability of a sequence whose symbols grow likelier as they recur (a Dirichlet-multinomial)."""
    counts, total = np.bincount(symbols).tolist(), sum(chances)
    shares = ((weight * chance / total, count) for chance, count in zip(chances, counts, strict=False) if count)
    each = sum(math.lgamma(share + count) - math.lgamma(share) for share, count in shares)
    return each + math.lgamma(weight) - math.lgamma(weight + len(symbols))


def _steps(symbols: np.ndarray, chances: Sequence[float], backwards: np.ndarray | None) -> float:
    """`backwards` is None for the steps of a sorted set, whose direction is not scored."""
    sizes = _recurring(symbols, chances, priors.STEP_WEIGHT)
    if backwards is None:
        return sizes
    return sizes + _recurring(backwards.view(np.uint8), (1 - priors.BACKWARDS, priors.BACKWARDS), 0.5)


def _bins(sizes: np.ndarray, most: int) -> np.ndarray:
    return np.minimum(np.frexp(np.maximum(sizes, 1))[1] - 1, most - 1)


def gaps_log(gaps: np.ndarray, *, directed: bool = True) -> float:
    """The log-probability of these gaps, in days."""
    bins = _bins(np.abs(gaps), len(priors.GAPS))
    return _steps(bins, priors.GAPS, gaps < 0 if directed else None) - math.log(2) * int(bins.sum())


def _month_steps_log(steps: np.ndarray, *, directed: bool) -> float:
    sizes, usual = np.abs(steps), [step for step in priors.MONTH_STEPS if step is not None]
    bins = _bins(sizes, _OTHER_MONTH_STEPS)
    symbols = bins + len(usual)
    for symbol, step in enumerate(usual):
        symbols[sizes == step] = symbol
    other = [priors.MONTH_STEPS[None] / _OTHER_MONTH_STEPS] * _OTHER_MONTH_STEPS
    chances = [*(priors.MONTH_STEPS[step] for step in usual), *other]
    within = math.log(2) * int(bins[symbols >= len(usual)].sum())
    return _steps(symbols, chances, steps[sizes > 0] < 0 if directed else None) - within


def weekdays_log(days: np.ndarray, *, weekly: bool = True) -> float:
    """The log-likelihood ratio of the dates' weekdays, against all seven being equally likely."""
    counts = np.bincount((days + 3) % 7, minlength=7).tolist()

    def favouring(favoured: int, share: float) -> float:
        on, off = (1 - priors.OFF_DAY) / share, priors.OFF_DAY / (1 - share)
        return favoured * math.log(on) + (len(days) - favoured) * math.log(off)

    ways = [math.log(priors.ANY_DAY), math.log(priors.WORKING_DAYS) + favouring(sum(counts[:5]), 5 / 7)]
    return log_sum([*ways, math.log(priors.ONE_WEEKDAY / 7) + favouring(max(counts), 1 / 7)] if weekly else ways)


def _arranged(in_order: float, as_set: float, size: int, sorted_as_text: bool) -> float:
    ways = [math.log(priors.IN_ORDER) + in_order, math.log(priors.SHUFFLED) + as_set - math.lgamma(size + 1)]
    return log_sum([*ways, math.log(priors.SORTED_AS_TEXT) + as_set] if sorted_as_text else ways)


def months_log(months: np.ndarray, sorted_as_text: bool) -> float:
    """The log-probability of these consecutive month numbers, in row order. `year_logs` scores the year."""
    in_order = _month_steps_log(np.diff(months), directed=True)
    as_set = _month_steps_log(np.diff(np.sort(months)), directed=False)
    return _arranged(in_order, as_set, len(months), sorted_as_text) - math.log(12)


def events_log(days: np.ndarray, sorted_as_text: bool) -> float:
    """The log-probability of distinct days, in row order, as events on any day of the month. No year is scored."""
    gaps, sorted_gaps = np.diff(days), np.diff(np.sort(days))
    events = math.log(priors.EVENTS)
    in_order, as_set = events + gaps_log(gaps), events + gaps_log(sorted_gaps, directed=False)
    if len(gaps) and (sorted_gaps == 1).all():
        as_set = log_sum([as_set, math.log(priors.DAILY)])
        if (np.abs(gaps) == 1).all():
            direction = priors.BACKWARDS if gaps[0] < 0 else 1 - priors.BACKWARDS
            in_order = log_sum([in_order, math.log(priors.DAILY * direction)])
    return _arranged(in_order, as_set, len(days), sorted_as_text) - math.log(365)


def _early_days_log(days: np.ndarray, months: np.ndarray, of_month: np.ndarray, sorted_as_text: bool) -> float:
    """The log-probability of days scattered over the start of each month, as those of bills and wages are."""
    size, span, gaps = len(days), int(np.ptp(months)) + 1, np.diff(days)
    choices = {width: width * span for width in range(max(int(of_month.max()), 2), _LAST_EARLY_DAY + 1)}
    if span == 1 or not choices or size > min(choices.values()):
        return -math.inf
    # Each set of `size` days among the `n` is equally likely. The priors fall as 1 / width and 1 / span.
    sets = (
        math.lgamma(size + 1) + math.lgamma(n - size + 1) - math.lgamma(n + 1) - math.log(2 * width)
        for width, n in choices.items()
    )
    as_set = log_sum(sets) - math.log(12 * priors.WIDTHS * span)
    return _arranged(as_set if (gaps > 0).all() or (gaps < 0).all() else -math.inf, as_set, size, sorted_as_text)


def dates_log(days: np.ndarray, sorted_as_text: bool, *, weekdays: bool = True) -> float:
    """The log-probability of distinct days, in row order, as events, a series or early days. No year is scored."""
    dates = days.astype("M8[D]")
    months = dates.astype("M8[M]")
    is_last = (days + 1).astype("M8[D]").astype("M8[M]") != months
    of_month = np.where(is_last, 31, (dates - months).astype(np.int64) + 1)
    chances = [priors.MONTH_DAYS.get(day, priors.MONTH_DAYS[0]) for day in range(32)]
    series = months_log(months.astype(np.int64), sorted_as_text) + _recurring(of_month, chances, priors.DAY_WEIGHT)
    events = events_log(days, sorted_as_text) + (weekdays_log(days) if weekdays else 0)
    early = _early_days_log(days, months.astype(np.int64), of_month, sorted_as_text)
    return log_sum([events, math.log(priors.MONTHLY) + series, math.log(priors.EARLY_DAYS) + early])


def same_days_log(days: np.ndarray, sorted_as_text: bool) -> float:
    """A further term for `dates_log`: the same days, year after year. Codes such as `01-02-03` repeat like that too."""
    months, of_month = months_and_days(days)
    distinct = np.unique(_STARTS_IN_LEAP_YEAR[months - 1] + of_month - 1)
    if len(distinct) < 2 or len(days) < _REPEATS * len(distinct):
        return -math.inf
    years, gaps = np.unique(exact_years(days)), np.diff(days)
    as_set = dates_log(distinct, False, weekdays=False) + _month_steps_log(12 * np.diff(years), directed=False)
    as_set += math.log(priors.SAME_DAYS) + log_beta(len(days), len(distinct) * len(years) - len(days))
    return _arranged(as_set if (gaps > 0).all() or (gaps < 0).all() else -math.inf, as_set, len(days), sorted_as_text)
