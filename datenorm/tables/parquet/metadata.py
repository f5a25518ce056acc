"""Keep the schemas that Arrow, pandas and Spark store in a Parquet footer true for the changed columns."""

import base64
import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import pyarrow as pa

from datenorm.tables.protocol import Change

# Copies of the schema in other notations. Readers derive a missing one again, but fail on a stale one.
_STALE = (b"parquet.avro.schema", b"avro.schema", b"iceberg.schema")


def updated(metadata: dict[bytes, bytes], names: Sequence[str], changes: Sequence[Change]) -> dict[bytes, bytes]:
    """`names` are the file's own column names."""
    result = {key: value for key, value in metadata.items() if key not in _STALE}
    for key, update in _UPDATES.items():
        # What cannot be parsed here cannot mislead its own reader either.
        with suppress(KeyError, TypeError, ValueError, OSError):
            result[key] = update(result[key], names, changes)
    return result


def _arrow(stored: bytes, names: Sequence[str], changes: Sequence[Change]) -> bytes:
    schema = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(stored)))
    fields = list(schema)
    for change in changes:
        notes = fields[change.column].metadata or {}
        notes = {key: value for key, value in notes.items() if not key.startswith((b"_PL_", b"ARROW:extension"))}
        fields[change.column] = pa.field(names[change.column], change.type, metadata=notes or None)
    fields += [pa.field(change.raw, pa.string()) for change in changes if change.raw]
    return base64.b64encode(pa.schema(fields, updated(schema.metadata or {}, names, changes) or None).serialize())


def _pandas(stored: bytes, names: Sequence[str], changes: Sequence[Change]) -> bytes:
    def entry(kind: pa.DataType) -> dict[str, Any]:
        if pa.types.is_date(kind):
            return {"pandas_type": "date", "numpy_type": "object", "metadata": None}
        zone = kind.tz and {"timezone": kind.tz}
        return {
            "pandas_type": "datetimetz" if zone else "datetime",
            "numpy_type": f"datetime64[{kind.unit}]",
            "metadata": zone,
        }

    document = json.loads(stored)
    entries = {names[change.column]: entry(change.type) for change in changes}
    for column in document["columns"]:
        column.update(entries.get(column.get("field_name", column["name"]), {}))
    text = {"pandas_type": "unicode", "numpy_type": "object", "metadata": None}
    document["columns"] += [{"name": change.raw, "field_name": change.raw, **text} for change in changes if change.raw]
    return json.dumps(document).encode()


def _spark(stored: bytes, names: Sequence[str], changes: Sequence[Change]) -> bytes:
    document = json.loads(stored)
    types = {names[change.column]: change.type for change in changes}
    for field in document["fields"]:
        if (kind := types.get(field["name"])) is not None:
            field["type"] = "date" if pa.types.is_date(kind) else "timestamp" if kind.tz else "timestamp_ntz"
            field["nullable"] = True
            field.get("metadata", {}).pop("__CHAR_VARCHAR_TYPE_STRING", None)
    text = {"type": "string", "nullable": True, "metadata": {}}
    document["fields"] += [{"name": change.raw, **text} for change in changes if change.raw]
    return json.dumps(document, separators=(",", ":")).encode()


_UPDATES = {b"ARROW:schema": _arrow, b"pandas": _pandas, b"org.apache.spark.sql.parquet.row.metadata": _spark}
