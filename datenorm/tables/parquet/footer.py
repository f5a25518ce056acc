"""The parts of a Parquet footer, as `parquet.thrift` numbers them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import pyarrow as pa

from datenorm.errors import FileError
from datenorm.tables.parquet import thrift
from datenorm.tables.parquet.thrift import BINARY, Struct

# Field numbers, a line for each structure.
SCHEMA, ROW_GROUPS, KEY_VALUES, COLUMN_ORDERS, ENCRYPTION = 2, 4, 5, 7, 8  # FileMetaData
REPETITION, NAME, CHILDREN, CONVERTED_TYPE, FIELD_ID, LOGICAL_TYPE = 3, 4, 5, 6, 9, 10  # SchemaElement
CHUNKS, GROUP_SIZE, ROWS, SORTING, GROUP_OFFSET, GROUP_STORED, ORDINAL = 1, 2, 3, 4, 5, 6, 7  # RowGroup
CHUNK_OFFSET, META, OFFSET_INDEX, COLUMN_INDEX = 2, 3, 4, 6  # ColumnChunk; an index's length is the next field
TYPE, ENCODINGS, CODEC, VALUES, SIZE, STORED, DATA_PAGE, INDEX_PAGE, DICTIONARY_PAGE = 1, 2, 4, 5, 6, 7, 9, 10, 11
STATISTICS, ENCODING_STATISTICS, BLOOM_FILTER, BLOOM_FILTER_SIZE, SIZE_STATISTICS = 12, 13, 14, 15, 16  # ColumnMetaData
PATH = 3  # ColumnMetaData
DECODED_BYTES = 1  # SizeStatistics
OLD_MAX, OLD_MIN, NULLS, MAX, MIN = 1, 2, 3, 5, 6  # Statistics

MAGIC = b"PAR1"
BYTE_ARRAY = 6
DELTA_ENCODINGS = {5, 6, 7}
CODECS = {0: "none", 1: "snappy", 2: "gzip", 4: "brotli", 5: "lz4", 6: "zstd", 7: "lz4"}


@contextmanager
def refusing_damage(name: str) -> Iterator[None]:
    """Raise `FileError` for undecodable pages or an incomplete footer. OS and memory errors propagate unchanged."""
    try:
        yield
    except (pa.ArrowException, OSError, ValueError, LookupError, TypeError, RecursionError) as error:
        if isinstance(error, MemoryError) or getattr(error, "errno", None):
            raise
        cause = " ".join(str(error).split())[:200].rstrip(".")
        raise FileError(f"{name}: not a whole Parquet file ({cause}); copy or export it again") from error


def has_encrypted_footer(file: IO[bytes]) -> bool:
    file.seek(max(file.seek(0, 2) - 4, 0))
    return file.read(4) == b"PARE"


def read_footer(file: IO[bytes]) -> Struct:
    end = file.seek(0, 2)
    file.seek(end - 8)
    size = int.from_bytes(file.read(4), "little")
    file.seek(end - 8 - size)
    return thrift.loads(file.read(size))


def framed(footer: Struct) -> bytes:
    """A serialised footer, followed by its length and the magic bytes."""
    data = thrift.dumps(footer)
    return data + len(data).to_bytes(4, "little") + MAGIC


def first_page(meta: Struct) -> int:
    return min((meta[page] for page in (DICTIONARY_PAGE, DATA_PAGE) if meta.get(page, 0) > 0), default=0)


def extend(meta: Struct, more: Struct) -> None:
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
