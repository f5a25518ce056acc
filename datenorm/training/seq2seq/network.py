"""The attention translator's network, its training and its export."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import layers, ops

from datenorm.model.translator import INPUT_LENGTH, INPUT_SYMBOLS, OUTPUT_LENGTH, OUTPUT_SYMBOLS
from datenorm.training.export import export_onnx
from datenorm.training.seq2seq.parameters import Parameters
from datenorm.training.shards import read_shards

WEIGHTS = 52_960


def build() -> keras.Model:
    characters = keras.Input((INPUT_LENGTH,), dtype="int32", name="characters")
    encoder = layers.Bidirectional(layers.LSTM(32, return_sequences=True), name="encoder")
    encoded = encoder(ops.one_hot(characters, len(INPUT_SYMBOLS)))
    repeat = layers.RepeatVector(INPUT_LENGTH, name="repeat_state")
    join = layers.Concatenate(name="join")
    compare = layers.Dense(10, activation="tanh", name="compare")
    # A relu that starts below zero at every position passes no gradient, and the attention stays flat for good.
    energy = layers.Dense(1, activation="relu", bias_initializer="ones", name="energy")
    spread = layers.Softmax(axis=1, name="over_positions")
    context = layers.Dot(axes=1, name="context")
    decoder = layers.LSTMCell(64, name="decoder")
    choose = layers.Dense(len(OUTPUT_SYMBOLS), activation="softmax", name="choose")

    state = [ops.zeros_like(encoded[:, 0])] * 2
    outputs, attention = [], []
    for _ in range(OUTPUT_LENGTH):
        weights = spread(energy(compare(join([encoded, repeat(state[0])]))))[:, :, 0]
        output, state = decoder(context([weights, encoded]), state)
        outputs.append(output)
        attention.append(weights)
    results = {"symbols": choose(ops.stack(outputs, axis=1)), "attention": ops.stack(attention, axis=1)}
    network = keras.Model({"characters": characters}, results, name="seq2seq")
    assert network.count_params() == WEIGHTS
    return network


def _position_accuracy(position: int) -> keras.metrics.Metric:
    def right(targets: Any, symbols: Any) -> Any:
        return keras.metrics.sparse_categorical_accuracy(targets[:, position], symbols[:, position])

    return keras.metrics.MeanMetricWrapper(right, name=f"position_{position}_accuracy")


def _split(folder: Path, split: str) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Inputs and targets, whole: at 160 bytes an example there is no need to stream."""
    shards = list(read_shards(folder, split))
    characters, symbols = (np.concatenate([shard[name] for shard in shards]) for name in ("characters", "symbols"))
    return {"characters": characters}, symbols


def _optimizer(parameters: Parameters, steps: int) -> keras.optimizers.Optimizer:
    if parameters.decay:
        rate = keras.optimizers.schedules.InverseTimeDecay(parameters.learning_rate, 1, parameters.decay)
    else:
        rate = keras.optimizers.schedules.CosineDecay(parameters.learning_rate, steps)
    return keras.optimizers.Adam(rate, global_clipnorm=parameters.clip_norm or None)


def fit(
    parameters: Parameters, shard_folder: Path, callbacks: Sequence[keras.callbacks.Callback]
) -> tuple[keras.Model, dict[str, list[float]]]:
    keras.utils.set_random_seed(parameters.seed)
    network = build()
    inputs, targets = _split(shard_folder, "train")
    steps = -(-len(targets) // parameters.batch_size) * parameters.epochs
    learner = keras.Model(network.input, network.output["symbols"])  # attention has no target
    learner.compile(
        _optimizer(parameters, steps),
        loss="sparse_categorical_crossentropy",
        metrics=[_position_accuracy(position) for position in range(OUTPUT_LENGTH)],
        jit_compile=False,
    )
    history = learner.fit(
        inputs,
        targets,
        batch_size=parameters.batch_size,
        epochs=parameters.epochs,
        validation_data=_split(shard_folder, "validation"),
        validation_batch_size=1024,
        callbacks=list(callbacks),
        verbose=0,
    )
    return network, history.history


def export(network: keras.Model, shard_folder: Path, folder: Path) -> None:
    inputs, _ = _split(shard_folder, "validation")
    export_onnx(network, folder, {"characters": inputs["characters"][:64]})
