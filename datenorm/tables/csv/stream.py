"""What is wrapped around the text of a CSV file: compression, a byte order mark, a wide encoding."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from datenorm.errors import FileError
from datenorm.tables.csv.encoding import BOMS, WIDE, guesses, scannable
from datenorm.tables.protocol import Opener

COMPRESSIONS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd"}
# gzip's usual level 6 would take several times as long as all the rest of the work.
LEVELS = {"gzip": 1, "zstd": 3}
NOT_TEXT = {
    b"PK\x03\x04": "a ZIP archive or an Excel workbook",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"PAR1\x15": "a Parquet file",
    b"%PDF-": "a PDF document",
}


@dataclass(frozen=True)
class Wrapping:
    compression: str | None = None
    bom: bytes = b""
    # An encoding that cannot be scanned as bytes, such as UTF-16. Its text is handled as UTF-8, which loses nothing.
    transcoded: str | None = None

    def wrap(self, buffers: list[Any], *, first: bool) -> list[Any]:
        """Turn text back into bytes of the file. Compressed blocks may simply be joined, so any thread can do this."""
        if self.transcoded:
            buffers = [b"".join(buffers).decode("utf-8", "surrogatepass").encode(self.transcoded, "surrogatepass")]
        if first:
            buffers = [self.bom, *buffers]
        if self.compression:
            buffers = [pa.Codec(self.compression, LEVELS[self.compression]).compress(b"".join(buffers), asbytes=True)]
        return [buffer for buffer in buffers if len(buffer)]


class TextStream:
    """Reads the text inside a wrapping."""

    def __init__(self, file: Any, name: str, wrapping: Wrapping) -> None:
        self._file, self._name, self._wrapping = file, name, wrapping
        self._size = file.seek(0, 2)
        file.seek(0)
        self._source = pa.CompressedInputStream(file, wrapping.compression) if wrapping.compression else file
        self._decoder = wrapping.transcoded and codecs.getincrementaldecoder(wrapping.transcoded)("surrogatepass")
        self._source.read(len(wrapping.bom))
        self.ended = False

    @property
    def progress(self) -> float:
        return self._file.tell() / max(self._size, 1)

    def read(self, size: int) -> bytes:
        try:
            data = self._source.read(size)
            self.ended = len(data) < size
            if self._decoder:
                data = self._decoder.decode(data, self.ended).encode("utf-8", "surrogatepass")
        except UnicodeError:
            raise self._damaged(f"{self._wrapping.transcoded} text") from None
        except OSError as error:
            if error.errno or not self._wrapping.compression:
                raise
            raise self._damaged(f"{self._wrapping.compression} data") from None
        return data

    def _damaged(self, what: str) -> FileError:
        """Read again in small steps, to name the line."""
        line = 1
        self._file.seek(0)
        compression = self._wrapping.compression
        source = pa.CompressedInputStream(self._file, compression) if compression else self._file
        try:
            while data := source.read(4096):
                line += data.count(b"\n")
        except OSError:
            pass
        return FileError(f"{self._name}: after line {line:,}: the {what} is cut short or damaged; copy the file again")


@contextmanager
def open_text(opener: Opener, name: str, wrapping: Wrapping) -> Iterator[TextStream]:
    with opener() as file:
        yield TextStream(file, name, wrapping)


def find_wrapping(opener: Opener, name: str, encoding: str | None) -> tuple[Wrapping, str | None]:
    """The wrapping, by content rather than by name, and the encoding of the text inside if that is known by now."""
    with opener() as file:
        magic = file.read(4)
        wrapping = Wrapping(next((codec for mark, codec in COMPRESSIONS.items() if magic.startswith(mark)), None))
        start = TextStream(file, name, wrapping).read(4096)
    for mark, what in NOT_TEXT.items():
        if start.startswith(mark):
            raise FileError(f"{name}: this is {what}, not text: save it as CSV, or correct its name")
    bom = next((bom for bom in BOMS if start.startswith(bom)), b"")
    if bom:
        encoding = BOMS[bom]
    elif encoding in (None, "utf-16", "utf-32") and start.count(0) > len(start) // 8:
        encoding = next(iter(guesses(start, WIDE)), None)
        if encoding is None:
            raise FileError(f"{name}: this is binary data, not text: save it as CSV, or state its encoding")
    elif encoding in ("utf-16", "utf-32", "utf-8-sig"):
        # These codecs would write a byte order mark before every block.
        encoding = "utf-8" if encoding == "utf-8-sig" else f"{encoding}-le"
    if encoding and not scannable(encoding):
        return replace(wrapping, bom=bom, transcoded=encoding), "utf-8"
    return replace(wrapping, bom=bom), encoding
