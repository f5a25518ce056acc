"""The command line. It may import every room, but imports a command's module only to run it, so `--help` is quick."""

import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from datenorm.cli.arguments import build_parser
from datenorm.cli.console import Exit, discard_stdout, say
from datenorm.errors import DatenormError, UsageError
from datenorm.startup import exit_now, tune_process


def run(argv: Sequence[str], own_process: bool = False) -> int:
    """Run one command and return its exit code."""
    if not argv:
        build_parser().print_help(sys.stderr)
        return Exit.USAGE
    try:
        arguments = build_parser().parse_args(argv)
        module, name = arguments.handler.split(":")
        if own_process and module in ("files", "texts"):
            tune_process()
            import_module("datenorm.model").preload_model()
        code = getattr(import_module(f"datenorm.cli.{module}"), name)(arguments)
        sys.stdout.flush()  # a closed pipe must show itself here, not while the interpreter exits
    except BrokenPipeError:
        discard_stdout()
        return Exit.CLOSED_PIPE
    except KeyboardInterrupt:
        say("interrupted")
        return Exit.INTERRUPTED
    except (DatenormError, OSError) as error:
        say(error)
        return Exit.USAGE if isinstance(error, UsageError) else Exit.FAILED
    return code


def main() -> int:
    # With stderr closed, as by `2>&-`, `print` would put messages among the rows on stdout.
    sys.stdout, sys.stderr = (stream or Path(os.devnull).open("w") for stream in (sys.stdout, sys.stderr))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # cells come in scripts that a terminal's encoding may lack
    code = run(sys.argv[1:], own_process=True)
    # The other commands run libraries that count on an ordinary exit.
    return exit_now(code) if sys.argv[1:2] in (["clean"], ["check"], ["plan"]) else code
