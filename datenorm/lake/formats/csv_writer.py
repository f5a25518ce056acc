"""Write a CSV file again by splicing new cells into its own bytes."""

from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from datenorm.lake.formats.buffers import constant, contents, flags, gather
from datenorm.lake.formats.csv_table import CsvBatch, CsvTable
from datenorm.lake.formats.records import Records
from datenorm.lake.formats.table import Change, Replacement, Writer

Span = tuple[Any, Any]


class _Pool:
    """A block followed by everything that is to be spliced into it, so that one `gather` makes the output."""

    def __init__(self, data: np.ndarray) -> None:
        self.parts, self.size = [data], len(data)

    def add(self, data: bytes | np.ndarray) -> int:
        self.parts.append(np.frombuffer(data, np.uint8))
        self.size += len(data)
        return self.size - len(data)


class CsvWriter(Writer):
    format = "csv"

    def __init__(self, table: CsvTable, sink: BinaryIO, changes: Sequence[Change]) -> None:
        self._table, self._sink, self._changes = table, sink, changes

    def batches(self) -> Iterator[CsvBatch]:
        return self._table.batches()

    def prepare(self, batch: CsvBatch, replacements: Sequence[Replacement]) -> Any:
        # A block opens with the line end before it, and the last one closes with a line end that the file lacks.
        start, stop = 1, batch.end + (not batch.last)
        heading = b""
        if batch.first and self._table.has_header:
            start = self._table.body_start
            heading = batch.block[1:start] + self._added_names()
        text = self._splice(batch.records, replacements, start, stop)
        return self._table.wrapping.wrap(heading + text.tobytes() if heading else text, first=batch.first)

    def write(self, piece: Any) -> None:
        self._sink.write(piece)

    def _added_names(self) -> bytes:
        table, header, dialect = self._table, self._table.header, self._table.dialect
        assert header is not None
        names = []
        for change in self._changes:
            if (name := change.raw) is None:
                continue
            was_quoted = chr(header.data[header.bounds(change.column)[0][0]]) == dialect.quote
            if dialect.quote and (was_quoted or any(mark in name for mark in (dialect.delimiter, "\r", "\n"))):
                name = dialect.quote + name.replace(dialect.quote, dialect.quote * 2) + dialect.quote
            names.append(name)
        unnamed = [""] * (len(table.names) - int(header.widths[0])) if names else []
        return dialect.delimiter.join(["", *unnamed, *names]).encode(dialect.encoding, "replace")

    def _splice(self, records: Records, replacements: Sequence[Replacement], start: int, stop: int) -> np.ndarray:
        if not self._changes or not len(records):
            return records.data[start:stop]
        pool = _Pool(records.data)
        # An edit puts spans of the pool in the place of a span of each record.
        edits: list[tuple[Span, list[Span]]] = []
        originals: list[tuple[Span, np.ndarray]] = []
        for change, (values, keep) in zip(self._changes, replacements, strict=True):
            field = records.bounds(change.column)
            edits.append(self._replace(records, pool, field, values, alone=change.raw is None))
            if change.raw is not None and keep is not None:
                originals.append((field, keep))
        edits = [edit for _, edit in sorted(zip(self._changes, edits, strict=True), key=lambda pair: pair[0].column)]
        if originals:
            edits.append(self._append(records, pool, originals))

        spans: list[Span] = []
        resume = np.append(start, edits[-1][0][1])
        copied_from = resume[:-1]
        for (cut, cut_end), inserted in edits:
            spans += [(copied_from, cut), *inserted]
            copied_from = cut_end
        starts, ends = np.empty((2, len(records) * len(spans) + 1), np.int32)
        for place, span in enumerate(spans):
            starts[place : -1 : len(spans)], ends[place : -1 : len(spans)] = span
        starts[-1], ends[-1] = resume[-1], stop
        return contents(gather(np.concatenate(pool.parts), starts, ends))[0]

    def _replace(
        self, records: Records, pool: _Pool, field: Span, values: pa.Array, *, alone: bool
    ) -> tuple[Span, list[Span]]:
        data, offsets = contents(values.cast(pa.string()))
        offsets = offsets + pool.add(data)
        starts, ends = offsets[:-1], offsets[1:]
        emptied = starts == ends
        if values.null_count:
            from_nulls = ~flags(values.is_valid())
            emptied |= from_nulls
            ends = np.where(from_nulls, starts, ends)
        cut = field
        if records.quoted:
            # A date stays inside its quotes, and `""` stays as it is. A cell that loses its text loses them too.
            inner = records.unquoted(*field)
            whole = emptied & (inner[0] < inner[1])
            cut = np.where(whole, field[0], inner[0]), np.where(whole, field[1], inner[1])
        if alone and len(self._table.names) == 1:
            # An empty cell on a line of its own would be a blank line, and the row would be lost.
            lost, quotes = emptied & (cut[0] == field[0]), pool.add(b'""')
            starts, ends = np.where(lost, quotes, starts), np.where(lost, quotes + 2, ends)
        return cut, [(starts, ends)]

    def _append(
        self, records: Records, pool: _Pool, originals: list[tuple[Span, np.ndarray]]
    ) -> tuple[Span, list[Span]]:
        """Add the `_raw` cells under their headers: a short row is padded, and a long row's surplus follows them."""
        width, dialect = len(self._table.names), records.dialect
        delimiters = pool.add(dialect.delimiter.encode() * (width + len(originals)))
        due = np.maximum(width - records.widths, 0)
        spans: list[Span] = []
        for (starts, ends), keep in originals:
            due = due + 1
            if not keep.any():
                continue
            if dialect.lone:
                starts, ends = _requoted(records, pool, starts, ends, keep)
            spans += [(delimiters, delimiters + due), (starts, np.where(keep, ends, starts))]
            due = 0
        if np.any(due):
            spans.append((delimiters, delimiters + due))
        place = records.end_of(width)
        return (place, place), spans


def _requoted(records: Records, pool: _Pool, starts: np.ndarray, ends: np.ndarray, keep: np.ndarray) -> Span:
    """A lone column's cells may hold the delimiter bare. Beside another column they need quotes."""
    rows = np.flatnonzero(keep & (records.data.take(starts) != ord('"')))
    data, offsets = contents(quoted(gather(records.data, starts[rows], ends[rows]), records.dialect.delimiter))
    offsets = offsets + pool.add(data)
    starts, ends = starts.copy(), ends.copy()
    starts[rows], ends[rows] = offsets[:-1], offsets[1:]
    return starts, ends


def quoted(cells: pa.BinaryArray, delimiter: str) -> pa.BinaryArray:
    """Put quotes around the cells that need them, and around empty text, to tell it from null."""
    needed = pc.match_substring_regex(cells, f'^$|["\r\n{delimiter}]')
    if not needed.true_count:
        return cells
    quote = constant(b'"')
    wrapped = pc.binary_join_element_wise(quote, pc.replace_substring(cells, '"', '""'), quote, constant(b""))
    return pc.if_else(needed, wrapped, cells)
