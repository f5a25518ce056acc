"""Deploy prefect.yaml to the project's server, and tidy the runs that a stopped stack left behind."""

import hashlib
import subprocess
import sys
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal
from uuid import UUID

import msgspec
from prefect import get_client
from prefect.client.schemas.actions import DeploymentUpdate, WorkPoolCreate
from prefect.client.schemas.filters import FlowRunFilter, WorkPoolFilter
from prefect.client.schemas.objects import FlowRun
from prefect.client.schemas.responses import DeploymentResponse
from prefect.exceptions import ObjectAlreadyExists
from prefect.states import Crashed
from prefect.workers.process import ProcessWorker

from datenorm.errors import DatenormError
from datenorm.pipeline.local import HOME, LOGS

POOL = "datenorm"  # as prefect.yaml names it
LAST_DEPLOYED = HOME / "deployed.json"
Parameters = dict[str, Any]


class Deployed(msgspec.Struct):
    """What was last deployed. A parameter that differs from this was edited on its deployment's page."""

    file: str = ""  # the digest of prefect.yaml
    parameters: dict[UUID, Parameters] = {}  # by deployment
    format_version: Literal[1] = 1


def _read_last_deployed() -> Deployed:
    with suppress(FileNotFoundError, msgspec.DecodeError):
        return msgspec.json.decode(LAST_DEPLOYED.read_bytes(), type=Deployed)
    return Deployed()


def _run_prefect_deploy() -> None:
    command = [sys.executable, "-P", "-m", "prefect", "--no-prompt", "deploy", "--all"]
    log = LOGS / "deploy.log"
    with log.open("w") as file:
        if subprocess.run(command, stdout=file, stderr=file, start_new_session=True).returncode:
            raise DatenormError(f"prefect.yaml could not be deployed: see {log}")


def _with_defaults(deployment: DeploymentResponse, parameters: Parameters) -> Parameters:
    """A value for each parameter that the deployment's flow takes today, and for no other."""
    declared = (deployment.parameter_openapi_schema or {}).get("properties", {})
    return {name: parameters.get(name, field.get("default")) for name, field in declared.items()}


def _edits(deployment: DeploymentResponse, deployed: Parameters, found: Parameters) -> Parameters:
    original = _with_defaults(deployment, deployed)
    return {name: value for name, value in _with_defaults(deployment, found).items() if value != original[name]}


def _reconcile(before: list[DeploymentResponse], last: Deployed, keep_edits: bool) -> dict[UUID, Parameters]:
    """Put back the edits that deploying has reset, or else name them. Returns the parameters as they were deployed."""
    deployed, earlier = dict(last.parameters), {each.id: each for each in before}
    with get_client(sync_client=True) as client:
        for each in client.read_deployments():
            if each.id in earlier and each.updated == earlier[each.id].updated:
                continue  # it was not deployed
            deployed[each.id] = each.parameters
            if each.id not in earlier:
                continue
            edits = _edits(each, last.parameters.get(each.id, each.parameters), earlier[each.id].parameters)
            if edits and keep_edits:
                client.update_deployment(each.id, DeploymentUpdate(parameters=each.parameters | edits))
            elif edits:
                values = ", ".join(f"{name} = {value!r}" for name, value in edits.items())
                print(f"prefect.yaml has changed, and replaces the edits to {each.name}: {values}", file=sys.stderr)
    return deployed


def deploy() -> None:
    """Parameters that were edited on a deployment's page are kept, unless prefect.yaml has changed since.

    An unchanged file is deployed too, as the flows may have changed, or the folder moved.
    """
    last, file = _read_last_deployed(), hashlib.sha256(Path("prefect.yaml").read_bytes()).hexdigest()
    pool = WorkPoolCreate(name=POOL, type="process", base_job_template=ProcessWorker.get_default_base_job_template())
    with get_client(sync_client=True) as client:
        with suppress(ObjectAlreadyExists):
            client.create_work_pool(pool)
        before = client.read_deployments()
    keep_edits = file == last.file
    try:
        _run_prefect_deploy()
        last.file = file
    finally:  # a deploy that fails half way has already reset some parameters
        last.parameters = _reconcile(before, last, keep_edits)
        LAST_DEPLOYED.write_bytes(msgspec.json.encode(last))


def _runs(*state_types: str, **conditions: Any) -> list[FlowRun]:
    wanted = FlowRunFilter.model_validate({"state": {"type": {"any_": state_types}}, **conditions})
    ours = WorkPoolFilter.model_validate({"name": {"any_": [POOL]}})
    with get_client(sync_client=True) as client:
        return client.read_flow_runs(flow_run_filter=wanted, work_pool_filter=ours)


def end_abandoned_runs() -> None:
    """With no worker alive, a run that is under way was cut off. Saying so also frees its concurrency slot."""
    with get_client(sync_client=True) as client:
        for run in _runs("PENDING", "RUNNING", "CANCELLING"):
            client.set_flow_run_state(run.id, Crashed(message="`datenorm up` stopped during this run."), force=True)


def drop_missed_ticks() -> None:
    """Overdue ticks of one schedule would all see the same files, so one of them is enough."""
    kept = []
    with get_client(sync_client=True) as client:
        for run in _runs("SCHEDULED", expected_start_time={"before_": datetime.now(UTC)}):
            if not run.auto_scheduled:
                continue
            if (run.deployment_id, run.parameters) in kept:
                client.delete_flow_run(run.id)
            else:
                kept.append((run.deployment_id, run.parameters))


def has_worker(name: str) -> bool:
    with get_client(sync_client=True) as client:
        return any(worker.name == name for worker in client.read_workers_for_work_pool(POOL))
