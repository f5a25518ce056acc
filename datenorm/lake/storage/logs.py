"""Let `deltalake` work on a table in any store.

It has clients of its own, with other credentials than fsspec's, so it is only ever given a local folder: the table
itself, or a copy of its log.
"""

import re
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import msgspec

from datenorm.lake.storage.listing import files_under
from datenorm.lake.storage.place import Place

LOG = "_delta_log"
_LAST_CHECKPOINT = f"{LOG}/_last_checkpoint"
_VERSION = re.compile(rf"{LOG}/(\d{{20}})\.")
_VECTORS = re.compile(r"(?:^|/)deletion_vector_[^/]*\.bin\Z")
_READS_AT_ONCE = 16


class _Checkpoint(msgspec.Struct):
    version: int


def _needed(table: Place) -> dict[str, Place]:
    """The log from its last checkpoint on, and the deletion vectors."""
    files = {name: place for name, place in files_under(table) if name.startswith(f"{LOG}/") or _VECTORS.search(name)}
    last = files.get(_LAST_CHECKPOINT)
    first = msgspec.json.decode(last.read(), type=_Checkpoint).version if last else 0
    return {name: place for name, place in files.items() if not ((at := _VERSION.match(name)) and int(at[1]) < first)}


def _contents(folder: Path) -> dict[str, int]:
    return {path.name: path.stat().st_mtime_ns for path in (folder / LOG).glob("*") if path.is_file()}


@contextmanager
def local_log(table: Place) -> Iterator[Path]:
    """A local folder with the table's log. For a remote table it is a copy, and new commits are uploaded on exit."""
    if table.local:
        yield Path(table.path)
        return
    with tempfile.TemporaryDirectory(prefix="datenorm-") as temporary:
        folder = Path(temporary)

        def fetch(name: str, place: Place) -> None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(place.read())

        needed = {name: place for name, place in _needed(table).items() if ".." not in name.split("/")}
        with ThreadPoolExecutor(_READS_AT_ONCE) as pool:
            list(pool.map(fetch, needed, needed.values()))
        before = _contents(folder)
        yield folder
        new = [name for name, _ in _contents(folder).items() - before.items()]
        # The commit goes first, and only if no other writer has taken its number.
        for name in sorted(new, key=lambda name: (not name.endswith(".json"), name)):
            (table / LOG).make_folder()
            mode = "create" if name.endswith(".json") else "overwrite"
            table.fs.pipe_file((table / LOG / name).path, (folder / LOG / name).read_bytes(), mode=mode)
