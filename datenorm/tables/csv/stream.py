"""What is wrapped around the text of a CSV or JSON Lines file: compression, a byte order mark, a wide encoding."""

import codecs
import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, Any, BinaryIO, Protocol, cast

from msgspec import Struct

from datenorm.errors import FileError
from datenorm.tables.compression import DamagedError, Decompressed, compress, compression_of, zip_member
from datenorm.tables.content import BOMS, JSON_REMEDY, as_text, other_kind, wide_encoding
from datenorm.tables.csv.encoding import scannable
from datenorm.tables.formats import CSV
from datenorm.tables.protocol import Change, Format, Opener, Table, Writer

if TYPE_CHECKING:
    from zipfile import ZipInfo


class Wrapping(Struct, frozen=True):
    compression: str | None = None
    member: ZipInfo | None = None  # the file inside a ZIP archive
    bom: bytes = b""
    # An encoding that cannot be scanned as bytes, such as UTF-16. Its text is handled as UTF-8, which loses nothing.
    transcoded: str | None = None

    def wrap(self, buffers: list[Any], *, first: bool) -> list[Any]:
        """Turn text back into bytes of the file, or of its ZIP member. Any thread can do this."""
        if self.transcoded:
            buffers = [b"".join(buffers).decode("utf-8", "surrogatepass").encode(self.transcoded, "surrogatepass")]
        if first:
            buffers = [self.bom, *buffers]
        if self.compression and not self.member:
            buffers = [compress(b"".join(buffers), self.compression)]
        return [buffer for buffer in buffers if len(buffer)]


class _TextTable(Table, Protocol):
    wrapping: Wrapping


class TextWriter[TextTable: _TextTable](Writer[TextTable]):
    """Puts the ZIP archive, if the input has one, around what is written."""

    def __init__(self, table: TextTable, sink: BinaryIO, changes: Sequence[Change]) -> None:
        self._archive = ExitStack()
        if member := table.wrapping.member:
            sink = cast(BinaryIO, self._archive.enter_context(zip_member(sink, member)))
        super().__init__(table, sink, changes)

    def finish(self) -> None:
        self._archive.close()

    def close(self) -> None:
        # After a failure the sink may be broken, and the first error is the one to report.
        with suppress(OSError, ValueError):
            self._archive.close()


class TextStream:
    """Reads the text inside a wrapping."""

    def __init__(self, file: Any, name: str, wrapping: Wrapping) -> None:
        self._file, self._name, self._wrapping = file, name, wrapping
        self._size = file.seek(0, 2)
        try:
            self.source = Decompressed(file, name, wrapping.compression)
            self.source.read(len(wrapping.bom))
        except DamagedError:
            raise self._damaged(f"{wrapping.compression} data") from None
        self._decoder = wrapping.transcoded and codecs.getincrementaldecoder(wrapping.transcoded)("surrogatepass")
        self.ended = False

    @property
    def progress(self) -> float:
        return self._file.tell() / max(self._size, 1)

    def read(self, size: int) -> bytes:
        try:
            data = self.source.read(size)
            self.ended = len(data) < size
            if self._decoder:
                data = self._decoder.decode(data, self.ended).encode("utf-8", "surrogatepass")
        except UnicodeError:
            raise self._damaged(f"{self._wrapping.transcoded} text") from None
        except DamagedError:
            raise self._damaged(f"{self._wrapping.compression} data") from None
        return data

    def read_ahead(self, size: int) -> Callable[[bytes], bytes]:
        """Like `read`, but returns a function: call it with the previous block's unused tail to get tail + data.

        A plain local file is read only at that call, tail included, which saves one copy of the block.
        """
        if self._wrapping.compression or self._decoder or not isinstance(self._file, io.BufferedReader):
            data = self.read(size)
            return lambda before: before + data
        start = self._file.tell()
        stop = self._file.seek(max(min(start + size, self._size), start))
        self.ended = stop - start < size

        def after(before: bytes) -> bytes:
            # A caller may have put a line end of its own before the text.
            again = len(before) if len(before) <= start - len(self._wrapping.bom) else 0
            place = self._file.tell()
            self._file.seek(start - again)
            data = self._file.read(again + stop - start)
            self._file.seek(place)
            return data if again else before + data

        return after

    def _damaged(self, what: str) -> FileError:
        """Read again in small steps, to name the line."""
        line = 1
        with suppress(DamagedError):
            source = Decompressed(self._file, self._name, self._wrapping.compression)
            while data := source.read(4096):
                line += data.count(b"\n")
        return FileError(f"{self._name}: after line {line:,}: the {what} is cut short or damaged; copy the file again")


@contextmanager
def open_text(opener: Opener, name: str, wrapping: Wrapping) -> Iterator[TextStream]:
    with opener() as file:
        yield TextStream(file, name, wrapping)


def find_wrapping(
    opener: Opener, name: str, encoding: str | None, expected: Format = CSV
) -> tuple[Wrapping, str | None]:
    """The wrapping, by content rather than by name, and the encoding of the text inside if that is known by now."""
    with opener() as file:
        compression = compression_of(file)
        text = TextStream(file, name, Wrapping(compression))
        start = text.read(4096)
    bom = next((bom for bom in BOMS if start.startswith(bom)), b"")
    if bom:
        encoding = BOMS[bom]
    elif encoding in (None, "utf-16", "utf-32"):
        # The codecs without a byte order would write a byte order mark before every block.
        encoding = wide_encoding(start) or (encoding and f"{encoding}-le")
    elif encoding == "utf-8-sig":
        encoding = "utf-8"
    kind = other_kind(start, as_text(start, encoding))
    if kind and expected is not CSV and not kind.startswith("JSON"):
        raise FileError(f"{name}: this is {kind}, not JSON Lines: correct its name")
    if kind and expected is CSV:
        remedy = JSON_REMEDY if kind.startswith("JSON") else "save it as CSV, or correct its name"
        raise FileError(f"{name}: this is {kind}, not a table of delimited text: {remedy}")
    if encoding and not scannable(encoding):
        return Wrapping(compression, text.source.member, bom, transcoded=encoding), "utf-8"
    return Wrapping(compression, text.source.member, bom), encoding
