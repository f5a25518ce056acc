"""Rules as a function of DuckDB's SQL."""

from contextlib import suppress

import duckdb
import pyarrow as pa

from datenorm.errors import UsageError
from datenorm.integrations import ColumnFunction

_TYPES = {pa.date32(): "DATE", pa.timestamp("us"): "TIMESTAMP", pa.timestamp("us", "UTC"): "TIMESTAMPTZ"}


def register(connection: duckdb.DuckDBPyConnection, name: str, function: ColumnFunction) -> None:
    def read(*columns):  # type: ignore[no-untyped-def]  # noqa: ANN002, ANN202  (DuckDB reads annotations as SQL types)
        if len(columns) != len(function.inputs):
            raise UsageError(f"{name} was given {len(columns)} columns: call {name}({', '.join(function.inputs)})")
        return function.call(pa.table(list(columns), function.inputs))

    with suppress(duckdb.InvalidInputException):  # raised if there is no earlier function to replace
        connection.remove_function(name)
    # With no parameters declared it takes text and numbers alike. "special" lets it answer with null.
    returns = connection.sqltype(_TYPES[function.type])
    connection.create_function(name, read, None, returns, type="arrow", null_handling="special")  # type: ignore[call-overload]
