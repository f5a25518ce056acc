"""Judge a column by samples, so that free text and random ids are never read cell by cell."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from msgspec import Struct

from datenorm.reading import (
    Chunk,
    Context,
    Evidence,
    Options,
    Plan,
    Reader,
    Status,
    apply,
    decide,
    is_promising,
    profile,
)
from datenorm.reading.containers import as_text
from datenorm.reading.evidence.counts import count_classes
from datenorm.tables import Batch
from datenorm.tables.buffers import indices
from datenorm.tables.protocol import sample_rows

BATCH_SAMPLE, FILE_SAMPLE = 24, 96
_TEXT = pa.large_string()


class ColumnSample(NamedTuple):
    cells: pa.Array
    filled: int  # the number of non-empty cells that the sample was drawn from


def merge_samples(samples: list[ColumnSample]) -> ColumnSample:
    """One sample, to which each contributes in proportion to the cells that it was drawn from."""
    if len(samples) == 1:
        return samples[0]
    cells = pa.concat_arrays([pa.nulls(0, _TEXT), *(sample.cells for sample in samples)])
    total = sum(sample.filled for sample in samples)
    if len(cells) > FILE_SAMPLE:
        weights = np.concatenate([np.full(len(each), filled / max(len(each), 1)) for each, filled in samples])
        marks = (np.arange(FILE_SAMPLE) + 0.5) * total / FILE_SAMPLE
        cells = cells.take(indices(np.searchsorted(np.cumsum(weights), marks)))
    return ColumnSample(cells, total)


class Screen(Struct):
    """Samples and reads one column."""

    path: str
    options: Options
    reader: Reader

    def read(self, cells: pa.Array) -> tuple[Chunk, Evidence]:
        chunk = self.reader.read(cells)
        return chunk, profile(chunk)

    def plan(self, evidence: Evidence) -> Plan:
        """The plan from this column's evidence only, with no help from other columns or files."""
        return decide(evidence, self.options, Context(self.path))

    def statuses(self, cells: pa.Array) -> np.ndarray:
        chunk, evidence = self.read(cells)
        return apply(chunk, self.plan(evidence)).status

    def sample(self, batch: Batch) -> ColumnSample:
        cells, filled = batch.sample(self.path, BATCH_SAMPLE)
        if cells.type != _TEXT or cells.null_count:
            cells = as_text(cells).cast(_TEXT)
        return ColumnSample(cells, filled)

    def sample_without_nulls(self, batch: Batch) -> ColumnSample:
        """A sample without null markers such as `n/a`, which can crowd the real values out of a plain one."""
        if not len(cells := batch.column(self.path)):
            return merge_samples([])
        encoded = as_text(cells).cast(_TEXT).dictionary_encode()
        codes = np.frombuffer(encoded.indices.buffers()[1], np.int32, len(encoded))
        counts = np.bincount(codes)
        usual = np.argsort(-counts, kind="stable")[:BATCH_SAMPLE]
        wanted = np.ones(len(counts), bool)
        wanted[usual] = self.statuses(encoded.dictionary.take(indices(usual))) != Status.EMPTY
        chosen, filled = sample_rows(wanted[codes], BATCH_SAMPLE)
        return ColumnSample(encoded.dictionary.take(indices(codes[chosen])), filled)

    def is_promising(self, sample: ColumnSample) -> bool | None:
        """Whether the column is worth reading in full. None if the sample is mostly null markers."""
        evidence = count_classes(self.reader.read(sample.cells))
        if evidence.filled * 2 <= evidence.cells and evidence.filled < BATCH_SAMPLE:
            return None
        return is_promising(evidence, self.path, self.options)

    def is_worth_reading(self, batch: Batch, sample: ColumnSample) -> bool:
        verdict = self.is_promising(sample)
        if verdict is None and sample.filled > BATCH_SAMPLE:
            verdict = self.is_promising(self.sample_without_nulls(batch))
        return verdict is not False
