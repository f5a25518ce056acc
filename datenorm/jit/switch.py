"""Choose how a kernel runs: as Python, until the process has had enough work to pay for machine code."""

import functools
import logging
import os
import pickle
import signal
import struct
import sys
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from datenorm.startup import runs_on_python

# Seconds that the kernels would have taken as Python, the call at hand included.
WORTH_LOADING = 0.03  # about what it takes to load LLVM
WORTH_COMPILING = 0.5  # less than compiling takes, since every later process gains too
_FOLLOWERS = 2  # a call is assumed to be followed by this many of the same size

_WORD = np.dtype(np.int64)

KERNELS: list[Kernel] = []
_log = logging.getLogger("datenorm")
_lock = threading.Lock()
_work = 0.0  # threads may lose an addition, which only delays the switch
if hasattr(os, "register_at_fork"):
    # A child that was forked while another thread compiled would inherit locks that nobody is left to release.
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


class Kernel:
    def __init__(self, function: Callable[..., int], nanos: int, vectorised: bool) -> None:
        self.function, self.vectorised, self._seconds = function, vectorised, nanos * 1e-9
        self.symbol = f"{function.__module__}.{function.__name__}".replace(".", "_")
        hints = [hint for name, hint in function.__annotations__.items() if name != "return"]
        self.kinds: list[type] = [int if hint is int else hint.__metadata__[0] for hint in hints]
        self._wanted: list[Any] = [kind if kind in (int, list) else np.dtype(kind) for kind in self.kinds]
        self._pack = struct.Struct(f"{2 * len(self.kinds)}q").pack
        self._entry: Callable[[bytes], int] | None = None
        self._sought = False  # in the cache
        self.failed = False  # to compile

    def __call__(self, *arguments: Any) -> int:
        global _work
        if self._entry is None and not self.failed:
            _work += (at_hand := arguments[0] * self._seconds)
            if _work >= WORTH_COMPILING or (not self._sought and _work + _FOLLOWERS * at_hand >= WORTH_LOADING):
                with _lock:
                    self._switch()
        return self.run_compiled(*arguments) if self._entry else self.run_as_python(*arguments)

    def run_as_python(self, *arguments: Any) -> int:
        """A memoryview gives Python's own integers, which are quicker than NumPy's and do not overflow."""
        self._words(arguments)  # so that a wrong argument fails in either way of running
        return self.function(
            *(
                int(each) if kind is int else [array.data for array in each] if kind is list else each.data
                for kind, each in zip(self.kinds, arguments, strict=True)
            )
        )

    def run_compiled(self, *arguments: Any) -> int:
        assert self._entry is not None
        return self._entry(self._pack(*self._words(arguments)))

    def _words(self, arguments: tuple[Any, ...]) -> list[int]:
        """Two for each argument: an address and a length, or the value."""
        words: list[int] = []
        for wanted, each in zip(self._wanted, arguments, strict=True):
            if wanted is int:
                words += each, 0
                continue
            array, dtype = (each.table, _WORD) if wanted is list else (each, wanted)
            # Machine code would take any other array's memory for what it is not.
            if (array.dtype is not dtype and array.dtype != dtype) or array.ndim != 1 or not array.flags.c_contiguous:
                raise TypeError(f"a kernel wants a flat, contiguous array of {dtype}, not {array!r}")
            words += pa.py_buffer(array).address, len(array)  # several times as quick as `array.ctypes`
        return words

    def _switch(self) -> None:
        if not self._sought:
            self.load()
        if self._entry is None and _work >= WORTH_COMPILING:
            compile_missing()

    def _file_name(self) -> str:
        from datenorm.jit import cache, machine

        return cache.file_name(self.symbol, Path(self.function.__code__.co_filename), machine.processor())

    def load(self) -> bool:
        """Whether there is machine code, now that the cache has been asked."""
        from datenorm.jit import cache, machine

        if self._entry is None and (code := cache.read(self._file_name())):
            self._entry = machine.load(code, self.symbol)
        self._sought = True
        return self._entry is not None

    def keep(self, code: bytes) -> bool:
        """Run this code from now on. Returns whether it could be cached, too."""
        from datenorm.jit import cache, machine

        self._entry = machine.load(code, self.symbol)
        return cache.write(self._file_name(), code)


class BufferList:
    """What a caller passes for `Buffers`."""

    def __init__(self, sources: Iterable[pa.Buffer | np.ndarray]) -> None:
        self._buffers: list[Any] = [each if type(each) is pa.Buffer else pa.py_buffer(each) for each in sources]
        # How machine code gets them: the address and the length of each.
        self.table = np.array([number for each in self._buffers for number in (each.address, each.size)], np.int64)

    def __getitem__(self, number: int) -> np.ndarray:
        return np.frombuffer(self._buffers[number], np.uint8)


def _compiled(kernels: list[Kernel]) -> list[bytes]:
    """Numba runs in a process of its own, so that neither its memory nor its settings mix with the caller's."""
    import subprocess

    if not runs_on_python():
        raise OSError(f"{sys.executable} is not Python")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    # `build` optimises each kernel once, as a whole.
    environment |= {"NUMBA_OPT": "0", "PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    names = [f"{each.function.__module__}:{each.function.__name__}" for each in kernels]
    command = [sys.executable, "-P", "-m", "datenorm.jit.build", *names]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, env=environment)
    if done.returncode == -signal.SIGINT:  # Ctrl-C reaches the child first
        raise KeyboardInterrupt
    if done.returncode:
        raise OSError(done.stderr.decode(errors="replace").strip().rpartition("\n")[2] or f"exit {done.returncode}")
    return pickle.loads(done.stdout)


@functools.cache
def _announce() -> None:
    """Once, though a format that is imported later may bring more kernels."""
    _log.warning("Compiling datenorm's loops for this machine. It takes a few seconds, once.")


def compile_missing() -> None:
    """Give each kernel that has been imported its machine code. It is tried once in a process."""
    from datenorm.jit import cache

    def missing() -> list[Kernel]:
        return [each for each in KERNELS if not (each.load() or each.failed)]

    if missing():
        _announce()
        with cache.locked():  # of several workers, one compiles and the others wait for its files
            if kernels := missing():
                _compile(kernels)


def _compile(missing: list[Kernel]) -> None:
    try:
        codes = _compiled(missing)
    except (OSError, pickle.UnpicklingError) as error:
        _log.warning("The loops run as Python, which is far slower, because Numba could not be run: %s", error)
        for each in missing:
            each.failed = True
        return
    cached = [each.keep(code) for each, code in zip(missing, codes, strict=True)]
    if not all(cached):
        _log.warning("No folder could keep the compiled loops: set DATENORM_CACHE_DIR to one that can be written.")


def kernel(nanos: int, vectorised: bool = False) -> Callable[[Callable[..., int]], Kernel]:
    """Marks a loop. Its first argument counts its steps, and `nanos` is roughly what one takes in Python.

    It takes integers and the arrays of `primitives.py`, fills arrays that the caller made, and returns an integer.
    It may call plain functions and use constants of its own folder. It must not allocate or raise, and must not depend
    on whether an integer wraps round at 64 bits. No index may be negative.

    `vectorised` suits one long, simple loop. Inner loops of two or three turns are slower for it.
    """

    def register(function: Callable[..., int]) -> Kernel:
        KERNELS.append(marked := Kernel(function, nanos, vectorised))
        functools.update_wrapper(marked, function)
        return marked

    return register
