"""Write a CSV file again by splicing new cells into its own bytes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from datenorm.tables.buffers import constant, contents, gather, strings
from datenorm.tables.csv.records import Records
from datenorm.tables.csv.stream import TextWriter
from datenorm.tables.csv.table import CsvBatch, CsvTable
from datenorm.tables.kernels.splicing import Append, Keep, Replace
from datenorm.tables.protocol import Replacement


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
        """The new bytes from `start` to the end of the last record, and the offset at which the block resumes."""
        if not self._changes or not len(records):
            return b"", start
        replaced, appended = list[Replace](), list[Append | Keep]()
        for change, (values, keep, last, _) in zip(self._changes, replacements, strict=True):
            index = self._table.positions[change.path]
            replaced.append(Replace(index, *_text(values)))
            if last is not None:
                appended.append(Append(*_text(last)))
            if change.raw is not None and keep is not None:
                appended.append(_whole_lines(records, keep) if records.dialect.single_column else Keep(index, keep))
        rows = records.spliced(start, len(self._table.names), replaced, appended)
        return rows.data, int(records[-1:].spans()[1][0])


def _text(values: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    texts = values if values.type == pa.string() else values.cast(pa.string())
    return contents(texts.fill_null(strings([""])[0]) if texts.null_count else texts)


def _whole_lines(records: Records, keep: np.ndarray) -> Append:
    """In a file of one column a cell may hold an unquoted delimiter. As `_raw` it needs quotes."""
    starts, ends = records.bounds(0)
    cells = gather(records.data, starts, np.where(keep, ends, starts))
    if keep.any():
        bare = pc.and_(pc.invert(pc.starts_with(cells, '"')), pc.binary_length(cells).cast(pa.bool_()))
        cells = pc.if_else(bare, quoted(cells, records.dialect.delimiter), cells)
    return Append(*contents(cells))


def quoted(cells: pa.BinaryArray, delimiter: str) -> pa.BinaryArray:
    """Put quotes around the cells that need them, and around empty text, to tell it from null."""
    needed = pc.match_substring_regex(cells, f'^$|["\r\n{delimiter}]')
    if not needed.true_count:
        return cells
    quote = constant(b'"')
    wrapped = pc.binary_join_element_wise(quote, pc.replace_substring(cells, '"', '""'), quote, constant(b""))
    return pc.if_else(needed, wrapped, cells)
