"""Write a large local file without piling it up in memory."""

import io
import os
from contextlib import suppress
from typing import Any

STEP = 32 << 20


class SteadyWriter(io.BufferedWriter):
    """Hands its bytes to the disk as it goes. The closing sync is then short, and the page cache reuses its pages."""

    _unsent = 0

    def write(self, data: Any, /) -> int:
        written = super().write(data)
        self._unsent += written
        if self._unsent >= STEP and hasattr(os, "posix_fadvise"):
            self._unsent = 0
            with suppress(OSError):  # it is only advice, which some filesystems refuse
                os.posix_fadvise(self.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        return written
