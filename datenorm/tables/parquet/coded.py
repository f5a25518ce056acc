"""Write a Parquet file whose columns count up, or repeat a few values.

Arrow's writer looks each value up in a hash table. Here the caller has the codes, and a stretch of one value costs the
same however long it is.
"""

import functools
import struct
from collections.abc import Iterator, Mapping, Sequence
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa

from datenorm.tables.parquet import thrift
from datenorm.tables.parquet.thrift import BINARY, I32, I64, LIST, STRUCT, Struct

GROUP_ROWS = 1 << 18  # a row group is written once it has at least this many rows
_MAGIC = b"PAR1"
# The numbers are those of parquet.thrift.
_TYPES = {pa.int32(): 1, pa.int64(): 2, pa.float64(): 5, pa.string(): 6}
_FORMATS = {pa.int32(): "<i", pa.int64(): "<q", pa.float64(): "<d"}
_PLAIN, _RLE, _DELTA, _RLE_DICTIONARY = 0, 3, 5, 8
_DATA_PAGE, _DICTIONARY_PAGE, _SNAPPY = 0, 2, 1
_DELTA_BLOCK, _MINIBLOCKS = 128, 4


class Coded(NamedTuple):
    """Cell `i` is `values[codes[i]]`."""

    values: Sequence[Any]
    codes: np.ndarray


Counted = range | np.ndarray  # whole numbers that mostly rise by small steps
Stretch = Coded | Counted  # some cells of one column


def _varint(number: int) -> bytes:
    out = bytearray()
    while number > 0x7F:
        out.append(number & 0x7F | 0x80)
        number >>= 7
    out.append(number)
    return bytes(out)


def _zigzag(number: int) -> bytes:
    return _varint(number << 1 ^ number >> 63)


def _width(largest: int) -> int:
    """In bits, rounded up to a power of two, which packs without crossing bytes."""
    return 1 << (max(largest.bit_length(), 1) - 1).bit_length()


def _packed(numbers: np.ndarray, width: int) -> np.ndarray:
    """Bit-pack the numbers at `width` bits each. Their count must be a multiple of eight."""
    packed = numbers.astype(f"<u{max(width // 8, 1)}", copy=False)
    while width < 8:
        pairs = packed.view("<u2")
        packed, width = (pairs | pairs >> 8 - width).astype(np.uint8), 2 * width
    return packed.view(np.uint8)


def _runs(numbers: list[int], codes: np.ndarray, width: int) -> Iterator[Any]:
    """Encode `numbers[codes]` in Parquet's RLE/bit-packing hybrid."""
    size = max(width // 8, 1)
    if len(set(numbers)) == 1:
        yield _varint(2 * len(codes)) + numbers[0].to_bytes(size, "little")
        return
    cells, whole = np.array(numbers, f"<u{size}").take(codes), len(codes) & ~7
    if whole:
        yield from (_varint(whole // 4 + 1), _packed(cells[:whole], width))
    yield from (_varint(2) + number.to_bytes(size, "little") for number in cells[whole:].tolist())


def _deltas(numbers: Counted) -> bytes:
    head = _varint(_DELTA_BLOCK) + _varint(_MINIBLOCKS) + _varint(len(numbers)) + _zigzag(int(numbers[0]))
    blocks, unused = -(-(len(numbers) - 1) // _DELTA_BLOCK), (1 - len(numbers)) % _DELTA_BLOCK
    if isinstance(numbers, range) or not blocks:
        return head + (_zigzag(getattr(numbers, "step", 1)) + bytes(_MINIBLOCKS)) * blocks
    steps = np.diff(numbers)
    least, width = int(steps.min()), _width(int(np.ptp(steps)))
    packed = _packed(np.pad(steps - least, (0, unused)), width).reshape(blocks, -1)
    opening = np.frombuffer(_zigzag(least) + bytes([width] * _MINIBLOCKS), np.uint8)
    body, miniblock = np.hstack([np.tile(opening, (blocks, 1)), packed]), _DELTA_BLOCK // _MINIBLOCKS
    return head + body.tobytes()[: body.size - unused // miniblock * miniblock * width // 8]


def _plain(value: Any, data_type: pa.DataType) -> bytes:
    if isinstance(value, str):
        return struct.pack("<i", len(encoded := value.encode())) + encoded
    return struct.pack(_FORMATS[data_type], value)


class _Page(NamedTuple):
    cells: int
    encoding: int
    data: bytes


def _coded_pages(field: pa.Field, stretches: Sequence[Coded]) -> list[_Page]:
    distinct = dict.fromkeys(value for each in stretches for value in each.values if value is not None)
    places, width = {value: place for place, value in enumerate(distinct)}, _width(max(len(distinct) - 1, 0))
    levels, runs = list[Any](), list[Any]()
    for values, codes in stretches:
        if field.nullable:
            defined = [int(value is not None) for value in values]
            levels += _runs(defined, codes, 1)
            codes = codes if all(defined) else codes[np.array(defined, bool).take(codes)]
        if len(codes):
            runs += _runs([places.get(value, 0) for value in values], codes, width)
    opening = [struct.pack("<i", sum(map(len, levels))), *levels] if field.nullable else []
    return [
        _Page(len(places), _PLAIN, b"".join(_plain(value, field.type) for value in places)),
        _Page(sum(len(each.codes) for each in stretches), _RLE_DICTIONARY, b"".join([*opening, bytes([width]), *runs])),
    ]


@functools.lru_cache(maxsize=256)
def _header(cells: int, encoding: int, size: int, stored: int) -> bytes:
    is_dictionary, about = encoding == _PLAIN, Struct().put(1, I32, cells).put(2, I32, encoding)
    header = Struct().put(1, I32, _DICTIONARY_PAGE if is_dictionary else _DATA_PAGE)
    header.put(2, I32, size).put(3, I32, stored)
    if is_dictionary:
        return thrift.dumps(header.put(7, STRUCT, about))
    return thrift.dumps(header.put(5, STRUCT, about.put(3, I32, _RLE).put(4, I32, _RLE)))


def _statistics(field: pa.Field, stretches: Sequence[Counted]) -> Struct:
    ends = [int(end) for each in stretches for end in _extremes(each)]
    statistics = Struct().put(3, I64, 0).put(5, BINARY, _plain(max(ends), field.type))
    return statistics.put(6, BINARY, _plain(min(ends), field.type))


def _extremes(numbers: Counted) -> tuple[int, int]:
    return (numbers[0], numbers[-1]) if isinstance(numbers, range) else (numbers.min(), numbers.max())


def _element(field: pa.Field) -> Struct:
    element = Struct().put(1, I32, _TYPES[field.type]).put(3, I32, int(field.nullable))
    if field.type == pa.string():
        element.put(6, I32, 0).put(10, STRUCT, Struct().put(1, STRUCT, Struct()))
    return element.put(4, BINARY, field.name.encode())


class CodedWriter:
    """Each column keeps one kind throughout: `Coded` (may have nulls) or `Counted` (no nulls, gets statistics)."""

    def __init__(self, sink: IO[bytes], schema: pa.Schema, metadata: Mapping[str, str]) -> None:
        self._sink, self._fields, self._metadata = sink, list(schema), metadata
        self._codec, self._groups, self._size = pa.Codec("snappy"), list[Struct](), 0
        self._waiting, self._rows = list[Sequence[Stretch]](), 0
        self._put(_MAGIC)

    def _put(self, data: bytes) -> None:
        self._sink.write(data)
        self._size += len(data)

    def write(self, rows: int, columns: Sequence[Stretch]) -> None:
        if rows:
            self._waiting.append(columns)
            self._rows += rows
        if self._rows >= GROUP_ROWS:
            self._write_group()

    def _write_group(self) -> None:
        columns = [
            self._write_column(*each) for each in zip(self._fields, zip(*self._waiting, strict=True), strict=True)
        ]
        group = Struct().put(1, LIST, (STRUCT, [Struct().put(2, I64, 0).put(3, STRUCT, each) for each in columns]))
        self._groups.append(group.put(2, I64, sum(each[6] for each in columns)).put(3, I64, self._rows))
        self._waiting, self._rows = [], 0

    def _write_column(self, field: pa.Field, stretches: Sequence[Any]) -> Struct:
        """Returns its ColumnMetaData."""
        column, start, whole_size = Struct(), self._size, 0
        if isinstance(stretches[0], Coded):
            pages = _coded_pages(field, stretches)
        else:
            pages = [_Page(len(each), _DELTA, _deltas(each)) for each in stretches]
            column.put(12, STRUCT, _statistics(field, stretches))
        for page in pages:
            if (offset := 11 if page.encoding == _PLAIN else 9) not in column:
                column.put(offset, I64, self._size)
            stored = self._codec.compress(page.data, asbytes=True)
            self._put((header := _header(page.cells, page.encoding, len(page.data), len(stored))) + stored)
            whole_size += len(header) + len(page.data)
        column.put(1, I32, _TYPES[field.type]).put(2, LIST, (I32, sorted({_RLE, *(page.encoding for page in pages)})))
        column.put(3, LIST, (BINARY, [field.name.encode()])).put(4, I32, _SNAPPY).put(5, I64, self._rows)
        return column.put(6, I64, whole_size).put(7, I64, self._size - start)

    def close(self) -> None:
        if self._waiting:
            self._write_group()
        root = Struct().put(4, BINARY, b"schema").put(5, I32, len(self._fields))
        pairs = [Struct().put(1, BINARY, k.encode()).put(2, BINARY, v.encode()) for k, v in self._metadata.items()]
        footer = Struct().put(1, I32, 2).put(2, LIST, (STRUCT, [root, *map(_element, self._fields)]))
        footer.put(3, I64, sum(group[3] for group in self._groups)).put(4, LIST, (STRUCT, self._groups))
        footer.put(5, LIST, (STRUCT, pairs)).put(6, BINARY, b"datenorm")
        footer.put(7, LIST, (STRUCT, [Struct().put(1, STRUCT, Struct())] * len(self._fields)))  # each type's own order
        written = thrift.dumps(footer)
        self._put(written + struct.pack("<i", len(written)) + _MAGIC)
