"""Rules: decided once by `fit`, and applied to any batch in any engine."""

import functools
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

from datenorm.errors import FileError, UsageError
from datenorm.integrations import ColumnFunction
from datenorm.lake.discovery.scan import Readers
from datenorm.lake.frames.applying import Fitted, shared_readers
from datenorm.lake.frames.containers import Frame, as_reader, as_stream, is_column, is_frame, is_lazy
from datenorm.lake.settings.config import ColumnSettings, load_config, parse_config
from datenorm.lake.settings.saved import columns_of, to_toml
from datenorm.model import SHIPPED, load_model
from datenorm.model_source import find_model
from datenorm.reading import Result
from datenorm.reading.containers import library_of
from datenorm.tables.parquet.metadata import changed_schema
from datenorm.tables.protocol import unique_names


class Rules:
    """How each date column is read. A row's answer never depends on the batch that it comes in.

    `datenorm.fit` makes them. They never change, so threads may share them, and they print as the TOML that they save.
    """

    def __init__(self, columns: Mapping[str | None, ColumnSettings], model: str | Path | None = None) -> None:
        self._fitted, self._toml = Fitted(columns), to_toml(columns)
        folder = find_model(model)[0]
        # A worker has the shipped model under a path of its own.
        self._model = None if folder == SHIPPED else str(folder.absolute())

    @classmethod
    def load(cls, path: str | os.PathLike[str], model: str | Path | None = None) -> Rules:
        """From a file that `save` wrote, or any configuration that names its date columns."""
        return cls(columns_of(load_config(Path(path))), model)

    @classmethod
    def from_toml(cls, text: str, model: str | Path | None = None) -> Rules:
        """From the text that `str(rules)` gives."""
        return cls(columns_of(parse_config(text)), model)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the TOML that `load`, `--config` and the flow take."""
        try:
            Path(path).write_text(self._toml, encoding="utf-8")
        except OSError as error:
            raise FileError(f"{path}: {error.strerror}: save the rules somewhere else") from None

    def __repr__(self) -> str:
        return self._toml

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rules) and (self._toml, self._model) == (other._toml, other._model)

    def __hash__(self) -> int:
        return hash(self._toml)

    def __reduce__(self) -> tuple[Any, ...]:
        # The TOML has a version, so a pickle opens in later releases too.
        return Rules.from_toml, (self._toml, self._model)

    @functools.cached_property
    def _readers(self) -> Readers:
        return shared_readers(load_model(find_model(self._model)[0]))

    @property
    def columns(self) -> list[str | None]:
        """The names of the date columns. None is a column that had no name, such as a list."""
        return list(self._fitted.columns)

    def apply(self, batch: Any) -> Any:
        """Clean a batch. It keeps its kind of container, and the output schema does not depend on its rows.

        A table comes back with its date columns typed, each with its `_raw`, and a column as its typed values.
        A lazy frame stays lazy, and a stream of batches is read as it is consumed.
        """
        if is_frame(batch) or is_column(batch):
            return self._fitted.apply(batch, self._readers)
        if is_lazy(batch):
            from datenorm.integrations.polars import map_frame

            return map_frame(batch, self.apply)
        if hasattr(batch, "map_partitions"):
            return batch.map_partitions(self.apply, meta=self.schema(batch))
        if (reader := as_reader(batch)) is not None:
            return pa.RecordBatchReader.from_batches(self.schema(reader.schema), map(self.apply, reader))
        data, streamed = as_stream(batch)
        if not streamed:
            return self._fitted.apply(data, self._readers)
        done: Iterator[Any] = (self._fitted.apply(each, self._readers) for each in data)
        return list(done) if isinstance(batch, list | tuple) else done

    def read(self, batch: Any, column: str | None = None) -> Result:
        """One column of a table, or a column alone, as `normalize` gives it: with each cell's status and reason."""
        if not is_frame(batch):
            values, streamed = as_stream(batch)
            if streamed:
                raise UsageError("read takes one table or column: collect a lazy frame, and read a stream's batches")
            fitted = self._fitted.alone(batch) if column is None else self._fitted.column(column)
            return fitted.read(values, None, self._readers)
        fitted = self._fitted.column(column)
        name = column or fitted.name or next(self._fitted.among(Frame(batch).names))[0]
        return fitted.read(batch, name, self._readers)

    def schema(self, source: Any = None) -> Any:
        """What `apply` gives for a table or a schema, in the form that its engine asks for.

        That is an Arrow, Polars or Spark schema, or for pandas and Dask an empty frame. With no argument it is the
        Arrow schema for a table of the date columns alone.
        """
        if source is None:
            source = pa.schema({name or "value": pa.string() for name in self.columns})
        if type(source).__module__.startswith("pyspark."):
            from datenorm.integrations.spark import output_schema

            return output_schema(source, self._fitted.changes)
        if hasattr(source, "map_partitions"):
            return self.apply(source._meta)
        match library_of(source):
            case "pandas":
                return self.apply(source.iloc[:0])
            case "polars" if hasattr(source, "collect_schema") or isinstance(source, Mapping):
                from datenorm.integrations.polars import frame_schema

                return frame_schema(source, self.apply)
            case "pyarrow" if hasattr(source, "schema") or isinstance(source, pa.Schema):
                schema = source if isinstance(source, pa.Schema) else source.schema
                names = unique_names("the table", schema.names)
                changes = {names.index(change.path): change for change in self._fitted.changes(names)}
                return changed_schema(schema, schema.names, changes)
        raise UsageError(f"schema takes a table or its schema, not a {type(source).__name__}")

    def _function(self, column: str | None) -> ColumnFunction:
        if not isinstance(column, str | None):
            raise UsageError(f"column is a {type(column).__name__}: give its name")
        fitted = self._fitted.column(column)
        if not (name := column or fitted.name):
            raise UsageError("the rules are of a column with no name: say which column to read")
        return ColumnFunction([name, *fitted.companions], fitted.arrow_type, functools.partial(self._values, name))

    def _values(self, name: str, table: pa.Table) -> pa.ChunkedArray:
        return self.read(table, name).values

    def expr(self, column: str | None = None) -> Any:
        """A Polars expression for the typed values of a column, in eager, lazy and streaming queries."""
        from datenorm.integrations.polars import expression

        return expression(self._function(column))

    def register(self, connection: Any, column: str | None = None, name: str | None = None) -> None:
        """Add a function to a DuckDB connection, by default `read_<column>`.

        It takes the column, and then any others that its rules name, in this order: `year_column`, `order_by`,
        `time_column`, `timezone_column` or `rival_zones`, `reference_column`, and those that the reference needs.
        """
        from datenorm.integrations.duckdb import register

        function = self._function(column)
        register(connection, name or f"read_{function.inputs[0]}", function)
