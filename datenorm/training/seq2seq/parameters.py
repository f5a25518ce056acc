"""The seq2seq recipe, in three sizes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Parameters:
    seed: int = 1
    examples: int = 40_000
    validation_share: float = 0.1
    test_examples: int = 5_000
    epochs: int = 12
    batch_size: int = 64
    learning_rate: float = 0.01
    decay: float = 0.0  # above 0, the rate at step t is learning_rate / (1 + decay * t), in place of the cosine
    clip_norm: float = 1.0  # 0 switches gradient clipping off


FULL = Parameters()
QUICK = Parameters(examples=20_000, test_examples=2_000, epochs=8)
TINY = Parameters(examples=600, test_examples=100, epochs=1)
