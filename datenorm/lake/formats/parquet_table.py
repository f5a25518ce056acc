"""Read chosen columns of a Parquet file in batches, however large its row groups are."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from datenorm.errors import FileError
from datenorm.lake.formats.buffers import flags, indices
from datenorm.lake.formats.table import Opener, spread, unique_names

BATCH_ROWS, BATCH_BYTES = 1 << 17, 16 << 20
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


def _is_readable(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return kind in (*_TEXT, pa.null(), pa.float32(), pa.float64()) or pa.types.is_integer(kind)


class ParquetTable:
    format = "parquet"
    has_header = True

    def __init__(self, opener: Opener, name: str) -> None:
        self.name, self.opener = name, opener
        with self._open() as file:
            self.metadata, self.schema = file.metadata, file.schema_arrow
        self.names = unique_names(name, self.schema.names)
        self.types = self.schema.types
        self.readable = [index for index, kind in enumerate(self.types) if _is_readable(kind)]
        # Column i is stored as the leaves from leaves[i] up to leaves[i + 1].
        self.leaves = [0, *accumulate(map(_leaves, self.types))]

    @contextmanager
    def _open(self, **options: Any) -> Iterator[pq.ParquetFile]:
        with self.opener() as source:
            try:
                # Nanoseconds cannot hold an INT96 `9999-12-31`.
                yield pq.ParquetFile(source, pre_buffer=False, coerce_int96_timestamp_unit="us", **options)
            except (pa.ArrowException, OSError, UnicodeError) as error:
                if isinstance(error, MemoryError) or getattr(error, "errno", None):
                    raise
                cause = " ".join(str(error).split())[:200].rstrip(".")
                raise FileError(f"{self.name}: not a whole Parquet file ({cause}); copy or export it again") from error

    def describe(self) -> dict[str, Any]:
        stored = self.metadata.num_row_groups and self.metadata.num_columns
        return {
            "format": self.format,
            "compression": self.metadata.row_group(0).column(0).compression.lower() if stored else None,
            "row_groups": self.metadata.num_row_groups,
        }

    def batches(self, columns: Sequence[int] | None = None) -> Iterator[ParquetBatch]:
        columns = sorted(set(self.readable if columns is None else columns))
        leaves = [leaf for index in columns for leaf in range(self.leaves[index], self.leaves[index + 1])]
        groups = [self.metadata.row_group(number) for number in range(self.metadata.num_row_groups)]
        text = [self.leaves[index] for index in columns if self.types[index] in _TEXT]
        repetitive = [leaf for leaf in text if all(_is_all_dictionary(group.column(leaf)) for group in groups)]
        buffer = max(BATCH_BYTES // max(len(leaves), 16), 1 << 14)
        done = 0
        with self._open(metadata=self.metadata, read_dictionary=repetitive, buffer_size=buffer) as file:
            for number, group in enumerate(groups):
                if not (left := group.num_rows):
                    continue
                size = sum(max(group.column(leaf).total_uncompressed_size, 4 * left) for leaf in leaves)
                steps = max(-(-left // BATCH_ROWS), size // BATCH_BYTES)
                # The reader takes columns by number. By name, `a.b` would be mistaken for a part of `a`.
                for batch in file.reader.iter_batches(-(-left // steps), [number], leaves, use_threads=False):
                    opens, left, done = left == group.num_rows, left - batch.num_rows, done + batch.num_rows
                    arrays = dict(zip(columns, batch.columns, strict=True))
                    yield ParquetBatch(arrays, batch.num_rows, number, opens, not left, done / self.metadata.num_rows)
                if left:
                    raise pa.ArrowInvalid(f"row group {number} lacks {left} of its rows")


def _is_all_dictionary(chunk: pq.ColumnChunkMetaData) -> bool:
    """Whether reading it as a dictionary saves work. Plain text takes 4 bytes a cell for its length alone."""
    if not chunk.has_dictionary_page or any(name.startswith("DELTA") for name in chunk.encodings):
        return False
    dictionary = chunk.data_page_offset - chunk.dictionary_page_offset
    return dictionary < chunk.num_values * 2 and chunk.total_uncompressed_size < chunk.num_values * 8
