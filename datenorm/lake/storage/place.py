"""A path on any filesystem that fsspec knows, and the few things that are done with one."""

import errno
import glob
import json
import os
import posixpath
import re
import shutil
import stat
import tempfile
import time
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, cast

import xxhash

from datenorm.errors import DatenormError, FileError, UsageError, require_extra
from datenorm.lake.storage.access import Access
from datenorm.lake.storage.writing import DirectWriter, sync_file

FORMAT_VERSION = 2  # of report.json and the ledger
BLOCK = 1 << 20
# The temporary name of a copy from another filesystem. It is fixed, so the next copy replaces a killed run's leftover.
_ARRIVING = ".datenorm-arriving"
_SYNCS_AT_ONCE = 16  # a filesystem commits syncs that wait together in one write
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


def _join(folder: str, relative: str) -> str:
    """As `posixpath.join`, which is three times as slow. A rerun joins a dozen paths for each file."""
    return f"{folder}/{relative}" if folder and folder[-1] != "/" else folder + relative


def local_stamp(found: os.stat_result) -> str:
    """Unlike fsspec's, these times are exact, and `cp -p` cannot hide a change from ctime."""
    return f"{found.st_size}:{found.st_mtime_ns}:{found.st_ctime_ns}"


class Stat(NamedTuple):
    stamp: str  # changes when the file does, as far as its size and its times or ETag show
    size: int
    modified: float
    access: Access = Access()
    is_empty: bool = False  # not the same as `size == 0`, which may mean that a web server gave no size


@dataclass(frozen=True)
class Place:
    """A local or remote path. Local files avoid fsspec, whose import would add a tenth to a small job's time."""

    remote: Any = field(repr=False, compare=False)  # its filesystem, or None. Like the path, it may hold secrets
    path: str = field(repr=False)  # absolute, so that it means the same on a worker
    name: str  # as the user gave it, without secrets
    options: dict[str, Any] | None = field(default=None, repr=False, compare=False)  # for the URLs that it refers to

    @classmethod
    def of(cls, url: str | os.PathLike[str], storage_options: dict[str, Any] | None = None) -> Place:
        text, name = os.fspath(url), public_name(url)
        if not text:
            raise UsageError("a path is empty: give a file or a folder, or . for this one")
        protocol = text.partition("://")[0] if "://" in text else "file"
        if protocol == "file":
            path = os.path.abspath(os.path.expanduser(re.sub("^file:(//)?", "", text)))  # noqa: PTH100, PTH111
            return cls(None, Path(path).as_posix(), name.rstrip("/") or name, storage_options)
        import fsspec

        options = dict(storage_options or {})
        if protocol in ("s3", "s3a"):
            require_extra("s3", name)
            if name != text:
                raise UsageError(f"{name}: keep keys out of the URL: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
            options["use_listings_cache"] = False
        try:
            fs, path = fsspec.core.url_to_fs(text, **options)
        except ImportError, ValueError:
            raise UsageError(f"{name}: no installed filesystem reads this URL: see fsspec's list of them") from None
        except OSError as error:
            raise FileError(f"{name}: cannot connect ({type(error).__name__}): check the address") from error
        remote = None if getattr(fs, "local_file", False) else fs
        return cls(remote, path.rstrip("/"), name.rstrip("/"), storage_options)

    def __truediv__(self, relative: str) -> Place:
        name = _join("" if self.name == "." else self.name, relative)
        return Place(self.remote, _join(self.path, relative), name, self.options)

    @property
    def parent(self) -> Place:
        path, is_named = posixpath.dirname(self.path), posixpath.basename(self.name) == posixpath.basename(self.path)
        return replace(self, path=path, name=posixpath.dirname(self.name) if is_named else path)

    @property
    def local(self) -> bool:
        return self.remote is None

    @property
    def is_s3(self) -> bool:
        return not self.local and "s3" in self.remote.protocol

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

    def is_within(self, folder: Place) -> bool:
        return f"{self.real}/".replace(os.sep, "/").startswith(f"{folder.real.replace(os.sep, '/').rstrip('/')}/")

    def name_of(self, other: Place) -> str:
        """Another place as seen from this folder: relative where it can be, so that a project can be moved."""
        if self.local and other.local:
            with suppress(ValueError):  # another drive
                return os.path.relpath(other.path, self.path).replace(os.sep, "/")
        return other.url

    def resolve(self, name: str) -> Place:
        """The place that `name_of` gave this name."""
        return Place.of(name if "://" in name else os.path.normpath(Path(self.path, name)), self.options)

    def is_folder(self) -> bool:
        """Raises FileNotFoundError if there is nothing. Some tools mark a folder with an empty object of its name."""
        if self.local:
            return stat.S_ISDIR(Path(self.path).stat().st_mode)
        self.fs.invalidate_cache()
        info = self.fs.info(self.path)
        if self.is_s3 and info["type"] == "file" and not info["size"]:
            return any(path != self.path for path in self.fs.find(self.path))
        return info["type"] == "directory"

    def stat(self, listed: dict[str, Any] | None = None) -> Stat:
        """`listed` is this file's entry in a listing, which saves a request."""
        if self.local:
            found = os.stat(self.path)  # noqa: PTH116
            return Stat(local_stamp(found), found.st_size, found.st_mtime, Access.of(found), not found.st_size)
        if listed is None:
            self.fs.invalidate_cache(self.path)
        info = listed or self.fs.info(self.path)
        when = next((info[key] for key in ("LastModified", "last_modified", "mtime", "created") if info.get(key)), 0)
        modified = when.timestamp() if hasattr(when, "timestamp") else when if isinstance(when, int | float) else 0
        # With neither an ETag nor a time, use today's date, so that the content is checked again once a day.
        version = info.get("ETag") or info.get("etag") or when or time.strftime("%F")
        return Stat(f"{info['size']}:{version}", info["size"] or 0, modified, is_empty=info["size"] == 0)

    def exists(self) -> bool:
        # fsspec's own `exists` takes a storage fault for a missing file.
        try:
            self.stat()
        except FileNotFoundError, NotADirectoryError:
            return False
        return True

    def folder_exists(self) -> bool:
        """On S3 it asks for one key, since a policy on `out/*` does not cover a look at `out` itself."""
        if not self.is_s3:
            return self.exists()
        bucket, _, key = self.path.partition("/")
        listed = self.fs.call_s3("list_objects_v2", Bucket=bucket, Prefix=f"{key}/" if key else "", MaxKeys=1)
        return bool(listed.get("Contents"))

    def open(self) -> BinaryIO:
        # Parquet is read in scattered pieces, which reading ahead would fetch many times over.
        return Path(self.path).open("rb") if self.local else self.fs.open(self.path, "rb", cache_type="none")

    def create(self, access: Access | None = None) -> BinaryIO:
        if not self.local:
            return self.fs.open(self.path, "wb")
        if access and access != Access():
            Path(self.path).touch(access.mode)
            access.restrict(self.path)
        return cast(BinaryIO, DirectWriter(Path(self.path).open("wb", buffering=0)))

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
        elif not self.is_s3:
            self.fs.makedirs(self.path, exist_ok=True)

    def _arrive(self, target: Place) -> None:
        """Copy to a hidden name on the target's disk, from which a rename is one step."""
        arriving = target.parent / _ARRIVING
        arriving.remove()
        try:
            with self.open() as source, arriving.create(self.stat().access) as copy:
                shutil.copyfileobj(source, copy, 32 * BLOCK)
            _fsync(arriving.path)  # the original is about to go
            Path(arriving.path).replace(target.path)
        finally:
            arriving.remove()

    def move(self, target: Place) -> None:
        """Replace `target`, on any filesystem, in one step: a reader finds the old file or the new one."""
        if self.local and target.local:
            try:
                Path(self.path).replace(target.path)
                return
            except OSError as error:
                if error.errno != errno.EXDEV:
                    raise
        if target.local:
            self._arrive(target)
        elif self.local:
            target.fs.put_file(self.path, target.path)
        elif self.fs.protocol != target.fs.protocol:
            with tempfile.TemporaryDirectory() as folder:
                self.fs.get_file(self.path, f"{folder}/file")
                target.fs.put_file(f"{folder}/file", target.path)
        elif self.is_s3 or glob.has_magic(self.path):  # fsspec's `mv` takes a path for a pattern
            self.fs.cp_file(self.path, target.path)
        else:
            self.fs.mv(self.path, target.path)
            return
        self.remove()

    def remove(self) -> None:
        with suppress(FileNotFoundError):
            (os.remove if self.local else self.fs.rm_file)(self.path)

    def remove_folder(self) -> None:
        """With all that it holds. A file of this name goes too."""
        with suppress(FileNotFoundError):
            if not self.local:
                for path in self.fs.find(self.path):  # fsspec's `rm` takes a path for a pattern
                    self.fs.rm_file(path)
            elif self.is_folder():
                shutil.rmtree(self.path)
            else:
                self.remove()

    def prune(self) -> None:
        """Remove the local folders in this one that hold no file, and then this one if it is empty."""
        for folder, _, _ in os.walk(self.path, topdown=False) if self.local else ():
            with suppress(OSError):
                Path(folder).rmdir()

    def remove_if_empty(self, up_to: Place) -> None:
        """Remove this local folder and its parents below `up_to`, as far as they are empty."""
        folder = self
        with suppress(OSError):
            while folder.local and folder.path.startswith(f"{up_to.path}/"):
                Path(folder.path).rmdir()
                folder = folder.parent

    def fingerprint(self) -> str:
        sink = Fingerprinter()
        with self.open() as file:
            while block := file.read(BLOCK if self.local else 32 * BLOCK):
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


def _fsync(path: str) -> None:
    # Windows syncs only what is open for writing, and no folder. Some network filesystems sync no folder either.
    try:
        descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    except FileNotFoundError, PermissionError:
        return
    try:
        sync_file(descriptor)
    finally:
        os.close(descriptor)


def sync(places: Collection[Place], within: Collection[Place]) -> None:
    """Wait until local files are on disk, with their folders up to those of `within`."""
    paths = {place.path for place in places if place.local}
    tops = {top.parent.path for top in within}
    for path in list(paths):
        while path not in tops and (path := posixpath.dirname(path)) not in paths:
            paths.add(path)
    with ThreadPoolExecutor(_SYNCS_AT_ONCE) as pool:
        list(pool.map(_fsync, paths))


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
