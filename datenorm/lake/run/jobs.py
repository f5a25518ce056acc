"""The work on one file, which any process that can reach the storage may do, and may do twice."""

import functools
import tempfile
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from datenorm.errors import FileError, UsageError
from datenorm.lake.datasets.decisions import Decision
from datenorm.lake.datasets.ledger import Membership
from datenorm.lake.discovery.findings import TableProfile, find_dates
from datenorm.lake.discovery.scan import Progress, Readers, Scan, Scanner
from datenorm.lake.outputs.layout import ATTENTION, CELLS, OUTPUT, PAGE, REPORT
from datenorm.lake.outputs.reports import build_report, report_bytes
from datenorm.lake.rewriting.attention import attention_of
from datenorm.lake.rewriting.checks import broken_rules
from datenorm.lake.rewriting.columns import DateColumn, date_columns
from datenorm.lake.rewriting.rewrite import dry_run, rewrite
from datenorm.lake.run.inputs import Source
from datenorm.lake.run.logged import partition_folder, versioned
from datenorm.lake.run.pipes import Outlet
from datenorm.lake.run.results import Fault, FileResult
from datenorm.lake.settings.config import Settings
from datenorm.lake.settings.opening import open_place
from datenorm.lake.storage.access import Access
from datenorm.lake.storage.hashed import HashedFile
from datenorm.lake.storage.parts import DataFile
from datenorm.lake.storage.place import Fingerprinter, Place
from datenorm.model import SHIPPED, Model, load_model
from datenorm.model.folder import CARD, LEXICON, NETWORK, folder_hash
from datenorm.report.html.page import render_html
from datenorm.report.records import Input, Output, Report
from datenorm.tables import Table
from datenorm.tables.formats import CSV, JSONL, format_of, output_format
from datenorm.tables.protocol import Opener

# The memory, in each process, for the caches of profiled files that wait to be written.
KEPT_BYTES = 96 << 20
SMALL_BYTES = 1 << 20  # such a file is too little work to share among threads
_MODEL_FILES = (NETWORK, LEXICON, CARD)
_workers_readers: dict[str, Readers] = {}


class SharedModel(Struct, frozen=True):
    """A model for workers. They have the shipped one, and copy any other from the run's staging folder."""

    hash: str
    copy: Place

    @classmethod
    def of(cls, model: Model, staging: Place) -> SharedModel:
        for name in _MODEL_FILES:
            (staging / f"model-{name}").write((model.folder / name).read_bytes())
        return cls(model.hash, staging)

    def readers(self) -> Readers:
        if self.hash not in _workers_readers:
            with tempfile.TemporaryDirectory() as temporary:
                folder = SHIPPED if folder_hash(SHIPPED) == self.hash else Path(temporary)
                for name in _MODEL_FILES if folder != SHIPPED else ():
                    (folder / name).write_bytes((self.copy / f"model-{name}").read())
                _workers_readers[self.hash] = Readers(load_model(folder))
        return _workers_readers[self.hash]


class ProfiledFile(Struct):
    fingerprint: str
    facts: TableProfile
    scan: Scan | None = None
    table: Table | None = None

    def cached_bytes(self, size: int) -> int:
        """About how much memory it holds, for a file of this size."""
        return size + self.scan.chunk_bytes + 50_000 * len(self.scan.evidence) if self.scan else 0

    def drop_caches(self, size: int) -> None:
        """Free memory. A large file keeps its evidence; a small one is cheap to profile again."""
        self.scan = Scan(self.scan.evidence) if self.scan and size > SMALL_BYTES else None
        self.table = None


class WriteResult(Struct):
    report: Report
    staged: dict[str, Place] = {}


class File(Struct, frozen=True):
    """An input of a run, and how to read it."""

    source: Source
    name: str  # as the ledger names its source
    relative: str  # of its output
    settings: Settings
    model: Readers | SharedModel

    @property
    def member(self) -> Membership | None:
        place = self.source.place
        if not isinstance(place, DataFile):
            return None
        return Membership(self.name.removesuffix(place.live.path).rstrip("/"), partition_folder(place.live))


class Destination(Struct, frozen=True):
    root: Place
    staging: Place
    quarantine: Place | None  # None: every output goes to the root


class Stream(Struct, frozen=True):
    """A destination for one output, with no sidecars."""

    outlet: Outlet
    quarantine: bool  # write nothing unless the file passes


class ProfileJob(Struct, frozen=True):
    file: File
    known: str | None = None  # the fingerprint of content that need not be profiled again


class WriteJob(Struct, frozen=True):
    file: File
    profile: ProfiledFile
    decision: Decision
    model: dict[str, Any]  # as the report describes it
    destination: Destination | Stream | None  # None: only make the report


Job = ProfileJob | WriteJob
JobResult = tuple[str, ProfiledFile | WriteResult | Fault | None]  # with the path of its file's output


def _scanner(file: File, table: Table | None = None, scan: Scan | None = None) -> Scanner:
    place = file.source.place
    readers = file.model.readers() if isinstance(file.model, SharedModel) else file.model
    return Scanner(table or open_place(place, file.settings.csv_options), file.settings, readers, scan)


@contextmanager
def _hashing(source: Source) -> Iterator[tuple[Opener | None, Callable[[], str]]]:
    """An opener to profile the file through, if that hashes it, and a function that gives its fingerprint."""
    place = source.place
    if type(place) is Place and place.local and format_of(place.path) in (CSV.name, JSONL.name):
        hashed = HashedFile(place)
        yield hashed.open, hashed.fingerprint
    elif source.stat.size > SMALL_BYTES:
        with ThreadPoolExecutor(1) as pool:
            yield None, pool.submit(place.fingerprint).result
    else:
        yield None, functools.cache(place.fingerprint)


def _profile(job: ProfileJob, progress: Progress | None) -> ProfiledFile | None:
    """None if the content is the known one."""
    place = job.file.source.place
    if job.file.source.stat.is_empty:
        raise FileError(f"{place.name}: it has 0 bytes: export or copy it again")
    with _hashing(job.file.source) as (opener, fingerprint):
        if job.known and fingerprint() == job.known:
            return None
        scanner = _scanner(job.file, open_place(place, job.file.settings.csv_options, opener))
        facts = find_dates(scanner, progress, place.url)
        profile = ProfiledFile(fingerprint(), facts, scanner.scan, scanner.table)
    if isinstance(job.file.model, SharedModel):
        profile.drop_caches(job.file.source.stat.size)
    return profile


class _Stage:
    """One job's staged files. They have no suffix, so that a glob such as `*.parquet` does not find them."""

    def __init__(self, staging: Place, access: Access) -> None:
        self._staging, self._access = staging, access
        self.places: dict[str, Place] = {}

    @contextmanager
    def create(self, part: str) -> Iterator[Fingerprinter]:
        self.places[part] = self._staging / uuid.uuid4().hex
        with self.places[part].create(self._access) as file:
            yield Fingerprinter(file)

    def discard(self) -> None:
        """Give the space back at once, so that a file too big for the disk does not fail the next."""
        for place in self.places.values():
            with suppress(Exception):  # the staging folder goes at the end of the run anyway
                place.remove()


def _report(job: WriteJob, scanner: Scanner, columns: list[DateColumn], rows: int) -> Report:
    file, facts, place = job.file, job.profile.facts, job.file.source.place
    given = Input(place.name, place.url, file.source.stat.size, job.profile.fingerprint, scanner.table.describe())
    broken = broken_rules(scanner, facts, columns, rows)
    return build_report(place, given, rows, job.model, file.settings, facts, job.decision, columns, broken)


def _columns(job: WriteJob, scanner: Scanner) -> list[DateColumn]:
    return date_columns(scanner, job.profile.facts, job.decision, job.file.source.place.url)


def _survey(job: WriteJob, scanner: Scanner, progress: Progress | None) -> Report:
    columns = _columns(job, scanner)
    return _report(job, scanner, columns, dry_run(scanner, columns, progress))


def _stream(job: WriteJob, scanner: Scanner, stream: Stream, progress: Progress | None) -> Report:
    table, outlet = scanner.table, stream.outlet
    packed = not table.format.typed and table.describe().compression
    if outlet.is_terminal and (packed or output_format(table, scanner.settings.to).typed):
        raise UsageError("its output is not text, and stdout is a terminal: redirect it to a file")
    # What has gone down a pipe cannot be taken back, so quarantine costs a pass of its own.
    if stream.quarantine and not (report := _survey(job, scanner, progress)).passes:
        return replace(report, quarantined=True)
    columns = _columns(job, scanner)
    report = _report(job, scanner, columns, rewrite(scanner, columns, outlet, None, progress))
    return replace(report, output=Output("stdout", "-", outlet.size, outlet.fingerprint))


def _write(job: WriteJob, progress: Progress | None) -> WriteResult:
    file, profile, destination = job.file, job.profile, job.destination
    scanner = _scanner(file, profile.table, profile.scan)
    if destination is None:
        return WriteResult(_survey(job, scanner, progress))
    if isinstance(destination, Stream):
        return WriteResult(_stream(job, scanner, destination, progress))
    columns = _columns(job, scanner)
    stage = _Stage(destination.staging, file.source.stat.access)
    with ExitStack() as on_fault:
        on_fault.callback(stage.discard)
        with stage.create(OUTPUT) as output, stage.create(CELLS) as cells:
            draft = _report(job, scanner, columns, rewrite(scanner, columns, output, cells, progress))
        attention = attention_of(columns, scanner.readers)
        with stage.create(ATTENTION) as weights:
            weights.write(attention.parquet)
        held = None if draft.passes else destination.quarantine
        relative = versioned(file.relative, output.fingerprint) if file.member and not held else file.relative
        path = ((held or destination.root) / relative).name
        draft = replace(draft, quarantined=bool(held), output=Output(path, relative, output.size, output.fingerprint))
        with stage.create(PAGE) as page:
            page.write(render_html(draft, attention.pointings).encode(errors="replace"))
        # The report holds the page's fingerprint, so it is finished last.
        report = replace(
            draft, sidecars={ATTENTION: weights.fingerprint, CELLS: cells.fingerprint, PAGE: page.fingerprint}
        )
        with stage.create(REPORT) as sink:
            sink.write(report_bytes(report))
        on_fault.pop_all()
    return WriteResult(report, stage.places)


def _has_changed(source: Source) -> bool:
    try:
        return source.place.stat().stamp != source.stat.stamp
    except Exception as error:
        return isinstance(error, FileNotFoundError)


def run_job(job: Job, progress: Progress | None = None) -> JobResult:
    """A bad file never raises: it gives a Fault."""
    place = job.file.source.place
    done: ProfiledFile | WriteResult | Fault | None
    try:
        done = _write(job, progress) if isinstance(job, WriteJob) else job.file.source.fault or _profile(job, progress)
    except Exception as error:
        done = Fault.of(place, error)
    if _has_changed(job.file.source):
        done = Fault(FileResult(place.name, "deferred", error=f"{place.name}: it changed while it was read: run again"))
    return job.file.relative, done
