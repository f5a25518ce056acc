"""Shards: npz files of integer arrays, a row an example."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

ROWS = 50_000


def write_shards(folder: Path, split: str, arrays: dict[str, np.ndarray]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    rows = len(next(iter(arrays.values())))
    for number, first in enumerate(range(0, rows, ROWS)):
        shard = {name: array[first : first + ROWS] for name, array in arrays.items()}
        np.savez_compressed(folder / f"{split}-{number:03}.npz", allow_pickle=False, **shard)


def read_shards(folder: Path, split: str) -> Iterator[dict[str, np.ndarray]]:
    for path in sorted(folder.glob(f"{split}-*.npz")):
        with np.load(path, allow_pickle=False) as shard:
            yield dict(shard)
