"""A path on any filesystem that fsspec knows, and the few things that are done with one."""

import json
import os
import posixpath
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import xxhash

from datenorm.errors import DatenormError, FileError, UsageError, require_extra
from datenorm.lake.storage.access import Access

FORMAT_VERSION = 2  # of report.json and the ledger
_BLOCK = 1 << 20
_SECRET_NAME = re.compile(r"secret|token|password|credential|key(_id)?$|connection_string", re.IGNORECASE)


def public_name(url: str | os.PathLike[str]) -> str:
    """A path or URL without its user, password and signed query."""
    # A password may hold `/` or `@`, but does not look like a port.
    bare = re.sub(r"://(?:[^/@:]*:(?!\d+/)[^@]*@)?(?:[^/]*@)?", "://", os.fspath(url))
    return re.sub(r"(://[^?]*)\?[^=/]*=.*", r"\1", bare)


def digest(value: Any) -> str:
    return xxhash.xxh3_64_hexdigest(json.dumps(value, sort_keys=True).encode())


def is_transient(error: BaseException) -> bool:
    """Whether storage failed, so that the same work may succeed later."""
    lasting = (FileNotFoundError, PermissionError, IsADirectoryError, NotADirectoryError, FileExistsError)
    network = type(error).__module__.startswith(("botocore", "aiobotocore", "aiohttp"))
    return network or (isinstance(error, OSError) and not isinstance(error, lasting))


def _secrets(settings: Any) -> Iterator[str]:
    for name, value in settings.items():
        if isinstance(value, dict):
            yield from _secrets(value)
        elif isinstance(value, str) and len(value) > 3 and _SECRET_NAME.search(name):
            yield value


class Stat(NamedTuple):
    stamp: str  # differs whenever the content may
    size: int
    modified: float
    access: Access = Access()


@dataclass(frozen=True)
class Place:
    """A local file is handled without fsspec, whose import would add a tenth to the time of a small job."""

    remote: Any = field(repr=False, compare=False)  # its filesystem, or None. Like the path, it may hold secrets
    path: str = field(repr=False)  # absolute, so that it means the same on a worker
    name: str  # as the user gave it, without secrets

    @classmethod
    def of(cls, url: str | os.PathLike[str], storage_options: dict[str, Any] | None = None) -> "Place":
        text, name = os.fspath(url), public_name(url)
        if not text:
            raise UsageError("a path is empty: give a file or a folder, or . for this one")
        protocol = text.partition("://")[0] if "://" in text else "file"
        if protocol == "file":
            path = os.path.abspath(os.path.expanduser(re.sub("^file:(//)?", "", text)))  # noqa: PTH100, PTH111
            return cls(None, Path(path).as_posix(), name.rstrip("/") or name)
        import fsspec

        options = dict(storage_options or {})
        if protocol in ("s3", "s3a"):
            require_extra("s3", name)
            if name != text:
                raise UsageError(f"{name}: keep keys out of the URL: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
            options["use_listings_cache"] = False
        try:
            fs, path = fsspec.core.url_to_fs(text, **options)
        except (ImportError, ValueError):
            raise UsageError(f"{name}: no installed filesystem reads this URL: see fsspec's list of them") from None
        except OSError as error:
            raise FileError(f"{name}: cannot connect ({type(error).__name__}): check the address") from error
        return cls(None if getattr(fs, "local_file", False) else fs, path.rstrip("/"), name.rstrip("/"))

    def __truediv__(self, relative: str) -> "Place":
        return replace(
            self,
            path=posixpath.join(self.path, relative),
            name=posixpath.join("" if self.name == "." else self.name, relative),
        )

    @property
    def parent(self) -> "Place":
        name = posixpath.dirname(self.name) if posixpath.basename(self.name) not in ("", "..") else self.path
        return replace(self, path=posixpath.dirname(self.path), name=name)

    @property
    def local(self) -> bool:
        return self.remote is None

    @property
    def fs(self) -> Any:
        import fsspec

        return self.remote or fsspec.filesystem("file")

    @property
    def url(self) -> str:
        return self.path if self.local else public_name(self.fs.unstrip_protocol(self.path))

    @property
    def real(self) -> str:
        """The same for all the names of one file."""
        return os.path.realpath(self.path) if self.local else self.url

    def stat(self, listed: dict[str, Any] | None = None) -> Stat:
        """`listed` is this file's entry in a listing, which saves a request."""
        if self.local:
            # Unlike fsspec's, these times are exact, and `cp -p` cannot hide a change from ctime.
            found = Path(self.path).stat()
            stamp = f"{found.st_size}:{found.st_mtime_ns}:{found.st_ctime_ns}"
            return Stat(stamp, found.st_size, found.st_mtime, Access.of(found))
        if listed is None:
            self.fs.invalidate_cache(self.path)
        info = listed or self.fs.info(self.path)
        when = next((info[key] for key in ("LastModified", "last_modified", "mtime", "created") if info.get(key)), 0)
        modified = when.timestamp() if hasattr(when, "timestamp") else when if isinstance(when, int | float) else 0
        # With neither a tag nor a time, nothing but the content shows a change.
        version = info.get("ETag") or info.get("etag") or when or time.strftime("%F")
        return Stat(f"{info['size']}:{version}", info["size"] or 0, modified)

    def exists(self) -> bool:
        # fsspec's own `exists` takes a storage fault for a missing file.
        try:
            self.stat()
        except (FileNotFoundError, NotADirectoryError):
            return False
        return True

    def open(self) -> BinaryIO:
        # Parquet is read in scattered pieces, which reading ahead would fetch many times over.
        return Path(self.path).open("rb") if self.local else self.fs.open(self.path, "rb", cache_type="none")

    def create(self, access: Access | None = None) -> BinaryIO:
        if not self.local:
            return self.fs.open(self.path, "wb")
        if access:
            Path(self.path).touch(access.mode)
            access.restrict(self.path)
        return Path(self.path).open("wb")

    def read(self) -> bytes:
        return Path(self.path).read_bytes() if self.local else self.fs.cat_file(self.path)

    def write(self, data: bytes) -> None:
        if self.local:
            Path(self.path).write_bytes(data)
        else:
            self.fs.pipe_file(self.path, data)

    def read_json(self) -> dict[str, Any]:
        """A stored document. Raises ValueError if it is damaged."""
        document = json.loads(self.read())
        if not isinstance(document, dict) or not isinstance(document.get("format_version"), int):
            raise ValueError("`format_version` is missing or not a number")
        if document["format_version"] > FORMAT_VERSION:
            raise FileError(
                f"{self.name} has format {document['format_version']}, of a later release: upgrade datenorm"
            )
        return document

    def make_folder(self) -> None:
        """Object stores have no folders, and there the call would create a bucket."""
        if self.local:
            Path(self.path).mkdir(parents=True, exist_ok=True)
        elif "s3" not in self.fs.protocol:
            self.fs.makedirs(self.path, exist_ok=True)

    def move(self, target: "Place") -> None:
        """Replace `target` in one step: a reader finds the old file or the new one."""
        if self.local:
            Path(self.path).replace(target.path)
        elif "s3" in self.fs.protocol:
            self.fs.cp_file(self.path, target.path)  # the original goes with its staging folder
        else:
            self.fs.mv(self.path, target.path)

    def remove(self) -> None:
        with suppress(FileNotFoundError):
            (os.remove if self.local else self.fs.rm_file)(self.path)

    def remove_folder(self) -> None:
        with suppress(FileNotFoundError):
            if self.local:
                shutil.rmtree(self.path)
            else:
                self.fs.rm(self.path, recursive=True)

    def fingerprint(self) -> str:
        sink = Fingerprinter()
        with self.open() as file:
            while block := file.read(_BLOCK if self.local else 32 * _BLOCK):
                sink.write(block)
        return sink.fingerprint

    def explain(self, error: BaseException) -> str:
        """One line about a fault here, with no secret in it."""
        if isinstance(error, DatenormError):
            text = str(error)
        elif isinstance(error, FileNotFoundError):
            text = f"{self.name}: no such file or folder: check the path"
        elif isinstance(error, NotADirectoryError | FileExistsError):
            text = f"{self.name}: a file stands where a folder is needed: move it, or choose another folder"
        elif isinstance(error, PermissionError):
            text = f"{self.name}: {error.strerror or error}: check the permissions"
        else:
            cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
            text = f"{self.name}: {cause}: " + (
                "check the storage and run again" if is_transient(error) else "check the file"
            )
        keys = {name: value for name, value in os.environ.items() if name.startswith(("AWS_", "AZURE_", "FSSPEC_"))}
        for secret in _secrets({"environment": keys, "given": self.fs.storage_options}):
            text = text.replace(secret, "***")
        return " ".join(public_name(word) for word in text.split())


class Fingerprinter:
    """Hashes what is written through it."""

    closed = False

    def __init__(self, file: BinaryIO | None = None) -> None:
        self._file, self._hash, self.size = file, xxhash.xxh3_128(), 0

    def write(self, data: Any) -> int:
        view = memoryview(data)
        self._hash.update(view)
        self.size += view.nbytes
        if self._file is not None:
            self._file.write(view)
        return view.nbytes

    @property
    def fingerprint(self) -> str:
        return f"xxh128:{self._hash.hexdigest()}"
