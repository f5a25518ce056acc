"""Show how training is getting on, on stderr: a bar while a step runs on a terminal, and a line when it ends."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn, TimeRemainingColumn

_listeners: list[Callable[[str], None]] = []


def say(line: str) -> None:
    print(line, file=sys.stderr)  # a running bar catches this, and keeps it above itself
    for listener in _listeners:
        listener(line.strip())


@contextmanager
def copied_to(listener: Callable[[str], None]) -> Iterator[None]:
    """Within this block each line also goes to `listener`, such as a flow's log."""
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


@contextmanager
def step(label: str) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes the share done. Until that is called, the bar only pulses."""
    console, started = Console(stderr=True), time.monotonic()
    columns = TextColumn(label), BarColumn(), TaskProgressColumn(), TimeElapsedColumn(), TimeRemainingColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(label, total=None)
        yield lambda share: bar.update(task, total=1, completed=share)
    say(f"{label}: {time.monotonic() - started:.0f} s")
