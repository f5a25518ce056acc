"""Thrift's compact protocol, in which Parquet footers are written. Fields that we do not know pass through."""

from typing import Any

TRUE, FALSE, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, SET, MAP, STRUCT = range(1, 13)


class Struct(dict[int, Any]):
    """Values by field number. A list is a pair: the kind of its items, and the items."""

    def __init__(self) -> None:
        self.kinds: dict[int, int] = {}

    def put(self, field: int, kind: int, value: Any) -> Struct:
        self[field], self.kinds[field] = value, kind
        return self

    def drop(self, *fields: int) -> None:
        for field in fields:
            self.pop(field, None)


def loads(data: bytes) -> Struct:
    return load_first(data)[0]


def load_first(data: bytes) -> tuple[Struct, int]:
    """The structure that the data starts with, and its size."""
    return _value(STRUCT, data, 0)


def _varint(data: bytes, place: int) -> tuple[int, int]:
    number = shift = 0
    while (part := data[place]) > 0x7F:
        number |= (part & 0x7F) << shift
        shift += 7
        place += 1
    return number | part << shift, place + 1


def _struct(data: bytes, place: int) -> tuple[Struct, int]:
    struct, field = Struct(), 0
    kinds = struct.kinds
    while header := data[place]:
        if header > 15:
            field, place = field + (header >> 4), place + 1
        else:
            field, place = _value(I16, data, place + 1)
        kinds[field] = kind = header & 15
        if kind <= FALSE:
            struct[field] = None
        elif I16 <= kind <= I64 and (number := data[place]) <= 0x7F:  # most of a footer
            struct[field], place = (number >> 1) ^ -(number & 1), place + 1
        else:
            struct[field], place = _value(kind, data, place)
    return struct, place + 1


def _value(kind: int, data: bytes, place: int) -> tuple[Any, int]:
    """Decode one value. Returns it and the offset just after it."""
    if I16 <= kind <= I64:
        number, place = _varint(data, place)
        return (number >> 1) ^ -(number & 1), place
    if kind == STRUCT:
        return _struct(data, place)
    if kind in (BINARY, DOUBLE):
        size, place = _varint(data, place) if kind == BINARY else (8, place)
        return data[place : place + size], place + size
    if kind in (LIST, SET):
        header, items = data[place], []
        count, place = _varint(data, place + 1) if header >> 4 == 15 else (header >> 4, place + 1)
        for _ in range(count):
            item, place = _value(header & 15, data, place)
            items.append(item)
        return (header & 15, items), place
    if kind <= BYTE:
        return data[place], place + 1
    raise ValueError(f"Thrift type {kind} has no place in a Parquet footer")


def dumps(struct: Struct) -> bytes:
    _put_struct(out := bytearray(), struct)
    return bytes(out)


def _put_varint(out: bytearray, number: int) -> None:
    while number > 0x7F:
        out.append(number & 0x7F | 0x80)
        number >>= 7
    out.append(number)


def _put_struct(out: bytearray, struct: Struct) -> None:
    previous, kinds = 0, struct.kinds
    for field in sorted(struct):
        kind, item = kinds[field], struct[field]
        if 0 < field - previous < 16:
            out.append((field - previous) << 4 | kind)
        else:
            out.append(kind)
            _put(out, I16, field)
        if I16 <= kind <= I64:
            _put_varint(out, (item << 1) ^ (item >> 63))
        elif kind > FALSE:
            _put(out, kind, item)
        previous = field
    out.append(0)


def _put(out: bytearray, kind: int, item: Any) -> None:
    if kind == STRUCT:
        _put_struct(out, item)
    elif I16 <= kind <= I64:
        _put_varint(out, (item << 1) ^ (item >> 63))
    elif kind in (BINARY, DOUBLE):
        if kind == BINARY:
            _put_varint(out, len(item))
        out += item
    elif kind in (LIST, SET):
        inner, items = item
        out.append(min(len(items), 15) << 4 | inner)
        if len(items) >= 15:
            _put_varint(out, len(items))
        for each in items:
            _put(out, inner, each)
    else:
        out.append(item)
