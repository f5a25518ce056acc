"""Clean files into a folder: profile each, decide for their datasets, and write each."""

import logging
import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from threading import Event
from typing import Any

from datenorm.lake.datasets.ledger import Ledger
from datenorm.lake.discovery.scan import Readers
from datenorm.lake.outputs.folder import open_folder, storage_faults
from datenorm.lake.outputs.layout import Folders, are_records, find_folders, possible_records
from datenorm.lake.run.commits import Committer
from datenorm.lake.run.indexing import indexed
from datenorm.lake.run.inputs import Inputs, Source, find_tables, holds_table, list_inputs
from datenorm.lake.run.jobs import File, SharedModel
from datenorm.lake.run.publishing import Publisher
from datenorm.lake.run.results import FileResult, Run
from datenorm.lake.run.retiring import Retirer
from datenorm.lake.run.runner import Map, Progress, Runner
from datenorm.lake.settings.config import Config, load_config
from datenorm.lake.storage.listing import names_from
from datenorm.lake.storage.parts import DataFile, Sheet
from datenorm.lake.storage.place import Place, public_name
from datenorm.model import Model
from datenorm.tables import output_name
from datenorm.tables.formats import CSV, PARQUET

ConfigLike = str | os.PathLike[str] | Config | None
_log = logging.getLogger("datenorm")


def input_file(source: Source, name: str, config: Config, model: Readers | SharedModel) -> File:
    settings = config.settings(source.place.url)
    if isinstance(source.place, Sheet | DataFile):  # a Delta table stays one
        as_csv = settings.to == CSV.name and isinstance(source.place, Sheet)
        settings = settings.going_to(CSV.name if as_csv else PARQUET.name)
    return File(source, name, output_name(source.relative, settings.to), settings, model)


def _folder_at(url: str | os.PathLike[str], storage_options: dict[str, Any] | None) -> Place:
    """The folder, with `//` collapsed in an S3 URL: S3 would keep it in every key, which breaks readers."""
    text = os.fspath(url)
    return Place.of(re.sub("(?<=[^:/])//+", "/", text) if text.startswith("s3") else text, storage_options)


def folders_at(
    output: str | os.PathLike[str], records: str | os.PathLike[str] | None, storage_options: dict[str, Any] | None
) -> Folders:
    root = _folder_at(output, storage_options)
    with storage_faults(root):
        return find_folders(root, _folder_at(records, storage_options) if records else None)


def clean(
    inputs: Inputs,
    output: str | os.PathLike[str] = "cleaned",
    *,
    model: Model,
    model_source: dict[str, Any] | None = None,
    config: ConfigLike = None,
    columns: Sequence[str] | None = None,
    force: bool = False,
    records: str | os.PathLike[str] | None = None,
    mirror: bool | None = None,
    quarantine: bool | None = None,
    quiet_seconds: float = 0.0,
    storage_options: dict[str, Any] | None = None,
    map: Map | None = None,
    progress: Progress | None = None,
    on_file: Callable[[FileResult], None] | None = None,
    warn: Callable[[str], None] = _log.warning,
    **options: Any,
) -> Run:
    """Bring `output` up to date with the inputs. A bad file does not raise: the run lists it as failed.

    Args:
        inputs: Files, folders, patterns or URLs.
        columns: The only date columns. By default they are found.
        force: Write every file again, and replace whatever has its output's name.
        records: Where sidecars and state go. By default, beside `output`.
        mirror: Retire the outputs whose inputs are gone from an input folder.
        quarantine: Send a file that drifts, breaks a rule or has too many unresolved cells to `_quarantine/`.
        quiet_seconds: Leave a file that changed less long ago for the next run.
        map: Runs `function(job)` for a list of jobs, anywhere and in any order. Only this process publishes.
        progress: Called with the stage, a path, and the bytes done and in all.
        warn: Called with a line about a fault that the run works around, such as a damaged ledger.
        options: Any top-level setting of datenorm.toml. They win over the file.
    """
    config = load_config(config).overridden(columns, **options)
    folders = folders_at(output, records or config.records, storage_options)
    root, name_of = folders.root, names_from(folders.root)
    described = {
        name: public_name(each) if isinstance(each, str) else each for name, each in (model_source or {}).items()
    }
    described["hash"] = model.hash
    inputs = inputs if isinstance(inputs, str | os.PathLike) else list(inputs)
    listing = list_inputs(inputs, folders, storage_options)
    runner = Runner(described, map, progress, on_file)
    waited = Event()

    def on_wait() -> None:
        waited.set()
        if progress:
            progress("waiting", root.name, 0, 0)

    def report(failures: Iterable[FileResult]) -> None:
        for failure in failures:
            runner.finish(None, failure)

    with storage_faults(root):
        is_new = not any(are_records(place) for place in (folders.records, *possible_records(root)))
    if is_new and not (listing.tables or holds_table(listing, runner.ledger, name_of)):  # no folder is made for nothing
        report(listing.failures)
        return runner.run(find_tables(listing, runner.ledger, name_of)[1])
    with open_folder(folders, on_wait) as folder:
        if waited.is_set() and listing.tables:  # the other run may have committed a later version than was listed
            listing = list_inputs(inputs, folders, storage_options)
        report(listing.failures)
        with storage_faults(folders.records):
            opened, runner.ledger = runner.ledger.workbooks, Ledger.read(folder.ledger, warn)
            runner.ledger.workbooks |= opened
            shared = SharedModel.of(model, folder.staging) if map else Readers(model)
        holds_back = bool(config.quarantine if quarantine is None else quarantine)
        publisher = Publisher(runner, folder, force=force, quarantine=holds_back)
        committer = Committer(folder, runner.ledger, listing, force=force)
        report(committer.admit())
        sources, skipped = find_tables(listing, runner.ledger, name_of)
        files = [input_file(source, name, config, shared) for source, name in sources]
        with storage_faults(root):
            publisher.admit(files, quiet_seconds)
            retirer = Retirer(folder, runner.ledger, listing, files)
        # Another process may not reach a remote folder: `memory://` is each process's own.
        with runner.with_workers(model) if folder.staging.local else nullcontext():
            retired = publisher.run(retirer, committer, mirror=config.mirror if mirror is None else mirror)
        with storage_faults(root):
            run = replace(runner.run(skipped), retired=retired, orphans=retirer.orphans() + committer.orphans())
        return indexed(run, folder, runner.ledger, files, listing, warn)
