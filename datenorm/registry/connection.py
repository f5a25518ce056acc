"""Reach MLflow: the server that MLFLOW_TRACKING_URI names, or else a SQLite file under ./mlruns.

Everything goes through a client, so the active run and the tracking URI of a program that calls us stay its own.
"""

import contextlib
import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

import sqlalchemy
from filelock import FileLock
from mlflow import MlflowClient, MlflowException
from mlflow.store.db.db_types import DATABASE_ENGINES
from mlflow.utils.credentials import get_default_host_creds
from mlflow.utils.rest_utils import http_request

from datenorm.errors import ModelError

PATIENCE = 5  # seconds for a server's first answer
PAGES_URL = "DATENORM_MLFLOW_URL"  # the variable in which `datenorm up` tells its runs where MLflow's pages are

os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
os.environ.setdefault("MLFLOW_LOG_UV_FILES", "false")
logging.getLogger("mlflow").setLevel(os.environ.get("MLFLOW_LOGGING_LEVEL", "ERROR").upper())


def home() -> Path:
    return Path("mlruns").absolute()


def _local_uri() -> str:
    return f"sqlite:///{(home() / 'mlflow.db').as_posix()}"


def tracking_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or _local_uri()


def registry_uri() -> str:
    uri = os.environ.get("MLFLOW_REGISTRY_URI") or tracking_uri()
    if uri.startswith(("databricks-uc", "uc:")):
        raise ModelError(
            f"{without_secrets(uri)} is a Unity Catalog registry, which datenorm does not support: "
            "set MLFLOW_REGISTRY_URI to an MLflow server or database, or give a model folder"
        )
    return uri


def model_page(name: str, version: str | None = None) -> str | None:
    """The link to a model or to one of its versions, if a server is known to show it."""
    server = registry_uri() if registry_uri().startswith("http") else os.environ.get(PAGES_URL)
    if not server:
        return None
    return f"{without_secrets(server).rstrip('/')}/#/models/{quote(name)}" + f"/versions/{version}" * bool(version)


def exclusively() -> FileLock:
    """Held while the registry is set up or an alias moves, so that the processes of a project take turns."""
    return FileLock(home() / ".lock", is_singleton=True)


def without_secrets(text: object) -> str:
    """One line, less the user, password and query of any URL in it."""
    line = re.sub(r"(?<=://)\S*@", "", str(text).strip().partition("\n")[0])
    return re.sub(r"\?\S+", "", line)


def _check_reachable(uri: str) -> None:
    """MLflow itself would retry a dead server for minutes."""
    scheme = re.split("[+:]", uri)[0]
    try:
        if scheme in ("http", "https"):
            http_request(get_default_host_creds(uri), "/health", "GET", max_retries=0, timeout=PATIENCE)
        elif scheme in DATABASE_ENGINES and scheme != "sqlite":
            sqlalchemy.create_engine(uri, poolclass=sqlalchemy.NullPool).connect().close()
    except MlflowException, sqlalchemy.exc.OperationalError:
        where = without_secrets(uri)
        # The cause tells a flow that a retry may help. It is a new one, as the original may quote a password.
        raise ModelError(
            f"MLflow at {where} cannot be reached: start it, or change or unset MLFLOW_TRACKING_URI"
        ) from ConnectionError(where)


@contextlib.contextmanager
def connect() -> Iterator[MlflowClient]:
    """A client, whose errors become one line."""
    uri, registry = tracking_uri(), registry_uri()
    try:
        _check_reachable(uri)
        with exclusively():  # a client's first call creates the database
            client = MlflowClient(uri, registry)
            client.search_registered_models(max_results=1)
        yield client
    except (MlflowException, sqlalchemy.exc.SQLAlchemyError, ImportError, OSError) as error:
        raise ModelError(f"MLflow at {without_secrets(uri)} failed: {without_secrets(error)}") from None


@contextlib.contextmanager
def new_run(client: MlflowClient, experiment: str, name: str) -> Iterator[str]:
    """The id of a run, which ends as its block does."""
    with exclusively():
        found = client.get_experiment_by_name(experiment)
        location = (home() / "artifacts").as_uri() if tracking_uri() == _local_uri() else None
        kind = {"mlflow.experimentKind": "custom_model_development"}  # else the pages open as for a language model
        experiment_id = found.experiment_id if found else client.create_experiment(experiment, location, kind)
    run_id, status = client.create_run(experiment_id, run_name=name).info.run_id, "FAILED"
    try:
        yield run_id
        status = "FINISHED"
    except KeyboardInterrupt:
        status = "KILLED"
        raise
    finally:
        client.set_terminated(run_id, status)
