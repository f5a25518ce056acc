"""A stream as an input, and a stream as the output."""

import io
import os
import select
import stat
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import IO, Any, BinaryIO

from datenorm.errors import FileError
from datenorm.lake.storage.access import Access
from datenorm.lake.storage.place import Fingerprinter, Place, Stat
from datenorm.tables.compression import DamagedError, Decompressed, compression_of
from datenorm.tables.content import START_BYTES, as_text, looks_like_json_lines
from datenorm.tables.formats import JSONL, identify

STDIN = "stdin"
_BLOCK = 1 << 20
_SUFFIXES = {None: "", "gzip": ".gz", "zstd": ".zst", "bz2": ".bz2", "xz": ".xz", "zip": ".zip"}


@dataclass
class _Copy:
    """The stream's copy on disk. It has no name to reopen it by, so its readers share one handle and a lock."""

    file: IO[bytes]
    stat: Stat
    lock: threading.Lock = field(default_factory=threading.Lock)


class _Cursor(io.RawIOBase):
    def __init__(self, copy: _Copy) -> None:
        self._copy, self._position = copy, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._copy.stat.size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        file: Any = self._copy.file
        with self._copy.lock:
            file.seek(self._position)
            count = file.readinto(buffer)
        self._position += count
        return count


@dataclass(frozen=True)
class Piped(Place):
    """Piped input. It has the path of the file that the caller says it stands for, or else the path `stdin`."""

    copy: _Copy = field(kw_only=True, repr=False, compare=False)

    @property
    def is_nameless(self) -> bool:
        return self.path == STDIN

    @property
    def local(self) -> bool:
        return super().local and not self.is_nameless

    @property
    def url(self) -> str:
        return STDIN if self.is_nameless else super().url

    @property
    def file_name(self) -> str:
        if not self.is_nameless:
            return self.url.rpartition("/")[2]
        with self.open() as file:
            return f"{STDIN}.{identify(self.name, self.open) or 'csv'}{_SUFFIXES[compression_of(file)]}"

    def stat(self, listed: dict[str, Any] | None = None) -> Stat:
        return self.copy.stat

    def fingerprint(self) -> str:
        return self.copy.stat.stamp

    def open(self) -> BinaryIO:
        return io.BufferedReader(_Cursor(self.copy))


def _access(stream: IO[bytes]) -> Access:
    """A private file stays private when it comes by `<`."""
    with suppress(io.UnsupportedOperation):
        if stat.S_ISREG((found := os.fstat(stream.fileno())).st_mode):
            return Access.of(found)
    return Access()


def _drain(stream: IO[bytes], sink: Fingerprinter) -> None:
    while (block := stream.read(_BLOCK)) != b"":
        if block is None:  # a pipe that does not block has nothing yet, which is not its end
            select.select([stream], [], [])
        else:
            sink.write(block)


def _holds_json_lines(copy: _Copy) -> bool:
    """Whether the content looks like JSON Lines. That format is normally known by a suffix, which stdin lacks."""
    with suppress(FileError, DamagedError), io.BufferedReader(_Cursor(copy)) as file:
        return looks_like_json_lines(as_text(Decompressed(file, STDIN, compression_of(file)).read(START_BYTES)))
    return False


@contextmanager
def spooled(stream: IO[bytes], name: str | None = None) -> Iterator[Piped]:
    """Copy a stream to disk, since its last row may decide how its first is read.

    The file is in no folder, so nobody else can open it, and it goes with the process however that ends.
    """
    place = Place.of(name) if name else Place(None, STDIN, STDIN)
    with tempfile.TemporaryFile() as file:
        sink = Fingerprinter(file)
        try:
            _drain(stream, sink)
            file.flush()
        except OSError as error:
            with suppress(OSError):  # closing tries the failed write again
                file.close()
            fault = f"it cannot be copied to {tempfile.gettempdir()} ({error.strerror})"
            raise FileError(f"{STDIN}: {fault}: set TMPDIR to a folder with room for all of it") from error
        if not sink.size:
            raise FileError(f"{STDIN}: it has 0 bytes: check the command that feeds it")
        copy = _Copy(file, Stat(sink.fingerprint, sink.size, 0, _access(stream)))
        shown = f"{STDIN}.{JSONL.name}" if not name and _holds_json_lines(copy) else place.name
        yield Piped(place.remote, place.path, shown, copy=copy)


class Outlet(Fingerprinter):
    """Where a table is streamed to. It remembers its own fault, which would otherwise be blamed on the input."""

    def __init__(self, stream: BinaryIO) -> None:
        super().__init__(stream)
        self.is_terminal = stream.isatty()
        self.fault: OSError | None = None

    def write(self, data: Any) -> int:
        if self.fault:  # a writer that is closed after the fault still sends its footer
            return len(data)
        try:
            return super().write(data)
        except OSError as error:
            self.fault = error
            raise
