"""Write a large local file straight to its disk.

An output must be on disk before it is published. To take it there through the page cache costs more processor time than
to clean it, and pushes other files out of memory.
"""

import errno
import io
import mmap
import os
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import numpy as np

STEP = 4 << 20  # a multiple of any disk's block
_QUEUED = 4  # steps that may wait for the disk
_FLUSH_STEPS = 16


def sync_file(descriptor: int) -> None:
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # the filesystem has no such thing
            raise


def _aligned_buffer() -> np.ndarray:
    """NumPy asks for huge pages for an array this large, and a disk takes those in fewer pieces."""
    spare = np.empty(STEP + mmap.PAGESIZE, np.uint8)
    return spare[-spare.ctypes.data % mmap.PAGESIZE :][:STEP]


class DirectWriter(io.BufferedIOBase):
    """Writes the first `STEP` bytes normally, so small files cost no more. A thread writes the rest with O_DIRECT."""

    def __init__(self, file: io.FileIO) -> None:
        self._file, self._size = file, 0
        self._filling: np.ndarray | None = None
        self._sent: deque[tuple[Future[None], np.ndarray]] = deque()
        self._flushed: Future[None] | None = None
        self._writer, self._flusher = ThreadPoolExecutor(1), ThreadPoolExecutor(1)  # they start with their first task

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._size

    def write(self, data: Any, /) -> int:
        left = whole = np.frombuffer(data, np.uint8)
        while len(left):
            at = self._size % STEP
            part, left = left[: STEP - at], left[STEP - at :]
            if self._size < STEP:
                self._put(part)
            else:
                self._stage(part, at)
            self._size += len(part)
        return len(whole)

    def _stage(self, part: np.ndarray, at: int) -> None:
        if self._filling is None:
            self._filling = _aligned_buffer()
            self._bypass_cache(True)
        self._filling[at : at + len(part)] = part
        if at + len(part) == STEP:
            self._sent.append((self._writer.submit(self._put, self._filling), self._filling))
            self._filling = self._free_buffer() if len(self._sent) > _QUEUED else _aligned_buffer()
            if self._size // STEP % _FLUSH_STEPS == 0:
                self._flush_ahead()

    def _free_buffer(self) -> np.ndarray:
        """Wait for the oldest write."""
        written, buffer = self._sent.popleft()
        written.result()
        return buffer

    def _flush_ahead(self) -> None:
        """Keep the disk emptying its own cache, which the sync before publishing would otherwise have to wait for."""
        if self._flushed is None or self._flushed.done():
            self._check_flush()
            self._flushed = self._flusher.submit(sync_file, self._file.fileno())

    def _check_flush(self) -> None:
        """A failed write is reported to one sync only, so its error must not be dropped."""
        if self._flushed:
            self._flushed.result()

    def _bypass_cache(self, bypass: bool) -> bool:
        """Turn O_DIRECT on or off, and return whether it changed. Only Linux has it, and not on every filesystem."""
        if hasattr(os, "O_DIRECT"):
            import fcntl

            with suppress(OSError):
                flags = fcntl.fcntl(self._file, fcntl.F_GETFL)
                fcntl.fcntl(self._file, fcntl.F_SETFL, flags | os.O_DIRECT if bypass else flags & ~os.O_DIRECT)
                return bool(flags & os.O_DIRECT) != bypass
        return False

    def _put(self, data: np.ndarray) -> None:
        while len(data):
            try:
                data = data[self._file.write(data.data) :]
            except OSError as error:
                # A direct write must be of whole blocks, which the file's end or a write that was cut short is not.
                if error.errno != errno.EINVAL or not self._bypass_cache(False):
                    raise

    def close(self) -> None:
        if self.closed:
            return
        super().close()
        with self._file, self._writer, self._flusher:
            while self._sent:
                self._free_buffer()
            if self._filling is not None:
                self._put(self._filling[: self._size % STEP])
                self._filling = None
            self._check_flush()
