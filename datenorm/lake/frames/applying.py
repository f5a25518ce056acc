"""Apply fitted rules to a batch. Nothing is judged here, so a row's answer never depends on its batch."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa

from datenorm.errors import UsageError
from datenorm.lake.discovery.companions import reader_for
from datenorm.lake.discovery.normalised import added_name
from datenorm.lake.discovery.scan import Readers
from datenorm.lake.frames.cleaning import Read, read_batches, replace_column, table_of
from datenorm.lake.frames.containers import Frame, is_frame
from datenorm.lake.frames.fitting import UNNAMED, column_table, name_of
from datenorm.lake.rewriting.columns import DateColumn
from datenorm.lake.settings.config import ColumnSettings
from datenorm.model import Model
from datenorm.parallel import in_threads
from datenorm.reading import ARROW_TYPES, Cells, Plan, Result, apply
from datenorm.reading.column import chunks_of
from datenorm.reading.containers import as_text, like, to_arrow
from datenorm.reading.values.companions import row_columns, row_of
from datenorm.reading.values.row import RowContext
from datenorm.tables import Batch, Change
from datenorm.tables.arrow import TEXT_TYPES
from datenorm.tables.nesting import LAST, RAW


@functools.lru_cache(maxsize=4)
def shared_readers(model: Model) -> Readers:
    """Kept between calls, so that a worker which unpickles rules for each task learns each shape once."""
    return Readers(model)


class FittedColumn:
    """One column's rules, ready for use. Several threads may share it."""

    def __init__(self, name: str | None, settings: ColumnSettings) -> None:
        assert settings.decided
        self.name, self.settings, self.plan = name, settings, Plan(settings.options, settings.decided)
        self.type = settings.fixed_type or "date"
        self.arrow_type, self.companions = ARROW_TYPES[self.type], row_columns(self.plan)

    def change(self, name: str, taken: Sequence[str]) -> Change:
        """The column's new type and its added `_raw` and `_last` columns, whose names avoid those in `taken`."""
        raw = None if self.settings.raw == "none" else added_name(name, RAW, taken)
        last = added_name(name, LAST, taken) if self.settings.options.spans else None
        return Change(name, self.arrow_type, raw, last)

    def _column(self, name: str, readers: Readers, change: Change | None = None) -> DateColumn:
        return DateColumn(name, 0, change, self.type, "stated", self.settings, readers.of(self.settings), self.plan, {})

    def _cells(self, column: DateColumn, cells: pa.Array, row: RowContext | None = None) -> Cells:
        chunk = column.reader.read(as_text(cells) if row else cells)
        return column.in_type(apply(chunk, self.plan, row))

    def _bound(self, name: str, readers: Readers, change: Change | None = None) -> tuple[DateColumn, Read]:
        column = self._column(name, readers, change)

        def read(_: int, batch: Batch) -> Cells:
            companions = {other: batch.column(other) for other in self.companions}
            row = row_of(self.plan, companions, reader_for(readers)) if companions else None
            return self._cells(column, batch.column(name), row)

        return column, read

    def _require_companions(self, names: Sequence[str]) -> None:
        if missing := [name for name in self.companions if name not in names]:
            raise UsageError(f"the rules of {self.name!r} need the column {missing[0]!r}: give both in one table")

    def replaced(self, frame: Frame, given: Frame, name: str, readers: Readers) -> Frame:
        """`given` is the frame before any column was replaced. The cells are read from there."""
        self._require_companions(given.names)
        table = table_of(given, [name, *self.companions])
        if pa.types.is_nested(table.types[name]):
            raise UsageError(f"column {name!r} holds lists, structs or objects: give it as text or numbers")
        return replace_column(frame, table, *self._bound(name, readers, self.change(name, frame.names)))

    def read(self, data: Any, name: str | None, readers: Readers) -> Result:
        """`data` is the column, or a table in which it has this name."""
        frame = Frame(data) if is_frame(data) else None
        self._require_companions(frame.names if frame else ())
        if frame:
            frame.require([str(name)])
            data = frame.series(str(name))
        array = frame.column(str(name)) if frame else to_arrow(data)
        if array.type in TEXT_TYPES and len(array) and not self.companions:  # plain text needs no table, and no copy
            column = self._column(UNNAMED, readers)
            cells = list(in_threads(lambda piece: self._cells(column, piece), chunks_of(array)))
        else:
            table = table_of(frame, [str(name), *self.companions]) if frame else column_table(UNNAMED, array)
            cells = list(read_batches(table, *self._bound(table.names[0], readers)))
        values = pa.chunked_array([each.typed(self.type) for each in cells], self.arrow_type)
        return Result(like(data, values), cells or [Cells([], 0, None)], self.plan)


class Fitted:
    """The rules of each date column, by name. None stands for a column that had no name."""

    def __init__(self, columns: Mapping[str | None, ColumnSettings]) -> None:
        self.columns = {name: FittedColumn(name, settings) for name, settings in columns.items()}

    def column(self, name: str | None) -> FittedColumn:
        """The rules for this column. `name` may be None if the rules cover just one column."""
        if name is None and len(self.columns) == 1:
            return next(iter(self.columns.values()))
        if found := self.columns.get(name) or self.columns.get(None):
            return found
        known = ", ".join(map(repr, self.columns))
        remedy = f"name one of {known}" if known else "fit found no date column, so name one in columns"
        raise UsageError(f"the rules do not cover {'an unnamed column' if name is None else repr(name)}: {remedy}")

    def alone(self, values: Any) -> FittedColumn:
        """For a column that is given alone. Rules of one column read it whatever its name."""
        return self.column(None if len(self.columns) == 1 else name_of(values))

    def among(self, names: Sequence[str]) -> Iterator[tuple[str, FittedColumn]]:
        """The date columns of a table with these names."""
        if None in self.columns and len(names) != 1:
            raise UsageError("the rules are of a column with no name: pass that column alone, or fit on the table")
        for name, column in self.columns.items():
            if name is not None and name not in names:
                raise UsageError(f"the table has no column {name!r}, which the rules cover: add it, or fit again")
            yield names[0] if name is None else name, column

    def changes(self, names: Sequence[str]) -> list[Change]:
        changes, taken = [], list(names)
        for name, column in self.among(names):
            changes.append(change := column.change(name, taken))
            taken += change.added
        return changes

    def apply(self, data: Any, readers: Readers) -> Any:
        """Clean one table or one column."""
        if not is_frame(data):
            return self.alone(data).read(data, None, readers).values
        frame = given = Frame(data)
        for name, column in self.among(given.names):
            frame = column.replaced(frame, given, name, readers)
        return frame.data
