"""The batches of a Parquet file, and the samples that some of them take from a later row group."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from threading import Lock
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from datenorm.tables.arrow import ArrowBatch
from datenorm.tables.buffers import indices
from datenorm.tables.nesting import NestedBatch, Route, levels
from datenorm.tables.parquet.nested import cells, hollowed, owners
from datenorm.tables.parquet.summaries import ChunkSummary, runs_of

KEPT_NESTING_BYTES = 32 << 20
Sample = tuple[pa.Array, int]


class KeptNesting:
    """A cache of nested date fields' list offsets and nulls, so that the writer need not decode them again."""

    def __init__(self) -> None:
        self.branches: dict[tuple[str, int, int], pa.Array] = {}  # by path, row group and step
        self._bytes = 0

    def keep(self, key: tuple[str, int, int], branch: pa.Array, route: Route) -> None:
        if key not in self.branches and self._bytes < KEPT_NESTING_BYTES:
            self.branches[key] = hollow = hollowed(branch, route)
            self._bytes += hollow.get_total_buffer_size() + 1_000


@dataclass
class ParquetBatch(ArrowBatch, NestedBatch):
    """`columns` has a nested field's branch: its column without the other fields."""

    group: int
    step: int  # its number in its row group
    steps: int
    routes: dict[str, Route]
    kept: KeptNesting
    sampler: Sampler | None

    @property
    def opens_group(self) -> bool:
        return self.step == 0

    @property
    def closes_group(self) -> bool:
        return self.step == self.steps - 1

    def decoded(self, path: str) -> pa.Array:
        return cells(self.columns[path], self.routes[path])

    def column(self, path: str) -> pa.Array:
        if len(route := self.routes[path]) > 1:
            self.kept.keep((path, self.group, self.step), self.columns[path], route)
        return super().column(path)

    def nesting(self, path: str) -> pa.Array:
        """A nested field's branch, with or without its cells."""
        kept = self.kept.branches.get((path, self.group, self.step))
        return self.columns[path] if kept is None else kept

    def owners(self, path: str, level: int) -> np.ndarray | None:
        return owners(self.nesting(path), self.routes[path], level) if levels(self.routes[path]) > level else None

    def sample(self, path: str, size: int) -> Sample:
        return (self.sampler and self.sampler.sample(self, path, size)) or super().sample(path, size)


class _Drawn(NamedTuple):
    """From the last row group of a run: the cells of each of its batches, and the filled cells before each."""

    cells: list[pa.Array]
    counts: list[int]


@dataclass
class _Column:
    summaries: list[ChunkSummary | None]
    runs: list[range]
    lock: Lock = field(default_factory=Lock)
    drawn: dict[tuple[range, int], _Drawn | None] = field(default_factory=dict)  # the latest two, by run and size


class Sampler:
    """Decodes one row group of each run that `summaries` finds, and shares its sample among the run's batches."""

    def __init__(
        self,
        summaries: Callable[[str], tuple[list[ChunkSummary | None], int]],
        batches: Callable[[int], Iterator[ParquetBatch]],
    ) -> None:
        """`summaries(path)` gives a field's summaries and leaf number. `batches(n)` reads row group `n`."""
        self._summaries, self._batches = summaries, batches
        self._columns: dict[str, _Column] = {}

    def _column(self, path: str) -> _Column:
        if path not in self._columns:
            summaries, leaf = self._summaries(path)
            self._columns.setdefault(path, _Column(summaries, runs_of(summaries, leaf)))
        return self._columns[path]

    def _draw(self, path: str, group: int, stated: int, size: int) -> _Drawn | None:
        """None if it has too few cells to share, or if the footer miscounts them."""
        drawn, counts = zip(*(batch.sample(path, size) for batch in self._batches(group)), strict=True)
        is_usable = sum(counts) == stated and min(counts) >= size
        return _Drawn(list(drawn), [0, *accumulate(counts)]) if is_usable else None

    def sample(self, batch: ParquetBatch, path: str, size: int) -> Sample | None:
        """None if the batch must be sampled itself."""
        column = self._column(path)
        run = column.runs[batch.group]
        own, last = column.summaries[batch.group], column.summaries[run[-1]]
        if len(run) == 1 or not (own and last):
            return None
        with column.lock:
            if (key := (run, size)) not in column.drawn:
                latest = list(column.drawn.items())[-1:]
                column.drawn = dict([*latest, (key, self._draw(path, run[-1], last.filled, size * len(run)))])
            drawn = column.drawn[key]
        if drawn is None or len(drawn.cells) != batch.steps:
            return None
        before, after = (count * own.filled // last.filled for count in drawn.counts[batch.step : batch.step + 2])
        dealt = np.arange(batch.group - run.start, size * len(run), len(run))
        return drawn.cells[batch.step].take(indices(dealt)), after - before
