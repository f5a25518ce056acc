"""Move an output folder's records to their current location, from the 0.1.0 layout or after `records` changes.

Files move one at a time and the old lock is removed last, so the next run can finish a move that was killed.
"""

import os
import posixpath
from collections.abc import Callable
from contextlib import suppress

from datenorm.errors import UsageError
from datenorm.lake.outputs.layout import (
    CELLS,
    INDEX,
    INSIDE,
    LEDGER,
    LOCK,
    OWNER,
    QUARANTINE,
    RETIRED,
    SIDECARS,
    STAGING,
    SUMMARIES,
    Folders,
    are_records,
    follow,
    pointer_of,
    possible_records,
)
from datenorm.lake.storage.listing import files_under
from datenorm.lake.storage.lock import locked
from datenorm.lake.storage.place import Place, sync


def _records_in(old: Place, new: Place) -> list[tuple[str, Place]]:
    """The files in `old` that are records. A folder that the user chose may hold other files, which stay."""

    def is_record(relative: str) -> bool:
        folder, name = posixpath.split(relative)
        if relative.partition("/")[0] in (LEDGER, QUARANTINE, RETIRED):
            return True
        cells = posixpath.join(folder, CELLS)
        return name in SIDECARS and (cells in files or old.path.endswith(INSIDE) or (new / cells).exists())

    nested = new.is_within(old)
    files = {relative: place for relative, place in files_under(old) if not (nested and place.is_within(new))}
    return [(relative, place) for relative, place in files.items() if is_record(relative)]


def _move(files: list[tuple[str, Place]], new: Place, check_lock: Callable[[], None]) -> None:
    for relative, place in files:
        check_lock()
        (new / relative).parent.make_folder()
        place.move(new / relative)
    sync([new / relative for relative, _ in files], within=[new])


def _leave(old: Place, folders: Folders, on_wait: Callable[[], None], check_lock: Callable[[], None]) -> None:
    with locked(old / LOCK, on_wait):  # an older release may be at work there
        (old / STAGING).remove_folder()
        _move(_records_in(old, folders.records), folders.records, check_lock)
        (old / OWNER).remove()
        if (old / SUMMARIES).exists():  # the run makes them afresh
            (old / INDEX).remove()
            (old / SUMMARIES).remove()
    (old / LOCK).remove_folder()
    old.prune()


def _claim(folders: Folders) -> None:
    """Mark the records as this output folder's, or raise: two folders would overwrite each other's sidecars."""
    owner = follow(folders.records / OWNER, folders.records)
    if owner and owner.real == folders.root.real:
        return
    if owner and owner.folder_exists():
        raise UsageError(f"{folders.records.name} holds the records of {owner.name}: give each output folder its own")
    (folders.records / OWNER).write(os.fsencode(f"{folders.records.name_of(folders.root)}\n"))


def _point(folders: Folders) -> None:
    with suppress(PermissionError):  # then the records must be named each time
        if not (pointer := pointer_of(folders.root)):
            return
        pointed = follow(pointer, folders.root)
        if folders.is_placed and not (pointed and pointed.real == folders.records.real):
            pointer.write(os.fsencode(f"{folders.root.name_of(folders.records)}\n"))
        elif pointed and not folders.is_placed:
            pointer.remove()


def gather_records(folders: Folders, on_wait: Callable[[], None], check_lock: Callable[[], None]) -> None:
    """The caller holds the lock of `folders.records`."""
    root = folders.root
    if folders.is_placed:
        _claim(folders)
    if (root / QUARANTINE / INSIDE).exists() or ((root / QUARANTINE).exists() and are_records(root / INSIDE)):
        _move(list(files_under(root / QUARANTINE)), folders.records / QUARANTINE, check_lock)
        (root / QUARANTINE).prune()
    for old in possible_records(root):
        if old.real != folders.records.real and (are_records(old) or (old == root / INSIDE and old.exists())):
            _leave(old, folders, on_wait, check_lock)
    _point(folders)
