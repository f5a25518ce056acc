"""The pointer recipe, in three sizes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Parameters:
    seed: int = 1
    examples: int = 720_000
    test_examples: int = 10_000
    epochs: int = 4
    batch_size: int = 128
    learning_rate: float = 0.003
    width: int = 96


FULL = Parameters()
QUICK = Parameters(examples=120_000, test_examples=2_000, epochs=2, batch_size=64)
TINY = Parameters(examples=6_000, test_examples=200, epochs=3, batch_size=32, width=32)
