"""Decode a column of a row group only once it is asked for, on the thread that asks."""

import io
import weakref
from collections.abc import Callable, Collection, Iterator, Mapping
from threading import Lock
from typing import IO

import pyarrow as pa

from datenorm.tables.parquet.footer import refusing_damage

# Starts to read a field of a row group, in batches of so many rows.
Start = Callable[[str, int], Iterator[pa.RecordBatch]]


class SharedFile:
    """One open file for all threads. It closes when garbage-collected, as a batch may outlive its iterator."""

    def __init__(self, file: IO[bytes]) -> None:
        weakref.finalize(self, file.close)
        self._file, self._lock, self.size = file, Lock(), file.seek(0, io.SEEK_END)

    def read_at(self, start: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(start)
            return self._file.read(size)


class Cursor(io.RawIOBase):
    """A reader's own position in a shared file."""

    def __init__(self, file: SharedFile) -> None:
        self._file, self._position = file, 0

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        self._position = offset + (0, self._position, self._file.size)[whence]
        return self._position

    def read(self, size: int = -1, /) -> bytes:
        data = self._file.read_at(self._position, size)
        self._position += len(data)
        return data


class _Stream:
    def __init__(self) -> None:
        self.lock, self.step = Lock(), 0
        self.batches: Iterator[pa.RecordBatch] | None = None


class GroupDecoder:
    """Decodes a row group in batches ("steps"). Arrow reads sequentially, so a step decodes earlier ones first."""

    def __init__(self, name: str, number: int, rows: int, steps: int, start: Start) -> None:
        self._name, self._number, self._rows, self._start = name, number, rows, start
        self._size = -(-rows // steps)
        self._streams: dict[str, _Stream] = {}
        self._in_use = weakref.WeakValueDictionary[int, Decoded]()

    @property
    def steps(self) -> int:
        return -(-self._rows // self._size)

    def rows(self, step: int) -> int:
        return min(self._size, self._rows - step * self._size)

    def columns(self, step: int, paths: Collection[str]) -> Decoded:
        """Call it for each step in turn."""
        self._in_use[step] = decoded = Decoded(self, step, paths)
        return decoded

    def decode(self, path: str, step: int) -> None:
        stream = self._streams.setdefault(path, _Stream())
        with stream.lock, refusing_damage(self._name):
            while stream.step <= step:
                # An error leaves `stream.batches` as None, so the next thread starts over and gets the same error.
                batches, stream.batches = stream.batches, None
                if batches is None:
                    batches, stream.step = self._start(path, self._size), 0
                batch = next(batches, None)
                if batch is None or len(batch) != self.rows(stream.step):
                    raise ValueError(f"column {path!r} lacks some of the rows of row group {self._number}")
                if (decoded := self._in_use.get(stream.step)) is not None:
                    decoded.arrays[path] = batch.column(0)
                stream.step += 1
                stream.batches = batches if stream.step < self.steps else None


class Decoded(Mapping[str, pa.Array]):
    """The columns of one batch. A nested field maps to its branch, as `nested.py` defines it."""

    def __init__(self, decoder: GroupDecoder, step: int, paths: Collection[str]) -> None:
        self._decoder, self._step, self._paths = decoder, step, paths
        self.arrays: dict[str, pa.Array] = {}

    def __getitem__(self, path: str) -> pa.Array:
        if path not in self.arrays and path in self._paths:
            self._decoder.decode(path, self._step)
        return self.arrays[path]

    def __contains__(self, path: object) -> bool:
        return path in self._paths

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)
