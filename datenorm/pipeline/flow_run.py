"""The flow run that is under way: its name, its deployment and its log."""

import logging
from pathlib import Path

from prefect import get_client, runtime
from prefect.client.schemas.responses import DeploymentResponse

from datenorm.errors import DatenormError


def rename(name: str) -> None:
    with get_client(sync_client=True) as client:
        client.set_flow_run_name(runtime.flow_run.id, name)


def read_deployment() -> DeploymentResponse | None:
    """None for a flow that was called directly."""
    if not runtime.deployment.id:
        return None
    with get_client(sync_client=True) as client:
        return client.read_deployment(runtime.deployment.id)


def has_temporary_folder(deployment: DeploymentResponse | None) -> bool:
    """A worker runs `pull` steps in a folder that it deletes afterwards, unless one of them names a lasting folder."""
    steps = deployment.pull_steps if deployment and deployment.pull_steps else []
    named = [
        Path(arguments["directory"])
        for step in steps
        for function, arguments in step.items()
        if function.endswith(".set_working_directory")
    ]
    return bool(steps) and not any(each.is_absolute() and Path.cwd().is_relative_to(each.resolve()) for each in named)


def _is_unexpected(record: logging.LogRecord) -> bool:
    return not (record.exc_info and isinstance(record.exc_info[1], DatenormError))


def hide_expected_tracebacks() -> None:
    """Prefect logs a traceback for every failure. A DatenormError needs only its line, which the final state shows."""
    for name in ("prefect.flow_runs", "prefect.task_runs"):
        logging.getLogger(name).addFilter(_is_unexpected)
