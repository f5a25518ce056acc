"""An output folder: where things go in it, and the one way that they get there."""

import os
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from datenorm.errors import DatenormError, FileError
from datenorm.lake.storage.lock import locked
from datenorm.lake.storage.place import Place
from datenorm.report.records import Report

# Lake readers skip names that start with `_`, and so does the search for inputs: no sidecar folder can take these.
SIDECARS, QUARANTINE = "_datenorm", "_quarantine"
OUTPUT, ATTENTION, CELLS, PAGE, REPORT = "output", "attention.parquet", "cells.parquet", "report.html", "report.json"
# Sidecars go first and claim the output's name. The report goes last and marks a finished file.
PUBLISHING_ORDER = (CELLS, ATTENTION, PAGE, OUTPUT, REPORT)


@dataclass(frozen=True)
class Target:
    """An output and its sidecars."""

    root: Place
    relative: str

    @property
    def sidecars(self) -> Place:
        return self.root / f"{SIDECARS}/{self.relative}"

    def __getitem__(self, part: str) -> Place:
        return self.root / self.relative if part == OUTPUT else self.sidecars / part

    def quarantined(self, is_so: bool = True) -> "Target":
        return Target(self.root / QUARANTINE, self.relative) if is_so else self

    def matches(self, report: Report) -> bool:
        """Whether the files are those that the report describes."""
        fingerprints = report.sidecars | {OUTPUT: report.output.fingerprint if report.output else ""}
        return all(self[part].exists() and self[part].fingerprint() == each for part, each in fingerprints.items())


class OutputFolder:
    """Held by the one process that may publish. Others only write into `staging`."""

    def __init__(self, root: Place, check_lock: Callable[[], None]) -> None:
        self.root, self._check_lock = root, check_lock
        self.ledger = root / f"{SIDECARS}/_ledger.json"
        self.staging = root / f"{SIDECARS}/_staging"
        self._listing: dict[str, Any] | None = None

    def source_name(self, source: Place) -> str:
        if source.local and self.root.local:
            with suppress(ValueError):  # another drive
                return Path(os.path.relpath(source.path, self.root.path)).as_posix()
        return source.url

    def stamp(self, place: Place) -> str | None:
        """The file's stamp, or None if it is missing. On an object store, one listing answers for all files."""
        if self._listing is None and not place.local:
            self._listing = self.root.fs.find(self.root.path, detail=True)
        with suppress(FileNotFoundError, NotADirectoryError, KeyError):
            return place.stat(None if self._listing is None else self._listing[place.path]).stamp
        return None

    def replace(self, place: Place, data: bytes) -> None:
        self._check_lock()
        staged = self.staging / uuid.uuid4().hex
        staged.write(data)
        staged.move(place)

    def publish(self, staged: dict[str, Place], target: Target) -> dict[str, str]:
        """Rename staged files into place. Returns their stamps."""
        target.sidecars.make_folder()
        target[OUTPUT].parent.make_folder()
        for part in PUBLISHING_ORDER:
            self._check_lock()
            staged[part].move(target[part])
        return {part: target[part].stat().stamp for part in staged}

    def withdraw(self, target: Target) -> None:
        if self.stamp(target[CELLS]):
            for part in reversed(PUBLISHING_ORDER):
                target[part].remove()
            for folder in (target.sidecars, target[OUTPUT].parent) if self.root.local else ():
                with suppress(OSError):  # removes those that are empty, and stops at the first that is not
                    os.removedirs(folder.path)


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
def open_folder(root: Place, on_wait: Callable[[], None]) -> Iterator[OutputFolder]:
    with ExitStack() as stack:
        with storage_faults(root):
            (root / SIDECARS).make_folder()
            check_lock = stack.enter_context(locked(root / f"{SIDECARS}/_lock", on_wait))
            folder = OutputFolder(root, check_lock)
            folder.staging.remove_folder()  # what a killed run left
            folder.staging.make_folder()
        try:
            yield folder
        finally:
            with suppress(Exception):  # the next run sweeps up
                check_lock()
                folder.staging.remove_folder()
