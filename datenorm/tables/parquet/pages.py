"""Read the bytes of a Parquet file that are copied rather than decoded."""

import zlib
from collections.abc import Iterator
from typing import IO

from datenorm.tables.parquet import thrift
from datenorm.tables.parquet.thrift import Struct

COPY_BYTES, HEADER_BYTES = 1 << 20, 1 << 10
PAGE_STORED, PAGE_CHECKSUM = 3, 4  # PageHeader
FILTER_BYTES = 1  # BloomFilterHeader


def read_span(source: IO[bytes], start: int, size: int) -> Iterator[bytes]:
    source.seek(max(start, 0))
    while size > 0:
        if not (data := source.read(min(size, COPY_BYTES))):
            raise ValueError("a column runs past the end of the file")
        yield data
        size -= len(data)


def read_pages(source: IO[bytes], start: int, size: int) -> Iterator[bytes]:
    """The bytes of a column chunk, verified if its pages have checksums."""
    end = start + size
    while start < end:
        header, written = _header_at(source, start)
        if PAGE_CHECKSUM not in header:
            break
        if not 0 <= header[PAGE_STORED] <= end - start - len(written):
            raise ValueError("a page runs past the end of its column")
        yield written
        checksum = 0
        for data in read_span(source, start + len(written), header[PAGE_STORED]):
            checksum = zlib.crc32(data, checksum)
            yield data
        if checksum != header[PAGE_CHECKSUM] & 0xFFFFFFFF:
            raise ValueError(f"the page at byte {start:,} fails its checksum")
        start += len(written) + header[PAGE_STORED]
    yield from read_span(source, start, end - start)


def bloom_filter_size(source: IO[bytes], start: int) -> int:
    """Read a Bloom filter's size from its header, as older writers leave it out of the footer."""
    header, written = _header_at(source, start)
    return len(written) + header[FILTER_BYTES]


def _header_at(source: IO[bytes], start: int) -> tuple[Struct, bytes]:
    """A header and its bytes. Its length shows only by parsing it, and statistics can make it long."""
    source.seek(start)
    data = source.read(HEADER_BYTES)
    while True:
        try:
            header, size = thrift.load_first(data)
        except IndexError:
            if not (more := source.read(len(data))):
                raise
            data += more
        else:
            return header, data[:size]
