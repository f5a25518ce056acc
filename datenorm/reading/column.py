"""Normalise one column in memory: profile its chunks, decide once, apply."""

import functools
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from datenorm.parallel import THREADS, in_threads
from datenorm.reading.containers import like, to_arrow
from datenorm.reading.evidence.counts import Evidence, profile
from datenorm.reading.judge.decide import decide
from datenorm.reading.judge.facts import Context
from datenorm.reading.judge.plan import ARROW_TYPES, Plan
from datenorm.reading.options import Options
from datenorm.reading.shapes.reader import Chunk, Reader
from datenorm.reading.statuses import Reason
from datenorm.reading.values.apply import apply
from datenorm.reading.values.cells import Cells

CHUNK = 1 << 20  # cells. With fewer, the threads spend their time waiting for the interpreter


class Result:
    """A normalised column.

    `values` holds typed dates or timestamps, in the kind of container that came in. `plan` holds the decisions.
    """

    def __init__(self, values: Any, cells: list[Cells], plan: Plan) -> None:
        self.values, self._cells, self.plan = values, cells, plan

    def to_arrow(self) -> pa.Table:
        """A row a cell: iso, status, reason, confidence, reading_id, and last, the last day that the value covers."""

        def table(cells: Cells) -> pa.Table:
            return cells.table().add_column(0, "iso", cells.iso()).append_column("last", cells.last())

        return pa.concat_tables(in_threads(table, self._cells))

    def __repr__(self) -> str:
        counts = self.to_arrow()["status"].value_counts().to_pylist()
        return "Result(" + ", ".join("{values}={counts}".format(**count) for count in counts) + ")"


def chunks_of(column: pa.ChunkedArray) -> Iterator[pa.Array]:
    """Split a column into at least one chunk. Large Arrow chunks are kept, and small ones merged."""
    if column.num_chunks == 1 and len(column) <= CHUNK // 8:
        yield column.chunk(0)
        return
    pieces = -(-len(column) // (CHUNK * THREADS)) * THREADS if len(column) > CHUNK // 8 else 1
    size = max(1, -(-len(column) // pieces))
    for first in range(0, max(len(column), 1), size):
        piece = column.slice(first, size)
        if piece.num_chunks * 20_000 < len(piece):
            yield from piece.chunks
        else:
            yield piece.chunk(0) if piece.num_chunks == 1 else piece.combine_chunks()


def normalize_column(values: Any, options: Options, reader: Reader) -> Result:
    def study(array: pa.Array) -> tuple[Chunk, Evidence]:
        chunk = reader.read(array)
        return chunk, profile(chunk)

    def finish(chunk: Chunk) -> tuple[Cells, pa.Array]:
        cells = apply(chunk, plan).for_type(plan.column_type, plan.timezone, Reason.TEXT_ONLY)
        return cells, cells.typed(plan.column_type)

    chunks, evidence = zip(*in_threads(study, chunks_of(to_arrow(values))), strict=True)
    name = getattr(values, "name", None)
    plan = decide(functools.reduce(Evidence.__add__, evidence), options, Context(name if isinstance(name, str) else ""))
    cells, typed = zip(*in_threads(finish, chunks), strict=True)
    return Result(like(values, pa.chunked_array(typed, ARROW_TYPES[plan.column_type or "date"])), list(cells), plan)
