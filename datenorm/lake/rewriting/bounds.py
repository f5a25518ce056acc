"""Find the dates of a column that lie outside `earliest` and `latest`, batch by batch."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
from msgspec import Struct

from datenorm.lake.rewriting.tally import CAUSE_EXAMPLES
from datenorm.lake.rewriting.texts import LONGEST_EXAMPLE
from datenorm.lake.settings.schema import ColumnChecks
from datenorm.reading import Cells, Status
from datenorm.reading.calendars import epoch_day
from datenorm.reading.containers import as_bytes
from datenorm.report.records import Example
from datenorm.tables.buffers import indices
from datenorm.tables.nesting import CellRows

Column = Callable[[], pa.Array]  # made only if an example is wanted


class Outside(Struct):
    """The cells past one bound."""

    count: int = 0
    farthest: int = 0  # the day that the bound would have to move to, counted from 1970
    examples: list[Example] = []

    def add(self, places: CellRows, rows: np.ndarray, farthest: int, texts: Column, values: Column) -> None:
        self.count, self.farthest = self.count + len(rows), farthest
        if len(rows := rows[: CAUSE_EXAMPLES - len(self.examples)]):
            written, read = (as_bytes(each().take(indices(rows))) for each in (texts, values))
            for row, text, iso in zip(places.of(rows).tolist(), written.to_pylist(), read.to_pylist(), strict=True):
                shown = text.decode(errors="replace")[:LONGEST_EXAMPLE]
                self.examples.append(Example(row, shown, iso.decode(), None))


class Bounds:
    """A period or a range is outside only if all of it is. A time counts by the day of its own wall clock."""

    def __init__(self, checks: ColumnChecks) -> None:
        self.earliest, self.latest = checks.earliest, checks.latest
        self.before, self.after = Outside(), Outside()

    @property
    def is_set(self) -> bool:
        return bool(self.earliest or self.latest)

    def add_cells(self, places: CellRows, cells: Cells, texts: Column) -> None:
        if self.is_set and len(cells):
            read = cells.status <= int(Status.PARTIAL)
            self.add(places, read, cells.days, cells.last_days, texts, cells.iso)

    def add(
        self, places: CellRows, read: np.ndarray, first: np.ndarray, last: np.ndarray, texts: Column, values: Column
    ) -> None:
        """`first` and `last` are the days that each value covers, where `read` is true."""
        if self.earliest and len(rows := np.flatnonzero(read & (last < epoch_day(self.earliest)))):
            so_far = self.before.farthest if self.before.count else epoch_day(self.earliest)
            self.before.add(places, rows, min(so_far, int(first[rows].min())), texts, values)
        if self.latest and len(rows := np.flatnonzero(read & (first > epoch_day(self.latest)))):
            so_far = self.after.farthest if self.after.count else epoch_day(self.latest)
            self.after.add(places, rows, max(so_far, int(last[rows].max())), texts, values)
