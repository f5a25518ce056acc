"""Apply: the second pass over a table, which writes its output and cells.parquet and fills the tallies."""

import functools
from contextlib import closing, nullcontext
from typing import Any, NamedTuple

from datenorm.lake.discovery.originals import Originals
from datenorm.lake.discovery.scan import Progress, Scanner
from datenorm.lake.rewriting.columns import DateColumn
from datenorm.lake.rewriting.sidecars import CellsWriter
from datenorm.lake.rewriting.tally import Counts
from datenorm.parallel import in_threads
from datenorm.reading import Cells
from datenorm.tables.formats import open_writer, output_format
from datenorm.tables.nesting import CellRows, levels, routes_of
from datenorm.tables.protocol import Batch, Writer


def paths_of(columns: list[DateColumn]) -> list[str]:
    """The columns that must be read to apply their plans."""
    return list(dict.fromkeys(path for each in columns for path in each.paths))


class _Applied(NamedTuple):
    batch: Batch
    columns: list[tuple[DateColumn, Originals, Cells, Counts]]
    prepared: Any  # for the writer


def _count(applied: _Applied, first_row: int, sidecar: CellsWriter | None) -> None:
    for column, originals, cells, counts in applied.columns:
        places = CellRows(applied.batch, column.name, first_row)
        column.tally.add(places, cells, counts, originals.at)
        column.bounds.add_cells(places, cells, functools.partial(applied.batch.column, column.name))
        if sidecar and len(cells):
            sidecar.write(places, column.name, cells)


def _second_pass(
    scanner: Scanner,
    columns: list[DateColumn],
    progress: Progress | None,
    writer: Writer | None = None,
    sidecar: CellsWriter | None = None,
) -> int:
    typed = output_format(scanner.table, scanner.settings.to).typed

    def work(numbered: tuple[int, Batch]) -> _Applied:
        number, batch = numbered
        read = [
            (each, scanner.take_originals(number, batch, each.name), each.cells(scanner, number, batch, typed=typed))
            for each in columns
        ]
        prepared = writer and writer.prepare(
            batch, [each.replacement(originals, cells, typed=typed) for each, originals, cells in read if each.change]
        )
        return _Applied(batch, [(*each, Counts.of(each[-1])) for each in read], prepared)

    rows = 0
    batches = (writer or scanner.table).batches(paths_of(columns))
    for applied in in_threads(work, enumerate(batches)):
        if writer:
            writer.write(applied.prepared)
        _count(applied, rows, sidecar)
        rows += applied.batch.rows
        if progress:
            progress(applied.batch.progress)
        del applied  # or it would stay in memory while the next batch is read and awaited
    return rows


def rewrite(scanner: Scanner, columns: list[DateColumn], output: Any, cells: Any, progress: Progress | None) -> int:
    """Returns the number of rows. With `cells` None, no sidecar is written."""
    changes = [column.change for column in columns if column.change]
    routes = routes_of(scanner.table)
    repeats = any(levels(routes[column.name]) for column in columns)
    with (
        open_writer(scanner.table, output, changes, scanner.settings.to) as writer,
        closing(CellsWriter(cells, items=repeats)) if cells else nullcontext() as sidecar,
    ):
        return _second_pass(scanner, columns, progress, writer, sidecar)


def dry_run(scanner: Scanner, columns: list[DateColumn], progress: Progress | None) -> int:
    """Fill the tallies and write nothing."""
    return _second_pass(scanner, columns, progress)
