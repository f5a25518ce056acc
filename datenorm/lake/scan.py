"""Profile a table: gather the evidence of each column that may hold dates, and only sample the others."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from datenorm.lake.config import ColumnSettings, Settings
from datenorm.lake.formats import Batch, Table
from datenorm.lake.formats.buffers import indices
from datenorm.lake.formats.table import spread
from datenorm.model import Model
from datenorm.reading import Chunk, Context, Evidence, Reader, Status, apply, decide, profile
from datenorm.reading.containers import as_text
from datenorm.reading.parallel import in_threads

SAMPLE, FILE_SAMPLE = 24, 96  # cells of a batch, and of the whole file
KEPT_CHUNK_BYTES = 224 << 20  # the second pass reuses this much of the first one's reading
Progress = Callable[[float], None]


class Readers:
    """One reader for each locale and set of corrections, so that a shape is read once in a run."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._readers: list[tuple[str | None, dict[str, str], Reader]] = []

    def of(self, settings: ColumnSettings) -> Reader:
        locale, corrections = settings.options.locale, settings.corrections
        for known in self._readers:
            if known[0] == locale and (known[1] is corrections or known[1] == corrections):
                return known[2]
        self._readers = [*self._readers[-15:], (locale, corrections, reader := Reader(self.model, locale, corrections))]
        return reader


@dataclass
class Scan:
    """What a pass over a table found. Columns go by their index."""

    evidence: dict[int, Evidence] = field(default_factory=dict)  # of every cell of the column
    filled: dict[int, int] = field(default_factory=dict)
    samples: dict[int, pa.Array] = field(default_factory=dict)
    chunks: dict[tuple[int, int], Chunk] = field(default_factory=dict)  # by batch and column
    chunk_bytes: int = 0


class Scanner:
    def __init__(self, table: Table, settings: Settings, readers: Readers, scan: Scan | None = None) -> None:
        self.table, self.settings, self.readers, self.scan = table, settings, readers, scan or Scan()

    def stated(self, index: int) -> ColumnSettings:
        return self.settings.column(self.table.names[index])

    def reader(self, index: int) -> Reader:
        return self.readers.of(self.stated(index))

    def statuses(self, index: int, cells: pa.Array) -> np.ndarray:
        """Of some cells, taken as a column of their own."""
        chunk = self.reader(index).read(cells)
        return apply(chunk, decide(profile(chunk), self.stated(index).options, Context(self.table.names[index]))).status

    def _is_promising(self, index: int, sample: pa.Array) -> bool | None:
        """Whether the column is worth reading in full. None if the sample is mostly words for nothing."""
        evidence = profile(self.reader(index).read(sample))
        filled = evidence.cells - evidence.empty
        if filled * 2 <= evidence.cells:
            return None
        if not evidence.kinds:
            return False
        plan = decide(evidence, self.stated(index).options, Context(self.table.names[index]))
        # Where half the cells are dates, one sample in a million has so few.
        return (plan.written + plan.bare) * 12 >= filled

    def _sample(self, batch: Batch, index: int) -> tuple[pa.Array, int]:
        cells, count = batch.sample(index, SAMPLE)
        return as_text(cells).cast(pa.large_string()), count

    def _without_nothings(self, batch: Batch, index: int) -> tuple[pa.Array, int]:
        """A sample that looks past `n/a` and its like, which may hide either dates or prose."""
        encoded = as_text(batch.column(index)).cast(pa.large_string()).dictionary_encode()
        codes = np.frombuffer(encoded.indices.buffers()[1], np.int32, len(encoded))
        counts = np.bincount(codes)
        usual = np.argsort(-counts, kind="stable")[:SAMPLE]
        wanted = np.ones(len(counts), bool)
        wanted[usual] = self.statuses(index, encoded.dictionary.take(indices(usual))) != Status.EMPTY
        chosen, count = spread(wanted[codes], SAMPLE)
        return encoded.dictionary.take(indices(codes[chosen])), count

    def _screen(self, batch: Batch, index: int) -> tuple[pa.Array, int, bool]:
        sample, count = self._sample(batch, index)
        verdict = self._is_promising(index, sample) if count else None
        if verdict is None and count > SAMPLE:
            sample, count = self._without_nothings(batch, index)
            verdict = self._is_promising(index, sample) if count else None
        return sample, count, verdict is not False

    def _keep(self, number: int, index: int, chunk: Chunk, evidence: Evidence) -> None:
        scan = self.scan
        scan.evidence[index] = scan.evidence[index] + evidence if number else evidence
        if scan.chunk_bytes < KEPT_CHUNK_BYTES:
            scan.chunks[number, index] = chunk
            scan.chunk_bytes += chunk.nbytes

    def _read(self, batch: Batch, index: int) -> tuple[Chunk, Evidence]:
        chunk = self.reader(index).read(batch.column(index))
        return chunk, profile(chunk)

    def complete(self, columns: Iterable[int], progress: Progress | None = None) -> None:
        """Read in full those of the columns that have not been."""
        if not (missing := [index for index in columns if index not in self.scan.evidence]):
            return

        def work(batch: Batch) -> tuple[float, list[tuple[Chunk, Evidence]]]:
            return batch.progress, [self._read(batch, index) for index in missing]

        self.scan.evidence |= {index: Evidence() for index in missing}
        for number, (done, read) in enumerate(in_threads(work, self.table.batches(missing))):
            for index, each in zip(missing, read, strict=True):
                self._keep(number, index, *each)
            if progress:
                progress(done)

    def discover(self, columns: list[int], progress: Progress | None = None) -> None:
        """One pass as a rule. A column that shows its dates only after the first batch costs a second."""
        scan = self.scan
        samples: dict[int, list[tuple[pa.Array, int]]] = {index: [] for index in columns}
        dismissed: set[int] = set()  # only saves work: the samples of the whole file have the last word

        def work(batch: Batch) -> tuple[float, list[tuple[pa.Array, int, tuple[Chunk, Evidence] | None]]]:
            found = []
            for index in columns:
                if self.stated(index).date:
                    sample, count, wanted = *self._sample(batch, index), True
                elif index in dismissed:
                    sample, count, wanted = *self._sample(batch, index), False
                else:
                    sample, count, wanted = self._screen(batch, index)
                found.append((sample, count, self._read(batch, index) if wanted else None))
            return batch.progress, found

        scan.evidence |= {index: Evidence() for index in columns}
        for number, (done, found) in enumerate(in_threads(work, self.table.batches(columns))):
            for index, (sample, count, read) in zip(columns, found, strict=True):
                samples[index] = _thinned([*samples[index], (sample, count)], 64)
                if read is None:
                    dismissed.add(index)
                elif index not in dismissed:
                    self._keep(number, index, *read)
            if progress:
                progress(done)
        late = []
        for index in columns:
            [(scan.samples[index], scan.filled[index])] = _thinned(samples[index], 1) or [
                (pa.nulls(0, pa.large_string()), 0)
            ]
            if index in dismissed:
                del scan.evidence[index]
                if len(samples[index]) > 1 and self._is_late(index):
                    late.append(index)
        self.complete(late, progress)

    def _is_late(self, index: int) -> bool:
        verdict = self._is_promising(index, self.scan.samples[index])
        if verdict is None:
            samples = [self._without_nothings(batch, index) for batch in self.table.batches([index]) if batch.rows]
            verdict = self._is_promising(index, _thinned(samples, 1)[0][0])
        return bool(verdict)


def _thinned(samples: list[tuple[pa.Array, int]], most: int) -> list[tuple[pa.Array, int]]:
    """Past `most` samples, one that stands for them all, each by the number of cells that it was drawn from."""
    if len(samples) <= most:
        return samples
    cells = pa.concat_arrays([sample for sample, _ in samples])
    weights = np.concatenate([np.full(len(sample), count / max(len(sample), 1)) for sample, count in samples])
    total = sum(count for _, count in samples)
    if total > FILE_SAMPLE:
        cells = cells.take(
            indices(np.searchsorted(np.cumsum(weights), (np.arange(FILE_SAMPLE) + 0.5) * total / FILE_SAMPLE))
        )
    return [(cells, total)]
