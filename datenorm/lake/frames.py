"""Clean a pandas, Polars or Arrow table in memory, by the same steps as a file."""

import datetime as dt
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from datenorm.errors import FileError, UsageError
from datenorm.lake.datasets.decisions import decide_datasets
from datenorm.lake.datasets.ledger import Record
from datenorm.lake.discovery.findings import find_dates
from datenorm.lake.discovery.scan import Readers, Scanner
from datenorm.lake.outputs.columns import plan_columns
from datenorm.lake.outputs.rewrite import cells_of
from datenorm.lake.settings.config import Config
from datenorm.model import Model
from datenorm.parallel import in_threads
from datenorm.reading import Options
from datenorm.reading.containers import as_text, library_of, like, to_arrow
from datenorm.tables.buffers import indices
from datenorm.tables.protocol import unique_names


class _FrameTable:
    """Stands in for a Parquet file."""

    format, has_header = "parquet", True

    def __init__(self, names: list[str], columns: list[pa.ChunkedArray]) -> None:
        from datenorm.tables.parquet.table import is_readable

        self.names, self._columns, self.types = names, columns, [column.type for column in columns]
        self.readable = [index for index, kind in enumerate(self.types) if is_readable(kind)]

    def describe(self) -> dict[str, Any]:
        return {}

    def batches(self, columns: Sequence[int] | None = None) -> Iterator[Any]:
        from datenorm.tables.parquet.table import BATCH_ROWS, ParquetBatch

        rows = len(self._columns[0]) if self._columns else 0
        for first in range(0, rows, BATCH_ROWS):
            pieces = {index: self._columns[index].slice(first, BATCH_ROWS) for index in columns or ()}
            arrays = {
                index: piece.chunk(0) if piece.num_chunks == 1 else piece.combine_chunks()
                for index, piece in pieces.items()
            }
            yield ParquetBatch(arrays, min(BATCH_ROWS, rows - first), 0, False, False, first / rows)


def _series_of(frame: Any) -> tuple[list[Any], list[Any]]:
    """The names and the columns."""
    match library_of(frame), type(frame).__name__:
        case "pyarrow", "Table" | "RecordBatch":
            return frame.schema.names, frame.columns
        case "polars", _ if hasattr(frame, "get_columns"):
            return frame.columns, frame.get_columns()
        case "pandas", _ if frame.ndim == 2:
            return list(frame.columns), [series for _, series in frame.items()]
    raise UsageError(
        f"clean_frame takes a pandas, Polars or Arrow table, not a {type(frame).__name__}: use normalize for one column"
    )


def _with_column(frame: Any, index: int, name: Any, values: pa.ChunkedArray, model: Any) -> Any:
    """Replace the column at `index`, or append one if that is past the end. `model` is a column of the frame."""
    appending = index == len(frame.columns)
    match library_of(frame):
        case "pyarrow":
            values = like(model, values)
            if appending:
                return frame.append_column(name, values)
            return frame.set_column(index, frame.field(index).with_type(values.type).with_nullable(True), values)
        case "polars":
            return frame.with_columns(like(model, values).alias(name))
    frame = frame.copy(deep=False)
    if appending:
        frame.insert(index, name, like(model, values).array)
    else:
        frame.isetitem(index, like(model, values).array)
    return frame


def clean_frame(frame: Any, columns: Sequence[str] | None, options: Options, model: Model) -> Any:
    labels, series = _series_of(frame)
    table = _FrameTable(unique_names("the table", map(str, labels)), [to_arrow(each) for each in series])
    only = [str(each) for each in ([columns] if isinstance(columns, str) else columns or ())]
    if missing := [name for name in only if name not in table.names]:
        raise UsageError(f"the table has no column {missing[0]!r}: use one of {', '.join(map(repr, table.names[:20]))}")
    settings = Config().overridden(only, **vars(options)).settings("")
    scanner = Scanner(table, settings, Readers(model))
    try:
        facts = find_dates(scanner)
    except FileError as error:
        raise UsageError(str(error)) from None
    record = Record("", table.format, "", "", "", dt.datetime.now(dt.UTC).year, facts)
    dated = plan_columns(scanner, facts, decide_datasets({"": record}, {"": settings})[""], "")
    for column in dated:
        index = column.change.column

        def work(numbered: tuple[int, Any], column: Any = column) -> tuple[pa.Array, pa.Array]:
            number, batch = numbered
            values, keep = column.replacement(batch, cells_of(scanner, column, number, batch), typed=True)
            texts = as_text(batch.column(column.change.column)).cast(pa.string())
            return values, texts.take(indices(np.arange(len(keep)), keep))

        pieces = list(in_threads(work, enumerate(table.batches([index]))))
        values = pa.chunked_array([piece[0] for piece in pieces], column.change.type)
        frame = _with_column(frame, index, labels[index], values, series[index])
        originals = pa.chunked_array([piece[1] for piece in pieces], pa.string())
        frame = _with_column(frame, len(frame.columns), column.change.raw, originals, series[index])
    return frame
