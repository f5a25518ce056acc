"""Convert CSV to Parquet, and Parquet to CSV."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from datenorm.errors import FileError
from datenorm.tables.arrow import holds_bytes, new_columns
from datenorm.tables.buffers import constant, contents, indices, strings
from datenorm.tables.csv.code_pages import telling_example
from datenorm.tables.csv.table import CsvBatch, CsvTable
from datenorm.tables.csv.writer import quoted
from datenorm.tables.nesting import added_suffix, holder_of
from datenorm.tables.parquet.batches import ParquetBatch
from datenorm.tables.parquet.nested import changed_column
from datenorm.tables.parquet.table import ParquetTable
from datenorm.tables.protocol import Change, Replacement, Table, Writer, unique_names

GROUP_BYTES = 64 << 20


class RowsToParquet[AnyTable: Table](Writer[AnyTable]):
    """Base class of writers whose `prepare` returns a record batch and a dict of texts for the file's metadata.

    The first batch opens the file, so the table must yield at least one, even if it has no rows.
    """

    def __init__(self, table: AnyTable, sink: BinaryIO, changes: Sequence[Change]) -> None:
        super().__init__(table, sink, changes)
        self._writer: pq.ParquetWriter | None = None
        self._waiting: list[pa.RecordBatch] = []

    def write(self, prepared: Any) -> None:
        rows, notes = prepared
        self._writer = self._writer or pq.ParquetWriter(self._sink, rows.schema, compression="zstd")
        if notes:
            self._writer.add_key_value_metadata({f"datenorm.{key}": text for key, text in notes.items()})
        self._waiting.append(rows)
        if sum(rows.nbytes for rows in self._waiting) > GROUP_BYTES:
            self._flush()

    def _flush(self) -> None:
        if self._writer and self._waiting:
            self._writer.write_table(pa.Table.from_batches(self._waiting))
        self._waiting.clear()

    def finish(self) -> None:
        self._flush()
        if self._writer:
            self._writer.close()

    def close(self) -> None:
        with suppress(OSError, ValueError):
            if self._writer:
                self._writer.close()


class CsvToParquet(RowsToParquet[CsvTable]):
    """Other columns become text. Title and footer lines go to the file's metadata."""

    def __init__(self, table: CsvTable, sink: BinaryIO, changes: Sequence[Change]) -> None:
        super().__init__(table, sink, changes)
        if not table.names:
            # A Parquet file with no columns would make its whole folder unreadable.
            raise FileError(f"{table.name}: it holds no text, so it has no columns: export or copy it again")
        self._width = max([table.regular_width, *(table.positions[change.path] + 1 for change in changes)])
        names = unique_names(table.name, [*table.names[: self._width], *self._added])
        types = {change.path: change.type for change in changes} | self._added
        self._schema = pa.schema((name, types.get(name, pa.string())) for name in names)

    def prepare(self, batch: CsvBatch, replacements: Sequence[Replacement]) -> Any:
        self._refuse_long_rows(batch)
        columns = {path: self._text(batch, index) for index, path in enumerate(self._schema.names[: self._width])}
        columns |= new_columns(self._changes, replacements)
        margins = batch.margins()
        if self._table.likely_encoding:
            texts = {f"column {name!r}": cells for name, cells in columns.items() if cells.type == pa.string()}
            texts |= {f"the {key}": strings(text.splitlines()) for key, text in margins.items()}
            self._refuse_guessed_text({"the header": strings(self._schema.names), **texts}, batch.dialect.encoding)
        return pa.RecordBatch.from_arrays(list(columns.values()), schema=self._schema), margins

    def _refuse_long_rows(self, batch: CsvBatch) -> None:
        """Raise if a row has extra cells. An extra column would make this file's schema differ from its folder's."""
        long = batch.records[np.flatnonzero(batch.records.widths > self._width)]
        starts, ends = long.end_of(self._width), long.spans()[1]
        blank = f' \t"{batch.dialect.delimiter}'.encode()
        for row in np.flatnonzero(ends - starts > long.widths - self._width):  # not just trailing delimiters
            if surplus := batch.block[starts[row] : ends[row]].strip(blank):
                line = self._table.line_at(batch.offset + int(long.end_of(0)[row]))
                raise FileError(
                    f"{self._table.name}: line {line:,} has more cells than the table's {self._width:,} columns, "
                    f"so {surplus[:40].decode(batch.dialect.encoding, 'replace')!r} has no place: "
                    "quote the cell that holds a delimiter, name the column in the header, or keep the file as CSV"
                )

    def _refuse_guessed_text(self, texts: dict[str, pa.Array], guessed: str) -> None:
        """Raise on non-ASCII text if the encoding is uncertain: Parquet would store a wrong decoding permanently."""
        likely = self._table.likely_encoding or guessed
        for place, cells in texts.items():
            if len(unsure := cells.filter(pc.invert(pc.string_is_ascii(cells)))):
                values = [text[:40].encode(guessed, "replace") for text in unsure[:200].to_pylist()]
                value = telling_example(values, guessed, likely)
                raise FileError(
                    f"{self._table.name}: {place}: too little text shows the file's encoding: "
                    f"if {value!r} is right, state the encoding, as in --encoding {likely}"
                )

    def _text(self, batch: CsvBatch, index: int) -> pa.Array:
        """A bare empty field is null, and `""` is empty text."""
        starts, ends = batch.records.bounds(index)
        try:
            cells = batch.records.column(index, errors="strict")
        except UnicodeError:
            fault = f"column {self._schema.names[index]!r} is not {batch.dialect.encoding} text"
            raise FileError(
                f"{self._table.name}: {fault}: state its encoding with --encoding, or keep the file as CSV"
            ) from None
        filled = ends > starts
        return cells if filled.all() else cells.take(indices(np.arange(len(cells)), filled))


class ParquetToCsv(Writer[ParquetTable]):
    """UTF-8 with commas. Nested values become JSON, and bytes that are not text become hexadecimal."""

    def __init__(self, table: ParquetTable, sink: BinaryIO, changes: Sequence[Change]) -> None:
        super().__init__(table, sink, changes)
        self._binary = _binary_columns(table)
        # A top-level column, list or map gets its `_raw` as a new column. A struct's field gets it in that struct.
        self._appended = {
            added: added if len(route) == 1 else f"{route[0]}{added_suffix(added)}"
            for change in changes
            if len(holder_of(route := table.routes[change.path])) == 1
            for added in change.added
        }
        if names := [*table.schema.names, *self._appended.values()]:
            sink.write(csv_lines([pa.repeat(constant(name.encode()), 1) for name in names]))

    def batches(self, paths: Sequence[str] = ()) -> Iterator[ParquetBatch]:
        return self._table.batches([*self._table.names, *(change.path for change in self._changes), *paths])

    def prepare(self, batch: ParquetBatch, replacements: Sequence[Replacement]) -> Any:
        columns = {
            path: batch.stored(path) if path in self._binary else batch.column(path) for path in self._table.names
        }
        for path, signed in self._table.wide_integers.items():
            cells = columns[path].to_pylist()
            columns[path] = pa.array(
                [cell and str(int.from_bytes(cell, "little", signed=signed)) for cell in cells], pa.string()
            )
        new = new_columns(self._changes, replacements)
        for change in self._changes:
            if not (field := self._table.nested.get(change.path)):
                columns[change.path] = new[change.path]
                continue
            top, added = str(field.route[0]), {path: new[path] for path in change.added}
            columns[top], outside = changed_column(columns[top], field.places[1:], new[change.path], added)
            new |= outside
        columns |= {path: new[path] for path in self._appended}
        return [csv_lines([_as_text(column).view(pa.binary()) for column in columns.values()])]


def _binary_columns(table: ParquetTable) -> set[str]:
    """The columns of bytes that are not UTF-8 text throughout."""
    paths, binary = [path for path in table.names if holds_bytes(table.types[path])], set()
    for batch in table.batches(paths) if paths else ():
        for path in paths:
            try:
                text = batch.stored(path).cast(pa.binary()).cast(pa.string())
            except pa.ArrowInvalid:
                binary.add(path)
                continue
            if pc.match_substring_regex(text, r"[\x00-\x08\x0e-\x1f]").true_count:
                binary.add(path)
    return binary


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


def csv_lines(columns: list[pa.BinaryArray]) -> memoryview:
    cells = [quoted(column, ",") for column in columns]
    # A row of nulls or spaces would be a blank line, and be lost. Quotes around its first cell keep it.
    rows = pc.binary_join_element_wise(*cells, constant(b","), null_handling="replace")
    blank = pc.match_substring_regex(rows, r"^[ \t,]*$")
    if blank.true_count:
        rows = pc.if_else(blank, pc.replace_substring_regex(rows, "^([^,]*)", r'"\1"', max_replacements=1), rows)
    return contents(pc.binary_join_element_wise(rows, constant(b""), constant(b"\n")))[0].data
