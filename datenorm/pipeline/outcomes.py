"""Tell Prefect what became of each file: log lines, events and the run's artifact."""

import logging
from dataclasses import replace
from typing import Any

from prefect.artifacts import create_table_artifact
from prefect.events import emit_event

from datenorm.lake import FileResult, Run
from datenorm.report.text import visible
from datenorm.report.wording import verdict

# A run every five minutes must not copy a whole lake's listing into Prefect's database.
MOST_LOGGED, MOST_UNCHANGED_LISTED = 50, 100
_WORST_FIRST = ("failed", "quarantined", "deferred", "cleaned", "unchanged")


def needs_review(result: FileResult) -> bool:
    return result.outcome in ("failed", "quarantined")


def _detail(result: FileResult) -> str:
    if result.error or not result.fresh or not result.typed_report:
        return result.error or ("as in an earlier run" if needs_review(result) else "")
    report = result.typed_report
    broken = (f"{each.message}: {each.remedy}" for each in report.broken_rules)
    return "; ".join([verdict(report), *broken, *(drift.message for drift in report.drift)])


def _row(result: FileResult) -> dict[str, Any]:
    return {
        "file": visible(result.input),
        "outcome": result.outcome,
        "unresolved": result.unresolved,
        "detail": visible(_detail(result)),
    }


def _alert(result: FileResult) -> None:
    causes = {"error": result.outcome == "failed", "broken_rule": result.broken_rules, "drift": result.drift}
    cause = next(filter(causes.get, causes), "over_limit")
    name = visible(result.input)
    report = result.sidecars and visible(f"{result.sidecars}/report.html")
    emit_event(
        f"datenorm.file.{result.outcome}",
        {"prefect.resource.id": f"datenorm.file.{name}", "prefect.resource.name": name},
        payload=_row(result) | {"cause": cause, "report": report},
    )


class Outcomes:
    """Each file's outcome, over all attempts of one run."""

    def __init__(self, logger: logging.Logger | logging.LoggerAdapter) -> None:
        self._logger = logger
        self._results: dict[str, FileResult] = {}
        self._logged = 0
        self._last = Run([])  # the last attempt, with what all of them retired

    @property
    def run(self) -> Run:
        return replace(self._last, files=[self._results[name] for name in sorted(self._results)])

    def begin_attempt(self) -> None:
        """Forget what is about to be tried again. A folder that could not be listed has no later outcome of its own."""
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

    def record(self, result: FileResult) -> None:
        earlier = self._results.get(result.input)
        if earlier and (not result.fresh or (result.error and result.error == earlier.error)):
            return  # a retry only repeats what this same run has just found
        self._results[result.input] = result
        if result.fresh and needs_review(result):
            self._logger.warning("%s", result.summary())
            if not result.passing:  # alert now: if this run is killed, the next one will not alert for this file
                _alert(result)
        elif result.outcome == "cleaned" and self._logged < MOST_LOGGED:
            self._logged += 1
            self._logger.info("%s", result.summary())

    def publish(self) -> None:
        """Alert on the faults that outlasted the retries, and list the files."""
        run = self.run
        for result in run.files:
            if result.passing:
                _alert(result)
        files = sorted(run.files, key=lambda result: _WORST_FIRST.index(result.outcome))
        listed = files[: sum(result.outcome != "unchanged" for result in files) + MOST_UNCHANGED_LISTED]
        for line in run.notes():
            self._logger.info("%s", line)
        others = [(each.input, "skipped", each.reason) for each in run.skipped[:MOST_UNCHANGED_LISTED]]
        others += [(each.output, "retired", each.reason) for each in run.retired[:MOST_UNCHANGED_LISTED]]
        rows = [_row(result) for result in listed]
        rows += [{"file": visible(name), "outcome": what, "unresolved": 0, "detail": why} for name, what, why in others]
        if rows:
            more = f" ({len(files) - len(listed):,} of the unchanged are not listed)" * (len(listed) < len(files))
            create_table_artifact(rows, "datenorm-files", run.totals() + more)
