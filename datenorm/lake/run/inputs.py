"""Turn the paths that a user gives into a list of files."""

import functools
import glob
import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from datenorm.errors import FileError, UsageError
from datenorm.lake.outputs.folder import SIDECARS
from datenorm.lake.run.results import FileResult
from datenorm.lake.storage.place import Place, Stat
from datenorm.tables import format_of

Inputs = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


class Source(NamedTuple):
    place: Place
    relative: str  # its path under the output folder, but for a change of format
    stat: Stat


def _is_hidden(name: str) -> bool:
    """The names that Spark and pyarrow skip. `~$` marks a spreadsheet's lock file."""
    return name.startswith((".", "~$")) or (name.startswith("_") and "=" not in name)


def _walk(root: Place, output: Place | None) -> Iterator[tuple[str, Any]]:
    """Each file's path under `root`, with its entry in the listing or the fault that kept its folder unread."""
    faults: list[OSError] = []
    for path, folders, files in root.fs.walk(root.path, detail=True, on_error=faults.append):
        inside = path[len(root.path) :].strip("/")
        if inside and (SIDECARS in folders or (output and (root / inside).real == output.real)):
            folders.clear()  # an output folder: nothing is cleaned twice
            continue
        for name in [name for name in folders if _is_hidden(name)]:
            del folders[name]
        for name, listed in files.items():
            if format_of(name) and not _is_hidden(name) and (listed["type"] == "file" or listed.get("islink")):
                yield posixpath.join(inside, name), listed
    for fault in faults:
        yield os.fspath(fault.filename or "")[len(root.path) :].strip("/"), fault


def _glob(pattern: Place, output: Place | None) -> tuple[Place, list[tuple[str, Any]]]:
    """Matches keep their paths below the last folder that is named in full."""
    root = pattern
    while glob.has_magic(root.path):
        root = root.parent

    def is_output(folder: Place) -> bool:
        return bool(output and folder.real == output.real) or (folder / SIDECARS).exists()

    @functools.cache
    def is_skipped(relative: str) -> bool:
        above, name = posixpath.split(relative)
        return bool(name) and (_is_hidden(name) or is_skipped(above) or is_output(root / relative))

    found: list[tuple[str, Any]] = []
    for path, listed in pattern.fs.glob(pattern.path, detail=True).items():
        relative = path[len(root.path) :].strip("/")
        above, name = posixpath.split(relative)
        if listed["type"] == "directory":
            inside = () if is_skipped(relative) else _walk(root / relative, output)
            found += [(posixpath.join(relative, inner), entry) for inner, entry in inside]
        elif format_of(name) and not _is_hidden(name) and not is_skipped(above):
            found.append((relative, listed))
    return root, found


def _expand(given: Place, output: Place | None) -> Iterator[Source | FileResult]:
    if given.local and os.path.isfile(given.path):  # noqa: PTH113
        yield Source(given, posixpath.basename(given.path), given.stat())
        return
    given.fs.invalidate_cache()
    try:
        info = given.fs.info(given.path)
    except FileNotFoundError:
        if not re.search(r"[*?\[]", posixpath.basename(given.path)) and "*" not in given.path:
            raise
        root, found = _glob(given, output)
    else:
        if info["type"] != "directory":
            if given.local:
                raise FileError(f"{given.name}: a pipe or a device cannot be read twice: save it as a file first")
            yield Source(given, posixpath.basename(given.url), given.stat(info))
            return
        if output and given.real == output.real:
            raise UsageError(f"{given.name} is the output folder too, and inputs are never changed: choose another")
        root, found = given, list(_walk(given, output))
    for relative, listed in found:
        place = root / relative
        try:
            if isinstance(listed, OSError):
                raise listed
            yield Source(place, relative, place.stat(listed))
        except OSError as error:
            yield FileResult.failed(place, error)


def find_sources(
    inputs: Inputs, output: Place | None, storage_options: dict[str, Any] | None
) -> tuple[list[Source], list[FileResult]]:
    """The files, each once and sorted, and the inputs that could not be listed."""
    sources: dict[str, Source] = {}
    failures = []
    for given in [
        Place.of(each, storage_options) for each in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)
    ]:
        try:
            for found in _expand(given, output):
                if isinstance(found, FileResult):
                    failures.append(found)
                # A file given both by name and in its folder keeps its place in the folder.
                elif len(found.relative) >= len(sources.get(found.place.url, found).relative):
                    sources[found.place.url] = found
        except UsageError:
            raise
        except Exception as error:  # each filesystem has its own
            failures.append(FileResult.failed(given, error))
    return [sources[url] for url in sorted(sources)], failures
