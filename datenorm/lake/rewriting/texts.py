"""Find the commonest texts among unresolved cells, in a space that does not grow with the rows."""

from collections import Counter

import numpy as np
import pyarrow as pa

from datenorm.reading import Reason, Status
from datenorm.reading.containers import as_bytes
from datenorm.report.records import TextCount
from datenorm.tables.buffers import indices
from datenorm.tables.nesting import CellRows

LONGEST_EXAMPLE, MOST_SHOWN, MOST_KEPT = 200, 10, 1000


def quoted(written: bytes) -> str:
    """A cell's text for a report: decoded, and cut to `LONGEST_EXAMPLE` characters."""
    text = written.decode(errors="replace")
    return text if len(text) <= LONGEST_EXAMPLE else f"{text[:LONGEST_EXAMPLE]}…"


def is_counted(reason: Reason) -> bool:
    """Whether to count the texts with this reason. Ambiguous cells that one option would settle are not counted."""
    return reason.status.unresolved and not (reason.status is Status.AMBIGUOUS and reason.remedy)


class CommonTexts:
    """Exact up to `MOST_KEPT` texts. Past that the rarest are forgotten, so a count may fall short."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._first_rows: dict[str, int] = {}
        self._distinct, self._exact = 0, True

    def add(self, places: CellRows, chosen: np.ndarray, written: pa.Array) -> None:
        """Count the texts of these cells of a batch."""
        encoded = as_bytes(written).dictionary_encode()
        codes = np.frombuffer(encoded.indices.buffers()[1], np.int32, len(chosen))
        counts = np.bincount(codes)
        common = np.argsort(-counts, kind="stable")[:MOST_KEPT]
        # Codes are given in the order in which texts first appear.
        firsts = places.of(chosen[np.searchsorted(np.maximum.accumulate(codes), common)])
        texts = map(quoted, encoded.dictionary.take(indices(common)).to_pylist())
        for text, count, row in zip(texts, counts[common].tolist(), firsts.tolist(), strict=True):
            self._counts[text] += count
            self._first_rows.setdefault(text, row)
        self._distinct = max(self._distinct, len(self._counts), len(counts))
        if len(counts) > MOST_KEPT or len(self._counts) > MOST_KEPT:
            self._exact, self._counts = False, Counter(dict(self._counts.most_common(MOST_KEPT)))
            self._first_rows = {text: self._first_rows[text] for text in self._counts}

    def describe(self) -> tuple[list[TextCount], int, bool]:
        """The commonest texts, how many texts there are, and whether those figures are exact."""
        texts = [TextCount(text, count, self._first_rows[text]) for text, count in self._counts.most_common(MOST_SHOWN)]
        return texts, self._distinct, self._exact
