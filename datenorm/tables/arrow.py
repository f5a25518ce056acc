"""What the formats whose columns are Arrow arrays have in common."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from datenorm.tables.buffers import flags, indices
from datenorm.tables.protocol import Change, Replacement, sample_rows

BATCH_ROWS = 1 << 17
TEXT_TYPES = (pa.string(), pa.large_string(), pa.string_view())
BYTES_TYPES = (pa.binary(), pa.large_binary(), pa.binary_view())


@dataclass
class ArrowBatch:
    columns: Mapping[str, pa.Array]
    rows: int
    progress: float

    def decoded(self, path: str) -> pa.Array:
        return self.columns[path]

    def column(self, path: str) -> pa.Array:
        return _bytes_as_text(self.stored(path))

    def stored(self, path: str) -> pa.Array:
        """The column with bytes left as bytes. Views are copied, as few of Arrow's kernels take them."""
        column = self.decoded(path)
        if column.type == pa.binary_view():
            return column.cast(pa.binary())
        return column.cast(pa.string()) if column.type in (pa.null(), pa.string_view()) else column

    def sample(self, path: str, size: int) -> tuple[pa.Array, int]:
        column = self.stored(path)
        chosen, count = sample_rows(_filled(column), size)
        cells = column.take(indices(chosen))
        return _bytes_as_text(cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells), count


def _bytes_as_text(column: pa.Array) -> pa.Array:
    """Hive and Impala store text as plain bytes. A byte that is not UTF-8 becomes an escape, such as `\\xe4`."""
    if not holds_bytes(column.type):
        return column
    column = column.cast(pa.binary())
    try:
        return column.cast(pa.string())
    except pa.ArrowInvalid:
        cells = column.to_pylist()
        return pa.array(
            [cell if cell is None else cell.decode(errors="backslashreplace") for cell in cells], pa.string()
        )


def _filled(column: pa.Array) -> np.ndarray:
    if pa.types.is_dictionary(column.type):
        if _filled(column.dictionary).all():
            return flags(column.indices.is_valid())
        column = column.dictionary_decode()
    if column.type in (*TEXT_TYPES, *BYTES_TYPES):
        return flags(pc.and_kleene(column.is_valid(), pc.binary_length(column).cast(pa.bool_())))
    return flags(column.is_valid())


def holds_bytes(data_type: pa.DataType) -> bool:
    return (data_type.value_type if pa.types.is_dictionary(data_type) else data_type) in BYTES_TYPES


def is_readable(data_type: pa.DataType) -> bool:
    data_type = data_type.value_type if pa.types.is_dictionary(data_type) else data_type
    if pa.types.is_decimal(data_type):  # as Oracle and Snowflake export whole numbers
        return data_type.scale == 0
    return data_type in (*TEXT_TYPES, pa.null(), pa.float32(), pa.float64()) or pa.types.is_integer(data_type)


def new_columns(changes: Sequence[Change], replacements: Sequence[Replacement]) -> dict[str, pa.Array]:
    """The replaced columns, then the added `_last` and `_raw` columns, by path."""
    columns = {change.path: new.values for change, new in zip(changes, replacements, strict=True)}
    for change, (values, keep, last, originals) in zip(changes, replacements, strict=True):
        if change.last:
            columns[change.last] = last
        if change.raw and keep is not None and keep.any():
            columns[change.raw] = originals(keep).cast(pa.string())
        elif change.raw:
            columns[change.raw] = pa.nulls(len(values), pa.string())
    return columns
