"""`evaluate` and `train`."""

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from datenorm.cli.console import Exit, print_json
from datenorm.cli.texts import configured
from datenorm.errors import require_extra
from datenorm.lake import load_config
from datenorm.model_source import find_model
from datenorm.report.text import clipped, counted
from datenorm.report.wording import spaced


def _score_lines(score: dict[str, Any]) -> Iterator[str]:
    yield counted(score["rows"], "labelled row")
    for name in ("right", "wrong", "refused"):
        yield f"  {name:<8}{score[name]:>9,}  {score[name] / max(score['rows'], 1):7.2%}"
    if score["misses"]:
        yield "\nMisses, the wrong ones first:"
    for miss in score["misses"]:
        answer = miss["iso"] or f"{spaced(miss['status'])} ({spaced(miss['reason'])})"
        yield f'  {miss["verdict"]:<8}"{clipped(miss["text"])}" → {answer}, not {clipped(miss["expected"] or "blank")}'


def evaluate(arguments: Namespace) -> int:
    from datenorm.training.evaluate import evaluate as score_model

    options, _ = configured(arguments)
    folder, _ = find_model(arguments.model)
    columns = {"text_column": arguments.text_column, "iso_column": arguments.iso_column}
    score = score_model(arguments.file, folder, options, **columns)
    if arguments.json:
        print_json(score)
    else:
        print("\n".join(_score_lines(score)))
    return Exit.DONE


def train(arguments: Namespace) -> int:
    require_extra("train", "Training")
    from datenorm.pipeline.local import local_prefect
    from datenorm.training.recipes import parameters_of

    # The flow checks these too, but only after the seconds that a Prefect server takes to start.
    parameters_of(arguments.recipe, arguments.size, dict(arguments.parameters))
    load_config(arguments.config)
    with local_prefect():
        from datenorm.pipeline.training import train as train_flow

        config = arguments.config and str(arguments.config)
        result = train_flow(arguments.recipe, arguments.size, dict(arguments.parameters), config)
    if arguments.json:
        print_json(result)
    else:
        print(result["summary"])
    return Exit.DONE
