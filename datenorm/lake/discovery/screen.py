"""Judge a column by samples, so that free text and random ids are never read cell by cell."""

from collections.abc import Sequence
from itertools import groupby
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


def _texts(samples: Sequence[ColumnSample]) -> pa.Array:
    alike = groupby((sample.cells for sample in samples), lambda cells: cells.type)
    texts = [as_text(pa.concat_arrays(list(run))).cast(_TEXT) for _, run in alike]
    return texts[0] if len(texts) == 1 else pa.concat_arrays([pa.nulls(0, _TEXT), *texts])


def merge_samples(samples: list[ColumnSample]) -> ColumnSample:
    """One sample, as text, to which each contributes in proportion to the cells that it was drawn from."""
    if len(samples) == 1 and samples[0].cells.type == _TEXT:
        return samples[0]
    cells = _texts(samples)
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
        return ColumnSample(*batch.sample(self.path, BATCH_SAMPLE))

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

    def verdict(self, evidence: Evidence) -> bool | None:
        if evidence.filled * 2 <= evidence.cells and evidence.filled < BATCH_SAMPLE:
            return None
        return is_promising(evidence, self.path, self.options)

    def is_worth_reading(self, batch: Batch, sample: ColumnSample, verdict: bool | None) -> bool:
        """`verdict` is that of `are_promising` on the sample."""
        if verdict is None and sample.filled > BATCH_SAMPLE:
            [verdict] = are_promising([(self, self.sample_without_nulls(batch))])
        return verdict is not False


def are_promising(sampled: Sequence[tuple[Screen, ColumnSample]]) -> list[bool | None]:
    """Whether each column is worth reading in full. None if its sample is mostly null markers."""
    verdicts: list[bool | None] = []
    for reader, run in groupby(sampled, lambda each: each[0].reader):
        screens, samples = zip(*run, strict=True)
        counted = count_classes(reader.read(_texts(samples)), [len(each.cells) for each in samples])
        verdicts += map(Screen.verdict, screens, counted, strict=True)
    return verdicts
