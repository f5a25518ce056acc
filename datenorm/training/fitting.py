"""Fit a recipe's network to its shards, and leave a scored model folder."""

import contextlib
import functools
import importlib
import logging
import os
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from datenorm.model.folder import write_card
from datenorm.training.cards import new_card, write_readme
from datenorm.training.progress import say, step
from datenorm.training.scores import Scored, judge_test_split, tally

OnEpoch = Callable[[dict[str, float], int], None]


class Trained(NamedTuple):
    network: Any
    history: dict[str, list[float]]
    card: dict[str, Any]
    test_rows: list[Scored]


@contextlib.contextmanager
def _stderr_closed() -> Iterator[None]:
    kept = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)


@functools.cache
def _network_module(recipe: str) -> ModuleType:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ["KERAS_BACKEND"] = "tensorflow"  # whatever ~/.keras prefers: the export goes through it
    with _stderr_closed():  # TensorFlow's C++ greets the terminal before it has read its log level
        module = importlib.import_module(f"datenorm.training.{recipe}.network")
    for name in ("tensorflow", "tf2onnx", "absl"):
        logging.getLogger(name).setLevel(logging.ERROR)
    return module


def _callback(advance: Callable[[float], None], on_epoch: OnEpoch) -> Any:
    import keras

    class Watcher(keras.callbacks.Callback):
        def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
            self.epoch = epoch

        def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
            advance((self.epoch + (batch + 1) / self.params["steps"]) / self.params["epochs"])

        def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
            losses = {name: float(logs[name]) for name in ("loss", "val_loss")}
            say("  epoch {}: loss {loss:.4f}, on validation {val_loss:.4f}".format(epoch + 1, **losses))
            on_epoch(losses, epoch + 1)

    return Watcher()


def fit_model(parameters: Any, dataset: Path, shards: Path, folder: Path, on_epoch: OnEpoch) -> Trained:
    """`on_epoch` is given each epoch's losses and number as it ends."""
    card = new_card(parameters, dataset, shards)
    module = _network_module(card["recipe"])
    with step("Training") as advance:
        network, history = module.fit(parameters, shards, [_callback(advance, on_epoch)])
    with step("Exporting to ONNX"), warnings.catch_warnings(action="ignore"):  # the converter's own deprecations
        module.export(network, shards, folder)
    write_card(folder, card)
    with step("Scoring"):
        rows = judge_test_split(folder, dataset)
    score = tally(rows)
    card["weights"] = network.count_params()
    card["metrics"] = {"test_exact_match": score["accuracy"], "test_wrong_rate": score["wrong_rate"]}
    write_card(folder, card)
    write_readme(folder, card)
    return Trained(network, history, card, rows)
