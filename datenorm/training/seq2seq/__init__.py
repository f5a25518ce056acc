"""The seq2seq recipe. Its `network` module needs TensorFlow, so it is not imported here."""

from datenorm.training.seq2seq.data import encode, generate, predict
from datenorm.training.seq2seq.parameters import FULL, QUICK, TINY, Parameters

__all__ = ["FULL", "QUICK", "TINY", "Parameters", "encode", "generate", "predict"]
