"""Clean a pandas, Polars or Arrow table in memory, by the same steps as a file."""

import datetime as dt
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from datenorm.errors import FileError, UsageError
from datenorm.lake.datasets.decisions import Decision
from datenorm.lake.discovery.findings import date_type, find_dates
from datenorm.lake.discovery.scan import Readers, Scanner
from datenorm.lake.outputs.columns import DateColumn, date_columns
from datenorm.lake.outputs.rewrite import paths_of
from datenorm.lake.settings.config import Config
from datenorm.model import Model
from datenorm.parallel import in_threads
from datenorm.reading import ARROW_TYPES, Options
from datenorm.reading.containers import as_text, library_of, like, to_arrow
from datenorm.tables import Batch
from datenorm.tables.buffers import indices
from datenorm.tables.frames.table import FrameTable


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


def _with_column(frame: Any, index: int, name: Any, values: Any) -> Any:
    """Replace the column at `index`, or append one if that is past the end."""
    appending = index == len(frame.columns)
    match library_of(frame):
        case "pyarrow":
            if appending:
                return frame.append_column(name, values)
            return frame.set_column(index, frame.field(index).with_type(values.type).with_nullable(True), values)
        case "polars":
            return frame.with_columns(values.alias(name))
    frame = frame.copy(deep=False)
    if appending:
        frame.insert(index, name, values.array)
    else:
        frame.isetitem(index, values.array)
    return frame


def _new_columns(scanner: Scanner, column: DateColumn) -> tuple[pa.ChunkedArray, pa.ChunkedArray]:
    """The typed values and the originals."""

    def work(numbered: tuple[int, Batch]) -> tuple[pa.Array, pa.Array]:
        number, batch = numbered
        values, keep = column.replacement(batch, column.cells(scanner, number, batch, typed=True), typed=True)
        return values, as_text(batch.column(column.name)).cast(pa.string()).take(indices(np.arange(batch.rows), keep))

    done = list(in_threads(work, enumerate(scanner.table.batches(paths_of([column])))))
    values, originals = [each for each, _ in done], [each for _, each in done]
    return pa.chunked_array(values, ARROW_TYPES[column.type]), pa.chunked_array(originals, pa.string())


def clean_frame(frame: Any, columns: Sequence[str] | None, options: Options, model: Model) -> Any:
    labels, series = _series_of(frame)
    table = FrameTable(labels, [to_arrow(each) for each in series])
    only = [str(each) for each in ([columns] if isinstance(columns, str) else columns or ())]
    if missing := [name for name in only if name not in table.names]:
        raise UsageError(f"the table has no column {missing[0]!r}: use one of {', '.join(map(repr, table.names[:20]))}")
    scanner = Scanner(table, Config().overridden(only, **vars(options)).settings(""), Readers(model))
    try:
        facts = find_dates(scanner)
    except FileError as error:
        raise UsageError(str(error)) from None
    # The caller still has the input, so dates that are all ambiguous are typed too. Other unread text is left alone.
    dated = [name for name, finding in facts.findings.items() if finding.is_read or finding.kind]
    types = {name: found for name in dated if (found := date_type(name, [facts]))}
    for column in date_columns(scanner, facts, Decision("", 1, dt.datetime.now(dt.UTC).year, types)):
        values, originals = (like(series[column.index], each) for each in _new_columns(scanner, column))
        frame = _with_column(frame, column.index, labels[column.index], values)
        frame = _with_column(frame, len(frame.columns), column.change and column.change.raw, originals)
    return frame
