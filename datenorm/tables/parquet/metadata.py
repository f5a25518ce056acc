"""Keep the schemas that Arrow, pandas and Spark store in a Parquet footer true for the changed columns."""

import base64
import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import pyarrow as pa

from datenorm.tables.parquet.int128 import narrowed, widened
from datenorm.tables.protocol import Change

Changes = dict[int, Change]  # by the column's position
# Copies of the schema in other notations. Readers derive a missing one again, but fail on a stale one.
_STALE = (b"parquet.avro.schema", b"avro.schema", b"iceberg.schema")


def updated(metadata: dict[bytes, bytes], names: Sequence[str], changes: Changes) -> dict[bytes, bytes]:
    """`names` are the file's own column names."""
    result = {key: value for key, value in metadata.items() if key not in _STALE}
    for key, update in _UPDATES.items():
        # A schema that is missing or does not parse is left as it is: its own reader cannot use it either.
        with suppress(LookupError, TypeError, ValueError, OSError):
            result[key] = update(result[key], names, changes)
    return result


def changed_schema(schema: pa.Schema, names: Sequence[str], changes: Changes) -> pa.Schema:
    fields = list(schema)
    for index, change in changes.items():
        notes = fields[index].metadata or {}
        notes = {key: value for key, value in notes.items() if not key.startswith((b"_PL_", b"ARROW:extension"))}
        fields[index] = pa.field(names[index], change.type, metadata=notes or None)
    fields += [pa.field(change.raw, pa.string()) for change in changes.values() if change.raw]
    return pa.schema(fields, updated(schema.metadata or {}, names, changes) or None)


def _arrow(stored: bytes, names: Sequence[str], changes: Changes) -> bytes:
    readable, wide = narrowed(base64.b64decode(stored))
    schema = changed_schema(pa.ipc.read_schema(pa.py_buffer(readable)), names, changes)
    return base64.b64encode(widened(schema.serialize().to_pybytes(), wide))


def _pandas(stored: bytes, names: Sequence[str], changes: Changes) -> bytes:
    def entry(data_type: pa.DataType) -> dict[str, Any]:
        if pa.types.is_date(data_type):
            return {"pandas_type": "date", "numpy_type": "object", "metadata": None}
        zone = data_type.tz and {"timezone": data_type.tz}
        return {
            "pandas_type": "datetimetz" if zone else "datetime",
            "numpy_type": f"datetime64[{data_type.unit}]",
            "metadata": zone,
        }

    document = json.loads(stored)
    entries = {names[index]: entry(change.type) for index, change in changes.items()}
    for column in document["columns"]:
        column.update(entries.get(column.get("field_name", column["name"]), {}))
    text = {"pandas_type": "unicode", "numpy_type": "object", "metadata": None}
    document["columns"] += [{"name": each.raw, "field_name": each.raw, **text} for each in changes.values() if each.raw]
    return json.dumps(document).encode()


def _spark(stored: bytes, names: Sequence[str], changes: Changes) -> bytes:
    document = json.loads(stored)
    types = {names[index]: change.type for index, change in changes.items()}
    for field in document["fields"]:
        if (data_type := types.get(field["name"])) is not None:
            field["type"] = "date" if pa.types.is_date(data_type) else "timestamp" if data_type.tz else "timestamp_ntz"
            field["nullable"] = True
            field.get("metadata", {}).pop("__CHAR_VARCHAR_TYPE_STRING", None)
    text = {"type": "string", "nullable": True, "metadata": {}}
    document["fields"] += [{"name": change.raw, **text} for change in changes.values() if change.raw]
    return json.dumps(document, separators=(",", ":")).encode()


_UPDATES = {b"ARROW:schema": _arrow, b"pandas": _pandas, b"org.apache.spark.sql.parquet.row.metadata": _spark}
