"""`clean`, `check` and `plan`."""

import io
import os
import stat
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from datenorm import api, lake
from datenorm.cli.arguments import CHECKS, CSV_OPTIONS, ROW_OPTIONS, stated_options
from datenorm.cli.console import Bar, Exit, discard_stdout, print_json, say
from datenorm.cli.summaries import FEW_FILES, Printer, brief_notes, errors
from datenorm.errors import FileError, UsageError
from datenorm.lake import FileResult, Run
from datenorm.model import Model, load_model
from datenorm.model_source import find_model
from datenorm.report.overview import summarise
from datenorm.report.terminal.plan import brief_plan, full_plan
from datenorm.report.text import counted

PIPE = "-"


def _progress(bar: Bar) -> Callable[[str, str, int, int], None]:
    def show(stage: str, path: str, done: int, total: int) -> None:
        if stage == "waiting":
            say(f"waiting for another run to finish with {path}")
        else:
            bar.update(f"{stage} {path}", done, total)

    return show


def _settings(arguments: Namespace, *names: str) -> dict[str, Any]:
    """The flags and datenorm.toml, checked now so that a mistake is reported before stdin is read."""
    given = {name: getattr(arguments, name) for name in (*CSV_OPTIONS, *ROW_OPTIONS, *names)}
    given |= stated_options(arguments)
    if None in (required := given.get("required") or ()):
        if any(required):
            raise UsageError("--required is given with a name and without: name each column")
        given["required"] = True
    config = lake.load_config(arguments.config)
    config.overridden(arguments.columns, **given).settings("").column(None)  # a flag may contradict the file
    return given | {"config": config, "columns": arguments.columns}


def _model(arguments: Namespace) -> Model:
    return load_model(find_model(arguments.model)[0])


@contextmanager
def _inputs(arguments: Namespace) -> Iterator[list[Any]]:
    if PIPE not in arguments.inputs:
        if arguments.stdin_name:
            raise UsageError("--stdin-name names stdin: give - as an input")
        yield arguments.inputs
    elif sys.stdin is None or sys.stdin.isatty():
        raise UsageError("- is stdin, and nothing is piped to it: pipe a table in, or name a file")
    else:
        with lake.spooled(sys.stdin.buffer, arguments.stdin_name) as piped:
            yield [*(each for each in arguments.inputs if each != PIPE), piped]


def _warn_if_no_files(run: Run, arguments: Namespace) -> None:
    if not run.files:
        say(f"no data file found in {', '.join(arguments.inputs)}")


def _where(results: list[FileResult]) -> str:
    return results[0].input if len(results) == 1 else counted(len(results), "file")


def _refuse_own_input(arguments: Namespace) -> None:
    """`clean a.csv -o - >> a.csv` would read its own output without end."""
    with suppress(io.UnsupportedOperation):
        output = os.fstat(sys.stdout.fileno())
        for name in filter(os.path.isfile, arguments.inputs) if stat.S_ISREG(output.st_mode) else ():
            if os.path.samestat(output, Path(name).stat()):
                raise UsageError(f"{name} is stdout too, and inputs are never changed: redirect to another file")


def _clean_to_stdout(arguments: Namespace, settings: dict[str, Any]) -> int:
    if arguments.json:
        raise UsageError("--json and -o - both need stdout: use `datenorm check --json` for the report")
    if arguments.records or arguments.mirror:
        raise UsageError("--records and --mirror are about an output folder: drop them, or use -o DIR")
    _refuse_own_input(arguments)
    with _inputs(arguments) as inputs, Bar() as bar:
        progress = None if sys.stdout.isatty() else _progress(bar)  # a bar would be drawn over the rows
        settings |= {"quarantine": arguments.quarantine, "progress": progress}
        try:
            run = lake.stream(inputs, sys.stdout.buffer, model=_model(arguments), **settings)
        except BrokenPipeError:
            raise
        except OSError as error:
            discard_stdout()
            raise FileError(f"stdout: {error.strerror}: the output is incomplete") from error
    for result in run.files:
        if result.error:
            say(result.summary())
        else:
            print(result.summary(), file=sys.stderr)
    for line in run.notes():
        say(line)
    return run.exit_code


def clean(arguments: Namespace) -> int:
    settings = _settings(arguments, "to", "raw", *CHECKS)
    if arguments.output == PIPE:
        return _clean_to_stdout(arguments, settings)
    settings |= {name: getattr(arguments, name) for name in ("model", "records", "mirror", "quarantine", "force")}
    with _inputs(arguments) as inputs, Bar() as bar:
        printer = Printer(bar, arguments)
        run = api.clean(inputs, arguments.output, **settings, progress=_progress(bar), on_file=printer.add, warn=say)
    _warn_if_no_files(run, arguments)
    printer.finish(run)
    if over := [result for result in run.files if result.over_limit]:
        say(f"too many unresolved cells in {_where(over)}: the report shows the lines that settle them")
    if broken := [result for result in run.files if result.broken_rules]:
        say(f"a rule is broken in {_where(broken)}: the report names it, with its remedy")
    return run.exit_code


def check(arguments: Namespace) -> int:
    if arguments.output == PIPE:
        raise UsageError("check writes nothing: give -o the folder to compare with, or leave it out")
    settings = _settings(arguments, "to", *CHECKS)
    with _inputs(arguments) as inputs, Bar() as bar:
        printer = Printer(bar, arguments)
        settings |= {"progress": _progress(bar), "on_file": printer.add}
        run = lake.check(
            inputs, arguments.output, model=_model(arguments), records=arguments.records, warn=say, **settings
        )
    _warn_if_no_files(run, arguments)
    printer.finish(run)
    return run.exit_code


def plan(arguments: Namespace) -> int:
    settings = _settings(arguments)
    with _inputs(arguments) as inputs, Bar() as bar:
        run = lake.survey(inputs, model=_model(arguments), progress=_progress(bar), **settings)
    _warn_if_no_files(run, arguments)
    failed = [result for result in run.files if result.typed_report is None]
    is_brief = len(run.files) > FEW_FILES and not (arguments.verbose or arguments.json)
    for line in (*errors(failed, brief=is_brief), *(brief_notes(run) if is_brief else run.notes())):
        say(line)
    if arguments.json:
        print_json(run.to_dict())
    elif reports := [result.typed_report for result in run.files if result.typed_report]:
        questions = lake.questions_of(list(map(summarise, reports)), across_columns=is_brief)
        print(brief_plan(reports, questions) if is_brief else full_plan(reports, questions), end="")
    return Exit.FAILED if failed else Exit.DONE
