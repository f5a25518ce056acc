"""Give the judge evidence from the other columns of a table. They are read only when it asks."""

import functools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct

from datenorm.lake.discovery.scan import Scanner
from datenorm.lake.discovery.screen import BATCH_SAMPLE
from datenorm.parallel import in_threads
from datenorm.reading import Status, apply
from datenorm.reading.calendars import WIDER
from datenorm.reading.containers import as_bytes, as_text
from datenorm.reading.evidence.countries import (
    Country,
    country_by_script,
    country_named,
    country_of,
    distinct_marks,
    is_american,
    marks_countries,
    marks_in,
)
from datenorm.reading.evidence.headers import read_header
from datenorm.reading.evidence.rows import (
    Holds,
    RowColumn,
    RowSample,
    holds_of,
    proving_rows,
    row_column,
)
from datenorm.reading.judge.orders.proof import SWAPPED, proving
from datenorm.reading.shapes.family import Family
from datenorm.tables import Batch
from datenorm.tables.buffers import flags, indices
from datenorm.tables.nesting import FlatView
from datenorm.tables.protocol import sample_rows

SAMPLE_ROWS = 256
MOST_GROUPS = 300  # values of a column that may split the rows: enough for every country
NEAR_COLUMNS = 2  # on each side: a start and its end stand close together


class _Proof(NamedTuple):
    """Rows of one batch whose dates prove an order."""

    batch: Batch
    order: str
    rows: np.ndarray
    keys: np.ndarray  # the same for equal dates

    def values(self, path: str) -> pa.Array:
        return as_text(self.batch.column(path).take(indices(self.rows)))


def texts_of(cells: pa.Array) -> list[str]:
    """Decode cells, replacing invalid UTF-8, so that a stray byte in another column does not fail the file."""
    try:
        return as_text(cells).to_pylist()
    except UnicodeDecodeError:
        return [each.decode(errors="replace") for each in as_bytes(cells).to_pylist()]


def _marks(cells: pa.Array) -> list[str]:
    """A column's distinct values, or an empty list if there are too many for a category such as a country."""
    values = distinct_marks(cells)
    return texts_of(values) if len(values) <= MOST_GROUPS else []


def _sides(marks: Iterable[str]) -> set[bool]:
    return {is_american(mark) for mark in marks if mark}


class Witnesses:
    """Facts about a table's columns that may help to read its dates. Each is computed once, on first use."""

    def __init__(self, scanner: Scanner, dated: list[str]) -> None:
        """`dated` are the columns that hold dates."""
        self.scanner, self.dated = scanner, dated

    @functools.cached_property
    def batch(self) -> Batch | None:
        return next(self.scanner.table.batches(), None)

    @functools.cached_property
    def samples(self) -> dict[str, list[str]]:
        """Of the first batch. In a view of a list's items, a column has other rows than those that were scanned."""
        table, found = self.scanner.table, {}
        for path in table.readable:
            if not isinstance(table, FlatView) and (scanned := self.scanner.scan.first_samples.get(path)):
                found[path] = texts_of(scanned.cells)
            elif self.batch:
                found[path] = texts_of(self.batch.sample(path, BATCH_SAMPLE)[0])
        return found

    @functools.cached_property
    def holding(self) -> dict[str, Holds]:
        lexicon = self.scanner.readers.model.lexicon
        return {path: holds for path, texts in self.samples.items() if (holds := holds_of(path, texts, lexicon))}

    @functools.cached_property
    def marking(self) -> list[str]:
        """The columns that may tell which country each row is from."""
        return [path for path, texts in self.samples.items() if path not in self.dated and marks_countries(path, texts)]

    @functools.cached_property
    def countries(self) -> dict[Country, str]:
        named = {country: path for path in self.scanner.table.names if (country := country_named(path))}
        named |= {country: path for path, texts in self.samples.items() if (country := country_by_script(texts))}
        return named | {country: path for path in self.marking if (country := country_of(self.samples[path]))}

    @functools.cached_property
    def two_sided(self) -> list[str]:
        """The columns that mark some rows as American and others as not, anywhere in the table."""
        sides = {path: set[bool]() for path in self.marking}

        def of_batch(batch: Batch) -> list[set[bool]]:
            return [_sides(_marks(batch.column(path))) for path in sides]

        for found in in_threads(of_batch, self.scanner.table.batches(list(sides))) if sides else ():
            for known, more in zip(sides.values(), found, strict=True):
                known |= more
            if all(len(known) == 2 for known in sides.values()):
                break
        return [path for path, known in sides.items() if len(known) == 2]


class TableRows(Struct):
    """The other columns of a table, as evidence for one date column. It implements the `Rows` protocol."""

    witnesses: Witnesses
    path: str

    @property
    def samples(self) -> dict[str, list[str]]:
        return self.witnesses.samples

    @property
    def countries(self) -> dict[Country, str]:
        return self.witnesses.countries

    def _near_dates(self) -> list[str]:
        dated = self.witnesses.dated
        at = dated.index(self.path) if self.path in dated else 0
        return [path for path in dated[max(at - NEAR_COLUMNS, 0) : at + NEAR_COLUMNS + 1] if path != self.path]

    def _dates(self, path: str, cells: pa.Array) -> RowColumn:
        """The dates of another column, read with that column's own evidence only."""
        scanner = self.witnesses.scanner
        screen = scanner.screen(path)
        plan = screen.plan(scanner.scan.evidence[path])
        read = apply(screen.reader.read(cells), plan)
        return RowColumn(path, Holds.DATE, read.days, read.status == int(Status.OK), 1 - plan.century_probability)

    def sample(self, *holding: Holds) -> RowSample | None:
        scanner = self.witnesses.scanner
        others = {
            path: holds for path, holds in self.witnesses.holding.items() if holds in holding and path != self.path
        }
        dates = self._near_dates() if Holds.DATE in holding else []
        if not ((others or dates) and (batch := self.witnesses.batch) and batch.rows):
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
        if self.countries.keys() & WIDER:
            return True
        # In Latin letters, `ROC` and `EC` mean much else.
        if any(not path.isascii() and read_header(path).calendar for path in scanner.table.readable):
            return True
        return any(
            cells * 2 > evidence.filled and orders and layout.has_foreign_year
            for evidence in map(scanner.scan.evidence.__getitem__, others)
            for (layout, orders), cells in evidence.classes.items()
        )

    def _proving(self, family: Family, path: str, others: list[str]) -> Iterator[_Proof]:
        """All the rows in which a date column proves an order."""
        scanner = self.witnesses.scanner
        for batch in scanner.table.batches([path, *others]) if others else ():
            chunk = scanner.screen(path).reader.read(as_text(batch.column(path)))
            yield from (_Proof(batch, *found) for found in proving_rows(chunk, family))

    def unproven_side(self, family: Family, order: str) -> tuple[str, list[str]] | None:
        witnesses, evidence = self.witnesses, self.witnesses.scanner.scan.evidence
        # A column with no proof of its own borrows its order from other date columns, so check their rows.
        provers = [path for path in witnesses.dated if proving(evidence[path].votes(family), order, SWAPPED[order])]
        provers = [self.path] if self.path in provers else provers
        if not (provers and (unproven := [path for path in witnesses.two_sided if path != self.path])):
            return None
        for proof in chain.from_iterable(self._proving(family, path, list(unproven)) for path in provers):
            unproven = [
                path
                for path in unproven
                if proof.order != order or (order != "MDY") not in _sides(_marks(proof.values(path)))
            ]
            if not unproven:
                return None
        for path, marks in self._marks_beside(family, unproven).items():
            if (order != "MDY") in _sides(marks):
                return path, sorted(filter(is_american, marks))
        return None

    def _marks_beside(self, family: Family, paths: list[str]) -> dict[str, set[str]]:
        """The values that these columns have in the rows where this one has a cell of the family."""
        scanner, found = self.witnesses.scanner, {path: set[str]() for path in paths}
        for batch in scanner.table.batches([self.path, *paths]):
            chunk = scanner.screen(self.path).reader.read(as_text(batch.column(self.path)))
            for group in (group for group in chunk.groups if group.layout.family == family):
                rows = indices(np.arange(batch.rows)[group.rows])
                for path, marks in found.items():
                    marks.update(_marks(batch.column(path).take(rows)))
        return found

    def proofs_by_value(self, family: Family, column: str | None = None) -> dict[str, dict[str, Counter[str]]]:
        dated = (self.path, *self.witnesses.dated)
        paths = [column] if column else [path for path in self.witnesses.scanner.table.readable if path not in dated]
        most = math.inf if column else MOST_GROUPS
        seen: dict[str, defaultdict[str, set[tuple[str, int]]]] = {path: defaultdict(set) for path in paths}
        for proof in self._proving(family, self.path, paths):
            for path in list(seen):
                pairs = pa.table({"value": marks_in(proof.values(path)), "key": indices(proof.keys)})
                pairs = pairs.group_by(["value", "key"], use_threads=False).aggregate([])
                if len(pc.unique(pairs["value"])) > most or len(seen[path]) > most:
                    del seen[path]
                    continue
                for value, key in zip(*pairs.to_pydict().values(), strict=True):
                    seen[path][value].add((proof.order, key))
        return {
            path: {value: Counter(order for order, _ in proofs) for value, proofs in sorted(values.items())}
            for path, values in seen.items()
            if len(values) <= most
        }
