"""The two streams: results go to stdout, progress and messages to stderr."""

import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import TYPE_CHECKING, Any

from datenorm.report.text import clipped, visible

if TYPE_CHECKING:
    from rich.progress import Progress

# Quicker work than this shows no bar, and so never pays for importing one.
BAR_DELAY_SECONDS = 0.7


class Exit(IntEnum):
    DONE = 0
    FAILED = 1
    USAGE = 2
    UNRESOLVED = 3
    INTERRUPTED = 130  # as a shell reports SIGINT
    CLOSED_PIPE = 141  # and SIGPIPE


def say(message: object) -> None:
    print(f"datenorm: {visible(message)}", file=sys.stderr)


def discard_stdout() -> None:
    """After a failed write, which the interpreter would otherwise try again, and report, as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


class Bar:
    """A progress bar that appears once work has proved long, and only on a terminal."""

    def __init__(self) -> None:
        self._due = time.monotonic() + BAR_DELAY_SECONDS
        self._progress: Progress | None = None

    def update(self, label: object, done: float, total: float) -> None:
        if self._progress is None:
            if time.monotonic() < self._due or not sys.stderr.isatty():
                return
            self._progress = _start_progress()
        self._progress.update(self._progress.task_ids[0], description=clipped(label), completed=done, total=total)

    @contextmanager
    def hidden(self) -> Iterator[None]:
        """Take the bar off the screen while something is printed."""
        if self._progress:
            self._progress.stop()
        yield
        if self._progress:
            self._progress.start()

    def __enter__(self) -> Bar:
        return self

    def __exit__(self, *_: object) -> None:
        if self._progress:
            self._progress.stop()


def _start_progress() -> Progress:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    progress = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    progress.add_task("")
    progress.start()
    return progress
