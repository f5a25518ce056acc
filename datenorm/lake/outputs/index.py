"""Keep index.html up to date, from a stored summary of each file, and mark the reports that are out of date."""

import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

import msgspec
import pyarrow.parquet as pq
from msgspec.structs import replace

from datenorm import __version__
from datenorm.errors import FileError
from datenorm.lake.datasets.ledger import Ledger, Record
from datenorm.lake.outputs.folder import OutputFolder
from datenorm.lake.outputs.layout import ATTENTION, INDEX, PAGE, REPORT, SUMMARIES, Target
from datenorm.lake.outputs.questions import datasets_of, questions_of
from datenorm.lake.outputs.reports import read_report, report_bytes
from datenorm.lake.storage.access import Access
from datenorm.lake.storage.place import FORMAT_VERSION, Fingerprinter, Place
from datenorm.report.heatmap import Pointings
from datenorm.report.html.index import render_index
from datenorm.report.html.page import render_html
from datenorm.report.overview import FileSummary, summarise
from datenorm.report.records import Report

SUMMARIES_VERSION = 1
_OURS = b'<meta name="generator" content="datenorm">'


class _Entry(msgspec.Struct, frozen=True, array_like=True, gc=False):
    stamp: str  # of the report that it sums up. Blank if the file has none that is current
    summary: FileSummary


class _Stored(msgspec.Struct):
    """The content of `_index.json`. It is a cache of the reports, rebuilt if it is damaged or of another release."""

    format_version: int = SUMMARIES_VERSION
    datenorm: str = __version__
    files: dict[str, _Entry] = {}  # by the output's relative path
    others: list[FileSummary] = []  # inputs that the ledger has no record of


class News(NamedTuple):
    """What one run found. Outputs are named by their relative paths."""

    reports: Mapping[str, Report]  # those that it wrote
    faults: Mapping[str, FileSummary]  # inputs in the ledger that failed or were deferred
    unchanged: set[str]
    others: list[FileSummary]  # inputs outside the ledger that failed, were deferred or were skipped
    is_outstanding: Callable[[str], bool]  # whether such an input of an earlier run is still there, and was not tried


def _read(place: Place) -> _Stored:
    with suppress(FileNotFoundError, ValueError):
        data = place.read()
        try:
            stored = msgspec.json.decode(data, type=_Stored)
        except msgspec.DecodeError:  # a file name that is not Unicode, which only the slower decoder accepts
            stored = msgspec.convert(json.loads(data), _Stored)
        if (stored.format_version, stored.datenorm) == (SUMMARIES_VERSION, __version__):
            return stored
    return _Stored(format_version=0)


def _to_bytes(stored: _Stored) -> bytes:
    try:
        return msgspec.json.encode(stored)
    except UnicodeEncodeError:
        return json.dumps(msgspec.to_builtins(stored)).encode()


def _link(folder: OutputFolder, target: Target) -> str:
    return target[PAGE].path.removeprefix(folder.records.path).lstrip("/")


def _mark(folder: OutputFolder, target: Target, report: Report, outdated: str | None) -> None:
    """Write a report again, saying what has become of its input. The report goes last, as it does when published."""
    if report.outdated == outdated:
        return
    report = replace(report, outdated=outdated, format_version=FORMAT_VERSION)
    with target[ATTENTION].open() as file:
        page = render_html(report, Pointings(pq.ParquetFile(file).read(use_threads=False))).encode(errors="replace")
    written, access = Fingerprinter(), target[REPORT].stat().access
    written.write(page)
    folder.replace(target[PAGE], page, access)
    report = replace(report, sidecars=report.sidecars | {PAGE: written.fingerprint})
    folder.replace(target[REPORT], report_bytes(report), access)


def _mark_earlier(folder: OutputFolder, targets: Iterable[Target], outdated: str) -> str | None:
    """Mark the existing reports of these targets as outdated. Returns the link to one of their pages, if any."""
    link = None
    for target in targets:
        # One that is damaged is replaced when its input is mended.
        with suppress(FileNotFoundError, FileError, ValueError):
            if folder.stamp(target[REPORT]):
                _mark(folder, target, read_report(target[REPORT]), outdated)
                link = _link(folder, target)
    return link


def _faulty(folder: OutputFolder, relative: str, fault: FileSummary, old: _Entry | None) -> _Entry:
    if old and not old.stamp and replace(old.summary, page=None) == fault:
        return old
    if fault.state == "deferred":
        return _Entry("", fault)
    targets = folder.target(relative), folder.target(relative, quarantined=True)
    return _Entry("", replace(fault, page=_mark_earlier(folder, targets, f"its input has since failed: {fault.note}")))


def _entry(folder: OutputFolder, relative: str, record: Record, old: _Entry | None, news: News) -> _Entry:
    published = record.publication
    if fault := news.faults.get(relative):
        return _faulty(folder, relative, fault, old)
    if old and published and old.stamp == published.stamps.get(REPORT):
        return old
    if old and not old.stamp and relative not in news.reports and relative not in news.unchanged:
        return old  # it failed in an earlier run, and this one did not try it
    name = record.source.lstrip("./") if record.source.startswith("../") else record.source
    if not published:
        fault = FileSummary(name, "failed" if record.error else "deferred", record.error or "it is not written yet")
        return _faulty(folder, relative, fault, old)
    target = folder.target(published.name or relative, published.quarantined)
    try:
        report = news.reports.get(relative) or read_report(target[REPORT])
        _mark(folder, target, report, None)
    except FileNotFoundError, FileError, ValueError:
        return _Entry("", FileSummary(name, "failed", "its report is missing or damaged: clean it again"))
    if published.quarantined:
        outdated = f"its input has changed, or the rules have, and is now held in quarantine: see {target[PAGE].name}"
        _mark_earlier(folder, [folder.target(relative)], outdated)
    return _Entry(published.stamps.get(REPORT, ""), summarise(report, _link(folder, target)))


def update_index(folder: OutputFolder, ledger: Ledger, news: News) -> dict[str, FileSummary]:
    """Returns the summary of each file in the ledger. A run that changes nothing writes nothing."""
    page, old = folder.records / INDEX, _read(folder.records / SUMMARIES)
    entries = {key: _entry(folder, key, record, old.files.get(key), news) for key, record in sorted(ledger.items())}
    # The ledger forgets a failed file that a run was not given, though it may be there still.
    forgotten = (each.summary for key, each in old.files.items() if not each.stamp and key not in ledger)
    earlier = [each for each in (*old.others, *forgotten) if news.is_outstanding(each.input)]
    others = sorted({each.input: each for each in (*earlier, *news.others)}.values(), key=lambda each: each.input)
    stored, summaries = _Stored(files=entries, others=others), {key: each.summary for key, each in entries.items()}
    is_there = page.exists()
    if is_there and stored == old:
        return summaries
    # Records that the user placed may share their folder with other files.
    if is_there and not old.format_version and _OURS not in page.read()[:200]:
        raise FileError(f"{page.name} is not datenorm's: move it")
    files = [*summaries.values(), *others]
    html = render_index(folder.root.name, __version__, files, datasets_of(files), questions_of(files))
    # The index quotes cells of every file, as the ledger does, so it gets the ledger's permissions.
    access = folder.ledger.stat().access if folder.ledger.exists() else Access()
    folder.replace(page, html.encode(errors="replace"), access)
    folder.replace(folder.records / SUMMARIES, _to_bytes(stored), access)
    return summaries
