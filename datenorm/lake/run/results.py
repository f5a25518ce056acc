"""What became of each file of a run."""

import functools
import json
from collections import Counter
from dataclasses import dataclass, field, fields
from typing import Any, Literal, NamedTuple

import msgspec

from datenorm.errors import FileError
from datenorm.lake.outputs.reports import read_report
from datenorm.lake.storage.place import Place, is_transient
from datenorm.report.overview import FileSummary
from datenorm.report.records import Report
from datenorm.report.terminal.summary import check_summary, summary
from datenorm.report.text import counted, visible
from datenorm.tables.formats import NoTable

MOST_NAMED = 20  # skipped or retired files in a summary
Outcome = Literal["cleaned", "unchanged", "quarantined", "deferred", "failed", "surveyed", "passed", "rejected"]


@dataclass
class FileResult:
    input: str
    outcome: Outcome
    output: str | None = None
    sidecars: str | None = None
    fresh: bool = True  # False: remembered from an earlier run
    error: str | None = None
    passing: bool = False  # storage failed, not the file, so a retry may succeed
    over_limit: bool = False
    unresolved: int = 0
    drift: list[dict[str, Any]] = field(default_factory=list)
    broken_rules: list[dict[str, Any]] = field(default_factory=list)
    stored_report: Report | Place | None = field(default=None, repr=False)
    sums_up: bool = field(default=False, repr=False)  # for a whole Delta table, whose files have their own results

    @classmethod
    def failed(cls, place: Place, error: BaseException) -> FileResult:
        return cls(place.name, "failed", error=place.explain(error), passing=is_transient(error))

    @classmethod
    def of(cls, report: Report, outcome: Outcome) -> FileResult:
        """For a file whose report is not stored."""
        return cls(
            *(report.input.path, outcome, report.output.path if report.output else None),
            over_limit=report.over_limit,
            unresolved=report.unresolved,
            drift=msgspec.to_builtins(report.drift),
            broken_rules=msgspec.to_builtins(report.broken_rules),
            stored_report=report,
        )

    @functools.cached_property
    def typed_report(self) -> Report | None:
        """The report. For a file that this run did not write, it is loaded from storage on first use."""
        return read_report(self.stored_report) if isinstance(self.stored_report, Place) else self.stored_report

    @functools.cached_property
    def report(self) -> dict[str, Any] | None:
        """The content of report.json."""
        return json.loads(json.dumps(msgspec.to_builtins(self.typed_report)))

    def summary(self) -> str:
        """A few lines for a file that was just written, and one line for any other."""
        if self.error:
            return visible(self.error if self.input in self.error else f"{self.input}: {self.error}")
        if self.outcome in ("passed", "rejected") and self.typed_report:
            return check_summary(self.typed_report)
        if not self.sidecars and self.typed_report:
            return summary(self.typed_report) + "\n  ! held back: nothing is written" * (self.outcome == "quarantined")
        if self.fresh and self.typed_report:
            held = "  ! held in quarantine\n" * (self.outcome == "quarantined")
            return f"{summary(self.typed_report)}\n{held}  report: {visible(self.sidecars)}/report.html\n"
        notes = {
            f"{self.unresolved:,} unresolved": self.unresolved,
            "over the limit": self.over_limit,
            "drift": self.drift,
        }
        notes |= {f"breaks {each['rule']}": True for each in self.broken_rules}
        return visible(f"{self.input}: {', '.join([self.outcome, *filter(notes.get, notes)])}")

    def to_dict(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self) if each.repr} | {"report": self.report}


@dataclass
class Fault:
    """Why a job has no other result."""

    result: FileResult
    bad_content: bool = False  # if so, there is no use in reading it again
    no_table: bool = False  # a sheet that is skipped, and has not failed

    @classmethod
    def of(cls, place: Place, error: Exception) -> Fault:
        result = FileResult.failed(place, error)
        if result.error and not result.error.startswith(place.name):
            result.error = f"{place.name}: {result.error}"
        return cls(result, isinstance(error, FileError), isinstance(error, NoTable))


class Skipped(NamedTuple):
    """A file or folder among the inputs that was not read."""

    input: str
    reason: str


class Retired(NamedTuple):
    """An output that left its place in the table."""

    output: str
    moved_to: str
    reason: str


def _first(lines: list[str], noun: str) -> list[str]:
    more = len(lines) - MOST_NAMED
    return lines if more <= 1 else [*lines[:MOST_NAMED], f"and {more:,} more {noun}, which --json lists"]


@dataclass
class Run:
    files: list[FileResult]
    skipped: list[Skipped] = field(default_factory=list)
    retired: list[Retired] = field(default_factory=list)
    orphans: list[str] = field(default_factory=list)  # outputs that stay though their inputs are gone
    index: str | None = None  # index.html, if the run has an output folder
    summaries: list[FileSummary] = field(default_factory=list, repr=False)  # of its files, as the index has them

    @property
    def exit_code(self) -> int:
        if any(file.outcome in ("failed", "deferred") for file in self.files):
            return 1
        held = any(file.outcome in ("quarantined", "rejected") for file in self.files)
        return 3 if held or any(file.over_limit or file.broken_rules for file in self.files) else 0

    def totals(self) -> str:
        outcomes = Counter(file.outcome for file in self.files if not file.sums_up)
        parts = ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.most_common())
        others = {"skipped": len(self.skipped), "retired": len(self.retired), "kept with no input": len(self.orphans)}
        counts = "".join(f"; {count:,} {what}" for what, count in others.items() if count)
        return f"{counted(outcomes.total(), 'file')}: {parts or 'nothing to do'}{counts}"

    def notes(self) -> list[str]:
        """Lines on what is not among `files`."""
        lines = _first([f"{each.input}: skipped: {each.reason}" for each in self.skipped], "skipped")
        lines += _first([f"{each.output}: moved to {each.moved_to}: {each.reason}" for each in self.retired], "retired")
        if self.orphans:
            kept = f"kept {counted(len(self.orphans), 'output')} whose input is gone"
            lines.append(f"{kept}, such as {self.orphans[0]}: --mirror retires such outputs")
        return list(map(visible, lines))

    def to_dict(self) -> dict[str, Any]:
        return {
            "exit_code": self.exit_code,
            "files": [file.to_dict() for file in self.files],
            "skipped": [each._asdict() for each in self.skipped],
            "retired": [each._asdict() for each in self.retired],
            "orphans": self.orphans,
            "index": self.index,
        }
