"""Read which files and rows of a Delta table are live, and commit a new set of files."""

import datetime as dt
import json
import re
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import xxhash
from deltalake import CommitProperties, DeltaTable, Schema, Transaction
from deltalake.transaction import AddAction, RemoveAction, create_table_with_add_actions

from datenorm.errors import DatenormError, FileError
from datenorm.tables.delta.files import LiveFile, spelled

APPLICATION = "datenorm"  # the application id in each commit, which marks a table as written by datenorm
# Supported reader features. Any other may change how a data file is read in a way that `files.py` does not handle.
READ_FEATURES = {"columnMapping", "deletionVectors", "timestampNtz", "typeWidening", "v2Checkpoint"}
READ_FEATURES |= {"typeWidening-preview", "vacuumProtocolCheck", "variantType", "variantType-preview"}
_BACKTRACE = re.compile(r"(?i)(?:stack backtrace:)?\n\W*0: ")  # its first frame, when RUST_BACKTRACE is set
Partition = dict[str, str | None]


@dataclass(frozen=True)
class Snapshot:
    schema: pa.Schema  # with the partition columns
    partition_by: list[str]
    files: list[LiveFile]


class NewFile(NamedTuple):
    size: int
    rows: int
    partition: Partition


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except DatenormError, KeyboardInterrupt, SystemExit, MemoryError:
        raise
    except BaseException as error:  # a Rust panic in deltalake is not an `Exception`
        text = _BACKTRACE.split(re.sub(r"\x1b\[[\d;]*m", "", str(error)))[0]
        cause = " ".join(text.split())[:300]
        raise FileError(f"{name}: its Delta log cannot be used ({cause}): repair it, or export its rows") from None


def _partition_text(value: Any) -> str | None:
    """A partition value as the string that the Delta log stores."""
    match value:
        case None:
            return None
        case bool():
            return str(value).lower()
        case dt.datetime() if value.tzinfo:
            return f"{value.astimezone(dt.UTC).replace(tzinfo=None).isoformat(timespec='microseconds')}Z"
        case Decimal():
            return f"{value:f}"
        case bytes():
            return value.decode()
    return str(value)


def _check_features(table: DeltaTable, name: str) -> None:
    unread = sorted(set(table.protocol().reader_features or ()) - READ_FEATURES)
    if re.search(r'(?:"type"|Type"):"variant"', table.schema().to_json()):
        unread.append("variantType")
    if unread:
        raise FileError(f"{name}: the Delta feature {unread[0]} cannot be read: drop it, or export the live rows")


def _deleted_rows(table: DeltaTable) -> dict[str, bytes]:
    """A bitmap of deleted rows for each file, by its full, unquoted URI. The rows past the last bit are live."""
    deleted = {}
    for batch in pa.RecordBatchReader.from_stream(table.deletion_vectors()):
        for address, kept in zip(batch["filepath"].to_pylist(), batch["selection_vector"], strict=True):
            deleted[unquote(address)] = np.packbits(~kept.values.to_numpy(zero_copy_only=False)).tobytes()
    return deleted


def read_snapshot(folder: Path, name: str) -> Snapshot:
    """Read the table's latest version. `folder` need hold only the log and the deletion vectors."""
    with _refusing_damage(name):
        table = DeltaTable(folder)
        _check_features(table, name)
        schema, metadata = pa.schema(table.schema().to_arrow()), table.metadata()
        mapping = metadata.configuration.get("delta.columnMapping.mode", "none").lower()
        stored = pa.schema(field for field in schema if field.name not in metadata.partition_columns)
        layout = xxhash.xxh3_64_hexdigest(repr(spelled(pa.struct(schema))).encode())
        added = pa.table(table.get_add_actions())
        actions = added.select(
            [each for each in ("path", "partition", "deletion_vector") if each in added.schema.names]
        )
        has_vectors = "deletion_vector" in added.schema.names and added["deletion_vector"].null_count < len(added)
        deleted, files = _deleted_rows(table) if has_vectors else {}, []
        for action in actions.to_pylist():
            path = unquote(action["path"])
            if re.match(r"[\w+.-]+:/|/", path) or ".." in path.split("/"):
                raise FileError(f"{name}: it is a shallow clone, with files outside its folder: make a deep clone")
            partition = {key: _partition_text(action["partition"][key]) for key in metadata.partition_columns}
            address = f"{unquote(table.table_uri).rstrip('/')}/{path}"
            bits = deleted[address] if action.get("deletion_vector") else b""
            key = xxhash.xxh3_64_hexdigest(json.dumps([path, partition, layout]).encode() + bits)
            files.append(LiveFile(path, partition, stored, mapping, bits, key))
        return Snapshot(schema, metadata.partition_columns, sorted(files, key=lambda file: file.path))


class Log:
    """The log of an output, which may not be there yet."""

    def __init__(self, folder: Path, name: str) -> None:
        self._folder, self._name = folder, name
        with _refusing_damage(name):
            self._table = table = DeltaTable(folder) if any(folder.glob("_delta_log/*.json")) else None
            self.is_foreign = bool(table and table.transaction_version(APPLICATION) is None)
            paths = pa.table(table.get_add_actions())["path"].to_pylist() if table else []
            self.files = set(map(unquote, paths))
            self.schema = pa.schema(table.schema().to_arrow()) if table else None

    def has(self, schema: pa.Schema, partition_by: list[str]) -> bool:
        table = self._table
        return bool(
            table and (table.schema(), table.metadata().partition_columns) == (Schema.from_arrow(schema), partition_by)
        )

    def commit(
        self, new: Mapping[str, NewFile], gone: Collection[str], schema: pa.Schema, partition_by: list[str]
    ) -> None:
        """Add and remove files in one commit. `schema` takes effect only if no earlier file remains."""
        now, table = time.time_ns() // 10**6, self._table
        added = [
            AddAction(path, file.size, file.partition, now, True, json.dumps({"numRecords": file.rows}))
            for path, file in new.items()
        ]
        version = table.version() + 1 if table else 0
        properties = CommitProperties(app_transactions=[Transaction(APPLICATION, version)], max_commit_retries=0)
        with _refusing_damage(self._name):
            stated = Schema.from_arrow(schema)
            if table and self.files.difference(gone):
                actions: list[Any] = [*added, *(RemoveAction(path, True, now) for path in sorted(gone))]
                kept = table.schema()  # with any comment that its users have added
                table.create_write_transaction(actions, "append", kept, partition_by, commit_properties=properties)
                return
            self._folder.mkdir(parents=True, exist_ok=True)
            create_table_with_add_actions(
                str(self._folder), stated, added, "overwrite", partition_by, commit_properties=properties
            )
