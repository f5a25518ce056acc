"""Keep compiled kernels on disk: beside the package's bytecode, or else in the user's cache folder."""

import functools
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import xxhash

_HERE = Path(__file__).parent
_CHECKSUM_BYTES = 16


def folders() -> Iterator[Path]:
    if stated := os.environ.get("DATENORM_CACHE_DIR"):
        yield Path(stated)
        return
    yield _HERE / "__pycache__"
    with suppress(RuntimeError):  # a container's user may have no home
        yield Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "datenorm"


def file_name(symbol: str, source: Path, processor: tuple[str, ...]) -> str:
    """It changes with the source files of the kernel's folder and of this one, and with the processor."""
    inputs = repr((_sources(source.parent), _sources(_HERE), processor))
    return f"{symbol}-{xxhash.xxh3_64_hexdigest(inputs.encode())}.kernel"


@functools.cache
def _sources(folder: Path) -> list[int]:
    return [xxhash.xxh3_64_intdigest(path.read_bytes()) for path in sorted(folder.glob("*.py"))]


def read(name: str) -> bytes | None:
    """A damaged file counts as missing: to run it would crash the process."""
    for folder in folders():
        with suppress(OSError):
            stored = (folder / name).read_bytes()
            if stored[:_CHECKSUM_BYTES] == xxhash.xxh3_128_digest(code := stored[_CHECKSUM_BYTES:]):
                return code
    return None


def write(name: str, code: bytes) -> bool:
    """Whether any folder took it. Several processes may write the same file at once."""
    for folder in folders():
        draft = folder / f"{name}.{os.urandom(8).hex()}"
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            try:
                draft.write_bytes(xxhash.xxh3_128_digest(code) + code)
                draft.replace(folder / name)
            finally:
                draft.unlink(missing_ok=True)
            return True
    return False


@contextmanager
def locked() -> Iterator[None]:
    """Keep other processes from compiling. It only saves work, so where no lock can be had the caller goes on.

    Not with `filelock`: its own hooks around a fork would deadlock with those of `switch.py`.
    """
    with ExitStack() as stack:
        for folder in folders():
            with suppress(OSError, ImportError):
                import fcntl

                folder.mkdir(parents=True, exist_ok=True)
                fcntl.flock(stack.enter_context((folder / "compiling.lock").open("a")), fcntl.LOCK_EX)
                break
        yield
