"""Take a local file's fingerprint from the reads that are made of it anyway, which saves reading it once more."""

import io
import threading
from typing import BinaryIO, cast

from datenorm.lake.storage.place import BLOCK, Fingerprinter, Place


class HashedFile:
    """A read that reaches past the bytes hashed so far, with no gap before it, adds its new bytes to the hash."""

    def __init__(self, place: Place) -> None:
        self._path, self._hashed, self._lock = place.path, Fingerprinter(), threading.Lock()

    def open(self) -> BinaryIO:
        return cast(BinaryIO, _Reader(io.FileIO(self._path), self))

    def add(self, start: int, data: bytes) -> None:
        with self._lock:
            if start <= self._hashed.size < start + len(data):
                self._hashed.write(memoryview(data)[self._hashed.size - start :])

    def fingerprint(self) -> str:
        """It reads whatever has not been read."""
        with self.open() as file:
            file.seek(self._hashed.size)
            while file.read(BLOCK):
                pass
        return self._hashed.fingerprint


class _Reader(io.BufferedReader):
    def __init__(self, raw: io.FileIO, hashed: HashedFile) -> None:
        super().__init__(raw)
        self._hashed = hashed

    def read(self, size: int | None = -1, /) -> bytes:
        start, data = self.tell(), super().read(size)
        self._hashed.add(start, data)
        return data
