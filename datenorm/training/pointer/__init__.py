"""The pointer recipe. Only `fit` and `export` need TensorFlow, so they are loaded on first use."""

from typing import Any

from datenorm.training.pointer.encode import encode
from datenorm.training.pointer.generate import generate
from datenorm.training.pointer.parameters import FULL, QUICK, TINY, Parameters
from datenorm.training.pointer.predict import predict

__all__ = ["FULL", "QUICK", "TINY", "Parameters", "encode", "generate", "predict"]


def __getattr__(name: str) -> Any:
    if name not in ("fit", "export"):
        raise AttributeError(name)
    from datenorm.training.pointer import network

    return getattr(network, name)
