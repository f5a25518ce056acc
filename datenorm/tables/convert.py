"""Write a table in the other format."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from datenorm.errors import FileError
from datenorm.parallel import in_threads
from datenorm.tables.arrow import new_columns
from datenorm.tables.buffers import constant, contents, indices
from datenorm.tables.csv.table import CsvBatch, CsvTable
from datenorm.tables.csv.writer import quoted
from datenorm.tables.parquet.table import ParquetBatch, ParquetTable
from datenorm.tables.protocol import Change, Replacement, Writer, unique_names

GROUP_BYTES = 64 << 20


class CsvToParquet(Writer[CsvTable]):
    """Other columns become text. Title and footer lines go to the file's metadata."""

    def __init__(self, table: CsvTable, sink: BinaryIO, changes: Sequence[Change]) -> None:
        super().__init__(table, sink, changes)
        # The surplus cells of long rows need columns too, and the schema must be known before the first row.
        self._width = max(len(table.names), *in_threads(_widest, table.batches()), 0)
        names = unique_names(table.name, table.names + [""] * (self._width - len(table.names)) + self._raws)
        types = {change.path: change.type for change in changes}
        self._schema = pa.schema((name, types.get(name, pa.string())) for name in names)
        self._writer = pq.ParquetWriter(sink, self._schema, compression="zstd")
        self._waiting: list[pa.RecordBatch] = []

    def prepare(self, batch: CsvBatch, replacements: Sequence[Replacement]) -> Any:
        columns = {path: self._text(batch, index) for index, path in enumerate(self._schema.names[: self._width])}
        columns |= new_columns(batch, self._changes, replacements)
        return pa.RecordBatch.from_arrays(list(columns.values()), schema=self._schema), batch.margins()

    def _text(self, batch: CsvBatch, index: int) -> pa.Array:
        """A bare empty field is null, and `""` is empty text."""
        starts, ends = batch.records.bounds(index)
        try:
            cells = batch.records.cells(starts, ends, errors="strict")
        except UnicodeError:
            fault = f"column {self._schema.names[index]!r} is not {batch.dialect.encoding} text"
            raise FileError(f"{self._table.name}: {fault}: state the encoding, or keep the file as CSV") from None
        filled = ends > starts
        return cells if filled.all() else cells.take(indices(np.arange(len(cells)), filled))

    def write(self, prepared: Any) -> None:
        rows, margins = prepared
        if margins:
            self._writer.add_key_value_metadata({f"datenorm.{key}": text for key, text in margins.items()})
        self._waiting.append(rows)
        if sum(rows.nbytes for rows in self._waiting) > GROUP_BYTES:
            self._flush()

    def _flush(self) -> None:
        self._writer.write_table(pa.Table.from_batches(self._waiting, self._schema))
        self._waiting.clear()

    def finish(self) -> None:
        if self._waiting:
            self._flush()
        self._writer.close()

    def close(self) -> None:
        with suppress(OSError, ValueError):
            self._writer.close()


def _widest(batch: CsvBatch) -> int:
    """The most cells that a row has, not counting the empty one after a closing delimiter."""
    records = batch.records
    widest = int(records.widths.max(initial=1))
    return widest if np.less(*records.bounds(widest - 1)).any() else widest - 1


class ParquetToCsv(Writer[ParquetTable]):
    """UTF-8 with commas. Nested values become JSON, and bytes become hexadecimal."""

    def __init__(self, table: ParquetTable, sink: BinaryIO, changes: Sequence[Change]) -> None:
        super().__init__(table, sink, changes)
        if names := table.schema.names + self._raws:
            sink.write(_lines([pa.repeat(constant(name.encode()), 1) for name in names]))

    def batches(self) -> Iterator[ParquetBatch]:
        return self._table.batches(self._table.names)

    def prepare(self, batch: ParquetBatch, replacements: Sequence[Replacement]) -> Any:
        columns = {path: batch.column(path) for path in self._table.names}
        columns |= new_columns(batch, self._changes, replacements)
        return [_lines([_as_text(column).view(pa.binary()) for column in columns.values()])]


def _as_text(column: pa.Array) -> pa.StringArray:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    data_type = column.type
    if not (pa.types.is_nested(data_type) or isinstance(data_type, pa.BaseExtensionType) or "binary" in str(data_type)):
        return column.cast(pa.string())

    def plain(value: Any) -> str:
        return value.hex() if isinstance(value, bytes) else str(value)

    def text(value: Any) -> str:
        return json.dumps(value, default=plain, ensure_ascii=False) if isinstance(value, list | dict) else plain(value)

    return pa.array([None if value is None else text(value) for value in column.to_pylist()], pa.string())


def _lines(columns: list[pa.BinaryArray]) -> memoryview:
    # A null on a line of its own would be a blank line, and the row would be lost.
    null = '""' if len(columns) == 1 else ""
    cells = [quoted(column, ",") for column in columns]
    rows = pc.binary_join_element_wise(*cells, constant(b","), null_handling="replace", null_replacement=null)
    return contents(pc.binary_join_element_wise(rows, constant(b""), constant(b"\n")))[0].data
