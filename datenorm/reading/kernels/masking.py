"""Find the shapes of a chunk of cells: their bytes with every digit masked."""

from typing import NamedTuple

import numpy as np

from datenorm.jit import Buffers, Bytes, Int32s, Int64s, kernel
from datenorm.reading.kernels.counting import compact
from datenorm.reading.kernels.text import TAGS, ZERO, Text, cell_at, evenly_spaced, with_ascii_digits

BLOCK, _BLOCK_WORDS = 32, 4  # a shape is kept in blocks of this many bytes, padded with zeros
_ODD, _OTHER_ODD = 0x2545F4914F6CDD1D, 0x5851F42D4C957F2D  # multipliers that scramble
_POSITIVE = 2**63 - 1
_FULL = -1
_FEW, _FIRST_LOOK = 32, 8  # cells


class Shapes(NamedTuple):
    text: Text  # with all digits in ASCII
    keys: list[tuple[bytes, str]]  # each distinct shape, and its tag
    ids: np.ndarray  # for each cell


def _mask_block(data: Bytes, start: int, stop: int, out: Bytes, at: int) -> None:
    """It reads on past the cell and writes zeros there, as a loop of one length becomes a few vector instructions."""
    for place in range(BLOCK):
        out[at + place] = 0
    for place in range(min(BLOCK, len(data) - start)):
        byte = data[start + place]
        out[at + place] = (ZERO if ZERO <= byte <= ZERO + 9 else byte) * (place < stop - start)


def _write_shape(data: Bytes, start: int, stop: int, words: Int64s, raw: Bytes, shape: int) -> tuple[int, int]:
    """Returns where it ends in `words`, and its hash."""
    words[shape + 1] = hashed = stop - start
    at, place = start, shape + 2
    while at < stop:
        _mask_block(data, at, stop, raw, 8 * place)
        hashed = _mixed(_mixed(hashed, words[place], words[place + 1]), words[place + 2], words[place + 3])
        at, place = at + BLOCK, place + _BLOCK_WORDS
    return place, hashed >> 32 ^ hashed >> 51


def _mixed(hashed: int, one: int, other: int) -> int:
    return ((hashed ^ hashed >> 29 ^ one) * _ODD ^ (other ^ other >> 32) * _OTHER_ODD) & _POSITIVE


def _same(words: Int64s, shape: int, other: int, end: int) -> bool:
    """Whether a known shape is the other, which ends at `end`."""
    different, ours, theirs = words[shape + 1] ^ words[other + 1], shape + 2, other + 2
    while theirs < end and not different:
        different = (words[ours] ^ words[theirs]) | (words[ours + 1] ^ words[theirs + 1])
        different |= (words[ours + 2] ^ words[theirs + 2]) | (words[ours + 3] ^ words[theirs + 3])
        ours, theirs = ours + _BLOCK_WORDS, theirs + _BLOCK_WORDS
    return not different


@kernel(nanos=7000, vectorised=True)
def _find_shapes(
    size: int, buffers: Buffers, places: Int64s, viewed: int, table: Int32s, words: Int64s, raw: Bytes, ids: Int32s
) -> int:
    """Number each cell's shape. Returns how many shapes there are, or `_FULL` if `table` or `words` is too small.

    `words` gets each shape in turn: its number, its length and its bytes. `table` is a hash table of where they start.
    `raw` is the memory of `words`, as bytes.
    """
    count, free = 0, 1
    for row in range(size):
        data, start, stop = cell_at(buffers, places, viewed, row)
        if 8 * (free + 2) + stop - start + BLOCK > 8 * len(words) or 4 * count > len(table):
            return _FULL
        # The shape is written after the known ones, and stays there only if it is new.
        end, hashed = _write_shape(data, start, stop, words, raw, free)
        slot = hashed & (len(table) - 1)
        while table[slot] and not _same(words, table[slot], free, end):
            slot = (slot + 1) & (len(table) - 1)
        if not table[slot]:
            table[slot], words[free] = free, count
            count, free = count + 1, end
        ids[row] = words[table[slot]]
    return count


@kernel(nanos=100, vectorised=True)
def _differs(size: int, data: Bytes, step: int) -> int:
    """Whether any byte differs from the one `step` further on, other than by being another digit."""
    found = False
    for at in range(size):
        one, other = data[at], data[at + step]
        found |= (one != other) & ((one < ZERO) | (one > ZERO + 9) | (other < ZERO) | (other > ZERO + 9))
    return found


def _has_one_shape(text: Text) -> bool:
    """A quick test, many bytes at a time. It may miss that there is."""
    if not (spaced := evenly_spaced(text)):
        return False
    data, _, step = spaced
    if len(data) != text.size * step or _differs(_FIRST_LOOK * step, data, step):
        return False
    even = text.viewed or (np.diff(text.places) == step).all()  # a view's length is among the bytes compared
    return even and not _differs(len(data) - step, data, step)


def _distinct_shapes(text: Text) -> tuple[list[bytes], np.ndarray]:
    ids, count, room = np.zeros(text.size, np.int32), _FULL, 1 << 8
    if text.size > _FEW and _has_one_shape(text):
        text = text._replace(size=1)
    while count == _FULL:
        room *= 16
        table, words = np.zeros(min(room, 8 << text.size.bit_length()), np.int32), np.empty(2 * room, np.int64)
        count = _find_shapes(*text, table, words, words.view(np.uint8), ids)
    shapes, numbers, data, place = [], words.data, words.data.cast("B"), 1
    for _ in range(count):
        start, length = 8 * (place + 2), numbers[place + 1]
        shapes.append(bytes(data[start : start + length]))
        place += 2 + -(-length // BLOCK) * _BLOCK_WORDS
    return shapes, ids


def shapes_of(text: Text, corrected: np.ndarray | None = None) -> Shapes:
    """`corrected` marks the cells that a correction has replaced."""
    (shapes, ids), tags = _distinct_shapes(text), None
    if converted := with_ascii_digits(text, b"".join(shapes)):
        text, tags = converted
        shapes, ids = _distinct_shapes(text)
    if corrected is not None:
        tags = np.where(corrected, len(TAGS) - 1, 0 if tags is None else tags)
    if tags is None:
        return Shapes(text, [(shape, "") for shape in shapes], ids)
    used, ids = compact(ids * np.intp(len(TAGS)) + tags)
    keys = [(shapes[key // len(TAGS)], TAGS[key % len(TAGS)]) for key in used.tolist()]
    return Shapes(text, keys, ids.astype(np.int32))
