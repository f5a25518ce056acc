"""Rules in Polars queries."""

from collections.abc import Callable

import polars as pl
import pyarrow as pa

from datenorm.integrations import ColumnFunction
from datenorm.reading.containers import to_arrow

Apply = Callable[[pl.DataFrame], pl.DataFrame]


def expression(function: ColumnFunction) -> pl.Expr:
    def read(columns: list[pl.Series]) -> pl.Series:
        return pl.Series(function.call(pa.table([to_arrow(each) for each in columns], function.inputs)))

    # `pl.col` would take a name such as `^date$` for a pattern.
    inputs = [pl.selectors.by_name(name).as_expr() for name in function.inputs]
    data_type = pl.Series(pa.array([], function.type)).dtype
    return pl.map_batches(inputs, read, data_type, is_elementwise=True).alias(function.inputs[0])  # type: ignore[arg-type]


def frame_schema(source: pl.Schema | pl.DataFrame | pl.LazyFrame, apply: Apply) -> pl.Schema:
    return apply(pl.DataFrame(schema=source if isinstance(source, pl.Schema) else source.collect_schema())).schema


def map_frame(frame: pl.LazyFrame, apply: Apply) -> pl.LazyFrame:
    """A later filter or selection is about the output's columns, so neither may be moved before `apply`."""
    schema = frame_schema(frame, apply)
    return frame.map_batches(apply, schema=schema, streamable=True, predicate_pushdown=False, projection_pushdown=False)
