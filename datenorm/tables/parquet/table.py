"""Read chosen columns of a Parquet file in batches, however large its row groups are."""

import base64
import functools
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from datenorm.errors import FileError
from datenorm.tables.arrow import BATCH_ROWS, TEXT_TYPES, holds_bytes, is_readable
from datenorm.tables.details import FormatDetails
from datenorm.tables.formats import PARQUET
from datenorm.tables.nesting import MAX_DEPTH, NestedTable, path_of
from datenorm.tables.parquet import footer as ids
from datenorm.tables.parquet.batches import KeptNesting, ParquetBatch, Sampler
from datenorm.tables.parquet.decoding import Cursor, GroupDecoder, SharedFile
from datenorm.tables.parquet.footer import first_page, framed, has_encrypted_footer, read_footer, refusing_damage
from datenorm.tables.parquet.int128 import WideInteger, narrowed
from datenorm.tables.parquet.nested import Field, nested_fields
from datenorm.tables.parquet.schema import Node
from datenorm.tables.parquet.summaries import ChunkSummary, summary_of
from datenorm.tables.parquet.thrift import Struct
from datenorm.tables.protocol import CsvOptions, Hints, Opener, unique_names

BATCH_BYTES = 32 << 20
FEW_BATCHES = 4  # a file of up to this many batches is sampled in every row group, with no `Sampler`
# A column of bytes whose values are longer than this on average holds documents or images, not dates.
LONGEST_BYTES = 256
# Nanoseconds cannot hold an INT96 `9999-12-31`.
_OPTIONS = {"pre_buffer": False, "coerce_int96_timestamp_unit": "us", "page_checksum_verification": True}


class RowGroup:
    """What reading and writing need to know of a row group. The lists have an entry for each leaf column."""

    def __init__(self, group: Struct) -> None:
        chunks = [chunk[ids.META] for chunk in group[ids.CHUNKS][1]]
        self.rows: int = group[ids.ROWS]
        if self.rows < 0:
            raise ValueError(f"a row group has {self.rows} rows")
        self.sizes = [_decoded_size(chunk) for chunk in chunks]
        self.cells = [chunk[ids.VALUES] for chunk in chunks]
        self.unmeasured = [leaf for leaf, chunk in enumerate(chunks) if _may_grow(chunk)]
        self.codecs = [ids.CODECS.get(chunk[ids.CODEC], "snappy") for chunk in chunks]
        self.repetitive = [_is_repetitive(chunk) for chunk in chunks]
        self.summaries = [summary_of(chunk) for chunk in chunks]


def _decoded_size(chunk: Struct) -> int:
    """Estimate a chunk's decoded size from the footer. Only newer writers record the decoded size of text."""
    return max(chunk[ids.SIZE], 4 * chunk[ids.VALUES], chunk.get(ids.SIZE_STATISTICS, {}).get(ids.DECODED_BYTES, 0))


def _may_grow(chunk: Struct) -> bool:
    """Whether it is text of unknown size, with a dictionary large enough to hide a very long value."""
    if chunk[ids.TYPE] != ids.BYTE_ARRAY or ids.DECODED_BYTES in chunk.get(ids.SIZE_STATISTICS, {}):
        return False
    dictionary = chunk[ids.DATA_PAGE] - first_page(chunk)
    unpacked = chunk[ids.SIZE] - (chunk[ids.STORED] - dictionary)
    plain = ids.DELTA_ENCODINGS.isdisjoint(chunk[ids.ENCODINGS][1])
    return plain and dictionary > 0 and unpacked * min(chunk[ids.VALUES], BATCH_ROWS) > 4 * BATCH_BYTES


def _text_size(batches: Iterator[pa.RecordBatch], rows: int) -> int:
    """The bytes that a column would take as text, counted in its dictionary form. 0 if its values are all short."""
    size = 0
    for batch in batches:
        column = batch.column(0)
        while column.type.num_fields:
            column = column.field(0) if pa.types.is_struct(column.type) else column.values
        if not pa.types.is_dictionary(column.type) or not len(column.dictionary):
            continue
        lengths = pc.binary_length(column.dictionary)
        if not size and pc.max(lengths).as_py() * min(rows, BATCH_ROWS) <= 4 * BATCH_BYTES:
            break
        size += 1 + (pc.sum(lengths.take(column.indices)).as_py() or 0)
    return size


def _is_repetitive(chunk: Struct) -> bool:
    """Whether it is a small dictionary and its indices, so that reading it as a dictionary saves work."""
    dictionary, count = chunk[ids.DATA_PAGE] - first_page(chunk), chunk[ids.VALUES]
    plain = ids.DELTA_ENCODINGS.isdisjoint(chunk[ids.ENCODINGS][1])
    return plain and 0 < dictionary < 2 * count and chunk[ids.SIZE] < 8 * count


def _read_metadata(source: IO[bytes]) -> tuple[pq.FileMetaData, list[WideInteger]]:
    try:
        return pq.ParquetFile(source).metadata, []
    except pa.ArrowNotImplementedError:
        footer, wide = read_footer(source), list[WideInteger]()
        for pair in footer.get(ids.KEY_VALUES, (0, []))[1]:
            if pair[1] == b"ARROW:schema":
                schema, wide = narrowed(base64.b64decode(pair[2]))
                pair[2] = base64.b64encode(schema)
        return pq.read_metadata(pa.BufferReader(ids.MAGIC + framed(footer))), wide


class ParquetTable(NestedTable):
    format = PARQUET
    has_header = True

    def __init__(self, opener: Opener, name: str, stated: CsvOptions, hints: Hints) -> None:
        self.name, self.opener, self._kept = name, opener, KeptNesting()
        with opener() as source, refusing_damage(name):
            if has_encrypted_footer(source):
                raise FileError(f"{name}: it is encrypted: decrypt the file first")
            self._metadata, wide = _read_metadata(source)
            self.schema = pq.ParquetFile(source, metadata=self._metadata, **_OPTIONS).schema_arrow
            self.names = unique_names(name, self.schema.names)
            # Parse the footer ourselves: pyarrow aborts the process on a damaged column chunk's metadata.
            footer = read_footer(source)
            if ids.ENCRYPTION in footer:
                raise FileError(f"{name}: its columns are encrypted: decrypt the file first")
            self.groups = [RowGroup(group) for group in footer[ids.ROW_GROUPS][1]]
            self.positions = {path: index for index, path in enumerate(self.names)}
            self.types = dict(zip(self.names, self.schema.types, strict=True))
            tree = Node.of(footer[ids.SCHEMA][1])
            self.leaves = {path: node.leaf_numbers for path, node in zip(self.names, tree.children, strict=True)}
            self.routes = {path: (path,) for path in self.names}
            self._add_nested_fields(tree)
            self._footer = None if self.nested else footer
            if self.nested:
                # Without Arrow's schema every kind of list is read as a plain one, with no padding under a null.
                footer.drop(ids.KEY_VALUES)
                self._plain = pq.read_metadata(pa.BufferReader(ids.MAGIC + framed(footer)))
        self.readable = [path for path in self.types if is_readable(self.types[path]) or self._has_short_bytes(path)]
        # Whether each column of 128-bit integers is signed. Arrow gives their values as bytes.
        self.wide_integers = {self.names[each.path[0]]: each.signed for each in wide if len(each.path) == 1}

    def _add_nested_fields(self, tree: Node) -> None:
        """List each nested field after its column. If a column is named `a.b`, the field `b` of `a` is `a.b_2`."""
        fields = [
            field
            for index, (path, node) in enumerate(zip(self.names, tree.children, strict=True))
            for field in nested_fields(self.types[path], node, (path,), (index,))
            if len(field.route) > 1
        ]
        if deep := next((field.route[0] for field in fields if len(field.route) > MAX_DEPTH), None):
            raise FileError(f"{self.name}: {deep!r} nests deeper than the limit of {MAX_DEPTH} levels: flatten it")
        paths = unique_names(self.name, [*self.names, *(path_of(field.route) for field in fields)])
        self.nested: dict[str, Field] = dict(zip(paths[len(self.names) :], fields, strict=True))
        for path, field in self.nested.items():
            self.types[path], self.routes[path], self.leaves[path] = field.type, field.route, [field.leaf]
        self.types = dict(sorted(self.types.items(), key=lambda item: self.leaves[item[0]][:1]))

    def _has_short_bytes(self, path: str) -> bool:
        leaf = self.leaves[path][0]
        return holds_bytes(self.types[path]) and (
            sum(group.sizes[leaf] - LONGEST_BYTES * group.cells[leaf] for group in self.groups) <= 0
        )

    def take_footer(self) -> Struct:
        """For a writer to change. Parsing is slow, so the first one gets the footer that is at hand."""
        footer, self._footer = self._footer, None
        if footer is None:
            with self.opener() as source:
                return read_footer(source)
        return footer

    def empty_branch(self, path: str) -> pa.Array:
        """A nested field's branch, with no rows."""
        field = self.nested[path]
        with self.opener() as source:
            reader = pq.ParquetFile(source, metadata=self._plain, **_OPTIONS).reader
            read = reader.read_row_groups([], [*field.key_leaves, field.leaf], use_threads=False)
        return pa.nulls(0, read.schema.types[0])

    def _measure(self, source: Cursor, number: int) -> int:
        """The decoded size of a row group."""
        group = self.groups[number]
        if leaves := group.unmeasured:
            options = {"read_dictionary": leaves, "buffer_size": 1 << 16, **_OPTIONS}
            reader = pq.ParquetFile(source, metadata=self._metadata, **options).reader
            for leaf in leaves:
                batches = reader.iter_batches(1 << 12, [number], [leaf], use_threads=False)
                group.sizes[leaf] = max(group.sizes[leaf], _text_size(batches, group.rows))
            group.unmeasured = []
        return sum(group.sizes)

    def describe(self) -> FormatDetails:
        codec = next((codec for group in self.groups for codec in group.codecs if codec != "none"), None)
        return FormatDetails(self.format.name, compression=codec, row_groups=len(self.groups))

    def _summaries(self, path: str) -> tuple[list[ChunkSummary | None], int]:
        leaf = self.leaves[path][0]
        return [group.summaries[leaf] if group.rows else None for group in self.groups], leaf

    def _decoder(self, file: SharedFile, options: dict[str, Any], number: int) -> GroupDecoder:
        rows = self.groups[number].rows
        with refusing_damage(self.name):
            steps = max(-(-rows // BATCH_ROWS), self._measure(Cursor(file), number) // BATCH_BYTES, 1)

        # A reader has one batch size for all its columns, so each row group has its own.
        @functools.cache
        def reader(plain: bool) -> Any:
            return pq.ParquetFile(Cursor(file), metadata=self._plain if plain else self._metadata, **options).reader

        def start(path: str, size: int) -> Iterator[pa.RecordBatch]:
            # The reader takes columns by number. By name, `a.b` would be mistaken for a field of `a`.
            field = self.nested.get(path)
            leaves = [*field.key_leaves, field.leaf] if field else self.leaves[path]
            return reader(bool(field)).iter_batches(size, [number], leaves, use_threads=False)

        return GroupDecoder(self.name, number, rows, steps, start)

    def batches(self, paths: Sequence[str] | None = None) -> Iterator[ParquetBatch]:
        wanted = dict.fromkeys(self.readable if paths is None else paths)
        text = [self.leaves[path][0] for path in wanted if self.types[path] in TEXT_TYPES]
        repetitive = [leaf for leaf in text if all(group.repetitive[leaf] for group in self.groups)]
        buffer = max(BATCH_BYTES // max(sum(len(self.leaves[path]) for path in wanted), 32), 1 << 14)
        options = {"buffer_size": buffer, "read_dictionary": repetitive, **_OPTIONS}
        file, (*starts, total) = SharedFile(self.opener()), [0, *accumulate(group.rows for group in self.groups)]

        def of_group(number: int, sampler: Sampler | None = None) -> Iterator[ParquetBatch]:
            decoder, done = self._decoder(file, options, number), starts[number]
            for step in range(steps := decoder.steps):
                columns, rows = decoder.columns(step, wanted), decoder.rows(step)
                done += rows
                yield ParquetBatch(columns, rows, done / total, number, step, steps, self.routes, self._kept, sampler)

        sampler = Sampler(self._summaries, of_group) if total > FEW_BATCHES * BATCH_ROWS else None
        for number, group in enumerate(self.groups):
            if group.rows:
                yield from of_group(number, sampler)
