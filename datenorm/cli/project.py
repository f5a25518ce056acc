"""`init` and `up`."""

from argparse import Namespace

from datenorm.cli.console import Exit, say
from datenorm.report.text import shell_word, visible


def init(arguments: Namespace) -> int:
    from datenorm.pipeline import project

    written = project.init(arguments.folder)
    for path in written:
        print(visible(path))
    enter = f"cd {shell_word(arguments.folder)} && " * bool(arguments.folder.parts)
    done = "the project is ready" if written else "the project is already there, and nothing was changed"
    say(f"{done}: run `{enter}datenorm up`, and put files in data/incoming")
    return Exit.DONE


def up(arguments: Namespace) -> int:
    from datenorm.pipeline import stack

    stack.up(prefect_port=arguments.prefect_port, mlflow_port=arguments.mlflow_port)
    return Exit.DONE
