"""Where things go: data in the output folder, and everything else in its records."""

import os
import posixpath
from collections.abc import Collection, Iterator
from contextlib import suppress

from msgspec import Struct

from datenorm.errors import UsageError
from datenorm.lake.storage.place import Place

BESIDE, INSIDE = ".datenorm", "_datenorm"
QUARANTINE, RETIRED, STAGING, LEDGER, LOCK = "_quarantine", "_retired", "_staging", "_ledger.json", "_lock"
OWNER = "_output"  # in records that the user placed, it names their output folder
INDEX, SUMMARIES = "index.html", "_index.json"
RESERVED = (INSIDE, QUARANTINE, RETIRED, STAGING, LEDGER, LOCK, OWNER, INDEX, SUMMARIES)
OUTPUT, ATTENTION, CELLS, PAGE, REPORT = "output", "attention.parquet", "cells.parquet", "report.html", "report.json"
SIDECARS = (CELLS, ATTENTION, PAGE, REPORT)


class Target(Struct, frozen=True):
    """An output and its sidecars."""

    output: Place
    sidecars: Place

    def __getitem__(self, part: str) -> Place:
        return self.output if part == OUTPUT else self.sidecars / part


class Folders(Struct, frozen=True):
    root: Place
    records: Place

    def target(self, relative: str) -> Target:
        return Target(self.root / relative, self.records / relative)

    def aside(self, name: str) -> Folders:
        """A folder among the records for outputs that are no part of the table, with their sidecars inside it."""
        return Folders(self.records / name, self.records / name / INSIDE)

    @property
    def is_placed(self) -> bool:
        """Whether the user chose where the records are."""
        return not any(self.records.real == usual.real for usual in _usual_records(self.root))


def _sibling(root: Place, prefix: str) -> Place | None:
    """The path `<prefix><name>.datenorm` beside an output folder. None for the top of a disk or a bucket.

    A symlink is resolved first, so that it shares the records and the lock of the folder that it points to.
    """
    if root.local and os.path.islink(root.path):  # noqa: PTH114
        root = Place.of(root.real)
    above, name = posixpath.split(root.path)
    return root.parent / f"{prefix}{name}{BESIDE}" if above and name else None


def _usual_records(root: Place) -> list[Place]:
    return [place for place in (_sibling(root, ""), root / INSIDE) if place]


def _has_room_beside(root: Place) -> bool:
    if root.local and root.exists():
        return not os.path.ismount(root.real) and os.access(posixpath.dirname(root.real), os.W_OK)
    if beside := _sibling(root, ""):
        with suppress(PermissionError):  # the credentials may give access to the output's prefix only
            beside.folder_exists()
            return True
    return False


def pointer_of(root: Place) -> Place | None:
    """The hidden file beside an output folder that names its records, if the user placed them."""
    return _sibling(root, ".") if _has_room_beside(root) else None


def follow(pointer: Place | None, base: Place) -> Place | None:
    """The path that a pointer file holds, resolved against `base`. None if the file is missing, empty or private."""
    with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
        if pointer and (text := os.fsdecode(pointer.read()).rstrip("\n")):
            return base.resolve(text)
    return None


def possible_records(root: Place) -> Iterator[Place]:
    """Where earlier runs may have put an output folder's records. Release 0.1.0 used the last."""
    if pointed := follow(_sibling(root, "."), root):
        yield pointed
    yield from _usual_records(root)


def are_records(place: Place) -> bool:
    """Whether a folder holds datenorm's records. False if there is no permission to look."""
    with suppress(PermissionError):
        return (place / LOCK).exists() or (place / LEDGER).exists()
    return False


def find_folders(root: Place, records: Place | None) -> Folders:
    """Records go where the caller says, or else where an earlier caller did, or else beside the output folder."""
    if records:
        if root.is_within(records) or (records.is_within(root) and records.real != (root / INSIDE).real):
            raise UsageError(f"records is {records.name}, which overlaps {root.name}: choose a folder beside it")
        return Folders(root, records)
    *outside, inside = possible_records(root)
    kept = next(filter(are_records, outside), None)
    return Folders(root, kept or (outside[-1] if _has_room_beside(root) else inside))


def is_ours(name: str, siblings: Collection[str], children: Collection[str]) -> bool:
    """Whether a folder is an output folder or records, going by the names beside it and in it."""
    marked = {f"{name}{BESIDE}", f".{name}{BESIDE}"}
    return name.endswith(BESIDE) or any(each in siblings for each in marked) or INSIDE in children or LEDGER in children
