"""Count small whole numbers."""

import numpy as np


def compact(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values of small whole numbers, and each one's place among them."""
    counts = np.bincount(keys)
    used = np.flatnonzero(counts)
    counts[used] = np.arange(len(used))
    return used, counts.take(keys)
