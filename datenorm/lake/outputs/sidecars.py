"""Write cells.parquet."""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from datenorm.reading import Cells, Reason, Status
from datenorm.tables.buffers import indices
from datenorm.tables.nesting import CellRows

FORMAT_VERSION = 1
METADATA = {"datenorm.format_version": str(FORMAT_VERSION)}
ITEMS_VERSION = 2  # of a cells.parquet with the column `item`, in which a row may have several cells
FEW_CELLS = 10_000  # quicker to write than to hand to a thread
_WORD = pa.dictionary(pa.int32(), pa.string())
_REQUIRED = {"row": pa.int64(), "column": _WORD, "status": _WORD, "reason": _WORD, "confidence": pa.float64()}
_CELLS = pa.schema([*(pa.field(*each, nullable=False) for each in _REQUIRED.items()), ("reading_id", pa.int64())])


class CellsWriter:
    def __init__(self, sink: Any, *, items: bool = False) -> None:
        """`items` is for a table with dates in lists or maps."""
        self._schema = _CELLS.append(pa.field("item", pa.int32(), nullable=False)) if items else _CELLS
        self._statuses = pa.array([status.label for status in Status])
        self._reasons = pa.array([reason.label for reason in Reason])
        # Without Arrow's own schema, every reader sees plain text where this writes dictionaries.
        self._writer = pq.ParquetWriter(
            sink,
            self._schema,
            compression="snappy",
            use_dictionary=_CELLS.names[1:],
            column_encoding=dict.fromkeys(["row", "item"] if items else ["row"], "DELTA_BINARY_PACKED"),
            write_statistics=["row"],
            store_schema=False,
            write_batch_size=1 << 14,
        )
        self._writer.add_key_value_metadata(dict.fromkeys(METADATA, str(ITEMS_VERSION)) if items else METADATA)
        self._thread, self._pending = ThreadPoolExecutor(1), list[Future[None]]()

    def write(self, places: CellRows, name: str, cells: Cells) -> None:
        """Queue the batch for another thread, so that the caller can go on writing the output."""
        if len(cells) < FEW_CELLS and not self._pending:
            self._write(places, name, cells)
            return
        self._pending.append(self._thread.submit(self._write, places, name, cells))
        if len(self._pending) > 2:
            self._pending.pop(0).result()

    def _write(self, places: CellRows, name: str, cells: Cells) -> None:
        outcomes, at = cells.outcomes, indices(cells.outcome)

        def per_cell(values: list[Any], data_type: pa.DataType) -> pa.Array:
            return pa.array(values, data_type).take(at)

        def words(codes: pa.Array, labels: pa.Array) -> pa.Array:
            return pa.DictionaryArray.from_arrays(codes, labels, safe=False)

        columns = [
            indices(places.of(np.arange(len(cells)))),
            words(indices(np.zeros(len(cells), np.int32)), pa.array([name])),
            words(per_cell([int(outcome.status) for outcome in outcomes], pa.int32()), self._statuses),
            words(per_cell([int(outcome.reason) for outcome in outcomes], pa.int32()), self._reasons),
            per_cell([outcome.confidence for outcome in outcomes], pa.float64()),
            per_cell([outcome.reading_id for outcome in outcomes], pa.int64()),
        ]
        if "item" in self._schema.names:
            columns.append(indices(places.items(len(cells))))
        self._writer.write_batch(pa.RecordBatch.from_arrays(columns, schema=self._schema))

    def close(self) -> None:
        self._thread.shutdown()
        self._writer.close()
        for written in self._pending:
            written.result()
