"""The batch flow: `datenorm.clean` with retries, and a state that says how it went."""

import time
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from prefect import flow, get_run_logger, runtime, task
from prefect.cache_policies import NO_CACHE
from prefect.states import Completed, Failed, State
from pydantic import Field

from datenorm import lake
from datenorm.errors import DatenormError, UsageError, require_extra
from datenorm.lake import Config, Run, load_config, public_name
from datenorm.lake.run.commands import folders_at
from datenorm.lake.settings.config import parse_config
from datenorm.lake.storage.place import is_transient
from datenorm.model import load_model
from datenorm.model_source import describe_model, find_model
from datenorm.pipeline import flow_run
from datenorm.pipeline.advice import needs_review, without_flags
from datenorm.pipeline.faults import FilesFailed, FilesUnreachable, TransientError
from datenorm.pipeline.outcomes import Outcomes, headline
from datenorm.report.text import clipped

flow_run.hide_expected_tracebacks()


def _is_worth_retrying(_task: object, _task_run: object, state: State) -> bool:
    error: Any = state.data
    return isinstance(error, TransientError) or is_transient(error)


def _cluster(address: str | None) -> AbstractContextManager[Any]:
    if not address:
        return nullcontext()
    require_extra("dask", "A Dask address")
    from datenorm.pipeline.cluster import cluster_map

    return cluster_map(address)


@task(
    name="clean", retries=2, retry_delay_seconds=[2, 10], retry_condition_fn=_is_worth_retrying, cache_policy=NO_CACHE
)
def clean_files(arguments: dict[str, Any], model: str, dask_address: str | None, outcomes: Outcomes) -> None:
    """One task for all files: a dataset's files decide together, and a retry skips those that are finished."""
    try:
        folder, source = find_model(model)
        loaded = load_model(folder)
        get_run_logger().info("Model: %s", describe_model(source, loaded.hash))
        with _cluster(dask_address) as spread:
            outcomes.begin_attempt(folders_at(arguments["output"], arguments["records"], None).records)
            run = lake.clean(
                **arguments,
                model=loaded,
                model_source=source,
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


def _with_rules(config: Config, text: str) -> Config:
    """The parameter's rules come after the file's, so they win, and their paths start from the same folder."""
    added = parse_config(text, (config.path or Path()).parent / "rules")
    if added != Config(added.path, rules=added.rules):
        raise UsageError("rules takes only [[rule]] tables: put [[rule]] on the line above these settings")
    return replace(config, rules=config.rules + added.rules)


def _check_deployment(output: str, records: str | None) -> None:
    """Refuse to write what the worker would delete, and warn of what the next scheduled run will undo."""
    if not (deployment := flow_run.read_deployment()):
        return
    if flow_run.has_temporary_folder(deployment):
        for name, place in {"output": output, "records": records}.items():
            path = (place or "").removeprefix("file://")
            if path and "://" not in path and not Path(path).expanduser().is_absolute():
                raise UsageError(
                    f"{name} is {place!r}, in a temporary folder that the worker deletes after the run, "
                    "as the deployment has `pull` steps: give an absolute path or a URL"
                )
    given, usual = runtime.flow_run.parameters, deployment.parameters
    own = [
        name for name in ("rules", "order", "locale", "timezone") if given.get(name) not in (None, "", usual.get(name))
    ]
    if own and output == usual.get("output"):
        get_run_logger().warning(
            "Only this run has %s: the next one reads the files again without. To keep it, edit the deployment.",
            " and ".join(f"`{name}`" for name in own),
        )


def _final_state(run: Run) -> State:
    message = run.totals()
    if failed := [result for result in run.files if result.outcome == "failed" and result.fresh]:
        message = without_flags(f"{message}. {failed[0].error}")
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
    rules: str = "",
    order: Literal["DMY", "MDY", "YMD"] | None = None,
    locale: str | None = None,
    timezone: str | None = None,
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
        rules: More rules, as in datenorm.toml. To clear a quarantine, paste the rule from the run's log here,
            on the deployment's Edit page, so that later runs have it too.
        order: The order of all-numeric dates in every input. For one file or column, use a rule.
        locale: Such as de or en-GB, for every input: a preference for words, order and calendar.
        timezone: Such as Europe/Berlin, for every input: the zone of times that are written without one.
        to: Convert every file to this format. By default each keeps its own.
        max_unresolved: The share of a date column that may stay unresolved before its file is quarantined.
            By default the configuration's, or 0.05.
        force: Clean unchanged files again too. This can overwrite the output of another input with the same name,
            and any other file in its place.
        quiet_seconds: How long a file must have been left alone, so that a half-written one is not cleaned.
        dask_address: A Dask scheduler, such as tcp://host:8786, to spread the files over.
        records: The folder or URL for reports, the quarantine and state. By default it stands beside the output.
        mirror: Retire the outputs whose inputs are gone. By default the configuration's, or no.
        quarantine: Hold back a file that drifts, breaks a rule or is over the limit.
            By default the configuration's, or yes.
    """
    subject = clipped(", ".join(map(public_name, inputs)))
    flow_run.rename(f"{subject}: cleaning")
    outcomes = Outcomes(get_run_logger())
    try:
        configured = _with_rules(load_config(config or None), rules)
        records = records or configured.records
        _check_deployment(output, records)
        arguments = {
            "inputs": inputs,
            "output": output,
            "config": configured,
            "order": order,
            "locale": locale or None,  # a form's field that was typed in and emptied gives ""
            "timezone": timezone or None,
            "to": to,
            "max_unresolved": max_unresolved,
            "quiet_seconds": quiet_seconds,
            "records": records,
            "mirror": mirror,
            "quarantine": configured.quarantine is not False if quarantine is None else quarantine,
        }
        with suppress(FilesUnreachable):  # out of retries: those files stand as failed
            clean_files(arguments | {"force": force}, model, dask_address, outcomes)
            if quiet_seconds and any(result.outcome == "deferred" for result in outcomes.run.files):
                # A file that landed just before the tick should not have to wait for the next one.
                time.sleep(quiet_seconds)
                clean_files(arguments, model, dask_address, outcomes)
    except DatenormError as error:
        flow_run.rename(f"{subject}: stopped by an error")
        return Failed(message=without_flags(error), data=error)
    finally:
        outcomes.publish()
    flow_run.rename(f"{subject}: {headline(outcomes.run)}")
    return _final_state(outcomes.run)
