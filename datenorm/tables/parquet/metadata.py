"""Keep the schemas that Arrow, pandas and Spark store in a Parquet footer in step with the changed columns."""

import base64
import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import pyarrow as pa

from datenorm.tables.nesting import Each, Route, added_suffix, holder_of
from datenorm.tables.parquet.int128 import narrowed, widened
from datenorm.tables.parquet.nested import Field, changed_fields
from datenorm.tables.protocol import Change

Changes = dict[int, Change]  # by the column's position
Nested = Sequence[tuple[Field, Change]]
_SPARK_KEYS: dict[str | Each, tuple[str, str]] = {
    Each.ITEM: ("elementType", "containsNull"),
    Each.VALUE: ("valueType", "valueContainsNull"),
}
# Copies of the schema in other notations. Readers derive a missing one again, but fail on a stale one.
_STALE = (b"parquet.avro.schema", b"avro.schema", b"iceberg.schema")


def updated(
    metadata: dict[bytes, bytes], names: Sequence[str], changes: Changes, nested: Nested = ()
) -> dict[bytes, bytes]:
    """`names` are the file's own column names."""
    result = {key: value for key, value in metadata.items() if key not in _STALE}
    for key, update in _UPDATES.items():
        # A schema that is missing or does not parse is left as it is: its own reader cannot use it either.
        with suppress(LookupError, TypeError, ValueError, OSError):
            result[key] = update(result[key], names, changes, nested)
    return result


def changed_schema(schema: pa.Schema, names: Sequence[str], changes: Changes) -> pa.Schema:
    fields = list(schema)
    for index, change in changes.items():
        notes = fields[index].metadata or {}
        notes = {key: value for key, value in notes.items() if not key.startswith((b"_PL_", b"ARROW:extension"))}
        fields[index] = pa.field(names[index], change.type, metadata=notes or None)
    fields += [pa.field(*added) for change in changes.values() for added in change.added.items()]
    return pa.schema(fields, updated(schema.metadata or {}, names, changes) or None)


def _arrow(stored: bytes, names: Sequence[str], changes: Changes, nested: Nested) -> bytes:
    readable, wide = narrowed(base64.b64decode(stored))
    schema = changed_schema(pa.ipc.read_schema(pa.py_buffer(readable)), names, changes)
    fields = list(schema)
    for field, change in nested:
        fields = changed_fields(fields, field.places, change)
    schema = pa.schema(fields, updated(schema.metadata or {}, names, {}, nested) or None)
    return base64.b64encode(widened(schema.serialize().to_pybytes(), wide))


def _pandas(stored: bytes, names: Sequence[str], changes: Changes, nested: Nested) -> bytes:
    def entry(data_type: pa.DataType) -> dict[str, Any]:
        if pa.types.is_string(data_type):
            return {"pandas_type": "unicode", "numpy_type": "object", "metadata": None}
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
    # With Arrow's types, pandas spells the whole nested type out.
    entries |= {names[field.column]: {"pandas_type": "object", "numpy_type": "object"} for field, _ in nested}
    for column in document["columns"]:
        column.update(entries.get(column.get("field_name", column["name"]), {}))
    added = (each for change in changes.values() for each in change.added.items())
    document["columns"] += [{"name": name, "field_name": name, **entry(data_type)} for name, data_type in added]
    return json.dumps(document).encode()


def _spark_type(data_type: Any, steps: Route, leaf: str) -> Any:
    """Lists and maps of this shape, with another type at the bottom."""
    if not steps:
        return leaf
    inner, nullable = _SPARK_KEYS[steps[0]]
    return data_type | {inner: _spark_type(data_type[inner], steps[1:], leaf), nullable: True}


def _change_spark_field(struct: Any, route: Route, change: Change) -> None:
    def field_of(struct: Any, name: str | Each) -> Any:
        return {field["name"]: field for field in struct["fields"]}[name]

    *above, key = holder = holder_of(route)
    for step in above:
        struct = struct[_SPARK_KEYS[step][0]] if isinstance(step, Each) else field_of(struct, step)["type"]
    field, steps = field_of(struct, key), route[len(holder) :]
    leaf = "date" if pa.types.is_date(change.type) else "timestamp" if change.type.tz else "timestamp_ntz"
    field["type"], field["nullable"] = _spark_type(field["type"], steps, leaf), not steps or field["nullable"]
    field.get("metadata", {}).pop("__CHAR_VARCHAR_TYPE_STRING", None)
    for path in change.added:
        name = path if len(route) == 1 else f"{key}{added_suffix(path)}"
        added = _spark_type(field["type"], steps, "string" if path == change.raw else "date")
        struct["fields"].append({"name": name, "type": added, "nullable": True, "metadata": {}})


def _spark(stored: bytes, names: Sequence[str], changes: Changes, nested: Nested) -> bytes:
    document = json.loads(stored)
    for index, change in changes.items():
        _change_spark_field(document, (names[index],), change)
    for field, change in nested:
        _change_spark_field(document, (names[field.column], *field.route[1:]), change)
    return json.dumps(document, separators=(",", ":")).encode()


_UPDATES = {b"ARROW:schema": _arrow, b"pandas": _pandas, b"org.apache.spark.sql.parquet.row.metadata": _spark}
