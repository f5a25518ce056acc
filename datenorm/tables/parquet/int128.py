"""Polars stores 128-bit integers under an Arrow schema that pyarrow refuses to parse.

So their width is set to 64 in the schema's bytes, a FlatBuffer, while pyarrow has it, and set back afterwards.
"""

import struct
from collections.abc import Iterator
from typing import NamedTuple

# Slots of Arrow's tables, and the number of its integer type.
HEADER, FIELDS, TYPE_KIND, TYPE, CHILDREN, WIDTH, SIGNED, INTEGER = 2, 1, 2, 3, 5, 0, 1, 2


class WideInteger(NamedTuple):
    path: tuple[int, ...]  # the position of its column, then of each field down to it
    signed: bool


def narrowed(schema: bytes) -> tuple[bytes, list[WideInteger]]:
    """A serialised schema with 64-bit integers for those of 128 bits, and which those are."""
    data, wide = bytearray(schema), []
    for path, integer in _integers(schema):
        if schema[width := _slot(schema, integer, WIDTH)] == 128:
            data[width] = 64
            signed = _slot(schema, integer, SIGNED)
            wide.append(WideInteger(path, bool(signed and schema[signed])))
    return bytes(data), wide


def widened(schema: bytes, wide: list[WideInteger]) -> bytes:
    data, paths = bytearray(schema), {each.path for each in wide}
    for path, integer in _integers(schema) if wide else ():
        if path in paths:
            data[_slot(schema, integer, WIDTH)] = 128
    return bytes(data)


def _integers(data: bytes) -> Iterator[tuple[tuple[int, ...], int]]:
    """The path of each integer field, and where the table of its type is."""

    def walk(vector_slot: int, above: tuple[int, ...]) -> Iterator[tuple[tuple[int, ...], int]]:
        vector = _follow(data, vector_slot)
        for index in range(_number("<I", data, vector) if vector_slot else 0):
            field, path = _follow(data, vector + 4 + 4 * index), (*above, index)
            if data[_slot(data, field, TYPE_KIND)] == INTEGER:
                yield path, _follow(data, _slot(data, field, TYPE))
            yield from walk(_slot(data, field, CHILDREN), path)

    message = _follow(data, 8 if data.startswith(b"\xff" * 4) else 4)
    return walk(_slot(data, _follow(data, _slot(data, message, HEADER)), FIELDS), ())


def _slot(data: bytes, table: int, slot: int) -> int:
    """Where a table's value is, or 0 if it has none."""
    slots = table - _number("<i", data, table)
    offset = _number("<H", data, slots + 4 + 2 * slot) if 4 + 2 * slot < _number("<H", data, slots) else 0
    return offset and table + offset


def _follow(data: bytes, place: int) -> int:
    return place + _number("<I", data, place)


def _number(layout: str, data: bytes, place: int) -> int:
    try:
        return struct.unpack_from(layout, data, place)[0]
    except struct.error:
        raise ValueError("the stored Arrow schema is cut short") from None
