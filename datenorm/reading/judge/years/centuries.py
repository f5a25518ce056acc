"""Give two-digit years their century. The rivals are the windows of a hundred years that could hold the column."""

import functools
import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from datenorm.reading.calendars import ANY_WEEKDAY, PLACEHOLDER_YEARS, gregorian_days, weekday_bits
from datenorm.reading.evidence.counts import LAST_YEAR
from datenorm.reading.evidence.headers import Side
from datenorm.reading.judge import priors
from datenorm.reading.judge.facts import ColumnFacts, Written
from datenorm.reading.judge.likelihood import short_year_logs, year_logs
from datenorm.reading.judge.odds import Scale, Verdict, Witness
from datenorm.reading.judge.rows import span_witness
from datenorm.reading.judge.rules import Years
from datenorm.reading.shapes.family import Family
from datenorm.reading.statuses import Reason

OPEN = 0  # in place of a year: two centuries are plausible
# The two-digit years that systems write for "no date", each with its months and days.
SHORT_PLACEHOLDERS = {99: (1230, 1231), 0: (101,), 1: (101,), 70: (101,)}
_SPIKE = 4
_MOST_RIVALS = 4  # that a report shows
_YY = np.arange(100)
_USUAL_YEARS = np.array([year for year in range(1500, 2200) if year not in PLACEHOLDER_YEARS])


class Centuries(NamedTuple):
    years: np.ndarray  # the likeliest full year for each of 00 to 99
    probabilities: np.ndarray
    verdict: Verdict | None = None


def window(start: int) -> np.ndarray:
    """The full year of each two-digit one, in the hundred years from `start`."""
    return start + (_YY - start) % 100


def as_ranges(years: np.ndarray) -> tuple[Years, ...]:
    held = set(years.tolist())
    firsts, lasts = (sorted(year for year in held if year + step not in held) for step in (-1, 1))
    return tuple(zip(firsts, lasts, strict=True))


def as_table(ranges: tuple[Years, ...]) -> np.ndarray:
    """The full year of each of 00 to 99, or OPEN."""
    table = np.full(100, OPEN, np.uint16)
    for first, last in ranges:
        years = np.arange(first, last + 1)
        table[years % 100] = years
    return table


def anchors_of(counts: np.ndarray) -> np.ndarray:
    """The typical years of a histogram: from 1500 to 2199, without placeholders or the outer 1% at each end."""
    years = _USUAL_YEARS[counts[_USUAL_YEARS] > 0]
    below = (counts := counts[years]).cumsum()
    return years[(below > 0.01 * below[-1:]) & (below - counts < 0.99 * below[-1:])]


class YearCounts(Struct, dict=True):
    """Histograms of a column's two-digit years and of its longer ones."""

    short: np.ndarray
    long: np.ndarray

    def __add__(self, other: YearCounts) -> YearCounts:
        return YearCounts(self.short + other.short, self.long + other.long)

    @functools.cached_property
    def anchors(self) -> np.ndarray:
        return anchors_of(self.long)


def _range_logs(facts: ColumnFacts, first: np.ndarray, last: np.ndarray, size: int, anchors: np.ndarray) -> np.ndarray:
    """The log-likelihood that `size` distinct two-digit years span `first` to `last`, given the four-digit ones."""
    lean = facts.header.lean
    if len(anchors):
        # Where the column itself goes far back, an old year is no surprise.
        old = np.minimum(short_year_logs(first, facts.now, lean) - short_year_logs(anchors[0], facts.now, lean), 0)
        first, last, size = np.minimum(first, anchors[0]), np.maximum(last, anchors[-1]), size + len(anchors)
        # The four-digit years already date the column, so recent years get no bonus.
        latest = np.where(last > facts.now, last, facts.now)
    else:
        old, latest = short_year_logs(first, facts.now, lean), last
    spread = priors.SPAN_POWER * np.log(last - first + 3) + max(size - 2, 0) * np.log(last - first + 1)
    return year_logs(latest, facts.now, lean) + old - spread


def _windows(facts: ColumnFacts, written: np.ndarray, anchors: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each way to place these two-digit years: its first year, its last, and the log of its weight."""
    earliest = min(facts.now - 200, anchors[0] - 100) if len(anchors) else facts.now - 200
    centuries = np.arange(earliest // 100, facts.now // 100 + 2)[:, None] * 100
    first = (centuries + written).ravel()
    last = first + np.tile((np.roll(written, 1) - written) % 100, len(centuries))
    return first, last, _range_logs(facts, first, last, len(written), anchors)


def likeliest_window(facts: ColumnFacts, reading: Written) -> int:
    """The first year of the window that suits these values best."""
    written = np.flatnonzero(np.bincount(reading.year[reading.fits & reading.short]))
    if facts.options.century_start or not len(written):
        return facts.options.century_start or facts.now - 89
    long = np.minimum(reading.year[reading.fits & ~reading.short], LAST_YEAR)
    first, _, logs = _windows(facts, written, anchors_of(np.bincount(long, minlength=LAST_YEAR + 1)))
    return int(first[logs.argmax()])


def wrong_weekdays(reading: Written, weekdays: np.ndarray, years: np.ndarray) -> np.ndarray:
    """Whether each value's written weekday contradicts it in these years, which may be a row for each rival."""
    month, day = (np.broadcast_to(each.astype(np.uint16), years.shape) for each in (reading.month, reading.day))
    return weekday_bits(gregorian_days(years, month, day)[0]) & weekdays == 0


def _verdict(first: np.ndarray, last: np.ndarray, witnesses: Mapping[tuple[Reason, str], np.ndarray]) -> Verdict:
    """`witnesses` holds the logs for each window, by the witness's reason and source."""
    best = np.argsort(-np.sum(list(witnesses.values()), axis=0))[:_MOST_RIVALS].tolist()
    names = {at: f"{first[at]} to {last[at]}" if last[at] > first[at] else str(first[at]) for at in best}
    scale = Scale(dict.fromkeys(names.values(), 1.0))
    for (reason, source), logs in witnesses.items():
        scale.weigh(Witness(reason, {name: logs[at] for at, name in names.items()}, source))
    return scale.verdict("century", "two-digit years")


def placeholder_years(facts: ColumnFacts, counts: np.ndarray, dates: Written) -> list[int]:
    """The two-digit years that stand out from their neighbours, and hold a date that may mean "none" or "no end"."""
    dates, found = dates.take(dates.short & dates.fits), []
    for year, days in SHORT_PLACEHOLDERS.items():
        usual = np.isin(dates.month * 100 + dates.day, days)
        stands_out = counts[year] > _SPIKE * max(counts[year - 1], counts[(year + 1) % 100])
        # They are real dates in a yearly series such as 1 January, or as the only value under no end-date header.
        series = len(usual) > 2 and usual.all() and not np.isin(dates.year, list(SHORT_PLACEHOLDERS)).all()
        lone = counts.sum() == 1 and facts.header.side is not Side.END
        among_others = np.count_nonzero(~usual & (dates.year == year)) * _SPIKE >= counts[year]
        if (usual & (dates.year == year)).any() and stands_out and not (series or lone or among_others):
            found.append(year)
    return found


def _shares(logs: np.ndarray, axis: int | None = None) -> np.ndarray:
    weights = np.exp(logs - logs.max(axis=axis))
    return weights / weights.sum(axis=axis)


def judge_centuries(
    facts: ColumnFacts,
    written: np.ndarray,
    anchors: np.ndarray,
    dated: list[tuple[Written, np.ndarray]],
    orders: Mapping[Family, str],
) -> Centuries:
    """`written` are the column's two-digit years, `anchors` its longer ones, `dated` its values and their weekdays."""
    if (start := facts.options.century_start) is not None:
        return Centuries(window(start), np.ones(100))
    # A year that the column does not hold is judged as one more value of it.
    candidates = (
        _YY + np.arange((anchors[0] if len(anchors) else facts.now) // 100 - 1, facts.now // 100 + 2)[:, None] * 100
    )
    if not len(written):
        shares = _shares(_range_logs(facts, candidates, candidates, 1, anchors), axis=0)
        return Centuries(candidates[shares.argmax(axis=0), _YY], shares.max(axis=0))
    first, last, by_dates = _windows(facts, written, anchors)
    by_weekdays = np.zeros(len(first))
    for reading, weekdays in dated:
        if (named := reading.short & reading.fits & (weekdays != ANY_WEEKDAY)).any():
            years = first[:, None] + (reading.year[named] - first[:, None]) % 100
            wrong = wrong_weekdays(reading.take(named), weekdays[named], years)
            by_weekdays += wrong.sum(axis=1) * math.log(priors.WRONG_WEEKDAY)
    of_dates = (Reason.HEADER, facts.context.header) if facts.header.lean else (Reason.REGULARITY, "")
    witnesses = {of_dates: by_dates, (Reason.WEEKDAY, ""): by_weekdays}
    if span := span_witness(facts, orders, written, first):
        witnesses[Reason.ROW, span[0]] = span[1]
    odds = _shares(np.sum(list(witnesses.values()), axis=0))
    best = odds.argmax()
    widened = np.minimum(candidates, first[best]), np.maximum(candidates, last[best])
    shares = _shares(_range_logs(facts, *widened, len(written) + 1, anchors), axis=0)
    years, chances = candidates[shares.argmax(axis=0), _YY], shares.max(axis=0) * odds[best]
    placed = first[:, None] + (written - first[:, None]) % 100
    years[written], chances[written] = placed[best], odds @ (placed == placed[best])
    return Centuries(years, np.minimum(chances, 1), _verdict(first, last, witnesses))
