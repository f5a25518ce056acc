"""Take the columns out of a pandas, Polars or Arrow table, or a stream of them, and put new ones back."""

from collections.abc import Iterable, Iterator, Mapping, Sized
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa

from datenorm.errors import UsageError
from datenorm.reading.containers import class_has, dimensions, library_of, like, to_arrow
from datenorm.tables.parquet.metadata import changed_schema
from datenorm.tables.protocol import Change, unique_names


def is_frame(data: Any) -> bool:
    match library_of(data):
        case "pyarrow":
            return isinstance(data, pa.Table | pa.RecordBatch)
        case "polars":
            return class_has(data.__class__, "get_columns")
        case "pandas":
            return getattr(data, "ndim", 1) == 2
    return False


def is_lazy(data: Any) -> bool:
    return library_of(data) == "polars" and hasattr(type(data), "collect_schema") and not is_frame(data)


def is_column(data: Any) -> bool:
    """The length check excludes these libraries' chunked readers, such as `pd.read_csv(chunksize=...)`."""
    return bool(library_of(data)) and isinstance(data, Sized) and dimensions(data) == 1


def as_reader(data: Any) -> pa.RecordBatchReader | None:
    """For a stream that knows its Arrow schema, such as a DuckDB relation or an Arrow dataset."""
    if isinstance(data, pa.RecordBatchReader):
        return data
    if library_of(data) == "pyarrow":
        scanner = data.scanner() if hasattr(data, "scanner") else data
        return scanner.to_reader() if hasattr(scanner, "projected_schema") else None
    if library_of(data) or hasattr(data, "map_partitions") or hasattr(data, "mapInArrow"):
        return None
    return pa.RecordBatchReader.from_stream(data) if hasattr(data, "__arrow_c_stream__") else None


def _is_batch(item: Any) -> bool:
    return hasattr(item, "__len__") and not isinstance(item, str | bytes | Mapping)


def as_stream(data: Any) -> tuple[Any, bool]:
    """An iterator of batches and True, or else the one table or column and False. Its first item tells which."""
    if is_lazy(data):
        # The empty frame gives the columns even if no batch follows.
        return chain([data.clear().collect()], data.collect_batches()), True
    if is_frame(data) or is_column(data):
        return data, False
    if (reader := as_reader(data)) is not None:
        return chain([reader.schema.empty_table()], reader), True
    if hasattr(data, "map_partitions"):  # Dask
        return (partition.compute() for partition in data.partitions), True
    if hasattr(data, "mapInArrow"):
        raise UsageError("a Spark frame is not read here: fit on frame.toArrow() or a sample, and use mapInArrow")
    if isinstance(data, str | bytes | Mapping | np.ndarray) or not isinstance(data, Iterable):
        raise UsageError(f"a {type(data).__name__} is no column, table or stream: pass a list, or a dataframe")
    items = iter(data)
    first = list(islice(items, 1))
    if first and isinstance(first[0], Mapping):
        raise UsageError("a list of dicts is no column, table or stream: make a dataframe of it")
    if _is_batch(first[0]) if first else isinstance(data, Iterator):
        return chain(first, items), True
    return (data if isinstance(data, list) else [*first, *items]), False


def _arrow_of(series: Any) -> pa.ChunkedArray:
    """Arrow cannot take every type that Polars can nest, so such a column has a stand-in that holds no dates."""
    if library_of(series) == "polars" and (series.dtype.is_nested() or series.dtype.is_object()):
        listed = hasattr(series.dtype, "inner")
        return pa.chunked_array([pa.nulls(len(series), pa.list_(pa.null()) if listed else pa.struct([]))])
    return to_arrow(series)


class Frame:
    """A table of any of the three libraries. Its columns go by unique names, as those of a file do."""

    def __init__(self, data: Any) -> None:
        self.data, self._library = data, library_of(data)
        self._labels = list(data.schema.names if self._library == "pyarrow" else data.columns)
        self.names = unique_names("the table", map(str, self._labels))

    def series(self, name: str) -> Any:
        index = self.names.index(name)
        match self._library:
            case "pyarrow":
                return self.data.column(index)
            case "polars":
                return self.data.to_series(index)
        return self.data.iloc[:, index]

    def require(self, names: Iterable[str]) -> None:
        if missing := [name for name in names if name not in self.names]:
            known = ", ".join(map(repr, self.names[:20]))
            raise UsageError(f"the table has no column {missing[0]!r}: it has {known or 'none'}")

    def column(self, name: str) -> pa.ChunkedArray:
        return _arrow_of(self.series(name))

    def changed(self, change: Change, new: Mapping[str, pa.ChunkedArray]) -> Any:
        """A copy of the table with new values in one column, and the added columns at the end."""
        index, series, data = self.names.index(change.path), self.series(change.path), self.data
        replaced, added = like(series, new[change.path]), {name: like(series, new[name]) for name in change.added}
        match self._library:
            case "pyarrow":
                columns = [*data.columns[:index], replaced, *data.columns[index + 1 :], *added.values()]
                return type(data).from_arrays(
                    columns, schema=changed_schema(data.schema, self._labels, {index: change})
                )
            case "polars":
                return data.with_columns(replaced, *(each.alias(name) for name, each in added.items()))
        data = data.copy(deep=False)
        data.isetitem(index, replaced.array)
        for name, each in added.items():
            data.insert(len(data.columns), name, each.array)
        return data
