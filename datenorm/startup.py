"""Set up a process of our own, so that it starts quickly and stays small."""

import atexit
import ctypes
import gc
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # of malloc.h


class _NoPandas:
    def find_spec(self, name: str, *_: Any, **__: Any) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def _import_arrow_without_pandas() -> None:
    """pyarrow imports pandas to ask whether a list is a Series, which would double the time of a small job.

    It asks once and remembers the answer, and still imports pandas for a call that needs it.
    """
    finder = _NoPandas()
    sys.meta_path.insert(0, finder)
    try:
        import pyarrow

        pyarrow.array([])
    finally:
        sys.meta_path.remove(finder)


def _reuse_memory() -> None:
    """Make malloc reuse freed memory, because page faults on new memory cost more than most of the work.

    glibc would map each large block anew, and keep a heap for each thread, whose free blocks the others cannot use.
    """
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        for setting, value in ((_M_ARENA_MAX, 1), (_M_MMAP_THRESHOLD, 32 << 20), (_M_TRIM_THRESHOLD, 128 << 20)):
            mallopt(setting, value)


def tune_process() -> None:
    """For a process that only reads dates. A library must not do any of this to its caller's process."""
    # No matrix is multiplied by NumPy, whose BLAS would start a thread a core and keep them spinning.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and no garbage: look for it less often, and not at all on the way out.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    _reuse_memory()
    _import_arrow_without_pandas()


def exit_now(code: int) -> NoReturn:
    """Exit without freeing each object and unloading each library, which takes a tenth of a small job's time."""
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):  # a closed pipe has been dealt with
            stream.flush()
    os._exit(code)


def runs_on_python() -> bool:
    """In a frozen program or a server that embeds Python, `sys.executable` would start that program again."""
    return not getattr(sys, "frozen", False) and Path(sys.executable or "").name.lower().startswith("python")
