"""Read chosen columns of a Parquet file in batches, however large its row groups are."""

import base64
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from datenorm.errors import FileError
from datenorm.tables.arrow import BATCH_ROWS, TEXT_TYPES, ArrowBatch, holds_bytes, is_readable
from datenorm.tables.formats import PARQUET
from datenorm.tables.parquet import footer as ids
from datenorm.tables.parquet.footer import first_page, framed, read_footer, refusing_damage
from datenorm.tables.parquet.int128 import WideInteger, narrowed
from datenorm.tables.parquet.thrift import Struct
from datenorm.tables.protocol import CsvOptions, Hints, Opener, unique_names

BATCH_BYTES = 32 << 20
# A column of bytes whose values are longer than this on average holds documents or images, not dates.
LONGEST_BYTES = 256
# Nanoseconds cannot hold an INT96 `9999-12-31`.
_OPTIONS = {"pre_buffer": False, "coerce_int96_timestamp_unit": "us", "page_checksum_verification": True}


@dataclass
class ParquetBatch(ArrowBatch):
    group: int
    opens_group: bool
    closes_group: bool


def _leaves(data_type: pa.DataType) -> int:
    """How many of Parquet's own columns a nested column takes."""
    data_type = getattr(data_type, "storage_type", data_type)
    return sum(_leaves(data_type.field(index).type) for index in range(data_type.num_fields)) or 1


class RowGroup:
    """What reading and writing need to know of a row group. The lists have an entry for each leaf column."""

    def __init__(self, group: Struct) -> None:
        chunks = [chunk[ids.META] for chunk in group[ids.CHUNKS][1]]
        self.rows: int = group[ids.ROWS]
        self.sizes = [_decoded_size(chunk, self.rows) for chunk in chunks]
        self.unmeasured = [leaf for leaf, chunk in enumerate(chunks) if _may_grow(chunk)]
        self.codecs = [ids.CODECS.get(chunk[ids.CODEC], "snappy") for chunk in chunks]
        self.repetitive = [_is_repetitive(chunk) for chunk in chunks]


def _decoded_size(chunk: Struct, rows: int) -> int:
    """As far as the footer tells. Only newer writers record what text takes once its repeats are spelled out."""
    return max(chunk[ids.SIZE], 4 * rows, chunk.get(ids.SIZE_STATISTICS, {}).get(ids.DECODED_BYTES, 0))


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
        if not pa.types.is_dictionary(column.type) or not len(column.dictionary):
            continue
        lengths = pc.binary_length(column.dictionary)
        if not size and pc.max(lengths).as_py() * min(rows, BATCH_ROWS) <= 4 * BATCH_BYTES:
            break
        size += 1 + (pc.sum(lengths.take(column.indices)).as_py() or 0)
    return size


def _is_repetitive(chunk: Struct) -> bool:
    """Whether it is a small dictionary and its indices, so that reading it as a dictionary saves work."""
    dictionary, cells = chunk[ids.DATA_PAGE] - first_page(chunk), chunk[ids.VALUES]
    plain = ids.DELTA_ENCODINGS.isdisjoint(chunk[ids.ENCODINGS][1])
    return plain and 0 < dictionary < 2 * cells and chunk[ids.SIZE] < 8 * cells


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


class ParquetTable:
    format = PARQUET
    has_header = True

    def __init__(self, opener: Opener, name: str, stated: CsvOptions, hints: Hints) -> None:
        self.name, self.opener = name, opener
        with opener() as source, refusing_damage(name):
            self._metadata, wide = _read_metadata(source)
            self.schema = pq.ParquetFile(source, metadata=self._metadata, **_OPTIONS).schema_arrow
            self.names = unique_names(name, self.schema.names)
            # Arrow's own view of a damaged column chunk aborts the process.
            footer = read_footer(source)
            if ids.ENCRYPTION in footer:
                raise FileError(f"{name}: its columns are encrypted: decrypt the file first")
            self.groups = [RowGroup(group) for group in footer[ids.ROW_GROUPS][1]]
        self.positions = {path: index for index, path in enumerate(self.names)}
        self.types = dict(zip(self.names, self.schema.types, strict=True))
        edges = pairwise([0, *accumulate(map(_leaves, self.schema.types))])
        self.leaves = {path: range(*each) for path, each in zip(self.names, edges, strict=True)}
        self.readable = [path for path in self.names if is_readable(self.types[path]) or self._has_short_bytes(path)]
        # Whether each column of 128-bit integers is signed. Arrow gives their values as bytes.
        self.wide_integers = {self.names[each.path[0]]: each.signed for each in wide if len(each.path) == 1}

    def _has_short_bytes(self, path: str) -> bool:
        leaf = self.leaves[path].start
        return holds_bytes(self.types[path]) and (
            sum(group.sizes[leaf] - LONGEST_BYTES * group.rows for group in self.groups) <= 0
        )

    def _measure(self, source: IO[bytes], number: int) -> int:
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

    def describe(self) -> dict[str, Any]:
        codec = next((codec for group in self.groups for codec in group.codecs if codec != "none"), None)
        return {"format": self.format.name, "compression": codec, "row_groups": len(self.groups)}

    def batches(self, paths: Sequence[str] | None = None) -> Iterator[ParquetBatch]:
        paths = sorted(set(self.readable if paths is None else paths), key=self.positions.__getitem__)
        leaves = [leaf for path in paths for leaf in self.leaves[path]]
        text = [self.leaves[path].start for path in paths if self.types[path] in TEXT_TYPES]
        buffer = max(BATCH_BYTES // max(len(leaves), 32), 1 << 14)
        done, total = 0, sum(group.rows for group in self.groups)
        with self.opener() as source, refusing_damage(self.name):
            repetitive = [leaf for leaf in text if all(group.repetitive[leaf] for group in self.groups)]
            file = pq.ParquetFile(
                source, metadata=self._metadata, read_dictionary=repetitive, buffer_size=buffer, **_OPTIONS
            )
            for number, group in enumerate(self.groups):
                if not (left := group.rows):
                    continue
                steps = max(-(-left // BATCH_ROWS), self._measure(source, number) // BATCH_BYTES, 1)
                # The reader takes columns by number. By name, `a.b` would be mistaken for a field of `a`.
                for batch in file.reader.iter_batches(-(-left // steps), [number], leaves, use_threads=False):
                    opens, left, done = left == group.rows, left - batch.num_rows, done + batch.num_rows
                    arrays = dict(zip(paths, batch.columns, strict=True))
                    yield ParquetBatch(arrays, batch.num_rows, done / total, number, opens, not left)
                if left:
                    raise ValueError(f"row group {number} lacks {left} of its rows")
