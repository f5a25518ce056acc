"""Turn years, months and days into days since 1970."""

import numpy as np

from datenorm.jit import Bytes, Int32s, UInt16s, kernel

MONTHS, LENGTHS = 13, 64  # no calendar has more months in a year, or so many days in a month


@kernel(nanos=300, vectorised=True)
def _count_days(
    size: int, years: UInt16s, months: UInt16s, days: UInt16s, table: Int32s, counted: Int32s, exists: Bytes
) -> int:
    for row in range(size):
        month, day = months[row], days[row]
        entry = table[min(years[row] * MONTHS + month, len(table) - 1)]
        counted[row] = (entry >> 6) + day
        exists[row] = (month > 0) & (month <= MONTHS) & (day > 0) & (day <= entry & LENGTHS - 1)
    return size


def count_days(table: np.ndarray, *fields: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The days of these years, months and days, and whether each date exists.

    For month `MONTHS * year + month`, `table` has the day before its first, times `LENGTHS`, plus its length. It has 0
    for a month that does not exist, and at its end.
    """
    size = len(fields[0])
    days, exists = np.empty(size, np.int32), np.empty(size, np.uint8)
    _count_days(size, *[np.ascontiguousarray(each, np.uint16) for each in fields], table, days, exists)
    return days, exists.view(np.bool_)
