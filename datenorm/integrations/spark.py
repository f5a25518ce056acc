"""The schema that Spark's `mapInArrow` asks for."""

from collections.abc import Callable, Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql import types

from datenorm.tables import Change

_TYPES = {
    pa.string(): types.StringType(),
    pa.date32(): types.DateType(),
    pa.timestamp("us"): types.TimestampNTZType(),
    pa.timestamp("us", "UTC"): types.TimestampType(),
}


def output_schema(source: Any, changes_of: Callable[[Sequence[str]], list[Change]]) -> types.StructType:
    """`source` is a frame or its schema."""
    fields = list(source if isinstance(source, types.StructType) else source.schema)
    names = [field.name for field in fields]
    for change in changes_of(names):
        at = names.index(change.path)
        fields[at] = types.StructField(change.path, _TYPES[change.type], metadata=fields[at].metadata)
        fields += [types.StructField(name, _TYPES[each]) for name, each in change.added.items()]
    return types.StructType(fields)
