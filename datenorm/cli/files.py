"""`clean` and `plan`."""

from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress

from datenorm import api
from datenorm.cli.arguments import CSV_OPTIONS, stated_options
from datenorm.cli.console import Bar, Exit, print_json, say
from datenorm.lake import FileResult, Run, survey
from datenorm.model import load_model
from datenorm.report.terminal.plan import render_plan
from datenorm.report.text import counted


def _progress(bar: Bar) -> Callable[[str, str, int, int], None]:
    def show(stage: str, path: str, done: int, total: int) -> None:
        if stage == "waiting":
            say(f"waiting for another run to finish with {path}")
        else:
            bar.update(f"{stage} {path}", done, total)

    return show


def _check_found(run: Run, arguments: Namespace) -> None:
    if not run.files:
        say(f"no CSV or Parquet file found in {', '.join(arguments.inputs)}")


def clean(arguments: Namespace) -> int:
    def on_file(result: FileResult) -> None:
        with bar.hidden():
            if result.outcome in ("failed", "deferred"):
                say(result.summary())
            elif not arguments.json:
                # A reader that has left, such as `head`, must not stop the cleaning.
                with suppress(BrokenPipeError):
                    print(result.summary(), flush=True)

    names = (
        "model",
        "config",
        "columns",
        "to",
        "raw",
        "max_unresolved",
        "records",
        "mirror",
        "quarantine",
        *CSV_OPTIONS,
    )
    settings = {name: getattr(arguments, name) for name in names}
    with Bar() as bar:
        run = api.clean(
            *(arguments.inputs, arguments.output),
            **settings | stated_options(arguments),
            force=arguments.force,
            progress=_progress(bar),
            on_file=on_file,
            warn=say,
        )
    _check_found(run, arguments)
    if arguments.json:
        print_json(run.to_dict())
    elif len(run.files) > 1 or run.notes():
        print(*run.notes(), run.totals(), sep="\n")
    if over := [result for result in run.files if result.over_limit]:
        where = over[0].input if len(over) == 1 else counted(len(over), "file")
        say(f"too many unresolved cells in {where}: the report shows the lines that settle them")
    return run.exit_code


def plan(arguments: Namespace) -> int:
    with Bar() as bar:
        run = survey(
            arguments.inputs,
            model=load_model(api.find_model(arguments.model)[0]),
            config=arguments.config,
            columns=arguments.columns,
            progress=_progress(bar),
            **stated_options(arguments) | {name: getattr(arguments, name) for name in CSV_OPTIONS},
        )
    _check_found(run, arguments)
    failed = [result for result in run.files if result.typed_report is None]
    for line in (*(result.summary() for result in failed), *run.notes()):
        say(line)
    if arguments.json:
        print_json(run.to_dict())
    elif reports := [result.typed_report for result in run.files if result.typed_report]:
        print(render_plan(reports), end="")
    return Exit.FAILED if failed else Exit.DONE
