"""Profile a table: gather the evidence of each column that may hold dates, and only sample the others."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

from datenorm.lake.discovery.screen import Sample, Screen, merge_samples
from datenorm.lake.settings.config import ColumnSettings, Settings
from datenorm.model import Model
from datenorm.parallel import in_threads
from datenorm.reading import Chunk, Evidence, Reader
from datenorm.tables import Batch, Table

Done = TypeVar("Done")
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
    """What the passes over a table have found. Columns go by their index."""

    evidence: dict[int, Evidence] = field(default_factory=dict)  # of every cell of the column
    samples: dict[int, Sample] = field(default_factory=dict)
    chunks: dict[tuple[Any, ...], Chunk] = field(default_factory=dict)
    chunk_bytes: int = 0


def _key(number: int, batch: Batch, index: int) -> tuple[Any, ...]:
    """A pass over other columns may cut its batches elsewhere, so the number alone does not name the rows."""
    return index, number, batch.rows, batch.progress


class Scanner:
    def __init__(self, table: Table, settings: Settings, readers: Readers, scan: Scan | None = None) -> None:
        self.table, self.settings, self.readers, self.scan = table, settings, readers, scan or Scan()

    def stated(self, index: int) -> ColumnSettings:
        return self.settings.column(self.table.names[index])

    def screen(self, index: int) -> Screen:
        stated = self.stated(index)
        return Screen(index, self.table.names[index], stated.options, self.readers.of(stated))

    def take_chunk(self, number: int, batch: Batch, index: int) -> Chunk:
        kept = self.scan.chunks.pop(_key(number, batch, index), None)
        return kept or self.readers.of(self.stated(index)).read(batch.column(index))

    def _keep(self, number: int, batch: Batch, index: int, chunk: Chunk, evidence: Evidence) -> None:
        scan = self.scan
        scan.evidence[index] = scan.evidence[index] + evidence if number else evidence
        if scan.chunk_bytes < KEPT_CHUNK_BYTES:
            scan.chunks[_key(number, batch, index)] = chunk
            scan.chunk_bytes += chunk.nbytes

    def _each(
        self, columns: list[int], work: Callable[[int, Batch, Screen], Done], progress: Progress | None
    ) -> Iterator[tuple[int, Batch, int, Done]]:
        """One pass, on all cores: the work's result for each batch and column, in order."""
        screens = [self.screen(index) for index in columns]

        def of_batch(numbered: tuple[int, Batch]) -> tuple[int, Batch, list[Done]]:
            return *numbered, [work(*numbered, screen) for screen in screens]

        for number, batch, done in in_threads(of_batch, enumerate(self.table.batches(columns)) if columns else ()):
            yield from ((number, batch, *each) for each in zip(columns, done, strict=True))
            if progress:
                progress(batch.progress)

    def complete(self, columns: Iterable[int], progress: Progress | None = None) -> None:
        """Read in full those of the columns that have not been."""
        missing = [index for index in columns if index not in self.scan.evidence]
        self.scan.evidence |= {index: Evidence() for index in missing}
        reads = self._each(missing, lambda _, batch, screen: screen.read(batch.column(screen.index)), progress)
        for number, batch, index, read in reads:
            self._keep(number, batch, index, *read)

    def discover(self, columns: list[int], progress: Progress | None = None) -> None:
        """One pass as a rule. A column that shows its dates only after the first batch costs another."""
        samples: dict[int, list[Sample]] = {index: [] for index in columns}
        # These two only save work: the sample of the whole file has the last word.
        dismissed: set[int] = set()
        trusted: set[int] = set()  # its last batch was mostly dates, so it is screened only now and then

        def work(number: int, batch: Batch, screen: Screen) -> tuple[Sample, tuple[Chunk, Evidence] | None]:
            index, sample = screen.index, screen.sample(batch)
            sure = self.stated(index).date or (index in trusted and number.bit_count() > 1)
            wanted = index not in dismissed and (sure or screen.passes(batch, sample))
            return sample, screen.read(batch.column(index)) if wanted else None

        self.scan.evidence |= {index: Evidence() for index in columns}
        number = 0
        for number, batch, index, (sample, read) in self._each(columns, work, progress):
            samples[index] = [*samples[index], sample] if number % 64 else [merge_samples([*samples[index], sample])]
            if read is None:
                dismissed.add(index)
                self.scan.evidence.pop(index, None)
            elif index not in dismissed:
                self._keep(number, batch, index, *read)
                dated = 2 * sum(read[1].kinds.values()) > read[1].cells - read[1].empty
                (trusted.add if dated else trusted.discard)(index)
        self.scan.samples = {index: merge_samples(samples[index]) for index in columns}
        if number:
            self.complete(self._promising(sorted(dismissed), progress), progress)

    def _promising(self, columns: list[int], progress: Progress | None) -> list[int]:
        verdicts = {index: self.screen(index).is_promising(self.scan.samples[index]) for index in columns}
        deep: dict[int, list[Sample]] = {index: [] for index in columns if verdicts[index] is None}
        for _, _, index, sample in self._each(list(deep), lambda _, batch, screen: screen.deep_sample(batch), progress):
            deep[index].append(sample)
        verdicts |= {index: self.screen(index).is_promising(merge_samples(each)) for index, each in deep.items()}
        return [index for index in columns if verdicts[index]]
