"""Turn the paths that a user gives into a list of files, and name what is left out."""

import fnmatch
import glob
import os
import posixpath
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from datenorm import __version__
from datenorm.errors import FileError, UsageError
from datenorm.lake.datasets.ledger import Ledger
from datenorm.lake.outputs.layout import BESIDE, INSIDE, Folders, is_ours
from datenorm.lake.run.pipes import Piped
from datenorm.lake.run.results import FileResult, Skipped
from datenorm.lake.storage.listing import Entry, Tree
from datenorm.lake.storage.place import Place, Stat
from datenorm.tables.formats import format_of, identify, is_blank

Inputs = str | os.PathLike[str] | Iterable[str | os.PathLike[str] | Piped]
Patterns = set[tuple[str, ...]]  # what is left of a pattern below a folder, name by name; `()` takes everything
_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}


class Source(NamedTuple):
    place: Place
    relative: str  # its path under the output folder, but for a change of format
    stat: Stat
    named: bool = False  # given by name, so never skipped


class InputFolder(NamedTuple):
    place: Place
    complete: bool  # all of it could be listed


@dataclass
class Listing:
    """What the inputs hold. Nothing has been opened yet, so the files may not all be tables."""

    files: dict[str, Source] = field(default_factory=dict)  # by URL
    failures: list[FileResult] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    folders: list[InputFolder] = field(default_factory=list)  # those given as a whole

    def add(self, source: Source) -> None:
        """A file given both by name and in its folder keeps its place in the folder."""
        if other := self.files.get(source.place.url):
            longest = max(source, other, key=lambda each: len(each.relative))
            source = longest._replace(named=source.named or other.named)
        self.files[source.place.url] = source


def _is_hidden(name: str) -> bool:
    """The names that Spark and pyarrow skip. `~$` marks a spreadsheet's lock file."""
    return name.startswith((".", "~$")) or (name.startswith("_") and "=" not in name)


def _below(patterns: Patterns, name: str) -> Patterns:
    """What is left of the patterns once they have matched this name."""
    left: Patterns = set()
    for pattern in patterns:
        if pattern in ((), ("**",)):
            left.add(())
        elif pattern[0] == "**":
            left |= {pattern} | _below({pattern[1:]}, name)
        elif fnmatch.fnmatchcase(name, pattern[0]):
            left.add(pattern[1:])
    return left


class _Walk:
    def __init__(self, listing: Listing, tree: Tree, own: set[str]) -> None:
        self._listing, self._tree, self._own = listing, tree, own

    def _skip(self, place: Place, reason: str) -> None:
        self._listing.skipped.append(Skipped(place.name, reason))

    def _file(self, entry: Entry, relative: str) -> None:
        place, name = entry.place, posixpath.basename(relative)
        if _is_hidden(name):
            if format_of(name):  # markers such as `_SUCCESS` are not worth a line
                self._skip(place, "its name marks it as hidden")
        elif not place.local or os.path.isfile(place.path) or not Path(place.path).exists():  # noqa: PTH113
            self._listing.add(Source(place, relative, place.stat(entry.listed)))
        elif Path(place.path).is_dir():
            self._skip(place, "it is a link to a folder")
        else:
            self._skip(place, "it is a pipe or a device")

    def _subfolder(self, place: Place, relative: str, siblings: Mapping[str, Entry], patterns: Patterns) -> None:
        name = posixpath.basename(relative)
        if place.real in self._own or name == INSIDE or name.endswith(BESIDE):
            return
        if _is_hidden(name):
            self._skip(place, "its name marks it as hidden")
            return
        entries = self._tree.entries(place)
        if is_ours(name, siblings, dict(entries)):
            self._skip(place, "it holds datenorm's outputs or records")
        else:
            self.folder(entries, relative, patterns)

    def _logged_table(self, entries: Mapping[str, Entry]) -> tuple[str, Place] | None:
        """The format and the folder of a table whose log says which of its rows are live."""
        folders = {name: entry.place for name, entry in entries.items() if entry.is_folder}
        for name, kind in _LOGS.items():
            if name in folders:
                return kind, folders[name].parent
        with suppress(OSError):  # the walk names a folder that cannot be listed
            if (place := folders.get("metadata")) and any(".metadata.json" in n for n, _ in self._tree.entries(place)):
                return "Iceberg", place.parent
        return None

    def folder(self, entries: list[tuple[str, Entry]], inside: str, patterns: Patterns) -> None:
        siblings = dict(entries)
        if logged := self._logged_table(siblings):
            kind, place = logged
            fault = f"{place.name}: it is a table of {kind}, whose files may hold deleted rows: export the live ones"
            self._listing.failures.append(FileResult.failed(place, FileError(fault)))
            return
        for name, entry in entries:
            left, relative = _below(patterns, name), posixpath.join(inside, name)
            try:
                if left and entry.is_folder:
                    self._subfolder(entry.place, relative, siblings, left)
                elif () in left:
                    self._file(entry, relative)
            except OSError as error:
                self._listing.failures.append(FileResult.failed(entry.place, error))


def _match(pattern: Place, listing: Listing, own: set[str]) -> None:
    """Matches keep their paths below the last folder that is named in full, as `run[1]` is if it exists."""
    root = pattern.parent
    while glob.has_magic(root.path) and not root.exists():
        root = root.parent
    names = tuple(filter(None, pattern.path[len(root.path) :].split("/")))
    tree = Tree(root, re.split(r"[*?\[]", names[0])[0])
    _Walk(listing, tree, own).folder(tree.entries(root), "", {names})


def _expand(given: Place, listing: Listing, own: dict[str, str]) -> None:
    if isinstance(given, Piped):
        listing.files[given.url] = Source(given, given.file_name, given.stat(), named=True)
        return
    try:
        is_folder = given.is_folder()
    except FileNotFoundError:
        if not re.search(r"[*?\[]", posixpath.basename(given.path)) and "*" not in given.path:
            raise
        _match(given, listing, set(own))
        return
    if not is_folder:
        if given.local and not Path(given.path).is_file():
            raise FileError(f"{given.name}: a pipe or a device cannot be read twice: save it as a file first, or use -")
        listing.add(Source(given, posixpath.basename(given.url), given.stat(), named=True))
        return
    if given.real in own:
        raise UsageError(f"{given.name} is the {own[given.real]} too, and inputs are never changed: choose another")
    tree, failures = Tree(given), len(listing.failures)
    _Walk(listing, tree, set(own)).folder(tree.entries(given), "", {()})
    listing.folders.append(InputFolder(given, len(listing.failures) == failures))


def list_inputs(inputs: Inputs, folders: Folders | None, storage_options: dict[str, Any] | None) -> Listing:
    own = {folders.root.real: "output folder", folders.records.real: "folder for records"} if folders else {}
    listing = Listing()
    for given in [
        each if isinstance(each, Piped) else Place.of(each, storage_options)
        for each in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)
    ]:
        try:
            _expand(given, listing, own)
        except UsageError:
            raise
        except Exception as error:  # each filesystem has its own
            listing.failures.append(FileResult.failed(given, error))
    return listing


def _holds_table(source: Source) -> bool:
    name, opener = source.place.name, source.place.open
    return bool(identify(name, opener)) and not is_blank(name, opener, source.stat.size)


def find_tables(listing: Listing, ledger: Ledger, names: Mapping[str, str]) -> tuple[list[Source], list[Skipped]]:
    """The files to clean, sorted, and all that is skipped. `names` gives each URL's name in the ledger.

    The ledger remembers what was no table, so an idle rerun opens nothing. A file that was a table is never skipped,
    since its output would go stale in silence: it fails when it is read.
    """
    # Release 0.1.0 published files of 0 bytes, which have no columns.
    known = {record.source for record in ledger.values() if not record.facts or record.facts.names}
    tables, skipped, refused = [], list(listing.skipped), {}
    for url, source in sorted(listing.files.items()):
        place, name, stamp = source.place, names[url], f"{source.stat.stamp} {__version__}"
        try:
            if source.named or name in known:
                tables.append(source)
            elif source.stat.is_empty:
                skipped.append(Skipped(place.name, "it has 0 bytes"))
            elif ledger.skipped.get(name) != stamp and _holds_table(source):
                tables.append(source)
            else:
                refused[name] = stamp
                reason = "it holds no text" if format_of(place.name) else "it is not a CSV or Parquet table"
                skipped.append(Skipped(place.name, reason))
        except Exception:  # reading it fails in the same way, and says why
            tables.append(source)
    ledger.skipped = refused
    return tables, sorted(set(skipped))
