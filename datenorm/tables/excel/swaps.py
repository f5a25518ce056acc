"""Catch a column that Excel half converted.

An American Excel that opens `03/02/2021, 25/02/2021` makes 2 March of the first and leaves the second as text. So every
date cell has a day up to 12, every text has one over 12, and the date cells have their day and month swapped.

The alternative is a correct ("sound") column in which some dates were typed as text. Each hypothesis has a cost: the
negative log-likelihood of the cells. A regular series costs little, so twelve monthly bills count as one pattern, not
as twelve independent pieces of evidence.
"""

import datetime as dt
import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any, NamedTuple

from datenorm.tables.details import SwapOutcome

# Odds of a swap. From SURE the cells may be swapped back; otherwise, above DOUBTFUL they are left unresolved.
# The gap is wide because a wrong date is far worse than an unresolved one.
SURE, DOUBTFUL = 20_000, 1 / 10
EDITED = 1 / 50  # the chance that a half-converted column has cells that were typed or mended afterwards
PASTED = 1 / 300  # the chance that only one run of a column's rows is half converted
ORDERED_TEXTS = 5  # this many distinct text dates are unlikely to be sorted by chance
STRAY_GAPS = 5  # a date more than this many mean gaps outside the text dates' range is an outlier
TYPED_ON = 14  # a trailing date up to this many days after the latest one may have been typed in correctly
_EARLY_DAYS = dt.timedelta(13)  # the texts of a series may begin this long after it, or end this long before
_FIELDS = re.compile(r"\s*(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?!\d)")


class Swap(NamedTuple):
    layout: str | None  # the strftime format of the original texts, or None if the swap is in doubt

    @property
    def outcome(self) -> SwapOutcome:
        return "swapped back" if self.layout else "in doubt"


class _Entry(NamedTuple):
    date: dt.date
    is_text: bool

    @property
    def is_edit(self) -> bool:
        """True for a text with a day up to 12, or a date cell with a later day: half conversion gives neither."""
        return self.is_text != (self.date.day > 12)

    @property
    def restored(self) -> dt.date:
        return self.date if self.is_text else _turned(self.date)


def _turned(date: dt.date) -> dt.date:
    return date.replace(month=date.day, day=date.month) if date.day <= 12 else date


def turns(cell: Any) -> bool:
    return isinstance(cell, dt.date) and cell.month != cell.day <= 12


def swapped(date: dt.date, swap: Swap) -> str:
    """Rebuild the text that Excel converted. In doubt, give both dates in a phrase that reads as `half_converted`."""
    turned = _turned(date)
    if not swap.layout:
        return f"{date.isoformat()} or, swapped back, {turned.isoformat()}"
    return turned.strftime(swap.layout) + (f" {date.time()}" if isinstance(date, dt.datetime) else "")


def _text_dates(texts: Collection[str], near: int) -> tuple[dict[str, dt.date], set[str]]:
    """The date of each text of three numbers, and the layouts of those that Excel could not have converted."""
    fields = {text: found.groups() for text in texts if (found := _FIELDS.match(text))}
    layouts = Counter(
        mark.join([*(("%d", "%m") if int(one) > 12 else ("%m", "%d")), "%Y" if len(year) == 4 else "%y"])
        for one, mark, other, year in fields.values()
        if 0 < min(int(one), int(other)) <= 12 < max(int(one), int(other)) <= 31
    )
    dates, day_first = {}, max(sorted(layouts), key=layouts.__getitem__, default="").startswith("%d")
    for text, (one, _, other, digits) in fields.items():
        day, month = (int(one), int(other)) if day_first else (int(other), int(one))
        year = int(digits) if len(digits) == 4 else near + (int(digits) - near + 50) % 100 - 50
        with suppress(ValueError):
            dates[text] = dt.date(year, month, day) if month <= 12 else dt.date(year, day, month)
    return dates, set(layouts)


def _cost_of_choice(among: int, chosen: int) -> float:
    """The cost, in nats, of stating how many of `among` items are chosen, and which."""
    return math.lgamma(among + 2) - math.lgamma(chosen + 1) - math.lgamma(among - chosen + 1)


def _cost_of_dates(dates: set[dt.date]) -> float:
    """The cost of a set of dates: as arbitrary days in a range or as fixed days of each month, whichever is less."""
    first, last, days = min(dates), max(dates), len({date.day for date in dates})
    if first == last:
        return math.log(3 * 365)  # a lone date may be of another year too
    months = 12 * (last.year - first.year) + last.month - first.month + 1
    any_days = 2 * math.log(365) + _cost_of_choice((last - first).days - 1, len(dates) - 2)
    fixed_days = 2 * math.log(12) + _cost_of_choice(31, days) + _cost_of_choice(days * months, len(dates))
    return min(any_days, fixed_days)


def _log_odds(entries: set[_Entry]) -> float:
    """The log odds of a swap. With no swap, the texts share a series with the date cells or form their own."""
    cells, texts = ({each.date for each in entries if each.is_text == kind} for kind in (False, True))
    if not texts or not any(map(turns, cells)):
        return -math.inf
    one_series = _cost_of_dates(cells | texts) + _cost_of_choice(len(entries), len(texts))
    sound = min(one_series, _cost_of_dates(cells) + _cost_of_dates(texts))
    return sound - min(_cost_if_converted(entries, mended) for mended in (set(), _seeming_mended(entries)))


def _seeming_mended(entries: set[_Entry]) -> set[_Entry]:
    """The date cells that lie among the dates that no swap changes, and would leave them if swapped back."""
    fixed = [each.date for each in entries if each.restored == each.date and (each.is_text or each.is_edit)]
    first, last = min(fixed) - _EARLY_DAYS, max(fixed) + _EARLY_DAYS
    return {each for each in entries if first <= each.date <= last and not first <= each.restored <= last}


def _cost_if_converted(entries: set[_Entry], mended: set[_Entry]) -> float:
    """`mended` are date cells that are right as they stand, although a swap would change them."""
    edits, rest = sum(each.is_edit for each in entries) + len(mended), entries - mended
    if 2 * edits >= len(entries) or all(each.restored == each.date for each in rest):
        return math.inf
    cost = _cost_of_dates({each.restored for each in rest} | {each.date for each in mended})
    return cost + _cost_of_choice(len(entries), edits) - math.log(EDITED) if edits else cost


def _log_odds_of_a_run(entries: list[_Entry]) -> float:
    """The log odds that only the longest run with no edit is half converted. Date cells at its ends may be correct."""
    runs = [list(run) for is_edit, run in groupby(entries, lambda each: each.is_edit) if not is_edit]
    longest = max((run for run in runs if any(each.is_text for each in run)), key=len)
    texts = [row for row, each in enumerate(longest) if each.is_text]
    parts = (longest[start:end] for start in (0, texts[0]) for end in (texts[-1] + 1, None))
    return max(_log_odds(set(part)) for part in parts) + math.log(PASTED / len(runs))


def _is_ordered(dates: list[dt.date]) -> bool:
    return sorted(dates) in (dates, dates[::-1])


def _all_fit(entries: list[_Entry]) -> bool:
    """Whether every cell joins the texts' series when swapped back. One that was typed in later may not."""
    texts, restored = [each.date for each in entries if each.is_text], [each.restored for each in entries]
    first, last, distinct = min(texts), max(texts), len(set(texts))
    if distinct >= ORDERED_TEXTS and _is_ordered(texts) and not _is_ordered(restored):
        return False
    latest, end = dt.date.min, max(row for row, each in enumerate(entries) if each.is_text)
    for row, each in enumerate(entries):
        if row > end and turns(each.date) and 0 < (each.date - latest).days <= TYPED_ON:
            return False
        latest = max(latest, each.restored)
    reach = 12 + STRAY_GAPS * (last - first).days / distinct
    return max((first - min(restored)).days, (max(restored) - last).days) <= reach


def find_swap(cells: Sequence[Any]) -> Swap | None:
    distinct = set(cells)
    dates = {cell: dt.date(cell.year, cell.month, cell.day) for cell in distinct if isinstance(cell, dt.date)}
    if not any(map(turns, dates)):
        return None
    texts, layouts = _text_dates([cell for cell in distinct if isinstance(cell, str)], max(dates.values()).year)
    if not any(date.day > 12 for date in texts.values()):
        return None
    known = {cell: _Entry(date, isinstance(cell, str)) for cell, date in [*dates.items(), *texts.items()]}
    entries = [known[cell] for cell in cells if cell in known]
    odds = _log_odds(set(known.values()))
    if any(each.is_edit for each in known.values()):
        odds = max(odds, _log_odds_of_a_run(entries))
    elif odds >= math.log(SURE) and len(layouts) == 1 and _all_fit(entries):
        return Swap(layouts.pop())
    return Swap(None) if odds > math.log(DOUBTFUL) else None
