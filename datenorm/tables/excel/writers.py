"""Write a sheet as Parquet, with its cells' own types, or as CSV."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from datenorm.tables.arrow import new_columns
from datenorm.tables.convert import csv_lines
from datenorm.tables.excel.cells import text_of
from datenorm.tables.excel.table import SheetBatch, SheetTable
from datenorm.tables.protocol import Change, Replacement, Writer

_DICTIONARY_BYTES = 1 << 15  # a column of ids or amounts gives up its dictionary early, and is smaller for it


class _SheetWriter(Writer[SheetTable]):
    def _columns(self, batch: SheetBatch, replacements: Sequence[Replacement]) -> list[pa.Array]:
        stored = {path: each.stored.slice(batch.first, batch.rows) for path, each in self._table.columns.items()}
        new = new_columns(self._changes, replacements)
        for path, _, raw, _ in self._changes:
            # Where day and month may be swapped, `_raw` gets the workbook's value, not the text made by `swapped`.
            if raw and (turned := self._table.columns[path].turned) is not None:
                new[raw] = pc.if_else(turned[batch.first : batch.first + batch.rows], stored[path], new[raw])
        return list((stored | new).values())


class SheetToParquet(_SheetWriter):
    """Title and footer lines go to the file's metadata."""

    def __init__(self, table: SheetTable, sink: BinaryIO, changes: Sequence[Change]) -> None:
        super().__init__(table, sink, changes)
        types = {path: column.stored.type for path, column in table.columns.items()}
        types |= {change.path: change.type for change in changes} | self._added
        self._schema = pa.schema(types, {f"datenorm.{key}": text for key, text in table.margins.items()})
        self._writer = pq.ParquetWriter(
            sink, self._schema, compression="zstd", dictionary_pagesize_limit=_DICTIONARY_BYTES
        )

    def prepare(self, batch: SheetBatch, replacements: Sequence[Replacement]) -> Any:
        return pa.RecordBatch.from_arrays(self._columns(batch, replacements), schema=self._schema)

    def write(self, prepared: Any) -> None:
        self._writer.write_batch(prepared)

    def finish(self) -> None:
        self._writer.close()

    def close(self) -> None:
        with suppress(OSError, ValueError):
            self._writer.close()


def _csv(columns: Iterable[Iterable[str]]) -> memoryview:
    return csv_lines([pa.array([text or None for text in column], pa.binary()) for column in columns])


class SheetToCsv(_SheetWriter):
    """UTF-8 with commas: the header and the rows."""

    def __init__(self, table: SheetTable, sink: BinaryIO, changes: Sequence[Change]) -> None:
        super().__init__(table, sink, changes)
        sink.write(_csv([name] for name in [*table.names, *self._added]))

    def prepare(self, batch: SheetBatch, replacements: Sequence[Replacement]) -> Any:
        texts = (map(text_of, column.to_pylist()) for column in self._columns(batch, replacements))
        return [_csv(texts)]
