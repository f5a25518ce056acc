"""Thin adapters to other engines. Each imports its engine, so it is loaded only when it is used."""

from collections.abc import Callable
from typing import NamedTuple

import pyarrow as pa


class ColumnFunction(NamedTuple):
    """One column's rules, as a function of each row."""

    inputs: list[str]  # the column, then the others of the row that its rules need
    type: pa.DataType
    call: Callable[[pa.Table], pa.ChunkedArray]  # takes a table of the inputs
