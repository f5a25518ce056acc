"""Decide the rules of a column, a table or a stream, once."""

import dataclasses
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain
from typing import Any, NamedTuple

import pyarrow as pa
from msgspec.structs import replace

from datenorm.errors import UsageError
from datenorm.lake.discovery.scan import KEPT_CHUNK_BYTES, Readers, Scan, Scanner
from datenorm.lake.frames.cleaning import count_reasons, over_limit, plan_columns, read_batches, scanned, table_of
from datenorm.lake.frames.containers import Frame, as_stream, is_frame
from datenorm.lake.settings.config import ColumnSettings, Settings
from datenorm.lake.settings.saved import completed
from datenorm.lake.settings.schema import Rule
from datenorm.reading import Reason
from datenorm.reading.containers import as_text, to_arrow
from datenorm.reading.judge.rules import ColumnType
from datenorm.reading.options import ROW_OPTIONS
from datenorm.reading.values.times import row_text
from datenorm.tables import Table
from datenorm.tables.arrow import is_readable
from datenorm.tables.frames.spool import SpooledTable
from datenorm.tables.frames.table import FrameTable

UNNAMED = "(unnamed)"  # stands for the name of a column that has none, such as a list


class Fit(NamedTuple):
    columns: dict[str | None, ColumnSettings]  # each with its `decided`. None stands for a column with no name
    warnings: list[str]


def name_of(column: Any) -> str | None:
    name = getattr(column, "name", None)
    return name if isinstance(name, str) and name.strip() else None


def _text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pa.chunked_array([as_text(each).cast(pa.large_string()) for each in column.chunks], pa.large_string())


def column_table(name: str, values: Any) -> FrameTable:
    """A column that is given alone is read whatever its type."""
    column = to_arrow(values)
    return FrameTable([name], [column if is_readable(column.type) else _text(column)])


def _table(data: Any) -> FrameTable:
    if is_frame(data):
        frame = Frame(data)
        return table_of(frame, frame.names)
    return column_table(name_of(data) or UNNAMED, data)


def _spooled(first: FrameTable, rest: Iterator[Any], companions: set[str]) -> SpooledTable:
    """Spool a stream's batches as text, because a column's type may change between batches, as in CSV chunks."""
    # A typed column is never cleaned, but may be another's time or reference.
    names = [name for name in first.types if name in first.readable or name in companions]

    def texts() -> Iterator[pa.Table]:
        for number, table in enumerate(chain([first], map(_table, rest)), 1):
            if set(table.names) != set(first.names):
                odd = min(set(table.names) ^ set(first.names))
                raise UsageError(f"batch {number} and the first differ in column {odd!r}: give all the same columns")
            for batch in table.batches(names):
                yield pa.table({name: row_text(batch.column(name)) for name in names})

    return SpooledTable(first.types, names, texts())


@contextmanager
def _opened(data: Any, companions: set[str]) -> Iterator[tuple[Table, bool]]:
    """The table, and whether it is one column that was given alone."""
    data, streamed = as_stream(data)
    if not streamed:
        yield _table(data), not is_frame(data)
        return
    if (first := next(data, None)) is None:
        raise UsageError("the stream has no batch: fit on one that has not been read yet")
    with closing(_spooled(_table(first), data, companions)) as table:
        yield table, not is_frame(first)


def _already_typed(table: Table, settings: Settings) -> Iterator[tuple[str, ColumnSettings]]:
    """Rules for named date columns that already have a date type, since a later batch may have them as text."""
    for name, data_type in table.types.items():
        stated = settings.column(name)
        if stated.date and (pa.types.is_date(data_type) or pa.types.is_timestamp(data_type)):
            own = "date" if pa.types.is_date(data_type) else "timestamp"
            zoned = own == "timestamp" and (data_type.tz or stated.options.timezone)
            yield name, completed(name, stated, ColumnType.TIMESTAMP_UTC if zoned else ColumnType(own))


def fit(data: Any, settings: Settings, readers: Readers) -> Fit:
    fitted = Fit({}, [])
    with _opened(data, settings.named_by(*ROW_OPTIONS)) as (table, alone):
        if alone:
            settings = dataclasses.replace(settings, only=settings.only or table.names)
        typed = (name for name in table.readable if not is_readable(table.types[name]))
        unasked = [Rule(column=name, date=False) for name in typed if not settings.column(name).date]
        settings = dataclasses.replace(settings, rules=[*settings.rules, *unasked])
        # A stream keeps none of its first pass, so that memory does not grow with its length.
        scan = Scan(chunk_bytes=KEPT_CHUNK_BYTES if isinstance(table, SpooledTable) else 0)
        scanner = Scanner(table, settings, readers, scan)
        for column in plan_columns(scanner):
            rules = replace(column.plan.rules, type=ColumnType(column.type))
            name = None if alone and column.name == UNNAMED else column.name
            fitted.columns[name] = dataclasses.replace(column.settings, date=True, decided=rules)
            counts = map(count_reasons, read_batches(table, column, scanned(scanner, column)))
            fitted.warnings.extend(over_limit(column, sum(counts, Counter[Reason]())))
        if not alone:
            fitted.columns.update(_already_typed(table, settings))
    return fitted
