"""Tables with a log, which says what in their files is live. Delta tables are read, and the others refused."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote

from datenorm.errors import require_extra
from datenorm.lake.settings.opening import HINTS
from datenorm.lake.storage.listing import Entry, Tree
from datenorm.lake.storage.logs import LOG, local_log
from datenorm.lake.storage.parts import DataFile
from datenorm.lake.storage.place import Place
from datenorm.tables.csv.cells import CellKinds

if TYPE_CHECKING:
    from datenorm.tables.delta.files import LiveFile
    from datenorm.tables.delta.log import Snapshot

DELTA = "Delta Lake"
_LOGS = {LOG: DELTA, ".hoodie": "Hudi"}
_LONGEST_FOLDER = 200  # a disk takes 255 bytes, and only the log says which partition a file is in


class Logged(NamedTuple):
    kind: str
    place: Place

    def refusal(self, given: Place) -> str:
        if self.kind == DELTA:
            return f"{given.name}: the files of a Delta table may hold deleted rows: give {self.place.name} as a whole"
        what = "it is" if given == self.place else "it is part of"
        return f"{given.name}: {what} a table of {self.kind}, whose files may hold deleted rows: export the live ones"


def _kind(has_folder: Callable[[str], bool], metadata: Callable[[], Collection[tuple[str, Entry]]]) -> str | None:
    if kind := next((kind for name, kind in _LOGS.items() if has_folder(name)), None):
        return kind
    with suppress(OSError):  # the walk names a folder that cannot be listed
        if has_folder("metadata") and any(".metadata.json" in name for name, _ in metadata()):
            return "Iceberg"
    return None


def logged_table(entries: Mapping[str, Entry], tree: Tree) -> Logged | None:
    """The Delta, Hudi or Iceberg table that a folder with these entries is, or None for a plain folder."""
    folders = {name: entry.place for name, entry in entries.items() if entry.is_folder}
    kind = _kind(folders.__contains__, lambda: tree.entries(folders["metadata"]))
    return Logged(kind, next(iter(folders.values())).parent) if kind else None


def _table_at(folder: Place) -> Logged | None:
    def has_folder(name: str) -> bool:
        with suppress(PermissionError):  # the search goes through folders that are not ours
            return (folder / name).folder_exists()
        return False

    kind = _kind(has_folder, lambda: Tree(folder / "metadata").entries(folder / "metadata"))
    return Logged(kind, folder) if kind else None


def table_around(place: Place, known: dict[str, Logged | None]) -> Logged | None:
    """The table that a file or folder lies in. `known` keeps the answers for the folders above."""
    parent = place.parent
    if parent.path in (place.path, "") or parent.url.startswith("http"):  # a web server may answer for any path
        return None
    if parent.path not in known:
        known[parent.path] = _table_at(parent) or table_around(parent, known)
    return known[parent.path]


def partition_folder(file: LiveFile) -> str:
    """The file's partition as a Hive path, such as `year=2021/month=3`."""
    values = {key: "__HIVE_DEFAULT_PARTITION__" if value is None else value for key, value in file.partition.items()}
    return "/".join(f"{quote(key, '')}={quote(value, '')}"[:_LONGEST_FOLDER] for key, value in values.items())


class DeltaInput(NamedTuple):
    place: Place
    relative: str  # of its output
    snapshot: Snapshot

    @classmethod
    def read(cls, place: Place, relative: str) -> DeltaInput:
        require_extra("delta", place.name)
        from datenorm.tables.delta.log import read_snapshot

        with local_log(place) as folder:
            return cls(place, relative, read_snapshot(folder, place.name))

    def files(self) -> Iterator[tuple[DataFile, str]]:
        """Each live file, and its path under the output folder, without the suffix that `versioned` adds."""
        for live in self.snapshot.files:
            relative = posixpath.join(self.relative, partition_folder(live), f"part-{live.key}.parquet")
            yield DataFile.within(self.place, live), relative

    def dated_partitions(self) -> Iterator[str]:
        """The partition columns that hold dates as text, and not in ISO form."""
        for name in self.snapshot.partition_by:
            values = sorted({value for file in self.snapshot.files if (value := file.partition[name])})[:10]
            odd = [
                value for value in values if not re.match(r"\d{4}-\d\d|\d{1,7}\Z", value) and re.search(r"\d", value)
            ]
            if odd and all(map(CellKinds(HINTS).is_date, odd)):
                yield name


def versioned(relative: str, fingerprint: str) -> str:
    """A data file is named for its content, so that writing it again never changes a version that is committed."""
    return f"{relative.removesuffix('.parquet')}-{fingerprint[-12:]}.parquet"


def is_versioned(relative: str) -> bool:
    return bool(re.search(r"(?:^|/)part-[0-9a-f]{16}-[0-9a-f]{12}\.parquet\Z", relative))
