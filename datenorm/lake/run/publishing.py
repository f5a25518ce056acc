"""Bring an output folder up to date: skip what is current, refuse what would overwrite, and publish the rest."""

import posixpath
import time
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from datenorm.errors import FileError
from datenorm.lake.datasets.decisions import Decision
from datenorm.lake.datasets.ledger import Publication
from datenorm.lake.discovery.findings import TableProfile
from datenorm.lake.outputs.cleaned import matches
from datenorm.lake.outputs.folder import OutputFolder, storage_faults
from datenorm.lake.outputs.layout import CELLS, OUTPUT, REPORT, RESERVED, Target
from datenorm.lake.outputs.reports import DamagedReport, read_report
from datenorm.lake.run.commits import Committer
from datenorm.lake.run.jobs import Destination, File, ProfileJob, WriteResult
from datenorm.lake.run.pipes import Piped
from datenorm.lake.run.results import FileResult, Retired
from datenorm.lake.run.retiring import Retirer
from datenorm.lake.run.runner import Runner, settings_key
from datenorm.lake.storage.access import Access
from datenorm.lake.storage.listing import RealPaths
from datenorm.reading import Reason
from datenorm.report.records import Report
from datenorm.tables.formats import without_compression

# A killed run loses at most this many seconds of finished files from the ledger, and does them again.
CHECKPOINT_SECONDS = 10


def _was_repacked(earlier: str, file: File) -> bool:
    """Whether a file has taken the place of an earlier input, as `gzip` and `gunzip` leave it."""
    if isinstance(file.source.place, Piped) or without_compression(earlier) != without_compression(file.name):
        return False
    return not (file.source.place.parent / posixpath.basename(earlier)).exists()


def _borrows(report: Report) -> bool:
    verdicts = (verdict for column in report.columns for verdict in column.decisions.verdicts)
    return any(rival.reason == Reason.DATASET.label for verdict in verdicts for rival in verdict.rivals)


class Publisher:
    def __init__(self, runner: Runner, folder: OutputFolder, *, force: bool, quarantine: bool) -> None:
        self._runner, self._folder, self._force, self._ledger = runner, folder, force, runner.ledger
        self._destination = Destination(folder.root, folder.staging, folder.quarantine.root if quarantine else None)
        self._published = {relative for relative, record in self._ledger.items() if record.publication}
        self._saved, self._saved_at = self._ledger.copy(), time.monotonic()
        self._real = RealPaths().of
        # The ledger quotes a cell of each column, so it is as private as the most private input that it ever held.
        with storage_faults(folder.records):
            self._access = folder.ledger.stat().access if folder.ledger.exists() else Access()

    def _target(self, relative: str, quarantined: bool) -> Target:
        published = None if quarantined or relative not in self._ledger else self._ledger[relative].publication
        return self._folder.target((published and published.name) or relative, quarantined)

    def _save(self) -> None:
        with storage_faults(self._folder.records):
            if self._ledger != self._saved:
                self._folder.save_ledger(self._ledger.to_bytes(), self._access)
        self._saved, self._saved_at = self._ledger.copy(), time.monotonic()

    def _is_there(self, relative: str) -> bool:
        return any(self._folder.stamp(self._target(relative, each)[OUTPUT]) for each in (False, True))

    def _refusal(self, file: File, inputs: set[str]) -> str | None:
        """Why this file must not be written where it belongs."""
        output, record = self._folder.root / file.relative, self._ledger.get(file.relative)
        for place in (output, self._folder.quarantine.root / file.relative):
            if self._real(place) in inputs:
                return f"its output would replace the input {place.name}: choose another output folder"
        if file.relative in self._runner.pending:
            other = self._runner.pending[file.relative].source.place.name
            return f"{other} also goes to {output.name}: give their common folder, or use two output folders"
        if file.relative.partition("/")[0] in RESERVED:
            return "the output folder needs this name for itself: rename the file"
        nameless = isinstance(file.source.place, Piped) and file.source.place.is_nameless
        # Nothing shows that two pipes carry versions of one file.
        foreign = (
            record and (nameless or record.source != file.name) and not self._force and self._is_there(file.relative)
        )
        if record and foreign and _was_repacked(record.source, file):
            return None
        if record and foreign and record.fingerprint != file.source.place.fingerprint():
            if nameless:
                return f"{output.name} was made from other data: name this input with --stdin-name, or use --force"
            return f"{output.name} was made from another file, {record.source}: use another output folder, or --force"
        return None

    def admit(self, files: list[File], quiet_seconds: float) -> None:
        """Of two inputs with one output, the one that has it already keeps it; else the first by path."""
        runner, inputs = self._runner, {self._real(file.source.place) for file in files}

        def is_newcomer(file: File) -> bool:
            return file.relative not in self._ledger or self._ledger[file.relative].source != file.name

        for file in sorted(files, key=is_newcomer):
            place = file.source.place
            try:
                if refusal := self._refusal(file, inputs):
                    raise FileError(f"{place.name}: {refusal}")
            except Exception as error:
                runner.finish(None, FileResult.failed(place, error))
                continue
            runner.pending[file.relative] = file
            self._access = self._access.within(file.source.stat.access)
            known = not is_newcomer(file) and self._ledger[file.relative].stamp == file.source.stat.stamp
            # A modification time far in the future means a wrong clock, so it is not waited for.
            if not known and abs(time.time() - file.source.stat.modified) < quiet_seconds:
                runner.finish(
                    file.relative, FileResult(place.name, "deferred", error=f"{place.name}: it may still be growing")
                )
        self._forget({file.relative for file in files})

    def _forget(self, present: set[str]) -> None:
        """Drop the records of failed or quarantined files that were removed, so that their datasets ignore them.

        Removing the whole output folder starts its datasets afresh.
        """
        if self._folder.was_missing:
            self._ledger.legacies.clear()
        for relative, record in list(self._ledger.items()):
            unpublished = not record.publication or record.publication.quarantined
            dropped = relative not in present if unpublished else self._folder.was_missing
            if dropped and not self._is_there(relative):
                self._ledger.forget(relative)

    def _to_profile(self) -> Iterator[ProfileJob]:
        keys: dict[tuple[int, tuple[str, ...] | None], str] = {}

        def key_of(file: File, facts: TableProfile | None) -> str:
            """Most files share their settings and their columns."""
            if (shared := (id(file.settings), tuple(facts.names) if facts else None)) not in keys:
                keys[shared] = settings_key(file, facts)
            return keys[shared]

        for relative, file in list(self._runner.pending.items()):
            record = self._ledger.get(relative)
            if self._force or not record or record.settings != key_of(file, record.facts):
                yield ProfileJob(file)
                continue
            unmoved = (record.stamp, record.source) == (file.source.stat.stamp, file.name)
            published = record.publication
            if published and published.unresolved and published.model != self._runner.model["hash"]:
                yield ProfileJob(file)
            elif not unmoved:
                yield ProfileJob(file, record.fingerprint)
            elif record.error:
                self._runner.finish(
                    relative, FileResult(file.source.place.name, "failed", fresh=False, error=record.error)
                )

    def _is_intact(self, relative: str, published: Publication, target: Target) -> bool:
        access = self._runner.pending[relative].source.stat.access
        for place in (target[part] for part in published.stamps if target[part].local) if access != Access() else ():
            with suppress(FileNotFoundError, PermissionError):  # its input may have been made private since
                access.restrict(place.path)
        stamps = self._folder.stamps(target, published.stamps)
        if stamps == published.stamps:
            return True
        # Copying a folder changes the stamps and not the content.
        with suppress(FileNotFoundError, DamagedReport):
            report = read_report(target[REPORT])
            if report.output and report.output.fingerprint == published.output and matches(target, report):
                self._ledger.publish(relative, msgspec.structs.replace(published, stamps=stamps))
                return True
        return False

    def _stands(self, published: Publication, decision: Decision) -> bool:
        """Whether the published output is still valid under this decision, so that it need not be written again."""
        if published.quarantined and not self._destination.quarantine:
            return False
        same = (published.types, published.drift) == (decision.types, decision.drift)
        needs_proofs = published.unresolved or published.borrows
        return same and (not needs_proofs or published.proofs_key == decision.proofs_key)

    def _finish_if_current(self, file: File, decision: Decision) -> None:
        published = self._ledger[file.relative].publication
        if not (published and self._stands(published, decision)):
            return
        target = self._target(file.relative, published.quarantined)
        try:
            is_intact = self._is_intact(file.relative, published, target)
        except Exception as error:
            self._runner.finish(file.relative, FileResult.failed(file.source.place, error))
            return
        if is_intact:
            self._finish(file, published, target, None)

    def _finish(self, file: File, published: Publication, target: Target, report: Report | None) -> None:
        result = FileResult(
            file.source.place.name,
            "quarantined" if published.quarantined else "cleaned" if report else "unchanged",
            target[OUTPUT].name,
            target.sidecars.name,
            fresh=report is not None,
            over_limit=published.over_limit,
            unresolved=published.unresolved,
            drift=msgspec.to_builtins(published.drift),
            broken_rules=msgspec.to_builtins(published.broken_rules),
            stored_report=report or target[REPORT],
        )
        self._runner.finish(file.relative, result)

    def _is_foreign(self, relative: str, target: Target) -> bool:
        """Whether something has the output's name that no run is known to have put there."""
        stamp = self._folder.stamp
        return bool(stamp(target[OUTPUT])) and not (relative in self._published or stamp(target[CELLS]))

    def _publish(self, file: File, written: WriteResult, decision: Decision) -> Publication:
        report = written.report
        assert report.output  # only a survey has none
        name, fingerprint = report.output.relative, report.output.fingerprint
        target = self._folder.target(name, report.quarantined)
        if not self._force and self._is_foreign(file.relative, target) and target[OUTPUT].fingerprint() != fingerprint:
            message = f"{target[OUTPUT].name} exists and is not an earlier output: move it, or use --force"
            raise FileError(f"{file.source.place.name}: {message}")
        stamps = self._folder.publish(written.staged, target)
        if not report.quarantined:
            self._folder.withdraw(self._target(file.relative, quarantined=True))
        return Publication(
            *(fingerprint, report.model["hash"], decision.proofs_key, decision.types, decision.drift),
            unresolved=report.unresolved,
            over_limit=report.over_limit,
            quarantined=report.quarantined,
            stamps=stamps,
            broken_rules=report.broken_rules,
            borrows=_borrows(report),
            name=None if name == file.relative else name,
        )

    def run(self, retirer: Retirer, committer: Committer, *, mirror: bool) -> list[Retired]:
        runner = self._runner
        runner.profile(list(self._to_profile()))
        retirer.mark(mirror=mirror)
        decisions = runner.decide()
        for relative, file in list(runner.pending.items()):
            self._finish_if_current(file, decisions[relative])
        self._save()  # before any output, so that the ledger knows each output's input even if the run is killed
        try:
            self._write(decisions)
            self._save()  # this syncs the data files to disk before a Delta log names them
            for result in committer.commit(runner.results):
                runner.finish(None, result)
            with storage_faults(self._folder.root):
                return [*retirer.retire(committer.current), *committer.retire(mirror=mirror)]
        finally:
            self._save()

    def _write(self, decisions: dict[str, Decision]) -> None:
        for file, written in self._runner.write(decisions, self._destination):
            try:
                published = self._publish(file, written, decisions[file.relative])
            except Exception as error:
                self._runner.finish(file.relative, FileResult.failed(file.source.place, error))
                continue
            self._ledger.publish(file.relative, published)
            self._finish(file, published, self._target(file.relative, published.quarantined), written.report)
            if time.monotonic() - self._saved_at > CHECKPOINT_SECONDS:
                self._save()
