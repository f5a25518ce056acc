"""An output folder that a run holds, and the only ways in which files enter and leave it."""

import itertools
import os
import uuid
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from datenorm.errors import DatenormError, FileError
from datenorm.lake.outputs.layout import (
    ATTENTION,
    CELLS,
    LEDGER,
    LOCK,
    OUTPUT,
    PAGE,
    QUARANTINE,
    REPORT,
    RETIRED,
    STAGING,
    Folders,
    Target,
)
from datenorm.lake.outputs.migration import gather_records
from datenorm.lake.storage.access import Access
from datenorm.lake.storage.lock import locked
from datenorm.lake.storage.place import Place, local_stamp, sync

# cells.parquet goes first and marks the output's name as ours. The report goes last and marks a finished file.
PUBLISHING_ORDER = (CELLS, ATTENTION, PAGE, OUTPUT, REPORT)
# cells.parquet is removed last, so that after a killed run the next one still recognises the output as ours.
LEAVING_ORDER = (OUTPUT, REPORT, PAGE, ATTENTION, CELLS)


class OutputFolder:
    """Held by the one process that may publish. Others only write into `staging`."""

    def __init__(self, folders: Folders, check_lock: Callable[[], None]) -> None:
        self.root, self.records, self._folders, self.check_lock = folders.root, folders.records, folders, check_lock
        self.ledger, self.staging = self.records / LEDGER, self.records / STAGING
        self.quarantine = folders.aside(QUARANTINE)
        self.was_missing = not self.root.folder_exists()
        self._listing: dict[str, Any] | None = None
        self._unsynced: list[Place] = []

    def target(self, relative: str, quarantined: bool = False) -> Target:
        return (self.quarantine if quarantined else self._folders).target(relative)

    def stamp(self, place: Place) -> str | None:
        """The file's stamp, or None if it is missing. On an object store, a listing answers for all files."""
        if self._listing is None and not place.local:
            remote = [top for top in (self.root, self.records) if not top.local]
            self._listing = {path: each for top in remote for path, each in top.fs.find(top.path, detail=True).items()}
        try:
            if place.local:
                return local_stamp(os.stat(place.path))  # noqa: PTH116
            return place.stat((self._listing or {})[place.path]).stamp
        except FileNotFoundError, NotADirectoryError, KeyError:
            return None

    def stamps(self, target: Target, parts: Collection[str]) -> dict[str, str]:
        """The stamp of each part, or "" if it is missing. Local paths skip `Place`, as a rerun checks every file."""
        if target.output.local and target.sidecars.local:
            with suppress(FileNotFoundError, NotADirectoryError):
                paths = {
                    part: target.output.path if part == OUTPUT else f"{target.sidecars.path}/{part}" for part in parts
                }
                return {part: local_stamp(os.stat(path)) for part, path in paths.items()}  # noqa: PTH116
        return {part: self.stamp(target[part]) or "" for part in parts}

    def save_ledger(self, data: bytes, access: Access) -> None:
        """Sync the published files to disk, then replace the ledger, so that it never names a file that was lost."""
        self.check_lock()
        staged = self.staging / uuid.uuid4().hex
        with staged.create(access) as file:
            file.write(data)
        sync([*self._unsynced, staged], within=[self.root, self.records])
        self._unsynced.clear()
        staged.move(self.ledger)

    def replace(self, place: Place, data: bytes, access: Access) -> None:
        """Write one of the records in one step."""
        staged = self.staging / uuid.uuid4().hex
        with staged.create(access) as file:
            file.write(data)
        self.check_lock()
        staged.move(place)

    def publish(self, staged: dict[str, Place], target: Target) -> dict[str, str]:
        """Rename staged files into place. Returns their stamps."""
        target.sidecars.make_folder()
        target.output.parent.make_folder()
        for part in PUBLISHING_ORDER:
            self.check_lock()
            staged[part].move(target[part])
            self._unsynced.append(target[part])
        return {part: target[part].stat().stamp for part in staged}

    def _vacate(self, target: Target) -> None:
        self._unsynced.append(target.output)
        target.sidecars.remove_if_empty(up_to=self.records)
        target.output.parent.remove_if_empty(self.records if target.output.is_within(self.records) else self.root)

    def withdraw(self, target: Target) -> None:
        """Delete an output that has been published under another name."""
        if self.stamp(target[CELLS]):
            for part in LEAVING_ORDER:
                self.check_lock()
                target[part].remove()
            self._vacate(target)

    def drop_sidecars(self, target: Target) -> None:
        """Delete the sidecars of a file that has left its Delta table. The file stays, for earlier table versions."""
        for part in LEAVING_ORDER[1:]:
            target[part].remove()
        target.sidecars.remove_if_empty(up_to=self.records)

    def _shelves(self) -> Iterator[Folders]:
        names = itertools.chain([RETIRED], (f"{RETIRED}/_{number}" for number in itertools.count(2)))
        return map(self._folders.aside, names)

    def retire_table(self, relative: str, files: list[str]) -> Place:
        """Move these files of a Delta table, in order, to the first of `_retired/`, `_retired/_2/`... that is free."""
        shelf = next(each for each in self._shelves() if not (each.root / relative).folder_exists())
        for name in files:
            self._move(self.target(f"{relative}/{name}"), shelf.target(f"{relative}/{name}"))
        return shelf.root / relative

    def _move(self, target: Target, retired: Target) -> None:
        for part in LEAVING_ORDER:
            if target[part].exists():
                self.check_lock()
                retired[part].parent.make_folder()
                target[part].move(retired[part])
                self._unsynced.append(retired[part])
        self._vacate(target)

    def retire(self, relative: str, target: Target) -> Place:
        """Move an output out of the table, to the first of `_retired/`, `_retired/_2/`... that lacks its name."""
        parts = [part for part in LEAVING_ORDER if target[part].exists()]
        places = (shelf.target(relative) for shelf in self._shelves())
        retired = next(each for each in places if not any(each[part].exists() for part in parts))
        self._move(target, retired)
        return retired.output


@contextmanager
def storage_faults(root: Place) -> Iterator[None]:
    """A fault of the output folder as a whole ends the run."""
    try:
        yield
    except DatenormError:
        raise
    except Exception as error:  # each filesystem has its own
        cause = error if isinstance(error, OSError) else OSError(type(error).__name__)
        raise FileError(f"the output folder cannot be used: {root.explain(error)}") from cause


@contextmanager
def open_folder(folders: Folders, on_wait: Callable[[], None]) -> Iterator[OutputFolder]:
    with ExitStack() as stack:
        with storage_faults(folders.root):
            if folders.root.local and folders.root.exists():
                folders.root.make_folder()  # fails on a file, before anything is put beside it
        with storage_faults(folders.records):
            folders.records.make_folder()
            check_lock = stack.enter_context(locked(folders.records / LOCK, on_wait))
            folder = OutputFolder(folders, check_lock)
            gather_records(folders, on_wait, check_lock)
            folder.staging.remove_folder()  # what a killed run left
            folder.staging.make_folder()
        with storage_faults(folders.root):
            folders.root.make_folder()
        try:
            yield folder
        finally:
            with suppress(Exception):  # the next run sweeps up
                check_lock()
                folder.staging.remove_folder()
