"""Take the text of JSON values and keys that `json_values.py` has found to be well formed."""

import numpy as np

from datenorm.jit import Bytes, Int32s, kernel
from datenorm.jit.primitives import copy

QUOTE, BACKSLASH, _NINE, _U = b'"\\9u'
_CONTROLS = np.arange(256, dtype=np.uint8)
_CONTROLS[list(b"bfnrt")] = list(b"\b\f\n\r\t")
_REPLACEMENT = 0xFFFD


def _hexadecimal(data: Bytes, at: int) -> int:
    code = 0
    for place in range(at, at + 4):
        code = code * 16 + (data[place] & 15) + 9 * (data[place] > _NINE)
    return code


def _put_utf8(out: Bytes, at: int, code: int) -> int:
    more = int(code >= 0x80) + int(code >= 0x800) + int(code >= 0x10000)
    out[at] = code >> 6 * more | (0xFF80 >> more & 0xFF if more else 0)
    for place in range(1, more + 1):
        out[at + place] = 0x80 | code >> 6 * (more - place) & 0x3F
    return at + more + 1


@kernel(nanos=150)
def _unescape(size: int, data: Bytes, bounds: Int32s, controls: Bytes, out: Bytes, offsets: Int32s) -> int:
    """`data` holds the insides of strings, one after another. Returns the number of surrogates that have no pair."""
    written = unpaired = 0
    for cell in range(len(bounds) - 1):
        at, end = int(bounds[cell]), bounds[cell + 1]
        while at < end:
            start = at
            while at < end and data[at] != BACKSLASH:
                at += 1
            written = copy(out, written, data, start, at)
            if at == end:
                break
            if data[at + 1] != _U:
                out[written] = controls[data[at + 1]]
                at, written = at + 2, written + 1
                continue
            code, at = _hexadecimal(data, at + 2), at + 6
            if code >> 10 == 0x36 and at < end and data[at] == BACKSLASH and data[at + 1] == _U:
                low = _hexadecimal(data, at + 2)
                if low >> 10 == 0x37:
                    code, at = 0x10000 + ((code & 0x3FF) << 10 | low & 0x3FF), at + 6
            if code >> 11 == 0x1B:
                code, unpaired = _REPLACEMENT, unpaired + 1
            written = _put_utf8(out, written, code)
        offsets[cell + 1] = written
    return unpaired


def unescape(data: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """The texts, their offsets, and how many escapes stood for no character and became U+FFFD."""
    out, offsets = np.empty(len(data), np.uint8), np.zeros(len(bounds), np.int32)
    unpaired = _unescape(len(data), data, bounds, _CONTROLS, out, offsets)
    return out[: offsets[-1]], offsets, unpaired


@kernel(nanos=1500)
def _find_keys(count: int, data: Bytes, values: Int32s, opens: Int32s, closes: Int32s) -> int:
    for number in range(count):
        at = values[number] - 1
        while data[at] != QUOTE:
            at -= 1
        closes[number] = at
        at -= 1
        # Inside a key, a backslash stands before every quote. None can stand before the opening one.
        while data[at] != QUOTE or data[at - 1] == BACKSLASH:
            at -= 1
        opens[number] = at
    return 0


def find_keys(data: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The places of the two quotes of each key, given where its value starts."""
    opens, closes = np.empty((2, len(values)), np.int32)
    _find_keys(len(values), data, values, opens, closes)
    return opens, closes
