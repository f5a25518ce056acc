"""Find the shapes of a chunk of cells: their bytes with every digit masked."""

import functools
import unicodedata
from typing import NamedTuple

import numpy as np
import pyarrow as pa

ZERO = ord("0")
BLOCK_BYTES = 1 << 20  # masked and hashed while they are in the cache
PAD = 24  # spare bytes before the first cell, so that a field's digits can be counted back from its end
# The script of a cell's digits hints at its calendar, so it is kept as the cell's tag.
# So is the fact that a correction replaced it.
CORRECTED = "corrected"
TAGS = ("", "arabic", "persian", "thai", CORRECTED)
_TAG_OF_ZERO = {0x660: 1, 0x6F0: 2, 0xE50: 3}
# The first UTF-8 byte of each block that holds digits, and the length of its characters.
_LEADS = {0xD9: 2, 0xDB: 2, 0xDF: 2, 0xE0: 3, 0xE1: 3, 0xEA: 3, 0xEF: 3, 0xF0: 4}


class Text(NamedTuple):
    """Cells as bytes, all digits in ASCII. Cell `i` is `data[PAD:][offsets[i] : offsets[i + 1]]`."""

    data: np.ndarray
    offsets: np.ndarray
    tags: np.ndarray | None


class Shapes(NamedTuple):
    keys: list[tuple[bytes, str]]  # each distinct shape, and its tag
    ids: np.ndarray | None  # for each cell; None if all have one shape


@functools.cache
def _digit_values(last: int) -> np.ndarray:
    return np.array([unicodedata.decimal(chr(code), 255) for code in range(last)] + [255], np.uint8)


def _with_ascii_digits(text: Text) -> Text:
    data, offsets, _ = text
    found = []
    for lead, length in _LEADS.items():
        at = np.flatnonzero(data[PAD : len(data) - length + 1] == lead) + PAD
        if len(at):
            code = np.full(len(at), lead & (0xFF >> (length + 1)), np.intp)
            for later in range(1, length):
                code = code << 6 | data[later:].take(at) & 0x3F
            values = _digit_values(1 << {2: 11, 3: 16, 4: 17}[length]).take(code, mode="clip")
            digits = np.flatnonzero(values < 10)
            if len(digits):
                found.append((length, at[digits], values[digits], code[digits] & ~15))
    if not found:
        return text
    data, keep = data.copy(), np.ones(len(data), bool)
    tags, lost = np.zeros(len(offsets) - 1, np.uint8), np.zeros(len(offsets), np.int64)
    for length, at, values, block in found:
        data[at] = values + ZERO
        for later in range(1, length):
            keep[later:][at] = False
        before = np.searchsorted(at, offsets + PAD)
        lost += before * (length - 1)
        first_block = block.take(before[:-1], mode="clip") * (before[1:] > before[:-1])
        for zero, tag in _TAG_OF_ZERO.items():
            tags[first_block == zero] = tag
    return Text(data[keep], offsets - lost, tags)


def text_of(array: pa.Array) -> Text:
    """`array` holds strings, and no nulls."""
    _, offset_buffer, data_buffer = array.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64 if array.type == pa.large_string() else np.int32)
    offsets = offsets[array.offset : array.offset + len(array) + 1]
    first, size = int(offsets[0]), int(offsets[-1] - offsets[0])
    data = np.frombuffer(data_buffer or b"", np.uint8, first + size)
    # A later slice of an array has its spare bytes already, and is not copied.
    data = data[first - PAD :] if first >= PAD else np.concatenate([np.zeros(PAD - first, np.uint8), data])
    text = Text(data, offsets - offsets[0], None)
    return _with_ascii_digits(text) if data.max() >= min(_LEADS) else text


def _masked(data: np.ndarray) -> np.ndarray:
    masked = data - np.uint8(ZERO)
    masked *= (masked < 10).view(np.uint8)
    return np.subtract(data, masked, out=masked)


def _block_shapes(data: np.ndarray, offsets: np.ndarray) -> tuple[list[bytes], np.ndarray | None]:
    """The distinct shapes of some cells, and each cell's; None if there is one, which needs no hashing."""
    masked, offsets = _masked(data[offsets[0] : offsets[-1]]), offsets - offsets[0]
    cells, width = len(offsets) - 1, int(offsets[1])
    even = len(masked) == cells * width and (offsets[1:] - offsets[:-1] == width).all()
    if even and (masked[width:] == masked[: len(masked) - width]).all():
        return [masked[:width].tobytes()], None
    kind = pa.large_binary() if offsets.dtype == np.int64 else pa.binary()
    encoded = pa.Array.from_buffers(
        kind, cells, [None, pa.py_buffer(offsets), pa.py_buffer(masked)]
    ).dictionary_encode()
    return encoded.dictionary.to_pylist(), np.frombuffer(encoded.indices.buffers()[1], np.int32, cells)


def shapes_of(text: Text) -> Shapes:
    data, offsets, tags = text.data[PAD:], text.offsets, text.tags
    cells, known = len(offsets) - 1, dict[bytes, int]()
    step = max(cells * BLOCK_BYTES // max(len(data), 1), 1)
    blocks = []
    for first in range(0, cells, step):
        found, places = _block_shapes(data, offsets[first : first + step + 1])
        blocks.append((first, np.array([known.setdefault(shape, len(known)) for shape in found]), places))
    shapes = list(known)
    if len(shapes) == 1 and (tags is None or (tags == tags[0]).all()):
        return Shapes([(shapes[0], "" if tags is None else TAGS[tags[0]])], None)
    ids = np.empty(cells, np.min_scalar_type(len(shapes)))
    for first, numbers, places in blocks:
        ids[first : first + step] = numbers if places is None else numbers.astype(ids.dtype).take(places)
    if tags is None:
        return Shapes([(shape, "") for shape in shapes], ids)
    used, ids = compact(ids * np.intp(len(TAGS)) + tags)
    return Shapes([(shapes[key // len(TAGS)], TAGS[key % len(TAGS)]) for key in used.tolist()], ids)


def distinct(values: np.ndarray) -> np.ndarray:
    """As `np.unique`, whose first call imports more than a small file takes to read."""
    values = np.sort(values)
    return values[np.diff(values, prepend=values[:1] - 1) != 0]


def compact(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values of small whole numbers, and each one's place among them."""
    counts = np.bincount(keys)
    used = np.flatnonzero(counts)
    counts[used] = np.arange(len(used))
    return used, counts.take(keys)
