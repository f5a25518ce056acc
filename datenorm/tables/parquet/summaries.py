"""Tell from the footer which row groups hold the same kind of values in a column, so that one is sampled for several.

A run of such row groups is always sampled in its last one. So dates that begin late are in the sample of every row
group that has them, whatever the footer says.
"""

import math
import struct
from collections.abc import Sequence
from typing import NamedTuple

from datenorm.tables.parquet import footer as ids
from datenorm.tables.parquet.footer import first_page
from datenorm.tables.parquet.thrift import Struct

LONGEST_RUN = 32  # row groups
TOLERANCE = 0.01  # in size. Like row groups differ by about 0.1%; dates in 10% of the cells change it by over 1%
_NUMBERS = {1: "<i", 2: "<q", 4: "<f", 5: "<d"}  # by physical type
_MASKED = bytes.maketrans(b"123456789", b"000000000")


class ChunkSummary(NamedTuple):
    """What the footer says of one column in one row group."""

    filled: int
    bounds: tuple[object, ...]  # roughly: how the least and greatest text begin, or the size and spread of numbers
    sizes: tuple[float, ...]

    def is_like(self, other: ChunkSummary) -> bool:
        pairs = zip(self.sizes, other.sizes, strict=True)
        return self.bounds == other.bounds and all(math.isclose(*pair, rel_tol=TOLERANCE) for pair in pairs)


def _rough_bounds(physical_type: int, least: bytes, most: bytes) -> tuple[object, ...] | None:
    if physical_type == ids.BYTE_ARRAY:
        return least[:1].translate(_MASKED), most[:1].translate(_MASKED)
    if not (layout := _NUMBERS.get(physical_type)) or not len(least) == len(most) == struct.calcsize(layout):
        return None
    (low,), (high,) = struct.unpack(layout, least), struct.unpack(layout, most)
    return math.frexp(high)[1], math.frexp(high - low)[1]


def summary_of(chunk: Struct) -> ChunkSummary | None:
    """None if the footer cannot count the filled cells: it has no statistics, or some text is blank."""
    statistics = chunk.get(ids.STATISTICS, {})
    least, most = statistics.get(ids.MIN), statistics.get(ids.MAX)
    if not (least and most and ids.NULLS in statistics) or (filled := chunk[ids.VALUES] - statistics[ids.NULLS]) <= 0:
        return None
    bounds, dictionary = _rough_bounds(chunk[ids.TYPE], least, most), chunk[ids.DATA_PAGE] - first_page(chunk)
    sizes = filled, chunk[ids.VALUES], chunk[ids.SIZE], chunk[ids.STORED], dictionary
    return ChunkSummary(filled, bounds, sizes) if bounds else None


def runs_of(summaries: Sequence[ChunkSummary | None], leaf: int) -> list[range]:
    """For each row group, the run that it is in. Group 0 is alone: its sample decides what is read at once."""
    runs, end = list[range](), len(summaries)
    while end:
        start, last = end - 1, summaries[end - 1]
        # Each column's runs end elsewhere, so that all batches have about the same work.
        while last and start > 1 and (start + leaf) % LONGEST_RUN:
            if not ((earlier := summaries[start - 1]) and earlier.is_like(last)):
                break
            start -= 1
        runs += [range(start, end)] * (end - start)
        end = start
    return runs[::-1]
