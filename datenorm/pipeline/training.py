"""The training flows: one for each step, and `train`, which runs them all.

They work in the current folder. Their imports are late, as deploying them must not need the `train` extra.
"""

import os
from pathlib import Path
from typing import Any

from prefect import flow, get_run_logger
from prefect.artifacts import create_markdown_artifact

from datenorm.errors import UsageError, require_extra
from datenorm.lake import load_config
from datenorm.model.folder import read_card
from datenorm.pipeline import flow_run
from datenorm.training.cards import headline
from datenorm.training.contest import ContestResult, user_checks
from datenorm.training.datasets import encode_dataset, generate_dataset
from datenorm.training.progress import copied_to, step
from datenorm.training.recipes import Recipe, Size, parameters_of

Changes = dict[str, float] | None

flow_run.hide_expected_tracebacks()


@flow(flow_run_name="generate {recipe}, {size}")
def generate(recipe: Recipe, size: Size, parameters: Changes = None, config: str | None = None) -> Path:
    """Write a dataset under data/generated, unless the same one is there."""
    with step("Generating"):
        return generate_dataset(recipe, parameters_of(recipe, size, parameters), load_config(config).corrections)


@flow(flow_run_name="encode {dataset.name}")
def encode(dataset: Path) -> Path:
    """Write a dataset's shards under data/shards, unless the same ones are there."""
    with step("Encoding"):
        return encode_dataset(dataset)


@flow(flow_run_name="fit {recipe}, {size}")
def fit(recipe: Recipe, size: Size, dataset: Path, shards: Path, parameters: Changes = None) -> str:
    """Train, export and score a model in a new MLflow run, and return the run's id."""
    from datenorm.registry.runs import train_model

    with copied_to(get_run_logger().info):
        return train_model(parameters_of(recipe, size, parameters), dataset, shards)


@flow(flow_run_name="register the challenger")
def register(run_id: str) -> tuple[str, str]:
    """Register a run's model as the challenger, and return its name and version."""
    from datenorm.registry.promotion import register_model

    return register_model(run_id)


@flow(flow_run_name="evaluate {name} version {version}")
def evaluate(name: str, version: str, dataset: Path, config: str | None = None) -> dict[str, Any]:
    """Score a version and the champion on the held-out texts, the labelled file and the corrections."""
    from datenorm.registry.promotion import evaluate_version

    with step("Comparing with the champion"):
        return evaluate_version(name, version, dataset, load_config(config))


@flow(flow_run_name="decide on {contest[name]} version {contest[challenger][version]}")
def promote(contest: dict[str, Any]) -> ContestResult:
    """Make the challenger the champion, if its scores allow."""
    from datenorm.registry.promotion import promote_version

    return promote_version(contest)


@flow(flow_run_name="train {recipe}, {size}")
def train(
    recipe: Recipe = "pointer",
    size: Size = "full",
    parameters: dict[str, float] | None = None,
    config: str | None = None,
) -> dict[str, Any]:
    """Generate, encode, train, register, evaluate and promote. A model that is refused is not a failed run.

    Args:
        recipe: `pointer` is the model that cleans; `seq2seq` is the character-level baseline.
        size: `full` makes a model to use, `quick` a rough one in minutes, and `tiny` only tries the chain.
        parameters: Changes to the recipe, such as {"seed": 2, "epochs": 10}.
        config: The file that names the corrections and the labelled file. By default, datenorm.toml.
    """
    require_extra("train", "Training")
    from datenorm.registry import fetch, model_page
    from datenorm.registry.promotion import prepare_registry

    # Whatever the user has to mend should show now, not after the training.
    parameters_of(recipe, size, parameters)
    user_checks(load_config(config))
    if not os.environ.get("MLFLOW_TRACKING_URI") and flow_run.has_temporary_folder(flow_run.read_deployment()):
        raise UsageError(
            "the model would be kept in a temporary folder that the worker deletes after the run, "
            "as the deployment has `pull` steps: set MLFLOW_TRACKING_URI for the worker"
        )
    prepare_registry(recipe)

    logger = get_run_logger()
    with copied_to(logger.info):
        dataset = generate(recipe, size, parameters, config)
        run_id = fit(recipe, size, dataset, encode(dataset), parameters)
        name, version = register(run_id)
        promoted, reason = promote(evaluate(name, version, dataset, config))

    uri = f"models:/{name}/{version}"
    card = read_card(fetch(uri)[0])
    verdict = f"{'Promoted to champion' if promoted else 'Not promoted'}: {reason}."
    summary = f"{uri}: {headline(card)}.\n{verdict}"
    logger.info("%s", "\n".join(filter(None, [summary, model_page(name, version)])))
    flow_run.rename(f"{name} version {version}: {'promoted' if promoted else 'not promoted'}")
    create_markdown_artifact(summary.replace("\n", "\n\n"), key=f"{name}-training")
    return {
        "name": name,
        "version": version,
        "uri": uri,
        "recipe": recipe,
        "run_id": run_id,
        "metrics": card["metrics"],
        "promoted": promoted,
        "verdict": verdict,
        "summary": summary,
    }
