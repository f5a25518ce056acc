"""Which outputs have been replaced by others: those of renamed or compressed files, and of an overwritten table.

An output is not replaced just because its input is gone, since landing folders are emptied. No file is read here.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from datenorm.lake.datasets.ledger import Record
from datenorm.lake.settings.paths import series_glob
from datenorm.tables.formats import without_compression

Records = Mapping[str, Record]  # by their output's relative path

_ID = r"[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}"
# As Spark, pyarrow, Dask, Hive and DuckDB name the files of one table.
# `data_20240101` and `202401_15` are dated exports, and no parts.
_PART = rf"(?:part[-.](?:[rm]-)?\d+(?:-tid-\d+)?(?:-{_ID}[-.\w]*)?|{_ID}-\d+|"
_PART += rf"0\d{{5}}_\d+|data_(?:\d{{1,3}}|{_ID}))(?:\..*)?"


def _parts_folder(record: Record) -> str | None:
    folder, name = posixpath.split(record.source)
    return f"{folder}/" if re.fullmatch(_PART, name) else None


def _write_id(record: Record) -> str | None:
    """The UUID in a part file's name, which all the parts of one write share. None if it has none."""
    found = re.search(_ID, posixpath.basename(record.source))
    return found[0] if found and _parts_folder(record) else None


def _modified(record: Record) -> str | None:
    """The modification time in a local file's stamp, which a rename keeps. None for a remote file."""
    found = re.fullmatch(r"\d+:(-?\d+):\d+", record.stamp)
    return found[1] if found else None


def succeeds(record: Record) -> set[str]:
    """The values of `replaced_by` that this file satisfies once it is published. Any sheet satisfies its workbook."""
    return {record.fingerprint, record.source, _parts_folder(record) or record.source, posixpath.dirname(record.source)}


def renamed(gone: Records, arrived: Records) -> Iterator[tuple[str, str]]:
    """The old and new output paths of each renamed input.

    The content must be equal. Within one series the modification time must be too, as two deliveries may be identical.
    """
    by_content: dict[str, dict[str, Record]] = defaultdict(dict)
    for relative, record in gone.items():
        by_content[record.fingerprint][relative] = record
    for relative, new in arrived.items():
        alike = by_content[new.fingerprint] if new.fingerprint else {}
        same_time = (name for name, old in alike.items() if _modified(old) and _modified(old) == _modified(new))
        other_series = (name for name, old in alike.items() if series_glob(old.source) != series_glob(new.source))
        if old_name := next(same_time, None) or next(other_series, None):
            del alike[old_name]
            yield old_name, relative


def recompressed(gone: Records, arrived: Records) -> Iterator[tuple[str, str]]:
    """Pair each missing file with a new one whose name differs only in compression, as after `gzip a.csv`."""
    sources = {without_compression(record.source): record.source for record in arrived.values()}
    for relative, record in gone.items():
        if source := sources.get(without_compression(record.source)):
            yield relative, source


def overwritten(gone: Records, before: Records, present: Records) -> Iterator[tuple[str, str]]:
    """Each gone part of an overwritten table, with the folder of the parts that replace it.

    A folder was overwritten if none of its earlier parts is left as it was, and it has parts of a new write: they
    have another id or, where names have none, new content under an old name.
    """
    survived, rewritten, new_writes, live_ids = set(), set(), set(), set()
    for relative, record in present.items():
        old, folder = before.get(relative), _parts_folder(record)
        live_ids.add(_write_id(record))
        if not old:
            new_writes.add(folder if _write_id(record) else None)
        elif old.fingerprint != record.fingerprint:
            rewritten.add(folder)
        elif _modified(old) == _modified(record) and (_modified(old) or _write_id(old)):
            survived.add(folder)
    replaced_writes = {}
    for relative, record in gone.items():
        folder, write = _parts_folder(record), _write_id(record)
        if folder and folder not in survived and folder in (new_writes if write else rewritten):
            replaced_writes[write] = folder
            yield relative, folder
    # A partition that the new write lacks is retired along with the other parts of the old write.
    for relative, record in gone.items():
        write, folder = _write_id(record), _parts_folder(record)
        if write and write in replaced_writes and write not in live_ids and folder not in new_writes:
            yield relative, replaced_writes[write]
