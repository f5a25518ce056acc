"""Fields inside objects, lists and maps: their names, and which row each of their cells is in.

`order.paid_at` has one cell in a row. `lines[].due` has one for each item of a list, and `seen.*` one for each value
of a map. The functions here also take flat tables, whose cells are their rows.
"""

import itertools
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from enum import Enum

import numpy as np
import pyarrow as pa
from msgspec import Struct

from datenorm.tables.buffers import indices
from datenorm.tables.details import FormatDetails
from datenorm.tables.protocol import Batch, Table

MAX_DEPTH = 64
RAW, LAST = "_raw", "_last"


class Each(Enum):
    ITEM = "[]"  # of a list
    VALUE = ".*"  # of a map


Route = tuple[str | Each, ...]  # the steps from a row down to a field


class NestedTable:
    routes: dict[str, Route]  # by path, for every entry of `types`


class NestedBatch(ABC):
    routes: dict[str, Route]

    @abstractmethod
    def owners(self, path: str, level: int) -> np.ndarray | None:
        """For each cell, the number of its row (level 0), or of its item in the n-th list or map of its route.

        None if the mapping is one to one: cell `i` is in row or item `i`.
        """


def path_of(route: Route) -> str:
    path = "".join(step.value if isinstance(step, Each) else f".{step}" for step in route)
    return path.removeprefix(".")


def levels(route: Route) -> int:
    return sum(isinstance(step, Each) for step in route)


def holder_of(route: Route) -> Route:
    """The route up to its last key, where `_raw` is added: `a[].b` for `a[].b[][]`. Empty if there is no key."""
    return route[: max((at + 1 for at, step in enumerate(route) if isinstance(step, str)), default=0)]


def _renamed(route: Route, key: str) -> Route:
    size = len(holder_of(route))
    return (*route[: size - 1], key, *route[size:])


def routes_of(table: Table) -> dict[str, Route]:
    return table.routes if isinstance(table, NestedTable) else {path: (path,) for path in table.types}


def added_path(table: Table, path: str, suffix: str, taken: Collection[str]) -> str:
    """A name for a field's `_raw` or `_last` that is not `taken`, and whose key is free: `paid_raw`, `visits_raw[]`."""
    routes = table.routes if isinstance(table, NestedTable) else {path: (path,)}
    route = routes[path]
    depth = len(holder_of(route)) - 1
    keys = {each[depth] for each in routes.values() if len(each) > depth and each[:depth] == route[:depth]}
    names = (f"{route[depth]}{suffix}" + f"_{number}" * (number > 1) for number in itertools.count(1))
    return next(new for name in names if name not in keys and (new := path_of(_renamed(route, name))) not in taken)


def added_suffix(added: str) -> str:
    """The suffix that `added_path` put on the key, such as `_raw` or `_raw_2`."""
    return re.findall(rf"(?:{RAW}|{LAST})(?:_\d+)?", added)[-1]


def added_pairs(table: Table, suffix: str) -> Iterator[tuple[str, str]]:
    """Pairs such as `("paid_raw", "paid")`: a field that is named with this suffix, and its source field."""
    pattern = re.compile(rf"(.*){suffix}(?:_\d+)?", re.DOTALL)
    paths = {route: path for path, route in routes_of(table).items()}
    for route, added in paths.items():
        stem = pattern.fullmatch(str(holder[-1])) if (holder := holder_of(route)) else None
        if stem and (path := paths.get(_renamed(route, stem[1]))):
            yield added, path


def _owners(batch: Batch, path: str, level: int) -> np.ndarray:
    owners = batch.owners(path, level) if isinstance(batch, NestedBatch) else None
    return np.arange(len(batch.column(path))) if owners is None else owners


class CellRows:
    """The row of each cell that one field has in a batch. `first` is the batch's first row in its table."""

    def __init__(self, batch: Batch, path: str, first: int) -> None:
        self._first = first
        self._rows = batch.owners(path, 0) if isinstance(batch, NestedBatch) else None

    def of(self, cells: np.ndarray) -> np.ndarray:
        return self._first + (cells if self._rows is None else self._rows[cells].astype(np.int64))

    def items(self, count: int) -> np.ndarray:
        """Each cell's index within its row, from 0."""
        if self._rows is None:
            return np.zeros(count, np.int32)
        cells = np.arange(count, dtype=np.int32)
        firsts = cells.copy()
        firsts[1:] *= self._rows[1:] != self._rows[:-1]
        return cells - np.maximum.accumulate(firsts)


def _shared_levels(route: Route, other: Route) -> int:
    shared = itertools.takewhile(lambda pair: pair[0] == pair[1], zip(route, other, strict=False))
    return levels(tuple(step for step, _ in shared))


def _is_beside(route: Route, other: Route) -> bool:
    return _shared_levels(route, other) == levels(other)


def is_beside(table: Table, path: str, other: str) -> bool:
    """Whether `other` has one value for each cell of `path`: it is in no list that `path` is not in."""
    return not isinstance(table, NestedTable) or _is_beside(table.routes[path], table.routes[other])


def aligned(batch: Batch, path: str | None, other: str) -> pa.Array:
    """For each cell of `path`, or each row, the value of `other` in the same item or row. Null where there is none."""
    cells = batch.column(other)
    if path == other or not isinstance(batch, NestedBatch):
        return cells
    level = _shared_levels(batch.routes[path], batch.routes[other]) if path else 0
    if batch.owners(other, level) is None and not (path and batch.owners(path, level) is not None):
        return cells
    ours, theirs = _owners(batch, path, level) if path else np.arange(batch.rows), _owners(batch, other, level)
    if not len(theirs):
        return pa.nulls(len(ours), cells.type)
    found = np.maximum(np.searchsorted(theirs, ours, "right") - 1, 0)
    return cells.take(indices(found, theirs[found] == ours))


class _FlatBatch(Struct):
    batch: Batch
    path: str | None
    progress: float

    @property
    def rows(self) -> int:
        return len(self.batch.column(self.path)) if self.path else self.batch.rows

    def column(self, path: str) -> pa.Array:
        return aligned(self.batch, self.path, path)

    def sample(self, path: str, size: int) -> tuple[pa.Array, int]:
        return self.batch.sample(path, size)


class FlatView:
    """A nested table, flattened: a row for each cell of `path` (with None, for each row).

    It has only the fields that have one value for each such row.
    """

    def __init__(self, table: Table, path: str | None) -> None:
        self._table, self._path, routes = table, path, routes_of(table)
        own = routes[path] if path else ()
        self.format, self.has_header = table.format, table.has_header
        self.types = {other: kind for other, kind in table.types.items() if _is_beside(own, routes[other])}
        self.names, self.readable = list(self.types), [other for other in table.readable if other in self.types]

    def describe(self) -> FormatDetails:
        return self._table.describe()

    def batches(self, paths: Sequence[str] | None = None) -> Iterator[Batch]:
        needed = [*(self.readable if paths is None else paths), *filter(None, [self._path])]
        return (_FlatBatch(batch, self._path, batch.progress) for batch in self._table.batches(needed))


def read_cell(table: Table, path: str, row: int, item: int = 0, raw: str | None = None) -> str | None:
    """The text of a row's n-th cell, or with `raw` of that cell's original. None if it is null or there is none."""
    for batch in table.batches([path, raw or path]):
        if not 0 <= row < batch.rows:
            row -= batch.rows
            continue
        cells = np.flatnonzero(_owners(batch, path, 0) == row)[item : item + 1]
        if raw and len(cells):
            level = levels(holder_of(routes_of(table)[path]))
            ours = _owners(batch, path, level)
            place = cells[0] - np.searchsorted(ours, ours[cells[0]])
            cells = np.flatnonzero(_owners(batch, raw, level) == ours[cells[0]])[place : place + 1]
        return batch.column(raw or path).slice(cells[0], 1).cast(pa.string())[0].as_py() if len(cells) else None
    return None
