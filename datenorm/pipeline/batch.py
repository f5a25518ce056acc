"""The batch flow: `datenorm.clean` with retries, and a state that says how it went."""

import time
from contextlib import ExitStack, suppress
from typing import Annotated, Any, Literal

from prefect import flow, get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.states import Completed, Failed, State
from pydantic import Field

from datenorm import api
from datenorm.errors import DatenormError, require_extra
from datenorm.lake import Run, load_config
from datenorm.lake.storage.place import is_transient
from datenorm.pipeline.faults import FilesFailed, FilesUnreachable, TransientError
from datenorm.pipeline.outcomes import Outcomes, needs_review
from datenorm.report.text import visible


def _is_worth_retrying(_task: object, _task_run: object, state: State) -> bool:
    error: Any = state.data
    return isinstance(error, TransientError) or is_transient(error)


@task(
    name="clean", retries=2, retry_delay_seconds=[2, 10], retry_condition_fn=_is_worth_retrying, cache_policy=NO_CACHE
)
def clean_files(settings: dict[str, Any], dask_address: str | None, outcomes: Outcomes) -> None:
    """One task for all files: a dataset's files decide together, and a retry skips those that are finished."""
    outcomes.begin_attempt()
    try:
        with ExitStack() as stack:
            spread = None
            if dask_address:
                require_extra("dask", "A Dask address")
                from datenorm.pipeline.cluster import cluster_map

                spread = stack.enter_context(cluster_map(dask_address))
            config = load_config(settings["config"])
            stated = (settings["quarantine"], config.quarantine, True)
            settings = settings | {"config": config, "quarantine": next(each for each in stated if each is not None)}
            run = api.clean(
                **settings,
                map=spread,
                progress=outcomes.progress,
                on_file=outcomes.record,
                warn=outcomes.warn,
            )
    except DatenormError as error:
        # Prefect logs a cause in full, and a storage library's may quote a signed URL.
        raise (TransientError(error) if is_transient(error.__cause__ or error) else error) from None
    outcomes.end_attempt(run)
    if faults := [result for result in run.files if result.passing]:
        raise FilesUnreachable(faults[0].error)


def _final_state(run: Run) -> State:
    message = run.totals()
    if failed := [result for result in run.files if result.outcome == "failed" and result.fresh]:
        message = visible(f"{message}. {failed[0].error}")
        return Failed(message=message, data=FilesFailed(message, run))
    # Files set aside by an earlier run do not fail this one, but it must not look as if all were well.
    name = "NeedsReview" if any(map(needs_review, run.files)) else "Completed"
    return Completed(name=name, message=message, data=run)


@flow(name="clean", persist_result=False)
def clean_incoming(
    inputs: Annotated[list[str], Field(min_length=1)] = ["data/incoming"],  # noqa: B006  (the run form shows this default)
    output: str = "data/cleaned",
    model: str = "models:/datenorm@champion",
    config: str | None = None,
    to: Literal["csv", "parquet"] | None = None,
    max_unresolved: Annotated[float, Field(ge=0, le=1)] | None = None,
    force: bool = False,
    quiet_seconds: Annotated[float, Field(ge=0)] = 0,
    dask_address: str | None = None,
    records: str | None = None,
    mirror: bool | None = None,
    quarantine: bool | None = None,
) -> Any:
    """Normalise the date columns of the files that are new or changed.

    Args:
        inputs: Files, folders or URLs such as s3://bucket/incoming. Keep credentials out: Prefect stores parameters.
        output: The folder or URL for the cleaned files.
        model: An MLflow URI or a model folder.
        config: The file of options and rules. By default datenorm.toml, if there is one.
        to: Convert every file to this format. By default each keeps its own.
        max_unresolved: The share of a date column that may stay unresolved before its file is quarantined.
            By default the configuration's, or 0.05.
        force: Clean unchanged files again too.
        quiet_seconds: How long a file must have been left alone, so that a half-written one is not cleaned.
        dask_address: A Dask scheduler, such as tcp://host:8786, to spread the files over.
        records: The folder or URL for reports, the quarantine and state. By default it stands beside the output.
        mirror: Retire the outputs whose inputs are gone. By default the configuration's, or no.
        quarantine: Hold back a file that drifts, breaks a rule or is over the limit.
            By default the configuration's, or yes.
    """
    settings: dict[str, Any] = {"inputs": inputs, "output": output, "model": model, "config": config, "to": to}
    settings |= {"records": records, "mirror": mirror, "quarantine": quarantine}
    options = {"max_unresolved": max_unresolved, "force": force, "quiet_seconds": quiet_seconds}
    outcomes = Outcomes(get_run_logger())
    try:
        with suppress(FilesUnreachable):  # out of retries: those files stand as failed
            clean_files(settings | options, dask_address, outcomes)
            if quiet_seconds and any(result.outcome == "deferred" for result in outcomes.run.files):
                # A file that landed just before the tick should not have to wait for the next one.
                time.sleep(quiet_seconds)
                clean_files(settings | options | {"force": False}, dask_address, outcomes)
    except DatenormError as error:
        return Failed(message=visible(error), data=error)
    finally:
        outcomes.publish()
    return _final_state(outcomes.run)
