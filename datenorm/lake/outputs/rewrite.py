"""Apply: the second pass over a table, which writes its output and cells.parquet and fills the tallies."""

import functools
from contextlib import closing
from typing import Any

from datenorm.lake.discovery.scan import Progress, Scanner
from datenorm.lake.outputs.columns import DateColumn
from datenorm.lake.outputs.sidecars import CellsWriter
from datenorm.lake.outputs.tally import Counts
from datenorm.parallel import in_threads
from datenorm.reading import Cells, apply
from datenorm.tables import Batch, Writer, open_writer


def cells_of(scanner: Scanner, column: DateColumn, number: int, batch: Batch) -> Cells:
    return apply(scanner.take_chunk(number, batch, column.change.column), column.plan)


def _pass(
    scanner: Scanner, columns: list[DateColumn], progress: Progress | None, writers: tuple[Writer, CellsWriter] | None
) -> int:
    def work(numbered: tuple[int, Batch]) -> tuple[Batch, list[tuple[Cells, Counts]], Any]:
        number, batch = numbered
        read = [cells_of(scanner, column, number, batch) for column in columns]
        piece = None
        if writers:
            typed = writers[0].format == "parquet"
            replacements = [
                column.replacement(batch, cells, typed=typed) for column, cells in zip(columns, read, strict=True)
            ]
            piece = writers[0].prepare(batch, replacements)
        return batch, [(cells, Counts.of(cells)) for cells in read], piece

    rows = 0
    batches = writers[0].batches() if writers else scanner.table.batches([column.change.column for column in columns])
    for batch, read, piece in in_threads(work, enumerate(batches)):
        if writers:
            writers[0].write(piece)
        for column, (cells, counts) in zip(columns, read, strict=True):
            column.tally.add(rows, cells, counts, functools.partial(batch.column, column.change.column))
            if writers and len(cells):
                writers[1].write(rows, column.name, cells)
        rows += batch.rows
        if progress:
            progress(batch.progress)
    return rows


def rewrite(scanner: Scanner, columns: list[DateColumn], output: Any, cells: Any, progress: Progress | None) -> int:
    """Returns the number of rows."""
    changes = [column.change for column in columns]
    with (
        open_writer(scanner.table, output, changes, scanner.settings.to) as writer,
        closing(CellsWriter(cells)) as sidecar,
    ):
        return _pass(scanner, columns, progress, (writer, sidecar))


def dry_run(scanner: Scanner, columns: list[DateColumn], progress: Progress | None) -> int:
    """Fill the tallies and write nothing."""
    return _pass(scanner, columns, progress, None)
