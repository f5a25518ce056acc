"""Tell Prefect what became of each file: log lines, events and the run's artifacts."""

import logging
from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

from prefect.artifacts import create_table_artifact
from prefect.events import emit_event

from datenorm.lake import FileResult, Run
from datenorm.lake.outputs.layout import PAGE
from datenorm.lake.storage.place import Place
from datenorm.pipeline import advice
from datenorm.pipeline.advice import needs_review
from datenorm.pipeline.server import ReportLinks
from datenorm.report.text import visible

# A run every five minutes must not copy a whole lake's listing into Prefect's database.
MOST_LOGGED, MOST_UNCHANGED_LISTED = 50, 100
FILES_PER_ENTRY = 100  # Prefect cuts a log entry short at a megabyte
_WORST_FIRST = ("failed", "quarantined", "deferred", "cleaned", "unchanged")


def _row(result: FileResult) -> dict[str, Any]:
    return {
        "file": visible(result.input),
        "outcome": result.outcome,
        "unresolved": result.unresolved,
        "detail": "" if result.outcome == "unchanged" else advice.cause(result),
    }


def _alert(result: FileResult) -> None:
    causes = {"error": result.outcome == "failed", "broken_rule": result.broken_rules, "drift": result.drift}
    cause = next(filter(causes.get, causes), "over_limit")
    name = visible(result.input)
    report = result.sidecars and visible(f"{result.sidecars}/{PAGE}")
    emit_event(
        f"datenorm.file.{result.outcome}",
        {"prefect.resource.id": f"datenorm.file.{name}", "prefect.resource.name": name},
        payload=_row(result) | {"cause": cause, "report": report},
    )


def headline(run: Run) -> str:
    """Such as `1 quarantined, 2 cleaned`, for the run's name."""
    counts = Counter[str](result.outcome for result in run.files if result.outcome != "unchanged")
    counts["retired"] = len(run.retired)
    parts = [f"{counts[outcome]:,} {outcome}" for outcome in (*_WORST_FIRST, "retired") if counts[outcome]]
    return ", ".join(parts) or "nothing new"


class Outcomes:
    """Each file's outcome, over all attempts of one run."""

    def __init__(self, logger: logging.Logger | logging.LoggerAdapter) -> None:
        self._logger = logger
        self._results: dict[str, FileResult] = {}
        self._fixes: dict[str, str] = {}
        self._logged = 0
        self._last = Run([])  # the last attempt, with what all of them retired
        self._links: ReportLinks | None = None

    @property
    def run(self) -> Run:
        return replace(self._last, files=[self._results[name] for name in sorted(self._results)])

    def begin_attempt(self, records: Place) -> None:
        """Forget what is about to be tried again. A folder that could not be listed has no later outcome of its own."""
        self._links = ReportLinks(records)
        self._results = {
            name: result
            for name, result in self._results.items()
            if not result.passing and result.outcome != "deferred"
        }

    def end_attempt(self, run: Run) -> None:
        self._last = replace(run, retired=self._last.retired + run.retired)

    def progress(self, stage: str, path: str, *_bytes: int) -> None:
        if stage == "waiting":
            self._logger.info("Waiting for another run to finish with %s", visible(path))

    def warn(self, message: str) -> None:
        self._logger.warning("%s", visible(message))

    def _entry(self, result: FileResult) -> str:
        if self._links and result.sidecars:
            return f"{advice.outcome(result)}\n  Report: {self._links.report(result.sidecars)}"
        return advice.outcome(result)

    def record(self, result: FileResult) -> None:
        earlier = self._results.get(result.input)
        if earlier and (not result.fresh or (result.error and result.error == earlier.error)):
            return  # a retry only repeats what this same run has just found
        self._results[result.input] = result
        if needs_review(result):  # now, while the folder's lock keeps its report in place
            self._fixes[result.input] = advice.fix(result)
        if result.fresh and needs_review(result) and not result.passing:
            _alert(result)  # now: if this run is killed, the next one will not alert for this file
        elif result.outcome == "cleaned" and self._logged < MOST_LOGGED:
            self._logged += 1
            self._logger.info("%s", f"{self._entry(result)}\n{advice.fix(result)}".rstrip())

    def _log_outstanding(self, run: Run) -> None:
        """Every run repeats these, as an operator opens only the latest. Files that share a fix share an entry."""
        by_fix = defaultdict(list)
        for result in filter(needs_review, run.files):
            by_fix[self._fixes[result.input]].append(self._entry(result))
        for fix, entries in by_fix.items():
            for first in range(0, len(entries), FILES_PER_ENTRY):
                self._logger.warning("%s", "\n".join([*entries[first : first + FILES_PER_ENTRY], fix]))

    def _list_files(self, run: Run) -> None:
        files = sorted(run.files, key=lambda result: _WORST_FIRST.index(result.outcome))
        listed = files[: sum(result.outcome != "unchanged" for result in files) + MOST_UNCHANGED_LISTED]
        others = [(each.input, "skipped", each.reason) for each in run.skipped[:MOST_UNCHANGED_LISTED]]
        others += [(each.output, "retired", each.reason) for each in run.retired[:MOST_UNCHANGED_LISTED]]
        rows = [_row(result) for result in listed]
        rows += [{"file": visible(name), "outcome": what, "unresolved": 0, "detail": why} for name, what, why in others]
        if rows:
            more = f" ({len(files) - len(listed):,} of the unchanged are not listed)" * (len(listed) < len(files))
            create_table_artifact(rows, "datenorm-files", run.totals() + more)

    def publish(self) -> None:
        """Alert on the faults that outlasted the retries, and say where each file stands."""
        run = self.run
        for result in run.files:
            if result.passing:
                _alert(result)
        for line in run.notes():
            self._logger.info("%s", advice.without_flags(line))
        self._log_outstanding(run)
        self._list_files(run)
        if self._links and self._last.files and (index := self._links.index()):
            self._logger.info("Every file's verdict: %s", index)
