"""The compression around a text file, told by content: gzip, zstd, bzip2, xz, or a ZIP archive of one file."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, Any

import pyarrow as pa

from datenorm.errors import FileError

if TYPE_CHECKING:
    from zipfile import ZipFile, ZipInfo

_MAGIC = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<zstd>\x28\xb5\x2f\xfd)|(?P<bz2>BZh[1-9](?:1AY&SY|\x17rE8P\x90))"
    rb"|(?P<xz>\xfd7zXZ\x00)|(?P<zip>PK\x03\x04|PK\x05\x06)"
)
# gzip's and xz's usual level 6 would take several times as long as all the rest of the work.
LEVELS = {"gzip": 1, "zstd": 3, "bz2": 9, "xz": 1}


class DamagedError(Exception):
    """Compressed data is cut short or does not decode."""


def compression_of(file: IO[bytes]) -> str | None:
    file.seek(0)
    magic = _MAGIC.match(file.read(10))
    return magic.lastgroup if magic else None


class Decompressed:
    """The content of a file, from its start. `member` is its entry, if the file is a ZIP archive."""

    def __init__(self, file: IO[bytes], name: str, compression: str | None) -> None:
        self._compression = compression
        self.member: ZipInfo | None = None
        file.seek(0)
        self._source: Any = file
        if compression == "zip":
            import zipfile

            with self._noticing_damage():
                archive = zipfile.ZipFile(file)
                self.member = _only_member(archive, name)
                self._source = archive.open(self.member)
        elif compression == "xz":
            import lzma

            self._source = lzma.LZMAFile(file)  # noqa: SIM115
        elif compression:
            self._source = pa.CompressedInputStream(file, compression)

    def read(self, size: int) -> bytes:
        if not self._compression:
            return self._source.read(size)
        with self._noticing_damage():
            return self._source.read(size)

    @contextmanager
    def _noticing_damage(self) -> Iterator[None]:
        """Turn each codec's own errors into `DamagedError`. OS errors, which have an errno, propagate unchanged."""
        import lzma
        import zipfile
        import zlib

        try:
            yield
        except (OSError, EOFError, ValueError, lzma.LZMAError, zipfile.BadZipFile, zlib.error) as error:
            if getattr(error, "errno", None):
                raise
            raise DamagedError from error


def _only_member(archive: ZipFile, name: str) -> ZipInfo:
    import zipfile

    if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
        raise FileError(f"{name}: this is an Excel workbook or another document, not text: save it as CSV")
    # macOS adds folders and hidden files of its own to every archive.
    members = [each for each in archive.infolist() if not re.search(r"/$|(^|/)(\._|\.DS_Store$)", each.filename)]
    if len(members) != 1:
        raise FileError(f"{name}: this ZIP archive holds {len(members)} files, not one table: unpack it first")
    methods = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
    if members[0].flag_bits & 1 or members[0].compress_type not in methods:
        raise FileError(f"{name}: this ZIP archive is encrypted, or packed by a rare method: unpack it first")
    return members[0]


def compress(data: bytes, compression: str) -> bytes:
    """Compress one block. The results can be concatenated, so any thread can do this. For ZIP, use `zip_member`."""
    if compression == "xz":
        import lzma

        return lzma.compress(data, preset=LEVELS["xz"])
    if compression == "bz2":
        import bz2

        return bz2.compress(data, LEVELS["bz2"])
    return pa.Codec(compression, LEVELS[compression]).compress(data, asbytes=True)


@contextmanager
def zip_member(sink: IO[bytes], like: ZipInfo) -> Iterator[IO[bytes]]:
    """Write an archive of one file. It keeps the name and time of the input's, so that a rerun gives the same bytes."""
    import zipfile

    entry = zipfile.ZipInfo(like.filename, like.date_time)
    entry.compress_type, entry.external_attr = zipfile.ZIP_DEFLATED, like.external_attr
    with zipfile.ZipFile(_Appending(sink), "w") as archive, archive.open(entry, "w", force_zip64=True) as member:
        yield member


class _Appending:
    """Hides `seek`, as a sink may be an upload, or may hash what it is given. `zipfile` then only appends."""

    def __init__(self, sink: IO[bytes]) -> None:
        self._sink = sink

    def write(self, data: bytes) -> int:
        self._sink.write(data)
        return len(data)

    def flush(self) -> None:
        pass

    def close(self) -> None:
        pass
