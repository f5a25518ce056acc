"""Join slices of bytes."""

from collections.abc import Sequence

import numpy as np

from datenorm.jit import BufferList, Buffers, Bytes, Int32s, kernel
from datenorm.jit.primitives import copy, nth

# Some bytes, and where each row's slice of them starts and ends.
Slices = tuple[np.ndarray, np.ndarray, np.ndarray]
_OUTSIDE = -1


@kernel(nanos=350)
def _join(count: int, sources: Buffers, starts: Int32s, ends: Int32s, out: Bytes, offsets: Int32s) -> int:
    """`starts` and `ends` have all the rows of the first source, then those of the next."""
    rows, written = len(offsets) - 1, 0
    for row in range(rows):
        place, source = row, 0
        while place < count:
            data, start, end = nth(sources, source), starts[place], ends[place]
            if not (0 <= start <= end <= len(data) and written + end - start <= len(out)):
                return _OUTSIDE
            written = copy(out, written, data, start, end)
            place, source = place + rows, source + 1
        offsets[row + 1] = written
    return written


def join(slices: Sequence[Slices]) -> tuple[np.ndarray, np.ndarray]:
    """For each row in turn, its slice of each source. Returns the bytes, and the offsets of the rows in them."""
    sources, all_starts, all_ends = zip(*slices, strict=True)
    starts, ends = (np.concatenate(edges, dtype=np.int32) for edges in (all_starts, all_ends))
    out, offsets = np.empty((ends - starts).sum(), np.uint8), np.zeros(len(all_starts[0]) + 1, np.int32)
    if _join(len(starts), BufferList(sources), starts, ends, out, offsets) == _OUTSIDE:
        raise IndexError("a slice lies outside its bytes")
    return out, offsets
