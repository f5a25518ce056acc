"""Train a model inside an MLflow run, and record all that makes the run worth opening."""

import functools
import json
import tempfile
from pathlib import Path
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, InputTag

from datenorm.registry.connection import connect, new_run
from datenorm.registry.versions import log_folder, log_values
from datenorm.training import plots
from datenorm.training.datasets import read_manifest
from datenorm.training.fitting import Trained, fit_model
from datenorm.training.progress import step
from datenorm.training.recipes import MODEL_NAMES
from datenorm.training.scores import Scored, tally_by, worst_misses

MISSES = 100
_CONTEXTS = {"train": "training", "validation": "validation", "test": "testing"}


def _log_lineage(client: MlflowClient, run_id: str, dataset: Path, shards: Path) -> None:
    manifest, inputs = read_manifest(dataset), []
    for split, context in _CONTEXTS.items():
        file = f"{split}.parquet"
        source, profile = {"uri": (dataset / file).as_posix()}, {"num_rows": manifest["counts"][split]}
        name, digest = f"{manifest['recipe']}-{split}", manifest["files"][file][:16]
        rows = Dataset(name, digest, "local", json.dumps(source), profile=json.dumps(profile))
        inputs.append(DatasetInput(rows, [InputTag("mlflow.data.context", context)]))
    client.log_inputs(run_id, inputs)
    client.log_dict(run_id, manifest, "lineage/dataset.json")
    client.log_dict(run_id, read_manifest(shards), "lineage/shards.json")


def _log_table(client: MlflowClient, run_id: str, rows: list[Scored], name: str) -> None:
    columns = list(rows[0]) if rows else ["text"]
    client.log_table(run_id, {column: [row[column] for row in rows] for column in columns}, f"tables/{name}.json")


def _log_findings(client: MlflowClient, run_id: str, fitted: Trained, folder: Path) -> None:
    accuracies = {name: values for name, values in fitted.history.items() if name.endswith("_accuracy")}
    for epoch, values in enumerate(zip(*accuracies.values(), strict=True), 1):
        log_values(client, run_id, dict(zip(accuracies, values, strict=True)), epoch)
    lines: list[str] = []
    fitted.network.summary(line_length=120, print_fn=lines.append)
    client.log_text(run_id, "\n".join(lines), "network/summary.txt")
    figures = {
        "network/diagram": plots.network_diagram(fitted.network),
        "plots/loss": plots.loss_curves(fitted.history),
        "plots/accuracy": plots.accuracy_curves(fitted.history),
        "plots/attention": plots.attention_maps(fitted.card["recipe"], folder),
    }
    if fitted.card["recipe"] == "pointer":  # the baseline's families are patterns, which make no metric's name
        kinds = tally_by(fitted.test_rows, "family")
        log_values(client, run_id, {f"accuracy/{each['family']}": each["accuracy"] for each in kinds})
    for key in ("family", "language"):
        tallies = tally_by(fitted.test_rows, key)
        _log_table(client, run_id, tallies, f"by_{key}")
        figures[f"plots/by_{key}"] = plots.accuracy_bars(tallies, key)
    _log_table(client, run_id, worst_misses(fitted.test_rows, MISSES), "worst_misses")
    for name, figure in figures.items():
        client.log_figure(run_id, figure, f"{name}.png")


def train_model(parameters: Any, dataset: Path, shards: Path) -> str:
    """Train, export and score a model, and return the id of the run that holds it."""
    recipe = read_manifest(dataset)["recipe"]
    with (
        connect() as client,
        new_run(client, MODEL_NAMES[recipe], f"{recipe}, seed {parameters.seed}") as run_id,
        tempfile.TemporaryDirectory() as scratch,
    ):
        folder = Path(scratch)
        _log_lineage(client, run_id, dataset, shards)
        fitted = fit_model(parameters, dataset, shards, folder, functools.partial(log_values, client, run_id))
        with step("Recording the run"):
            log_folder(client, run_id, folder)
            _log_findings(client, run_id, fitted, folder)
    return run_id
