"""Read chosen columns of a Parquet file in batches, however large its row groups are."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from datenorm.errors import FileError
from datenorm.tables.buffers import flags, indices
from datenorm.tables.parquet import footer as part
from datenorm.tables.parquet.footer import first_page, read_footer, refusing_damage
from datenorm.tables.parquet.thrift import Struct
from datenorm.tables.protocol import Opener, spread, unique_names

BATCH_ROWS, BATCH_BYTES = 1 << 17, 32 << 20
# Nanoseconds cannot hold an INT96 `9999-12-31`.
_OPTIONS = {"pre_buffer": False, "coerce_int96_timestamp_unit": "us"}
_TEXT = (pa.string(), pa.large_string(), pa.string_view())


@dataclass
class ParquetBatch:
    columns: dict[int, pa.Array]
    rows: int
    group: int
    opens_group: bool
    closes_group: bool
    progress: float

    def column(self, index: int) -> pa.Array:
        column = self.columns[index]
        return column.cast(pa.string()) if column.type in (pa.null(), pa.string_view()) else column

    def sample(self, index: int, size: int) -> tuple[pa.Array, int]:
        column = self.column(index)
        chosen, count = spread(_filled(column), size)
        cells = column.take(indices(chosen))
        return cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells, count


def _filled(column: pa.Array) -> np.ndarray:
    if pa.types.is_dictionary(column.type):
        if _filled(column.dictionary).all():
            return flags(column.indices.is_valid())
        column = column.dictionary_decode()
    if column.type in _TEXT:
        return flags(pc.and_kleene(column.is_valid(), pc.binary_length(column).cast(pa.bool_())))
    return flags(column.is_valid())


def _leaves(kind: pa.DataType) -> int:
    """How many of Parquet's own columns a nested column takes."""
    kind = getattr(kind, "storage_type", kind)
    return sum(_leaves(kind.field(index).type) for index in range(kind.num_fields)) or 1


def is_readable(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return kind in (*_TEXT, pa.null(), pa.float32(), pa.float64()) or pa.types.is_integer(kind)


class RowGroup:
    """What reading and writing need to know of a row group. The lists have an entry for each leaf column."""

    def __init__(self, group: Struct) -> None:
        chunks = [chunk[part.META] for chunk in group[part.CHUNKS][1]]
        self.rows: int = group[part.ROWS]
        self.size = sum(max(chunk[part.SIZE], 4 * self.rows) for chunk in chunks)
        self.codecs = [part.CODECS.get(chunk[part.CODEC], "snappy") for chunk in chunks]
        self.repetitive = [_is_repetitive(chunk) for chunk in chunks]


def _is_repetitive(chunk: Struct) -> bool:
    """Whether it is a small dictionary and its indices, so that reading it as a dictionary saves work."""
    dictionary, cells = chunk[part.DATA_PAGE] - first_page(chunk), chunk[part.VALUES]
    plain = part.DELTA_ENCODINGS.isdisjoint(chunk[part.ENCODINGS][1])
    return plain and 0 < dictionary < 2 * cells and chunk[part.SIZE] < 8 * cells


class ParquetTable:
    format = "parquet"
    has_header = True

    def __init__(self, opener: Opener, name: str) -> None:
        self.name, self.opener = name, opener
        with opener() as source, refusing_damage(name):
            file = pq.ParquetFile(source, **_OPTIONS)
            self._metadata, self.schema = file.metadata, file.schema_arrow
            self.names = unique_names(name, self.schema.names)
            # Arrow's own view of a damaged column chunk aborts the process.
            footer = read_footer(source)
            if part.ENCRYPTION in footer:
                raise FileError(f"{name}: its columns are encrypted: decrypt the file first")
            self.groups = [RowGroup(group) for group in footer[part.ROW_GROUPS][1]]
        self.types = self.schema.types
        self.readable = [index for index, kind in enumerate(self.types) if is_readable(kind)]
        # Column i is stored as the leaves from leaves[i] up to leaves[i + 1].
        self.leaves = [0, *accumulate(map(_leaves, self.types))]

    def describe(self) -> dict[str, Any]:
        codec = next((codec for group in self.groups for codec in group.codecs if codec != "none"), None)
        return {"format": self.format, "compression": codec, "row_groups": len(self.groups)}

    def batches(self, columns: Sequence[int] | None = None) -> Iterator[ParquetBatch]:
        columns = sorted(set(self.readable if columns is None else columns))
        leaves = [leaf for index in columns for leaf in range(self.leaves[index], self.leaves[index + 1])]
        text = [self.leaves[index] for index in columns if self.types[index] in _TEXT]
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
                steps = max(-(-left // BATCH_ROWS), group.size // BATCH_BYTES, 1)
                # The reader takes columns by number. By name, `a.b` would be mistaken for a part of `a`.
                for batch in file.reader.iter_batches(-(-left // steps), [number], leaves, use_threads=False):
                    opens, left, done = left == group.rows, left - batch.num_rows, done + batch.num_rows
                    arrays = dict(zip(columns, batch.columns, strict=True))
                    yield ParquetBatch(arrays, batch.num_rows, number, opens, not left, done / total)
                if left:
                    raise ValueError(f"row group {number} lacks {left} of its rows")
