"""Write a Parquet file again, copying the untouched columns as bytes.

They are never decoded, so their types, encodings and statistics cannot change, and they cost next to nothing.
Arrow encodes each batch of the new columns as a small file of its own, whose pages are spliced in.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from tempfile import SpooledTemporaryFile
from typing import IO, Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from datenorm.errors import FileError
from datenorm.lake.formats import thrift
from datenorm.lake.formats.buffers import indices
from datenorm.lake.formats.parquet_metadata import updated
from datenorm.lake.formats.parquet_table import ParquetBatch, ParquetTable
from datenorm.lake.formats.table import Change, Replacement, Writer
from datenorm.lake.formats.thrift import BINARY, I32, LIST, STRUCT, Struct

# Field numbers in parquet.thrift, a line for each structure.
SCHEMA, ROW_GROUPS, KEY_VALUES, COLUMN_ORDERS, ENCRYPTION = 2, 4, 5, 7, 8  # FileMetaData
CHILDREN, FIELD_ID = 5, 9  # SchemaElement
CHUNKS, GROUP_SIZE, SORTING, GROUP_OFFSET, GROUP_STORED, ORDINAL = 1, 2, 4, 5, 6, 7  # RowGroup
CHUNK_OFFSET, META, OFFSET_INDEX, COLUMN_INDEX = 2, 3, 4, 6  # ColumnChunk; an index's length is the next field
TYPE, CODEC, VALUES, SIZE, STORED, DATA_PAGE, INDEX_PAGE, DICTIONARY_PAGE = 1, 4, 5, 6, 7, 9, 10, 11
STATISTICS, ENCODING_STATISTICS, BLOOM_FILTER, SIZE_STATISTICS = 12, 13, 14, 16  # ColumnMetaData, with the line above
OLD_MAX, OLD_MIN, NULLS, MAX, MIN = 1, 2, 3, 5, 6  # Statistics

MAGIC = b"PAR1"
BYTE_ARRAY = 6
CODECS = {0: "none", 1: "snappy", 2: "gzip", 4: "brotli", 5: "lz4", 6: "zstd", 7: "lz4"}
COPY_BYTES, SPOOL_BYTES = 1 << 20, 64 << 20


@dataclass
class _NewChunk:
    """A new column's pages for one row group, as they gather in the spool."""

    chunk: Struct
    parts: list[tuple[int, int]] = field(default_factory=list)


def new_columns(batch: Any, changes: Sequence[Change], replacements: Sequence[Replacement]) -> list[pa.Array]:
    """The replaced columns, then the `_raw` columns."""
    columns = [values for values, _ in replacements]
    for change, (_, keep) in zip(changes, replacements, strict=True):
        if change.raw and keep is not None and keep.any():
            rows = indices(np.arange(batch.rows, dtype=np.int32), keep)
            columns.append(batch.column(change.column).take(rows).cast(pa.string()))
        elif change.raw:
            columns.append(pa.nulls(batch.rows, pa.string()))
    return columns


class ParquetWriter(Writer):
    format = "parquet"

    def __init__(self, table: ParquetTable, sink: BinaryIO, changes: Sequence[Change]) -> None:
        self._table, self._sink, self._changes = table, sink, changes
        with table.opener() as source:
            self._footer = _read_footer(source)
        if ENCRYPTION in self._footer:
            raise FileError(f"{table.name}: its columns are encrypted: decrypt the file first")
        self._groups: list[Struct] = self._footer[ROW_GROUPS][1]
        self._written: list[Struct] = []
        self._leaves = [table.leaves[change.column] for change in changes]
        fields = [(table.schema.names[change.column], change.type) for change in changes]
        self._schema = pa.schema(fields + [(change.raw, pa.string()) for change in changes if change.raw])
        self._new: list[_NewChunk] = []
        self._shifts: list[tuple[Struct, int]] = []  # each chunk written, and how far it moved
        self._spool: IO[bytes] = SpooledTemporaryFile(SPOOL_BYTES)  # noqa: SIM115
        self._source = table.opener()
        self._place = 0
        self._put(MAGIC)

    def batches(self) -> Iterator[ParquetBatch]:
        return self._table.batches([change.column for change in self._changes])

    def prepare(self, batch: ParquetBatch, replacements: Sequence[Replacement]) -> Any:
        if not self._changes:
            return batch, b"", []
        codec = CODECS.get(self._groups[batch.group][CHUNKS][1][self._leaves[0]][META][CODEC], "snappy")
        # A column chunk has room for one dictionary only, so pages that will be joined go without.
        whole = batch.opens_group and batch.closes_group
        pages, footer = self._encode(new_columns(batch, self._changes, replacements), codec, dictionary=whole)
        return batch, pages, footer[ROW_GROUPS][1][0][CHUNKS][1]

    def _encode(self, columns: list[pa.Array], codec: str, *, dictionary: bool) -> tuple[memoryview, Struct]:
        out = pa.BufferOutputStream()
        table = pa.Table.from_arrays(columns, schema=self._schema)
        level = 3 if codec in ("gzip", "brotli") else None
        pq.write_table(
            table, out, compression=codec, compression_level=level, use_dictionary=dictionary, store_schema=False
        )
        file = out.getvalue()
        return memoryview(file), _read_footer(pa.BufferReader(file))

    def write(self, piece: Any) -> None:
        batch, pages, chunks = piece
        if batch.opens_group:
            self._new = [_NewChunk(chunk) for chunk in chunks]
            self._spool.seek(0)
        for new, chunk in zip(self._new, chunks, strict=True):
            start, size = _first_page(chunk[META]), chunk[META][STORED]
            new.parts.append((self._spool.tell(), size))
            self._spool.write(pages[start : start + size])
            if not batch.opens_group:
                _extend(new.chunk[META], chunk[META])
        if batch.closes_group:
            self._write_group(self._groups[batch.group])

    def _write_group(self, group: Struct) -> None:
        chunks, start = group[CHUNKS][1], self._place
        new = dict(zip(self._leaves, self._new, strict=False))
        new.update(enumerate(self._new[len(self._leaves) :], len(chunks)))
        chunks += [None] * (len(self._new) - len(self._leaves))
        for leaf in range(len(chunks)):
            chunk = chunks[leaf] = new[leaf].chunk if leaf in new else chunks[leaf]
            meta = chunk[META]
            shift = self._place - _first_page(meta)
            if leaf in new:
                for part in new[leaf].parts:
                    self._copy(self._spool, *part)
                chunk.drop(OFFSET_INDEX, OFFSET_INDEX + 1, COLUMN_INDEX, COLUMN_INDEX + 1)
            else:
                self._copy(self._source, _first_page(meta), meta[STORED])
            for offset in (DATA_PAGE, INDEX_PAGE, DICTIONARY_PAGE):
                if meta.get(offset, 0) > 0:
                    meta[offset] += shift
            chunk[CHUNK_OFFSET] = 0
            self._shifts.append((chunk, shift))
        # Rows stay sorted only by the keys that come before the first changed one.
        if SORTING in group:
            keys = group[SORTING][1]
            del keys[next((n for n, key in enumerate(keys) if key[1] in new), len(keys)) :]
        sizes = {GROUP_OFFSET: start, GROUP_STORED: self._place - start, ORDINAL: len(self._written)}
        group.update({key: value for key, value in sizes.items() if key in group})
        group[GROUP_SIZE] = sum(chunk[META][SIZE] for chunk in chunks)
        self._written.append(group)

    def _copy_indexes(self) -> None:
        """Carry over the Bloom filters and page indexes of the untouched columns."""
        for holder, offset in [(chunk[META], BLOOM_FILTER) for chunk, _ in self._shifts] + [
            (chunk, COLUMN_INDEX) for chunk, _ in self._shifts
        ]:
            if offset + 1 in holder:
                start, holder[offset] = holder[offset], self._place
                self._copy(self._source, start, holder[offset + 1])
            else:
                holder.drop(offset)
        for chunk, shift in self._shifts:
            if OFFSET_INDEX in chunk:
                self._source.seek(chunk[OFFSET_INDEX])
                index = thrift.loads(self._source.read(chunk[OFFSET_INDEX + 1]))
                for page in index[1][1]:
                    page[1] += shift
                data = thrift.dumps(index)
                chunk[OFFSET_INDEX], chunk[OFFSET_INDEX + 1] = self._place, len(data)
                self._put(data)

    def finish(self) -> None:
        self._copy_indexes()
        self._footer[ROW_GROUPS] = STRUCT, self._written
        if self._changes:
            self._update_schema()
        footer = thrift.dumps(self._footer)
        self._put(footer + len(footer).to_bytes(4, "little") + MAGIC)

    def close(self) -> None:
        self._source.close()
        self._spool.close()

    def _update_schema(self) -> None:
        footer, changed = self._footer, len(self._changes)
        _, template = self._encode([pa.nulls(0, kind) for kind in self._schema.types], "none", dictionary=False)
        elements, new = footer[SCHEMA][1], template[SCHEMA][1][1:]
        leaves = [number for number, element in enumerate(elements) if number and not element.get(CHILDREN)]
        for leaf, element in zip(self._leaves, new, strict=False):
            if FIELD_ID in elements[leaves[leaf]]:
                element.put(FIELD_ID, I32, elements[leaves[leaf]][FIELD_ID])
            elements[leaves[leaf]] = element
        elements += new[changed:]
        elements[0][CHILDREN] += len(new) - changed
        if COLUMN_ORDERS in footer:
            orders, new_orders = footer[COLUMN_ORDERS][1], template[COLUMN_ORDERS][1]
            for leaf, order in zip(self._leaves, new_orders, strict=False):
                orders[leaf] = order
            orders += new_orders[changed:]
        if KEY_VALUES in footer:
            stored = {pair[1]: pair.get(2, b"") for pair in footer[KEY_VALUES][1]}
            pairs = updated(stored, self._table.schema.names, self._changes).items()
            footer.put(KEY_VALUES, LIST, (STRUCT, [Struct().put(1, BINARY, k).put(2, BINARY, v) for k, v in pairs]))

    def _put(self, data: bytes) -> None:
        self._sink.write(data)
        self._place += len(data)

    def _copy(self, source: IO[bytes], start: int, size: int) -> None:
        source.seek(max(start, 0))
        while size > 0:
            if not (data := source.read(min(size, COPY_BYTES))):
                raise FileError(f"{self._table.name}: a column runs past the end of the file; copy or export it again")
            self._put(data)
            size -= len(data)


def _read_footer(file: IO[bytes]) -> Struct:
    end = file.seek(0, 2)
    file.seek(end - 8)
    size = int.from_bytes(file.read(4), "little")
    file.seek(end - 8 - size)
    return thrift.loads(file.read(size))


def _first_page(meta: Struct) -> int:
    return min((meta[page] for page in (DICTIONARY_PAGE, DATA_PAGE) if meta.get(page, 0) > 0), default=0)


def _extend(meta: Struct, more: Struct) -> None:
    """Make a column chunk's metadata cover further pages."""
    ours, theirs = meta.get(STATISTICS), more.get(STATISTICS)
    # Arrow leaves out the bounds of very long text, and then those of the whole chunk are unknown.
    if (
        ours is None
        or theirs is None
        or any(
            not (MIN in stats and MAX in stats) and stats[NULLS] < each[VALUES]
            for stats, each in ((ours, meta), (theirs, more))
        )
    ):
        meta.drop(STATISTICS)
    else:
        order = bytes if meta[TYPE] == BYTE_ARRAY else lambda bound: int.from_bytes(bound, "little", signed=True)
        ours[NULLS] += theirs[NULLS]
        for bound, pick in ((MIN, min), (OLD_MIN, min), (MAX, max), (OLD_MAX, max)):
            if bound in theirs:
                ours.put(bound, BINARY, pick(ours.get(bound, theirs[bound]), theirs[bound], key=order))
    for total in (VALUES, SIZE, STORED):
        meta[total] += more[total]
    meta.drop(ENCODING_STATISTICS, SIZE_STATISTICS)
