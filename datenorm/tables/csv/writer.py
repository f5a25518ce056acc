"""Write a CSV file again by splicing new cells into its own bytes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from datenorm.tables.buffers import Span, constant, contents, flags, gather
from datenorm.tables.csv.records import Records, count_visible
from datenorm.tables.csv.stream import TextWriter
from datenorm.tables.csv.table import CsvBatch, CsvTable
from datenorm.tables.kernels.slices import Slices, join
from datenorm.tables.protocol import Replacement


class _Appended(NamedTuple):
    """The cells of an added column, as spans of some bytes."""

    data: np.ndarray
    spans: Span
    filled: np.ndarray


class _Pool:
    """Everything that is to be spliced into a block."""

    def __init__(self) -> None:
        self.buffers, self.size = list[np.ndarray](), 0

    def add(self, data: bytes | np.ndarray) -> int:
        self.buffers.append(np.frombuffer(data, np.uint8))
        self.size += len(data)
        return self.size - len(data)

    def add_cells(self, cells: pa.Array) -> Span:
        data, offsets = contents(cells)
        offsets += self.add(data)
        return offsets[:-1], offsets[1:]


class CsvWriter(TextWriter[CsvTable]):
    def prepare(self, batch: CsvBatch, replacements: Sequence[Replacement]) -> Any:
        # A block opens with the line end before it, and the last one closes with a line end that the file lacks.
        start, stop = 1, batch.end + (not batch.last)
        heading = b""
        if batch.first and self._table.has_header:
            start = self._table.body_start
            heading = batch.block[1:start] + self._added_names()
        rows, rest = self._splice(batch.records, replacements, start)
        return self._table.wrapping.wrap([heading, rows, batch.block[rest:stop]], first=batch.first)

    def _added_names(self) -> bytes:
        table, header, dialect = self._table, self._table.header, self._table.dialect
        assert header is not None
        names = []
        for change, added in ((each, added) for each in self._changes for added in each.added):
            name = added
            was_quoted = chr(header.data[header.bounds(table.positions[change.path])[0][0]]) == dialect.quote
            if dialect.quote and (was_quoted or any(mark in name for mark in (dialect.delimiter, "\r", "\n"))):
                name = dialect.quote + name.replace(dialect.quote, dialect.quote * 2) + dialect.quote
            names.append(name)
        unnamed = [""] * (len(table.names) - int(header.widths[0])) if names else []
        return dialect.delimiter.join(["", *unnamed, *names]).encode(dialect.encoding, "replace")

    def _splice(self, records: Records, replacements: Sequence[Replacement], start: int) -> tuple[Any, int]:
        """The new bytes from `start` to the last edit, and where the block's own bytes go on from there."""
        if not self._changes or not len(records):
            return b"", start
        pool, width = _Pool(), len(self._table.names)
        # An edit puts a span of the pool in the place of a span of each record.
        edits: dict[int, tuple[Span, Span]] = {}
        appended: list[_Appended] = []
        for change, (values, keep, last) in zip(self._changes, replacements, strict=True):
            index = self._table.positions[change.path]
            field = records.bounds(index)
            edits[index] = _replace(records, pool, index, field, values)
            if last is not None:
                data, offsets = contents(last.cast(pa.string()))
                appended.append(_Appended(data, (offsets[:-1], offsets[1:]), flags(last.is_valid())))
            if change.raw is not None and keep is not None:
                appended.append(_Appended(records.data, field, keep))
        _keep_emptied_rows(records, pool, edits, [each.filled for each in appended])
        if appended:
            place = records.end_of(width)
            edits[width] = (place, place), _appended_cells(records, pool, appended, width)

        added, slices = np.concatenate(pool.buffers), list[Slices]()
        (_, resume), _ = edits[max(edits)]
        copied_from = np.insert(resume[:-1], 0, start)
        for column in sorted(edits):
            (cut, cut_end), inserted = edits[column]
            slices += [(records.data, copied_from, cut), (added, *inserted)]
            copied_from = cut_end
        return join(slices)[0].data, int(resume[-1])


def _replace(records: Records, pool: _Pool, index: int, field: Span, values: pa.Array) -> tuple[Span, Span]:
    starts, ends = pool.add_cells(values.cast(pa.string()))
    if values.null_count:
        ends = starts + (ends - starts) * flags(values.is_valid())
    emptied = np.flatnonzero(starts == ends)
    # A date stays inside its quotes, and `""` stays as it is. A cell that loses its text loses them too.
    cut = records.unquoted(*field)
    losing = emptied[cut[0][emptied] < cut[1][emptied]]
    cut[0][losing], cut[1][losing] = field[0][losing], field[1][losing]
    return cut, (starts, ends)


def _keep_emptied_rows(
    records: Records, pool: _Pool, edits: dict[int, tuple[Span, Span]], kept: list[np.ndarray]
) -> None:
    """A row that loses its only text would be a blank line, and be lost. It gets `""` instead."""
    emptied = np.logical_and.reduce([starts == ends for _, (starts, ends) in edits.values()] + [~keep for keep in kept])
    rows = np.flatnonzero(emptied)
    if not len(rows) or not records.dialect.quote:
        return
    left = count_visible(records, *(edge[rows] for edge in records.spans()))
    for (starts, ends), _ in edits.values():
        left -= count_visible(records, starts[rows], ends[rows])
    rows = rows[left == 0]
    # The first changed field is one that even a short row has.
    cut, (starts, ends) = edits[min(edits)]
    starts, ends = starts.copy(), ends.copy()
    starts[rows] = pool.add(records.dialect.quote.encode() * 2)
    ends[rows] = starts[rows] + 2
    edits[min(edits)] = cut, (starts, ends)


def _appended_cells(records: Records, pool: _Pool, appended: list[_Appended], width: int) -> Span:
    """What goes after a row's last column: padding if it is short, then its added cells. Extra cells follow."""
    mark = records.dialect.delimiter
    delimiters = mark.encode() * (width + len(appended))
    padding = np.maximum(width - records.widths, 0).astype(np.int32)
    # Most rows get only delimiters.
    starts = np.full(len(records), pool.add(delimiters), np.int32)
    ends = starts + padding + len(appended)
    rows = np.flatnonzero(np.logical_or.reduce([each.filled for each in appended]))
    if len(rows):
        cells = [gather(np.frombuffer(delimiters, np.uint8), np.zeros_like(rows), padding[rows])]
        for data, (opens, closes), filled in appended:
            cells.append(gather(data, opens[rows], np.where(filled[rows], closes[rows], opens[rows])))
        if records.dialect.single_column:
            # In a file of one column a cell may hold an unquoted delimiter. Beside `_raw` it needs quotes.
            bare = pc.and_(pc.invert(pc.starts_with(cells[-1], '"')), pc.binary_length(cells[-1]).cast(pa.bool_()))
            cells[-1] = pc.if_else(bare, quoted(cells[-1], mark), cells[-1])
        starts[rows], ends[rows] = pool.add_cells(pc.binary_join_element_wise(*cells, constant(mark.encode())))
    return starts, ends


def quoted(cells: pa.BinaryArray, delimiter: str) -> pa.BinaryArray:
    """Put quotes around the cells that need them, and around empty text, to tell it from null."""
    needed = pc.match_substring_regex(cells, f'^$|["\r\n{delimiter}]')
    if not needed.true_count:
        return cells
    quote = constant(b'"')
    wrapped = pc.binary_join_element_wise(quote, pc.replace_substring(cells, '"', '""'), quote, constant(b""))
    return pc.if_else(needed, wrapped, cells)
