"""`datenorm up`: Prefect with a worker, the deployments, the reports and the MLflow pages, on loopback."""

import os
import signal
import socket
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from datenorm.errors import UsageError, require_extra
from datenorm.pipeline.local import HOME, LOGS, environment_of, prefect_server, project_environment
from datenorm.pipeline.services import HOST, Service, is_healthy

_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


def _check_port(port: int, flag: str) -> None:
    if not 0 < port < 65536:
        raise UsageError(f"{flag} must be between 1 and 65535, not {port}")
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise UsageError(f"port {port} is busy ({os.strerror(error.errno or 0)}): choose another with {flag}") from None


@contextmanager
def _only_instance() -> Iterator[None]:
    HOME.mkdir(exist_ok=True)
    try:
        lock = FileLock(HOME / "up.lock").acquire(blocking=False)
    except Timeout:
        raise UsageError("`datenorm up` is already running in this folder") from None
    with lock:
        yield


@contextmanager
def _until_signalled() -> Iterator[None]:
    def stop(*_: object) -> None:
        for number in before:
            signal.signal(number, signal.SIG_IGN)  # a second Ctrl-C must not cut the stopping short
        raise KeyboardInterrupt

    # Under nohup a hang-up stays ignored.
    wanted = [
        number for number in _STOP_SIGNALS if number.name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN
    ]
    before = {number: signal.signal(number, stop) for number in wanted}
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _mlflow_server(port: int) -> Service:
    from datenorm import registry

    settings = {
        "MLFLOW_BACKEND_STORE_URI": registry.tracking_uri(),  # not an argument, as it may hold a password
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # its job runners take 1.5 GB, and nothing here needs them
    }
    arguments = ["mlflow", "server", "--workers", "1", "--host", HOST, "--port", str(port)]
    return Service("MLflow server", arguments, os.environ | settings, LOGS)


def _register_shipped_model() -> str:
    """The link to its page."""
    from datenorm.registry.connection import connect, model_page
    from datenorm.registry.fetching import offer_shipped
    from datenorm.training.recipes import MODEL_NAMES

    with connect() as client:
        offer_shipped(client)
    name = MODEL_NAMES["pointer"]
    return model_page(name) or f"{name}, in the registry of MLFLOW_TRACKING_URI"


def _serve(stack: ExitStack, prefect_port: int, mlflow_port: int | None) -> None:
    from datenorm.pipeline.server import REPORTS_PATH, REPORTS_URL
    from datenorm.registry.connection import PAGES_URL, registry_uri

    registry_uri()  # refuses an unsupported registry before any server starts
    prefect_url, mlflow_url = f"http://{HOST}:{prefect_port}", f"http://{HOST}:{mlflow_port}" if mlflow_port else ""
    os.environ.update({REPORTS_URL: prefect_url + REPORTS_PATH, PAGES_URL: mlflow_url})

    services = [stack.enter_context(_mlflow_server(mlflow_port))] if mlflow_port else []
    services.append(stack.enter_context(prefect_server("Prefect server", prefect_port, os.environ)))
    from datenorm.pipeline import deployments  # only now: Prefect reads its settings on import

    deployments.deploy()
    deployments.drop_missed_ticks()
    deployments.end_abandoned_runs()
    stack.callback(deployments.end_abandoned_runs)
    if mlflow_port:  # first, as registering would make the same database
        services[0].wait_until(lambda: is_healthy(mlflow_port, "/health"))
    model_url = _register_shipped_model()

    # No limit on runs: each has its own process, so `incoming` never queues behind a training run.
    name = f"up-{uuid.uuid4().hex[:8]}"
    arguments = ["prefect", "worker", "start", "--pool", deployments.POOL, "--name", name]
    worker = stack.enter_context(Service("Prefect worker", arguments, os.environ, LOGS))
    worker.wait_until(lambda: deployments.has_worker(name))

    print(f"Prefect  {prefect_url}")
    print(f"MLflow   {mlflow_url or 'the server in MLFLOW_TRACKING_URI'}")
    print(f"Model    {model_url}")
    print(f"Reports  {prefect_url}{REPORTS_PATH}/")
    print(f"Ready. Logs are in {LOGS}; Ctrl-C stops everything.", flush=True)
    while True:
        time.sleep(1)
        for service in (*services, worker):
            service.check()


def up(folder: Path = Path(), prefect_port: int = 4200, mlflow_port: int = 5000) -> None:
    """Run the stack of a project folder until Ctrl-C or SIGTERM, then stop all of it."""
    require_extra("flows", "`datenorm up`")
    if not (folder / "prefect.yaml").is_file():
        raise UsageError(f"{folder.resolve()} has no prefect.yaml: make it a project folder with `datenorm init`")
    if prefect_port == mlflow_port:
        raise UsageError(f"--prefect-port and --mlflow-port are both {prefect_port}: choose two ports")
    has_own_pages = os.environ.get("MLFLOW_TRACKING_URI", "").startswith(("http", "databricks"))
    with chdir(folder), _only_instance(), environment_of(project_environment(prefect_port)):
        _check_port(prefect_port, "--prefect-port")
        if not has_own_pages:
            _check_port(mlflow_port, "--mlflow-port")
        print("Starting Prefect and MLflow...", file=sys.stderr)
        with _until_signalled(), ExitStack() as stack:
            _serve(stack, prefect_port, None if has_own_pages else mlflow_port)
