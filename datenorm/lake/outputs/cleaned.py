"""Look into a cleaned file through its sidecars."""

import os
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from datenorm.errors import FileError, UsageError
from datenorm.lake.outputs.layout import ATTENTION, CELLS, OUTPUT, REPORT, SIDECARS, Target, possible_records
from datenorm.lake.outputs.reports import read_report
from datenorm.lake.settings.opening import input_place, open_place
from datenorm.lake.storage.place import Place
from datenorm.report.records import Column, Report
from datenorm.tables import CsvOptions, read_cell
from datenorm.tables.formats import identify
from datenorm.tables.protocol import Table

Files = Target | dict[str, Place]  # an output and its sidecars, by part


def matches(files: Files, report: Report) -> bool:
    """Whether the files are those that the report describes."""
    fingerprints = report.sidecars | {OUTPUT: report.output.fingerprint if report.output else ""}
    return all(files[part].exists() and files[part].fingerprint() == each for part, each in fingerprints.items())


@dataclass
class Cleaned:
    target: Files
    report: Report
    storage_options: dict[str, Any] | None = None

    def attention(self) -> pa.Table:
        with self.target[ATTENTION].open() as file:
            return pq.ParquetFile(file).read(use_threads=False)

    def attention_of(self, column: str, row: int, item: int = 0) -> pa.Table:
        """The rows of attention.parquet for one cell. There are none if the model did not read it, as with a blank."""
        table, reading = self.attention(), pa.scalar(self.cell(column, row, item)["reading_id"], pa.int64())
        return table.filter(pc.equal(table["reading_id"], reading))

    def _outcome(self, column: str, row: int, item: int) -> dict[str, Any]:
        with self.target[CELLS].open() as file:
            cells = pq.ParquetFile(file)
            rows = (cells.metadata.row_group(group).column(0).statistics for group in range(cells.num_row_groups))
            table = cells.read_row_groups(
                [group for group, each in enumerate(rows) if each.min <= row <= each.max], use_threads=False
            )
        found = table.filter(pc.and_(pc.equal(table["row"], row), pc.equal(table["column"], column)))
        if not 0 <= item < len(found):
            raise UsageError(f"row {row} has no item {item} of {column!r}: it has {len(found):,}, counted from 0")
        return found.slice(item, 1).to_pylist()[0]

    def _reopen(self, place: Place) -> tuple[Table, int]:
        """Open the input or the output in the input's CSV dialect. Also returns the index of its first data row."""
        written = self.report.input.format
        if written.format != "csv" or identify(place.name, place.open) == "parquet":
            return open_place(place, CsvOptions()), 0
        dialect = CsvOptions(written.encoding, written.delimiter or None, written.header)
        table = open_place(place, dialect)
        if dialect.header:
            return table, 0
        # Once it is stated that there is no header, title lines are read as rows.
        if written.set_aside:
            return table, written.set_aside["title"] - table.describe().set_aside["title"]
        # Release 0.1.0 did not record the title lines, so infer them from the rows beyond the report's count.
        return table, max(sum(batch.rows for batch in table.batches([])) - self.report.rows, 0)

    def _path(self, table: Table, column: Column) -> str:
        """The column's name in `table`. A CSV column is found by position, as it may have no name."""
        return (
            column.name
            if self.report.input.format.format != "csv" and column.name in table.types
            else table.names[column.index]
        )

    def _written(self, column: Column, row: int, item: int) -> tuple[str | None, str | None]:
        """A cell's value and its original, as the output has them."""
        table, first = self._reopen(self.target[OUTPUT])
        raw = column.raw_column
        if self.report.input.format.format == "csv":
            added = [name for each in self.report.columns for name in (each.last_column, each.raw_column) if name]
            raw = raw and table.names[added.index(raw) - len(added)]
        elif column.name not in table.types:  # its list became JSON text in a CSV file, or got another name
            return None, None
        path, row = self._path(table, column), first + row
        original = read_cell(table, path, row, item, raw) if raw in table.types else None
        return read_cell(table, path, row, item) or None, original or None

    def _original(self, column: Column, row: int, item: int) -> str | None:
        with suppress(Exception):  # the input may be anywhere by now
            source = input_place(self.report.input, self.storage_options)
            if source.fingerprint() == self.report.input.fingerprint:
                table, first = self._reopen(source)
                return read_cell(table, self._path(table, column), first + row, item)
        return None

    def cell(self, column: str, row: int, item: int = 0) -> dict[str, Any]:
        """A cell's row of cells.parquet, with its `value`, its `raw`, and its `text` if the input is still there.

        `item` counts the cells that a list gives the row.
        """
        output, columns = self.target[OUTPUT], {each.name: each for each in self.report.columns}
        if column not in columns:
            known = f"use one of {', '.join(map(repr, columns))}" if columns else "it has none"
            raise UsageError(f"{output.name} has no date column {column!r}: {known}")
        if not 0 <= row < self.report.rows:
            raise UsageError(f"{output.name} has no row {row}: it has {self.report.rows:,}, counted from 0")
        outcome, (value, raw) = self._outcome(column, row, item), self._written(columns[column], row, item)
        # In a half-converted column, `_raw` has the workbook's value and not the text that was read.
        is_text = raw and column not in self.report.input.format.half_converted
        text = raw if is_text else self._original(columns[column], row, item) or raw
        return outcome | {"value": value, "raw": raw, "text": text}


def _is_there(place: Place) -> bool:
    with suppress(PermissionError):  # the search goes through folders that are not ours
        return place.exists()
    return False


def _find_files(output: Place, records: Place | None) -> Files:
    """Find an output's sidecars, trying each parent as the output folder. An interrupted move may have split them."""
    root, mismatched = output, None
    while (parent := root.parent).path not in (root.path, ""):
        root = parent
        relative = output.path[len(root.path) :].lstrip("/")
        folders = [each / relative for each in (*possible_records(root), records) if each]
        if any(_is_there(folder / REPORT) for folder in folders):
            places = {part: [folder / part for folder in folders] for part in SIDECARS}
            files = {part: next(filter(_is_there, each), each[0]) for part, each in places.items()} | {OUTPUT: output}
            # Records that the caller names may be of another output with the same name, so check the fingerprints.
            if not records or not _is_there(records / relative / REPORT) or _is_of(files):
                return files
            mismatched = files
    if mismatched:
        return mismatched
    remedy = "give a file in the output folder of `datenorm clean`, or say where its records are"
    raise FileError(f"{output.name} has no sidecars: {remedy}")


def _is_of(files: Files) -> bool:
    return matches(files, read_report(files[REPORT]))


def open_output(
    output: str | os.PathLike[str],
    storage_options: dict[str, Any] | None = None,
    records: str | os.PathLike[str] | None = None,
) -> Cleaned:
    """Find a cleaned file's sidecars, and check that they and the file belong together."""
    place = Place.of(output, storage_options)
    try:
        if place.is_folder():
            raise UsageError(f"{place.name} is a folder or a Delta table: give one of its data files")
        place.stat()
        target = _find_files(place, Place.of(records, storage_options) if records else None)
        report = read_report(target[REPORT])
        matching = matches(target, report)
    except OSError as error:
        raise FileError(place.explain(error)) from error
    if not matching:
        raise FileError(f"{place.name} and its sidecars do not match: clean its input again")
    return Cleaned(target, report, storage_options)
