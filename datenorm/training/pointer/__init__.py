"""The pointer recipe. `network`, which needs TensorFlow, is imported only to fit and export."""

from datenorm.training.pointer.encode import encode
from datenorm.training.pointer.generate import generate
from datenorm.training.pointer.parameters import FULL, QUICK, TINY, Parameters
from datenorm.training.pointer.predict import predict

__all__ = ["FULL", "QUICK", "TINY", "Parameters", "encode", "generate", "predict"]
