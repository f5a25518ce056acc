"""Move between NumPy and Arrow by sharing buffers. `pa.array` would copy them, and import pandas."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from datenorm.tables.kernels.slices import join

# Where each row's slice of some bytes starts and ends.
Span = tuple[np.ndarray, np.ndarray]


def indices(rows: np.ndarray, valid: np.ndarray | None = None) -> pa.Array:
    validity = None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))
    return pa.Array.from_buffers(pa.from_numpy_dtype(rows.dtype), len(rows), [validity, pa.py_buffer(rows)])


def flags(array: pa.Array) -> np.ndarray:
    """Convert an Arrow boolean array, which must have no nulls, to NumPy."""
    bits = np.unpackbits(np.frombuffer(array.buffers()[1] or b"", np.uint8), bitorder="little")
    return bits[array.offset : array.offset + len(array)].view(bool)


def booleans(values: np.ndarray) -> pa.Array:
    return pa.Array.from_buffers(pa.bool_(), len(values), [None, pa.py_buffer(np.packbits(values, bitorder="little"))])


def contents(array: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The bytes of a string or binary array, and the offsets of its cells in them."""
    if not len(array):
        return np.empty(0, np.uint8), np.zeros(1, np.int32)
    _, offsets, data = array.buffers()
    offsets = np.frombuffer(offsets, np.int32, len(array) + 1, 4 * array.offset)
    return np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]], offsets - offsets[0]


def constant(text: bytes) -> pa.Scalar:
    return gather(np.frombuffer(text, np.uint8), np.array([0]), np.array([len(text)]))[0]


def strings(texts: Sequence[str]) -> pa.StringArray:
    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(len(texts), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded)))


def gather(data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> pa.BinaryArray:
    """The slices `data[start:end]`, in any order, as one binary array."""
    return binary(*join([(data, starts, ends)]))


def binary(data: np.ndarray, offsets: np.ndarray) -> pa.BinaryArray:
    return pa.Array.from_buffers(pa.binary(), len(offsets) - 1, [None, pa.py_buffer(offsets), pa.py_buffer(data)])
