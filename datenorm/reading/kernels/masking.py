"""Find the shapes of a chunk of cells: their bytes with every digit masked."""

from typing import NamedTuple

import numpy as np

from datenorm.jit import Buffers, Bytes, Int32s, Int64s, kernel
from datenorm.jit.primitives import BLOCK, mask_digits
from datenorm.reading.kernels.counting import compact
from datenorm.reading.kernels.text import TAGS, ZERO, Text, cell_at, evenly_spaced, with_ascii_digits

# A shape is kept as its number, its length, how many cells have it, and its bytes in blocks padded with zeros.
_NUMBER, _LENGTH, _CELLS, _BYTES = range(4)
_BLOCK_WORDS = BLOCK // 8
_A, _B, _C, _D = 0x2545F4914F6CDD1D, 0x5851F42D4C957F2D, 0x369DEA0F31A53F85, 0x27BB2EE687B0B0FD  # they scramble
_POSITIVE = 2**63 - 1
_FULL = -1
_FEW, _FIRST_LOOK = 32, 8  # cells


class Shapes(NamedTuple):
    text: Text  # with all digits in ASCII
    keys: list[tuple[bytes, str]]  # each distinct shape, and its tag
    ids: np.ndarray  # for each cell
    counts: list[int]  # the cells of each shape


def _hash_block(words: Int64s, at: int, hashed: int) -> int:
    hashed = ((words[at] ^ hashed) * _A + words[at + 1] * _B + words[at + 2] * _C + words[at + 3] * _D) & _POSITIVE
    return hashed >> 32 ^ hashed >> 51


def _write_shape(data: Bytes, start: int, stop: int, words: Int64s, raw: Bytes, shape: int) -> tuple[int, int]:
    """Returns where it ends in `words`, and its hash. The first block stands apart, as most cells have no other."""
    words[shape + _LENGTH], place = stop - start, shape + _BYTES
    mask_digits(raw, 8 * place, data, start, stop)
    hashed = _hash_block(words, place, stop - start)
    while stop - start > BLOCK:
        start, place = start + BLOCK, place + _BLOCK_WORDS
        mask_digits(raw, 8 * place, data, start, stop)
        hashed = _hash_block(words, place, hashed)
    return place + _BLOCK_WORDS, hashed


def _block_differs(words: Int64s, one: int, other: int) -> int:
    different = (words[one] ^ words[other]) | (words[one + 1] ^ words[other + 1])
    return different | (words[one + 2] ^ words[other + 2]) | (words[one + 3] ^ words[other + 3])


def _same(words: Int64s, shape: int, other: int, end: int) -> bool:
    """Whether a known shape is the other, which ends at `end`."""
    ours, theirs = shape + _BYTES, other + _BYTES
    different = (words[shape + _LENGTH] ^ words[other + _LENGTH]) | _block_differs(words, ours, theirs)
    while theirs + _BLOCK_WORDS < end and not different:
        ours, theirs = ours + _BLOCK_WORDS, theirs + _BLOCK_WORDS
        different = _block_differs(words, ours, theirs)
    return not different


@kernel(nanos=3000)
def _find_shapes(
    size: int, buffers: Buffers, places: Int64s, viewed: int, table: Int32s, words: Int64s, raw: Bytes, ids: Int32s
) -> int:
    """Number each cell's shape. Returns how many shapes there are, or `_FULL` if `table` or `words` is too small.

    `words` gets where the shapes end, and then each in turn. `table` is a hash table of where they start.
    `raw` is the memory of `words`, as bytes.
    """
    count, free = 0, 1
    for row in range(size):
        data, start, stop = cell_at(buffers, places, viewed, row)
        if 8 * (free + _BYTES) + stop - start + BLOCK > 8 * len(words) or 4 * count > len(table):
            return _FULL
        # The shape is written after the known ones, and stays there only if it is new.
        end, hashed = _write_shape(data, start, stop, words, raw, free)
        slot = hashed & (len(table) - 1)
        while table[slot] and not _same(words, table[slot], free, end):
            slot = (slot + 1) & (len(table) - 1)
        if not table[slot]:
            table[slot], words[free + _NUMBER], words[free + _CELLS] = free, count, 0
            count, free = count + 1, end
        shape = table[slot]
        ids[row] = words[shape + _NUMBER]
        words[shape + _CELLS] += 1
    words[0] = free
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
    """Whether all cells have the same shape. A quick vectorised test, which may give a false negative."""
    if not (spaced := evenly_spaced(text)):
        return False
    data, _, step = spaced
    if len(data) != text.size * step or _differs(_FIRST_LOOK * step, data, step):
        return False
    even = text.viewed or (np.diff(text.places) == step).all()  # a view's length is among the bytes compared
    return even and not _differs(len(data) - step, data, step)


def _distinct_shapes(text: Text) -> tuple[list[bytes], np.ndarray, list[int]]:
    if text.size > _FEW and _has_one_shape(text):
        return _distinct_shapes(text._replace(size=1))[0], np.zeros(text.size, np.int32), [text.size]
    ids, count, room = np.empty(text.size, np.int32), _FULL, 1 << 8
    while count == _FULL:
        room *= 16
        table, words = np.zeros(min(room, 8 << text.size.bit_length()), np.int32), np.empty(2 * room, np.int64)
        count = _find_shapes(*text, table, words, words.view(np.uint8), ids)
    shapes, counts, numbers, data, shape = [], [], words.data, words[: words[0]].tobytes(), 1
    for _ in range(count):
        start, length = 8 * (shape + _BYTES), numbers[shape + _LENGTH]
        shapes.append(data[start : start + length])
        counts.append(numbers[shape + _CELLS])
        shape += _BYTES + (-(-length // BLOCK) or 1) * _BLOCK_WORDS
    return shapes, ids, counts


def shapes_of(text: Text, corrected: np.ndarray | None = None) -> Shapes:
    """`corrected` marks the cells that a correction has replaced."""
    (shapes, ids, counts), tags = _distinct_shapes(text), None
    if converted := with_ascii_digits(text, b"".join(shapes)):
        text, tags = converted
        shapes, ids, counts = _distinct_shapes(text)
    if corrected is not None:
        tags = np.where(corrected, len(TAGS) - 1, 0 if tags is None else tags)
    if tags is None:
        return Shapes(text, [(shape, "") for shape in shapes], ids, counts)
    used, ids, counted = compact(ids * len(TAGS) + tags)
    keys = [(shapes[key // len(TAGS)], TAGS[key % len(TAGS)]) for key in used.tolist()]
    return Shapes(text, keys, ids, counted.tolist())
