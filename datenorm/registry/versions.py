"""Versions of the registered models, and their aliases."""

from pathlib import Path
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, RunTag
from mlflow.entities.model_registry import RegisteredModel
from mlflow.utils.time import get_current_time_millis
from packaging.version import Version

from datenorm import __version__
from datenorm.model.folder import SHIPPED, folder_hash, read_card
from datenorm.registry.connection import exclusively, new_run
from datenorm.registry.pyfunc import ARTIFACT, log_model
from datenorm.training.cards import README
from datenorm.training.recipes import MODEL_NAMES

CHAMPION, CHALLENGER = "champion", "challenger"
# The tag for the version that datenorm last made champion. If the alias is anywhere else, a person has moved it.
APPOINTED = "appointed"
DESCRIPTION = "mlflow.note.content"


def find_registered(client: MlflowClient, name: str) -> RegisteredModel | None:
    return next(iter(client.search_registered_models(f"name = '{name}'")), None)


def champion_of(client: MlflowClient, name: str) -> str | None:
    version = client.get_registered_model(name).aliases.get(CHAMPION)
    return None if version is None else str(version)


def log_values(client: MlflowClient, run_id: str, metrics: dict[str, float], step: int = 0, **others: Any) -> None:
    now = get_current_time_millis()
    client.log_batch(run_id, [Metric(name, value, now, step) for name, value in metrics.items()], **others)


def log_folder(client: MlflowClient, run_id: str, folder: Path) -> None:
    """Give a run its model, and what the model's card says."""
    card = read_card(folder)
    tags = {
        "recipe": card["recipe"],
        "hash": folder_hash(folder),
        DESCRIPTION: (folder / README).read_text(encoding="utf-8"),
    }
    log_values(
        client,
        run_id,
        card["metrics"],
        params=[Param(name, str(value)) for name, value in card["parameters"].items()],
        tags=[RunTag(name, value) for name, value in tags.items()],
    )
    log_model(client, run_id, folder)


def register_run(client: MlflowClient, run_id: str, **tags: str) -> tuple[str, str]:
    """Register a run's model as the challenger, and return its name and version."""
    run = client.get_run(run_id)
    name = MODEL_NAMES[run.data.tags["recipe"]]
    description = run.data.tags[DESCRIPTION]
    tags |= {metric: f"{run.data.metrics[metric]:.4f}" for metric in run.data.metrics if metric.startswith("test_")}
    tags["hash"] = run.data.tags["hash"]
    with exclusively():
        if not find_registered(client, name):
            client.create_registered_model(name, description=description.partition("\n")[0])
        source = f"{run.info.artifact_uri}/{ARTIFACT}"
        version = str(client.create_model_version(name, source, run_id, tags, description=description).version)
        client.set_registered_model_alias(name, CHALLENGER, version)
    return name, version


def appoint(client: MlflowClient, name: str, version: str) -> None:
    client.set_registered_model_alias(name, CHAMPION, version)
    client.set_registered_model_tag(name, APPOINTED, version)
    if str(client.get_registered_model(name).aliases.get(CHALLENGER)) == version:
        client.delete_registered_model_alias(name, CHALLENGER)


def _may_replace_champion(client: MlflowClient, name: str, release: str) -> bool:
    """A shipped model replaces only a champion that was shipped no later, and that nobody chose by hand."""
    champion = champion_of(client, name)
    if champion is None:
        return True
    shipped_with = client.get_model_version(name, champion).tags.get("shipped_with")
    chosen = client.get_registered_model(name).tags.get(APPOINTED) != champion
    return shipped_with is not None and not chosen and Version(shipped_with) <= Version(release)


def register_shipped(client: MlflowClient, folder: Path = SHIPPED, release: str = __version__) -> None:
    """Register the model that came with the package, the first time that this registry meets it."""
    name, mark = MODEL_NAMES["pointer"], f"shipped.{folder_hash(folder)[:12]}"
    with exclusively():
        registered = find_registered(client, name)
        if registered and mark in registered.tags:
            return
        with new_run(client, name, f"shipped with {release}") as run_id:
            log_folder(client, run_id, folder)
        _, version = register_run(client, run_id, shipped_with=release)
        if _may_replace_champion(client, name, release):
            appoint(client, name, version)
        client.set_registered_model_tag(name, mark, version)  # last, so that an interrupted first use is repeated
