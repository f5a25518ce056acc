"""The work on one file, which any process that can reach the storage may do, and may do twice."""

import tempfile
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from datenorm.errors import FileError
from datenorm.lake.datasets.decisions import Decision
from datenorm.lake.discovery.findings import Facts, find_dates
from datenorm.lake.discovery.scan import Progress, Readers, Scan, Scanner
from datenorm.lake.outputs.columns import plan_columns
from datenorm.lake.outputs.folder import ATTENTION, CELLS, OUTPUT, PAGE, REPORT, Target
from datenorm.lake.outputs.reports import build_report, report_bytes
from datenorm.lake.outputs.rewrite import dry_run, rewrite
from datenorm.lake.outputs.sidecars import attention_of, write_attention
from datenorm.lake.run.inputs import Source
from datenorm.lake.run.results import FileResult, Report
from datenorm.lake.settings.config import Settings
from datenorm.lake.settings.opening import open_place
from datenorm.lake.storage.place import Fingerprinter, Place
from datenorm.model import SHIPPED, Model, load_model
from datenorm.model.folder import CARD, LEXICON, NETWORK, folder_hash
from datenorm.tables import Table

RenderHtml = Callable[[Report, pa.Table], str]
_MODEL_FILES = (NETWORK, LEXICON, CARD)
_workers_readers: dict[str, Readers] = {}


@dataclass(frozen=True)
class SharedModel:
    """How a worker comes by the model: it has the shipped one, and takes any other from the run's staging folder."""

    hash: str
    copy: Place

    @classmethod
    def of(cls, model: Model, staging: Place) -> "SharedModel":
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


@dataclass
class Profiled:
    fingerprint: str
    facts: Facts | None = None  # None: the content is as it was
    scan: Scan | None = None
    table: Table | None = None

    def drop_caches(self, size: int) -> None:
        """Let go of what only saves time. A small file is profiled again more cheaply than its evidence is kept."""
        self.scan = Scan(self.scan.evidence) if self.scan and size > 1 << 20 else None
        self.table = None


@dataclass
class Written:
    report: Report
    staged: dict[str, Place] = field(default_factory=dict)


@dataclass
class Fault:
    result: FileResult
    bad: bool = False  # the content is at fault, so there is no use in reading it again


@dataclass
class Job:
    source: Source
    relative: str  # of its output
    settings: Settings
    model: Readers | SharedModel
    known: str | None = None  # the fingerprint of content that need not be profiled again
    # For writing:
    profiled: Profiled | None = None
    decision: Decision | None = None
    delivery: "Delivery | None" = None


@dataclass(frozen=True)
class Delivery:
    """What is the same for each file of a run. With no `staging`, nothing is written."""

    model: dict[str, Any]
    root: Place | None = None
    staging: Place | None = None
    render_html: RenderHtml | None = None
    quarantine: bool = False


def _scanner(job: Job) -> Scanner:
    place, kept = job.source.place, job.profiled or Profiled("")
    readers = job.model.readers() if isinstance(job.model, SharedModel) else job.model
    return Scanner(kept.table or open_place(place, job.settings.dialect), job.settings, readers, kept.scan)


def _profile(job: Job, progress: Progress | None) -> Profiled:
    with ThreadPoolExecutor(1) as pool:
        fingerprint = pool.submit(job.source.place.fingerprint)  # a new file is hashed while it is profiled
        if job.known and fingerprint.result() == job.known:
            return Profiled(job.known)
        scanner = _scanner(job)
        facts = find_dates(scanner, progress)
        profiled = Profiled(fingerprint.result(), facts, scanner.scan, scanner.table)
    if isinstance(job.model, SharedModel):
        profiled.drop_caches(job.source.stat.size)
    return profiled


class _Stage:
    """Files with no suffix, so that no reader's pattern finds them."""

    def __init__(self, staging: Place) -> None:
        self._staging = staging
        self.places: dict[str, Place] = {}

    @contextmanager
    def create(self, part: str) -> Iterator[Fingerprinter]:
        self.places[part] = self._staging / uuid.uuid4().hex
        with self.places[part].create() as file:
            yield Fingerprinter(file)

    def discard(self) -> None:
        """Give the space back at once, so that a file too big for the disk does not fail the next."""
        for place in self.places.values():
            with suppress(Exception):  # the staging folder goes at the end of the run anyway
                place.remove()


def _write(job: Job, progress: Progress | None) -> Written:
    assert job.profiled and job.profiled.facts and job.decision and job.delivery
    source, facts, delivery, scanner = job.source, job.profiled.facts, job.delivery, _scanner(job)
    columns = plan_columns(scanner, facts, job.decision, source.place.url)

    def report_of(rows: int) -> Report:
        assert job.profiled and job.decision
        given = {"path": source.place.name, "url": source.place.url, "bytes": source.stat.size}
        given |= {"fingerprint": job.profiled.fingerprint, "format": scanner.table.describe()}
        parts = {"rows": rows, "input": given, "model": delivery.model, "options": job.settings.describe()}
        return build_report(source.place, facts, job.decision, columns, **parts)

    if delivery.staging is None or delivery.root is None:
        return Written(report_of(dry_run(scanner, columns, progress)))
    stage = _Stage(delivery.staging)
    with ExitStack() as on_fault:
        on_fault.callback(stage.discard)
        with stage.create(OUTPUT) as output, stage.create(CELLS) as cells:
            report = report_of(rewrite(scanner, columns, output, cells, progress))
        attention = attention_of(columns)
        with stage.create(ATTENTION) as sink:
            write_attention(attention, sink)
        report["quarantined"] = delivery.quarantine and bool(report["over_limit"] or report["drift"])
        path = Target(delivery.root, job.relative).quarantined(report["quarantined"])[OUTPUT].name
        report["output"] = {
            "path": path,
            "relative": job.relative,
            "bytes": output.size,
            "fingerprint": output.fingerprint,
        }
        report["sidecars"] = {ATTENTION: sink.fingerprint, CELLS: cells.fingerprint}
        if delivery.render_html:
            with stage.create(PAGE) as sink:
                sink.write(delivery.render_html(report, attention).encode(errors="replace"))
            report["sidecars"][PAGE] = sink.fingerprint
        with stage.create(REPORT) as sink:
            sink.write(report_bytes(report))
        on_fault.pop_all()
    return Written(report, stage.places)


def _has_changed(source: Source) -> bool:
    try:
        return source.place.stat().stamp != source.stat.stamp
    except Exception as error:
        return isinstance(error, FileNotFoundError)


def run_job(job: Job, progress: Progress | None = None) -> tuple[str, Profiled | Written | Fault]:
    """Profile the file or, once it has a decision, write it. One bad file never raises."""
    place = job.source.place
    done: Profiled | Written | Fault
    try:
        done = (_write if job.decision else _profile)(job, progress)
    except Exception as error:
        done = Fault(FileResult.failed(place, error), isinstance(error, FileError))
        if done.result.error and not done.result.error.startswith(place.name):
            done.result.error = f"{place.name}: {done.result.error}"
    if _has_changed(job.source):
        done = Fault(FileResult(place.name, "deferred", error=f"{place.name}: it changed while it was read: run again"))
    return job.relative, done
