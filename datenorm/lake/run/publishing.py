"""Bring an output folder up to date: skip what stands, refuse what would overwrite, and publish the rest."""

import time
from collections.abc import Iterable
from contextlib import suppress

from datenorm.errors import FileError
from datenorm.lake.datasets.decisions import Decision
from datenorm.lake.datasets.ledger import Publication, ledger_bytes, read_ledger
from datenorm.lake.outputs.folder import CELLS, OUTPUT, REPORT, OutputFolder, Target, storage_faults
from datenorm.lake.run.batch import Batch, settings_key
from datenorm.lake.run.jobs import Job, Written
from datenorm.lake.run.results import FileResult, Report

# A killed run loses at most this many seconds of finished files from the ledger, and does them again.
CHECKPOINT_SECONDS = 10


class Publisher:
    def __init__(self, batch: Batch, folder: OutputFolder, *, force: bool) -> None:
        self._batch, self._folder, self._force = batch, folder, force
        with storage_faults(folder.root):
            self._ledger = batch.ledger = read_ledger(folder.ledger)
        self._published = {relative for relative, record in self._ledger.items() if record.publication}
        self._saved, self._saved_at = ledger_bytes(self._ledger), time.monotonic()

    def _save(self) -> None:
        if (data := ledger_bytes(self._ledger)) != self._saved:
            with storage_faults(self._folder.root):
                self._folder.replace(self._folder.ledger, data)
        self._saved, self._saved_at = data, time.monotonic()

    def _source(self, job: Job) -> str:
        return self._folder.source_name(job.source.place)

    def _target(self, relative: str, quarantined: bool = False) -> Target:
        return Target(self._folder.root, relative).quarantined(quarantined)

    def _is_there(self, relative: str) -> bool:
        return any(self._folder.stamp(self._target(relative, each)[OUTPUT]) for each in (False, True))

    def _refusal(self, job: Job, inputs: set[str]) -> str | None:
        """Why this file must not be written where it belongs."""
        output, record = self._target(job.relative)[OUTPUT], self._ledger.get(job.relative)
        for place in (output, self._target(job.relative, quarantined=True)[OUTPUT]):
            if place.real in inputs:
                return f"its output would replace the input {place.name}: choose another output folder"
        if job.relative in self._batch.jobs:
            other = self._batch.jobs[job.relative].source.place.name
            return f"{other} also goes to {output.name}: give their common folder, or use two output folders"
        if job.relative.partition("/")[0] in ("_datenorm", "_quarantine", "_lock", "_staging", "_ledger.json"):
            return "the output folder needs this name for itself: rename the file"
        foreign = record and record.source != self._source(job) and not self._force and self._is_there(job.relative)
        if record and foreign and record.fingerprint != job.source.place.fingerprint():
            return f"{output.name} was made from another file, {record.source}: use another output folder, or --force"
        return None

    def admit(self, jobs: list[Job], quiet_seconds: float) -> None:
        """Of two inputs with one output, the one that has it already keeps it; else the first by path."""
        batch, inputs = self._batch, {job.source.place.real for job in jobs}

        def is_newcomer(job: Job) -> bool:
            return job.relative not in self._ledger or self._ledger[job.relative].source != self._source(job)

        for job in sorted(jobs, key=is_newcomer):
            place = job.source.place
            try:
                if refusal := self._refusal(job, inputs):
                    raise FileError(f"{place.name}: {refusal}")
            except Exception as error:
                batch.finish(None, FileResult.failed(place, error))
                continue
            batch.jobs[job.relative] = job
            known = not is_newcomer(job) and self._ledger[job.relative].stamp == job.source.stat.stamp
            # A time far ahead is a wrong clock, and waiting for it would be for ever.
            if not known and abs(time.time() - job.source.stat.modified) < quiet_seconds:
                batch.finish(
                    job.relative, FileResult(place.name, "deferred", error=f"{place.name}: it may still be growing")
                )
        self._forget({job.relative for job in jobs})

    def _forget(self, present: set[str]) -> None:
        """A file that never got among the clean ones stops bearing on its dataset once it has been taken away."""
        for relative, record in list(self._ledger.items()):
            unpublished = not record.publication or record.publication.quarantined
            if relative not in present and unpublished and not self._is_there(relative):
                del self._ledger[relative]

    def _to_profile(self) -> Iterable[Job]:
        for relative, job in list(self._batch.jobs.items()):
            record = self._ledger.get(relative)
            if self._force or not record or record.settings != settings_key(job, record):
                yield job
                continue
            unmoved = (record.stamp, record.source) == (job.source.stat.stamp, self._source(job))
            published = record.publication
            if published and published.unresolved and published.model != self._batch.delivery.model["hash"]:
                yield job
            elif not unmoved:
                job.known = record.fingerprint
                yield job
            elif record.error:
                self._batch.finish(
                    relative, FileResult(job.source.place.name, "failed", fresh=False, error=record.error)
                )

    def _is_intact(self, relative: str, published: Publication) -> bool:
        target = self._target(relative, published.quarantined)
        stamps = {part: self._folder.stamp(target[part]) or "" for part in published.stamps}
        if stamps != published.stamps:
            # Copying a folder changes the stamps and not the content.
            with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
                report = target[REPORT].read_json()
                if report["output"]["fingerprint"] == published.output and target.matches(report):
                    published.stamps = stamps
        return stamps == published.stamps

    def _stands(self, relative: str, decision: Decision) -> bool:
        if not (published := self._ledger[relative].publication):
            return False
        if published.quarantined and not self._batch.delivery.quarantine:
            return False
        same = (published.types, published.drift) == (decision.types, decision.drift)
        return (
            same
            and (not published.unresolved or published.lent == decision.lent_key)
            and self._is_intact(relative, published)
        )

    def _finish(self, job: Job, published: Publication, report: Report | None) -> None:
        target = self._target(job.relative, published.quarantined)
        result = FileResult(
            job.source.place.name,
            "quarantined" if published.quarantined else "cleaned" if report else "unchanged",
            target[OUTPUT].name,
            target.sidecars.name,
            fresh=report is not None,
            over_limit=published.over_limit,
            unresolved=published.unresolved,
            drift=published.drift,
            stored_report=report or target[REPORT],
        )
        self._batch.finish(job.relative, result)

    def _is_foreign(self, target: Target) -> bool:
        """Whether something has the output's name that no run is known to have put there."""
        stamp = self._folder.stamp
        return bool(stamp(target[OUTPUT])) and not (target.relative in self._published or stamp(target[CELLS]))

    def _publish(self, job: Job, written: Written, decision: Decision) -> Publication:
        report = written.report
        target, fingerprint = self._target(job.relative, report["quarantined"]), report["output"]["fingerprint"]
        if not self._force and self._is_foreign(target) and target[OUTPUT].fingerprint() != fingerprint:
            message = f"{target[OUTPUT].name} exists and is not an earlier output: move it, or use --force"
            raise FileError(f"{job.source.place.name}: {message}")
        stamps = self._folder.publish(written.staged, target)
        if not report["quarantined"]:
            self._folder.withdraw(target.quarantined())
        return Publication(
            *(fingerprint, report["model"]["hash"], decision.lent_key, decision.types, decision.drift),
            unresolved=sum(column["unresolved"] for column in report["columns"]),
            over_limit=report["over_limit"],
            quarantined=report["quarantined"],
            stamps=stamps,
        )

    def run(self) -> None:
        batch = self._batch
        batch.profile(list(self._to_profile()), self._source)
        decisions = batch.decide()
        for relative, job in list(batch.jobs.items()):
            try:
                stands = self._stands(relative, decisions[relative])
            except Exception as error:
                batch.finish(relative, FileResult.failed(job.source.place, error))
                continue
            if stands and (published := self._ledger[relative].publication):
                self._finish(job, published, None)
        self._save()  # before any output, so that each has an owner whenever the run ends
        try:
            self._write(decisions)
        finally:
            self._save()

    def _write(self, decisions: dict[str, Decision]) -> None:
        for job, written in self._batch.write(decisions):
            try:
                published = self._publish(job, written, decisions[job.relative])
            except Exception as error:
                self._batch.finish(job.relative, FileResult.failed(job.source.place, error))
                continue
            self._ledger[job.relative].publication = published
            self._finish(job, published, written.report)
            if time.monotonic() - self._saved_at > CHECKPOINT_SECONDS:
                self._save()
