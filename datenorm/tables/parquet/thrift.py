"""Thrift's compact protocol, in which Parquet footers are written. Fields that we do not know pass through."""

from typing import Any

TRUE, FALSE, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, SET, MAP, STRUCT = range(1, 13)


class Struct(dict[int, Any]):
    """Values by field number. A list is a pair: the kind of its items, and the items."""

    def __init__(self) -> None:
        self.kinds: dict[int, int] = {}

    def put(self, field: int, kind: int, value: Any) -> "Struct":
        self[field], self.kinds[field] = value, kind
        return self

    def drop(self, *fields: int) -> None:
        for field in fields:
            self.pop(field, None)


def loads(data: bytes) -> Struct:
    return load_first(data)[0]


def load_first(data: bytes) -> tuple[Struct, int]:
    """The structure that the data starts with, and its size."""
    place = 0

    def byte() -> int:
        nonlocal place
        place += 1
        return data[place - 1]

    def varint() -> int:
        number = shift = 0
        while (part := byte()) > 0x7F:
            number |= (part & 0x7F) << shift
            shift += 7
        return number | part << shift

    def value(kind: int) -> Any:
        nonlocal place
        if I16 <= kind <= I64:
            number = varint()
            return (number >> 1) ^ -(number & 1)
        if kind == STRUCT:
            struct, field = Struct(), 0
            while header := byte():
                field = field + (header >> 4) if header >> 4 else value(I16)
                struct.put(field, header & 15, None if header & 15 <= FALSE else value(header & 15))
            return struct
        if kind in (LIST, SET):
            header = byte()
            return header & 15, [value(header & 15) for _ in range(varint() if header >> 4 == 15 else header >> 4)]
        if kind in (BINARY, DOUBLE):
            size = varint() if kind == BINARY else 8
            place += size
            return data[place - size : place]
        if kind <= BYTE:
            return byte()
        raise ValueError(f"Thrift type {kind} has no place in a Parquet footer")

    return value(STRUCT), place


def dumps(struct: Struct) -> bytes:
    out = bytearray()

    def varint(number: int) -> None:
        while number > 0x7F:
            out.append(number & 0x7F | 0x80)
            number >>= 7
        out.append(number)

    def value(kind: int, item: Any) -> None:
        if I16 <= kind <= I64:
            varint((item << 1) ^ (item >> 63))
        elif kind == STRUCT:
            previous = 0
            for field in sorted(item):
                if 0 < field - previous < 16:
                    out.append((field - previous) << 4 | item.kinds[field])
                else:
                    out.append(item.kinds[field])
                    value(I16, field)
                if item.kinds[field] > FALSE:
                    value(item.kinds[field], item[field])
                previous = field
            out.append(0)
        elif kind in (LIST, SET):
            inner, items = item
            out.append(min(len(items), 15) << 4 | inner)
            if len(items) >= 15:
                varint(len(items))
            for each in items:
                value(inner, each)
        elif kind in (BINARY, DOUBLE):
            if kind == BINARY:
                varint(len(item))
            out.extend(item)
        else:
            out.append(item)

    value(STRUCT, struct)
    return bytes(out)
