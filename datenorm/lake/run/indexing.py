"""Tell an output folder's index what a run found."""

import os
from collections.abc import Callable
from dataclasses import replace

from datenorm.lake.datasets.ledger import Ledger
from datenorm.lake.outputs.folder import OutputFolder
from datenorm.lake.outputs.index import News, update_index
from datenorm.lake.outputs.layout import INDEX
from datenorm.lake.run.inputs import Listing
from datenorm.lake.run.jobs import File
from datenorm.lake.run.results import FileResult, Outcome, Run
from datenorm.report.overview import FileSummary, State
from datenorm.report.records import Report

_STATES: dict[Outcome, State] = {"deferred": "deferred", "quarantined": "quarantined"}


def _fault(result: FileResult) -> FileSummary:
    note = (result.error or "").removeprefix(f"{result.input}: ")
    return FileSummary(result.input, _STATES.get(result.outcome, "failed"), note)


def _news(run: Run, outputs: dict[str, str], listing: Listing) -> News:
    given = [each.place for each in listing.folders] + [each.place for each in listing.tables.values()]
    folders = tuple(f"{place.path}/" for place in given)

    def is_outstanding(name: str) -> bool:
        path = os.path.abspath(name)  # noqa: PTH100
        return path not in listing.files and not f"{path}/".startswith(folders) and os.path.lexists(path)

    reports, faults, unchanged = {}, {}, set()
    others = [FileSummary(each.input, "skipped", each.reason) for each in run.skipped]
    for result in run.files:
        if (relative := outputs.get(result.input)) is None:
            others += [_fault(result)] if result.error else []
        elif result.error:
            faults[relative] = _fault(result)
        elif isinstance(result.stored_report, Report):
            reports[relative] = result.stored_report
        else:
            unchanged.add(relative)
    return News(reports, faults, unchanged, others, is_outstanding)


def indexed(
    run: Run, folder: OutputFolder, ledger: Ledger, files: list[File], listing: Listing, warn: Callable[[str], None]
) -> Run:
    """The run, with its index. The outputs are published by now, so an index that cannot be written fails nothing."""
    page = folder.records / INDEX
    own = (file for file in files if file.relative in ledger and ledger[file.relative].source == file.name)
    outputs = {file.source.place.name: file.relative for file in own}
    try:
        summaries = update_index(folder, ledger, _news(run, outputs, listing))
    except Exception as error:  # each filesystem has its own
        warn(f"the index is not up to date: {page.explain(error)}")
        return run
    return replace(run, index=page.name, summaries=[summaries[relative] for relative in outputs.values()])
