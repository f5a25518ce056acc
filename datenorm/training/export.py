"""Save a trained network as ONNX and as Keras weights, and check that the two agree."""

from pathlib import Path

import keras
import numpy as np
import onnx

from datenorm.errors import ModelError
from datenorm.model.folder import NETWORK, open_session

WEIGHTS = "model.weights.h5"
TOLERANCE = 1e-3  # on probabilities; float32 sums in another order differ by far less


def export_onnx(network: keras.Model, folder: Path, sample_inputs: dict[str, np.ndarray]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    # A model over the same layers, but without the optimizer, whose state is twice the size of the weights.
    bare = keras.Model(network.input, network.output, name=network.name)
    bare.save_weights(folder / WEIGHTS)
    expected = bare(sample_inputs)
    signature = {name: keras.InputSpec(each.dtype, each.shape, name=name) for name, each in network.input.items()}
    bare.export(str(folder / NETWORK), format="onnx", input_signature=[signature], verbose=False)
    graph = onnx.load(folder / NETWORK)
    onnx.helper.strip_doc_string(graph)  # the converter notes paths of this machine there
    onnx.save(graph, folder / NETWORK)
    check_onnx(folder, sample_inputs, {name: np.asarray(values) for name, values in expected.items()})


def check_onnx(folder: Path, inputs: dict[str, np.ndarray], expected: dict[str, np.ndarray]) -> None:
    for name, found in zip(expected, open_session(folder).run(list(expected), inputs), strict=True):
        gap = np.abs(found - expected[name]).max()
        if not gap <= TOLERANCE:  # NaN fails too
            raise ModelError(
                f"the exported network's {name} differ from Keras's by {gap:.2g}: "
                "if the loss was not a number, train with a lower learning_rate"
            )
