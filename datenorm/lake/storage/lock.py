"""One run at a time in an output folder. A second one waits."""

import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from datenorm.errors import FileError
from datenorm.lake.storage.place import Place

# A lease that is not renewed for this many seconds belongs to a run that died.
LEASE_SECONDS = 30.0
_FREE = b"free"


def _is_lost_race(error: OSError) -> bool:
    """Stores answer 412 if the object is there, or 409 if it is being written. s3fs knows only AWS's form of 412."""
    response = getattr(error.__cause__, "response", None) or {}
    return isinstance(error, FileExistsError) or response.get("ResponseMetadata", {}).get("HTTPStatusCode") in (
        409,
        412,
    )


class _Lease:
    """Object stores have no locks, but can create an object only if it is absent.

    Each holder creates the next numbered object, so two runs that both find a lease dead cannot both take it.
    """

    def __init__(self, folder: Place) -> None:
        self._folder, self._number, self._renewed = folder, 0, 0.0
        self._done = threading.Event()
        self._renewer = threading.Thread(target=self._keep, daemon=True)

    def _numbers(self) -> list[int]:
        self._folder.fs.invalidate_cache()
        names = (path.rpartition("/")[2] for path in self._folder.fs.find(self._folder.path))
        return sorted(int(name) for name in names if name.isdecimal())  # not the folder's own marker

    def _take(self, number: int) -> bool:
        started = time.monotonic()
        try:
            self._folder.fs.pipe_file((self._folder / str(number)).path, uuid.uuid4().bytes, mode="create")
        except OSError as error:
            if _is_lost_race(error):
                return False
            raise
        *older, newest = self._numbers()
        if newest != number:
            return False
        for old in older:
            (self._folder / str(old)).remove()
        self._number, self._renewed = number, started
        return True

    def acquire(self, on_wait: Callable[[], None]) -> None:
        self._folder.make_folder()
        # Timed on this machine alone, so clocks need not agree.
        seen, since = None, 0.0
        while True:
            newest = max(self._numbers(), default=0)
            with suppress(FileNotFoundError):
                content = (self._folder / str(newest)).read() if newest else _FREE
                if content != _FREE and content != seen:
                    if seen is None:
                        on_wait()
                    seen, since = content, time.monotonic()
                elif (content == _FREE or time.monotonic() - since > LEASE_SECONDS) and self._take(newest + 1):
                    self._renewer.start()
                    return
            time.sleep(LEASE_SECONDS / 60)

    def _renew(self) -> None:
        started = time.monotonic()
        (self._folder / str(self._number)).write(uuid.uuid4().bytes)
        if self._numbers()[-1] == self._number:
            self._renewed = started

    def _keep(self) -> None:
        while not self._done.wait(LEASE_SECONDS / 6):
            with suppress(Exception):  # `check` stops the run if this goes on failing
                self._renew()

    def check(self) -> None:
        if time.monotonic() - self._renewed > LEASE_SECONDS / 2:
            self._renew()
        if time.monotonic() - self._renewed > LEASE_SECONDS / 2:
            message = f"{self._folder.name}: this run stalled and another took the output folder over: run again"
            raise FileError(message) from TimeoutError()

    def release(self) -> None:
        self._done.set()
        self._renewer.join()
        with suppress(Exception):  # it runs out by itself
            (self._folder / str(self._number)).write(_FREE)


@contextmanager
def locked(place: Place, on_wait: Callable[[], None]) -> Iterator[Callable[[], None]]:
    """Yields a check to make before each write, which raises if the lock has been lost."""
    if place.local:
        import filelock

        lock = filelock.FileLock(place.path)  # the system lets go of it when the process dies
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            on_wait()
            lock.acquire()
        try:
            yield lambda: None
        finally:
            lock.release()
    else:
        lease = _Lease(place)
        lease.acquire(on_wait)
        try:
            yield lease.check
        finally:
            lease.release()
