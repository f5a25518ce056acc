"""Write cells.parquet."""

from typing import Any

import numpy as np
import pyarrow as pa

from datenorm.reading import Cells
from datenorm.tables.nesting import CellRows
from datenorm.tables.parquet.coded import Coded, CodedWriter, Stretch

FORMAT_VERSION = 1
METADATA = {"datenorm.format_version": str(FORMAT_VERSION)}
ITEMS_VERSION = 2  # of a cells.parquet with the column `item`, in which a row may have several cells
_WORD = pa.string()
_REQUIRED = {"row": pa.int64(), "column": _WORD, "status": _WORD, "reason": _WORD, "confidence": pa.float64()}
_CELLS = pa.schema([*(pa.field(*each, nullable=False) for each in _REQUIRED.items()), ("reading_id", pa.int64())])


class CellsWriter:
    def __init__(self, sink: Any, *, items: bool = False) -> None:
        """`items` is for a table with dates in lists or maps."""
        schema = _CELLS.append(pa.field("item", pa.int32(), nullable=False)) if items else _CELLS
        metadata = dict.fromkeys(METADATA, str(ITEMS_VERSION)) if items else METADATA
        self._writer, self._items = CodedWriter(sink, schema, metadata), items

    def write(self, places: CellRows, name: str, cells: Cells) -> None:
        outcomes, codes, count = cells.outcomes, cells.outcome, len(cells)
        # Outside lists no row has two cells, but a rare key has none in most rows.
        first, last = places.of(np.array([0, count - 1])).tolist()
        has_every_row = not self._items and last - first == count - 1
        columns: list[Stretch] = [
            range(first, last + 1) if has_every_row else places.of(np.arange(count)),
            Coded([name] * len(outcomes), codes),
            Coded([outcome.status.label for outcome in outcomes], codes),
            Coded([outcome.reason.label for outcome in outcomes], codes),
            Coded([outcome.confidence for outcome in outcomes], codes),
            Coded([outcome.reading_id for outcome in outcomes], codes),
        ]
        self._writer.write(count, [*columns, places.items(count)] if self._items else columns)

    def close(self) -> None:
        self._writer.close()
