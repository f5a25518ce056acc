"""Write a Parquet file again, copying the untouched columns as bytes.

They are never decoded, so their types, encodings and statistics cannot change, and they cost next to nothing.
Arrow encodes each batch of the new columns as a small file of its own, whose pages are spliced in.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from tempfile import SpooledTemporaryFile
from typing import IO, Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from datenorm.tables.arrow import new_columns
from datenorm.tables.parquet import footer as ids
from datenorm.tables.parquet import thrift
from datenorm.tables.parquet.footer import extend, first_page, framed, read_footer, refusing_damage
from datenorm.tables.parquet.metadata import updated
from datenorm.tables.parquet.pages import bloom_filter_size, read_pages, read_span
from datenorm.tables.parquet.spark import settle_calendar
from datenorm.tables.parquet.table import ParquetBatch, ParquetTable
from datenorm.tables.parquet.thrift import BINARY, I32, LIST, STRUCT, Struct
from datenorm.tables.protocol import Change, Replacement, Writer

SPOOL_BYTES = 64 << 20


@dataclass
class _NewChunk:
    """A new column's pages for one row group, as they gather in the spool."""

    chunk: Struct
    spans: list[tuple[int, int]] = field(default_factory=list)  # the start and size of each batch's pages


class ParquetWriter(Writer[ParquetTable]):
    def __init__(self, table: ParquetTable, sink: BinaryIO, changes: Sequence[Change]) -> None:
        super().__init__(table, sink, changes)
        with table.opener() as source:
            self._footer = read_footer(source)
        self._groups: list[Struct] = self._footer[ids.ROW_GROUPS][1]
        self._written: list[Struct] = []
        self._leaves = [table.leaves[change.path].start for change in changes]
        fields = [(table.schema.names[table.positions[change.path]], change.type) for change in changes]
        self._schema = pa.schema(fields + [(raw, pa.string()) for raw in self._raws])
        self._new: list[_NewChunk] = []
        self._shifts: list[tuple[Struct, int]] = []  # each chunk written, and how far it moved
        self._spool: IO[bytes] = SpooledTemporaryFile(SPOOL_BYTES)  # noqa: SIM115
        self._source = table.opener()
        self._offset = 0
        self._put(ids.MAGIC)

    def prepare(self, batch: ParquetBatch, replacements: Sequence[Replacement]) -> Any:
        if not self._changes:
            return batch, b"", []
        codec = self._table.groups[batch.group].codecs[self._leaves[0]]
        # A column chunk has room for one dictionary only, so pages that will be joined go without.
        whole = batch.opens_group and batch.closes_group
        columns = list(new_columns(batch, self._changes, replacements).values())
        pages, footer = self._encode(columns, codec, dictionary=whole)
        return batch, pages, footer[ids.ROW_GROUPS][1][0][ids.CHUNKS][1]

    def _encode(self, columns: list[pa.Array], codec: str, *, dictionary: bool) -> tuple[memoryview, Struct]:
        out = pa.BufferOutputStream()
        table = pa.Table.from_arrays(columns, schema=self._schema)
        level = 3 if codec in ("gzip", "brotli") else None
        pq.write_table(
            table, out, compression=codec, compression_level=level, use_dictionary=dictionary, store_schema=False
        )
        file = out.getvalue()
        return memoryview(file), read_footer(pa.BufferReader(file))

    def write(self, prepared: Any) -> None:
        batch, pages, chunks = prepared
        if batch.opens_group:
            self._new = [_NewChunk(chunk) for chunk in chunks]
            self._spool.seek(0)
        for new, chunk in zip(self._new, chunks, strict=True):
            start, size = first_page(chunk[ids.META]), chunk[ids.META][ids.STORED]
            new.spans.append((self._spool.tell(), size))
            self._spool.write(pages[start : start + size])
            if not batch.opens_group:
                extend(new.chunk[ids.META], chunk[ids.META])
        if batch.closes_group:
            with refusing_damage(self._table.name):
                self._write_group(self._groups[batch.group])

    def _write_group(self, group: Struct) -> None:
        chunks, start = group[ids.CHUNKS][1], self._offset
        new = dict(zip(self._leaves, self._new, strict=False))
        new.update(enumerate(self._new[len(self._leaves) :], len(chunks)))
        chunks += [None] * (len(self._new) - len(self._leaves))
        for leaf in range(len(chunks)):
            chunk = chunks[leaf] = new[leaf].chunk if leaf in new else chunks[leaf]
            meta = chunk[ids.META]
            shift = self._offset - first_page(meta)
            if leaf in new:
                for span in new[leaf].spans:
                    self._copy(read_span(self._spool, *span))
                chunk.drop(ids.OFFSET_INDEX, ids.OFFSET_INDEX + 1, ids.COLUMN_INDEX, ids.COLUMN_INDEX + 1)
            else:
                self._copy(read_pages(self._source, first_page(meta), meta[ids.STORED]))
            for offset in (ids.DATA_PAGE, ids.INDEX_PAGE, ids.DICTIONARY_PAGE):
                if meta.get(offset, 0) > 0:
                    meta[offset] += shift
            chunk[ids.CHUNK_OFFSET] = 0
            self._shifts.append((chunk, shift))
        # Rows stay sorted only by the keys that come before the first changed one.
        if ids.SORTING in group:
            keys = group[ids.SORTING][1]
            del keys[next((n for n, key in enumerate(keys) if key[1] in new), len(keys)) :]
        sizes = {ids.GROUP_OFFSET: start, ids.GROUP_STORED: self._offset - start, ids.ORDINAL: len(self._written)}
        group.update({key: value for key, value in sizes.items() if key in group})
        group[ids.GROUP_SIZE] = sum(chunk[ids.META][ids.SIZE] for chunk in chunks)
        self._written.append(group)

    def _copy_indexes(self) -> None:
        """Carry over the Bloom filters and page indexes of the untouched columns."""
        for chunk, _ in self._shifts:
            meta = chunk[ids.META]
            # Some writers used the number of the size's field for something else, before it had this meaning.
            if (start := meta.get(ids.BLOOM_FILTER, 0)) > 0:
                if meta.kinds.get(ids.BLOOM_FILTER_SIZE) != I32:
                    meta.put(ids.BLOOM_FILTER_SIZE, I32, bloom_filter_size(self._source, start))
                meta[ids.BLOOM_FILTER] = self._offset
                self._copy(read_span(self._source, start, meta[ids.BLOOM_FILTER_SIZE]))
            else:
                meta.drop(ids.BLOOM_FILTER, ids.BLOOM_FILTER_SIZE)
        for chunk, _ in self._shifts:
            if ids.COLUMN_INDEX in chunk and ids.COLUMN_INDEX + 1 in chunk:
                start, chunk[ids.COLUMN_INDEX] = chunk[ids.COLUMN_INDEX], self._offset
                self._copy(read_span(self._source, start, chunk[ids.COLUMN_INDEX + 1]))
            else:
                chunk.drop(ids.COLUMN_INDEX, ids.COLUMN_INDEX + 1)
        for chunk, shift in self._shifts:
            if ids.OFFSET_INDEX in chunk:
                self._source.seek(chunk[ids.OFFSET_INDEX])
                index = thrift.loads(self._source.read(chunk[ids.OFFSET_INDEX + 1]))
                for page in index[1][1]:
                    page[1] += shift
                data = thrift.dumps(index)
                chunk[ids.OFFSET_INDEX], chunk[ids.OFFSET_INDEX + 1] = self._offset, len(data)
                self._put(data)

    def finish(self) -> None:
        self._footer[ids.ROW_GROUPS] = STRUCT, self._written
        with refusing_damage(self._table.name):
            self._copy_indexes()
            if self._changes:
                self._update_schema()
        self._put(framed(self._footer))

    def close(self) -> None:
        self._source.close()
        self._spool.close()

    def _update_schema(self) -> None:
        footer, changed = self._footer, len(self._changes)
        _, template = self._encode([pa.nulls(0, each) for each in self._schema.types], "none", dictionary=False)
        elements, new = footer[ids.SCHEMA][1], template[ids.SCHEMA][1][1:]
        leaves = [number for number, element in enumerate(elements) if number and not element.get(ids.CHILDREN)]
        for leaf, element in zip(self._leaves, new, strict=False):
            if ids.FIELD_ID in elements[leaves[leaf]]:
                element.put(ids.FIELD_ID, I32, elements[leaves[leaf]][ids.FIELD_ID])
            elements[leaves[leaf]] = element
        elements += new[changed:]
        elements[0][ids.CHILDREN] += len(new) - changed
        if ids.COLUMN_ORDERS in footer:
            orders, new_orders = footer[ids.COLUMN_ORDERS][1], template[ids.COLUMN_ORDERS][1]
            for leaf, order in zip(self._leaves, new_orders, strict=False):
                orders[leaf] = order
            orders += new_orders[changed:]
        if ids.KEY_VALUES in footer:
            stored = {pair[1]: pair.get(2, b"") for pair in footer[ids.KEY_VALUES][1]}
            changes = {self._table.positions[change.path]: change for change in self._changes}
            metadata = updated(stored, self._table.schema.names, changes)
            settle_calendar(self._table.name, metadata, footer, self._leaves)
            pairs = [Struct().put(1, BINARY, key).put(2, BINARY, value) for key, value in metadata.items()]
            footer.put(ids.KEY_VALUES, LIST, (STRUCT, pairs))

    def _put(self, data: bytes) -> None:
        self._sink.write(data)
        self._offset += len(data)

    def _copy(self, parts: Iterable[bytes]) -> None:
        for data in parts:
            self._put(data)
