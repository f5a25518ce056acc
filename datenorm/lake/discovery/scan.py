"""Profile a table: gather the evidence of each column that may hold dates, and only sample the others."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from msgspec import Struct

from datenorm.lake.discovery.originals import KeptTexts, Originals
from datenorm.lake.discovery.screen import ColumnSample, Screen, are_promising, merge_samples
from datenorm.lake.settings.config import ColumnSettings, Settings
from datenorm.model import Model
from datenorm.parallel import in_threads
from datenorm.reading import Chunk, Evidence, Plan, Reader
from datenorm.tables import Batch, Table
from datenorm.tables.formats import PARQUET

KEPT_CHUNK_BYTES = 176 << 20  # the second pass reuses this much of the first one's reading
_FEW_CELLS = 1000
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


class Scan(Struct):
    """What the passes over a table have found. Columns go by their path."""

    evidence: dict[str, Evidence] = {}  # of every cell of the column
    samples: dict[str, ColumnSample] = {}
    first_samples: dict[str, ColumnSample] = {}  # of the first batch alone
    chunks: dict[tuple[Any, ...], Chunk] = {}
    texts: dict[tuple[Any, ...], KeptTexts] = {}
    chunk_bytes: int = 0
    plans: dict[tuple[Any, ...], Plan] = {}  # cached plans that use no other file


class _Read(NamedTuple):
    chunk: Chunk
    evidence: Evidence
    texts: KeptTexts | None


def _key(number: int, batch: Batch, path: str) -> tuple[Any, ...]:
    """A pass over other columns may cut its batches elsewhere, so the number alone does not name the rows."""
    return path, number, batch.rows, batch.progress


class Scanner:
    def __init__(self, table: Table, settings: Settings, readers: Readers, scan: Scan | None = None) -> None:
        self.table, self.settings, self.readers, self.scan = table, settings, readers, scan or Scan()

    def screen(self, path: str) -> Screen:
        stated = self.settings.column(path)
        return Screen(path, stated.options, self.readers.of(stated))

    def take_chunk(self, number: int, batch: Batch, path: str) -> Chunk:
        kept = self.scan.chunks.pop(_key(number, batch, path), None)
        return kept or self.readers.of(self.settings.column(path)).read(batch.column(path))

    def small_chunk(self, path: str) -> Chunk | None:
        """The whole column as it was read, if it is so short that this is quicker than to read a sample of it."""
        if (cells := self.scan.evidence[path].cells) > _FEW_CELLS:
            return None
        return next((each for key, each in self.scan.chunks.items() if key[0] == path and each.size == cells), None)

    def take_originals(self, number: int, batch: Batch, path: str) -> Originals:
        return Originals(batch, path, self.scan.texts.pop(_key(number, batch, path), None))

    def _read(self, batch: Batch, screen: Screen) -> _Read:
        chunk, evidence = screen.read(cells := batch.column(screen.path))
        # A text file's rows are at hand in the second pass anyway.
        is_worth_it = self.table.format is PARQUET and self.scan.chunk_bytes < KEPT_CHUNK_BYTES
        return _Read(chunk, evidence, KeptTexts.of(chunk, cells) if is_worth_it else None)

    def _keep(self, number: int, batch: Batch, path: str, read: _Read) -> None:
        scan, (chunk, evidence, texts) = self.scan, read
        scan.evidence[path] = scan.evidence[path] + evidence if number else evidence
        if scan.chunk_bytes < KEPT_CHUNK_BYTES:
            scan.chunks[_key(number, batch, path)] = chunk
            scan.chunk_bytes += chunk.nbytes
            if texts:
                scan.texts[_key(number, batch, path)] = texts
                scan.chunk_bytes += texts.nbytes

    def _each[Done](
        self, columns: list[str], work: Callable[[int, Batch, list[Screen]], list[Done]], progress: Progress | None
    ) -> Iterator[tuple[int, Batch, str, Done]]:
        """One pass, on all cores: the work's result for each batch and column, in order."""
        screens = [self.screen(path) for path in columns]

        def of_batch(numbered: tuple[int, Batch]) -> tuple[int, Batch, list[Done]]:
            return *numbered, work(*numbered, screens)

        for number, batch, done in in_threads(of_batch, enumerate(self.table.batches(columns)) if columns else ()):
            yield from ((number, batch, *each) for each in zip(columns, done, strict=True))
            if progress:
                progress(batch.progress)

    def complete(self, columns: Iterable[str], progress: Progress | None = None) -> None:
        """Read in full those of the columns that have not been."""
        missing = [path for path in columns if path not in self.scan.evidence]
        self.scan.evidence |= {path: Evidence() for path in missing}
        reads = self._each(missing, lambda _, batch, screens: [self._read(batch, each) for each in screens], progress)
        for number, batch, path, read in reads:
            self._keep(number, batch, path, read)

    def discover(self, columns: list[str], progress: Progress | None = None) -> None:
        """Sample each column, and read the promising ones. Dates that start in a later batch cost a second pass."""
        samples: dict[str, list[ColumnSample]] = {path: [] for path in columns}
        # These two only save work: a dismissed column is judged again on the sample of the whole file.
        dismissed: set[str] = set()
        trusted: set[str] = set()  # its last batch was mostly dates, so it is screened only now and then

        def is_sure(number: int, path: str) -> bool:
            return bool(self.settings.column(path).date or (path in trusted and number.bit_count() > 1))

        def work(number: int, batch: Batch, screens: list[Screen]) -> list[tuple[ColumnSample, _Read | None]]:
            sampled = [(screen, screen.sample(batch)) for screen in screens]
            wanted = {screen.path for screen in screens if screen.path not in dismissed}
            unsure = [each for each in sampled if each[0].path in wanted and not is_sure(number, each[0].path)]
            for (screen, sample), verdict in zip(unsure, are_promising(unsure), strict=True):
                if not screen.is_worth_reading(batch, sample, verdict):
                    wanted.remove(screen.path)
            return [(sample, self._read(batch, each) if each.path in wanted else None) for each, sample in sampled]

        self.scan.evidence |= {path: Evidence() for path in columns}
        number = 0
        for number, batch, path, (sample, read) in self._each(columns, work, progress):
            self.scan.first_samples.setdefault(path, sample)
            samples[path] = [*samples[path], sample] if number % 64 else [merge_samples([*samples[path], sample])]
            if read is None:
                dismissed.add(path)
                self.scan.evidence.pop(path, None)
            elif path not in dismissed:
                self._keep(number, batch, path, read)
                dated = 2 * read.evidence.dated > read.evidence.filled
                (trusted.add if dated else trusted.discard)(path)
        self.scan.samples = {path: merge_samples(samples[path]) for path in columns}
        if number:
            self.complete(self._promising([path for path in columns if path in dismissed], progress), progress)

    def _verdicts(self, samples: dict[str, ColumnSample]) -> dict[str, bool | None]:
        sampled = [(self.screen(path), sample) for path, sample in samples.items()]
        return dict(zip(samples, are_promising(sampled), strict=True))

    def _promising(self, columns: list[str], progress: Progress | None) -> list[str]:
        verdicts = self._verdicts({path: self.scan.samples[path] for path in columns})
        resampled: dict[str, list[ColumnSample]] = {path: [] for path in columns if verdicts[path] is None}
        samples = self._each(
            list(resampled), lambda _, batch, screens: [each.sample_without_nulls(batch) for each in screens], progress
        )
        for _, _, path, sample in samples:
            resampled[path].append(sample)
        verdicts |= self._verdicts({path: merge_samples(each) for path, each in resampled.items()})
        return [path for path in columns if verdicts[path]]
