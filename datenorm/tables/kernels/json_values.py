"""Parse lines of JSON: find every value, and the node that it belongs to in a tree of the keys.

The tree is built as the lines are read. Node 0 is the line itself. Values are listed in the order in which they start,
so the object or list around a value is the last one before it of its node's parent.
"""

from typing import NamedTuple

import numpy as np

from datenorm.jit import Bytes, Int32s, Int64s, kernel
from datenorm.jit.primitives import lowest_bit, word_at

# Kinds of value. A float holds an INTEGER exactly, 64 bits hold a LONG, and only text holds a WIDE number.
NULL, BOOLEAN, INTEGER, LONG, FLOAT, WIDE, STRING, OBJECT, LIST = range(9)
KIND_BITS = 4
# The columns of the node table. A node's key is a span of the data, quotes included.
# KINDS has a bit for each kind of its values.
PARENT, KEY, KEY_END, HASH, KINDS, COUNT, _NEXT, _FIRST, _ITEM, _VALUE, _IS_MAP, _WIDTH = range(12)
ITEM_KEY, VALUE_KEY = -1, -2  # in place of the key's end, for a list's items and a map's values
MOST_NODES = 1 << 15
TOO_DEEP, TOO_MANY_KEYS, _FULL, _BROKEN = -1, -2, -3, -4
_VALUES, _NODES, _BROKEN_LINES, _LINE = range(4)  # places in `state`

LF, CR, TAB, SPACE, QUOTE, BACKSLASH, COMMA, COLON, BRACE, BRACKET = b'\n\r\t "\\,:{['
_MINUS, _PLUS, _POINT, _ZERO, _NINE, _A, _B, _E, _F, _N, _R, _T, _U, _SLASH = b"-+.09abefnrtu/"
_TRUE, _FALSE, _NULL, _NAN, _INFINITY, _BOM = (
    int.from_bytes(word, "little") for word in (b"true", b"false", b"null", b"NaN", b"Infinity", b"\xef\xbb\xbf")
)
# Strings are searched seven bytes at a time, which keeps the arithmetic clear of the sign bit.
_ONES = 0x01010101010101


def _skip_space(data: Bytes, at: int) -> int:
    while data[at] <= SPACE and (data[at] == SPACE or data[at] == CR or data[at] == TAB):
        at += 1
    return at


def _skip_digits(data: Bytes, at: int) -> int:
    while _ZERO <= data[at] <= _NINE:
        at += 1
    return at


def _escape_end(data: Bytes, at: int) -> int:
    byte = data[at + 1]
    if byte == _U:
        for place in range(at + 2, at + 6):
            if not (_ZERO <= data[place] <= _NINE or _A <= data[place] | 32 <= _F):
                return _BROKEN
        return at + 6
    is_mark = (byte == QUOTE) | (byte == BACKSLASH) | (byte == _SLASH)
    return at + 2 if is_mark | (byte == _B) | (byte == _F) | (byte == _N) | (byte == _R) | (byte == _T) else _BROKEN


def _string_end(data: Bytes, at: int) -> int:
    at += 1
    while at >= 0:
        word = word_at(data, at) & _ONES * 0xFF
        quotes, escapes, ends = word ^ _ONES * QUOTE, word ^ _ONES * BACKSLASH, word ^ _ONES * LF
        zeros = ((quotes - _ONES) & ~quotes | (escapes - _ONES) & ~escapes | (ends - _ONES) & ~ends) & _ONES * 0x80
        if not zeros:
            at += 7
            continue
        at += lowest_bit(zeros) >> 3
        if data[at] == QUOTE:
            return at + 1
        at = _escape_end(data, at) if data[at] == BACKSLASH else _BROKEN
    return _BROKEN


def _number(data: Bytes, first: int) -> tuple[int, int]:
    """The end and the kind of a number whose first digit is at `first`."""
    at = first + 1 if data[first] == _ZERO else _skip_digits(data, first)
    digits = at - first
    kind = INTEGER if digits <= 15 else LONG if digits < 19 or (digits == 19 and data[first] < _NINE) else WIDE
    if data[at] == _POINT:
        point, at = at, _skip_digits(data, at + 1)
        if at == point + 1:
            return _BROKEN, kind
        while first < at and (data[first] == _ZERO or data[first] == _POINT):
            first += 1
        kind = FLOAT if at - first - (first < point) <= 17 else WIDE
    if data[at] | 32 == _E:
        power = at + 1 + (data[at + 1] == _PLUS or data[at + 1] == _MINUS)
        at = _skip_digits(data, power)
        return at if at > power else _BROKEN, FLOAT if kind != WIDE and at - power < 3 else WIDE
    return at, kind


def _scalar(data: Bytes, at: int) -> tuple[int, int]:
    """The end and the kind of a scalar. NaN and Infinity are accepted, as Python's `json` writes them."""
    if data[at] == QUOTE:
        return _string_end(data, at), STRING
    first = at + (data[at] == _MINUS)
    if _ZERO <= data[first] <= _NINE:
        return _number(data, first)
    word = word_at(data, at)
    if word & 0xFFFFFFFF == _NULL:
        return at + 4, NULL
    if word & 0xFFFFFFFF == _TRUE:
        return at + 4, BOOLEAN
    if word & 0xFFFFFFFFFF == _FALSE:
        return at + 5, BOOLEAN
    if word & 0xFFFFFF == _NAN:
        return at + 3, FLOAT
    return first + 8 if word_at(data, first) == _INFINITY else _BROKEN, FLOAT


def _has_key(data: Bytes, at: int, nodes: Int64s, node: int) -> bool:
    key, end = nodes[node * _WIDTH + KEY], nodes[node * _WIDTH + KEY_END]
    while end - key >= 8:
        if word_at(data, at) != word_at(data, key):
            return False
        at, key = at + 8, key + 8
    return (word_at(data, at) ^ word_at(data, key)) & ((1 << 8 * (end - key)) - 1) == 0


def _mixed(code: int, byte: int) -> int:
    return (code * 1_000_003 + byte + 3) % 1_099_511_627_689


def _add_node(nodes: Int64s, maps: Int64s, state: Int64s, parent: int, key: int, end: int, code: int) -> int:
    node = state[_NODES]
    at = node * _WIDTH
    if at == len(nodes):
        return TOO_MANY_KEYS
    for place in range(at, at + _WIDTH):
        nodes[place] = 0
    nodes[at + PARENT], nodes[at + KEY], nodes[at + KEY_END], nodes[at + HASH] = parent, key, end, code
    for place in range(len(maps)):
        nodes[at + _IS_MAP] |= maps[place] == code
    state[_NODES] += 1
    return node


def _inner_node(nodes: Int64s, maps: Int64s, state: Int64s, parent: int, link: int, mark: int) -> int:
    """The one node of a list's items, or of a map's values."""
    at = parent * _WIDTH
    if not nodes[at + link]:
        nodes[at + link] = _add_node(nodes, maps, state, parent, 0, mark, _mixed(nodes[at + HASH], mark))
    return nodes[at + link]


def _keyed_node(
    data: Bytes, at: int, end: int, nodes: Int64s, slots: Int32s, maps: Int64s, state: Int64s, parent: int
) -> int:
    code = nodes[parent * _WIDTH + HASH]
    for place in range(at, end):
        code = _mixed(code, data[place])
    slot = code % len(slots)
    while slots[slot]:
        node = slots[slot]
        if nodes[node * _WIDTH + PARENT] == parent and _has_key(data, at, nodes, node):
            return node
        slot = (slot + 1) % len(slots)
    slots[slot] = _add_node(nodes, maps, state, parent, at, end, code)
    return slots[slot]


def _member(
    data: Bytes, at: int, nodes: Int64s, slots: Int32s, maps: Int64s, state: Int64s, parent: int, previous: int
) -> tuple[int, int]:
    """The node of the key at this place, and where its value starts. Keys mostly come in the order of the last line."""
    link = previous * _WIDTH + _NEXT if previous else parent * _WIDTH + _FIRST
    node = nodes[link]
    if node and _has_key(data, at, nodes, node):
        end = at + nodes[node * _WIDTH + KEY_END] - nodes[node * _WIDTH + KEY]
    else:
        end = _string_end(data, at) if data[at] == QUOTE else _BROKEN
        if end < 0:
            return _BROKEN, at
        if nodes[parent * _WIDTH + _IS_MAP]:
            node = _inner_node(nodes, maps, state, parent, _VALUE, VALUE_KEY)
        else:
            node = nodes[link] = _keyed_node(data, at, end, nodes, slots, maps, state, parent)
    end = _skip_space(data, end)
    if data[end] != COLON:
        return node if node < 0 else _BROKEN, at
    return node, _skip_space(data, end + 1)


def _line(
    data: Bytes,
    at: int,
    nodes: Int64s,
    slots: Int32s,
    maps: Int64s,
    stack: Int32s,
    tags: Int32s,
    starts: Int32s,
    ends: Int32s,
    state: Int64s,
) -> int:
    """Parse one line. Returns the offset of its end, or a negative error code, in which case no value is kept."""
    count, depth, node = state[_VALUES], 0, 0
    while node >= 0:
        if count == len(tags):
            return _FULL
        starts[count], previous, opens = at, node, data[at] | 32 == BRACE
        if opens:
            if depth == len(stack):
                return TOO_DEEP
            end, kind = at + 1, OBJECT if data[at] == BRACE else LIST
            stack[depth], depth, previous = count, depth + 1, 0
        else:
            end, kind = _scalar(data, at)
            if end < 0:
                return _BROKEN
        tags[count], ends[count], count = node << KIND_BITS | kind, end, count + 1
        at = _skip_space(data, end)
        # In ASCII, each closing bracket is two after its opening one.
        while depth and data[at] != COMMA and data[at] == data[starts[stack[depth - 1]]] + 2:
            depth -= 1
            ends[stack[depth]], previous, opens = at + 1, tags[stack[depth]] >> KIND_BITS, False
            at = _skip_space(data, at + 1)
        if not depth:
            if data[at] != LF:
                return _BROKEN
            state[_VALUES] = count
            return at
        if not opens:
            if data[at] != COMMA:
                return _BROKEN
            at = _skip_space(data, at + 1)
        around = tags[stack[depth - 1]]
        if around & 15 == LIST:
            node = _inner_node(nodes, maps, state, around >> KIND_BITS, _ITEM, ITEM_KEY)
        else:
            node, at = _member(data, at, nodes, slots, maps, state, around >> KIND_BITS, previous)
    return node


@kernel(nanos=400)
def _parse(
    size: int,
    data: Bytes,
    nodes: Int64s,
    slots: Int32s,
    maps: Int64s,
    stack: Int32s,
    tags: Int32s,
    starts: Int32s,
    ends: Int32s,
    broken: Int32s,
    state: Int64s,
) -> int:
    """Returns 0, or the error code of the line that starts at `state[_LINE]`."""
    _add_node(nodes, maps, state, 0, 0, 0, 0)
    at = 0
    while at < size:
        state[_LINE] = at
        at = _skip_space(data, at + 3 * (word_at(data, at) & 0xFFFFFF == _BOM))  # concatenated files have a BOM each
        if data[at] != LF:
            end = _line(data, at, nodes, slots, maps, stack, tags, starts, ends, state)
            if end == _BROKEN:
                if state[_BROKEN_LINES] == len(broken):
                    return _FULL
                broken[state[_BROKEN_LINES]] = at
                state[_BROKEN_LINES] += 1
                while data[at] != LF:
                    at += 1
            elif end < 0:
                return end
            else:
                at = end
        at += 1
    for value in range(state[_VALUES]):
        at = (tags[value] >> KIND_BITS) * _WIDTH
        nodes[at + KINDS] |= 1 << (tags[value] & 15)
        nodes[at + COUNT] += 1
    return 0


@kernel(nanos=250)
def _group(count: int, tags: Int32s, places: Int64s, order: Int32s) -> int:
    for value in range(count):
        node = tags[value] >> KIND_BITS
        order[places[node]] = value
        places[node] += 1
    return 0


class Parsed(NamedTuple):
    nodes: np.ndarray  # a row for each
    tags: np.ndarray  # for each value: its node, and its kind in the low bits
    starts: np.ndarray
    ends: np.ndarray
    broken: np.ndarray  # where each line that is not JSON starts
    fault: int  # 0, TOO_DEEP or TOO_MANY_KEYS. After an error, only the nodes' keys are valid
    fault_at: int

    def by_node(self) -> list[np.ndarray]:
        """The values of each node."""
        counts, order = self.nodes[:, COUNT], np.empty(len(self.tags), np.int32)
        places = np.cumsum(counts) - counts
        _group(len(order), self.tags, places, order)
        return np.split(order, places[:-1])


def parse(data: np.ndarray, maps: np.ndarray, depth: int) -> Parsed:
    """`data` ends with a line feed. `maps` are the hashes of the nodes whose keys are data, not names."""
    if not len(data) or data[-1] != LF:
        raise ValueError("the last line has no end")
    most_nodes, stack = min(len(data) + 1, MOST_NODES), np.empty(depth, np.int32)
    nodes = np.empty(most_nodes * _WIDTH, np.int64)
    # Try buffers sized for a typical file first, then larger ones: touching fresh memory is slow.
    for value_bytes, line_bytes in ((10, 1000), (4, 20), (1, 2)):
        tags, starts, ends = np.empty((3, len(data) // value_bytes + 1), np.int32)
        broken, state = np.empty(len(data) // line_bytes + 1, np.int32), np.zeros(4, np.int64)
        slots = np.zeros(2 * most_nodes + 1, np.int32)
        if (fault := _parse(len(data), data, nodes, slots, maps, stack, tags, starts, ends, broken, state)) != _FULL:
            break
    values, found, lines, line = state.tolist()
    tree = nodes[: found * _WIDTH].reshape(-1, _WIDTH).copy()
    return Parsed(tree, tags[:values], starts[:values], ends[:values], broken[:lines].copy(), fault, line)
