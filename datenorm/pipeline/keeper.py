"""Run a command, and end it and all that it started once standard input closes.

The pipe closes however the parent ends, so even a killed parent leaves no server behind.
"""

import os
import subprocess
import sys
import threading
from contextlib import suppress

import psutil

GRACE_SECONDS = 10


def _end(family: set[psutil.Process]) -> None:
    for signal in (psutil.Process.terminate, psutil.Process.kill):
        for process in family:
            with suppress(psutil.NoSuchProcess):
                signal(process)
        psutil.wait_procs(family, GRACE_SECONDS)


def keep(command: list[str]) -> None:
    child = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    parent = threading.Thread(target=os.read, args=(sys.stdin.fileno(), 1), daemon=True)
    parent.start()
    family: set[psutil.Process] = set()
    while parent.is_alive() and child.poll() is None:
        parent.join(0.5)
        # Remembered as they appear, because the children of a dead process can no longer be traced to it.
        family = {each for each in family if each.is_running()} | set(psutil.Process().children(recursive=True))
    _end(family)


if __name__ == "__main__":
    keep(sys.argv[1:])
