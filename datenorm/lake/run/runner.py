"""The steps that a survey and a real run share: profile files, decide for their datasets, and write them."""

import functools
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Any

from msgspec import Struct, field

from datenorm import __version__
from datenorm.errors import UsageError
from datenorm.lake.datasets.decisions import Decision, decide_datasets
from datenorm.lake.datasets.ledger import Ledger
from datenorm.lake.discovery.findings import TableProfile
from datenorm.lake.run.inputs import NO_TABLE, skip_stamp
from datenorm.lake.run.jobs import (
    KEPT_BYTES,
    Destination,
    File,
    Job,
    JobResult,
    ProfiledFile,
    ProfileJob,
    Stream,
    WriteJob,
    WriteResult,
    run_job,
)
from datenorm.lake.run.results import Fault, FileResult, Run, Skipped
from datenorm.lake.run.workers import Workers
from datenorm.model import Model
from datenorm.tables import format_of

Map = Callable[[Callable[[Job], Any], list[Job]], Iterable[Any]]
Progress = Callable[[str, str, int, int], None]


def settings_key(file: File, facts: TableProfile | None) -> str:
    """The key of an unreadable file includes the release, so that a new one tries it again."""
    return file.settings.key(facts.names) if facts else file.settings.key(None) + __version__


class Runner(Struct):
    model: dict[str, Any]  # as reports describe it
    map: Map | None = None
    progress: Progress | None = None
    on_file: Callable[[FileResult], None] | None = None
    ledger: Ledger = field(default_factory=Ledger)
    pending: dict[str, File] = {}  # the files that have no result yet
    results: list[FileResult] = []
    _skipped: list[Skipped] = []
    _profiles: dict[str, ProfiledFile] = {}
    _workers: Workers | None = None

    @contextmanager
    def with_workers(self, model: Model) -> Iterator[None]:
        """Within this block, many small files are shared with other processes."""
        self._workers = Workers(model)
        with closing(self._workers):
            yield

    def finish(self, relative: str | None, result: FileResult) -> None:
        if relative is not None:
            del self.pending[relative]
        self.results.append(result)
        if self.on_file:
            self.on_file(result)

    def _record(self, file: File, fingerprint: str, facts: TableProfile | None, error: str | None = None) -> None:
        source = {"source": file.name, "format": format_of(file.relative) or "csv", "stamp": file.source.stat.stamp}
        content = {"fingerprint": fingerprint, "facts": facts, "error": error}
        self.ledger.add(file.relative, **source, **content, settings=settings_key(file, facts), member=file.member)

    def _run(self, stage: str, files: list[File], jobs: Iterable[Job]) -> Iterator[tuple[File, Any]]:
        """Each file with what its job returned. A file whose job failed is finished here."""
        total, done = sum(file.source.stat.size for file in files), 0

        def show(file: File, share: float) -> None:
            if self.progress:
                self.progress(stage, file.source.place.name, done + int(share * file.source.stat.size), total)

        def run_here(job: Job) -> JobResult:
            return run_job(job, functools.partial(show, job.file))

        results: Iterable[JobResult] = map(run_here, jobs)
        if self.map and files:
            results = self.map(run_job, list(jobs))
        elif self._workers and self._workers.start_for(files):
            results = self._workers.run(list(jobs), run_here)
        for relative, outcome in results:
            file = self.pending[relative]
            show(file, 1)
            done += file.source.stat.size
            if not isinstance(outcome, Fault):
                yield file, outcome
                continue
            if outcome.no_table:
                del self.pending[relative]
                self.ledger.skipped[file.name] = skip_stamp(file.source)
                self._skipped.append(Skipped(file.source.place.name, NO_TABLE))
                continue
            if outcome.bad_content:
                self._record(file, "", None, outcome.result.error)
            self.finish(relative, outcome.result)

    def profile(self, jobs: list[ProfileJob]) -> None:
        kept = 0
        for file, profile in self._run("reading", [job.file for job in jobs], jobs):
            if profile is None:
                self.ledger.restamp(file.relative, file.name, file.source.stat.stamp, file.member)
                continue
            self._record(file, profile.fingerprint, profile.facts)
            size = file.source.stat.size
            if kept + (cached := profile.cached_bytes(size)) <= KEPT_BYTES:
                kept += cached
            elif file is not jobs[-1].file:  # the last file always keeps its caches
                profile.drop_caches(size)
            self._profiles[file.relative] = profile

    def decide(self) -> dict[str, Decision]:
        facts = [known for relative in self.pending if (known := self.ledger[relative].facts)]
        stated = [file.settings for file in self.pending.values()]
        # A required column that is missing is the file's fault, not the caller's.
        named = {name for each in stated for name in each.only or () if name not in each.required}
        if missing := sorted(named.difference(*(each.names for each in facts))):
            names = ", ".join(map(repr, facts[0].names[:20]))
            raise UsageError(f"no input has a column {missing[0]!r}: use one of {names}")
        settings = {relative: file.settings for relative, file in self.pending.items()}
        return decide_datasets(self.ledger, settings, self.ledger.legacies)

    def write(
        self, decisions: dict[str, Decision], destination: Destination | Stream | None
    ) -> Iterator[tuple[File, WriteResult]]:
        """Write the pending files. With no destination, only their reports are made."""

        def job(file: File) -> WriteJob:
            record = self.ledger[file.relative]
            assert record.facts  # a file without them has failed, and is not pending
            profile = self._profiles.pop(file.relative, None) or ProfiledFile(record.fingerprint, record.facts)
            return WriteJob(file, profile, decisions[file.relative], self.model, destination)

        files = list(self.pending.values())
        return self._run("writing" if destination else "reading", files, map(job, files))

    def run(self, skipped: list[Skipped]) -> Run:
        return Run(sorted(self.results, key=lambda result: result.input), sorted(skipped + self._skipped))
