"""Write a large local file straight to its disk.

An output must be on disk before it is published. To take it there through the page cache costs more processor time than
to clean it, and pushes other files out of memory.
"""

import errno
import io
import mmap
import os
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext, suppress
from typing import Any

import numpy as np

STEP = 4 << 20  # a multiple of any disk's block


def _aligned_buffer() -> np.ndarray:
    """NumPy asks for huge pages for an array this large, and a disk takes those in fewer pieces."""
    spare = np.empty(STEP + mmap.PAGESIZE, np.uint8)
    return spare[-spare.ctypes.data % mmap.PAGESIZE :][:STEP]


class DirectWriter(io.BufferedIOBase):
    """Writes the first `STEP` bytes normally, so small files cost no more. A thread writes the rest with O_DIRECT."""

    def __init__(self, file: io.FileIO) -> None:
        self._file, self._size = file, 0
        self._buffers: list[np.ndarray] = []  # the one that is being filled, and the one that is being written
        self._thread: ThreadPoolExecutor | None = None
        self._sent: Future[None] | None = None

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
        if self._thread is None:
            self._thread = ThreadPoolExecutor(1)
            self._buffers = [_aligned_buffer(), _aligned_buffer()]
            self._bypass_cache(True)
        self._buffers[0][at : at + len(part)] = part
        if at + len(part) == STEP:
            self._wait()
            self._sent = self._thread.submit(self._put, self._buffers[0])
            self._buffers.reverse()

    def _wait(self) -> None:
        sent, self._sent = self._sent, None
        if sent:
            sent.result()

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
        with self._file, self._thread or nullcontext():
            self._wait()
            if self._buffers:
                self._put(self._buffers[0][: self._size % STEP])
                self._buffers = []
