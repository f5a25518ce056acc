"""What a run prints: a few lines for each of a few files, and one screen for many."""

from argparse import Namespace
from collections import Counter
from contextlib import suppress

from datenorm.cli.console import Bar, print_json, say
from datenorm.lake import FileResult, Run, datasets_of
from datenorm.report.overview import FileSummary, summarise
from datenorm.report.terminal.folder import folder_summary
from datenorm.report.text import counted, visible

FEW_FILES, MOST_ERRORS = 6, 3


def errors(results: list[FileResult], *, brief: bool) -> list[str]:
    failed = [result for result in results if result.error]
    if not brief or len(failed) <= MOST_ERRORS + 1:
        return [result.summary() for result in failed]
    rest = f"and {len(failed) - MOST_ERRORS:,} more files were not done: --verbose names them"
    return [*(result.summary() for result in failed[:MOST_ERRORS]), rest]


def brief_notes(run: Run) -> list[str]:
    """A line each for what was skipped, retired and kept."""
    lines = []
    if skipped := run.skipped:
        reasons = Counter(each.reason for each in skipped).most_common(2)
        names = ", ".join(each.input for each in skipped[:3]) + f" and {len(skipped) - 3:,} more" * (len(skipped) > 3)
        lines.append(f"skipped: {names}" + f": {reasons[0][0]}" * (len(reasons) == 1))
    if retired := run.retired:
        first = f"{retired[0].output}, moved to {retired[0].moved_to}: {retired[0].reason}"
        lines.append(f"retired {counted(len(retired), 'output')}{', such as' if len(retired) > 1 else ':'} {first}")
    return [*map(visible, lines), *Run([], orphans=run.orphans).notes()]


def _summaries(run: Run) -> list[FileSummary]:
    """The file summaries of the index. `check` writes no index, so there they are made from the reports."""
    if run.index:
        return run.summaries
    reports = (result.typed_report for result in run.files if result.outcome in ("passed", "rejected"))
    return [summarise(report) for report in reports if report]


class Printer:
    """Prints at the end of a run, when the number of files is known. With --verbose or --json it does not wait."""

    def __init__(self, bar: Bar, arguments: Namespace) -> None:
        self._bar, self._json = bar, arguments.json
        self._at_once = arguments.verbose or arguments.json

    def _print(self, result: FileResult) -> None:
        if result.error:
            say(result.summary())
        elif not self._json:
            # A reader that has left, such as `head`, must not stop the cleaning.
            with suppress(BrokenPipeError):
                print(result.summary(), flush=True)

    def add(self, result: FileResult) -> None:
        if self._at_once:
            with self._bar.hidden():
                self._print(result)

    def finish(self, run: Run) -> None:
        index = [f"index: {visible(run.index)}"] * bool(run.index)
        if self._json:
            print_json(run.to_dict())
        elif self._at_once or len(run.files) <= FEW_FILES:
            for result in () if self._at_once else run.files:
                self._print(result)
            if len(run.files) > 1 or run.notes():
                print(*run.notes(), *index, run.totals(), sep="\n")
        else:
            for line in errors(run.files, brief=True):
                say(line)
            more = "; ".join([*index, "`datenorm plan` prints the rules; --verbose prints each file"])
            print(*folder_summary(datasets_of(_summaries(run))), *brief_notes(run), more, run.totals(), sep="\n")
