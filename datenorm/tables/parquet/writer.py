"""Write a Parquet file again, copying the untouched columns as bytes.

They are never decoded, so their types, encodings and statistics cannot change, and they cost next to nothing.
Arrow encodes each batch of the new columns as a small file of its own, whose pages are spliced in.
A nested field is a column of its own in Parquet, so the other fields of its struct are copied too.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from inspect import signature
from tempfile import SpooledTemporaryFile
from typing import IO, Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from datenorm.tables.arrow import BATCH_ROWS, new_columns
from datenorm.tables.nesting import added_suffix, holder_of
from datenorm.tables.parquet import footer as ids
from datenorm.tables.parquet import thrift
from datenorm.tables.parquet.batches import ParquetBatch
from datenorm.tables.parquet.footer import extend, first_page, framed, read_footer, refusing_damage
from datenorm.tables.parquet.metadata import updated
from datenorm.tables.parquet.nested import refilled
from datenorm.tables.parquet.pages import bloom_filter_size, read_pages, read_span
from datenorm.tables.parquet.schema import Node
from datenorm.tables.parquet.spark import settle_calendar
from datenorm.tables.parquet.table import ParquetTable
from datenorm.tables.parquet.thrift import BINARY, I32, LIST, STRUCT, Struct
from datenorm.tables.protocol import Change, Replacement, Writer

SPOOL_BYTES = 64 << 20
DICTIONARY_BYTES = 16 << 10  # eleven years of distinct dates. A larger one costs more time than the space is worth
# Newer releases of Arrow end a page after 20,000 rows, and such pages take twice as long to compress.
_WHOLE_PAGES = {"max_rows_per_page": BATCH_ROWS} if "max_rows_per_page" in signature(pq.write_table).parameters else {}


@dataclass
class _NewChunk:
    """A new column's pages for one row group, as they gather in the spool."""

    chunk: Struct
    spans: list[tuple[int, int]] = field(default_factory=list)  # the start and size of each batch's pages


class ParquetWriter(Writer[ParquetTable]):
    def __init__(self, table: ParquetTable, sink: BinaryIO, changes: Sequence[Change]) -> None:
        super().__init__(table, sink, changes)
        self._footer = table.take_footer()
        self._groups: list[Struct] = self._footer[ids.ROW_GROUPS][1]
        self._written: list[Struct] = []
        # The path of each column to encode, and of the field whose shape it has. The stored schemas have this order.
        added = [(path, change.path) for change in changes for path in change.added]
        self._encoded = [(change.path, change.path) for change in changes]
        self._encoded += sorted(added, key=lambda pair: pair[1] in table.nested)
        with refusing_damage(table.name):
            self._tree = Node.of(self._footer[ids.SCHEMA][1])
            self._template = self._graft() if changes else Struct()
        self._order = list(self._tree.leaves())
        self._new: list[_NewChunk] = []
        self._shifts: list[tuple[Struct, int]] = []  # each chunk written, and how far it moved
        self._spool: IO[bytes] = SpooledTemporaryFile(SPOOL_BYTES)  # noqa: SIM115
        self._source = table.opener()
        self._offset = 0
        self._put(ids.MAGIC)

    def prepare(self, batch: ParquetBatch, replacements: Sequence[Replacement]) -> Any:
        if not self._changes:
            return batch, b"", []
        codec = self._table.groups[batch.group].codecs[self._table.leaves[self._changes[0].path][0]]
        # A column chunk has room for one dictionary only, so pages that will be joined go without.
        whole = batch.opens_group and batch.closes_group
        columns = self._columns(batch.nesting, new_columns(self._changes, replacements))
        pages, footer = self._encode(columns, codec, dictionary=whole)
        return batch, pages, footer[ids.ROW_GROUPS][1][0][ids.CHUNKS][1]

    def _columns(self, branch_of: Callable[[str], pa.Array], new: dict[str, pa.Array]) -> pa.Table:
        """Each level must be as nullable as in the file, or the pages would not fit its schema."""
        fields, arrays, table = [], [], self._table
        for number, (path, like) in enumerate(self._encoded):
            route, array, nullable = table.routes[like], new[path], True
            if like in table.nested:
                field = table.nested[like]
                column = table.schema.field(field.column)
                array = refilled(branch_of(like), column, field, array, added=path != like)
                nullable = column.nullable or (path != like and len(holder_of(route)) == 1)
            fields.append(pa.field(str(number), array.type, nullable))
            arrays.append(array)
        return pa.Table.from_arrays(arrays, schema=pa.schema(fields))

    def _graft(self) -> Struct:
        """Put the new leaves into the schema. Returns the footer that Arrow writes for them."""
        table, types = self._table, {change.path: change.type for change in self._changes}
        empty = {path: pa.nulls(0, (types | self._added)[path]) for path, _ in self._encoded}
        _, template = self._encode(self._columns(table.empty_branch, empty), "none", dictionary=False)
        leaves, encoded = list(self._tree.leaves()), Node.of(template[ids.SCHEMA][1], is_new=True).children
        levels = {leaf.number: leaf.levels for new in encoded for leaf in new.leaves()}
        for (path, like), new in zip(self._encoded, encoded, strict=True):
            leaf, route = leaves[table.leaves[like][0]], table.routes[like]
            if path == like:
                leaf.retype(list(new.leaves())[-1])
                continue
            # The `_raw` goes into the struct that has the route's last key, which is the whole row for a column.
            holder, depth = holder_of(route), table.nested[like].struct_depth if like in table.nested else 0
            name = path if len(route) == 1 else f"{holder[-1]}{added_suffix(path)}"
            leaf.ancestors[depth].add(new.descend(holder[1:]), name)
        if odd := next(
            (each for each in self._tree.leaves() if each.is_new and each.levels != levels[each.number]), None
        ):
            raise ValueError(f"the nesting of {b'.'.join(odd.path).decode()!r} breaks the format's rules")
        return template

    def _encode(self, table: pa.Table, codec: str, *, dictionary: bool) -> tuple[memoryview, Struct]:
        out = pa.BufferOutputStream()
        level = 3 if codec in ("gzip", "brotli") else None
        options = {"use_dictionary": dictionary, "dictionary_pagesize_limit": DICTIONARY_BYTES, "store_schema": False}
        options |= _WHOLE_PAGES
        pq.write_table(table, out, compression=codec, compression_level=level, write_batch_size=1 << 13, **options)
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
        old, start = group[ids.CHUNKS][1], self._offset
        chunks = [(self._new[leaf.number].chunk if leaf.is_new else old[leaf.number]) for leaf in self._order]
        group[ids.CHUNKS] = STRUCT, chunks
        for leaf, chunk in zip(self._order, chunks, strict=True):
            meta = chunk[ids.META]
            shift = self._offset - first_page(meta)
            if leaf.is_new:
                for span in self._new[leaf.number].spans:
                    self._copy(read_span(self._spool, *span))
                meta[ids.PATH] = BINARY, leaf.path
                if leaf.path[-2:] == [b"key_value", b"key"]:  # a map key: `extend` cannot order every type
                    meta.drop(ids.STATISTICS)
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
            places = {leaf.number: place for place, leaf in enumerate(self._order) if not leaf.is_new}
            del keys[next((n for n, key in enumerate(keys) if key[1] not in places), len(keys)) :]
            for key in keys:
                key[1] = places[key[1]]
        sizes = {ids.GROUP_OFFSET: start, ids.GROUP_STORED: self._offset - start, ids.ORDINAL: len(self._written)}
        group.update({key: value for key, value in sizes.items() if key in group})
        group[ids.GROUP_SIZE] = sum(chunk[ids.META][ids.SIZE] for chunk in chunks)
        self._written.append(group)

    def _copy_indexes(self) -> None:
        """Carry over the Bloom filters and page indexes of the untouched columns."""
        for chunk, _ in self._shifts:
            meta = chunk[ids.META]
            # Some older writers used the field id of BLOOM_FILTER_SIZE for other data, so check its type.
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
        footer, table = self._footer, self._table
        footer[ids.SCHEMA] = STRUCT, list(self._tree.elements())
        if ids.COLUMN_ORDERS in footer:
            old, new = footer[ids.COLUMN_ORDERS][1], self._template[ids.COLUMN_ORDERS][1]
            footer[ids.COLUMN_ORDERS] = STRUCT, [(new if leaf.is_new else old)[leaf.number] for leaf in self._order]
        if ids.KEY_VALUES in footer:
            stored = {pair[1]: pair.get(2, b"") for pair in footer[ids.KEY_VALUES][1]}
            flat = {table.positions[each.path]: each for each in self._changes if each.path in table.positions}
            nested = [(table.nested[each.path], each) for each in self._changes if each.path in table.nested]
            metadata = updated(stored, table.schema.names, flat, nested)
            settle_calendar(table.name, metadata, footer, [at for at, leaf in enumerate(self._order) if leaf.is_new])
            pairs = [Struct().put(1, BINARY, key).put(2, BINARY, value) for key, value in metadata.items()]
            footer.put(ids.KEY_VALUES, LIST, (STRUCT, pairs))

    def _put(self, data: bytes) -> None:
        self._sink.write(data)
        self._offset += len(data)

    def _copy(self, parts: Iterable[bytes]) -> None:
        for data in parts:
            self._put(data)
