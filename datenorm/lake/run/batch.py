"""The deciding process of a run: which files to read, which to write, and what to remember."""

import datetime as dt
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from datenorm import __version__
from datenorm.errors import UsageError
from datenorm.lake.datasets.decisions import Decision, decide_datasets
from datenorm.lake.datasets.ledger import Ledger, Record
from datenorm.lake.run.jobs import Delivery, Fault, Job, Profiled, Written, run_job
from datenorm.lake.run.results import FileResult, Run
from datenorm.tables import format_of

Map = Callable[[Callable[[Job], Any], list[Job]], Iterable[Any]]
Progress = Callable[[str, str, int, int], None]
# Of the profiled files that wait to be written, this much stays in memory, beside the last.
KEPT_BYTES = 96 << 20


def settings_key(job: Job, record: Record | None) -> str:
    """A bad file is tried again by a new release too."""
    return job.settings.key(record.facts.names) if record and record.facts else job.settings.key(None) + __version__


@dataclass
class Batch:
    """The steps that a survey and a real run share."""

    delivery: Delivery
    map: Map | None = None
    progress: Progress | None = None
    on_file: Callable[[FileResult], None] | None = None
    ledger: Ledger = field(default_factory=dict)
    jobs: dict[str, Job] = field(default_factory=dict)  # those that have no result yet
    results: list[FileResult] = field(default_factory=list)

    def finish(self, relative: str | None, result: FileResult) -> None:
        if relative is not None:
            del self.jobs[relative]
        self.results.append(result)
        if self.on_file:
            self.on_file(result)

    def _run(self, stage: str, jobs: list[Job]) -> Iterator[tuple[Job, Any]]:
        total, done = sum(job.source.stat.size for job in jobs), 0

        def show(job: Job, share: float) -> None:
            if self.progress:
                self.progress(stage, job.source.place.name, done + int(share * job.source.stat.size), total)

        here = (run_job(job, lambda share, job=job: show(job, share)) for job in jobs)  # type: ignore[misc]
        for relative, outcome in self.map(run_job, jobs) if self.map and jobs else here:
            job = self.jobs[relative]
            show(job, 1)
            done += job.source.stat.size
            yield job, outcome

    def _new_record(self, job: Job, source: str, **known: Any) -> None:
        earlier = self.ledger.get(job.relative)
        year = earlier.year if earlier else dt.datetime.now(dt.UTC).year
        record = Record(
            source, format_of(job.relative) or "csv", job.source.stat.stamp, settings="", year=year, **known
        )
        self.ledger[job.relative] = replace(record, settings=settings_key(job, record))

    def profile(self, jobs: list[Job], source_name: Callable[[Job], str]) -> None:
        kept = 0
        for job, done in self._run("reading", jobs):
            if isinstance(done, Fault):
                if done.bad:
                    self._new_record(job, source_name(job), fingerprint="", error=done.result.error)
                self.finish(job.relative, done.result)
            elif done.facts is None:
                self.ledger[job.relative].stamp, self.ledger[job.relative].source = (
                    job.source.stat.stamp,
                    source_name(job),
                )
            else:
                self._new_record(job, source_name(job), fingerprint=done.fingerprint, facts=done.facts)
                job.profiled = done
                size = (
                    job.source.stat.size + done.scan.chunk_bytes + 50_000 * len(done.scan.evidence) if done.scan else 0
                )
                if kept + size <= KEPT_BYTES:
                    kept += size
                elif job is not jobs[-1]:
                    done.drop_caches(job.source.stat.size)

    def decide(self) -> dict[str, Decision]:
        facts = [known for relative in self.jobs if (known := self.ledger[relative].facts)]
        named = {name for job in self.jobs.values() for name in job.settings.only or ()}
        if missing := sorted(named.difference(*(each.names for each in facts))):
            names = ", ".join(map(repr, facts[0].names[:20]))
            raise UsageError(f"no input has a column {missing[0]!r}: use one of {names}")
        return decide_datasets(self.ledger, {relative: job.settings for relative, job in self.jobs.items()})

    def write(self, decisions: dict[str, Decision]) -> Iterator[tuple[Job, Written]]:
        """Write the files that have no result yet."""
        for relative, job in self.jobs.items():
            record = self.ledger[relative]
            job.profiled = job.profiled or Profiled(record.fingerprint, record.facts)
            job.decision, job.delivery = decisions[relative], self.delivery
        for job, done in self._run("writing" if self.delivery.staging else "reading", list(self.jobs.values())):
            job.profiled = None
            if isinstance(done, Written):
                yield job, done
                continue
            if done.bad:
                self._new_record(job, self.ledger[job.relative].source, fingerprint="", error=done.result.error)
            self.finish(job.relative, done.result)

    def run(self) -> Run:
        return Run(sorted(self.results, key=lambda result: result.input))
