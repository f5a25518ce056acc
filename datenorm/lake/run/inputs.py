"""Turn the paths that a user gives into a list of files, and name what is left out."""

import fnmatch
import glob
import os
import posixpath
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct

from datenorm import __version__
from datenorm.errors import FileError, UsageError
from datenorm.lake.datasets.ledger import Contents, Ledger
from datenorm.lake.outputs.layout import BESIDE, INSIDE, Folders, is_ours
from datenorm.lake.run.logged import DELTA, DeltaInput, Logged, logged_table, table_around
from datenorm.lake.run.pipes import Piped
from datenorm.lake.run.results import Fault, FileResult, Skipped
from datenorm.lake.storage.listing import Entry, Tree
from datenorm.lake.storage.parts import Sheet, file_name
from datenorm.lake.storage.place import Place, Stat
from datenorm.tables.content import JSON_REMEDY
from datenorm.tables.formats import format_of, identify, is_blank, is_workbook, without_compression

Inputs = str | os.PathLike[str] | Iterable[str | os.PathLike[str] | Piped]
Patterns = set[tuple[str, ...]]  # what is left of a pattern below a folder, name by name; `()` takes everything
NO_TABLE = "the sheet holds no table"


class Source(NamedTuple):
    place: Place
    relative: str  # its path under the output folder, but for a change of format
    stat: Stat
    named: bool = False  # given by name, so never skipped
    fault: Fault | None = None  # an error from opening its workbook, to be reported when the file is profiled


class InputFolder(NamedTuple):
    place: Place
    complete: bool  # all of it could be listed


class Listing(Struct):
    """What the inputs hold. Nothing has been opened yet, so the files may not all be tables."""

    files: dict[str, Source] = {}  # by URL
    failures: list[FileResult] = []
    skipped: list[Skipped] = []
    folders: list[InputFolder] = []  # those given as a whole
    tables: dict[str, DeltaInput] = {}  # by URL. Their live files are among `files`

    def add(self, source: Source) -> None:
        """A file given both by name and in its folder keeps its place in the folder."""
        if other := self.files.get(source.place.url):
            longest = max(source, other, key=lambda each: len(each.relative))
            source = longest._replace(named=source.named or other.named)
        self.files[source.place.url] = source

    def add_table(self, table: DeltaInput) -> None:
        """Add a Delta table and its live files. One that is given twice keeps the longer relative path."""
        if (other := self.tables.get(table.place.url)) and len(other.relative) >= len(table.relative):
            return
        try:
            listed = {} if table.place.local else table.place.fs.find(table.place.path, detail=True)
            files = [
                Source(place, relative, place.stat(listed.get(place.path)), named=True)
                for place, relative in table.files()
            ]
        except FileNotFoundError as error:
            missing = posixpath.basename(error.filename or str(error))
            raise FileError(f"{table.place.name}: its log names a missing file, {missing}: repair the table") from None
        if other:
            self.drop(other)
        self.tables[table.place.url] = table
        self.files |= {source.place.url: source for source in files}
        for name in table.dated_partitions():
            self.skipped.append(Skipped(f"{table.place.name}/{name}=*", "the dates of partitions stay as written"))

    def drop(self, table: DeltaInput) -> None:
        del self.tables[table.place.url]
        for place, _ in table.files():
            self.files.pop(place.url, None)

    def holds_input(self, folder: Place) -> bool:
        """Whether any input lies in this folder. An empty one may be an unmounted disk, so it retires nothing."""
        places = (each.place for group in (self.files, self.tables) for each in group.values())
        return any(place.path.startswith(f"{folder.path}/") for place in places)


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
        place, name = entry.place, relative.rpartition("/")[2]
        if _is_hidden(name):
            if format_of(name):  # markers such as `_SUCCESS` are not worth a line
                self._skip(place, "its name marks it as hidden")
        elif not entry.is_special or not Path(place.path).exists():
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

    def _table(self, logged: Logged, entries: list[tuple[str, Entry]], inside: str, patterns: Patterns) -> None:
        """A table with a log is taken whole or not at all. A pattern that matches none of its files passes it by."""
        is_whole = not patterns.isdisjoint({(), ("**",)})
        if not is_whole:
            _Walk(matched := Listing(), self._tree, self._own)._entries(entries, inside, patterns)
            if not (matched.files or matched.failures):
                return
        try:
            if not is_whole or logged.kind != DELTA:
                raise FileError(logged.refusal(logged.place))
            self._listing.add_table(DeltaInput.read(logged.place, inside))
        except Exception as error:  # each filesystem has its own
            self._listing.failures.append(FileResult.failed(logged.place, error))

    def folder(self, entries: list[tuple[str, Entry]], inside: str, patterns: Patterns) -> None:
        if logged := logged_table(dict(entries), self._tree):
            self._table(logged, entries, inside, patterns)
        else:
            self._entries(entries, inside, patterns)

    def _entries(self, entries: list[tuple[str, Entry]], inside: str, patterns: Patterns) -> None:
        siblings = dict(entries)
        for name, entry in entries:
            left, relative = _below(patterns, name), f"{inside}/{name}" if inside else name
            try:
                if left and entry.is_folder:
                    self._subfolder(entry.place, relative, siblings, left)
                elif () in left:
                    self._file(entry, relative)
            except OSError as error:
                self._listing.failures.append(FileResult.failed(entry.place, error))


def _refuse_part(given: Place, logged: Logged | None) -> None:
    if logged:
        raise FileError(logged.refusal(given))


def _match(pattern: Place, listing: Listing, own: set[str], around: dict[str, Logged | None]) -> None:
    """Matches keep their paths below the last folder that is named in full, as `run[1]` is if it exists."""
    root = pattern.parent
    while glob.has_magic(root.path) and not root.exists():
        root = root.parent
    names = tuple(filter(None, pattern.path[len(root.path) :].split("/")))
    # The log would be missing from a listing that is narrowed to the pattern's first letters.
    stem = re.split(r"[*?\[]", names[0])[0]
    _refuse_part(pattern, table_around(root / stem if stem else root, around))
    tree = Tree(root, stem)
    _Walk(listing, tree, own).folder(tree.entries(root), "", {names})


def _expand(given: Place, listing: Listing, own: dict[str, str], around: dict[str, Logged | None]) -> None:
    if isinstance(given, Piped):
        listing.files[given.url] = Source(given, given.file_name, given.stat(), named=True)
        return
    try:
        is_folder = given.is_folder()
    except FileNotFoundError:
        if not re.search(r"[*?\[]", posixpath.basename(given.path)) and "*" not in given.path:
            raise
        _match(given, listing, set(own), around)
        return
    # Only Parquet is ever a table's data: an export that is saved among its files is a file like any other.
    if is_folder or not (is_workbook(given.name) or format_of(given.name) == "csv"):
        _refuse_part(given, table_around(given, around))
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
    listing, around = Listing(), dict[str, Logged | None]()
    for given in [
        each if isinstance(each, Piped) else Place.of(each, storage_options)
        for each in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)
    ]:
        try:
            _expand(given, listing, own, around)
        except UsageError:
            raise
        except Exception as error:  # each filesystem has its own
            listing.failures.append(FileResult.failed(given, error))
    return listing


def _is_table(source: Source) -> bool:
    name, opener = source.place.name, source.place.open
    return bool(identify(name, opener)) and not is_blank(name, opener, source.stat.size)


def skip_stamp(source: Source) -> str:
    """The file's stamp plus datenorm's version, so that a new release looks again at skipped files."""
    return f"{source.stat.stamp} {__version__}"


def _contents(book: Source, known: Contents | None) -> Contents:
    from datenorm.tables.excel.workbook import Workbook

    if known and known.stamp == skip_stamp(book):
        return known
    try:
        return Contents(skip_stamp(book), Workbook(book.place.open, book.place.name).titles())
    except FileError as error:
        return Contents(skip_stamp(book), [], str(error))


def _sheets(book: Source, name: str, ledger: Ledger) -> list[Source]:
    """A workbook that cannot be opened stands for its sheets, and fails when it is read."""
    try:
        contents = ledger.workbooks[name] = _contents(book, ledger.workbooks.get(name))
        if not contents.titles:
            raise FileError(contents.error or f"{book.place.name}: it has no sheet: save it again")
    except Exception as error:
        return [book._replace(relative=f"{book.relative}/_", fault=Fault.of(book.place, error))]
    sheets = (Sheet.within(book.place, title) for title in contents.titles)
    return [Source(each, f"{book.relative}/{file_name(each.title)}.parquet", book.stat) for each in sheets]


def find_tables(
    listing: Listing, ledger: Ledger, name_of: Callable[[Place], str]
) -> tuple[list[tuple[Source, str]], list[Skipped]]:
    """The tables to clean, sorted, with their names in the ledger, and all that is skipped.

    The ledger remembers what was no table, so an idle rerun opens nothing. A file that was a table is never skipped,
    since its output would go stale in silence: it fails when it is read.
    """
    # Release 0.1.0 published files of 0 bytes, which have no columns.
    known = {record.source for record in ledger.values() if not record.facts or record.facts.names}
    known.update(ledger.workbooks)
    tables, skipped, refused = [], list(listing.skipped), {}
    for _, source in sorted(listing.files.items()):
        place, name, stamp = source.place, name_of(source.place), skip_stamp(source)
        is_sure = source.named or name in known
        try:
            if not is_sure and source.stat.is_empty:
                skipped.append(Skipped(place.name, "it has 0 bytes"))
            elif is_workbook(place.name):
                for sheet in _sheets(source, name, ledger):
                    sheet_name = name_of(sheet.place)
                    if ledger.skipped.get(sheet_name) == stamp:
                        refused[sheet_name] = stamp
                        skipped.append(Skipped(sheet.place.name, NO_TABLE))
                    else:
                        tables.append((sheet, sheet_name))
            elif is_sure or (ledger.skipped.get(name) != stamp and _is_table(source)):
                tables.append((source, name))
            else:
                refused[name] = stamp
                reason = "it holds no text" if format_of(place.name) else "it is no table in a format that is read"
                is_json = without_compression(place.name).lower().endswith(".json")
                skipped.append(Skipped(place.name, f"{reason}: {JSON_REMEDY}" if is_json else reason))
        except Exception:  # reading it fails in the same way, and says why
            tables.append((source, name))
    ledger.skipped = refused
    return tables, sorted(set(skipped))


def holds_table(listing: Listing, ledger: Ledger, name_of: Callable[[Place], str]) -> bool:
    """Whether `find_tables` would find any. It stops at the first."""
    return any(find_tables(Listing({url: source}), ledger, name_of)[0] for url, source in listing.files.items())
