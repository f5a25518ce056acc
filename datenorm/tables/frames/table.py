"""Read the columns of a dataframe in batches."""

from collections.abc import Iterable, Iterator, Sequence

import pyarrow as pa

from datenorm.tables.arrow import BATCH_ROWS, ArrowBatch, is_readable
from datenorm.tables.details import FormatDetails
from datenorm.tables.protocol import Format, unique_names


class FrameTable:
    format = Format("frame", typed=True)
    has_header = True

    def __init__(self, labels: Iterable[object], columns: Sequence[pa.ChunkedArray]) -> None:
        self.names = unique_names("the table", map(str, labels))
        self._columns = dict(zip(self.names, columns, strict=True))
        self._rows = len(columns[0]) if columns else 0
        self.types = {path: column.type for path, column in self._columns.items()}
        self.readable = [path for path in self.names if is_readable(self.types[path])]

    def describe(self) -> FormatDetails:
        return FormatDetails(self.format.name)

    def batches(self, paths: Sequence[str] | None = None) -> Iterator[ArrowBatch]:
        paths = self.readable if paths is None else paths
        for first in range(0, self._rows, BATCH_ROWS):
            end = min(first + BATCH_ROWS, self._rows)
            arrays = {path: _whole(self._columns[path][first:end]) for path in paths}
            yield ArrowBatch(arrays, end - first, end / self._rows)


def _whole(column: pa.ChunkedArray) -> pa.Array:
    if pa.types.is_dictionary(column.type) and column.type.value_type == pa.string_view():
        # Polars stores categories as string views, which few of Arrow's kernels accept.
        plain = (
            pa.DictionaryArray.from_arrays(each.indices, each.dictionary.cast(pa.string())) for each in column.chunks
        )
        column = pa.chunked_array(plain)
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
