"""The pointer-attention network, its training and its export."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import layers, ops

from datenorm.model.fields import FIELDS, LAST_FIELDS, NO_DATE, ORDERS, POINTERS, pointer_of
from datenorm.model.folder import LEXICON
from datenorm.model.lexicon import Lexicon
from datenorm.model.pointer import network_inputs
from datenorm.model.tokens import FLAGS
from datenorm.training.export import export_onnx
from datenorm.training.pointer.parameters import Parameters
from datenorm.training.shards import read_shards

Batch = tuple[dict[str, np.ndarray], dict[str, np.ndarray]]
# For each true order, the output that answers for each edge of each field.
_POINTERS_OF = np.array(
    [[pointer_of(o, f) + edge for f in FIELDS for edge in (0, 1)] for o in ORDERS[1:2] + ORDERS[1:]]
)


def build(vocabulary: int, width: int) -> keras.Model:
    """Convolutions see a token's neighbours, self-attention the whole text. Texts are batched by length, unpadded."""
    ids = keras.Input((None,), dtype="int32", name="ids")
    flags = keras.Input((None, len(FLAGS)), name="flags")
    x = layers.Embedding(vocabulary, width, embeddings_initializer=keras.initializers.RandomNormal(stddev=0.3))(ids)
    x += layers.Dense(width)(flags)
    for reach in (1, 2, 4, None, 1, None):
        seen = layers.LayerNormalization()(x)
        if reach:
            x += layers.Conv1D(width, 3, padding="same", dilation_rate=reach, activation="relu")(seen)
        else:
            x += layers.MultiHeadAttention(4, width // 4)(seen, seen)
            x += layers.Dense(width)(layers.Dense(width, activation="relu")(layers.LayerNormalization()(x)))
    x = layers.LayerNormalization()(x)
    summary = layers.Concatenate()([x[:, 0], layers.GlobalMaxPooling1D()(x)])
    orders = layers.Dense(len(ORDERS), activation="softmax", name="orders")(summary)
    attention = layers.Softmax(name="attention")(layers.Permute((2, 1))(layers.Dense(POINTERS)(x)))
    return keras.Model({"ids": ids, "flags": flags}, {"orders": orders, "attention": attention}, name="pointer")


def _pointing_loss(targets: Any, attention: Any) -> Any:
    """Cross-entropy of the pointers that have a target; the others, of other orders, are marked -1."""
    wanted = ops.one_hot(ops.cast(targets, "int32"), ops.shape(attention)[-1])
    return -ops.sum(wanted * ops.log(attention + 1e-9), axis=(1, 2)) / 4


def _field_accuracy(field: str) -> keras.metrics.Metric:
    pointers = sorted({pointer_of(order, field) + edge for order in ORDERS[1:] for edge in (0, 1)})

    def right(targets: Any, attention: Any) -> Any:
        wanted = ops.take(ops.cast(targets, "int32"), pointers, axis=1)
        pointed = ops.cast(ops.argmax(ops.take(attention, pointers, axis=1), axis=-1), "int32")
        return ops.cast(ops.all((wanted < 0) | (wanted == pointed), axis=1), "float32")

    return keras.metrics.MeanMetricWrapper(right, name=f"{field}_accuracy")


def _batch_rows(lengths: np.ndarray, size: int, rng: np.random.Generator) -> list[np.ndarray]:
    shuffled = rng.permutation(len(lengths))
    alike = (shuffled[lengths[shuffled] == length] for length in np.unique(lengths))
    batches = [part for rows in alike for part in np.array_split(rows, -(-len(rows) // size))]
    return [batches[index] for index in rng.permutation(len(batches))]


def _batches(folder: Path, split: str, size: int, rng: np.random.Generator) -> Iterator[Batch]:
    """Batches without end, holding one shard at a time."""
    while True:
        for shard in read_shards(folder, split):
            for rows in _batch_rows(shard["lengths"], size, rng):
                orders = shard["orders"][rows].astype(np.int32)
                targets = np.full((len(rows), POINTERS), -1, np.int32)
                np.put_along_axis(targets, _POINTERS_OF[orders], shard["edges"][rows], axis=1)
                targets[orders == ORDERS.index(NO_DATE)] = -1
                inputs = network_inputs(shard["sights"][rows, : shard["lengths"][rows[0]]])
                yield inputs, {"orders": orders, "attention": targets}


def _dataset(folder: Path, split: str, size: int, seed: int) -> tuple[Any, int]:
    """A split as a stream, and its steps an epoch."""
    import tensorflow as tf

    rng = np.random.default_rng(seed)
    steps = sum(len(_batch_rows(shard["lengths"], size, rng)) for shard in read_shards(folder, split))
    inputs = {"ids": tf.TensorSpec((None, None), tf.int32), "flags": tf.TensorSpec((None, None, len(FLAGS)))}
    targets = {"orders": tf.TensorSpec((None,), tf.int32), "attention": tf.TensorSpec((None, POINTERS), tf.int32)}
    stream = tf.data.Dataset.from_generator(
        lambda: _batches(folder, split, size, rng), output_signature=(inputs, targets)
    )
    return stream.prefetch(8), steps


def fit(
    parameters: Parameters, shard_folder: Path, callbacks: Sequence[keras.callbacks.Callback]
) -> tuple[keras.Model, dict[str, list[float]]]:
    keras.utils.set_random_seed(parameters.seed)
    network = build(len(Lexicon.load(shard_folder / LEXICON).vocabulary), parameters.width)
    train, steps = _dataset(shard_folder, "train", parameters.batch_size, parameters.seed)
    validation, validation_steps = _dataset(shard_folder, "validation", 512, parameters.seed)
    total = steps * parameters.epochs
    warm_up = total // 25
    rate = keras.optimizers.schedules.CosineDecay(
        0.0, total - warm_up, warmup_target=parameters.learning_rate, warmup_steps=warm_up
    )
    network.compile(
        keras.optimizers.AdamW(rate, weight_decay=0.01, beta_2=0.98, global_clipnorm=1.0),
        loss={"orders": "sparse_categorical_crossentropy", "attention": _pointing_loss},
        metrics={"attention": [_field_accuracy(field) for field in FIELDS if field not in LAST_FIELDS]},
        jit_compile=False,  # XLA would compile anew for every length
    )
    history = network.fit(
        train,
        epochs=parameters.epochs,
        steps_per_epoch=steps,
        validation_data=validation,
        validation_steps=validation_steps,
        callbacks=list(callbacks),
        shuffle=False,
        verbose=0,
    )
    return network, {
        name.replace("attention_", "", name.endswith("accuracy")): v for name, v in history.history.items()
    }


def export(network: keras.Model, shard_folder: Path, folder: Path) -> None:
    inputs, _ = next(_batches(shard_folder, "validation", 64, np.random.default_rng(0)))
    export_onnx(network, folder, inputs)
    shutil.copyfile(shard_folder / LEXICON, folder / LEXICON)
