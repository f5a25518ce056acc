"""A Prefect server of the project's own, with its history in the project folder."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock

from datenorm.errors import DatenormError
from datenorm.pipeline.services import HOST, Service, free_port, is_healthy

HOME = Path(".prefect")
LOGS = HOME / "logs"
# Settings that would lead to the user's other servers, databases or profiles.
_FOREIGN = ("PREFECT_API_URL", "PREFECT_API_KEY", "PREFECT_PROFILE", "PREFECT_API_DATABASE", "PREFECT_SERVER_DATABASE")


def api_url(port: int) -> str:
    return f"http://{HOST}:{port}/api"


def project_environment(port: int) -> dict[str, str]:
    """The environment of a process that is, or talks to, the project's server."""
    home = HOME.resolve()
    no_proxy = ",".join(filter(None, [os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), HOST]))
    return {name: value for name, value in os.environ.items() if not name.startswith(_FOREIGN)} | {
        "PREFECT_HOME": str(home),
        "PREFECT_API_URL": api_url(port),
        "no_proxy": no_proxy,
        # By default any web page open in the user's browser may call the API, and so run code.
        "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": f"http://{HOST}:{port}",
        "PREFECT_SERVER_UI_API_URL": "/api",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home / "ui"),
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        # Leases kept in memory die with the server, and the slots that they held are then never freed.
        "PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE": "prefect.server.concurrency.lease_storage.filesystem",
        "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_FLUSH_INTERVAL": "0.5",
    }


@contextmanager
def prefect_server(name: str, port: int, environment: Mapping[str, str]) -> Iterator[Service]:
    """A server that answers. The caller's own import of Prefect is done while it boots."""
    arguments = ["uvicorn", "--factory", "datenorm.pipeline.server:create_app", "--host", HOST, "--port", str(port)]
    HOME.mkdir(exist_ok=True)
    with ExitStack() as stack:
        with FileLock(HOME / "starting.lock"):  # two servers may share the database, but not migrate it at once
            server = stack.enter_context(Service(name, [*arguments, "--log-level", "warning"], environment, LOGS))
            from prefect.client.orchestration import get_client  # noqa: F401

            server.wait_until(lambda: is_healthy(port, "/api/health"))
        yield server


@contextmanager
def environment_of(environment: Mapping[str, str]) -> Iterator[None]:
    before = dict(os.environ)

    def become(wanted: Mapping[str, str]) -> None:
        for name in os.environ.keys() - wanted.keys():
            del os.environ[name]
        os.environ.update(wanted)

    become(environment)
    try:
        yield
    finally:
        become(before)


def _save_history(server: Service, since: datetime) -> None:
    """Events and task runs reach the database through two queues, which a server that stops at once would lose."""
    from prefect import get_client
    from prefect.events import emit_event
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    emit_event("datenorm.server.stopping", {"prefect.resource.id": "datenorm.server"})
    APILogWorker.drain_all()
    EventsWorker.drain_all()
    with get_client(sync_client=True) as client:

        def latest(*names: str) -> list[dict[str, Any]]:
            wanted = {"event": {"name": names}, "occurred": {"since": since.isoformat()}, "order": "DESC"}
            return client.request("POST", "/events/filter", json={"filter": wanted, "limit": 1}).json()["events"]

        def is_recorded(event: dict[str, Any]) -> bool:
            task_run = event["resource"]["prefect.resource.id"].removeprefix("prefect.task-run.")
            wanted = {"id": {"any_": [task_run]}, "state": {"type": {"any_": ["COMPLETED", "FAILED", "CRASHED"]}}}
            return bool(client.request("POST", "/task_runs/count", json={"task_runs": wanted}).json())

        # Each queue keeps its order, so the last of its entries vouches for the rest.
        server.wait_until(lambda: bool(latest("datenorm.server.stopping")))
        ends = latest(*(f"prefect.task-run.{state}" for state in ("Completed", "Cached", "Failed", "Crashed")))
        server.wait_until(lambda: all(map(is_recorded, ends)))


@contextmanager
def local_prefect() -> Iterator[None]:
    """Run flows with no server started by hand and no log lines on the terminal. Import them inside the block.

    If PREFECT_API_URL names a server, that one is used.
    """
    quiet = {"PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL"}
    if os.environ.get("PREFECT_API_URL"):
        with environment_of(quiet | dict(os.environ)):
            from prefect import get_client

            with get_client(sync_client=True) as client:
                if client.api_healthcheck():
                    raise DatenormError(
                        "the server in PREFECT_API_URL does not answer: start it, or unset the variable"
                    )
            yield
        return
    port, started = free_port(), datetime.now(UTC)
    environment = quiet | project_environment(port)
    # Prefect's ephemeral mode: no scheduler and no pages.
    ephemeral = {"PREFECT__SERVER_EPHEMERAL": "1", "PREFECT_API_BLOCKS_REGISTER_ON_START": "false"}
    with environment_of(environment), prefect_server("temporary server", port, environment | ephemeral) as server:
        from prefect.settings import PREFECT_API_URL, temporary_settings

        with temporary_settings({PREFECT_API_URL: api_url(port)}):  # Prefect may have been imported before
            try:
                yield
            finally:
                _save_history(server, started)
