"""Keep the few texts of a batch that the second pass will ask for, so that their column need not be decoded again."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from datenorm.reading import Chunk, Reason
from datenorm.tables import Batch
from datenorm.tables.buffers import indices

MOST_KEPT = 1 / 4  # of a batch's cells, not counting blanks


class KeptTexts(NamedTuple):
    rows: np.ndarray  # in rising order
    texts: pa.Array

    @classmethod
    def of(cls, chunk: Chunk, cells: pa.Array) -> KeptTexts | None:
        """The cells that go to `_raw` under any plan: bare numbers, and text that is no date."""
        groups = [group for group in chunk.groups if group.layout.digits or group.layout.refusal is not None]
        filled = sum(group.size for group in groups if group.layout.refusal is not Reason.BLANK)
        if chunk.indices is not None or not 0 < len(groups) < len(chunk.groups) or filled > MOST_KEPT * chunk.size:
            return None
        rows = np.sort(np.concatenate([group.rows for group in groups]), kind="stable")
        return cls(rows, cells.take(indices(rows)))

    @property
    def nbytes(self) -> int:
        return self.rows.nbytes + self.texts.nbytes


class Originals(NamedTuple):
    """The cells of one column of a batch, as they were written."""

    batch: Batch
    path: str
    kept: KeptTexts | None = None

    def _find(self, rows: np.ndarray) -> tuple[pa.Array, np.ndarray]:
        """Some texts that hold these rows, and the place of each among them."""
        if self.kept and np.array_equal(rows, self.kept.rows):
            return self.kept.texts, np.arange(len(rows))
        if self.kept and len(rows) < len(self.kept.rows):
            places = self.kept.rows.searchsorted(rows)
            if np.array_equal(self.kept.rows.take(places, mode="clip"), rows):
                return self.kept.texts, places
        return self.batch.column(self.path), rows

    def at(self, rows: np.ndarray) -> pa.Array:
        texts, places = self._find(rows)
        return texts.take(indices(places))

    def where(self, wanted: np.ndarray) -> pa.Array:
        """A cell for each row: null unless it is wanted."""
        texts, places = self._find(rows := np.flatnonzero(wanted))
        spread = np.zeros(len(wanted), np.int32)
        spread[rows] = places
        return texts.take(indices(spread, wanted))
