"""A model folder: the network as ONNX and as Keras weights, its lexicon, and its card."""

import hashlib
import json
from pathlib import Path
from typing import Any

from datenorm.errors import ModelError

FORMAT_VERSION = 2
SHIPPED = Path(__file__).with_name("shipped")
CARD, NETWORK, LEXICON = "model.json", "model.onnx", "lexicon.json.gz"


def read_card(folder: Path) -> dict[str, Any]:
    try:
        card = json.loads((folder / CARD).read_bytes())
        version = card["format_version"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ModelError(f"{folder} has no readable {CARD}: give a model folder or an MLflow URI") from error
    if version > FORMAT_VERSION:
        raise ModelError(f"{folder} holds a model of format {version}, from a later release: upgrade datenorm")
    return card


def write_card(folder: Path, card: dict[str, Any]) -> None:
    text = json.dumps({"format_version": FORMAT_VERSION, **card}, indent=2, ensure_ascii=False)
    (folder / CARD).write_text(text + "\n", encoding="utf-8")


def folder_hash(folder: Path) -> str:
    """A hash of the files that decide what the model answers."""
    paths = [folder / NETWORK, folder / LEXICON]
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths if path.exists())).hexdigest()


def open_session(folder: Path) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # callers already work on chunks in parallel
    options.log_severity_level = 3
    try:
        return onnxruntime.InferenceSession(folder / NETWORK, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no narrower base class
        raise ModelError(f"{folder / NETWORK} is missing or damaged: fetch or train the model again") from error
