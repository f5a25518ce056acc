"""Open a data file as its table sees it: with the table's columns, names and types, and no deleted row."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from datenorm.errors import FileError
from datenorm.tables.arrow import BYTES_TYPES, TEXT_TYPES
from datenorm.tables.parquet.footer import refusing_damage
from datenorm.tables.parquet.spark import LEGACY, VERSION
from datenorm.tables.parquet.table import ParquetTable
from datenorm.tables.protocol import CsvOptions, Hints, Opener

_PHYSICAL_NAME, _ID, _PARQUET_ID = b"delta.columnMapping.physicalName", b"delta.columnMapping.id", b"PARQUET:field_id"


@dataclass(frozen=True)
class LiveFile:
    """What the log says of a data file."""

    path: str  # below the table's folder
    partition: dict[str, str | None]
    schema: pa.Schema  # the table's, without its partition columns
    mapping: str  # how its columns are found: `none`, `name` or `id`
    deleted: bytes  # a bitmap of the deleted rows; rows past its end are live
    key: str  # a hash of the path, partition, schema and deleted rows, for detecting changes


def spelled(data_type: pa.DataType) -> list[Any]:
    """The parts of a type that affect reading: names, physical names and leaf types, but not column comments."""
    fields = (data_type.field(index) for index in range(data_type.num_fields))
    inner = [(each.name, (each.metadata or {}).get(_PHYSICAL_NAME), spelled(each.type)) for each in fields]
    return [*inner] if inner else [str(data_type)]


def _is_list(data_type: pa.DataType) -> bool:
    return pa.types.is_list(data_type) or pa.types.is_large_list(data_type) or pa.types.is_fixed_size_list(data_type)


def plain(data_type: pa.DataType) -> pa.DataType:
    """One form for the Arrow types that Parquet stores alike. Every field may be null."""
    if pa.types.is_dictionary(data_type):
        return plain(data_type.value_type)
    if pa.types.is_struct(data_type):
        return pa.struct((field.name, plain(field.type)) for field in data_type)
    if pa.types.is_map(data_type):
        return pa.map_(plain(data_type.key_type), plain(data_type.item_type))
    if _is_list(data_type):
        return pa.list_(plain(data_type.value_type))
    if pa.types.is_timestamp(data_type) and data_type.tz:
        return pa.timestamp(data_type.unit, "UTC")
    return pa.string() if data_type in TEXT_TYPES else pa.binary() if data_type in BYTES_TYPES else data_type


def _position(wanted: pa.Field, stored: pa.StructType, mapping: str) -> int | None:
    notes = wanted.metadata or {}
    if mapping == "id":
        ids = [(field.metadata or {}).get(_PARQUET_ID) for field in stored]
        if any(ids):
            return ids.index(notes[_ID]) if notes[_ID] in ids else None
    # Delta's names are not case-sensitive.
    name = (wanted.name if mapping == "none" else notes[_PHYSICAL_NAME].decode()).lower()
    return next((index for index, field in enumerate(stored) if field.name.lower() == name), None)


def _conformed(cells: pa.Array, wanted: pa.DataType, mapping: str) -> pa.Array:
    """Convert stored cells to the table's type. A field that was added after the file was written is null."""
    if pa.types.is_null(cells.type) or not wanted.num_fields:
        return cells.cast(plain(wanted))
    nulls = cells.is_null()
    if pa.types.is_struct(wanted):
        places = [(field, _position(field, cells.type, mapping)) for field in wanted]
        fields = [
            _conformed(pa.nulls(len(cells)) if at is None else cells.field(at), field.type, mapping)
            for field, at in places
        ]
        return pa.StructArray.from_arrays(fields, fields=list(plain(wanted)), mask=nulls)
    if pa.types.is_map(wanted):
        keys, items = (
            _conformed(cells.keys, wanted.key_type, mapping),
            _conformed(cells.items, wanted.item_type, mapping),
        )
        return pa.MapArray.from_arrays(cells.offsets, keys, items, mask=nulls)
    cells = cells.cast(pa.list_(cells.type.value_field))
    return pa.ListArray.from_arrays(cells.offsets, _conformed(cells.values, wanted.value_type, mapping), mask=nulls)


def _copy_live_rows(stored: ParquetTable, file: LiveFile, target: Path) -> None:
    # Keep Spark's metadata keys, which say whether old dates are Julian or Gregorian.
    marks = {key: value for key, value in (stored.schema.metadata or {}).items() if key in (LEGACY, VERSION)}
    wanted, first = pa.struct(file.schema), 0
    deleted = np.unpackbits(np.frombuffer(file.deleted, np.uint8)).astype(bool)
    with pq.ParquetWriter(target, pa.schema(plain(wanted), marks)) as writer, stored.opener() as source:
        with refusing_damage(stored.name):
            reader = pq.ParquetFile(source, coerce_int96_timestamp_unit="us", page_checksum_verification=True)
        batches = reader.iter_batches(use_threads=False)
        while True:
            with refusing_damage(stored.name):
                batch = next(batches, None)
            if batch is None:
                return
            try:
                rows = pa.RecordBatch.from_struct_array(_conformed(batch.to_struct_array(), wanted, file.mapping))
            except (pa.ArrowException, TypeError, AttributeError) as error:
                raise FileError(f"{stored.name}: it does not fit its table's schema ({error}): rewrite it") from None
            gone = deleted[first : first + len(rows)]
            first += len(rows)
            writer.write_batch(rows.filter(~np.pad(gone, (0, len(rows) - len(gone)))))


def open_live(opener: Opener, name: str, file: LiveFile, hints: Hints) -> ParquetTable:
    """Most files are read as they are. Any other goes through a temporary copy, which lasts as long as the table."""
    stored = ParquetTable(opener, name, CsvOptions(), hints)
    if file.mapping == "none" and not file.deleted and plain(pa.struct(stored.schema)) == plain(pa.struct(file.schema)):
        return stored
    folder = _Scratch()
    _copy_live_rows(stored, file, folder.path)
    return ParquetTable(folder.open, name, CsvOptions(), hints)


class _Scratch:
    """A temporary file that is deleted once nothing refers to this object."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="datenorm-")
        self.path = Path(self._folder.name, "rows")

    def open(self) -> BinaryIO:
        return self.path.open("rb")

    def __del__(self) -> None:
        self._folder.cleanup()
