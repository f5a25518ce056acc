"""Show the judge the other columns of a table. Nothing is read until it asks."""

import functools
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from datenorm.lake.discovery.scan import Scanner
from datenorm.reading import Status, apply
from datenorm.reading.containers import as_text
from datenorm.reading.evidence.headers import read_header
from datenorm.reading.evidence.rows import Holds, RowColumn, RowSample, holds_of, is_american, proving_rows, row_column
from datenorm.reading.shapes.family import Family
from datenorm.tables import Batch
from datenorm.tables.buffers import flags, indices
from datenorm.tables.protocol import sample_rows

SAMPLE_ROWS, SAMPLE_CELLS = 256, 24
MOST_GROUPS = 300  # values of a column that may split the rows: enough for every country
NEAR_COLUMNS = 2  # on each side: a start and its end stand close together


class Witnesses:
    """What the columns of one table could witness, going by its first batch."""

    def __init__(self, scanner: Scanner, dated: list[str]) -> None:
        """`dated` are the columns that hold dates."""
        self.scanner, self.dated = scanner, dated

    @functools.cached_property
    def batch(self) -> Batch | None:
        return next(self.scanner.table.batches(), None)

    @functools.cached_property
    def samples(self) -> dict[str, list[str]]:
        batch = self.batch
        cells = {path: batch.sample(path, SAMPLE_CELLS)[0] for path in self.scanner.table.readable} if batch else {}
        return {path: as_text(each).cast(pa.large_string()).to_pylist() for path, each in cells.items()}

    @functools.cached_property
    def holding(self) -> dict[str, Holds]:
        lexicon = self.scanner.readers.model.lexicon
        return {path: holds for path, texts in self.samples.items() if (holds := holds_of(path, texts, lexicon))}


@dataclass
class TableRows:
    """The rows around one column."""

    witnesses: Witnesses
    path: str

    def _near_dates(self) -> list[str]:
        dated = self.witnesses.dated
        at = dated.index(self.path) if self.path in dated else 0
        return [path for path in dated[max(at - NEAR_COLUMNS, 0) : at + NEAR_COLUMNS + 1] if path != self.path]

    def _dates(self, path: str, cells: pa.Array) -> RowColumn:
        """As that column reads them by itself."""
        scanner = self.witnesses.scanner
        screen = scanner.screen(path)
        plan = screen.plan(scanner.scan.evidence[path])
        read = apply(screen.reader.read(cells), plan)
        return RowColumn(path, Holds.DATE, read.days, read.status == int(Status.OK), 1 - plan.century_probability)

    def sample(self, *holding: Holds) -> RowSample | None:
        batch, scanner = self.witnesses.batch, self.witnesses.scanner
        others = {
            path: holds for path, holds in self.witnesses.holding.items() if holds in holding and path != self.path
        }
        dates = self._near_dates() if Holds.DATE in holding else []
        if not (batch and batch.rows and (others or dates)):
            return None
        own = as_text(batch.column(self.path))
        rows = indices(sample_rows(flags(pc.binary_length(own).cast(pa.bool_())), SAMPLE_ROWS)[0])
        if not len(rows):
            return None
        cells = {path: as_text(batch.column(path).take(rows)) for path in (*others, *dates)}
        columns = [
            row_column(path, holds, cells[path], scanner.readers.model.lexicon) for path, holds in others.items()
        ]
        columns += [self._dates(path, cells[path]) for path in dates]
        return RowSample(scanner.screen(self.path).reader.read(own.take(rows)), columns)

    def shows_another_calendar(self) -> bool:
        scanner, others = self.witnesses.scanner, (path for path in self.witnesses.dated if path != self.path)
        # In Latin letters, `ROC` and `EC` mean much else.
        if any(not path.isascii() and read_header(path).calendar for path in scanner.table.readable):
            return True
        return any(
            cells * 2 > evidence.filled and orders and layout.has_foreign_year
            for evidence in map(scanner.scan.evidence.__getitem__, others)
            for (layout, orders), cells in evidence.classes.items()
        )

    def countries(self) -> Iterator[tuple[str, list[str]]]:
        for path in self.witnesses.scanner.table.readable:
            if path != self.path and read_header(path).country and (batch := self.witnesses.batch):
                values = pc.utf8_trim_whitespace(pc.unique(as_text(batch.column(path)))[:MOST_GROUPS])
                yield path, values.to_pylist()

    def proofs_by_value(self, family: Family, only: str | None = None) -> dict[str, dict[str, Counter[str]]]:
        scanner, dated = self.witnesses.scanner, (self.path, *self.witnesses.dated)
        paths = [only] if only else [path for path in scanner.table.readable if path not in dated]
        seen: dict[str, defaultdict[str, set[tuple[str, int]]]] = {path: defaultdict(set) for path in paths}
        for batch in scanner.table.batches([self.path, *paths]) if paths else ():
            chunk = scanner.screen(self.path).reader.read(as_text(batch.column(self.path)))
            for order, rows, keys in proving_rows(chunk, family):
                for path in list(seen):
                    values = pc.utf8_trim_whitespace(as_text(batch.column(path).take(indices(rows))))
                    pairs = (
                        pa.table({"value": values, "key": indices(keys)})
                        .group_by(["value", "key"], use_threads=False)
                        .aggregate([])
                    )
                    if len(pc.unique(pairs["value"])) > MOST_GROUPS or len(seen[path]) > MOST_GROUPS:
                        del seen[path]
                        continue
                    for value, key in zip(*pairs.to_pydict().values(), strict=True):
                        seen[path][value].add((order, key))
            if only and len({is_american(value) for value in seen.get(only, ())}) > 1:
                break  # both sides have shown their order
        return {
            path: {value: Counter(order for order, _ in proofs) for value, proofs in sorted(values.items())}
            for path, values in seen.items()
            if len(values) <= MOST_GROUPS
        }
