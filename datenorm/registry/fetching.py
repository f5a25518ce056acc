"""Turn an MLflow URI into a model folder on this machine."""

import contextlib
import hashlib
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mlflow import MlflowClient, MlflowException
from mlflow.artifacts import download_artifacts
from mlflow.entities.model_registry import ModelVersion

from datenorm.errors import ModelError
from datenorm.model.folder import CARD, folder_hash
from datenorm.registry.connection import connect, exclusively, home, tracking_uri, without_secrets
from datenorm.registry.pyfunc import FOLDER_INSIDE
from datenorm.registry.versions import register_shipped
from datenorm.training.recipes import MODEL_NAMES

_VERSION = re.compile(r"models:/(?P<name>[^/@]+)(@(?P<alias>[^/@]+)|/(?P<version>\d+|latest))")
_RUN = re.compile(r"runs:/(?P<run>\w+)/(?P<path>.+)")


@contextlib.contextmanager
def _ignoring(*codes: str) -> Iterator[None]:
    """Pass over MLflow's errors of these kinds."""
    try:
        yield
    except MlflowException as error:
        if error.error_code not in codes:
            raise


def offer_shipped(client: MlflowClient) -> None:
    """Register the shipped model if that is allowed: someone who may only read a shared registry can still use it."""
    with _ignoring("PERMISSION_DENIED"):
        register_shipped(client)


def _find_version(client: MlflowClient, uri: re.Match[str]) -> ModelVersion:
    name = uri["name"]
    if name == MODEL_NAMES["pointer"]:
        offer_shipped(client)
    remedy = "check the name, or make the model with `datenorm train`"
    with _ignoring("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"):
        model = client.get_registered_model(name)
        latest = max((int(each.version) for each in model.latest_versions), default=0)
        remedy = f"use {' or '.join([*(f'@{alias}' for alias in model.aliases), f'a version, such as /{latest}'])}"
        if uri["alias"]:
            return client.get_model_version_by_alias(name, uri["alias"])
        return client.get_model_version(name, uri["version"].replace("latest", str(latest)))
    raise ModelError(f"MLflow at {without_secrets(tracking_uri())} has no {uri[0]}: {remedy}")


def _cached(uri: str, location: str, expected: str | None) -> Path:
    """A pyfunc's model folder, downloaded once. The cache key is its immutable location and its hash."""
    folder = home() / "cache" / hashlib.sha256(f"{location} {expected}".encode()).hexdigest()[:16]

    def is_whole(path: Path) -> bool:
        return (path / CARD).exists() and expected in (None, folder_hash(path))

    with exclusively():
        if not is_whole(folder):
            folder.parent.mkdir(exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                inside = f"{location}/{FOLDER_INSIDE}"
                copy = Path(download_artifacts(inside, dst_path=scratch, tracking_uri=tracking_uri()))
                if not is_whole(copy):
                    raise ModelError(f"{uri} is damaged, or is not a datenorm model: use another version")
                shutil.rmtree(folder, ignore_errors=True)
                copy.rename(folder)
    return folder


def fetch(uri: str) -> tuple[Path, dict[str, Any]]:
    """A model's folder and its source. The registry is asked on every call, so a moved alias is followed at once."""
    in_registry, in_run = _VERSION.fullmatch(uri), _RUN.fullmatch(uri)
    with connect() as client:
        if in_registry:
            version = _find_version(client, in_registry)
            location = client.get_model_version_download_uri(version.name, version.version)
            source = {"uri": uri, "name": version.name, "version": str(version.version)}
            return _cached(uri, location, version.tags.get("hash")), source
        if in_run:
            run = client.get_run(in_run["run"])
            return _cached(uri, f"{run.info.artifact_uri}/{in_run['path']}", run.data.tags.get("hash")), {"uri": uri}
    raise ModelError(f"{uri} names no model: use models:/NAME@ALIAS, models:/NAME/VERSION or runs:/RUN_ID/model")
