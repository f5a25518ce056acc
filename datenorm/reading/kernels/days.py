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


def count_days(
    table: np.ndarray, years: np.ndarray, months: np.ndarray, days: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The days of these years, months and days, and whether each date exists.

    For month `MONTHS * year + month`, `table` has the day before its first, times `LENGTHS`, plus its length. It has 0
    for a month that does not exist, and at its end.
    """
    if not (years.shape == months.shape == days.shape and days.ndim == 1):
        fields = np.broadcast_arrays(years, months, days)
        counted, exists = count_days(table, *(each.ravel() for each in fields))
        return counted.reshape(fields[0].shape), exists.reshape(fields[0].shape)
    narrow = [np.ascontiguousarray(each, np.uint16) for each in (years, months, days)]
    counted, exists = np.empty(len(days), np.int32), np.empty(len(days), np.uint8)
    _count_days(len(days), *narrow, table, counted, exists)
    return counted, exists.view(np.bool_)
