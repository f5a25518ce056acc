"""The first distinct values of a column, in the order of its rows. It is the same however the rows are chunked."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from datenorm.reading.kernels.counting import first_places

KEPT = 128  # distinct values: enough to count proof by, and to tell dates from other numbers
_FIRST_LOOK = 1024  # cells, in which most columns have that many
KeysOf = Callable[[np.ndarray | slice], np.ndarray]


class Sample(NamedTuple):
    rows: np.ndarray  # where each value first occurs, in rising order
    keys: np.ndarray  # the same for equal values
    values: np.ndarray  # a row of numbers for each

    def take(self, places: np.ndarray | slice) -> Sample:
        return Sample(self.rows[places], self.keys[places], self.values[places])

    def followed_by(self, later: Sample, limit: int | None) -> Sample:
        if limit and len(self.rows) >= limit:
            return self.take(slice(limit))
        both = Sample(*(np.concatenate(pair) for pair in zip(self, later, strict=True)))
        return both.take(first_places(both.keys)[:limit])


def first_distinct(keys_of: KeysOf, member: np.ndarray | None, size: int, limit: int | None) -> np.ndarray:
    """The places of the first distinct members among `size` cells. It stops early once it has `limit` of them."""
    for stop in (_FIRST_LOOK, 32 * _FIRST_LOOK, size) if limit else (size,):
        places = None if member is None else np.flatnonzero(member[:stop])
        found = first_places(keys_of(slice(stop) if places is None else places))[:limit]
        if stop >= size or len(found) == limit:
            break
    return found if places is None else places[found]
