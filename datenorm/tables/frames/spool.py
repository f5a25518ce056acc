"""A stream of batches as a table that can be read again: it is kept in a temporary file, not in memory."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from datenorm.tables.arrow import BATCH_ROWS, ArrowBatch
from datenorm.tables.details import FormatDetails
from datenorm.tables.frames.table import FrameTable

BATCH_BYTES = 64 << 20  # wide rows end a batch sooner


def _even(pieces: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Rebatch to `FrameTable`'s batch size, so that a fit does not depend on how the stream was chunked."""
    held, rows, size = list[pa.Table](), 0, 0
    for piece in pieces:
        held.append(piece)
        rows, size = rows + len(piece), size + piece.nbytes
        if rows >= BATCH_ROWS or size >= BATCH_BYTES:
            whole = pa.concat_tables(held)
            yield whole[:BATCH_ROWS]
            held = [whole[min(rows, BATCH_ROWS) :]]
            rows, size = len(held[0]), held[0].nbytes
    if rows:
        yield pa.concat_tables(held)


class SpooledTable:
    format = FrameTable.format
    has_header = True

    def __init__(self, types: dict[str, pa.DataType], readable: list[str], pieces: Iterable[pa.Table]) -> None:
        """Each piece has the `readable` columns, as large strings, and at most BATCH_ROWS rows."""
        self.names, self.types, self.readable = list(types), types, readable
        self._folder = tempfile.TemporaryDirectory(prefix="datenorm-")
        self._path = str(Path(self._folder.name, "stream.arrow"))
        schema = pa.schema(dict.fromkeys(readable, pa.large_string()))
        try:
            with pa.ipc.new_file(self._path, schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as writer:
                for table in _even(pieces):
                    writer.write_table(table.combine_chunks())
        except BaseException:
            self.close()
            raise

    def describe(self) -> FormatDetails:
        return FormatDetails(self.format.name)

    def batches(self, paths: Sequence[str] | None = None) -> Iterator[ArrowBatch]:
        fields = [at for at, path in enumerate(self.readable) if paths is None or path in paths]
        with pa.OSFile(self._path) as file:
            reader = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(included_fields=fields))
            for number in range(count := reader.num_record_batches):
                batch = reader.get_batch(number)
                columns = dict(zip(batch.schema.names, batch.columns, strict=True))
                yield ArrowBatch(columns, batch.num_rows, (number + 1) / count)

    def close(self) -> None:
        self._folder.cleanup()
