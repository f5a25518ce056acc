"""Catch a column that Excel half converted.

An American Excel that opens `03/02/2021, 25/02/2021` makes 2 March of the first and leaves the second as text. So every
date cell has a day up to 12, every text has one over 12, and the date cells have their day and month swapped.
"""

import datetime as dt
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

# The odds that a column is half converted. Each factor is how much likelier a sign is there than in a sound column.
PRIOR = 0.5
LOW_DAY = 2.5  # each different day of the date cells, as only 12 of 30 are up to 12
HIGH_TEXT, MOST_TEXTS = 1.6, 10  # each different text, as 18 of 30 are over 12; in a run of days they are no more news
IN_RANGE = 20.0  # each date cell that lies within the texts' months only when swapped; the reverse counts against
SURE = 99
MOST_LATE_DAYS = 0.1  # the share of date cells with a day over 12 that may have been typed in afterwards
_FIELDS = re.compile(r"\s*(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?!\d)")


class Swap(NamedTuple):
    layout: str | None  # in which the cells were written, if it is sure that they are swapped

    def __str__(self) -> str:
        return "swapped back" if self.layout else "in doubt"


def _turned(date: dt.date) -> dt.date:
    return date.replace(month=date.day, day=date.month) if date.day <= 12 else date


def swapped(date: dt.date, swap: Swap) -> dt.date | str:
    """The text that Excel converted. In doubt it is both dates, which stays unresolved."""
    turned = _turned(date)
    if swap.layout:
        clock = f" {date.time()}" if isinstance(date, dt.datetime) else ""
        return turned.strftime(swap.layout) + clock
    if turned == date:
        return date
    return f"either {date.isoformat()} or {turned.isoformat()}"


def _left_as_text(texts: set[str], near: int) -> tuple[list[tuple[int, int]], set[str]]:
    """The year and month of each text of three numbers, and their layouts. Nothing if Excel could convert one."""
    months, layouts = [], set()
    for one, mark, other, digits in {found.groups() for text in texts if (found := _FIELDS.match(text))}:
        (month, day), year = sorted((int(one), int(other))), int(digits)
        if 0 < month <= day <= 12:
            return [], set()
        if 0 < month <= 12 and day <= 31:
            months.append((year if year > 99 else near + (year - near + 50) % 100 - 50, month))
            fields = ("%d", "%m") if int(one) == day else ("%m", "%d")
            layouts.add(mark.join([*fields, "%Y" if year > 99 else "%y"]))
    return months, layouts


def find_swap(cells: Sequence[Any]) -> Swap | None:
    dates = {dt.date(cell.year, cell.month, cell.day) for cell in cells if isinstance(cell, dt.date)}
    turning = [date for date in dates if _turned(date) != date]
    late = sum(date.day > 12 for date in dates)
    if not turning or late > MOST_LATE_DAYS * len(dates):
        return None
    months, layouts = _left_as_text({cell for cell in cells if isinstance(cell, str)}, max(dates).year)
    if not months:
        return None
    first, last = min(months), max(months)

    def in_range(date: dt.date) -> bool:
        return first <= (date.year, date.month) <= last

    gained = sum(in_range(_turned(date)) - in_range(date) for date in turning)
    odds = PRIOR * LOW_DAY ** len({date.day for date in turning}) * HIGH_TEXT ** min(len(months), MOST_TEXTS)
    odds *= IN_RANGE ** max(min(gained, 99), -99)
    if odds >= SURE and len(months) > 1 and len(layouts) == 1 and not late:
        return Swap(layouts.pop())
    return Swap(None) if odds > 1 else None
