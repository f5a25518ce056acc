"""The runs that hold no output folder: survey files, check them, or clean one into a stream."""

import logging
import os
from collections.abc import Callable, Collection, Sequence
from typing import Any, BinaryIO

from msgspec.structs import replace

from datenorm.errors import FileError, UsageError
from datenorm.lake.datasets.ledger import Ledger
from datenorm.lake.discovery.scan import Readers
from datenorm.lake.outputs.folder import OutputFolder, storage_faults
from datenorm.lake.outputs.layout import LEDGER, Folders, are_records, possible_records
from datenorm.lake.run.commands import ConfigLike, folders_at, input_file
from datenorm.lake.run.inputs import Inputs, find_tables, list_inputs
from datenorm.lake.run.jobs import ProfileJob, Stream
from datenorm.lake.run.pipes import Outlet
from datenorm.lake.run.results import FileResult, Run, Skipped
from datenorm.lake.run.retiring import Retirer
from datenorm.lake.run.runner import Progress, Runner
from datenorm.lake.settings.config import Config, load_config
from datenorm.lake.settings.paths import table_pattern
from datenorm.lake.storage.listing import names_from
from datenorm.lake.storage.parts import Sheet
from datenorm.model import Model

_log = logging.getLogger("datenorm")
_NO_TABLE = "the inputs hold no table: check the path"


def _admit(
    runner: Runner, inputs: Inputs, config: Config, model: Model, storage_options: dict[str, Any] | None
) -> list[Skipped]:
    """Make the inputs pending, each under its own URL. Returns what is skipped."""
    listing, readers = list_inputs(inputs, None, storage_options), Readers(model)
    for failure in listing.failures:
        runner.finish(None, failure)
    sources, skipped = find_tables(listing, Ledger(), lambda place: place.url)
    for source, url in sources:
        runner.pending[url] = replace(input_file(source, url, config, readers), relative=url)
    return skipped


def _profile(runner: Runner) -> None:
    runner.profile([ProfileJob(file) for file in runner.pending.values()])


def survey(
    inputs: Inputs,
    *,
    model: Model,
    config: ConfigLike = None,
    columns: Sequence[str] | None = None,
    storage_options: dict[str, Any] | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Run:
    """The reports that cleaning into an empty folder would give. Nothing is written."""
    runner = Runner({"hash": model.hash}, progress=progress)
    skipped = _admit(runner, inputs, load_config(config).overridden(columns, **options), model, storage_options)
    with runner.with_workers(model):
        _profile(runner)
        for file, written in runner.write(runner.decide(), None):
            runner.finish(file.relative, FileResult.of(written.report, "surveyed"))
    return runner.run(skipped)


def _read_ledger(folders: Folders, warn: Callable[[str], None]) -> Ledger:
    """Read the ledger without a lock, as it is replaced atomically. Records at an old location are not moved."""
    with storage_faults(folders.root):
        kept = next(filter(are_records, (folders.records, *possible_records(folders.root))), None)
        return Ledger.read(kept / LEDGER, warn) if kept and folders.root.folder_exists() else Ledger()


def _profile_against(
    folders: Folders,
    runner: Runner,
    inputs: Inputs,
    config: Config,
    model: Model,
    storage_options: dict[str, Any] | None,
    warn: Callable[[str], None],
) -> list[Skipped]:
    """Bring a copy of an output folder's ledger to where cleaning the inputs would. Returns what is skipped."""
    listing, readers = list_inputs(inputs, folders, storage_options), Readers(model)
    for failure in listing.failures:
        runner.finish(None, failure)
    ledger = runner.ledger = _read_ledger(folders, warn)
    sources, skipped = find_tables(listing, ledger, names_from(folders.root))
    before = dict(ledger)
    for source, name in sources:
        file = input_file(source, name, config, readers)
        # Two inputs of one name are both checked.
        file = replace(file, relative=source.place.url) if file.relative in runner.pending else file
        runner.pending[file.relative] = file
    known = {record.member.table if record.member else table_pattern(record.source) for record in before.values()}
    given = {file.member.table if file.member else table_pattern(file.name) for file in runner.pending.values()}
    if sources and known.isdisjoint(given):
        warn(
            f"{folders.root.name} has no earlier files with paths like these, so they are compared only with each other"
        )
    with storage_faults(folders.root):
        retirer = Retirer(OutputFolder(folders, lambda: None), ledger, listing, list(runner.pending.values()))
    _profile(runner)
    for relative in runner.pending:
        old = before.get(relative)
        if old and old.publication and old.fingerprint == ledger[relative].fingerprint:
            ledger.publish(relative, old.publication)  # it is still what newer files are compared with
    retirer.mark(mirror=config.mirror)
    return skipped


def check(
    inputs: Inputs,
    output: str | os.PathLike[str] | None = None,
    *,
    model: Model,
    config: ConfigLike = None,
    columns: Sequence[str] | None = None,
    records: str | os.PathLike[str] | None = None,
    storage_options: dict[str, Any] | None = None,
    progress: Progress | None = None,
    on_file: Callable[[FileResult], None] | None = None,
    warn: Callable[[str], None] = _log.warning,
    **options: Any,
) -> Run:
    """Give each file the outcome `passed` or `rejected`. Nothing is written, and no lock is taken.

    A file is rejected if it is over its limit or breaks a rule. Given `output`, it is also rejected if it drifts.
    The other arguments are those of `clean`.
    """
    config = load_config(config).overridden(columns, **options)
    runner = Runner({"hash": model.hash}, progress=progress, on_file=on_file)
    with runner.with_workers(model):
        if output is None:
            if records:
                raise UsageError("records belong to an output folder: name that too")
            skipped = _admit(runner, inputs, config, model, storage_options)
            _profile(runner)
            decisions = {relative: replace(each, drift=[]) for relative, each in runner.decide().items()}
        else:
            folders = folders_at(output, records or config.records, storage_options)
            skipped = _profile_against(folders, runner, inputs, config, model, storage_options, warn)
            decisions = runner.decide()
        if not (runner.pending or runner.results):  # a check of nothing must not pass
            raise FileError(_NO_TABLE)
        for file, written in runner.write(decisions, None):
            report = written.report
            runner.finish(file.relative, FileResult.of(report, "passed" if report.passes else "rejected"))
    return runner.run(skipped)


def _refuse_several(tables: Collection[str]) -> None:
    if len(tables) > 1:
        raise UsageError(f"stdout takes one table, and the inputs hold {len(tables):,}: name one, or use -o DIR")


def stream(
    inputs: Inputs,
    output: BinaryIO,
    *,
    model: Model,
    config: ConfigLike = None,
    columns: Sequence[str] | None = None,
    quarantine: bool | None = None,
    storage_options: dict[str, Any] | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Run:
    """Clean one table into a stream, with no sidecars. With `quarantine`, one that does not pass writes nothing."""
    config = load_config(config).overridden(columns, **options)
    runner, outlet = Runner({"hash": model.hash}, progress=progress), Outlet(output)
    skipped = _admit(runner, inputs, config, model, storage_options)
    if runner.results:
        return runner.run(skipped)
    if any(file.member for file in runner.pending.values()):
        raise UsageError("a Delta table is a folder, and stdout takes a file: use -o DIR")
    # Which sheets of a workbook hold a table shows only once they are read.
    _refuse_several(
        {
            file.source.place.parent.url if isinstance(file.source.place, Sheet) else url
            for url, file in runner.pending.items()
        }
    )
    _profile(runner)
    _refuse_several(runner.pending)
    if runner.results:
        return runner.run(skipped)
    if not runner.pending:
        raise FileError(_NO_TABLE)
    holds_back = bool(config.quarantine if quarantine is None else quarantine)
    for file, written in runner.write(runner.decide(), Stream(outlet, holds_back)):
        report = written.report
        runner.finish(file.relative, FileResult.of(report, "quarantined" if report.quarantined else "cleaned"))
    if outlet.fault:
        raise outlet.fault
    output.flush()
    return runner.run(skipped)
